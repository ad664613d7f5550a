package formula

import (
	"encoding/binary"
	"iter"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/circuit"
)

// An operator is a term without its arguments.
type operator struct {
	kind ir.Kind
	typ  ir.Type
	imm  uint64
}

func operatorOf(n term.Node) operator { return operator{n.Kind, n.Type, n.Imm} }

// An application is an operator with the bits of its arguments.
type application struct {
	operator
	args string
}

func spell(words ...circuit.Word) string {
	var text []byte
	for _, bit := range slices.Concat(words...) {
		text = binary.LittleEndian.AppendUint32(text, uint32(bit))
	}
	return string(text)
}

// freeBits returns inputs to stand for a term. Terms whose arguments are the same gates share them.
func (e *encoding) freeBits(t term.Term, width int, args [3]circuit.Word) circuit.Word {
	key := application{operatorOf(e.terms.Node(t)), spell(args[:]...)}
	if e.free[key] == nil {
		e.free[key] = e.Inputs(width, e.solver.Seed().Value(t))
	}
	return e.free[key]
}

// apply stands for an operation of which no more is known, at first, than that it is a function.
func (e *encoding) apply(t term.Term, args [3]circuit.Word) circuit.Word {
	e.applications = append(e.applications, t)
	return e.freeBits(t, int(e.terms.Type(t).Bits()), args)
}

// brokenRules returns true facts that a solution breaks, or True if there are none to add.
func (e *encoding) brokenRules(values circuit.Values) circuit.Bit {
	rules := e.And(e.memoryRules(values), e.functionRules(values))
	if rules == circuit.True && e.exact {
		return e.valueRules(values)
	}
	return rules
}

// A readByte is one byte of what a read gives.
type readByte struct {
	address circuit.Word
	offset  uint64
	bits    circuit.Word
}

func (e *encoding) bytesOf(read term.Term, values circuit.Values) iter.Seq2[cell, readByte] {
	n := e.terms.Node(read)
	memory, size := partsOfRead(n)
	address := e.words[n.Args[0]]
	address = address[:min(len(address), AddressBits)]
	return func(yield func(cell, readByte) bool) {
		for i := range uint64(size) {
			place := cell{memory, wrapAddress(e.terms.Type(n.Args[0]), values.Number(address)+i)}
			if !yield(place, readByte{address, i, e.words[read][8*i:][:8]}) {
				return
			}
		}
	}
}

// memoryRules says that reads agree where they overlap.
func (e *encoding) memoryRules(values circuit.Values) circuit.Bit {
	rules, firsts := circuit.True, map[cell]readByte{}
	for _, read := range e.reads {
		var clashes bool
		for place, this := range e.bytesOf(read, values) {
			first, taken := firsts[place]
			clashes = clashes || taken && values.Number(first.bits) != values.Number(this.bits)
		}
		for place, this := range e.bytesOf(read, values) {
			if first, taken := firsts[place]; !taken {
				firsts[place] = this
			} else if clashes {
				distance := circuit.Constant(len(this.address), first.offset-this.offset)
				meet := e.Equal(this.address, e.Add(first.address, distance))
				rules = e.And(rules, e.Or(meet.Not(), e.Equal(first.bits, this.bits)))
			}
		}
	}
	return rules
}

// functionRules says that equal arguments give equal results.
func (e *encoding) functionRules(values circuit.Values) circuit.Bit {
	type point struct {
		operator
		args [3]uint64
	}
	type instance struct{ args, result circuit.Word }
	rules, firsts := circuit.True, map[point]instance{}
	for _, t := range e.applications {
		n := e.terms.Node(t)
		x, y, z := e.words[n.Args[0]], e.words[n.Args[1]], e.words[n.Args[2]]
		commutes := n.Kind == ir.Mul || n.Kind == ir.MulHighU || n.Kind == ir.MulHighS
		if commutes && values.Number(x) > values.Number(y) {
			x, y = y, x
		}
		at := point{operatorOf(n), [3]uint64{values.Number(x), values.Number(y), values.Number(z)}}
		this := instance{slices.Concat(x, y, z), e.words[t]}
		if first, taken := firsts[at]; !taken {
			firsts[at] = this
		} else if len(first.args) == len(this.args) && values.Number(first.result) != values.Number(this.result) {
			rules = e.And(rules, e.Or(e.Equal(first.args, this.args).Not(), e.Equal(first.result, this.result)))
		}
	}
	return rules
}

// valueRules says what helpers give for the very arguments of a solution.
func (e *encoding) valueRules(values circuit.Values) circuit.Bit {
	rules := circuit.True
	for _, t := range e.applications {
		n := e.terms.Node(t)
		if n.Kind != ir.Call {
			continue
		}
		x, y, z, result := e.words[n.Args[0]], e.words[n.Args[1]], e.words[n.Args[2]], e.words[t]
		right := Compute(e.terms.Helper(t), values.Number(x), values.Number(y), values.Number(z))
		if right == values.Number(result) {
			continue
		}
		var elsewhere circuit.Word
		for _, bit := range slices.Concat(x, y, z) {
			elsewhere = append(elsewhere, e.Xor(bit, circuit.Of(values.Holds(bit))))
		}
		rules = e.And(rules, e.Or(e.Any(elsewhere), e.Equal(result, circuit.Constant(len(result), right))))
	}
	return rules
}
