#include "textflag.h"
#include "go_asm.h"

// func enter(routine, target, base uintptr) uint32
//
// The routine gets the arena's base in R27 and the target in R16, and returns its result in R16. It
// must leave alone the stack, the platform's R18, Go's R28 and the frame pointer.
TEXT ·enter(SB), 0, $16-28
	MOVD routine+0(FP), R17
	MOVD target+8(FP), R16
	MOVD base+16(FP), R27
	ISB  $15 // the goroutine may have written the code on another core
	CALL (R17)
	MOVW R16, ret+24(FP)
	RET

// func readCacheType() uint64
TEXT ·readCacheType(SB), NOSPLIT, $0-8
	MRS  CTR_EL0, R0
	MOVD R0, ret+0(FP)
	RET

// func flushLines(data, instructions *lines)
//
// It is one function, because each barrier must run on the core that did the work before it.
TEXT ·flushLines(SB), NOSPLIT, $0-16
	MOVD data+0(FP), R3
	LDP  lines_first(R3), (R0, R1)
	MOVD lines_step(R3), R2

clean:
	CMP R1, R0
	BHS cleaned
	DC  CVAU, R0
	ADD R2, R0
	B   clean

cleaned:
	DSB  $11 // ISH
	MOVD instructions+8(FP), R3
	LDP  lines_first(R3), (R0, R1)
	MOVD lines_step(R3), R2

drop:
	CMP  R1, R0
	BHS  dropped
	WORD $0xd50b7520 // IC IVAU, R0
	ADD  R2, R0
	B    drop

dropped:
	DSB $11
	ISB $15
	RET
