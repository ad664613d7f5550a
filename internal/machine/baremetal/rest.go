package baremetal

import (
	"fmt"
	"slices"
	"time"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/machine/baremetal/semihost"
)

// Firmware comes to rest in three ways. It sleeps, or branches to the branch itself: both are seen
// at once, and time skips to the next tick. Or it runs a longer loop: after a stretch without
// output, a marker notes the state and waits for it to come round again.
//
// Rest is final if no tick can disturb it, or if the tick's handler takes no decision. Otherwise
// nothing can be proved, and the run ends after a long silence. What the rest means is judged in evident.go.
const (
	// firstMarker is the instructions without output before the first marker. The stretch then doubles.
	firstMarker = 1 << 17
	// That silence is mostTicks: 17 minutes at the usual thousand a second. Firmware that keeps busy between
	// them gets mostInstructions, but never less than fewestTicks.
	fewestTicks, mostTicks, mostInstructions = 1 << 15, 1 << 20, 1 << 32
	// Once that has passed, other runs of the test need wait only so many ticks, and so many times the
	// longest silence that output has followed.
	leastPatience, silenceFactor = 1 << 13, 10
	// settledTicks is for how long a rest is examined for decisions.
	settledTicks = 6
	// instructionsPerMiss bounds what a marker may cost by comparing states that differ.
	instructionsPerMiss = 1 << 12
)

// watchdog is the state of the search for endless loops.
type watchdog struct {
	quietSince  uint64     // the count at the last output
	console     ir.Address // the register that took it, if one did
	nextMarker  uint64
	nextScan    uint64 // for RTT
	tickStart   uint64 // the count at which it last rested until a tick
	lapStart    uint64 // the count at which the latest complete lap began
	current     *marker
	misses      uint64 // that the current marker may still have
	markerTicks uint64 // the ticks before the current marker
	waited      bool   // the marker before it found the firmware waiting for a tick
	waiting     bool   // and so did this one

	interventions, disturbances uint64 // see Disturb
	calm                        calm
	polls                       polls
	lastReset                   *memory.Snapshot
	stalledAt                   uint64
	stalls                      int

	longestSilence uint64 // in ticks
	waitUntil      uint64 // restedTicks before which no rest is judged again
	round          *round
	threads        threads
	lastFault      position
}

// round is a wait for the firmware's last loop to go round, which ends the run.
type round struct {
	addresses []ir.Address // any of which shows that it does
	end       machine.Stop
}

func (r *round) endsAt(address ir.Address) bool {
	return r != nil && slices.Contains(r.addresses, address)
}

// marker is the state at one moment, to be compared whenever the CPU is back at the same place.
type marker struct {
	registers    engine.Registers
	memory       *memory.Snapshot
	core         core.State
	host         semihost.State
	counters     core.Counters
	count        uint64
	disturbances uint64
}

func (p *marker) address() ir.Address { return ir.State(p.registers[:]).Location().PC() }

func (m *Machine) watchForLoops() {
	m.nextMarker = firstMarker
	// This hook comes last, so that it sees what a mutant has made of the instruction.
	m.spinHook = engine.Hook{Order: engine.MaxOrder, Incidental: true, BeforeInstruction: func(t *engine.Translation, instruction *engine.Instruction) {
		if len(instruction.Replacement) != 1 || instruction.When != 0 {
			return
		}
		in := &instruction.Replacement[0]
		if target, _ := in.Target(instruction.Address); in.Flow != isa.FlowJump || target != instruction.Location() || in.Skipped {
			return
		}
		terms := term.NewOutcome(term.NewGraph())
		terms.Apply(isa.Meaning(m.object.Arch, &ir.Builder{}, in, instruction.Address))
		if terms.Jumped == terms.True {
			t.Break(ir.None)
		} else {
			t.If(terms.Emit(t.Builder, terms.Jumped), func() { t.Break(ir.None) })
		}
	}}
	m.lap.hook = engine.Hook{Order: machine.OrderMachine + 1, Incidental: true, BeforeInstruction: m.lap.emit}
	m.engine.AddHook(&m.spinHook)
	m.engine.AddHook(&m.lap.hook)
}

// Disturb says that something outside the machine has had a say in the run, and whether its own
// state has changed. A loop in which it changes is not idle.
func (m *Machine) Disturb(changed bool) {
	if m.interventions++; changed {
		m.disturbances++
		m.polls.repeats = 0
	}
}

func (m *Machine) noteOutput() {
	m.longestSilence, m.sleptByOutput, m.round = max(m.longestSilence, m.restedTicks), m.status.Slept, nil
	m.quietSince, m.restedTicks, m.waitUntil = m.engine.Count(), 0, 0
	m.current, m.waited, m.waiting, m.polls = nil, false, false, polls{lastRead: m.polls.lastRead}
	m.calm = m.calmNow()
	if next := m.quietSince + firstMarker; next < m.nextMarker {
		m.nextMarker = next
		m.engine.Yield()
	}
}

// setMarker is called when the count reaches nextMarker.
func (m *Machine) setMarker() {
	count := m.engine.Count()
	quiet := count - m.quietSince
	if quiet < firstMarker {
		m.nextMarker = m.quietSince + firstMarker
		return
	}
	if m.circlesForEver() {
		m.settle(looping)
		return
	}
	if m.waited = m.waiting; m.waited {
		quiet = min(quiet, max(quiet/8, 1<<24)) // a long wait need not be overshot by as much again
	}
	m.nextMarker, m.misses, m.waiting = count+quiet, quiet/instructionsPerMiss, false
	m.polls.accesses = nil
	m.current = &marker{*m.engine.Registers(), m.engine.Memory.Snapshot(), m.core.Save(), m.host.Save(), m.status.Counters, count, m.disturbances}
}

