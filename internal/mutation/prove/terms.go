package prove

import (
	"math"
	"math/bits"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// terms is a graph for a guest, with what memory needs: addresses, bytes and ranges.
type terms struct {
	*term.Graph
	word  ir.Type
	spans map[term.Term]span
}

func newTerms(word ir.Type) *terms {
	return &terms{Graph: term.NewGraph(), word: word, spans: map[term.Term]span{}}
}

func (g *terms) address(a ir.Address) term.Term { return g.Const(g.word, uint64(a)) }

// like returns a number of the type of t.
func (g *terms) like(t term.Term, x uint64) term.Term { return g.Const(g.Type(t), x) }

func (g *terms) plus(t term.Term, x int64) term.Term {
	return g.Binary(ir.Add, t, g.like(t, uint64(x)))
}

func (g *terms) convert(typ ir.Type, t term.Term) term.Term { return g.Make(ir.Convert, typ, 0, t) }

func (g *terms) equals(t term.Term, x uint64) term.Term { return g.Compare(ir.Equal, t, g.like(t, x)) }

// within returns whether a value is one of count numbers from first on.
func (g *terms) within(t term.Term, first, count uint64) term.Term {
	return g.Compare(ir.Below, g.plus(t, -int64(first)), g.like(t, count))
}

func typeOfSize(size int) ir.Type {
	if size > 4 {
		return ir.I64
	}
	return ir.I32
}

func maskOf(size int) uint64 { return math.MaxUint64 >> (64 - 8*size) }

// bytes returns some bytes of a value, extended with zeros.
func (g *terms) bytes(t term.Term, skipped, size int) term.Term {
	t = g.convert(typeOfSize(size), g.Binary(ir.Shr, t, g.Word(uint32(8*skipped))))
	if g.span(t).most <= maskOf(size) {
		return t
	}
	return g.Binary(ir.And, t, g.like(t, maskOf(size)))
}

// joined returns a value of some size, from its first bytes and the rest.
func (g *terms) joined(first term.Term, firstSize int, rest term.Term, size int) term.Term {
	if firstSize == 4 && size == 8 {
		return g.Join(first, rest)
	}
	typ := typeOfSize(size)
	return g.Binary(ir.Or, g.convert(typ, first), g.Binary(ir.Shl, g.convert(typ, rest), g.Word(uint32(8*firstSize))))
}

// lookUp returns one of some entries by an index that is in range.
func (g *terms) lookUp(index term.Term, entries []term.Term) term.Term {
	if len(entries) == 1 {
		return entries[0]
	}
	half := 1 << (bits.Len(uint(len(entries)-1)) - 1)
	upper := g.Binary(ir.And, g.Low(index), g.Word(uint32(half)))
	return g.Choose(upper, g.lookUp(index, entries[half:]), g.lookUp(index, entries[:half]))
}

// A span holds every value that a term can have, unsigned.
type span struct{ least, most uint64 }

func (g *terms) span(t term.Term) span {
	s, known := g.spans[t]
	if !known {
		s = g.spanOf(g.Node(t))
		g.spans[t] = s
	}
	return s
}

func (g *terms) isTruth(t term.Term) bool { return g.span(t).most <= 1 }

func (g *terms) spanOf(n term.Node) span {
	whole := span{0, n.Type.Wrap(math.MaxUint64)}
	switch n.Kind {
	case ir.Const:
		return span{n.Imm, n.Imm}
	case ir.Compare:
		return span{0, 1}
	case ir.Peek:
		return span{0, maskOf(int(uint8(n.Imm)))}
	case ir.Select:
		yes, no := g.span(n.Args[1]), g.span(n.Args[2])
		return span{min(yes.least, no.least), max(yes.most, no.most)}
	case ir.Convert:
		if x := g.span(n.Args[0]); x.most <= whole.most {
			return x
		}
	case ir.And:
		return span{0, min(g.span(n.Args[0]).most, g.span(n.Args[1]).most)}
	case ir.Or, ir.Xor:
		return span{0, 1<<bits.Len64(g.span(n.Args[0]).most|g.span(n.Args[1]).most) - 1}
	case ir.Add:
		x, y := g.span(n.Args[0]), g.span(n.Args[1])
		if wraps := func(x, y uint64) bool { return x > whole.most-y }; wraps(x.least, y.least) == wraps(x.most, y.most) {
			return span{n.Type.Wrap(x.least + y.least), n.Type.Wrap(x.most + y.most)}
		}
	case ir.Shl, ir.Shr:
		amount, fixed := g.Constant(n.Args[1])
		x := g.span(n.Args[0])
		if amount %= n.Type.Bits(); fixed && n.Kind == ir.Shr {
			return span{x.least >> amount, x.most >> amount}
		} else if fixed && x.most <= whole.most>>amount {
			return span{x.least << amount, x.most << amount}
		}
	}
	return whole
}

// anchors returns the constants that an address may have been computed from, by adding an index. They are
// only guesses at its object.
func (g *terms) anchors(t term.Term) (found []ir.Address) {
	const mostVisits = 64
	visits := 0
	var visit func(t term.Term, added uint64)
	visit = func(t term.Term, added uint64) {
		rest, constant := g.Split(t)
		added = g.word.Wrap(added + constant)
		if visits++; visits > mostVisits {
			return
		}
		switch n := g.Node(rest); n.Kind {
		case ir.Select:
			visit(n.Args[1], added)
			visit(n.Args[2], added)
		case ir.Add:
			visit(n.Args[0], added)
			visit(n.Args[1], added)
		case ir.Sub:
			visit(n.Args[0], added)
		default:
			if !slices.Contains(found, ir.Address(added)) {
				found = append(found, ir.Address(added))
			}
		}
	}
	visit(t, 0)
	return found
}
