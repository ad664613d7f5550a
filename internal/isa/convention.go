package isa

import (
	"slices"
	"strings"

	"goldrun/internal/ir"
)

// Convention is how compiled functions use the registers.
type Convention struct {
	*Registers
	// Arguments and Results are the general registers that carry them, in order.
	Arguments, Results []ir.Slot
	// FloatArguments are the words of the registers that may carry floating-point arguments. If
	// HardFloat is set, they do, and the first of them carry results.
	FloatArguments []ir.Slot
	HardFloat      bool
	// FloatType is the widest that they carry. A wider number travels as an integer.
	FloatType ir.Type
	// EvenPairs says that a 64-bit argument starts at an even register, and FloatsSpill that one
	// which finds no floating-point register free goes in a general one.
	EvenPairs, FloatsSpill bool
	Records                Records
	// StackAlignment is that of the stack pointer at a call.
	StackAlignment ir.Address
	// Saved is what a callee leaves as it was. A call may change all else.
	Saved ir.SlotSet
	// Indirect is where a caller passes the address for a large result, if that is no argument's register.
	Indirect ir.SlotSet
	// Hidden is what a callee may be given beside its arguments, such as a nested function's frame.
	Hidden ir.SlotSet
	// Frames are the registers that may point to the frame.
	Frames ir.SlotSet
	// Anchors are the registers that always hold the address of a symbol, by that symbol's name.
	Anchors map[string]ir.Slot
	// OwnResults has the starts of the names of run-time routines that return values in other registers too.
	// Millicode has those of routines that are rather a part of their caller.
	OwnResults, Millicode []string
}

// Records says how a structure travels by value.
type Records struct {
	// Largest and LargestResult are the most bytes that go as words. The address of a larger one goes instead.
	Largest, LargestResult int
	// Floats is the most members of one that goes in floating-point registers, where those carry arguments.
	// All are of one type, unless Mixed lets one be of another or an integer.
	Floats int
	Mixed  bool
}

// Passed returns every register that may carry an argument.
func (c *Convention) Passed() ir.SlotSet {
	return c.Whole(c.Arguments...).Union(ir.SlotsOf(c.FloatArguments...)).Union(c.Indirect)
}

// Clobbered returns what a call may change.
func (c *Convention) Clobbered() ir.SlotSet { return ir.EverySlot.Without(c.Saved) }

// Registers describes a CPU's state, as far as programs compute with it.
type Registers struct {
	// Word is the type of a general register, and of a pointer.
	Word ir.Type
	// Named lists the registers by the names that plug-ins and reports use: the general ones, and then
	// those for floating point.
	Named []Register
	// Status names the other slots that a program can change.
	Status []Register
	// General has all slots of the integer registers, and Float the floating-point and vector ones.
	General, Float ir.SlotSet
	// Outcomes has the flags and whatever else holds the outcome of a comparison, and FloatFlags those of it that are for floating point.
	Outcomes, FloatFlags ir.SlotSet
	Stack, Link          ir.Slot
	// Debug has the first slot of each register, by the number that DWARF gives it.
	Debug map[int]ir.Slot
	// Hot has the registers that compiled code uses most, the most used first.
	Hot []ir.Slot
}

// Register is one or two slots with a name.
type Register struct {
	Name    string
	Aliases []string
	Slot    ir.Slot
	Type    ir.Type
}

// Computed returns the registers and flags, without sticky bits and modes.
func (r *Registers) Computed() ir.SlotSet { return r.General.Union(r.Float).Union(r.Outcomes) }

// Whole returns all slots of some general registers, given the first of each.
func (r *Registers) Whole(firsts ...ir.Slot) (slots ir.SlotSet) {
	for _, first := range firsts {
		slots = slots.Union(ir.SlotRange(first, r.Word.Slots()))
	}
	return slots
}

// TypeAt returns Word for a general register, and otherwise the type of one slot.
func (r *Registers) TypeAt(slot ir.Slot) ir.Type {
	if r.General.Has(slot) && !r.IsUpper(slot) {
		return r.Word
	}
	return ir.I32
}

// IsUpper reports whether a slot is the second of a 64-bit general register. Those start at even slots.
func (r *Registers) IsUpper(slot ir.Slot) bool {
	return r.Word == ir.I64 && slot%2 == 1 && r.General.Has(slot)
}

// Firsts returns a set without the slots that are IsUpper, so that it has one for each general register.
func (r *Registers) Firsts(slots ir.SlotSet) ir.SlotSet {
	if r.Word == ir.I64 {
		const oddSlots = 0xaaaaaaaaaaaaaaaa
		for i := range slots {
			slots[i] &^= r.General[i] & oddSlots
		}
	}
	return slots
}

// Find returns the register of a name, in any letter case.
func (r *Registers) Find(name string) (Register, bool) {
	name = strings.ToLower(name)
	for _, register := range r.Named {
		if register.Name == name || slices.Contains(register.Aliases, name) {
			return register, true
		}
	}
	return Register{}, false
}

// NameOf returns the name of the register that holds a value of a type from a slot on, or "".
func (r *Registers) NameOf(slot ir.Slot, typ ir.Type) string {
	for _, register := range r.Named {
		if register.Slot == slot && register.Type == typ {
			return register.Name
		}
	}
	return ""
}
