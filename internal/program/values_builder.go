package program

import "goldrun/internal/ir"

// A builder puts up to ir.CPUSlots variables into single assignment form, by the method of Braun and
// others: a value is sought backwards from its use, and joins with only one source are dropped afterwards.
// It works on a variable only once that is asked for.
type builder struct {
	*Graph
	inputs, outputs operands
	written         []ir.SlotSet // by block
	// entries has a value for each block, after that of functionEntry. It is nil until the slot is linked.
	entries [ir.CPUSlots][]*Value
	fresh   []*Value // with sources, and not yet settled
}

// operands has a place for each slot that each instruction reads, or else writes.
type operands struct {
	slots  []ir.SlotSet // by instruction
	starts []int32      // in values, by instruction
	values []*Value
}

func newOperands(slots []ir.SlotSet) operands {
	starts, total := make([]int32, len(slots)), 0
	for i, set := range slots {
		starts[i], total = int32(total), total+set.Len()
	}
	return operands{slots, starts, make([]*Value, total)}
}

// place returns nil if the instruction has no such operand.
func (o *operands) place(index int32, slot ir.Slot) **Value {
	if !o.slots[index].Has(slot) {
		return nil
	}
	return &o.values[int(o.starts[index])+o.slots[index].CountBelow(slot)]
}

func newBuilder(g *Graph, uses func(*Instruction) (reads, writes ir.SlotSet)) *builder {
	reads, writes, written := make([]ir.SlotSet, len(g.Instructions)), make([]ir.SlotSet, len(g.Instructions)), make([]ir.SlotSet, len(g.Blocks))
	for i := range g.Instructions {
		in := &g.Instructions[i]
		reads[i], writes[i] = uses(in)
		written[in.Block] = written[in.Block].Union(writes[i])
	}
	return &builder{Graph: g, inputs: newOperands(reads), outputs: newOperands(writes), written: written}
}

// link finds the value of every read of a slot.
func (b *builder) link(slot ir.Slot) {
	if b.entries[slot] != nil {
		return
	}
	b.entries[slot] = make([]*Value, len(b.Blocks)+1)
	var readers []*Instruction
	for block := range b.Blocks {
		var writer *Instruction
		for i := range b.Blocks[block].Instructions {
			in := &b.Blocks[block].Instructions[i]
			if input := b.inputs.place(in.index, slot); input != nil && writer != nil {
				*input, readers = b.define(writer, slot), append(readers, in)
			} else if input != nil {
				*input, readers = b.onEntry(block, slot), append(readers, in)
			}
			if b.outputs.slots[in.index].Has(slot) {
				writer = in
			}
		}
	}
	b.settle()
	for _, in := range readers {
		value := (*b.inputs.place(in.index, slot)).settled()
		value.readers = append(value.readers, in)
	}
}

func (b *builder) in(in *Instruction, slot ir.Slot) *Value {
	b.link(slot)
	if input := b.inputs.place(in.index, slot); input != nil {
		return (*input).settled()
	}
	value := b.before(in.Block, in.index, slot)
	b.settle()
	return value.settled()
}

func (b *builder) out(in *Instruction, slot ir.Slot) *Value {
	b.link(slot)
	defer b.settle()
	return b.define(in, slot)
}

func (b *builder) define(in *Instruction, slot ir.Slot) *Value {
	output := b.outputs.place(in.index, slot)
	if output == nil { // an instruction's Meaning may name what its Effects do not
		output = new(*Value)
	}
	if *output == nil {
		value := &Value{From: in, Slot: slot}
		*output = value
		if in.Conditional {
			value.sources = []*Value{b.before(in.Block, in.index, slot)}
			b.fresh = append(b.fresh, value)
		}
	}
	return *output
}

// before returns the value ahead of the instruction with an index, which may be just past the block.
func (b *builder) before(block int, index int32, slot ir.Slot) *Value {
	for first := b.Blocks[block].Instructions[0].index; index > first && b.written[block].Has(slot); index-- {
		if b.outputs.slots[index-1].Has(slot) {
			return b.define(&b.Instructions[index-1], slot)
		}
	}
	return b.onEntry(block, slot)
}

func (b *builder) after(block int, slot ir.Slot) *Value {
	return b.before(block, b.Blocks[block].Last().index+1, slot)
}

// functionEntry stands for a block: where control comes from the caller.
const functionEntry = -1

func (b *builder) onEntry(block int, slot ir.Slot) *Value {
	entry := &b.entries[slot][block-functionEntry]
	switch {
	case *entry != nil:
	case block == functionEntry:
		*entry = &Value{Slot: slot, block: block}
	case len(b.Blocks[block].Predecessors) == 1 && b.Blocks[block].Predecessors[0] < block: // only a way back can close a cycle
		*entry = b.after(b.Blocks[block].Predecessors[0], slot)
	default:
		join := &Value{Slot: slot, block: block, sources: make([]*Value, 0, len(b.Blocks[block].Predecessors))}
		*entry = join
		if block == 0 {
			join.sources = append(join.sources, b.onEntry(functionEntry, slot))
		}
		for _, from := range b.Blocks[block].Predecessors {
			join.sources = append(join.sources, b.after(from, slot))
		}
		b.fresh = append(b.fresh, join)
	}
	return *entry
}

// settle drops the new joins that have one source, and links the others to theirs.
func (b *builder) settle() {
	for changed := len(b.fresh) > 0; changed; {
		changed = false
		for _, join := range b.fresh {
			if join.From == nil && join.same == nil {
				join.same = join.onlySource()
				changed = changed || join.same != nil
			}
		}
	}
	for _, value := range b.fresh {
		if value.same != nil {
			continue
		}
		for i, source := range value.sources {
			source = source.settled()
			value.sources[i], source.sinks = source, append(source.sinks, value)
		}
	}
	b.fresh = b.fresh[:0]
}

func (v *Value) onlySource() (only *Value) {
	for _, source := range v.sources {
		if source = source.settled(); source != v && source != only {
			if only != nil {
				return nil
			}
			only = source
		}
	}
	return only
}
