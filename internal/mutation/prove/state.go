package prove

import (
	"iter"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

type side int

const (
	original side = iota
	mutated
)

// A state is one side's CPU and memory. Its terms mean something only on its path.
type state struct {
	side side
	path path
	mode ir.Mode
	// slots has a 64-bit general register whole, in the first of its two.
	slots  [ir.CPUSlots]term.Term
	cells  cells
	memory *memory
	// target is where a function that has returned goes.
	target term.Term

	// touched lists the accesses that could fault, and dividedByZero says whether a division could, since the
	// sides last settled.
	touched       []int
	dividedByZero term.Term
}

// A pair has both sides' states at one instruction. A side that does not get there is nil.
type pair [2]*state

func (p pair) present() bool { return p[original] != nil || p[mutated] != nil }

func (p pair) clone() pair { return pair{p[original].clone(), p[mutated].clone()} }

func (p pair) states() iter.Seq[*state] {
	return func(yield func(*state) bool) {
		_ = (p[original] == nil || yield(p[original])) && (p[mutated] == nil || yield(p[mutated]))
	}
}

func (s *state) clone() *state {
	if s == nil {
		return nil
	}
	s.touched = slices.Clip(s.touched)
	return new(*s)
}

// split returns a state where a path holds, and where it does not. It uses the state up.
func (c *comparison) split(s *state, test path) (yes, no *state) {
	if s == nil {
		return nil, nil
	}
	switch taken := c.paths.and(s.path, test); taken {
	case s.path:
		return s, nil
	case never:
		return nil, s
	default:
		yes = s.clone()
		yes.path, s.path = taken, c.paths.without(s.path, test)
		return yes, s
	}
}

// merge joins two states of one side, whose paths exclude each other. It changes neither.
func (c *comparison) merge(a, b *state) *state {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	if a.mode != b.mode {
		giveUp(Unsupported)
	}
	s := a.clone()
	s.path = c.paths.or(a.path, b.path)
	isA := c.paths.truth(c.paths.given(a.path, s.path))
	choose := func(x, y term.Term) term.Term {
		if x == y {
			return x
		}
		return c.Choose(isA, x, y)
	}
	for slot := range s.slots {
		s.slots[slot] = choose(a.slots[slot], b.slots[slot])
	}
	s.target, s.dividedByZero = choose(a.target, b.target), choose(a.dividedByZero, b.dividedByZero)
	s.cells, s.memory = c.mergeCells(a, b, choose), c.memories.merged(isA, a.memory, b.memory)
	for _, touch := range b.touched {
		if !slices.Contains(a.touched, touch) {
			s.touched = append(s.touched, touch)
		}
	}
	return s
}

// registers yields the slots of state.slots that hold a set.
func (c *comparison) registers(set ir.SlotSet) iter.Seq[ir.Slot] {
	return func(yield func(ir.Slot) bool) {
		for slot := range set.All() {
			if slot > 0 && c.wide.Has(slot-1) {
				if set.Has(slot - 1) {
					continue
				}
				slot--
			}
			if !yield(slot) {
				return
			}
		}
	}
}

func (c *comparison) get(s *state, slot ir.Slot, typ ir.Type) term.Term {
	switch {
	case c.wide.Has(slot):
		return c.convert(typ, c.paths.on(s.path, s.slots[slot]))
	case typ == ir.I64:
		return c.Join(c.get(s, slot, ir.I32), c.get(s, slot+1, ir.I32))
	case slot > 0 && c.wide.Has(slot-1):
		return c.High(s.slots[slot-1])
	}
	return c.paths.on(s.path, s.slots[slot])
}

func (c *comparison) set(s *state, slot ir.Slot, value term.Term) {
	switch whole := c.Type(value) == ir.I64; {
	case whole && c.wide.Has(slot):
		s.slots[slot] = value
	case whole:
		c.set(s, slot, c.Low(value))
		c.set(s, slot+1, c.High(value))
	case c.wide.Has(slot):
		s.slots[slot] = c.Join(value, c.High(s.slots[slot]))
	case slot > 0 && c.wide.Has(slot-1):
		s.slots[slot-1] = c.Join(c.Low(s.slots[slot-1]), value)
	default:
		s.slots[slot] = value
	}
}

func (c *comparison) register(s *state, slot ir.Slot) term.Term { return c.get(s, slot, c.word) }
