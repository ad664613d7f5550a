package runner

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"goldrun/internal/atomicfile"
	"goldrun/internal/hostpath"
	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// WritePatched writes a copy of the program or library with the mutant's bytes in it.
func (p *Past) WritePatched(output string) error {
	recorded := p.Report.Object(p.Mutant.Edits[0].Object)
	if recorded == nil {
		return fmt.Errorf("the report does not list the object of %s; run 'goldrun mutate' again", p.Mutant.ID)
	}
	path := cmp.Or(string(recorded.PathBytes), recorded.Path)
	if there, _, _ := objfile.SplitAddress(filepath.Join(p.Folder, path)); !filepath.IsAbs(path) && hostpath.Exists(there) {
		path = there
	}
	path, _, _ = objfile.SplitAddress(path)
	object, err := program.OpenToPatch(path)
	switch {
	case err != nil:
		return err
	case object.SHA256() != recorded.SHA256:
		return fmt.Errorf("%s has changed since the campaign; run 'goldrun mutate' again", recorded.Path)
	case hostpath.Same(path, output):
		return fmt.Errorf("--output %s is the program itself; choose another file", output)
	}

	patched := slices.Clone(object.Data)
	for _, edit := range p.Mutant.Edits {
		offset := min(int(edit.FileOffset), len(patched))
		switch {
		case edit.After == nil:
			return fmt.Errorf("no patch of equal size turns %q into %q at %s; run the mutant with 'goldrun run --mutant %s'",
				edit.BeforeText, edit.AfterText, object.Describe(ir.Address(edit.Address)), p.Mutant.ID)
		case int(edit.FileOffset) >= len(patched):
			return fmt.Errorf("%s has the code at %s only in packed form; run the mutant with 'goldrun run --mutant %s'",
				recorded.Path, object.Describe(ir.Address(edit.Address)), p.Mutant.ID)
		case !bytes.HasPrefix(object.Data[offset:], edit.Before) || len(edit.After) != len(edit.Before):
			return fmt.Errorf("%s does not hold the bytes that the report expects at %s", recorded.Path, edit.Address)
		}
		copy(patched[offset:], edit.After)
	}
	if patched, err = object.FileWith(patched); err != nil {
		return err
	}
	if err := atomicfile.WriteText(output, string(patched)); err != nil {
		return err
	}
	// Whoever may read it may run it.
	info, err := os.Stat(output)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	return os.Chmod(output, info.Mode()|info.Mode()&0o444>>2)
}
