package objfile

import (
	"debug/elf"
	"encoding/binary"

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

func (o *File) readUnwindIndex(index unwindIndex) map[ir.Address]ir.Address {
	functions := make(map[ir.Address]ir.Address, index.len())
	for entry := range index.len() {
		second := entry*unwindEntrySize + 4
		// An entry that cannot unwind may only mark where the function before it ends.
		if binary.LittleEndian.Uint32(index.data[second:]) != cannotUnwind {
			functions[index.function(entry)] = o.languageData(index.relative(second))
		}
	}
	return functions
}

// languageData passes the personality routine and the unwinding instructions of an entry in .ARM.extab.
func (o *File) languageData(entry ir.Address, inTable bool) ir.Address {
	if !inTable {
		return 0
	}
	personality, _ := o.Word(entry)
	instructions, held := o.Word(entry + 4)
	if compactModel := personality>>31 != 0; compactModel || !held {
		return 0
	}
	return entry + 8 + ir.Address(instructions>>24*4)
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
