package written

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

var (
	typeInt    = &objfile.Type{Kind: objfile.TypeSigned, Size: 4}
	typeBool   = &objfile.Type{Kind: objfile.TypeBool, Size: 1}
	typeDouble = &objfile.Type{Kind: objfile.TypeFloat, Size: 8}
)

// findType needs the parts to have theirs. It works out constants too.
func (e *Expr) findType() {
	switch first := e.firstPart(); e.Kind {
	case source.Literal:
		e.readLiteral()
	case source.Name:
		e.readName()
	case source.Member:
		record := first.Type
		for record.Is(objfile.TypePointer, objfile.TypeArray) {
			record = record.Element()
		}
		e.findField(record)
	case source.Index:
		e.Type = first.Type.Element()
	case source.Cast:
		e.Type = e.typeNamed(e.TypeName)
	case source.Size:
		measured := first.Type
		if e.TypeName != nil {
			measured = e.typeNamed(e.TypeName)
		}
		if e.Type, e.IsFixed = &(objfile.Type{Kind: objfile.TypeUnsigned, Size: e.wordSize()}), true; measured != nil {
			e.Number, e.IsKnown = int64(measured.Size), measured.Size != 0
		}
	case source.Call:
		e.Type = first.Type
		if len(first.Names) > 0 {
			e.Type = nil
		}
	case source.Assign, source.Declare, source.Step:
		e.Type = first.Type
	case source.Choice:
		e.Type = commonType(e.Parts[1].Type, e.Parts[2].Type)
	case source.Unary:
		e.Type = e.unaryType(first.Type)
	case source.Binary:
		e.Type = e.binaryType(first.Type, e.Parts[1].Type)
	}
	e.fold()
}

func (e *Expr) firstPart() *Expr {
	if len(e.Parts) == 0 {
		return &Expr{}
	}
	return e.Parts[0]
}

func (e *Expr) wordSize() uint64 { return uint64(e.Body().object.PointerSize()) }

func (e *Expr) fold() {
	isOperation := e.Kind == source.Cast || e.Kind == source.Choice || e.Kind == source.Binary || e.Is(source.Unary, "-", "+", "~", "!")
	if !isOperation || slices.ContainsFunc(e.Parts, func(part *Expr) bool { return !part.IsFixed }) {
		return
	}
	if e.IsFixed = true; slices.ContainsFunc(e.Parts, func(part *Expr) bool { return !part.IsKnown }) {
		return
	}
	x, y := e.Parts[0], e.Parts[len(e.Parts)-1]
	switch {
	case e.Type.Is(objfile.TypeFloat):
		results := map[string]float64{"+": x.AsFloat() + y.AsFloat(), "-": x.AsFloat() - y.AsFloat(), "*": x.AsFloat() * y.AsFloat(), "/": x.AsFloat() / y.AsFloat()}
		if e.Float = results[e.Op]; len(e.Parts) == 1 {
			e.Float = map[bool]float64{false: 1, true: -1}[e.Op == "-"] * x.AsFloat()
		}
	case x.Type.Is(objfile.TypeFloat) && e.Kind == source.Cast:
		e.Number = int64(x.Float)
	default:
		e.Number = (&Trial{}).work(e)
	}
	e.IsKnown = true
}

// AsFloat returns a known constant as a floating-point number.
func (e *Expr) AsFloat() float64 {
	if e.Type.Is(objfile.TypeFloat) {
		return e.Float
	}
	return float64(e.Number)
}

func (e *Expr) readLiteral() {
	number, ok := source.ParseNumber(e.Op, e.Body().IsRust)
	e.IsFixed, e.IsKnown, e.Number, e.Float = true, ok, int64(number.Integer), number.Float
	switch suffix := strings.ToLower(number.Suffix); {
	case e.Body().IsRust && suffix != "":
		e.Type = e.typeNamed([]string{suffix})
	case number.IsFloat && suffix == "f":
		e.Type = &objfile.Type{Kind: objfile.TypeFloat, Size: 4}
	case number.IsFloat:
		e.Type = typeDouble
	default:
		isHex := strings.HasPrefix(e.Op, "0")
		t := objfile.Type{Kind: objfile.TypeSigned, Size: 4}
		if strings.Contains(suffix, "l") {
			t.Size = e.wordSize()
		}
		if strings.Contains(suffix, "ll") || number.Integer > math.MaxUint32 || number.Integer > math.MaxInt32 && !isHex && !strings.Contains(suffix, "u") {
			t.Size = 8
		}
		if strings.Contains(suffix, "u") || number.Integer>>(8*t.Size-1) != 0 {
			t.Kind = objfile.TypeUnsigned
		}
		e.Type = &t
	}
}

