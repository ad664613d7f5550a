package mutator

import (
	"cmp"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file finds the clause of the source that each test of the code is.

// A test is the instructions of a block that depend on one comparison in one way, or in its opposite.
type test struct {
	code     []*program.Instruction
	comparer *program.Instruction
	// guard is the test on which the comparison itself depends, in "cmp; cmpne; beq". That then has feeds.
	guard, feeds *test
	decision     *program.Decision

	// clause is what the comparison works out, or nil. agrees says that it is true when the last of code runs.
	clause *written.Clause
	agrees bool
	// covers is clause, with that of any guard.
	covers *written.Clause
	// binding is nil if only the flow of control shows the clause.
	binding                    *binding
	isGuessed, testsDifference bool
	// isValue is set for an instruction that gives a truth value by arithmetic. It passes if that is 1.
	isValue bool
}

func (t *test) last() *program.Instruction { return t.code[len(t.code)-1] }

// conditions has the tests of a function.
type conditions struct {
	*origins
	tests []*test
	// testOf has the test of each conditional instruction, and comparedFor those of each comparison.
	testOf      map[*program.Instruction]*test
	comparedFor map[*program.Instruction][]*test
	// testsIn has those of each whole condition, and wholes those conditions in the order of the code.
	testsIn   map[*written.Clause][]*test
	wholes    []*written.Clause
	coverages map[*program.Decision]*written.Clause
}

func (f *conditions) findTests() {
	f.testOf, f.comparedFor = map[*program.Instruction]*test{}, map[*program.Instruction][]*test{}
	f.testsIn, f.coverages = map[*written.Clause][]*test{}, map[*program.Decision]*written.Clause{}
	for i := range f.Instructions {
		in := &f.Instructions[i]
		needsFlags := in.Reads.Overlaps(ir.FlagSlots) && in.Governs == 0
		switch {
		case f.sites[in] == nil || in.Validity != isa.Defined:
		case f.Form(in).Cond < isa.Always && (needsFlags || f.Meaning(in).TestsItself()):
			f.addToTest(in)
		case f.computesTruth(in):
			f.tests = append(f.tests, &test{code: []*program.Instruction{in}, comparer: in, isValue: true})
		}
	}
	for i := range f.allDecisions() {
		for _, address := range f.decisions[i].Tests {
			if t := f.testOf[f.At(address)]; t != nil {
				t.decision = &f.decisions[i]
			}
		}
	}
	for _, t := range f.tests {
		if !f.Instrumentation()[t.last().Addr] {
			f.match(t)
		}
	}
	f.dropUnlikelyGuesses()
	for i := range f.decisions {
		f.matchByFlow(&f.decisions[i])
	}
	for _, t := range f.tests {
		if t.covers = t.coverage(); t.covers != nil {
			whole := t.covers.Whole()
			if f.testsIn[whole] == nil {
				f.wholes = append(f.wholes, whole)
			}
			f.testsIn[whole] = append(f.testsIn[whole], t)
		}
	}
}

// dropUnlikelyGuesses takes its clause from a conditional instruction that only looks like one for which a branch is
// known, as that which rounds a quotient does, and from a chain of comparisons that is out of the source's order.
func (f *conditions) dropUnlikelyGuesses() {
	branchesOn := map[*written.Clause]*test{}
	for _, t := range f.tests {
		if t.clause != nil && !t.isGuessed && t.last().Role == program.RoleJump {
			branchesOn[t.clause] = t
		}
	}
	for _, t := range f.tests {
		if f.endsCount(t) {
			t.binding = nil
		}
		if t.clause == nil || !t.isGuessed {
			continue
		}
		known, guard := branchesOn[t.clause], t.guard
		isBeside := known != nil && f.siteOf(t.comparer).instance == f.siteOf(known.comparer).instance
		if guard != nil && guard.clause != nil && guard.isGuessed && guard.clause.Whole() == t.clause.Whole() && !guard.clause.Precedes(t.clause) {
			t.clause, t.binding, guard.clause, guard.binding = nil, nil, nil, nil
		} else if (isBeside || slices.ContainsFunc(t.clause.Statement().Exprs, choosesInPlace)) && t.last().Role == program.RolePlain && t.feeds == nil {
			t.clause, t.binding = nil, nil
		}
	}
}

// endsCount reports whether a test for the end of a count stands for a loop's order. They agree only on some numbers.
func (f *conditions) endsCount(t *test) bool {
	compare, compares := f.comparisonAt(t.comparer)
	if !compares || t.clause == nil || t.clause.Kind != source.Loop || !t.clause.CountsByOne() || !f.Form(t.last()).Cond.Is(ir.Equal, ir.NotEqual) {
		return false
	}
	return f.stepOf(t.comparer, compare.left) != 0 || f.stepOf(t.comparer, compare.right) != 0
}

// choosesInPlace reports whether an expression is a call of which compilers make a conditional instruction.
func choosesInPlace(e *written.Expr) bool {
	return e.IsCall() && e.IsLibraryCall() && (strings.Contains(e.Callee(), "abs") || hasAnyPrefix(e.Callee(), "fmin", "fmax"))
}

// computesTruth reports whether an instruction ends a statement's arithmetic that gives 0 or 1, as a count of
// leading zeros does for `a == b`.
func (f *conditions) computesTruth(in *program.Instruction) bool {
	isValue := func(whole *written.Clause) bool { return whole.Kind == source.Other }
	if !slices.ContainsFunc(f.siteOf(in).statements, func(s *written.Statement) bool { return slices.ContainsFunc(s.Conditions, isValue) }) {
		return false
	}
	kind, amount, shifts := f.Meaning(in).Shift()
	if !f.Convention().General.Has(f.resultSlot(in)) || in.Calls() || !f.usesCarry(in) && (!shifts || kind != ir.Shr || amount != 5 && amount != 31) {
		return false
	}
	result := f.printOf(f.Values().Term(f.Values().Result(in)))
	return slices.Max(result[:]) <= 1
}

func (f *conditions) addToTest(in *program.Instruction) {
	comparer := in
	if !f.Meaning(in).TestsItself() {
		comparer = cmp.Or(f.flagSetter(in), in)
	}
	others := f.comparedFor[comparer]
	if i := slices.IndexFunc(others, func(t *test) bool { return f.Form(t.last()).Cond|1 == f.Form(in).Cond|1 }); i >= 0 && comparer != in {
		others[i].code, f.testOf[in] = append(others[i].code, in), others[i]
		return
	}
	t := &test{code: []*program.Instruction{in}, comparer: comparer}
	if guard := f.testOf[comparer]; guard != nil && comparer != in {
		t.guard, guard.feeds = guard, t
	}
	f.tests, f.testOf[in], f.comparedFor[comparer] = append(f.tests, t), t, append(others, t)
}

// coverage joins a test's clause to its guard's, if they are neighbours.
func (t *test) coverage() *written.Clause {
	switch {
	case t.guard == nil || t.clause == nil:
		return t.clause
	case t.guard.covers == nil:
		return nil
	}
	return joined([]*written.Clause{t.guard.covers, t.clause})
}

// joined returns the clause that some make together, or nil if they leave gaps.
func joined(clauses []*written.Clause) *written.Clause {
	isCovered := func(atom *written.Clause) bool {
		return slices.ContainsFunc(clauses, func(c *written.Clause) bool { return c.Contains(atom) })
	}
	outer := clauses[0]
	for outer != nil && slices.ContainsFunc(clauses, func(c *written.Clause) bool { return !outer.Contains(c) }) {
		outer = outer.Outer
	}
	if outer == nil || slices.Contains(clauses, outer) {
		return outer
	}
	touches := func(part *written.Clause) bool { return slices.ContainsFunc(part.Atoms(), isCovered) }
	first, end := slices.IndexFunc(outer.Parts, touches), len(outer.Parts)
	for !touches(outer.Parts[end-1]) {
		end--
	}
	if run := outer.Run(first, end); !slices.ContainsFunc(run.Atoms(), func(atom *written.Clause) bool { return !isCovered(atom) }) {
		return run
	}
	return nil
}

// passes returns whether the last instruction of a test runs, given that its comparison has.
func (f *conditions) passes(t *test, v *variant) term.Term {
	passes := f.condition(t, v)
	node := f.Terms.Node(passes)
	if !t.testsDifference || node.Kind != ir.Compare || isUnsigned(isa.Cond(node.Imm)) {
		return passes
	}
	return f.Terms.Compare(ir.Cond(node.Imm), f.Terms.Binary(ir.Sub, node.Args[0], node.Args[1]), f.Terms.Const(f.Terms.Node(node.Args[0]).Type, 0))
}

func (f *conditions) condition(t *test, v *variant) term.Term {
	last := t.last()
	if t.isValue {
		return f.Terms.Differ(v.result(last, f.destination(last)), f.Terms.False)
	}
	if f.Meaning(last).TestsItself() {
		if change := v.editOf(last.Addr); change != nil && change.Replacement[0].Skipped {
			return f.Terms.False
		}
		return v.at(last, cmp.Or(v.meaning(last).Test(), f.Terms.True), variantReach)
	}
	tested := f.Form(last).Cond
	for _, change := range v.edits {
		if in := f.At(change.Address); change.Class == isa.Condition && (f.testOf[in] == t || f.testOf[f.At(in.End())] == t && in.Governs > 0) {
			tested = f.Editor.Form(&change.Replacement[0]).Cond ^ (f.Form(in).Cond^f.Form(last).Cond)&1
		}
	}
	if tested >= isa.Always {
		return f.Terms.Word(uint32(ir.Truth(tested == isa.Always)))
	}
	return f.Terms.Condition(ir.Cond(tested), func(flag ir.Slot) term.Term {
		if t.guard != nil {
			return v.result(t.comparer, flag)
		}
		return v.value(f.Values().In(last, flag), variantReach)
	})
}

// A candidate is a clause that a test may be.
type candidate struct {
	clause  *written.Clause
	binding *binding
	agrees  bool
	score   int
}

// match takes the likeliest clause, if no other is as likely.
func (f *conditions) match(t *test) {
	own := f.statementsOf(t.comparer, t.last(), t.code[0])
	if f.siteOf(t.comparer).body == nil && f.siteOf(t.last()).body == nil || slices.ContainsFunc(own, isSwitch) && len(own) == 1 && own[0].Conditions == nil {
		return
	}
	compiled := f.compiledTest(t, f.passes(t, f.variantOf(nil)))
	var best candidate
	var isTied bool
	try := func(statements []*written.Statement, isOwn bool) {
		for _, clause := range testableClauses(statements) {
			for _, c := range f.bindings(clause, compiled, isOwn) {
				c.score = max(c.score+f.placement(t, clause, isOwn), 1)
				if c.score > best.score {
					best, isTied = c, false
				} else if c.score == best.score && (c.clause != best.clause || c.agrees != best.agrees) {
					takesSecond, isSettled := f.breakTie(best.clause.Tested, c.clause.Tested, t.comparer)
					if isTied = isTied || !isSettled; takesSecond {
						best = c
					}
				}
			}
		}
	}
	if try(own, true); best.clause == nil && f.optimised() {
		// A compiler tests a difference by comparing the two that it is of.
		plain := compiled
		t.testsDifference = true
		compiled = f.compiledTest(t, f.passes(t, f.variantOf(nil)))
		if try(own, true); best.clause == nil {
			t.testsDifference, compiled = false, plain
		}
	}
	if f.optimised() && best.score < scoreNamed && !t.testsDifference {
		const reach = 2
		near := appendNew(f.statementsNear(t.comparer, reach), f.statementsNear(t.code[0], reach)...)
		try(slices.DeleteFunc(near, func(s *written.Statement) bool { return slices.Contains(own, s) }), false)
	}
	if !isTied && best.clause != nil {
		t.clause, t.binding, t.agrees, t.isGuessed = best.clause, best.binding, best.agrees, best.score < scoreNamed
		f.claimed[best.clause.Tested] = t.comparer
	}
}

func isSwitch(s *written.Statement) bool { return s.Role == source.Switches }

// placement says how far the line table speaks for a clause.
func (f *conditions) placement(t *test, clause *written.Clause, isOwn bool) (score int) {
	if !isOwn {
		// Conditional instructions have the position of what they do.
		return int(ir.Truth(slices.ContainsFunc(f.statementsOf(t.code...), func(s *written.Statement) bool { return s.Parent == clause.Statement() })))
	}
	if score = 2; f.isIn(t.comparer, clause.Statement()) {
		score++
	}
	if clause.IsAt(f.siteOf(t.comparer).Position) {
		score += 2
	}
	return score + int(ir.Truth(clause.IsAt(f.siteOf(t.last()).Position)))
}

// testableClauses returns the atoms of some statements, and the neighbours that look at one value, which a
// compiler may test at once.
func testableClauses(statements []*written.Statement) (clauses []*written.Clause) {
	const longestRun = 6
	for _, s := range statements {
		for _, whole := range s.Conditions {
			for _, clause := range whole.All() {
				if clause.Parts == nil {
					clauses = append(clauses, clause)
				}
				for first := range clause.Parts {
					for end := first + 2; end <= min(len(clause.Parts), first+longestRun) && subjectOf(clause.Run(first, end)) != nil; end++ {
						clauses = append(clauses, clause.Run(first, end))
					}
				}
			}
		}
	}
	return clauses
}

// subjectOf returns the one value that all atoms of a clause compare with constants, or nil.
func subjectOf(clause *written.Clause) (subject *written.Expr) {
	for _, atom := range clause.Atoms() {
		sides := atom.Sides()
		if len(sides) != 1 {
			return nil
		}
		own := sides[0][len(sides[0])-1]
		if subject = cmp.Or(subject, own); own.Shape != subject.Shape || own.Acts() {
			return nil
		}
	}
	return subject
}

// matchByFlow gives clauses to the tests of a decision that compute something other than the source says, as
// when a loop counts another variable. It needs a test for each atom.
func (f *conditions) matchByFlow(decision *program.Decision) {
	tests, whole := f.testsOfDecision(decision), f.conditionOf(decision)
	// A chain tests no clause twice.
	for _, t := range slices.DeleteFunc(slices.Clone(tests), func(t *test) bool {
		if t.binding != nil && t.binding.isWide && len(tests) > 1 && (whole == nil || len(tests) != len(whole.Atoms())) {
			return false // it has one word of two
		}
		return !t.isGuessed || !slices.ContainsFunc(tests, func(other *test) bool { return other != t && other.clause == t.clause })
	}) {
		t.clause, t.binding = nil, nil
	}
	isOpen := func(t *test) bool { return t.clause == nil }
	if whole == nil || !slices.ContainsFunc(tests, isOpen) || len(tests) != len(whole.Atoms()) || len(tests) > 1 && len(tests) != len(whole.Parts) {
		return
	}
	atoms := whole.Atoms()
	for i, t := range tests {
		if t.clause != nil && t.clause != atoms[i] || t.guard != nil {
			return
		}
	}
	for i, t := range tests {
		switch jump := t.last(); {
		case t.clause != nil:
		case i < len(tests)-1 && jump.Role == program.RoleJump:
			settles := jump.To.PC() == decision.True || jump.To.PC() == decision.False
			t.clause, t.agrees = atoms[i], settles == whole.Deciding()
		case i == len(tests)-1 && f.knowsTrueFromFalse(decision) && f.comparesAsWritten(t, atoms[i]):
			if passes, isSettled := outcomeFor(jump, decision.ForceTrue); isSettled {
				t.clause, t.agrees = atoms[i], passes == whole.ValueFor(atoms[i], true)
			}
		}
	}
}

// comparesAsWritten is false for a test that optimised code may have for several conditions, or for none.
func (f *conditions) comparesAsWritten(t *test, atom *written.Clause) bool {
	_, compares := f.comparisonAt(t.comparer)
	closesLoop := atom.Statement().Role == source.Repeats && t.last().Role == program.RoleJump && t.last().To.PC() <= t.last().Addr
	isPlaced := f.isIn(t.comparer, atom.Statement()) || closesLoop
	return !f.optimised() || (compares || closesLoop) && isPlaced && !f.testsJoinedConstants(t.comparer)
}

// testsJoinedConstants reports whether a comparison is of a truth value, or the like, that earlier code has set.
func (f *conditions) testsJoinedConstants(comparer *program.Instruction) bool {
	for _, in := range f.windowOf(comparer)[:min(len(f.windowOf(comparer)), 2)] {
		for slot := range f.operands(in).All() {
			value := f.Values().In(in, slot)
			isVarying := func(source *program.Value) bool {
				_, isConstant := f.Values().Constant(source)
				return !isConstant
			}
			if value.From == nil && len(value.Sources()) > 1 && !slices.ContainsFunc(value.Sources(), isVarying) {
				return true
			}
		}
	}
	return false
}

// outcomeFor returns whether some overrides make an instruction run, if they settle that.
func outcomeFor(in *program.Instruction, overrides []program.Override) (passes, isSettled bool) {
	i := slices.IndexFunc(overrides, func(o program.Override) bool { return o.Addr == in.Addr && o.Target == 0 })
	return i >= 0 && overrides[i].Cond == isa.Always, i >= 0
}

func (f *conditions) testsOfDecision(decision *program.Decision) (tests []*test) {
	for _, address := range decision.Tests {
		if t := f.testOf[f.At(address)]; t != nil {
			tests = appendNew(tests, t)
		}
	}
	return tests
}

// conditionOf returns the only one of a decision's kind at its position, or nil.
func (f *conditions) conditionOf(decision *program.Decision) (found *written.Clause) {
	body := f.siteOf(f.At(decision.Entry)).body
	if body == nil || decision.Kind == source.Other || !body.Covers(decision.Position) {
		return nil
	}
	for _, s := range body.StatementsAt(decision.Position) {
		for _, whole := range s.Conditions {
			if whole.Kind == decision.Kind && found != nil {
				return nil
			} else if whole.Kind == decision.Kind {
				found = whole
			}
		}
	}
	return found
}

// steer returns the steps that make a test pass or fail.
func (f *conditions) steer(t *test, passes bool) (steps []edit.Step) {
	if t.isValue {
		return f.choreSteps("append", t.last(), isa.Chore{Kind: isa.Set, First: f.destination(t.last()), Value: uint32(ir.Truth(passes))})
	}
	for _, in := range t.code {
		forced := isa.Never
		if (f.Form(in).Cond == f.Form(t.last()).Cond) == passes {
			forced = isa.Always
		}
		steps = append(steps, f.ConditionStep(in, forced))
	}
	return steps
}
