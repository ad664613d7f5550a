package simd

import (
	"math/bits"

	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
)

// This file defines the integer primitives.

type laneFunc = func(e env, a, b, c int64) int64

func plain(name string, host ir.LaneOp, lane laneFunc) *primitive {
	return &primitive{name: name, host: host, lane: lane}
}

func saturating(name string, host ir.LaneOp, lane laneFunc) *primitive {
	return &primitive{name: name, host: host, lane: lane, saturates: true}
}

var (
	add     = plain("add", ir.LaneAdd, func(_ env, a, b, _ int64) int64 { return a + b })
	sub     = plain("sub", ir.LaneSub, func(_ env, a, b, _ int64) int64 { return a - b })
	mul     = plain("mul", ir.LaneMul, func(_ env, a, b, _ int64) int64 { return a * b })
	equal   = plain("equal", ir.LaneEqual, func(_ env, a, b, _ int64) int64 { return allOnesIf(a == b) })
	greater = plain("greater", ir.LaneGreater, func(e env, a, b, _ int64) int64 { return allOnesIf(e.less(b, a)) })
	maximum = plain("max", ir.LaneMax, func(e env, a, b, _ int64) int64 { return a ^ (a^b)&allOnesIf(e.less(a, b)) })
	minimum = plain("min", ir.LaneMin, func(e env, a, b, _ int64) int64 { return a ^ (a^b)&allOnesIf(e.less(b, a)) })

	polynomialMul = plain("polynomial mul", 0, func(_ env, a, b, _ int64) int64 { return int64(carryless(uint64(a), uint64(b)&0xff)[0]) })

	unsignedReciprocal = plain("unsigned reciprocal", 0, func(_ env, a, _, _ int64) int64 {
		return int64(softfloat.UnsignedReciprocalEstimate(uint32(a)))
	})
	unsignedReciprocalRoot = plain("unsigned reciprocal root", 0, func(_ env, a, _, _ int64) int64 {
		return int64(softfloat.UnsignedReciprocalRootEstimate(uint32(a)))
	})

	shiftLeft  = &primitive{name: "shift left", host: ir.LaneShiftLeft, takesAmount: true, lane: func(e env, a, _, _ int64) int64 { return a << e.amount }}
	shiftRight = &primitive{name: "shift right", host: ir.LaneShiftRight, takesAmount: true, lane: func(e env, a, _, _ int64) int64 { return e.shiftRight(a, e.amount) }}

	shiftBy                   = plain("shift by", ir.LaneShiftBy, eitherWay(env.shiftLeft, env.shiftRight))
	saturatingShiftBy         = saturating("saturating shift by", 0, eitherWay(env.saturatingShiftLeft, env.shiftRight))
	saturatingRoundingShiftBy = saturating("saturating rounding shift by", 0, eitherWay(env.saturatingShiftLeft, env.roundingShiftRight))
	shiftToUnsigned           = saturating("shift to unsigned", 0, func(e env, a, b, _ int64) int64 { return e.shiftInto(a, int(b), false) })

	saturatingAdd      = saturating("saturating add", ir.LaneSaturatingAdd, func(e env, a, b, _ int64) int64 { return e.saturatingAdd(a, b) })
	saturatingSub      = saturating("saturating sub", ir.LaneSaturatingSub, func(e env, a, b, _ int64) int64 { return e.saturatingSub(a, b) })
	saturatingAddMixed = saturating("saturating add mixed", 0, func(e env, a, b, _ int64) int64 { return e.saturatingAddMixed(a, b) })

	doubledHigh = saturating("doubled high", ir.LaneDoubledHigh, func(e env, a, b, _ int64) int64 {
		return e.saturate(a*b>>(e.width-1), true)
	})
	roundedDoubledHigh = saturating("rounded doubled high", ir.LaneRoundedDoubledHigh, func(e env, a, b, _ int64) int64 {
		return e.saturate(e.roundingShiftRight(a*b, e.width-1), true)
	})
	roundedDoubledHighAdd = saturating("rounded doubled high add", 0, func(e env, a, b, c int64) int64 {
		return e.saturate(c+e.roundingShiftRight(a*b, e.width-1), true)
	})
	roundedDoubledHighSub = saturating("rounded doubled high sub", 0, func(e env, a, b, c int64) int64 {
		return e.saturate(c+e.roundingShiftRight(-a*b, e.width-1), true)
	})
)

