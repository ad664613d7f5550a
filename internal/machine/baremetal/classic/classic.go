// Package classic is the system level of the ARM7 to ARM11, Cortex-R and Cortex-A: modes, banked
// registers, exceptions, and as much of CP15 as start-up code needs.
//
// Addresses are never translated and nothing is protected, whatever the MMU or MPU is told. The
// CPU starts as a boot loader would leave it: in supervisor mode, interrupts masked, the FPU on.
package classic

import (
	"encoding/binary"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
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
	engine *engine.Engine
	cpu    lift.CPU
	model  arm.CPU
	start  core.Start
}

// state is all that a snapshot holds. The current mode's registers are the engine's.
type state struct {
	status  core.Status
	control uint32 // the CPSR's mode and masks
	banks   [banks]bank
	// otherHigh is FIQ mode's R8 to R12, or in that mode everyone else's.
	otherHigh [5]uint32
	irq, fiq  bool // raised and not yet taken
	event     bool
	trouble   string
	fpexc     uint32
	cp15
}

type bank struct{ sp, lr, spsr uint32 }

const (
	modeUser       = 0x10
	modeFIQ        = 0x11
	modeIRQ        = 0x12
	modeSupervisor = 0x13
	modeMonitor    = 0x16
	modeAbort      = 0x17
	modeUndefined  = 0x1b
	modeSystem     = 0x1f
	banks          = 16

	psrMode      = 0x1f
	psrThumb     = 1 << 5
	psrMaskFIQ   = 1 << 6
	psrMaskIRQ   = 1 << 7
	psrMaskAbort = 1 << 8
	psrBigEndian = 1 << 9
	psrMasks     = psrMaskFIQ | psrMaskIRQ | psrMaskAbort
)

func bankOf(mode uint32) uint32 {
	if mode == modeSystem {
		mode = modeUser
	}
	return mode % banks
}

// Chip is a core.Chip.
type Chip struct {
	core.AnyLayout
	CPU arm.CPU
}

func (chip Chip) NewModel() isa.Model {
	return arm32.NewModel(lift.Model{Features: chip.CPU.Features, Privileged: true, GateFPU: true})
}

func (chip Chip) NewCore(e *engine.Engine, _ *machine.Config, start core.Start, _ func([]byte)) (core.Core, error) {
	c := &Core{engine: e, cpu: lift.CPU{State: e.CPU.State}, model: chip.CPU, start: start}
	c.Clock = core.NewClock(e, &c.status)
	return c, nil
}

func (c *Core) has(features arm.Features) bool { return c.model.Features.Has(features) }

func (c *Core) Reset() {
	c.state = state{status: c.status, control: modeSupervisor | c.masks(), fpexc: fpexcEnable, cp15: cp15{cpacr: cpacrFull}}
	c.status.Condition = core.Running
	*c.engine.Registers() = engine.Registers{}
	c.cpu.SetReg(arm.SP, uint32(c.start.Stack))
	c.cpu.Jump(c.start.Entry)
}

// masks returns the interrupt masks that the CPU has.
func (c *Core) masks() uint32 {
	if c.has(arm.V6) {
		return psrMasks
	}
	return psrMaskFIQ | psrMaskIRQ
}

func (c *Core) mode() uint32     { return c.control & psrMode }
func (c *Core) privileged() bool { return c.mode() != modeUser }
func (c *Core) spsr() *uint32    { return &c.banks[bankOf(c.mode())].spsr }

// visibleStatus is the CPSR as MRS shows it.
func (c *Core) visibleStatus() uint32 {
	return c.cpu.APSR() | c.cpu.State[lift.SlotBigEndian]*psrBigEndian | c.control
}

func (c *Core) setByteOrder(psr uint32) {
	if c.has(arm.V6) {
		c.cpu.State[lift.SlotBigEndian] = psr / psrBigEndian & 1
	}
}

