package runner

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/atomicfile"
	"goldrun/internal/hostpath"
	"goldrun/internal/ir"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/report"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// Holders returns the names of the programs and libraries that have a copy of the mutant, that of its first copy first.
func (p *Past) Holders() (names []string) {
	for _, part := range p.Mutant.AllCopies() {
		for _, link := range part.Links() {
			if !slices.Contains(names, link.Object) {
				names = append(names, link.Object)
			}
		}
	}
	return names
}

// editsIn returns those of all the mutant's copies in one of Holders.
func (p *Past) editsIn(name string, object *program.Object) (edits []report.Edit, err error) {
	if name == p.Mutant.Edits[0].Object {
		return p.Mutant.Edits, nil
	}
	for _, part := range p.Mutant.AllCopies() {
		if part.Edits[0].Object == name {
			edits = append(edits, part.Edits...)
		}
		for _, link := range part.AlsoIn {
			if link.Object != name {
				continue
			}
			steps := make([]edit.Step, len(part.Edits))
			for i, row := range part.Edits {
				steps[i] = edit.Step{Address: ir.Address(link.Addresses[i]), Mutator: row.Mutator}
			}
			mutant, failure := mutator.NewComposer(object).Compose(steps)
			if failure != nil {
				return nil, fmt.Errorf("%s does not hold the code of %s: %w", name, p.Mutant.ID, failure)
			}
			for i, change := range mutant.Edits {
				offset, _ := object.FileOffset(change.Address)
				row := part.Edits[i]
				row.Address, row.FileOffset, row.Before, row.After = link.Addresses[i], offset, change.Before, change.After
				edits = append(edits, row)
			}
		}
	}
	return edits, nil
}

// WritePatched writes a copy of a program or library with all the mutant's copies in it. "" stands for the first of Holders.
func (p *Past) WritePatched(name, output string) error {
	holders := p.Holders()
	if name = cmp.Or(name, holders[0]); !slices.Contains(holders, name) {
		name = filepath.Base(name)
	}
	if !slices.Contains(holders, name) {
		return fmt.Errorf("the report has no copy of %s in %s; give --object one of %s", p.Mutant.ID, name, strings.Join(holders, ", "))
	}
	recorded := p.Report.Object(name)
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

	edits, err := p.editsIn(name, object)
	if err != nil {
		return err
	}
	patched := slices.Clone(object.Data)
	for _, edit := range edits {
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
