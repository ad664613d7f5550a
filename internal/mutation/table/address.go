package table

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/number"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// places turns the addresses of one object into text, and back.
type places struct {
	object     *program.Object
	byIdentity map[string]*program.Function
}

func newPlaces(object *program.Object) *places { return &places{object: object} }

var errNoSymbol = errors.New("no such symbol")

// resolve finds a symbol. Statics that share a name go by their identity, such as "lexer.c:next".
func (p *places) resolve(name string) (ir.Address, error) {
	symbols := slices.CompactFunc(slices.Clone(p.object.SymbolsNamed(name)), func(a, b objfile.Symbol) bool { return a.Addr == b.Addr })
	if len(symbols) == 1 {
		return symbols[0].Addr, nil
	}
	if p.byIdentity == nil {
		p.byIdentity = map[string]*program.Function{}
		for _, f := range p.object.Functions() {
			if p.byIdentity[f.Identity] = f; f.Symbol == "" {
				p.byIdentity[f.Name] = f
			}
		}
	}
	if f := p.byIdentity[name]; f != nil {
		return f.Start, nil
	}
	if len(symbols) == 0 {
		return 0, errNoSymbol
	}
	var choices []string
	for _, symbol := range symbols {
		choices = append(choices, p.spell(symbol.Addr))
	}
	return 0, fmt.Errorf("%s has %d symbols named %s; write one of %s", p.object.Name, len(symbols), name, strings.Join(choices, ", "))
}

// spell writes an address by its function where it can, since that survives relinking.
func (p *places) spell(address ir.Address) string {
	if f := p.object.FunctionAt(address); f != nil && f.Symbol != "" {
		name := f.Symbol
		if len(p.object.SymbolsNamed(name)) > 1 {
			name = f.Identity
		}
		if isPlain(name) {
			return fmt.Sprintf("%s+%#x", name, address-f.Start)
		}
	}
	return fmt.Sprintf("%#x", address)
}

// isPlain reports whether a name comes back from a file, or a terminal, exactly as it went in.
func isPlain(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}

type place struct {
	object  *program.Object
	address ir.Address
}

// locate finds "0x10524" or "symbol+0x24" in each object that it applies to.
func (r *reader) locate(text, objectName string) ([]place, error) {
	candidates, err := r.named(objectName)
	if err != nil {
		return nil, err
	}
	symbol, offset, err := splitAddress(text)
	if err != nil {
		return nil, err
	}
	var found []place
	for _, p := range candidates {
		var base ir.Address
		if symbol != "" {
			base, err = p.resolve(symbol)
		} else if p.object.Bytes(offset) == nil {
			continue
		}
		if err == nil {
			found = append(found, place{p.object, base + offset})
		} else if !errors.Is(err, errNoSymbol) {
			return nil, err
		}
	}
	switch {
	case symbol == "" && len(found) > 1:
		return nil, fmt.Errorf("%s is an address in each of %s; say which in a column named object", text, namesOf(candidates))
	case len(found) > 0:
		return found, nil
	case symbol == "":
		return nil, fmt.Errorf("%s is no address in %s", text, namesOf(candidates))
	}
	return nil, fmt.Errorf("there is no symbol %q in %s", symbol, namesOf(candidates))
}

// named returns the objects that a cell of the object column means: all of them if it is empty.
func (r *reader) named(name string) ([]*places, error) {
	if name == "" {
		return r.places, nil
	}
	for _, matches := range []func(*program.Object) bool{
		func(o *program.Object) bool { return filepath.Clean(o.Path) == filepath.Clean(name) },
		func(o *program.Object) bool { return o.Name == filepath.Base(name) || o.SOName == name },
	} {
		if chosen := slices.DeleteFunc(slices.Clone(r.places), func(p *places) bool { return !matches(p.object) }); len(chosen) > 0 {
			return chosen, nil
		}
	}
	return nil, fmt.Errorf("the object %q is not among %s; correct the cell, or leave it empty", name, namesOf(r.places))
}

func namesOf(all []*places) string {
	names := make([]string, len(all))
	for i, p := range all {
		names[i] = p.object.Name
	}
	return strings.Join(names, ", ")
}

// splitAddress refuses a number without 0x, which in a table may have been copied from objdump.
func splitAddress(text string) (symbol string, offset ir.Address, err error) {
	place, err := number.ParsePlace(text)
	if err == nil && place.Symbol == "" && number.IsDecimal(strings.Trim(text, "<>")) {
		err = fmt.Errorf("%q is no address; write it like 0x10524 or check_bounds+0x24", text)
	}
	return place.Symbol, ir.Address(place.Offset), err
}
