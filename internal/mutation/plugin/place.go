package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"goldrun/internal/ir"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/number"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// place is where a script wants something: at a link-time address, or at a name and an offset.
type place struct {
	name     string
	offset   ir.Address
	size     uint32 // 0: that of the symbol, or of a word
	optional bool
	origin   syntax.Position
}

func (p *place) Unpack(value starlark.Value) error {
	text, isText := starlark.AsString(value)
	if !isText {
		if starlark.AsInt(value, (*uint64)(&p.offset)) != nil {
			return fmt.Errorf("got %s, want an address or a name", value)
		}
		return nil
	}
	parsed, err := number.ParsePlace(text)
	p.name, p.offset = parsed.Symbol, ir.Address(parsed.Offset)
	return err
}

// code returns the instructions that the place means in an object. A name may be a glob.
func (p *place) code(object *program.Object) (addresses []ir.Address) {
	if p.name == "" {
		return []ir.Address{p.offset &^ 1}
	}
	matches := scope.NameMatcher(p.name)
	for _, symbol := range object.Symbols() {
		// A part that the compiler split off is entered from the function itself.
		entry := symbol.Kind == objfile.SymbolFunction && !strings.Contains(symbol.Name, ".part") && !strings.Contains(symbol.Name, ".cold")
		if symbol.Name == p.name || entry && matches(objfile.Demangle(symbol.Name)) {
			addresses = append(addresses, symbol.Addr&^1+p.offset)
		}
	}
	return slices.Compact(addresses)
}

// data returns the bytes that the place means in an object.
func (p *place) data(object *program.Object) (address, size ir.Address, ok bool) {
	const wordSize = 4
	size = ir.Address(p.size)
	if p.name == "" {
		return p.offset, cmp.Or(size, wordSize), true
	}
	symbol, ok := object.Symbol(p.name)
	return symbol.Addr + p.offset, cmp.Or(size, symbol.Size-min(p.offset, symbol.Size), wordSize), ok
}

func (p *place) missingFrom(object *program.Object) error {
	return errorAt(p.origin, "%s has no symbol %q; if it was inlined, mark it noinline, and if only some programs have it, pass optional = True", object.Name, p.name)
}

// foundNames records which names a run of a program has found, in it or in a library that it loads.
type foundNames struct{ sync.Map }

type foundName struct {
	program *program.Object
	name    string
}
