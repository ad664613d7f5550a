package prove

import (
	"regexp"
	"slices"

	"goldrun/internal/objfile/ctype"

	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// A contract is what is known of a callee that is not followed.
type contract struct {
	// reads has the registers that it may read, and results those that it is sure to set.
	reads, results ir.SlotSet
	usesStack      bool
	// pure says that it computes from its registers alone, and onlyReads that it does from them and memory.
	pure, onlyReads bool
	result          *ctype.Type
}

// libraryArguments counts the parameters of the C library's commonest functions, each a word.
var libraryArguments = func() map[string]int {
	counts := map[string]int{}
	for count, names := range []string{
		"abort __errno __errno_location __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc localeconv __stack_chk_fail",
		"malloc free strlen strdup puts putchar atoi atol tolower toupper exit",
		"calloc realloc strcmp strcasecmp strcpy stpcpy strcat strchr strrchr strstr strnlen strspn strcspn strtod fputs fputc " +
			"__aeabi_memclr __aeabi_memclr4 __aeabi_memclr8",
		"memcpy memmove memset memcmp memchr strncmp strncasecmp strncpy strncat strtol strtoul " +
			"__aeabi_memcpy __aeabi_memcpy4 __aeabi_memcpy8 __aeabi_memmove __aeabi_memmove4 __aeabi_memset __aeabi_memset4",
		"__assert_fail __assert_func fread fwrite qsort",
	} {
		for name := range strings.FieldsSeq(names) {
			counts[name] = count
		}
	}
	return counts
}()

var onlyReads = regexp.MustCompile(`^(strn?len|strn?(case)?cmp|strr?chr|strstr|strc?spn|memcmp|memchr|to(lower|upper))$`)

func isLibrary(symbol string) bool {
	_, listed := libraryArguments[symbol]
	return listed
}

func (c *comparison) contractOf(a *activation, v *vertex, target term.Term, names []string) contract {
	found, convention := contract{reads: v.in.Arguments, usesStack: true}, c.convention
	if !v.in.Direct || a.object.FunctionAt(v.in.To.PC()) == nil {
		found.reads = found.reads.Union(c.resultPointer())
	}
	var name string
	if len(names) > 0 {
		name = names[max(slices.IndexFunc(names, isLibrary), 0)]
	}
	signature := c.signatureAt(a, v, target)
	found.onlyReads = onlyReads.MatchString(name)
	words, isListed := libraryArguments[name]
	layout, isKnown := c.layOut(signature)
	switch {
	case isKnown && !signature.Variadic:
		found.reads, found.usesStack = found.reads.Intersect(layout.registers), layout.usesStack
		if v.in.Direct { // a nested function takes more than its signature says
			found.reads = found.reads.Union(v.in.Arguments.Intersect(convention.Hidden))
		}
	case isListed:
		found.reads, found.usesStack = found.reads.Intersect(convention.Whole(convention.Arguments[:words]...)), false
		found.results = convention.Whole(convention.Results[0])
	case arithmeticRoutine.MatchString(name) && !strings.Contains(name, "tf"):
		// A division by zero calls a handler, but both sides make the call alike.
		found.usesStack, found.pure = false, true
	}
	if signature != nil && fitsRegister(signature.Inner, c.word) {
		found.result, found.results = signature.Inner, convention.Whole(convention.Results[0])
	}
	return found
}

// resultPointer returns the register, apart from the arguments, that may say where a large result goes.
func (c *comparison) resultPointer() ir.SlotSet {
	if c.word == ir.I64 {
		return ir.SlotRange(c.convention.Hidden.First(), 2)
	}
	return ir.SlotSet{}
}

func (c *comparison) signatureAt(a *activation, v *vertex, target term.Term) *ctype.Type {
	if f := a.object.FunctionAt(v.in.To.PC()); v.in.Direct && f != nil && f.Start == v.in.To.PC() {
		return c.code.signatureOf(f)
	}
	if p := c.pointerOf(target); p.exact && p.to.Plain().Kind == ctype.Function && len(p.to.Plain().Members) > 0 {
		return p.to.Plain()
	}
	return nil
}

func isScalar(t *ctype.Type) bool {
	kind := t.Plain().Kind
	return ctype.Signed <= kind && kind <= ctype.Pointer
}

// fitsRegister reports whether a type travels in one general register.
func fitsRegister(t *ctype.Type, word ir.Type) bool {
	return isScalar(t) && t.Plain().Kind != ctype.Float && t.SizeOf() <= int(word.Bytes())
}

// A layout says where a function's arguments are.
type layout struct {
	// registers may hold arguments. It errs towards more.
	registers ir.SlotSet
	usesStack bool
	// words has the types of the first general registers and words of the stack, as far as that is sure. It has
	// nil for padding and for a part of a number.
	words []*ctype.Type
}

// layOut knows only parameters and results that are numbers or pointers.
func (c *comparison) layOut(signature *ctype.Type) (found layout, known bool) {
	if signature == nil || !isScalar(signature.Inner) && signature.Inner.Plain().Kind != ctype.Void {
		return found, false
	}
	const fewestFloatRegisters = 8
	convention, floats := c.convention, 0
	for _, parameter := range signature.Members {
		t := parameter.Type
		isFloat := t.Plain().Kind == ctype.Float && convention.HardFloat && t.SizeOf() <= int(convention.FloatType.Bytes())
		switch {
		case !isScalar(t), isFloat && (floats == fewestFloatRegisters || signature.Variadic):
			return found, false
		case isFloat:
			floats++
			found.registers = convention.Passed() // an attribute can move it to a general one
		case t.SizeOf() <= int(c.word.Bytes()):
			found.words = append(found.words, t)
		case len(found.words) >= len(convention.Arguments)-1:
			return found, false
		case convention.EvenPairs && len(found.words)%2 == 1:
			found.words = append(found.words, nil, nil, nil)
		default:
			found.words = append(found.words, nil, nil)
		}
	}
	inRegisters := min(len(found.words), len(convention.Arguments))
	found.registers, found.usesStack = found.registers.Union(convention.Whole(convention.Arguments[:inRegisters]...)), inRegisters < len(found.words)
	return found, true
}

// describeArguments uses what a function's callers promise: its pointers' types, and narrow numbers' ranges.
func (c *comparison) describeArguments(s *state, signature *ctype.Type) {
	layout, _ := c.layOut(signature)
	for i, t := range layout.words {
		switch spilled := i - len(c.convention.Arguments); {
		case t == nil:
		case spilled >= 0:
			size := int(c.word.Bytes())
			c.describe(c.readCells(s, extent{int64(spilled * size), size}), t)
		default:
			argument := &s.slots[c.convention.Arguments[i]]
			*argument = c.narrowed(*argument, t.Plain())
			c.describe(*argument, t)
		}
	}
}

// narrowed returns any value that a register can hold for an argument. Only 32-bit callers must extend theirs.
func (c *comparison) narrowed(value term.Term, t *ctype.Type) term.Term {
	extends := c.word == ir.I32 && t.Size < 4
	switch {
	case t.Kind == ctype.Bool && extends:
		return c.Binary(ir.And, value, c.True)
	case t.Kind == ctype.Bool:
		return c.Binary(ir.And, value, c.like(value, ^uint64(0xfe)))
	case t.Kind == ctype.Unsigned && extends:
		return c.bytes(value, 0, t.Size)
	case t.Kind == ctype.Signed && extends:
		return c.Make(ir.SignExtend, ir.I32, 8*uint64(t.Size), value)
	}
	return value
}
