package lab

import (
	"bytes"
	"slices"
	"sort"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/mutation/solve/script"
)

// LargestObject is the most bytes that one of a test's variables may have.
const LargestObject = 32 << 10

// realise returns what is passed for a value, and makes its objects.
func (b *Bench) realise(v *script.Value, shape *script.Shape) (uint64, bool) {
	switch {
	case !shape.IsPointer() && v.Ref == nil:
		return v.Bits, v.IsPlain()
	case v.Ref != nil:
		value, found := b.valueAt(v.Ref)
		if found == nil || found.IsPointer() != shape.IsPointer() || found.IsNumber() != shape.IsNumber() || value == 0 && v.Bits != 0 {
			return 0, false
		}
		if !shape.IsPointer() {
			return shape.Wrap(value), true
		}
		// Records of one type do not overlap: one's numbers would be the other's pointers.
		if target := shape.Target; target.IsRecord() && target.Key == found.Target.Key && int64(v.Bits)%int64(max(target.Size, 1)) != 0 {
			return 0, false
		}
		return value + v.Bits, value == 0 || b.isUsable(ir.Address(value+v.Bits), 0)
	case v.Function != "":
		f := b.Function(v.Function)
		if f == nil {
			return 0, false
		}
		return uint64(f.Address), shape.IsCallback()
	case v.Object != nil:
		return b.place(v.Object, shape)
	}
	return 0, !shape.Plain.IsReference
}

// reserve maps pages for an object. Their order and the gaps between them go by the weather.
func (b *Bench) reserve(size ir.Address) (pages span, fits bool) {
	gap := memory.PageSize * (1 + ir.Address(b.weather))
	pages = span{b.taken.end() + gap, (size + memory.PageSize - 1) &^ (memory.PageSize - 1)}
	if b.weather.placesBelow(len(b.objectBlocks)) {
		pages.start = b.taken.start - gap - pages.size
	}
	if !b.objects.holds(pages.start, pages.size) {
		return pages, false
	}
	b.taken = span{min(b.taken.start, pages.start), b.taken.size + gap + pages.size}
	b.engine.Memory.Map(pages.start, pages.size, memory.Read|memory.Write)
	b.Work += uint64(pages.size) / 10
	return pages, true
}

// findString returns the end of an earlier constant string that spells the same, or 0.
func (b *Bench) findString(data []byte) ir.Address {
	for _, earlier := range b.objectBlocks {
		if b.variables[earlier.variable].shape.Target.IsConstChar() && bytes.HasSuffix(earlier.object.Data, data) {
			return earlier.end() - ir.Address(len(data))
		}
	}
	return 0
}

// place puts an object at the end of its pages, so that the first byte too far faults. Other weathers give it
// the other alignments that a compiler might.
func (b *Bench) place(object *script.Object, pointer *script.Shape) (uint64, bool) {
	size, target := ir.Address(len(object.Data)), pointer.Target
	if target.Opaque || size == 0 || size > LargestObject || int(size)%target.Size != 0 {
		return 0, false
	}
	if b.weather.mergesStrings() && target.IsConstChar() {
		if address := b.findString(object.Data); address != 0 {
			b.variables = append(b.variables, variable{object.ID, uint64(address), pointer})
			return uint64(address), true
		}
	}
	alignment := ir.Address(max(target.Alignment, 1))
	room := (size + alignment - 1) / alignment * alignment
	if target.IsRecord() { // it may be packed
		room = size
	}
	room += alignment * ir.Address(b.weather)
	pages, fits := b.reserve(room)
	if !fits {
		return 0, false
	}
	address := pages.end() - room
	b.engine.Memory.Poke(address, object.Data)
	after := sort.Search(len(b.objectBlocks), func(i int) bool { return b.objectBlocks[i].start > address })
	b.objectBlocks = slices.Insert(b.objectBlocks, after, block{span: span{address, size}, object: object, variable: len(b.variables)})
	b.variables = append(b.variables, variable{object.ID, uint64(address), pointer})
	for i := range object.Pointers {
		inner := &object.Pointers[i]
		_, leaf := target.HopAt(inner.Offset)
		if leaf == nil || inner.Offset+leaf.Size > int(size) {
			return 0, false
		}
		value, ok := b.realise(&inner.Value, leaf.Shape)
		if !ok {
			return 0, false
		}
		b.store(address+ir.Address(inner.Offset), leaf, value)
	}
	return uint64(address), true
}

func (b *Bench) load(address ir.Address, leaf *script.Leaf) uint64 {
	if leaf.BitSize == 0 {
		return leaf.Wrap(b.engine.Memory.Peek(address, ir.Address(leaf.Size)))
	}
	var data [8]byte
	b.engine.Memory.Inspect(address, data[:leaf.Span()])
	return leaf.Get(data[:])
}

func (b *Bench) store(address ir.Address, leaf *script.Leaf, value uint64) {
	var data [8]byte
	b.engine.Memory.Inspect(address, data[:leaf.Span()])
	leaf.Put(data[:], value)
	b.engine.Memory.Poke(address, data[:leaf.Span()])
}

// valueAt returns no shape if the place cannot be read.
func (b *Bench) valueAt(place *script.Place) (uint64, *script.Shape) {
	if len(place.Hops) > 0 {
		address, leaf := b.locate(place)
		if leaf == nil {
			return 0, nil
		}
		return b.load(address, leaf), leaf.Shape
	}
	if place.Global != "" {
		if global := b.Global(place.Global); global != nil {
			return uint64(global.Address), global.Pointer
		}
		return 0, nil
	}
	for i := len(b.variables) - 1; i >= 0; i-- {
		if v := &b.variables[i]; v.id == place.Variable {
			return v.value, v.shape
		}
	}
	return 0, nil
}

// locate returns where a place lies in memory, and no leaf if that is nowhere that a test may look.
func (b *Bench) locate(place *script.Place) (ir.Address, *script.Leaf) {
	if len(place.Hops) == 0 {
		return 0, nil
	}
	outer := *place
	outer.Hops = place.Hops[:len(place.Hops)-1]
	pointer, shape := b.valueAt(&outer)
	if shape == nil || !shape.IsPointer() || pointer == 0 {
		return 0, nil
	}
	offset, leaf := shape.Target.At(place.Hops[len(outer.Hops)])
	if leaf == nil || !b.isUsable(ir.Address(pointer), ir.Address(offset+leaf.Span())) {
		return 0, nil
	}
	return ir.Address(pointer) + ir.Address(offset), leaf
}

// blockAt returns the block or the object that an address is in or just past, or nil.
func (b *Bench) blockAt(address ir.Address) *block {
	blocks := b.objectBlocks
	if b.heap.holds(address, 0) {
		blocks = b.blocks
	}
	after := sort.Search(len(blocks), func(i int) bool { return blocks[i].start > address })
	if after > 0 && blocks[after-1].holds(address, 0) {
		return &blocks[after-1]
	}
	return nil
}

// isTransient reports whether an address is in the stack, the heap or an object.
func (a *arena) isTransient(address ir.Address) bool {
	return address >= a.stack.start-memory.PageSize && address < a.objects.end()
}

// isUsable reports whether a test may read a range.
func (b *Bench) isUsable(address, size ir.Address) bool {
	if !b.isTransient(address) {
		return address >= b.nullZone() && b.engine.Memory.Check(address, max(size, 1), memory.Read) == nil
	}
	found := b.blockAt(address)
	return found != nil && !found.freed && found.holds(address, size)
}
