package objfile

import (
	"debug/dwarf"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/source"
)

// A Name is what a word of the source stands for.
type Name struct {
	Kind NameKind
	// Value is that of an enumerator or another constant.
	Value int64

	unit  *Unit
	line  int
	typ   dwarf.Offset
	frame *Location
	// copies are the entries of a variable, one for each inlined copy of its function.
	copies []variableCopy
}

type variableCopy struct {
	entry *dwarf.Entry
	// block is the innermost that declares it, if that is not its function.
	block *dwarf.Entry
}

// NameKind says what a name is of.
type NameKind uint8

// The kinds of name.
const (
	NamesLocal NameKind = iota
	NamesGlobal
	NamesConstant
	NamesType
	NamesFunction
	// NamesSeveral is for constants of one name in several classes or namespaces.
	NamesSeveral
)

// Type returns that of a variable or a constant, the result of a function, or the type that is named. It may be nil.
func (n *Name) Type() *Type { return n.unit.debug.typeAt(n.typ) }

// Locations returns where a variable is, as far as that is simple.
func (n *Name) Locations() (all []Location) {
	for _, copied := range n.copies {
		for _, location := range n.unit.locationsOf(copied.entry, n.frame) {
			if location.Start != 0 || copied.block == nil {
				all = append(all, location)
				continue
			}
			for _, location.Range = range n.unit.debug.ranges(copied.block) {
				all = append(all, location)
			}
		}
	}
	return all
}

// A Scope has the names that the code of one compiled function uses. It is for one goroutine.
type Scope struct {
	// Bodies are the function itself, and then each call that was inlined into it.
	Bodies []*Subprogram
	// Unit is that of the code.
	Unit   *Unit
	locals map[localName][]*Name
}

type localName struct {
	function source.Position
	name     string
}

// ScopeAt returns that of the function at an address, or nil.
func (o *File) ScopeAt(addr ir.Address) *Scope {
	unit, _ := o.debug().spans.Find(addr)
	body := o.subprogramAt(addr)
	if body == nil {
		return nil
	}
	s := &Scope{Bodies: []*Subprogram{body}, Unit: unit, locals: map[localName][]*Name{}}
	byOffset := map[dwarf.Offset]*Subprogram{}
	for i := 0; i < len(s.Bodies); i++ {
		s.Bodies, byOffset[s.Bodies[i].offset] = append(s.Bodies, s.Bodies[i].inlined...), s.Bodies[i]
	}
	s.readLocals(byOffset)
	return s
}

func (s *Scope) readLocals(bodies map[dwarf.Offset]*Subprogram) {
	reader := s.Unit.debug.data.Reader()
	reader.Seek(s.Bodies[0].offset)
	var frame *Location
	var enclosing []*Subprogram
	var blocks []*dwarf.Entry // for each of those
	byOrigin := map[dwarf.Offset]*Name{}
	for range s.Unit.debug.infoSize {
		entry, _ := guarded(reader.Next)
		if entry == nil {
			return
		}
		body := bodies[entry.Offset]
		if expression, ok := entry.Val(dwarf.AttrFrameBase).([]byte); ok && enclosing == nil {
			if base, ok := s.Unit.readLocation(&cursor{data: expression}, nil); ok {
				frame = &base
			}
		}
		if last := len(enclosing) - 1; entry.Tag == 0 && last >= 0 {
			enclosing, blocks = enclosing[:last], blocks[:last]
		} else if body == nil && last >= 0 {
			body = enclosing[last]
			s.addLocal(variableCopy{entry, blocks[last]}, body, frame, byOrigin)
		}
		if entry.Children {
			if enclosing, blocks = append(enclosing, body), append(blocks, nil); entry.Tag == dwarf.TagLexDwarfBlock {
				blocks[len(blocks)-1] = entry
			}
		}
		if len(enclosing) == 0 {
			return
		}
	}
}

func (s *Scope) addLocal(copied variableCopy, body *Subprogram, frame *Location, byOrigin map[dwarf.Offset]*Name) {
	entry := copied.entry
	if entry.Tag != dwarf.TagVariable && entry.Tag != dwarf.TagFormalParameter && entry.Tag != dwarf.TagEnumerator && entry.Tag != dwarf.TagTypedef {
		return
	}
	declaration := entry
	origin, isCopy := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
	if known := byOrigin[origin]; isCopy && known != nil {
		known.copies = append(known.copies, copied)
		return
	}
	// With link-time optimisation, the origin has an origin.
	for range 3 {
		if next, ok := declaration.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok {
			if declaration = s.Unit.debug.entryAt(next); declaration == nil {
				return
			}
		}
	}
	text, name := s.Unit.nameOf(declaration)
	if name.Kind == NamesGlobal {
		name.Kind = NamesLocal
	}
	name.frame, name.copies, byOrigin[origin] = frame, []variableCopy{copied}, name
	key := localName{body.declared, text}
	s.locals[key] = append(s.locals[key], name)
}

