package arm64

import (
	"goldrun/internal/engine/jit"
	"goldrun/internal/ir"
)

// This file asks whether a guest's floating-point status lets the host's result stand.

const opFromFPSR, opToFPSR opcode = 0xd53b4420, 0xd51b4420

func exponentBits(width uint8) uint8 {
	if width == 64 {
		return 11
	}
	return 8
}

// jumpOnStatus compares the status with what is wanted, and leaves the differences in scratch.
func (l laneCoder) jumpOnStatus(condition ir.Cond, target int32) (end int32) {
	l.ReadSlot(ir.I32, scratch, l.status)
	if l.Want != 0 {
		l.logicalNumber(opXor, ir.I32, scratch, scratch, uint64(l.Want))
	}
	l.logicalNumber(opTest, ir.I32, scratch, scratch, uint64(l.Mask))
	return l.jump(condition, target)
}

// checkStatus follows an operation. Out of line, it looks whether the differences are tolerable.
func (l laneCoder) checkStatus() {
	if l.Mask == 0 {
		return
	}
	cold := l.cold
	resume := l.jumpOnStatus(ir.NotEqual, cold.Here())
	if l.IfNormal != 0 {
		cold.logicalNumber(opTest, ir.I32, zero, scratch, uint64(l.IfNormal))
		skip := cold.jump(ir.Equal, cold.Here())
		l.slowIfSubnormal(cold)
		cold.logicalNumber(opXor, ir.I32, scratch, scratch, uint64(l.IfNormal))
		cold.branch(opJumpIfZero|opcode(scratch), resume)
		cold.land(skip)
	}
	if l.IfExact != 0 {
		const hasRounded = 1 << 4
		cold.logicalNumber(opXor, ir.I32, scratch, scratch, uint64(l.IfExact))
		cold.branch(opJumpUnlessZero|opcode(scratch), l.slow)
		cold.op(opFromFPSR, scratch, 0, 0)
		cold.logicalNumber(opTest, ir.I32, zero, scratch, hasRounded)
		cold.jump(ir.Equal, resume)
		// What is blamed for the rounding of other code takes the slow way only once.
		cold.op(opToFPSR, zero, 0, 0)
	}
	cold.jump(jit.Always, l.slow)
}

// slowIfSubnormal looks for an argument that has an exponent of 0 and is not zero.
func (l laneCoder) slowIfSubnormal(a assembler) {
	check := func(x, y register) {
		magnitudes, tiny := scratch0, scratch1
		a.op(vJoin, magnitudes, x, y)
		a.op(vAdd|l.shape()|whole, magnitudes, magnitudes, magnitudes)
		l.shiftRight(a, unsigned|whole, tiny, magnitudes, l.Width-exponentBits(l.Width))
		a.op(vIsZero|l.shape()|whole, tiny, tiny, 0)
		a.op(vAnd|whole, tiny, tiny, magnitudes)
		a.op(vFoldWords, tiny, tiny, tiny)
		a.jumpIfAny(tiny, l.slow)
	}
	check(l.a, l.b)
	if l.c != l.a {
		check(l.c, l.c)
	}
}
