package sat

import (
	"cmp"
	"slices"
)

// learn turns a conflict into a clause, and goes back to where that implies something.
func (s *Solver) learn(conflict clause) {
	s.conflicts++
	s.resolve(conflict)
	s.shorten()
	lesson := s.lesson
	slices.SortStableFunc(lesson[1:], func(a, b Literal) int { return cmp.Compare(s.levels[b.variable()], s.levels[a.variable()]) })
	s.order.advance()
	if len(lesson) == 1 {
		s.backtrack(0)
		s.assign(lesson[0], noClause)
		return
	}
	glue := 1
	for i := 1; i < len(lesson); i++ {
		if s.levels[lesson[i].variable()] != s.levels[lesson[i-1].variable()] {
			glue++
		}
	}
	s.backtrack(int(s.levels[lesson[1].variable()]))
	c := s.attach(lesson, glue)
	s.learnt = append(s.learnt, c)
	s.assign(lesson[0], c)
}

// resolve follows reasons back until one literal of the last level is left, which comes first in the lesson.
func (s *Solver) resolve(conflict clause) {
	s.lesson = append(s.lesson[:0], 0)
	causes, pending := s.literals(conflict), 0
	for at := len(s.trail) - 1; ; at-- {
		for _, l := range causes {
			v := l.variable()
			if s.seen[v] || s.levels[v] == 0 {
				continue
			}
			s.seen[v] = true
			s.order.bumped = append(s.order.bumped, v)
			if int(s.levels[v]) == len(s.decisions) {
				pending++
			} else {
				s.lesson = append(s.lesson, l)
			}
		}
		for !s.seen[s.trail[at].variable()] {
			at--
		}
		latest := s.trail[at]
		s.seen[latest.variable()] = false
		if pending--; pending == 0 {
			s.lesson[0] = latest.Not()
			return
		}
		causes = s.literals(s.reasons[latest.variable()])[1:]
	}
}

// shorten drops the literals of the lesson that its others imply.
func (s *Solver) shorten() {
	s.marked = append(s.marked[:0], s.lesson[1:]...)
	var levels uint64
	for _, l := range s.marked {
		levels |= 1 << (s.levels[l.variable()] % 64)
	}
	kept := slices.DeleteFunc(s.lesson[1:], func(l Literal) bool { return s.isImplied(l, levels, 0) })
	s.lesson = s.lesson[:1+len(kept)]
	for _, l := range s.marked {
		s.seen[l.variable()] = false
	}
}

func (s *Solver) isImplied(l Literal, levels uint64, depth int) bool {
	const deepest = 30
	reason := s.reasons[l.variable()]
	if reason == noClause || depth > deepest {
		return false
	}
	for _, cause := range s.literals(reason)[1:] {
		v := cause.variable()
		if s.seen[v] || s.levels[v] == 0 {
			continue
		}
		if levels>>(s.levels[v]%64)&1 == 0 || !s.isImplied(cause, levels, depth+1) {
			return false
		}
		s.seen[v], s.marked = true, append(s.marked, cause)
	}
	return true
}

// reduce forgets the worse half of the learnt clauses once there are many. It runs at level 0, where no
// reason is needed again.
func (s *Solver) reduce() {
	const first, growth = 2000, 300
	if len(s.learnt) < first+growth*s.reductions {
		return
	}
	s.reductions++
	slices.SortFunc(s.learnt, func(a, b clause) int { return cmp.Or(cmp.Compare(s.arena[a+1], s.arena[b+1]), cmp.Compare(b, a)) })
	half := len(s.learnt) / 2
	for _, c := range s.learnt[half:] {
		if s.arena[c+1] > keptGlue {
			s.arena[c+1] = dropped
		}
	}
	s.learnt = s.learnt[:half]
	for l := range s.watches {
		s.watches[l] = slices.DeleteFunc(s.watches[l], func(w watch) bool { return s.arena[w.clause+1] == dropped })
	}
}
