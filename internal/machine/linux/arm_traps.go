package linux

import (
	"fmt"

	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

const (
	privateCalls = 0xf0000  // the first number of ARM's own calls
	oldABICalls  = 0x900000 // the old ABI has the number in the instruction, from here on
)

// callAt reads the system call that an SVC makes: its number is in R7, and its arguments in R0 to R5.
func (abi *armABI) callAt(trap *lift.Trap) call {
	c := call{active: true, number: abi.cpu.Reg(7), site: abi.cpu.Location()}
	if !trap.Inst.Thumb && trap.Inst.Imm != 0 {
		c.number = trap.Inst.Imm ^ oldABICalls
	}
	for i := range c.args {
		c.args[i] = abi.cpu.Reg(arm.Reg(i))
	}
	return c
}

func (abi *armABI) callsWrite(cause isa.Trap) bool {
	const write = 4
	trap := cause.(*lift.Trap)
	return trap.Kind == lift.TrapSupervisorCall && abi.cpu.Reg(7) == write && trap.Inst.Imm == 0 && trap.Site.Address < helperPage
}

func (m *Machine) trap(cause isa.Trap) {
	trap := cause.(*lift.Trap)
	address := trap.Site.Address
	switch {
	case trap.Kind == lift.TrapSupervisorCall && address >= helperPage:
		if fault := m.abi.callHelper(address); fault != nil {
			m.delivery.fault(fault)
		} else {
			m.engine.Finish(trap)
		}
	case trap.Kind == lift.TrapSupervisorCall:
		c := m.abi.callAt(trap)
		m.engine.Finish(trap)
		m.tasks.thread.call = c
		m.attempt()
	case trap.Kind == lift.TrapUnimplemented:
		m.ending.unsupported("%s has the instruction `%s`, which goldrun cannot run; please report it", m.ending.describe(address), trap.Inst.Text(uint32(address)))
	case trap.Kind == lift.TrapBreakpoint || isLinuxBreakpoint(&trap.Inst):
		m.delivery.breakpoint(address)
	default:
		m.delivery.force(faultInfo(sigill, 1, address), func() string {
			return fmt.Sprintf("%s has an instruction that the CPU rejects, %0*x", m.ending.describe(address), 2*trap.Inst.Size, trap.Inst.Raw)
		})
	}
}

// isLinuxBreakpoint recognises the undefined instructions that debuggers plant.
func isLinuxBreakpoint(inst *arm.Inst) bool {
	if inst.Thumb {
		return inst.Raw == 0xde01 || inst.Raw == 0xf7f0a000
	}
	return inst.Raw&0x0fffffff == 0x07f001f0
}

func (m *Machine) privateCall(number uint32, args arguments) result {
	const lastPrivateCall = privateCalls + 0x7ff
	address := m.tasks.thread.call.site.PC()
	switch number - privateCalls {
	case 1:
		m.delivery.breakpoint(address)
		return noResult
	case 2: // cacheflush: the engine sees changed code by itself
		return 0
	case 5:
		m.cpu.State[threadPointer] = args[0]
		return 0
	case 6:
		return result(m.cpu.State[threadPointer])
	}
	if number <= lastPrivateCall {
		return enosys
	}
	m.delivery.force(faultInfo(sigill, 4, address), func() string { // ILL_ILLTRP
		return fmt.Sprintf("%s makes the impossible system call %#x", m.ending.describe(address), number)
	})
	return noResult
}
