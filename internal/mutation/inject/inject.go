// Package inject puts one mutant at a time into a machine. Instructions change only in the
// translator, so the loaded program stays as it is and only the blocks that hold an edit are
// translated again. Data is changed in the machine's own memory.
package inject

import (
	"cmp"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// Injector holds the edits that are in force in one machine.
type Injector struct {
	machine machine.Machine
	edits   []mutation.Edit
	// byOffset has the indexes of the edits, by their place in a page. A template has an edit in each of its copies.
	byOffset []int
	// when is the slot that switches the instructions on, or 0.
	when   ir.Slot
	hook   engine.Hook
	hooked bool
}

// New returns an injector with no edits.
func New(m machine.Machine) *Injector {
	in := &Injector{machine: m}
	in.hook = engine.Hook{Order: machine.OrderMutant, BeforeInstruction: in.replace}
	return in
}

// Inject puts edits in force in place of the last ones. Restoring a snapshot undoes changes to
// data, so call it after the machine is where the run starts.
func (in *Injector) Inject(edits []mutation.Edit) {
	in.InjectSwitched(edits, 0)
	in.Renew()
	for i := range edits {
		in.machine.Engine().CPU.State[countdownOf(i)] = edits[i].Once
	}
}

// InjectSwitched translates lasting edits beside the originals. They run while a scratch slot is not 0, and
// those of data take effect at Renew.
func (in *Injector) InjectSwitched(edits []mutation.Edit, when ir.Slot) {
	in.Remove()
	in.edits, in.when, in.hooked = edits, when, true
	in.byOffset = in.byOffset[:0]
	for i := range edits {
		in.byOffset = append(in.byOffset, i)
	}
	slices.SortStableFunc(in.byOffset, func(a, b int) int { return in.compareOffset(a, edits[b].Address) })
	in.machine.Engine().AddHook(&in.hook)
}

// countdownOf returns the slot with the executions left until a transient edit strikes. The next
// slot says whether it does so now. No snapshot holds them, so such a mutant must start before its
// instruction first runs, and skip nothing.
func countdownOf(edit int) ir.Slot {
	return machine.FirstMutantSlot + 2*ir.Slot(edit)%(machine.FirstMarkerSlot-machine.FirstMutantSlot)
}

// Dormant reports whether every edit is transient and has yet to strike.
func (in *Injector) Dormant() bool {
	for i := range in.edits {
		if in.edits[i].Once == 0 || in.machine.Engine().CPU.State[countdownOf(i)] == 0 {
			return false
		}
	}
	return true
}

// Renew puts the edits in force again after a Restore.
func (in *Injector) Renew() {
	in.patchData(func(edit *mutation.Edit) []byte { return edit.After })
}

// UndoData gives edited data its original bytes, until Renew.
func (in *Injector) UndoData() {
	in.patchData(func(edit *mutation.Edit) []byte { return edit.Before })
}

// Remove ends the edits. Edited data keeps its bytes until the next Restore.
func (in *Injector) Remove() {
	if in.hooked {
		in.machine.Engine().RemoveHook(&in.hook)
		in.machine.SetPatches(nil)
		in.edits, in.hooked = nil, false
	}
}

func (in *Injector) patchData(bytesOf func(*mutation.Edit) []byte) {
	var patches []machine.Patch
	for i := range in.edits {
		if edit := &in.edits[i]; edit.Class == isa.Data {
			patches = append(patches, machine.Patch{Object: edit.Object.Origin(), Address: edit.Address, Data: bytesOf(edit)})
		}
	}
	if patches != nil {
		in.machine.SetPatches(patches)
	}
}

// pageOffset is the part of an address that no bias changes.
const pageOffset = 0xfff

func (in *Injector) compareOffset(edit int, address ir.Address) int {
	return cmp.Compare(in.edits[edit].Address&pageOffset, address&pageOffset)
}

func (in *Injector) replace(t *engine.Translation, instruction *engine.Instruction) {
	first, _ := slices.BinarySearchFunc(in.byOffset, instruction.Address, in.compareOffset)
	for _, i := range in.byOffset[first:] {
		switch edit := &in.edits[i]; {
		case in.compareOffset(i, instruction.Address) != 0:
			return
		case !Applies(edit, in.machine, instruction):
		case in.when != 0:
			instruction.Alternative, instruction.When = edit.Replacement, in.when
		case edit.Once == 0:
			instruction.Replacement = edit.Replacement
		default:
			countdown := countdownOf(i)
			left := t.Get(countdown)
			t.Set(countdown+1, t.Compare(ir.Equal, left, t.Const(1)))
			t.Set(countdown, t.Select(left, t.Sub(left, t.Const(1)), left))
			instruction.Alternative, instruction.When = edit.Replacement, countdown+1
		}
	}
}

// Applies reports whether an edit is one of this instruction. Code that a stray jump enters in the
// other instruction set or IT state is not the instruction that was edited.
func Applies(edit *mutation.Edit, m machine.Machine, instruction *engine.Instruction) bool {
	if edit.Class == isa.Data || (instruction.Address^edit.Address)&pageOffset != 0 || edit.Mode.Entered() != instruction.Original.Mode.Entered() {
		return false
	}
	object, address, ok := machine.Locate(m.Mappings(), instruction.Address)
	return ok && object == edit.Object.Origin() && address == edit.Address
}
