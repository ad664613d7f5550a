package cortexm

import (
	"encoding/binary"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
)

// The private peripheral bus. Whatever it holds beyond the registers here reads as zero.
const (
	privateBus     = 0xe0000000
	privateBusSize = 0x100000

	regStimulus    = 0xe0000000
	endOfStimulus  = 0xe0000400
	regTraceEnable = 0xe0000e00
	regTraceCtrl   = 0xe0000e80

	regICTR   = 0xe000e004
	regCPUID  = 0xe000ed00
	regICSR   = 0xe000ed04
	regVTOR   = 0xe000ed08
	regAIRCR  = 0xe000ed0c
	regSCR    = 0xe000ed10
	regCCR    = 0xe000ed14
	regSHPR1  = 0xe000ed18
	regSHPR2  = 0xe000ed1c
	regSHPR3  = 0xe000ed20
	regSHCSR  = 0xe000ed24
	regCFSR   = 0xe000ed28
	regHFSR   = 0xe000ed2c
	regMMFAR  = 0xe000ed34
	regBFAR   = 0xe000ed38
	regCPACR  = 0xe000ed88
	regDEMCR  = 0xe000edfc
	regFPCCR  = 0xe000ef34
	regFPCAR  = 0xe000ef38
	regFPDSCR = 0xe000ef3c
	regMVFR0  = 0xe000ef40
	regMVFR1  = 0xe000ef44
	regMVFR2  = 0xe000ef48
)

const (
	icsrReturnToBase = 1 << 11
	icsrIRQPending   = 1 << 22
	icsrClearSysTick = 1 << 25
	icsrSetSysTick   = 1 << 26
	icsrClearPendSV  = 1 << 27
	icsrSetPendSV    = 1 << 28
	icsrSetNMI       = 1 << 31

	aircrWriteKey    = 0x05fa
	aircrReadKey     = 0xfa05
	aircrSystemReset = 1 << 2

	scrSleepOnExit    = 1 << 1
	scrSleepDeep      = 1 << 2
	scrEventOnPending = 1 << 4

	ccrNonBaseThread = 1 << 0
	ccrUserPends     = 1 << 1
	ccrUnalignedTrap = 1 << 3
	ccrDivideTrap    = 1 << 4
	ccrIgnoreFaults  = 1 << 8
	ccrStackAlign    = 1 << 9
	ccrCaches        = 7 << 16
)

// scb is the system control block.
type scb struct {
	vtor, scr, ccr uint32
	cfsr, hfsr     uint32
	mmfar, bfar    uint32
	hasVectors     bool // the image has a vector table, or has set one up
	mpu            mpu
}

// debug is the registers that firmware consults before it writes to the ITM.
type debug struct{ demcr, traceControl, traceEnable uint32 }

// attachedDebugger is how a debugger that listens to the ITM leaves them.
var attachedDebugger = debug{demcr: 1 << 24, traceControl: 1, traceEnable: 0xffffffff}

func (m *model) resetCCR() uint32 {
	return ccrStackAlign | bitIf(!m.mainline(), ccrUnalignedTrap) | bitIf(m.v8(), ccrNonBaseThread)
}

func (m *model) writableCCR() uint32 {
	return bitIf(m.mainline(), ccrUserPends|ccrUnalignedTrap|ccrDivideTrap|ccrIgnoreFaults|ccrCaches) |
		bitIf(m.mainline() && !m.v8(), ccrNonBaseThread|ccrStackAlign)
}

// privatePeripherals turns accesses of any size into ones to a word under a mask.
type privatePeripherals struct{ *Core }

func (p privatePeripherals) permits(address ir.Address) bool {
	return p.privileged() || p.isOpenToAll(address)
}

func (c *Core) isOpenToAll(address ir.Address) bool {
	return address < endOfStimulus || address == regSTIR && c.ccr&ccrUserPends != 0
}

func (p privatePeripherals) Load(address, _ ir.Address) (uint32, bool) {
	if !p.permits(address) {
		return 0, false
	}
	p.syncTimers()
	return p.read(address&^3) >> (address % 4 * 8), true
}

func (p privatePeripherals) Store(address, size ir.Address, value uint32) bool {
	if !p.permits(address) {
		return false
	}
	if address < endOfStimulus {
		// Only port 0 is text by convention.
		if address == regStimulus && p.model.mainline() && p.traceControl&p.traceEnable&1 != 0 {
			p.console(binary.LittleEndian.AppendUint32(nil, value)[:size])
		}
		return true
	}
	shift := address % 4 * 8
	p.syncTimers()
	p.write(address&^3, value<<shift, uint32(1<<(8*size)-1)<<shift)
	p.engine.Yield() // an exception may have become due
	return true
}

// plainRegister returns a register that keeps what is written to it, and its writable bits.
func (c *Core) plainRegister(address ir.Address) (register *uint32, writable uint32) {
	fpu := c.model.hasFPU()
	switch address {
	case regTraceEnable:
		return &c.traceEnable, 0xffffffff
	case regTraceCtrl:
		return &c.traceControl, 0x007f0f1f
	case regDEMCR:
		return &c.demcr, 0x010f07f1
	case regVTOR:
		return &c.vtor, 0xffffff80
	case regSCR:
		return &c.scr, scrSleepOnExit | scrSleepDeep | scrEventOnPending
	case regCCR:
		return &c.ccr, c.model.writableCCR()
	case regMMFAR:
		return &c.mmfar, 0xffffffff
	case regBFAR:
		return &c.bfar, 0xffffffff
	case regCPACR:
		return &c.cpacr, bitIf(fpu, cpacrFull)
	case regFPCCR:
		return &c.fpccr, bitIf(fpu, fpccrAutomatic|fpccrLazy|fpccrContext)
	case regFPCAR:
		return &c.fpcar, bitIf(fpu, 0xfffffff8)
	case regFPDSCR:
		return &c.fpdscr, bitIf(fpu, fpscrModes)
	}
	return nil, 0
}

