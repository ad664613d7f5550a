// Package device stands in for a chip's peripherals with a few rules, and knows no chip and no
// instruction set. A Description says which registers exist and how they answer, a Bank is those
// registers in one machine, and package learn finds a Description by running the firmware.
//
// A register is an aligned word that keeps what is written to it. Rules change how some of its bits
// read. They never change during a run, and all state lies in guest memory, so snapshots hold it.
package device

import (
	"math/bits"
	"slices"

	"goldrun/internal/ir"
)

// RegisterSize is the width of every register, in bytes.
const RegisterSize = 4

// MaxTimers is the most periodic interrupts that a description can have.
const MaxTimers = 4

// Description is a chip as far as one firmware needs it.
type Description struct {
	// Registers are the words that exist, beside those that the other fields name.
	Registers []Range
	// Resets are the values that registers have before they are written, if not 0.
	Resets map[ir.Address]uint32
	// Rules apply in order, so a later one wins.
	Rules      []Rule
	Interrupts []Interrupt
	// UARTs are the registers whose writes are output.
	UARTs []ir.Address
	// Memory is RAM, or flash that the firmware programs. It is never learnt.
	Memory []Range
	Core   Core
	// Complete forbids learning any more.
	Complete bool
	// Names are for people, and have no effect.
	Names map[ir.Address]string
}

// Core is what a chip's maker has chosen for its CPU. Nil leaves a choice open.
type Core struct {
	PriorityBits *int `toml:"priority-bits"`
	MPURegions   *int `toml:"mpu-regions"`
}

// Range is the registers from First to Last.
type Range struct{ First, Last ir.Address }

// Rule says how some bits of a register read.
type Rule struct {
	Register ir.Address
	Bits     uint32
	Kind     Kind
	// Value is that of a Constant, in the place of Bits.
	Value uint32
	// Source is the register that the bits depend on, and From the bits there.
	Source ir.Address
	From   uint32
	// At confines the rule to the instruction at this address, unless it is 0.
	At ir.Address
	// Why says what it was learnt from, for people.
	Why string
}

// Kind is a way for bits to behave.
type Kind uint8

// The kinds of rule.
const (
	// Constant bits read as Value.
	Constant Kind = iota
	// Clears: the bits read as 0 as soon as they are set.
	Clears
	// Follows: they read as From was last written. It is a ready bit, or a status field.
	Follows
	// Inverts is Follows with each bit the other way.
	Inverts
	// Pulses: they read as 1 once after each write to Source.
	Pulses
	// Latches: writing 0 leaves them as they are, and writing 1 to From clears them.
	Latches
	// CountsUp and CountsDown: the register changes by one in each cycle.
	CountsUp
	CountsDown
)

// HasSource reports whether rules of the kind depend on another register.
func (k Kind) HasSource() bool { return k == Follows || k == Inverts || k == Pulses || k == Latches }

// Counts reports whether rules of the kind depend on time.
func (k Kind) Counts() bool { return k == CountsUp || k == CountsDown }

// Apply returns what a register reads as under a rule that needs no state but its source's value.
func (r *Rule) Apply(value, source uint32) uint32 {
	var answer uint32
	switch r.Kind {
	case Constant:
		answer = r.Value
	case Inverts:
		source = ^source
		fallthrough
	case Follows:
		answer = r.moved(source)
	}
	return value&^r.Bits | answer&r.Bits
}

// moved returns the bits From of the source, in the place of Bits.
func (r *Rule) moved(source uint32) uint32 {
	return source & r.From >> bits.TrailingZeros32(r.From) << bits.TrailingZeros32(r.Bits)
}

// Interrupt says when a peripheral asks for an interrupt.
type Interrupt struct {
	Line    int
	Trigger Trigger
	// Register and Bits are what the trigger looks at.
	Register ir.Address
	Bits     uint32
	// Period is that of a timer, in cycles.
	Period uint32
	Why    string
}

// Trigger is a cause of interrupts.
type Trigger uint8

// The triggers.
const (
	// WhileSet asks for as long as any of the bits is set in the register.
	WhileSet Trigger = iota
	// AfterWrite asks once for each write to the register.
	AfterWrite
	// Periodic asks once in each period, while the line is enabled.
	Periodic
)

// Clone returns a copy whose lists can be changed. The maps are shared.
func (d *Description) Clone() *Description {
	c := *d
	c.Registers, c.Rules, c.Interrupts, c.UARTs = slices.Clone(d.Registers), slices.Clone(d.Rules), slices.Clone(d.Interrupts), slices.Clone(d.UARTs)
	return &c
}

// Has reports whether a register is among the Registers.
func (d *Description) Has(address ir.Address) bool {
	return slices.ContainsFunc(d.Registers, func(r Range) bool { return r.First <= address && address <= r.Last })
}

// Size returns the number of Registers.
func (d *Description) Size() (registers int) {
	for _, r := range d.Registers {
		registers += int((r.Last-r.First)/RegisterSize) + 1
	}
	return registers
}

// Add makes registers exist, and leaves Registers sorted and without overlaps.
func (d *Description) Add(ranges ...Range) {
	all := slices.Concat(d.Registers, ranges)
	slices.SortFunc(all, func(a, b Range) int { return int(a.First/RegisterSize) - int(b.First/RegisterSize) })
	d.Registers = nil
	for _, r := range all {
		if last := len(d.Registers) - 1; last >= 0 && uint64(r.First) <= uint64(d.Registers[last].Last)+RegisterSize {
			d.Registers[last].Last = max(d.Registers[last].Last, r.Last)
		} else {
			d.Registers = append(d.Registers, r)
		}
	}
}
