package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file goes from the faults of a condition to the code: it gives a clause one value in all its tests,
// however the compiler has split, merged or copied them.

// A lever gives a clause one value.
type lever struct {
	clause   *written.Clause
	steps    []edit.Step
	decision *program.Decision // if it forces all of that
}

// settlements returns the mutants that make each whole condition true and false, and leave out each of its parts.
// A loop that never ends tells nothing of the tests. A negated condition is wrong on every input, so
// whatever kills a forced one kills it too.
func (f *conditions) settlements() (proposals []proposal) {
	for _, whole := range f.wholes {
		for _, clause := range whole.All() {
			values := []bool{true, false}
			if clause != whole {
				values = []bool{!clause.Outer.Deciding()}
			} else if whole.Kind == source.Loop {
				values = values[1:]
			}
			for _, value := range values {
				proposals = append(proposals, f.settle(clause, value)...)
			}
		}
	}
	return proposals
}

// settle returns the copies of one fault. Each lever that is enough by itself is one, and the rest make another.
func (f *conditions) settle(clause *written.Clause, value bool) (copies []proposal) {
	levers, ok := f.leversFor(clause, value)
	if !ok || !isSettledBy(levers, clause, value) {
		return nil
	}
	change, ok := clause.Settle(value)
	if !ok {
		return nil
	}
	rest := proposal{change: &change}
	for _, l := range levers {
		if l.steps == nil {
			return nil
		}
		if isSettledBy([]lever{l}, clause, value) {
			copies = append(copies, proposal{steps: l.steps, change: &change, decision: l.decision})
			continue
		}
		if rest.steps = append(rest.steps, l.steps...); clause.Outer == nil && rest.decision == nil {
			rest.decision = l.decision
		}
	}
	if rest.steps != nil {
		copies = append(copies, rest)
	}
	return copies
}

func isSettledBy(levers []lever, clause *written.Clause, value bool) bool {
	if slices.ContainsFunc(levers, func(l lever) bool { return l.clause.Contains(clause) }) {
		return true
	}
	value = value != clause.IsNegated
	if value == clause.Deciding() {
		return slices.ContainsFunc(clause.Parts, func(part *written.Clause) bool { return isSettledBy(levers, part, value) })
	}
	return clause.Parts != nil && !slices.ContainsFunc(clause.Parts, func(part *written.Clause) bool { return !isSettledBy(levers, part, value) })
}

// leversFor fails if some test of the clause cannot be given the value.
func (f *conditions) leversFor(clause *written.Clause, value bool) (levers []lever, ok bool) {
	var forced []*program.Decision
	for _, t := range f.testsIn[clause.Whole()] {
		switch covers := f.coverageOf(t.decision); {
		case t.decision == nil && t.feeds == nil && !t.isValue, t.decision != nil && slices.Contains(forced, t.decision):
		case t.feeds != nil && t.feeds.covers == nil && clause.Contains(t.covers):
			return nil, false
		case covers != nil && clause.Contains(covers):
			forced = append(forced, t.decision)
			if l, found := f.decisionLever(t.decision, covers, clause.ValueFor(covers, value)); found && keepsActions(clause, covers) {
				levers = append(levers, l)
			}
		case clause.Contains(t.covers):
			isFed := t.feeds != nil && t.feeds.covers != nil && clause.Contains(t.feeds.covers)
			if !isFed && keepsActions(clause, t.covers) {
				levers = append(levers, lever{clause: t.covers, steps: f.steer(t, clause.ValueFor(t.covers, value) == t.agrees)})
			}
		case t.clause.Contains(clause):
			steps := f.settlePart(t, clause, value)
			if steps == nil {
				return nil, false
			}
			levers = append(levers, lever{clause: clause, steps: steps})
		}
	}
	return levers, true
}

// keepsActions reports whether forcing a part of a clause runs what the clause would: nothing after it may act.
func keepsActions(clause, part *written.Clause) bool {
	atoms, own := clause.Atoms(), part.Atoms()
	return !slices.ContainsFunc(atoms[slices.Index(atoms, own[len(own)-1])+1:], (*written.Clause).Acts)
}

// coverageOf returns the clause that the tests of a decision make, or nil.
func (f *conditions) coverageOf(decision *program.Decision) *written.Clause {
	if decision == nil || f.tests == nil {
		return nil
	}
	covers, known := f.coverages[decision]
	if !known {
		var clauses []*written.Clause
		for _, t := range f.testsOfDecision(decision) {
			if t.covers != nil && t.feeds == nil { // without a guard's comparison, the next test has other flags
				clauses = append(clauses, t.covers)
			}
		}
		switch whole := f.conditionOf(decision); {
		case len(clauses) == len(f.testsOfDecision(decision)) && clauses != nil:
			covers = joined(clauses)
		case clauses != nil && !f.optimised() && clauses[0].Whole() == whole, whole != nil && !f.optimised() && f.comparesTwoWords(whole):
			covers = whole
		}
		f.coverages[decision] = covers
	}
	return covers
}

