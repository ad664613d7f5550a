// Package simd gives vector and floating-point operations their meaning, once for all guests, as IR.
//
// A vector is one or two 64-bit values, so the optimiser and the register allocators need no wider
// type. An operation is composed of plain IR and of a few primitives. Each primitive is a helper with
// a definition in Go, and most carry a shortcut that lets a back end use the host's vector unit.
//
// Nothing here reads or writes a guest's registers but its status, so operands may overlap.
package simd

import (
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
)

// Saturated is the cumulative saturation flag, in the status.
const Saturated softfloat.Status = 1 << 27

// Unit emits operations.
type Unit struct {
	*ir.Builder
	// Status is the slot that holds a softfloat.Status.
	Status ir.Slot
	// Standard makes floating point flush to zero, give default NaNs and round to nearest, whatever the status says.
	Standard bool
}

// Vector is 128 bits, low half first, or 64 bits and None.
type Vector [2]ir.Value

// Short returns a vector of 64 bits.
func Short(x ir.Value) Vector { return Vector{x, ir.None} }

// Halves returns the number of 64-bit values in the vector.
func (v Vector) Halves() int { return 1 + int(ir.Truth(v[1] != ir.None)) }

// Build computes a vector of so many halves.
func Build(halves int, compute func(half int) ir.Value) Vector {
	result := Short(compute(0))
	if halves == 2 {
		result[1] = compute(1)
	}
	return result
}

// Operation is all that an instruction computes from its operands d, n and m.
type Operation struct {
	Op    Op
	Shape Shape
	// Width is that of a lane in bits: of the narrower ones, where there are two sizes.
	Width int
	// Signed is about integers, those of a conversion included.
	Signed, Float bool
	// Amount is that of a shift, or the fraction bits of a fixed-point number.
	Amount   int
	Rounding softfloat.Rounding
}

// Current stands for whichever rounding mode the status holds.
const Current = softfloat.ToOdd + 1

// Shape says which lanes meet.
type Shape uint8

// The shapes.
const (
	Same             Shape = iota
	Long                   // n and m are short, and are widened first
	Wide                   // m alone is
	Narrow                 // the result is cut to half its width, and is short
	NarrowSaturating       // it saturates
	NarrowToUnsigned       // it saturates, from signed to unsigned
	Pairwise               // the operands are neighbours in m:n
	PairwiseLong           // they are neighbours in n, and are widened first; Add or AddPairs only
)

// Apply emits an operation. An operand that it does not use may be anything.
func (u Unit) Apply(o Operation, d, n, m Vector) Vector {
	l := lanes{u, o, false}
	switch o.Shape {
	case Long:
		return l.long(d, n[0], m[0])
	case Wide:
		return l.doubled().each(d, n, l.widen(m[0]))
	case Narrow, NarrowSaturating, NarrowToUnsigned:
		return Short(l.narrow(n, m))
	case Pairwise:
		firsts, seconds := u.Permute(Unzip, 0, o.Width, n, m), u.Permute(Unzip, 1, o.Width, n, m)
		return l.each(d, firsts, seconds)
	case PairwiseLong:
		sums := l.sumsOfPairs(n)
		if o.Op == AddPairs {
			return Build(n.Halves(), func(half int) ir.Value { return l.doubled().add(d[half], sums[half]) })
		}
		return sums
	}
	return l.each(d, n, m)
}

// Reduce combines the first count lanes of n, neighbours first. Only lane 0 of the result counts.
// With the shape PairwiseLong it is twice as wide.
func (u Unit) Reduce(o Operation, n Vector, count int) ir.Value {
	l := lanes{u, o, false}
	if o.Shape == PairwiseLong {
		l, n, count = l.doubled(), l.sumsOfPairs(n), count/2
	}
	for ; count > 1; count /= 2 {
		// Spare lanes repeat the others, so that they raise no flag of their own.
		side := func(second int) ir.Value {
			return u.Gather(n[:], l.Width, func(lane int) int { return 2*lane%count + second })
		}
		n = Short(l.compute(ir.None, side(0), side(1)))
	}
	return n[0]
}