// standardConstants are those of the language and of its library's headers, which are not read.
var standardConstants = map[string]int64{
	"NULL": 0, "nullptr": 0, "__null": 0, "false": 0, "true": 1, "CHAR_BIT": 8, "EOF": -1,
	"INT8_MAX": math.MaxInt8, "INT16_MAX": math.MaxInt16, "INT32_MAX": math.MaxInt32, "INT_MAX": math.MaxInt32, "SHRT_MAX": math.MaxInt16,
	"INT8_MIN": math.MinInt8, "INT16_MIN": math.MinInt16, "INT32_MIN": math.MinInt32, "INT_MIN": math.MinInt32, "SHRT_MIN": math.MinInt16,
	"UINT8_MAX": math.MaxUint8, "UINT16_MAX": math.MaxUint16, "UINT32_MAX": math.MaxUint32, "UINT_MAX": math.MaxUint32, "UCHAR_MAX": math.MaxUint8,
}

func (e *Expr) readName() {
	b := e.Body()
	line := b.Tokens[e.Statement.Last].Site.Line
	names := b.scope.Lookup(b.Subprogram, e.Op, line)
	if this := b.scope.Lookup(b.Subprogram, "this", line); this != nil && (names == nil || names[0].Kind != objfile.NamesLocal) {
		if e.findField(this[0].Type().Element()); e.Type != nil {
			e.Names = this
			return
		}
	}
	value, isStandard := standardConstants[e.Op]
	switch {
	case isStandard:
		e.IsFixed, e.IsKnown, e.Number, e.Type = true, true, value, typeInt
		if value > math.MaxInt32 {
			e.Type = &objfile.Type{Kind: objfile.TypeUnsigned, Size: 4}
		}
	case names == nil:
		e.IsFixed = e.Op == strings.ToUpper(e.Op) && e.Op != "__LINE__" || e.First != e.Last || len(e.Op) > 1 && e.Op[0] == 'k' && 'A' <= e.Op[1] && e.Op[1] <= 'Z'
	case names[0].Kind == objfile.NamesConstant && !names[0].Type().Is(objfile.TypeFloat):
		e.IsFixed, e.IsKnown, e.Number, e.Type = true, true, names[0].Value, typeInt
	case names[0].Kind == objfile.NamesSeveral || names[0].Kind == objfile.NamesConstant:
		e.IsFixed = true
	case names[0].Kind == objfile.NamesLocal || names[0].Kind == objfile.NamesGlobal:
		e.Names, e.Type = names, followed(names[0].Type())
	default:
		e.Type = names[0].Type()
	}
}

func (e *Expr) findField(record *objfile.Type) {
	if field, ok := record.Field(e.Op); ok {
		if e.Type = followed(field.Type); !field.IsBitField && e.Type == field.Type {
			e.Field = &field
		}
	}
}

// followed returns what a reference leads to.
func followed(t *objfile.Type) *objfile.Type {
	if t != nil && t.IsReference {
		return t.Element()
	}
	return t
}

