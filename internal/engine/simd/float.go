package simd

import (
	"math"

	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
)

// A floating-point number by itself is a 64-bit value if it is a double, and else a 32-bit one.

func (u Unit) scalar(o Operation) lanes {
	o.Float = true
	return lanes{u, o, true}
}

// Scalar emits an operation on single floating-point numbers.
func (u Unit) Scalar(o Operation, d, n, m ir.Value) ir.Value { return u.scalar(o).compute(d, n, m) }

// Order compares two numbers, and returns ir.Flags: N if less, Z and C if equal, C if greater, and C and V
// if unordered. A signalling comparison raises Invalid for quiet NaNs too.
func (u Unit) Order(width int, n, m ir.Value, signaling bool) ir.Value {
	p := floatOrder
	if signaling {
		p = floatOrderSignaling
	}
	return u.scalar(Operation{Width: width}).callBetween(p, 32, n, m)
}

// ConvertTo emits Resize, ToFixed or FromFixed for a single number of the operation's width, to another
// width. An integer narrower than its value is extended by its sign.
func (u Unit) ConvertTo(width int, o Operation, n ir.Value) ir.Value {
	if o.Op == Resize {
		o.Signed = false
	}
	return u.scalar(o).withFraction(width, n, func(l lanes, x ir.Value) ir.Value { return l.callBetween(floatPrimitives[o.Op], width, x) })
}

// withFraction emits a conversion to a width. For singles and doubles it takes a fixed-point number for an
// integer times a power of two, as back ends know both steps.
func (l lanes) withFraction(width int, n ir.Value, convert func(lanes, ir.Value) ir.Value) ir.Value {
	switch {
	case l.Amount <= 0 || min(l.Width, width) == 16:
		return convert(l, n)
	case l.Op == ToFixed:
		return convert(l.by(0), l.callFloat(floatScale, n, l.number(math.Ldexp(1, l.Amount))))
	}
	whole := convert(l.by(0), n)
	l.Width = width
	return l.callFloat(floatScale, whole, l.number(math.Ldexp(1, -l.Amount)))
}

// number returns a value that has x, which the format holds exactly, in every lane.
func (l lanes) number(x float64) ir.Value { return l.constant(FloatBits(x, l.Width)) }

// FloatBits returns a number in the format of a width.
func FloatBits(x float64, width int) uint64 {
	var status softfloat.Status
	return status.Convert(softfloat.Format(width), softfloat.Double, math.Float64bits(x), softfloat.ToNearestEven)
}

var floatPrimitives = map[Op]*primitive{
	Add: floatAdd, Sub: floatSub, Mul: floatMul, Div: floatDiv, Sqrt: floatSqrt, MulExtended: floatMulExtended,
	Max: floatMax, Min: floatMin, MaxNumber: floatMaxNumber, MinNumber: floatMinNumber,
	Equal: floatEqual, Greater: floatGreater, GreaterOrEqual: floatGreaterOrEqual,
	ReciprocalEstimate: floatReciprocal, RootEstimate: floatReciprocalRoot, ReciprocalExponent: floatReciprocalExponent,
	FusedRootStep: floatFusedRootStep,
	Round:         floatRound, RoundExact: floatRoundExact, ToFixed: floatToFixed, FromFixed: floatFromFixed, Resize: floatResize,
}

func (l lanes) floating(d, n, m ir.Value) ir.Value {
	abs := func(x ir.Value) ir.Value { return l.unit.And(x, l.constant(ones(l.Width-1))) }
	negate := func(x ir.Value) ir.Value { return l.unit.Xor(x, l.constant(1<<(l.Width-1))) }
	switch l.Op {
	case Abs:
		return abs(n)
	case Neg:
		return negate(n)
	case AbsDiff:
		return abs(l.callFloat(floatSub, n, m))
	case AbsGreater:
		return l.callFloat(floatGreater, abs(n), abs(m))
	case AbsGreaterOrEqual:
		return l.callFloat(floatGreaterOrEqual, abs(n), abs(m))
	case MulAdd:
		return l.callFloat(floatAdd, d, l.callFloat(floatMul, n, m))
	case MulSub: // it negates where the manual does, since that shows in the sign of a NaN
		return l.callFloat(floatAdd, d, negate(l.callFloat(floatMul, n, m)))
	case FusedMulAdd:
		return l.callFloat(floatMulAdd, n, m, d)
	case FusedMulSub:
		return l.callFloat(floatMulAdd, negate(n), m, d)
	case ReciprocalStep:
		return l.callFloat(floatSub, l.number(2), l.callFloat(floatStepProduct, n, m))
	case RootStep: // the halving is exact, as the difference is never tiny
		return l.callFloat(floatMul, l.callFloat(floatSub, l.number(3), l.callFloat(floatStepProduct, n, m)), l.number(0.5))
	case FusedReciprocalStep:
		return l.callFloat(floatFusedReciprocalStep, negate(n), m, l.number(2))
	case ToFixed, FromFixed:
		return l.withFraction(l.Width, n, func(l lanes, x ir.Value) ir.Value { return l.callFloat(floatPrimitives[l.Op], x) })
	case Sqrt, ReciprocalEstimate, RootEstimate, ReciprocalExponent, Round, RoundExact:
		return l.callFloat(floatPrimitives[l.Op], n)
	}
	return l.callFloat(floatPrimitives[l.Op], n, m)
}

