package term

import "goldrun/internal/ir"

// Address returns a place in memory as a 32-bit number if it is one, and else as a 64-bit one.
func (g *Graph) Address(address ir.Address) Term { return g.Narrowed(g.Const(ir.I64, uint64(address))) }

// InitialAs returns what a register holds at the start, given its first slot.
func (g *Graph) InitialAs(typ ir.Type, slot ir.Slot) Term {
	if typ == ir.I64 {
		return g.intern(Node{Kind: ir.Get, Type: typ, Imm: uint64(slot)})
	}
	return g.Initial(slot)
}

// Widened extends a value to 64 bits with zeros.
func (g *Graph) Widened(x Term) Term { return g.Make(ir.Convert, ir.I64, 0, x) }

// Narrowed undoes Widened, and leaves any other term as it is.
func (g *Graph) Narrowed(x Term) Term {
	if n := g.nodes[x]; n.Type == ir.I64 && (n.Kind == ir.Convert || n.Kind == ir.Const && n.Imm>>32 == 0) {
		return g.Low(x)
	}
	return x
}

// InWords returns the term that 32-bit code would have for a sum of registers, constants and loads, scaled or
// masked, or for a comparison of such. It is the same only while the values are small, as an index and the
// addresses in a file are.
func (g *Graph) InWords(t Term) Term {
	switch n := g.nodes[t]; n.Kind {
	case ir.Nop, Unknown, ir.Call, ir.Condition:
		return t
	case ir.Convert:
		return g.InWords(n.Args[0])
	case ir.SignExtend:
		if n.Imm == 32 {
			return g.InWords(n.Args[0])
		}
		fallthrough
	case ir.Add, ir.Sub, ir.Mul, ir.Shl, ir.And, ir.Or, ir.Xor, ir.Peek, ir.Compare:
		return g.Make(n.Kind, ir.I32, n.Imm, g.InWords(n.Args[0]), g.InWords(n.Args[1]))
	}
	return g.Low(t)
}
