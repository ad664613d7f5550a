package written

import (
	"slices"

	"goldrun/internal/source"
)

// A Clause is a condition, or a part of one that && and || join to others.
type Clause struct {
	// Expr is all of it, with any ! before it. It is nil for a run, which is some neighbours among the Parts of Outer.
	Expr *Expr
	// Tested is what is left of an atom without those. An atom has no Parts.
	Tested    *Expr
	IsNegated bool
	// Joiner is "&&" or "||".
	Joiner string
	Parts  []*Clause
	Outer  *Clause
	// Kind is set for a whole condition.
	Kind source.Construct
}

func (s *Statement) findConditions() {
	for _, e := range slices.Backward(s.Exprs) {
		kind := source.Other
		switch outer := e.Outer; {
		case e.Clause != nil || e.IsFixed && e.IsKnown:
			continue
		case outer == nil && s.Role == source.Decides:
			kind = source.If
		case outer == nil && s.Role == source.Repeats:
			kind = source.Loop
		case outer != nil && outer.Kind == source.Choice && e == outer.Parts[0]:
			kind = source.Conditional
		case !e.Compares() && !e.Is(source.Binary, "&&", "||") && !e.Is(source.Unary, "!"):
			continue
		}
		condition := clauseOf(e)
		condition.Kind, s.Conditions = kind, append(s.Conditions, condition)
	}
}

func clauseOf(e *Expr) *Clause {
	c := &Clause{Expr: e}
	for e.Clause = c; e.Is(source.Unary, "!"); e.Clause = c {
		e, c.IsNegated = e.Parts[0], !c.IsNegated
	}
	if !e.Is(source.Binary, "&&", "||") {
		c.Tested = e
		return c
	}
	c.Joiner = e.Op
	c.addParts(e)
	return c
}

func (c *Clause) addParts(e *Expr) {
	for _, operand := range e.Parts {
		if operand.Is(source.Binary, c.Joiner) && operand.Parent == e.Node {
			operand.Clause = c
			c.addParts(operand)
		} else {
			part := clauseOf(operand)
			part.Outer, c.Parts = c, append(c.Parts, part)
		}
	}
}

// Whole returns the condition that a clause is in.
func (c *Clause) Whole() *Clause {
	for c.Outer != nil {
		c = c.Outer
	}
	return c
}

// Statement returns the one that the clause is in.
func (c *Clause) Statement() *Statement { return c.Whole().Expr.Statement }

// Atoms returns the parts that have none, in order.
func (c *Clause) Atoms() (atoms []*Clause) {
	if c.Parts == nil {
		return []*Clause{c}
	}
	for _, part := range c.Parts {
		atoms = append(atoms, part.Atoms()...)
	}
	return atoms
}

// All returns the clause and its parts, each before its own.
func (c *Clause) All() []*Clause {
	all := []*Clause{c}
	for _, part := range c.Parts {
		all = append(all, part.All()...)
	}
	return all
}

func (c *Clause) tokens() (first, last int) {
	if c.Expr != nil {
		return c.Expr.First, c.Expr.Last
	}
	return c.Parts[0].Expr.outermost().First, c.Parts[len(c.Parts)-1].Expr.outermost().Last
}

// Contains reports whether another clause is this one, or a part of it.
func (c *Clause) Contains(other *Clause) bool {
	first, last := c.tokens()
	otherFirst, otherLast := other.tokens()
	return c.Whole() == other.Whole() && first <= otherFirst && otherLast <= last
}

// Precedes reports whether a clause is written before another.
func (c *Clause) Precedes(other *Clause) bool {
	_, last := c.tokens()
	first, _ := other.tokens()
	return last < first
}

// Run returns the clause that some neighbours among the parts make.
func (c *Clause) Run(first, end int) *Clause {
	switch {
	case end-first == 1:
		return c.Parts[first]
	case end-first == len(c.Parts):
		return c
	}
	return &Clause{Joiner: c.Joiner, Parts: c.Parts[first:end], Outer: c}
}

// Deciding returns the value with which one part settles the clause, but for any ! before it.
func (c *Clause) Deciding() bool { return c.Joiner == "||" }

// Acts reports whether working out the clause may change anything.
func (c *Clause) Acts() bool {
	return slices.ContainsFunc(c.Atoms(), func(atom *Clause) bool { return atom.Expr.Acts() })
}

// Holds reports whether the clause is true in a trial.
func (c *Clause) Holds(t *Trial) bool {
	if c.Expr != nil {
		return t.Value(c.Expr) != 0
	}
	return slices.ContainsFunc(c.Parts, func(part *Clause) bool { return part.Holds(t) == c.Deciding() }) == c.Deciding()
}

