package campaign

import (
	"context"

	"goldrun/internal/engine"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// A mutant that takes more or fewer instructions is interrupted in other places. That alone can change a
// count of ticks, or the order in which threads print. So its kill by output stands only if it differs
// from the golden run on an instant CPU too: one on which time passes only while the program waits.

// reconsider gives the trials that are doubtful their last verdict.
func (c *crew) reconsider(ctx context.Context, trials []*trial, done func(*trial) error) error {
	if len(trials) == 0 {
		return nil
	}
	if err := c.musterInstant(ctx); err != nil {
		return err
	}
	acquitted := make([]bool, len(trials))
	if c.instant != nil {
		err := c.instant.each(ctx, len(trials), func(w *worker, i int) error {
			twin := w.line.newTrial(trials[i].target, c.work.Targets[trials[i].target])
			if twin == nil || twin.schedule == nil || !c.golden.runsAsOften(w.line.golden, twin.edits) {
				return nil
			}
			verdict, err := w.attempt(ctx, twin, unlimited, inGoldenTime)
			acquitted[i] = verdict.Status == mutation.Survived
			return err
		})
		if err != nil {
			return err
		}
	}
	return c.each(ctx, len(trials), func(w *worker, i int) (err error) {
		t := trials[i]
		if acquitted[i] {
			if t.verdict, err = w.attempt(ctx, t, unlimited, whateverItPrints); err != nil {
				return err
			}
			if t.verdict.Status == mutation.Survived {
				t.verdict.Survival = mutation.Unnoticed
			}
		}
		return done(t)
	})
}

// musterInstant makes the crew for the instant CPU, once. There is none if the test does not pass on it.
func (c *crew) musterInstant(ctx context.Context) error {
	if c.triedInstant {
		return nil
	}
	c.triedInstant = true
	test := *c.golden.Test
	test.MaxInstructions = min(test.MaxInstructions, 4*(c.golden.Instructions+longestLookout))
	test.Boot = func() (machine.Machine, error) {
		m, err := c.golden.Test.Boot()
		if err != nil {
			return nil, err
		}
		m.Timing().Instant = true
		return &instant{m, lookout{due: firstLookout, period: firstLookout}}, nil
	}
	golden, err := Record(ctx, &test)
	if err != nil || golden.end.Kind != c.golden.end.Kind || golden.KillOn != c.golden.KillOn {
		return ctx.Err()
	}
	c.instant = newCrew(golden, c.options)
	return c.instant.survey(ctx, c.work)
}

// runsAsOften reports whether another run of the test does as much of the edited code. Where it does
// less, as in a timer's handler, it says nothing about the rest.
func (g *Golden) runsAsOften(other *Golden, edits []mutation.Edit) bool {
	for i := range edits {
		for _, address := range g.addressesOf(PlaceOf(&edits[i])) {
			if other.profile.passesAt(address) < g.profile.passesAt(address) {
				return false
			}
		}
	}
	return true
}

// instant is a machine whose instructions take no time. It lets time pass when the guest goes round a
// loop that changes nothing, which is how a busy wait looks.
type instant struct {
	machine.Machine
	lookout
}

// A lookout comes after this many instructions, and twice as many each time that it sees no wait.
const (
	firstLookout   = 256
	longestLookout = 1 << 20
	longestWatch   = 1024
)

// lookout steps through a stretch of the run. If the registers come round again, it compares a whole lap.
type lookout struct {
	due, period, steps uint64
	registers          *engine.Registers
	lap                machine.Snapshot
}

func (m *instant) Run(limit uint64) machine.Stop {
	for e := m.Engine(); ; {
		stop := m.Machine.Run(min(limit, m.due))
		if stop.Kind != machine.Limit {
			return stop
		}
		if e.Count() >= m.due {
			m.look()
		}
		if e.Count() >= limit {
			return stop
		}
	}
}

func (m *instant) look() {
	e := m.Engine()
	restart := func(period uint64) { m.lookout = lookout{due: e.Count() + period, period: period} }
	m.due = e.Count() + 1
	switch m.steps++; {
	case m.registers == nil:
		m.registers = new(*e.Registers())
	case m.steps > min(m.period/2, longestWatch):
		restart(min(2*m.period, longestLookout))
	case *m.registers != *e.Registers():
	case m.lap == nil:
		m.lap = m.Machine.Snapshot()
	case m.Machine.Matches(m.lap):
		m.SkipToTimer()
		restart(firstLookout)
	}
}

type instantSnapshot struct {
	machine.Snapshot
	lookout
}

func (m *instant) Snapshot() machine.Snapshot {
	return &instantSnapshot{m.Machine.Snapshot(), m.lookout}
}

func (m *instant) Restore(to machine.Snapshot) {
	m.Machine.Restore(to.(*instantSnapshot).Snapshot)
	m.lookout = to.(*instantSnapshot).lookout
}

// Matches errs towards no: the same state can yet fare differently, once a lookout is due.
func (m *instant) Matches(machine.Snapshot) bool { return false }

// Repeat errs for the same reason.
func (m *instant) Repeat(machine.Snapshot, uint64) uint64 { return 0 }
