package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

const whenEqual = "the compiled comparison goes the other way when its sides are equal"

// wrongComparison moves the boundary of an ordered comparison by one: each way, if it is with a constant.
func (g *generator) wrongComparison(in *program.Instruction) {
	compare, compares := g.comparisonAt(in)
	if !compares || !compare.floating && g.testsRemainder(compare) {
		return
	}
	for _, tests := range g.testsOf(in) {
		last := tests[len(tests)-1]
		tested := g.Form(last).Cond
		moved, ordered := tested.Boundary(compare.floating)
		if ordered && !g.isPlumbing(last) {
			g.moveBoundary(compare, tests, tested, moved)
		}
	}
}

func (g *generator) moveBoundary(compare comparison, tests []*program.Instruction, tested, moved isa.Cond) {
	in, last := compare.Instruction, tests[len(tests)-1]
	// In "cmp; cmple; beq" one condition serves two comparisons, so only a constant can move one boundary.
	chained := in != last && (in.Conditional || slices.ContainsFunc(tests, func(test *program.Instruction) bool {
		return g.OnlyCompares(test) && test.Conditional && !g.IsFloating(test)
	}))
	guarded, unsigned, above := g.guardedBy(tests), isUnsigned(tested), isAbove(tested)
	propose := func(steps []edit.Step, value uint32) {
		g.add(proposal{steps: steps, sentence: "the compiled comparison goes the other way at " + isa.Readable(value)})
	}
	if !compare.immediate {
		limit, isConstant := g.constantIn(in, compare.right)
		if !isConstant {
			limit, isConstant = g.constantIn(in, compare.left)
		}
		switch {
		case chained || g.picksASide(compare, guarded):
		case isConstant && compare.right != program.NoSlot && !compare.floating:
			propose(g.retest(tests, tested, moved), limit)
		default:
			g.add(proposal{steps: g.retest(tests, tested, moved), sentence: whenEqual})
		}
		return
	}
	limit := compare.limit
	beyond := limit + 1 // the value on the other side of the boundary
	if above {
		beyond = limit - 1
	}
	// A value that changes sides makes no difference if a clamp sets it to itself. Nor is it of
	// interest to make an unsigned comparison always true or always false.
	matters := func(value uint32) bool { return (!unsigned || value != 0) && !g.clampsTo(compare, guarded, value) }
	if matters(limit) && chained {
		propose(g.moveLimit(in, 2*limit-beyond), limit)
	} else if matters(limit) {
		propose(g.retest(tests, tested, moved), limit)
	}
	if matters(beyond) && (!unsigned || limit != 0 || !above) {
		propose(g.moveLimit(in, beyond), beyond)
	}
}

// moveLimit returns no step for a subtraction whose result would change too.
func (f *code) moveLimit(compare *program.Instruction, to uint32) []edit.Step {
	constant := f.Form(compare).Constant
	if constant.Role == isa.Addend && !compare.LiveOut.Has(f.destination(compare)) {
		constant.Negated = !constant.Negated
	} else if constant.Role != isa.Limit {
		return nil
	}
	if constant.Negated {
		to = -to
	}
	return f.withConstant(compare, to).steps
}

// retest makes tests test moved where they tested tested, for the same comparison.
func (f *code) retest(tests []*program.Instruction, tested, moved isa.Cond) []edit.Step {
	steps := f.withCondition(tests, tested, moved)
	if compare := f.flagSetter(tests[0]); compare != nil && f.comparesIf(compare) {
		return f.keepingConstantOutcome(steps, compare, tested, moved)
	}
	return steps
}

// withCondition changes no more than the tests. Where one instruction gives just them their
// conditions, that one is changed, which unlike a change to those it governs can be patched into a file.
func (f *code) withCondition(tests []*program.Instruction, tested, moved isa.Cond) (steps []edit.Step) {
	for len(tests) > 0 {
		changed, count := tests[0], 1
		if before, _ := f.around(changed); len(before) > 0 {
			if previous := &before[len(before)-1]; previous.Governs > 0 && int(previous.Governs) <= len(tests) {
				changed, count = previous, int(previous.Governs)
			}
		}
		if f.Form(changed).Cond == tested {
			steps = append(steps, f.ConditionStep(changed, moved))
		} else {
			steps = append(steps, f.ConditionStep(changed, moved.Not()))
		}
		tests = tests[count:]
	}
	return steps
}

// guardedBy returns the instructions that a condition turns on and off: its tests themselves, or the
// few that a branch or a return skips.
func (f *code) guardedBy(tests []*program.Instruction) []*program.Instruction {
	exit := tests[0]
	if len(tests) > 1 || exit.Role == program.RolePlain {
		return tests
	}
	var skipped []*program.Instruction
	for in := f.At(exit.End()); in != nil && len(skipped) <= 3; in = f.At(in.End()) {
		if exit.Role == program.RoleReturn && in.Role == program.RoleReturn {
			return skipped
		}
		if skipped = append(skipped, in); leadsTo(exit, in.End()) {
			return skipped
		}
	}
	return nil
}

// picksASide reports whether guarded code only chooses one of the two registers that were compared, as a
// minimum or maximum does. Where they are equal it does not matter which.
func (f *code) picksASide(compare comparison, guarded []*program.Instruction) bool {
	if len(guarded) == 1 && guarded[0].Selects {
		return f.selectsSides(compare, guarded[0]) && !compare.floating
	}
	isSide := func(slot ir.Slot) bool { return slot == compare.left || slot == compare.right }
	for _, in := range guarded {
		if source, _ := f.Meaning(in).Copies(); !f.isCopy(in) || !isSide(source) || f.destination(in) != f.destination(guarded[0]) {
			return false
		}
	}
	return len(guarded) > 1 || len(guarded) == 1 && isSide(f.destination(guarded[0]))
}

// clampsTo reports whether guarded code only sets what was compared to value or, for 0, negates it.
func (f *code) clampsTo(compare comparison, guarded []*program.Instruction, value uint32) bool {
	if len(guarded) == 1 && guarded[0].Selects {
		return f.selectsAlike(compare, guarded[0], value)
	}
	values, loaded := f.Values(), f.definition(compare.Instruction, compare.left)
	isVariable := func(in *program.Instruction) bool {
		if loaded == nil || loaded.Loaded != in.Loaded+in.Stored || !in.Accesses() {
			return false
		}
		return f.Meaning(in).Access().Address == f.Meaning(loaded).Access().Address
	}
	// These are the values that equal the compared one, in the run in which that is value.
	equal := map[*program.Value]bool{values.In(compare.Instruction, compare.left): true}
	assigned := false
	for _, in := range guarded {
		meaning := f.Meaning(in)
		operand, result := values.In(in, f.operands(in).First()), meaning.Result
		constant, isConstant := f.Terms.Constant(result)
		negates := meaning.Is(ir.Sub) && f.Terms.Node(result).Args[0] == f.Terms.False && f.Terms.Kind(f.Terms.Node(result).Args[1]) == ir.Get
		switch {
		case in.Stored > 0:
			stored, _ := f.Terms.SlotOf(meaning.Access().Value)
			if !isVariable(in) || !equal[values.In(in, stored)] {
				return false
			}
			assigned = true
			continue
		case isVariable(in):
		case isConstant && uint32(constant) == value, (f.isCopy(in) || negates && value == 0) && equal[operand]:
			assigned = assigned || equal[values.In(in, meaning.Destination)]
		default:
			return false
		}
		equal[values.Result(in)] = true
	}
	return assigned
}
