// Package softfloat is IEEE 754 arithmetic on bit patterns. A Status chooses among what guests differ in:
// whether NaNs are passed on, when tininess is detected, flush-to-zero and the alternative half precision.
//
// Results and flags are the same on every host. The host's arithmetic is used only where no
// choice is left to it: rounding to nearest, a normal result, and Inexact already raised.
package softfloat

import "math/bits"

// Status holds the modes and the cumulative exception flags, at their places in ARM's FPSCR.
// Operations only ever add flags.
type Status uint32

// The flags and modes.
const (
	Invalid       Status = 1 << 0
	DivideByZero  Status = 1 << 1
	Overflow      Status = 1 << 2
	Underflow     Status = 1 << 3
	Inexact       Status = 1 << 4
	InputDenormal Status = 1 << 7
	Exceptions           = Invalid | DivideByZero | Overflow | Underflow | Inexact | InputDenormal

	RoundingMode    Status = 3<<roundingShift | tiesAway
	FlushToZero     Status = 1 << 24
	FlushHalf       Status = 1 << 19 // the same for arithmetic on halves
	DefaultNaN      Status = 1 << 25
	AlternativeHalf Status = 1 << 26 // for Convert alone
	// TinyAfterRounding takes a result for tiny only if it still is once rounded with no limit on the exponent.
	TinyAfterRounding Status = 1 << 14

	converting    Status = 1 << 12
	tiesAway      Status = 1 << 13
	roundingShift        = 22
)

// Rounding is a rounding mode.
type Rounding uint8

// The modes.
const (
	ToNearestEven Rounding = iota
	TowardPositive
	TowardNegative
	TowardZero
	ToNearestAway
	// ToOdd truncates, and sets the lowest bit if that loses any. A Status cannot hold it.
	ToOdd
)

// Rounding returns the current mode.
func (s *Status) Rounding() Rounding {
	if *s&tiesAway != 0 {
		return ToNearestAway
	}
	return Rounding(*s >> roundingShift & 3)
}

// WithRounding returns the status in another mode.
func (s Status) WithRounding(mode Rounding) Status {
	if mode == ToNearestAway {
		return s&^RoundingMode | tiesAway
	}
	return s&^RoundingMode | Status(mode)<<roundingShift
}

// Format is a floating-point format, named by its size in bits.
type Format uint8

// The formats.
const (
	Half   Format = 16
	Single Format = 32
	Double Format = 64
)

func (f Format) fractionBits() int {
	switch f {
	case Double:
		return 52
	case Single:
		return 23
	}
	return 10
}

// SignBit returns the mask of the sign.
func (f Format) SignBit() uint64 { return 1 << (f - 1) }

func (f Format) smallestNormal() uint64 { return 1 << f.fractionBits() }
func (f Format) infinity() uint64       { return f.SignBit() - f.smallestNormal() }
func (f Format) quietBit() uint64       { return f.smallestNormal() >> 1 }
func (f Format) defaultNaN() uint64     { return f.infinity() | f.quietBit() }
func (f Format) bias() int              { return int(f.infinity() >> f.fractionBits() >> 1) }

// powerOfTwo returns the normal number 2 to the exponent.
func (f Format) powerOfTwo(exponent int) uint64 { return uint64(f.bias()+exponent) << f.fractionBits() }

// sign returns the zero of a sign.
func (f Format) sign(negative bool) uint64 {
	if negative {
		return f.SignBit()
	}
	return 0
}

type class uint8

const (
	zero class = iota
	finite
	infinite
	quietNaN
	signalingNaN
)

// number is an unpacked operand. If finite, it is significand × 2^(exponent-63), and the
// significand's top bit is set. A NaN's significand is its fraction, moved to the top.
type number struct {
	significand uint64
	exponent    int
	class       class
	negative    bool
}

func (n number) isNaN() bool { return n.class >= quietNaN }

// scaled returns magnitude × 2^scale, for a magnitude other than 0.
func scaled(negative bool, magnitude uint64, scale int) number {
	shift := bits.LeadingZeros64(magnitude)
	return number{magnitude << shift, scale + 63 - shift, finite, negative}
}

func (s *Status) alternative(f Format) bool {
	return f == Half && *s&(AlternativeHalf|converting) == AlternativeHalf|converting
}

