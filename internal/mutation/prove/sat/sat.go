// Package sat decides whether clauses can all hold, by conflict-driven clause learning.
//
// Nothing in it depends on the clock or on chance, so the same calls give the same answers on every host.
package sat

import "slices"

// Literal is twice a variable's number, plus 1 for its negation.
type Literal int32

// Not returns the negation.
func (l Literal) Not() Literal { return l ^ 1 }

func (l Literal) variable() int32 { return int32(l >> 1) }

// Answer is the outcome of a search.
type Answer uint8

// The answers.
const (
	Undecided Answer = iota
	Satisfiable
	Unsatisfiable
)

func (a Answer) String() string { return [...]string{"undecided", "satisfiable", "unsatisfiable"}[a] }

// A clause is where its header lies in Solver.arena: its length, then its glue, then its literals.
// The first two literals are watched, and the first is the one that it implies.
type clause int32

const noClause clause = -1

const (
	headerSize = 2
	// The glue of a clause is the number of levels that it spanned when it was learnt.
	given, keptGlue, dropped = 0, 2, -1

	// stepsPerConflict makes a long stretch of propagation count as a conflict, since it takes as long.
	stepsPerConflict = 400
)

type watch struct {
	clause clause
	// blocker is another literal of the clause. While it holds, the clause need not be read.
	blocker Literal
}

// Solver holds clauses, and what it has learnt of them. Its zero value has none.
type Solver struct {
	arena   []Literal
	learnt  []clause
	watches [][]watch // by literal
	slab    []watch   // from which they start
	values  []int8    // by literal: 1, -1, or 0 if it is open

	// By variable.
	levels  []int32
	reasons []clause
	phases  []bool
	seen    []bool
	order   order

	trail      []Literal
	decisions  []int // where each level starts in trail
	propagated int
	model      []bool

	contradictory    bool
	conflicts, steps int
	reductions       int
	lesson, marked   []Literal
}

// Variable returns a new variable, which the search first tries with the likely value.
func (s *Solver) Variable(likely bool) Literal {
	const usualWatches, slabSize = 6, 6 << 10
	if len(s.slab) == 0 {
		s.slab = make([]watch, min(slabSize, 2*usualWatches*(len(s.levels)+1)))
	}
	s.watches = append(s.watches, s.slab[:0:usualWatches], s.slab[usualWatches:usualWatches:2*usualWatches])
	s.values, s.slab = append(s.values, 0, 0), s.slab[2*usualWatches:]
	s.levels, s.reasons = append(s.levels, 0), append(s.reasons, noClause)
	s.phases, s.seen = append(s.phases, likely), append(s.seen, false)
	s.order.grow()
	return Literal(len(s.values) - 2)
}

// Reserve makes room for more variables, with a few clauses each.
func (s *Solver) Reserve(variables int) {
	const usualClauses = 20 // words of the arena
	s.arena, s.trail = slices.Grow(s.arena, usualClauses*variables), slices.Grow(s.trail, variables)
	s.watches, s.values = slices.Grow(s.watches, 2*variables), slices.Grow(s.values, 2*variables)
	s.levels, s.reasons = slices.Grow(s.levels, variables), slices.Grow(s.reasons, variables)
	s.order.links = slices.Grow(s.order.links, variables)
}

// Add requires one of the literals to hold.
func (s *Solver) Add(literals ...Literal) {
	open := s.lesson[:0]
	for _, l := range literals {
		if s.values[l] > 0 || slices.Contains(open, l.Not()) {
			return
		}
		if s.values[l] == 0 && !slices.Contains(open, l) {
			open = append(open, l)
		}
	}
	switch s.lesson = open; len(open) {
	case 0:
		s.contradictory = true
	case 1:
		s.assign(open[0], noClause)
	default:
		s.attach(open, given)
	}
}

// Conflicts returns the effort of all searches so far.
func (s *Solver) Conflicts() int { return s.conflicts + s.steps/stepsPerConflict }

// Holds reports whether a literal holds in the solution that was found last.
func (s *Solver) Holds(l Literal) bool { return s.model[l.variable()] != (l&1 == 1) }

