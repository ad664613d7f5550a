package amd64

import (
	"math"

	"goldrun/internal/ir"
)

// This file has the lane operations that may change a status, and so may need their helper.

// jumpIfAny jumps if the low half of a register has any of some bits set in a lane.
func (l laneCoder) jumpIfAny(r register, lane uint64, target int32) (end int32) {
	l.avxAt(vptest, r, noSource, l.Literal(lane*(^uint64(0)/l.laneMask()), 0))
	return l.jump(ifNotEqual, target)
}

func (l laneCoder) slowIfAny(r register) { l.jumpIfAny(r, l.laneMask(), l.slow) }

// unlessSaturated runs a check only until the status knows of saturation, which spares a branch on the data.
func (l laneCoder) unlessSaturated(check func()) {
	skip := l.jumpOnStatus(ifEqual, 0)
	check()
	l.land(skip)
}

func (l laneCoder) saturating() {
	switch l.Op {
	case ir.LaneSaturatingAdd:
		l.saturatingSum(&vpadd, &vpadds)
	case ir.LaneSaturatingSub:
		l.saturatingSum(&vpsub, &vpsubs)
	case ir.LaneNarrow, ir.LaneNarrowToUnsigned:
		l.narrow()
	default:
		l.doubledHigh()
	}
}

func (l laneCoder) saturatingSum(wrapping *bySize, saturating *bySign) {
	r, wrapped, adds := l.result, scratch1, l.Op == ir.LaneSaturatingAdd
	l.avx(l.sized(wrapping), wrapped, l.a, l.b)
	switch code := l.signed(saturating); {
	case code != 0:
		l.avx(code, r, l.a, l.b)
	case l.Signed:
		// It overflows where the sign has changed, and b's sign pulls the other way.
		l.avx(vpxor, scratch0, l.a, l.b)
		l.avx(vpxor, scratch2, l.a, wrapped)
		l.avx([...]vexOpcode{vpand, vpandn}[ir.Truth(adds)], scratch0, scratch0, scratch2)
		l.shiftLanes(vectorRight, r, l.a, l.Width-1)
		l.withEach(l.sized(&vpadd), r, r, l.signBit()-1)
		l.blend(r, wrapped, r, scratch0)
	case adds:
		l.withEach(vpxor, r, l.b, l.laneMask())
		l.avx(l.signed(&vpmin), r, r, l.a)
		l.avx(l.sized(wrapping), r, r, l.b)
	default:
		l.avx(l.signed(&vpmax), r, l.a, l.b)
		l.avx(l.sized(wrapping), r, r, l.b)
	}
	l.unlessSaturated(func() {
		l.avx(vpxor, wrapped, wrapped, r)
		l.slowIfAny(wrapped)
	})
}

func (l laneCoder) narrow() {
	r, source, fromSigned := l.result, scratch1, l.Signed
	l.Signed = l.Signed && l.Op == ir.LaneNarrow
	check := func() {
		l.widen(scratch0, r)
		l.avx(vpxor, scratch0, scratch0, source)
		l.avx(vptest, scratch0, noSource, scratch0)
		l.jump(ifNotEqual, l.slow)
	}
	l.join(source)
	switch {
	case l.Width == 32:
		l.truncate(r, source)
		check()
		return
	case fromSigned:
		l.avx(l.signed(&vpack), r, source, source)
	default:
		l.wider().withEach(l.wider().signed(&vpmin), r, source, l.laneMask())
		l.avx(l.signed(&vpack), r, r, r)
	}
	l.unlessSaturated(check)
}

// doubledHigh finds the lowest number in a lane only where that has been squared, and must saturate.
func (l laneCoder) doubledHigh() {
	r, wide := l.result, l.wider()
	l.multiplyLong(r)
	if l.Op == ir.LaneRoundedDoubledHigh {
		wide.withEach(wide.sized(&vpadd), r, r, l.signBit()/2)
	}
	wide.shiftLanes(vectorRight, r, r, l.Width-1)
	l.truncate(r, r)
	l.withEach(l.sized(&vpcmpeq), scratch0, r, l.signBit())
	l.slowIfAny(scratch0)
}

// float returns an instruction for the lanes' precision.
func (l laneCoder) float(code vexOpcode) vexOpcode {
	if l.Width == 64 {
		return code | vex66
	}
	return code
}

func (l laneCoder) compareFloats(predicate byte, r register) {
	l.avx(l.float(vcmp), r, l.a, l.b)
	l.bytes(predicate)
}

var floatLaneOpcodes = [...]vexOpcode{ir.LaneFloatAdd: vadd, ir.LaneFloatSub: vsub, ir.LaneFloatMul: vmul, ir.LaneFloatDiv: vdiv}

func (l laneCoder) floats() {
	if l.Flushes {
		l.slowIfSubnormal(l.assembler)
	}
	switch r := l.result; l.Op {
	case ir.LaneFloatAdd, ir.LaneFloatSub, ir.LaneFloatMul, ir.LaneFloatDiv:
		l.avx(floatLaneOpcodes[l.Op], r, l.a, l.b)
		l.slowUnlessPlain()
	case ir.LaneFloatSqrt:
		l.avx(vsqrt, r, noSource, l.a)
		l.slowUnlessPlain()
	case ir.LaneFloatMulAdd:
		l.avx(vmovdqu, r, noSource, l.c)
		l.avx(vfmadd231ps, r, l.a, l.b)
		l.slowUnlessPlain()
	case ir.LaneFloatToInteger:
		l.toIntegers()
	case ir.LaneFloatFromInteger:
		l.fromIntegers()
	default:
		l.compareFloats(predicateUnordered, scratch0)
		l.slowIfAny(scratch0)
		l.ofNumbers()
	}
	l.checkStatus()
}

