package linux

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// arguments are those of a system call.
type arguments [6]long

// int returns an argument that C has as an int. The rest of its register does not count.
func (a *arguments) int(index int) uint32 { return uint32(a[index]) }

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
		outcome = noResult
		cpu.SetResult(uint64(t.call.args[0]))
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
	case number >= uint32(len(m.calls)):
		return m.abi.callBeyondTable(m, number, args)
	case m.guest.callNames[number] == "-":
		return enosys
	case m.calls[number] == nil:
		return m.ending.unsupported("%s makes the system call %s, which goldrun lacks; leave out the test that needs it, and please report it",
			m.ending.describeCaller(), m.guest.callNames[number])
	}
	return m.calls[number](args)
}

// always answers a call in the same way whatever its arguments.
func always(outcome result) handler { return func(arguments) result { return outcome } }

// inWorkDir makes a call on a path from its "at" form. Its arguments from the given count on are extra.
func inWorkDir(at handler, count int, extra ...long) handler {
	return func(a arguments) result {
		shifted := arguments{atWorkDir}
		copy(shifted[1:], a[:count])
		copy(shifted[1+count:], extra)
		return at(shifted)
	}
}

// with fixes the arguments of a call from the given count on.
func with(general handler, count int, extra ...long) handler {
	return func(a arguments) result {
		copy(a[count:], extra)
		return general(a)
	}
}

// timed makes the form of a call that takes times in one format.
func timed(general func(arguments, timeFormat) result, format timeFormat) handler {
	return func(a arguments) result { return general(a, format) }
}

// begin starts the call that the CPU has trapped for.
func (m *Machine) begin(trap isa.Trap, number uint32) {
	c := call{active: true, number: number, site: m.cpu.Location()}
	for i := range c.args {
		c.args[i] = long(m.cpu.Register(m.cpu.Arguments[0] + ir.Slot(i)*m.cpu.Word.Slots()))
	}
	m.engine.Finish(trap)
	m.tasks.thread.call = c
	m.attempt()
}