func (f *code) comparesTwoWords(clause *written.Clause) bool {
	return clause.Parts == nil && slices.ContainsFunc(clause.Sides(), func(side []*written.Expr) bool { return f.isWide(side[0].Type) })
}

// decisionLever goes by the test that has the last word.
func (f *conditions) decisionLever(decision *program.Decision, covers *written.Clause, value bool) (lever, bool) {
	for _, t := range f.testsOfDecision(decision) {
		forTrue, isSettled := outcomeFor(t.last(), decision.ForceTrue)
		forFalse, isAlsoSettled := outcomeFor(t.last(), decision.ForceFalse)
		if t.covers == nil || !isSettled || !isAlsoSettled || forTrue == forFalse {
			continue
		}
		passes := covers.ValueFor(t.covers, value) == t.agrees
		return lever{covers, f.forcingSteps(decision, passes == forTrue), decision}, true
	}
	if covers.Outer == nil && f.knowsTrueFromFalse(decision) {
		return lever{covers, f.forcingSteps(decision, value), decision}, true
	}
	return lever{}, false
}

// settlePart gives a value to a clause that a test works out together with others, or returns nil.
func (f *conditions) settlePart(t *test, clause *written.Clause, value bool) []edit.Step {
	if t.guard != nil && clause.Contains(t.clause) && f.comparesIf(t.comparer) {
		steps, passes := f.withoutComparison(t.comparer, t.code)
		if len(f.comparedFor[t.comparer]) > 1 || passes != (clause.ValueFor(t.clause, value) == t.agrees) {
			return nil
		}
		return steps
	}
	if t.guard != nil && clause.Contains(t.clause) { // without this comparison, the flags are those of the one before
		tested, before := f.Form(t.last()).Cond, f.Form(t.guard.last()).Cond
		if tested|1 == before|1 && (tested == before) == (t.agrees == t.guard.agrees) {
			return []edit.Step{f.ConditionStep(t.comparer, isa.Never)}
		}
		return nil
	}
	fault := written.Fault{Expr: clause.Expr, Kind: written.Settled}
	if value {
		fault.Number = 1
	}
	return f.firstWith(t, fault, f.rangeEdits(t))
}

// firstWith returns the first of some mutants that gives a test a fault, or nil.
func (f *conditions) firstWith(t *test, fault written.Fault, candidates [][]edit.Step) []edit.Step {
	for _, steps := range candidates {
		if steps == nil {
			continue
		}
		if mutant, failure := f.Build(steps); failure == nil && f.hasFault(t, f.editedTest(t, f.variantOf(mutant.Edits)), fault) {
			return steps
		}
	}
	return nil
}

func (f *conditions) editedTest(t *test, v *variant) *compiledTest {
	return f.compiledTest(t, f.passes(t, v))
}

func (f *conditions) hasFault(t *test, edited *compiledTest, fault written.Fault) bool {
	if t.binding == nil || t.binding.isShifted && fault.Kind != written.MovedLimit {
		return false
	}
	agrees, isSame := f.compareTruth(t.binding, t.clause, edited, fault)
	return isSame && agrees == t.agrees
}

var signedOf = map[isa.Cond]isa.Cond{isa.Cond(ir.AboveOrEqual): isa.Cond(ir.GreaterOrEqual), isa.Cond(ir.Above): isa.Cond(ir.Greater)}

// rangeEdits returns changes to the ends of a range, which a compiler tests by taking away the lower end
// and comparing what is left. Which of them is what fault is for hasFault to say.
func (f *conditions) rangeEdits(t *test) (candidates [][]edit.Step) {
	compare, compares := f.comparisonAt(t.comparer)
	if !compares || compare.floating {
		return nil
	}
	limit := func(to uint32) []edit.Step { return f.moveLimit(t.comparer, to) }
	turned := func(tested isa.Cond) isa.Cond { return tested }
	if !compare.immediate { // the limit has a register, on either side
		if _, isLeft := f.constantIn(t.comparer, compare.left); isLeft {
			compare.left, compare.right, turned = compare.right, compare.left, isa.Cond.Swapped
		}
		setter := f.definition(t.comparer, compare.right)
		if setter == nil || compare.left == program.NoSlot || len(f.users(setter)) != 1 || f.operands(setter).Len() > 0 {
			return nil
		}
		if compare.limit, compares = f.constantFrom(setter); !compares {
			return nil
		}
		limit = func(to uint32) []edit.Step { return f.withConstant(setter, to).steps }
	}
	for _, in := range f.windowOf(t.comparer)[1:min(len(f.windowOf(t.comparer)), 3)] {
		constant := f.Form(in).Constant
		if constant.Role != isa.Addend || len(f.users(in)) != 1 || limit(0) == nil || f.mayBeReturned(in, t.comparer) {
			continue
		}
		lower, direction := -constant.Value, ^uint32(0)
		if constant.Negated {
			lower, direction = constant.Value, 1
		}
		for _, step := range []uint32{1, ^uint32(0), -lower} {
			candidates = append(candidates, append(limit(compare.limit-step), f.withConstant(in, constant.Value+step*direction).steps...))
		}
		candidates = append(candidates, limit(0xff-lower), limit(0xffff-lower))
		if tested := f.Form(t.last()).Cond; isUnsigned(tested) { // one end alone, of a signed value
			plain, signed := f.withConstant(in, 0).steps, signedOf[tested&^1]|tested&1
			isWithin := turned(tested).Is(ir.Below, ir.BelowOrEqual)
			fromLower := map[bool]isa.Cond{false: isa.Cond(ir.Less), true: isa.Cond(ir.GreaterOrEqual)}[isWithin]
			candidates = append(candidates,
				slices.Concat(limit(compare.limit+lower), plain, f.retest(t.code, tested, signed)),
				slices.Concat(limit(lower), plain, f.retest(t.code, tested, turned(fromLower))))
		}
	}
	// Where other code uses the difference too, it changes for the comparison alone.
	for _, step := range []uint32{1, ^uint32(0)} {
		if steps := f.withAdded(t.comparer, compare.left, step); steps != nil && limit(0) != nil {
			candidates = append(candidates, append(steps, limit(compare.limit+step)...))
		}
	}
	return candidates
}

