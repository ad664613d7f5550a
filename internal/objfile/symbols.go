package objfile

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
	"sort"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// A Symbol names an address. Undefined, thread-local and mapping symbols are not among them.
type Symbol struct {
	Name     string // as in the file: mangled
	Addr     ir.Address
	Size     ir.Address
	Mode     ir.Mode // of a function
	Kind     SymbolKind
	Binding  elf.SymBind
	Absolute bool   // a value from the linker script, which need not be an address
	File     string // for a local symbol, the source file or archive member that the linker lists it under
}

// SymbolKind says what a symbol names.
type SymbolKind uint8

// The kinds of symbol.
const (
	SymbolLabel SymbolKind = iota // untyped: from assembly or a linker script
	SymbolData
	SymbolFunction
)

// Value returns the symbol as a program would use it: a function's has its mode.
func (s Symbol) Value() ir.Address { return ir.At(s.Addr, s.Mode).Address }

// A Mapping is a symbol such as $d: from Addr on, the bytes are data, or code in some mode.
type Mapping struct {
	Addr ir.Address
	Kind MappingKind
	Mode ir.Mode
	File string
}

// MappingKind says what follows a mapping symbol.
type MappingKind uint8

// The kinds of mapping.
const (
	Unmapped MappingKind = iota
	MapsData
	MapsCode
)

// Mappings is those of a file, by address.
type Mappings []Mapping

type symbolTable struct {
	all      []Symbol // by address, and at one address the best name first
	byName   map[string][]int
	mappings Mappings
	stripped bool
}

func (o *File) readSymbols() *symbolTable {
	table := &symbolTable{}
	symbols, _ := guarded(o.file.Symbols)
	sections := o.file.Sections
	if separate := o.debugFile(); separate != nil {
		if theirs, _ := guarded(separate.file.Symbols); len(theirs) > len(symbols) {
			symbols, sections = theirs, separate.file.Sections
		}
	}
	table.add(o.Arch, symbols, sections)
	if table.stripped = !slices.ContainsFunc(table.all, func(s Symbol) bool { return !s.Absolute }); table.stripped {
		symbols, _ = guarded(o.file.DynamicSymbols)
		table.add(o.Arch, symbols, o.file.Sections)
	}
	table.all = byAddress(table.all, func(s *Symbol) ir.Address { return s.Addr }, compareAliases)
	// Padding at the end of one file can leave a $d where the next file's code starts: code wins.
	table.mappings = byAddress(table.mappings, func(m *Mapping) ir.Address { return m.Addr }, func(a, b Mapping) int { return cmp.Compare(a.Kind, b.Kind) })
	table.byName = make(map[string][]int, len(table.all))
	for i, symbol := range table.all {
		table.byName[symbol.Name] = append(table.byName[symbol.Name], i)
	}
	return table
}

// byAddress is a stable sort that moves each item once. within orders those of one address.
func byAddress[T any](items []T, address func(*T) ir.Address, within func(a, b T) int) []T {
	type key struct {
		address ir.Address
		index   int
	}
	keys := make([]key, len(items))
	for i := range items {
		keys[i] = key{address(&items[i]), i}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.address != b.address {
			return cmp.Compare(a.address, b.address)
		}
		return cmp.Or(within(items[a.index], items[b.index]), a.index-b.index)
	})
	sorted := make([]T, len(items))
	for i, k := range keys {
		sorted[i] = items[k.index]
	}
	return sorted
}

func guarded[T any](read func() (T, error)) (result T, err error) {
	defer recoverAsError(&err)
	return read()
}

func (t *symbolTable) add(arch isa.Arch, symbols []elf.Symbol, sections []*elf.Section) {
	file := ""
	t.all = slices.Grow(t.all, len(symbols))
	for _, raw := range symbols {
		name, _, _ := strings.Cut(raw.Name, "@") // a version
		symbol := Symbol{
			Name: name, Addr: ir.Address(raw.Value), Size: ir.Address(raw.Size),
			Binding: elf.ST_BIND(raw.Info), Absolute: raw.Section == elf.SHN_ABS,
		}
		switch elf.ST_TYPE(raw.Info) {
		case elf.STT_FILE:
			file = raw.Name
			continue
		case elf.STT_FUNC, elf.STT_GNU_IFUNC:
			symbol.Kind, symbol.Mode, symbol.Addr = SymbolFunction, ir.Mode(symbol.Addr&1), symbol.Addr&^1
		case elf.STT_OBJECT:
			symbol.Kind = SymbolData
		case elf.STT_NOTYPE:
		default:
			continue
		}
		if symbol.Binding == elf.STB_LOCAL {
			symbol.File = file
		}
		prefix, _, _ := strings.Cut(name, ".")
		mapped := Mapping{Addr: symbol.Addr, Kind: MapsData, File: file}
		if mode, isCode := arch.Mapping(prefix); isCode {
			mapped.Kind, mapped.Mode = MapsCode, mode
		}
		switch {
		case name == "" || raw.Section == elf.SHN_UNDEF:
		case isCompilersLabel(symbol):
		case mapped.Kind == MapsCode || prefix == "$d":
			if int(raw.Section) < len(sections) && sections[raw.Section].Flags&elf.SHF_EXECINSTR != 0 {
				t.mappings = append(t.mappings, mapped)
			}
		default:
			t.all = append(t.all, symbol)
		}
	}
}

// isCompilersLabel picks out the branch targets and section marks that IAR's compiler, or relaxation, leaves as symbols.
func isCompilersLabel(s Symbol) bool {
	starts := func(prefix string) bool { return strings.HasPrefix(s.Name, prefix) }
	return s.Binding == elf.STB_LOCAL && s.Size == 0 && slices.ContainsFunc([]string{"??", ".text_", ".L"}, starts)
}

