package objfile

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"fmt"

	"goldrun/internal/ir"
	"goldrun/internal/source"
)

// VariableAt returns the variable or constant that covers addr, if the file holds its first value.
func (o *File) VariableAt(addr ir.Address) (Symbol, bool) {
	symbol, ok := o.SymbolAt(addr)
	return symbol, ok && symbol.Kind == SymbolData && addr-symbol.Addr < symbol.Size &&
		uint64(len(o.Bytes(symbol.Addr))) >= uint64(symbol.Size) && !o.inFunction(addr)
}

// Writable is false for an address in a segment that the program cannot change.
func (o *File) Writable(addr ir.Address) bool {
	for _, segment := range o.Segments {
		if segment.Type == elf.PT_LOAD && addr-segment.Addr < segment.MemSize {
			return segment.Flags&elf.PF_W != 0
		}
	}
	return true
}

// An Element is one number within a variable.
type Element struct {
	Name     string // as the source would spell it: "limits[2].high"
	Addr     ir.Address
	Size     int
	Kind     ElementKind
	Declared source.Position
}

// ElementKind says how an element's bytes are read.
type ElementKind uint8

// The kinds of element.
const (
	ElementOpaque ElementKind = iota // padding, a pointer, a bit field or a union
	ElementUnsigned
	ElementSigned
	ElementFloat
	ElementBool
)

// ElementAt returns the element that covers addr, if debug information describes the variable there.
func (o *File) ElementAt(addr ir.Address) (Element, bool) {
	symbol, ok := o.VariableAt(addr)
	if !ok {
		return Element{}, false
	}
	variable, ok := o.variables()[symbol.Addr]
	if !ok {
		return Element{}, false
	}
	debug := o.debug()
	declaration := debug.readDeclaration(variable)
	element := Element{Name: cmp.Or(declaration.name, symbol.Name), Addr: symbol.Addr, Declared: declaration.declared}
	if !debug.descend(&element, declaration.result, addr) {
		element.Addr, element.Size, element.Kind = addr, 1, ElementOpaque
	}
	return element, declaration.result != 0
}

// DeclarationOf returns where the variable that starts at addr is declared, if debug information says.
func (o *File) DeclarationOf(addr ir.Address) source.Position {
	if variable, ok := o.variables()[addr]; ok {
		return o.debug().readDeclaration(variable).declared
	}
	return source.Position{}
}

// readVariables returns the entries of the variables that have fixed addresses.
func (o *File) readVariables() map[ir.Address]*dwarf.Entry {
	const opAddr, opAddrx = 0x03, 0xa1
	debug, variables, size := o.debug(), map[ir.Address]*dwarf.Entry{}, o.PointerSize()
	if debug.data == nil {
		return nil
	}
	reader := debug.data.Reader()
	for range debug.infoSize {
		entry, _ := guarded(reader.Next)
		if entry == nil {
			break
		}
		location, _ := entry.Val(dwarf.AttrLocation).([]byte)
		if entry.Tag != dwarf.TagVariable || len(location) < 2 || len(debug.units) == 0 {
			continue
		}
		if index, length := binary.Uvarint(location[1:]); location[0] == opAddrx && length == len(location)-1 {
			base, _ := debug.unitHolding(entry.Offset).entry.Val(dwarf.AttrAddrBase).(int64)
			table := cursor{data: debug.addresses}
			table.skip(uint64(base) + uint64(size)*index)
			if addr := table.address(size); !table.overrun {
				variables[addr] = entry
			}
		} else if location[0] == opAddr && len(location) == 1+int(size) {
			variables[(&cursor{data: location[1:]}).address(size)] = entry
		}
	}
	return variables
}

const deepestType = 32

