package softfloat

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// Special values, tiny results and the modes other than rounding are compared with QEMU, in package aarch32.

// operand returns a positive or negative number near 1, often with long runs of equal bits.
func operand(source *rand.Rand, f Format) uint64 {
	fraction := source.Uint64()
	if source.IntN(2) == 0 {
		fraction = 1<<source.IntN(64) - 1<<source.IntN(8)
	}
	return f.sign(source.IntN(2) == 0) | f.powerOfTwo(source.IntN(61)-30) | fraction&(f.smallestNormal()-1)
}

func TestRoundingAgreesWithBigFloat(t *testing.T) {
	const exactly = 400 // bits: enough for any sum, and too many for a quotient or root to seem a tie
	wide := func() *big.Float { return new(big.Float).SetPrec(exactly) }
	operations := map[string]struct {
		ours  func(s *Status, f Format, a, b, c uint64) uint64
		exact func(a, b, c *big.Float) *big.Float
	}{
		"add": {func(s *Status, f Format, a, b, _ uint64) uint64 { return s.Add(f, a, b) }, func(a, b, _ *big.Float) *big.Float { return wide().Add(a, b) }},
		"sub": {func(s *Status, f Format, a, b, _ uint64) uint64 { return s.Sub(f, a, b) }, func(a, b, _ *big.Float) *big.Float { return wide().Sub(a, b) }},
		"mul": {func(s *Status, f Format, a, b, _ uint64) uint64 { return s.Mul(f, a, b) }, func(a, b, _ *big.Float) *big.Float { return wide().Mul(a, b) }},
		"div": {func(s *Status, f Format, a, b, _ uint64) uint64 { return s.Div(f, a, b) }, func(a, b, _ *big.Float) *big.Float { return wide().Quo(a, b) }},
		"sqrt": {
			func(s *Status, f Format, a, _, _ uint64) uint64 { return s.Sqrt(f, a&^f.SignBit()) },
			func(a, _, _ *big.Float) *big.Float {
				return wide().SetPrec(exactly / 2).Set(wide().Sqrt(wide().Abs(a)))
			},
		},
		"muladd": {(*Status).MulAdd, func(a, b, c *big.Float) *big.Float { return wide().Add(wide().Mul(a, b), c) }},
	}
	modes := [...]big.RoundingMode{big.ToNearestEven, big.ToPositiveInf, big.ToNegativeInf, big.ToZero}
	for name, operation := range operations {
		source := rand.New(rand.NewPCG(1, 2))
		for round := range 20_000 {
			f, mode := [...]Format{Single, Double}[round&1], round>>1&3
			a, b, c := operand(source, f), operand(source, f), operand(source, f)
			exact := operation.exact(big.NewFloat(f.toHost(a)), big.NewFloat(f.toHost(b)), big.NewFloat(f.toHost(c)))
			rounded := new(big.Float).SetPrec(uint(f.fractionBits() + 1)).SetMode(modes[mode]).Set(exact)
			want, _ := rounded.Float64()
			for _, raised := range [...]Status{0, Inexact} { // the second lets the host's arithmetic in
				status := Status(mode)<<roundingShift | raised
				wantStatus := status
				if rounded.Cmp(exact) != 0 {
					wantStatus |= Inexact
				}
				if got := f.toHost(operation.ours(&status, f, a, b, c)); got != want || status != wantStatus {
					t.Fatalf("%s(%#x, %#x, %#x) in mode %d = %x with status %#x, want %x with %#x", name, a, b, c, mode, got, status, want, wantStatus)
				}
			}
		}
	}
}

func TestEveryHalfSurvivesWidening(t *testing.T) {
	for _, status := range []Status{0, AlternativeHalf} {
		for half := range uint64(1 << 16) {
			before := status
			if status == 0 && status.unpack(Half, half).isNaN() {
				continue
			}
			if back := status.Convert(Half, Single, status.Convert(Single, Half, half, ToNearestEven), ToNearestEven); back != half || status != before {
				t.Fatalf("%#x comes back as %#x with status %#x", half, back, status)
			}
		}
	}
}

func TestConversionsReachTheLimitsOf64Bits(t *testing.T) {
	signed, unsigned := Fixed{Bits: 64, Signed: true}, Fixed{Bits: 64}
	for _, test := range []struct {
		x      float64
		to     Fixed
		want   uint64
		raises Status
	}{
		{-0x1p63, signed, 1 << 63, 0},
		{0x1p63, signed, math.MaxInt64, Invalid},
		{0x1p64 - 2048, unsigned, math.MaxUint64 - 2047, 0},
		{0x1p64, unsigned, math.MaxUint64, Invalid},
		{-0.5, unsigned, 0, Inexact},
		{-1, unsigned, 0, Invalid},
		{0.75, Fixed{Bits: 64, Fraction: 64}, 3 << 62, 0},
	} {
		var status Status
		if got := status.ToFixed(test.to, Double, math.Float64bits(test.x), TowardZero); uint64(got) != test.want || status != test.raises {
			t.Errorf("%x to %+v is %#x with status %#x, want %#x with %#x", test.x, test.to, uint64(got), status, test.want, test.raises)
		}
	}
}

func TestTininessIsJudgedBeforeRounding(t *testing.T) {
	justBelowOne, justAboveSmallest := uint64(math.Float32bits(1))-2, Single.smallestNormal()+1
	for _, test := range []struct {
		before, after Status
		want          uint64
	}{
		{Inexact, Inexact | Underflow, Single.smallestNormal()},
		{FlushToZero, FlushToZero | Underflow, 0},
	} {
		status := test.before
		if got := status.Mul(Single, justBelowOne, justAboveSmallest); got != test.want || status != test.after {
			t.Errorf("from status %#x: %#x with %#x, want %#x with %#x", test.before, got, status, test.want, test.after)
		}
	}
}
