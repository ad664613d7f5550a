package lab

import (
	"cmp"
	"debug/elf"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile"
	"goldrun/internal/objfile/ctype"
	"goldrun/internal/program"
)

// surfaceReader gathers what scripts can use.
type surfaceReader struct {
	*Subject
	survey    *survey
	engine    *engine.Engine
	shaper    script.Shaper
	readers   map[*program.Object]*objfile.TypeReader
	functions []*script.Function
	globals   []*script.Global
	// files are those of the user's functions.
	files map[string]bool
	// made has the keys of the structures that some function hands out.
	made      map[string]bool
	nextState ir.Address
	heapState *script.Global
}

func (s *Subject) readSurface(survey *survey, e *engine.Engine) {
	r := &surfaceReader{
		Subject: s, survey: survey, engine: e, readers: map[*program.Object]*objfile.TypeReader{},
		files: map[string]bool{}, made: map[string]bool{}, nextState: s.stubState.start,
	}
	s.handlers = []handler{{}} // a return
	s.intercepts[s.gates.start] = 0
	r.shaper = script.Shaper{PointerSize: r.wordSize(), IsOpaque: r.isOpaque}
	switch {
	case s.Call != nil:
		r.addCalled()
	case s.Rows:
		r.addFunctions()
		r.keepPlain()
	default:
		r.addFunctions()
		r.addFree()
		r.addStandIns()
		r.addGlobals()
		r.addCallbacks()
	}
	s.Surface = script.NewSurface(r.functions, r.globals)
}

// convention is the file's. The CPU's does not know whether floating-point registers carry arguments.
func (s *Subject) convention() *isa.Convention { return s.Objects[0].Arch.Convention() }

func (r *surfaceReader) wordSize() int { return int(r.engine.CPU.Word.Bytes()) }

func (r *surfaceReader) typesOf(object *program.Object) *objfile.TypeReader {
	if r.readers[object] == nil {
		r.readers[object] = object.Types()
	}
	return r.readers[object]
}

// typeOf returns nil for a copy that the compiler has specialised, which need not keep the signature.
func (r *surfaceReader) typeOf(f *program.Function) (symbol string, t *ctype.Type) {
	for _, symbol := range append([]string{f.Symbol}, f.Aliases...) {
		if t := r.typesOf(f.Object).Function(symbol, f.Start); t != nil {
			return symbol, t
		}
	}
	return "", nil
}

// isOpaque is true of the tool chain's FILE, and of a structure that its own source file keeps to itself.
func (r *surfaceReader) isOpaque(s *script.Shape) bool {
	if scope.IsSystemHeader(s.Plain.File) && (strings.HasPrefix(s.Plain.Name, "_") || strings.Contains(s.Plain.File, "/c++/")) {
		return true
	}
	return r.made[s.Key] && slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, path.Ext(s.Plain.File))
}

func (r *surfaceReader) addFunctions() {
	for _, f := range r.own {
		if _, t := r.typeOf(f.Function); t != nil && !f.Local {
			r.noteMade(t)
		}
	}
	for _, f := range r.own {
		if source, known := f.Source(); known {
			r.files[source.File] = true
		}
		// A linker may fold functions that have the same code.
		for _, name := range append([]string{f.Symbol}, f.Aliases...) {
			t := r.typesOf(f.Object).Function(name, f.Start)
			if t == nil {
				continue
			}
			if function := r.add(name, t, f.pointer()); function != nil {
				symbol, _ := f.Object.Symbol(name)
				isInline := symbol.Binding == elf.STB_WEAK && name != t.Name
				function.Private = symbol.Binding == elf.STB_LOCAL || symbol.Addr != f.Start || isInline
				if script.IsLikePrintf(t) {
					r.addVariants(function)
				}
			}
		}
	}
}

func (r *surfaceReader) addFree() {
	if address, found := r.findFunction("free"); found && r.functionAt(address) != nil {
		t := &ctype.Type{Kind: ctype.Function, Inner: &ctype.Type{}, Members: []ctype.Field{{Type: r.pointerTo(&ctype.Type{})}}}
		symbol := r.functionAt(address)
		r.add("free", t, ir.At(address, symbol.Mode).Address).OfLibrary = true
	}
}

func (r *surfaceReader) noteMade(function *ctype.Type) {
	if result := function.Inner.Plain(); result.Kind == ctype.Pointer {
		r.made[script.KeyOf(result.Inner)] = true
	}
	for _, parameter := range function.Members {
		if outer := parameter.Type.Plain(); outer.Kind == ctype.Pointer && outer.Inner.Plain().Kind == ctype.Pointer {
			r.made[script.KeyOf(outer.Inner.Plain().Inner)] = true
		}
	}
}

