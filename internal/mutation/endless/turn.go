package endless

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// Between two runs of the engine, the machine has its turn. It may take an exception or return from one, which
// copies registers to the stack and back. So a word that it moves gets the drift of the one that had its value.
// The proof is given up wherever it may have done more than that with a word that drifts.

// turn is what the machine has done so far.
type turn struct {
	active    bool
	registers engine.Registers
	// results are the registers that the instruction which trapped may write.
	results       ir.SlotSet
	read, written []ir.Address
}

// longestFrame is the most bytes that an exception moves at once.
const longestFrame = 256

func (f *follower) Left(exit engine.Exit) {
	t := &f.turn
	*t = turn{active: true, registers: *f.engine.Registers(), read: t.read[:0], written: t.written[:0]}
	switch exit.Kind {
	case engine.Break:
		f.require(exit.Hook.Incidental)
	case engine.Trapped:
		reads := ir.EverySlot
		if declaring, ok := exit.Trap.(ir.Toucher); ok {
			reads, t.results = declaring.Touches()
		}
		f.require(f.areConstant(reads))
	}
}

// witness hears of the accesses that are not the CPU's plain ones.
func (f *follower) witness(address, size ir.Address, access memory.Perm) {
	list := &f.turn.read
	if access == memory.Write {
		list = &f.turn.written
	}
	switch {
	case size == f.engine.Memory.Space(): // a snapshot, to look for a rest with
	case !f.turn.active || size > longestFrame || (address|size)%wordSize != 0:
		f.require(f.holdsConstants(address, size))
	default:
		for offset := ir.Address(0); offset < size; offset += wordSize {
			*list = append(*list, address+offset)
		}
	}
}

func (f *follower) Entered() {
	t, e := &f.turn, f.engine
	t.active, e.Memory.Witness = false, nil // the look at what it has moved is no access of the guest's
	if len(t.read)+len(t.written) > 0 || t.registers != *e.Registers() || !t.results.Empty() {
		f.followMoves()
	}
	if f.digests[e.Count()%digestsKept] = f.digest; !f.lost {
		e.Memory.Witness = f.witness
	}
}

func (f *follower) followMoves() {
	t, e := &f.turn, f.engine
	valueAt := func(address ir.Address) value {
		return value{e.Memory.Peek(address, wordSize), f.drifts[word(address)]}
	}
	var pushed, popped []value
	moved := e.CPU.General.Union(e.CPU.Float)
	for slot := range moved.All() {
		pushed = append(pushed, value{uint64(t.registers[slot]), f.drifts[register(slot)]})
	}
	for _, address := range t.read {
		popped = append(popped, valueAt(address))
	}
	if len(t.written) > 0 {
		f.require(allConstant(popped...) && f.areConstant(ir.EverySlot.Without(moved)))
	}
	for _, address := range t.written {
		f.set(word(address), originOf(valueAt(address).now, pushed))
	}

	var arrived []uint64
	for slot := range ir.EverySlot.Without(ir.SlotRange(0, ir.FirstGuestSlot)).All() {
		now, old := uint64(e.CPU.State[slot]), value{uint64(t.registers[slot]), f.drifts[register(slot)]}
		switch {
		case t.results.Has(slot):
			f.require(allConstant(popped...))
			f.set(register(slot), constantIf(now != old.now || old.drift == constant))
		case moved.Has(slot) && len(t.read)+len(t.written) > 0:
			arrived = append(arrived, now)
			f.set(register(slot), originOf(now, append(popped, old)))
		default:
			f.require(now == old.now || old.drift == constant)
		}
	}
	for _, v := range popped {
		f.require(v.drift == constant || slices.Contains(arrived, v.now))
	}
}

// originOf returns the drift that all the sources with a value agree on. One that none has is the machine's own.
func originOf(now uint64, sources []value) drift {
	origin, found := constant, false
	for _, source := range sources {
		if source.now == now && found && source.drift != origin {
			return wild
		} else if source.now == now {
			origin, found = source.drift, true
		}
	}
	return origin
}