// finishLap is called when the CPU is back where the marker was set.
func (m *Machine) finishLap() {
	p := m.current
	if m.round.endsAt(m.engine.CPU.PC()) {
		m.stop(m.round.end)
		return
	}
	if p == nil || p.count == m.engine.Count() {
		return
	}
	if *m.engine.Registers() != p.registers || !m.core.Repeats(p.core) || m.status.ClockReads != p.counters.ClockReads ||
		m.disturbances != p.disturbances || !m.engine.Memory.Matches(p.memory) || !m.host.Matches(&p.host) {
		if m.misses--; m.misses == 0 {
			m.current = nil
		}
		return
	}
	m.current, m.lapStart = nil, p.count
	if _, ticking := m.core.TickHandler(); ticking {
		if m.waited {
			m.restedTicks += m.status.Ticks - m.markerTicks
		}
		if m.waiting, m.markerTicks = true, m.status.Ticks; !m.tiredOfWaiting() {
			return
		}
	}
	if m.status.Faults != p.counters.Faults {
		m.crash(", again and again")
	}
	m.settle(lapped)
}

// spin is called ahead of a branch to itself.
func (m *Machine) spin() {
	if _, ticking := m.core.TickHandler(); ticking {
		m.rest(spinning)
	} else {
		m.settle(spinning)
	}
}

// rest is called when the firmware does nothing until the next tick, if there is to be one.
func (m *Machine) rest(how manner) {
	m.restedTicks++
	if m.tiredOfWaiting() || m.restedTicks <= settledTicks && m.circlesForEver() || !m.core.SkipToTick() {
		m.settle(how)
	}
	m.tickStart = m.engine.Count()
}

// SetPatience implements machine.Machine.
func (m *Machine) SetPatience(atEnd, anywhere uint64) {
	m.patience.atEnd, m.patience.anywhere = atEnd, anywhere
}

// Slept implements machine.Machine.
func (m *Machine) Slept() time.Duration {
	cycles := m.status.Slept
	if m.end != nil && m.end.Rest.Reached {
		cycles = m.sleptByOutput
	}
	return time.Duration(cycles) * (time.Second / core.CyclesPerSecond)
}

// tiredOfWaiting reports whether to end a rest that a tick might yet end.
func (m *Machine) tiredOfWaiting() bool {
	isThread := m.core.Threading() == core.InThread && m.status.Exceptions > m.status.Ticks
	return m.leaving && !isThread || m.outOfPatience()
}

// outOfPatience reports whether it is time to judge a rest. A user who has said where the run stops is taken at their word.
func (m *Machine) outOfPatience() bool {
	if len(m.config.StopAt) > 0 || m.restedTicks < m.waitUntil {
		return false
	}
	return m.patience.atEnd != 0 && m.restedTicks >= m.patience.atEnd || m.hasWaitedInFull()
}

func (m *Machine) hasWaitedInFull() bool {
	if m.patience.anywhere != 0 {
		return m.restedTicks >= m.patience.anywhere
	}
	return m.restedTicks >= mostTicks || m.restedTicks >= fewestTicks && m.engine.Count()-m.quietSince >= mostInstructions
}

// settle ends the run of firmware that will do nothing more, unless it has yet to show that its last loop goes round.
func (m *Machine) settle(how manner) {
	trouble := m.core.Trouble()
	switch {
	case trouble != "" && m.status.Incident.Signal != 0:
		m.crash(", and the " + trouble + " handler never returns")
	case trouble != "":
		m.stop(machine.Stop{Kind: machine.Crashed, Signal: core.SignalAbort,
			Message: fmt.Sprintf("%s has no handler of its own: it ends in the endless loop of %s", trouble, m.here())})
	case m.leaving:
		m.stop(m.afterWaiting(machine.Stop{Kind: machine.Exited, Status: m.exitStatus}))
	default:
		m.settleIn(m.judgeRest(how), how)
	}
}

func (m *Machine) settleIn(found standing, how manner) {
	if found.round != nil && m.round != nil {
		found = waitsForEver("the firmware")
	}
	found.Rest.Since = m.restingSince(how)
	poll, polling := m.polls.awaited()
	switch {
	case found.Kind != machine.Crashed && how == lapped && polling:
		m.stopPolling(poll)
	case found.round != nil:
		m.round = &round{found.round, m.afterWaiting(found.Stop)}
		m.waitUntil = m.restedTicks + min(m.restedTicks, fewestTicks)
	case found.Kind == machine.Deadlocked && m.outOfPatience() && !m.hasWaitedInFull():
		m.waitUntil = m.restedTicks + m.patience.atEnd
	default:
		m.stop(m.afterWaiting(found.Stop))
	}
}

func (m *Machine) restingSince(how manner) uint64 {
	count := m.engine.Count()
	switch _, ticking := m.core.TickHandler(); {
	case m.outOfPatience():
		return m.quietSince + (count-m.quietSince)/2
	case how == lapped:
		return m.lapStart
	case how == looping:
		return count - min(count, maxWalk)
	case ticking:
		return m.tickStart
	}
	return count
}

// afterWaiting adds to the end of a rest how long it has lasted, and any fault that has gone before.
func (m *Machine) afterWaiting(stop machine.Stop) machine.Stop {
	if m.outOfPatience() {
		stop.Rest.Reached, stop.Rest.Patience = true, leastPatience+silenceFactor*m.longestSilence
	}
	if incident := m.status.Incident; stop.Kind != machine.Exited && incident.Signal != 0 && incident.What == "" {
		what, remedy := m.explain(incident)
		stop.Message += "; earlier, " + what + remedy
	}
	return stop
}
