package campaign

import (
	"goldrun/internal/machine"
	"goldrun/internal/mutation/endless"
)

// runaway says when to try next whether a mutant will spend its budget in a loop whose state never repeats.
type runaway struct {
	due, patience uint64
	// suspectAt is the count from which it is worth a try. Before that, only too much use of the clock is.
	suspectAt uint64
	effort    int
	// clockReads is as of the start of the wait.
	clockReads uint64
}

const (
	// A proof that fails costs about as much as leastSuspicion instructions do.
	leastSuspicion, firstSuspicion = 100_000, 2_000_000
	mostEffort                     = 256
)

// expectProgress starts the wait for the next checkpoint. A mutant that misses it, or outlasts the golden run, is suspect.
func (r *run) expectProgress() {
	count, golden := r.machine.Engine().Count(), r.line.golden
	interval := golden.intervalAt(min(count, golden.Instructions))
	r.loops.expectProgress(interval)
	if count > golden.Instructions || r.spent > 0 {
		return
	}
	patience := min(max(firstSuspicion, 4*interval), golden.Instructions-min(count, golden.Instructions)+leastSuspicion)
	r.runaway = runaway{patience: patience, suspectAt: count + patience, effort: 1, clockReads: r.machine.ClockReads()}
	if golden.Test.Program.BareMetal { // which can sleep through many ticks in few instructions
		r.runaway.patience = leastSuspicion
	}
	r.runaway.due = count + r.runaway.patience
	if r.noPrune || golden.Test.Scripted {
		r.runaway.due = unlimited
	}
}

// skipRunaway runs the mutant on for a while, and takes from its budget what a loop is proved to spend.
// The stop needs attention like any other.
func (r *run) skipRunaway() machine.Stop {
	w := &r.runaway
	if count := r.machine.Engine().Count(); count < w.suspectAt && r.machine.ClockReads() <= r.line.golden.clockReads {
		w.patience *= 2
		w.due = min(count+w.patience, w.suspectAt)
		return machine.Stop{Kind: machine.Limit}
	}
	r.loops.stop()
	spent, stop := endless.Suspect{
		Machine: r.machine, Budget: r.limit(), Effort: w.effort,
		Timed:            r.line.golden.Test.Program.BareMetal && r.machine.ClockReads() != w.clockReads,
		MostChangedBytes: affordableBytes(w.patience),
		Passes: func(stop machine.Stop) bool {
			_, isCheckpoint := r.tracker.arrived(stop)
			return isCheckpoint
		},
	}.Prove()
	w.patience, w.effort = 2*w.patience, min(4*w.effort, mostEffort)
	w.due, w.clockReads = r.machine.Engine().Count()+w.patience, r.machine.ClockReads()
	if spent > 0 {
		r.spent, r.maySkip, w.due = spent, false, unlimited
	}
	return stop
}
