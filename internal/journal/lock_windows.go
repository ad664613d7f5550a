package journal

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// isTaken locks a file, unless another holds it. A file system without locks stops no one.
func isTaken(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	return errors.Is(windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped)), windows.ERROR_LOCK_VIOLATION)
}

// release does not leave it to Close, after which Windows may keep a lock for a while.
func release(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, new(windows.Overlapped))
	file.Close()
}
