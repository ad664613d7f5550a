package objfile

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"strings"

	"goldrun/internal/source"
)

// A Subprogram is the code of a source function: on its own, or one inlined copy.
type Subprogram struct {
	*declaration
	offset    dwarf.Offset
	ranges    []Range
	calledAt  source.Position
	inlined   []*Subprogram
	index     inlinedIndex
	optimised bool
}

// A declaration is what all copies of a source function share.
type declaration struct {
	name, symbol string
	declared     source.Position
	unit         *Unit // where it was written; with link-time optimisation, not where its code is
	generated    bool
	parameters   bool
	result       dwarf.Offset // its type; 0 for void
	described    bool         // the entry has types at all, which those from -g1 and from assembly lack
}

type subprogramTable struct {
	bodies  Spans[*Subprogram]
	dropped []*declaration
	problem error
}

func (u *Unit) readSubprograms(table *subprogramTable) (err error) {
	defer recoverAsError(&err)
	if !u.entry.Children {
		return nil
	}
	reader := u.debug.data.Reader()
	reader.Seek(u.entry.Offset)
	if _, err := reader.Next(); err != nil {
		return err
	}
	declarations := map[dwarf.Offset]*declaration{}
	enclosing := []*Subprogram{nil} // for each open entry, the innermost function with code
	for range u.debug.infoSize {
		entry, err := reader.Next()
		if entry == nil || entry.Tag == dwarf.TagCompileUnit {
			return err
		}
		current := enclosing[len(enclosing)-1]
		switch entry.Tag {
		case 0:
			if enclosing = enclosing[:len(enclosing)-1]; len(enclosing) == 0 {
				return nil
			}
		case dwarf.TagSubprogram:
			if current = u.readSubprogram(entry, declarations); current != nil {
				for _, r := range current.ranges {
					table.bodies = append(table.bodies, Span[*Subprogram]{r, current})
				}
			} else if wasCompiled(entry) {
				table.dropped = append(table.dropped, u.debug.readDeclaration(entry))
			}
		case dwarf.TagFormalParameter:
			if current != nil {
				current.parameters = true
			}
		case dwarf.TagInlinedSubroutine:
			if current == nil {
				break
			}
			if inner := u.readSubprogram(entry, declarations); inner != nil {
				inner.calledAt = u.position(entry, dwarf.AttrCallFile, dwarf.AttrCallLine, dwarf.AttrCallColumn)
				current.inlined = append(current.inlined, inner)
				current = inner
			}
		}
		if entry.Children {
			enclosing = append(enclosing, current)
		}
	}
	return errors.New("a unit has no end")
}

// readSubprogram returns nil for an entry without code.
func (u *Unit) readSubprogram(entry *dwarf.Entry, declarations map[dwarf.Offset]*declaration) *Subprogram {
	if entry.Val(dwarf.AttrLowpc) == nil && entry.Val(dwarf.AttrRanges) == nil {
		return nil
	}
	ranges := u.debug.ranges(entry)
	if len(ranges) == 0 {
		return nil
	}
	key, inlined := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
	if !inlined || entry.Tag != dwarf.TagInlinedSubroutine {
		key = entry.Offset
	}
	if declarations[key] == nil {
		declarations[key] = u.debug.readDeclaration(entry)
	}
	return &Subprogram{declaration: declarations[key], offset: entry.Offset, ranges: ranges, optimised: u.optimises(entry)}
}

// optimises is false only for a function that is known to be compiled with -O0.
func (u *Unit) optimises(function *dwarf.Entry) bool {
	const attrGNUAllCallSites = dwarf.Attr(0x2117)
	producer, _ := u.entry.Val(dwarf.AttrProducer).(string)
	if strings.Contains(producer, "clang") { // which describes calls only when it optimises
		return function.Val(dwarf.AttrCallAllCalls) != nil || function.Val(attrGNUAllCallSites) != nil
	}
	if level := strings.LastIndex(producer, " -O"); level >= 0 {
		return !strings.HasPrefix(producer[level:], " -O0")
	}
	return !strings.HasPrefix(producer, "GNU C") || !strings.Contains(producer, " -")
}

// readDeclaration gathers attributes along the chain from a copy to its definition and its prototype.
func (d *debugInfo) readDeclaration(entry *dwarf.Entry) *declaration {
	const longestChain, attrMIPSLinkageName = 8, dwarf.Attr(0x2007)
	found := &declaration{}
	for range longestChain {
		text := func(attr dwarf.Attr) string { value, _ := entry.Val(attr).(string); return value }
		found.unit = d.unitHolding(entry.Offset)
		found.name = cmp.Or(found.name, text(dwarf.AttrName))
		found.symbol = cmp.Or(found.symbol, text(dwarf.AttrLinkageName), text(attrMIPSLinkageName))
		found.generated = found.generated || entry.Val(dwarf.AttrArtificial) == true
		found.described = found.described || entry.Val(dwarf.AttrPrototyped) == true || entry.Val(dwarf.AttrType) != nil
		if result, ok := entry.Val(dwarf.AttrType).(dwarf.Offset); ok && found.result == 0 {
			found.result = result
		}
		// A definition repeats only those parts of its position that differ from the prototype's.
		at := found.unit.position(entry, dwarf.AttrDeclFile, dwarf.AttrDeclLine, dwarf.AttrDeclColumn)
		found.declared = source.Position{File: cmp.Or(found.declared.File, at.File), Line: cmp.Or(found.declared.Line, at.Line), Column: cmp.Or(found.declared.Column, at.Column)}

		next, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		if entry = d.entryAt(next); entry == nil {
			break
		}
	}
	if strings.HasPrefix(found.name, "operator()") { // the compiler declares a lambda's body, but a person wrote it
		found.generated = false
	}
	if found.symbol == "" {
		found.symbol = found.name
	} else if plain := Demangle(found.symbol); plain != found.symbol || found.name == "" {
		found.name = plain
	}
	return found
}

func (d *debugInfo) entryAt(offset dwarf.Offset) *dwarf.Entry {
	reader := d.data.Reader()
	reader.Seek(offset)
	entry, _ := guarded(reader.Next)
	return entry
}

func (u *Unit) position(entry *dwarf.Entry, file, line, column dwarf.Attr) source.Position {
	number := func(attr dwarf.Attr) int { value, _ := entry.Val(attr).(int64); return int(value) }
	at := source.Position{Line: number(line), Column: number(column)}
	if files, index := u.lines().files, number(file); entry.Val(file) != nil && index >= 0 && index < len(files) {
		at.File = files[index]
	}
	return at
}

// resultType returns the size in bytes of a scalar or void result.
func (d *declaration) resultType() (size int, floating, known bool) {
	const longestChain = 16
	next := d.result
	for range longestChain {
		if next == 0 {
			return 0, false, d.described
		}
		entry := d.unit.debug.entryAt(next)
		if entry == nil {
			break
		}
		switch entry.Tag {
		case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
			return int(d.unit.debug.object.PointerSize()), false, true
		case dwarf.TagBaseType, dwarf.TagEnumerationType:
			bytes, ok := entry.Val(dwarf.AttrByteSize).(int64)
			const complexFloat, float = int64(3), int64(4) // DW_ATE_*
			encoding := entry.Val(dwarf.AttrEncoding)
			return int(bytes), encoding == float, ok && encoding != complexFloat
		case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType:
			var ok bool
			if next, ok = entry.Val(dwarf.AttrType).(dwarf.Offset); !ok {
				return 0, false, false
			}
		default:
			return 0, false, false
		}
	}
	return 0, false, false
}
