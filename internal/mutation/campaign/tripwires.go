package campaign

import (
	"context"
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

// narrow narrows each trial's schedule from the intervals that reach it to those that it infects. Up to
// the last interruption, it also keeps those in which it changes anything at all.
func (w *worker) narrow(ctx context.Context, trials []*trial) error {
	e, interrupted := w.machine.Engine(), w.line.chronicle.interrupted
	w.machine.SetSink(nil)
	carried, slots := newTripwires(w.machine, w.line), newSlotPool(w.machine)
	defer e.RemoveHook(&carried.hook)

	type wiredTrial struct {
		*trial
		alarms
	}
	var reached intervals
	var wired []wiredTrial
	for _, t := range trials {
		if t.survival = mutation.Unnoticed; !t.editsData && !t.transient {
			own := wiredTrial{trial: t}
			if own.hit, _ = slots.take(); movesSoftBoundary(t.edits) != 0 {
				own.tie, _ = slots.take()
			}
			if first, ok := t.schedule.from(0); ok && first < interrupted && t.verdict.Status == "" {
				own.exposed, _ = slots.take()
			}
			carried.add(t.edits, own.alarms)
			reached.addAll(t.schedule)
			if t.survival = mutation.NeverInfected; !w.line.golden.Test.Scripted {
				t.schedule = nil
			}
			wired = append(wired, own)
		}
	}

	state, at := e.CPU.State, -1
	for k, ok := reached.from(0); ok; k, ok = reached.from(k + 1) {
		if at != k {
			w.restore(k)
		}
		w.replayInterval(k)
		at = k + 1
		for _, t := range wired {
			if k < interrupted && t.exposed != 0 && state[t.exposed] != 0 {
				t.schedule.add(k)
				state[t.exposed] = 0
			}
			if state[t.hit] == 0 {
				continue
			}
			if t.schedule.add(k); t.tie == 0 || state[t.tie] != 0 {
				t.survival = mutation.Unnoticed
			}
			state[t.hit] = 0
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// replayInterval runs the golden run from checkpoint k to the next, or to its end. It goes by the count, since
// the passes of an anchor leave out the laps of a busy wait that were skipped.
func (w *worker) replayInterval(k int) {
	limit := w.line.endOf(k)
	if k+1 == len(w.line.checkpoints) && w.line.golden.end.Final() {
		limit += pollInterval
	}
	for w.machine.Run(limit).Kind == machine.Break {
	}
}

// endOf returns the count at which an interval ends.
func (line *timeline) endOf(k int) uint64 {
	if k+1 < len(line.checkpoints) {
		return line.checkpoints[k+1].count
	}
	return line.golden.Instructions
}
