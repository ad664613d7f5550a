//go:build unix

package native

import "golang.org/x/sys/unix"

// reserve takes address space, whose pages the kernel supplies as they are touched.
func reserve(size int) (memory []byte, use func(offset, size int), err error) {
	memory, err = unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		keepPagesSmall(memory)
	}
	return memory, func(int, int) {}, err
}

func release(memory []byte) error { return unix.Munmap(memory) }