// typeNamed returns nil for a type that it cannot tell.
func (e *Expr) typeNamed(words []string) *objfile.Type {
	b := e.Body()
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "const" || word == "volatile" || word == "mut" })
	has := func(word string) bool { return slices.Contains(words, word) }
	last := len(words) - 1
	switch {
	case last < 0 || has("(") || has("[") || has("<"):
		return nil
	case words[last] == "*":
		return b.object.PointerTo(e.typeNamed(words[:last]))
	case words[0] == "*":
		return b.object.PointerTo(e.typeNamed(words[1:]))
	case has("void"):
		return &objfile.Type{Kind: objfile.TypeVoid, Size: 1}
	case has("double"), has("f64"):
		return typeDouble
	case has("float"), has("f32"):
		return &objfile.Type{Kind: objfile.TypeFloat, Size: 4}
	case has("bool"), has("_Bool"):
		return typeBool
	}
	if t := e.integerNamed(words); t != nil {
		return t
	}
	if names := b.scope.Lookup(b.Subprogram, words[last], math.MaxInt); names != nil && names[0].Kind == objfile.NamesType {
		return names[0].Type()
	}
	return nil
}

// integerNamed takes a plain char as all guests do, for unsigned.
func (e *Expr) integerNamed(words []string) *objfile.Type {
	has := func(word string) bool { return slices.Contains(words, word) }
	name := strings.TrimSuffix(words[len(words)-1], "_t")
	t := &objfile.Type{Kind: objfile.TypeSigned, Size: 4}
	if name[0] == 'u' || has("unsigned") || name == "size" || has("char") && !has("signed") {
		t.Kind = objfile.TypeUnsigned
	}
	bits, err := strconv.Atoi(strings.TrimLeft(name, "uint"))
	switch {
	case err == nil && slices.Contains([]int{8, 16, 32, 64}, bits) && (name[0] == 'u' || name[0] == 'i'):
		t.Size = uint64(bits / 8)
	case has("char") && !e.Body().IsRust:
		t.Size = 1
	case has("short"):
		t.Size = 2
	case strings.Count(strings.Join(words, " "), "long") == 2:
		t.Size = 8
	case has("long"), slices.Contains([]string{"size", "ssize", "usize", "isize", "intptr", "uintptr", "ptrdiff"}, name):
		t.Size = e.wordSize()
	case !has("int") && !has("signed") && !has("unsigned"):
		return nil
	}
	return t
}

func (e *Expr) unaryType(operand *objfile.Type) *objfile.Type {
	switch e.Op {
	case "*":
		return operand.Element()
	case "&":
		return e.Body().object.PointerTo(operand)
	case "!":
		return typeInt
	}
	return commonType(operand, typeInt)
}

func (e *Expr) binaryType(left, right *objfile.Type) *objfile.Type {
	switch {
	case e.Op == ",":
		return right
	case e.Compares() || e.Op == "&&" || e.Op == "||":
		return typeInt
	case e.Op == "<<" || e.Op == ">>":
		return commonType(left, typeInt)
	case isPointer(left) && isPointer(right):
		return &objfile.Type{Kind: objfile.TypeSigned, Size: e.wordSize()}
	case isPointer(left):
		return e.Body().object.PointerTo(left.Element())
	case isPointer(right):
		return e.Body().object.PointerTo(right.Element())
	case e.Parts[1].IsFixed && (right == nil || e.Body().IsRust && left != nil):
		return commonType(left, typeInt)
	}
	return commonType(left, right)
}

// Compares reports whether an expression is a comparison, and Orders whether it is one of <, <=, > and >=.
func (e *Expr) Compares() bool { return e.Orders() || e.Is(source.Binary, "==", "!=") }

func (e *Expr) Orders() bool { return e.Is(source.Binary, "<", "<=", ">", ">=") }

func isPointer(t *objfile.Type) bool { return t.Is(objfile.TypePointer, objfile.TypeArray) }

// commonType does C's usual arithmetic conversions.
func commonType(a, b *objfile.Type) *objfile.Type {
	rank := func(t *objfile.Type) uint64 {
		switch {
		case t.Is(objfile.TypeFloat), isPointer(t):
			return 32 + min(t.Size, 8)
		case t.Is(objfile.TypeUnsigned):
			return 2*t.Size + 1
		}
		return 2 * t.Size
	}
	if a == nil || b == nil || a.Is(objfile.TypeRecord) || b.Is(objfile.TypeRecord) {
		return nil
	}
	if rank(b) > rank(a) {
		a = b
	}
	if rank(a) < rank(typeInt) {
		return typeInt
	}
	return a
}
