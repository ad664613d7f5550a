package softfloat

import (
	"cmp"
	"math"
	"math/bits"
)

// Add returns a + b.
func (s *Status) Add(f Format, a, b uint64) uint64 {
	if result, ok := s.fromHost(f, f.toHost(a)+f.toHost(b), a, b); ok {
		return result
	}
	return s.add(f, s.unpack(f, a), s.unpack(f, b))
}

// Sub returns a - b.
func (s *Status) Sub(f Format, a, b uint64) uint64 {
	if result, ok := s.fromHost(f, f.toHost(a)-f.toHost(b), a, b); ok {
		return result
	}
	subtrahend := s.unpack(f, b)
	subtrahend.negative = subtrahend.negative == subtrahend.isNaN()
	return s.add(f, s.unpack(f, a), subtrahend)
}

func (s *Status) add(f Format, a, b number) uint64 {
	if a.isNaN() || b.isNaN() {
		return s.pack(f, chooseNaN(a, b))
	}
	return s.sum(f, exact{number: a}, exact{number: b})
}

// Mul returns a × b.
func (s *Status) Mul(f Format, a, b uint64) uint64 {
	if result, ok := s.fromHost(f, f.toHost(a)*f.toHost(b), a, b); ok {
		return result
	}
	x, y := s.unpack(f, a), s.unpack(f, b)
	switch {
	case x.isNaN() || y.isNaN():
		return s.pack(f, chooseNaN(x, y))
	case zeroTimesInfinity(x, y):
		return s.invalid(f)
	}
	return s.pack(f, product(x, y).narrow())
}

// MulExtended is Mul, but zero times infinity is two.
func (s *Status) MulExtended(f Format, a, b uint64) uint64 {
	if zeroTimesInfinity(s.unpack(f, a), s.unpack(f, b)) {
		return (a^b)&f.SignBit() | f.powerOfTwo(1)
	}
	return s.Mul(f, a, b)
}

// MulAdd returns a × b + addend, rounded once.
func (s *Status) MulAdd(f Format, a, b, addend uint64) uint64 {
	if host := math.FMA(f.toHost(a), f.toHost(b), f.toHost(addend)); f == Double || !halfwayBetweenSingles(host) {
		if result, ok := s.fromHost(f, host, a, b); ok && !s.wouldFlush(f, addend) {
			return result
		}
	}
	x, y, z := s.unpack(f, a), s.unpack(f, b), s.unpack(f, addend)
	switch nan := chooseNaN(z, chooseNaN(x, y)); {
	case zeroTimesInfinity(x, y) && z.class != signalingNaN:
		return s.invalid(f)
	case nan.isNaN():
		return s.pack(f, nan)
	}
	return s.sum(f, product(x, y), exact{number: z})
}

// Div returns a / b.
func (s *Status) Div(f Format, a, b uint64) uint64 {
	if result, ok := s.fromHost(f, f.toHost(a)/f.toHost(b), a, b); ok {
		return result
	}
	x, y := s.unpack(f, a), s.unpack(f, b)
	negative := x.negative != y.negative
	switch {
	case x.isNaN() || y.isNaN():
		return s.pack(f, chooseNaN(x, y))
	case x.class == y.class && x.class != finite:
		return s.invalid(f)
	case x.class == infinite:
		return f.sign(negative) | f.infinity()
	case y.class == zero:
		*s |= DivideByZero
		return f.sign(negative) | f.infinity()
	case x.class == zero || y.class == infinite:
		return f.sign(negative)
	}
	quotient, remainder := bits.Div64(x.significand>>1, 0, y.significand)
	return s.pack(f, scaled(negative, quotient|min(remainder, 1), x.exponent-y.exponent-63))
}

// Sqrt returns the square root of a.
func (s *Status) Sqrt(f Format, a uint64) uint64 {
	if result, ok := s.fromHost(f, math.Sqrt(f.toHost(a)), a, 0); ok {
		return result
	}
	x := s.unpack(f, a)
	switch {
	case x.negative && (x.class == finite || x.class == infinite):
		return s.invalid(f)
	case x.class != finite:
		return s.pack(f, x)
	}
	// Digit by digit: two bits of the radicand give one of the root.
	const rootBits = 56
	radicand := x.significand >> (1 - x.exponent&1)
	var root, remainder uint64
	for range rootBits {
		remainder, radicand = remainder<<2|radicand>>62, radicand<<2
		trial := root<<2 | 1
		if root <<= 1; remainder >= trial {
			remainder, root = remainder-trial, root|1
		}
	}
	return s.pack(f, scaled(false, root|min(remainder, 1), x.exponent>>1-(rootBits-1)))
}