// descend narrows an element of some type to the number at addr.
func (d *debugInfo) descend(element *Element, typ dwarf.Offset, addr ir.Address) bool {
	for range deepestType {
		entry := d.entryAt(typ)
		if typ == 0 || entry == nil {
			return false
		}
		typ, _ = entry.Val(dwarf.AttrType).(dwarf.Offset)
		switch entry.Tag {
		case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagAtomicType:
		case dwarf.TagBaseType, dwarf.TagEnumerationType:
			element.Size, element.Kind = int(numberOf(entry, dwarf.AttrByteSize)), kindOf(entry)
			size := ir.Address(element.Size)
			return addr-element.Addr < size && size <= 8 && size&(size-1) == 0
		case dwarf.TagArrayType:
			strides := d.strides(entry, deepestType)
			for _, stride := range strides[1:] {
				if stride == 0 {
					return false
				}
				index := (addr - element.Addr) / stride
				element.Name, element.Addr = fmt.Sprintf("%s[%d]", element.Name, index), element.Addr+index*stride
			}
		case dwarf.TagStructType, dwarf.TagClassType:
			member := d.memberAt(entry, addr-element.Addr)
			if member == nil || member.Val(dwarf.AttrBitSize) != nil {
				return false
			}
			if name, ok := member.Val(dwarf.AttrName).(string); ok {
				element.Name += "." + name
			}
			element.Addr += numberOf(member, dwarf.AttrDataMemberLoc)
			typ, _ = member.Val(dwarf.AttrType).(dwarf.Offset)
		default:
			return false
		}
	}
	return false
}

func numberOf(entry *dwarf.Entry, attr dwarf.Attr) ir.Address {
	number, _ := entry.Val(attr).(int64)
	return ir.Address(number)
}

func kindOf(scalar *dwarf.Entry) ElementKind {
	const boolean, complexFloat, float, signed, signedChar = 2, 3, 4, 5, 6 // DW_ATE_*
	switch numberOf(scalar, dwarf.AttrEncoding) {
	case boolean:
		return ElementBool
	case complexFloat:
		return ElementOpaque
	case float:
		return ElementFloat
	case signed, signedChar:
		return ElementSigned
	}
	return ElementUnsigned
}

// memberAt returns the last member of a structure that starts at or before an offset.
func (d *debugInfo) memberAt(structure *dwarf.Entry, offset ir.Address) (found *dwarf.Entry) {
	for _, child := range d.children(structure) {
		start, placed := child.Val(dwarf.AttrDataMemberLoc).(int64)
		if placed && start <= int64(offset) && (child.Tag == dwarf.TagMember || child.Tag == dwarf.TagInheritance) {
			found = child
		}
	}
	return found
}

// strides returns an array's size, and then the distance between neighbours in each dimension.
func (d *debugInfo) strides(array *dwarf.Entry, depth int) []ir.Address {
	dimensions := d.children(array)
	strides := make([]ir.Address, len(dimensions)+1)
	strides[len(dimensions)] = d.sizeOfTypeOf(array, depth)
	for i := len(dimensions) - 1; i >= 0; i-- {
		length := cmp.Or(numberOf(dimensions[i], dwarf.AttrCount), numberOf(dimensions[i], dwarf.AttrUpperBound)+1)
		strides[i] = length * strides[i+1]
	}
	return strides
}

// sizeOfTypeOf returns 0 if the size is not known.
func (d *debugInfo) sizeOfTypeOf(entry *dwarf.Entry, depth int) ir.Address {
	typ, ok := entry.Val(dwarf.AttrType).(dwarf.Offset)
	if !ok || depth == 0 {
		return 0
	}
	switch entry = d.entryAt(typ); {
	case entry == nil:
		return 0
	case entry.Tag == dwarf.TagPointerType:
		return d.object.PointerSize()
	case entry.Val(dwarf.AttrByteSize) != nil:
		return numberOf(entry, dwarf.AttrByteSize)
	case entry.Tag == dwarf.TagArrayType:
		return d.strides(entry, depth-1)[0]
	}
	return d.sizeOfTypeOf(entry, depth-1)
}

func (d *debugInfo) children(parent *dwarf.Entry) (children []*dwarf.Entry) {
	if !parent.Children {
		return nil
	}
	reader := d.data.Reader()
	reader.Seek(parent.Offset)
	for depth, left := 0, d.infoSize; left > 0; left-- {
		entry, _ := guarded(reader.Next)
		switch {
		case entry == nil || entry.Tag == 0 && depth <= 1:
			return children
		case entry.Tag == 0:
			depth--
		case depth == 1:
			children = append(children, entry)
		}
		if entry.Children {
			depth++
		}
	}
	return children
}