func isTimer(address ir.Address) bool {
	return address >= regSysTickControl && address <= regSysTickCalibration || address == regDWTControl || address == regCycleCount
}

func (c *Core) read(address ir.Address) uint32 {
	switch register, _ := c.plainRegister(address); {
	case register != nil:
		return *register
	case address < endOfStimulus:
		return 1 // ready for more
	case isTimer(address):
		return c.readTimer(address)
	case address >= regISER && address < endOfNVIC:
		return c.readNVIC(address)
	case address >= regMPUType && address < endOfMPU:
		if address == regMPUType {
			c.noteQuestion(machine.MPURegions)
		}
		return c.mpu.read(&c.model, address)
	}
	switch address {
	case regICTR:
		return bitIf(!c.model.v6(), uint32(c.model.lines-1)/32)
	case regCPUID:
		return c.model.cpuid
	case regICSR:
		return c.readICSR()
	case regAIRCR:
		return aircrReadKey<<16 | c.priorityGroup<<8
	case regSHPR1, regSHPR2, regSHPR3:
		return c.readPriorities(memManage + exception(address-regSHPR1))
	case regSHCSR:
		return c.readSHCSR()
	case regCFSR:
		return c.cfsr
	case regHFSR:
		return c.hfsr
	case regMVFR0, regMVFR1, regMVFR2:
		return c.model.fpFeatures()[(address-regMVFR0)/4]
	}
	return 0
}

// write gets a value that has no bits outside the mask.
func (c *Core) write(address ir.Address, value, mask uint32) {
	switch register, writable := c.plainRegister(address); {
	case register != nil:
		merge(register, value, mask&writable)
		c.hasVectors = c.hasVectors || address == regVTOR
		c.configureEngine()
		c.modeChanged()
	case isTimer(address):
		c.writeTimer(address, value, mask)
	case address >= regISER && address < endOfNVIC:
		c.writeNVIC(address, value, mask)
	case address >= regMPUType && address < endOfMPU:
		c.mpu.write(&c.model, address, value, mask)
		c.followMPU()
	}
	switch address {
	case regICSR:
		c.writeICSR(value)
	case regAIRCR:
		if value>>16 == aircrWriteKey {
			c.priorityGroup = bitIf(c.model.mainline(), value>>8&7)
			if value&aircrSystemReset != 0 {
				c.status.Condition = core.Resetting
			}
		}
	case regSHPR1, regSHPR2, regSHPR3:
		c.writePriorities(memManage+exception(address-regSHPR1), value, mask)
	case regSHCSR:
		c.writeSHCSR(value, mask)
	case regCFSR:
		c.cfsr &^= value
	case regHFSR:
		c.hfsr &^= value
	case regSTIR:
		if c.model.mainline() {
			c.Interrupt(int(value & psrException))
		}
	}
}

func (c *Core) readICSR() uint32 {
	interrupts := c.pending
	interrupts[0] &^= 1<<firstInterrupt - 1
	return c.ipsr | uint32(c.mostUrgent())<<12 | bitIf(c.active.size() <= 1, icsrReturnToBase) |
		bitIf(interrupts != exceptionSet{}, icsrIRQPending) | bitIf(c.pending.has(sysTick), icsrSetSysTick) |
		bitIf(c.pending.has(pendSV), icsrSetPendSV) | bitIf(c.pending.has(nmi), icsrSetNMI)
}

func (c *Core) writeICSR(value uint32) {
	for _, bits := range [...]struct {
		exception
		set, clear uint32
	}{{nmi, icsrSetNMI, 0}, {pendSV, icsrSetPendSV, icsrClearPendSV}, {sysTick, icsrSetSysTick, icsrClearSysTick}} {
		if value&bits.set != 0 {
			c.setPending(bits.exception)
		} else if value&bits.clear != 0 {
			c.pending.put(bits.exception, false)
		}
	}
}

// shcsrBits says where the SHCSR shows each state of the system exceptions.
var shcsrBits = [...]struct {
	exception
	active, pending, enabled uint32
}{
	{memManage, 1 << 0, 1 << 13, 1 << 16},
	{busFault, 1 << 1, 1 << 14, 1 << 17},
	{usageFault, 1 << 3, 1 << 12, 1 << 18},
	{svCall, 1 << 7, 1 << 15, 0},
	{debugMonitor, 1 << 8, 0, 0},
	{pendSV, 1 << 10, 0, 0},
	{sysTick, 1 << 11, 0, 0},
}

func (c *Core) readSHCSR() (value uint32) {
	const hardFaultActive, nmiActive = 1 << 2, 1 << 5
	for _, bits := range shcsrBits {
		e := bits.exception
		value |= bitIf(c.active.has(e), bits.active) | bitIf(c.pending.has(e), bits.pending) | bitIf(c.enabled.has(e), bits.enabled)
	}
	if c.model.v8() {
		value |= bitIf(c.active.has(hardFault), hardFaultActive) | bitIf(c.active.has(nmi), nmiActive)
	}
	return bitIf(!c.model.v6(), value)
}

func (c *Core) writeSHCSR(value, mask uint32) {
	put := func(set *exceptionSet, e exception, bit uint32) {
		if mask&bit != 0 && c.configurable(e) && !c.model.v6() {
			set.put(e, value&bit != 0)
		}
	}
	for _, bits := range shcsrBits {
		put(&c.active, bits.exception, bits.active)
		put(&c.pending, bits.exception, bits.pending)
		put(&c.enabled, bits.exception, bits.enabled)
	}
}
