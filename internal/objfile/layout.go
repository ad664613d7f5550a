package objfile

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// addressSpace bounds where a file is linked. A 64-bit one has far more room once it is loaded.
const addressSpace = 1 << 32

func fitsBelow(limit, start, size uint64) bool { return start <= limit && size <= limit-start }

func (o *File) readSegments() error {
	loadable := false
	for _, header := range o.file.Progs {
		segment := Segment{
			Type: header.Type, Flags: header.Flags, Offset: ir.Address(header.Off),
			Addr: ir.Address(header.Vaddr), PhysAddr: ir.Address(header.Paddr),
			FileSize: ir.Address(header.Filesz), MemSize: ir.Address(header.Memsz),
		}
		switch segment.Type {
		case elf.PT_LOAD:
			switch end := header.Off + header.Filesz; {
			case header.Filesz == 0:
				segment.Offset = min(segment.Offset, ir.Address(len(o.Data)))
			case !fitsBelow(uint64(len(o.Data)), header.Off, header.Filesz):
				return truncated("segment", end, o.Data)
			case header.Filesz > header.Memsz:
				return damaged("the segment at %#x is larger in the file than in memory", header.Vaddr)
			}
			if o.file.Class == elf.ELFCLASS64 && header.Vaddr >= addressSpace {
				return fmt.Errorf("is linked at %#x, and goldrun loads what is linked below 4 GiB; link it with -pie or -static-pie", header.Vaddr)
			}
			if !fitsBelow(addressSpace, header.Vaddr, header.Memsz) || !fitsBelow(addressSpace, header.Paddr, header.Filesz) {
				return damaged("the segment at %#x has %d bytes, which pass the end of memory", header.Vaddr, header.Memsz)
			}
			loadable = true
		case elf.PT_INTERP:
			o.Interpreter = cString(o.SegmentData(segment))
		}
		o.Segments = append(o.Segments, segment)
	}
	if !loadable {
		return damaged("it has nothing to load")
	}
	return nil
}

func (o *File) readSections() error {
	for _, s := range o.file.Sections {
		threadLocalZeros := s.Flags&elf.SHF_TLS != 0 && s.Type == elf.SHT_NOBITS // takes no addresses
		if s.Flags&elf.SHF_ALLOC == 0 || s.Size == 0 || threadLocalZeros || !fitsBelow(addressSpace-1, s.Addr, s.Size) {
			continue
		}
		if s.Name == ".text" && s.Type == elf.SHT_NOBITS {
			return errors.New("holds debug information but no code; give the program itself, and this file with --debug-file")
		}
		o.Sections = append(o.Sections, Section{
			Name: s.Name, Type: s.Type, Flags: s.Flags, Addr: ir.Address(s.Addr), Size: ir.Address(s.Size), Offset: ir.Address(s.Offset),
		})
	}
	slices.SortStableFunc(o.Sections, func(a, b Section) int { return cmp.Compare(a.Addr, b.Addr) })
	return nil
}

// dynamicValues returns the values of one tag. It reads the segment, as the section table may be gone.
func (o *File) dynamicValues(tag elf.DynTag) []ir.Address {
	var values []ir.Address
	for table := (cursor{data: o.segmentOfType(elf.PT_DYNAMIC)}); ; {
		found, value := elf.DynTag(table.address(o.PointerSize())), table.address(o.PointerSize())
		switch {
		case found == elf.DT_NULL || table.overrun:
			return values
		case found == tag:
			values = append(values, value)
		}
	}
}

func (o *File) dynamicValue(tag elf.DynTag) ir.Address {
	if values := o.dynamicValues(tag); len(values) > 0 {
		return values[0]
	}
	return 0
}

func (o *File) segmentOfType(kind elf.ProgType) []byte {
	for _, segment := range o.Segments {
		if segment.Type == kind {
			return o.SegmentData(segment)
		}
	}
	return nil
}

func (o *File) readDynamic() {
	names := o.dynamicValue(elf.DT_STRTAB)
	for _, offset := range o.dynamicValues(elf.DT_NEEDED) {
		o.Needed = append(o.Needed, cString(o.Bytes(names+offset)))
	}
	for _, offset := range o.dynamicValues(elf.DT_SONAME) {
		o.SOName = cString(o.Bytes(names + offset))
	}
}

// cString returns the text before the first NUL, cut at the length of the longest path.
func cString(data []byte) string {
	text, _, _ := bytes.Cut(data[:min(len(data), 4096)], []byte{0})
	return string(text)
}

const (
	noteABITag    = 1
	noteBuildID   = 3
	noteGoBuildID = 4
)

// note returns the contents of the first ELF note of that owner and kind.
func (o *File) note(owner string, kind uint32) []byte {
	for _, segment := range o.Segments {
		if segment.Type == elf.PT_NOTE {
			if contents := findNote(o.SegmentData(segment), owner, kind); contents != nil {
				return contents
			}
		}
	}
	return sectionNote(o.file, owner, kind)
}

func sectionNote(file *elf.File, owner string, kind uint32) []byte {
	for _, section := range file.Sections {
		if section.Type == elf.SHT_NOTE {
			if contents := findNote(sectionData(section), owner, kind); contents != nil {
				return contents
			}
		}
	}
	return nil
}

func findNote(notes []byte, owner string, kind uint32) []byte {
	const headerSize = 12
	padded := func(size uint64) uint64 { return (size + 3) &^ 3 }
	for len(notes) >= headerSize {
		start := headerSize + padded(uint64(binary.LittleEndian.Uint32(notes)))
		end := start + uint64(binary.LittleEndian.Uint32(notes[4:]))
		if end > uint64(len(notes)) {
			break
		}
		if binary.LittleEndian.Uint32(notes[8:]) == kind && cString(notes[headerSize:start]) == owner {
			return notes[start:end]
		}
		notes = notes[min(padded(end), uint64(len(notes))):]
	}
	return nil
}

// checkUnpackedSizes keeps a small file from filling the memory. Its error is a predicate.
func checkUnpackedSizes(file *elf.File) error {
	for _, section := range file.Sections {
		section.Open() // only this reads the size of a .zdebug section
		if section.Size != section.FileSize && section.Size > MaxFileSize {
			return fmt.Errorf("has a section %q of %d MiB once unpacked, and the limit is %d MiB; remove it with strip --strip-debug",
				section.Name, section.Size>>20, MaxFileSize>>20)
		}
	}
	return nil
}

func sectionData(section *elf.Section) []byte {
	if section != nil && section.Size > MaxFileSize {
		return nil
	}
	return isa.SectionData(section)
}