func (s *Status) flushes(f Format) bool {
	if f == Half {
		return *s&(FlushHalf|converting) == FlushHalf
	}
	return *s&FlushToZero != 0
}

// unpack is the manual's FPUnpack.
func (s *Status) unpack(f Format, x uint64) number {
	negative, magnitude := x&f.SignBit() != 0, x&(f.SignBit()-1)
	width, fraction := f.fractionBits(), x&(f.smallestNormal()-1)
	switch {
	case magnitude == 0:
		return number{negative: negative}
	case magnitude < f.smallestNormal() && s.flushes(f):
		if f != Half {
			*s |= InputDenormal
		}
		return number{negative: negative}
	case magnitude < f.smallestNormal():
		return scaled(negative, fraction, 1-f.bias()-width)
	case magnitude < f.infinity() || s.alternative(f):
		return scaled(negative, fraction|f.smallestNormal(), int(magnitude>>width)-f.bias()-width)
	case fraction == 0:
		return number{class: infinite, negative: negative}
	case fraction&f.quietBit() != 0:
		return number{significand: fraction << (64 - width), class: quietNaN, negative: negative}
	}
	return number{significand: fraction << (64 - width), class: signalingNaN, negative: negative}
}

// shiftRounding divides a magnitude by 2^shift and rounds it as a number of the given sign.
func shiftRounding(magnitude uint64, shift int, negative bool, mode Rounding) (rounded uint64, inexact bool) {
	const half = 1 << 63
	rounded = magnitude >> shift
	lost := min(magnitude, 1) // of a magnitude far below one half, only its presence counts
	if shift <= 64 {
		lost = magnitude << (64 - shift)
	}
	var up bool
	switch mode {
	case ToNearestEven:
		up = lost > half || lost == half && rounded&1 != 0
	case ToNearestAway:
		up = lost >= half
	case TowardPositive:
		up = lost != 0 && !negative
	case TowardNegative:
		up = lost != 0 && negative
	case ToOdd:
		up = lost != 0 && rounded&1 == 0
	}
	if up {
		rounded++
	}
	return rounded, lost != 0
}

// round is the manual's FPRound. The significand's lowest bit stands for any that were lost before.
func (s *Status) round(f Format, n number, mode Rounding) uint64 {
	sign, width := f.sign(n.negative), f.fractionBits()
	exponent := max(n.exponent, 1-f.bias())
	tiny := n.exponent < exponent
	if tiny && s.flushes(f) {
		*s |= Underflow
		return sign
	}
	if n.exponent == exponent-1 && *s&TinyAfterRounding != 0 {
		unbounded, _ := shiftRounding(n.significand, 63-width, n.negative, mode)
		tiny = unbounded>>(width+1) == 0
	}
	significand, inexact := shiftRounding(n.significand, 63-width+exponent-n.exponent, n.negative, mode)
	// The significand's leading bit, and a carry out of it, add themselves to the exponent.
	magnitude := uint64(min(exponent, f.bias()+2)+f.bias()-1)<<width + significand
	switch {
	case s.alternative(f) && magnitude >= f.SignBit():
		*s |= Invalid
		return sign | (f.SignBit() - 1)
	case !s.alternative(f) && magnitude >= f.infinity():
		*s |= Overflow | Inexact
		if mode == TowardZero || mode == ToOdd || mode == TowardPositive && n.negative || mode == TowardNegative && !n.negative {
			return sign | (f.infinity() - 1)
		}
		return sign | f.infinity()
	case inexact && tiny:
		*s |= Underflow | Inexact
	case inexact:
		*s |= Inexact
	}
	return sign | magnitude
}

// pack is round for a number of any class.
func (s *Status) pack(f Format, n number) uint64 {
	switch n.class {
	case zero:
		return f.sign(n.negative)
	case finite:
		return s.round(f, n, s.Rounding())
	case infinite:
		return f.sign(n.negative) | f.infinity()
	case signalingNaN:
		*s |= Invalid
	}
	if *s&DefaultNaN != 0 {
		return f.defaultNaN()
	}
	return f.sign(n.negative) | f.defaultNaN() | n.significand>>(64-f.fractionBits())
}

// chooseNaN returns the first signalling NaN, or else the first quiet one.
func chooseNaN(a, b number) number {
	if b.class > a.class {
		return b
	}
	return a
}

func (s *Status) invalid(f Format) uint64 {
	*s |= Invalid
	return f.defaultNaN()
}
