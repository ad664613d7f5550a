// Package rv32 is the system level of a RISC-V microcontroller: one hart with machine and user mode,
// its control and status registers, traps, physical memory protection, a CLINT and a PLIC.
//
// Names of registers and bits are those of "The RISC-V Instruction Set Manual, Volume II".
package rv32

import (
	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/riscv"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/program"
)

// Chip is a core.Chip.
type Chip struct {
	core.AnyLayout
	Features riscv.Features
}

func (chip Chip) NewModel() isa.Model { return riscv.NewModel(chip.Features) }

// FindStart takes an image that is linked high for one of the chips that boot there, and not from address 0.
func (Chip) FindStart(object *program.Object) core.Start {
	return core.Start{Entry: object.Entry, NothingAtZero: object.Entry >= 0x20000000}
}

// Place keeps out the addresses just below a null pointer.
func (chip Chip) Place(address ir.Address) core.Place {
	if address >= 1<<32-memory.PageSize {
		return core.Place{Memory: true}
	}
	return chip.AnyLayout.Place(address)
}

func (chip Chip) NewCore(e *engine.Engine, config *machine.Config, start core.Start, _ func([]byte)) (core.Core, error) {
	c := &Core{engine: e, features: chip.Features, start: start, object: config.Program}
	c.Clock = core.NewClock(e, &c.status)
	c.protector = core.Protector{Engine: e, Granule: pmpGranule}
	attach := func(address, size ir.Address, registers wordRegisters) {
		if _, isMemory := e.Memory.PermAt(address); !isMemory {
			e.Memory.Attach(address, size, wordBus{registers, e})
		}
	}
	attach(clintBase, clintSize, clint{c})
	attach(plicBase, plicSize, &c.plic)
	return c, nil
}

// Core is a core.Core.
type Core struct {
	state
	core.Clock
	engine   *engine.Engine
	features riscv.Features
	start    core.Start
	object   *program.Object
	protection
}

// state is all that a snapshot holds.
type state struct {
	status core.Status
	inUser bool
	csrs
	handling
	timer
	plic plic
	pmp  pmp
	// raised has the bits of mip that stay set until their interrupt is taken.
	raised uint32
}

func (c *Core) Reset() {
	c.state = state{status: c.status, timer: timer{pace: fastPace, due: true}}
	c.status.Condition = core.Running
	*c.engine.Registers() = engine.Registers{}
	c.setReg(riscv.SP, uint32(c.start.Stack))
	c.engine.CPU.Jump(c.start.Entry)
	c.followPMP()
	c.modeChanged()
}

func (c *Core) Service() uint64 {
	c.syncTimer()
	if waiting := c.pending() & c.mie; waiting != 0 {
		if c.status.Condition == core.Asleep {
			c.status.Condition = core.Running
		}
		if c.status.Condition == core.Running && c.interruptible() {
			c.takeInterrupt(waiting)
		}
	}
	return c.untilDue()
}

func (c *Core) interruptible() bool { return c.inUser || c.mstatus&statusMIE != 0 }

// modeChanged brings up to date what translated code consults.
func (c *Core) modeChanged() {
	c.engine.CPU.State[riscv.SlotFPGate] = bitIf(c.mstatus&statusFS != statusFS, 1)
	c.protector.Enforce(c.policy())
}

func (c *Core) Break(exit engine.Exit) bool {
	refusal, isProtectors := c.protector.Break(exit)
	if refusal != nil {
		c.Fault(refusal)
	}
	return isProtectors
}

// saved is a core.State.
type saved struct {
	state
	now uint64
}

func (c *Core) Save() core.State {
	c.syncTimer()
	return &saved{c.state, c.Now()}
}

func (c *Core) Load(from core.State) {
	c.state = from.(*saved).state
	c.followPMP()
	c.protector.Enforce(c.policy())
}

// Matches takes the clocks for a part of the instruction count, as each reading is noted, unless the timer is yet to be due.
func (c *Core) Matches(other core.State) bool {
	theirs := other.(*saved)
	return c.Repeats(theirs) && c.status.Slept == theirs.status.Slept && (c.untilDue() == core.Never || c.Now() == theirs.now)
}

func (c *Core) Repeats(other core.State) bool {
	c.syncTimer()
	ours, theirs := c.state, &other.(*saved).state
	ours.status.Counters, ours.status.Slept = theirs.status.Counters, theirs.status.Slept
	return ours == *theirs
}

func (c *Core) reg(r riscv.Reg) uint32 { return c.engine.CPU.State[riscv.RegSlot(r)] }

func (c *Core) setReg(r riscv.Reg, value uint32) {
	if r != riscv.Zero {
		c.engine.CPU.State[riscv.RegSlot(r)] = value
	}
}

func bitIf(condition bool, bit uint32) uint32 {
	if condition {
		return bit
	}
	return 0
}

// half returns the low or the high word of a 64-bit register.
func half(register uint64, high bool) uint32 { return uint32(register >> bitIf(high, 32)) }

func withHalf(register uint64, high bool, value uint32) uint64 {
	shift := bitIf(high, 32)
	return register&^(0xffffffff<<shift) | uint64(value)<<shift
}

// wordRegisters is a device whose registers are all words.
type wordRegisters interface {
	read(address ir.Address) uint32
	write(address ir.Address, value uint32)
}

// wordBus makes a memory.Device of one. Narrower accesses fault.
type wordBus struct {
	registers wordRegisters
	engine    *engine.Engine
}

func (b wordBus) Load(address, size ir.Address) (uint32, bool) {
	if size != 4 || address%4 != 0 {
		return 0, false
	}
	return b.registers.read(address), true
}

func (b wordBus) Store(address, size ir.Address, value uint32) bool {
	if size != 4 || address%4 != 0 {
		return false
	}
	b.registers.write(address, value)
	b.engine.Yield() // an interrupt may have become due
	return true
}
