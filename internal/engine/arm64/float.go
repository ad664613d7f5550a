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
	opToInteger        opcode = 0x9e380000 // of 64 bits, signed, towards zero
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
	if float := callee.Float; float == nil || float.Long || float.Rounding != ir.TowardZero {
		return false
	}
	c.floatShortcut(op, callee)
	return true
}

// floatShortcut computes a helper's result on the host, and calls it only where the two might differ.
func (c *compiler) floatShortcut(op *ir.Op, callee *ir.Helper) {
	float, precision := callee.Float, precisionOf(callee.Float.Double)
	args, result := c.FloatRegisters(op, float)
	s := c.CallExit(op, result)
	c.checkStatus(callee.Status, float.Mask, float.Want, s.Stub)

	switch float.Op {
	case ir.FloatCompare:
		c.compareFloats(precision, result, args, s.Stub)
	case ir.FloatFromSigned, ir.FloatFromUnsigned:
		c.op(floatOpcodes[float.Op]|precision, result, args[0], 0)
	case ir.FloatToSigned, ir.FloatToUnsigned:
		c.toInteger(float, result, args[0], s.Stub)
	default:
		c.floatArithmetic(float, result, args, s.Stub)
	}
	s.Resume = c.Here()
	c.Define(c.Now, result)
}

func (c *compiler) checkStatus(status ir.Slot, mask, want uint32, slow int32) {
	if mask == 0 {
		return
	}
	c.ReadSlot(ir.I32, scratch, status)
	if want != 0 {
		c.logicalNumber(opXor, ir.I32, scratch, scratch, uint64(want))
	}
	c.logicalNumber(opTest, ir.I32, zero, scratch, uint64(mask))
	c.jump(ir.NotEqual, slow)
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

// toInteger converts to 64 bits, which shows what is out of range for 32.
func (c *compiler) toInteger(float *ir.FloatShortcut, result, from register, slow int32) {
	precision, extension := precisionOf(float.Double), opUnsignedField
	if float.Op == ir.FloatToSigned {
		extension = opSignedField
	}
	c.flagOp(opCompareFloat|precision, 0, from, from)
	c.jump(ir.Overflow, slow)
	c.op(opToInteger|precision, result, from, 0)
	c.field(extension, ir.I64, scratch, result, 0, 31)
	c.compare(wide, scratch, result)
	c.jump(ir.NotEqual, slow)
	c.copy(ir.I32, result, result)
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
	t, exponentBits := ir.I32, uint64(8)
	if to == double {
		t, exponentBits = ir.I64, 11
	}
	c.copy(t, scratch, result)
	c.field(opUnsignedField, t, scratch, scratch, t.Bits()-1-exponentBits, t.Bits()-2)
	c.addNumber(0, scratch, scratch, -2)
	c.compareWithNumber(0, scratch, 1<<exponentBits-3)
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
