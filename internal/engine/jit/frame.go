package jit

import (
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// The back end's own words follow the State. They are numbered as further slots, and called cells.
const (
	// cellSpills has two words for each value of the running block that ran out of registers.
	// Within a page it keeps clear of the CPU's slots, which the host would otherwise take it for.
	cellSpills = ir.Slots + 2*ir.CPUSlots
	// cellRegisters has two words for each register that is not pinned, while Go runs.
	cellRegisters = CellBudget - 2*maxRegisters
	// CellBudget is a pair that holds, while Go runs, the instructions that may be finished before it
	// takes a look, less those charged in advance. That is a signed 32-bit number.
	CellBudget = FirstHostCell - 2
	// FirstHostCell starts the last words, which are the Host's. They are next to the window.
	FirstHostCell = ir.Slot(native.Words) - 16
)

// Layout is what a host offers. Between blocks only the pinned slots are alive in these registers.
type Layout struct {
	// Generals and Vectors are the registers that may hold values.
	Generals, Vectors RegisterSet
	// FirstVector and the registers above it are vector ones.
	FirstVector Register
	// Pinnable are those of the Generals that can hold a slot for as long as generated code runs.
	Pinnable []Register
	// Scratch is a further general register, which is never alive from one operation to the next.
	Scratch Register
	// Reach is how far a conditional jump goes, or 0 for any distance.
	Reach int32
	// HasBitwiseVectors says that the host computes a value in the Vectors if InVectors asks for that.
	HasBitwiseVectors bool
}

// Frame is what all blocks share: where slots live, and the routines at the start of the cache.
type Frame struct {
	Layout
	// Word is the type of the guest's pointers and of the pinned registers.
	Word ir.Type
	hot  []ir.Slot
	// Pinned has a register at the first of its slots, and covering at each; or else NoRegister.
	Pinned, covering [ir.CPUSlots]Register
	// Temporaries are the Generals that are not pinned.
	Temporaries, pinned RegisterSet
	// SavedAt is the slot or cell that holds each register while Go runs.
	SavedAt [maxRegisters]ir.Slot

	// Enter starts at a block, and Resume in the midst of one. Leave saves every register, and returns
	// to Go with the number of a site.
	Enter, Resume, Leave int32
}

// Lay gives the slots their registers.
func (f *Frame) Lay(layout Layout) {
	f.Layout, f.Temporaries = layout, layout.Generals
	for slot := range f.Pinned {
		f.Pinned[slot], f.covering[slot] = NoRegister, NoRegister
	}
	for r := range f.SavedAt {
		f.SavedAt[r] = cellRegisters + 2*ir.Slot(r)
	}
	for i, slot := range f.hot[:min(len(f.hot), len(f.Pinnable))] {
		r := f.Pinnable[i]
		f.Pinned[slot], f.SavedAt[r] = r, slot
		f.covering[slot], f.covering[slot+f.Word.Slots()-1] = r, r
		f.Temporaries &^= 1 << r
	}
	f.pinned = f.Generals &^ f.Temporaries
}

func (f *Frame) registerOf(slot ir.Slot) Register {
	if slot >= ir.CPUSlots {
		return NoRegister
	}
	return f.covering[slot]
}

// registersOf returns the registers that hold any of the slots of a value.
func (f *Frame) registersOf(slot ir.Slot, t ir.Type) RegisterSet {
	return 1<<f.registerOf(slot) | 1<<f.registerOf(slot+t.Slots()-1)
}

// registerFor returns the register that is pinned to exactly the slots of a value, or NoRegister.
func (f *Frame) registerFor(slot ir.Slot, t ir.Type) Register {
	if slot >= ir.CPUSlots || t != f.Word {
		return NoRegister
	}
	return f.Pinned[slot]
}
