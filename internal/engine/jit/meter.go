package jit

import (
	"math/rand/v2"

	"goldrun/internal/engine/backend"
)

// meter deals out a run's budget to generated code, which returns to Go when its share is used up.
// That lets Go's scheduler in, and is a sample of what is running, at no cost to the code itself.
// A sample outside any trace starts a recording: the code then gets no share at all, and so reports
// at every place where it is charged.
type meter struct {
	left    *uint32 // CellBudget
	reserve int     // the rest of the run's budget
	budget  int

	period int
	jitter rand.PCG
	// untilSample is the instructions from the start of this run to the next sample.
	untilSample int

	path      []backend.Step
	pathStart int
}

const (
	// maxShare bounds how long Go's collector may have to wait.
	maxShare = 1 << 20
	// noShare stays negative whatever a block gives back.
	noShare = -1 << 20
)

func (m *meter) Path() []backend.Step { return m.path }

// remaining is the budget less all that has been charged.
func (m *meter) remaining() int { return int(int32(*m.left)) + m.reserve }

func (m *meter) deal(remaining, share int) {
	share = min(share, remaining, maxShare)
	*m.left, m.reserve = uint32(share), remaining-share
}

// scheduleSample varies the period, so that no loop can keep in step with it.
func (m *meter) scheduleSample() {
	if m.period == 0 {
		m.untilSample += maxShare
	} else {
		m.untilSample += m.period/2 + int(m.jitter.Uint64()%uint64(m.period))
	}
}

func (m *meter) startRun(budget int) {
	m.budget, m.path = budget, m.path[:0]
	m.deal(budget, m.untilSample)
}

// topUp deals with code that has used up its share, and reports whether it is to go on.
func (m *meter) topUp(s *Site) bool {
	remaining := m.remaining()
	if remaining < 0 {
		return false
	}
	finished := m.budget - remaining - int(s.refund)
	if len(m.path) == 0 {
		due := m.budget-remaining > m.untilSample
		if due {
			m.untilSample = m.budget - remaining
			m.scheduleSample()
		}
		if !due || s.inTrace || m.period == 0 {
			m.deal(remaining, m.untilSample-(m.budget-remaining))
			return true
		}
		m.pathStart = finished
	}
	step := backend.Step{Entry: s.entry, Finished: finished - m.pathStart, Head: s.index == 0, InTrace: s.inTrace}
	m.path = append(m.path, step)
	m.deal(remaining, noShare)
	return step.Finished < backend.PathLength || !step.Head
}

func (m *meter) finishRun(s *Site) (finished int, sampled bool) {
	finished = m.budget - m.remaining() - int(s.refund)
	m.untilSample = max(m.untilSample-finished, 0)
	return finished, len(m.path) > 0
}
