package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// A mutant can be just what a fault of the source does at one place, and still not be that fault: the optimiser
// may have built on the statement elsewhere, or let others share its code. Such a mutant has no diff, and says why.

const (
	sharesCode = ", in code that another statement may share"
	hasCopies  = ", though not in all the code that the optimiser has made of it"
	isReliedOn = ", while later code still relies on what was written"
)

// caveatOf returns the end of such a mutant's sentence, or "".
func (g *generator) caveatOf(m *mutation.Mutant, change *written.Change) string {
	in, e := g.At(g.Owner(m.Edits[0].Address)), change.Expr
	switch {
	case !g.optimised() || in == nil:
		return ""
	case change.IsSettled:
		return g.caveatOfClause(m, change)
	case e.Orders() && in.Calls(): // every test of the library's answer has the change
		return ""
	case e.Orders():
		return g.caveatOfBoundary(change)
	case e.IsFixed && e.Statement.Role == source.Returns && g.isSharedResult(e, in):
		return sharesCode
	case e.Assigns() && e.Operator() != "" && in.Stored == 0 && g.hasIdleTwin(e):
		return sharesCode
	case g.hasFewerCopies(change), e.Kind == source.Step && g.isOnlyPeeled(change):
		return hasCopies
	case g.isFoldedOnward(e, in), g.hasDerivedConstant(e.Statement, in):
		return isReliedOn
	case e.Assigns() && in.Stored > 0:
		return g.caveatOfStore(e, in)
	case e.IsFixed:
		return g.caveatOfConstant(e, in)
	}
	return ""
}

func (g *generator) caveatOfBoundary(change *written.Change) string {
	clause := change.Expr.Clause
	whole := clause.Whole()
	missesOne := slices.ContainsFunc(g.testsIn[whole], func(t *test) bool {
		return t.clause.Contains(clause) && !g.movedIn[movedIn{t, change.Sentence}]
	})
	if missesOne || g.hasStrayTest(whole) || whole.Kind == source.Loop && g.isInRewrittenLoop(whole.Statement()) {
		return hasCopies
	}
	return ""
}

func (g *generator) caveatOfConstant(constant *written.Expr, in *program.Instruction) string {
	e, _ := constant.Consumer()
	if e == nil || !e.Assigns() || e.Operator() != "" {
		return ""
	}
	stores := []*program.Instruction{in}
	if in.Stored == 0 {
		stores = g.users(in)
	}
	for _, store := range stores {
		if slices.Contains(g.storesFor(e), store) && g.isForwarded(e, store) {
			return isReliedOn
		}
	}
	if e.Parts[0].IsLocal() && g.startsFoldedLoop(e) {
		return isReliedOn
	}
	if g.isCopiedToOthers(constant, in) {
		return sharesCode
	}
	return ""
}

func (g *generator) caveatOfClause(m *mutation.Mutant, change *written.Change) string {
	clause, value, whole := change.Expr.Clause, change.Value, change.Expr.Clause.Whole()
	var isOpen, isShown bool
	if clause == whole {
		isOpen, isShown = g.staysOpen(change)
	}
	hasTest := func(fits func(*test) bool) bool {
		return slices.ContainsFunc(g.testsIn[whole], func(t *test) bool { return clause.Contains(t.clause) && fits(t) })
	}
	switch {
	case !isShown && clause == whole && g.hasStrayTest(whole), isOpen:
		return hasCopies
	case clause == whole && g.skipsNextTest(whole, value), g.skipsRelatedTest(m, clause, value),
		clause == whole && value && hasTest(g.isOutOfOrder),
		hasTest(func(t *test) bool { return g.keepsCompared(t, clause.ValueFor(t.clause, value)) }):
		return isReliedOn
	case hasTest(g.isSharedTest):
		return sharesCode
	}
	return ""
}

// keepsCompared reports whether a test for equality, with a value for its clause, leaves what it has compared
// where the constant that this equals should go.
func (g *generator) keepsCompared(t *test, value bool) bool {
	in := t.last()
	if len(t.code) > 1 || t.isValue || value == t.agrees || !g.Form(in).Cond.Is(ir.NotEqual) || !g.startsConstant(in) {
		return false
	}
	kept := g.Values().In(in, g.destination(in))
	isTruth := t.clause.Whole().Kind == source.Other
	return kept.From == t.comparer || isTruth && kept == g.Values().In(t.comparer, g.destination(in)) && t.comparer.Reads.Has(g.destination(in))
}

// hasStrayTest reports whether a condition's statement has a branch that is no known clause.
func (g *generator) hasStrayTest(whole *written.Clause) bool {
	if g.strays == nil {
		g.strays = map[*written.Statement]bool{}
		for _, t := range g.tests {
			if t.clause != nil || t.decision == nil || t.last().Role != program.RoleJump || g.testsJoinedConstants(t.comparer) {
				continue
			}
			for _, s := range g.siteOf(t.last()).statements {
				isOnly := len(g.siteOf(t.last()).statements) == 1 && g.isIn(t.comparer, s)
				// A loop that is unrolled counts its turns ahead.
				g.strays[s] = g.strays[s] || isOnly || s.Role == source.Repeats && s.Body.Tokens[s.Keyword].Text == "for" && s.Body.Site(s.Keyword) == g.siteOf(t.last()).Position
			}
		}
	}
	return whole.Kind != source.Other && g.strays[whole.Statement()]
}

