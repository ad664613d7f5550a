package native

import (
	"runtime"
	"syscall"
	_ "unsafe" // for linkname

	"golang.org/x/sys/unix"
)

var mappers = []mapper{mapForJIT}

// mapForJIT follows Apple's "Porting just-in-time compilers to Apple silicon". Each thread sees such
// memory as either writable or executable. On Intel's CPUs it is both, and the two calls do nothing.
func mapForJIT(size int) (mapping, error) {
	view, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_JIT)
	return mapping{
		writable: view, executable: view, allowWrites: allowThreadToWrite,
		flush: func(address uintptr, size int) {
			_, _, _ = callSystemLibrary(invalidateCacheAddress, address, uintptr(size), 0)
		},
		release: func() error { return release(view) },
	}, err
}

// allowThreadToWrite keeps the goroutine on its thread meanwhile, and so all others off it.
func allowThreadToWrite(allowed bool) {
	if allowed {
		runtime.LockOSThread()
		_, _, _ = callSystemLibrary(writeProtectAddress, 0, 0, 0)
	} else {
		_, _, _ = callSystemLibrary(writeProtectAddress, 1, 0, 0)
		runtime.UnlockOSThread()
	}
}

// Package unix lacks these two functions. They are reached as it reaches its own, with no cgo.

//go:cgo_import_dynamic libc_pthread_jit_write_protect_np pthread_jit_write_protect_np "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libc_sys_icache_invalidate sys_icache_invalidate "/usr/lib/libSystem.B.dylib"
var writeProtectAddress, invalidateCacheAddress uintptr

//go:linkname callSystemLibrary syscall.rawSyscall
func callSystemLibrary(function, a, b, c uintptr) (result, second uintptr, err syscall.Errno)
