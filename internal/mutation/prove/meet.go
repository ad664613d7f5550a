package prove

import (
	"cmp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/formula"
	"goldrun/internal/mutation/prove/sat"
)

// ask searches for a state, among those that C allows, in which a truth value holds.
func (c *comparison) ask(goal term.Term, search func(term.Term, int) (sat.Answer, *formula.Model), limit int) sat.Answer {
	answer, model := search(goal, limit*c.effort)
	if c.assumed != c.True && (answer == sat.Undecided || model != nil && model.Value(c.assumed) == 0) {
		answer, _ = search(c.Both(goal, c.assumed), limit*c.effort)
	}
	return answer
}

// isImpossible reports whether a truth value provably never holds on a path.
func (c *comparison) isImpossible(on path, t term.Term) bool {
	return t == c.False || c.ask(c.Both(c.paths.truth(on), t), c.solver.Satisfy, neededConflicts/4) == sat.Unsatisfiable
}

// isPlainlyImpossible is isImpossible for a question that only makes later ones easier.
func (c *comparison) isPlainlyImpossible(on path, t term.Term) bool {
	budget := c.solver.Budget
	if budget < neededConflicts*c.effort/2 || c.wasted >= mostWasted*c.effort {
		return t == c.False || on == never
	}
	answer := c.ask(c.Both(c.paths.truth(on), t), c.solver.Glance, spareConflicts)
	if answer != sat.Unsatisfiable && c.solver.Budget < budget {
		c.wasted++
	}
	return answer == sat.Unsatisfiable
}

// forbid gives up unless a truth value never holds on a path.
func (c *comparison) forbid(on path, t term.Term, reason Reason) {
	if t == c.False {
		return
	}
	switch c.ask(c.Both(c.paths.truth(on), t), c.solver.Satisfy, neededConflicts) {
	case sat.Undecided:
		giveUp(Effort)
	case sat.Satisfiable:
		if reason == Differs {
			reason = cmp.Or(c.vague, Differs)
		}
		giveUp(reason)
	}
}

// blur notes that values are no longer exact, so that a difference which is found may not be a real one.
func (c *comparison) blur(reason Reason) { c.vague = cmp.Or(c.vague, reason) }

// abandon stops following a state. A proof can do so only if control never gets there.
func (c *comparison) abandon(s *state, reason Reason) {
	switch {
	case s == nil:
	case c.scene != nil:
		c.blur(reason)
	default:
		c.forbid(s.path, c.True, reason)
	}
}

// meet demands that both sides are here for the same inputs. It returns both, on one path, or neither.
func (c *comparison) meet(p pair, reason Reason) pair {
	if p[original] == nil || p[mutated] == nil {
		c.abandon(p[original], reason)
		c.abandon(p[mutated], reason)
		return pair{}
	}
	c.forbid(c.paths.xor(p[original].path, p[mutated].path), c.True, reason)
	p[mutated].path = p[original].path
	return p
}

// The demands below are for sides that have met.

func (c *comparison) requireSame(p pair, ours, theirs term.Term, reason Reason) {
	if ours != theirs && !c.chooseAlike(p[original].path, ours, theirs) {
		c.forbid(p[original].path, c.Differ(ours, theirs), reason)
	}
}

func (c *comparison) requireSlots(p pair, slots ir.SlotSet, reason Reason) {
	for slot := range c.registers(slots) {
		ours, theirs := p[original].slots[slot], p[mutated].slots[slot]
		if c.wide.Has(slot) && !slots.Has(slot+1) {
			c.requireSame(p, c.Low(ours), c.Low(theirs), reason)
			continue
		}
		c.requireSame(p, ours, theirs, reason)
		p[mutated].slots[slot] = ours
	}
}

