#include "textflag.h"

// func enter(routine, target, base uintptr) uint32
//
// The routine gets the arena's base in BX and the target in CX, and returns its result in CX. It
// may change every register but SP, and use a few words of stack. The frame makes the assembler
// save BP, and the wrapper that calls assembly restores R14 and X15.
TEXT ·enter(SB), 0, $8-28
	MOVQ routine+0(FP), AX
	MOVQ target+8(FP), CX
	MOVQ base+16(FP), BX
	CALL AX
	MOVL CX, ret+24(FP)
	RET

// func cpuid(leaf uint32) (ecx uint32)
TEXT ·cpuid(SB), NOSPLIT, $0-12
	MOVL leaf+0(FP), AX
	XORL CX, CX
	CPUID
	MOVL CX, ecx+8(FP)
	RET
