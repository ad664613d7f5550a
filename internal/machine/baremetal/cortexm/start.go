package cortexm

import (
	"debug/elf"
	"encoding/binary"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// vectorAlignment is the least that VTOR allows.
const vectorAlignment = 128

// image is a program, and its segments that take up memory.
type image struct {
	object   *program.Object
	segments []objfile.Segment
}

// FindStart looks for the vector table.
func (Chip) FindStart(object *program.Object) core.Start {
	m := image{object, core.Loaded(object)}
	// A boot header or a second-stage loader may come before the table.
	best, bestRank := core.Start{Entry: m.object.Entry | 1}, 0
	for _, segment := range m.segments {
		data := m.object.SegmentData(segment)
		for offset := 0; offset+8 <= len(data); offset += vectorAlignment - int(segment.PhysAddr+ir.Address(offset))%vectorAlignment {
			if rank := m.rankVectors(segment, ir.Address(offset), data[offset:]); rank > bestRank {
				stack, reset := binary.LittleEndian.Uint32(data[offset:]), binary.LittleEndian.Uint32(data[offset+4:])
				best, bestRank = core.Start{Entry: ir.Address(reset), Stack: ir.Address(stack), Vectors: segment.PhysAddr + ir.Address(offset), HasVectors: true}, rank
			}
		}
	}
	return best
}

// rankVectors says how much some bytes look like a vector table: 0 for not at all.
func (m image) rankVectors(segment objfile.Segment, offset ir.Address, data []byte) (rank int) {
	const lowestStack = 0x400
	stack, reset := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
	if stack&1 != 0 && stack&3 != 3 || !m.isThumbCode(ir.Address(reset)) {
		return 0
	}
	address := segment.Addr + offset
	isEntry := ir.Address(reset) == m.object.Entry|1 || m.object.BytesOnly() && m.hasSystemHandlers(data)
	opens := offset == 0 || slices.ContainsFunc(m.object.Sections, func(s objfile.Section) bool { return s.Addr == address })
	plausibleStack := stack >= lowestStack && !m.isThumbCode(ir.Address(stack-4|1))
	handlers := len(data) >= 16 && m.isThumbCode(ir.Address(binary.LittleEndian.Uint32(data[8:]))) && m.isThumbCode(ir.Address(binary.LittleEndian.Uint32(data[12:])))
	lowest := (!m.object.BytesOnly() || address == m.segments[0].Addr) && !slices.ContainsFunc(m.object.Sections, func(s objfile.Section) bool { return s.Size > 0 && s.Addr < address })
	for _, sign := range []bool{isEntry, opens, lowest, plausibleStack, handlers} {
		if sign {
			rank++
		}
	}
	if rank < 3 {
		return 0
	}
	return rank
}

// hasSystemHandlers looks at the vectors of SVCall, PendSV and SysTick.
func (m image) hasSystemHandlers(table []byte) bool {
	return !slices.ContainsFunc([]int{11, 14, 15}, func(exception int) bool {
		return len(table) < 4*exception+4 || !m.isThumbCode(ir.Address(binary.LittleEndian.Uint32(table[4*exception:])))
	})
}

func (m image) isThumbCode(address ir.Address) bool {
	return address&1 != 0 && slices.ContainsFunc(m.segments, func(segment objfile.Segment) bool {
		return segment.Flags&elf.PF_X != 0 && (address-segment.Addr < segment.FileSize || address-segment.PhysAddr < segment.FileSize)
	})
}