// ValueFor returns the value that a part must have to work towards one of the clause's.
func (c *Clause) ValueFor(part *Clause, value bool) bool {
	for part != c && part.Outer != nil && c.Contains(part.Outer) {
		part = part.Outer
		value = value != part.IsNegated
	}
	return value
}

// Sides returns, for each operand of an atom that is no constant, the expressions from that down to its
// only variable part. A constant whose value is not known counts as a side of its own.
func (c *Clause) Sides() (sides [][]*Expr) {
	operands := []*Expr{c.Tested}
	if c.Tested.Compares() {
		operands = c.Tested.Parts
	}
	for _, operand := range operands {
		var chain []*Expr
		for e := operand; e != nil && !e.IsKnown; e = e.variablePart() {
			chain = append(chain, e)
		}
		if chain != nil {
			sides = append(sides, chain)
		}
	}
	return sides
}

// variablePart returns the operand of an operation that has only known constants beside it, or nil.
func (e *Expr) variablePart() *Expr {
	switch {
	case e.IsFixed:
	case e.Kind == source.Cast, e.Is(source.Unary, "-", "~", "!"):
		return e.Parts[0]
	case e.Kind != source.Binary || e.Op == ",":
	case e.Parts[0].IsKnown:
		return e.Parts[1]
	case e.Parts[1].IsKnown:
		return e.Parts[0]
	}
	return nil
}

// IsAt reports whether the line table means a clause by a position: it is in the clause or, as gcc has it,
// at the operator before it.
func (c *Clause) IsAt(at source.Position) bool {
	b := c.Statement().Body
	first, last := c.tokens()
	for first > 0 && (b.Tokens[first-1].Text == "(" || b.Tokens[first-1].Text == "!") {
		first--
	}
	if first > 0 && (b.Tokens[first-1].Text == "&&" || b.Tokens[first-1].Text == "||") {
		first--
	}
	return at.File == b.File && source.Compare(b.Site(first), at) <= 0 && source.Compare(at, b.Site(last)) <= 0
}

// Clamps reports whether a condition only chooses the lesser or the greater of its sides, as in
// "if (a > b) a = b" and "a > b ? b : a". Whether it holds for equal ones then makes no difference.
func (c *Clause) Clamps() bool {
	if c.Outer != nil || c.Tested == nil || !c.Tested.Orders() {
		return false
	}
	plain := func(e *Expr) int {
		for e.Kind == source.Cast {
			e = e.Parts[0]
		}
		return e.Shape
	}
	areSides := func(a, b *Expr) bool {
		left, right := plain(c.Tested.Parts[0]), plain(c.Tested.Parts[1])
		return plain(a) == left && plain(b) == right || plain(a) == right && plain(b) == left
	}
	if c.Kind == source.Conditional {
		return areSides(c.Expr.Outer.Parts[1], c.Expr.Outer.Parts[2])
	}
	s := c.Statement()
	after := s.Body.Statements[s.Index+1:]
	if c.Kind != source.If || len(after) == 0 || after[0].Parent != s || len(after) > 1 && after[1].Parent == s || after[0].Root == nil {
		return false
	}
	return after[0].Root.Is(source.Assign, "=") && areSides(after[0].Root.Parts[0], after[0].Root.Parts[1])
}

// Next returns the condition that is worked out next once a whole one has a value, if that is plain to see.
func (c *Clause) Next(value bool) *Clause {
	const farthest = 3
	s, passed := c.Statement(), 0
	if c.Kind != source.If && c.Kind != source.Loop {
		return nil
	}
	for _, next := range s.Body.Statements[s.Index+1:] {
		isUnder := next.isUnder(s)
		switch {
		case isUnder && !value && !next.IsInElse(s.Statement):
		case value && (!isUnder || next.IsInElse(s.Statement)) || !isUnder && next.Parent != s.Parent || next.Role == source.Returns || next.Role == source.Labels || passed == farthest:
			return nil
		case next.Role == source.Decides || next.Role == source.Repeats:
			if next.Root == nil {
				return nil
			}
			return next.Root.Clause
		default:
			passed++
		}
	}
	return nil
}

// CountsByOne reports whether a loop's condition orders a variable that its head steps by one.
func (c *Clause) CountsByOne() bool {
	s := c.Statement()
	if c.Tested == nil || c.IsNegated || !c.Tested.Orders() || s.Index+1 == len(s.Body.Statements) {
		return false
	}
	step := s.Body.Statements[s.Index+1]
	return step.Keyword == s.Keyword && step.Has(func(e *Expr) bool { return e.Kind == source.Step && e.Parts[0].Shape == c.Tested.Parts[0].Shape })
}

// HasFixedLimit reports whether a side of a comparison is a constant.
func (e *Expr) HasFixedLimit() bool { return e.limit().IsFixed }

// Branches reports whether a whole condition is that of an if or a loop.
func (c *Clause) Branches() bool { return c.Kind == source.If || c.Kind == source.Loop }
