package circuit

import (
	"math/bits"
	"slices"
)

// Format is an IEEE 754 binary format.
type Format struct{ exponent, fraction int }

// The formats.
var Single, Double = Format{8, 23}, Format{11, 52}

func (f Format) bias() int { return 1<<(f.exponent-1) - 1 }

// Float is an unpacked number. Unless it is infinite or a NaN, it is significand × 2^exponent, with the
// binary point below the significand's top bit. That bit is set in any number but zero.
type Float struct {
	negative, infinite Bit
	NaN                Bit
	exponent           Word
	significand        Word
}

// exponentWidth holds the exponent of any exact product or quotient.
const exponentWidth = 15

func exponentOf(x int) Word { return Constant(exponentWidth, uint64(x)) }

func (x Float) leads() Bit { return x.significand.Sign() }

func (c *Circuit) isZero(x Float) Bit { return c.And(x.leads().Not(), x.infinite.Not()) }

// Negated returns -x.
func (x Float) Negated() Float {
	x.negative = x.negative.Not()
	return x
}

// Unpack reads a number's bits.
func (c *Circuit) Unpack(f Format, w Word) Float {
	fraction, field := w[:f.fraction], w[f.fraction:f.fraction+f.exponent]
	normal, special := c.Any(field), c.Any(field.Not()).Not()
	biased := slices.Concat(Word{c.Or(field[0], normal.Not())}, field[1:]).Resized(exponentWidth)
	return c.normalise(Float{
		negative: w[f.fraction+f.exponent], infinite: c.And(special, c.Any(fraction).Not()), NaN: c.And(special, c.Any(fraction)),
		exponent: c.Sub(biased, exponentOf(f.bias())), significand: slices.Concat(fraction, Word{normal}),
	})
}

func (c *Circuit) normalise(x Float) Float {
	width := len(x.significand)
	moved := make(Word, exponentWidth)
	for stage := bits.Len(uint(width-1)) - 1; stage >= 0; stage-- {
		kept := width - 1<<stage
		moved[stage] = c.Any(x.significand[kept:]).Not()
		x.significand = c.Choose(moved[stage], x.significand[:kept].padded(width), x.significand)
	}
	x.exponent = c.Sub(x.exponent, moved)
	return x
}

// shiftSticky shifts right, and sets the lowest bit if any that was set is lost.
func (c *Circuit) shiftSticky(x, amount Word) Word {
	stages := bits.Len(uint(len(x) - 1))
	amount = slices.Concat(amount[:stages], Word{c.Any(amount[stages:])})
	return c.shift(x, amount, func(w Word, i, by int) Bit {
		if i == 0 {
			return c.Any(w[:min(by+1, len(w))])
		}
		return w.at(i+by, False)
	})
}

// Pack rounds to nearest even. The result means nothing for a NaN.
func (c *Circuit) Pack(f Format, x Float) Word {
	precision := f.fraction + 1
	significand := x.significand.padded(max(len(x.significand), precision+2))
	lost := len(significand) - precision - 1
	significand = slices.Concat(Word{c.Any(significand[:lost])}, significand[lost:])

	// The leading bit, and a carry out of the rounding, add themselves to the exponent's field.
	field := c.Add(x.exponent, exponentOf(f.bias()-1))
	tiny, zero := field.Sign(), exponentOf(0)
	significand = c.shiftSticky(significand, c.Choose(tiny, c.Sub(zero, field), zero))
	field = c.Choose(c.Or(tiny, x.leads().Not()), zero, field)
	up, width := c.And(significand[1], c.Or(significand[0], significand[2])), f.fraction+exponentWidth
	magnitude := c.sum(field.padded(width), significand[2:].Resized(width), up)

	infinity := Constant(width, (1<<f.exponent-1)<<f.fraction)
	magnitude = c.Choose(c.Or(x.infinite, c.Below(magnitude, infinity).Not()), infinity, magnitude)
	return slices.Concat(magnitude[:f.fraction+f.exponent], Word{x.negative})
}

// QuietNaN returns a word with the bits set that make it one.
func (f Format) QuietNaN(w Word) Word {
	return slices.Concat(w[:f.fraction-1], make(Word, f.exponent+1).Not(), w[f.fraction+f.exponent:])
}

// Sum returns x + y, exact enough to be rounded.
func (c *Circuit) Sum(x, y Float) Float {
	const guardBits = 3
	width := max(len(x.significand), len(y.significand)) + guardBits
	x.significand, y.significand = x.significand.padded(width), y.significand.padded(width)
	size := func(x Float) Word {
		return slices.Concat(x.significand, x.exponent[:exponentWidth-1], Word{x.exponent.Sign().Not(), x.leads()})
	}
	swap := c.Below(size(x), size(y))
	larger, smaller := c.Choose(swap, y.significand, x.significand), c.Choose(swap, x.significand, y.significand)
	exponent := c.Choose(swap, y.exponent, x.exponent)
	smaller = c.shiftSticky(smaller, c.Sub(exponent, c.Choose(swap, x.exponent, y.exponent)))

	opposite := c.Xor(x.negative, y.negative)
	total := c.Add(larger.Resized(width+1), c.negateIf(opposite, smaller.Resized(width+1)))
	negative := c.If(c.Any(total), c.If(swap, y.negative, x.negative), c.And(x.negative, y.negative))
	return c.normalise(Float{
		negative: c.If(x.infinite, x.negative, c.If(y.infinite, y.negative, negative)),
		infinite: c.Or(x.infinite, y.infinite),
		NaN:      c.Any(Word{x.NaN, y.NaN, c.And(opposite, c.And(x.infinite, y.infinite))}),
		exponent: c.Add(exponent, exponentOf(1)), significand: total,
	})
}

