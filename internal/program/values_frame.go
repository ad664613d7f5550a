package program

import (
	"maps"
	"math"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// A frame has the cells of a function's stack frame that nothing reaches but its own loads and stores.
// A pointer is taken to reach only upwards from the lowest address that is handed on or indexed, as
// objects of C do.
type frame struct {
	cells  map[int32]ir.Slot // by offset
	types  []ir.Type         // by cell
	values *builder
}

// frameAccess is a load or a store at a fixed place of the frame.
type frameAccess struct {
	term.Access
	offset int32
	stores bool
}

func (v *Values) frameAccesses(in *Instruction) (accesses []frameAccess) {
	if !in.Accesses() {
		return nil
	}
	meaning := v.Meaning(in)
	for i, access := range slices.Concat(meaning.Loads, meaning.Stores) {
		if offset, inFrame := v.FrameOffset(v.At(in, access.Address)); inFrame {
			accesses = append(accesses, frameAccess{access, offset, i >= len(meaning.Loads)})
		}
	}
	return accesses
}

func (v *Values) buildFrame() {
	shared := int32(math.MaxInt32) // from here upwards
	widest := int32(v.Convention().Word.Bytes())
	sizes, mixed := map[int32]int32{}, map[int32]bool{}
	for i := range v.Instructions {
		in := &v.Instructions[i]
		shared = min(shared, v.lowestEscape(in))
		for _, access := range v.frameAccesses(in) {
			size := int32(access.Size())
			known := sizes[access.offset]
			mixed[access.offset] = mixed[access.offset] || known != 0 && known != size || size > widest || access.When != v.Terms.True
			sizes[access.offset] = max(known, size)
		}
	}
	v.frame = &frame{cells: map[int32]ir.Slot{}}
	offsets, reached := slices.Sorted(maps.Keys(sizes)), int32(math.MinInt32)
	for i, offset := range offsets {
		end := offset + sizes[offset]
		alone := reached <= offset && (i+1 == len(offsets) || end <= offsets[i+1])
		if alone && !mixed[offset] && end <= shared && len(v.frame.cells) < int(ir.CPUSlots) {
			v.frame.cells[offset] = ir.Slot(len(v.frame.cells))
			v.frame.types = append(v.frame.types, ir.Type((sizes[offset]+3)/4))
		}
		reached = max(reached, end)
	}
	v.frame.values = newBuilder(v.Graph, func(in *Instruction) (reads, writes ir.SlotSet) {
		for _, access := range v.frameAccesses(in) {
			if cell, private := v.frame.cells[access.offset]; private && access.stores {
				writes = writes.Union(ir.SlotsOf(cell))
			} else if private {
				reads = reads.Union(ir.SlotsOf(cell))
			}
		}
		return reads, writes
	})
}

// lowestEscape returns the lowest address in the frame that an instruction does more with than to
// access it or to add a constant.
func (v *Values) lowestEscape(in *Instruction) int32 {
	lowest, meaning, convention := int32(math.MaxInt32), v.Meaning(in), v.Convention()
	escapes := func(t term.Term) {
		if offset, inFrame := v.FrameOffset(t); inFrame {
			lowest = min(lowest, offset)
		} else if slices.Contains(v.Terms.Addends(t), v.Register(convention.Stack)) {
			_, constant := v.Terms.Split(t)
			lowest = min(lowest, int32(constant))
		}
	}
	for slot := range convention.Firsts(in.Arguments.Intersect(convention.General)).All() {
		escapes(v.Term(v.In(in, slot)))
	}
	for _, store := range meaning.Stores {
		escapes(v.At(in, store.Value))
	}
	for _, access := range slices.Concat(meaning.Loads, meaning.Stores) {
		if _, fixed := v.FrameOffset(v.At(in, access.Address)); !fixed {
			escapes(v.At(in, access.Address))
		}
	}
	for slot := range convention.Firsts(in.Writes.Intersect(convention.General)).Without(ir.SlotsOf(convention.Stack)).All() {
		value := v.Out(in, slot)
		if _, fixed := v.FrameOffset(v.Term(value)); !fixed || len(value.sinks) > 0 {
			escapes(v.At(in, meaning.Whole(slot)))
		}
	}
	return lowest
}

// promotedLoad returns the value of a load from a private cell, or 0.
func (v *Values) promotedLoad(in *Instruction, peek term.Term) term.Term {
	if v.frame == nil {
		v.buildFrame()
	}
	load := v.Terms.Node(peek)
	offset, inFrame := v.FrameOffset(v.At(in, load.Args[0]))
	cell, private := v.frame.cells[offset]
	if !inFrame || !private {
		return 0
	}
	held, access := v.cellTerm(v.frame.values.in(in, cell)), ir.Access(load.Imm)
	if access&ir.Signed != 0 && access.Size() < 4 {
		return v.Terms.Make(ir.SignExtend, ir.I32, 8*uint64(access.Size()), held)
	}
	return v.Terms.Stored(term.Access{Access: access, Value: held})
}

func (v *Values) cellTerm(value *Value) term.Term {
	held := &value.terms[throughFrame]
	switch in := value.From; {
	case *held != 0:
	case in != nil && !in.Conditional:
		for _, access := range v.frameAccesses(in) {
			if cell, private := v.frame.cells[access.offset]; private && access.stores && cell == value.Slot {
				*held = v.PromotedAt(in, access.Value)
			}
		}
	case in == nil && value.block != functionEntry:
		*held = v.joined(value, v.cellTerm)
	}
	if *held == 0 {
		*held = v.Terms.Unknown(v.frame.types[value.Slot])
	}
	return *held
}