// Solve searches for a solution in which the assumptions hold, for a number of conflicts at most.
func (s *Solver) Solve(limit int, assumptions ...Literal) Answer {
	const restartUnit = 64
	defer s.backtrack(0)
	end := s.Conflicts() + limit
	for restarts := 1; !s.contradictory; restarts++ {
		answer := s.search(min(s.Conflicts()+restartUnit*luby(restarts), end), assumptions)
		if answer != Undecided || s.Conflicts() >= end {
			return answer
		}
		s.backtrack(0)
		s.reduce()
	}
	return Unsatisfiable
}

// luby returns the nth of 1, 1, 2, 1, 1, 2, 4 and so on.
func luby(n int) int {
	size := 1
	for size < n {
		size = 2*size + 1
	}
	if size == n {
		return (size + 1) / 2
	}
	return luby(n - size/2)
}

func (s *Solver) search(end int, assumptions []Literal) Answer {
	for {
		if conflict := s.propagate(); conflict != noClause {
			if len(s.decisions) == 0 {
				s.contradictory = true
				return Unsatisfiable
			}
			s.learn(conflict)
			if s.Conflicts() >= end {
				return Undecided
			}
			continue
		}
		var next Literal
		var open bool
		if level := len(s.decisions); level < len(assumptions) {
			next = assumptions[level]
		} else if next, open = s.choose(); !open {
			s.keepModel()
			return Satisfiable
		}
		if s.values[next] < 0 {
			return Unsatisfiable
		}
		s.decisions = append(s.decisions, len(s.trail))
		if s.values[next] == 0 {
			s.assign(next, noClause)
		}
	}
}

func (s *Solver) keepModel() {
	s.model = s.model[:0]
	for l := 0; l < len(s.values); l += 2 {
		s.model = append(s.model, s.values[l] > 0)
	}
}

func (s *Solver) choose() (Literal, bool) {
	if len(s.trail) == len(s.levels) {
		return 0, false
	}
	o := &s.order
	for s.values[2*o.next] != 0 {
		o.next = o.links[o.next].behind
	}
	if s.phases[o.next] {
		return Literal(2 * o.next), true
	}
	return Literal(2 * o.next).Not(), true
}

func (s *Solver) literals(c clause) []Literal {
	return s.arena[c+headerSize : c+headerSize+clause(s.arena[c])]
}

func (s *Solver) attach(literals []Literal, glue int) clause {
	c := clause(len(s.arena))
	s.arena = append(append(s.arena, Literal(len(literals)), Literal(glue)), literals...)
	s.watches[literals[0]] = append(s.watches[literals[0]], watch{c, literals[1]})
	s.watches[literals[1]] = append(s.watches[literals[1]], watch{c, literals[0]})
	return c
}

func (s *Solver) assign(l Literal, reason clause) {
	s.values[l], s.values[l.Not()] = 1, -1
	s.levels[l.variable()], s.reasons[l.variable()] = int32(len(s.decisions)), reason
	s.trail = append(s.trail, l)
}

func (s *Solver) backtrack(level int) {
	if level >= len(s.decisions) {
		return
	}
	for _, l := range s.trail[s.decisions[level]:] {
		s.values[l], s.values[l.Not()] = 0, 0
		s.phases[l.variable()] = l&1 == 0
		s.order.reopen(l.variable())
	}
	s.trail, s.decisions = s.trail[:s.decisions[level]], s.decisions[:level]
	s.propagated = len(s.trail)
}

// propagate assigns all that is implied, and returns a clause that fails, if there is one.
func (s *Solver) propagate() clause {
	values := s.values
	for ; s.propagated < len(s.trail); s.propagated++ {
		s.steps++
		failed := s.trail[s.propagated].Not()
		watches, kept := s.watches[failed], 0
	watching:
		for i, w := range watches {
			if values[w.blocker] <= 0 {
				literals := s.literals(w.clause)
				other := literals[0] ^ literals[1] ^ failed
				literals[0], literals[1], w.blocker = other, failed, other
				for k := 2; k < len(literals) && values[other] <= 0; k++ {
					if l := literals[k]; values[l] >= 0 {
						literals[1], literals[k] = l, failed
						s.watches[l] = append(s.watches[l], w)
						continue watching
					}
				}
				if values[other] < 0 {
					s.watches[failed] = append(watches[:kept], watches[i:]...)
					return w.clause
				}
				if values[other] == 0 {
					s.assign(other, w.clause)
				}
			}
			watches[kept] = w
			kept++
		}
		s.watches[failed] = watches[:kept]
	}
	return noClause
}
