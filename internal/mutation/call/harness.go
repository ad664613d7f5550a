package call

import (
	"fmt"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
)

// harness is a machine that calls the function in place of main. Each call returns to main's first
// instruction, where a hook hands control back.
type harness struct {
	machine.Machine
	plan *Plan
	cpu  isa.CPU
	hook engine.Hook
	sink machine.Sink
	progress

	inputs, outputs []uint64
	line            []byte
	fault           *memory.Fault
}

// progress is the harness's part of the state.
type progress struct {
	// calls counts those begun, set-up functions included. One more than all means that main has returned.
	calls int
	// atMain is the core registers as main was given them.
	atMain [maxGeneral]uint32
	bias   ir.Address
	end    machine.Stop
}

type snapshot struct {
	machine.Snapshot
	progress
}

// Harness makes a fresh machine run the plan.
func (p *Plan) Harness(m machine.Machine) machine.Machine {
	h := &harness{Machine: m, plan: p, cpu: m.Engine().CPU, inputs: make([]uint64, len(p.inputs)), outputs: make([]uint64, len(p.outputs))}
	h.hook = engine.Hook{Order: machine.OrderHarness, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		if (in.Address^p.main&^1)%memory.PageSize != 0 {
			return
		}
		if object, address, _ := machine.Locate(m.Mappings(), in.Address); object == p.program && address == p.main&^1 {
			t.Break(ir.None)
		}
	}}
	m.Engine().AddHook(&h.hook)
	return h
}

func (h *harness) SetSink(sink machine.Sink) {
	h.sink = sink
	h.Machine.SetSink(sink)
}

func (h *harness) Snapshot() machine.Snapshot { return &snapshot{h.Machine.Snapshot(), h.progress} }

func (h *harness) Restore(to machine.Snapshot) {
	h.Machine.Restore(to.(*snapshot).Snapshot)
	h.progress = to.(*snapshot).progress
}

func (h *harness) Matches(other machine.Snapshot) bool {
	return h.progress == other.(*snapshot).progress && h.Machine.Matches(other.(*snapshot).Snapshot)
}

func (h *harness) Repeat(since machine.Snapshot, most uint64) uint64 {
	if s := since.(*snapshot); h.progress == s.progress {
		return h.Machine.Repeat(s.Snapshot, most)
	}
	return 0
}

func (h *harness) totalCalls() int { return len(h.plan.setUp) + h.plan.cases.Count() }

func (h *harness) Run(limit uint64) machine.Stop {
	for !h.end.Final() {
		stop := h.Machine.Run(limit)
		if stop.Kind != machine.Break || stop.Hook != &h.hook {
			return h.explain(stop)
		}
		if carryOn := h.takeOver(); !carryOn {
			return machine.Stop{Kind: machine.Interrupted}
		}
	}
	return h.end
}

// explain says in which case the guest has ended, if that is too soon.
func (h *harness) explain(stop machine.Stop) machine.Stop {
	if !stop.Final() || h.calls > h.totalCalls() {
		return stop
	}
	if stop.Kind == machine.Exited {
		stop.Message = fmt.Sprintf("the program exits with status %d", stop.Status)
	}
	if stop.Kind <= machine.Idle {
		stop.Kind = machine.Crashed
	}
	if number := h.calls - len(h.plan.setUp); number > 0 {
		stop.Message = fmt.Sprintf("case %d, %s: %s", number, h.plan.Describe(number), stop.Message)
	} else {
		stop.Message = "before the first case: " + stop.Message
	}
	return stop
}

// maxGeneral is the most slots that a guest's general registers have. They follow one another.
const maxGeneral = 64

