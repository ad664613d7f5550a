//go:build !windows

package atomicfile

import "syscall"

var (
	outOfRoom = []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}
	heldOpen  []error
)
