package campaign

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// Divergence is where a mutant's state first leaves the golden run's in a way that can matter.
type Divergence struct {
	// Count is the number of instructions before the one that makes the difference.
	Count uint64
	// Case is the test case under way, or 0.
	Case int
	// Where names that instruction, and What the difference just after it.
	Where, What string
}

// Diverge finds a target's divergence under one test. It returns nil if there is none.
func Diverge(ctx context.Context, work Work, test int) (*Divergence, error) {
	golden := work.Goldens[test]
	s, err := golden.newStand()
	if err != nil {
		return nil, err
	}
	m := s.machine
	defer m.Close()
	line, err := survey(ctx, s, golden, work)
	if err != nil {
		return nil, err
	}
	t := line.newTrial(0, work.Targets[0])
	if t == nil || t.schedule == nil {
		return nil, nil
	}
	w := newWorker(m, line, Options{})
	m.SetSink(nil)
	first, _ := t.schedule.from(0)
	w.restore(first)
	return w.diverge(ctx, t)
}

func (w *worker) diverge(ctx context.Context, t *trial) (*Divergence, error) {
	e := w.machine.Engine()
	var found *Divergence
	for i := range t.edits {
		if edit := &t.edits[i]; edit.Class == isa.Data {
			w.watchFirstRead(edit, &found)
		}
	}
	carried := newTripwires(w.machine, w.line)
	hit, _ := newSlotPool(w.machine).take()
	carried.add(t.edits, alarms{hit: hit})
	alarm := &engine.Hook{Order: machine.OrderTripwire + 1, BeforeInstruction: func(b *engine.Translation, in *engine.Instruction) {
		if carried.byAddress[in.Address] != nil {
			b.If(b.Get(hit), func() { b.Break(ir.None) })
		}
	}}
	e.AddHook(alarm)

	for end := w.line.golden.Instructions; found == nil && e.Count() < end && ctx.Err() == nil; {
		stop := w.machine.Run(min(end, e.Count()+pollInterval))
		if stop.Final() {
			break
		}
		if isOwn(stop, alarm) && found == nil {
			e.CPU.State[hit] = 0
			here := w.here()
			if here.What = w.stepBoth(t); here.What != "" { // a tripwire may only have had doubts
				found = here
			}
		}
	}
	return found, ctx.Err()
}

func (w *worker) here() *Divergence {
	e := w.machine.Engine()
	return &Divergence{Count: e.Count(), Case: int(e.CPU.State[machine.SlotCase]), Where: machine.Describe(w.machine.Mappings(), e.CPU.PC())}
}

func (w *worker) watchFirstRead(edit *mutation.Edit, found **Divergence) {
	for _, address := range w.line.golden.addressesOf(PlaceOf(edit)) {
		w.machine.Engine().Memory.AddWatch(&memory.Watch{
			Address: address, Size: ir.Address(len(edit.Before)), Access: memory.Read, Notify: func(ir.Address, ir.Address, memory.Perm) {
				if *found == nil {
					*found = w.here()
					(*found).What = "it reads the changed datum at " + machine.Describe(w.machine.Mappings(), address)
				}
			},
		})
	}
}

// stepBoth runs the next instruction with and without the edits, says what differs, and leaves the
// machine after the golden one.
func (w *worker) stepBoth(t *trial) string {
	e := w.machine.Engine()
	before := w.machine.Snapshot()
	w.injector.Inject(t.edits)
	w.invalidate(t.edits)
	stop := w.machine.Run(e.Count() + 1)
	mutant := w.machine.Snapshot().Engine()
	w.injector.Remove()
	w.machine.Restore(before)
	if golden := w.machine.Run(e.Count() + 1); stop.Final() && !golden.Final() {
		return strings.TrimSuffix("the run ends: "+stop.Message, ": ")
	}
	return strings.Join(w.differences(mutant), "; ")
}

// differences compares a mutant's state with the live, golden one.
func (w *worker) differences(mutant *engine.Snapshot) (list []string) {
	const most = 6
	e := w.machine.Engine()
	ours, theirs := e.CPU, isa.CPU{State: mutant.Registers[:]}
	note := func(what, is, not string) {
		if is != not && len(list) < most {
			list = append(list, fmt.Sprintf("%s is %s, not %s", what, is, not))
		}
	}
	note("the next instruction", machine.Describe(w.machine.Mappings(), theirs.PC()), machine.Describe(w.machine.Mappings(), ours.PC()))
	note("the mode that it runs in", fmt.Sprintf("%#x", theirs.Location().Mode()), fmt.Sprintf("%#x", ours.Location().Mode()))
	hasWide := slices.ContainsFunc(ours.Named, func(r isa.Register) bool { return r.Type == ir.I64 })
	for _, r := range ours.Named {
		// A 64-bit register that holds 32-bit values on both sides goes by the name of its lower half.
		isGeneral, isNarrow := ours.General.Has(r.Slot), ours.Word == ir.I32 || theirs.State[r.Slot+1]|ours.State[r.Slot+1] == 0
		switch {
		case r.Type == ir.I32 && (isGeneral && isNarrow || !hasWide):
			note(r.Name, describeWord(theirs.State[r.Slot]), describeWord(ours.State[r.Slot]))
		case r.Type == ir.I32:
		case !isGeneral:
			note(r.Name, fmt.Sprintf("%#016x", theirs.Get64(r.Slot)), fmt.Sprintf("%#016x", ours.Get64(r.Slot)))
			if upper := r.Slot + 2; ours.Float.Has(upper) && ours.NameOf(upper, ir.I64) == "" {
				note("the vector above "+r.Name, fmt.Sprintf("%#016x", theirs.Get64(upper)), fmt.Sprintf("%#016x", ours.Get64(upper)))
			}
		case !isNarrow || ours.NameOf(r.Slot, ir.I32) == "":
			note(r.Name, describeNumber(int64(theirs.Get64(r.Slot)), ir.I64), describeNumber(int64(ours.Get64(r.Slot)), ir.I64))
		}
	}
	note("NZCV", describeFlags(theirs.Flags()), describeFlags(ours.Flags()))
	for _, r := range ours.Status {
		note(r.Name, fmt.Sprintf("%#x", theirs.State[r.Slot]), fmt.Sprintf("%#x", ours.State[r.Slot]))
	}
	for page := range e.Memory.Differences(mutant.Memory) {
		for offset, data := ir.Address(0), mutant.Memory.Page(page); offset < memory.PageSize; offset += 4 {
			is, not := binary.LittleEndian.Uint32(data[offset:]), uint32(e.Memory.Peek(page+offset, 4))
			if is != not {
				note("the word at "+machine.Describe(w.machine.Mappings(), page+offset), describeWord(is), describeWord(not))
			}
		}
	}
	return list
}

func describeWord(word uint32) string { return describeNumber(int64(int32(word)), ir.I32) }

func describeNumber(number int64, typ ir.Type) string {
	if -65536 < number && number < 65536 {
		return fmt.Sprint(number)
	}
	return fmt.Sprintf("%#x", typ.Wrap(uint64(number)))
}

func describeFlags(flags ir.Flags) string {
	return fmt.Sprintf("%d%d%d%d", flags&1, flags>>8&1, flags>>16&1, flags>>24&1)
}
