package lab

import (
	"fmt"
	"slices"

	"goldrun/internal/mutation/call"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile/ctype"
)

// addCalled takes the function of a campaign with --call as its prototype has it, so it needs no debug information.
// The globals that its cases set follow the parameters.
func (r *surfaceReader) addCalled() {
	t := &ctype.Type{Kind: ctype.Function, Inner: typeOfNumber(r.Call.Result)}
	var inputs []call.Variable
	for _, v := range r.Call.Variables {
		held := typeOfNumber(v.Type)
		switch {
		case v.Global && !v.In:
			r.addCalledGlobal(v).Pointer.Target.Leaves[0].Unseen = false
			continue
		case v.Length > 0 && !v.Out:
			held = r.pointerTo(&ctype.Type{Kind: ctype.Const, Inner: held})
		case v.Length > 0:
			held = r.pointerTo(held)
		}
		inputs, t.Members = append(inputs, v), append(t.Members, ctype.Field{Name: v.Name, Type: held})
	}
	f := r.addNamed(r.Call.Function, t)
	for i, v := range inputs {
		parameter := &f.Parameters[i]
		parameter.Length, parameter.Items, parameter.Blank = -1, v.Length, !v.In
		if v.Range != nil {
			parameter.Range = &[2]uint64{parameter.Element().Wrap(v.Range.First), parameter.Element().Wrap(v.Range.Last)}
		}
		if v.Global {
			parameter.Global = r.addCalledGlobal(v)
		}
	}
	for _, name := range r.SetUp {
		r.addNamed(name, &ctype.Type{Kind: ctype.Function, Inner: &ctype.Type{}}).Private = true
	}
}

// addNamed is for a function that the campaign has found already.
func (r *surfaceReader) addNamed(name string, t *ctype.Type) *script.Function {
	symbol := r.Objects[0].SymbolsNamed(name)[0]
	return r.add(name, t, symbol.Value()+r.mappings[r.programIndex()].Bias)
}

// addCalledGlobal returns the same one for a variable that is both set and watched.
func (r *surfaceReader) addCalledGlobal(v call.Variable) *script.Global {
	if index := slices.IndexFunc(r.globals, func(g *script.Global) bool { return g.Name == v.Name }); index >= 0 {
		return r.globals[index]
	}
	t := typeOfNumber(v.Type)
	if v.Length > 0 {
		t = &ctype.Type{Kind: ctype.Array, Inner: t, Count: v.Length}
	}
	address := r.Objects[0].SymbolsNamed(v.Name)[0].Addr + r.mappings[r.programIndex()].Bias
	global := &script.Global{Name: v.Name, Spelling: v.Name, Address: address, Pointer: r.shaper.ShapeOf(r.pointerTo(t))}
	global.Pointer.Target.Leaves[0].Fixed, global.Pointer.Target.Leaves[0].Unseen = true, true
	r.globals = append(r.globals, global)
	return global
}

// keepPlain leaves the functions that a row of numbers can call.
func (r *surfaceReader) keepPlain() {
	r.functions = slices.DeleteFunc(r.functions, func(f *script.Function) bool {
		takesPointer := slices.ContainsFunc(f.Parameters, func(p script.Parameter) bool { return p.IsPointer() })
		return takesPointer || !f.Result.IsNumber() || len(f.Parameters) == 0
	})
}

func typeOfNumber(t call.Type) *ctype.Type {
	number := func(kind ctype.Kind, name string) *ctype.Type {
		return &ctype.Type{Kind: kind, Name: name, Size: t.Size}
	}
	switch {
	case t.Size == 0:
		return &ctype.Type{}
	case t.Kind == call.Bool:
		return number(ctype.Bool, "bool")
	case t.Kind == call.Float && t.Size == 4:
		return number(ctype.Float, "float")
	case t.Kind == call.Float:
		return number(ctype.Float, "double")
	case t.Kind == call.Signed:
		return number(ctype.Signed, fmt.Sprintf("int%d_t", 8*t.Size))
	}
	return number(ctype.Unsigned, fmt.Sprintf("uint%d_t", 8*t.Size))
}
