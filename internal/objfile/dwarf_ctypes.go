package objfile

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/objfile/ctype"
)

// A TypeReader reads the types of functions and variables. It is for one goroutine.
type TypeReader struct {
	debug       *debugInfo
	pointerSize int
	types       map[dwarf.Offset]*ctype.Type
	units       map[*Unit]*unitEntries
}

// unitEntries has a unit's functions and external variables, by their symbols.
type unitEntries struct {
	functions, variables map[string]*dwarf.Entry
}

// A Variable is one that other files can name.
type Variable struct {
	Name, Symbol string
	Type         *ctype.Type
	// File is where it is defined, or else where it is declared.
	File    string
	Defined bool
}

// Types returns a new reader.
func (o *File) Types() *TypeReader {
	return &TypeReader{debug: o.debug(), pointerSize: int(o.PointerSize()), types: map[dwarf.Offset]*ctype.Type{0: {}}, units: map[*Unit]*unitEntries{}}
}

// Function returns the type of the function with a symbol and an address, or nil.
func (r *TypeReader) Function(symbol string, addr ir.Address) *ctype.Type {
	entry := r.unitAt(addr).functions[symbol]
	if entry == nil {
		return nil
	}
	declaration := r.debug.readDeclaration(entry)
	if origin, isCopy := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); isCopy {
		entry = cmp.Or(r.debug.entryAt(origin), entry)
	}
	function := &ctype.Type{Kind: ctype.Function, Name: declaration.name, File: declaration.declared.File, Inner: r.typeAt(declaration.result)}
	r.readParameters(function, entry)
	if !declaration.described && len(function.Members) == 0 && symbol == declaration.name {
		return nil // assembly, -g1, or a definition without a prototype
	}
	return function
}

// Variables returns those that the unit around an address defines or declares, by symbol.
func (r *TypeReader) Variables(addr ir.Address) (variables []Variable) {
	for symbol, entry := range r.unitAt(addr).variables {
		declaration := r.debug.readDeclaration(entry)
		variables = append(variables, Variable{
			Name: declaration.name, Symbol: symbol, Type: r.typeAt(declaration.result),
			File: declaration.declared.File, Defined: entry.Val(dwarf.AttrDeclaration) == nil,
		})
	}
	slices.SortFunc(variables, func(a, b Variable) int { return cmp.Compare(a.Symbol, b.Symbol) })
	return variables
}

func (r *TypeReader) unitAt(addr ir.Address) *unitEntries {
	unit, known := r.debug.spans.Find(addr)
	if !known {
		return &unitEntries{}
	}
	if r.units[unit] == nil {
		r.units[unit] = r.readEntries(unit)
	}
	return r.units[unit]
}

func (r *TypeReader) readEntries(unit *Unit) *unitEntries {
	found := &unitEntries{map[string]*dwarf.Entry{}, map[string]*dwarf.Entry{}}
	unit.walk(func(entry *dwarf.Entry, depth int) {
		isDefinition := entry.Val(dwarf.AttrDeclaration) == nil
		switch {
		case entry.Tag == dwarf.TagSubprogram && isDefinition:
			found.functions[r.debug.readDeclaration(entry).symbol] = entry
		case entry.Tag != dwarf.TagVariable:
		case entry.Val(dwarf.AttrExternal) == true, depth == 1 && entry.Val(dwarf.AttrSpecification) != nil:
			if symbol := r.debug.readDeclaration(entry).symbol; isDefinition || found.variables[symbol] == nil {
				found.variables[symbol] = entry
			}
		}
	})
	return found
}

func (r *TypeReader) typeOf(entry *dwarf.Entry) *ctype.Type {
	offset, _ := entry.Val(dwarf.AttrType).(dwarf.Offset)
	return r.typeAt(offset)
}

var kindsByTag = map[dwarf.Tag]ctype.Kind{
	dwarf.TagPointerType: ctype.Pointer, dwarf.TagReferenceType: ctype.Pointer, dwarf.TagRvalueReferenceType: ctype.Pointer,
	dwarf.TagStructType: ctype.Struct, dwarf.TagClassType: ctype.Struct, dwarf.TagUnionType: ctype.Union,
	dwarf.TagEnumerationType: ctype.Enum, dwarf.TagArrayType: ctype.Array, dwarf.TagSubroutineType: ctype.Function,
	dwarf.TagTypedef: ctype.Typedef, dwarf.TagConstType: ctype.Const,
	dwarf.TagVolatileType: ctype.Volatile, dwarf.TagAtomicType: ctype.Volatile,
}

func (r *TypeReader) typeAt(offset dwarf.Offset) *ctype.Type {
	if known := r.types[offset]; known != nil {
		return known
	}
	t := &ctype.Type{Kind: ctype.Other}
	r.types[offset] = t
	entry := r.debug.entryAt(offset)
	if entry == nil {
		return t
	}
	t.Name, _ = entry.Val(dwarf.AttrName).(string)
	t.File = r.debug.unitHolding(offset).position(entry, dwarf.AttrDeclFile, dwarf.AttrDeclLine, dwarf.AttrDeclColumn).File
	t.Size, t.Alignment = int(numberOf(entry, dwarf.AttrByteSize)), int(numberOf(entry, dwarf.AttrAlignment))
	switch kind, isKnown := kindsByTag[entry.Tag]; {
	case entry.Tag == dwarf.TagBaseType:
		t.Kind = baseKind(entry, t.Size)
	case entry.Tag == dwarf.TagRestrictType:
		r.types[offset] = r.typeOf(entry)
	case isKnown:
		r.complete(t, kind, entry)
	}
	return r.types[offset]
}

