package ir

import (
	"iter"
	"math/bits"
)

// SlotSet is a set of the CPU's slots.
type SlotSet [CPUSlots / 64]uint64

// Analysis follows each flag by itself, under the numbers of the slots that no block uses.
const (
	SlotN Slot = iota
	SlotZ
	SlotC
	SlotV
)

// FlagSlots are the four flags, and EverySlot is the whole CPU.
var FlagSlots, EverySlot = SlotRange(SlotN, 4), SlotRange(0, CPUSlots)

// SlotsOf returns the set of the given slots.
func SlotsOf(slots ...Slot) (set SlotSet) {
	for _, slot := range slots {
		set[slot/64] |= 1 << (slot % 64)
	}
	return set
}

// SlotRange returns the set of count slots from first on, as far as they are the CPU's.
func SlotRange(first, count Slot) (set SlotSet) {
	for slot := first; slot < min(first+count, CPUSlots); slot++ {
		set[slot/64] |= 1 << (slot % 64)
	}
	return set
}

// Slots returns the flags as a set.
func (f Flags) Slots() (set SlotSet) {
	for slot := SlotN; slot <= SlotV; slot++ {
		set[0] |= uint64(f>>(8*slot)&1) << slot
	}
	return set
}

// Has reports whether a slot is in the set.
func (s SlotSet) Has(slot Slot) bool { return slot < CPUSlots && s[slot/64]>>(slot%64)&1 != 0 }

// Empty reports whether the set holds nothing.
func (s SlotSet) Empty() bool { return s == SlotSet{} }

// Overlaps reports whether a slot is in both sets.
func (s SlotSet) Overlaps(other SlotSet) bool { return !s.Intersect(other).Empty() }

// Union returns what is in either set.
func (s SlotSet) Union(other SlotSet) SlotSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// Intersect returns what is in both sets.
func (s SlotSet) Intersect(other SlotSet) SlotSet {
	for i := range s {
		s[i] &= other[i]
	}
	return s
}

// Without returns what is in s and not in other.
func (s SlotSet) Without(other SlotSet) SlotSet {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

// Len returns the number of slots in the set.
func (s SlotSet) Len() (count int) {
	for _, word := range s {
		count += bits.OnesCount64(word)
	}
	return count
}

// CountBelow returns how many slots of the set are lower than one.
func (s SlotSet) CountBelow(slot Slot) (count int) {
	for _, word := range s[:slot/64] {
		count += bits.OnesCount64(word)
	}
	return count + bits.OnesCount64(s[slot/64]&(1<<(slot%64)-1))
}

// First returns the lowest slot of the set, or CPUSlots if it is empty.
func (s SlotSet) First() Slot {
	for slot := range s.All() {
		return slot
	}
	return CPUSlots
}

// All yields the slots in ascending order.
func (s SlotSet) All() iter.Seq[Slot] {
	return func(yield func(Slot) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(Slot(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Effects is what the code of one instruction uses and changes.
type Effects struct {
	// Reads includes what its guard tests, and Writes is what it sets if the guard passes. A slot
	// that it sets only for some values is in both. What a callee or a handler does is in neither.
	Reads, Writes SlotSet
	// Loaded and Stored count the bytes that it moves from and to memory.
	Loaded, Stored int
	// Traps says that it may need the machine, and Divides that a CPU can be set to fault on it.
	Traps, Divides bool
	Jumps          bool
}

// Accesses reports whether it loads or stores.
func (e *Effects) Accesses() bool { return e.Loaded+e.Stored > 0 }

// Toucher is a helper, or the cause of a trap, that declares the slots which it reads and writes.
type Toucher interface {
	Touches() (reads, writes SlotSet)
}

// Guard returns the If that holds all that the code of one instruction does, or None.
func (b *Block) Guard() Value {
	for i := range b.Ops {
		switch op := &b.Ops[i]; {
		case op.Kind == If && int(op.Imm) == len(b.Ops)-1:
			return Value(i)
		case !op.Kind.IsPure() && op.Kind != Get && op.Kind != Condition:
			return None
		}
	}
	return None
}

// Effects sums up the code of one instruction.
func (b *Block) Effects() (e Effects) {
	guard, nested := b.Guard(), 0
	touch := func(reads, writes SlotSet) {
		if nested > 0 {
			reads = reads.Union(writes)
		}
		e.Reads = e.Reads.Union(reads.Without(e.Writes))
		e.Writes = e.Writes.Union(writes)
	}
	for i := range b.Ops {
		switch op := &b.Ops[i]; {
		case op.Kind == If && Value(i) != guard:
			nested++
		case op.Kind == EndIf:
			nested--
		case op.Kind == Get:
			touch(SlotRange(Slot(op.Imm), op.Type.Slots()), SlotSet{})
		case op.Kind == Set:
			touch(SlotSet{}, SlotRange(Slot(op.Imm), b.Ops[op.Args[0]].Type.Slots()))
		case op.Kind == Condition:
			touch(Cond(op.Imm).Reads().Slots(), SlotSet{})
		case op.Kind.WritesFlags():
			touch(SlotSet{}, Flags(op.Imm).Slots())
		case op.Kind == Load:
			e.Loaded += int(Access(op.Imm).Size())
		case op.Kind == Store:
			e.Stored += int(Access(op.Imm).Size())
		case op.Kind == DivU || op.Kind == DivS:
			e.Divides = true
		case op.Kind == Jump || op.Kind == JumpIndirect:
			e.Jumps = true
		case op.Kind == Call:
			touch(b.Helpers[op.Imm].Touches())
		case op.Kind == Trap:
			e.Traps = true
			if cause, declares := b.Traps[op.Imm].(Toucher); declares {
				touch(cause.Touches())
			}
		}
	}
	return e
}
