// Package armtrap says what the instructions that trap mean on any of the ARM cores.
package armtrap

import (
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine/baremetal/core"
)

// Request is core.Core's.
func Request(trap *lift.Trap, features arm.Features) core.Request {
	switch {
	case callsHost(&trap.Inst, features):
		return core.Semihosting
	case trap.Kind == lift.TrapBreakpoint:
		return core.Breakpoint
	}
	return core.NoRequest
}

func callsHost(in *arm.Inst, features arm.Features) bool {
	const haltARM, haltThumb = 0xe10f0070, 0xbabc // HLT, which is undefined before ARMv8-A
	switch {
	case in.Op == arm.Undefined:
		return !features.Has(arm.MProfile) && (in.Thumb && in.Raw == haltThumb || !in.Thumb && in.Raw == haltARM)
	case in.Op == arm.BKPT:
		return in.Imm == 0xab
	case in.Op != arm.SVC || features.Has(arm.MProfile):
		return false
	case in.Thumb:
		return in.Imm == 0xab
	}
	return in.Imm == 0x123456
}

// Incident describes an instruction that the CPU does not carry out.
func Incident(trap *lift.Trap) core.Incident {
	incident := core.Incident{PC: trap.Site.Address, What: core.IsUndefined, Signal: core.SignalIllegal}
	switch trap.Kind {
	case lift.TrapSupervisorCall:
		incident.What = "makes a supervisor call that nothing can take"
	case lift.TrapBreakpoint:
		incident.What, incident.Signal = core.IsBreakpoint, core.SignalTrap
	case lift.TrapFPGate:
		incident.What = core.LacksFPU
	}
	return incident
}

// Lack stops a core at an instruction that the CPU has and goldrun does not.
func Lack(status *core.Status, trap *lift.Trap) {
	status.Lack(trap.Site.Address, "is `"+trap.Inst.Text(uint32(trap.Site.Address))+"`, which goldrun cannot run")
}