func baseKind(entry *dwarf.Entry, size int) ctype.Kind {
	kind := [...]ctype.Kind{ElementOpaque: ctype.Other, ElementUnsigned: ctype.Unsigned, ElementSigned: ctype.Signed, ElementFloat: ctype.Float, ElementBool: ctype.Bool}[kindOf(entry)]
	if size == 0 || size > 8 || kind == ctype.Float && size < 4 {
		return ctype.Other
	}
	return kind
}

// complete reads what a type is made of. A type may be met again meanwhile, by way of a pointer.
func (r *TypeReader) complete(t *ctype.Type, kind ctype.Kind, entry *dwarf.Entry) {
	t.Kind, t.Incomplete, t.Inner = kind, entry.Val(dwarf.AttrDeclaration) == true, r.types[0]
	if kind == ctype.Pointer {
		t.Size, t.IsReference = r.pointerSize, entry.Tag != dwarf.TagPointerType
	}
	t.Inner = r.typeOf(entry)
	switch kind {
	case ctype.Typedef, ctype.Const, ctype.Volatile:
		if holdsItself(t) {
			t.Kind = ctype.Other
		}
	case ctype.Array:
		r.readDimensions(t, entry)
	case ctype.Function:
		r.readParameters(t, entry)
	case ctype.Struct, ctype.Union:
		r.readMembers(t, entry)
	case ctype.Enum:
		for _, child := range r.debug.children(entry) {
			name, _ := child.Val(dwarf.AttrName).(string)
			value, _ := child.Val(dwarf.AttrConstValue).(int64)
			t.Enumerators = append(t.Enumerators, ctype.Enumerator{Name: name, Value: value})
		}
	}
}

// holdsItself is true only of damaged information.
func holdsItself(t *ctype.Type) bool {
	inner := t.Inner
	for range deepestType {
		if !slices.Contains([]ctype.Kind{ctype.Typedef, ctype.Const, ctype.Volatile, ctype.Array}, inner.Kind) {
			return false
		}
		inner = inner.Inner
	}
	return true
}

func (r *TypeReader) readDimensions(array *ctype.Type, entry *dwarf.Entry) {
	const attrGNUVector = dwarf.Attr(0x2107)
	dimensions := r.debug.children(entry)
	if len(dimensions) == 0 || holdsItself(array) || entry.Val(attrGNUVector) != nil {
		array.Kind, array.Size = ctype.Other, int(r.debug.strides(entry, deepestType)[0])
		return
	}
	for i, dimension := range slices.Backward(dimensions) {
		count := int(numberOf(dimension, dwarf.AttrCount))
		if last, bounded := dimension.Val(dwarf.AttrUpperBound).(int64); bounded {
			count = int(uint32(last + 1))
		}
		if array.Count = count; i > 0 {
			array.Inner = &ctype.Type{Kind: ctype.Array, Inner: array.Inner, Count: count}
		}
	}
}

func (r *TypeReader) readParameters(function *ctype.Type, entry *dwarf.Entry) {
	for _, child := range r.debug.children(entry) {
		switch name, _ := child.Val(dwarf.AttrName).(string); child.Tag {
		case dwarf.TagFormalParameter:
			function.Members = append(function.Members, ctype.Field{Name: name, Type: r.typeOf(child)})
		case dwarf.TagUnspecifiedParameters:
			function.Variadic = true
		}
	}
}

func (r *TypeReader) readMembers(t *ctype.Type, entry *dwarf.Entry) {
	const public = 1 // DW_ACCESS_public
	for _, child := range r.debug.children(entry) {
		if name, _ := child.Val(dwarf.AttrName).(string); strings.HasPrefix(name, "~") || child.Val(dwarf.AttrVirtuality) != nil {
			t.HasMethods = true
		}
		if child.Tag != dwarf.TagMember && child.Tag != dwarf.TagInheritance || child.Val(dwarf.AttrDeclaration) != nil {
			continue
		}
		member := ctype.Field{Type: r.typeOf(child), BitSize: int(numberOf(child, dwarf.AttrBitSize))}
		member.Name, _ = child.Val(dwarf.AttrName).(string)
		member.BitOffset = 8*int(numberOf(child, dwarf.AttrDataMemberLoc)) + int(numberOf(child, dwarf.AttrDataBitOffset))
		if fromTop, isOldForm := child.Val(dwarf.AttrBitOffset).(int64); isOldForm {
			storage := cmp.Or(int(numberOf(child, dwarf.AttrByteSize)), member.Type.SizeOf())
			member.BitOffset += 8*storage - int(fromTop) - member.BitSize
		}
		access, stated := child.Val(dwarf.AttrAccessibility).(int64)
		member.Private = stated && access != public || !stated && entry.Tag == dwarf.TagClassType || child.Val(dwarf.AttrArtificial) == true
		if child.Tag == dwarf.TagInheritance {
			member.Name = "base_" + member.Type.Name
		}
		t.Members, t.HasMethods = append(t.Members, member), t.HasMethods || member.Type.Plain().HasMethods
	}
}
