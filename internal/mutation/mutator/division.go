package mutator

import (
	"fmt"
	"math"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/program"
)

// A compiler divides by a constant with a long multiply, or with shifts that round a negative value.

// A division is the code of x / divisor or x % divisor. Its last step gives the result.
type division struct {
	divisor     int64
	isRemainder bool
	steps       []*program.Instruction
}

// A dividend is a value that may be divided by one of some divisors.
type dividend struct {
	*sampled
	signed   bool
	divisors []int64
}

// explain returns the division in a type that gives result, if one does.
func (d dividend) explain(result *sampled, typ ir.Type) (division, bool) {
	for _, divisor := range d.divisors {
		isQuotient, isRemainder := true, true
		for i := 0; i < sampleCount && (isQuotient || isRemainder); i++ {
			x := typ.Wrap(d.samples[i])
			quotient, remainder := x/uint64(divisor), x%uint64(divisor)
			if d.signed {
				quotient, remainder = uint64(typ.Signed(x)/divisor), uint64(typ.Signed(x)%divisor)
			}
			isQuotient = isQuotient && typ.Wrap(result.samples[i]-quotient) == 0
			isRemainder = isRemainder && typ.Wrap(result.samples[i]-remainder) == 0
		}
		if (isQuotient || isRemainder) && result.samples != d.samples {
			steps := result.stepsAfter(d.sampled)
			return division{divisor, isRemainder, steps}, len(steps) > 1
		}
	}
	return division{}, false
}

// divisorsFor returns the divisors of which a long multiply's factor may be the reciprocal.
func divisorsFor(factor uint64, typ ir.Type) (divisors []int64) {
	whole, low := math.Ldexp(1, int(typ.Bits())), float64(typ.Wrap(factor))
	for shift := range 31 {
		for _, wide := range []float64{low, whole + low} { // some need one bit more
			if divisor := math.Round(math.Ldexp(whole, shift) / wide); divisor > 2 && divisor < 1<<32 {
				divisors = append(divisors, int64(divisor))
			}
		}
	}
	return divisors
}

var powersOfTwo = func() (powers []int64) {
	for shift := 1; shift < 31; shift++ {
		powers = append(powers, 1<<shift)
	}
	return powers
}()

// longProduct returns the product of twice its factors' width whose upper half an instruction gives, and the register that gets it.
func (f *code) longProduct(in *program.Instruction) (product term.Term, slot ir.Slot) {
	const mostOperands = 3 // with more it adds to 64 bits, which no division does
	meaning := f.Meaning(in)
	if f.operands(in).Len() > mostOperands || in.Accesses() {
		return 0, program.NoSlot
	}
	if f.Convention().Word == ir.I64 {
		if product := f.Terms.Node(meaning.Result); product.Kind == ir.MulHighU || product.Kind == ir.MulHighS || product.Kind == ir.Mul && f.isExtended(product.Args[0]) {
			return meaning.Result, meaning.Destination
		}
		return 0, program.NoSlot
	}
	for slot := range in.Writes.Intersect(f.Convention().General).All() {
		result := meaning.Get(slot)
		isUpper := meaning.Has(result, ir.Shr) || meaning.Has(result, ir.Sar)
		if isUpper && f.Terms.Contains(result, func(part term.Term) bool {
			product = part
			return f.Terms.Kind(part) == ir.Mul && f.Terms.Node(part).Type == ir.I64
		}) {
			return product, slot
		}
	}
	return 0, program.NoSlot
}

func (f *code) isExtended(t term.Term) bool {
	return f.Terms.Kind(t) == ir.Convert || f.Terms.Kind(t) == ir.SignExtend
}

func (f *code) multipliesLong(in *program.Instruction) bool {
	product, _ := f.longProduct(in)
	return product != 0
}

func (f *code) usesSign(in *program.Instruction) bool {
	constant := f.Form(in).Constant
	return constant.Role == isa.Amount && f.isSignShift(constant.Value) || in.Role == program.RolePlain && !in.Accesses() && f.Meaning(in).Tested().TestsSign()
}

// A divisionFinder sees each result of a block in turn.
type divisionFinder struct {
	*code
	typ        ir.Type
	mayRound   bool
	multiplied []dividend // the latest first
}

