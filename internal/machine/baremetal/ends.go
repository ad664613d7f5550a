package baremetal

import (
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
)

// progress is how far the firmware has come towards its end.
type progress struct {
	inMain bool
	// mainReturn and mainStack are the link register and the stack pointer as main found them.
	mainReturn, mainStack ir.Address
	// leaving is set once main has returned or _exit is called, with this status. What follows, such
	// as flushing buffers, still runs, but firmware that then comes to rest has exited.
	leaving    bool
	exitStatus uint32
	// restedTicks counts the timer's ticks since the last output that the firmware merely waited for.
	restedTicks uint64
	// sleptByOutput is the cycles that had been skipped by then.
	sleptByOutput uint64
	// scheduling is set once an operating system has been told to take over.
	scheduling bool
}

// landmarks are the addresses at which the machine looks at the run.
type landmarks struct {
	hook engine.Hook
	at   map[ir.Address]landmark
}

// landmark is a set of things that an address is.
type landmark uint8

const (
	stopSymbol landmark = 1 << iota
	mainEntry
	exitEntry
	schedulerEntry
	afterMain // in some run: these marks outlive a restore
)

func (m *Machine) findLandmarks() error {
	marks := map[ir.Address]landmark{}
	for _, name := range m.config.StopAt {
		addresses, err := m.unwinder.findStop(name)
		if err != nil {
			return err
		}
		for _, address := range addresses {
			marks[address] |= stopSymbol
		}
	}
	for name, mark := range map[string]landmark{"main": mainEntry, "_exit": exitEntry} {
		if symbol, ok := m.object.Symbol(name); ok && (mark == mainEntry || symbol.Size > 0) {
			marks[symbol.Addr] |= mark
		}
	}
	for _, name := range startsScheduler {
		if symbol, ok := m.object.Symbol(name); ok {
			marks[symbol.Addr] |= schedulerEntry
		}
	}
	m.landmarks = landmarks{at: marks, hook: engine.Hook{Order: machine.OrderMachine, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		if marks[in.Address] != 0 {
			t.Break(ir.None)
		}
	}}}
	m.engine.AddHook(&m.landmarks.hook)
	return nil
}

// markReturn makes sure that the return from main will be seen.
func (m *Machine) markReturn() {
	if m.inMain && m.landmarks.at[m.mainReturn]&afterMain == 0 {
		m.landmarks.at[m.mainReturn] |= afterMain
		m.engine.Invalidate(m.mainReturn, 1)
	}
}

func (m *Machine) reachLandmark() {
	cpu := m.engine.CPU
	mark := m.landmarks.at[cpu.PC()]
	switch {
	case mark&stopSymbol != 0:
		m.stop(machine.Stop{Kind: machine.Exited, Asked: true})
	case m.returnsFromMain():
	case mark&schedulerEntry != 0:
		m.scheduling = true
	case mark&exitEntry != 0:
		m.leaving, m.exitStatus = true, uint32(cpu.Argument(0))
	case mark&mainEntry != 0 && m.leaving:
		m.exit(m.exitStatus)
	case mark&mainEntry != 0 && !m.inMain:
		m.inMain, m.mainReturn, m.mainStack = true, cpu.ReturnAddress()&^1, cpu.StackPointer()
		m.markReturn()
		m.deliverArguments()
	}
}

func (m *Machine) deliverArguments() {
	cpu := m.engine.CPU
	argc, argv, err := m.host.DeliverArguments(uint32(cpu.Argument(0)), ir.Address(cpu.Argument(1)))
	if err != nil {
		m.stop(machine.Stop{Kind: machine.Unsupported, Message: err.Error()})
		return
	}
	cpu.SetArgument(0, uint64(argc))
	cpu.SetArgument(1, uint64(argv))
}