func (r *surfaceReader) add(name string, t *ctype.Type, pointer ir.Address) *script.Function {
	f := script.NewFunction(name, t, &r.shaper)
	if f == nil {
		return nil
	}
	if f.Address, r.passing[f] = pointer, newPassing(r.convention(), f); r.passing[f] == nil {
		delete(r.passing, f)
		return nil
	}
	r.functions = append(r.functions, f)
	return f
}

func (r *surfaceReader) addVariants(f *script.Function) {
	for _, variant := range f.Variants() {
		r.passing[variant], r.functions = newPassing(r.convention(), variant), append(r.functions, variant)
	}
}

func (r *surfaceReader) pointerTo(t *ctype.Type) *ctype.Type {
	return &ctype.Type{Kind: ctype.Pointer, Size: r.wordSize(), Inner: t}
}

// addGlobals takes the variables that the user's code can change and other files can name, and those that only
// the tests define.
func (r *surfaceReader) addGlobals() {
	ofTests := r.variablesOfTests()
	seen, units := map[string]bool{}, map[string]bool{}
	for _, f := range r.own {
		if units[f.Unit()] {
			continue
		}
		units[f.Unit()] = true
		for _, variable := range r.typesOf(f.Object).Variables(f.Start) {
			defined, isOfTests := ofTests[variable.Symbol]
			address, writable, found := r.findVariable(variable.Symbol)
			if isOfTests {
				variable, found = defined, found && r.survey.variables[variable.Symbol]
			}
			if !found || seen[variable.Symbol] || !writable && !isOfTests || scope.IsSystemHeader(variable.File) {
				continue
			}
			seen[variable.Symbol] = true
			global := &script.Global{Name: variable.Symbol, Spelling: variable.Name, Address: address, OfTests: isOfTests}
			if global.Pointer = r.shaper.ShapeOf(r.pointerTo(variable.Type)); isOfTests {
				global.First = make([]byte, global.Pointer.Target.Size)
				_ = r.engine.Memory.Inspect(address, global.First) // it has a symbol, so it is there
			}
			r.globals = append(r.globals, global)
		}
	}
}

// findVariable prefers the program's own copy of a library's variable, as the loader does.
func (r *surfaceReader) findVariable(name string) (address ir.Address, writable, found bool) {
	for _, mapping := range r.mappings {
		for _, symbol := range mapping.Object.SymbolsSpelled(name) {
			if symbol.Kind == objfile.SymbolData && symbol.Binding != elf.STB_LOCAL {
				return symbol.Addr + mapping.Bias, mapping.Object.Writable(symbol.Addr), true
			}
		}
	}
	return 0, false, false
}

func (r *surfaceReader) variablesOfTests() map[string]objfile.Variable {
	variables, units, files := map[string]objfile.Variable{}, map[string]ir.Address{}, map[string]bool{}
	for _, f := range r.Objects[0].Functions() {
		if source, _ := f.Source(); r.Sides[f] == scope.Tests && !r.files[source.File] {
			units[f.Unit()], files[source.File] = f.Start, true
		}
	}
	if len(r.survey.variables) == 0 {
		return nil
	}
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		for _, variable := range r.typesOf(r.Objects[0]).Variables(units[unit]) {
			if variable.Defined && files[variable.File] {
				variables[variable.Symbol] = variable
			}
		}
	}
	return variables
}

// addStandIns makes a stub of each function that the user's code calls and the tests define.
func (r *surfaceReader) addStandIns() {
	for _, f := range r.Objects[0].Functions() {
		source, _ := f.Source()
		if r.Sides[f] != scope.Tests || f.Local || !r.survey.callees[f.Symbol] || r.files[source.File] {
			continue
		}
		if symbol, t := r.typeOf(f); t != nil {
			r.addStub(symbol, t, script.StandIn, placed{f, r.mappings[r.programIndex()].Bias}.pointer())
		}
	}
}

func (s *Subject) programIndex() int {
	return max(slices.IndexFunc(s.mappings, func(m machine.Mapping) bool { return m.Object == s.Objects[0] }), 0)
}

var namedLikeFree = regexp.MustCompile(`(?i)free|dealloc|release`)

// addCallbacks makes a stub for each type of function that a public one can be handed.
func (r *surfaceReader) addCallbacks() {
	seen, stubbed := map[*script.Shape]bool{}, map[string]bool{}
	var visit func(shape *script.Shape, name string)
	visit = func(shape *script.Shape, name string) {
		if !shape.IsPointer() || seen[shape] {
			return
		}
		seen[shape] = true
		for i := range shape.Target.Leaves {
			visit(shape.Target.Leaves[i].Shape, cmp.Or(shape.Target.Leaves[i].Name(), name))
		}
		if !shape.IsCallback() || shape.Target.Plain.Variadic {
			return
		}
		kind, stub := r.kindOfCallback(shape.Target, name)
		if identity := fmt.Sprint(kind, shape.Target.Key); !stubbed[identity] {
			stubbed[identity] = true
			r.addStub(r.freeName(stub), shape.Target.Plain, kind, r.nextGate())
		}
	}
	for _, f := range slices.Clone(r.functions) {
		for _, parameter := range f.Parameters {
			if f.Stub == script.NoStub && !f.Private && !f.OfLibrary {
				visit(parameter.Shape, parameter.Name)
			}
		}
	}
	for _, global := range slices.Clone(r.globals) {
		visit(global.Pointer, global.Spelling)
	}
}

