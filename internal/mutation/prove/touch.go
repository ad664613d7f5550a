package prove

import (
	"goldrun/internal/objfile/ctype"

	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// A touch is an access through a pointer. It could fault or leave its object, unless the other side shows that
// the place is good by touching it too.
type touch struct {
	path    path
	address term.Term
	size    int
	stores  bool

	// If it does not fault, a number of bytes from start on can be read, and perhaps written.
	start    term.Term
	length   int
	writable bool
}

func (c *comparison) touch(s *state, address term.Term, size int, p pointer, stores bool) {
	made := touch{path: s.path, address: address, size: size, stores: stores, start: address, length: size}
	made.writable = stores || p.to != nil && !p.to.IsConst() && !isText(p.to)
	if p.isInside(size) && p.to.Plain().Kind == ctype.Struct {
		made.start, made.length = c.plus(address, -p.offset), p.to.SizeOf()
	}
	// The other side's is seldom far back.
	const lookBack = 32
	recent := max(len(c.touches)-lookBack, 0)
	index := slices.Index(c.touches[recent:], made)
	if index < 0 {
		index, c.touches = len(c.touches)-recent, append(c.touches, made)
	}
	s.touched = append(s.touched, recent+index)
}

// isText reports whether a pointer to a type may lead to a string literal, though it does not say const.
func isText(t *ctype.Type) bool { return t.SizeOf() == 1 && isScalar(t) || t == plainBytes }

// settle demands that sides which have met would have faulted alike since they last did.
func (c *comparison) settle(p pair) {
	c.requireSame(p, p[original].dividedByZero, p[mutated].dividedByZero, Bounds)
	for s := range p.states() {
		others := p[1-s.side].touched
		for _, index := range s.touched {
			if !slices.Contains(others, index) {
				c.requireCover(p[original].path, c.touches[index], others)
			}
		}
	}
	for s := range p.states() {
		s.touched, s.dividedByZero = nil, c.False
	}
}

func (c *comparison) requireCover(on path, wanted touch, others []int) {
	on = c.paths.and(on, wanted.path)
	isBare := c.True
	for _, index := range others {
		other := c.touches[index]
		if other.length < wanted.size || wanted.stores && !other.writable {
			continue
		}
		covers := c.within(c.Binary(ir.Sub, wanted.address, other.start), 0, uint64(other.length-wanted.size+1))
		if covers == c.True {
			on = c.paths.without(on, other.path)
		} else {
			isBare = c.Both(isBare, c.Not(c.Both(covers, c.paths.truth(other.path))))
		}
	}
	c.forbid(on, isBare, Bounds)
}
