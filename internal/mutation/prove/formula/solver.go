// Package formula decides whether a term can be other than 0.
//
// It tries the cheapest way first: models that it has already, the two cases of a boundary, gates for the goal's last few operations,
// gates for all but the costly ones, and then gates for everything. Memory and helpers start as free bits, and gain a rule only once a solution
// breaks it. So "unsatisfiable" is found with too few rules, never too many, and a solution counts only if
// computing the term with it agrees.
package formula

import (
	"context"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/sat"
)

const (
	firstSamples, mostModels = 6, 24
	// mostRounds is how often one question may gain rules.
	mostRounds = 60
	// Building gates takes time too, and so counts against the budget.
	gatesPerConflict = 20
	// enumeratedPerConflict is how many gates can be computed in the time of a conflict.
	enumeratedPerConflict = 20_000
	// CaDiCaL is given this many times the conflicts.
	externalFactor = 20
)

// Solver answers questions about the terms of one graph. It is for one goroutine.
type Solver struct {
	// Budget is the number of conflicts that all further questions may take together.
	Budget int
	// Err is set once the context has ended or CaDiCaL has failed. All is undecided from then on.
	Err error

	ctx     context.Context
	terms   *term.Graph
	cadical string
	models  []*Model
	// refuted has the goals that are known to have no model, and open the limits within which others found no answer.
	refuted map[term.Term]bool
	open    map[term.Term]int
}

// New returns a solver. cadical is the path of a program for what it cannot decide itself, or "".
func New(ctx context.Context, terms *term.Graph, budget int, cadical string) *Solver {
	s := &Solver{Budget: budget, ctx: ctx, terms: terms, cadical: cadical, refuted: map[term.Term]bool{terms.False: true}, open: map[term.Term]int{}}
	for sample := range uint64(firstSamples) {
		s.models = append(s.models, s.newModel(sample))
	}
	return s
}

// Seed returns the model that solutions stay near.
func (s *Solver) Seed() *Model { return s.models[0] }

// Glance is Satisfy for a question that is not worth much: it builds no costly operation.
func (s *Solver) Glance(goal term.Term, limit int) (sat.Answer, *Model) {
	if s.Err == nil {
		s.Err = s.ctx.Err()
	}
	if s.refuted[goal] {
		return sat.Unsatisfiable, nil
	}
	for _, model := range slices.Backward(s.models) {
		if model.Value(goal) != 0 {
			return sat.Satisfiable, model
		}
	}
	if s.open[goal] >= limit {
		return sat.Undecided, nil
	}
	answer, model := s.glanceAnew(goal, limit)
	if s.refuted[goal] = answer == sat.Unsatisfiable; answer == sat.Undecided {
		s.open[goal] = limit
	}
	return answer, model
}

func (s *Solver) glanceAnew(goal term.Term, limit int) (sat.Answer, *Model) {
	if s.isRefutedByCases(goal, limit) {
		return sat.Unsatisfiable, nil
	}
	if near := s.neighbourhood(goal); near != nil {
		if answer, model := s.attempt(goal, limit/2, false, near); answer != sat.Undecided {
			return answer, model
		}
	}
	return s.attempt(goal, limit, false, nil)
}

// neighbourhood returns the terms nearest to a goal, or nil if it is not made of many more. The reason why a
// condition cannot hold is seldom far back in the code.
func (s *Solver) neighbourhood(goal term.Term) map[term.Term]bool {
	const size, worthwhile = 80, 200
	met, queue := map[term.Term]bool{0: true, goal: true}, []term.Term{goal}
	for i := 0; i < len(queue) && len(queue) < worthwhile; i++ {
		for _, arg := range s.terms.Node(queue[i]).Args {
			if !met[arg] && s.terms.Kind(arg) != ir.Const {
				met[arg], queue = true, append(queue, arg)
			}
		}
	}
	if len(queue) < worthwhile {
		return nil
	}
	for _, far := range queue[size:] {
		delete(met, far)
	}
	return met
}

// Satisfy searches for a model in which a term is not 0, for about a number of conflicts.
func (s *Solver) Satisfy(goal term.Term, limit int) (sat.Answer, *Model) {
	if answer, model := s.Glance(goal, limit/4); answer != sat.Undecided {
		return answer, model
	}
	answer, model := s.attempt(goal, limit, true, nil)
	s.refuted[goal] = answer == sat.Unsatisfiable
	return answer, model
}

// attempt takes the terms that are not near for unknowns, unless near is nil.
func (s *Solver) attempt(goal term.Term, limit int, exact bool, near map[term.Term]bool) (sat.Answer, *Model) {
	if s.Budget <= 0 || s.Err != nil {
		return sat.Undecided, nil
	}
	e := newEncoding(s, min(limit, s.Budget), exact)
	e.near = near
	answer, model := e.satisfy(goal)
	s.Budget -= e.spent()
	if model != nil {
		s.keep(model)
	}
	return answer, model
}

// keep lets a model answer later questions, in place of the oldest.
func (s *Solver) keep(model *Model) {
	if len(s.models) == mostModels {
		s.models = slices.Delete(s.models, firstSamples, firstSamples+1)
	}
	s.models = append(s.models, model)
}
