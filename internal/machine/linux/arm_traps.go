package linux

import (
	"fmt"

	"goldrun/internal/engine"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

const (
	privateCalls = 0xf0000  // the first number of ARM's own calls
	oldABICalls  = 0x900000 // the old ABI has the number in the instruction, from here on
)

// callNumber reads it from R7, or from an SVC of the old ABI.
func (abi *armABI) callNumber(trap *lift.Trap) uint32 {
	if !trap.Inst.Thumb && trap.Inst.Imm != 0 {
		return trap.Inst.Imm ^ oldABICalls
	}
	return abi.cpu.Reg(7)
}

func (abi *armABI) callsWrite(cause isa.Trap) bool {
	const write = 4
	trap := cause.(*lift.Trap)
	return trap.Kind == lift.TrapSupervisorCall && abi.cpu.Reg(7) == write && trap.Inst.Imm == 0 && trap.Site.Address < helperPage
}

func (abi *armABI) trap(m *Machine, exit engine.Exit) {
	trap := exit.Trap.(*lift.Trap)
	address := trap.Site.Address
	switch {
	case trap.Kind == lift.TrapSupervisorCall && address >= helperPage:
		if fault := abi.callHelper(address); fault != nil {
			m.delivery.fault(fault)
		} else {
			m.engine.Finish(trap)
		}
	case trap.Kind == lift.TrapSupervisorCall:
		m.begin(trap, abi.callNumber(trap))
	case trap.Kind == lift.TrapUnimplemented:
		m.ending.lacksInstruction(address, trap.Inst.Text(uint32(address)))
	case trap.Kind == lift.TrapBreakpoint || isLinuxBreakpoint(&trap.Inst):
		m.delivery.breakpoint(address)
	default:
		m.delivery.rejectInstruction(address, fmt.Sprintf("%0*x", 2*trap.Inst.Size, trap.Inst.Raw))
	}
}

// isLinuxBreakpoint recognises the undefined instructions that debuggers plant.
func isLinuxBreakpoint(inst *arm.Inst) bool {
	if inst.Thumb {
		return inst.Raw == 0xde01 || inst.Raw == 0xf7f0a000
	}
	return inst.Raw&0x0fffffff == 0x07f001f0
}

func (abi *armABI) callBeyondTable(m *Machine, number uint32, args arguments) result {
	const lastPrivateCall = privateCalls + 0x7ff
	address := m.tasks.thread.call.site.PC()
	switch number - privateCalls {
	case 1:
		m.delivery.breakpoint(address)
		return noResult
	case 2: // cacheflush: the engine sees changed code by itself
		return 0
	case 5:
		abi.cpu.State[lift.SlotThreadReadOnly] = args.int(0)
		return 0
	case 6:
		return result(abi.cpu.State[lift.SlotThreadReadOnly])
	}
	if number <= lastPrivateCall {
		return enosys
	}
	m.delivery.force(faultInfo(sigill, 4, address), func() string { // ILL_ILLTRP
		return fmt.Sprintf("%s makes the impossible system call %#x", m.ending.describe(address), number)
	})
	return noResult
}
