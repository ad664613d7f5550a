package linux

import (
	"fmt"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/immutable"
)

// arguments are those of a system call.
type arguments [6]uint32

type handler func(arguments) result

// call is a system call under way. Its instruction is finished when it begins, and it is tried
// again, from its arguments and its progress, each time that it is woken.
type call struct {
	active  bool
	number  uint32
	args    arguments
	site    ir.Location
	waits   waitReason
	retried bool

	deadline moment
	progress uint32 // whose meaning is the call's own
	futex    futexKey
	woken    bool // by a futex, or by the child of a vfork
}

func callName(number uint32) string {
	if number < uint32(len(callNames)) {
		return callNames[number]
	}
	return fmt.Sprintf("system call %#x", number)
}

// attempt tries the current thread's call, and ends it unless it blocks.
func (m *Machine) attempt() {
	t, cpu := m.tasks.thread, m.cpu
	outcome := m.dispatch(t.call.number, t.call.args)
	if outcome == blocked {
		t.call.retried = true
		m.tasks.giveWay()
		return
	}
	switch {
	case outcome == interrupted && m.tasks.actionOf(m.tasks.dueSignals().first()).flags&actionRestart == 0:
		outcome = eintr
	case outcome == interrupted, outcome == startOver:
		outcome = result(t.call.args[0])
		cpu.SetLocation(t.call.site)
	}
	if t.hasSavedMask && outcome != eintr {
		m.signals.setMask(t.savedMask)
		t.savedMask, t.hasSavedMask = 0, false
	}
	if t.call = (call{}); outcome != noResult {
		cpu.SetResult(uint64(outcome))
	}
}

func (m *Machine) dispatch(number uint32, args arguments) result {
	switch {
	case number > privateCalls:
		return m.privateCall(number, args)
	case number >= uint32(len(callNames)) || callNames[number] == "-":
		return enosys
	case m.calls[number] == nil:
		return m.ending.unsupported("%s makes the system call %s, which goldrun lacks; leave out the test that needs it, and please report it",
			m.ending.describeCaller(), callNames[number])
	}
	return m.calls[number](args)
}

// always answers a call in the same way whatever its arguments.
func always(outcome result) handler { return func(arguments) result { return outcome } }

// inWorkDir makes a call on a path from its "at" form. Its arguments from the given count on are extra.
func inWorkDir(at handler, count int, extra ...uint32) handler {
	return func(a arguments) result {
		shifted := arguments{atWorkDir}
		copy(shifted[1:], a[:count])
		copy(shifted[1+count:], extra)
		return at(shifted)
	}
}

// with fixes the arguments of a call from the given count on.
func with(general handler, count int, extra ...uint32) handler {
	return func(a arguments) result {
		copy(a[count:], extra)
		return general(a)
	}
}

// timed makes the form of a call that takes times in one format.
func timed(general func(arguments, timeFormat) result, format timeFormat) handler {
	return func(a arguments) result { return general(a, format) }
}

// writeToConsole is a short way for the call that tests make most: a lone thread's write to standard
// output or error. It reports false, having done nothing, if the kernel might have anything else to do.
// event is the count at which the next timer is due.
func (m *Machine) writeToConsole(trap isa.Trap, event uint64) bool {
	e, cpu := m.engine, m.cpu
	if !m.abi.callsWrite(trap) {
		return false
	}
	address, size := cpu.Argument(1), cpu.Argument(2)
	effort := m.meter.effort + uint64(size) + callEffort + itemEffort
	alone := len(m.tasks.threads) == 1 && len(m.tasks.thread.pending)+len(m.tasks.process.pending) == 0 && m.tasks.sliceEnd == 0
	if !alone || size >= pageSize || e.Count()+1 >= event || m.meter.exceeds(effort) {
		return false
	}
	stream, isConsole := m.consoleAt(uint32(cpu.Argument(0)))
	if !isConsole || e.Memory.Read(ir.Address(address), m.user.buffer[:size]) != nil {
		return false
	}
	e.Finish(trap)
	m.meter.effort = effort
	m.output.emit(machine.Output{Stream: stream, Data: m.user.buffer[:size], Address: ir.Address(address)})
	cpu.SetResult(size)
	return true
}

// console is the latest answer of consoleAt. It holds while both tables, which never change in place, are the same.
type console struct {
	descriptors immutable.Map[int32, descriptor]
	open        immutable.Map[int32, openFile]
	number      uint32
	stream      machine.Stream
	isConsole   bool
}

func (m *Machine) consoleAt(number uint32) (machine.Stream, bool) {
	c := &m.console
	if c.descriptors != m.tasks.process.descriptors || c.open != m.descriptors.open || c.number != number {
		file, failed := m.descriptors.file(number)
		*c = console{m.tasks.process.descriptors, m.descriptors.open, number, file.stream, failed == 0 && file.kind == fileOutput && file.writable()}
	}
	return c.stream, c.isConsole
}
