package written

import (
	"math"

	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// A Trial works out expressions for some numbers, perhaps with a fault in them.
//
// It serves to tell whether code computes an expression, so floating-point numbers need only be treated as the
// code's are: as words that are added, multiplied and ordered exactly. See FloatWord and FloatQuotient.
type Trial struct {
	// Leaves are the expressions that have Numbers, wherever their words occur.
	Leaves  []*Expr
	Numbers []uint32
	Fault   Fault
	// Failed is set once something is met that has no number.
	Failed bool
}

// A Fault changes one expression. The zero value changes none.
type Fault struct {
	Expr *Expr
	Kind FaultKind
	// Operator is the new one.
	Operator string
	// Number is the new constant, the step by which a limit moves, or the truth value.
	Number int64
}

// FaultKind says how an expression changes.
type FaultKind uint8

// The kinds of fault.
const (
	OtherOperator FaultKind = iota
	// Reversed is OtherOperator with the operands in the other order.
	Reversed
	// Dropped leaves out a unary operator.
	Dropped
	OtherNumber
	// MovedLimit adds to that side of a comparison which is constant, or else to the right one.
	MovedLimit
	Settled
)

// FloatWord returns the word that stands for a floating-point constant of some bits.
func FloatWord(bits uint64) uint32 { return uint32(bits) + uint32(bits>>32)*0x9e3779b1 }

// FloatQuotient returns the word that stands for a quotient.
func FloatQuotient(x, y uint32) uint32 { return x * (y*y*y ^ y>>7 | 1) }

// Convert returns a number as a type holds it. Without one, it is a word.
func Convert(number int64, t *objfile.Type) int64 {
	switch {
	case t == nil, t.Is(objfile.TypeFloat, objfile.TypeRecord, objfile.TypeArray, objfile.TypeVoid):
		return int64(int32(number))
	case t.Size == 0 || t.Size >= 8:
		return number
	case t.Is(objfile.TypeSigned):
		return number << (64 - 8*t.Size) >> (64 - 8*t.Size)
	}
	return number & (1<<(8*t.Size) - 1)
}

// Value returns what an expression comes to.
func (t *Trial) Value(e *Expr) int64 {
	if t.Fault.Expr == e && (t.Fault.Kind == OtherNumber || t.Fault.Kind == Settled) {
		return t.Fault.Number
	}
	for i, leaf := range t.Leaves {
		if leaf.Shape == e.Shape {
			return Convert(int64(int32(t.Numbers[i])), e.Type)
		}
	}
	if e.IsKnown {
		return e.Number
	}
	return t.work(e)
}

// Assigned is Value, but gives the new value for ++ and -- too.
func (t *Trial) Assigned(e *Expr) int64 {
	if e.Kind != source.Step {
		return t.Value(e)
	}
	return Convert(t.Value(e.Parts[0])+source.Operate(t.operatorOf(e), 0, Stride(e.Type), true), e.Type)
}

// Stride returns what 1 counts for when it is added to a type.
func Stride(t *objfile.Type) int64 {
	if element := t.Element(); element != nil {
		return max(int64(element.Size), 1)
	}
	return 1
}

func (t *Trial) operatorOf(e *Expr) string {
	switch {
	case t.Fault.Expr == e && t.Fault.Operator != "":
		return t.Fault.Operator
	case e.Kind == source.Assign || e.Kind == source.Step:
		return e.Operator()
	}
	return e.Op
}

// operand returns an expression's value as an operation of a type takes it.
func (t *Trial) operand(e *Expr, as *objfile.Type) int64 {
	switch {
	case !e.IsKnown || !as.Is(objfile.TypeFloat):
		return Convert(t.Value(e), as)
	case as.Size == 4:
		return int64(int32(math.Float32bits(float32(e.AsFloat()))))
	}
	return int64(int32(FloatWord(math.Float64bits(e.AsFloat()))))
}

func (t *Trial) work(e *Expr) int64 {
	switch {
	case e.Kind == source.Cast && e.Type.Is(objfile.TypeBool):
		return source.Operate("!=", t.Value(e.Parts[0]), 0, true)
	case e.Kind == source.Cast, t.Fault.Expr == e && t.Fault.Kind == Dropped:
		return t.operand(e.Parts[0], e.Type)
	case e.Kind == source.Choice && t.Value(e.Parts[0]) != 0:
		return t.operand(e.Parts[1], e.Type)
	case e.Kind == source.Choice:
		return t.operand(e.Parts[2], e.Type)
	case e.Is(source.Unary, "-", "+", "~", "!"):
		return Convert(source.Operate(e.Op, 0, t.Value(e.Parts[0]), true), e.Type)
	case e.Is(source.Binary, "&&", "||", ","):
		return source.Operate(e.Op, t.Value(e.Parts[0]), t.Value(e.Parts[1]), true)
	case e.Kind == source.Binary, e.Kind == source.Assign && e.Op != "=":
		return Convert(t.binary(e), e.Type)
	}
	t.Failed = true
	return 0
}

func (t *Trial) binary(e *Expr) int64 {
	left, right, operator := e.Parts[0], e.Parts[1], t.operatorOf(e)
	isFaulty := t.Fault.Expr == e
	if isFaulty && t.Fault.Kind == Reversed {
		left, right = right, left
	}
	common := e.operandType()
	x, y := t.operand(left, common), t.operand(right, common)
	signed := common == nil || common.Is(objfile.TypeSigned, objfile.TypeFloat)
	switch {
	case isFaulty && t.Fault.Kind == MovedLimit && e.limit() == left:
		x += t.Fault.Number
	case isFaulty && t.Fault.Kind == MovedLimit:
		y += t.Fault.Number
	case common.Is(objfile.TypeFloat) && operator == "/":
		return int64(FloatQuotient(uint32(x), uint32(y)))
	case isFaulty && (e.Operator() == "<<" || e.Operator() == "*") && common != nil && (operator == ">>" || operator == "/"):
		// Of a value that is shifted left, or multiplied by a shift, the code shows no sign.
		x, signed = Convert(x, &objfile.Type{Kind: objfile.TypeUnsigned, Size: common.Size}), false
	case operator != "+" && operator != "-":
	case isPointer(left.Type) && isPointer(right.Type):
		return Convert(x-y, typeInt) / Stride(left.Type)
	default:
		x, y = x*Stride(right.Type), y*Stride(left.Type)
	}
	return source.Operate(operator, x, y, signed)
}

// operandType returns the type in which a binary operation is done.
func (e *Expr) operandType() *objfile.Type {
	if !e.hasCommon {
		e.common, e.hasCommon = e.findOperandType(), true
	}
	return e.common
}

func (e *Expr) findOperandType() *objfile.Type {
	left, right := e.Parts[0].Type, e.Parts[1].Type
	switch {
	case e.Operator() == "<<" || e.Operator() == ">>":
		return commonType(left, typeInt)
	case isPointer(left) || isPointer(right):
		return e.Body().object.PointerTo(nil)
	case e.Parts[1].IsFixed && (right == nil || e.Body().IsRust && left != nil):
		return commonType(left, typeInt)
	case e.Parts[0].IsFixed && (left == nil || e.Body().IsRust && right != nil):
		return commonType(right, typeInt)
	case left == nil && right.Is(objfile.TypeFloat):
		return right
	}
	return commonType(left, right)
}

// IsFloating reports whether an operation or a comparison is done in floating point.
func (e *Expr) IsFloating() bool {
	if len(e.Parts) == 2 && (e.Kind == source.Binary || e.Kind == source.Assign) {
		return e.operandType().Is(objfile.TypeFloat)
	}
	return e.Type.Is(objfile.TypeFloat)
}

// limit returns the side of a comparison that a fault moves.
func (e *Expr) limit() *Expr {
	if e.Parts[0].IsFixed {
		return e.Parts[0]
	}
	return e.Parts[1]
}

var (
	slips           = map[string][]string{"+": {"-"}, "-": {"+"}, "*": {"+", "/"}, "/": {"*"}, "%": {"/"}, "&": {"|"}, "|": {"&"}, "^": {"|"}, "<<": {">>"}, ">>": {"<<"}}
	otherStrictness = map[string]string{"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
)

// OperatorFaults returns the other operators that a programmer could have written for an expression's.
func (e *Expr) OperatorFaults() (faults []Fault) {
	operator := e.Operator()
	switch {
	case operator == "":
		return nil
	case e.Kind == source.Unary:
		return []Fault{{Expr: e, Kind: Dropped}}
	case e.Kind == source.Step:
		return []Fault{{Expr: e, Operator: slips[operator][0]}}
	}
	left, right := e.Parts[0], e.Parts[1]
	if operator == "-" && mayBePointer(left) && mayBePointer(right) {
		return nil // two pointers have no sum
	}
	for _, other := range slips[operator] {
		if !isPointer(right.Type) {
			faults = append(faults, Fault{Expr: e, Operator: other})
		}
		if (other == "-" || other == "/" && operator == "*") && !isPointer(left.Type) {
			faults = append(faults, Fault{Expr: e, Kind: Reversed, Operator: other})
		}
	}
	return faults
}

func mayBePointer(e *Expr) bool {
	if e.Type != nil || e.IsFixed {
		return isPointer(e.Type)
	}
	return e.Operator() == "" || (e.Operator() == "+" || e.Operator() == "-") && mayBePointer(e.Parts[0])
}

// BoundaryFaults returns the two ways to move the boundary of an ordered comparison by one.
func (e *Expr) BoundaryFaults() []Fault {
	if !e.Orders() {
		return nil
	}
	step := int64(1)
	if limitIsAbove := e.Op == "<" || e.Op == ">="; limitIsAbove == (e.limit() == e.Parts[1]) {
		step = -1
	}
	return []Fault{{Expr: e, Operator: otherStrictness[e.Op]}, {Expr: e, Kind: MovedLimit, Number: step}}
}
