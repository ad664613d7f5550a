package prove

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// fixedTurns is how often a thorough proof follows a loop whose turns do not depend on the input.
const fixedTurns = 300

func (c *comparison) runTurn(a *activation, loop *element) {
	c.runVertex(a, loop.head)
	c.runElements(a, loop.body)
}

// runLoop follows the first turns one by one. A proof then covers all the others at once, and a search drops them.
func (c *comparison) runLoop(a *activation, loop *element) {
	head := &a.pending[loop.head.index]
	var before pair
	blanks := c.memories.blanks
	for turn, open := 0, 0; ; turn++ {
		before = head.clone()
		if c.runTurn(a, loop); !head.present() {
			return
		}
		if pathsOf(before) != pathsOf(*head) {
			open++
			c.dropImpossible(head, open)
		}
		// Turns that call out must be made in step in any case, so a proof gains little by following them.
		callsOut := c.memories.blanks > blanks && (open > 0 || turn >= c.turns)
		isHopeless := c.turns == 0 || turn >= fixedTurns*c.effort || callsOut || c.unbounded[loop.head]
		if open > c.turns || c.scene == nil && isHopeless {
			break
		}
	}
	if !head.present() {
		return
	}
	if c.scene != nil {
		*head, c.scene.cutLoop = pair{}, true
		c.blur(Loop)
		return
	}
	c.couldUnroll, c.unbounded[loop.head] = c.couldUnroll || c.memories.blanks == blanks, true
	c.induce(a, loop, before)
}

func pathsOf(p pair) (paths [2]path) {
	for s := range p.states() {
		paths[s.side] = s.path
	}
	return paths
}

// dropImpossible asks whether a loop can turn again, after every few turns.
func (c *comparison) dropImpossible(p *pair, turns int) {
	const interval = 4
	if c.turns == 0 || turns%interval != 1 || turns == 1 {
		return
	}
	if c.isPlainlyImpossible(c.paths.or(pathsOf(*p)[original], pathsOf(*p)[mutated]), c.True) {
		*p = pair{}
	}
}

// induce covers any number of turns that both sides make in step. It guesses what a turn keeps true, runs one
// turn from any state of which that is true, and weakens the guess until the turn does keep it. The ways out of
// that turn then stand for those of the last real one.
func (c *comparison) induce(a *activation, loop *element, before pair) {
	entry := c.meet(a.take(loop.head), Loop)
	if !entry.present() {
		return
	}
	// If the loop never ends, interrupts and debuggers still see memory.
	c.requireMemory(entry, Loop)
	c.settle(entry)
	c.blur(Loop)
	guess := &invariant{comparison: c, entry: entry, live: loop.head.in.LiveIn}
	guess.noteChanges(before, entry)
	pending, returned, assumed := slices.Clone(a.pending), a.returned, c.assumed
	for {
		start := guess.anyState()
		a.pending[loop.head.index] = start.clone()
		c.runTurn(a, loop)
		again := c.meet(a.take(loop.head), Loop)
		if !again.present() {
			return
		}
		c.settle(again)
		if !guess.weaken(start, again) {
			return
		}
		copy(a.pending, pending)
		a.returned, c.assumed = returned, assumed
	}
}

// An invariant is what holds whenever both sides are at the head of a loop. What is not among its variables is
// as it was at the entry.
type invariant struct {
	*comparison
	entry     pair
	live      ir.SlotSet
	variables []*variable
	// writes says that memory changes, alike on both sides.
	writes bool
}

// A variable is a register, or cells if its extent has a size.
type variable struct {
	slot ir.Slot
	extent
	// shared says that both sides have the same value.
	shared  bool
	pointer pointer
}

func (g *invariant) valueOf(v *variable, s *state) term.Term {
	if v.size > 0 {
		return g.readCells(s, v.extent)
	}
	return s.slots[v.slot]
}

func (g *invariant) isLive(v *variable) bool { return v.size > 0 || g.live.Has(v.slot) }

// noteChanges makes variables of whatever a turn has changed, and reports whether any is new.
func (g *invariant) noteChanges(before, after pair) (grown bool) {
	count, wrote := len(g.variables), g.writes
	for s := range before.states() {
		later := after[s.side]
		for slot := range s.slots {
			if s.slots[slot] != later.slots[slot] {
				g.add(&variable{slot: ir.Slot(slot)})
			}
		}
		for _, at := range differences(s.cells, later.cells) {
			if g.readCells(s, at) != g.readCells(later, at) {
				g.add(&variable{extent: at})
			}
		}
		g.writes = g.writes || s.memory != later.memory
	}
	return len(g.variables) > count || g.writes != wrote
}

func (g *invariant) add(v *variable) {
	isCovered := slices.ContainsFunc(g.variables, func(other *variable) bool {
		return other.slot == v.slot && (other.size > 0) == (v.size > 0) && other.offset <= v.offset && v.end() <= other.end()
	})
	if isCovered {
		return
	}
	if v.size == 0 && v.slot == g.convention.Stack {
		giveUp(Unsupported)
	}
	v.shared, v.pointer = true, g.heritage(g.valueOf(v, g.entry[original]))
	g.check(v, g.entry)
	g.variables = append(g.variables, v)
}

// check weakens what is said of a variable until it holds for some states, and reports whether it had to.
func (g *invariant) check(v *variable, p pair) (weakened bool) {
	ours, theirs := g.valueOf(v, p[original]), g.valueOf(v, p[mutated])
	if g.isLive(v) {
		g.expose(ours, theirs)
	}
	before := *v
	v.shared = v.shared && (ours == theirs || g.isLive(v) && g.isImpossible(p[original].path, g.Differ(ours, theirs)))
	if !g.isLive(v) {
		v.pointer = pointer{}
	} else if ours != g.address(0) {
		v.pointer = v.pointer.or(g.heritage(ours))
	}
	return *v != before
}

// weaken reports whether a turn from start has broken the invariant, which it then mends.
func (g *invariant) weaken(start, again pair) (weakened bool) {
	if weakened = g.noteChanges(start, again); g.writes {
		g.requireMemory(again, Loop)
	}
	for _, v := range g.variables {
		weakened = g.check(v, again) || weakened
	}
	return weakened
}

func (g *invariant) anyState() pair {
	p := g.entry.clone()
	for _, v := range g.variables {
		var value term.Term
		for s := range p.states() {
			if value == 0 || !v.shared {
				value = g.anyValueOf(v)
			}
			if v.size > 0 {
				g.writeCells(s, v.extent, value)
			} else {
				s.slots[v.slot] = value
			}
		}
	}
	if g.writes {
		p[original].memory = g.memories.blank()
		p[mutated].memory = p[original].memory
	}
	return p
}

func (g *invariant) anyValueOf(v *variable) (value term.Term) {
	if v.size > 0 {
		value = g.Unknown(typeOfSize(v.size))
	} else {
		value = g.anyValue(v.slot)
	}
	if v.pointer.to != nil && g.Type(value) == g.word {
		g.pointers[value] = v.pointer
	}
	return value
}
