package journal

import (
	"fmt"
	"os"
	"path/filepath"
)

// lockName is an empty file that stays. The lock on it is the system's, and ends with its process.
const lockName = ".goldrun.lock"

// Lock makes an output folder, and keeps other runs out of it until unlock is called.
func Lock(folder string) (unlock func(), err error) {
	var file *os.File
	if err = os.MkdirAll(folder, 0o777); err == nil {
		file, err = os.OpenFile(filepath.Join(folder, lockName), os.O_RDWR|os.O_CREATE, 0o666)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the output folder: %w; choose another with --out", err)
	}
	if isTaken(file) {
		file.Close()
		return nil, fmt.Errorf("%s is in use by another goldrun; wait for it, or choose another folder with --out", folder)
	}
	return func() { release(file) }, nil
}
