package mutator

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/program"
)

// This file gives a block's values sample numbers, to see what a sequence computes.

const sampleCount = 12

// sampled is a value in a block, for each of the samples.
type sampled struct {
	// samples has the whole register.
	samples  [sampleCount]uint64
	from     *program.Instruction // nil if the block does not compute it
	operands []*sampled
	slots    []ir.Slot // of the operands
}

func (t *sampled) isConstant() bool {
	return !slices.ContainsFunc(t.samples[:], func(value uint64) bool { return value != t.samples[0] })
}

// factorTo returns the constant by which t must be multiplied to give the lower word of a product, if there is one.
func (t *sampled) factorTo(product [sampleCount]uint64) (factor int32, ok bool) {
	odd := slices.IndexFunc(t.samples[:], func(value uint64) bool { return value&1 != 0 })
	if odd < 0 || t.isConstant() {
		return 0, false
	}
	inverse := inverseOf(uint32(t.samples[odd]))
	for i, value := range t.samples {
		if uint32(value)*inverse*uint32(product[odd]) != uint32(product[i]) {
			return 0, false
		}
	}
	return int32(inverse * uint32(product[odd])), true
}

// inverseOf returns the word by which an odd one must be multiplied to give 1.
func inverseOf(odd uint32) uint32 {
	inverse := odd
	for range 4 { // each of Newton's steps doubles the bits that are right
		inverse *= 2 - odd*inverse
	}
	return inverse
}

// sources returns t and the values that it is made of, the nearest first. It does not look behind stop.
func (t *sampled) sources(stop *sampled) []*sampled {
	const most = 32
	values := []*sampled{t}
	for i := 0; i < len(values) && len(values) < most; i++ {
		for _, operand := range values[i].operands {
			if operand != stop && !slices.Contains(values, operand) {
				values = append(values, operand)
			}
		}
	}
	return values
}

// stepsAfter returns, in order, the instructions that make t out of start and constants.
func (t *sampled) stepsAfter(start *sampled) (steps []*program.Instruction) {
	for _, source := range t.sources(start) {
		if source.from != nil {
			steps = append(steps, source.from)
		}
	}
	slices.SortFunc(steps, byPlace)
	return steps
}

func byPlace(a, b *program.Instruction) int { return cmp.Compare(a.Addr, b.Addr) }

// operandIn returns the operand that a part of the meaning of t's instruction is made of.
func (t *sampled) operandIn(meaning *program.Meaning, part term.Term) *sampled {
	return t.operands[max(slices.IndexFunc(t.slots, func(slot ir.Slot) bool { return meaning.Uses(part, slot) }), 0)]
}

// A sampler evaluates the integer arithmetic of one block. All other values are random numbers of a type.
type sampler struct {
	*code
	block  int
	typ    ir.Type
	random *rand.Rand
	known  map[*program.Value]*sampled
}

func (f *code) newSampler(block int, typ ir.Type) *sampler {
	return &sampler{f, block, typ, rand.New(rand.NewPCG(1, 1)), map[*program.Value]*sampled{}}
}

// result returns what an instruction computes from varying values, or nil.
func (s *sampler) result(in *program.Instruction) *sampled {
	slot := s.destination(in)
	if _, upper := s.longProduct(in); upper != program.NoSlot {
		slot = upper
	}
	if !s.Convention().General.Has(slot) {
		return nil
	}
	if result := s.of(s.Values().Out(in, slot)); result.from == in && !result.isConstant() {
		return result
	}
	return nil
}

// follows reports whether an instruction is of those that products and quotients are made of.
func (s *sampler) follows(in *program.Instruction) bool {
	if in == nil || in.Block != s.block || in.Role != program.RolePlain || !in.IsPlain() {
		return false
	}
	// The manuals' other masks and extensions are casts, behind which a dividend starts.
	isCast := s.Form(in).Slip == "" && s.Form(in).Constant.Role == isa.NoConstant && !s.isCopy(in)
	inverts := s.Meaning(in).Is(ir.Xor)
	return s.OnlyCompares(in) && !s.IsFloating(in) || s.multipliesLong(in) || in.Selects && !s.IsFloating(in) ||
		!isCast && !inverts && s.madeOf(in, ir.Add, ir.Sub, ir.Mul, ir.And, ir.Xor, ir.Shl, ir.Shr, ir.Sar)
}

func (s *sampler) of(value *program.Value) *sampled {
	if s.known[value] == nil {
		s.known[value] = s.sample(value)
	}
	return s.known[value]
}

func (s *sampler) sample(value *program.Value) *sampled {
	result, in := &sampled{}, value.From
	number, isConstant := s.Values().Number(value)
	switch {
	case isConstant || !s.follows(in):
		for i := range result.samples {
			if result.samples[i] = number; !isConstant {
				result.samples[i] = s.draw(i)
			}
		}
		if isConstant && in != nil && in.Block == s.block {
			result.from = in
		}
		return result
	case s.isCopy(in) && !in.Conditional && value.Slot > ir.SlotV && s.Terms.Node(s.Meaning(in).Result).Type >= s.typ:
		return s.of(s.Values().In(in, s.operands(in).First()))
	}
	meaning, operands := s.Meaning(in), s.operands(in)
	if in.Conditional {
		operands = operands.Union(ir.SlotsOf(value.Slot))
	}
	for slot := range operands.All() {
		result.operands, result.slots = append(result.operands, s.of(s.Values().In(in, slot))), append(result.slots, slot)
	}
	result.from, result.samples = in, s.evaluate(in, s.Terms.Choose(meaning.Guard, meaning.Whole(value.Slot), s.Register(value.Slot)))
	return result
}

// draw gives the samples both signs in turn.
func (s *sampler) draw(index int) uint64 {
	top := uint64(s.random.Uint32()>>1 | uint32(index)<<31)
	if s.typ == ir.I64 {
		return top<<32 | uint64(s.random.Uint32())
	}
	return top
}

// evaluate gives a term of an instruction's meaning the samples of its operands.
func (s *sampler) evaluate(in *program.Instruction, local term.Term) (samples [sampleCount]uint64) {
	for i := range samples {
		samples[i], _ = s.Terms.Eval(local, func(slot ir.Slot) uint32 {
			return uint32(s.of(s.Values().In(in, slot)).samples[i] >> (32 * ir.Truth(s.Convention().IsUpper(slot))))
		})
	}
	return samples
}