func (f *divisionFinder) find(result *sampled) (sequence, bool) {
	if product, _ := f.longProduct(result.from); product != 0 {
		const interleaved = 4 // an optimiser mixes the steps of a few
		widened := f.Terms.Node(product).Args
		factor, value := result.operandIn(f.Meaning(result.from), widened[0]), result.operandIn(f.Meaning(result.from), widened[1])
		if value.isConstant() {
			factor, value = value, factor
		}
		if factor.isConstant() && f.typ.Wrap(factor.samples[0]) != 0 {
			signed := f.Terms.Kind(widened[0]) == ir.SignExtend || f.Terms.Kind(product) == ir.MulHighS
			latest := dividend{value, signed, divisorsFor(factor.samples[0], f.typ)}
			f.multiplied = slices.Insert(f.multiplied[:min(len(f.multiplied), interleaved)], 0, f.withUnshifted(latest)...)
		}
	}
	candidates := slices.Clone(f.multiplied)
	if f.mayRound {
		for _, source := range result.sources(nil)[1:] {
			if slices.ContainsFunc(source.samples[:], func(x uint64) bool { return f.typ.Signed(x) < 0 }) {
				candidates = append(candidates, dividend{source, true, powersOfTwo})
			}
		}
	}
	for _, candidate := range candidates {
		if d, ok := candidate.explain(result, f.typ); ok {
			return sequence{d.steps, f.wrongDivision(d)}, true
		}
	}
	return sequence{}, false
}

// withUnshifted puts before a dividend what it was shifted right from, as one of 64 bits is for an even divisor.
func (f *divisionFinder) withUnshifted(d dividend) []dividend {
	if d.from == nil || f.typ != ir.I64 || len(d.operands) != 1 {
		return []dividend{d}
	}
	kind, amount, shifts := f.Meaning(d.from).Shift()
	if !shifts || kind != ir.Shr || amount > 16 {
		return []dividend{d}
	}
	whole := dividend{sampled: d.operands[0]}
	for _, divisor := range d.divisors {
		whole.divisors = append(whole.divisors, divisor<<amount)
	}
	return []dividend{whole, d}
}

func (f *code) wrongDivision(d division) (p proposal) {
	const wrongRemainder = "the remainder by %d is wrong for values from %d on"
	last := d.steps[len(d.steps)-1]
	for _, in := range slices.Backward(d.steps) {
		meaning, constant := f.Meaning(in), f.Form(in).Constant
		shiftsRight := meaning.Has(meaning.Result, ir.Sar) || meaning.Is(ir.Shr)
		// Where the last step is only for negative values, an earlier one gives the others their result.
		givesResult := d.isRemainder && meaning.Destination == f.destination(last)
		switch {
		case !d.isRemainder && constant.Role == isa.Amount && !f.isSignShift(constant.Value) && shiftsRight:
			p = f.withConstant(in, constant.Value+1)
			p.sentence = "a constant divisor behaves as twice its value"
		case d.isRemainder && !last.Conditional && !last.Selects:
			p = f.slipOf(in)
			p.sentence = fmt.Sprintf(wrongRemainder, d.divisor, d.divisor)
		case givesResult && constant.Role == isa.Mask && !constant.Negated:
			p = f.withConstant(in, constant.Value>>1)
			p.sentence = fmt.Sprintf(wrongRemainder, d.divisor, d.divisor/2)
		case givesResult && constant.Role == isa.Width:
			p = f.withConstant(in, constant.Value-1)
			p.sentence = fmt.Sprintf(wrongRemainder, d.divisor, d.divisor/2)
		default:
			continue
		}
		return p
	}
	// A signed division by 3 or 6 has no shift but that of the sign.
	sign := slices.IndexFunc(d.steps, func(in *program.Instruction) bool {
		return f.Form(in).Constant.Role == isa.Amount && f.Form(in).Constant.Value%32 == 31
	})
	if sign >= 0 && !d.isRemainder {
		p = f.withConstant(d.steps[sign], 1)
		p.sentence = fmt.Sprintf("the quotient by %d is wrong for values from %d on", d.divisor, 2*d.divisor)
	}
	return p
}
