package baremetal

import (
	"fmt"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine/baremetal/core"
)

// takeFault finds the caller while the registers are still as the fault left them.
func (m *Machine) takeFault(fault *memory.Fault) {
	const exceptionReturns = 0xf0000000 // too frequent to look into
	caller, before := ir.Address(0), m.status.Incident
	if fault.Access == memory.Execute && fault.Address < exceptionReturns {
		caller = m.caller()
	}
	m.core.Fault(fault)
	if m.status.Incident != before {
		m.status.Incident.Caller = caller
	}
}

// caller returns the call that has just led to the PC, by itself or through a veneer or a tail call.
// It returns 0 if the link register may be left over from an earlier one, as after a return to a bad address.
func (m *Machine) caller() ir.Address {
	cpu := m.engine.CPU
	link, target := cpu.ReturnAddress(), cpu.Location().Address
	inRegister := false
	for slot := range cpu.General.Without(ir.SlotsOf(cpu.Stack, cpu.Link)).All() {
		inRegister = inRegister || ir.Address(cpu.State[slot]) == target
	}
	for _, size := range []ir.Address{2, 4} {
		address := link&^1 - size
		call, fault := m.engine.Fetch(ir.Location{Address: link - size})
		isCall := fault == nil && ir.Address(call.Size) == size && call.Flow.Calls()
		if isCall && (inRegister || m.leadsStraightTo(&call, address, cpu.PC())) {
			return address
		}
	}
	return 0
}

// leadsStraightTo reports whether a call is to an address, or to a veneer that loads it.
func (m *Machine) leadsStraightTo(call *isa.Inst, address, destination ir.Address) bool {
	target, direct := call.Target(address)
	if !direct || target.PC() == destination {
		return direct
	}
	veneer, fault := m.engine.Fetch(target)
	literal, _, loads := veneer.Literal(target.PC())
	return fault == nil && loads && veneer.Flow == isa.FlowIndirectJump && ir.Address(m.engine.Memory.Peek(literal, 4))&^1 == destination
}

// explainJump is explain for a fetch from where there is no code.
func (m *Machine) explainJump(incident core.Incident) (what, remedy string) {
	target := incident.Access.Address
	if incident.Caller == 0 {
		return fmt.Sprintf("the CPU jumps to %#x, where there is no code", target), ""
	}
	what = fmt.Sprintf("the call at %s leads to %#x, where there is no code", m.object.Describe(incident.Caller), target)
	if target == 0 {
		return what, ""
	}
	return what, "; if it needs the chip's ROM, give a copy of that with --image FILE@ADDRESS, or stub the function with --plugin"
}
