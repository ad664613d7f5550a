package optimize

import (
	"goldrun/internal/ir"
)

// facts is what the forward sweep knows of the State. Scratch slots are not followed.
type facts struct {
	// values holds what each slot was last read as or set to. A 64-bit value is at its low slot.
	values [ir.CPUSlots]ir.Value
	// flagSources holds the operation that last wrote each flag, N first.
	flagSources [4]ir.Value
	// written is the slots whose entry has been dropped since the innermost If began.
	written ir.SlotSet
}

var noFacts = func() (nothing facts) {
	for slot := range nothing.values {
		nothing.values[slot] = ir.None
	}
	nothing.flagSources, nothing.written = [4]ir.Value{ir.None, ir.None, ir.None, ir.None}, ir.EverySlot
	return nothing
}()

func (o *Optimizer) forgetAll() { o.facts, o.flagsSince = noFacts, ir.Value(len(o.ops)) }

// forgetSlots drops the values that overlap one of the given type.
func (o *Optimizer) forgetSlots(first ir.Slot, t ir.Type) {
	if first > ir.CPUSlots {
		return
	}
	if below := o.values[first-1]; below != ir.None && o.ops[below].Type == ir.I64 {
		o.values[first-1] = ir.None
	}
	for slot := first; slot < min(first+t.Slots(), ir.CPUSlots); slot++ {
		o.values[slot] = ir.None
	}
	o.written = o.written.Union(ir.SlotRange(first, t.Slots()))
}

// join drops what the body of an If may have made untrue.
func (o *Optimizer) join(written ir.SlotSet, flagSources [4]ir.Value) {
	for slot := range written.All() {
		o.forgetSlots(max(slot, ir.FirstGuestSlot), ir.I32)
	}
	for flag, source := range flagSources {
		if source != o.flagSources[flag] {
			o.flagSources[flag] = ir.None
		}
	}
}

func (o *Optimizer) follows(slot ir.Slot, t ir.Type) bool {
	return slot+t.Slots() <= ir.CPUSlots && o.on(ForwardSlots)
}

func (o *Optimizer) get(op *ir.Op) ir.Value {
	slot := ir.Slot(op.Imm)
	if !o.follows(slot, op.Type) {
		return o.emit(op)
	}
	switch known := o.values[slot]; {
	case known == ir.None || o.ops[known].Type < op.Type:
		o.values[slot] = o.emit(op)
	case o.ops[known].Type > op.Type:
		return o.convert(op.Type, known)
	}
	return o.values[slot]
}

func (o *Optimizer) set(op *ir.Op) {
	slot, value := ir.Slot(op.Imm), op.Args[0]
	t := o.ops[value].Type
	if o.follows(slot, t) && o.values[slot] == value {
		return
	}
	o.forgetSlots(slot, t)
	if o.follows(slot, t) {
		o.values[slot] = value
	}
	o.stored[value] = true
	o.emit(op)
}
