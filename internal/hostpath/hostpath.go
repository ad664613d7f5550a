// Package hostpath finds files on the host, and reads their paths as its users spell them.
package hostpath

import (
	"errors"
	"io/fs"
	"os"
)

// Exists is true for a file that cannot be read too, so that opening it says why.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Same reports whether two paths lead to one file.
func Same(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