// ofNumbers emits an operation that can raise nothing, as its arguments are no NaNs.
func (l laneCoder) ofNumbers() {
	// Of two zeros the host gives the second, so it is asked both ways round.
	extreme := func(code, merge vexOpcode) {
		l.avx(l.float(code), l.result, l.a, l.b)
		l.avx(l.float(code), scratch0, l.b, l.a)
		l.avx(merge, l.result, l.result, scratch0)
	}
	switch l.Op {
	case ir.LaneFloatMin:
		extreme(vmin, vpor)
	case ir.LaneFloatMax:
		extreme(vmax, vpand)
	case ir.LaneFloatEqual:
		l.compareFloats(predicateEqual, l.result)
	case ir.LaneFloatGreater:
		l.compareFloats(predicateGreater, l.result)
	case ir.LaneFloatGreaterOrEqual:
		l.compareFloats(predicateGreaterOrEqual, l.result)
	default:
		l.round(l.result, l.a)
	}
}

var roundingControls = [...]byte{ir.ToNearestEven: 0, ir.TowardNegative: 1, ir.TowardPositive: 2, ir.TowardZero: 3, ir.ToNearestAway: 3}

// round takes a tie away from zero by adding the greatest number below one half. r is not the source.
func (l laneCoder) round(r, source register) {
	if l.Rounding == ir.ToNearestAway {
		half := math.Float64bits(0.5)
		if l.Width == 32 {
			half = uint64(math.Float32bits(0.5))
		}
		l.withEach(vpand, r, source, l.signBit())
		l.withEach(vpor, r, r, half-1)
		l.avx(l.float(vadd), r, r, source)
		source = r
	}
	l.avx(l.sized(&vround), r, noSource, source)
	l.bytes(roundingControls[l.Rounding])
}

// roundedFor returns a register from which truncating gives the integer that a conversion wants.
func (l laneCoder) roundedFor(source register) register {
	if l.Rounding == ir.TowardZero {
		return source
	}
	l.round(scratch0, source)
	return scratch0
}

// toIntegers gets the lowest integer from the host for whatever is out of range.
func (l laneCoder) toIntegers() {
	l.avx(vcvttps2dq, l.result, noSource, l.roundedFor(l.a))
	if !l.Signed {
		l.jumpIfAny(l.result, l.signBit(), l.slow)
		return
	}
	l.withEach(l.sized(&vpcmpeq), scratch0, l.result, l.signBit())
	l.slowIfAny(scratch0)
}

// fromIntegers converts an unsigned lane in two exact halves, so that only their sum rounds.
func (l laneCoder) fromIntegers() {
	r := l.result
	if l.Signed {
		l.avx(vcvtdq2ps, r, noSource, l.a)
		return
	}
	l.shiftLanes(vectorRight, r, l.a, 16)
	l.withEach(vpand, scratch0, l.a, 0xffff)
	l.avx(vcvtdq2ps, r, noSource, r)
	l.avx(vcvtdq2ps, scratch0, noSource, scratch0)
	l.withEach(vmul, r, r, uint64(math.Float32bits(1<<16)))
	l.avx(vadd, r, r, scratch0)
}

// slowUnlessPlain accepts singles whose exponent is at least 2 and not all ones. Out of line, it accepts a
// zero too, unless that has come from underflow.
func (l laneCoder) slowUnlessPlain() {
	const unit = 1 << 24 // of the exponent, once doubling has dropped the sign
	doubtful, lowHalf := scratch0, l.Literal(^uint64(0), 0)
	l.avx(l.sized(&vpadd), doubtful, l.result, l.result)
	l.withEach(l.sized(&vpadd), doubtful, doubtful, l.signBit()-2*unit)
	l.withEach(l.sized(&vpcmpgt), doubtful, doubtful, l.signBit()-1-3*unit)
	resume := l.jumpIfAny(doubtful, l.laneMask(), l.cold.Here())

	// A lane of witness is zero, but for its sign, if the result is a true zero.
	cold, witness := &l.cold, scratch1
	cold.avx(l.sized(&vpadd), witness, l.a, l.a)
	switch l.Op {
	case ir.LaneFloatMul, ir.LaneFloatMulAdd:
		cold.avx(l.sized(&vpadd), scratch2, l.b, l.b)
		cold.avx(vpmin[0][l.size()], witness, witness, scratch2)
	case ir.LaneFloatAdd, ir.LaneFloatSub:
		cold.avx(vpxor, witness, witness, witness)
	}
	cold.avx(l.sized(&vpadd), scratch2, l.result, l.result)
	cold.avx(vpor, witness, witness, scratch2)
	cold.avx(vpand, witness, witness, doubtful)
	cold.avxAt(vptest, witness, noSource, lowHalf)
	cold.jump(ifNotEqual, l.slow)
	cold.jump(always, resume)
}
