package atomicfile

import "golang.org/x/sys/windows"

var (
	outOfRoom = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL, windows.ERROR_DISK_QUOTA_EXCEEDED, windows.ERROR_FILE_TOO_LARGE}
	heldOpen  = []error{windows.ERROR_SHARING_VIOLATION, windows.ERROR_ACCESS_DENIED}
)
