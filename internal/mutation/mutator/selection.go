package mutator

import (
	"fmt"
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

// conditionalComparisons returns those that a test depends on, the last first.
func (f *code) conditionalComparisons(test *program.Instruction) (chain []*program.Instruction) {
	for compare := f.flagSetter(test); compare != nil && f.comparesIf(compare); compare = f.flagSetter(compare) {
		chain = append(chain, compare)
	}
	return chain
}

// constantFlags returns those that such an instruction gives where it does not compare.
func (f *code) constantFlags(compare *program.Instruction) (flags ir.Flags) {
	for slot := range ir.FlagSlots.All() {
		if f.Terms.Node(f.Meaning(compare).Get(slot)).Args[2] == f.Terms.True {
			flags |= ir.FlagN << (8 * slot)
		}
	}
	return flags
}

// keepingConstantOutcome adds to the steps that change a test's condition one that gives such an instruction
// other constant flags, if the test would otherwise read those differently. It returns nil if none will do.
func (f *code) keepingConstantOutcome(steps []edit.Step, compare *program.Instruction, tested, moved isa.Cond) []edit.Step {
	old := f.constantFlags(compare)
	keepsOutcomes := func(flags ir.Flags) bool {
		return ir.Cond(moved).Holds(flags) == ir.Cond(tested).Holds(old) && !slices.ContainsFunc(f.testsOf(compare), func(tests []*program.Instruction) bool {
			other := f.Form(tests[0]).Cond
			return other|1 != tested|1 && ir.Cond(other).Holds(flags) != ir.Cond(other).Holds(old)
		})
	}
	if keepsOutcomes(old) {
		return steps
	}
	for nzcv := range ir.Flags(16) {
		if keepsOutcomes(nzcv>>3*ir.FlagN | nzcv>>2&1*ir.FlagZ | nzcv>>1&1*ir.FlagC | nzcv&1*ir.FlagV) {
			return append(steps, edit.Step{Address: compare.Addr, Mutator: fmt.Sprint("NZCV->", uint32(nzcv))})
		}
	}
	return nil
}

// withoutComparison returns the steps that leave out such a comparison, so that its tests go by its condition
// alone. passes is what the last of them then does where the comparison would have been made.
func (f *code) withoutComparison(compare *program.Instruction, tests []*program.Instruction) (steps []edit.Step, passes bool) {
	tested, alone := f.Form(tests[len(tests)-1]).Cond, f.Form(compare).Cond
	if passes = !ir.Cond(tested).Holds(f.constantFlags(compare)); !passes {
		alone = alone.Not()
	}
	steps = []edit.Step{{Address: compare.Addr, Mutator: f.Form(compare).Skip}}
	if alone != tested {
		steps = append(steps, f.withCondition(tests, tested, alone)...)
	}
	return steps, passes
}

// missingComparisons leaves out each clause of those that conditional comparisons join for a test.
func (g *generator) missingComparisons(test *program.Instruction) {
	const sentence = "a part of the condition is left out"
	chain := g.conditionalComparisons(test)
	for i, compare := range chain {
		groups := g.testsOf(compare)
		if len(groups) != 1 {
			return
		}
		steps, _ := g.withoutComparison(compare, groups[0])
		g.add(proposal{steps: steps, sentence: sentence})
		if i == len(chain)-1 {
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

// changedChoice returns the one of those values that an edit of the instruction's operation has changed, before and after.
func (f *printer) changedChoice(in *program.Instruction, v *variant) (before, after term.Term, ok bool) {
	if change := v.editOf(in.Addr); change == nil || change.Class != isa.Operator || f.choices(in) == nil {
		return 0, 0, false
	}
	edited := f.Terms.Node(v.meaning(in).Result)
	for i, choice := range f.choices(in) {
		if edited.Kind == ir.Select && edited.Args[1+i] != choice {
			return f.Values().At(in, choice), f.Values().At(in, edited.Args[1+i]), true
		}
	}
	return 0, 0, false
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
