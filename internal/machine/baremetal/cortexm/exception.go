package cortexm

import (
	"encoding/binary"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine/baremetal/core"
)

// EXC_RETURN, the value that a handler jumps to when it is done.
const (
	firstExceptionReturn = 0xf0000000

	returnBase         = 0xffffffe1
	returnProcessStack = 1 << 2
	returnToThread     = 1 << 3
	returnWithoutFP    = 1 << 4
)

// Bits of the xPSR, beside the APSR's and the IT state.
const (
	psrException = 0x1ff
	psrRealigned = 1 << 9 // in a frame: a word of padding lies above it
	psrThumb     = 1 << 24
)

// A frame holds these registers, the return address and the xPSR, and may go on with the FPU's.
var frameRegisters = [...]arm.Reg{arm.R0, arm.R1, arm.R2, arm.R3, arm.R12, arm.LR}

const (
	framePC        = 24
	framePSR       = 28
	basicFrameSize = 32
	fullFrameSize  = basicFrameSize + fpFrameSize + 4
	fpFrameSize    = 4 * (callerSavedFP + 1)
	callerSavedFP  = 16
	frameAlignment = 8
)

// Bits of the CFSR and the HFSR.
const (
	faultNeverExecute   = 1 << 0
	faultDataAccess     = 1 << 1
	faultMMFARValid     = 1 << 7
	faultFetch          = 1 << 8
	faultPrecise        = 1 << 9
	faultUnstacking     = 1 << 11
	faultStacking       = 1 << 12
	faultLazyStacking   = 1 << 13
	faultAddressValid   = 1 << 15
	faultUndefined      = 1 << 16
	faultInvalidState   = 1 << 17
	faultInvalidReturn  = 1 << 18
	faultNoCoprocessor  = 1 << 19
	faultStackOverflow  = 1 << 20
	faultUnaligned      = 1 << 24
	faultDivideByZero   = 1 << 25
	hardFaultVectorRead = 1 << 1
	hardFaultForced     = 1 << 30
)

func (c *Core) Fault(fault *memory.Fault) {
	incident := core.AccessIncident(c.cpu.PC(), fault)
	switch policy := c.engine.Memory.Policy(); {
	case c.returning(): // no fault: Service sees to it
	case fault.Cause == memory.Misaligned:
		c.fault(usageFault, faultUnaligned, incident)
	case fault.Cause == memory.Protected && fault.Access != memory.Execute:
		c.mmfar = uint32(fault.Address)
		c.refuse(faultDataAccess|faultMMFARValid, c.cpu.PC(), fault)
	case fault.Cause == memory.Protected:
		c.refuse(faultNeverExecute, c.cpu.PC(), fault)
	case fault.Access != memory.Execute:
		c.bfar = uint32(fault.Address)
		c.fault(busFault, faultPrecise|faultAddressValid, incident)
	case !policy.Allows(fault.Address, 1, memory.Execute) || policy == nil && neverExecutes(fault.Address):
		c.fault(memManage, faultNeverExecute, incident)
	default:
		c.fault(busFault, faultFetch, incident)
	}
}

// fault makes a fault pending. Service takes it.
func (c *Core) fault(e exception, statusBits uint32, incident core.Incident) {
	c.cfsr |= bitIf(c.model.mainline(), statusBits)
	c.noteFault(incident)
	c.demand(e)
}

func (c *Core) noteFault(incident core.Incident) {
	const faults = 1<<hardFault | 1<<memManage | 1<<busFault | 1<<usageFault
	if (c.active[0]|c.pending[0])&faults == 0 {
		c.status.Incident = incident
	}
	c.status.Faults++
}

// canTake reports whether an exception would be taken at once.
func (c *Core) canTake(e exception) bool {
	return c.hasVectors && c.enabled.has(e) && c.group(c.priority(e)) < c.executionPriority()
}

// demand makes pending an exception that cannot wait. If it would have to, HardFault takes its
// place, and if that would too, the CPU locks up.
func (c *Core) demand(e exception) {
	switch {
	case c.canTake(e):
		c.setPending(e)
	case c.canTake(hardFault):
		c.hfsr |= bitIf(c.model.mainline(), hardFaultForced)
		c.setPending(hardFault)
	default:
		c.status.Condition = core.Halted
	}
}

// takeException interrupts the running code.
func (c *Core) takeException() {
	excReturn := returnBase | bitIf(c.ipsr == 0, returnToThread) | bitIf(c.onProcessStack(), returnProcessStack) |
		bitIf(c.control&controlFPActive == 0, returnWithoutFP)
	c.pushFrame()
	c.enterHandler(excReturn)
}

func (c *Core) xpsr() uint32 {
	return c.cpu.APSR() | lift.ITBits(c.cpu.IT()) | bitIf(c.cpu.Thumb(), psrThumb) | c.ipsr
}

func (c *Core) pushFrame() {
	withFP := c.control&controlFPActive != 0
	sp, size := c.cpu.Reg(arm.SP)&^3, uint32(basicFrameSize)
	if withFP {
		size = fullFrameSize
	}
	realign := sp%frameAlignment != 0 && (withFP || c.ccr&ccrStackAlign != 0)
	sp -= size + bitIf(realign, 4)
	if limit := c.stackLimit(); sp < limit {
		c.cpu.SetReg(arm.SP, limit)
		c.fault(usageFault, faultStackOverflow, c.stackOverflow())
		return
	}
	c.cpu.SetReg(arm.SP, sp)

	var frame [basicFrameSize]byte
	for i, r := range frameRegisters {
		binary.LittleEndian.PutUint32(frame[4*i:], c.cpu.Reg(r))
	}
	binary.LittleEndian.PutUint32(frame[framePC:], c.cpu.Reg(arm.PC))
	binary.LittleEndian.PutUint32(frame[framePSR:], c.xpsr()|bitIf(realign, psrRealigned))
	policy := c.policy(c.privileged())
	fault := c.writeFrame(policy, ir.Address(sp), frame[:])
	switch {
	case withFP && c.fpccr&fpccrLazy != 0:
		c.postponeFP(ir.Address(sp + basicFrameSize))
	case withFP && fault == nil:
		fault = c.saveFP(policy, ir.Address(sp+basicFrameSize))
	}
	if fault != nil {
		c.frameFault(faultStacking, c.cpu.PC(), fault)
	}
}

