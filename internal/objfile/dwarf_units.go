package objfile

import (
	"debug/dwarf"
	"debug/elf"
	"errors"
	"io"
	"path"
	"slices"
	"sort"
	"strings"
	"sync"

	"goldrun/internal/hostpath"
	"goldrun/internal/ir"
	"goldrun/internal/source"
)

// debugInfo is an index of compilation units. Each unit is read when an address first falls in it.
type debugInfo struct {
	object    *File
	data      *dwarf.Data
	infoSize  int
	line      []byte
	addresses []byte  // .debug_addr
	units     []*Unit // by offset
	spans     Spans[*Unit]
	problem   error

	oldLocationLists, locationLists func() []byte
	types, members                  sync.Map // by offset, and by *Type
}

// A Unit is one compilation, by DWARF.
type Unit struct {
	debug        *debugInfo
	entry        *dwarf.Entry
	folder       string // the compiler's working folder
	path         string // the main source file
	lines        func() *lineTable
	subprograms  func() *subprogramTable
	globals      func() map[string]*Name
	declarations func() *Declarations
}

type lineTable struct {
	files     []string
	rows      Spans[source.Position]
	hasCodeOf map[string]bool // by file
	problem   error
}

func debugSection(file *elf.File, name string) *elf.Section {
	for _, prefix := range []string{".debug_", ".zdebug_"} {
		if section := file.Section(prefix + name); section != nil && section.Type != elf.SHT_NOBITS {
			return section
		}
	}
	return nil
}

func (o *File) readDebugInfo() *debugInfo {
	file := o.file
	if separate := o.debugFile(); separate != nil && debugSection(file, "info") == nil {
		file = separate.file
	}
	debug := &debugInfo{object: o}
	if debugSection(file, "info") != nil {
		debug.problem = debug.index(file)
		debug.spans.sort()
	}
	return debug
}

func (d *debugInfo) index(file *elf.File) (err error) {
	defer recoverAsError(&err)
	read := func(name string) []byte { return sectionData(debugSection(file, name)) }
	d.oldLocationLists = sync.OnceValue(func() []byte { return read("loc") })
	d.locationLists = sync.OnceValue(func() []byte { return read("loclists") })
	info := read("info")
	d.infoSize, d.line, d.addresses = len(info), read("line"), read("addr")
	if d.data, err = dwarf.New(read("abbrev"), nil, nil, info, d.line, nil, read("ranges"), read("str")); err != nil {
		return err
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		if err := d.data.AddSection(".debug_"+name, read(name)); err != nil {
			return err
		}
	}
	reader := d.data.Reader()
	for range d.infoSize { // bounded, as a reader of a damaged unit may stop advancing
		entry, err := reader.Next()
		if entry == nil {
			return err
		}
		switch entry.Tag {
		case dwarf.TagCompileUnit, dwarf.TagPartialUnit, dwarf.TagSkeletonUnit:
			d.addUnit(entry)
		}
		if entry.Tag == dwarf.TagCompileUnit {
			reader.SkipChildren() // a jump to the next unit
		}
	}
	return errors.New("a unit has no end")
}

func (d *debugInfo) addUnit(entry *dwarf.Entry) {
	u := &Unit{debug: d, entry: entry}
	folder, _ := entry.Val(dwarf.AttrCompDir).(string)
	u.folder = cleanPath(folder)
	if name, ok := entry.Val(dwarf.AttrName).(string); ok {
		u.path = u.resolve(name)
	}
	u.lines = sync.OnceValue(func() *lineTable {
		table := &lineTable{hasCodeOf: map[string]bool{}}
		table.problem = u.readLines(table)
		for _, row := range table.rows {
			table.hasCodeOf[row.Value.File] = true
		}
		table.rows.sort()
		return table
	})
	u.declarations = sync.OnceValue(u.readDeclarations)
	u.globals = sync.OnceValue(u.readGlobals)
	u.subprograms = sync.OnceValue(func() *subprogramTable {
		table := &subprogramTable{}
		table.problem = u.readSubprograms(table)
		table.bodies.sort()
		return table
	})
	d.units = append(d.units, u)

	ranges := d.ranges(entry)
	if entry.Val(dwarf.AttrRanges) == nil && entry.Val(dwarf.AttrHighpc) == nil && entry.Tag == dwarf.TagCompileUnit {
		for _, row := range u.lines().rows { // some compilers leave a unit's extent to its line table
			ranges = append(ranges, row.Range)
		}
	}
	for _, r := range ranges {
		d.spans = append(d.spans, Span[*Unit]{r, u})
	}
}

