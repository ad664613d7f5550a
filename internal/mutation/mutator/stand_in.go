package mutator

import (
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// A mutant that is no sure fault of the source may stand in for one: its statement has something of its kind for
// which no mutant is sure. Any other changes only what the compiler has added, or repeats a fault that is there.

// standsFor returns what in the source a mutant may be a fault of. isUnknown says that the source cannot tell.
func (g *generator) standsFor(m *mutation.Mutant) (exprs []*written.Expr, isUnknown bool) {
	in := g.At(g.Owner(m.Edits[0].Address))
	if in == nil || g.siteOf(in).body == nil {
		return nil, !isOutlined(g.function().Symbol)
	}
	if t := g.testFor(in, m); t != nil {
		return g.clausesFor(t, m)
	}
	mayHide := slices.ContainsFunc(g.siteOf(in).statements, func(s *written.Statement) bool { return s.MayHide })
	switch c, isConstant := g.constantMadeBy(in, g.variantOf(m.Edits)); {
	case in.Calls() && leavesOut(m):
		return nil, g.siteOf(in).Line == 0 || len(g.siteOf(in).statements) > 0 && !g.isAtBrace(in)
	case in.Stored > 0:
		assignsLocal := slices.ContainsFunc(g.exprsAt(in), func(e *written.Expr) bool {
			return e.Assigns() && e.Parts[0].IsLocal() && e.IsAt(g.siteOf(in).Position)
		})
		return nil, g.assignmentsOf(in) == nil && !assignsLocal && (len(g.siteOf(in).statements) > 0 || g.optimised() && !g.isAtBrace(in))
	case isConstant:
		if g.servesSeveral(c) {
			return nil, false
		}
		line := g.siteOf(in).Line
		isItsLine := uint64(line) <= c.old && c.old <= uint64(line)+4
		return g.constantsFor(c), mayHide && !isItsLine
	}
	exprs = slices.DeleteFunc(g.exprsAt(in), func(e *written.Expr) bool { return g.isSettledMask(e) || !g.mayBeCompiledAs(e, in, m.Edits[0].Class) })
	isElsewhere := func(e *written.Expr) bool {
		if e.IsFixed && e.Outer != nil {
			e = e.Outer
		}
		return !e.IsAt(g.siteOf(in).Position)
	}
	if placed := slices.DeleteFunc(slices.Clone(exprs), isElsewhere); len(placed) == 1 && !g.covered[placed[0].Place()] {
		return placed, mayHide
	}
	return g.open(exprs, func(*written.Expr) bool { return true }), mayHide
}

// isSettledMask reports whether an operator picks the bits of a clause that is forced. Another would only force it again.
func (g *generator) isSettledMask(e *written.Expr) bool {
	tested := maskTestOf(e)
	return tested != nil && g.isSettled[tested.Place()]
}

// maskTestOf returns the clause's expression for which an & picks some constant bits, or nil.
func maskTestOf(e *written.Expr) *written.Expr {
	tested := e
	if e.Outer != nil && e.Outer.Compares() {
		tested = e.Outer
	}
	if e.Operator() != "&" || tested.Clause == nil || !isMask(tested) {
		return nil
	}
	return tested
}

func (f *origins) isAtBrace(in *program.Instruction) bool {
	site := f.siteOf(in)
	first, end := site.body.TokensAt(site.Position)
	return site.Line != 0 && end == first+1 && (site.body.Tokens[first].Text == "{" || site.body.Tokens[first].Text == "}")
}

// open returns those of some expressions that pass a test, and have no sure mutant.
func (g *generator) open(exprs []*written.Expr, fits func(*written.Expr) bool) []*written.Expr {
	return slices.DeleteFunc(exprs, func(e *written.Expr) bool { return !fits(e) || g.covered[e.Place()] })
}

// testFor returns the test that a mutant forces, or whose boundary it moves, or nil.
func (f *conditions) testFor(in *program.Instruction, m *mutation.Mutant) *test {
	switch tests := f.comparedFor[in]; {
	case m.Edits[0].Class == isa.Condition && in.Governs > 0:
		return f.testOf[f.At(in.End())]
	case f.testOf[in] != nil && (m.Decision != "" || in.Role == program.RoleJump || m.Edits[0].Class == isa.Condition && !in.Accesses() && !in.Calls()):
		return f.testOf[in]
	case len(tests) > 0 && f.Form(in).Constant.Role == isa.Limit:
		return tests[0]
	}
	return nil
}

func (g *generator) clausesFor(t *test, m *mutation.Mutant) (exprs []*written.Expr, isUnknown bool) {
	first := &m.Edits[0]
	movesBoundary := m.Decision == "" && (first.Class != isa.Condition || g.Editor.Form(&first.Replacement[0]).Cond < isa.Always && !leavesOut(m))
	statements := g.statementsOf(t.comparer, t.last())
	if t.clause != nil {
		statements = []*written.Statement{t.clause.Statement()}
	} else if g.optimised() && (t.last().Role == program.RolePlain || g.siteOf(t.comparer).Line == 0) {
		// An optimiser makes a branch into conditional instructions, which have the position of what they do.
		for _, s := range g.statementsOf(t.code...) {
			if s.Parent != nil && s.Parent.Role == source.Decides {
				statements = appendNew(statements, s.Parent)
			}
		}
	}
	for _, s := range statements {
		// An inlined function that has become one choice, such as a minimum, has only its caller's position.
		isUnknown = isUnknown || t.clause == nil && t.last().Role == program.RolePlain && s.Has(givenByCall) && !s.Has(choosesInPlace)
		isUnknown = isUnknown || t.clause == nil && (s.MayHide || isSwitch(s) && !g.switched[s] && !movesBoundary && g.Form(t.last()).Cond.Is(ir.Equal, ir.NotEqual))
		for _, whole := range s.Conditions {
			for _, atom := range whole.Atoms() {
				isOpen := !g.isSettled[atom.Tested.Place()]
				if movesBoundary {
					isOpen = atom.Tested.Orders() && !g.bounded[atom.Tested.Place()] && !atom.Clamps()
				}
				if isOpen && !atom.Tested.IsFixed && (t.clause == nil || t.clause.Contains(atom)) {
					exprs = append(exprs, atom.Tested)
				}
			}
		}
	}
	return exprs, isUnknown
}

// servesSeveral reports whether a register has the constants of several statements, which no one edit would change together.
func (g *generator) servesSeveral(c madeConstant) bool {
	var takers []*written.Statement
	for _, user := range c.users {
		if g.inSequence[user] {
			return true // the reciprocal has the divisor too
		}
		if own := g.siteOf(user).statements; len(own) == 1 && g.hasConstant(own[0], c.old) {
			takers = appendNew(takers, own[0])
		}
	}
	// What is made ahead of the first branch, and has no use but to be returned, is the result of each early return.
	isHoisted := c.isJoined && c.last.Block == 0 && g.optimised() && (g.siteOf(c.last).Line == 0 || g.isAtBrace(c.last))
	if isHoisted {
		for _, e := range g.constantsOf(g.siteOf(c.last).body)[uint32(c.old)] {
			if !g.covered[e.Place()] {
				takers = appendNew(takers, e.Statement)
			}
		}
	}
	return len(takers) > 1
}

func (g *generator) hasConstant(s *written.Statement, number uint64) bool {
	return s.Has(func(e *written.Expr) bool { return e.IsKnown && e.IsConstant() && uint32(e.Number) == uint32(number) })
}

// constantsFor returns those of a register's value that its statements, or those of its users, have.
func (g *generator) constantsFor(c madeConstant) []*written.Expr {
	exprs := g.exprsAt(append([]*program.Instruction{c.first, c.last}, c.users...)...)
	// It may be an argument of an inlined call, which at -O0 can have the position of the caller's brace.
	for _, frame := range g.Object.Frames(c.last.Addr) {
		exprs = appendNew(exprs, g.exprsOfCall(frame.CalledAt)...)
	}
	if g.siteOf(c.last).body != nil && g.isAtBrace(c.last) {
		for _, inlined := range g.scope.Bodies[1:] {
			exprs = appendNew(exprs, g.exprsOfCall(inlined.CalledAt())...)
		}
	}
	if c.isJoined {
		for _, s := range g.statementsNear(c.last, 1) {
			exprs = appendNew(exprs, s.Exprs...)
		}
	}
	return g.open(exprs, func(e *written.Expr) bool {
		if !e.IsConstant() || e.Outer != nil && e.Outer.Kind == source.Index {
			return false
		}
		if !e.IsKnown {
			return true
		}
		if e.Outer != nil && e.Outer.Compares() && e.Number == 0 {
			return false
		}
		_, _, isFloat := otherFloat(e, c)
		isLimit := e.Outer != nil && e.Outer.Orders() && uint32(e.Number)-uint32(c.old)+1 <= 2
		return isFloat || isLimit && !g.bounded[e.Outer.Place()] || !isLimit && (uint32(e.Number) == uint32(c.old) || c.old != 0 && uint64(e.Number)>>32 == c.old)
	})
}

// exprsOfCall returns those of the statements at the place of an inlined call.
func (f *origins) exprsOfCall(at source.Position) (exprs []*written.Expr) {
	for _, caller := range f.bodies {
		if caller != nil && caller.Covers(at) {
			for _, s := range caller.StatementsAt(at) {
				exprs = append(exprs, s.Exprs...)
			}
		}
	}
	return exprs
}

// mayBeCompiledAs reports whether a compiler may make an instruction of an operator, or of a constant beside one.
func (f *origins) mayBeCompiledAs(e *written.Expr, in *program.Instruction, class isa.Class) bool {
	meaning, operator := f.Meaning(in), e.Operator()
	if f.isOnLanes(in) {
		return operator != "" || e.Kind == source.Choice || class == isa.Operand && e.IsConstant()
	}
	if class == isa.Operand && !in.Calls() {
		if !e.IsConstant() || e.Outer == nil || e.Outer.Operator() == "" {
			return false
		}
		operator = e.Outer.Operator()
		if role := f.Form(in).Constant; role.Role == isa.Addend && e.IsKnown && (operator == "+" || operator == "-") {
			return int64(role.Value) == max(e.Number, -e.Number)*written.Stride(e.Outer.Type)
		}
	} else if e.OperatorFaults() == nil && !e.Orders() {
		return false
	}
	has := func(kinds ...ir.Kind) bool {
		return slices.ContainsFunc(kinds, func(kind ir.Kind) bool { return meaning.Has(meaning.Result, kind) })
	}
	switch isFloating := f.IsFloating(in) || in.Calls(); {
	case isFloating:
		return e.IsFloating() || e.Type == nil || in.Calls() && e.Orders()
	case operator == "":
		return false
	case e.Type.Is(objfile.TypeFloat):
		return operator == "-" && e.Kind == source.Unary && has(ir.Xor, ir.Add)
	case operator == "+" || operator == "-":
		return has(ir.Add, ir.Sub) && f.fitsOperands(e, in, class)
	case operator == "*":
		return has(ir.Mul, ir.Shl)
	case operator == "/":
		return has(ir.DivS, ir.DivU, ir.Shr, ir.Sar)
	case operator == "%":
		return has(ir.And, ir.Sub, ir.Mul)
	case operator == "<<" || operator == ">>":
		return meaning.Is(ir.Shl) || meaning.Is(ir.Shr) || meaning.Is(ir.Sar) || meaning.Is(ir.Select) || class == isa.Operand && has(ir.Shl, ir.Shr, ir.Sar)
	}
	return has(ir.And, ir.Or, ir.Xor)
}

// fitsOperands reports whether a sum has a constant where an instruction has.
func (f *origins) fitsOperands(e *written.Expr, in *program.Instruction, class isa.Class) bool {
	hasConstant := e.Kind == source.Step || e.Kind == source.Unary || slices.ContainsFunc(e.Parts, func(part *written.Expr) bool { return part.IsFixed })
	isFixed := f.Form(in).Constant.Role == isa.Addend
	for slot := range f.operands(in).All() {
		_, isConstant := f.constantIn(in, slot)
		isFixed = isFixed || isConstant
	}
	return class == isa.Operand || hasConstant == isFixed
}

// isOnLanes reports whether an instruction works on a vector, or is no plain operation on one floating-point number.
func (f *origins) isOnLanes(in *program.Instruction) bool {
	meaning := f.Meaning(in)
	isScalar := f.Terms.Contains(meaning.Result, func(t term.Term) bool { return f.Terms.Kind(t) == ir.Call && f.Terms.Helper(t).Float != nil })
	return in.Writes.Overlaps(f.Convention().Float) && !isScalar
}

func isOutlined(symbol string) bool { return hasAnyPrefix(symbol, "OUTLINED_FUNCTION") }

// standIns has the descriptions of the mutants that stand in for what is written at a place. That has room for
// as many as it would have sure ones.
type standIns map[standIn][]string

type standIn struct {
	source.Position
	isBoundary bool
}

// take reports whether one of some expressions has room for a mutant, or has a copy of it.
func (s standIns) take(exprs []*written.Expr, m *mutation.Mutant, description string) bool {
	for _, e := range exprs {
		at, room := standIn{e.Place(), strings.Contains(m.Sentence, "goes the other way")}, 1
		if e.Clause != nil && (at.isBoundary || m.Edits[0].Class == isa.Condition) {
			room = 2
		}
		if description != "" && slices.Contains(s[at], description) {
			return true
		}
		if len(s[at]) < room {
			s[at] = append(s[at], description)
			return true
		}
	}
	return false
}
