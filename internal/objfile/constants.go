package objfile

import (
	"debug/elf"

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
	if _, isImport := o.Imports()[uint32(pointer)]; isImport {
		return 0, false
	}
	if !o.IsRelocated(pointer) {
		return o.Number(addr, size)
	}
	target := o.PointerAt(addr)
	return uint64(target), addr == pointer && ir.Address(size) == o.PointerSize() && target != 0
}
