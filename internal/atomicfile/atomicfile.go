// Package atomicfile writes files whole or not at all: a reader, or a run that follows a kill or
// a full disk, sees the old contents or the new ones.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what fill writes. The writer is buffered and remembers its
// first error, so fill need not check each write. A device or pipe, such as /dev/stdout, is
// written in place.
func Write(path string, fill func(io.Writer) error) error {
	return replace(path, fill, (*os.File).Close)
}

// WriteText is Write for contents that are at hand.
func WriteText(path, text string) error {
	return Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// WriteDurably is Write that also outlasts a crash of the machine, at the cost of waiting for the disk.
func WriteDurably(path string, fill func(io.Writer) error) error {
	return replace(path, fill, func(file *os.File) error { return errors.Join(file.Sync(), file.Close()) })
}

func replace(path string, fill func(io.Writer) error, finish func(*os.File) error) error {
	var draft Draft
	defer draft.Discard()
	if err := draft.write(path, fill, finish); err != nil {
		return named(path, err)
	}
	return draft.Commit()
}

// A Draft is Write in two steps, for files that must all be written before any takes its place.
// The caller must call Discard.
type Draft struct{ temporary, path string }

// Write fills the draft of the file at path.
func (d *Draft) Write(path string, fill func(io.Writer) error) error {
	return named(path, d.write(path, fill, (*os.File).Close))
}

// Commit puts the draft in the file's place.
func (d *Draft) Commit() error {
	if d.temporary == "" {
		return nil
	}
	if err := Rename(d.temporary, d.path); err != nil {
		return named(d.path, err)
	}
	d.temporary = ""
	return nil
}

// Discard deletes a draft that has not been committed.
func (d *Draft) Discard() {
	if d.temporary != "" {
		os.Remove(d.temporary)
	}
}

func named(path string, err error) error {
	var pathError *fs.PathError
	if errors.As(err, &pathError) {
		err = pathError.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func (d *Draft) write(path string, fill func(io.Writer) error, finish func(*os.File) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fillFile(file, fill), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// os.CreateTemp would make the file private, whatever the umask.
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%08x.tmp", filepath.Base(path), rand.Uint32()))
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	d.temporary, d.path = temporary, path
	if old, err := os.Stat(path); err == nil { // a private file stays private
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return errors.Join(fillFile(file, fill), finish(file))
}

func fillFile(file *os.File, fill func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 256<<10)
	if err := fill(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}
