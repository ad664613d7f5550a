package objfile

import (
	"debug/elf"
	"iter"
	"maps"

	"goldrun/internal/ir"
)

// A relocation is a pointer that the loader fills in.
type relocation struct {
	kind   uint32
	symbol ir.Address // its index
	addend ir.Address
}

// relocationKinds has the numbers that matter here. A machine whose programs are never dynamic has none.
var relocationKinds = map[elf.Machine]struct{ global, chosen uint32 }{
	elf.EM_ARM:     {uint32(elf.R_ARM_GLOB_DAT), uint32(elf.R_ARM_IRELATIVE)},
	elf.EM_AARCH64: {uint32(elf.R_AARCH64_GLOB_DAT), uint32(elf.R_AARCH64_IRELATIVE)},
}

// Imports names the slots that hold the addresses of functions in other files.
func (o *File) Imports() map[ir.Address]string { return o.imports() }

// IsRelocated reports whether the loader fills in the pointer at addr.
func (o *File) IsRelocated(addr ir.Address) bool { return o.relocations()[addr].kind != 0 }

// PointerAt returns the link-time address that a pointer will hold, or 0 if that is in another object.
func (o *File) PointerAt(addr ir.Address) ir.Address {
	r := o.relocations()[addr]
	switch r.kind {
	case 0:
		return o.pointerInFile(addr)
	case relocationKinds[o.file.Machine].global:
		return o.pointerInFile(o.dynamicSymbol(r) + o.PointerSize()) // st_value, in both classes
	}
	return r.addend
}

func (o *File) pointerInFile(addr ir.Address) ir.Address {
	value, _ := o.Number(addr, int(o.PointerSize()))
	return ir.Address(value)
}

func (o *File) dynamicSymbol(r relocation) ir.Address {
	return o.dynamicValue(elf.DT_SYMTAB) + r.symbol*o.dynamicValue(elf.DT_SYMENT)
}

// readImports names the slots that the dynamic loader fills with the addresses of functions.
func (o *File) readImports() map[ir.Address]string {
	imports, names := map[ir.Address]string{}, o.dynamicValue(elf.DT_STRTAB)
	hasAddends := elf.DynTag(o.dynamicValue(elf.DT_PLTREL)) == elf.DT_RELA
	for slot, r := range o.relocationsIn(o.dynamicTable(elf.DT_JMPREL, elf.DT_PLTRELSZ), hasAddends) {
		if name, ok := o.Word(o.dynamicSymbol(r)); ok {
			imports[slot] = o.Text(names + ir.Address(name))
		}
	}
	// Where a function such as memcpy is chosen at start-up, its slot holds the chooser, which has its name.
	for _, section := range o.file.Sections {
		if section.Type != elf.SHT_REL && section.Type != elf.SHT_RELA || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		for slot, r := range o.relocationsIn(sectionData(section), section.Type == elf.SHT_RELA) {
			if r.kind != 0 && r.kind == relocationKinds[o.file.Machine].chosen {
				symbol, _ := o.SymbolAt(r.addend &^ 1)
				imports[slot] = symbol.Name
			}
		}
	}
	return imports
}

// readRelocations returns those of data, by address.
func (o *File) readRelocations() map[ir.Address]relocation {
	relocations := maps.Collect(o.relocationsIn(o.dynamicTable(elf.DT_REL, elf.DT_RELSZ), false))
	maps.Insert(relocations, o.relocationsIn(o.dynamicTable(elf.DT_RELA, elf.DT_RELASZ), true))
	return relocations
}

func (o *File) dynamicTable(start, size elf.DynTag) []byte {
	table := o.Bytes(o.dynamicValue(start))
	return table[:min(ir.Address(len(table)), o.dynamicValue(size))]
}

// relocationsIn reads a table. Where that has no addends, each is in the place to be filled in.
func (o *File) relocationsIn(table []byte, hasAddends bool) iter.Seq2[ir.Address, relocation] {
	return func(yield func(ir.Address, relocation) bool) {
		size, kindBits := o.PointerSize(), 8
		if size == 8 {
			kindBits = 32
		}
		for c := (cursor{data: table}); len(c.data) > 0; {
			slot, info := c.address(size), c.address(size)
			r := relocation{kind: uint32(info % (1 << kindBits)), symbol: info >> kindBits, addend: o.pointerInFile(slot)}
			if hasAddends {
				r.addend = c.address(size)
			}
			if c.overrun || !yield(slot, r) {
				return
			}
		}
	}
}
