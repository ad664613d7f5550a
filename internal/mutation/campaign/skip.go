package campaign

import (
	"goldrun/internal/machine"
)

// skipFrom is called when a mutant comes to a checkpoint. If it has rejoined the golden run there, but for bytes
// that nothing is about to read, it moves on to where it must next run. It reports true if there is no such place.
func (r *run) skipFrom(k int) (survives bool) {
	point, e := r.line.checkpoints[k], r.machine.Engine()
	lead := int64(e.Count() - point.count)
	// A mutant that is early or late keeps its own count, and runs wherever the clock is read.
	keepsTime := lead != 0 && point.clockReads != r.line.golden.clockReads
	if !r.maySkipFrom(k, lead, keepsTime) || !r.hasRejoined(k, keepsTime) {
		return false
	}
	r.wrongTime = r.sawWrongTime()
	next, acts := r.nextRun(k, keepsTime)
	if !acts {
		return true
	}
	r.allowance -= min(r.allowance, e.Count()-r.startedAt)
	r.restore(next)
	r.injector.Renew()
	r.carried.apply(e.Memory)
	if r.lead = 0; keepsTime {
		r.lead = lead
		e.Delay(lead)
	} else {
		r.ahead += lead
	}
	r.beginAt(next)
	return false
}

// maySkipFrom makes the tests that cost next to nothing.
func (r *run) maySkipFrom(k int, lead int64, keepsTime bool) bool {
	point, e, golden := r.line.checkpoints[k], r.machine.Engine(), r.line.golden
	switch {
	case !r.maySkip || r.trial.schedule.has(k),
		keepsTime && (golden.Test.Program.BareMetal || r.line.readsClock.has(k)), // firmware's watchdog goes by the count
		int64(golden.Instructions)+r.ahead+lead >= int64(r.budget):               // it runs out of time somewhere on the way
		return false
	}
	return *e.Registers() == point.snapshot.Engine().Registers && e.CPU.State[machine.SlotCase] == point.testCase && r.referee == point.referee
}

// hasRejoined reports whether the mutant is in the state of a checkpoint, and leaves in carried the bytes that are not.
func (r *run) hasRejoined(k int, keepsTime bool) bool {
	r.injector.UndoData()
	defer r.injector.Renew()
	point, e := r.line.checkpoints[k], r.machine.Engine()
	matches := func() bool {
		if !r.machine.Matches(point.snapshot) {
			return false
		}
		if !keepsTime {
			return true
		}
		e.Delay(1) // only a state without a timer matches at any count
		defer e.Delay(-1)
		return r.machine.Matches(point.snapshot)
	}
	if r.carried.clear(); matches() {
		return true
	}
	if !r.takeDifference(k) {
		return false
	}
	r.carried.undo(e.Memory, point.snapshot.Engine().Memory)
	defer r.carried.apply(e.Memory)
	return matches()
}

// takeDifference reports whether memory differs only in a few bytes, which can be carried through an interval.
func (r *run) takeDifference(k int) bool {
	const longestPause = 16
	if !r.carriesThrough(k) {
		return false
	}
	used := r.line.uses.demand(k)
	if used == nil || k < r.nextCarry {
		return false
	}
	if r.carried.take(r.machine.Engine().Memory, r.line, k) && !r.carried.isRead(used) {
		r.carryPause = 0
		return true
	}
	// A difference that is read in one interval is mostly read in the next.
	r.nextCarry, r.carryPause = k+r.carryPause, min(2*r.carryPause+1, longestPause)
	return false
}

// carriesThrough reports whether the mutant does nothing of its own in an interval, whatever memory holds.
func (r *run) carriesThrough(k int) bool {
	return k+1 < len(r.line.checkpoints) && !r.trial.schedule.has(k) && (!r.trial.reachedIn.has(k) || r.trial.onlyBranches())
}

// nextRun returns the interval in which a mutant that has rejoined must next run, and drops from carried what is
// overwritten before then.
func (r *run) nextRun(k int, keepsTime bool) (next int, acts bool) {
	for first := k; !r.carried.isEmpty(); k++ {
		var used usage
		if r.carriesThrough(k) && (!keepsTime || !r.line.readsClock.has(k)) {
			used = r.line.uses.demand(k)
		}
		if used == nil || r.carried.isRead(used) {
			r.line.uses.credit(first, k)
			return k, true
		}
		r.carried.overwrite(used)
	}
	next, acts = r.trial.schedule.from(k)
	if reading, reads := r.line.readsClock.from(k); keepsTime && reads && (!acts || reading < next) {
		return reading, true
	}
	return next, acts
}
