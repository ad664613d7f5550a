package circuit

import "slices"

// Word is a number, lowest bit first. No operation changes its arguments, and two words that meet in one have one width.
type Word []Bit

// Constant returns a number, filled with zeros above its 64 bits.
func Constant(width int, x uint64) Word {
	return build(width, func(i int) Bit { return Bit(x >> i & 1) })
}

func build(width int, bit func(i int) Bit) Word {
	w := make(Word, width)
	for i := range w {
		w[i] = bit(i)
	}
	return w
}

// Inputs returns a word of new inputs.
func (c *Circuit) Inputs(width int, likely uint64) Word {
	return build(width, func(i int) Bit { return c.Input(likely>>i&1 == 1) })
}

// Sign returns the top bit.
func (w Word) Sign() Bit { return w[len(w)-1] }

func (w Word) at(i int, beyond Bit) Bit {
	if i < 0 || i >= len(w) {
		return beyond
	}
	return w[i]
}

// Resized cuts a word, or extends it with zeros.
func (w Word) Resized(width int) Word { return w.Filled(width, False) }

// Filled cuts a word, or extends it with a bit.
func (w Word) Filled(width int, fill Bit) Word {
	return build(width, func(i int) Bit { return w.at(i, fill) })
}

// padded extends a word with zeros below.
func (w Word) padded(width int) Word { return slices.Concat(make(Word, width-len(w)), w) }

// Not inverts every bit.
func (w Word) Not() Word { return build(len(w), func(i int) Bit { return w[i].Not() }) }

// Each combines two words bit by bit.
func Each(combine func(a, b Bit) Bit, x, y Word) Word {
	return build(len(x), func(i int) Bit { return combine(x[i], y[i]) })
}

// Choose returns one of two words.
func (c *Circuit) Choose(test Bit, yes, no Word) Word {
	return build(len(yes), func(i int) Bit { return c.If(test, yes[i], no[i]) })
}

// Any returns whether a word is not 0.
func (c *Circuit) Any(w Word) Bit {
	if len(w) < 2 {
		return w.at(0, False)
	}
	return c.Or(c.Any(w[:len(w)/2]), c.Any(w[len(w)/2:]))
}

// Equal returns whether two words are.
func (c *Circuit) Equal(x, y Word) Bit { return c.Any(Each(c.Xor, x, y)).Not() }

// Below returns whether x < y, unsigned.
func (c *Circuit) Below(x, y Word) Bit {
	carry := True
	for i := range x {
		carry = c.carry(x[i], y[i].Not(), carry)
	}
	return carry.Not()
}

// Less returns whether x < y, signed.
func (c *Circuit) Less(x, y Word) Bit {
	top := len(x) - 1
	return c.carry(x[top].Not(), y[top], c.Below(x[:top], y[:top]).Not()).Not()
}

func (c *Circuit) sum(x, y Word, carry Bit) Word {
	return build(len(x), func(i int) Bit {
		bit := c.Xor(c.Xor(x[i], y[i]), carry)
		carry = c.carry(x[i], y[i], carry)
		return bit
	})
}

// Add returns x + y.
func (c *Circuit) Add(x, y Word) Word { return c.sum(x, y, False) }

// Sub returns x - y.
func (c *Circuit) Sub(x, y Word) Word { return c.sum(x, y.Not(), True) }

func (c *Circuit) negateIf(test Bit, x Word) Word {
	return c.sum(build(len(x), func(i int) Bit { return c.Xor(x[i], test) }), make(Word, len(x)), test)
}

func (w Word) zeros() (count int) {
	for _, bit := range w {
		count += int(Of(bit == False))
	}
	return count
}

// Mul returns the low half of x * y. It is the same gates in either order.
func (c *Circuit) Mul(x, y Word) Word {
	if x.zeros() > y.zeros() || x.zeros() == y.zeros() && slices.Compare(x, y) < 0 {
		x, y = y, x
	}
	product := make(Word, len(x))
	for shift, bit := range y {
		if bit != False {
			row := build(len(x)-shift, func(i int) Bit { return c.And(x[i], bit) })
			copy(product[shift:], c.Add(product[shift:], row))
		}
	}
	return product
}

// Divide returns the unsigned quotient, which is all ones if y is 0, and the remainder.
func (c *Circuit) Divide(x, y Word) (quotient, remainder Word) {
	quotient = make(Word, len(x))
	for i, bit := range slices.Backward(x) {
		remainder = slices.Concat(Word{bit}, remainder)
		divisor := y.Resized(len(remainder))
		tooWide := c.Any(y[min(len(remainder), len(y)):])
		quotient[i] = c.Or(tooWide, c.Below(remainder, divisor)).Not()
		remainder = c.Choose(quotient[i], c.Sub(remainder, divisor), remainder)
		remainder = remainder[:min(len(remainder), max(y.significant(), 1))]
	}
	return c.Choose(c.Any(y), quotient, make(Word, len(x)).Not()), remainder
}

// significant returns the width without the top bits that are always 0.
func (w Word) significant() int {
	width := len(w)
	for width > 0 && w[width-1] == False {
		width--
	}
	return width
}

// DivideSigned returns the quotient, rounded towards zero, of a divisor that is not 0.
func (c *Circuit) DivideSigned(x, y Word) Word {
	quotient, _ := c.Divide(c.negateIf(x.Sign(), x), c.negateIf(y.Sign(), y))
	return c.negateIf(c.Xor(x.Sign(), y.Sign()), quotient)
}

// shift moves a word by an amount. moved gives bit i of a word that has moved by a power of two.
func (c *Circuit) shift(x, amount Word, moved func(w Word, i, by int) Bit) Word {
	for stage, test := range amount {
		x = c.Choose(test, build(len(x), func(i int) Bit { return moved(x, i, 1<<stage) }), x)
	}
	return x
}

// ShiftLeft returns x << amount.
func (c *Circuit) ShiftLeft(x, amount Word) Word {
	return c.shift(x, amount, func(w Word, i, by int) Bit { return w.at(i-by, False) })
}

// ShiftRight returns x >> amount, with fill for the bits that come in.
func (c *Circuit) ShiftRight(x, amount Word, fill Bit) Word {
	return c.shift(x, amount, func(w Word, i, by int) Bit { return w.at(i+by, fill) })
}

// RotateRight returns x rotated.
func (c *Circuit) RotateRight(x, amount Word) Word {
	return c.shift(x, amount, func(w Word, i, by int) Bit { return w[(i+by)%len(w)] })
}

// LeadingZeros counts them, in a word of some width.
func (c *Circuit) LeadingZeros(x Word, width int) Word {
	count := Constant(width, uint64(len(x)))
	for i, bit := range x {
		count = c.Choose(bit, Constant(width, uint64(len(x)-1-i)), count)
	}
	return count
}
