package script

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/objfile/ctype"
)

// Surface is what scripts can use of one program. It does not change, and goroutines share it.
type Surface struct {
	// Public are the functions that a new test can call, by name.
	Public []*Function
	// Globals are by name. The variables of stubs are among them.
	Globals []*Global
	// Stubs are the functions that a test must define, or can give as callbacks.
	Stubs []*Function

	functions map[string]*Function
	globals   map[string]*Global
}

// Function is one that a step can call or point to.
type Function struct {
	// Name is the symbol, and Spelling the name in the source.
	Name, Spelling string
	Type           *ctype.Type
	Address        ir.Address // a pointer to it in the address space
	Result         *Shape
	Parameters     []Parameter
	// Private is set for one that only an existing test can call, from within its file.
	Private bool
	// OfLibrary is set for free, which a test calls only to tidy up.
	OfLibrary bool
	// Family is set for one like printf: to the variant that has no further arguments. Further names those.
	Family  *Function
	Further string

	// Stub says how one that the test defines behaves, and State is its variable.
	Stub  StubKind
	State *Global
}

// Parameter is one of a function.
type Parameter struct {
	*Shape
	Name string
	// Length is the index of the parameter that counts the elements which this one points to, or -1.
	Length int
	// IsEnd is set for a pointer to the end of what the parameter before it points to.
	IsEnd bool
	// Items, unless 0, is the one length that a buffer may have.
	Items int
	// Global is set for what is no parameter, but a variable that is given its value before each call.
	Global *Global
	// Blank says that the buffer starts as zeros.
	Blank bool
	// Range, if set, has the least and the greatest value.
	Range *[2]uint64
}

// StubKind says what a function of the test's own does.
type StubKind uint8

// The kinds of stub. The first two return a value that the test sets, and keep their arguments.
const (
	NoStub StubKind = iota
	// StandIn takes the place of a function that only the existing tests define.
	StandIn
	Callback
	// Allocator is malloc, but fails at the call that the test names. Releaser is free. Both count the blocks.
	Allocator
	Releaser
)

// Global is a variable that a test can name.
type Global struct {
	Name, Spelling string
	Address        ir.Address
	// Pointer is the shape of its address.
	Pointer *Shape
	// OfTests is set if the new tests must define it, and OfStub if it is moreover cleared for each.
	OfTests, OfStub bool
	// First is the value of one that the existing tests define.
	First []byte
}

