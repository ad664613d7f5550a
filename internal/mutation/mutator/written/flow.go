package written

import (
	"slices"

	"goldrun/internal/source"
)

// Ways returns where control goes from a statement: for a condition, if that has one of some values.
// Callers must not change the slice.
func (s *Statement) Ways(values ...bool) []*Statement {
	if s.ways == nil && !s.Body.IsRust {
		isFixed := s.Role == source.Repeats && (s.Root == nil || s.Root.IsKnown)
		isTrue := isFixed && (s.Root == nil || s.Root.Number != 0)
		if s.ways = []*Statement{}; !isFixed || isTrue {
			s.ways = s.Body.pastJunctions(s.Next, s.ways)
		}
		if s.waysIfTrue = len(s.ways); !isTrue {
			s.ways = s.Body.pastJunctions(s.Otherwise, s.ways)
		}
	}
	switch {
	case len(values) > 1:
		return s.ways
	case values[0]:
		return s.ways[:s.waysIfTrue]
	}
	return s.ways[s.waysIfTrue:]
}

// pastJunctions adds to a list the statements that some ways lead to.
func (b *Body) pastJunctions(ways []*source.Statement, list []*Statement) []*Statement {
	queue := slices.Clone(ways)
	for i := 0; i < len(queue); i++ {
		if s := b.bySyntax[queue[i]]; s != nil {
			list = append(list, s)
		} else if !slices.Contains(queue[:i], queue[i]) {
			queue = append(queue, queue[i].Next...)
		}
	}
	return list
}

// Onward returns the statements that some ways lead to, the nearest first and at most so many. It does not go
// on from those that pass a test, which it returns apart. Nothing is known of the ways in Rust.
func (b *Body) Onward(ways []*Statement, most int, isGate func(*Statement) bool) (open, gates []*Statement) {
	seen := make([]bool, len(b.Statements))
	visit := func(ways []*Statement) {
		for _, s := range ways {
			switch {
			case seen[s.Index] || len(open) == most:
			case isGate(s):
				gates = append(gates, s)
			default:
				open = append(open, s)
			}
			seen[s.Index] = true
		}
	}
	visit(ways)
	for i := 0; i < len(open) && len(open) < most; i++ {
		visit(open[i].Ways(true, false))
	}
	return open, gates
}

// Behind returns the gates that some ways soon lead to, and the statements after them that no other way leads to.
func (b *Body) Behind(ways []*Statement, isGate func(*Statement) bool) (gates, behind []*Statement) {
	const near = 24
	open, gates := b.Onward(ways, near, isGate)
	var onward []*Statement
	for _, gate := range gates {
		onward = append(onward, gate.Ways(true, false)...)
	}
	if gates != nil {
		behind, _ = b.Onward(onward, near, func(s *Statement) bool { return slices.Contains(open, s) })
	}
	return gates, behind
}

// Controls reports whether another statement runs only once this condition has had a value.
func (s *Statement) Controls(other *Statement, value bool) bool {
	isLoop := s.Role == source.Repeats
	if other == s || other.Index < s.Index || !other.isUnder(s) || isLoop && !value || !isLoop && other.IsInElse(s.Statement) == value {
		return false
	}
	if s.entered == nil { // a goto or a case may lead there
		b := s.Body
		open, _ := b.Onward(b.Statements[:1], len(b.Statements), func(gate *Statement) bool { return gate == s })
		s.entered = append([]*Statement{}, slices.DeleteFunc(open, func(o *Statement) bool { return !o.isUnder(s) })...)
	}
	return !slices.Contains(s.entered, other)
}

// Reads reports whether a statement uses the value of what has the words of an expression.
func (s *Statement) Reads(place *Expr) bool {
	return s.Has(func(e *Expr) bool {
		isSame := e.Field != nil && place.Field != nil && *e.Field == *place.Field && s.Body != place.Body() || s.Body == place.Body() && e.Shape == place.Shape
		if !isSame || e.Outer == nil {
			return isSame
		}
		isTarget := e.Outer.Assigns() && e.Outer.Operator() == "" && e == e.Outer.Parts[0]
		return !isTarget && !e.Outer.Is(source.Unary, "&") && e.Outer.Kind != source.Size
	})
}

// Writes reports whether a statement assigns to what has the words of an expression.
func (s *Statement) Writes(place *Expr) bool {
	return s.Has(func(e *Expr) bool { return e.Assigns() && e.Parts[0].Shape == place.Shape })
}

// IsInRunWith reports whether one of two plain statements always comes within so many after the other.
func (s *Statement) IsInRunWith(other *Statement, most int) bool {
	first, last := min(s.Index, other.Index), max(s.Index, other.Index)
	if s.Body != other.Body || s.Parent != other.Parent || s.Body.IsRust || last-first > most {
		return false
	}
	for i, all := first, s.Body.Statements; i < last; i++ {
		if all[i].Role != source.Effect || !slices.Contains(all[i].Next, all[i+1].Statement) {
			return false
		}
	}
	return true
}

// Partners returns the other plain statements after which the same one runs. An optimiser may give them one tail of code.
func (s *Statement) Partners() (partners []*Statement) {
	const reach = 32
	b := s.Body
	successor := func(of *Statement) *Statement {
		next := of.Ways(true)
		if of.Role != source.Effect || of.Root == nil || len(next) != 1 {
			return nil
		}
		return next[0]
	}
	own := successor(s)
	for _, other := range b.Statements[max(s.Index-reach, 0):min(s.Index+reach, len(b.Statements))] {
		if own != nil && other != s && successor(other) == own {
			partners = append(partners, other)
		}
	}
	return partners
}
