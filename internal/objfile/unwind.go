package objfile

import (
	"debug/elf"
	"encoding/binary"
	"sort"

	"goldrun/internal/ir"
)

// This file reads the tables of the "Exception Handling ABI for the Arm Architecture".

const unwindEntrySize, cannotUnwind = 8, 1

// An unwindIndex is .ARM.exidx: pairs of a function's start and its unwinding data, by address.
type unwindIndex struct {
	addr ir.Address
	data []byte
}

func (o *File) unwindIndex() unwindIndex {
	for _, segment := range o.Segments {
		if segment.Type == elf.PT_ARM_EXIDX {
			return unwindIndex{segment.Addr, o.SegmentData(segment)}
		}
	}
	return unwindIndex{}
}

// UnwoundFunctions returns the starts of the functions that an exception can pass through.
func (o *File) UnwoundFunctions() (starts []ir.Address) {
	index := o.unwindIndex()
	for entry := range index.len() {
		// An entry that cannot unwind may only mark where the function before it ends.
		if binary.LittleEndian.Uint32(index.data[entry*unwindEntrySize+4:]) != cannotUnwind {
			starts = append(starts, index.function(entry))
		}
	}
	return starts
}

func (x unwindIndex) len() int { return len(x.data) / unwindEntrySize }

// relative reads the 31-bit offset at a byte of the index, and reports whether the word is one.
func (x unwindIndex) relative(at int) (addr ir.Address, ok bool) {
	word := binary.LittleEndian.Uint32(x.data[at:])
	return x.addr + ir.Address(at) + ir.Address(int32(word<<1)>>1), word>>31 == 0 && word != cannotUnwind
}

func (x unwindIndex) function(entry int) ir.Address {
	addr, _ := x.relative(entry * unwindEntrySize)
	return addr &^ 1
}

// LandingPads returns, by call site, where the function's C++ handlers and clean-ups start.
func (o *File) LandingPads(function Range) Spans[ir.Address] {
	index := o.unwindIndex()
	entry := sort.Search(index.len(), func(i int) bool { return index.function(i) >= function.Start })
	if entry == index.len() || index.function(entry) != function.Start {
		return nil
	}
	addr, ok := index.relative(entry*unwindEntrySize + 4)
	table := cursor{data: o.Bytes(addr)}
	if compactModel := table.fixed(4)>>31 != 0; !ok || compactModel {
		return nil
	}
	table.skip(table.fixed(4) >> 24 * 4) // the unwinding instructions

	// What follows is the language-specific data that gcc and clang share.
	const omitted, uleb128, udata4, sdata4 = 0xff, 0x01, 0x03, 0x0b
	if table.fixed(1) != omitted { // a base for the pads other than the function
		return nil
	}
	if table.fixed(1) != omitted { // the table of types
		table.uleb()
	}
	number := func() ir.Address { return ir.Address(table.uleb()) }
	switch table.fixed(1) {
	case uleb128:
	case udata4, sdata4:
		number = func() ir.Address { return ir.Address(table.fixed(4)) }
	default:
		return nil
	}
	size := table.uleb()
	table.data = table.data[:min(size, uint64(len(table.data)))]

	var pads Spans[ir.Address]
	for len(table.data) > 0 {
		start, length, pad := function.Start+number(), number(), number()&^1
		table.uleb() // the action
		if table.overrun || pad != 0 && !function.Contains(function.Start+pad) {
			break
		}
		if pad != 0 {
			pads = append(pads, Span[ir.Address]{Range{start, start + length}, function.Start + pad})
		}
	}
	pads.sort()
	return pads
}
