package cortexm

import (
	"encoding/binary"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine/baremetal/armtrap"
)

// fpContext is the registers that switch the FPU on and say when its state is saved.
type fpContext struct{ cpacr, fpccr, fpcar, fpdscr uint32 }

const (
	cpacrPrivileged = 1 << 20
	cpacrEveryone   = 3 << 20
	cpacrFull       = 0xf << 20

	fpccrPostponed = 1 << 0 // LSPACT: a frame has room for the registers, which are not yet in it
	fpccrUser      = 1 << 1
	fpccrThread    = 1 << 3
	fpccrHardReady = 1 << 4
	fpccrMemReady  = 1 << 5
	fpccrBusReady  = 1 << 6
	fpccrContext   = 0x17b // the above, and MONRDY
	fpccrLazy      = 1 << 30
	fpccrAutomatic = 1 << 31

	fpscrModes = 0x07c00000
)

func (c *Core) fpuEnabled() bool {
	access := c.cpacr & cpacrEveryone
	return access == cpacrEveryone || access == cpacrPrivileged && c.privileged()
}

func (c *Core) fpNeedsAttention() bool {
	return !c.fpuEnabled() || c.fpccr&fpccrPostponed != 0 || c.fpccr&fpccrAutomatic != 0 && c.control&controlFPActive == 0
}

// openFPGate does what comes before the first floating-point instruction of a context.
func (c *Core) openFPGate(trap *lift.Trap) {
	if !c.fpuEnabled() {
		c.fault(usageFault, faultNoCoprocessor, armtrap.Incident(trap))
		return
	}
	if c.fpccr&fpccrPostponed != 0 {
		policy := c.policyAt(c.fpccr&fpccrUser == 0, c.fpccr&fpccrHardReady == 0)
		if fault := c.saveFP(policy, ir.Address(c.fpcar)); fault != nil {
			c.frameFault(faultLazyStacking, trap.Site.Address, fault)
			return
		}
		c.fpccr &^= fpccrPostponed
	}
	if c.fpccr&fpccrAutomatic != 0 && c.control&controlFPActive == 0 {
		c.control |= controlFPActive
		c.cpu.SetFPSCR(c.fpdscr)
	}
	c.modeChanged()
}

// postponeFP leaves the FPU's part of a frame until a handler first needs the registers.
func (c *Core) postponeFP(address ir.Address) {
	c.fpcar = uint32(address)
	merge(&c.fpccr, fpccrPostponed|bitIf(!c.privileged(), fpccrUser)|bitIf(c.ipsr == 0, fpccrThread)|
		bitIf(c.canTake(hardFault), fpccrHardReady)|bitIf(c.canTake(memManage), fpccrMemReady)|
		bitIf(c.canTake(busFault), fpccrBusReady), fpccrContext)
}

func (c *Core) saveFP(policy *memory.Policy, address ir.Address) *memory.Fault {
	var frame [fpFrameSize]byte
	for i, word := range c.cpu.State[lift.SlotS0:][:callerSavedFP] {
		binary.LittleEndian.PutUint32(frame[4*i:], word)
	}
	binary.LittleEndian.PutUint32(frame[4*callerSavedFP:], c.cpu.FPSCR())
	return c.writeFrame(policy, address, frame[:])
}

func (c *Core) unstackFP(policy *memory.Policy, address ir.Address) *memory.Fault {
	if c.fpccr&fpccrPostponed != 0 {
		c.fpccr &^= fpccrPostponed // the registers were never disturbed
		return nil
	}
	var frame [fpFrameSize]byte
	if fault := c.readFrame(policy, address, frame[:]); fault != nil {
		return fault
	}
	registers := c.cpu.State[lift.SlotS0:][:callerSavedFP]
	for i := range registers {
		registers[i] = binary.LittleEndian.Uint32(frame[4*i:])
	}
	c.cpu.SetFPSCR(binary.LittleEndian.Uint32(frame[4*callerSavedFP:]) & lift.FPSCRMask(c.model.features))
	return nil
}

// fpFeatures returns MVFR0, MVFR1 and MVFR2.
func (m *model) fpFeatures() [3]uint32 {
	if !m.hasFPU() {
		return [3]uint32{}
	}
	double := m.features.Has(arm.Double)
	return [3]uint32{0x10110021 | bitIf(double, 0x200), 0x11000011 + bitIf(double, 0x01000000), bitIf(m.features.Has(arm.FPv5), 0x40)}
}