func (c *Core) cpsr() uint32 {
	psr := c.visibleStatus() | lift.ITBits(c.cpu.IT())
	if c.cpu.Thumb() {
		psr |= psrThumb
	}
	return psr
}

// switchMode ignores a mode that does not exist.
func (c *Core) switchMode(mode uint32) {
	switch mode {
	case modeUser, modeFIQ, modeIRQ, modeSupervisor, modeMonitor, modeAbort, modeUndefined, modeSystem:
	default:
		return
	}
	registers := c.cpu.State[lift.SlotR0:]
	from, to := &c.banks[bankOf(c.mode())], &c.banks[bankOf(mode)]
	from.sp, from.lr = registers[arm.SP], registers[arm.LR]
	registers[arm.SP], registers[arm.LR], to.sp, to.lr = to.sp, to.lr, 0, 0
	if (mode == modeFIQ) != (c.mode() == modeFIQ) {
		high := (*[5]uint32)(registers[arm.R8:])
		*high, c.otherHigh = c.otherHigh, *high
	}
	c.control = c.control&^psrMode | mode
	c.updateFPGate()
}

// inMode runs f with the registers of another mode.
func (c *Core) inMode(mode uint32, f func()) {
	own := c.mode()
	c.switchMode(mode)
	f()
	c.switchMode(own)
}

// exception says how one kind is taken.
type exception struct {
	name         string
	vector, mode uint32
	// The link register gets the address of the next instruction to run, plus one of these.
	armOffset, thumbOffset uint32
	masks                  uint32
}

var (
	undefinedInstruction = exception{"undefined instruction", 0x04, modeUndefined, 4, 2, psrMaskIRQ}
	supervisorCall       = exception{"supervisor call", 0x08, modeSupervisor, 0, 0, psrMaskIRQ}
	prefetchAbort        = exception{"prefetch abort", 0x0c, modeAbort, 4, 4, psrMaskIRQ | psrMaskAbort}
	dataAbort            = exception{"data abort", 0x10, modeAbort, 8, 8, psrMaskIRQ | psrMaskAbort}
	interrupt            = exception{"IRQ", 0x18, modeIRQ, 4, 4, psrMaskIRQ | psrMaskAbort}
	fastInterrupt        = exception{"FIQ", 0x1c, modeFIQ, 4, 4, psrMasks}
)

// handler returns where an exception goes, with bit 0 set for Thumb, and whether the image has a
// handler there. Many images have no vectors, and then whatever lies there is no jump.
func (c *Core) handler(e *exception) (address ir.Address, ok bool) {
	address = ir.Address(c.vbar + e.vector)
	if c.sctlr&sctlrHighVectors != 0 {
		address = ir.Address(highVectors + e.vector)
	}
	thumb := c.has(arm.V6T2) && c.sctlr&sctlrThumbExceptions != 0
	location := lift.At(address, thumb, 0)
	in, fault := c.engine.Fetch(location)
	target, direct := in.Target(address)
	spins := direct && target.PC() == address
	return location.Address, fault == nil && !spins && (in.Flow != isa.FlowNext && in.Flow < isa.FlowTrap || e == &fastInterrupt)
}

func (c *Core) take(e *exception) {
	handler, _ := c.handler(e)
	psr, link := c.cpsr(), c.cpu.Reg(arm.PC)+e.armOffset
	if c.cpu.Thumb() {
		link = c.cpu.Reg(arm.PC) + e.thumbOffset
	}
	c.switchMode(e.mode)
	*c.spsr() = psr
	c.control |= e.masks & c.masks()
	c.cpu.SetReg(arm.LR, link)
	c.cpu.Jump(handler)
	c.setByteOrder(0)
	c.status.Exceptions++
}

// fault takes an exception that stands for an error, or halts if the image cannot.
func (c *Core) fault(e *exception, incident core.Incident) {
	if c.trouble == "" {
		c.status.Incident = incident
	}
	c.status.Faults++
	if _, ok := c.handler(e); !ok {
		c.status.Condition = core.Halted
		return
	}
	c.trouble = e.name
	c.take(e)
}

