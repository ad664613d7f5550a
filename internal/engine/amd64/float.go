package amd64

import "goldrun/internal/ir"

// opFusedMultiplyAdd is VFMADD231SS, and with wide VFMADD231SD: r += third * rm.
const opFusedMultiplyAdd = 0xb9 | prefix66

// precision is single or double.
type precision struct {
	prefix       opcode // of a scalar instruction
	size         opcode
	exponentBits uint
}

func precisionOf(double bool) precision {
	if double {
		return precision{prefixF2, wide, 11}
	}
	return precision{prefixF3, 0, 8}
}

var floatOpcodes = [...]opcode{
	ir.FloatAdd: opAddFloat, ir.FloatSub: opSubtractFloat, ir.FloatMul: opMultiplyFloat,
	ir.FloatDiv: opDivideFloat, ir.FloatSqrt: opSquareRoot, ir.FloatResize: opResizeFloat,
}

func (c *compiler) Shortcut(op *ir.Op, helper *ir.Helper) bool {
	return helper.Float != nil && c.floatShortcut(op, helper)
}

// floatShortcut computes a helper's result on the host, and calls it only where the two might
// differ. It reports false if the host has no such instruction.
func (c *compiler) floatShortcut(op *ir.Op, helper *ir.Helper) bool {
	float, p := helper.Float, precisionOf(helper.Float.Double)
	if float.Op == ir.FloatMulAdd && !c.features.FMA {
		return false
	}
	args, result := c.FloatRegisters(op, float)
	s := c.CallExit(op, result)
	slow := s.Stub
	c.checkStatus(helper, slow)

	switch float.Op {
	case ir.FloatCompare:
		c.compareFloats(p, result, args, slow)
	case ir.FloatFromSigned, ir.FloatFromUnsigned:
		c.op(opXorVector, result, direct(result))
		if float.Op == ir.FloatFromUnsigned {
			p.prefix |= wide
		}
		c.op(opFromInteger|p.prefix, result, direct(args[0]))
	case ir.FloatToSigned:
		c.op(opToInteger|p.prefix, result, direct(args[0]))
		c.alu(aluCompare, 0, direct(result), immediate(1)) // out of range gives the lowest integer
		c.jump(ifOverflow, slow)
	case ir.FloatToUnsigned:
		c.op(opToInteger|p.prefix|wide, result, direct(args[0]))
		c.load(0, scratch, direct(result))
		c.alu(aluCompare, wide, direct(result), direct(scratch))
		c.jump(ifNotEqual, slow)
	default:
		c.floatArithmetic(float, result, args, slow)
	}
	s.Resume = c.Here()
	c.Define(c.Now, result)
	return true
}

func (c *compiler) checkStatus(helper *ir.Helper, slow int32) {
	mask, want := helper.Float.Mask, helper.Float.Want
	if mask == 0 {
		return
	}
	c.ReadSlot(ir.I32, scratch, helper.Status)
	c.alu(aluAnd, 0, direct(scratch), immediate(int32(mask)))
	if want != 0 {
		c.alu(aluCompare, 0, direct(scratch), immediate(int32(want)))
	}
	c.jump(ifNotEqual, slow)
}

func (c *compiler) compareFloats(p precision, result register, args [3]register, slow int32) {
	code := opCompareFloat
	if p.size == wide {
		code |= prefix66
	}
	c.op(code, args[0], direct(args[1]))
	c.jump(ifParity, slow)
	c.loadNumber(result, uint64(ir.FlagC))
	c.loadNumber(scratch, uint64(ir.FlagN))
	c.op(opMoveIf|opcode(ifBelow), result, direct(scratch))
	c.loadNumber(scratch, uint64(ir.FlagZ|ir.FlagC))
	c.op(opMoveIf|opcode(ifEqual), result, direct(scratch))
}

func (c *compiler) floatArithmetic(float *ir.FloatShortcut, result register, args [3]register, slow int32) {
	from, to := precisionOf(float.Double), precisionOf(float.Double != (float.Op == ir.FloatResize))
	switch float.Op {
	case ir.FloatMulAdd:
		c.load(0, result, direct(args[2]))
		c.vexOp(opFusedMultiplyAdd|from.size, result, args[0], direct(args[1]))
	case ir.FloatSqrt, ir.FloatResize:
		c.load(0, result, direct(args[0]))
		c.op(floatOpcodes[float.Op]|from.prefix, result, direct(result))
	default:
		c.load(0, result, direct(args[0]))
		c.op(floatOpcodes[float.Op]|from.prefix, result, direct(args[1]))
	}

	// The result is plain if its exponent is at least 2 and not all ones. Doubling drops the sign.
	unit := int32(1) << (32 - to.exponentBits)
	c.load(to.size, scratch, direct(result))
	if to.size == wide {
		c.shift(shiftRight, wide, scratch, 32)
	}
	c.op(opLea, scratch, indexed(scratch, scratch, 0, -2*unit))
	c.alu(aluCompare, 0, direct(scratch), immediate(-3*unit))
	resume := c.jump(ifAboveOrEqual, c.cold.Here())

	// So is a zero, unless it has come from underflow.
	c.cold.jumpIfFloatZero(ifNotEqual, to, result, slow)
	switch float.Op {
	case ir.FloatMul, ir.FloatMulAdd:
		c.cold.jumpIfFloatZero(ifEqual, from, args[1], resume)
		fallthrough
	case ir.FloatDiv, ir.FloatResize:
		c.cold.jumpIfFloatZero(ifNotEqual, from, args[0], slow)
	}
	c.cold.jump(always, resume)
}

func (a *assembler) jumpIfFloatZero(when condition, p precision, r register, target int32) {
	a.load(p.size, scratch, direct(r))
	a.alu(aluAdd, p.size, direct(scratch), direct(scratch))
	a.jump(when, target)
}