// returnsFromMain reports whether main has just returned, and if so sees to it.
func (m *Machine) returnsFromMain() bool {
	cpu := m.engine.CPU
	if !m.inMain || cpu.PC() != m.mainReturn || cpu.StackPointer() != m.mainStack {
		return false
	}
	if m.scheduling && m.threads.running == (position{}) {
		m.stop(schedulerFailure)
		return true
	}
	m.inMain, m.leaving, m.exitStatus = false, true, uint32(cpu.Result())
	if main := m.object.Function("main"); main != nil {
		if size, known := main.ResultSize(); known && size == 0 {
			m.exitStatus = 0
		}
	}
	if !m.goesOnAfterMain() {
		m.exit(m.exitStatus)
	}
	return true
}

// goesOnAfterMain reports whether start-up code has more to do, such as calling exit, rather than
// to spin, to return to nowhere or to run off its end.
func (m *Machine) goesOnAfterMain() bool {
	const lookAhead = 32
	at := m.engine.CPU.Location()
	caller, _ := m.object.SymbolAt(m.mainReturn - 2)
	for range lookAhead {
		in, fault := m.engine.Fetch(at)
		if here, _ := m.object.SymbolAt(at.Address &^ 1); fault != nil || here != caller && here.Size > 0 {
			return false
		}
		switch flow := in.Flow; {
		case m.isBreakpoint(at) || flow == isa.FlowStop:
			return false
		case flow == isa.FlowReturn:
			return m.engine.Effects(&in).Loaded > 0
		case flow != isa.FlowNext:
			return true
		}
		at = in.Next(at.PC())
	}
	return true
}

func (m *Machine) isBreakpoint(at ir.Location) bool {
	block, _ := m.engine.Alone(at)
	return slices.ContainsFunc(block.Traps, func(trap any) bool { return m.core.Request(trap.(isa.Trap)) == core.Breakpoint })
}

func (m *Machine) exit(status uint32) {
	m.stop(m.withFault(machine.Stop{Kind: machine.Exited, Status: status}, "exits"))
}

// withFault adds the fault, if it is a fault handler that prints or exits: that is then the news.
func (m *Machine) withFault(stop machine.Stop, deed string) machine.Stop {
	if trouble := m.core.Trouble(); trouble != "" && m.status.Incident.Signal != 0 {
		what, remedy := m.explain(m.status.Incident)
		stop.Signal, stop.Message = m.status.Incident.Signal, what+", and the "+trouble+" handler "+deed+remedy
	}
	return stop
}

// crash ends the run for the core's incident.
func (m *Machine) crash(consequence string) {
	what, remedy := m.explain(m.status.Incident)
	m.stop(machine.Stop{Kind: machine.Crashed, Signal: m.status.Incident.Signal, Message: what + consequence + remedy})
}

// reset starts the firmware again, unless that is all it will ever do.
func (m *Machine) reset() {
	if m.leaving {
		m.exit(m.exitStatus)
		return
	}
	mem := m.engine.Memory
	if m.lastReset != nil && mem.Matches(m.lastReset) {
		if trouble := m.core.Trouble(); trouble != "" && m.status.Incident.Signal != 0 {
			m.crash(", and the " + trouble + " handler resets the chip, again and again")
		}
		m.stop(machine.Stop{Kind: machine.Deadlocked, Message: m.here() + " resets the chip, again and again; if that is the end, name it with --stop-at"})
		return
	}
	m.lastReset, m.inMain, m.scheduling, m.threads = mem.Snapshot(), false, false, threads{}
	m.host.Reset()
	m.core.Reset()
}

// here names the function that the CPU is in. Where in a loop it is caught is of no account.
func (m *Machine) here() string {
	name, _, _ := strings.Cut(m.object.Describe(m.engine.CPU.PC()), "+0x")
	return name
}

// causeOfGivingUp says what may have led firmware into an error handler, from "; " on.
func (m *Machine) causeOfGivingUp(function string) string {
	const peripheralSize = 0x400
	if read := m.polls.lastRead; function == "xPortStartScheduler" {
		return "; if FreeRTOS expects another core, describe that with --priority-bits, --mpu-regions or --cpu"
	} else if read.pc != 0 && read.address/peripheralSize != m.console/peripheralSize {
		return fmt.Sprintf("; the last register that it read was %#x, in %s; if it awaited something other than %#x, give that with --mmio",
			read.address, m.object.Describe(read.pc), read.value)
	}
	return ""
}
