// Package formula decides whether a term can be other than 0.
//
// It tries the cheapest way first: models that it has already, then gates for all but the costly operations,
// and then gates for everything. Memory and helpers start as free bits, and gain a rule only once a solution
// breaks it. So "unsatisfiable" is found with too few rules, never too many, and a solution counts only if
// computing the term with it agrees.
package formula

import (
	"context"
	"slices"

	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/sat"
)

const (
	firstSamples, mostModels = 6, 24
	// mostRounds is how often one question may gain rules.
	mostRounds = 60
	// Building gates takes time too, and so counts against the budget.
	gatesPerConflict = 40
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
}

// New returns a solver. cadical is the path of a program for what it cannot decide itself, or "".
func New(ctx context.Context, terms *term.Graph, budget int, cadical string) *Solver {
	s := &Solver{Budget: budget, ctx: ctx, terms: terms, cadical: cadical}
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
	if goal == s.terms.False {
		return sat.Unsatisfiable, nil
	}
	for _, model := range slices.Backward(s.models) {
		if model.Value(goal) != 0 {
			return sat.Satisfiable, model
		}
	}
	return s.attempt(goal, limit, false)
}

// Satisfy searches for a model in which a term is not 0, for about a number of conflicts.
func (s *Solver) Satisfy(goal term.Term, limit int) (sat.Answer, *Model) {
	if answer, model := s.Glance(goal, limit/4); answer != sat.Undecided {
		return answer, model
	}
	return s.attempt(goal, limit, true)
}

func (s *Solver) attempt(goal term.Term, limit int, exact bool) (sat.Answer, *Model) {
	if s.Budget <= 0 || s.Err != nil {
		return sat.Undecided, nil
	}
	e := newEncoding(s, min(limit, s.Budget), exact)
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
