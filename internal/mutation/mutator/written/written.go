// Package written says what a programmer wrote: the types and constants of a function's expressions, what
// those come to for given numbers, and how a fault in one reads as a sentence and as a diff.
package written

import (
	"slices"
	"strings"

	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// A Body is a function of the source, as one compiled function has it. It is for one goroutine.
type Body struct {
	*source.Function
	Subprogram *objfile.Subprogram
	Statements []*Statement
	// Exprs has all of them, each after its parts.
	Exprs []*Expr

	object   *objfile.File
	scope    *objfile.Scope
	bySyntax map[*source.Statement]*Statement
	shapes   map[shape]int
}

// A Statement is a whole expression, with what it is for.
type Statement struct {
	*source.Statement
	Body *Body
	// Index is its place in Body.Statements.
	Index  int
	Root   *Expr
	Parent *Statement
	// Exprs has the root and all its parts.
	Exprs []*Expr
	// Conditions are its own, those of its ?:, and its other truth values.
	Conditions []*Clause
	// MayHide is set if it may have code that its words do not show, as in a macro that was not found.
	MayHide bool

	ways       []*Statement // see Ways; those for true come first
	waysIfTrue int
	entered    []*Statement // see Controls
}

// An Expr is an expression without its brackets.
type Expr struct {
	*source.Node
	Statement *Statement
	Parts     []*Expr
	Outer     *Expr
	// Type is nil if it is not known.
	Type *objfile.Type
	// IsFixed is set for a constant, and IsKnown if its value is known too. That is in Float if its type is floating.
	IsFixed, IsKnown bool
	Number           int64
	Float            float64
	// Names has the variables that a name may be.
	Names []*objfile.Name
	// Field is set for a member whose place is known. One that has no parts is of *this, which is in Names.
	Field *objfile.Field
	// Shape is the same for expressions of the same words.
	Shape int
	// Clause is set for one that a condition tests as a whole.
	Clause *Clause

	common    *objfile.Type // see operandType
	hasCommon bool
}

type shape struct {
	kind  source.Kind
	text  string
	parts [3]int
}

// Read gives a function's expressions their types and values.
func Read(function *source.Function, subprogram *objfile.Subprogram, scope *objfile.Scope, object *objfile.File) *Body {
	b := &Body{
		Function: function, Subprogram: subprogram, object: object, scope: scope, Exprs: make([]*Expr, 0, function.Nodes),
		bySyntax: make(map[*source.Statement]*Statement, len(function.Statements)), shapes: map[shape]int{},
	}
	for i, syntax := range function.Statements {
		s := &Statement{Statement: syntax, Body: b, Index: i, Parent: b.bySyntax[syntax.Parent], MayHide: syntax.Obscure}
		b.Statements, b.bySyntax[syntax] = append(b.Statements, s), s
		if first := len(b.Exprs); syntax.Root != nil {
			s.Root = s.read(syntax.Root)
			s.Exprs = b.Exprs[first:len(b.Exprs):len(b.Exprs)]
			s.findConditions()
		}
	}
	return b
}

func (s *Statement) read(node *source.Node) *Expr {
	b, e := s.Body, &Expr{Node: node.Bare(), Statement: s}
	key := shape{kind: e.Kind, text: e.Op + strings.Join(e.TypeName, " ")}
	for i, arg := range e.Args {
		part := s.read(arg)
		part.Outer, e.Parts = e, append(e.Parts, part)
		key.parts[min(i, 2)] = key.parts[min(i, 2)]*31 + part.Shape
	}
	if e.Kind == source.Opaque || e.Kind == source.Step && e.IsPrefix() {
		key.parts[2] = -e.ID - 1
	}
	if b.shapes[key] == 0 {
		b.shapes[key] = len(b.shapes) + 1
	}
	e.Shape, b.Exprs = b.shapes[key], append(b.Exprs, e)
	e.findType()
	s.MayHide = s.MayHide || e.mayBeMacro()
	return e
}

// StatementsAt returns those that code at a position may come of.
func (b *Body) StatementsAt(at source.Position) (found []*Statement) {
	for _, syntax := range b.Function.StatementsAt(at) {
		found = append(found, b.bySyntax[syntax])
	}
	return found
}

// Body returns the function that the expression is in.
func (e *Expr) Body() *Body { return e.Statement.Body }

// IsAt reports whether the line table means an expression's operator by a position or, in Rust, its start.
func (e *Expr) IsAt(at source.Position) bool {
	if e.Body().IsRust {
		return e.Body().Site(e.First) == at
	}
	return e.Body().Site(e.At) == at
}

// Site returns the place of the expression's operator, or of the macro that it comes of.
func (e *Expr) Site() source.Position { return e.Body().Site(e.At) }

// Has reports whether an expression or a part of it passes a test.
func (e *Expr) Has(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Parts, func(part *Expr) bool { return part.Has(test) })
}

// Has reports whether one of the statement's expressions passes a test.
func (s *Statement) Has(test func(*Expr) bool) bool { return slices.ContainsFunc(s.Exprs, test) }

// Acts reports whether working out an expression may change anything.
func (e *Expr) Acts() bool {
	return e.Has(func(part *Expr) bool { return part.Assigns() || part.Kind == source.Call || part.Kind == source.Opaque })
}

// Assigns reports whether the expression gives its first part a value.
func (e *Expr) Assigns() bool {
	return e.Kind == source.Assign || e.Kind == source.Declare || e.Kind == source.Step
}

