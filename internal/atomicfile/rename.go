package atomicfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rogpeppe/go-internal/robustio"
)

// Rename moves a file over another. Windows refuses while any program has either open, as a virus
// scanner does with each new file, so there it keeps trying for two seconds.
func Rename(from, to string) error {
	err := robustio.Rename(from, to)
	if isAny(err, heldOpen) {
		return fmt.Errorf("%w (close the program that has the file open)", err)
	}
	return err
}

// IsOutOfRoom reports whether a write has failed for a full disk, a quota or a limit on size.
func IsOutOfRoom(err error) bool { return isAny(err, outOfRoom) }

func isAny(err error, kinds []error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}
