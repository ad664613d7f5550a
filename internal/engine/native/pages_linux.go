package native

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// keepPagesSmall stops each of an arena's scattered words from costing a huge page. A kernel that
// has none refuses, which is as good.
func keepPagesSmall(memory []byte) { _ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) }

func preferHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }

// PrepareHeap asks for huge pages for so many bytes of Go's heap, whose small ones would cost a short campaign
// a tenth of its time in faults. Go has no call for that, but reuses the addresses of what it has collected.
func PrepareHeap(size int) {
	preferHugePages(make([]byte, size))
	runtime.GC()
}