// callFloat picks the form of a primitive that back ends know: for a double the scalar one if there is
// one, and for a single the one on lanes if there is no other.
func (l lanes) callFloat(p *primitive, args ...ir.Value) ir.Value {
	l.Signed = l.Signed && (p == floatToFixed || p == floatFromFixed)
	_, hasScalarForm := scalarOps[p]
	switch {
	case l.Width == 64:
		l.scalar = hasScalarForm
	case l.scalar && l.Width == 32 && !hasScalarForm && p.host != 0:
		var wide [2]ir.Value // these raise nothing for the zero in the other lane
		for i, arg := range args {
			wide[i] = l.unit.Convert(ir.I64, arg)
		}
		l.scalar = false
		return l.unit.Convert(ir.I32, l.call(p, wide[:len(args)]...))
	}
	return l.call(p, args...)
}

func (l lanes) lengthenFloats(n ir.Value) Vector {
	u, o, perHalf := l.unit, Operation{Op: Resize, Width: l.Width, Rounding: Current}, 32/l.Width
	lengthened := func(lane int) ir.Value {
		return u.ConvertTo(2*l.Width, o, u.Convert(ir.I32, u.Broadcast(n, l.Width, lane)))
	}
	return Build(2, func(half int) ir.Value {
		if perHalf == 1 {
			return lengthened(half)
		}
		return u.join(32, lengthened(2*half), lengthened(2*half+1))
	})
}

func (l lanes) shortenFloats(n Vector) ir.Value {
	u, o := l.unit, Operation{Op: Resize, Width: 2 * l.Width, Rounding: l.Rounding}
	shortened := func(x ir.Value) ir.Value {
		if l.Width == 32 {
			return u.ConvertTo(32, o, x)
		}
		low := u.ConvertTo(16, o, u.Convert(ir.I32, x))
		return u.Convert(ir.I32, u.join(16, low, u.ConvertTo(16, o, u.Convert(ir.I32, l.word(x, 1)))))
	}
	return u.join(32, shortened(n[0]), shortened(n[1]))
}

// join puts two numbers in the first two lanes.
func (u Unit) join(width int, low, high ir.Value) ir.Value {
	both := []ir.Value{u.Convert(ir.I64, low), u.Convert(ir.I64, high)}
	return u.Gather(both, width, func(lane int) int { return lane%2*64/width + lane/2 })
}

func float(name string, host ir.LaneOp, lane wordFunc) *primitive {
	return &primitive{name: "float " + name, host: host, float: lane}
}

func unaryFloat(name string, host ir.LaneOp, compute func(*softfloat.Status, softfloat.Format, uint64) uint64) *primitive {
	return float(name, host, func(e env, a, _, _ uint64) uint64 { return compute(e.Status, e.format(), a) })
}

func binaryFloat(name string, host ir.LaneOp, compute func(*softfloat.Status, softfloat.Format, uint64, uint64) uint64) *primitive {
	return float(name, host, func(e env, a, b, _ uint64) uint64 { return compute(e.Status, e.format(), a, b) })
}

// rounded is float for an operation that takes a rounding mode, and perhaps fraction bits.
func rounded(name string, host ir.LaneOp, lane wordFunc) *primitive {
	p := float(name, host, lane)
	p.rounds, p.takesAmount = true, host == ir.LaneFloatToInteger || host == ir.LaneFloatFromInteger
	return p
}

func floatComparison(name string, host ir.LaneOp, least, most softfloat.Order) *primitive {
	return float(name, host, func(e env, a, b, _ uint64) uint64 {
		order := e.Compare(e.format(), a, b, most != softfloat.Equal)
		return uint64(allOnesIf(least <= order && order <= most)) & ones(e.width)
	})
}