// The primitives whose lanes change width or place.
var (
	widen = &primitive{name: "widen", host: ir.LaneWiden, whole: func(e env, a, _, _ uint64) uint64 {
		return e.lengthen(func(at int) int64 { return e.extend(a >> at) })
	}}
	mulLong = &primitive{name: "mul long", host: ir.LaneMulLong, whole: func(e env, a, b, _ uint64) uint64 {
		return e.lengthen(func(at int) int64 { return e.extend(a>>at) * e.extend(b>>at) })
	}}
	carrylessMul = &primitive{name: "carry-less mul", host: ir.LaneCarrylessMul, takesAmount: true, whole: func(e env, a, b, _ uint64) uint64 {
		return carryless(a, b)[e.amount]
	}}
	narrow = &primitive{name: "narrow", host: ir.LaneNarrow, saturates: true, whole: func(e env, a, b, _ uint64) uint64 {
		return e.shorten(a, e.signed) | e.shorten(b, e.signed)<<32
	}}
	narrowToUnsigned = &primitive{name: "narrow to unsigned", host: ir.LaneNarrowToUnsigned, saturates: true, whole: func(e env, a, b, _ uint64) uint64 {
		return e.shorten(a, false) | e.shorten(b, false)<<32
	}}
	dot = plain("dot", ir.LaneDot, func(e env, a, b, _ int64) (sum int64) {
		for at := 0; at < 32; at += 8 {
			sum += extend(a>>at, 8, e.signed) * extend(b>>at, 8, e.signed)
		}
		return sum
	})
	pick = &primitive{name: "pick", host: ir.LanePick, whole: func(_ env, a, b, c uint64) (result uint64) {
		table := [2]uint64{a, b}
		for at := 0; at < 64; at += 8 {
			if index := uint8(c >> at); index < 16 {
				result |= table[index/8] >> (index % 8 * 8) & 0xff << at
			}
		}
		return result
	}}
)

// extend takes the low bits of x as a number.
func extend(x int64, width int, signed bool) int64 {
	spare := uint(64-width) & 63
	if signed {
		return x << spare >> spare
	}
	return int64(uint64(x) << spare >> spare)
}

func (p *parameters) extend(x uint64) int64 { return extend(int64(x), p.width, p.signed) }

func allOnesIf(holds bool) int64 { return -int64(ir.Truth(holds)) }

func (p *parameters) less(a, b int64) bool {
	if p.signed {
		return a < b
	}
	return uint64(a) < uint64(b)
}

// lengthen makes a wide lane for each narrow one of a word, which is named by its lowest bit.
func (p *parameters) lengthen(lane func(at int) int64) (result uint64) {
	for at := 0; at < 32; at += p.width {
		result |= uint64(lane(at)) & ones(2*p.width) << (2 * at)
	}
	return result
}

// shorten saturates wide lanes into a word.
func (e env) shorten(x uint64, signed bool) (result uint64) {
	for at := 0; at < 32; at += e.width {
		result |= uint64(e.saturate(extend(int64(x>>(2*at)), 2*e.width, e.signed), signed)) & ones(e.width) << at
	}
	return result
}

func carryless(a, b uint64) (product [2]uint64) {
	for ; b != 0; b &= b - 1 {
		bit := bits.TrailingZeros64(b)
		product[0] ^= a << bit
		product[1] ^= a >> (64 - bit)
	}
	return product
}

func eitherWay(left, right func(e env, x int64, amount int) int64) laneFunc {
	return func(e env, a, b, _ int64) int64 {
		amount := int(int8(b))
		if amount < 0 {
			return right(e, a, -amount)
		}
		return left(e, a, amount)
	}
}

func (env) shiftLeft(x int64, amount int) int64 { return x << amount }

func (e env) shiftRight(x int64, amount int) int64 {
	if e.signed {
		return x >> amount
	}
	return int64(uint64(x) >> amount)
}

// roundingShiftRight adds the last bit that is shifted out, which cannot overflow.
func (e env) roundingShiftRight(x int64, amount int) int64 {
	return e.shiftRight(x, amount) + e.shiftRight(x, amount-1)&1
}

// limit returns the lowest or the highest number of a lane, and records the saturation.
func (e env) limit(signed, lowest bool) int64 {
	*e.Status |= Saturated
	if signed {
		return (1<<(e.width-1) - 1) ^ allOnesIf(lowest)
	}
	return allOnesIf(!lowest)
}

// saturate fits a 64-bit number to a narrower lane.
func (e env) saturate(x int64, signed bool) int64 {
	if extend(x, e.width, signed) == x {
		return x
	}
	return e.limit(signed, e.signed && x < 0)
}

func (e env) saturatingAdd(a, b int64) int64 {
	sum := e.extend(uint64(a + b))
	if negative := e.less(b, 0); e.less(sum, a) != negative {
		return e.limit(e.signed, negative)
	}
	return sum
}

func (e env) saturatingSub(a, b int64) int64 {
	difference := e.extend(uint64(a - b))
	if negative := e.less(b, 0); e.less(a, difference) != negative {
		return e.limit(e.signed, !negative)
	}
	return difference
}

func (e env) saturatingAddMixed(a, b int64) int64 {
	sum := e.extend(uint64(a + b))
	if negative := !e.signed && extend(b, e.width, true) < 0; e.less(sum, a) != negative {
		return e.limit(e.signed, negative)
	}
	return sum
}

func (e env) saturatingShiftLeft(x int64, amount int) int64 { return e.shiftInto(x, amount, e.signed) }

// shiftInto shifts to the left, and saturates to a lane of either sign.
func (e env) shiftInto(x int64, amount int, signed bool) int64 {
	negative, result := e.signed && x < 0, extend(x<<amount, e.width, signed)
	fits := result>>amount == x
	if !signed {
		fits = !negative && uint64(result)>>amount == uint64(x)
	}
	if fits {
		return result
	}
	return e.limit(signed, negative)
}
