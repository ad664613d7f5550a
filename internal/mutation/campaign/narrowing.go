package campaign

import (
	"context"
	"slices"
	"sync"

	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

const (
	// tripwiresPerPass bounds how much instrumentation one pass over the golden run carries.
	tripwiresPerPass = 2048
	// tripwireCost is how many instructions run in the time that one is translated.
	tripwireCost = 64_000
	// portions is how many pieces a pass is handed out in.
	portions = 32
)

// narrow narrows each trial's schedule from the intervals that reach it to those that it infects. The workers
// share out the trials if translating the tripwires takes longer than the run, and otherwise the intervals.
func (c *crew) narrow(ctx context.Context, trials []*trial) error {
	var wired []*trial
	for _, t := range trials {
		if t.survival = mutation.Unnoticed; !t.editsData && !t.transient {
			wired = append(wired, t)
		}
	}
	seats := len(c.workers)
	count, hands := min(len(wired), seats*(1+len(wired)/(seats*tripwiresPerPass))), 1
	if run := c.golden.Instructions; run > shortRun && run > tripwireCost*uint64(min(len(wired), tripwiresPerPass)) {
		count, hands = (len(wired)+tripwiresPerPass-1)/tripwiresPerPass, min(seats, int(run/shortRun), portions)
	}
	passes := make([]*pass, count)
	for i := range passes {
		passes[i] = newPass(c.timeline, wired[i*len(wired)/count:(i+1)*len(wired)/count])
	}
	return c.each(ctx, count*hands, func(w *worker, i int) error { return w.help(ctx, passes[i/hands]) })
}

// pass is a golden run with the tripwires of some trials, in which any number of workers can help.
type pass struct {
	trials  []*trial
	portion int

	mutex sync.Mutex // for left, and for the trials' schedules and survivals
	left  []int
}

func newPass(line *timeline, trials []*trial) *pass {
	var reached intervals
	for _, t := range trials {
		reached.addAll(t.reachedIn)
		if t.survival = mutation.NeverInfected; line.golden.Test.Scripted {
			t.schedule = slices.Clone(t.reachedIn)
		} else {
			t.schedule = nil
		}
	}
	p := &pass{trials: trials, portion: 1 + reached.count()/portions}
	for k, ok := reached.from(0); ok; k, ok = reached.from(k + 1) {
		p.left = append(p.left, k)
	}
	return p
}

// take returns some intervals that no one else will run, or none if all are taken.
func (p *pass) take() (taken []int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	count := min(p.portion, len(p.left))
	taken, p.left = p.left[:count], p.left[count:]
	return taken
}

// help runs intervals of a pass until none is left.
func (w *worker) help(ctx context.Context, p *pass) error {
	w.machine.SetSink(nil)
	carried := newTripwires(w.machine, w.line)
	defer w.machine.Engine().RemoveHook(&carried.hook)
	alarms, at := w.lay(carried, p.trials), -1
	for taken := p.take(); len(taken) > 0; taken = p.take() {
		for _, k := range taken {
			if err := ctx.Err(); err != nil {
				return err
			}
			if at != k {
				w.restore(k)
			}
			w.replayInterval(k)
			w.readAlarms(p, alarms, k)
			at = k + 1
		}
	}
	return nil
}

// lay returns the slots of each trial's tripwires.
func (w *worker) lay(carried *tripwires, trials []*trial) []alarms {
	all, slots := make([]alarms, len(trials)), newSlotPool(w.machine)
	for i, t := range trials {
		own := &all[i]
		if own.hit, _ = slots.take(); movesSoftBoundary(t.edits) != 0 {
			own.tie, _ = slots.take()
		}
		if first, ok := t.reachedIn.from(0); ok && first < w.line.chronicle.interrupted && t.verdict.Status == "" {
			own.exposed, _ = slots.take()
		}
		carried.add(t.edits, *own)
	}
	return all
}

// readAlarms schedules an interval for the trials that infect it. Up to the last interruption, it is enough that
// they change anything at all.
func (w *worker) readAlarms(p *pass, all []alarms, k int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	state := w.machine.Engine().CPU.State
	for i, own := range all {
		t := p.trials[i]
		if k < w.line.chronicle.interrupted && own.exposed != 0 && state[own.exposed] != 0 {
			t.schedule.add(k)
			state[own.exposed] = 0
		}
		if state[own.hit] == 0 {
			continue
		}
		if t.schedule.add(k); own.tie == 0 || state[own.tie] != 0 {
			t.survival = mutation.Unnoticed
		}
		state[own.hit] = 0
	}
}

// replayInterval runs the golden run from checkpoint k to the next, or to its end. It goes by the count, since
// the passes of an anchor leave out the laps of a busy wait that were skipped.
func (w *worker) replayInterval(k int) {
	limit := w.line.endOf(k)
	if k+1 == len(w.line.checkpoints) && w.line.golden.end.Final() {
		limit += pollInterval
	}
	for w.machine.Run(limit).Kind == machine.Break {
	}
}
