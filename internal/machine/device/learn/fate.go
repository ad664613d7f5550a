package learn

import (
	"math/bits"
	"slices"

	"goldrun/internal/ir"
)

// fate is what code does with one value from a register: the decisions that it takes on it, each as a
// function of that value.
type fate struct {
	register  ir.Address
	value     uint32
	terms     []term
	decisions []decision
}

// term is an operation on earlier terms and on numbers.
type term struct {
	op      ir.Op
	argType ir.Type
	args    [3]operand
}

type termIndex int

const (
	independent termIndex = iota // of the register
	theRegister
)

// decision is a test that depends on the register.
type decision struct {
	pc    ir.Address
	test  termIndex
	holds bool
}

func (t *term) eval(a, b, c uint64) uint64 {
	switch {
	case t.op.Kind.WritesFlags():
		return uint64(ir.EvalFlags(t.op.Kind, ir.I32, a, b, c))
	case t.op.Kind == ir.Condition:
		return ir.Truth(ir.Cond(t.op.Imm).Holds(ir.Flags(a)))
	}
	return ir.Eval(&t.op, t.argType, a, b, c)
}

func (f *fate) compute(op *ir.Op, argType ir.Type, args [3]operand) operand {
	t := term{*op, argType, args}
	result := operand{value: t.eval(args[0].value, args[1].value, args[2].value)}
	if args[0].term|args[1].term|args[2].term != independent {
		result.term, f.terms = termIndex(len(f.terms)), append(f.terms, t)
	}
	return result
}

func (f *fate) binary(kind ir.Kind, a, b operand) operand {
	return f.compute(&ir.Op{Kind: kind, Type: ir.I32}, ir.I32, [3]operand{a, b})
}

func (f *fate) decide(pc ir.Address, test operand) {
	if test.term != independent {
		f.decisions = append(f.decisions, decision{pc, test.term, test.value != 0})
	}
}

// evaluation is the terms of a fate, for some value of the register.
type evaluation []uint64

func (e evaluation) of(o operand) uint64 {
	if o.term == independent {
		return o.value
	}
	return e[o.term]
}

func (f *fate) evaluate(value uint32, last termIndex) evaluation {
	e := make(evaluation, last+1)
	e[theRegister] = uint64(value)
	for i := theRegister + 1; i <= last; i++ {
		t := &f.terms[i]
		e[i] = t.eval(e.of(t.args[0]), e.of(t.args[1]), e.of(t.args[2]))
	}
	return e
}

// firstChange returns the first decision that another value would change, or -1.
func (f *fate) firstChange(value uint32) int {
	e := f.evaluate(value, termIndex(len(f.terms)-1))
	return slices.IndexFunc(f.decisions, func(d decision) bool { return e[d.test] != 0 != d.holds })
}

// turn is a way to make a decision go the other way.
type turn struct {
	// value is the nearest that does, and field the bits that the decision looks at.
	value, field uint32
}

// turns returns a turn for each decision that has one.
func (f *fate) turns() (turns []turn) {
	guesses := f.guesses()
	for n := range f.decisions {
		changes := func(value uint32) bool { return f.firstChange(value) == n }
		found := slices.IndexFunc(guesses, changes)
		if found < 0 {
			continue
		}
		t := turn{value: guesses[found]}
		for bit := range eachBit(t.value ^ f.value) {
			if changes(t.value ^ bit) {
				t.value ^= bit
			}
		}
		test := f.decisions[n].test
		holds := func(value uint32) bool { return f.evaluate(value, test)[test] != 0 }
		for bit := range eachBit(^uint32(0)) {
			if holds(f.value^bit) != holds(f.value) || holds(t.value^bit) != holds(t.value) {
				t.field |= bit
			}
		}
		turns = append(turns, t)
	}
	return turns
}

// guesses returns values to try, the plainest first: one bit changed, then whatever makes the two
// sides of a comparison equal or nearly so, then the extremes.
func (f *fate) guesses() (values []uint32) {
	for bit := range eachBit(^uint32(0)) {
		values = append(values, f.value^bit)
	}
	for i := theRegister + 1; int(i) < len(f.terms); i++ {
		t := &f.terms[i]
		var gap func(e evaluation) uint32
		switch t.op.Kind {
		case ir.Compare, ir.FlagsSub, ir.Sub, ir.Xor:
			gap = func(e evaluation) uint32 { return uint32(e.of(t.args[0]) ^ e.of(t.args[1])) }
		case ir.FlagsAdd, ir.Add:
			gap = func(e evaluation) uint32 { return uint32(e.of(t.args[0]) ^ -e.of(t.args[1])) }
		case ir.FlagsResult:
			gap = func(e evaluation) uint32 { return uint32(e.of(t.args[0])) }
		default:
			continue
		}
		equal := f.close(gap, i)
		values = append(values, equal, equal+1, equal-1)
	}
	return append(values, 0, ^uint32(0))
}

// close changes each bit of the value that leaves fewer bits in a gap.
func (f *fate) close(gap func(evaluation) uint32, last termIndex) uint32 {
	width := func(value uint32) int { return bits.OnesCount32(gap(f.evaluate(value, last))) }
	value, narrowest := f.value, width(f.value)
	for bit := range eachBit(^uint32(0)) {
		if w := width(value ^ bit); w < narrowest {
			value, narrowest = value^bit, w
		}
	}
	return value
}

// eachBit yields the bits of a mask, lowest first.
func eachBit(mask uint32) func(func(uint32) bool) {
	return func(yield func(uint32) bool) {
		for ; mask != 0 && yield(mask&-mask); mask &= mask - 1 {
		}
	}
}
