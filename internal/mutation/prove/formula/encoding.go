package formula

import (
	"math/bits"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/circuit"
	"goldrun/internal/mutation/prove/sat"
)

// An encoding is one question, as gates.
type encoding struct {
	*circuit.Circuit
	solver *Solver
	terms  *term.Graph
	search *circuit.Search
	limit  int
	// exact says that costly operations have their gates too.
	exact bool
	near  map[term.Term]bool
	// aliases make it one case of the question.
	aliases map[term.Term]alias
	// grace is how far the gates may go past the limit, for CaDiCaL. Once isOverLimit, words mean nothing.
	grace       int
	isOverLimit bool

	words map[term.Term]circuit.Word
	// These terms have free bits for their values.
	unknowns, reads, applications []term.Term
	free                          map[application]circuit.Word
	sweeper                       *sweeper
}

func newEncoding(s *Solver, limit int, exact bool) *encoding {
	e := &encoding{
		Circuit: circuit.New(), solver: s, terms: s.terms, limit: limit, exact: exact,
		words: map[term.Term]circuit.Word{}, free: map[application]circuit.Word{},
	}
	if e.search = e.Search(); exact {
		e.sweeper = newSweeper(e)
	}
	if exact && s.cadical != "" {
		e.grace = externalFactor * limit
	}
	return e
}

func (e *encoding) spent() int { return e.search.Conflicts() + e.Len()/gatesPerConflict }

func (e *encoding) left() int { return e.limit - e.spent() }

func (e *encoding) satisfy(goal term.Term) (sat.Answer, *Model) {
	root := e.Any(e.word(goal))
	if e.isOverLimit {
		return sat.Undecided, nil
	}
	for range mostRounds {
		answer, values := e.decide(root)
		if answer != sat.Satisfiable {
			return answer, nil
		}
		model := e.modelOf(values)
		if model.Value(goal) != 0 {
			return sat.Satisfiable, model
		}
		rules := e.brokenRules(values)
		if rules == circuit.True {
			break
		}
		root = e.And(root, rules)
	}
	return sat.Undecided, nil
}

func (e *encoding) decide(root circuit.Bit) (answer sat.Answer, values circuit.Values) {
	switch {
	case root == circuit.False:
		return sat.Unsatisfiable, nil
	case e.exact:
		answer, values = e.Enumerate(root, max(e.left(), 0)*enumeratedPerConflict)
	}
	if answer == sat.Undecided && e.left() > 0 {
		answer, values = e.search.Satisfy(root, e.left())
	}
	if s := e.solver; answer == sat.Undecided && e.exact && s.cadical != "" {
		answer, values, s.Err = e.search.SatisfyWithCaDiCaL(s.ctx, s.cadical, root, externalFactor*e.limit)
	}
	return answer, values
}

func (e *encoding) modelOf(values circuit.Values) *Model {
	model := e.solver.newModel(0)
	for unknown, value := range e.solver.Seed().unknowns {
		model.unknowns[unknown] = value
	}
	for _, unknown := range e.unknowns {
		model.unknowns[unknown] = values.Number(e.words[unknown])
	}
	for _, read := range e.reads {
		for place, content := range e.bytesOf(read, values) {
			model.bytes[place] = byte(values.Number(content.bits))
		}
	}
	return model
}

func (e *encoding) word(t term.Term) circuit.Word {
	w, done := e.words[t]
	if done || t == 0 {
		return w
	}
	n := e.terms.Node(t)
	if e.isOverLimit = e.isOverLimit || e.left() < -e.grace; e.isOverLimit {
		return circuit.Constant(int(n.Type.Bits()), 0)
	}
	if other, isAlias := e.aliases[t]; isAlias {
		e.words[t] = e.wordOfAlias(other, int(n.Type.Bits()))
		return e.words[t]
	}
	if e.near != nil && !e.near[t] && n.Kind != ir.Const {
		e.words[t] = e.Inputs(int(n.Type.Bits()), e.solver.Seed().Value(t))
		return e.words[t]
	}
	args := [3]circuit.Word{e.word(n.Args[0]), e.word(n.Args[1]), e.word(n.Args[2])}
	switch width := int(n.Type.Bits()); {
	case n.Kind == ir.Peek:
		_, size := partsOfRead(n)
		w, e.reads = e.freeBits(t, 8*size, args).Resized(width), append(e.reads, t)
	case n.Kind == ir.Call:
		w = e.call(t, args)
	case !n.Kind.IsPure():
		w, e.unknowns = e.Inputs(width, e.solver.Seed().Value(t)), append(e.unknowns, t)
	case e.isCostly(n) && !e.exact:
		w = e.apply(t, args)
	default:
		w = e.operation(n, args[0], args[1], args[2])
	}
	if e.sweeper != nil && n.Kind.IsPure() {
		w = e.sweeper.merged(t, w)
	}
	e.words[t] = w
	return w
}

