package program

import (
	"cmp"
	"debug/elf"
	"path"
	"regexp"
	"sort"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// A Function is a stretch of code with one entry. The functions of an object do not overlap.
type Function struct {
	Object        *Object
	objfile.Range // its code and the data among it
	Mode          ir.Mode

	// Name is demangled and has no parameters. A part that the compiler split off or specialised is a
	// function of its own, and keeps its suffix: "parse.part.0". Without a symbol it is "fn_0x10524".
	Name    string
	Symbol  string   // the mangled name; empty if the function was recovered from stripped code
	Aliases []string // other mangled names of the same address
	Local   bool     // static, or hidden in a shared library

	// Member is the input file that the linker lists it under: a source file such as "main.c", or an
	// archive member such as "deflate.o" if that was stripped of the name. It may be empty.
	Member string

	// Identity names the function in every link that holds it, and tells statics of one name apart:
	// "parse", "lexer.c:next". For a recovered function it holds in this binary only.
	Identity string

	shared bool // its symbol overlaps another's, so a neighbour may jump into it
}

func (f *Function) String() string { return f.Name }

// Entry returns where the function starts.
func (f *Function) Entry() ir.Location { return ir.At(f.Start, f.Mode) }

// Functions returns every function, by address. In stripped code they are recovered: see WithTrace.
func (o *Object) Functions() []*Function { return o.functions() }

// FunctionAt returns the function that holds addr, or nil.
func (o *Object) FunctionAt(addr ir.Address) *Function {
	functions := o.Functions()
	after := sort.Search(len(functions), func(i int) bool { return functions[i].Start > addr })
	if after > 0 && functions[after-1].Contains(addr) {
		return functions[after-1]
	}
	return nil
}

// Function returns the function that Symbol finds for name, or the recovered one so named, or nil.
func (o *Object) Function(name string) *Function {
	if symbol, ok := o.Symbol(name); ok {
		return o.FunctionAt(symbol.Addr)
	}
	for _, f := range o.Functions() {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// cloneSuffix matches what gcc and clang append to a copy or a part of a function.
var cloneSuffix = regexp.MustCompile(`(\.(cold|part|constprop|isra|lto_priv|localalias|llvm|__uniq|specialized|\d+))+$`)

// SourceName returns Name without the suffix of a part or copy: what the programmer called it.
func (f *Function) SourceName() string { return WithoutCloneSuffix(f.Name) }

// WithoutCloneSuffix turns "parse.part.0" into "parse".
func WithoutCloneSuffix(name string) string {
	if !strings.Contains(name, ".") {
		return name
	}
	return cloneSuffix.ReplaceAllString(name, "")
}

// Source returns where the function is defined, by DWARF.
func (f *Function) Source() (source.Position, bool) { return f.Object.DefinedAt(f.Start) }

// Unit returns the source file whose compilation made the function, by DWARF. For a function from a
// header, that is the file which included it.
func (f *Function) Unit() string { return f.Object.UnitAt(f.Start) }

// ResultSize returns the size in bytes of the function's result, 0 for void, if DWARF gives a scalar type.
func (f *Function) ResultSize() (size int, known bool) {
	if f.SourceName() != f.Name { // a copy need not keep the signature
		return 0, false
	}
	return f.Object.ResultSizeAt(f.Start)
}

// Optimised is false only for a function that DWARF shows to be compiled with -O0.
func (f *Function) Optimised() bool { return f.Object.OptimisedAt(f.Start) }

// Stretches divides the function by where its code was written.
func (f *Function) Stretches() []objfile.Stretch { return f.Object.Stretches(f.Range) }

func (o *Object) findFunctions() []*Function {
	functions := o.namedFunctions()
	if o.Stripped() || len(o.Mappings()) == 0 {
		functions = o.recoverFunctions(functions)
	}
	identify(functions)
	return functions
}

// temporaryFile matches the names that compiler drivers give their intermediate files.
var temporaryFile = regexp.MustCompile(`^cc\w{6}\.|-[0-9a-f]{6}\.o$|\.ltrans\d+|^ld-temp\.o$|^<artificial>$`)

func memberOf(file string) string {
	member := path.Base("/" + strings.ReplaceAll(file, `\`, "/"))
	if member == "/" || temporaryFile.MatchString(member) {
		return ""
	}
	return member
}

func (o *Object) namedFunctions() []*Function {
	var functions []*Function
	var last *Function
	var listedUnder, member string
	sizedEnd := ir.Address(0) // the furthest end that a symbol has stated
	for _, symbol := range o.Symbols() {
		code, isCode := o.CodeRange(symbol.Addr)
		mapped := o.Mappings().At(symbol.Addr)
		switch {
		case !isCode || symbol.Absolute:
			continue
		case last != nil && last.Start == symbol.Addr:
			if symbol.Kind == objfile.SymbolFunction && symbol.Name != last.Symbol {
				last.Aliases = append(last.Aliases, symbol.Name)
			}
			continue
		case symbol.Kind == objfile.SymbolData:
			if last != nil && symbol.Addr >= sizedEnd {
				last.End = min(last.End, symbol.Addr)
			}
			continue
		case symbol.Kind == objfile.SymbolLabel:
			// Hand-written assembly often gives its functions neither type nor size.
			insideFunction := symbol.Addr < sizedEnd || symbol.Binding == elf.STB_LOCAL && last != nil && last.Contains(symbol.Addr)
			if insideFunction || mapped.Kind != objfile.MapsCode {
				continue
			}
			// Not every assembler marks the constants that a linker script puts after the code.
			if mapped.Addr < sizedEnd && !o.Mappings().HasCodeAfter(symbol.Addr, code.End) {
				continue
			}
			symbol.Mode = mapped.Mode
		}
		next := &Function{
			Object: o, Range: objfile.Range{Start: symbol.Addr, End: code.End}, Mode: symbol.Mode,
			Name: functionName(symbol.Name), Symbol: symbol.Name, Local: symbol.Binding == elf.STB_LOCAL,
			shared: symbol.Addr < sizedEnd,
		}
		if file := cmp.Or(mapped.File, symbol.File); file != listedUnder {
			listedUnder, member = file, memberOf(file)
		}
		next.Member = member
		if symbol.Size > 0 || next.shared {
			sizedEnd = max(sizedEnd, symbol.Addr+min(symbol.Size, code.End-symbol.Addr))
			next.End = min(sizedEnd, code.End)
		}
		if last != nil {
			last.End = min(last.End, next.Start)
			last.shared = last.shared || next.shared
		}
		functions, last = append(functions, next), next
	}
	return functions
}

func functionName(symbol string) string {
	plain := WithoutCloneSuffix(symbol)
	return objfile.Demangle(plain) + symbol[len(plain):]
}
