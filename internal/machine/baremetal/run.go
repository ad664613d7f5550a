package baremetal

import (
	"fmt"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/machine/baremetal/semihost"
)

const (
	// maxStalls is more exceptions than can nest or chain without an instruction finishing.
	maxStalls = 2000
	// Semihosting may move this many bytes, and so many more for each instruction.
	freeBytes, bytesPerInstruction = 1 << 30, 64
)

func (m *Machine) Run(limit uint64) machine.Stop {
	m.forgetLaps()
	for m.told = m.status.Counters; m.end == nil; {
		from := m.engine.CPU.PC()
		wait, count := m.core.Service(), m.engine.Count()
		if m.status.Exceptions != m.told.Exceptions {
			m.tellOfException(from)
		}
		switch {
		case m.interrupted:
			m.interrupted = false
			return m.withFault(machine.Stop{Kind: machine.Interrupted}, "prints")
		case m.status.Condition != core.Running:
			m.attendCore()
		case count >= m.nextRTTScan():
			m.scanForRTT()
		case count >= m.nextMarker:
			m.setMarker()
		case count >= limit:
			return machine.Stop{Kind: machine.Limit}
		default:
			m.placeLapHook()
			m.placeRTTWatch()
			m.enterThread()
			until := min(limit, count+wait, m.nextMarker, m.nextRTTScan())
			if wait != core.Never {
				until = m.skipLaps(until)
			}
			exit := m.engine.Run(until)
			m.leaveThread()
			if !m.attendEngine(exit) {
				return machine.Stop{Kind: machine.Break, Hook: exit.Hook, Value: exit.Value}
			}
		}
	}
	return *m.end
}

func (m *Machine) tellOfException(at ir.Address) {
	timing := m.Timing()
	if timing.Interrupt(at); m.status.Ticks != m.told.Ticks {
		if m.laps.interrupt(at); timing.Ticked != nil {
			timing.Ticked(at)
		}
	}
	m.told = m.status.Counters
}

// attendEngine reports false for a break that is someone else's.
func (m *Machine) attendEngine(exit engine.Exit) bool {
	switch exit.Kind {
	case engine.Trapped:
		trap, request := exit.Trap, m.core.Request(exit.Trap)
		if request == core.Semihosting {
			m.callHost(trap)
			break
		}
		if m.leaving && request == core.Breakpoint { // as some vendors' _exit ends
			m.exit(m.exitStatus)
			break
		}
		m.noteFault(func() { m.core.Trap(trap, uint32(exit.Value)) })
		m.checkStall()
	case engine.Faulted:
		if !m.returnsFromMain() {
			m.noteFault(func() { m.takeFault(exit.Fault) })
			m.checkStall()
		}
	case engine.Break:
		m.encounters++
		switch exit.Hook {
		case &m.landmarks.hook:
			m.reachLandmark()
		case &m.spinHook:
			m.spin()
		case &m.lap.hook:
			m.finishLap()
		default:
			isCores := false
			m.noteFault(func() { isCores = m.core.Break(exit) })
			if !isCores {
				return false
			}
			m.checkStall()
		}
	}
	return true
}

func (m *Machine) attendCore() {
	switch m.status.Condition {
	case core.Asleep:
		m.rest(asleep)
	case core.Halted:
		m.crash(", and nothing can handle that")
	case core.Resetting:
		m.reset()
	case core.Lacking:
		what, _ := m.explain(m.status.Incident)
		m.stop(machine.Stop{Kind: machine.Unsupported, Message: what})
	}
}

// noteFault remembers where the CPU was, if taking an exception there is a new incident.
func (m *Machine) noteFault(take func()) {
	from, before := m.position(), m.status.Incident
	take()
	if m.status.Incident != before {
		m.lastFault = from
	}
}

// checkStall ends a storm of exceptions, which the instruction budget would never see.
func (m *Machine) checkStall() {
	if count := m.engine.Count(); count != m.stalledAt {
		m.stalledAt, m.stalls = count, 0
	}
	if m.stalls++; m.stalls > maxStalls {
		m.crash(", and its handler faults without end")
	}
}

func (m *Machine) callHost(trap isa.Trap) {
	m.encounters++
	cpu := m.engine.CPU
	operation := uint32(cpu.Argument(0))
	result, outcome := m.host.Call(operation, ir.Address(cpu.Argument(1)))
	if outcome == semihost.Unknown {
		m.stop(machine.Stop{Kind: machine.Crashed, Signal: core.SignalIllegal,
			Message: fmt.Sprintf("%s asks for semihosting operation %#x, which does not exist", m.object.Describe(trap.Where().Address), operation)})
		return
	}
	m.engine.Finish(trap)
	switch {
	case outcome == semihost.Exits:
		m.exit(result)
	case m.host.Moved() > freeBytes+bytesPerInstruction*m.engine.Count():
		m.stop(machine.Stop{Kind: machine.Exhausted, Message: fmt.Sprintf("%s has moved over %d MiB by semihosting, and little else is being done",
			m.object.Describe(trap.Where().Address), m.host.Moved()>>20)})
	default:
		cpu.SetResult(uint64(result))
	}
}

// troubledPosition is the CPU's, or in a fault's handler that of the fault.
func (m *Machine) troubledPosition() position {
	if m.status.Incident.Signal != 0 && m.lastFault != (position{}) && (m.core.Trouble() != "" || m.status.Condition == core.Halted) {
		return m.lastFault
	}
	return m.position()
}

// stop ends the run, unless it has ended already.
func (m *Machine) stop(end machine.Stop) {
	if m.end == nil {
		if m.seeksRTT() {
			m.scanForRTT()
		}
		if m.host.WasFull() {
			end = end.AfterLimit(m.config.Limits.OrDefault().OnFileBytes())
		}
		if end.EndedBadly() && end.Trace == "" {
			end.Trace = m.unwinder.trace(m.troubledPosition())
		}
		m.end = &end
		m.engine.Yield()
	}
}
