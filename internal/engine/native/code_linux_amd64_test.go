package native

import (
	"testing"
	"unsafe"

	"goldrun/internal/ir"
)

func TestCodeRunsFromEitherKindOfMapping(t *testing.T) {
	arena, err := NewArena(ir.I32)
	if err != nil {
		t.Fatal(err)
	}
	defer arena.Close()
	arena.Window[5] = 42
	for _, newCode := range []func(int) (*Code, error){mapTwice, mapOnce} {
		code, err := newCode(4096)
		if err != nil {
			t.Fatal(err)
		}
		copy(code.Bytes, []byte{0xff, 0xe1}) // jmp rcx
		copy(code.Bytes[16:], []byte{
			0x8b, 0x4b, 0x05, // mov ecx, [rbx+5]
			0x31, 0xed, // xor ebp, ebp: Go's frame pointer,
			0x4d, 0x31, 0xf6, // xor r14, r14: and its goroutine
			0xc3, // ret
		})
		if got := code.Enter(0, 16, arena); got != 42 {
			t.Errorf("the code returned %d, want 42", got)
		}
		if err := code.Close(); err != nil {
			t.Error(err)
		}
	}
}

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
