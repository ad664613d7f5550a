package objfile

import (
	"maps"
	"slices"

	"goldrun/internal/ir"
)

// The encodings of a pointer in exception tables, as the Linux Standard Base names them.
const (
	encodedWhole, encodedULEB   = 0x00, 0x01
	encodedUint32, encodedInt32 = 0x03, 0x0b
	encodedUint64, encodedInt64 = 0x04, 0x0c
	encodedFromHere             = 0x10
	omitted                     = 0xff
)

// readUnwinding returns the start of each function that an exception can pass through, with the
// address of its language-specific data or 0.
func (o *File) readUnwinding() map[ir.Address]ir.Address {
	if index := o.unwindIndex(); index.len() > 0 {
		return o.readUnwindIndex(index)
	}
	return o.readFrames()
}

// UnwoundFunctions returns the starts of the functions that an exception can pass through.
func (o *File) UnwoundFunctions() []ir.Address { return slices.Sorted(maps.Keys(o.unwinding())) }

// LandingPads returns, by call site, where the function's C++ handlers and clean-ups start.
func (o *File) LandingPads(function Range) Spans[ir.Address] {
	addr := o.unwinding()[function.Start]
	if addr == 0 {
		return nil
	}
	// This is the language-specific data that gcc and clang share.
	table := cursor{data: o.Bytes(addr)}
	if table.fixed(1) != omitted { // a base for the pads other than the function
		return nil
	}
	if table.fixed(1) != omitted { // the table of types
		table.uleb()
	}
	encoding, size := table.fixed(1), table.uleb()
	table.data = table.data[:min(size, uint64(len(table.data)))]
	number := func() ir.Address { return table.encoded(encoding, o.PointerSize()) }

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

// encoded reads a number by the low half of a pointer's encoding. It overruns at one that no compiler uses.
func (c *cursor) encoded(encoding uint64, pointerSize ir.Address) ir.Address {
	switch encoding % encodedFromHere {
	case encodedWhole:
		return c.address(pointerSize)
	case encodedULEB:
		return ir.Address(c.uleb())
	case encodedUint32:
		return c.address(4)
	case encodedInt32:
		return ir.Address(int32(c.fixed(4)))
	case encodedUint64, encodedInt64:
		return c.address(8)
	}
	c.data, c.overrun = nil, true
	return 0
}
