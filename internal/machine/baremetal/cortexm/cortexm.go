// Package cortexm is the system level of ARMv6-M, ARMv7-M and ARMv8-M: exceptions, the NVIC,
// SysTick, special registers, the floating-point context, the MPU and the private peripherals.
//
// An ARMv8-M core has one security state, and calls it Secure. Names of registers and bits are those
// of the manuals.
package cortexm

import (
	"goldrun/internal/engine"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
)

// Core is a core.Core.
type Core struct {
	state
	core.Clock
	engine  *engine.Engine
	cpu     lift.CPU
	model   model
	start   core.Start
	checks  checks
	console func([]byte)
	protection
	choices
}

// state is all that a snapshot holds. The stack pointer in use is the engine's.
type state struct {
	status core.Status
	timers

	ipsr                uint32
	control             uint32
	primask, faultmask  bool
	basepri             uint32
	otherSP             uint32
	mainLimit, pspLimit uint32
	event               bool    // the event register
	dependsOn           [2]bool // by machine.CoreChoice
	waitsForEvent       bool    // if asleep: in WFE rather than WFI

	nvic
	scb
	fpContext
	debug
}

// Bits of CONTROL.
const (
	controlUnprivileged = 1 << iota
	controlProcessStack
	controlFPActive
)

// model is what sets one core apart from another.
type model struct {
	features         arm.Features
	cpuid            uint32
	lines            int    // external interrupts
	priorityMask     uint32 // the bits of a priority that exist
	mpuRegions       uint32
	bitBand          bool
	alwaysPrivileged bool
}

func (m *model) mainline() bool { return m.features.Has(arm.V7) }
func (m *model) v6() bool       { return !m.mainline() && !m.v8() }
func (m *model) v8() bool       { return m.features.Has(arm.V8M) }
func (m *model) hasFPU() bool   { return m.features.Has(arm.VFPv2) }

// modelOf gives each core the most interrupts and priority bits that it can be built with.
func modelOf(cpu arm.CPU) model {
	m := model{features: cpu.Features, lines: 240, priorityMask: 0xff, mpuRegions: 8}
	switch cpu.Name {
	case "cortex-m0":
		m.cpuid, m.lines, m.priorityMask, m.mpuRegions = 0x410cc200, 32, 0xc0, 0
		m.alwaysPrivileged = true
	case "cortex-m0plus":
		m.cpuid, m.lines, m.priorityMask = 0x410cc601, 32, 0xc0
	case "cortex-m3":
		m.cpuid, m.bitBand = 0x412fc231, true
	case "cortex-m4":
		m.cpuid, m.bitBand = 0x410fc241, true
	case "cortex-m7":
		m.cpuid = 0x411fc272
	case "cortex-m23":
		m.cpuid, m.priorityMask, m.mpuRegions = 0x411cd200, 0xc0, maxMPURegions
	default:
		m.cpuid, m.lines, m.mpuRegions = 0x410fd213, 480, maxMPURegions
	}
	return m
}

// NewCore sends ITM output to console.
func (chip Chip) NewCore(e *engine.Engine, config *machine.Config, start core.Start, console func([]byte)) (core.Core, error) {
	c := &Core{engine: e, cpu: lift.CPU{State: e.CPU.State}, model: modelOf(chip.CPU), start: start, console: console}
	c.Clock = core.NewClock(e, &c.status)
	e.Memory.Attach(privateBus, privateBusSize, privatePeripherals{c})
	if c.model.bitBand {
		attachBitBands(e.Memory)
	}
	c.checks.attach(c)
	c.protector = core.Protector{Engine: e, Granule: mpuGranule}
	return c, c.configure(config.Core, config.CoreChooser)
}

func (c *Core) Reset() {
	c.state = state{status: c.status, timers: timers{synced: c.Now()}, debug: attachedDebugger}
	c.followChoices()
	c.status.Condition = core.Running
	c.vtor, c.hasVectors, c.ccr = uint32(c.start.Vectors), c.start.HasVectors, c.model.resetCCR()
	c.enabled[0] = alwaysEnabled
	if c.model.hasFPU() {
		c.fpccr = fpccrAutomatic | fpccrLazy
		if !c.start.HasVectors {
			c.cpacr = cpacrFull // such an image counts on a loader or a simulator to have done this
		}
	}
	*c.engine.Registers() = engine.Registers{}
	c.cpu.SetReg(arm.SP, uint32(c.start.Stack&^3))
	c.cpu.SetReg(arm.LR, 0xffffffff)
	c.cpu.Jump(c.start.Entry)
	c.configureEngine()
	c.followMPU()
	c.modeChanged()
}

