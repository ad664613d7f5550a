package native

import "testing"

func TestCodeMayChangeGosRegisters(t *testing.T) {
	code, err := NewCode(4096)
	if err != nil {
		t.Fatal(err)
	}
	defer code.Close()
	code.Write(0, []byte{0xff, 0xe1}) // jmp rcx
	code.Write(16, []byte{
		0x8b, 0x4b, 0x05, // mov ecx, [rbx+5]
		0x31, 0xed, // xor ebp, ebp: Go's frame pointer,
		0x4d, 0x31, 0xf6, // xor r14, r14: and its goroutine
		0xc3, // ret
	})
	if got := code.Enter(0, 16, &Arena{Window: []byte{5: 42, 8: 0}}); got != 42 {
		t.Errorf("the code returned %d, want 42", got)
	}
}
