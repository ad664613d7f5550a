package script

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/objfile/ctype"
)

// A function like printf stands for several, one for each short list of further arguments. A call of one is sound
// only if its format asks for just those. A letter names each: int, long long, double or string.

const mostFurther = 2

var conversion = regexp.MustCompile(`%[^a-zA-Z%]*(hh|h|ll|l|j|z|t|L|q|I64|I32|I)?([a-zA-Z%]|$)`)

// furtherArguments returns what a format takes, with a ? for what no test should pass.
func furtherArguments(format []byte, wordSize int) string {
	format, _, _ = bytes.Cut(format, []byte{0})
	var letters strings.Builder
	for _, match := range conversion.FindAllSubmatch(format, mostFurther+4) {
		length, kind := string(match[1]), string(match[2])
		letters.WriteString(strings.Repeat("i", bytes.Count(match[0], []byte("*"))))
		isLong := length == "l" || length == "z" || length == "t" || length == "I" || kind == "p"
		switch {
		case kind == "%" && len(match[0]) == 2:
		case kind == "" || kind == "%" || kind == "n" || length == "L" || kind == "s" && length != "":
			letters.WriteByte('?')
		case kind == "s":
			letters.WriteByte('s')
		case strings.Contains("aAeEfFgG", kind):
			letters.WriteByte('d')
		case isLong && wordSize == 8, slices.Contains([]string{"ll", "j", "q", "I64"}, length):
			letters.WriteByte('l')
		default:
			letters.WriteByte('i')
		}
	}
	return letters.String()
}

// IsLikePrintf reports whether a function's last named parameter is a format.
func IsLikePrintf(t *ctype.Type) bool {
	if !t.Variadic || len(t.Members) == 0 {
		return false
	}
	last := t.Members[len(t.Members)-1].Type.Plain()
	return last.Kind == ctype.Pointer && last.Inner.IsConst() && last.Inner.Plain().Name == "char"
}

// Variants returns a function for each list of further arguments but the empty one, which is f itself.
func (f *Function) Variants() (variants []*Function) {
	format := f.Parameters[len(f.Parameters)-1].Shape
	number := func(kind ctype.Kind, name string, size int) *Shape {
		return new(Shaper).ShapeOf(&ctype.Type{Kind: kind, Name: name, Size: size})
	}
	shapes := map[rune]*Shape{'i': number(ctype.Signed, "int", 4), 'l': number(ctype.Signed, "long long", 8), 'd': number(ctype.Float, "double", 8), 's': format}
	f.Family = f
	for variants = []*Function{f}; len(variants[len(variants)-1].Further) < mostFurther; {
		longest := len(variants[len(variants)-1].Further)
		for _, shorter := range slices.Clone(variants) {
			for _, letter := range "ilds" {
				if len(shorter.Further) == longest {
					longer := *shorter
					longer.Further += string(letter)
					longer.Name = f.Name + "/" + longer.Further
					longer.Parameters = append(slices.Clip(shorter.Parameters), Parameter{Shape: shapes[letter], Name: "value", Length: -1})
					variants = append(variants, &longer)
				}
			}
		}
	}
	return variants[1:]
}

// Fitting returns the variant of a function that a format asks for, or nil.
func (s *Surface) Fitting(f *Function, format []byte) *Function {
	further := furtherArguments(format, f.Parameters[len(f.Type.Members)-1].Size)
	if further == "" {
		return f.Family
	}
	return s.functions[f.Family.Name+"/"+further]
}

// FormatOf returns that of a call of a function like printf, or nil if the step does not spell it.
func (f *Function) FormatOf(step *Step) []byte {
	if object := step.Args[len(f.Type.Members)-1].Object; object != nil {
		return object.Data
	}
	return nil
}
