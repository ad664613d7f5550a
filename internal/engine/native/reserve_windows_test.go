package native

import (
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"goldrun/internal/ir"
)

func committedBytes(t *testing.T, memory []byte) (total uintptr) {
	var region windows.MemoryBasicInformation
	for at := addressOf(memory); at < addressOf(memory)+uintptr(len(memory)); at += region.RegionSize {
		if err := windows.VirtualQuery(at, &region, unsafe.Sizeof(region)); err != nil {
			t.Fatal(err)
		}
		if region.State == windows.MEM_COMMIT {
			total += region.RegionSize
		}
	}
	return total
}

func TestAnArenaIsCommittedAsItIsUsed(t *testing.T) {
	for word, most := range map[ir.Type]uintptr{ir.I32: 40 << 20, ir.I64: 96 << 20} {
		arena, err := NewArena(word)
		if err != nil {
			t.Fatal(err)
		}
		before := committedBytes(t, arena.whole)
		arena.Commit(3<<30, 1<<20)
		arena.Window[3<<30+1<<20-1] = 1
		if added := committedBytes(t, arena.whole) - before; before > most || added < 1<<20 || added > 2<<20 {
			t.Errorf("%d bytes are committed at first, and %d for a MiB", before, added)
		}
		arena.Close()
	}
}

func TestCodeIsCommittedAsItIsWrittenAndIsFlushed(t *testing.T) {
	for i, from := range mappers {
		if err := try(from); err != nil {
			t.Fatal(err)
		}
		code, err := newCode(from, 32<<20)
		if err != nil {
			t.Fatal(err)
		}
		code.Write(20<<20, returning(1))
		if committed := committedBytes(t, code.executable); committed == 0 || committed > 1<<20 || code.flush == nil {
			t.Errorf("mapping %d has %d bytes committed, or no flush", i, committed)
		}
		code.Close()
	}
}