func (u *Unit) nameOf(entry *dwarf.Entry) (string, *Name) {
	text, _ := entry.Val(dwarf.AttrName).(string)
	name := &Name{Kind: NamesType, unit: u, line: int(numberOf(entry, dwarf.AttrDeclLine))}
	name.typ, _ = entry.Val(dwarf.AttrType).(dwarf.Offset)
	value, isConstant := entry.Val(dwarf.AttrConstValue).(int64)
	switch entry.Tag {
	case dwarf.TagEnumerator:
		name.Kind, name.Value = NamesConstant, value
	case dwarf.TagVariable, dwarf.TagFormalParameter, dwarf.TagMember:
		if name.Kind, name.copies = NamesGlobal, []variableCopy{{entry: entry}}; isConstant && entry.Tag != dwarf.TagFormalParameter && u.isConst(name.typ) {
			name.Kind, name.Value = NamesConstant, value
		}
	case dwarf.TagSubprogram:
		name.Kind = NamesFunction
	default:
		name.typ = entry.Offset
	}
	return text, name
}

// isConst tells a constant from a variable that the optimiser has found never to change.
func (u *Unit) isConst(typ dwarf.Offset) bool {
	entry := u.debug.entryAt(typ)
	return entry != nil && entry.Tag == dwarf.TagConstType
}

// Lookup returns what a name may stand for on a line of a function, the likeliest first. Blocks are not
// followed, and a macro declares many variables on one line.
func (s *Scope) Lookup(function *Subprogram, name string, line int) []*Name {
	locals := slices.DeleteFunc(slices.Clone(s.locals[localName{function.declared, name}]), func(n *Name) bool { return n.line > line })
	slices.SortStableFunc(locals, func(a, b *Name) int { return b.line - a.line })
	if len(locals) > 0 {
		return locals
	}
	if global := function.unit.Global(name); global != nil {
		return []*Name{global}
	}
	return nil
}

// Global returns what a name stands for outside any function, or nil. It takes no account of namespaces.
func (u *Unit) Global(name string) *Name { return u.globals()[name] }

func (u *Unit) readGlobals() map[string]*Name {
	globals, reader := map[string]*Name{}, u.debug.data.Reader()
	reader.Seek(u.entry.Offset)
	for depth, count := 0, 0; count < u.debug.infoSize && (depth > 0 || count == 0); count++ {
		entry, _ := guarded(reader.Next)
		if entry == nil {
			break
		}
		text, _ := entry.Val(dwarf.AttrName).(string)
		isLibrary := entry.Tag == dwarf.TagNamespace && slices.Contains([]string{"std", "__gnu_cxx", "core", "alloc"}, text)
		isPart := entry.Tag == dwarf.TagMember && entry.Val(dwarf.AttrDeclaration) == nil ||
			entry.Tag == dwarf.TagNamespace || entry.Tag == dwarf.TagTemplateTypeParameter || entry.Tag == dwarf.TagTemplateValueParameter
		if text != "" && depth > 0 && !isPart {
			u.addGlobal(globals, entry)
		}
		switch {
		case entry.Tag == 0:
			depth--
		case !entry.Children:
		case isLibrary || entry.Tag == dwarf.TagSubprogram || entry.Tag == dwarf.TagStructType && u.IsC():
			_, _ = guarded(func() (*dwarf.Entry, error) {
				reader.SkipChildren()
				return nil, nil
			})
		default:
			depth++
		}
	}
	return globals
}

func (u *Unit) addGlobal(globals map[string]*Name, entry *dwarf.Entry) {
	text, name := u.nameOf(entry)
	switch known := globals[text]; {
	case known == nil, known.Kind == NamesType && name.Kind == NamesGlobal:
		globals[text] = name
	case known.Kind == NamesConstant && name.Kind == NamesConstant && known.Value != name.Value:
		known.Kind = NamesSeveral
	case known.Kind == NamesGlobal:
		known.copies = append(known.copies, name.copies...)
	}
}

// IsC reports whether the unit's language is a version of C.
func (u *Unit) IsC() bool { return slices.Contains([]int{1, 2, 0xc, 0x1d, 0x2c}, int(u.language())) } // DW_LANG_*

// Files returns those that the unit's line table lists, the main one first.
func (u *Unit) Files() []string { return append([]string{u.path}, u.lines().files...) }

// Declared returns where the function is defined.
func (s *Subprogram) Declared() source.Position { return s.declared }

// CalledAt returns the place of the call that was inlined.
func (s *Subprogram) CalledAt() source.Position { return s.calledAt }

// Name returns the function's, as in the source.
func (s *Subprogram) Name() string { return s.name }

// Home returns the unit in which the function was written.
func (s *Subprogram) Home() *Unit { return s.unit }

// Result returns the type of what the function returns, or nil.
func (s *Subprogram) Result() *Type { return s.unit.debug.typeAt(s.result) }

// Holds reports whether an address is in this copy of the function, or in a call that was inlined into it.
func (s *Subprogram) Holds(addr ir.Address) bool {
	return slices.ContainsFunc(s.ranges, func(r Range) bool { return r.Contains(addr) })
}

// Ranges returns the addresses of this copy of the function.
func (s *Subprogram) Ranges() []Range { return s.ranges }
