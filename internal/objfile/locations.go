package objfile

import (
	"debug/dwarf"
	"math"

	"goldrun/internal/ir"
)

// A Location says where a variable is while the code of a range runs. Compilers also give empty ranges,
// for a value that lasts between two statements with no instruction between them.
type Location struct {
	Range
	Base LocationBase
	// Register is DWARF's number of it.
	Register int
	// Offset is added to the base.
	Offset int64
	// InMemory says that the sum is the variable's address. Otherwise it is its value.
	InMemory bool
}

// LocationBase is what a location counts from.
type LocationBase uint8

// The bases.
const (
	FromZero LocationBase = iota
	FromRegister
	// FromStack is the stack pointer as it was on entry to the function.
	FromStack
)

var everywhere = Range{0, math.MaxUint64}

// locationsOf reads those of a variable that are simple. frame is its function's frame base, if it has one.
func (u *Unit) locationsOf(entry *dwarf.Entry, frame *Location) (found []Location) {
	add := func(during Range, expression []byte) {
		if location, ok := u.readLocation(&cursor{data: expression}, frame); ok {
			location.Range = Range{during.Start &^ 1, during.End &^ 1}
			found = append(found, location)
		}
	}
	if value, ok := entry.Val(dwarf.AttrConstValue).(int64); ok {
		return []Location{{Range: everywhere, Offset: value}}
	}
	switch value := entry.Val(dwarf.AttrLocation).(type) {
	case []byte:
		add(everywhere, value)
	case int64:
		if u.hasOldLists() {
			u.readOldList(uint64(value), add)
		} else {
			u.readList(uint64(value), add)
		}
	case uint64: // an index
		base, _ := u.entry.Val(dwarf.AttrLoclistsBase).(int64)
		offsets := cursor{data: u.debug.locationLists()}
		offsets.skip(uint64(base) + 4*value)
		u.readList(uint64(base)+offsets.fixed(4), add)
	}
	return found
}

// hasOldLists reports whether the unit is from before DWARF 5. A program may have both kinds, and a line table tells its version.
func (u *Unit) hasOldLists() bool {
	offset, _ := u.entry.Val(dwarf.AttrStmtList).(int64)
	header := cursor{data: u.debug.line}
	header.skip(uint64(offset) + 4)
	return len(u.debug.locationLists()) == 0 || len(u.debug.oldLocationLists()) > 0 && header.fixed(2) < 5
}

func (u *Unit) baseAddress() ir.Address {
	low, _ := u.entry.Val(dwarf.AttrLowpc).(uint64)
	return ir.Address(low)
}

func (u *Unit) indexedAddress(index uint64) ir.Address {
	base, _ := u.entry.Val(dwarf.AttrAddrBase).(int64)
	table, size := cursor{data: u.debug.addresses}, u.debug.object.PointerSize()
	table.skip(uint64(base) + uint64(size)*index)
	return table.address(size)
}

func (c *cursor) block(size uint64) []byte {
	data := c.data[:min(size, uint64(len(c.data)))]
	c.skip(size)
	return data
}

func (c *cursor) sleb() int64 {
	before := len(c.data)
	value := c.uleb()
	unused := max(64-7*(before-len(c.data)), 0)
	return int64(value<<unused) >> unused
}

func (u *Unit) readOldList(offset uint64, add func(Range, []byte)) {
	list, size, base := cursor{data: u.debug.oldLocationLists()}, u.debug.object.PointerSize(), u.baseAddress()
	for list.skip(offset); !list.overrun; {
		switch start, end := list.address(size), list.address(size); {
		case start == 0 && end == 0:
			return
		case start == math.MaxUint64>>(64-8*size):
			base = end
		default:
			add(Range{base + start, base + end}, list.block(list.fixed(2)))
		}
	}
}

func (u *Unit) readList(offset uint64, add func(Range, []byte)) {
	const baseIndex, startEndIndex, startIndexLength, offsetPair, baseAddress, startEnd, startLength = 1, 2, 3, 4, 6, 7, 8 // DW_LLE_*
	list, size, base := cursor{data: u.debug.locationLists()}, u.debug.object.PointerSize(), u.baseAddress()
	for list.skip(offset); !list.overrun; {
		var during Range
		switch list.fixed(1) {
		case baseIndex:
			base = u.indexedAddress(list.uleb())
			continue
		case baseAddress:
			base = list.address(size)
			continue
		case startEndIndex:
			during = Range{u.indexedAddress(list.uleb()), u.indexedAddress(list.uleb())}
		case startIndexLength:
			during.Start = u.indexedAddress(list.uleb())
			during.End = during.Start + ir.Address(list.uleb())
		case offsetPair:
			during = Range{base + ir.Address(list.uleb()), base + ir.Address(list.uleb())}
		case startEnd:
			during = Range{list.address(size), list.address(size)}
		case startLength:
			during.Start = list.address(size)
			during.End = during.Start + ir.Address(list.uleb())
		default:
			return
		}
		add(during, list.block(list.uleb()))
	}
}

// The operations of DWARF's expressions.
const (
	opAddress, opFirstFixed, opLastFixed, opUnsigned, opSigned = 0x03, 0x08, 0x0f, 0x10, 0x11
	opLiteral, opRegister, opBasedRegister, opRegisterX        = 0x30, 0x50, 0x70, 0x90
	opFrame, opPiece, opCallFrame, opValue, opAddressIndex     = 0x91, 0x93, 0x9c, 0x9f, 0xa1
)

// readLocation takes a variable in several pieces for its first.
func (u *Unit) readLocation(c *cursor, frame *Location) (l Location, ok bool) {
	l.InMemory = true
	switch op := int(c.fixed(1)); {
	case op == opAddress:
		l.Offset = int64(c.address(u.debug.object.PointerSize()))
	case op == opAddressIndex:
		l.Offset = int64(u.indexedAddress(c.uleb()))
	case opFirstFixed <= op && op <= opLastFixed:
		size := 1 << ((op - opFirstFixed) / 2)
		if l.Offset = int64(c.fixed(size)); op&1 != 0 {
			l.Offset = l.Offset << (64 - 8*size) >> (64 - 8*size)
		}
	case op == opUnsigned:
		l.Offset = int64(c.uleb())
	case op == opSigned:
		l.Offset = c.sleb()
	case opLiteral <= op && op < opRegister:
		l.Offset = int64(op - opLiteral)
	case opRegister <= op && op < opBasedRegister:
		l = Location{Base: FromRegister, Register: op - opRegister}
	case op == opRegisterX:
		l = Location{Base: FromRegister, Register: int(c.uleb())}
	case opBasedRegister <= op && op < opRegisterX:
		l.Base, l.Register, l.Offset = FromRegister, op-opBasedRegister, c.sleb()
	case op == opFrame && frame != nil:
		l.Base, l.Register, l.Offset = frame.Base, frame.Register, frame.Offset+c.sleb()
	case op == opCallFrame:
		l.Base = FromStack
	default:
		return l, false
	}
	if len(c.data) > 0 && c.data[0] == opValue {
		l.InMemory = false
		c.skip(1)
	}
	return l, !c.overrun && (len(c.data) == 0 || c.data[0] == opPiece)
}
