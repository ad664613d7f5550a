// Package call tests a function that has no harness. The program starts up as far as main; then
// the function is called once for each case, and keeps its state between calls. Its result, its
// buffers and the watched variables are printed, a line a case, and that is the test's output.
package call

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/number"
)

// Signature is a function, and the global variables that belong to its cases.
type Signature struct {
	Function string
	Result   Type
	// Variables are the parameters, then the globals that are set, then those that are watched.
	Variables []Variable
}

// Variable is a parameter or a global: one number, or a buffer of them.
type Variable struct {
	Name  string // empty for a parameter without one
	Label string // for messages
	Type  Type
	// Length is the number of elements of a buffer, and 0 for a single number.
	Length int
	Global bool
	// In says that cases give it a value, and Out that it is part of the output.
	In, Out bool
	// Range, if set, is the values that it may take.
	Range *Range
}

// Range is the values from First to Last. One that is a single value needs no column or step.
type Range struct {
	First, Last uint64
	// Step overrides that of the delta generator.
	Step string
}

func (v *Variable) count() int  { return max(v.Length, 1) }
func (v *Variable) fixed() bool { return v.Range != nil && v.Range.First == v.Range.Last }

const maxBufferBytes = 1 << 16

var (
	prototype   = regexp.MustCompile(`^(.*?[^\w:.$~])([\w:.$~]+)\s*\((.*)\)\s*;?$`)
	declaration = regexp.MustCompile(`^([^\[\]=]*)(?:\[\s*([^\]]*?)\s*\]\s*([\w:.$]*))?\s*(?:=(.*))?$`)
)

// Parse reads a prototype such as "u16 fuel_rate(u16 throttle, const u8 table[16])", and the
// declarations of globals to set and to watch. long is the size of that type, and sizeOf returns that of a global.
func Parse(text string, set, watch []string, long int, sizeOf func(name string) (ir.Address, error)) (*Signature, error) {
	parts := prototype.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return nil, fmt.Errorf("--call %q is not a prototype: write it as 'u16 fuel_rate(u16, u16)'", text)
	}
	result, ok := parseType(withoutQualifiers(strings.Fields(parts[1])), long)
	if !ok {
		return nil, fmt.Errorf("--call: the result: %w", unknownType(strings.TrimSpace(parts[1])))
	}
	s := &Signature{Function: parts[2], Result: result}
	if list := strings.TrimSpace(parts[3]); list != "" && list != "void" {
		for index, parameter := range strings.Split(list, ",") {
			v, err := parseVariable(parameter, long, nil)
			if err != nil {
				return nil, fmt.Errorf("--call: parameter %d: %w", index+1, err)
			}
			if v.Label = v.Name; v.Name == "" {
				v.Label = fmt.Sprintf("parameter %d", index+1)
			}
			s.Variables = append(s.Variables, v)
		}
	}
	for index, global := range slices.Concat(set, watch) {
		v, err := parseVariable(global, long, sizeOf)
		v.Label, v.Global, v.In, v.Out = v.Name, true, index < len(set), index >= len(set)
		if err != nil {
			return nil, fmt.Errorf("%s %q: %w", map[bool]string{true: "--set", false: "--watch"}[v.In], global, err)
		}
		s.Variables = append(s.Variables, v)
	}
	return s, nil
}

func unknownType(name string) error {
	return fmt.Errorf("unknown type %q: use u8 to u64, i8 to i64, f32, f64, bool or their C names, and u8[SIZE] for a structure", name)
}

func withoutQualifiers(words []string) []string {
	return slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains([]string{"const", "volatile", "restrict", "static", "extern", "in", "out", "inout"}, word)
	})
}

