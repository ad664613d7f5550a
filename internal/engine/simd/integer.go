package simd

import (
	"math/bits"

	"goldrun/internal/ir"
)

// This file composes the integer operations of primitives.

func (l lanes) bitwise(d, n, m ir.Value) ir.Value {
	switch b := l.unit; l.Op {
	case Not:
		return b.Not(n)
	case And:
		return b.And(n, m)
	case AndNot:
		return b.And(n, b.Not(m))
	case Or:
		return b.Or(n, m)
	case OrNot:
		return b.Or(n, b.Not(m))
	case Xor:
		return b.Xor(n, m)
	case Select:
		return b.blend(d, n, m)
	case InsertIfSet:
		return b.blend(m, n, d)
	case InsertIfClear:
		return b.blend(m, d, n)
	}
	return n
}

func (u Unit) blend(mask, ifSet, ifClear ir.Value) ir.Value {
	return u.Xor(ifClear, u.And(mask, u.Xor(ifSet, ifClear)))
}

// direct has the operations that are one primitive of n and m.
var direct = map[Op]*primitive{
	Add: add, Sub: sub, Mul: mul, Max: maximum, Min: minimum, Equal: equal, Greater: greater, PolynomialMul: polynomialMul,
	SaturatingAdd: saturatingAdd, SaturatingSub: saturatingSub, DoubledHigh: doubledHigh, RoundedDoubledHigh: roundedDoubledHigh,
	ShiftBy: shiftBy, SaturatingShiftBy: saturatingShiftBy, SaturatingRoundingShiftBy: saturatingRoundingShiftBy,
}

func (l lanes) integer(d, n, m ir.Value) ir.Value {
	switch b := l.unit; l.Op {
	case MulAdd, MulSub:
		return l.accumulate(d, l.call(mul, n, m))
	case AbsDiff:
		return l.absDiff(n, m)
	case AbsDiffAdd:
		return l.add(d, l.absDiff(n, m))
	case GreaterOrEqual:
		return b.Not(l.call(greater, m, n))
	case Test:
		return b.Not(l.call(equal, b.And(n, m), l.constant(0)))
	case HalvingAdd:
		return l.add(b.And(n, m), l.shiftRight(b.Xor(n, m), 1))
	case RoundingHalvingAdd:
		return l.sub(b.Or(n, m), l.shiftRight(b.Xor(n, m), 1))
	case HalvingSub:
		return l.sub(l.shiftRight(b.Xor(n, m), 1), b.And(b.Not(n), m))
	case AddHigh:
		return l.unsigned().shiftRight(l.add(n, m), l.Width/2)
	case RoundingAddHigh:
		return l.unsigned().roundingShiftRight(l.add(n, m), l.Width/2)
	case SubHigh:
		return l.unsigned().shiftRight(l.sub(n, m), l.Width/2)
	case RoundingSubHigh:
		return l.unsigned().roundingShiftRight(l.sub(n, m), l.Width/2)
	case SaturatingAddMixed:
		return l.call(saturatingAddMixed, d, n)
	case RoundedDoubledHighAdd:
		return l.call(roundedDoubledHighAdd, n, m, d)
	case RoundedDoubledHighSub:
		return l.call(roundedDoubledHighSub, n, m, d)
	case Dot:
		return l.add(d, l.call(dot, n, m))
	}
	if p := direct[l.Op]; p != nil {
		return l.call(p, n, m)
	}
	return l.unary(n)
}

func (l lanes) unary(n ir.Value) ir.Value {
	signed := l
	signed.Signed = true
	switch l.Op {
	case Neg:
		return l.sub(l.constant(0), n)
	case Abs:
		return signed.call(maximum, n, l.sub(l.constant(0), n))
	case SaturatingNeg:
		return signed.call(saturatingSub, l.constant(0), n)
	case SaturatingAbs:
		return signed.call(maximum, n, signed.call(saturatingSub, l.constant(0), n))
	case LeadingZeros:
		return l.leadingZeros(n)
	case LeadingSigns:
		magnitude := l.unit.Xor(n, signed.shiftRight(n, l.Width-1))
		return l.sub(l.leadingZeros(magnitude), l.constant(1))
	case CountOnes:
		return l.sumOverNibbles(n, func(x uint8) uint8 { return uint8(bits.OnesCount8(x)) })
	case ReverseBits:
		return l.sumOverNibbles(n, bits.Reverse8)
	case ReciprocalEstimate:
		return l.call(unsignedReciprocal, n)
	}
	return l.call(unsignedReciprocalRoot, n)
}

