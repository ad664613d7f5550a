package amd64

import "goldrun/internal/ir"

// This file asks whether a guest's floating-point status lets the host's result stand.

// opControl moves the MXCSR, by one of two extensions.
const (
	opControl = 0xae | escape0F | keepsFlags

	loadMXCSR, storeMXCSR register = 2, 3
)

// jumpOnStatus compares the status with what is wanted, and leaves the differences in scratch.
func (l laneCoder) jumpOnStatus(when condition, target int32) (end int32) {
	l.ReadSlot(ir.I32, scratch, l.status)
	if l.Want != 0 {
		l.alu(aluXor, 0, direct(scratch), immediate(int32(l.Want)))
	}
	l.alu(aluAnd, 0, direct(scratch), immediate(int32(l.Mask)))
	return l.jump(when, target)
}

// checkStatus follows an operation. Out of line, it looks whether the differences are tolerable.
func (l laneCoder) checkStatus() {
	if l.Mask == 0 {
		return
	}
	cold := l.cold
	resume := l.jumpOnStatus(ifNotEqual, cold.Here())
	if l.IfNormal != 0 && l.features.AVX2 {
		cold.op(opUnary, unaryTest, direct(scratch))
		cold.word(int32(l.IfNormal))
		skip := cold.jump(ifEqual, 0)
		l.slowIfSubnormal(cold)
		cold.alu(aluXor, 0, direct(scratch), immediate(int32(l.IfNormal)))
		cold.jump(ifEqual, resume)
		cold.land(skip)
	}
	if l.IfExact != 0 {
		cold.alu(aluCompare, 0, direct(scratch), immediate(int32(l.IfExact)))
		cold.jump(ifNotEqual, l.slow)
		cold.call(l.testRounded)
		cold.jump(ifEqual, resume)
	}
	cold.jump(always, l.slow)
}

// slowIfSubnormal looks for an argument that has an exponent of 0 and is not zero.
func (l laneCoder) slowIfSubnormal(a assembler) {
	check := func(x, y register) {
		unsigned, exponent := scratch0, scratch1
		a.avx(vpunpck[3], unsigned, x, y)
		a.avx(l.sized(&vpadd), unsigned, unsigned, unsigned)
		a.avx(l.sized(&vpshift), vectorRight, exponent, unsigned)
		a.bytes(l.Width - uint8(precisionOf(l.Width == 64).exponentBits))
		a.avx(vpxor, scratch2, scratch2, scratch2)
		a.avx(l.sized(&vpcmpeq), exponent, exponent, scratch2)
		a.avx(vptest, unsigned, noSource, exponent)
		a.jump(ifNotEqual, l.slow)
	}
	check(l.a, l.b)
	if l.c != l.a {
		check(l.c, l.c)
	}
}

// emitTestRounded emits a routine that clears ZF if the host has rounded anything since the last call.
// What is blamed for the rounding of other code only takes the slow way once.
func (c *compiler) emitTestRounded() {
	const precisionFlag = 0x20
	c.op(opControl, storeMXCSR, cell(cellMXCSR))
	c.load(0, scratch, cell(cellMXCSR))
	c.alu(aluAnd, 0, direct(scratch), immediate(precisionFlag))
	exact := c.jump(ifEqual, 0)
	c.alu(aluXor, 0, cell(cellMXCSR), direct(scratch)) // the masks of the exceptions keep it from 0
	c.op(opControl, loadMXCSR, cell(cellMXCSR))
	c.land(exact)
	c.ret()
}
