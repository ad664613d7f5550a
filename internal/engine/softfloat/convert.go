package softfloat

// Convert changes the format of a.
func (s *Status) Convert(to, from Format, a uint64, mode Rounding) uint64 {
	own := *s | converting
	result := own.convert(to, own.unpack(from, a), mode)
	*s |= own & Exceptions
	return result
}

func (s *Status) convert(to Format, x number, mode Rounding) uint64 {
	switch {
	case x.class == finite:
		return s.round(to, x, mode)
	case x.class == zero || !s.alternative(to):
		return s.pack(to, x)
	}
	*s |= Invalid
	if x.isNaN() {
		return to.sign(x.negative)
	}
	return to.sign(x.negative) | (to.SignBit() - 1)
}

// Fixed is a fixed-point format of at most 64 bits. An integer has no Fraction.
type Fixed struct {
	Bits, Fraction int
	Signed         bool
}

// reach returns the greatest magnitude that a number of a sign can have.
func (f Fixed) reach(negative bool) uint64 {
	switch {
	case f.Signed && negative:
		return 1 << (f.Bits - 1)
	case f.Signed:
		return 1<<(f.Bits-1) - 1
	case negative:
		return 0
	}
	return 1<<f.Bits - 1
}

// ToFixed converts a, saturating.
func (s *Status) ToFixed(to Fixed, from Format, a uint64, mode Rounding) int64 {
	x := s.unpack(from, a)
	switch {
	case x.isNaN():
		*s |= Invalid
		return 0
	case x.class == zero:
		return 0
	}
	exponent := x.exponent + to.Fraction
	magnitude, inexact := shiftRounding(x.significand, max(63-exponent, 0), x.negative, mode)
	if reach := to.reach(x.negative); x.class == infinite || exponent > 63 || magnitude > reach {
		*s |= Invalid
		magnitude = reach
	} else if inexact {
		*s |= Inexact
	}
	if x.negative {
		return -int64(magnitude)
	}
	return int64(magnitude)
}

// FromFixed converts the low bits of a.
func (s *Status) FromFixed(to Format, from Fixed, a uint64, mode Rounding) uint64 {
	magnitude := a & (1<<from.Bits - 1)
	negative := from.Signed && magnitude>>(from.Bits-1) != 0
	if magnitude == 0 {
		return 0
	}
	if negative {
		magnitude = 1<<from.Bits - magnitude
	}
	return s.round(to, scaled(negative, magnitude, -from.Fraction), mode)
}

// RoundToIntegral rounds a to a whole number of the same format. It raises Inexact only if asked to.
func (s *Status) RoundToIntegral(f Format, a uint64, mode Rounding, signalInexact bool) uint64 {
	x := s.unpack(f, a)
	if x.class != finite || x.exponent >= f.fractionBits() {
		return s.pack(f, x)
	}
	magnitude, inexact := shiftRounding(x.significand, 63-x.exponent, x.negative, mode)
	if inexact && signalInexact {
		*s |= Inexact
	}
	if magnitude == 0 {
		return f.sign(x.negative)
	}
	return s.pack(f, scaled(x.negative, magnitude, 0))
}
