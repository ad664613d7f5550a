package cortexm

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine/baremetal/armtrap"
	"goldrun/internal/machine/baremetal/core"
)

func (c *Core) Request(trap isa.Trap) core.Request {
	return armtrap.Request(trap.(*lift.Trap), c.model.features)
}

func (c *Core) Trap(taken isa.Trap, value uint32) {
	switch trap := taken.(*lift.Trap); trap.Kind {
	case lift.TrapSupervisorCall:
		c.engine.Finish(trap)
		if !c.canTake(svCall) {
			c.noteFault(armtrap.Incident(trap))
		}
		c.demand(svCall)
	case lift.TrapBreakpoint:
		c.fault(debugMonitor, 0, armtrap.Incident(trap))
	case lift.TrapFPGate:
		c.openFPGate(trap)
	case lift.TrapUnimplemented:
		armtrap.Lack(&c.status, trap)
	case lift.TrapUnprivileged:
		c.transferUnprivileged(trap, ir.Address(value))
	case lift.TrapSystem:
		c.system(trap)
	default:
		c.reject(trap)
	}
}

func (c *Core) reject(trap *lift.Trap) {
	const coprocessorMask, coprocessorSpace = 0xec000000, 0xec000000
	incident, in := armtrap.Incident(trap), &trap.Inst
	switch {
	case !c.cpu.Thumb():
		incident.What = "is reached with the Thumb bit clear"
		c.fault(usageFault, faultInvalidState, incident)
	case in.Raw&coprocessorMask == coprocessorSpace && (in.Raw>>9&7 != 5 || !c.fpuEnabled()):
		incident.What = "is for a coprocessor that is missing or switched off"
		c.fault(usageFault, faultNoCoprocessor, incident)
	default:
		c.fault(usageFault, faultUndefined, incident)
	}
}

func (c *Core) system(trap *lift.Trap) {
	switch in := &trap.Inst; in.Op {
	case arm.MRS:
		c.setReg(in.Rd, c.readSpecial(in.SysReg))
	case arm.MSR:
		if !c.writeSpecial(in.SysReg, in.Mask, c.cpu.Reg(in.Rn)) {
			c.fault(usageFault, faultStackOverflow, c.stackOverflow())
			return
		}
	case arm.CPSIE, arm.CPSID:
		if in.Mask&arm.MaskI != 0 {
			c.writeSpecial(specialPRIMASK, 0, bitIf(in.Op == arm.CPSID, 1))
		}
		if in.Mask&arm.MaskF != 0 {
			c.writeSpecial(specialFAULTMASK, 0, bitIf(in.Op == arm.CPSID, 1))
		}
	case arm.WFI, arm.WFE:
		c.sleep(in.Op == arm.WFE)
	case arm.SEV:
		c.event = true
	case arm.SG, arm.VLSTM, arm.VLLDM: // with one security state there is nothing to guard or hide
	case arm.TT, arm.TTT, arm.TTA, arm.TTAT:
		c.setReg(in.Rd, c.testTarget(in.Op, ir.Address(c.cpu.Reg(in.Rn))))
	case arm.BXNS, arm.BLXNS:
		armtrap.Lack(&c.status, trap)
		return
	default:
		c.reject(trap)
		return
	}
	c.engine.Finish(trap)
}

// setReg ignores the UNPREDICTABLE destinations.
func (c *Core) setReg(r arm.Reg, value uint32) {
	if r < arm.PC {
		c.cpu.SetReg(r, value)
	}
}

// The special registers, by SYSm. Below MSP, bits choose among the parts of the xPSR.
const (
	specialWithIPSR    = 1
	specialWithoutAPSR = 4
	specialMSP         = 8
	specialPSP         = 9
	specialMSPLIM      = 10
	specialPSPLIM      = 11
	specialPRIMASK     = 16
	specialBASEPRI     = 17
	specialBASEPRIMax  = 18
	specialFAULTMASK   = 19
	specialCONTROL     = 20
)

func (c *Core) readSpecial(register uint8) uint32 {
	switch {
	case register < specialMSP:
		return bitIf(register&specialWithIPSR != 0, c.ipsr) | bitIf(register&specialWithoutAPSR == 0, c.cpu.APSR())
	case register == specialCONTROL:
		return c.control
	case !c.privileged():
		return 0
	}
	switch register {
	case specialMSP, specialPSP:
		return *c.stackPointer(register == specialPSP)
	case specialMSPLIM:
		return c.mainLimit
	case specialPSPLIM:
		return c.pspLimit
	case specialPRIMASK:
		return bitIf(c.primask, 1)
	case specialBASEPRI, specialBASEPRIMax:
		return c.basepri
	case specialFAULTMASK:
		return bitIf(c.faultmask, 1)
	}
	return 0
}

// writeSpecial reports false, and does nothing, if the stack in use would go below its limit.
func (c *Core) writeSpecial(register, mask uint8, value uint32) bool {
	if register < specialMSP {
		if register&specialWithoutAPSR == 0 {
			apsr := c.cpu.APSR()
			merge(&apsr, value, lift.APSRMask(mask, c.model.features))
			c.cpu.SetAPSR(apsr)
		}
		return true
	}
	if !c.privileged() {
		return true
	}
	switch register {
	case specialMSP, specialPSP:
		if (register == specialPSP) == c.onProcessStack() && value < c.stackLimit() {
			return false
		}
		*c.stackPointer(register == specialPSP) = value &^ 3
	case specialMSPLIM:
		c.mainLimit = bitIf(c.model.v8(), value&^7)
		c.configureEngine()
	case specialPSPLIM:
		c.pspLimit = bitIf(c.model.v8(), value&^7)
		c.configureEngine()
	case specialPRIMASK:
		c.primask = value&1 != 0
	case specialBASEPRI, specialBASEPRIMax:
		priority := c.implemented(value)
		raises := priority != 0 && (priority < c.basepri || c.basepri == 0)
		if c.model.mainline() && (register == specialBASEPRI || raises) {
			c.basepri = priority
		}
	case specialFAULTMASK:
		if c.model.mainline() && (value&1 == 0 || c.executionPriority() > hardFaultPriority) {
			c.faultmask = value&1 != 0
		}
	case specialCONTROL:
		if c.ipsr == 0 {
			c.selectStack(value&controlProcessStack != 0)
		}
		merge(&c.control, value, bitIf(!c.model.alwaysPrivileged, controlUnprivileged)|bitIf(c.model.hasFPU(), controlFPActive))
	}
	c.modeChanged()
	return true
}
