package term

import "goldrun/internal/ir"

// Make returns the term for an operation that changes nothing.
func (g *Graph) Make(kind ir.Kind, typ ir.Type, imm uint64, args ...Term) Term {
	n := Node{Kind: kind, Type: typ, Imm: imm}
	copy(n.Args[:], args)
	return g.make(n)
}

// Binary returns an operation whose result has the type of x.
func (g *Graph) Binary(kind ir.Kind, x, y Term) Term { return g.Make(kind, g.nodes[x].Type, 0, x, y) }

// Compare returns whether a condition holds for x - y.
func (g *Graph) Compare(cond ir.Cond, x, y Term) Term {
	return g.Make(ir.Compare, ir.I32, uint64(cond), x, y)
}

// Differ returns whether two values are unequal. If their types differ, the narrower is extended with zeros.
func (g *Graph) Differ(x, y Term) Term {
	x, y = g.alike(x, y)
	return g.Compare(ir.NotEqual, x, y)
}

func (g *Graph) alike(x, y Term) (Term, Term) {
	if g.nodes[x].Type == g.nodes[y].Type {
		return x, y
	}
	return g.Widened(x), g.Widened(y)
}

// Choose returns one of two values by whether test is not 0. It has the wider of their types.
func (g *Graph) Choose(test, ifTrue, ifFalse Term) Term {
	ifTrue, ifFalse = g.alike(ifTrue, ifFalse)
	return g.Make(ir.Select, g.nodes[ifTrue].Type, 0, test, ifTrue, ifFalse)
}

// Both, Either and Not work on truth values.
func (g *Graph) Both(x, y Term) Term   { return g.connect(ir.And, g.True, g.False, x, y) }
func (g *Graph) Either(x, y Term) Term { return g.connect(ir.Or, g.False, g.True, x, y) }
func (g *Graph) Not(x Term) Term       { return g.Binary(ir.Xor, x, g.True) }

func (g *Graph) connect(kind ir.Kind, neutral, decisive, x, y Term) Term {
	switch {
	case x == decisive || y == decisive:
		return decisive
	case x == neutral:
		return y
	case y == neutral:
		return x
	}
	return g.Binary(kind, x, y)
}

// Join returns the 64-bit value of two words.
func (g *Graph) Join(low, high Term) Term {
	if shifted := g.nodes[g.nodes[high].Args[0]]; g.nodes[high].Kind == ir.Convert && shifted.Kind == ir.Shr {
		if whole := shifted.Args[0]; high == g.High(whole) && low == g.Low(whole) {
			return whole
		}
	}
	if slot, initial := g.SlotOf(low); initial && high == g.Initial(slot+1) {
		return g.intern(Node{Kind: ir.Get, Type: ir.I64, Imm: uint64(slot)})
	}
	return g.Binary(ir.Or, g.Widened(low), g.Binary(ir.Shl, g.Widened(high), g.Word(32)))
}

// Low and High return the words of a 64-bit value.
func (g *Graph) Low(x Term) Term  { return g.Make(ir.Convert, ir.I32, 0, x) }
func (g *Graph) High(x Term) Term { return g.Low(g.Binary(ir.Shr, x, g.Word(32))) }

// Condition returns whether a condition holds for the flags that state gives.
func (g *Graph) Condition(cond ir.Cond, state func(ir.Slot) Term) Term {
	var flags [len(flagConds)]Term
	reads := cond.Reads().Slots()
	first := g.nodes[state(reads.First())]
	initial, subtracted := true, first.Kind == ir.Compare
	for slot := range reads.All() {
		flags[slot] = state(slot)
		initial = initial && flags[slot] == g.Initial(slot)
		subtracted = subtracted && flags[slot] == g.Compare(flagConds[slot], first.Args[0], first.Args[1])
	}
	switch {
	case initial:
		return g.intern(Node{Kind: ir.Condition, Type: ir.I32, Imm: uint64(cond)})
	case subtracted:
		return g.Compare(cond, first.Args[0], first.Args[1])
	}
	holds := flags[reads.First()]
	switch negative, zero, carry, overflow := flags[ir.SlotN], flags[ir.SlotZ], flags[ir.SlotC], flags[ir.SlotV]; cond &^ 1 {
	case ir.Above:
		holds = g.Both(carry, g.Not(zero))
	case ir.GreaterOrEqual:
		holds = g.Compare(ir.Equal, negative, overflow)
	case ir.Greater:
		holds = g.Both(g.Compare(ir.Equal, negative, overflow), g.Not(zero))
	}
	if cond&1 != 0 {
		return g.Not(holds)
	}
	return holds
}

func (g *Graph) make(n Node) Term {
	if !n.Kind.IsPure() {
		return g.intern(n)
	}
	var values [3]uint64
	for i, arg := range n.Args[:3] {
		if arg != 0 && g.nodes[arg].Kind != ir.Const {
			return g.simplify(n)
		}
		values[i] = g.nodes[arg].Imm
	}
	return g.Const(n.Type, g.evaluate(&n, values))
}

func (g *Graph) evaluate(n *Node, args [3]uint64) uint64 {
	return ir.Eval(&ir.Op{Kind: n.Kind, Type: n.Type, Imm: n.Imm}, g.nodes[n.Args[0]].Type, args[0], args[1], args[2])
}

