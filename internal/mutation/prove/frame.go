package prove

import (
	"cmp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// A proof first takes the frame to be private: only accesses at fixed places reach it. Once a pointer into it
// goes where it is not followed, the proof starts again with the frame as ordinary memory. Even then, a number or
// a pointer that unoptimised code keeps there stays private, unless it is the very thing that is pointed to.

// exposure is what a proof has learnt of the frame.
type exposure struct {
	exposed bool
	// lent has the places that such pointers start from, and allLent says that one of them is not known.
	lent    []int64
	allLent bool
}

// escapes ends a comparison that has had to widen its exposure.
const escapes Reason = "escapes"

// scalarsOf returns where a function keeps its numbers and pointers, from its first stack pointer. Optimised code
// may share such a place with an array.
func (c *code) scalarsOf(f *function) (scalars []extent) {
	scope := f.Object.ScopeAt(f.Start)
	if scope == nil || f.Optimised() {
		return nil
	}
	for offset, t := range c.typesOf(f.Object).FrameVariables(scope) {
		if offset < 0 && isScalar(t) && !isQualified(t) {
			scalars = append(scalars, extent{offset, t.SizeOf()})
		}
	}
	slices.SortFunc(scalars, func(a, b extent) int { return cmp.Compare(a.offset, b.offset) })
	return scalars
}

// enterFrame notes the private variables of a call.
func (c *comparison) enterFrame(a *activation) {
	f := a.vertices[0].function
	top, fixed := c.offsetOf(a.top)
	if c.scene != nil || f == nil || !fixed || c.allLent || a.vertices[0].in.Addr != f.Start {
		return
	}
	for _, scalar := range f.scalars() {
		if scalar.offset += top; !slices.ContainsFunc(c.lent, scalar.holds) {
			c.scalars = append(c.scalars, scalar)
		}
	}
}

func (e extent) holds(offset int64) bool { return e.offset <= offset && offset < e.end() }

// inScalar reports whether an access lies in a private variable.
func (c *comparison) inScalar(at extent) bool {
	for _, scalar := range c.scalars {
		switch {
		case scalar.holds(at.offset) && at.end() <= scalar.end():
			return true
		case c.exposed && at.offset < scalar.end() && scalar.offset < at.end():
			c.lent = append(slices.Clip(c.lent), scalar.offset)
			giveUp(escapes)
		}
	}
	return false
}

// expose notes that values are no longer followed. It starts again if one leads to what was taken to be private.
func (c *comparison) expose(values ...term.Term) {
	for _, value := range values {
		if c.originOf(value)&fromFrame == 0 {
			continue
		}
		offsets, known := c.startsInFrame(value, 0, 0)
		if !known {
			c.exposeAll()
		}
		offsets = slices.DeleteFunc(offsets, func(offset int64) bool {
			return !slices.ContainsFunc(c.scalars, func(scalar extent) bool { return scalar.holds(offset) })
		})
		if !c.exposed || len(offsets) > 0 {
			c.exposed, c.lent = true, slices.Concat(c.lent, offsets)
			giveUp(escapes)
		}
	}
}

func (c *comparison) exposeAll() {
	if !c.allLent {
		c.exposed, c.allLent = true, true
		giveUp(escapes)
	}
}

// startsInFrame returns the places that a pointer has been computed from, by choosing or by adding an index.
func (c *comparison) startsInFrame(t term.Term, added int64, depth int) (offsets []int64, known bool) {
	const deepest = 8
	rest, constant := c.Split(t)
	added += c.word.Signed(constant)
	n := c.Node(rest)
	parts := n.Args[:2]
	switch {
	case rest == c.stack:
		return []int64{added}, true
	case c.originOf(rest)&fromFrame == 0:
		return nil, true
	case depth == deepest:
		return nil, false
	case n.Kind == ir.Select:
		parts = n.Args[1:3]
	case n.Kind != ir.Add && (n.Kind != ir.Sub || c.originOf(n.Args[1])&fromFrame != 0):
		return nil, false
	}
	for _, part := range parts {
		more, known := c.startsInFrame(part, added, depth+1)
		if offsets = append(offsets, more...); !known {
			return nil, false
		}
	}
	return offsets, true
}

// lend notes that code which is not followed gets some registers.
func (c *comparison) lend(s *state, slots ir.SlotSet) {
	for slot := range c.registers(slots) {
		c.expose(s.slots[slot])
	}
}
