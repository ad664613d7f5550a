// Package endless proves that a run is caught in a loop for the rest of its budget, though its state never
// repeats: a counter runs away, or a kernel idles while its ticks mount.
//
// It finds the loop's period, and guesses from one period how each word drifts. It then follows another
// with those drifts beside the values, as if it were all the periods to come at once. If no decision and no
// address can change in any of them, the guess holds at its end, and the machine is otherwise as it was,
// then all those periods go the same way. A proof only runs the guest on, so one that fails changes nothing.
package endless

import (
	"encoding/binary"
	"maps"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

const (
	// mostWords bounds the memory that a period may change.
	mostWords = 256
	// mostGuesses is how often words that do not drift as guessed are given up as wild.
	mostGuesses = 4
	// stepCost is how many instructions run in the time that one is followed.
	stepCost = 400
)

// Suspect is a run that may be caught in a loop.
type Suspect struct {
	Machine machine.Machine
	// Budget is the count at which the run is to end.
	Budget uint64
	// Effort widens the window in which a period is sought, from 1.
	Effort int
	// Timed says that a period is a number of ticks, if those go on.
	Timed bool
	// MostChangedBytes bounds what one snapshot may copy.
	MostChangedBytes uint64
	// Passes reports whether the run can go on after a break.
	Passes func(machine.Stop) bool
}

// attempt is one try at a proof.
type attempt struct {
	Suspect
	// stop is the run's latest.
	stop machine.Stop
	// steps is how many more may be followed.
	steps      int
	readsClock bool
}

// Prove runs the guest on for a while, and returns its last stop. It also returns how many more instructions the
// guest would spend in its loop, with no output and no end. If those do not use up the budget, the run can go on
// as if they had passed, though the loop's counters and the count lack them.
func (s Suspect) Prove() (spent uint64, stop machine.Stop) {
	a := &attempt{Suspect: s, steps: int((s.Budget - s.Machine.Engine().Count()) / stepCost)}
	timing := s.Machine.Timing()
	outer := *timing
	defer func() { *timing = outer }()
	timing.Read = func(reading machine.Reading) uint64 {
		a.readsClock = true
		return outer.Give(reading.Source, reading.Value)
	}
	findPeriod := a.periodOfSteps
	if s.Timed {
		findPeriod = a.periodOfTicks
	}
	if period := findPeriod(); period != 0 {
		spent = period * a.provenPeriods(period)
	}
	return spent, a.stop
}

// run reports whether so many instructions were run with no other stop, and no look at a clock.
func (a *attempt) run(instructions uint64) bool {
	limit := a.Machine.Engine().Count() + instructions
	if limit >= a.Budget {
		return false
	}
	for a.stop = a.Machine.Run(limit); a.stop.Kind == machine.Break && a.Passes(a.stop); {
		a.stop = a.Machine.Run(limit)
	}
	return a.stop.Kind == machine.Limit && !a.readsClock
}

func (a *attempt) provenPeriods(period uint64) uint64 {
	m, e := a.Machine, a.Machine.Engine()
	if e.Memory.ChangedBytes() > a.MostChangedBytes {
		return 0
	}
	start := m.Snapshot()
	if !a.run(period) {
		return 0
	}
	guess, ok := a.changesSince(start)
	for guesses := 0; ok && guesses < mostGuesses; guesses++ {
		start = m.Snapshot()
		counts := slices.Clone(e.CPU.State[ir.CPUSlots:machine.FirstMarkerSlot])
		laps := horizon((a.Budget-e.Count())/period + 1)
		followed := a.follow(guess, laps, period)
		if followed == nil || !slices.Equal(counts, e.CPU.State[ir.CPUSlots:][:len(counts)]) {
			return 0
		}
		var seen drifts
		if seen, ok = a.changesSince(start); !ok || !guess.reconcile(seen, followed.drifts) {
			continue
		}
		// Machines have their own words for a loop that takes no decision, or whose state comes round.
		if ok = followed.decides && guess.neverRepeats(laps); ok {
			return a.repeatsOtherwise(start, seen, laps)
		}
	}
	return 0
}

// follow runs a period, and returns nil unless all later ones would take its path.
func (a *attempt) follow(guess drifts, laps horizon, period uint64) *follower {
	e := a.Machine.Engine()
	f := newFollower(e, maps.Clone(guess), laps, a.steps)
	f.start()
	finished := a.run(period)
	f.finish()
	if a.steps = f.steps; !finished || f.lost {
		return nil
	}
	return f
}

// changesSince returns by how much each word has changed. It fails for too many, and for any that is no plain state.
func (a *attempt) changesSince(start machine.Snapshot) (drifts, bool) {
	e, then, changes := a.Machine.Engine(), start.Engine(), drifts{}
	before := ir.State(then.Registers[:])
	if e.CPU.Location() != before.Location() || e.CPU.Register(e.CPU.Stack) != before.Get(e.CPU.Stack, e.CPU.Word) {
		return nil, false
	}
	for flag := range (e.CPU.State.Flags() ^ before.Flags()).Slots().All() {
		changes[register(flag)] = wild
	}
	for slot := ir.FirstGuestSlot; slot < ir.CPUSlots; slot++ {
		changes.set(register(slot), drift{stride: uint64(e.CPU.State[slot] - before[slot])})
	}
	for page := range e.Memory.Differences(then.Memory) {
		var now [memory.PageSize]byte
		if e.Memory.Check(page, memory.PageSize, memory.Read|memory.Write) != nil || e.Memory.Inspect(page, now[:]) != nil {
			return nil, false
		}
		for offset, old := ir.Address(0), then.Memory.Page(page); offset < memory.PageSize; offset += wordSize {
			if stride := binary.LittleEndian.Uint32(now[offset:]) - binary.LittleEndian.Uint32(old[offset:]); stride != 0 {
				changes[word(page+offset)] = drift{stride: uint64(stride)}
			}
		}
		if len(changes) > mostWords {
			return nil, false
		}
	}
	return changes, true
}

// repeatsOtherwise puts back for a moment what has changed, and asks the machine about the rest.
func (a *attempt) repeatsOtherwise(start machine.Snapshot, changes drifts, laps horizon) uint64 {
	e := a.Machine.Engine()
	copyFrom := func(state *engine.Snapshot) {
		*e.Registers() = state.Registers
		for cell := range changes {
			if address, inMemory := cell.address(); inMemory {
				e.Memory.Poke(address, state.Memory.Page(address)[address%memory.PageSize:][:wordSize])
			}
		}
	}
	defer copyFrom(e.Snapshot())
	copyFrom(start.Engine())
	return a.Machine.Repeat(start, uint64(laps))
}
