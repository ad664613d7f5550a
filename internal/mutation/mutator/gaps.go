package mutator

import (
	"slices"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// An inlined function or a macro has copies in many functions. Where the optimiser has folded an expression in one
// of them, an edit to the source would change that copy too, and the mutants of the others do not.

// A spot is the words that a fault changes. A condition has one for each value.
type spot struct {
	source.Position
	isSettled, value bool
}

func spotOf(change *written.Change) spot {
	return spot{change.Expr.Place(), change.IsSettled, change.Value}
}

// gaps is what one function or several know of that.
type gaps struct {
	// missed has the spots of which a copy has no mutant, and spots that of each trait.
	missed []spot
	spots  map[uint64]spot
}

// findGaps looks at each copy of each function that the code has.
func (g *generator) findGaps() {
	present := map[*written.Statement][]*objfile.Subprogram{}
	for i := range g.Instructions {
		site := g.siteOf(&g.Instructions[i])
		for _, s := range site.statements {
			if site.instance.Declared() == s.Body.Subprogram.Declared() {
				present[s] = appendNew(present[s], site.instance)
			}
		}
	}
	changed := map[fault]int{}
	for copied, mutants := range g.copies {
		copied.sentence = ""
		changed[copied] = max(changed[copied], len(mutants))
	}
	for _, body := range g.bodies {
		if body == nil {
			continue
		}
		for _, s := range body.Statements {
			for _, e := range s.Exprs {
				if (e.Operator() != "" || e.Orders()) && changed[fault{Expr: e}] < len(present[s]) {
					g.gaps.missed = append(g.gaps.missed, spot{Position: e.Place()})
				}
				for _, value := range []bool{false, true} {
					if e.Clause != nil && e.Clause.Expr == e && changed[fault{Expr: e, isSettled: true, value: value}] < len(present[s]) {
						g.gaps.missed = append(g.gaps.missed, spot{e.Place(), true, value})
					}
				}
			}
			g.findFolded(s, present)
		}
	}
}

// findFolded notes the value that an if never has, in a copy that has no test for it.
func (g *generator) findFolded(s *written.Statement, present map[*written.Statement][]*objfile.Subprogram) {
	if s.Role != source.Decides || s.Root == nil || s.Root.Clause == nil {
		return
	}
	whole, reached := s.Root.Clause, slices.Clone(present[s])
	var taken []*objfile.Subprogram
	for _, other := range neighboursOf(s, 8) {
		switch {
		case other.Parent == s && !other.IsInElse(s.Statement):
			taken = appendNew(taken, present[other]...)
		case other.Parent == s, other.Parent == s.Parent && slices.Contains(s.Otherwise, other.Statement):
			reached = appendNew(reached, present[other]...)
		}
	}
	reached = appendNew(reached, taken...)
	if len(g.testsIn[whole]) >= len(reached) {
		return
	}
	for _, instance := range reached {
		isTested := slices.ContainsFunc(g.testsIn[whole], func(t *test) bool {
			return g.siteOf(t.comparer).instance == instance || g.siteOf(t.last()).instance == instance
		})
		if !isTested {
			g.gaps.missed = appendNew(g.gaps.missed, spot{whole.Expr.Place(), true, !slices.Contains(taken, instance)})
		}
	}
}

// noteUnmatched takes a changed operator that is no known fault for a copy of the one that is written at its very place.
func (g *generator) noteUnmatched(m *mutation.Mutant) {
	in := g.At(m.Edits[0].Address)
	if in == nil || !g.optimised() || m.Edits[0].Class != isa.Operator || len(g.siteOf(in).statements) != 1 {
		return
	}
	for _, e := range g.exprsAt(in) {
		if !g.isChanged[e] || e.Place() != g.siteOf(in).Position {
			continue
		}
		isAlike := func(index int) bool {
			other := g.At(g.mutants[index].Edits[0].Address)
			return other != nil && other.Block != in.Block && g.Form(other).Operator == g.Form(in).Operator && g.Form(other).Constant == g.Form(in).Constant
		}
		for copied, mutants := range g.copies {
			if copied.Expr == e && slices.ContainsFunc(mutants, isAlike) {
				g.gaps.missed = append(g.gaps.missed, spot{Position: e.Place()})
			}
		}
	}
}

// markGaps takes the diff from each mutant of a spot that some function has missed.
func markGaps(mutants [][]mutation.Mutant, found []gaps) {
	isMissed := map[spot]bool{}
	for i := range found {
		for _, at := range found[i].missed {
			isMissed[at] = true
		}
	}
	for i := range mutants {
		for j := range mutants[i] {
			m := &mutants[i][j]
			if m.Diff != nil && len(m.Traits) > 0 && isMissed[found[i].spots[m.Traits[0]]] {
				m.Sentence, m.Diff = m.Sentence+hasCopies, nil
			}
		}
	}
}
