package objfile

import (
	"cmp"
	"debug/dwarf"
	"maps"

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
			location, _ := name.copies[0].entry.Val(dwarf.AttrLocation).([]byte)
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

// IsStaticAt reports whether debug information shows that no other unit can name the function at an address.
func (o *File) IsStaticAt(addr ir.Address) bool {
	body := o.subprogramAt(addr)
	if body == nil {
		return false
	}
	for entry, depth := o.debug().entryAt(body.offset), 0; entry != nil && depth < deepestType; depth++ {
		origin, isCopy := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if isExternal := entry.Val(dwarf.AttrExternal) == true; isExternal || !isCopy {
			return !isExternal
		}
		entry = o.debug().entryAt(origin)
	}
	return false
}

// FrameVariables returns the types of a scope's variables that stay at one place in the frame, by its distance from
// the first stack pointer. It leaves out those that share theirs, as gcc has large ones do.
func (r *TypeReader) FrameVariables(scope *Scope) map[int64]*ctype.Type {
	types, counts := map[int64]*ctype.Type{}, map[int64]int{}
	for _, names := range scope.locals {
		for _, name := range names {
			for _, at := range name.Locations() {
				if name.Kind == NamesLocal && at.Base == FromStack && at.InMemory {
					types[at.Offset] = r.typeAt(name.typ)
					counts[at.Offset]++
				}
			}
		}
	}
	shared := map[int64]bool{}
	for offset, t := range types {
		for other := range types {
			if overlaps := offset < other && other < offset+int64(t.SizeOf()); overlaps || counts[offset] > 1 {
				shared[offset], shared[other] = true, true
			}
		}
	}
	maps.DeleteFunc(types, func(offset int64, _ *ctype.Type) bool { return shared[offset] })
	return types
}
