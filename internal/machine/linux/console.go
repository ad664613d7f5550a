package linux

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/immutable"
)

// writeToConsole is a short way for the call that tests make most: a lone thread's write to standard
// output or error. It reports false, having done nothing, if the kernel might have anything else to do.
// event is the count at which the next timer is due.
func (m *Machine) writeToConsole(trap isa.Trap, event uint64) bool {
	e, cpu := m.engine, m.cpu
	if !m.abi.callsWrite(trap) || e.Count()+1 >= event {
		return false
	}
	address, size := ir.Address(cpu.Argument(1)), cpu.Argument(2)
	stream, effort, isPlain := m.plainWrite(uint32(cpu.Argument(0)), size)
	if !isPlain || e.Memory.Read(address, m.user.buffer[:size]) != nil {
		return false
	}
	if m.express.accepts != nil {
		m.noteWriter()
	}
	e.Finish(trap)
	m.meter.effort = effort
	m.output.emit(machine.Output{Stream: stream, Data: m.user.buffer[:size], Address: address})
	cpu.SetResult(size)
	return true
}

// plainWrite reports whether a write would only print, and returns where and the effort after it.
func (m *Machine) plainWrite(descriptor uint32, size uint64) (stream machine.Stream, effort uint64, isPlain bool) {
	effort = m.meter.effort + size + callEffort + itemEffort
	alone := len(m.tasks.threads) == 1 && len(m.tasks.thread.pending)+len(m.tasks.process.pending) == 0 && m.tasks.sliceEnd == 0
	if !alone || size >= pageSize || m.meter.exceeds(effort) {
		return 0, 0, false
	}
	stream, isPlain = m.consoleAt(descriptor)
	return stream, effort, isPlain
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

// express lets the instruction that writes most do so without a trap, as long as its text is expected.
type express struct {
	accepts func(text []byte) bool
	// untimed says that no timer is due in the engine's present run, within which its count is not exact.
	untimed bool
	writes  int
	address ir.Address
	inst    isa.Inst
	hook    engine.Hook
	helper  ir.Helper
}

// manyWrites is how many traps cost as much as translating their instruction again.
const manyWrites = 512

// Expect implements machine.Expecter.
func (m *Machine) Expect(accepts func(text []byte) bool) { m.express.accepts = accepts }

// noteWriter is called at an instruction that makes a plain write.
func (m *Machine) noteWriter() {
	x, e := &m.express, m.engine
	if x.writes++; x.writes != manyWrites {
		return
	}
	x.address = m.cpu.PC()
	x.inst, _ = e.Fetch(m.cpu.Location())
	x.helper = ir.Helper{Name: "expected write", Result: ir.I32, Effect: ir.OnNothing, Func: m.writeExpected}
	// This hook comes last, so that it sees what a mutant has made of the instruction.
	x.hook = engine.Hook{Order: engine.MaxOrder, BeforeInstruction: m.emitExpress}
	e.AddHook(&x.hook)
	e.Invalidate(x.address, 1)
}

func (m *Machine) emitExpress(t *engine.Translation, in *engine.Instruction) {
	x, cpu := &m.express, m.cpu
	if in.Address != x.address || in.When != 0 || x.inst.Conditional || !slices.Equal(in.Replacement, []isa.Inst{x.inst}) {
		return
	}
	argument := func(index int) ir.Value { return t.GetAs(cpu.Word, cpu.Arguments[index]) }
	write := t.Const(uint32(slices.Index(m.guest.callNames, "write")))
	unclaimed := t.Compare(ir.Equal, t.GetAs(cpu.Word, m.guest.exclusiveClaim), t.Number(cpu.Word, 0))
	t.If(t.And(t.Compare(ir.Equal, t.Get(m.guest.callNumber), write), unclaimed), func() {
		t.If(t.Call(&x.helper, argument(0), argument(1), argument(2)), func() {
			t.Set(cpu.Results[0], argument(2))
			t.Jump(in.Next())
		})
	})
}

// writeExpected is an ir.Helper that returns whether it has done the write.
func (m *Machine) writeExpected(_ ir.State, descriptor, address, size uint64) uint64 {
	x, mem := &m.express, m.engine.Memory
	if x.accepts == nil || !x.untimed {
		return 0
	}
	stream, effort, isPlain := m.plainWrite(uint32(descriptor), size)
	if !isPlain || stream != machine.Stdout || !mem.Direct(ir.Address(address), ir.Address(size), memory.DirectRead) {
		return 0
	}
	if !x.accepts(mem.ViewDirect(ir.Address(address), ir.Address(size))) {
		return 0
	}
	m.meter.effort = effort
	return 1
}