// parseVariable reads "[const|out] TYPE [*][NAME][[LENGTH]][=RANGE]". A global, for which sizeOf is
// given, must have the name and may lack the type.
func parseVariable(text string, long int, sizeOf func(string) (ir.Address, error)) (v Variable, err error) {
	parts := declaration.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return v, fmt.Errorf("cannot read %q: write it as 'u16 speed', 'u16 speed=0..8000' or 'u8 data[16]'", strings.TrimSpace(text))
	}
	pointers := strings.Count(parts[1], "*") + strings.Count(parts[1], "&")
	words := strings.Fields(strings.NewReplacer("*", " ", "&", " ").Replace(parts[1]))
	isConst, isOut := slices.Contains(words, "const") || slices.Contains(words, "in"), slices.Contains(words, "out")
	// In "i16 *out" it is the name.
	if last := len(words) - 1; last > 0 && (words[last] == "out" || words[last] == "in") {
		v.Name, words = words[last], words[:last]
	}
	words = withoutQualifiers(words)
	if parts[3] != "" {
		v.Name = parts[3]
	}
	var typed bool
	if v.Type, typed = parseType(words, long); !typed && v.Name == "" && (len(words) > 1 || len(words) == 1 && sizeOf != nil) {
		v.Name, words = words[len(words)-1], words[:len(words)-1]
		v.Type, typed = parseType(words, long)
	}
	if !typed && (sizeOf == nil || len(words) > 0) || typed && v.Type.Size == 0 || pointers > 1 {
		return v, unknownType(strings.Join(words, " ") + strings.Repeat("*", pointers))
	}

	if v.Length = pointers; strings.Contains(text, "[") {
		length, err := number.Word(parts[2])
		if v.Length = int(length); err != nil || length == 0 || v.Length*max(v.Type.Size, 1) > maxBufferBytes {
			return v, fmt.Errorf("a buffer needs its length, of at most %d bytes: 'u8 data[16]'", maxBufferBytes)
		}
	}
	if sizeOf != nil {
		if err := v.fitSymbol(sizeOf, typed); err != nil {
			return v, err
		}
	}
	v.In, v.Out = v.Length == 0 || !isOut, v.Length > 0 && !isConst
	if strings.Contains(text, "=") {
		v.Range, err = parseRange(parts[4], v.Type)
	}
	return v, err
}

// fitSymbol checks a global against its symbol, or takes its type from the size.
func (v *Variable) fitSymbol(sizeOf func(string) (ir.Address, error), typed bool) error {
	if v.Name == "" {
		return errors.New("it names no variable")
	}
	size, err := sizeOf(v.Name)
	each := int(size) / v.count()
	switch {
	case err != nil:
		return err
	case typed && size != 0 && v.count()*v.Type.Size > int(size):
		return fmt.Errorf("%s has only %d bytes", v.Name, size)
	case typed:
	case each == 1 || each == 2 || each == 4 || each == 8:
		v.Type = Type{Integer, each}
	case size == 0 || size > maxBufferBytes:
		return fmt.Errorf("%s has %d bytes: give its type, as in 'u16 %[1]s[4]'", v.Name, size)
	default:
		v.Type, v.Length = Type{Integer, 1}, int(size)
	}
	return nil
}

// parseRange reads "VALUE", "FIRST..LAST" or "FIRST..LAST:STEP".
func parseRange(text string, t Type) (*Range, error) {
	text, step, _ := strings.Cut(text, ":")
	firstText, lastText, isRange := strings.Cut(text, "..")
	if !isRange {
		lastText = firstText
	}
	first, firstErr := t.parse(firstText, '.')
	last, lastErr := t.parse(lastText, '.')
	switch {
	case firstErr != nil:
		return nil, firstErr
	case lastErr != nil:
		return nil, lastErr
	case isRange && (t.exact(first) == nil || t.exact(last) == nil || t.exact(first).Cmp(t.exact(last)) > 0):
		return nil, fmt.Errorf("%s is not a range from low to high; a global with negative values needs its type", strings.TrimSpace(text))
	}
	return &Range{first, last, strings.TrimSpace(step)}, nil
}

// inputs returns a cell for each number that a case gives, and outputs for each that it yields.
func (s *Signature) inputs() []cell { return s.cells(nil, func(v *Variable) bool { return v.In }) }

func (s *Signature) outputs() []cell {
	var result []cell
	if s.Result.Size > 0 {
		result = []cell{{Variable: &Variable{Name: "result", Label: "the result", Type: s.Result, Out: true}}}
	}
	return s.cells(result, func(v *Variable) bool { return v.Out })
}

func (s *Signature) cells(cells []cell, wanted func(*Variable) bool) []cell {
	for i := range s.Variables {
		for element := 0; wanted(&s.Variables[i]) && element < s.Variables[i].count(); element++ {
			cells = append(cells, cell{&s.Variables[i], element})
		}
	}
	return cells
}

// cell is one number of a variable.
type cell struct {
	*Variable
	element int
}

func (c cell) String() string {
	if c.Length > 1 {
		return fmt.Sprintf("%s[%d]", c.Label, c.element)
	}
	return c.Label
}
