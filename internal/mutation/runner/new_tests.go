package runner

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/atomicfile"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/solve"
	"goldrun/internal/mutation/solve/emit"
)

// checkNewTests comes before the search, so that a file in the way costs no time.
func checkNewTests(folder string, form *emit.Form) error {
	return checkReplaceable(filepath.Join(folder, solve.Folder, solve.Stem+form.Extension))
}

func checkReplaceable(file string) error {
	if text, err := os.ReadFile(file); err == nil && !emit.IsUntouched(text) {
		return fmt.Errorf("%s is not as goldrun wrote it, and would be replaced; move it to your own tests, or delete it", file)
	}
	return nil
}

// writeNewTests puts them in the place of an earlier run's.
func writeNewTests(result *report.Report, folder string, files []solve.File) error {
	solved := &report.Solved{Files: []string{}}
	for _, file := range files {
		if err := checkReplaceable(filepath.Join(folder, file.Name)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(folder, solve.Folder), 0o777); err != nil {
		return err
	}
	for _, file := range files {
		if err := atomicfile.WriteText(filepath.Join(folder, file.Name), file.Text); err != nil {
			return err
		}
		solved.Files, solved.Tests = append(solved.Files, file.Name), solved.Tests+file.Tests
	}
	entries, err := os.ReadDir(filepath.Join(folder, solve.Folder))
	for _, entry := range entries {
		name := path.Join(solve.Folder, entry.Name())
		isOfThisForm := len(files) > 0 && path.Ext(name) == path.Ext(files[0].Name)
		if isOfThisForm && strings.HasPrefix(entry.Name(), solve.Stem) && !slices.Contains(solved.Files, name) && checkReplaceable(filepath.Join(folder, name)) == nil {
			os.Remove(filepath.Join(folder, name)) // a stale one does no harm
		}
	}
	result.Solved = solved
	return err
}
