package mutator

import (
	"regexp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/program"
)

// This file gives each term a few numbers, by which it can be compared with an expression of the source
// however the compiler has rearranged that. What is not computed gets random ones, and a load those of its address.

const lanes = 4

// A print is the lower word that a value has in each of some imagined runs.
type print [lanes]uint32

func constantPrint(number uint32) print { return print{number, number, number, number} }

func (p print) plus(number uint32) print {
	for i := range p {
		p[i] += number
	}
	return p
}

// distanceTo returns the constant by which another print is greater, if there is one.
func (p print) distanceTo(other print) (int32, bool) {
	return int32(other[0] - p[0]), p.plus(other[0]-p[0]) == other
}

func (p print) isConstant() bool { return p == constantPrint(p[0]) }

func scrambled(seed uint64) uint32 {
	seed = (seed ^ seed>>31 + 1) * 0x9e3779b97f4a7c15
	return uint32((seed ^ seed>>29) * 0xbf58476d1ce4e5b9 >> 32)
}

// loadedFrom returns the word that memory has at an address.
func loadedFrom(address print) (loaded print) {
	for i := range loaded {
		loaded[i] = scrambled(uint64(address[i])<<8 | uint64(i))
	}
	return loaded
}

// printer works out the prints of one function's terms.
type printer struct {
	*plumbing
	numbers []*[lanes]uint64 // by term
	causes  map[term.Term]cause
	// stored has what the function stores at each address. An optimiser uses that in place of a later load.
	stored map[print][]term.Term
}

// A cause is how a term comes about that the value graph leaves unknown: by a load from its first
// argument, or by an operator of the floating-point library.
type cause struct {
	access   ir.Access
	operator string
	args     [2]term.Term
}

var softOperation = regexp.MustCompile(`^__(?:aeabi_[fd](add|sub|mul|div|cmp(?:eq|lt|le|ge|gt))|(add|sub|mul|div|eq|ne|lt|le|ge|gt)[sd]f[23]|(aeabi_u?[a-z]2|float|fix|extend|trunc)\w+)$`)

func (f *printer) findCauses() {
	f.causes = map[term.Term]cause{}
	values := f.Values()
	for i := range f.Instructions {
		in := &f.Instructions[i]
		if number, isPooled := f.pooledFloat(in); isPooled {
			f.causes[values.At(in, f.Meaning(in).Access().Value)] = cause{operator: "convert", args: [2]term.Term{number}}
		} else if in.Loaded > 0 && !in.Writes.Has(f.Convention().Stack) {
			for _, load := range f.Meaning(in).Loads {
				f.causes[values.At(in, load.Value)] = cause{access: load.Access, args: [2]term.Term{values.At(in, load.Address)}}
			}
		} else if operation, isSoft := f.softCause(in, f.CalleeOf(in)); isSoft {
			f.causes[values.Term(values.Out(in, f.Convention().Results[0]))] = operation
		}
	}
}

// softCause returns what a call would work out if it went to a function of the floating-point library.
func (f *printer) softCause(call *program.Instruction, name string) (cause, bool) {
	if call.Role != program.RoleCall || !isRuntimeSupport(name) && !hasAnyPrefix(name, "__float", "__fix") {
		return cause{}, false
	}
	parts := softOperation.FindStringSubmatch(name)
	if parts == nil {
		return cause{}, false
	}
	argument := func(index int) term.Term {
		return f.Values().Term(f.Values().In(call, f.Convention().Arguments[index]))
	}
	switch size := softFloat.FindStringSubmatch(name); {
	case parts[3] != "":
		return cause{operator: "convert", args: [2]term.Term{argument(0)}}, true
	case size != nil && size[1]+size[2] == "d":
		return cause{operator: parts[1] + parts[2], args: [2]term.Term{f.Terms.Join(argument(0), argument(1)), f.Terms.Join(argument(2), argument(3))}}, true
	}
	return cause{operator: parts[1] + parts[2], args: [2]term.Term{argument(0), argument(1)}}, true
}

