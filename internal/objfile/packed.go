package objfile

import (
	"debug/elf"
	"slices"

	"goldrun/internal/ir"
)

// flagUnpacked marks the segments of WithUnpacked. It is one of the flags left to operating systems.
const flagUnpacked elf.ProgFlag = 1 << 20

// PackedCode returns the stretches of RAM with functions whose bytes the file has in no known place.
// The linkers of IAR and Keil compress them, for start-up code to unpack.
func (o *File) PackedCode() (stretches []Range) {
	for _, section := range o.Sections {
		if section.Type != elf.SHT_NOBITS || !o.BareMetal {
			continue
		}
		code := Range{section.Range().End, section.Addr}
		for _, symbol := range o.Symbols() {
			if symbol.Kind == SymbolFunction && symbol.Size > 0 && section.Range().Contains(symbol.Addr) {
				code = Range{min(code.Start, symbol.Addr), max(code.End, symbol.Addr+min(symbol.Size, section.Range().End-symbol.Addr))}
			}
		}
		if code.Start < code.End {
			stretches = append(stretches, code)
		}
	}
	return stretches
}

// WithUnpacked returns a copy of o that knows the bytes of its PackedCode.
func (o *File) WithUnpacked(code []Load) *File {
	with, file := *o, *o.file
	with.file, file.Sections = &file, slices.Clone(file.Sections)
	with.Data, with.Segments, with.Sections = slices.Clip(o.Data), slices.Clip(o.Segments), slices.Clone(o.Sections)
	for _, load := range code {
		size := ir.Address(len(load.Data))
		with.Segments = append(with.Segments, Segment{
			Type: elf.PT_LOAD, Flags: elf.PF_R | elf.PF_W | elf.PF_X | flagUnpacked,
			Offset: ir.Address(len(with.Data)), Addr: load.Addr, PhysAddr: load.Addr, FileSize: size, MemSize: size,
		})
		with.Data = append(with.Data, load.Data...)
		for i, section := range with.Sections {
			if section.Range().Contains(load.Addr) {
				with.Sections[i].Flags |= elf.SHF_EXECINSTR
			}
		}
		for i, section := range file.Sections { // so that its mapping symbols count
			if section.Flags&elf.SHF_ALLOC != 0 && section.Addr <= uint64(load.Addr) && uint64(load.Addr) < section.Addr+section.Size {
				file.Sections[i] = new(*section)
				file.Sections[i].Flags |= elf.SHF_EXECINSTR
			}
		}
	}
	with.resetCaches()
	return &with
}

// IsUnpacked reports whether the byte at addr is known only from WithUnpacked, and so cannot be patched.
func (o *File) IsUnpacked(addr ir.Address) bool {
	segment := o.loadedAt(addr)
	return segment != nil && segment.Flags&flagUnpacked != 0
}
