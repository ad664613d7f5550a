// Package term holds symbolic values: what IR computes, as expressions over the state before it.
// The value graph, the infection tripwires and the search for switch tables all speak in these.
//
// Invariants:
//   - A Graph holds each expression once, so equal terms are equal values in every state. Unequal
//     terms may still be equal values.
//   - A term's arguments are older than it, and so have lower numbers.
//   - Constants are folded. In a sum the constant stands outermost and on the right.
package term

import (
	"slices"

	"goldrun/internal/ir"
)

// Term is an expression in a Graph. Zero is the absent one.
type Term int32

// A Node is an operation of the IR that changes nothing, or one of the kinds below. Get and Condition
// read the state at the start, and Peek its memory.
type Node struct {
	Kind ir.Kind
	Type ir.Type
	Imm  uint64
	// Args has those of the operation. A Call's last is what its helper reads of the state.
	Args [4]Term
}

const (
	// Unknown is a value of which nothing is known but that it is itself. Imm tells them apart.
	Unknown ir.Kind = 253 + iota
	// Left is what the Call that is its argument leaves in Slot(Imm).
	Left
	// Pair joins the slots that a helper reads: those before, and one more.
	Pair
)

// Graph holds terms. It is for one goroutine.
type Graph struct {
	// False and True are the constants 0 and 1.
	False, True Term

	nodes    []Node
	index    map[Node]Term
	helpers  []*ir.Helper
	unknowns uint64
}

// NewGraph returns a graph that has only False and True.
func NewGraph() *Graph {
	g := &Graph{index: map[Node]Term{}}
	g.Reset()
	return g
}

// Reset forgets every term, and keeps the storage.
func (g *Graph) Reset() {
	clear(g.index)
	g.nodes, g.helpers, g.unknowns = append(g.nodes[:0], Node{}), g.helpers[:0], 0
	g.False, g.True = g.Word(0), g.Word(1)
}

// Node returns what a term is. That of the absent term has the kind ir.Nop.
func (g *Graph) Node(t Term) Node { return g.nodes[t] }

// Kind returns a term's outermost operation.
func (g *Graph) Kind(t Term) ir.Kind { return g.nodes[t].Kind }

// Type returns a term's width.
func (g *Graph) Type(t Term) ir.Type { return g.nodes[t].Type }

// Len returns a number above that of every term.
func (g *Graph) Len() int { return len(g.nodes) }

// Helper returns what a Call calls.
func (g *Graph) Helper(call Term) *ir.Helper { return g.helpers[g.nodes[call].Imm] }

func (g *Graph) intern(n Node) Term {
	t, known := g.index[n]
	if !known {
		t = Term(len(g.nodes))
		g.nodes, g.index[n] = append(g.nodes, n), t
	}
	return t
}

// Const returns a number of a type.
func (g *Graph) Const(typ ir.Type, x uint64) Term {
	return g.intern(Node{Kind: ir.Const, Type: typ, Imm: typ.Wrap(x)})
}

// Word returns a 32-bit number.
func (g *Graph) Word(x uint32) Term { return g.Const(ir.I32, uint64(x)) }

// Constant returns the number that a term is, if it is one.
func (g *Graph) Constant(t Term) (uint64, bool) { return g.nodes[t].Imm, g.nodes[t].Kind == ir.Const }

// Unknown returns a value that is no other.
func (g *Graph) Unknown(typ ir.Type) Term {
	g.unknowns++
	return g.intern(Node{Kind: Unknown, Type: typ, Imm: g.unknowns})
}

// flagConds are the conditions that read one flag, by its slot.
var flagConds = [...]ir.Cond{ir.SlotN: ir.Negative, ir.SlotZ: ir.Equal, ir.SlotC: ir.AboveOrEqual, ir.SlotV: ir.Overflow}

// Initial returns what a slot or a flag holds at the start.
func (g *Graph) Initial(slot ir.Slot) Term {
	if slot <= ir.SlotV {
		return g.intern(Node{Kind: ir.Condition, Type: ir.I32, Imm: uint64(flagConds[slot])})
	}
	return g.intern(Node{Kind: ir.Get, Type: ir.I32, Imm: uint64(slot)})
}

