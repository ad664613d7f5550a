package objfile

import (
	"debug/elf"
	"slices"

	"goldrun/internal/ir"
)

// The linkers of IAR and Keil describe RAM by sections alone. Keil's also makes one writable segment of
// the code and the first values of the variables. This file gives their programs the segments that GNU ld would.

// giveSectionsSegments changes nothing where every section lies in a segment.
func (o *File) giveSectionsSegments() {
	var added []Segment
	for i := range o.Sections {
		section := &o.Sections[i]
		holder := o.segmentHolding(section)
		inPlace := holder != nil && section.Addr-holder.Addr == section.Offset-holder.Offset
		if inPlace || holder == nil && o.hasMemoryFor(section) {
			continue
		}
		own := Segment{Type: elf.PT_LOAD, Flags: segmentFlags(section.Flags), Addr: section.Addr, PhysAddr: section.Addr, MemSize: section.Size}
		if size := o.unpackedSize(section); holder != nil && size > section.Size {
			section.Type, section.Size, own.MemSize = elf.SHT_NOBITS, size, size
		} else if holder != nil {
			own.Offset, own.FileSize, own.PhysAddr = section.Offset, section.Size, holder.PhysAddr+section.Offset-holder.Offset
		}
		added = append(added, own)
	}
	if added == nil {
		return
	}
	for i := range o.Segments {
		segment := &o.Segments[i]
		holdsVariables := slices.ContainsFunc(o.Sections, func(s Section) bool {
			return s.Flags&elf.SHF_WRITE != 0 && s.Addr-segment.Addr < segment.MemSize
		})
		if segment.Type == elf.PT_LOAD && !holdsVariables {
			segment.Flags, segment.MemSize = segment.Flags&^elf.PF_W, segment.FileSize
		}
	}
	o.Segments = append(o.Segments, added...)
}

// segmentHolding returns the segment that has a section's bytes of the file, or nil.
func (o *File) segmentHolding(section *Section) *Segment {
	for i := range o.Segments {
		s := &o.Segments[i]
		within := section.Offset >= s.Offset && uint64(section.Offset-s.Offset)+uint64(section.Size) <= uint64(s.FileSize)
		if s.Type == elf.PT_LOAD && section.Type != elf.SHT_NOBITS && within {
			return s
		}
	}
	return nil
}

func (o *File) hasMemoryFor(section *Section) bool {
	return slices.ContainsFunc(o.Segments, func(s Segment) bool { return s.Type == elf.PT_LOAD && section.Addr-s.Addr < s.MemSize })
}

func segmentFlags(section elf.SectionFlag) elf.ProgFlag {
	flags := elf.PF_R
	if section&elf.SHF_WRITE != 0 {
		flags |= elf.PF_W
	}
	if section&elf.SHF_EXECINSTR != 0 {
		flags |= elf.PF_X
	}
	return flags
}

// unpackedSize sees through a section that Keil's linker has compressed: its size is then that of the
// packed bytes, and its symbols reach further.
func (o *File) unpackedSize(section *Section) ir.Address {
	size := uint64(section.Size)
	symbols, _ := guarded(o.file.Symbols)
	for _, symbol := range symbols {
		if int(symbol.Section) >= len(o.file.Sections) || symbol.Size == 0 || symbol.Value < uint64(section.Addr) {
			continue
		}
		start := symbol.Value
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			start &^= 1
		}
		own := o.file.Sections[symbol.Section]
		if own.Addr == uint64(section.Addr) && own.Type == section.Type && start+symbol.Size < addressSpace {
			size = max(size, start+symbol.Size-own.Addr)
		}
	}
	return ir.Address(size)
}