func (c *Core) Fault(fault *memory.Fault) {
	const misaligned, external, onWrite = 1, 8, 1 << 11
	incident := core.AccessIncident(c.cpu.PC(), fault)
	if fault.Access == memory.Execute {
		c.ifsr, c.ifar = external, uint32(fault.Address)
		c.fault(&prefetchAbort, incident)
		return
	}
	if c.dfsr, c.dfar = external, uint32(fault.Address); fault.Cause == memory.Misaligned {
		c.dfsr = misaligned
	}
	if fault.Access == memory.Write && c.has(arm.V6) {
		c.dfsr |= onWrite
	}
	c.fault(&dataAbort, incident)
}

// resume returns from an exception.
func (c *Core) resume(address ir.Address, psr uint32) {
	c.cpu.SetAPSR(psr & lift.APSRMask(arm.MaskFlags|arm.MaskStatus, c.model.Features))
	c.control = c.control&^psrMasks | psr&c.masks()
	c.switchMode(psr & psrMode)
	c.setByteOrder(psr)
	thumb, it := psr&psrThumb != 0, lift.ITFromBits(psr)
	if !thumb {
		address &^= 3
	}
	if !thumb || !it.Active() || !c.has(arm.V6T2) {
		it = 0
	}
	c.cpu.SetLocation(lift.At(address, thumb, it))
	c.cpu.State[lift.SlotExclusive] = 0
	c.trouble = ""
}

func (c *Core) Service() uint64 {
	if c.status.Condition == core.Asleep && (c.irq || c.fiq) {
		c.status.Condition = core.Running
	}
	switch {
	case c.status.Condition != core.Running:
	case c.fiq && c.control&psrMaskFIQ == 0:
		c.fiq = false
		c.take(&fastInterrupt)
	case c.irq && c.control&psrMaskIRQ == 0:
		c.irq = false
		c.take(&interrupt)
	}
	return core.Never
}

// Interrupt raises IRQ for line 0 and FIQ for line 1. Each stays raised until it is taken.
func (c *Core) Interrupt(line int) bool {
	c.irq, c.fiq = c.irq || line == 0, c.fiq || line == 1
	c.engine.Yield()
	return line == 0 || line == 1
}

func (c *Core) Break(engine.Exit) bool          { return false }
func (c *Core) SkipToTick() bool                { return false }
func (c *Core) TickHandler() (ir.Address, bool) { return 0, false }
func (c *Core) Trouble() string                 { return c.trouble }
func (c *Core) Threading() core.Threading       { return core.NoThread }

func (c *Core) Save() core.State { return new(c.state) }

func (c *Core) Load(saved core.State) {
	c.state = *saved.(*state)
	c.updateAlignment()
}

func (c *Core) Matches(saved core.State) bool {
	ours, theirs := c.state, saved.(*state)
	ours.status.Counters = theirs.status.Counters
	return ours == *theirs
}

func (c *Core) Repeats(saved core.State) bool { return c.Matches(saved) }

// transfer moves consecutive words between memory and a slice, all of them or none.
func (c *Core) transfer(access memory.Perm, address ir.Address, words []uint32) bool {
	var buffer [16 * 4]byte
	data := buffer[:4*len(words)]
	var fault *memory.Fault
	switch {
	case address%4 != 0:
		fault = &memory.Fault{Address: address, Access: access, Cause: memory.Misaligned}
	case access == memory.Write:
		_, _ = binary.Encode(data, binary.LittleEndian, words) // the sizes agree
		fault = c.engine.Memory.Write(address, data)
	default:
		fault = c.engine.Memory.Read(address, data)
		_, _ = binary.Decode(data, binary.LittleEndian, words)
	}
	if fault != nil {
		c.Fault(fault)
	}
	return fault == nil
}