// argumentsOf returns the terms that one is computed from.
func (f *printer) argumentsOf(t term.Term) [3]term.Term {
	switch node := f.Terms.Node(t); {
	case node.Kind == term.Unknown:
		if c := f.causes[t]; c.operator != "" {
			return [3]term.Term{c.args[0], c.args[1]}
		}
	case node.Kind.IsPure(), node.Kind == ir.Call && f.Terms.Helper(t).Float != nil:
		return [3]term.Term(node.Args[:3])
	}
	return [3]term.Term{}
}

// partsOf returns a term and those that it is computed from, the nearest first.
func (f *printer) partsOf(t term.Term, most int) []term.Term {
	parts := append(make([]term.Term, 0, most+3), t)
	for i := 0; i < len(parts) && len(parts) < most; i++ {
		for _, arg := range f.argumentsOf(parts[i]) {
			if arg != 0 && !slices.Contains(parts, arg) {
				parts = append(parts, arg)
			}
		}
	}
	return parts
}

func (f *printer) printOf(t term.Term) (p print) {
	for i, number := range f.numbersOf(t) {
		p[i] = uint32(number)
	}
	return p
}

func (f *printer) printIn(in *program.Instruction, slot ir.Slot) print {
	return f.printOf(f.Values().Term(f.Values().In(in, slot)))
}

func widened(word uint32, to ir.Type) uint64 { return to.Wrap(uint64(int32(word))) }

func (f *printer) numbersOf(t term.Term) *[lanes]uint64 {
	if int(t) >= len(f.numbers) {
		f.numbers = append(f.numbers, make([]*[lanes]uint64, int(t)+64-len(f.numbers))...)
	}
	if f.numbers[t] != nil {
		return f.numbers[t]
	}
	numbers, node, args := new([lanes]uint64), f.Terms.Node(t), f.argumentsOf(t)
	switch load := f.causes[t]; {
	case t == 0:
	case node.Kind == ir.Const:
		*numbers = [lanes]uint64{node.Imm, node.Imm, node.Imm, node.Imm}
	case args[0] != 0:
		x, y, z := f.numbersOf(args[0]), f.numbersOf(args[1]), f.numbersOf(args[2])
		for i := range numbers {
			numbers[i] = f.compute(t, x[i], y[i], z[i])
		}
	case load.access != 0:
		for i, word := range loadedFrom(f.printOf(load.args[0])) {
			numbers[i] = widened(uint32(load.access.Extend(uint64(word)&(1<<(8*min(load.access.Size(), 4))-1))), node.Type)
		}
	default:
		seed := uint64(t)<<40 | 1<<63
		if node.Kind == ir.Get { // so that a register's lower word has the print of the whole
			seed = node.Imm<<40 | 1<<62
		}
		for i := range numbers {
			numbers[i] = widened(scrambled(seed+uint64(i)), node.Type)
		}
	}
	f.numbers[t] = numbers
	return numbers
}

// compute works out a term from its arguments. Floating-point numbers are words, as in a written.Trial.
func (f *printer) compute(t term.Term, x, y, z uint64) uint64 {
	node, args := f.Terms.Node(t), f.argumentsOf(t)
	word := func(index int, number uint64) uint32 {
		if f.Terms.Kind(args[index]) == ir.Const {
			return written.FloatWord(number)
		}
		return uint32(number)
	}
	switch {
	case node.Kind == term.Unknown:
		return widened(softResult(f.causes[t].operator, word(0, x), word(1, y)), node.Type)
	case node.Kind == ir.Call:
		return widened(floatResult(f.Terms.Helper(t).Float.Op, word(0, x), word(1, y), word(2, z)), node.Type)
	case node.Kind == ir.Xor && y == 1<<(node.Type.Bits()-1) && f.Terms.Kind(args[1]) == ir.Const:
		return node.Type.Wrap(-x)
	case node.Kind == ir.Or && node.Type == ir.I64 && f.isUnknownTop(args[0]):
		return widened(uint32(y), ir.I64)
	case node.Kind == ir.Or && node.Type == ir.I64 && f.isUnknownTop(args[1]):
		return widened(uint32(x), ir.I64)
	}
	return ir.Eval(&ir.Op{Kind: node.Kind, Type: node.Type, Imm: node.Imm}, f.Terms.Node(args[0]).Type, x, y, z)
}