// isSharedTest reports whether several ways lead to a test, and a clause of the same words nearby has none.
func (g *generator) isSharedTest(t *test) bool {
	tested, s := t.clause.Tested, t.clause.Statement()
	if tested == nil || s.Role == source.Repeats || len(g.Blocks[t.comparer.Block].Predecessors) < 2 {
		return false
	}
	const reach = 24
	return slices.ContainsFunc(neighboursOf(s, reach), func(other *written.Statement) bool {
		return other.Has(func(e *written.Expr) bool {
			return e.Shape == tested.Shape && e.Clause != nil && g.testsIn[e.Clause.Whole()] != nil && !g.isSettled[e.Place()]
		})
	})
}

func neighboursOf(s *written.Statement, reach int) []*written.Statement {
	all := s.Body.Statements
	return all[max(s.Index-reach, 0):min(s.Index+reach+1, len(all))]
}

// skipsNextTest reports whether a condition's way for a value goes past the next condition, which looks at the same,
// or to a test of it that is right only for what this one has let through.
func (g *generator) skipsNextTest(whole *written.Clause, value bool) bool {
	next := whole.Next(value)
	if next == nil || whole.Tested == nil || subjectOf(whole) == nil || isMask(whole.Tested) {
		return false
	}
	first := next.Atoms()[0]
	if subject := subjectOf(first); subject == nil || subject.Shape != subjectOf(whole).Shape {
		return false
	}
	knowsSign := func(t *test) bool {
		isSigned := t.clause.Parts == nil && subjectOf(first).Type.Is(objfile.TypeSigned)
		return t.binding == nil || t.binding.isLoose || isSigned && isUnsigned(g.Form(t.last()).Cond)
	}
	if g.testsIn[next] == nil || slices.ContainsFunc(g.testsIn[next], knowsSign) {
		return true
	}
	return (value || whole.Kind == source.Loop) && slices.ContainsFunc(g.testsIn[whole], func(t *test) bool {
		jump := t.last()
		to := jump.End()
		if t.agrees == value {
			to = jump.To.PC()
		}
		return jump.Role == program.RoleJump && g.At(to) != nil && !g.comesToTestOf(g.At(to).Block, next)
	})
}

// comesToTestOf follows a block for as long as there is only one way on.
func (g *generator) comesToTestOf(block int, whole *written.Clause) bool {
	const longest = 4
	for range longest {
		if slices.ContainsFunc(g.testsIn[whole], func(t *test) bool { return t.last().Block == block }) {
			return true
		}
		if len(g.Blocks[block].Successors) != 1 {
			break
		}
		block = g.Blocks[block].Successors[0].To
	}
	return false
}

func (g *generator) caveatOfStore(e *written.Expr, store *program.Instruction) string {
	assignments := g.assignmentsOf(store)
	at := slices.IndexFunc(assignments, func(a assignment) bool { return a.Expr == e })
	if at < 0 {
		return ""
	}
	if _, isConstant := g.storedConstant(store, assignments[at]); e.Op == "=" && e.Parts[1].IsKnown && !isConstant && g.storesJoin(store, assignments[at]) {
		return sharesCode
	}
	if g.hasIdleTwinStore(e, store) {
		return sharesCode
	}
	if g.isForwarded(e, store) || g.isTakenFromRegister(assignments[at], store) {
		return isReliedOn
	}
	return ""
}

// storesJoin reports whether the value of a store is one of several different ones that join just before it.
func (g *generator) storesJoin(store *program.Instruction, a assignment) bool {
	access, _ := g.storeOf(store, a)
	slot, isPlain := g.Terms.SlotOf(access.Value)
	if !isPlain {
		return false
	}
	var numbers []uint32
	for _, value := range g.Values().In(store, slot).Sources() {
		if number, isConstant := g.Values().Constant(value); isConstant {
			numbers = appendNew(numbers, number)
		}
	}
	return len(numbers) > 1
}

// isSharedResult reports whether several ways have a constant from one instruction, and the function returns the
// same in a statement that has none for it.
func (g *generator) isSharedResult(constant *written.Expr, in *program.Instruction) bool {
	block := &g.Blocks[in.Block]
	isTwin := func(e *written.Expr) bool {
		return e.Statement.Role == source.Returns && e.Outer == nil && constant.Outer == nil && !g.isChanged[e]
	}
	return (len(block.Predecessors) > 1 || len(block.Successors) > 1) && slices.ContainsFunc(g.constantsOf(constant.Body())[uint32(constant.Number)], isTwin)
}

// hasIdleTwin reports whether the same step is written in a neighbouring statement, which has no instruction for it.
func (g *generator) hasIdleTwin(step *written.Expr) bool {
	const reach = 2
	return slices.ContainsFunc(neighboursOf(step.Statement, reach), func(s *written.Statement) bool {
		return s.Parent == step.Statement.Parent && s.Has(func(e *written.Expr) bool { return e.Shape == step.Shape && !g.isChanged[e] })
	})
}

// hasIdleTwinStore reports whether several ways lead to a store, and one of them ends with an assignment to the same
// place that has none.
func (g *generator) hasIdleTwinStore(e *written.Expr, store *program.Instruction) bool {
	return len(g.Blocks[store.Block].Predecessors) > 1 && e.Outer == nil && slices.ContainsFunc(e.Statement.Partners(), func(s *written.Statement) bool {
		return s.Root.Assigns() && s.Root.Parts[0].Shape == e.Parts[0].Shape && g.storesFor(s.Root) == nil
	})
}