func (r *surfaceReader) kindOfCallback(function *script.Shape, name string) (script.StubKind, string) {
	_, hasMalloc := r.findFunction("malloc")
	_, hasFree := r.findFunction("free")
	switch parameters := function.Plain.Members; {
	case !hasMalloc || !hasFree || len(parameters) != 1:
	case strings.HasPrefix(function.Key, "void*(") && parameters[0].Type.Plain().Kind == ctype.Unsigned:
		return script.Allocator, "counting_malloc"
	case function.Key == "void(void*)" && namedLikeFree.MatchString(name):
		return script.Releaser, "counting_free"
	}
	return script.Callback, "fake_" + script.Identifier(cmp.Or(name, "callback"))
}

func (r *surfaceReader) freeName(wanted string) string {
	name := wanted
	for n := 2; slices.ContainsFunc(r.functions, func(f *script.Function) bool { return f.Name == name }); n++ {
		name = fmt.Sprint(wanted, "_", n)
	}
	return name
}

// nextGate returns a pointer to code, in the mode of the user's own.
func (r *surfaceReader) nextGate() ir.Address {
	return r.gates.start + ir.Address(gateSize*len(r.handlers)) | r.modeBit()
}

func (s *Subject) modeBit() ir.Address {
	if len(s.own) == 0 {
		return 0
	}
	return s.own[0].pointer() & 1
}

var intType = &ctype.Type{Kind: ctype.Signed, Name: "int", Size: 4}

func (r *surfaceReader) addStub(name string, t *ctype.Type, kind script.StubKind, pointer ir.Address) {
	const mostStubs = 500
	isRecord := func(field ctype.Field) bool { return r.shaper.ShapeOf(field.Type).IsRecord() }
	if len(r.handlers) > mostStubs || isRecord(ctype.Field{Type: t.Inner}) || slices.ContainsFunc(t.Members, isRecord) {
		return
	}
	f := r.add(name, t, pointer)
	if f == nil {
		return
	}
	if f.Stub = kind; kind != script.StandIn {
		f.Spelling = name
	}
	if kind == script.Allocator || kind == script.Releaser {
		if r.heapState == nil {
			r.heapState = r.addState("test_heap", []ctype.Field{{Name: "fails_in", Type: intType}, {Name: "blocks", Type: intType}}, 1)
		}
		f.State = r.heapState
	} else {
		f.State = r.addState(script.Identifier(f.Spelling)+"_stub", stateOf(f), min(len(resultOf(f)), 1))
	}
	r.intercept(pointer, handler{stub: f})
}

// resultOf returns the member that has a stub's result, if that is a number.
func resultOf(f *script.Function) []ctype.Field {
	if f.Result.IsNumber() {
		return []ctype.Field{{Name: "result", Type: unqualified(f.Result.Declared)}}
	}
	return nil
}

// stateOf returns a stub's result, its count of calls, and its last arguments that are numbers.
func stateOf(f *script.Function) []ctype.Field {
	members := append(resultOf(f), ctype.Field{Name: "calls", Type: intType})
	for i, parameter := range f.Parameters {
		if parameter.IsNumber() {
			members = append(members, ctype.Field{Name: "last_" + f.ParameterName(i), Type: unqualified(parameter.Declared)})
		}
	}
	return members
}

func unqualified(t *ctype.Type) *ctype.Type {
	for t.Kind == ctype.Const || t.Kind == ctype.Volatile {
		t = t.Inner
	}
	return t
}

// addState makes a structure whose first few members are inputs, and the rest outputs.
func (r *surfaceReader) addState(name string, members []ctype.Field, inputs int) *script.Global {
	state := &ctype.Type{Kind: ctype.Struct, Name: name + "_state", Members: members}
	for i := range members {
		size := members[i].Type.SizeOf()
		state.Size = (state.Size + size - 1) / size * size
		members[i].BitOffset = 8 * state.Size
		state.Size += size
	}
	alignment := script.AlignmentOf(state)
	state.Size = (state.Size + alignment - 1) / alignment * alignment
	global := &script.Global{Name: name, Spelling: name, Address: r.nextState, Pointer: r.shaper.ShapeOf(r.pointerTo(state)), OfTests: true, OfStub: true}
	for i := range global.Pointer.Target.Leaves {
		leaf := &global.Pointer.Target.Leaves[i]
		leaf.Fixed, leaf.Unseen = i >= inputs, i < inputs
	}
	r.nextState += ir.Address(state.Size+7) &^ 7
	r.globals = append(r.globals, global)
	return global
}
