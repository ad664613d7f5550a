package objfile

import (
	"debug/elf"
	"encoding/binary"

	"goldrun/internal/ir"
)

// Imports names the slots that hold the addresses of functions in other files.
func (o *File) Imports() map[uint32]string { return o.imports() }

// IsRelocated reports whether the loader fills in the word at addr.
func (o *File) IsRelocated(addr ir.Address) bool { return o.relocations()[addr] != 0 }

// readImports names the slots that the dynamic loader fills with the addresses of functions.
func (o *File) readImports() map[uint32]string {
	const relocationSize, symbolSize = 8, 16
	imports := map[uint32]string{}
	symbols, names := o.dynamicValue(elf.DT_SYMTAB), o.dynamicValue(elf.DT_STRTAB)
	table := o.Bytes(o.dynamicValue(elf.DT_JMPREL))
	table = table[:min(uint64(len(table)), uint64(o.dynamicValue(elf.DT_PLTRELSZ)))]
	for ; len(table) >= relocationSize; table = table[relocationSize:] {
		slot, info := binary.LittleEndian.Uint32(table), binary.LittleEndian.Uint32(table[4:])
		if name, ok := o.Word(symbols + ir.Address(elf.R_SYM32(info)*symbolSize)); ok {
			imports[slot] = cString(o.Bytes(names + ir.Address(name)))
		}
	}
	// Where a function such as memcpy is chosen at start-up, its slot holds the chooser, which has its name.
	for _, section := range o.file.Sections {
		if section.Type != elf.SHT_REL || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		for table = sectionData(section); len(table) >= relocationSize; table = table[relocationSize:] {
			if slot := binary.LittleEndian.Uint32(table); elf.R_ARM(table[4]) == elf.R_ARM_IRELATIVE {
				chooser, _ := o.Word(ir.Address(slot))
				symbol, _ := o.SymbolAt(ir.Address(chooser &^ 1))
				imports[slot] = symbol.Name
			}
		}
	}
	return imports
}

// PointerAt returns the link-time address that a word will point to, or 0 if that is in another object.
func (o *File) PointerAt(addr ir.Address) uint32 {
	const symbolSize, valueOffset = 16, 4
	value, _ := o.Word(addr)
	if info := o.relocations()[addr]; elf.R_ARM(elf.R_TYPE32(info)) == elf.R_ARM_GLOB_DAT {
		value, _ = o.Word(o.dynamicValue(elf.DT_SYMTAB) + ir.Address(elf.R_SYM32(info)*symbolSize) + valueOffset)
	}
	return value
}

// readRelocations returns the r_info of each word of data that the loader fills in.
func (o *File) readRelocations() map[ir.Address]uint32 {
	const relocationSize = 8
	relocations := map[ir.Address]uint32{}
	table := o.Bytes(o.dynamicValue(elf.DT_REL))
	table = table[:min(uint64(len(table)), uint64(o.dynamicValue(elf.DT_RELSZ)))]
	for ; len(table) >= relocationSize; table = table[relocationSize:] {
		relocations[ir.Address(binary.LittleEndian.Uint32(table))] = binary.LittleEndian.Uint32(table[4:])
	}
	return relocations
}