// leadingZeros fills each lane with ones from its highest one down, and counts the zeros that are left.
func (l lanes) leadingZeros(n ir.Value) ir.Value {
	for distance := 1; distance < l.Width; distance *= 2 {
		n = l.unit.Or(n, l.unsigned().shiftRight(n, distance))
	}
	counts := l.unit.bytes().with(CountOnes)
	sums := Short(counts.unary(l.unit.Not(n)))
	for ; counts.Width < l.Width; counts = counts.doubled() {
		sums = counts.sumsOfPairs(sums)
	}
	return sums[0]
}

// sumOverNibbles computes a function of each byte that is the sum of its values for the two nibbles.
func (l lanes) sumOverNibbles(n ir.Value, function func(uint8) uint8) ir.Value {
	lookUp := func(nibbles ir.Value, shift int) ir.Value {
		var table [2]uint64
		for nibble := range 16 {
			table[nibble/8] |= uint64(function(uint8(nibble<<shift))) << (nibble % 8 * 8)
		}
		return l.unit.pick(l.unit.Const64(table[0]), l.unit.Const64(table[1]), nibbles)
	}
	return l.add(lookUp(l.unit.And(n, l.constant(15)), 0), lookUp(l.unsigned().shiftRight(n, 4), 4))
}

// accumulate finishes an operation that begins with a product.
func (l lanes) accumulate(d, product ir.Value) ir.Value {
	switch l.Op {
	case MulAdd:
		return l.add(d, product)
	case MulSub:
		return l.sub(d, product)
	case DoubledMul:
		return l.call(saturatingAdd, product, product)
	case DoubledMulAdd:
		return l.call(saturatingAdd, d, l.call(saturatingAdd, product, product))
	case DoubledMulSub:
		return l.call(saturatingSub, d, l.call(saturatingAdd, product, product))
	}
	return product
}

func (l lanes) add(n, m ir.Value) ir.Value { return l.unsigned().call(add, n, m) }
func (l lanes) sub(n, m ir.Value) ir.Value { return l.unsigned().call(sub, n, m) }

func (l lanes) absDiff(n, m ir.Value) ir.Value {
	return l.sub(l.call(maximum, n, m), l.call(minimum, n, m))
}

func (l lanes) shift(d, n, m ir.Value) ir.Value {
	switch amount := l.Amount; l.Op {
	case ShiftLeft:
		return l.shiftLeft(n, amount)
	case ShiftLeftInsert:
		return l.unit.Or(l.unit.And(d, l.constant(ones(amount))), l.shiftLeft(n, amount))
	case SaturatingShiftLeft:
		return l.saturatingShiftLeft(n, narrow, saturatingShiftBy)
	case ShiftLeftToUnsigned:
		return l.saturatingShiftLeft(n, narrowToUnsigned, shiftToUnsigned)
	case ShiftRight:
		return l.shiftRight(n, amount)
	case ShiftRightAdd:
		return l.add(d, l.shiftRight(n, amount))
	case ShiftRightInsert:
		return l.unit.Or(l.unit.And(d, l.constant(^ones(l.Width-amount))), l.unsigned().shiftRight(n, amount))
	case RoundingShiftRight:
		return l.roundingShiftRight(n, amount)
	case RoundingShiftRightAdd:
		return l.add(d, l.roundingShiftRight(n, amount))
	case RoundingShiftBy:
		goesRight := l.unit.And(l.unsigned().shiftRight(m, 7), l.constant(1))
		lastBitOut := l.unit.And(l.call(shiftBy, n, l.add(m, l.constant(1))), goesRight)
		return l.add(l.call(shiftBy, n, m), lastBitOut)
	}
	return l.call(direct[l.Op], n, m)
}

func (l lanes) shiftLeft(n ir.Value, amount int) ir.Value {
	if amount == 0 {
		return n
	}
	return l.unsigned().by(amount).call(shiftLeft, n)
}

// saturatingShiftLeft shifts wider lanes, if there are any, and narrows them again.
func (l lanes) saturatingShiftLeft(n ir.Value, narrowing, forWidest *primitive) ir.Value {
	if l.Width == 64 {
		return l.call(forWidest, n, l.constant(uint64(l.Amount)))
	}
	wide := l.with(ShiftLeft).long(Vector{}, n, ir.None)
	return l.call(narrowing, wide[0], wide[1])
}

// shiftRight takes amounts up to the width.
func (l lanes) shiftRight(n ir.Value, amount int) ir.Value {
	switch {
	case amount == 0:
		return n
	case amount == l.Width && !l.Signed:
		return l.constant(0)
	}
	return l.by(min(amount, l.Width-1)).call(shiftRight, n)
}

// roundingShiftRight halves the last step upwards, as x - x/2, which cannot overflow.
func (l lanes) roundingShiftRight(n ir.Value, amount int) ir.Value {
	twice := l.shiftRight(n, amount-1)
	return l.sub(twice, l.shiftRight(twice, 1))
}
