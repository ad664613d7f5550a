package baremetal

import (
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
)

// Much firmware waits for its next tick in a busy loop, or polls a register until then. Once one lap of that has left everything as it
// was, the laps up to the tick are counted without being run. The guest cannot tell, and neither can the
// watchdog, so none of this is part of a snapshot.
const (
	// A lap is sought for so many instructions, and for more of them as looks grow rare.
	shortestSearch, longestSearch = 64, 1024
	// shortestSkip is what a look costs.
	shortestSkip = 1 << 13
	// Each look in vain doubles the gap to the next.
	shortestGap, longestGap = 1 << 8, 1 << 24
	// gapAfterSkip leaves the tick's handler time to return to the wait, which is then tried for so many laps.
	gapAfterSkip, lapsOnReturn = 1 << 10, 3
)

// laps is the search for a busy wait.
type laps struct {
	// due is how many instructions are to run before the next look, as of the count seen.
	gap, due, seen uint64

	looking   bool
	start     uint64
	registers engine.Registers
	// length is 0 until the registers have come round. One more lap is then compared in full.
	length uint64
	before lapStart
	// tries is how many more laps may be compared.
	tries int

	// skipped says that no tick has followed the latest skip. The first leaves its place in wait.
	skipped bool
	wait    struct {
		address ir.Address
		length  uint64
	}
}

func (l *laps) interrupt(at ir.Address) {
	if l.skipped {
		l.skipped, l.wait.address = false, at
	}
}

// lapStart is all that a lap must leave as it was, beside memory.
type lapStart struct {
	registers engine.Registers
	core      core.State
	slots     countingSlots
	tally     tally
	polls     polls
}

// tally changes whenever the firmware has had to do with anything but its memory, its core and what registers read.
type tally struct {
	counters                                     core.Counters
	slept, quietSince, encounters, interventions uint64
}

func (m *Machine) tally() tally {
	counters := m.status.Counters
	if m.Timing().Interrupted == nil { // threads may then yield to each other in a lap, and the count need only have moved
		counters.Exceptions = 0
	}
	return tally{counters, m.status.Slept, m.quietSince, m.encounters, m.interventions}
}

// countingSlots are those in which a mutant or a check may count laps. Coverage needs only one of them.
type countingSlots [machine.FirstMarkerSlot - ir.CPUSlots]uint32

func (m *Machine) countingSlots() *countingSlots {
	return (*countingSlots)(m.engine.CPU.State[ir.CPUSlots:])
}

// forgetLaps is called whenever someone else has had the machine.
func (m *Machine) forgetLaps() { m.laps.looking, m.laps.seen = false, m.engine.Count() }

// skipLaps takes the count at which the machine must next attend, and returns the one to run up to.
func (m *Machine) skipLaps(until uint64) uint64 {
	l, count := &m.laps, m.engine.Count()
	l.due -= min(l.due, count-l.seen)
	switch {
	case !l.looking && until-count < shortestSkip:
	case !l.looking && m.engine.CPU.PC() == l.wait.address && l.wait.length != 0:
		l.wait.address = 0
		m.startLap(l.wait.length, lapsOnReturn)
	case !l.looking && l.due == 0 && l.gap == shortestGap && l.wait.length != 0:
		m.startLap(l.wait.length, 1)
	case !l.looking:
		if l.due == 0 {
			l.looking, l.start, l.length, l.registers = true, count, 0, *m.engine.Registers()
		}
	case l.length == 0 && count > l.start && *m.engine.Registers() == l.registers:
		m.startLap(count-l.start, 1)
	case l.length != 0 && count == l.start+l.length && m.isAsAt(&l.before):
		laps := m.polls.room(&l.before.polls, (until-count)/l.length)
		m.polls.repeat(&l.before.polls, m.engine.Repeat(l.length, laps))
		l.looking, l.gap, l.due = false, shortestGap, gapAfterSkip
		l.skipped, l.wait.length = true, l.length
	case l.length != 0 && count == l.start+l.length && l.tries > 0:
		m.startLap(l.length, l.tries)
	case l.length != 0 && count >= l.start+l.length, count > l.start+min(max(l.gap/16, l.wait.length, shortestSearch), longestSearch):
		l.gap = min(max(2*l.gap, shortestGap), longestGap)
		l.looking, l.due = false, l.gap
	}
	switch l.seen = m.engine.Count(); {
	case l.looking:
		return min(until, max(l.start+l.length, count+1))
	case l.due > 0:
		return min(until, l.seen+l.due)
	}
	return until
}

func (m *Machine) startLap(length uint64, tries int) {
	l := &m.laps
	l.looking, l.start, l.length, l.tries = true, m.engine.Count(), length, tries-1
	l.before.registers, l.before.core, l.before.slots, l.before.tally = *m.engine.Registers(), m.core.Save(), *m.countingSlots(), m.tally()
	l.before.polls = m.polls
	m.engine.Memory.Mark()
}

func (m *Machine) isAsAt(before *lapStart) bool {
	return m.engine.Memory.AsAtMark() && m.tally() == before.tally && m.engine.HasRegisters(&before.registers) &&
		m.core.Repeats(before.core) && *m.countingSlots() == before.slots
}