// enterHandler starts on the most urgent exception, whose frame is on the stack.
func (c *Core) enterHandler(excReturn uint32) {
	if c.status.Condition == core.Halted {
		return
	}
	e := c.mostUrgent()
	if !c.hasVectors {
		c.noteFault(core.Incident{PC: c.cpu.PC(), What: "is interrupted by " + e.String(), Signal: core.SignalAbort})
		c.status.Condition = core.Halted
		return
	}
	handler, fault := c.engine.Memory.BusLoad(ir.Address(c.vtor+4*uint32(e)), 4)
	if fault != nil {
		c.noteFault(core.AccessIncident(c.cpu.PC(), fault))
		if c.hfsr |= hardFaultVectorRead; c.priority(e) <= hardFaultPriority {
			c.status.Condition = core.Halted
			return
		}
		c.setPending(hardFault)
		c.enterHandler(excReturn)
		return
	}
	c.pending.put(e, false)
	c.active.put(e, true)
	c.selectStack(false)
	c.control &^= controlFPActive
	c.ipsr = uint32(e)
	c.cpu.SetReg(arm.LR, excReturn)
	c.cpu.Jump(ir.Address(handler))
	c.status.Exceptions++
	c.status.Ticks += uint64(bitIf(e == sysTick, 1))
	c.crossBoundary()
}

// crossBoundary does what entry and return have in common.
func (c *Core) crossBoundary() {
	c.cpu.State[lift.SlotExclusive] = 0
	c.event = true
	c.modeChanged()
}

// vector returns the handler of an exception, without the guest's knowing.
func (c *Core) vector(e exception) ir.Address {
	return ir.Address(c.engine.Memory.Peek(ir.Address(c.vtor+4*uint32(e)), 4))
}

// returning reports whether a handler has jumped to an EXC_RETURN value.
func (c *Core) returning() bool { return c.ipsr != 0 && c.cpu.PC() >= firstExceptionReturn }

func (c *Core) returnFromException(excReturn uint32) {
	returning := exception(c.ipsr)
	valid := c.active.has(returning)
	c.active.put(returning, false)
	c.faultmask = c.faultmask && returning == nmi
	toThread, process := excReturn&returnToThread != 0, excReturn&returnProcessStack != 0
	if toThread {
		valid = valid && (c.model.v8() || c.active.size() == 0 || c.ccr&ccrNonBaseThread != 0)
	}
	if !c.model.v8() {
		valid = valid && excReturn&3 == 1 && (toThread || !process)
	}

	switch {
	case !valid:
		c.fault(usageFault, faultInvalidReturn, c.invalidReturn(returning))
	case !c.mustTakeException():
		if c.popFrame(returning, excReturn) {
			return
		}
	}
	c.enterHandler(excReturn) // tail-chained: the frame serves the next handler too
}

func (c *Core) invalidReturn(returning exception) core.Incident {
	return core.Incident{PC: c.vector(returning) &^ 1, What: "makes an invalid exception return", Signal: core.SignalIllegal}
}

// popFrame resumes the interrupted code. If it cannot, a fault is pending and the frame stays.
func (c *Core) popFrame(returning exception, excReturn uint32) bool {
	toThread := excReturn&returnToThread != 0
	process := toThread && excReturn&returnProcessStack != 0
	withFP := c.model.hasFPU() && excReturn&returnWithoutFP == 0
	sp, size := *c.stackPointer(process)&^3, uint32(basicFrameSize)

	var frame [basicFrameSize]byte
	policy := c.policy(!toThread || c.control&controlUnprivileged == 0)
	fault := c.readFrame(policy, ir.Address(sp), frame[:])
	psr := binary.LittleEndian.Uint32(frame[framePSR:])
	if fault == nil && toThread != (psr&psrException == 0) {
		c.fault(usageFault, faultInvalidReturn, c.invalidReturn(returning))
		return false
	}
	if withFP && fault == nil {
		size, fault = fullFrameSize, c.unstackFP(policy, ir.Address(sp+basicFrameSize))
	}
	if fault != nil {
		c.frameFault(faultUnstacking, c.vector(returning)&^1, fault)
		return false
	}

	c.selectStack(process)
	c.cpu.SetReg(arm.SP, (sp+size)|bitIf(psr&psrRealigned != 0 && (withFP || c.ccr&ccrStackAlign != 0), 4))
	for i, r := range frameRegisters {
		c.cpu.SetReg(r, binary.LittleEndian.Uint32(frame[4*i:]))
	}
	c.cpu.SetAPSR(psr & lift.APSRMask(arm.MaskFlags|arm.MaskStatus, c.model.features))
	it := lift.ITFromBits(psr)
	if !it.Active() || !c.model.mainline() {
		it = 0
	}
	c.cpu.SetLocation(lift.At(ir.Address(binary.LittleEndian.Uint32(frame[framePC:])), psr&psrThumb != 0, it))
	c.ipsr = psr & psrException
	merge(&c.control, bitIf(withFP, controlFPActive), controlFPActive)
	c.crossBoundary()
	if toThread && c.scr&scrSleepOnExit != 0 {
		c.sleep(false)
	}
	return true
}
