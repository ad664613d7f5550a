package classic

import (
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
)

// cp15 is the system control coprocessor. Registers without a meaning here keep what is written to
// them, so that start-up code can read its settings back.
type cp15 struct {
	sctlr, cpacr, vbar uint32
	dfsr, ifsr         uint32
	dfar, ifar         uint32
	cycleBase          uint32 // the time at which the cycle counter was zero
	others             [48]struct{ name, value uint32 }
}

const (
	sctlrAlignment       = 1 << 1
	sctlrHighVectors     = 1 << 13
	sctlrThumbExceptions = 1 << 30
	highVectors          = 0xffff0000

	cpacrPrivileged = 1 << 20
	cpacrEveryone   = 3 << 20
	cpacrFull       = 0xf << 20
	fpexcEnable     = 1 << 30
)

// A register's name has a hexadecimal digit each for opc1, CRn, CRm and opc2.
const (
	regMainID           = 0x0000
	regMultiprocessorID = 0x0005
	regSCTLR            = 0x0100
	regCPACR            = 0x0102
	regDFSR             = 0x0500
	regIFSR             = 0x0501
	regDFAR             = 0x0600
	regIFAR             = 0x0602
	regWaitForInterrupt = 0x0704
	regTestAndClean     = 0x07a3
	regTestAndFlush     = 0x07e3
	regPMCR             = 0x09c0
	regCycleCount       = 0x09d0
	regVBAR             = 0x0c00
	regThreadReadOnly   = 0x0d03
	regCounterFrequency = 0x0e00

	cacheOperations, tlbOperations, genericTimer, performanceMonitors = 7, 8, 14, 9
)

var mainIDs = map[string]uint32{
	"arm926": 0x41069265, "arm1176": 0x410fb767, "cortex-r4": 0x411fc144, "cortex-r5": 0x411fc153,
	"cortex-a7": 0x410fc075, "cortex-a8": 0x410fc080, "cortex-a9": 0x410fc090, "cortex-a15": 0x414fc0f0,
}

// coprocessor reports whether the CPU accepts the access. CP14, for debugging, reads as zero.
func (c *Core) coprocessor(in *arm.Inst) bool {
	counter := in.CRn == performanceMonitors || in.CRn == genericTimer || in.Op == arm.MRRC
	if in.Coproc < 14 || !c.privileged() && !counter {
		return false
	}
	name := uint32(in.Opc1)<<12 | uint32(in.CRn)<<8 | uint32(in.CRm)<<4 | uint32(in.Opc2)
	var value uint64
	switch {
	case in.Coproc == 14:
	case in.Op == arm.MCR:
		c.writeCP15(name, c.cpu.Reg(in.Rt))
	case in.Op == arm.MRC:
		value = uint64(c.readCP15(name))
	case in.Op == arm.MRRC && in.CRm == genericTimer:
		value = c.readClock()
	}
	if in.Op == arm.MRC || in.Op == arm.MRRC {
		c.setReg(in.Rt, uint32(value))
	}
	if in.Op == arm.MRRC {
		c.setReg(in.Rt2, uint32(value>>32))
	}
	return true
}

func (c *Core) readClock() uint64 {
	c.status.ClockReads++
	return c.Timing().Give(machine.Source{Clock: regCycleCount, Stack: ir.Address(c.cpu.Reg(arm.SP))}, c.engine.Count())
}

// register returns where a register is kept. It is nil if that would take a new place, and
// either there is none or create is false.
func (c *Core) register(name uint32, create bool) *uint32 {
	switch name {
	case regSCTLR:
		return &c.sctlr
	case regCPACR:
		return &c.cpacr
	case regDFSR:
		return &c.dfsr
	case regIFSR:
		return &c.ifsr
	case regDFAR:
		return &c.dfar
	case regIFAR:
		return &c.ifar
	case regVBAR:
		return &c.vbar
	case regThreadReadOnly:
		return &c.cpu.State[lift.SlotThreadReadOnly]
	}
	for i := range c.others {
		if other := &c.others[i]; other.name == name || other.name == 0 && create {
			other.name = name
			return &other.value
		}
	}
	return nil
}

func (c *Core) readCP15(name uint32) uint32 {
	switch name {
	case regMainID:
		return mainIDs[c.model.Name]
	case regMultiprocessorID:
		return 1 << 31 // the first core of the first cluster
	case regTestAndClean, regTestAndFlush:
		return 1 << 30 // Z: nothing is dirty
	case regCycleCount:
		return uint32(c.readClock()) - c.cycleBase
	case regCounterFrequency:
		return core.CyclesPerSecond
	}
	if register := c.register(name, false); register != nil {
		return *register
	}
	return 0
}

func (c *Core) writeCP15(name, value uint32) {
	const resetCycleCount = 1 << 2
	switch group := name >> 8 & 0xf; {
	case name == regWaitForInterrupt && !strings.HasPrefix(c.model.Name, "cortex"):
		c.status.Condition = core.Asleep
	case name == regCycleCount:
		c.cycleBase = uint32(c.readClock()) - value
	case name == regPMCR && value&resetCycleCount != 0:
		c.cycleBase = uint32(c.readClock())
	case name == regVBAR:
		c.vbar = value &^ 0x1f
	case name != regMainID && group != cacheOperations && group != tlbOperations:
		if register := c.register(name, true); register != nil {
			*register = value
		}
		c.updateFPGate()
		c.updateAlignment()
	}
}

func (c *Core) updateAlignment() {
	strict := c.sctlr&sctlrAlignment != 0
	if model := c.engine.Model().(*arm32.Model); model.StrictAlignment != strict {
		model.StrictAlignment = strict
		c.engine.InvalidateAll()
	}
}

func (c *Core) mayUseFPU() bool {
	access := c.cpacr & cpacrEveryone
	return access == cpacrEveryone || access == cpacrPrivileged && c.privileged()
}

func (c *Core) updateFPGate() {
	if c.cpu.State[lift.SlotFPGate] = 1; c.mayUseFPU() && c.fpexc&fpexcEnable != 0 {
		c.cpu.State[lift.SlotFPGate] = 0
	}
}

// fpuRegister is VMRS and VMSR for all but the FPSCR. It reports whether the CPU accepts the access.
func (c *Core) fpuRegister(in *arm.Inst) bool {
	const fpsid, mvfr1, mvfr0, fpexc = 0, 6, 7, 8
	if !c.privileged() || !c.mayUseFPU() {
		return false
	}
	if in.Op == arm.VMSR {
		if in.SysReg == fpexc {
			c.fpexc = c.cpu.Reg(in.Rt) & fpexcEnable
			c.updateFPGate()
		}
		return true
	}
	var value uint32
	switch in.SysReg {
	case fpsid:
		value = 0x41033090
	case mvfr0:
		if value = 0x10110221; c.has(arm.D32) {
			value++
		}
	case mvfr1:
		if value = 0x00000011; c.has(arm.NEON) {
			value |= 0x00011100
		}
	case fpexc:
		value = c.fpexc
	}
	c.setReg(in.Rt, value)
	return true
}
