package campaign

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/infection"
	"goldrun/internal/mutation/inject"
)

// tripwires is a hook that carries the infection tripwires of some trials through the golden run.
type tripwires struct {
	machine                machine.Machine
	line                   *timeline
	emitter, strictEmitter infection.Emitter
	hook                   engine.Hook
	byAddress              map[ir.Address][]wiredEdit
}

type wiredEdit struct {
	edit   *mutation.Edit
	edited []ir.Address // the addresses of all the mutant's edits
	alarms
	// words is the argument of emitTie.
	words int
}

// alarms are the slots that a mutant's tripwires set. All but hit may be 0, for none.
type alarms struct {
	hit ir.Slot
	// tie says that a moved boundary of soft floating point was met.
	tie ir.Slot
	// exposed says that anything at all has changed. hit overlooks what is dead, or is undone within a few
	// instructions. An exception, a signal or another thread can expose just that, at once or much later.
	exposed ir.Slot
}

// exposing is a golden run in which all state may be seen at any time, as by a program that handles faults.
type exposing struct{ *timeline }

func (exposing) HandlesFaults() bool { return true }

func newTripwires(m machine.Machine, line *timeline) *tripwires {
	w := &tripwires{machine: m, line: line, byAddress: map[ir.Address][]wiredEdit{}}
	w.emitter = infection.Emitter{Engine: m.Engine(), Golden: line}
	w.strictEmitter = infection.Emitter{Engine: m.Engine(), Golden: exposing{line}}
	w.hook = engine.Hook{Order: machine.OrderTripwire, BeforeInstruction: w.emit}
	m.Engine().AddHook(&w.hook)
	return w
}

// add takes a mutant on.
func (w *tripwires) add(edits []mutation.Edit, slots alarms) {
	var edited []ir.Address
	words := movesSoftBoundary(edits)
	for i := range edits {
		edited = append(edited, w.line.golden.addressesOf(PlaceOf(&edits[i]))...)
	}
	for i := range edits {
		for _, address := range w.line.golden.addressesOf(PlaceOf(&edits[i])) {
			w.byAddress[address] = append(w.byAddress[address], wiredEdit{&edits[i], edited, slots, words})
			w.machine.Engine().Invalidate(address, 1)
		}
	}
}

func (w *tripwires) emit(t *engine.Translation, in *engine.Instruction) {
	for _, wired := range w.byAddress[in.Address] {
		if inject.Applies(wired.edit, w.machine, in) {
			isEdited := func(address ir.Address) bool { return slices.Contains(wired.edited, address) }
			w.emitter.Emit(t.Builder, wired.hit, in, wired.edit.Replacement, isEdited)
			if wired.exposed != 0 {
				w.strictEmitter.Emit(t.Builder, wired.exposed, in, wired.edit.Replacement, isEdited)
			}
			if wired.tie != 0 {
				emitTie(t, wired.tie, wired.words)
			}
		}
	}
}
