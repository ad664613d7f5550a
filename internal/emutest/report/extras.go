package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/atomicfile"
	"goldrun/internal/emutest"
	"goldrun/internal/emutest/triage"
)

// writeExtras saves what a finding's emulator needs beyond the executable: a disk image, which
// then is the reproducer, and the companions of its command.
func (f *Finding) writeExtras(dir string, from *triage.Finding) (err error) {
	for _, name := range slices.Sorted(maps.Keys(from.Emulator.Companions)) {
		data, place := from.Emulator.Companions[name], path.Join(path.Dir(f.Reproducer), name)
		f.Companions = append(f.Companions, place)
		err = errors.Join(err, atomicfile.WriteText(filepath.Join(dir, place), string(data)))
		if strings.HasPrefix(from.Emulator.Command, "./"+name) {
			err = errors.Join(err, os.Chmod(filepath.Join(dir, place), 0o755))
		}
	}
	if from.Emulator.Image == nil {
		return err
	}
	f.Executable, f.Reproducer = f.Reproducer, f.Reproducer+".img"
	return errors.Join(err, atomicfile.WriteText(filepath.Join(dir, f.Reproducer), string(from.Emulator.Image(from.Reproducer.Executable))))
}

// Program returns the path of the finding's Linux executable.
func (f *Finding) Program() string { return cmp.Or(f.Executable, f.Reproducer) }

// Attachments lists the files that go with the finding's bug report.
func (f *Finding) Attachments() []string {
	return slices.Concat(slices.Compact([]string{f.Reproducer, f.Program(), f.Source}), f.Companions)
}

// Invocation returns the command that shows a finding on one side, from the folder of its files.
func (run *Run) Invocation(side Side, f *Finding) string {
	switch {
	case side.Driver && strings.HasPrefix(side.Command, "goldrun emu test "): // its own engine
		return side.Command + " --bytes " + f.Bytes
	case side.Driver:
		return fmt.Sprintf("goldrun emu test --driver '%s' --arch %s --bytes %s", strings.ReplaceAll(side.Command, "'", `'\''`), run.Arch, f.Bytes)
	case strings.Contains(side.Command, emutest.ImagePlaceholder):
		return strings.ReplaceAll(side.Command, emutest.ImagePlaceholder, path.Base(f.Program())+".img")
	}
	return strings.TrimSpace(side.Command + " ./" + path.Base(f.Program()))
}