// SlotOf returns the slot whose first value a term is, if it is no more than that.
func (g *Graph) SlotOf(t Term) (ir.Slot, bool) {
	return ir.Slot(g.nodes[t].Imm), g.nodes[t].Kind == ir.Get
}

// Result returns what a helper gives for its arguments, if the state does not matter or is agreed on.
func (g *Graph) Result(helper *ir.Helper, a, b, c Term) Term { return g.call(helper, a, b, c, 0) }

// call returns a helper's result. state is what it reads, joined by Pair.
func (g *Graph) call(helper *ir.Helper, a, b, c, state Term) Term {
	number := 0
	for number < len(g.helpers) && g.helpers[number].Name != helper.Name {
		number++
	}
	if number == len(g.helpers) {
		g.helpers = append(g.helpers, helper)
	}
	return g.intern(Node{Kind: ir.Call, Type: helper.Result, Imm: uint64(number), Args: [4]Term{a, b, c, state}})
}

// Split takes a term apart as rest + constant. A constant has no rest.
func (g *Graph) Split(t Term) (rest Term, constant uint64) {
	switch n := &g.nodes[t]; {
	case n.Kind == ir.Const:
		return 0, n.Imm
	case n.Kind == ir.Add && g.nodes[n.Args[1]].Kind == ir.Const:
		return n.Args[0], g.nodes[n.Args[1]].Imm
	}
	return t, 0
}

// Addends returns the terms that a sum adds up, apart from its constant and what it subtracts.
func (g *Graph) Addends(t Term) []Term {
	const most = 16 // terms share their parts, so a sum can have exponentially many
	var addends []Term
	for ahead := []Term{t}; len(ahead) > 0 && len(addends)+len(ahead) <= most; ahead = ahead[1:] {
		switch n := &g.nodes[ahead[0]]; n.Kind {
		case ir.Const:
		case ir.Add:
			ahead = append(ahead, n.Args[0], n.Args[1])
		case ir.Sub:
			ahead = append(ahead, n.Args[0])
		default:
			addends = append(addends, ahead[0])
		}
	}
	return addends
}

// Contains reports whether a term has a part, or is one, that passes a test.
func (g *Graph) Contains(t Term, test func(Term) bool) bool {
	var storage [32]Term
	parts := append(storage[:0], t)
	for i := 0; i < len(parts) && t != 0; i++ {
		if test(parts[i]) {
			return true
		}
		for _, arg := range g.nodes[parts[i]].Args {
			if arg != 0 && !slices.Contains(parts, arg) {
				parts = append(parts, arg)
			}
		}
	}
	return false
}

// Rewrite makes a term again, from the inside out. state gives what stands for each slot and
// flag at the start, and load what stands for a Peek at the address that it has by then.
func (g *Graph) Rewrite(t Term, state func(ir.Slot) Term, load func(peek, address Term) Term) Term {
	var storage [16][2]Term
	r := rewriter{g, state, load, storage[:0]}
	return r.rewrite(t)
}

type rewriter struct {
	*Graph
	state func(ir.Slot) Term
	load  func(peek, address Term) Term
	done  [][2]Term // terms share their parts
}

func (r *rewriter) rewrite(t Term) Term {
	for _, pair := range r.done {
		if pair[0] == t {
			return pair[1]
		}
	}
	result := r.fromParts(t)
	r.done = append(r.done, [2]Term{t, result})
	return result
}

func (r *rewriter) fromParts(t Term) Term {
	g, state, load, n := r.Graph, r.state, r.load, r.nodes[t]
	switch n.Kind {
	case ir.Nop, ir.Const, Unknown:
		return t
	case ir.Get:
		if n.Type == ir.I64 {
			return g.Join(state(ir.Slot(n.Imm)), state(ir.Slot(n.Imm)+1))
		}
		return state(ir.Slot(n.Imm))
	case ir.Condition:
		return g.Condition(ir.Cond(n.Imm), state)
	}
	for i, arg := range n.Args {
		n.Args[i] = r.rewrite(arg)
	}
	if n.Kind == ir.Peek {
		return load(t, n.Args[0])
	}
	return g.make(n)
}
