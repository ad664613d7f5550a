package amd64

import (
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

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
	switch {
	case hasLanes(c.features, helper.Lanes):
		c.laneShortcut(op, helper)
	case hasFloat(c.features, helper.Float):
		c.floatShortcut(op, helper)
	default:
		return false
	}
	return true
}

// hasFloat reports whether there is code for an operation.
func hasFloat(features native.Features, float *ir.FloatShortcut) bool {
	return float != nil && (float.Op != ir.FloatMulAdd || features.FMA) && (float.Rounding == ir.TowardZero || features.AVX2)
}

// floatShortcut computes a helper's result on the host, and calls it only where the two might differ.
func (c *compiler) floatShortcut(op *ir.Op, helper *ir.Helper) {
	float, p := helper.Float, precisionOf(helper.Float.Double)
	args, result := c.FloatRegisters(op, float)
	s := c.CallExit(op, result)
	slow := s.Stub
	l := laneCoder{compiler: c, result: result, status: helper.Status, slow: slow, LaneShortcut: ir.LaneShortcut{
		Width: 32 << ir.Truth(float.Double), Rounding: float.Rounding, Mask: float.Mask, Want: float.Want, Tolerance: float.Tolerance,
	}}
	l.takeArguments(op, func(index int) register { return args[index] })

	switch float.Op {
	case ir.FloatCompare:
		c.compareFloats(p, result, args, slow)
	case ir.FloatFromSigned, ir.FloatFromUnsigned:
		c.fromInteger(float, result, args[0], slow)
	case ir.FloatToSigned, ir.FloatToUnsigned:
		c.toInteger(float, result, l.roundedFor(args[0]), slow)
	default:
		c.floatArithmetic(float, result, args, slow)
	}
	l.checkStatus()
	s.Resume = c.Here()
	c.Define(c.Now, result)
}

// fromInteger takes an unsigned word for a signed 64-bit number.
func (c *compiler) fromInteger(float *ir.FloatShortcut, result, source register, slow int32) {
	code, unsigned := opFromInteger|precisionOf(float.Double).prefix, float.Op == ir.FloatFromUnsigned
	if unsigned || float.Long {
		code |= wide
	}
	if unsigned && float.Long {
		c.op(opTest|wide, source, direct(source))
		c.jump(ifSign, slow)
	} else if unsigned {
		c.load(0, scratch, direct(source))
		source = scratch
	}
	c.op(opXorVector, result, direct(result))
	c.op(code, result, direct(source))
}

// toInteger gets the lowest signed integer from the host for whatever is out of range.
func (c *compiler) toInteger(float *ir.FloatShortcut, result, source register, slow int32) {
	var size opcode
	if float.Long || float.Op == ir.FloatToUnsigned {
		size = wide
	}
	c.op(opToInteger|precisionOf(float.Double).prefix|size, result, direct(source))
	switch {
	case float.Op == ir.FloatToSigned:
		c.alu(aluCompare, size, direct(result), immediate(1))
		c.jump(ifOverflow, slow)
	case float.Long:
		c.op(opTest|wide, result, direct(result))
		c.jump(ifSign, slow)
	default:
		c.load(0, scratch, direct(result))
		c.alu(aluCompare, wide, direct(result), direct(scratch))
		c.jump(ifNotEqual, slow)
	}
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
