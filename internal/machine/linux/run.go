package linux

import (
	"fmt"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/machine"
)

// Run implements machine.Machine.
func (m *Machine) Run(limit uint64) machine.Stop {
	for {
		switch {
		case m.output.interrupted:
			m.output.interrupted = false
			return machine.Stop{Kind: machine.Interrupted}
		case m.ending.stop.Final():
			return m.ending.stop
		case m.engine.Count() >= limit:
			return machine.Stop{Kind: machine.Limit}
		}
		due := min(m.timers.nextAlarm(false), m.tasks.sliceEnd.orNever())
		event := m.engine.Count() + m.clock.until(due)
		m.express.untimed = due == never
		exit := m.engine.Run(min(limit, event))
		for exit.Kind == engine.Trapped && m.writeToConsole(exit.Trap, event) {
			if exit.Kind = engine.Limit; !m.output.interrupted {
				exit = m.engine.Run(min(limit, event))
			}
		}
		switch exit.Kind {
		case engine.Break:
			if exit.Hook != m.stopHook {
				return machine.Stop{Kind: machine.Break, Hook: exit.Hook, Value: exit.Value}
			}
			if m.tasks.process.executable == m.fs.Program() {
				m.ending.finish(machine.Stop{Kind: machine.Exited, Asked: true})
			}
			continue
		case engine.Trapped:
			m.abi.trap(m, exit)
		case engine.Faulted:
			m.delivery.fault(exit.Fault)
		default:
			if m.engine.Count() < event {
				continue
			}
		}
		m.settle()
	}
}

func (m *Machine) checkEffort() {
	m.meter.spend(m.fs.TakeEffort())
	if !m.ending.stop.Final() && m.meter.exceeds(m.meter.effort) {
		m.ending.finish(machine.Stop{Kind: machine.Exhausted, Message: fmt.Sprintf(
			"%s keeps the kernel busy with little else: system calls may move %d GiB, and %d bytes more for each instruction",
			m.ending.describeCaller(), baseEffort>>30, effortPerInstruction)})
	}
}

// How many instructions a thread runs while another waits. Changing the address space costs more.
// Both are prime, so that a loop is not always stopped at the same place.
const (
	threadSlice  = 49_999
	processSlice = 499_979
)

// settle lets the kernel act until the first thread in the queue can run an instruction.
func (m *Machine) settle() {
	for m.checkEffort(); !m.ending.stop.Final(); m.checkEffort() {
		m.timers.ringAlarms()
		if m.tasks.sliceEnd != 0 && m.clock.now() >= m.tasks.sliceEnd {
			m.clock.interrupt()
			m.tasks.giveWay()
		}
		if next := find(m.tasks.threads, m.tasks.runnable); next == nil {
			m.idle()
		} else if m.switchTo(next); m.resume() {
			m.startSlice()
			break
		}
	}
	m.checkEffort()
	if ts := m.tasks; len(ts.threads) == 0 || ts.threads[0] != ts.thread {
		ts.threads = slices.Insert(without(ts.threads, ts.thread), 0, ts.thread) // an ended run keeps its last thread in view
	}
	if m.spaces.changed && m.onMappings != nil {
		m.onMappings()
	}
	m.spaces.changed = false
}

// resume does what the current thread has to do in the kernel, and reports whether it can then run.
func (m *Machine) resume() bool {
	t := m.tasks.thread
	m.meter.spend(callEffort + uint64(len(m.tasks.threads))*itemEffort)
	if !m.delivery.takeDefaultActions() {
		return false
	}
	if t.call.active {
		m.attempt()
		return false
	}
	return !m.delivery.enterHandler()
}

func (m *Machine) startSlice() {
	rival := find(m.tasks.threads[1:], m.tasks.runnable)
	switch {
	case rival == nil:
		m.tasks.sliceEnd = 0
	case m.tasks.sliceEnd != 0:
	case m.tasks.processByID(rival.process).space == m.spaces.live.id:
		m.tasks.sliceEnd = m.clock.now() + threadSlice
		m.clock.reads++
	default:
		m.tasks.sliceEnd = m.clock.now() + processSlice
		m.clock.reads++
	}
}

func (m *Machine) switchTo(next *thread) {
	m.tasks.moveToFront(next)
	if next == m.tasks.thread {
		return
	}
	live := m.engine.Registers()
	m.cpu.SetRegister(m.guest.exclusiveClaim, 0)
	m.tasks.thread.registers = new(*live)
	*live, next.registers = *next.registers, nil
	m.tasks.thread, m.tasks.process, m.tasks.sliceEnd = next, m.tasks.processByID(next.process), 0
	m.meter.spend(4 * callEffort)
	if m.tasks.process.space != m.spaces.live.id {
		m.spaces.enter(m.spaces.byID(m.tasks.process.space))
		m.spaces.loadShared()
	}
}

// idle lets time pass until something can happen.
func (m *Machine) idle() {
	if alarm := m.timers.nextAlarm(true); alarm != never {
		m.timers.skip(uint64(alarm - m.clock.now()))
		return
	}
	who := "the program"
	if len(m.tasks.threads) > 1 {
		who = fmt.Sprintf("each of the %d threads", len(m.tasks.threads))
	}
	first := m.tasks.threadsOf(m.tasks.processByID(firstID))[0]
	m.switchTo(first)
	where := "is stopped"
	if first.call.active {
		where = "is in " + m.guest.callName(first.call.number)
	}
	m.ending.finish(machine.Stop{Kind: machine.Deadlocked, Message: fmt.Sprintf("%s waits for ever; %s %s", who, m.ending.describeCaller(), where)})
}
