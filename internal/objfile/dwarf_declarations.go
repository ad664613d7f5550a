package objfile

import (
	"debug/dwarf"
	"regexp"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/source"
)

// A DeclaredName is a name that a person wrote, and where.
type DeclaredName struct {
	Name       string
	At         source.Position
	IsFunction bool
}

// Declarations has the names of one unit.
type Declarations struct {
	ByFile map[string][]DeclaredName
	// Known has every name. Global and Local have those of functions and variables.
	Known, Global, Local map[string]bool
}

// plainName matches no operator, template or name of the compiler's own.
var plainName = regexp.MustCompile(`^_?[A-Za-z]\w*$`)

func (u *Unit) readDeclarations() *Declarations {
	table := &Declarations{ByFile: map[string][]DeclaredName{}, Known: map[string]bool{}, Global: map[string]bool{}, Local: map[string]bool{}}
	u.walk(func(entry *dwarf.Entry, depth int) {
		name, _ := entry.Val(dwarf.AttrName).(string)
		if name == "" {
			return
		}
		table.Known[name] = true
		isFunction := entry.Tag == dwarf.TagSubprogram
		switch {
		case isFunction || entry.Tag == dwarf.TagVariable && depth == 1:
			table.Global[name] = true
		case entry.Tag == dwarf.TagVariable || entry.Tag == dwarf.TagFormalParameter || entry.Tag == dwarf.TagMember:
			table.Local[name] = true
		default:
			return
		}
		if u.language() == languageGo {
			name = name[strings.LastIndexByte(name, '.')+1:]
		}
		at := u.position(entry, dwarf.AttrDeclFile, dwarf.AttrDeclLine, dwarf.AttrDeclColumn)
		if at.File != "" && at.Line > 0 && entry.Val(dwarf.AttrArtificial) != true && plainName.MatchString(name) {
			table.ByFile[at.File] = append(table.ByFile[at.File], DeclaredName{name, at, isFunction})
		}
	})
	return table
}

// walk visits the entries under the unit's own. Its children have the depth 1.
func (u *Unit) walk(visit func(entry *dwarf.Entry, depth int)) {
	reader := u.debug.data.Reader()
	reader.Seek(u.entry.Offset)
	for depth, count := 0, 0; count < u.debug.infoSize && (depth > 0 || count == 0); count++ {
		entry, _ := guarded(reader.Next)
		switch {
		case entry == nil:
			return
		case entry.Tag == 0:
			depth--
		case depth > 0:
			visit(entry, depth)
		}
		if entry.Children {
			depth++
		}
	}
}

// Declarations returns the names that the unit declares.
func (u *Unit) Declarations() *Declarations { return u.declarations() }

// Producer returns the compiler's name for itself.
func (u *Unit) Producer() string {
	producer, _ := u.entry.Val(dwarf.AttrProducer).(string)
	return producer
}

const languageGo = 0x16 // DW_LANG_Go

func (u *Unit) language() ir.Address { return numberOf(u.entry, dwarf.AttrLanguage) }