// IsLocal reports whether the expression is a variable of its function's.
func (e *Expr) IsLocal() bool {
	return e.Field == nil && len(e.Names) > 0 && e.Names[0].Kind == objfile.NamesLocal && !e.isReference()
}

func (e *Expr) isReference() bool { return e.Names[0].Type() != nil && e.Names[0].Type().IsReference }

// Operator returns the sign of what an expression works out, which is "+" for += and ++ too, or "".
func (e *Expr) Operator() string {
	switch {
	case e.IsFixed:
	case e.Kind == source.Step:
		return e.Op[:1]
	case e.Kind == source.Assign:
		return strings.TrimSuffix(e.Op, "=")
	case e.Is(source.Unary, "-", "~"), e.Is(source.Binary, "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"):
		return e.Op
	}
	return ""
}

// IsConstant reports whether the expression is a constant, and no part of a larger one.
func (e *Expr) IsConstant() bool {
	return e.IsFixed && (e.Outer == nil || !e.Outer.IsFixed) && e.Statement.Role != source.Labels
}

// Consumer returns the assignment or the call that takes the expression's value as it is, past casts and
// the arms of ?:, and the part of it that gives that. It returns nil if the statement itself does.
func (e *Expr) Consumer() (consumer, given *Expr) {
	for e.Outer != nil && (e.Outer.Kind == source.Cast || e.Outer.Kind == source.Choice && e != e.Outer.Parts[0]) {
		e = e.Outer
	}
	return e.Outer, e
}

// IsDiscarded reports whether nothing uses the expression's value.
func (e *Expr) IsDiscarded() bool {
	if outer := e.Outer; outer != nil {
		isVoid := outer.Kind == source.Cast && outer.Type.Is(objfile.TypeVoid)
		return isVoid || outer.Is(source.Binary, ",") && (e == outer.Parts[0] || outer.IsDiscarded())
	}
	result := e.Body().Subprogram.Result()
	return e.Statement.Role == source.Effect || e.Statement.Role == source.Returns && e.Body().IsRust && result == nil
}

// Callee returns the name that a call has for its function, or "".
func (e *Expr) Callee() string {
	if callee := e.Parts[0]; callee.Kind == source.Name || callee.Kind == source.Member {
		return callee.Op
	}
	return ""
}

// mayBeMacro reports whether an expression uses a name that may stand for code which was not found.
func (e *Expr) mayBeMacro() bool {
	b := e.Body()
	if b.Tokens[e.At].Guessed && !e.IsFixed {
		return true
	}
	if e.Kind == source.Name && len(e.Names) == 0 && e.Parent == nil && !e.IsKnown {
		return true
	}
	if e.Kind != source.Call || e.Parts[0].Kind != source.Name || len(e.Parts[0].Names) > 0 || e.Parts[0].First != e.Parts[0].Last {
		return false
	}
	name := e.Callee()
	if b.IsRust {
		return e.Op == "!"
	}
	return b.scope.Lookup(b.Subprogram, name, 0) == nil && b.object.SymbolsSpelled(name) == nil && !isLibraryName(name)
}

// isLibraryName knows the functions of which compilers and the C library may make code in place.
func isLibraryName(name string) bool {
	name = strings.TrimRight(name, "fl")
	for prefix := range strings.FieldsSeq("__builtin_ __atomic_ __sync_ va_ mem str hton ntoh") {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return slices.Contains(libraryNames, name)
}

// libraryNames lack any f and l at their ends.
var libraryNames = strings.Fields(`abs labs llabs fabs sqrt floor cei trunc round fmin fmax fma copysign signbit isnan isin isfinite offseto print fprint sprint
	isalnum isalpha isblank iscntr isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper`)

// IsLibraryCall reports whether a call is of a function that the program does not describe.
func (e *Expr) IsLibraryCall() bool {
	return e.Parts[0].Kind == source.Name && e.Parts[0].Names == nil && isLibraryName(e.Callee())
}

// TakenAs returns the type that a constant is converted to, or else its own.
func (e *Expr) TakenAs() *objfile.Type {
	if outer := e.Outer; outer != nil && (outer.Kind == source.Binary || outer.Kind == source.Assign && outer.Op != "=") && outer.IsFloating() {
		return outer.operandType()
	}
	return e.wantedType()
}

// Place returns where the expression's operator is written, which may be in the definition of a macro.
func (e *Expr) Place() source.Position {
	if span, ok := e.Body().Written(e.At, e.At, nil); ok {
		return span.Place()
	}
	return e.Site()
}

// CouldBeWrong reports whether a statement has something of which the default set makes faults.
func (s *Statement) CouldBeWrong() bool {
	return len(s.Conditions) > 0 || s.Has(func(e *Expr) bool {
		return e.Operator() != "" || e.Assigns() && !e.Parts[0].IsLocal() || e.Kind == source.Call && e.IsDiscarded() && !e.IsLibraryCall()
	})
}

// IsCall is false for nil.
func (e *Expr) IsCall() bool { return e != nil && e.Kind == source.Call }

// IsIndirect reports whether an expression is a place that a pointer leads to.
func (e *Expr) IsIndirect() bool {
	if e.Kind == source.Index || e.Kind == source.Member {
		return e.Parts[0].Type.Is(objfile.TypePointer) || e.Parts[0].IsIndirect()
	}
	return e.Is(source.Unary, "*") && e.Parts[0].Type.Is(objfile.TypePointer)
}