func (e *encoding) wordOfAlias(other alias, width int) circuit.Word {
	switch {
	case other.Term == 0:
		return circuit.Constant(width, other.number)
	case other.negated:
		return circuit.Word{e.Any(e.word(other.Term)).Not()}.Resized(width)
	}
	return e.word(other.Term)
}

func (e *encoding) isCostly(n term.Node) bool {
	const cheapRows = 4
	switch factor, fixed := e.terms.Constant(n.Args[1]); n.Kind {
	case ir.Mul:
		return !fixed || bits.OnesCount64(factor) > cheapRows
	case ir.MulHighU, ir.MulHighS, ir.DivU, ir.DivS:
		return true
	}
	return false
}

func (e *encoding) operation(n term.Node, x, y, z circuit.Word) circuit.Word {
	width := int(n.Type.Bits())
	amount := func() circuit.Word { return y[:bits.Len(uint(width-1))] }
	switch n.Kind {
	case ir.Const:
		return circuit.Constant(width, n.Imm)
	case ir.Add:
		return e.Add(x, y)
	case ir.Sub:
		return e.Sub(x, y)
	case ir.Mul:
		return e.Mul(x, y)
	case ir.MulHighU:
		return e.Mul(x.Resized(2*width), y.Resized(2*width))[width:]
	case ir.MulHighS:
		return e.Mul(x.Filled(2*width, x.Sign()), y.Filled(2*width, y.Sign()))[width:]
	case ir.DivU:
		quotient, _ := e.Divide(x, y)
		return e.Choose(e.Any(y), quotient, y)
	case ir.DivS:
		return e.Choose(e.Any(y), e.DivideSigned(x, y), y)
	case ir.And:
		return circuit.Each(e.And, x, y)
	case ir.Or:
		return circuit.Each(e.Or, x, y)
	case ir.Xor:
		return circuit.Each(e.Xor, x, y)
	case ir.Shl:
		return e.ShiftLeft(x, amount())
	case ir.Shr:
		return e.ShiftRight(x, amount(), circuit.False)
	case ir.Sar:
		return e.ShiftRight(x, amount(), x.Sign())
	case ir.Ror:
		return e.RotateRight(x, amount())
	case ir.Clz:
		return e.LeadingZeros(x, width)
	case ir.ByteSwap:
		bytes := slices.Collect(slices.Chunk(x, 8))
		slices.Reverse(bytes)
		return slices.Concat(bytes...)
	case ir.SignExtend:
		return x[:n.Imm].Filled(width, x[n.Imm-1])
	case ir.Convert:
		return x.Resized(width)
	case ir.Compare:
		return circuit.Word{e.compare(ir.Cond(n.Imm), x, y)}.Resized(width)
	case ir.Select:
		return e.Choose(e.Any(x), y, z)
	}
	panic("formula: no gates for " + n.Kind.String())
}

func (e *encoding) compare(cond ir.Cond, x, y circuit.Word) circuit.Bit {
	switch cond {
	case ir.Equal:
		return e.Equal(x, y)
	case ir.Below:
		return e.before(e.Below, x, y)
	case ir.Above:
		return e.before(e.Below, y, x)
	case ir.Less:
		return e.before(e.Less, x, y)
	case ir.Greater:
		return e.before(e.Less, y, x)
	case ir.Negative:
		return e.Sub(x, y).Sign()
	case ir.Overflow:
		return e.Xor(e.before(e.Less, x, y), e.Sub(x, y).Sign())
	}
	return e.compare(cond.Not(), x, y).Not()
}

// before builds all comparisons of two words from the same two gates. It is then plain that > and >= differ only
// where the words are equal, which is what most equivalent mutants come down to.
func (e *encoding) before(less func(x, y circuit.Word) circuit.Bit, x, y circuit.Word) circuit.Bit {
	unequal := e.Equal(x, y).Not()
	if slices.Compare(x, y) > 0 {
		return e.And(unequal, less(y, x).Not())
	}
	return e.And(unequal, less(x, y))
}
