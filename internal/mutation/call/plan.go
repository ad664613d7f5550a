package call

import (
	"fmt"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// Plan is a test set bound to a program. Machines share it.
type Plan struct {
	signature *Signature
	cases     Cases
	program   *program.Object
	// Addresses of functions are link-time, as pointers.
	main, function ir.Address
	setUp          []ir.Address

	frameSize       ir.Address
	inputs, outputs []binding
	pointers        []pointer
	// scratch is the buffers that are only outputs. Each call finds them empty.
	scratch []binding
}

type binding struct {
	Type
	home
}

// pointer is an argument that points to a buffer in the frame.
type pointer struct {
	binding
	to ir.Address
}

// SizeOfGlobal returns the function that Parse needs.
func SizeOfGlobal(object *program.Object) func(string) (ir.Address, error) {
	return func(name string) (ir.Address, error) {
		symbol, err := findSymbol(object, name, false)
		return symbol.Size, err
	}
}

func findSymbol(object *program.Object, name string, isFunction bool) (objfile.Symbol, error) {
	kind := map[bool]string{true: "function", false: "variable"}[isFunction]
	symbols := object.SymbolsNamed(name)
	switch {
	case len(symbols) == 0 && object.Stripped():
		return objfile.Symbol{}, fmt.Errorf("%s is stripped, so the %s %s cannot be found", object.Name, kind, name)
	case len(symbols) == 0:
		return objfile.Symbol{}, fmt.Errorf("%s has no %s %s; the compiler may have inlined it, or the linker dropped it", object.Name, kind, name)
	case symbols[0].Addr != symbols[len(symbols)-1].Addr:
		return objfile.Symbol{}, fmt.Errorf("%s has %d symbols called %s; for an overloaded function, give the mangled name", object.Name, len(symbols), name)
	case symbols[0].Kind != objfile.SymbolLabel && isFunction != (symbols[0].Kind == objfile.SymbolFunction):
		return objfile.Symbol{}, fmt.Errorf("%s in %s is not a %s", name, object.Name, kind)
	}
	return symbols[0], nil
}

// Bind finds the function and the globals in a program. The setUp functions take no arguments, and
// are called once before the first case.
func (s *Signature) Bind(object *program.Object, cases Cases, setUp []string) (*Plan, error) {
	var addresses []ir.Address
	for _, name := range append([]string{s.Function, "main"}, setUp...) {
		symbol, err := findSymbol(object, name, true)
		if err != nil {
			return nil, fmt.Errorf("--call: %w", err)
		}
		addresses = append(addresses, symbol.Value())
	}
	p := &Plan{signature: s, cases: cases, program: object, function: addresses[0], main: addresses[1], setUp: addresses[2:]}
	if p.function == p.main {
		return nil, fmt.Errorf("--call takes the place of main, and cannot call it")
	}
	if len(s.outputs()) == 0 {
		return nil, fmt.Errorf("--call: %s has no result and no buffer, so nothing could be compared; name a global with --watch", s.Function)
	}
	return p, p.layOut()
}

func (p *Plan) layOut() error {
	variables := p.signature.Variables
	f := frame{Convention: p.program.Arch.Convention()}
	homes := make([]home, len(variables))
	for i, v := range variables {
		switch {
		case v.Global:
			symbol, err := findSymbol(p.program, v.Name, false)
			if err != nil {
				return err
			}
			homes[i] = home{offset: symbol.Addr, global: true}
		case v.Length > 0:
			homes[i] = f.argument(f.pointer())
		default:
			homes[i] = f.argument(v.Type)
		}
	}
	if result := p.signature.Result; result.Size > 0 {
		p.outputs = append(p.outputs, binding{result, f.result(result)})
	}
	for i, v := range variables {
		if !v.Global && v.Length > 0 {
			buffer := f.reserve(ir.Address(v.Length*v.Type.Size), 8)
			p.pointers, homes[i] = append(p.pointers, pointer{binding{f.pointer(), homes[i]}, buffer.offset}), buffer
		}
		for element := range v.count() {
			b := binding{v.Type, homes[i]}
			b.offset += ir.Address(element * v.Type.Size)
			if v.In {
				p.inputs = append(p.inputs, b)
			} else if !v.Global {
				p.scratch = append(p.scratch, b)
			}
			if v.Out {
				p.outputs = append(p.outputs, b)
			}
		}
	}
	p.frameSize = alignUp(f.size, 8)
	return nil
}

// Called returns the addresses of the functions that the plan calls.
func (p *Plan) Called() []ir.Address { return append([]ir.Address{p.function}, p.setUp...) }

// Describe returns the inputs of a case, numbered from 1.
func (p *Plan) Describe(number int) string {
	const most = 16
	cells := p.signature.inputs()
	values := make([]uint64, len(cells))
	p.cases.Inputs(number-1, values)
	text := ""
	for i, c := range cells[:min(len(cells), most)] {
		if i > 0 {
			text += ", "
		}
		if c.Name != "" {
			text += c.String() + "="
		}
		text += c.Type.format(values[i])
	}
	if len(cells) > most {
		text += ", ..."
	}
	return p.signature.Function + "(" + text + ")"
}
