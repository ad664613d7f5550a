package objfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"

	"goldrun/internal/ir"
)

// IsConstant reports whether the program never changes what is at an address, once it has been loaded.
func (o *File) IsConstant(addr ir.Address) bool {
	if len(o.Bytes(addr)) == 0 {
		return false
	}
	for _, section := range o.Sections {
		if section.Range().Contains(addr) && section.Flags&elf.SHF_TLS == 0 {
			return section.Flags&elf.SHF_WRITE == 0 || section.Name == ".got"
		}
	}
	return len(o.Sections) == 0 && !o.Writable(addr)
}

// ConstantAt is Number for what IsConstant, as the loader leaves it. It fails for a pointer into another object.
func (o *File) ConstantAt(addr ir.Address, size int) (uint64, bool) {
	pointer := addr &^ (o.PointerSize() - 1)
	if _, isImport := o.Imports()[pointer]; isImport {
		return 0, false
	}
	if !o.IsRelocated(pointer) {
		return o.Number(addr, size)
	}
	target := o.PointerAt(addr)
	return uint64(target), addr == pointer && ir.Address(size) == o.PointerSize() && target != 0
}

// HoldsPointer reports whether any word that the program loads is a pointer, or the loader makes it one.
func (o *File) HoldsPointer(pointer ir.Address) bool {
	spelled := binary.LittleEndian.AppendUint64(nil, uint64(pointer))[:o.PointerSize()]
	for _, section := range o.Sections {
		data := o.Bytes(section.Addr)
		isTable := section.Type == elf.SHT_PROGBITS || section.Type == elf.SHT_INIT_ARRAY || section.Type == elf.SHT_FINI_ARRAY || section.Type == elf.SHT_PREINIT_ARRAY
		step := 1
		if section.Flags&elf.SHF_EXECINSTR != 0 { // where most bytes are no data, and a pointer is aligned
			step = 4
		}
		for i := 0; isTable && i < min(len(data), int(section.Size)); i += step {
			if bytes.HasPrefix(data[i:], spelled) {
				return true
			}
		}
	}
	for _, r := range o.relocations() {
		if r.addend == pointer {
			return true
		}
	}
	return len(o.Sections) == 0 || o.Entry == pointer
}
