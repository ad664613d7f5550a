package device

import (
	"encoding/binary"
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// Board is the machine around a Bank.
type Board interface {
	// PC returns the address of the instruction that is running.
	PC() ir.Address
	// Clock returns the time in cycles, and notes that it has had an effect.
	Clock() uint64
	// Transmit is output of a UART, and Receive its input, or 0.
	Transmit(character byte)
	Receive() byte
	// Interrupt makes a line's interrupt pending.
	Interrupt(line int) bool
	// Attend has the machine call Bank.Service once the running instruction is finished.
	Attend()
	// Line returns the state of an interrupt line.
	Line(line int) Line

	// The rest is for learning.

	// MayBeRegister reports whether a chip could answer this access where the image has no memory.
	MayBeRegister(address ir.Address, access memory.Perm) bool
	// Lift returns the meaning of one instruction, or nil, and the place of the next.
	Lift(at ir.Location) (block *ir.Block, next ir.Location)
	// BitAlias returns the bit that an address stands for, on CPUs that have such addresses.
	BitAlias(address ir.Address) (register, bit ir.Address, ok bool)
}

// Line is the state of an interrupt line.
type Line struct {
	Exists, Enabled bool
	// Busy is set while its interrupt is pending or being handled.
	Busy bool
}

// Connect gives a machine's bank its description. It is called once, when the firmware first touches
// an address that nothing else claims, and may take its time.
type Connect func(*Bank) *Description

// Observer is told of all that happens in a Bank.
type Observer interface {
	// Admit reports whether a register that the description lacks is to exist.
	Admit(register ir.Address, access memory.Perm) bool
	// Read and Wrote come with the whole register's value. Only the bits in lanes were accessed.
	Read(register ir.Address, lanes, value uint32)
	Wrote(register ir.Address, lanes, before, after uint32)
}

// Bank is the registers of one machine. It is a memory.Device for addresses that nothing else claims.
//
// A register's value is kept at its own address, on a page that the guest may not use. The word there
// is the difference from the reset value, so that a page which is not mapped yet holds just those.
type Bank struct {
	Board    Board
	Observer Observer

	memory      *memory.Memory
	description *Description
	registers   map[ir.Address]*register
	recent      [8]*register // of registers, by address
	timers      []Interrupt
}

// register is all that the description says of one word.
type register struct {
	address ir.Address
	reset   uint32
	rules   []*Rule
	pace    uint32 // what each cycle adds to a counter
	prints  bool
	latched uint32
	effects []*Rule // that a write to this one has on others
	lines   []int   // that such a write raises
	enables bool    // some interrupt depends on its bits
}

// NewBank returns a bank with no registers.
func NewBank(board Board, mem *memory.Memory) *Bank {
	return &Bank{Board: board, memory: mem, description: &Description{}}
}

// Use sets the description, which must not change afterwards.
func (b *Bank) Use(d *Description) {
	b.description, b.registers, b.timers = d, map[ir.Address]*register{}, nil
	clear(b.recent[:])
	for i := range d.Rules {
		rule := &d.Rules[i]
		switch r := b.define(rule.Register); rule.Kind {
		case CountsUp:
			r.pace = 1
		case CountsDown:
			r.pace = ^uint32(0)
		case Latches:
			r.latched |= rule.Bits
		default:
			r.rules = append(r.rules, rule)
		}
		if rule.Kind.HasSource() {
			if source := b.define(rule.Source); rule.Kind == Pulses || rule.Kind == Latches {
				source.effects = append(source.effects, rule)
			}
		}
	}
	for _, interrupt := range d.Interrupts {
		switch interrupt.Trigger {
		case WhileSet:
			b.define(interrupt.Register).enables = true
		case AfterWrite:
			r := b.define(interrupt.Register)
			r.lines = append(r.lines, interrupt.Line)
		case Periodic:
			b.timers = append(b.timers, interrupt)
		}
	}
	for _, address := range d.UARTs {
		b.define(address &^ (RegisterSize - 1)).prints = true
	}
}

// Description returns the one in use.
func (b *Bank) Description() *Description { return b.description }

// Timers returns the periodic interrupts, which are the board's to raise.
func (b *Bank) Timers() []Interrupt { return b.timers }

// Knows reports whether a register has been used, or has a rule.
func (b *Bank) Knows(address ir.Address) bool { return b.registers[address&^(RegisterSize-1)] != nil }

func (b *Bank) define(address ir.Address) *register {
	if b.registers[address] == nil {
		b.registers[address] = &register{address: address, reset: b.description.Resets[address]}
	}
	return b.registers[address]
}

// find returns the register of an access and the bits that it covers, or nil if it faults.
func (b *Bank) find(address, size ir.Address, access memory.Perm) (r *register, lanes uint32) {
	offset := address % RegisterSize
	if offset+size > RegisterSize {
		return nil, 0
	}
	address, lanes = address-offset, uint32(1<<(8*size)-1)<<(8*offset)
	recent := &b.recent[address/RegisterSize%ir.Address(len(b.recent))]
	if *recent == nil || (*recent).address != address {
		*recent = b.registers[address]
	}
	if r = *recent; r != nil {
		return r, lanes
	}
	_, hasReset := b.description.Resets[address]
	if hasReset || b.description.Has(address) || b.Observer != nil && b.Observer.Admit(address, access) {
		r = b.define(address)
	}
	return r, lanes
}

func (b *Bank) kept(r *register) uint32 {
	return uint32(b.memory.Peek(r.address, RegisterSize)) ^ r.reset
}

func (b *Bank) keep(r *register, value uint32) {
	if value == b.kept(r) {
		return
	}
	if _, mapped := b.memory.PermAt(r.address); !mapped {
		b.memory.Map(r.address, RegisterSize, 0)
	}
	var word [RegisterSize]byte
	binary.LittleEndian.PutUint32(word[:], value^r.reset)
	b.memory.Poke(r.address, word[:])
}

// counted returns what time has added to a register.
func (b *Bank) counted(r *register) uint32 {
	if r.pace == 0 {
		return 0
	}
	return r.pace * uint32(b.Board.Clock())
}

// answer returns what the instruction at pc reads, and the bits that pulse.
func (b *Bank) answer(r *register, pc ir.Address) (value, pulsing uint32) {
	value = b.kept(r) + b.counted(r)
	for _, rule := range r.rules {
		switch {
		case rule.At != 0 && rule.At != pc:
		case rule.Kind == Pulses:
			pulsing |= rule.Bits
		case rule.Kind.HasSource():
			value = rule.Apply(value, b.kept(b.registers[rule.Source]))
		default:
			value = rule.Apply(value, 0)
		}
	}
	return value, pulsing
}

// Peek returns what the instruction at pc would read from a register, and changes no register.
func (b *Bank) Peek(address, pc ir.Address) uint32 {
	r := b.registers[address]
	if r == nil {
		return b.description.Resets[address]
	}
	value, _ := b.answer(r, pc)
	return value
}

func (b *Bank) Load(address, size ir.Address) (uint32, bool) {
	r, lanes := b.find(address, size, memory.Read)
	if r == nil {
		return 0, false
	}
	value, pulsing := b.answer(r, b.Board.PC())
	if r.prints && slices.Contains(b.description.UARTs, address) {
		value = uint32(b.Board.Receive()) << (8 * (address - r.address))
	}
	if b.Observer != nil {
		b.Observer.Read(r.address, lanes, value)
	}
	if ended := pulsing & lanes; ended != 0 {
		b.keep(r, b.kept(r)&^ended)
	}
	return value >> (8 * (address - r.address)), true
}

func (b *Bank) Store(address, size ir.Address, value uint32) bool {
	r, lanes := b.find(address, size, memory.Write)
	if r == nil {
		return false
	}
	counted := b.counted(r)
	before := b.kept(r) + counted
	after := before&^lanes | value<<(8*(address-r.address))&lanes
	ones := after & lanes
	if after |= before & r.latched; b.Observer != nil {
		b.Observer.Wrote(r.address, lanes, before, after)
	}
	if r.prints && slices.Contains(b.description.UARTs, address) {
		b.Board.Transmit(byte(value)) // and not kept, as a read gives input
	} else {
		b.keep(r, after-counted)
	}
	for _, rule := range r.effects {
		if target := b.registers[rule.Register]; rule.Kind == Pulses {
			b.keep(target, b.kept(target)|rule.Bits)
		} else {
			b.keep(target, b.kept(target)&^rule.moved(ones))
		}
	}
	for _, line := range r.lines {
		b.Board.Interrupt(line)
	}
	if r.enables {
		b.Board.Attend()
	}
	return true
}

// Service raises the interrupts that are asked for and not yet under way, and reports whether there
// were any. Calling it more often changes nothing.
func (b *Bank) Service() (raised bool) {
	for _, interrupt := range b.description.Interrupts {
		if interrupt.Trigger != WhileSet || b.kept(b.registers[interrupt.Register])&interrupt.Bits == 0 {
			continue
		}
		if line := b.Board.Line(interrupt.Line); line.Enabled && !line.Busy {
			raised = b.Board.Interrupt(interrupt.Line) || raised
		}
	}
	return raised
}