// simplify makes a pure operation that has an argument which is no constant.
func (g *Graph) simplify(n Node) Term {
	x, y := n.Args[0], n.Args[1]
	switch n.Kind {
	case ir.Add, ir.Sub:
		return g.sum(n.Kind, x, y)
	case ir.Mul, ir.And, ir.Or, ir.Xor:
		return g.commuting(n.Kind, x, y)
	case ir.Shl, ir.Shr, ir.Sar, ir.Ror:
		if amount, fixed := g.Constant(y); fixed && amount%n.Type.Bits() == 0 {
			return x
		}
	case ir.Convert:
		if part := g.cut(n.Type, x); part != 0 {
			return part
		}
	case ir.Compare:
		if x == y {
			return g.Compare(ir.Cond(n.Imm), g.False, g.False)
		}
	case ir.Select:
		if test, fixed := g.Constant(x); fixed && test == 0 {
			return n.Args[2]
		} else if fixed || y == n.Args[2] {
			return y
		}
	}
	return g.intern(n)
}

func (g *Graph) sum(kind ir.Kind, x, y Term) Term {
	typ := g.nodes[x].Type
	x, constant := g.Split(x)
	y, second := g.Split(y)
	if kind == ir.Sub {
		second = -second
	}
	constant = typ.Wrap(constant + second)
	var rest Term
	switch {
	case kind == ir.Sub && x == y:
		return g.Const(typ, constant)
	case y == 0:
		rest = x
	case x == 0 && kind == ir.Sub:
		return g.intern(Node{Kind: kind, Type: typ, Args: [4]Term{g.Const(typ, constant), y}})
	case x == 0:
		rest = y
	case kind == ir.Sub:
		rest = g.intern(Node{Kind: kind, Type: typ, Args: [4]Term{x, y}})
	default:
		rest = g.intern(Node{Kind: kind, Type: typ, Args: [4]Term{min(x, y), max(x, y)}})
	}
	if constant == 0 {
		return rest
	}
	return g.intern(Node{Kind: ir.Add, Type: typ, Args: [4]Term{rest, g.Const(typ, constant)}})
}

// commuting puts a constant on the right, and else the older term on the left.
func (g *Graph) commuting(kind ir.Kind, x, y Term) Term {
	if g.nodes[y].Kind != ir.Const && (g.nodes[x].Kind == ir.Const || x > y) {
		x, y = y, x
	}
	typ := g.nodes[x].Type
	constant, fixed := g.Constant(y)
	zero, one, ones := fixed && constant == 0, fixed && constant == 1, fixed && constant == typ.Wrap(^uint64(0))
	switch {
	case zero && (kind == ir.Mul || kind == ir.And), ones && kind == ir.Or:
		return y
	case zero, one && kind == ir.Mul, ones && kind == ir.And, x == y && (kind == ir.And || kind == ir.Or):
		return x
	case x == y && kind == ir.Xor:
		return g.Const(typ, 0)
	case one && kind == ir.Xor && g.nodes[x].Kind == ir.Compare:
		compared := g.nodes[x]
		return g.Compare(ir.Cond(compared.Imm).Not(), compared.Args[0], compared.Args[1])
	}
	return g.intern(Node{Kind: kind, Type: typ, Args: [4]Term{x, y}})
}

// cut returns the term that x already is as a type, or 0: it undoes Convert and Join.
func (g *Graph) cut(typ ir.Type, x Term) Term {
	n := g.nodes[x]
	if n.Type == typ {
		return x
	}
	if typ != ir.I32 {
		return 0
	}
	upper := n.Kind == ir.Shr && n.Args[1] == g.Word(32)
	if upper {
		n = g.nodes[n.Args[0]]
	}
	switch {
	case n.Kind == ir.Get:
		return g.Initial(ir.Slot(n.Imm + ir.Truth(upper)))
	case n.Kind == ir.Convert && upper:
		return g.False
	case n.Kind == ir.Convert, n.Kind == ir.SignExtend && n.Imm == 32 && !upper:
		return g.Low(n.Args[0])
	case n.Kind != ir.Or:
		return 0
	}
	low, high := g.nodes[n.Args[0]], g.nodes[n.Args[1]]
	if low.Kind == ir.Shl {
		low, high = high, low
	}
	if low.Kind != ir.Convert || high.Kind != ir.Shl || high.Args[1] != g.Word(32) {
		return 0
	}
	if upper {
		return g.Low(high.Args[0])
	}
	return low.Args[0]
}

// Eval computes a small term in the state that word gives, where flags are 0 or 1. It fails for one
// that loads, calls a helper or has an unknown.
func (g *Graph) Eval(t Term, word func(ir.Slot) uint32) (value uint64, ok bool) {
	switch n := &g.nodes[t]; {
	case t == 0:
		return 0, true
	case n.Kind == ir.Get && n.Type == ir.I64:
		return uint64(word(ir.Slot(n.Imm))) | uint64(word(ir.Slot(n.Imm)+1))<<32, true
	case n.Kind == ir.Get:
		return uint64(word(ir.Slot(n.Imm))), true
	case n.Kind == ir.Condition:
		var flags ir.Flags
		for slot := range ir.Cond(n.Imm).Reads().Slots().All() {
			flags |= ir.Flags(word(slot)&1) << (8 * slot)
		}
		return ir.Truth(ir.Cond(n.Imm).Holds(flags)), true
	case n.Kind.IsPure():
		var args [3]uint64
		for i := range args {
			if args[i], ok = g.Eval(n.Args[i], word); !ok {
				return 0, false
			}
		}
		return g.evaluate(n, args), true
	}
	return 0, false
}