func (c *Core) Service() uint64 {
	c.syncTimers()
	if c.status.Condition == core.Running && c.returning() {
		c.returnFromException(uint32(c.cpu.Location().Address))
	}
	if c.status.Condition == core.Asleep && c.wakes() {
		c.status.Condition = core.Running
	}
	if c.status.Condition == core.Running && c.mustTakeException() {
		c.takeException()
	}
	return c.untilTick()
}

// wakes decides whether sleep ends, and uses up the event that ends a WFE.
func (c *Core) wakes() bool {
	if !c.waitsForEvent {
		return c.preempts(c.priorityWithoutPRIMASK())
	}
	woken := c.event || c.preempts(c.executionPriority())
	c.event = false
	return woken
}

func (c *Core) sleep(forEvent bool) { c.status.Condition, c.waitsForEvent = core.Asleep, forEvent }

func (c *Core) Interrupt(line int) bool {
	if line < 0 || line >= c.model.lines {
		return false
	}
	c.setPending(firstInterrupt + exception(line))
	c.engine.Yield()
	return true
}

func (c *Core) Threading() core.Threading {
	if c.onProcessStack() {
		return core.InThread
	}
	return core.NoThread
}

func (c *Core) Trouble() string {
	for e := hardFault; e <= usageFault; e++ {
		if c.active.has(e) {
			return e.String()
		}
	}
	// Start-up code points every vector that the program does not define at one endless loop.
	if current := exception(c.ipsr); current != 0 {
		handler := c.vector(current)
		for other := nmi; other < firstInterrupt+32; other++ {
			if other != current && c.vector(other) == handler {
				return current.String()
			}
		}
	}
	return ""
}

func (c *Core) Save() core.State {
	c.syncTimers()
	return new(c.state)
}

func (c *Core) Load(saved core.State) {
	c.state = *saved.(*state)
	c.followChoices()
	c.configureEngine()
	c.followMPU()
}

func (c *Core) Matches(saved core.State) bool {
	theirs := saved.(*state)
	ours := c.asOf(theirs)
	return ours == *theirs
}

func (c *Core) Repeats(saved core.State) bool {
	theirs := saved.(*state)
	ours := c.asOf(theirs)
	ours.status.Slept, ours.tickValue, ours.cycleCount = theirs.status.Slept, theirs.tickValue, theirs.cycleCount
	return ours == *theirs
}

// asOf returns the live state, with the book-keeping of another.
func (c *Core) asOf(other *state) state {
	c.syncTimers()
	ours := c.state
	ours.status.Counters, ours.synced = other.status.Counters, other.synced
	return ours
}

func (c *Core) privileged() bool { return c.ipsr != 0 || c.control&controlUnprivileged == 0 }

// onProcessStack relies on CONTROL.SPSEL being clear in handler mode.
func (c *Core) onProcessStack() bool { return c.control&controlProcessStack != 0 }

// stackPointer returns where MSP or PSP is kept at the moment.
func (c *Core) stackPointer(process bool) *uint32 {
	if process == c.onProcessStack() {
		return &c.cpu.State[lift.RegSlot(arm.SP)]
	}
	return &c.otherSP
}

func (c *Core) selectStack(process bool) {
	if process != c.onProcessStack() {
		live := c.stackPointer(!process)
		*live, c.otherSP = c.otherSP, *live
		c.control ^= controlProcessStack
	}
}

func (c *Core) stackLimit() uint32 {
	if c.onProcessStack() {
		return c.pspLimit
	}
	return c.mainLimit
}

// modeChanged brings up to date what translated code consults.
func (c *Core) modeChanged() {
	c.cpu.State[lift.SlotStackLimit] = c.stackLimit()
	c.cpu.State[lift.SlotFPGate] = bitIf(c.fpNeedsAttention(), 1)
	c.protector.Enforce(c.policy(c.privileged()))
}

// configureEngine makes translation follow the state.
func (c *Core) configureEngine() {
	strict := c.ccr&ccrUnalignedTrap != 0
	if model := c.engine.Model().(*arm32.Model); model.StrictAlignment != strict {
		model.StrictAlignment = strict
		c.engine.InvalidateAll()
	}
	c.checks.require(c.ccr&ccrDivideTrap != 0, c.mainLimit|c.pspLimit != 0)
}

func bitIf(condition bool, bit uint32) uint32 {
	if condition {
		return bit
	}
	return 0
}

// merge replaces the bits of a register that are in mask.
func merge(register *uint32, value, mask uint32) { *register = *register&^mask | value&mask }
