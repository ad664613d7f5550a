package aarch32

import (
	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

// Engine is goldrun's engine as a target.
type Engine struct {
	guest.Engine
	arch *Arch
}

func (a *Arch) newEngine(backend engine.Backend) *Engine {
	return &Engine{guest.Engine{Harness: harness{a}, Backend: backend}, a}
}

type harness struct{ *Arch }

func (h harness) NewModel() isa.Model { return arm32.NewModel(lift.Model{Features: h.cpu.Features}) }
func (h harness) CodePage() uint32    { return h.codePage() }
func (harness) Filling() []byte       { return filling() }

func (harness) Prologue(c *emutest.Case) (uint32, []byte) {
	return state(c.State).address() - prologueSize, prologue(state(c.State).thumb())
}

func (harness) LoadRegisters(into ir.State, from []byte) {
	cpu, s := lift.CPU{State: into}, state(from)
	for reg := range arm.PC {
		cpu.SetReg(reg, s.reg(reg))
	}
	cpu.Jump(ir.Address(s.reg(arm.PC)))
	cpu.SetAPSR(s.word(offsetPSR))
	cpu.SetFPSCR(s.word(offsetFPSCR))
	cpu.State[lift.SlotThreadReadWrite], cpu.State[lift.SlotThreadReadOnly] = s.word(offsetThread), readOnlyThread
	file, image := (*[64]uint32)(cpu.State[lift.SlotS0:]), (*[256]byte)(s[offsetVectors:])
	for word := range file {
		file[word] = le.Uint32(image[4*word:])
	}
}

func (harness) SaveRegisters(from ir.State, into []byte) {
	cpu, s := lift.CPU{State: from}, state(into)
	for reg := range arm.PC {
		s.setReg(reg, cpu.Reg(reg))
	}
	s.setReg(arm.PC, uint32(cpu.Location().Address))
	s.setWord(offsetPSR, cpu.APSR()|lift.ITBits(cpu.IT())|cpu.State[lift.SlotBigEndian]*psrBigEndian)
	s.setWord(offsetFPSCR, cpu.FPSCR())
	s.setWord(offsetThread, cpu.State[lift.SlotThreadReadWrite])
	file, image := (*[64]uint32)(cpu.State[lift.SlotS0:]), (*[256]byte)(s[offsetVectors:])
	for word, value := range file {
		le.PutUint32(image[4*word:], value)
	}
}

func (h harness) Ending(exit engine.Exit) emutest.Result {
	switch {
	case exit.Kind == engine.Faulted && h.causeOfFaultsIsKnown():
		return emutest.Result{Signal: emutest.SIGBUS, Address: uint64(exit.Fault.Address)}
	case exit.Kind == engine.Trapped && exit.Trap.(*lift.Trap).Kind == lift.TrapUnimplemented:
		return emutest.Result{Outcome: emutest.Crashed, Message: "the instruction is not implemented"}
	case exit.Kind == engine.Trapped && exit.Trap.(*lift.Trap).Kind == lift.TrapBreakpoint && h.has(arm.Classic):
		return emutest.Result{Signal: emutest.SIGTRAP}
	}
	return emutest.Result{Signal: emutest.SIGILL}
}

// causeOfFaultsIsKnown is false on ARMv6-M, where every fault is a HardFault.
func (a *Arch) causeOfFaultsIsKnown() bool { return a.has(arm.Classic) || a.has(arm.V7) }
