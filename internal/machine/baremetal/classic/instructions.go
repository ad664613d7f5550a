package classic

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine/baremetal/armtrap"
	"goldrun/internal/machine/baremetal/core"
)

func (c *Core) Request(trap isa.Trap) core.Request {
	return armtrap.Request(trap.(*lift.Trap), c.model.Features)
}

func (c *Core) Trap(taken isa.Trap, value uint32) {
	switch trap := taken.(*lift.Trap); trap.Kind {
	case lift.TrapSupervisorCall:
		if _, ok := c.handler(&supervisorCall); !ok {
			c.fault(&supervisorCall, armtrap.Incident(trap))
			return
		}
		c.engine.Finish(trap)
		c.take(&supervisorCall)
	case lift.TrapBreakpoint:
		const debugEvent = 2
		c.ifsr = debugEvent
		c.fault(&prefetchAbort, armtrap.Incident(trap))
	case lift.TrapUnimplemented:
		armtrap.Lack(&c.status, trap)
	case lift.TrapExceptionReturn:
		c.returnTo(trap, ir.Address(value), *c.spsr())
	case lift.TrapSystem:
		c.system(trap)
	default:
		c.reject(trap)
	}
}

func (c *Core) reject(trap *lift.Trap) { c.fault(&undefinedInstruction, armtrap.Incident(trap)) }

// returnTo ends an instruction that returns from an exception, which user mode cannot do.
func (c *Core) returnTo(trap *lift.Trap, address ir.Address, psr uint32) {
	if !c.privileged() {
		c.reject(trap)
		return
	}
	c.engine.Finish(trap)
	c.resume(address, psr)
}

func (c *Core) system(trap *lift.Trap) {
	done := true
	switch in := &trap.Inst; in.Op {
	case arm.MRS:
		c.readStatus(in)
	case arm.MSR:
		c.writeStatus(in)
	case arm.CPS, arm.CPSIE, arm.CPSID:
		c.changeState(in)
	case arm.WFI:
		c.status.Condition = core.Asleep
	case arm.WFE:
		if !c.event {
			c.status.Condition = core.Asleep
		}
		c.event = false
	case arm.SEV:
		c.event = true
	case arm.ERET:
		c.returnTo(trap, ir.Address(c.cpu.Reg(arm.LR)), *c.spsr())
		return
	case arm.LDM, arm.STM, arm.SRS, arm.RFE:
		c.transferList(trap)
		return
	case arm.MRC, arm.MCR, arm.MRRC, arm.MCRR:
		done = c.coprocessor(in)
	case arm.VMRS, arm.VMSR:
		done = c.fpuRegister(in)
	case arm.SMC, arm.HVC, arm.MRSBanked, arm.MSRBanked:
		armtrap.Lack(&c.status, trap)
		return
	default:
		done = false
	}
	if done {
		c.engine.Finish(trap)
	} else {
		c.reject(trap)
	}
}

// setReg gives the top bits of a value meant for the PC to the flags, as MRC does.
func (c *Core) setReg(r arm.Reg, value uint32) {
	const flags = 0xf0000000
	if r == arm.PC {
		c.cpu.SetAPSR(c.cpu.APSR()&^flags | value&flags)
	} else {
		c.cpu.SetReg(r, value)
	}
}

func (c *Core) readStatus(in *arm.Inst) {
	if in.SPSR {
		c.setReg(in.Rd, *c.spsr())
	} else {
		c.setReg(in.Rd, c.visibleStatus())
	}
}

func (c *Core) writeStatus(in *arm.Inst) {
	value, bytes := in.Imm, uint32(0)
	if in.Operand != arm.OperandImm {
		value = c.cpu.Reg(in.Rn)
	}
	for i := range 4 {
		bytes |= uint32(in.Mask>>i&1) * 0xff << (8 * i)
	}
	if in.SPSR {
		*c.spsr() = *c.spsr()&^bytes | value&bytes
		return
	}
	if in.Mask&arm.MaskExtension != 0 {
		c.setByteOrder(value)
	}
	flags := lift.APSRMask(in.Mask, c.model.Features)
	c.cpu.SetAPSR(c.cpu.APSR()&^flags | value&flags)
	if c.privileged() {
		masks := bytes & c.masks()
		c.control = c.control&^masks | value&masks
		c.switchMode(value & bytes & psrMode)
	}
}

func (c *Core) changeState(in *arm.Inst) {
	if !c.privileged() {
		return
	}
	switch masks := uint32(in.Mask) * psrMaskFIQ & psrMasks; in.Op {
	case arm.CPSIE:
		c.control &^= masks
	case arm.CPSID:
		c.control |= masks
	}
	c.switchMode(uint32(in.Mode))
}

// listAddresses returns the lowest address of a block transfer, and its base afterwards.
func listAddresses(in *arm.Inst, base ir.Address) (lowest, after uint32) {
	size := ir.Address(in.AccessSize())
	if lowest, after = uint32(base), uint32(base+size); !in.Add {
		lowest, after = uint32(base-size), uint32(base-size)
	}
	if in.Index == in.Add {
		lowest += 4
	}
	if !in.WriteBack {
		after = uint32(base)
	}
	return lowest, after
}

// transferList carries out the block transfers that reach beyond the current mode.
func (c *Core) transferList(trap *lift.Trap) {
	in := &trap.Inst
	if !c.privileged() || in.Rn >= arm.PC {
		c.reject(trap)
		return
	}
	baseMode := c.mode()
	if in.Op == arm.SRS {
		baseMode = uint32(in.Mode)
	}
	var lowest, after uint32
	c.inMode(baseMode, func() { lowest, after = listAddresses(in, ir.Address(c.cpu.Reg(in.Rn))) })

	returns := in.Op == arm.RFE || in.Op == arm.LDM && in.List.Has(arm.PC)
	listMode := uint32(modeUser)
	if returns {
		listMode = c.mode()
	}
	words, access := make([]uint32, in.AccessSize()/4), memory.Write
	switch in.Op {
	case arm.SRS:
		words[0], words[1] = c.cpu.Reg(arm.LR), *c.spsr()
	case arm.STM:
		c.eachRegister(listMode, in.List, words, func(register, word *uint32) { *word = *register })
		if in.List.Has(arm.PC) {
			words[len(words)-1] = in.PC(uint32(trap.Site.Address))
		}
	default:
		access = memory.Read
	}
	if !c.transfer(access, ir.Address(lowest), words) {
		return
	}

	c.inMode(baseMode, func() { c.cpu.SetReg(in.Rn, after) })
	if in.Op == arm.LDM {
		c.eachRegister(listMode, in.List, words, func(register, word *uint32) { *register = *word })
	}
	switch {
	case in.Op == arm.RFE:
		c.returnTo(trap, ir.Address(words[0]), words[1])
	case returns:
		c.returnTo(trap, ir.Address(words[len(words)-1]), *c.spsr())
	default:
		c.engine.Finish(trap)
	}
}

// eachRegister pairs a mode's registers in a list, but for the PC, with consecutive words.
func (c *Core) eachRegister(mode uint32, list arm.RegSet, words []uint32, visit func(register, word *uint32)) {
	c.inMode(mode, func() {
		for r := range (list &^ arm.Regs(arm.PC)).All() {
			visit(&c.cpu.State[lift.RegSlot(r)], &words[0])
			words = words[1:]
		}
	})
}
