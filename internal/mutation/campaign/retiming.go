package campaign

import (
	"context"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// Nearly every mutant changes the number of instructions, and with it the time. So output that differs
// after time has had an effect is not yet a kill: the mutant runs again, and its clocks read what the
// golden run's did. If its output is the same now, time alone made the difference. What that cannot
// undo, the place at which an interrupt comes, is left to instant.go.

// A chronicle keeps this many events of each kind. After them a mutant has its own time.
const maxEvents = 1 << 21

// chronicle is how time showed itself in a golden run.
type chronicle struct {
	readings      []machine.Reading
	interruptions []interruption
	// interrupted is the number of intervals up to the last one with an interruption.
	interrupted int
}

type interruption struct {
	count   uint64
	address ir.Address
	// heard is the number of bytes that the streams had before it.
	heard int
}

// keepChronicle follows the run that makes a timeline, until the machine's Timing is cleared.
func (line *timeline) keepChronicle(m machine.Machine, heard *int) {
	c, timing := &line.chronicle, m.Timing()
	timing.Read = func(reading machine.Reading) uint64 {
		if len(c.readings) < maxEvents {
			c.readings = append(c.readings, reading)
		}
		return reading.Value
	}
	timing.Interrupted = func(address ir.Address) {
		if c.interrupted = len(line.checkpoints); len(c.interruptions) < maxEvents {
			c.interruptions = append(c.interruptions, interruption{m.Engine().Count(), address, *heard})
		}
	}
}

// forgetOutput is for a test whose referee counts none.
func (c *chronicle) forgetOutput() {
	for i := range c.interruptions {
		c.interruptions[i].heard = 0
	}
}

func leaveTimeAlone(m machine.Machine) { m.Timing().Read, m.Timing().Interrupted = nil, nil }

// recital gives a mutant what is left of a chronicle.
type recital struct {
	readings []machine.Reading
	// next says for each source where to look for its next reading.
	next          map[machine.Source]int
	interruptions []interruption
	// strayed: the mutant has been interrupted where the golden run was not.
	strayed bool
}

func (line *timeline) recite(m machine.Machine, from *checkpoint) *recital {
	r := &recital{
		readings: line.chronicle.readings[from.readings:], next: map[machine.Source]int{},
		interruptions: line.chronicle.interruptions[from.interruptions:],
	}
	m.Timing().Read = r.read
	m.Timing().Interrupted = func(address ir.Address) {
		if len(r.interruptions) == 0 || r.interruptions[0].count != m.Engine().Count() || r.interruptions[0].address != address {
			r.strayed = true
		} else {
			r.interruptions = r.interruptions[1:]
		}
	}
	return r
}

// read goes by source, so that a loop which polls a clock more or less often puts no other reader out of step.
func (r *recital) read(own machine.Reading) uint64 {
	i := r.next[own.Source]
	for i < len(r.readings) && r.readings[i].Source != own.Source {
		i++
	}
	if r.next[own.Source] = i + 1; i >= len(r.readings) {
		return own.Value
	}
	return r.readings[i].Value
}

// interruptedOtherwise reports whether, up to its deviation, the mutant was not interrupted just as the golden run was.
func (r *recital) interruptedOtherwise(judge *referee) bool {
	return r.strayed || len(r.interruptions) > 0 && r.interruptions[0].heard <= judge.heardInAll()
}

func killedByOutput(verdict mutation.Verdict) bool {
	return verdict.Status == mutation.Killed && verdict.Reason == mutation.ByOutput
}

// try runs a mutant for about allowance instructions, and gives it its verdict if that is enough.
func (w *worker) try(ctx context.Context, t *trial, allowance uint64) (err error) {
	t.verdict, err = w.attempt(ctx, t, allowance, asItIs)
	if err != nil || !killedByOutput(t.verdict) || w.machine.ClockReads() == 0 {
		return err
	}
	t.verdict, err = w.attempt(ctx, t, allowance, inGoldenTime)
	switch {
	case err != nil || t.verdict.Status == "":
	case killedByOutput(t.verdict):
		t.doubtful = w.recital.interruptedOtherwise(&w.referee)
	default:
		// An assertion about time can still fail, and it does so in the mutant's own.
		retimed := t.verdict
		if t.verdict, err = w.attempt(ctx, t, allowance, whateverItPrints); t.verdict.Status == mutation.Survived {
			t.verdict = retimed
		}
	}
	return err
}
