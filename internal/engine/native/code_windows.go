package native

import (
	"errors"
	"syscall"

	"golang.org/x/sys/windows"
)

var mappers = []mapper{mapTwice, mapOnce}

// mapTwice makes no view that is both writable and executable.
func mapTwice(size int) (mapping, error) {
	const onlyReserved = 0x4000000 // SEC_RESERVE
	section, err := windows.CreateFileMapping(windows.InvalidHandle, nil, windows.PAGE_EXECUTE_READWRITE|onlyReserved, 0, uint32(size), nil)
	if err != nil {
		return mapping{}, err
	}
	defer windows.CloseHandle(section)
	writable, err := windows.MapViewOfFile(section, windows.FILE_MAP_WRITE, 0, 0, uintptr(size))
	if err != nil {
		return mapping{}, err
	}
	executable, err := windows.MapViewOfFile(section, windows.FILE_MAP_READ|windows.FILE_MAP_EXECUTE, 0, 0, uintptr(size))
	if err != nil {
		return mapping{}, errors.Join(err, windows.UnmapViewOfFile(writable))
	}
	m := mapping{writable: bytesAt(writable, size), executable: bytesAt(executable, size), flush: flushInstructionCache}
	m.commit = onFirstUse(size, func(offset, size int) {
		commit(m.writable[offset:][:size], windows.PAGE_READWRITE)
		commit(m.executable[offset:][:size], windows.PAGE_EXECUTE_READ)
	})
	m.release = func() error {
		return errors.Join(windows.UnmapViewOfFile(writable), windows.UnmapViewOfFile(executable))
	}
	return m, nil
}

func mapOnce(size int) (mapping, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_EXECUTE_READWRITE)
	if err != nil {
		return mapping{}, err
	}
	view := bytesAt(address, size)
	return mapping{
		writable: view, executable: view, flush: flushInstructionCache,
		commit:  onFirstUse(size, func(offset, size int) { commit(view[offset:][:size], windows.PAGE_EXECUTE_READWRITE) }),
		release: func() error { return release(view) },
	}, nil
}

var flushProcedure = windows.NewLazySystemDLL("kernel32.dll").NewProc("FlushInstructionCache")

// flushInstructionCache is demanded on every CPU. It cannot fail for memory of this process.
func flushInstructionCache(address uintptr, size int) {
	_, _, _ = syscall.SyscallN(flushProcedure.Addr(), uintptr(windows.CurrentProcess()), address, uintptr(size))
}