// NewSurface sorts and indexes the parts.
func NewSurface(functions []*Function, globals []*Global) *Surface {
	s := &Surface{Globals: globals, functions: map[string]*Function{}, globals: map[string]*Global{}}
	slices.SortStableFunc(functions, func(a, b *Function) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(globals, func(a, b *Global) int { return cmp.Compare(a.Name, b.Name) })
	for _, f := range functions {
		switch known := s.functions[f.Name]; {
		case known != nil && (f.Private || !known.Private):
			continue
		case f.Stub != NoStub:
			s.Stubs = append(s.Stubs, f)
		case !f.Private && !f.OfLibrary && f.Further == "":
			s.Public = append(s.Public, f)
		}
		s.functions[f.Name] = f
	}
	for _, global := range globals {
		s.globals[global.Name] = global
	}
	return s
}

// Function returns nil if the program has none of that name.
func (s *Surface) Function(name string) *Function { return s.functions[name] }

// Global returns nil if the program has none of that name.
func (s *Surface) Global(name string) *Global { return s.globals[name] }

// IsPublic reports whether a new test could hold a script.
func (s *Surface) IsPublic(script Script) bool {
	return !slices.ContainsFunc(script, func(step *Step) bool {
		f := s.functions[step.Call]
		return step.Set == nil && (f == nil || f.Private)
	})
}

// Callbacks returns the functions that a pointer may point to.
func (s *Surface) Callbacks(pointer *Shape) (fitting []*Function) {
	for _, f := range slices.Concat(s.Stubs, s.Public) {
		if f.Stub != StandIn && KeyOf(f.Type) == pointer.Target.Key {
			fitting = append(fitting, f)
		}
	}
	return fitting
}

var namedLikeLength = regexp.MustCompile(`(?i)len|size|count|bytes|^n$|^n(um)?_|^num|^cap|^sz$|^n(elem|item|memb)`)

var namedLikeEnd = regexp.MustCompile(`(^|_|^p)(end|limit|stop)(p|_?ptr|_|$)|End`)

// NewFunction returns nil if a parameter or the result is of a kind that scripts cannot pass.
func NewFunction(name string, t *ctype.Type, shaper *Shaper) *Function {
	f := &Function{Name: name, Spelling: cmp.Or(t.Name, name), Type: t, Result: shaper.passedShapeOf(t.Inner)}
	if f.Result == nil {
		return nil
	}
	for i, member := range t.Members {
		shape := shaper.passedShapeOf(member.Type)
		if shape == nil || shape.Kind == ctype.Void || t.Variadic && shape.IsFloat() {
			return nil
		}
		f.Parameters = append(f.Parameters, Parameter{Shape: shape, Name: member.Name, Length: -1})
		isLength := shape.IsNumber() && !shape.IsFloat() && shape.Choices == nil && namedLikeLength.MatchString(member.Name)
		if before := &f.Parameters[max(i-1, 0)]; isLength && before.IsPointer() && !before.ByValue && !before.Target.Opaque && (i > 1 || !before.Target.IsRecord()) {
			before.Length = i
		}
		if i > 0 && shape.IsPointer() && shape.Target.IsNumber() && f.Parameters[i-1].Key == shape.Key {
			f.Parameters[i].IsEnd = namedLikeEnd.MatchString(member.Name)
		}
	}
	return f
}

// Variable is a result or an object of a script.
type Variable struct {
	ID   ID
	Step int
	// Shape is that of the result, or of the pointer to the object.
	*Shape
	// Name is that of the parameter or the field that the object was made for.
	Name   string
	Object *Object
}

// Slot is an argument, or a pointer within an object.
type Slot struct {
	*Value
	*Shape
	Name string
}

// Slots returns those of a call, each ahead of the ones in its object.
func (s *Surface) Slots(step *Step) (slots []Slot) {
	f := s.functions[step.Call]
	if f == nil || len(f.Parameters) != len(step.Args) {
		return nil
	}
	for i, parameter := range f.Parameters {
		slots = appendSlots(slots, Slot{&step.Args[i], parameter.Shape, parameter.Name})
	}
	return slots
}

func appendSlots(slots []Slot, slot Slot) []Slot {
	if slots = append(slots, slot); slot.Object == nil || !slot.IsPointer() {
		return slots
	}
	for i := range slot.Object.Pointers {
		pointer := &slot.Object.Pointers[i]
		if _, leaf := slot.Target.HopAt(pointer.Offset); leaf != nil {
			slots = appendSlots(slots, Slot{&pointer.Value, leaf.Shape, cmp.Or(leaf.Name(), slot.Name+"_item")})
		}
	}
	return slots
}

// Name returns that of the leaf's field, or "".
func (l *Leaf) Name() string {
	name, _, _ := strings.Cut(l.Path[strings.LastIndexByte(l.Path, '.')+1:], "[")
	return name
}

// Variables returns those that a script makes, in order.
func (s *Surface) Variables(script Script) (variables []Variable) {
	for i, step := range script {
		for _, slot := range s.Slots(step) {
			if slot.Object != nil && slot.IsPointer() {
				variables = append(variables, Variable{slot.Object.ID, i, slot.Shape, slot.Name, slot.Object})
			}
		}
		if f := s.functions[step.Call]; f != nil && f.Result.Kind != ctype.Void {
			result := Variable{ID: step.Result, Step: i, Shape: f.Result}
			if f.Result.ByValue {
				result.Object = &Object{ID: step.Result, Data: make([]byte, f.Result.Target.Size)}
			}
			variables = append(variables, result)
		}
	}
	return variables
}

// Find returns the index of the variable that an id means at a step, or -1.
func Find(variables []Variable, id ID, step int) int {
	for i, variable := range slices.Backward(variables) {
		if variable.ID == id && variable.Step <= step {
			return i
		}
	}
	return -1
}

// ShapeAt returns that of a place at a step, or nil if it has no meaning there.
func (s *Surface) ShapeAt(variables []Variable, place *Place, step int) (shape *Shape) {
	if global := s.globals[place.Global]; global != nil {
		shape = global.Pointer
	} else if index := Find(variables, place.Variable, step); index >= 0 {
		shape = variables[index].Shape
	}
	for _, hop := range place.Hops {
		if shape == nil || !shape.IsPointer() {
			return nil
		}
		_, leaf := shape.Target.At(hop)
		if leaf == nil {
			return nil
		}
		shape = leaf.Shape
	}
	return shape
}

// ParameterName returns one that C takes.
func (f *Function) ParameterName(index int) string {
	return Identifier(cmp.Or(f.Parameters[index].Name, fmt.Sprint("argument", index+1)))
}

// Element returns the shape of a number, or of those in a buffer.
func (p *Parameter) Element() *Shape {
	if p.IsPointer() {
		return p.Target
	}
	return p.Shape
}
