package mutator

import (
	"maps"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file compares the ways through the code with those through the source. Where the code comes to a statement
// without the test or the load that the source has on the way, the optimiser has known the outcome, and no mutant changes that.

// A landmark is a store, a call or a test that is known to be of a statement.
type landmark struct {
	*program.Instruction
	statement *written.Statement
}

func (g *generator) landmarksIn(block int) []landmark {
	if g.landmarks == nil {
		g.landmarks = make([][]landmark, len(g.Blocks))
		for i := range g.Instructions {
			in := &g.Instructions[i]
			if s := g.statementShownBy(in); s != nil {
				g.landmarks[in.Block] = append(g.landmarks[in.Block], landmark{in, s})
			}
		}
	}
	return g.landmarks[block]
}

func (g *generator) statementShownBy(in *program.Instruction) *written.Statement {
	switch t := g.testOf[in]; {
	case g.siteOf(in).body == nil:
	case in.Calls() && g.callOf(in) != nil:
		return g.callOf(in).Statement
	case len(g.assignmentsOf(in)) > 0:
		return g.assignmentsOf(in)[0].Statement
	case t != nil && t.clause != nil && t.last() == in:
		return t.clause.Statement()
	}
	return nil
}

// blocksFrom marks the blocks that some lead to, by the edges that pass a test.
func (f *code) blocksFrom(starts []int, follows func(from, to int) bool) []bool {
	reached, queue := make([]bool, len(f.Blocks)), slices.Clone(starts)
	for i := 0; i < len(queue); i++ {
		if block := queue[i]; !reached[block] {
			reached[block] = true
			for _, edge := range f.Blocks[block].Successors {
				if !reached[edge.To] && follows(block, edge.To) {
					queue = append(queue, edge.To)
				}
			}
		}
	}
	return reached
}

// staysOpen reports whether the code can still come to what one value of a condition leads to, when all copies of a
// fault have given it the other. isShown says that any code is known to be of that.
func (g *generator) staysOpen(change *written.Change) (isOpen, isShown bool) {
	whole := change.Expr.Clause
	s := whole.Statement()
	if !whole.Branches() || s.Body.IsRust {
		return false, false
	}
	var blocks []int
	for block := range g.Blocks {
		if slices.ContainsFunc(g.landmarksIn(block), func(l landmark) bool {
			return l.statement.Body == s.Body && s.Controls(l.statement, !change.Value) && !hasTwin(l.statement)
		}) {
			blocks = append(blocks, block)
		}
	}
	if blocks == nil {
		return false, false
	}
	edges, isCut := map[int]int{}, make([]bool, len(g.Blocks))
	for _, index := range g.copies[faultOf(change)] {
		m := &g.mutants[index]
		maps.Copy(edges, g.forcedEdges(m))
		for i := range m.Edits {
			block := g.At(m.Edits[i].Address).Block
			_, isForced := edges[block]
			isCut[block] = isCut[block] || !isForced || g.At(m.Edits[i].Address).Role != program.RoleJump
		}
	}
	reached := g.blocksFrom([]int{0}, func(from, to int) bool {
		forced, isForced := edges[from]
		return isForced && forced == to || !isForced && !isCut[from]
	})
	return slices.ContainsFunc(blocks, func(block int) bool { return reached[block] && !isCut[block] }), true
}

// hasTwin reports whether a function has another statement of the same words or target, whose code may be this one's too.
func hasTwin(s *written.Statement) bool {
	return s.Root != nil && slices.ContainsFunc(s.Body.Statements, func(other *written.Statement) bool {
		if other == s || other.Root == nil {
			return false
		}
		return other.Root.Shape == s.Root.Shape || other.Root.Assigns() && s.Root.Assigns() && other.Root.Parts[0].Shape == s.Root.Parts[0].Shape
	})
}

// forcedEdges returns the blocks that a mutant's jumps are made to go to, by the blocks of those.
func (f *code) forcedEdges(m *mutation.Mutant) map[int]int {
	edges := map[int]int{}
	for i := range m.Edits {
		change := &m.Edits[i]
		jump, to := f.At(change.Address), ir.Address(0)
		switch {
		case jump == nil || jump.Role != program.RoleJump || change.Class != isa.Condition:
		case change.Replacement[0].Skipped:
			to = jump.End()
		case f.Editor.Form(&change.Replacement[0]).Cond == isa.Always:
			to = jump.To.PC()
		}
		if f.At(to) != nil {
			edges[jump.Block] = f.At(to).Block
		}
	}
	return edges
}

// passesBy reports whether the code goes from some blocks to what lies behind a gate, and not through an
// instruction that serves the gate. It looks where no other way leads, and from there as far as the first landmark.
func (g *generator) passesBy(starts []int, isShared []bool, behind []*written.Statement, serves func(*program.Instruction) bool) (passes bool) {
	stops := func(block int) bool {
		code := g.Blocks[block].Instructions
		for i := range code {
			if serves(&code[i]) {
				return true
			}
		}
		passes = passes || slices.ContainsFunc(g.landmarksIn(block), func(l landmark) bool { return slices.Contains(behind, l.statement) })
		return passes || isShared != nil && isShared[block] && g.landmarksIn(block) != nil
	}
	const mostBlocks = 24
	queue := slices.Clone(starts)
	for i := 0; i < min(len(queue), mostBlocks); i++ {
		if !stops(queue[i]) {
			for _, edge := range g.Blocks[queue[i]].Successors {
				queue = appendNew(queue, edge.To)
			}
		}
	}
	return passes
}

// skipsRelatedTest reports whether the way that a mutant forces goes past a later condition that looks at the same.
func (g *generator) skipsRelatedTest(m *mutation.Mutant, clause *written.Clause, value bool) bool {
	whole, edges := clause.Whole(), g.forcedEdges(m)
	s, ways := whole.Statement(), whole.Statement().Ways(true, false)
	if clause == whole && whole.Branches() {
		ways = s.Ways(value)
	}
	if len(edges) == 0 {
		return false
	}
	gates, behind := s.Body.Behind(ways, func(other *written.Statement) bool {
		return other != s && other.Role != source.Effect && slices.ContainsFunc(other.Conditions, func(c *written.Clause) bool { return areRelated(clause, c) })
	})
	if behind == nil {
		return false
	}
	var starts []int
	for _, to := range edges {
		starts = append(starts, to)
	}
	slices.Sort(starts)
	isShared := g.blocksFrom([]int{0}, func(from, to int) bool {
		forced, isForced := edges[from]
		return !isForced || forced != to
	})
	return g.passesBy(starts, isShared, behind, func(in *program.Instruction) bool {
		t := g.testOf[in]
		return t != nil && slices.ContainsFunc(gates, func(gate *written.Statement) bool {
			return t.clause != nil && t.clause.Statement() == gate || t.clause == nil && (g.isIn(in, gate) || g.isIn(t.comparer, gate))
		})
	})
}

// areRelated reports whether the value of a clause may tell that of all of another.
func areRelated(known, other *written.Clause) bool {
	return slices.ContainsFunc(known.Atoms(), func(a *written.Clause) bool {
		return slices.ContainsFunc(other.Atoms(), func(b *written.Clause) bool { return slices.Equal(lookedAt(a), lookedAt(b)) })
	})
}

// lookedAt returns the shapes of what an atom compares, other than constants.
func lookedAt(atom *written.Clause) (shapes []int) {
	for _, side := range atom.Sides() {
		switch inner := side[len(side)-1]; {
		case isMask(atom.Tested):
			shapes = append(shapes, side[0].Shape)
		case !inner.IsFixed:
			shapes = append(shapes, inner.Shape)
		}
	}
	slices.Sort(shapes)
	return shapes
}

// isOutOfOrder reports whether a test for a value has changed places with that of a neighbouring statement, as where
// an optimiser has taken several for a switch. Forcing one then misses the other.
func (g *generator) isOutOfOrder(t *test) bool {
	subject := subjectOf(t.clause)
	if subject == nil || t.clause.Kind != source.If {
		return false
	}
	block := &g.Blocks[t.last().Block]
	isSwapped := func(neighbour int, comesFirst bool) bool {
		other := g.testOf[g.Blocks[neighbour].Last()]
		if other == nil || other.clause == nil || other.clause.Kind != source.If || other.clause.Statement().Body != subject.Body() {
			return false
		}
		apart, its := other.clause.Statement().Index-t.clause.Statement().Index, subjectOf(other.clause)
		return its != nil && its.Shape == subject.Shape && apart != 0 && max(apart, -apart) <= 8 && comesFirst == (apart > 0)
	}
	return len(block.Predecessors) == 1 && isSwapped(block.Predecessors[0], true) || slices.ContainsFunc(block.Successors, func(edge program.Edge) bool {
		return len(g.Blocks[edge.To].Predecessors) == 1 && isSwapped(edge.To, false)
	})
}
