package rv32

import (
	"fmt"
	"strings"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/riscv"
	"goldrun/internal/machine/baremetal/core"
)

// cause is a value of mcause.
type cause uint32

const (
	fetchMisaligned cause = iota
	fetchFault
	illegalInstruction
	breakpoint
	loadMisaligned
	loadFault
	storeMisaligned
	storeFault
	userCall
	machineCall cause = 11

	isInterrupt cause = 1 << 31
)

// The modes of mtvec. The others belong to interrupt controllers that goldrun lacks.
const (
	vectorMode = 3
	vectored   = 1
)

// handling is what the core remembers of the traps that have not returned. The hardware keeps none of it.
type handling struct {
	frames [8]trapFrame
	depth  int
	// faulted is set from a fault until its handler returns.
	faulted bool
	// repeats counts the times in a row that one instruction has faulted meanwhile.
	repeats int
	// switched is set once a trap has returned to another stack.
	switched bool
}

type trapFrame struct {
	cause
	stack      ir.Address
	wasFaulted bool
}

func (c *Core) Request(trap isa.Trap) core.Request {
	const before, after = 0x01f01013, 0x40705013 // slli zero, zero, 31 and srai zero, zero, 7
	in, at := &trap.(*riscv.Trap).Inst, trap.Where().Address
	switch {
	case in.Op != riscv.EBREAK:
		return core.NoRequest
	case in.Size == 4 && c.engine.Memory.Peek(at-4, 4) == before && c.engine.Memory.Peek(at+4, 4) == after:
		return core.Semihosting
	}
	return core.Breakpoint
}

func (c *Core) Trap(taken isa.Trap, value uint32) {
	trap := taken.(*riscv.Trap)
	switch op := trap.Inst.Op; {
	case trap.Kind == riscv.TrapIllegal && c.mayBeLacked(trap):
		lacked := strings.Join(c.object.Arch.(*riscv.Arch).Lacked, " or ")
		c.status.Lack(trap.Site.Address, fmt.Sprintf("is %#x, probably of the extension %s, which goldrun lacks; build without it", trap.Inst.Raw, lacked))
	case trap.Kind == riscv.TrapIllegal:
		c.reject(trap, core.IsUndefined)
	case trap.Kind == riscv.TrapMisalignedJump:
		what := fmt.Sprintf("jumps to %#x, which is misaligned on a CPU without compressed instructions", value)
		c.fault(fetchMisaligned, value, core.Incident{PC: trap.Site.Address, What: what, Signal: core.SignalBus})
	case trap.Kind == riscv.TrapFPGate && c.mstatus&statusFS == 0:
		c.reject(trap, core.LacksFPU)
	case trap.Kind == riscv.TrapFPGate: // the unit's state counts as dirty from its first use, and the instruction runs again
		c.mstatus |= statusFS
		c.modeChanged()
	case op == riscv.ECALL:
		c.callEnvironment(trap)
	case op == riscv.EBREAK:
		c.fault(breakpoint, 0, core.Incident{PC: trap.Site.Address, What: core.IsBreakpoint, Signal: core.SignalTrap})
	case c.inUser && (op == riscv.MRET || op == riscv.WFI && c.mstatus&statusTW != 0):
		c.reject(trap, "is `"+op.String()+"`, which user mode may not run")
	case op == riscv.MRET:
		c.engine.Finish(trap)
		c.returnFromTrap()
	case op == riscv.WFI:
		c.engine.Finish(trap)
		c.status.Condition = core.Asleep
	default:
		c.accessCSR(trap)
	}
}

// mayBeLacked reports whether the chip would have run an instruction, so that it must not kill a mutant.
func (c *Core) mayBeLacked(trap *riscv.Trap) bool {
	isUnknown := trap.Inst.Op == riscv.Undefined && trap.Inst.Raw != 0
	return isUnknown && c.object.Arch.(*riscv.Arch).Lacked != nil && c.object.FunctionAt(trap.Site.Address) != nil
}

func (c *Core) reject(trap *riscv.Trap, what string) {
	c.fault(illegalInstruction, trap.Inst.Raw, core.Incident{PC: trap.Site.Address, What: what, Signal: core.SignalIllegal})
}

func (c *Core) callEnvironment(trap *riscv.Trap) {
	why := machineCall
	if c.inUser {
		why = userCall
	}
	switch _, handled := c.handler(why); {
	case c.mtvec&vectorMode > vectored:
		c.status.Lack(trap.Site.Address, c.lacksController("makes an environment call"))
	case !handled:
		c.fault(why, 0, core.Incident{PC: trap.Site.Address, What: "makes an environment call", Signal: core.SignalIllegal})
	default:
		c.engine.Finish(trap)
		c.enter(why, trap.Site.Address, 0)
	}
}

func (c *Core) lacksController(deed string) string {
	return fmt.Sprintf("%s with mtvec in mode %d, which is for a vendor's interrupt controller that goldrun lacks", deed, c.mtvec&vectorMode)
}

