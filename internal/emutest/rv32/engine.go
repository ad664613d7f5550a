package rv32

import (
	"context"
	"errors"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/riscv"
)

// ownEngine is goldrun's engine as a target. It runs no reproducer, since goldrun has no Linux for RV32.
type ownEngine struct {
	guest.Engine
	info emutest.TargetInfo
}

func (a *Arch) newEngine() *ownEngine {
	command := "goldrun emu test goldrun --arch rv32 --cpu " + a.features.String()
	if a.options.Backend != "" {
		command += " --engine " + string(a.options.Backend)
	}
	return &ownEngine{
		guest.Engine{Harness: harness{a}, Backend: a.options.Backend},
		emutest.TargetInfo{Name: "goldrun", Version: a.options.Version, Command: command, Emulated: true, OnlyCases: true},
	}
}

func (e *ownEngine) Info() emutest.TargetInfo { return e.info }

func (*ownEngine) Execute(context.Context, []byte) (emutest.Exit, error) {
	return emutest.Exit{}, errors.ErrUnsupported
}

type harness struct{ *Arch }

func (h harness) NewModel() isa.Model { return riscv.NewModel(h.features) }
func (harness) CodePage() uint32      { return emutest.CodePage }
func (harness) Filling() []byte       { return make([]byte, emutest.PageSize) }

func (harness) Prologue(c *emutest.Case) (uint32, []byte) {
	return state(c.State).pc() - uint32(len(prologue)), []byte(prologue)
}

func (h harness) LoadRegisters(cpu ir.State, from []byte) {
	s := state(from)
	for r := riscv.RA; r < riscv.NoReg; r++ {
		cpu[riscv.RegSlot(r)] = s.reg(r)
	}
	cpu.SetLocation(ir.At(ir.Address(s.pc()), 0))
	riscv.WriteFCSR(cpu, s.word(offsetFCSR))
	if !h.features.Has(riscv.F) {
		cpu[riscv.SlotFPGate] = 1
	}
}

func (harness) SaveRegisters(cpu ir.State, into []byte) {
	s := state(into)
	for r := riscv.RA; r < riscv.NoReg; r++ {
		s.setReg(r, cpu[riscv.RegSlot(r)])
	}
	s.setWord(offsetPC, uint32(cpu.Location().PC()))
	s.setWord(offsetFCSR, riscv.ReadFCSR(cpu))
}

// Ending takes all else that needs the machine for illegal, as it is in user mode.
func (harness) Ending(exit engine.Exit) emutest.Result {
	switch {
	case exit.Kind == engine.Faulted:
		return emutest.Result{Signal: emutest.SIGBUS, Address: uint64(exit.Fault.Address)}
	case exit.Trap.(*riscv.Trap).Kind == riscv.TrapMisalignedJump:
		return emutest.Result{Signal: emutest.SIGBUS, Address: exit.Value}
	case exit.Trap.(*riscv.Trap).Inst.Op == riscv.EBREAK:
		return emutest.Result{Signal: emutest.SIGTRAP}
	}
	return emutest.Result{Signal: emutest.SIGILL}
}
