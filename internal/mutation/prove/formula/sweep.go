package formula

import (
	"slices"

	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/circuit"
	"goldrun/internal/mutation/prove/sat"
)

// A sweeper finds inner words that agree on samples, proves them equal, and gives them the same gates.
// What is built on them is then the same too, however hard it would be to compare.
type sweeper struct {
	*encoding
	samples  []*Model
	firsts   map[uint64]circuit.Word // by a digest of its values
	failures int
}

const sweepSamples, sweepConflicts, sweepFailures = 32, 300, 12

func newSweeper(e *encoding) *sweeper {
	s := &sweeper{encoding: e, samples: slices.Clone(e.solver.models), firsts: map[uint64]circuit.Word{}}
	for len(s.samples) < sweepSamples {
		s.samples = append(s.samples, e.solver.newModel(uint64(len(s.samples))))
	}
	return s
}

// merged returns the gates of an earlier term that always equals t, or else those given.
func (s *sweeper) merged(t term.Term, w circuit.Word) circuit.Word {
	if s.failures == sweepFailures || s.left() < s.limit/2 {
		return w
	}
	digest, varies := uint64(len(w)), false
	for _, sample := range s.samples {
		digest = mix(digest + sample.Value(t))
		varies = varies || sample.Value(t) != s.samples[0].Value(t)
	}
	first, met := s.firsts[digest]
	if !met || !varies || len(first) != len(w) { // rare conditions all look alike
		s.firsts[digest] = w
		return w
	}
	if slices.Equal(first, w) {
		return w
	}
	if answer, _ := s.search.Satisfy(s.Equal(first, w).Not(), sweepConflicts); answer != sat.Unsatisfiable {
		s.failures++
		return w
	}
	return first
}