// mayBeReturned reports whether what an instruction gives outlives its last use, in the register for a result.
func (f *code) mayBeReturned(in, user *program.Instruction) bool {
	slot := f.destination(in)
	return slot == f.Convention().Results[0] && user.LiveOut.Has(slot) && !user.Writes.Has(slot)
}

// faultOfTest finds the fault of its clause that some edits give a test.
func (f *conditions) faultOfTest(t *test, v *variant) (written.Change, bool) {
	if t.binding == nil {
		return written.Change{}, false
	}
	edited := f.editedTest(t, v)
	for _, fault := range f.faultsIn(t, edited.constants, v.edits[0].Class, f.At(f.Owner(v.edits[0].Address))) {
		if !f.hasFault(t, edited, fault) {
			continue
		}
		if fault.Kind == written.Settled {
			change := settledChange(fault.Expr.Clause, fault.Number != 0)
			if change == nil || change.IsEndless {
				break
			}
			return *change, true
		}
		if side := t.binding.sideOf(fault.Expr); side != nil && fault.Kind == written.OtherNumber {
			return fault.Expr.OtherNumber(int64(int32(side.offset)), fault.Number)
		}
		return fault.Change()
	}
	return written.Change{}, false
}

func (b *binding) sideOf(e *written.Expr) *pairing {
	for i := range b.sides {
		if b.sides[i].leaf == e {
			return &b.sides[i]
		}
	}
	return nil
}

// faultsIn lists those of a test's clause, the likeliest first. hints are the constants of the changed code.
func (f *conditions) faultsIn(t *test, hints []uint32, class isa.Class, changed *program.Instruction) (faults []written.Fault) {
	var others []written.Fault
	for _, atom := range t.clause.Atoms() {
		faults = append(faults, atom.Tested.BoundaryFaults()...)
		if isMask(atom.Tested) && f.Meaning(changed).Is(ir.And) {
			// `x | 4` for `x & 4` is only another way to settle it.
			others = append(others, written.Fault{Expr: atom.Expr, Kind: written.Settled}, written.Fault{Expr: atom.Expr, Kind: written.Settled, Number: 1})
		}
		var visit func(e *written.Expr)
		visit = func(e *written.Expr) {
			switch side := t.binding.sideOf(e); {
			case e.IsKnown && !e.Type.Is(objfile.TypeFloat):
				others = append(others, numberFaults(e, e.Number, hints)...)
			case side != nil && e.IsFixed:
				others = append(others, numberFaults(e, int64(int32(side.offset)), hints)...)
			case side == nil:
				if class == isa.Operator {
					others = append(others, e.OperatorFaults()...)
				}
				for _, part := range e.Parts {
					visit(part)
				}
			}
		}
		visit(atom.Tested)
	}
	if class == isa.Operator {
		return others
	}
	return append(faults, others...)
}

// forcedChange words a forced decision that is no more than a clause with one value.
func (f *conditions) forcedChange(decision *program.Decision, outcome bool) *written.Change {
	covers := f.coverageOf(decision)
	if covers == nil {
		return nil
	}
	l, found := f.decisionLever(decision, covers, true)
	if !found {
		return nil
	}
	return settledChange(covers, slices.Equal(l.steps, f.forcingSteps(decision, outcome)))
}

// settledChange words a clause with one value as the widest that then has one, or returns nil.
func settledChange(clause *written.Clause, value bool) *written.Change {
	if clause, value = clause.Widest(value); clause.Expr != nil {
		if change, ok := clause.Settle(value); ok {
			return &change
		}
	}
	return nil
}

// isMask reports whether a test is of some constant bits of a value.
func isMask(tested *written.Expr) bool {
	if tested.Compares() {
		tested = tested.Parts[0]
	}
	return tested.Is(source.Binary, "&") && tested.Parts[1].IsFixed && tested.Parts[0].Operator() == ""
}
