package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"goldrun/internal/hostpath"
	"goldrun/internal/option"
)

// enterFolder makes a folder the current one, for us and for the guest. The paths among the
// options, and the other paths, go on meaning the same files.
func enterFolder(folder string, options option.List, paths ...*string) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	if there, _ := filepath.Abs(folder); there == here {
		return nil
	}
	anchor := func(path string) string {
		if path == "" || path == "-" || filepath.IsAbs(path) {
			return path
		}
		absolute, _ := filepath.Abs(path) // on Windows, \src and D:src need more than a prefix
		return absolute
	}
	for _, path := range paths {
		*path = anchor(*path)
	}
	for _, o := range options {
		o.MovePaths(anchor)
	}
	if err := os.Chdir(folder); err != nil {
		return fmt.Errorf("cannot work in %s: %w", folder, err)
	}
	return nil
}

// slashPaths spells the paths among some options as every host does, so that reports agree.
func slashPaths(options option.List) {
	for _, o := range options {
		o.MovePaths(filepath.ToSlash)
		if globs, isList := o.Field.(*[]string); isList && o.Traits&option.PathGlob != 0 {
			for i, glob := range *globs {
				(*globs)[i] = hostpath.Slashed(glob)
			}
		}
	}
}
