package native

import (
	"errors"

	"golang.org/x/sys/unix"
)

var mappers = []mapper{mapTwice, mapOnce}

// mapTwice makes no view that is both writable and executable.
func mapTwice(size int) (mapping, error) {
	file, err := unix.MemfdCreate("goldrun-code", unix.MFD_CLOEXEC)
	if err != nil {
		return mapping{}, err
	}
	defer unix.Close(file)
	if err := unix.Ftruncate(file, int64(size)); err != nil {
		return mapping{}, err
	}
	writable, err := unix.Mmap(file, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return mapping{}, err
	}
	executable, err := unix.Mmap(file, 0, size, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_SHARED)
	if err != nil {
		return mapping{}, errors.Join(err, release(writable))
	}
	return mapping{
		writable: writable, executable: executable, flush: flushByInstructions,
		release: func() error { return errors.Join(release(writable), release(executable)) },
	}, nil
}

func mapOnce(size int) (mapping, error) {
	view, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	return mapping{writable: view, executable: view, flush: flushByInstructions, release: func() error { return release(view) }}, err
}
