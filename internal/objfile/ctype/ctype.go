// Package ctype is the types of C as they were declared, with all that it takes to declare them again.
package ctype

// A Type is one of C, as debug information has it. A C++ class is a structure, and a reference a pointer.
type Type struct {
	Kind Kind
	Name string
	// File is where it is declared, if that is known.
	File string
	// Size is in bytes. Alignment is 0 unless the source asks for one.
	Size, Alignment int
	// Inner is what a pointer points to, an array holds, a function returns, or a typedef or qualifier applies to.
	Inner *Type
	// Count is the length of an array.
	Count int
	// Members are the fields of a structure or union, or the parameters of a function.
	Members     []Field
	Enumerators []Enumerator

	Incomplete, Variadic, IsReference bool
	// HasMethods is set for a class with a destructor or a virtual function.
	HasMethods bool
}

// Kind says what a type is.
type Kind uint8

// The kinds of type.
const (
	Void Kind = iota
	Signed
	Unsigned
	Bool
	Float
	Enum
	Pointer
	Array
	Struct
	Union
	Function
	Typedef
	Const
	Volatile
	// Other has only a size: a complex number, a vector or a pointer to a member.
	Other
)

// A Field is a member or a parameter.
type Field struct {
	Name string
	Type *Type
	// BitOffset is from the start of the structure. BitSize is 0 unless it is a bit field.
	BitOffset, BitSize int
	// Private is set for a field that only its class may use, and for one that the compiler added.
	Private bool
}

// An Enumerator is a named value.
type Enumerator struct {
	Name  string
	Value int64
}

// Plain returns the type without its typedefs and qualifiers.
func (t *Type) Plain() *Type {
	for t.Kind == Typedef || t.Kind == Const || t.Kind == Volatile {
		t = t.Inner
	}
	return t
}

// IsConst reports whether the type, or an array's element, is qualified so.
func (t *Type) IsConst() bool {
	for t.Kind == Typedef || t.Kind == Volatile || t.Kind == Array {
		t = t.Inner
	}
	return t.Kind == Const
}

// SizeOf returns the bytes that a type fills.
func (t *Type) SizeOf() int {
	if t = t.Plain(); t.Kind == Array {
		return t.Count * t.Inner.SizeOf()
	}
	return t.Size
}