var (
	floatAdd         = binaryFloat("add", ir.LaneFloatAdd, (*softfloat.Status).Add)
	floatSub         = binaryFloat("sub", ir.LaneFloatSub, (*softfloat.Status).Sub)
	floatMul         = binaryFloat("mul", ir.LaneFloatMul, (*softfloat.Status).Mul)
	floatDiv         = binaryFloat("div", ir.LaneFloatDiv, (*softfloat.Status).Div)
	floatSqrt        = unaryFloat("sqrt", ir.LaneFloatSqrt, (*softfloat.Status).Sqrt)
	floatMulAdd      = float("muladd", ir.LaneFloatMulAdd, func(e env, a, b, c uint64) uint64 { return e.MulAdd(e.format(), a, b, c) })
	floatMulExtended = binaryFloat("mul extended", 0, (*softfloat.Status).MulExtended)

	floatMax       = float("max", ir.LaneFloatMax, func(e env, a, b, _ uint64) uint64 { return e.Extreme(e.format(), a, b, softfloat.Greater) })
	floatMin       = float("min", ir.LaneFloatMin, func(e env, a, b, _ uint64) uint64 { return e.Extreme(e.format(), a, b, softfloat.Less) })
	floatMaxNumber = float("max number", ir.LaneFloatMax, func(e env, a, b, _ uint64) uint64 { return e.ExtremeNumber(e.format(), a, b, softfloat.Greater) })
	floatMinNumber = float("min number", ir.LaneFloatMin, func(e env, a, b, _ uint64) uint64 { return e.ExtremeNumber(e.format(), a, b, softfloat.Less) })

	floatEqual          = floatComparison("equal", ir.LaneFloatEqual, softfloat.Equal, softfloat.Equal)
	floatGreater        = floatComparison("greater", ir.LaneFloatGreater, softfloat.Greater, softfloat.Greater)
	floatGreaterOrEqual = floatComparison("greater or equal", ir.LaneFloatGreaterOrEqual, softfloat.Equal, softfloat.Greater)
	floatOrder          = float("order", 0, func(e env, a, b, _ uint64) uint64 {
		return uint64(softfloat.FlagsOf(e.Compare(e.format(), a, b, false)))
	})
	floatOrderSignaling = float("order signalling", 0, func(e env, a, b, _ uint64) uint64 {
		return uint64(softfloat.FlagsOf(e.Compare(e.format(), a, b, true)))
	})

	floatReciprocal         = unaryFloat("reciprocal", 0, (*softfloat.Status).ReciprocalEstimate)
	floatReciprocalRoot     = unaryFloat("reciprocal root", 0, (*softfloat.Status).ReciprocalRootEstimate)
	floatReciprocalExponent = unaryFloat("reciprocal exponent", 0, (*softfloat.Status).ReciprocalExponent)
	floatStepProduct        = binaryFloat("step product", ir.LaneFloatMul, (*softfloat.Status).StepProduct)
	// floatFusedReciprocalStep takes -n, m and 2, as a back end's multiplication does.
	floatFusedReciprocalStep = float("fused reciprocal step", ir.LaneFloatMulAdd, func(e env, a, b, _ uint64) uint64 {
		return e.FusedReciprocalStep(e.format(), a^e.format().SignBit(), b)
	})
	floatFusedRootStep = binaryFloat("fused root step", 0, (*softfloat.Status).FusedReciprocalRootStep)

	floatRound      = rounded("round", ir.LaneFloatRound, func(e env, a, _, _ uint64) uint64 { return e.RoundToIntegral(e.format(), a, e.mode(), false) })
	floatRoundExact = rounded("round exact", ir.LaneFloatRound, func(e env, a, _, _ uint64) uint64 { return e.RoundToIntegral(e.format(), a, e.mode(), true) })
	floatResize     = rounded("resize", 0, func(e env, a, _, _ uint64) uint64 {
		return e.Convert(softfloat.Format(e.other), e.format(), a, e.mode())
	})
	// floatScale multiplies by a power of two. What overflows is left for the conversion to find.
	floatScale = float("scale", ir.LaneFloatMul, func(e env, a, b, _ uint64) uint64 {
		before := *e.Status
		scaled := e.Mul(e.format(), a, b)
		*e.Status = before | *e.Status&softfloat.InputDenormal
		return scaled
	})
	floatToFixed = rounded("to fixed", ir.LaneFloatToInteger, func(e env, a, _, _ uint64) uint64 {
		fixed := e.ToFixed(softfloat.Fixed{Bits: e.other, Fraction: e.amount, Signed: e.signed}, e.format(), a, e.mode())
		return uint64(fixed) & ones(max(e.other, 32))
	})
	floatFromFixed = rounded("from fixed", ir.LaneFloatFromInteger, func(e env, a, _, _ uint64) uint64 {
		return e.FromFixed(softfloat.Format(e.other), softfloat.Fixed{Bits: e.width, Fraction: e.amount, Signed: e.signed}, a, e.mode())
	})
)
