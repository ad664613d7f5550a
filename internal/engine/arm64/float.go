package arm64

import (
	"goldrun/internal/engine/jit"
	"goldrun/internal/ir"
)

// Go leaves the host's FPCR at rounding to nearest, with no flushing and no traps.

const (
	opCompareFloat     opcode = 0x1e202000
	opCompareFloatZero opcode = 0x1e202008
	opSingleToDouble   opcode = 0x1e22c000
	opDoubleToSingle   opcode = 0x1e624000
)

var floatOpcodes = [...]opcode{
	ir.FloatAdd: 0x1e202800, ir.FloatSub: 0x1e203800, ir.FloatMul: 0x1e200800, ir.FloatDiv: 0x1e201800,
	ir.FloatSqrt: 0x1e21c000, ir.FloatMulAdd: 0x1f000000, ir.FloatFromSigned: 0x1e220000, ir.FloatFromUnsigned: 0x1e230000,
}

func precisionOf(isDouble bool) opcode {
	if isDouble {
		return double
	}
	return 0
}

func (c *compiler) Shortcut(op *ir.Op, callee *ir.Helper) bool {
	switch {
	case c.hasLanes(callee.Lanes):
		c.laneShortcut(op, callee)
	case callee.Float != nil:
		c.floatShortcut(op, callee)
	default:
		return false
	}
	return true
}

// floatShortcut computes a helper's result on the host, and calls it only where the two might differ.
func (c *compiler) floatShortcut(op *ir.Op, callee *ir.Helper) {
	float, precision := callee.Float, precisionOf(callee.Float.Double)
	args, result := c.FloatRegisters(op, float)
	s := c.CallExit(op, result)

	switch float.Op {
	case ir.FloatCompare:
		c.compareFloats(precision, result, args, s.Stub)
	case ir.FloatFromSigned, ir.FloatFromUnsigned:
		c.op(floatOpcodes[float.Op]|precision|wide*opcode(ir.Truth(float.Long)), result, args[0], 0)
	case ir.FloatToSigned, ir.FloatToUnsigned:
		c.toInteger(float, result, args[0], s.Stub)
	default:
		c.floatArithmetic(float, result, args, s.Stub)
	}
	l := laneCoder{compiler: c, status: callee.Status, slow: s.Stub, LaneShortcut: ir.LaneShortcut{
		Width: 32 << ir.Truth(float.Double), Mask: float.Mask, Want: float.Want, Tolerance: float.Tolerance,
	}}
	l.take(op, args, result)
	l.checkStatus()
	s.Resume = c.Here()
	c.Define(c.Now, result)
}

func (c *compiler) compareFloats(precision opcode, result register, args [3]register, slow int32) {
	c.flagOp(opCompareFloat|precision, 0, args[0], args[1])
	c.jump(ir.Overflow, slow) // a NaN
	c.loadNumber(result, uint64(ir.FlagC))
	c.loadNumber(scratch, uint64(ir.FlagN))
	c.op(opSelect|when(ir.Negative), result, scratch, result)
	c.loadNumber(scratch, uint64(ir.FlagZ|ir.FlagC))
	c.op(opSelect|when(ir.Equal), result, scratch, result)
}

// toInteger converts to 64 bits with a sign, which saturate.
func (c *compiler) toInteger(float *ir.FloatShortcut, result, from register, slow int32) {
	precision, isSigned := precisionOf(float.Double), float.Op == ir.FloatToSigned
	c.flagOp(opCompareFloat|precision, 0, from, from)
	c.jump(ir.Overflow, slow)
	c.op(byRounding[float.Rounding].integer|precision, result, from, 0)
	if !float.Long {
		c.field([...]opcode{opUnsignedField, opSignedField}[ir.Truth(isSigned)], ir.I64, scratch, result, 0, 31)
		c.compare(wide, scratch, result)
		c.jump(ir.NotEqual, slow)
		c.copy(ir.I32, result, result)
		return
	}
	c.addSettingFlags(wide, zero, result, 1)
	c.jump(ir.Overflow, slow)
	if isSigned {
		c.compareWithNumber(wide, result, 1)
		c.jump(ir.Overflow, slow)
	} else {
		c.compareWithNumber(wide, result, 0)
		c.jump(ir.Less, slow)
	}
}

func (c *compiler) floatArithmetic(float *ir.FloatShortcut, result register, args [3]register, slow int32) {
	from, to := precisionOf(float.Double), precisionOf(float.Double != (float.Op == ir.FloatResize))
	switch {
	case float.Op == ir.FloatMulAdd:
		c.op(floatOpcodes[float.Op]|from|opcode(args[2]&31)<<10, result, args[0], args[1])
	case float.Op != ir.FloatResize:
		c.op(floatOpcodes[float.Op]|from, result, args[0], args[1])
	case float.Double:
		c.op(opDoubleToSingle, result, args[0], 0)
	default:
		c.op(opSingleToDouble, result, args[0], 0)
	}

	// The result is plain if its exponent is at least 2 and not all ones.
	t := ir.I32
	if to == double {
		t = ir.I64
	}
	exponent := uint64(exponentBits(uint8(t.Bits())))
	c.copy(t, scratch, result)
	c.field(opUnsignedField, t, scratch, scratch, t.Bits()-1-exponent, t.Bits()-2)
	c.addNumber(0, scratch, scratch, -2)
	c.compareWithNumber(0, scratch, 1<<exponent-3)
	resume := c.jump(ir.AboveOrEqual, c.cold.Here())

	// So is a zero, unless it has come from underflow.
	c.cold.jumpIfFloatZero(ir.NotEqual, to, result, slow)
	switch float.Op {
	case ir.FloatMul, ir.FloatMulAdd:
		c.cold.jumpIfFloatZero(ir.Equal, from, args[1], resume)
		fallthrough
	case ir.FloatDiv, ir.FloatResize:
		c.cold.jumpIfFloatZero(ir.NotEqual, from, args[0], slow)
	}
	c.cold.jump(jit.Always, resume)
}

func (a assembler) jumpIfFloatZero(condition ir.Cond, precision opcode, r register, target int32) {
	a.flagOp(opCompareFloatZero|precision, 0, r, 0)
	a.jump(condition, target)
}
