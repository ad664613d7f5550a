package source

import (
	"io/fs"
	"os"
)

// maxSize is well above SQLite's amalgamation.
const maxSize = 32 << 20

// Exists guards against debug information that names a pipe or a device.
func Exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && 0 < info.Size() && info.Size() <= maxSize
}

// Read returns a source file as the compiler read it. Checksums and columns count its bytes.
func Read(path string) ([]byte, error) {
	if !Exists(path) {
		return nil, fs.ErrNotExist
	}
	return os.ReadFile(path)
}
