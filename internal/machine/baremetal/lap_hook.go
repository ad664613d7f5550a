package baremetal

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

const (
	// mostMarkedPlaces is enough for the loops in which firmware waits.
	mostMarkedPlaces = 32
	// After longSilence instructions, markers are so far apart that old places cost more than translating again.
	longSilence = 1 << 23
)

// lapHook breaks where a marker was set, if the core registers are as they were, and where a round is complete.
type lapHook struct {
	hook        engine.Hook
	placed      *marker
	placedRound *round
	// places are those of the latest markers, oldest first. Their code stays, as later ones tend to fall there too.
	places []ir.Address
}

// slotMarkedPlace holds the address of the placed marker with its lowest bit set, or 0.
const slotMarkedPlace = machine.FirstMarkerSlot + ir.SlotAddress

func (h *lapHook) emit(t *engine.Translation, in *engine.Instruction) {
	switch {
	case h.placedRound.endsAt(in.Address):
		t.Break(ir.None)
	case slices.Contains(h.places, in.Address):
		registers := t.Registers()
		busiestFirst := slices.AppendSeq(slices.Clone(registers.Hot), registers.General.Without(ir.SlotsOf(registers.Hot...)).All())
		t.If(t.Compare(ir.Equal, t.Get(slotMarkedPlace), t.Const(uint32(in.Address|1))), func() { emitBreakIfAsMarked(t, busiestFirst) })
	}
}

// emitBreakIfAsMarked compares a few slots at a time, since a loop that computes passes here on every round.
func emitBreakIfAsMarked(t *engine.Translation, slots []ir.Slot) {
	const atOnce = 3
	if len(slots) == 0 {
		t.Break(ir.None)
		return
	}
	differences, count := t.Const(0), min(len(slots), atOnce)
	for _, slot := range slots[:count] {
		differences = t.Or(differences, t.Xor(t.Get(slot), t.Get(machine.FirstMarkerSlot+slot)))
	}
	t.If(t.Compare(ir.Equal, differences, t.Const(0)), func() { emitBreakIfAsMarked(t, slots[count:]) })
}

// placeLapHook makes translated code follow the current marker and round.
func (m *Machine) placeLapHook() {
	if m.lap.placedRound != m.round {
		for _, r := range [...]*round{m.lap.placedRound, m.round} {
			for i := 0; r != nil && i < len(r.addresses); i++ {
				m.engine.Invalidate(r.addresses[i], 1)
			}
		}
		m.lap.placedRound = m.round
	}
	if m.lap.placed != m.current {
		m.lap.placeMarker(m.engine, m.current, m.engine.Count()-m.quietSince)
	}
}

func (h *lapHook) placeMarker(e *engine.Engine, p *marker, silence uint64) {
	state := e.CPU.State
	if h.placed, state[slotMarkedPlace] = p, 0; p == nil {
		return
	}
	copy(state[machine.FirstMarkerSlot:], p.registers[:])
	state[slotMarkedPlace] = uint32(p.address() | 1)
	if slices.Contains(h.places, p.address()) {
		return
	}
	kept := mostMarkedPlaces - 1
	if silence > longSilence {
		kept = 0
	}
	for len(h.places) > kept {
		e.Invalidate(h.places[0], 1)
		h.places = slices.Delete(h.places, 0, 1)
	}
	h.places = append(h.places, p.address())
	e.Invalidate(p.address(), 1)
}
