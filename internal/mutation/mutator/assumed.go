package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// Once a register has been found equal to a constant, an optimiser takes it for that constant: "if (!p) return 0"
// returns p. A mutant that forces that way must give the register the constant, to do what the source would.

// keepAssumptions adds such steps to a mutant that gives a clause one value. Its id stays.
func (g *generator) keepAssumptions(m *mutation.Mutant, p *proposal) {
	if !g.optimised() || p.change == nil || !p.change.IsSettled {
		return
	}
	var tests []*test
	var more []edit.Step
	for i := range m.Edits {
		in := g.At(m.Edits[i].Address)
		if t := g.testOf[in]; t != nil && !slices.Contains(tests, t) && g.forcesEquality(in, &m.Edits[i]) {
			tests, more = append(tests, t), append(more, g.assumedBy(t, p.change)...)
		}
	}
	if more == nil {
		return
	}
	if whole, failure := g.Build(slices.Concat(p.steps, more)); failure == nil {
		m.Edits, g.keptIDs[whole.ID] = whole.Edits, m.ID
	}
}

// forcesEquality reports whether an edit has an instruction act as if its test had found two values equal.
func (f *code) forcesEquality(in *program.Instruction, change *mutation.Edit) bool {
	if change.Class != isa.Condition || len(change.Replacement) != 1 {
		return false
	}
	if change.Replacement[0].Skipped {
		return f.Form(in).Cond.Is(ir.NotEqual)
	}
	return f.Form(in).Cond.Is(ir.Equal) && f.Editor.Form(&change.Replacement[0]).Cond == isa.Always
}

// assumedBy returns the steps that set the registers which stand for a constant after a test for it.
func (g *generator) assumedBy(t *test, change *written.Change) (steps []edit.Step) {
	compared, number, ok := g.comparedWithConstant(t)
	if !ok || t.clause == nil || t.clause.Tested == nil || t.guard != nil || t.feeds != nil {
		return nil
	}
	first := t.code[0]
	if before, _ := g.around(first); len(before) > 0 && before[len(before)-1].Governs > 0 {
		first = &before[len(before)-1]
	}
	// The difference by which a compiler compares is no value of the source's.
	isPlain := t.clause.Tested.Compares() && !t.clause.Tested.Has(func(e *written.Expr) bool { return e.Operator() != "" })
	isDifference := isPlain && t.clause.Whole().Kind == source.Other && compared.From == t.comparer && g.Meaning(t.comparer).Is(ir.Sub)
	if !isDifference && !g.isSpent(t.clause, change) {
		return nil
	}
	for slot := range g.Convention().Firsts(g.liveIfEqual(t).Intersect(g.Convention().General)).All() {
		value := g.Values().In(first, slot)
		if g.Values().Term(value) == g.Values().Term(compared) && (isDifference || g.standsForConstant(value, t)) {
			steps = append(steps, g.choreSteps("insert", first, isa.Chore{Kind: isa.Set, First: slot, Value: number})...)
		}
	}
	return steps
}

func (f *code) comparedWithConstant(t *test) (compared *program.Value, number uint32, ok bool) {
	if slot := f.destination(t.comparer); f.Convention().General.Has(slot) && !f.Meaning(t.comparer).TestsItself() {
		return f.Values().Result(t.comparer), 0, true // the flags tell whether its result is 0
	}
	compare, compares := f.comparisonAt(t.comparer)
	if !compares || !compare.immediate || compare.left == program.NoSlot {
		return nil, 0, false
	}
	return f.Values().In(t.comparer, compare.left), compare.limit, true
}

// liveIfEqual returns the registers whose values before a test are still needed once it has found equality.
func (f *code) liveIfEqual(t *test) ir.SlotSet {
	last := t.last()
	live := last.LiveOut
	switch isTaken := f.Form(last).Cond.Is(ir.Equal); {
	case last.Role == program.RoleJump && isTaken && f.At(last.To.PC()) != nil:
		live = f.At(last.To.PC()).LiveIn
	case last.Role == program.RoleReturn && isTaken:
		live = f.LiveAtReturn()
	case last.Role != program.RolePlain && !isTaken && f.At(last.End()) != nil:
		live = f.At(last.End()).LiveIn
	}
	for _, in := range slices.Backward(t.code) {
		if in.Role == program.RolePlain && f.Form(in).Cond.Is(ir.Equal) {
			live = live.Without(in.Writes).Union(in.Reads)
		}
	}
	return live
}

// isSpent reports whether the source makes no more use of what a clause compares, once it has its forced value.
func (f *origins) isSpent(atom *written.Clause, change *written.Change) bool {
	sides, s := atom.Sides(), atom.Statement()
	if len(sides) != 1 || s.Body.IsRust {
		return false
	}
	subject := sides[0][len(sides[0])-1]
	if subject.IsCall() {
		return true
	}
	isInlined := s.Body.Subprogram.Declared() != f.scope.Bodies[0].Declared()
	if subject.Assigns() || isInlined && subject.IsLocal() || !atom.Whole().Branches() {
		return false
	}
	ways := s.Ways(true, false)
	if change.Expr.Clause == atom.Whole() {
		ways = s.Ways(change.Value)
	}
	_, gates := s.Body.Onward(ways, len(s.Body.Statements), func(other *written.Statement) bool { return other.Reads(subject) || other.Writes(subject) })
	return !slices.ContainsFunc(gates, func(gate *written.Statement) bool { return gate.Reads(subject) })
}

// standsForConstant reports whether what uses a compared value after its test takes it for the constant.
func (g *generator) standsForConstant(value *program.Value, t *test) bool {
	result := g.scope.Bodies[0].Result()
	isReturned := value.Slot == g.Convention().Results[0] && result != nil && !result.Is(objfile.TypeVoid, objfile.TypeFloat)
	return isReturned || slices.ContainsFunc(g.Values().Users(value), func(user *program.Instruction) bool {
		isLater := user.Block != t.comparer.Block || user.Addr > t.last().Addr
		return isLater && (g.isCopy(user) || user.Stored > 0 && !g.Meaning(user).Addresses(value.Slot))
	})
}