func zeroTimesInfinity(a, b number) bool {
	return a.class == zero && b.class == infinite || a.class == infinite && b.class == zero
}

// exact is a number with 64 more bits of significand.
type exact struct {
	number
	low uint64
}

func (e exact) narrow() number {
	e.significand |= min(e.low, 1)
	return e.number
}

// normalized moves the leading one to the top.
func (e exact) normalized() exact {
	if e.significand == 0 {
		e.significand, e.low, e.exponent = e.low, 0, e.exponent-64
	}
	shift := bits.LeadingZeros64(e.significand)
	e.significand, e.low, e.exponent = e.significand<<shift|e.low>>(64-shift), e.low<<shift, e.exponent-shift
	return e
}

// withExponent raises the exponent. Bits that fall out leave a mark in the lowest one.
func (e exact) withExponent(exponent int) exact {
	for e.exponent < exponent && (e.significand != 0 || e.low > 1) {
		shift := min(exponent-e.exponent, 64)
		lost := min(e.low<<(64-shift), 1)
		e.significand, e.low = e.significand>>shift, e.significand<<(64-shift)|e.low>>shift|lost
		e.exponent += shift
	}
	e.exponent = exponent
	return e
}

func product(a, b number) exact {
	result := exact{number: number{negative: a.negative != b.negative}}
	switch {
	case a.class == infinite || b.class == infinite:
		result.class = infinite
	case a.class == finite && b.class == finite:
		result.class, result.exponent = finite, a.exponent+b.exponent+1
		result.significand, result.low = bits.Mul64(a.significand, b.significand)
		return result.normalized()
	}
	return result
}

// sum adds two numbers that are not NaNs, and rounds.
func (s *Status) sum(f Format, a, b exact) uint64 {
	order := cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.exponent, b.exponent),
		cmp.Compare(a.significand, b.significand), cmp.Compare(a.low, b.low))
	if order < 0 {
		a, b = b, a
	}
	subtract := a.negative != b.negative
	switch {
	case order == 0 && subtract && a.class == infinite:
		return s.invalid(f)
	case order == 0 && subtract:
		return f.sign(s.Rounding() == TowardNegative)
	case a.class != finite || b.class != finite:
		return s.pack(f, a.narrow())
	}
	a = a.withExponent(a.exponent + 1) // room for a carry
	b = b.withExponent(a.exponent)
	var carry uint64
	if subtract {
		a.low, carry = bits.Sub64(a.low, b.low, 0)
		a.significand -= b.significand + carry
	} else {
		a.low, carry = bits.Add64(a.low, b.low, 0)
		a.significand += b.significand + carry
	}
	return s.pack(f, a.normalized().narrow())
}

// toHost widens a single or double without loss.
func (f Format) toHost(x uint64) float64 {
	if f == Single {
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

// fromHost accepts the host's result for operands a and b if it is ARM's too, with no flag to raise.
// Rounding a sum, product, quotient or root of singles to a double first does no harm.
func (s *Status) fromHost(f Format, host float64, a, b uint64) (result uint64, ok bool) {
	if result = math.Float64bits(host); f == Single {
		result = uint64(math.Float32bits(float32(host)))
	}
	magnitude := result &^ f.SignBit()
	plain := f != Half && f.smallestNormal() < magnitude && magnitude < f.infinity()
	return result, plain && *s&(RoundingMode|Inexact) == Inexact && !s.wouldFlush(f, a) && !s.wouldFlush(f, b)
}

func (s *Status) wouldFlush(f Format, x uint64) bool {
	return *s&FlushToZero != 0 && x&f.infinity() == 0 && x&^f.SignBit() != 0
}

// halfwayBetweenSingles reports whether rounding x again could differ from rounding its exact value once.
func halfwayBetweenSingles(x float64) bool {
	const extraBits = 52 - 23
	return math.Float64bits(x)&(1<<extraBits-1) == 1<<(extraBits-1)
}
