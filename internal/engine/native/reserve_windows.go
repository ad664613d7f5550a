package native

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/windows"
)

// reserve takes address space alone. Windows counts every committed page against its page file,
// touched or not, so a range must be given to use before it is touched.
func reserve(size int) (memory []byte, use func(offset, size int), err error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, nil, err
	}
	memory = bytesAt(address, size)
	return memory, onFirstUse(size, func(offset, size int) { commit(memory[offset:][:size], windows.PAGE_READWRITE) }), nil
}

func release(memory []byte) error {
	return windows.VirtualFree(addressOf(memory), 0, windows.MEM_RELEASE)
}

func bytesAt(address uintptr, size int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size)
}

// commit ends the program if there is no memory left, as Go's own allocations do.
func commit(memory []byte, protection uint32) {
	if _, err := windows.VirtualAlloc(addressOf(memory), uintptr(len(memory)), windows.MEM_COMMIT, protection); err != nil {
		panic(fmt.Errorf("out of memory: %w; use fewer --jobs, or enlarge the page file", err))
	}
}

// onFirstUse returns a function that is told of each use of a range in some memory. It calls prepare
// for the stretches that are new, in whole chunks.
func onFirstUse(total int, prepare func(offset, size int)) func(offset, size int) {
	const chunk = 256 << 10
	used := make([]bool, total/chunk+1)
	return func(offset, size int) {
		for next := offset / chunk; next*chunk < offset+size; next++ {
			first := next
			for ; next*chunk < offset+size && !used[next]; next++ {
				used[next] = true
			}
			if next > first {
				prepare(first*chunk, min(next*chunk, total)-first*chunk)
			}
		}
	}
}
