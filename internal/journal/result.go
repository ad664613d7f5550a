package journal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"goldrun/internal/atomicfile"
)

// A job's result is a file of data and the page that shows it. While a run is under way, and after
// it has failed, those of the run before lie in previousFolder, where nobody takes them for its own.
//
// The data file decides: it is the last to arrive in a folder, and the last to leave.
const previousFolder = "previous"

func (job Job) resultIn(folder string) (data, page string) {
	name := "report"
	if job == Emu {
		name = "findings"
	}
	return filepath.Join(folder, name+".json"), filepath.Join(folder, name+".html")
}

// isPlainFile is false for a link, which the user has made and wants written through.
func isPlainFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// Retire moves the job's result out of a locked folder's sight, for a run that begins.
func (job Job) Retire(folder string) error {
	data, page := job.resultIn(folder)
	if !isPlainFile(data) {
		return nil
	}
	previous := filepath.Join(folder, previousFolder)
	oldData, oldPage := job.resultIn(previous)
	job.forgetPrevious(folder)
	err := os.MkdirAll(previous, 0o777)
	if err == nil && isPlainFile(page) {
		err = atomicfile.Rename(page, oldPage)
	}
	if err == nil {
		err = atomicfile.Rename(data, oldData)
	}
	if err != nil {
		return fmt.Errorf("cannot move the last run's result aside: %w; choose another folder with --out", err)
	}
	return nil
}

func (job Job) forgetPrevious(folder string) {
	previous := filepath.Join(folder, previousFolder)
	if data, page := job.resultIn(previous); isPlainFile(data) {
		os.Remove(page)
		os.Remove(data)
		os.Remove(previous) // if it is empty
	}
}

// Publish gives a locked folder both files of a new result, or neither.
func (job Job) Publish(folder string, writeData, writePage func(io.Writer) error) error {
	dataPath, pagePath := job.resultIn(folder)
	var data, page atomicfile.Draft
	defer data.Discard()
	defer page.Discard()
	var writers errgroup.Group
	writers.Go(func() error { return data.Write(dataPath, writeData) })
	writers.Go(func() error { return page.Write(pagePath, writePage) })
	if err := writers.Wait(); err != nil {
		return err
	}
	if err := job.Retire(folder); err != nil {
		return err
	}
	if err := page.Commit(); err != nil {
		return err
	}
	if err := data.Commit(); err != nil {
		return errors.Join(err, os.Remove(pagePath))
	}
	job.forgetPrevious(folder)
	return nil
}

// Retired returns where a result's data lies if the last run in its folder gave none, and otherwise "".
// The path is that of the data file or of the folder.
func (job Job) Retired(path string) string {
	folder := path
	if data, _ := job.resultIn(filepath.Dir(path)); data == filepath.Clean(path) {
		folder = filepath.Dir(path)
	}
	data, _ := job.resultIn(folder)
	oldData, _ := job.resultIn(filepath.Join(folder, previousFolder))
	if isPlainFile(data) || !isPlainFile(oldData) {
		return ""
	}
	return oldData
}

// CheckCurrent returns the error for a reader of a result that has been Retired.
func (job Job) CheckCurrent(path string) error {
	retired := job.Retired(path)
	if retired == "" {
		return nil
	}
	previous := filepath.Dir(retired)
	return fmt.Errorf("the last run in %s failed or has not finished, so it has no result; that of the run before is in %s",
		filepath.Dir(previous), previous)
}