// takeOver ends the call that has returned and begins the next. It reports false if the sink has heard enough.
func (h *harness) takeOver() (carryOn bool) {
	registers := h.cpu.State[h.cpu.General.First():][:h.cpu.General.Len()]
	if h.calls == 0 {
		copy(h.atMain[:], registers)
		h.bias = h.cpu.PC() - h.plan.main&^1
	}
	h.fault, carryOn = nil, true
	finished := h.calls - len(h.plan.setUp) // cases
	if finished > 0 && h.calls <= h.totalCalls() {
		carryOn = h.endCase(finished - 1)
	}

	// Every call starts from the same registers, so that only memory carries state.
	copy(registers, h.atMain[:])
	h.cpu.SetFlags(ir.AllFlags, 0)
	switch h.calls++; {
	case h.end.Final() || h.fault != nil:
	case finished < 0:
		h.enter(h.plan.setUp[h.calls-1])
	case finished < h.plan.cases.Count():
		h.beginCase(finished)
	case h.plan.program.BareMetal || h.calls > h.totalCalls()+1:
		h.end = machine.Stop{Kind: machine.Exited}
	default: // the C library flushes what the function has printed
		h.cpu.SetResult(0)
		h.cpu.Jump(h.cpu.ReturnAddress())
	}
	if h.fault != nil {
		h.end = machine.Stop{Kind: machine.Crashed, Signal: 11, Message: "passing a buffer or a global " + h.fault.String()}
	}
	return carryOn
}

func (h *harness) stackPointer() ir.Address {
	atMain := ir.State(h.atMain[:]).Get(h.cpu.Stack-h.cpu.General.First(), h.cpu.Word)
	return (ir.Address(atMain) - h.plan.frameSize) &^ (h.cpu.StackAlignment - 1)
}

func (h *harness) enter(function ir.Address) {
	h.cpu.SetRegister(h.cpu.Stack, uint64(h.stackPointer()))
	h.cpu.SetRegister(h.cpu.Link, uint64(h.plan.main+h.bias))
	h.cpu.Jump(function + h.bias)
}

func (h *harness) beginCase(index int) {
	h.cpu.State[machine.SlotCase] = uint32(index + 1)
	h.plan.cases.Inputs(index, h.inputs)
	for i := range h.plan.inputs {
		h.write(&h.plan.inputs[i], h.inputs[i])
	}
	for i := range h.plan.scratch {
		h.write(&h.plan.scratch[i], 0)
	}
	for _, p := range h.plan.pointers {
		h.write(&p.binding, uint64(h.stackPointer()+p.to))
	}
	h.enter(h.plan.function)
}

func (h *harness) endCase(index int) (carryOn bool) {
	h.line = h.line[:0]
	for i := range h.plan.outputs {
		b := &h.plan.outputs[i]
		h.outputs[i] = h.read(b)
		h.line = append(b.append(h.line, h.outputs[i]), ' ')
	}
	h.line[len(h.line)-1] = '\n'
	if wrong := h.plan.cases.Check(index, h.outputs); wrong != "" {
		h.end = machine.Stop{Kind: machine.Exited, Status: 1, Message: wrong}
	}
	return h.sink == nil || h.sink(machine.Output{Stream: machine.Stdout, Data: h.line})
}

func (h *harness) addressOf(at home) ir.Address {
	if at.global {
		return at.offset + h.bias
	}
	return at.offset + h.stackPointer()
}

func (h *harness) write(b *binding, value uint64) {
	size := ir.Address(b.Size)
	if b.passed {
		value, size = b.extend(value), max(size, h.cpu.Word.Bytes())
	}
	if b.split {
		h.cpu.State[b.slot], value, size = uint32(value), value>>32, 4
	}
	switch {
	case b.slot == 0 || b.split:
		if fault := h.Engine().Memory.Store(h.addressOf(b.home), size, value); fault != nil {
			h.fault = fault
		}
	case size == 8:
		h.cpu.Set64(b.slot, value)
	default:
		h.cpu.State[b.slot] = uint32(value)
	}
}

func (h *harness) read(b *binding) uint64 {
	if b.slot != 0 {
		return h.cpu.Get64(b.slot) & b.mask()
	}
	value, fault := h.Engine().Memory.Load(h.addressOf(b.home), ir.Address(b.Size))
	if fault != nil {
		h.fault = fault
	}
	return value
}
