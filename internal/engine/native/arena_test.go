package native

import (
	"testing"
	"unsafe"

	"goldrun/internal/ir"
)

func TestThePartsOfAnArenaLieAtTheirOffsets(t *testing.T) {
	arena, err := NewArena(ir.I32)
	if err != nil {
		t.Fatal(err)
	}
	defer arena.Close()
	for want, part := range map[int]unsafe.Pointer{
		StateOffset:          unsafe.Pointer(&arena.State[0]),
		-4:                   unsafe.Pointer(&arena.Words[Words-1]),
		ReadLimitsOffset:     unsafe.Pointer(&arena.ReadLimits[0]),
		WriteLimitsOffset:    unsafe.Pointer(&arena.WriteLimits[0]),
		JumpTableOffset + 16: unsafe.Pointer(&arena.JumpTable[1].Address),
		JumpTableOffset + 24: unsafe.Pointer(&arena.JumpTable[1].Code),
	} {
		if got := int(uintptr(part) - addressOf(arena.Window)); got != want {
			t.Errorf("the part for offset %d is at %d", want, got)
		}
	}
}