// isUnknownTop reports whether a term is the upper word of a 64-bit value of which nothing is known.
func (f *printer) isUnknownTop(t term.Term) bool {
	shift := f.Terms.Node(t)
	return shift.Kind == ir.Shl && shift.Args[1] == f.Terms.Word(32) && f.Terms.Kind(f.Terms.Node(shift.Args[0]).Args[0]) == term.Unknown
}

func floatResult(op ir.FloatOp, x, y, z uint32) uint32 {
	switch op {
	case ir.FloatAdd:
		return x + y
	case ir.FloatSub:
		return x - y
	case ir.FloatMul:
		return x * y
	case ir.FloatDiv:
		return written.FloatQuotient(x, y)
	case ir.FloatMulAdd:
		return x*y + z
	case ir.FloatSqrt:
		return scrambled(uint64(x))
	case ir.FloatCompare:
		if int32(x) < int32(y) {
			return uint32(ir.FlagN)
		}
		return uint32(ir.FlagC) | uint32(ir.FlagZ)*uint32(ir.Truth(x == y))
	}
	return x
}

var softFloatOps = map[string]ir.FloatOp{"add": ir.FloatAdd, "sub": ir.FloatSub, "mul": ir.FloatMul, "div": ir.FloatDiv, "convert": ir.FloatResize}

func softResult(operator string, x, y uint32) uint32 {
	if op, computes := softFloatOps[operator]; computes {
		return floatResult(op, x, y, 0)
	}
	less, equal := int32(x) < int32(y), x == y
	holds, isTruth := map[string]bool{"cmpeq": equal, "cmplt": less, "cmple": less || equal, "cmpge": !less, "cmpgt": !less && !equal}[operator]
	if isTruth {
		return uint32(ir.Truth(holds))
	}
	return uint32(ir.Truth(!less && !equal) - ir.Truth(less))
}

// A formula is a term, laid out so that it can be worked out for chosen numbers in place of some of its parts.
type formula struct {
	*printer
	steps   []formulaStep // each after its arguments
	results []uint64
}

type formulaStep struct {
	term.Term
	args [3]int8 // among the steps, or -1
}

func (f *printer) formulaOf(t term.Term) *formula {
	const mostParts = 60
	parts := f.partsOf(t, mostParts)
	made := &formula{printer: f, steps: make([]formulaStep, 0, len(parts)+4)}
	var add func(t term.Term) int8
	add = func(t term.Term) int8 {
		if at := slices.IndexFunc(made.steps, func(s formulaStep) bool { return s.Term == t }); at >= 0 || t == 0 {
			return int8(at)
		}
		step := formulaStep{t, [3]int8{-1, -1, -1}}
		if slices.Contains(parts, t) {
			for i, arg := range f.argumentsOf(t) {
				step.args[i] = add(arg)
			}
		}
		made.steps = append(made.steps, step)
		return int8(len(made.steps) - 1)
	}
	add(t)
	made.results = make([]uint64, len(made.steps)+1)
	return made
}

func (f *formula) holds(parts []term.Term, numbers []uint32, lane int) bool {
	return f.value(parts, numbers, lane) != 0
}

// value works out the term where some parts have numbers. The others have those of a lane, or
// else 0 if that is -1, and a large one if it is -2.
func (f *formula) value(parts []term.Term, numbers []uint32, lane int) uint64 {
	results := f.results // by step, after that of no argument
	for i, step := range f.steps {
		switch given := slices.Index(parts, step.Term); {
		case given >= 0:
			results[i+1] = widened(numbers[given], f.Terms.Node(step.Term).Type)
		case step.args[0] >= 0:
			results[i+1] = f.compute(step.Term, results[step.args[0]+1], results[step.args[1]+1], results[step.args[2]+1])
		case lane < 0 && f.Terms.Kind(step.Term) != ir.Const:
			results[i+1] = uint64(-1-lane) * 0x7fff0000
		default:
			results[i+1] = f.numbersOf(step.Term)[max(lane, 0)]
		}
	}
	return results[len(f.steps)]
}
