package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

// This file reads the instructions that choose by the flags what other guests branch for: one of two values, or
// whether to compare.

// comparesIf reports whether an instruction compares if its condition holds, and gives constant flags if not.
func (f *code) comparesIf(in *program.Instruction) bool { return in.Selects && f.OnlyCompares(in) }

// withoutComparison returns the steps that leave out such a comparison, so that its tests go by its condition
// alone. passes is what the last of them then does where the comparison would have been made.
func (f *code) withoutComparison(compare *program.Instruction, tests []*program.Instruction) (steps []edit.Step, passes bool) {
	meaning, tested, alone := f.Meaning(compare), f.Form(tests[len(tests)-1]).Cond, f.Form(compare).Cond
	constantFlags := func(flag ir.Slot) term.Term { return f.Terms.Node(meaning.Get(flag)).Args[2] }
	if passes = f.Terms.Condition(ir.Cond(tested), constantFlags) == f.Terms.False; !passes {
		alone = alone.Not()
	}
	steps = []edit.Step{{Address: compare.Addr, Mutator: f.Form(compare).Skip}}
	if alone != tested {
		steps = append(steps, f.retest(tests, tested, alone)...)
	}
	return steps, passes
}

// missingComparisons leaves out each clause of those that conditional comparisons join for a test.
func (g *generator) missingComparisons(test *program.Instruction) {
	const sentence = "a part of the condition is left out"
	for compare := g.flagSetter(test); compare != nil && g.comparesIf(compare); compare = g.flagSetter(compare) {
		groups := g.testsOf(compare)
		if len(groups) != 1 {
			return
		}
		steps, _ := g.withoutComparison(compare, groups[0])
		g.add(proposal{steps: steps, sentence: sentence})
		if before := g.flagSetter(compare); before == nil || !g.comparesIf(before) {
			g.add(proposal{steps: []edit.Step{g.ConditionStep(compare, isa.Always)}, sentence: sentence})
		}
	}
}

// choices returns the two values that an instruction selects from, or nil.
func (f *code) choices(in *program.Instruction) []term.Term {
	if result := f.Terms.Node(f.Meaning(in).Result); in.Selects && result.Kind == ir.Select {
		return result.Args[1:3]
	}
	return nil
}

// mayChoose reports whether an instruction can select a register as it is.
func (f *code) mayChoose(in *program.Instruction, slot ir.Slot) bool {
	return slices.ContainsFunc(f.choices(in), func(choice term.Term) bool {
		chosen, plain := f.Terms.SlotOf(choice)
		return plain && chosen == slot
	})
}

// selectsSides reports whether an instruction takes one or the other of the two values that were compared.
func (f *code) selectsSides(compare comparison, in *program.Instruction) bool {
	meaning := f.Meaning(compare.Instruction)
	sides := f.Terms.Node(f.Values().PromotedAt(compare.Instruction, meaning.Get(ir.SlotC))).Args
	return f.choices(in) != nil && !slices.ContainsFunc(f.choices(in), func(choice term.Term) bool {
		return !slices.Contains(sides[:2], f.Values().PromotedAt(in, choice))
	})
}

// selectsAlike reports whether both values that an instruction selects from are the same where the compared register has one.
func (f *code) selectsAlike(compare comparison, in *program.Instruction, value uint32) bool {
	compared, known := f.Values().In(compare.Instruction, compare.left), true
	word := func(slot ir.Slot) uint32 {
		number, isConstant := f.Values().Number(f.Values().In(in, slot))
		if f.Values().In(in, slot) == compared {
			number, isConstant = uint64(int32(value)), true
		}
		known = known && isConstant
		return uint32(number >> (32 * ir.Truth(f.Convention().IsUpper(slot))))
	}
	var values []uint64
	for _, choice := range f.choices(in) {
		number, ok := f.Terms.Eval(choice, word)
		known, values = known && ok, append(values, number)
	}
	return known && len(values) == 2 && values[0] == values[1]
}
