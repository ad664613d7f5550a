package baremetal

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/machine/device"
)

// board joins the registers of Config.Device to the machine. It is the memory.Device of all addresses
// that nothing else claims, the device.Board, and the core with the interrupts of those registers.
type board struct {
	core.Core
	wiring
	machine *Machine
	// bank is nil until it is needed.
	bank *device.Bank
}

// wiring is the board's part of a snapshot.
type wiring struct {
	// inUse is set once the firmware has used a register. Before that there are no interrupts.
	inUse bool
	// due is the time at which each running timer next interrupts, and 0 for the others.
	due [device.MaxTimers]uint64
}

// addBoard must come before anything keeps the core.
func (m *Machine) addBoard() {
	if m.config.Device != nil {
		b := &board{Core: m.core, machine: m}
		m.core, m.engine.Memory.Unclaimed = b, peripheral{m, busOf{b}}
	}
}

func (b *board) registers() *device.Bank {
	if b.bank == nil {
		b.bank = device.NewBank(b, b.machine.engine.Memory)
		b.bank.Use(b.machine.config.Device(b.bank))
	}
	return b.bank
}

type busOf struct{ *board }

func (b busOf) Load(address, size ir.Address) (uint32, bool) {
	value, ok := b.registers().Load(address, size)
	if b.bank.Observer != nil { // learning must see every turn of a poll
		b.machine.encounters++
	}
	b.noteUse(ok)
	return value, ok
}

func (b busOf) Store(address, size ir.Address, value uint32) bool {
	ok := b.registers().Store(address, size, value)
	b.noteUse(ok)
	return ok
}

func (b *board) noteUse(used bool) {
	if used && !b.inUse {
		b.inUse = true
		b.Attend()
	}
}

func (b *board) PC() ir.Address { return b.machine.engine.CPU.PC() }
func (b *board) Clock() uint64  { return b.machine.readClock() }
func (b *board) Attend()        { b.machine.engine.Yield() }

func (b *board) Transmit(character byte) { b.machine.emitCharacter(character) }

// Receive does not wait for a terminal, as drivers read the register just to clear a flag.
func (b *board) Receive() (character byte) {
	if b.machine.config.LateStdin == nil {
		character, _ = b.machine.readCharacter()
	}
	return character
}

func (b *board) Line(line int) device.Line {
	if controller, ok := b.Core.(interface{ Line(int) device.Line }); ok {
		return controller.Line(line)
	}
	return device.Line{}
}

// MayBeRegister keeps stray pointers, overflowing stacks and missing RAM from passing for registers.
func (b *board) MayBeRegister(address ir.Address, access memory.Perm) bool {
	const nearNull = 0x10000
	nearMemory := ir.Address(0x1000)
	if access == memory.Read { // a chip's serial number may lie just below its RAM
		nearMemory = 0x400
	}
	for _, near := range []ir.Address{address - nearMemory, address + nearMemory} {
		if perm, _ := b.machine.engine.Memory.PermAt(near % (1 << 32)); perm&memory.Write != 0 && !b.machine.isUsersRegion(near) {
			return false
		}
	}
	return address >= nearNull && b.machine.chip.Place(address).Register&access != 0
}

func (b *board) Lift(at ir.Location) (*ir.Block, ir.Location) { return b.machine.engine.Alone(at) }

func (b *board) BitAlias(address ir.Address) (register, bit ir.Address, ok bool) {
	place := b.machine.chip.Place(address)
	return place.Word, place.Bit, place.IsAlias && !b.bank.Knows(address)
}

func (b *board) now() uint64 { return b.machine.engine.Count() + b.machine.status.Slept }

func (b *board) Service() uint64 {
	wait := b.Core.Service()
	if !b.inUse {
		return wait
	}
	asked, ticked := b.registers().Service(), b.serviceTimers()
	if asked || ticked {
		wait = b.Core.Service()
	}
	return min(wait, b.untilTimer())
}

// serviceTimers runs each timer for as long as its line is enabled.
func (b *board) serviceTimers() (ticked bool) {
	status := b.machine.status
	for i, timer := range b.bank.Timers() {
		switch line := b.Line(timer.Line); {
		case !line.Enabled:
			b.due[i] = 0
		case b.now() >= b.due[i]:
			if b.due[i] != 0 && !line.Busy {
				ticked = b.Interrupt(timer.Line) || ticked
				status.Ticks++
			}
			b.due[i] = b.now() + uint64(timer.Period)
			status.ClockReads++
		}
	}
	return ticked
}

func (b *board) untilTimer() uint64 {
	wait := uint64(core.Never)
	for _, due := range b.due {
		if due != 0 {
			wait = min(wait, due-b.now())
		}
	}
	return wait
}

// timerMayInterrupt is false if each running timer's interrupt is held up already.
func (b *board) timerMayInterrupt() bool {
	for i := 0; b.inUse && i < len(b.registers().Timers()); i++ {
		if b.due[i] != 0 && !b.Line(b.bank.Timers()[i].Line).Busy {
			return true
		}
	}
	return false
}

func (b *board) SkipToTick() bool {
	if !b.timerMayInterrupt() {
		return b.Core.SkipToTick()
	}
	status := b.machine.status
	latest := status.Slept + b.untilTimer()
	if !b.Core.SkipToTick() || status.Slept > latest {
		status.Slept = latest
	}
	return true
}

// TickHandler gives no address for a peripheral's timer, whose handler is thus never proved idle.
func (b *board) TickHandler() (address ir.Address, ok bool) {
	if b.timerMayInterrupt() {
		return 0, true
	}
	return b.Core.TickHandler()
}

type boardState struct {
	core core.State
	wiring
	now uint64
}

func (b *board) Save() core.State { return &boardState{b.Core.Save(), b.wiring, b.now()} }

func (b *board) Load(saved core.State) {
	s := saved.(*boardState)
	b.Core.Load(s.core)
	b.wiring = s.wiring
}

func (b *board) Matches(saved core.State) bool {
	s := saved.(*boardState)
	ours := b.wiring
	for i, due := range ours.due {
		if due != 0 {
			ours.due[i] = due - b.now() + s.now
		}
	}
	return ours == s.wiring && b.Core.Matches(s.core)
}

func (b *board) Repeats(saved core.State) bool { return b.Core.Repeats(saved.(*boardState).core) }