// At returns the mapping symbol in force at addr.
func (t Mappings) At(addr ir.Address) Mapping {
	after := sort.Search(len(t), func(i int) bool { return t[i].Addr > addr })
	if after == 0 {
		return Mapping{}
	}
	return t[after-1]
}

// HasCodeAfter reports whether a mapping symbol starts code between addr and end.
func (t Mappings) HasCodeAfter(addr, end ir.Address) bool {
	return slices.ContainsFunc(t, func(m Mapping) bool { return m.Kind == MapsCode && addr <= m.Addr && m.Addr < end })
}

// compareAliases puts first the name that a person would use: memcpy before __memcpy_arm, and
// Default_Handler before the weak handlers that stand for it.
func compareAliases(a, b Symbol) int {
	underscores := func(s Symbol) int { return len(s.Name) - len(strings.TrimLeft(s.Name, "_")) }
	binding := func(s Symbol) int {
		return slices.Index([]elf.SymBind{elf.STB_WEAK, elf.STB_LOCAL, elf.STB_GLOBAL}, s.Binding)
	}
	return cmp.Or(
		cmp.Compare(b.Kind, a.Kind),
		cmp.Compare(min(b.Size, 1), min(a.Size, 1)),
		cmp.Compare(underscores(a), underscores(b)),
		cmp.Compare(binding(b), binding(a)),
		cmp.Compare(len(a.Name), len(b.Name)),
		cmp.Compare(a.Name, b.Name))
}

// Symbols returns every symbol, by address. A stripped file has only those that it exports.
func (o *File) Symbols() []Symbol { return o.symbols().all }

// Mappings returns the symbols that tell code from data. Not every tool chain writes them.
func (o *File) Mappings() Mappings { return o.symbols().mappings }

// Stripped reports whether the file's symbol table was removed.
func (o *File) Stripped() bool { return o.symbols().stripped }

// Symbol returns the symbol of that name, mangled or demangled. Of several it prefers a global one.
func (o *File) Symbol(name string) (Symbol, bool) {
	found := o.SymbolsNamed(name)
	if len(found) == 0 {
		return Symbol{}, false
	}
	global := slices.IndexFunc(found, func(s Symbol) bool { return s.Binding != elf.STB_LOCAL })
	return found[max(global, 0)], true
}

// SymbolsNamed returns every symbol of that name, mangled or demangled, by address. There are several
// where files have statics of one name, or a C++ function is overloaded.
func (o *File) SymbolsNamed(name string) []Symbol {
	found := o.SymbolsSpelled(name)
	if found != nil {
		return found
	}
	// Demangling is slow, so try only names that hold the last identifier. Operators have none.
	base, _, _ := strings.Cut(name, "(anonymous namespace)::")
	base, _, _ = strings.Cut(base, "(")
	base, _, _ = strings.Cut(base, "<")
	base = base[strings.LastIndexAny(base, ":~ ")+1:]
	if strings.Contains(name, "operator") || strings.Contains(name, "std::") {
		base = ""
	}
	for _, symbol := range o.Symbols() {
		if strings.Contains(symbol.Name, base) && (Demangle(symbol.Name) == name || Signature(symbol.Name) == name) {
			found = append(found, symbol)
		}
	}
	return found
}

// SymbolsSpelled is SymbolsNamed for a name as the file has it.
func (o *File) SymbolsSpelled(name string) (found []Symbol) {
	table := o.symbols()
	for _, index := range table.byName[name] {
		found = append(found, table.all[index])
	}
	return found
}

// inFunction reports whether a function's symbol covers addr, as it may a table of its own.
func (o *File) inFunction(addr ir.Address) bool {
	all := o.Symbols()
	after := sort.Search(len(all), func(i int) bool { return all[i].Addr > addr })
	for i := after - 1; i >= 0 && o.IsCode(addr); i-- {
		if all[i].Kind == SymbolFunction {
			return addr-all[i].Addr < all[i].Size
		}
	}
	return false
}

// SymbolAt returns the symbol that covers addr, or else the sizeless one just before it in its section.
func (o *File) SymbolAt(addr ir.Address) (Symbol, bool) {
	const lookBack = 64 // labels and aliases between a function's start and addr
	all := o.symbols().all
	after := sort.Search(len(all), func(i int) bool { return all[i].Addr > addr })
	var covering, sizeless *Symbol
	passedSized := false
	for i := after - 1; i >= max(after-lookBack, 0); i-- {
		switch s := &all[i]; {
		case s.Absolute:
		case covering != nil && s.Addr != covering.Addr:
			return *covering, true
		case addr-s.Addr < s.Size:
			covering = s
		case s.Size > 0:
			passedSized = true
		case sizeless == nil && !passedSized, sizeless != nil && sizeless.Addr == s.Addr:
			sizeless = s
		}
	}
	if covering != nil {
		return *covering, true
	}
	if sizeless != nil && !o.Stripped() {
		for _, section := range o.Sections {
			if section.Range().Contains(addr) && section.Range().Contains(sizeless.Addr) {
				return *sizeless, true
			}
		}
	}
	return Symbol{}, false
}

// Describe returns addr as "uart_put+0xc", as "uart_put", or in hex where no symbol covers it.
func (o *File) Describe(addr ir.Address) string {
	symbol, ok := o.SymbolAt(addr)
	switch {
	case !ok:
		return fmt.Sprintf("%#x", addr)
	case symbol.Addr == addr:
		return Demangle(symbol.Name)
	}
	return fmt.Sprintf("%s+%#x", Demangle(symbol.Name), addr-symbol.Addr)
}