// nudged normalises a number whose leading bit is one of the top two.
func (c *Circuit) nudged(x Float) Float {
	width, leads := len(x.significand), x.leads()
	x.significand = c.Choose(leads, x.significand, x.significand[:width-1].padded(width))
	x.exponent = c.Sub(x.exponent, Word{leads.Not()}.Resized(exponentWidth))
	return x
}

// Product returns x × y, exactly.
func (c *Circuit) Product(x, y Float) Float {
	width := 2 * len(x.significand)
	return c.nudged(Float{
		negative: c.Xor(x.negative, y.negative), infinite: c.Or(x.infinite, y.infinite),
		NaN:      c.Any(Word{x.NaN, y.NaN, c.And(x.infinite, c.isZero(y)), c.And(y.infinite, c.isZero(x))}),
		exponent: c.sum(x.exponent, y.exponent, True), significand: c.Mul(x.significand.Resized(width), y.significand.Resized(width)),
	})
}

// Quotient returns x / y, exact enough to be rounded.
func (c *Circuit) Quotient(x, y Float) Float {
	precision := len(x.significand)
	remainder, divisor := x.significand.Resized(precision+1), y.significand.Resized(precision+1)
	quotient := make(Word, precision+4)
	for i := len(quotient) - 1; i > 0; i-- {
		quotient[i] = c.Below(remainder, divisor).Not()
		remainder = c.Choose(quotient[i], c.Sub(remainder, divisor), remainder)[:precision].padded(precision + 1)
	}
	quotient[0] = c.Any(remainder)
	return c.nudged(Float{
		negative: c.Xor(x.negative, y.negative), infinite: c.Or(x.infinite, c.isZero(y)),
		NaN:      c.Any(Word{x.NaN, y.NaN, c.And(x.infinite, y.infinite), c.And(c.isZero(x), c.isZero(y))}),
		exponent: c.Sub(x.exponent, y.exponent), significand: c.Choose(y.infinite, make(Word, len(quotient)), quotient),
	})
}

// Root returns the square root, exact enough to be rounded. Two bits of the radicand give one of the root.
func (c *Circuit) Root(x Float) Float {
	digits := len(x.significand) + 1
	radicand := c.Choose(x.exponent[0], x.significand.padded(2*digits), x.significand.padded(2*digits-1).Resized(2*digits))
	var root, remainder Word
	for i := digits - 1; i >= 0; i-- {
		remainder = slices.Concat(radicand[2*i:2*i+2], remainder).Resized(len(root) + 3)
		trial := slices.Concat(Word{True, False}, root, Word{False})
		fits := c.Below(remainder, trial).Not()
		remainder, root = c.Choose(fits, c.Sub(remainder, trial), remainder), slices.Concat(Word{fits}, root)
	}
	x.NaN = c.Or(x.NaN, c.And(x.negative, c.isZero(x).Not()))
	x.exponent, x.significand = x.exponent[1:].Filled(exponentWidth, x.exponent.Sign()), slices.Concat(Word{c.Any(remainder)}, root)
	return x
}

// Order compares the bits of two numbers. All three are false if one is a NaN.
func (c *Circuit) Order(f Format, x, y Word) (less, equal, greater Bit) {
	top := f.fraction + f.exponent
	infinity := Constant(top, (1<<f.exponent-1)<<f.fraction)
	ordered := c.Or(c.Below(infinity, x[:top]), c.Below(infinity, y[:top])).Not()
	zeros := c.Or(c.Any(x[:top]), c.Any(y[:top])).Not()
	equal = c.And(ordered, c.Or(zeros, c.Equal(x[:top+1], y[:top+1])))
	unequal := c.And(ordered, equal.Not())
	below := c.If(c.Xor(x[top], y[top]), x[top], c.Xor(x[top], c.Below(x[:top], y[:top])))
	return c.And(unequal, below), equal, c.And(unequal, below.Not())
}

// FromInteger returns a whole number, exactly.
func (c *Circuit) FromInteger(w Word, signed bool) Float {
	negative := c.And(w.Sign(), Of(signed))
	return c.normalise(Float{negative: negative, exponent: exponentOf(len(w) - 1), significand: c.negateIf(negative, w)})
}

// Truncate rounds towards zero, to an integer of some width, and saturates. The result means nothing for a NaN.
func (c *Circuit) Truncate(x Float, width int, signed bool) Word {
	significand := x.significand.padded(max(len(x.significand), width))
	distance := c.Sub(exponentOf(width-1), x.exponent)
	stages := bits.Len(uint(width - 1))
	magnitude := c.ShiftRight(significand[len(significand)-width:], slices.Concat(distance[:stages], Word{c.Any(distance[stages:])}), False)
	w := c.negateIf(x.negative, magnitude)
	rightSign := c.Or(c.Any(magnitude).Not(), c.Xor(x.negative, c.And(w.Sign(), Of(signed))).Not())
	limit := Word{}.Filled(width, x.negative.Not())
	limit[width-1] = c.Xor(limit[width-1], Of(signed))
	return c.Choose(c.And(rightSign, distance.Sign().Not()), w, limit)
}
