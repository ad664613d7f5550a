package aarch64

import (
	"context"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm64"
	"goldrun/internal/machine"
)

// ownEngine is goldrun's engine as a target.
type ownEngine struct {
	guest.Engine
	version string
}

func (a *Arch) newEngine() *ownEngine {
	return &ownEngine{guest.Engine{Harness: harness{a}, Backend: a.options.Backend}, a.options.Version}
}

func (e *ownEngine) Info() emutest.TargetInfo {
	command := "goldrun run"
	if e.Backend != "" {
		command += " --engine " + string(e.Backend)
	}
	return emutest.TargetInfo{Name: "goldrun", Version: e.version, Command: command, Emulated: true}
}

func (e *ownEngine) Execute(ctx context.Context, executable []byte) (emutest.Exit, error) {
	return e.Boot(ctx, executable, &machine.Config{})
}

type harness struct{ *Arch }

func (harness) NewModel() isa.Model                     { return arm64.NewModel() }
func (harness) CodePage() uint32                        { return emutest.CodePage }
func (harness) Filling() []byte                         { return make([]byte, emutest.PageSize) }
func (harness) Prologue(*emutest.Case) (uint32, []byte) { return start - instSize, []byte(prologue) }

func (harness) LoadRegisters(into ir.State, from []byte) {
	cpu, s := arm64.CPU{State: into}, state(from)
	for r := range arm64.SP + 1 {
		cpu.SetReg(r, s.reg(r))
	}
	for r := range arm64.Reg(32) {
		cpu.SetVReg(r, [2]uint64{s.double(offsetOfVector(r)), s.double(offsetOfVector(r) + 8)})
	}
	cpu.SetLocation(ir.At(start, 0))
	cpu.SetNZCV(s.word(offsetFlags))
	cpu.SetFPCR(s.word(offsetFPCR))
	cpu.SetFPSR(s.word(offsetFPSR))
	cpu.Set64(arm64.SlotThread, s.double(offsetThread))
}

func (harness) SaveRegisters(from ir.State, into []byte) {
	cpu, s := arm64.CPU{State: from}, state(into)
	for r := range arm64.SP + 1 {
		s.setReg(r, cpu.Reg(r))
	}
	for r := range arm64.Reg(32) {
		for half, value := range cpu.VReg(r) {
			s.setDouble(offsetOfVector(r)+8*half, value)
		}
	}
	s.setDouble(offsetPC, uint64(cpu.Location().Address))
	s.setWord(offsetFlags, cpu.NZCV())
	s.setWord(offsetFPCR, cpu.FPCR())
	s.setWord(offsetFPSR, cpu.FPSR())
	s.setDouble(offsetThread, cpu.Get64(arm64.SlotThread))
}

func (harness) Ending(exit engine.Exit) emutest.Result {
	if exit.Kind == engine.Faulted {
		return emutest.Result{Signal: emutest.SIGBUS, Address: uint64(exit.Fault.Address)}
	}
	switch exit.Trap.(*arm64.Trap).Kind {
	case arm64.TrapMisaligned:
		return emutest.Result{Signal: emutest.SIGBUS, Address: exit.Value}
	case arm64.TrapBreakpoint:
		return emutest.Result{Signal: emutest.SIGTRAP}
	case arm64.TrapCounter: // cases have no time
		return emutest.Result{Outcome: emutest.Skipped}
	case arm64.TrapUnimplemented:
		return emutest.Result{Outcome: emutest.Crashed, Message: "the instruction is not implemented"}
	}
	return emutest.Result{Signal: emutest.SIGILL}
}