// lanes emits code for one 64-bit value, or if scalar for a single floating-point number.
type lanes struct {
	unit Unit
	Operation
	scalar bool
}

func (l lanes) doubled() lanes {
	l.Width *= 2
	return l
}

func (l lanes) unsigned() lanes {
	l.Signed = false
	return l
}

func (l lanes) with(op Op) lanes {
	l.Op = op
	return l
}

func (l lanes) by(amount int) lanes {
	l.Amount = amount
	return l
}

// Repeat fills 64 bits with a lane.
func Repeat(lane uint64, width int) uint64 { return lane & ones(width) * (^uint64(0) / ones(width)) }

func ones(width int) uint64 { return 1<<width - 1 }

// constant returns a value that has a number in every lane.
func (l lanes) constant(lane uint64) ir.Value {
	if l.scalar && l.Width < 64 {
		return l.unit.Const(uint32(lane))
	}
	return l.unit.Const64(Repeat(lane, l.Width))
}

func (l lanes) each(d, n, m Vector) Vector {
	return Build(n.Halves(), func(half int) ir.Value { return l.compute(d[half], n[half], m[half]) })
}

func (l lanes) compute(d, n, m ir.Value) ir.Value {
	switch {
	case l.Op == Less:
		return l.with(Greater).compute(d, m, n)
	case l.Op == LessOrEqual:
		return l.with(GreaterOrEqual).compute(d, m, n)
	case l.Op <= InsertIfClear:
		return l.bitwise(d, n, m)
	case l.Float:
		return l.floating(d, n, m)
	case l.Op >= ShiftLeft:
		return l.shift(d, n, m)
	}
	return l.integer(d, n, m)
}

// word moves the low or the high word of x to the low one. The other is left undefined.
func (l lanes) word(x ir.Value, high int) ir.Value {
	if high == 0 {
		return x
	}
	return l.unit.Broadcast(x, 32, 1)
}

func (l lanes) widen(x ir.Value) Vector {
	return Build(2, func(half int) ir.Value {
		if l.Signed {
			return l.call(widen, l.word(x, half))
		}
		first := half * 32 / l.Width
		return l.unit.Gather([]ir.Value{x}, l.Width, func(lane int) int {
			if lane%2 == 1 {
				return Zero
			}
			return first + lane/2
		})
	})
}

func (l lanes) long(d Vector, n, m ir.Value) Vector {
	wide := l.doubled()
	switch l.Op {
	case Resize:
		return l.lengthenFloats(n)
	case Move, ShiftLeft:
		return wide.each(d, l.widen(n), d)
	case AbsDiff:
		return l.unsigned().widen(l.absDiff(n, m))
	case AbsDiffAdd:
		return wide.with(Add).each(d, d, l.unsigned().widen(l.absDiff(n, m)))
	case PolynomialMul:
		if l.Width == 64 {
			return Build(2, func(half int) ir.Value { return l.by(half).call(carrylessMul, n, m) })
		}
		return wide.each(d, l.unsigned().widen(n), l.unsigned().widen(m))
	case Add, Sub:
		return wide.each(d, l.widen(n), l.widen(m))
	}
	return Build(2, func(half int) ir.Value {
		return wide.accumulate(d[half], l.call(mulLong, l.word(n, half), l.word(m, half)))
	})
}

func (l lanes) narrow(n, m Vector) ir.Value {
	if l.Op == Resize {
		return l.shortenFloats(n)
	}
	wide := l.doubled().each(n, n, m)
	if wide[1] == ir.None {
		wide[1] = l.constant(0)
	}
	switch l.Shape {
	case NarrowSaturating:
		return l.call(narrow, wide[0], wide[1])
	case NarrowToUnsigned:
		return l.call(narrowToUnsigned, wide[0], wide[1])
	}
	return l.unit.Gather(wide[:], l.Width, func(lane int) int { return 2 * lane })
}

func (l lanes) sumsOfPairs(n Vector) Vector {
	wide := l.doubled()
	return Build(n.Halves(), func(half int) ir.Value {
		return wide.add(wide.shiftRight(wide.shiftLeft(n[half], l.Width), l.Width), wide.shiftRight(n[half], l.Width))
	})
}