func (c *Core) Fault(fault *memory.Fault) {
	incident, why := core.AccessIncident(c.engine.CPU.PC(), fault), loadFault
	switch {
	case fault.Access == memory.Execute:
		why = fetchFault
	case fault.Access == memory.Write || c.isAtAtomicUpdate():
		why = storeFault
	}
	switch {
	case fault.Cause == memory.Misaligned:
		why--
	case fault.Cause == memory.Protected && why == fetchFault:
		incident.What = "is code that the PMP does not let run"
	case fault.Cause == memory.Protected:
		incident.What = fault.Deed() + ", which the PMP does not permit"
	}
	c.fault(why, uint32(fault.Address), incident)
}

// isAtAtomicUpdate is true of the instructions whose load faults as a store.
func (c *Core) isAtAtomicUpdate() bool {
	in, fault := c.engine.Fetch(c.engine.CPU.Location())
	return fault == nil && riscv.Operands(&in).Op.Between(riscv.SCW, riscv.AMOMAXUW)
}

// fault takes an exception that stands for an error, or halts if the image cannot.
func (c *Core) fault(why cause, value uint32, incident core.Incident) {
	const mostRepeats = 100 // a handler that faults starts again, and may print each time
	if !c.faulted {
		c.status.Incident = incident
	}
	if c.repeats++; !c.faulted || ir.Address(c.mepc) != incident.PC {
		c.repeats = 0
	}
	c.status.Faults++
	if _, handled := c.handler(why); !handled || c.repeats > mostRepeats {
		c.status.Condition = core.Halted
		return
	}
	c.enter(why, incident.PC, value)
	c.faulted = true
}

// handler returns where a trap goes, and whether the firmware has put code there.
func (c *Core) handler(why cause) (address ir.Address, ok bool) {
	address = ir.Address(c.mtvec &^ vectorMode)
	if why&isInterrupt != 0 && c.mtvec&vectorMode == vectored {
		address += 4 * ir.Address(why&^isInterrupt)
	}
	return address, c.hasVectors && c.mtvec&vectorMode <= vectored && c.engine.Memory.Check(address, 2, memory.Execute) == nil
}

func (c *Core) enter(why cause, from ir.Address, value uint32) {
	c.mepc, c.mcause, c.mtval = uint32(from), uint32(why), value
	previous := bitIf(c.mstatus&statusMIE != 0, statusMPIE) | bitIf(!c.inUser, statusMPP)
	c.mstatus, c.inUser = c.mstatus&^(statusMIE|statusMPIE|statusMPP)|previous, false
	handler, _ := c.handler(why)
	c.engine.CPU.Jump(handler)
	c.status.Exceptions++
	c.depth = min(c.depth+1, len(c.frames))
	c.frames[c.depth-1] = trapFrame{why, ir.Address(c.reg(riscv.SP)), c.faulted}
	c.modeChanged()
}

func (c *Core) returnFromTrap() {
	c.inUser = c.mstatus&statusMPP == 0
	restored := bitIf(c.mstatus&statusMPIE != 0, statusMIE) | statusMPIE
	c.mstatus = c.mstatus&^(statusMIE|statusMPP|bitIf(c.inUser, statusMPRV)) | restored
	c.engine.CPU.Jump(ir.Address(c.mepc))
	c.engine.CPU.State[riscv.SlotReserved], c.engine.CPU.State[riscv.SlotReservedAddress] = 0, 0
	c.modeChanged()
	if c.depth == 0 {
		c.status.Exceptions += uint64(bitIf(c.switched, 1)) // a scheduler resumes a thread that a trap once left
		return
	}
	c.depth--
	frame := c.frames[c.depth]
	c.frames[c.depth], c.faulted = trapFrame{}, frame.wasFaulted
	if frame.stack != ir.Address(c.reg(riscv.SP)) {
		c.handling = handling{switched: true}
	}
	if frame.cause == isInterrupt|timerInterrupt {
		c.judgePace()
	}
}

// setVectors is for a write to mtvec. Start-up code tries an instruction by pointing that just past it, and never returns.
func (c *Core) setVectors() {
	if c.hasVectors = true; c.faulted {
		c.handling = handling{switched: c.switched}
	}
}

func (c *Core) Threading() core.Threading {
	switch {
	case c.depth > 0:
		return core.NoThread
	case c.switched:
		return core.InThread
	}
	return core.PerhapsThread
}

func (c *Core) Trouble() string {
	if c.faulted {
		return "trap"
	}
	if c.depth == 0 || c.frames[c.depth-1].cause&isInterrupt == 0 || c.interruptible() {
		return ""
	}
	// Start-up code sends every interrupt that the program does not handle to a branch to itself.
	here := c.engine.CPU.PC()
	in, fault := c.engine.Fetch(ir.Location{Address: here})
	if target, direct := in.Target(here); fault != nil || !direct || target.PC() != here {
		return ""
	}
	return interruptName(uint32(c.frames[c.depth-1].cause &^ isInterrupt))
}
