package objfile

import (
	"debug/dwarf"

	"goldrun/internal/ir"
	"goldrun/internal/objfile/ctype"
)

// VariableAt returns the type of the variable that starts at an address, or nil.
func (r *TypeReader) VariableAt(addr ir.Address) *ctype.Type {
	entry := r.debug.object.variables()[addr]
	if entry == nil {
		return nil
	}
	if offset := r.debug.readDeclaration(entry).result; offset != 0 {
		return r.typeAt(offset)
	}
	return nil
}

// Locals returns the types of the parameters and automatic variables in a scope, inlined calls' included.
func (r *TypeReader) Locals(scope *Scope) (types []*ctype.Type) {
	const opAddr, opAddrx, opStackValue = 0x03, 0xa1, 0x9f
	for _, names := range scope.locals {
		for _, name := range names {
			if name.Kind != NamesLocal {
				continue
			}
			location, _ := name.copies[0].Val(dwarf.AttrLocation).([]byte)
			isStatic := len(location) > 0 && (location[0] == opAddr || location[0] == opAddrx) && location[len(location)-1] != opStackValue
			if !isStatic {
				types = append(types, r.typeAt(name.typ))
			}
		}
	}
	return types
}

// Named returns the type that a name stands for, or that of the variable.
func (r *TypeReader) Named(name *Name) *ctype.Type { return r.typeAt(name.typ) }
