package arm64

import (
	"math"

	"goldrun/internal/engine/jit"
	"goldrun/internal/ir"
)

// This file has the lane operations that may change a status, and so may need their helper.

// jumpIfAny jumps if the low half of a vector register is not all zeros. It leaves scratch alone.
func (a assembler) jumpIfAny(r register, target int32) {
	a.copy(ir.I64, helper, r)
	a.branch(opJumpUnlessZero|opcode(helper), target)
}

// jumpUnlessAll jumps if it is not all ones.
func (a assembler) jumpUnlessAll(r register, target int32) (end int32) {
	a.copy(ir.I64, helper, r)
	a.addSettingFlags(wide, zero, helper, 1)
	return a.jump(ir.NotEqual, target)
}

// saturating looks for a lane that has saturated only until the status knows of one.
func (l laneCoder) saturating() {
	r, differences := l.result, scratch0
	var compare func()
	switch l.Op {
	case ir.LaneSaturatingAdd, ir.LaneSaturatingSub:
		l.op(laneOpcodes[l.Op]|l.shape()|l.sign(), r, l.a, l.b)
		compare = func() {
			l.op([...]opcode{vSub, vAdd}[ir.Truth(l.Op == ir.LaneSaturatingAdd)]|l.shape(), differences, l.a, l.b)
			l.op(vXor, differences, differences, r)
		}
	case ir.LaneNarrow, ir.LaneNarrowToUnsigned:
		code := vNarrow | l.sign()
		if l.Signed && l.Op == ir.LaneNarrowToUnsigned {
			code, l.Signed = vNarrowToUnsigned, false
		}
		l.op(vJoin, scratch1, l.a, l.b)
		l.op(code|l.shape(), r, scratch1, 0)
		compare = func() {
			l.widen(differences, r)
			l.op(vXor|whole, differences, differences, scratch1)
			l.op(vFoldWords, differences, differences, differences)
		}
	default:
		l.op(laneOpcodes[l.Op]|l.shape(), r, l.a, l.b)
		compare = func() { l.op(vEqual|l.shape(), differences, r, l.each(1<<(l.Width-1)-1)) }
	}
	known := l.jumpOnStatus(ir.Equal, l.Here())
	compare()
	l.jumpIfAny(differences, l.slow)
	l.Land(known)
}

// float returns an instruction for the lanes' precision.
func (l laneCoder) float(code opcode) opcode {
	if l.Width == 64 {
		return code | whole | double
	}
	return code
}

func (l laneCoder) floats() {
	if l.Flushes {
		l.slowIfSubnormal(l.assembler)
	}
	switch r, code := l.result, l.float(laneOpcodes[l.Op]); l.Op {
	case ir.LaneFloatAdd, ir.LaneFloatSub, ir.LaneFloatMul, ir.LaneFloatDiv:
		l.op(code, r, l.a, l.b)
		l.slowUnlessPlain()
	case ir.LaneFloatSqrt:
		l.op(code, r, l.a, 0)
		l.slowUnlessPlain()
	case ir.LaneFloatMulAdd:
		l.copy(ir.I64, r, l.c)
		l.op(code, r, l.a, l.b)
		l.slowUnlessPlain()
	case ir.LaneFloatToInteger:
		l.toIntegers()
	case ir.LaneFloatFromInteger:
		l.op(code|l.sign(), r, l.a, 0)
	case ir.LaneFloatRound:
		l.slowIfNaN()
		if l.IfExact != 0 {
			l.op(l.float(vFloatRoundSignaling), r, l.a, 0) // only this one tells that it has rounded
		}
		l.op(l.float(byRounding[l.Rounding].lanes), r, l.a, 0)
	default:
		l.slowIfNaN()
		l.op(code, r, l.a, l.b)
	}
	l.checkStatus()
}

func (l laneCoder) slowIfNaN() {
	l.op(l.float(laneOpcodes[ir.LaneFloatMax]), scratch0, l.a, l.b)
	l.op(l.float(vFloatEqual), scratch0, scratch0, scratch0)
	l.jumpUnlessAll(scratch0, l.slow)
}

// toIntegers compares with the first number out of range. As an integer, a negative one is above that too.
func (l laneCoder) toIntegers() {
	comparison, limit := vGreater|unsigned|l.shape(), math.Ldexp(1, int(l.Width))
	if l.Signed {
		comparison, limit = l.float(vFloatAbsoluteGreater), limit/2
	}
	pattern := math.Float64bits(limit)
	if l.Width == 32 {
		pattern = uint64(math.Float32bits(float32(limit)))
	}
	l.op(comparison, scratch0, l.each(pattern), l.a)
	l.jumpUnlessAll(scratch0, l.slow)
	l.op(l.float(byRounding[l.Rounding].laneIntegers)|l.sign(), l.result, l.a, 0)
}

// slowUnlessPlain accepts lanes whose exponent is at least 3 and not all ones. Out of line, it accepts a
// zero too, unless that has come from underflow.
func (l laneCoder) slowUnlessPlain() {
	exponent := exponentBits(l.Width)
	unit, accepted := uint64(1)<<(l.Width-1-exponent), scratch0
	l.op(vAdd|l.shape(), accepted, l.result, l.each(unit))
	l.op(vTest|l.shape(), accepted, accepted, l.each((1<<exponent-4)*unit))
	resume := l.jumpUnlessAll(accepted, l.cold.Here())

	cold, isZero, trueZeros := l.cold, l.float(vFloatIsZero), scratch1
	switch l.Op {
	case ir.LaneFloatAdd, ir.LaneFloatSub:
		cold.op(isZero, trueZeros, l.result, 0)
	case ir.LaneFloatMul, ir.LaneFloatMulAdd:
		cold.op(isZero, trueZeros, l.a, 0)
		cold.op(isZero, scratch2, l.b, 0)
		cold.op(vOr, trueZeros, trueZeros, scratch2)
	default:
		cold.op(isZero, trueZeros, l.a, 0)
	}
	cold.op(isZero, scratch2, l.result, 0)
	cold.op(vAnd, trueZeros, trueZeros, scratch2)
	cold.op(vOr, accepted, accepted, trueZeros)
	cold.jumpUnlessAll(accepted, l.slow)
	cold.jump(jit.Always, resume)
}
