package softfloat

// The estimates and Newton-Raphson steps of Advanced SIMD.

// reciprocal maps 256..511, which stands for 0.5 to 1, to its reciprocal in 256ths.
func reciprocal(scaled uint64) uint64 { return (1<<19/(2*scaled+1) + 1) / 2 }

// reciprocalRoot maps 128..511, which stands for 0.25 to 1, to its reciprocal square root in 256ths.
func reciprocalRoot(scaled uint64) uint64 {
	midpoint := 2*scaled + 1
	if scaled >= 256 {
		midpoint = 2 * (scaled | 1)
	}
	root := uint64(512)
	for step := uint64(256); step > 0; step /= 2 {
		if midpoint*(root+step)*(root+step) < 1<<28 {
			root += step
		}
	}
	return (root + 1) / 2
}

// UnsignedReciprocalEstimate is VRECPE.U32.
func UnsignedReciprocalEstimate(a uint32) uint32 {
	if a>>31 == 0 {
		return ^uint32(0)
	}
	return uint32(reciprocal(uint64(a>>23))) << 23
}

// UnsignedReciprocalRootEstimate is VRSQRTE.U32.
func UnsignedReciprocalRootEstimate(a uint32) uint32 {
	if a>>30 == 0 {
		return ^uint32(0)
	}
	return uint32(reciprocalRoot(uint64(a>>23))) << 23
}

// ReciprocalEstimate gives eight bits of 1 / a.
func (s *Status) ReciprocalEstimate(f Format, a uint64) uint64 {
	x := s.unpack(f, a)
	if x.class != finite {
		return s.reciprocalOfSpecial(f, x)
	}
	return s.pack(f, scaled(x.negative, reciprocal(x.significand>>55), -x.exponent-9))
}

// ReciprocalRootEstimate gives eight bits of the reciprocal of a's square root.
func (s *Status) ReciprocalRootEstimate(f Format, a uint64) uint64 {
	x := s.unpack(f, a)
	switch {
	case x.negative && (x.class == finite || x.class == infinite):
		return s.invalid(f)
	case x.class != finite:
		return s.reciprocalOfSpecial(f, x)
	}
	return s.pack(f, scaled(false, reciprocalRoot(x.significand>>(56-x.exponent&1)), -(x.exponent>>1)-9))
}

func (s *Status) reciprocalOfSpecial(f Format, x number) uint64 {
	switch x.class {
	case zero:
		*s |= DivideByZero
		x.class = infinite
	case infinite:
		x.class = zero
	}
	return s.pack(f, x)
}

// ReciprocalExponent is FRECPX: it inverts the bits of the exponent, short of infinity, and drops the fraction.
func (s *Status) ReciprocalExponent(f Format, a uint64) uint64 {
	if x := s.unpack(f, a); x.isNaN() {
		return s.pack(f, x)
	}
	return a&f.SignBit() | min(^a&f.infinity(), f.infinity()-f.smallestNormal())
}

// FusedReciprocalStep is FRECPS: 2 - a × b, rounded once.
func (s *Status) FusedReciprocalStep(f Format, a, b uint64) uint64 { return s.fusedStep(f, a, b, 2, 0) }

// FusedReciprocalRootStep is FRSQRTS: (3 - a × b) / 2, rounded once.
func (s *Status) FusedReciprocalRootStep(f Format, a, b uint64) uint64 {
	return s.fusedStep(f, a, b, 3, -1)
}

// fusedStep returns (start - a × b) × 2^scale, and takes zero times infinity for zero.
func (s *Status) fusedStep(f Format, a, b, start uint64, scale int) uint64 {
	x, y, first := s.unpack(f, a^f.SignBit()), s.unpack(f, b), scaled(false, start, scale)
	switch {
	case x.isNaN() || y.isNaN():
		return s.pack(f, chooseNaN(x, y))
	case zeroTimesInfinity(x, y):
		return s.pack(f, first)
	}
	second := product(x, y)
	second.exponent += scale
	return s.sum(f, exact{number: first}, second)
}

// StepProduct is Mul for the steps that are not fused, where zero times infinity is zero.
func (s *Status) StepProduct(f Format, a, b uint64) uint64 {
	if zeroTimesInfinity(s.unpack(f, a), s.unpack(f, b)) {
		return 0
	}
	return s.Mul(f, a, b)
}