// requireCells is about those from one offset up to another, but for private variables.
func (c *comparison) requireCells(p pair, start, end int64, reason Reason) {
	for _, at := range differences(p[original].cells, p[mutated].cells) {
		if at.end() > start && at.offset < end && !c.inScalar(at) {
			c.requireSame(p, c.readCells(p[original], at), c.readCells(p[mutated], at), reason)
		}
	}
}

func (c *comparison) requireMemory(p pair, reason Reason) {
	c.forbid(p[original].path, c.memoryDiffers(p), reason)
	p[mutated].memory = p[original].memory
}

// rejoin gives the mutant the original's terms wherever they are plainly equal. What both compute from them is
// then the same term, with no need to solve for it.
func (c *comparison) rejoin(v *vertex, p pair) pair {
	ours, theirs := p[original], p[mutated]
	if ours == nil || theirs == nil {
		if alone := cmp.Or(ours, theirs); c.plainlySame(always, c.paths.truth(alone.path), c.False) {
			return pair{}
		}
		return p
	}
	if !c.plainlySame(always, c.paths.truth(ours.path), c.paths.truth(theirs.path)) {
		return p
	}
	if theirs.path = ours.path; ours.slots != theirs.slots {
		for slot := range c.registers(v.in.LiveIn) {
			if c.plainlySame(ours.path, ours.slots[slot], theirs.slots[slot]) {
				theirs.slots[slot] = ours.slots[slot]
			}
		}
	}
	for _, at := range differences(ours.cells, theirs.cells) {
		if value := c.readCells(ours, at); c.plainlySame(ours.path, value, c.readCells(theirs, at)) {
			c.writeCells(ours, at, value)
			c.writeCells(theirs, at, value)
		}
	}
	if key := [2]*memory{ours.memory, theirs.memory}; key[0] != key[1] && !c.memories.doubted[key] {
		if c.memories.doubted[key] = !c.isPlainlyImpossible(ours.path, c.memoryDiffers(p)); !c.memories.doubted[key] {
			theirs.memory = ours.memory
		}
	}
	return p
}

// plainlySame does not ask again about two terms that it has once failed for.
func (c *comparison) plainlySame(on path, ours, theirs term.Term) bool {
	key := [2]term.Term{ours, theirs}
	if ours == theirs || c.doubted[key] {
		return ours == theirs
	}
	c.doubted[key] = !c.chooseAlike(on, ours, theirs) && !c.isPlainlyImpossible(on, c.Differ(ours, theirs))
	return !c.doubted[key]
}

// chooseAlike reports whether two values that paths have merged plainly take the same one of a few. That is a
// question of the paths' tests alone, and the same one for every register that was merged with them.
func (c *comparison) chooseAlike(on path, x, y term.Term) bool {
	ours, theirs := c.choicesOf(x), c.choicesOf(y)
	if len(ours) == 0 || !slices.Equal(ours, theirs) {
		return false
	}
	var apart func(x, y term.Term) term.Term
	apart = func(x, y term.Term) term.Term {
		if c.Kind(x) != ir.Select {
			x, y = y, x
		}
		switch n := c.Node(x); {
		case x == y:
			return c.False
		case n.Kind == ir.Select:
			return c.Choose(n.Args[0], apart(n.Args[1], y), apart(n.Args[2], y))
		}
		return c.True
	}
	answer, _ := c.solver.Glance(c.Both(c.paths.truth(on), apart(x, y)), spareConflicts*c.effort)
	return answer == sat.Unsatisfiable
}

// choicesOf returns the values that a term chooses among, in order, or nil if they are many.
func (c *comparison) choicesOf(t term.Term) []term.Term {
	const most = 6
	choices := []term.Term{t}
	for i := 0; i < len(choices); {
		n := c.Node(choices[i])
		switch {
		case n.Kind != ir.Select:
			i++
		case len(choices) == most:
			return nil
		default:
			choices = slices.Replace(choices, i, i+1, n.Args[1], n.Args[2])
		}
	}
	slices.Sort(choices)
	return slices.Compact(choices)
}
