package objfile

import (
	"debug/dwarf"
	"strings"
)

// A Type is one of the source's, without its qualifiers and other names. It does not change.
type Type struct {
	Kind TypeKind
	// Size is 0 if it is not known.
	Size uint64
	// IsReference is set for a pointer that the source follows without saying so.
	IsReference bool

	debug   *debugInfo
	entry   *dwarf.Entry
	element *Type // unless entry gives it
}

// TypeKind says how a type's bytes are read.
type TypeKind uint8

// The kinds of type.
const (
	TypeVoid TypeKind = iota
	TypeSigned
	TypeUnsigned
	TypeBool
	TypeFloat
	TypePointer
	TypeArray
	TypeRecord
)

// PointerTo returns the type of a pointer to another, which may be nil.
func (o *File) PointerTo(element *Type) *Type {
	return &Type{Kind: TypePointer, Size: uint64(o.PointerSize()), element: element}
}

// Is reports whether a type is known, and of one of some kinds.
func (t *Type) Is(kinds ...TypeKind) bool {
	for _, kind := range kinds {
		if t != nil && t.Kind == kind {
			return true
		}
	}
	return false
}

// Element returns what a pointer or an array leads to, or nil.
func (t *Type) Element() *Type {
	switch {
	case !t.Is(TypePointer, TypeArray):
		return nil
	case t.entry == nil:
		return t.element
	}
	return t.debug.typeOf(t.entry)
}

// A Field is a part of a structure, a union or a class.
type Field struct {
	Type       *Type
	Offset     uint64
	IsBitField bool
}

// Field finds one by name, in base classes and nameless members too.
func (t *Type) Field(name string) (Field, bool) {
	if !t.Is(TypeRecord) {
		return Field{}, false
	}
	members, known := t.debug.members.Load(t)
	if !known {
		byName := map[string]Field{}
		t.gather(byName, 0, deepestType)
		members, _ = t.debug.members.LoadOrStore(t, byName)
	}
	member, found := members.(map[string]Field)[name]
	return member, found
}

func (t *Type) gather(members map[string]Field, start uint64, depth int) {
	const mostMembers = 1 << 12
	if !t.Is(TypeRecord) || depth == 0 || len(members) > mostMembers {
		return
	}
	for _, child := range t.debug.children(t.entry) {
		if child.Tag != dwarf.TagMember && child.Tag != dwarf.TagInheritance || child.Val(dwarf.AttrDeclaration) != nil {
			continue
		}
		name, _ := child.Val(dwarf.AttrName).(string)
		offset, _ := child.Val(dwarf.AttrDataMemberLoc).(int64)
		member := Field{t.debug.typeOf(child), start + uint64(offset), child.Val(dwarf.AttrBitSize) != nil}
		if name == "" {
			member.Type.gather(members, member.Offset, depth/2)
		} else {
			members[strings.TrimPrefix(name, "__")], members[name] = member, member // Rust's tuples have __0
		}
	}
}

// typeOf returns the type that an entry has, or nil.
func (d *debugInfo) typeOf(entry *dwarf.Entry) *Type {
	offset, ok := entry.Val(dwarf.AttrType).(dwarf.Offset)
	if !ok {
		return &Type{Kind: TypeVoid, Size: 1}
	}
	return d.typeAt(offset)
}

func (d *debugInfo) typeAt(offset dwarf.Offset) *Type {
	known, ok := d.types.Load(offset)
	if !ok {
		known, _ = d.types.LoadOrStore(offset, d.readType(offset))
	}
	return known.(*Type)
}

func (d *debugInfo) readType(offset dwarf.Offset) *Type {
	for range deepestType {
		entry := d.entryAt(offset)
		if offset == 0 || entry == nil {
			break
		}
		size, _ := entry.Val(dwarf.AttrByteSize).(int64)
		t := &Type{Size: uint64(size), debug: d, entry: entry}
		offset, _ = entry.Val(dwarf.AttrType).(dwarf.Offset)
		switch entry.Tag {
		case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
			if offset == 0 {
				return &Type{Kind: TypeVoid, Size: 1}
			}
			continue
		case dwarf.TagBaseType, dwarf.TagEnumerationType:
			t.Kind = [...]TypeKind{TypeRecord, TypeUnsigned, TypeSigned, TypeFloat, TypeBool}[kindOf(entry)]
		case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
			t.Kind, t.Size, t.IsReference = TypePointer, uint64(d.object.PointerSize()), entry.Tag != dwarf.TagPointerType
		case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
			t.Kind = TypeRecord
		case dwarf.TagArrayType:
			return d.arrayType(entry)
		default:
			return nil
		}
		return t
	}
	return nil
}

// arrayType makes one of several dimensions an array of arrays.
func (d *debugInfo) arrayType(entry *dwarf.Entry) *Type {
	strides := d.strides(entry, deepestType)
	t := &Type{Kind: TypeArray, Size: uint64(strides[max(len(strides)-2, 0)]), debug: d, entry: entry}
	for i := len(strides) - 3; i >= 0; i-- {
		t = &Type{Kind: TypeArray, Size: uint64(strides[i]), element: t}
	}
	return t
}