// unitHolding returns the unit that the entry at offset belongs to.
func (d *debugInfo) unitHolding(offset dwarf.Offset) *Unit {
	after := sort.Search(len(d.units), func(i int) bool { return d.units[i].entry.Offset > offset })
	return d.units[max(after-1, 0)]
}

// ranges returns the addresses of an entry's code, without any that the linker discarded.
func (d *debugInfo) ranges(entry *dwarf.Entry) []Range {
	pairs, _ := d.data.Ranges(entry)
	var ranges []Range
	for _, pair := range pairs {
		if r := (Range{ir.Address(pair[0]) &^ 1, ir.Address(pair[1]) &^ 1}); d.wasLinked(r) {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// wasLinked tells real code from the records of functions that --gc-sections dropped. Linkers move
// those to address 0, which in firmware is flash, so they would lie over real code.
func (d *debugInfo) wasLinked(r Range) bool {
	if r.Start >= r.End || !d.object.IsCode(r.Start) {
		return false
	}
	if r.Start != 0 {
		return true
	}
	symbols := d.object.symbols()
	if symbols.mappings.At(0).Kind != MapsCode {
		return false
	}
	return slices.ContainsFunc(symbols.all, func(s Symbol) bool { return s.Addr == r.End || s.Addr+s.Size == r.End })
}

// resolve makes a file name independent of how the compiler was called and of the host it ran on.
func (u *Unit) resolve(name string) string {
	name = cleanPath(name)
	if path.IsAbs(name) || hostpath.HasDrive(name) || strings.HasPrefix(name, u.folder+"/") {
		return name
	}
	return path.Join(u.folder, name)
}

// cleanPath also gives a drive one spelling, as a compiler on Windows uses both.
func cleanPath(name string) string {
	if hostpath.HasDrive(name) {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	return path.Clean(hostpath.Slashed(name))
}

func (u *Unit) readLines(table *lineTable) (err error) {
	defer recoverAsError(&err)
	if _, plausible := u.readLineHeader(); !plausible {
		return errors.New("a line table lists more files than it has bytes")
	}
	reader, err := u.debug.data.LineReader(u.entry)
	if reader == nil {
		return err
	}
	paths := map[*dwarf.LineFile]string{nil: ""}
	pathOf := func(file *dwarf.LineFile) string {
		if _, known := paths[file]; !known {
			paths[file] = u.resolve(file.Name)
			// clang gives the main file's absolute name with a folder, and package dwarf joins the two.
			if paths[file] == path.Join(u.folder, u.path) && path.IsAbs(u.path) {
				paths[file] = u.path
			}
		}
		return paths[file]
	}
	for _, file := range reader.Files() {
		table.files = append(table.files, pathOf(file))
	}

	var sequence Spans[source.Position]
	var previous, entry dwarf.LineEntry
	for previous.EndSequence = true; ; previous = entry {
		if err := reader.Next(&entry); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		// Of several rows at one address the last describes the instruction.
		if !previous.EndSequence && entry.Address > previous.Address {
			row := source.Position{File: pathOf(previous.File), Line: previous.Line, Column: previous.Column}
			sequence = append(sequence, Span[source.Position]{Range{ir.Address(previous.Address), ir.Address(entry.Address)}, row})
		}
		if entry.EndSequence {
			if len(sequence) > 0 && u.debug.wasLinked(Range{sequence[0].Start, ir.Address(entry.Address)}) {
				table.rows = append(table.rows, sequence...)
			}
			sequence = sequence[:0]
		}
	}
}
