package prove

import (
	"context"
	"debug/elf"
	"path/filepath"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/prove/formula"
	"goldrun/internal/program"
)

// The limits of one comparison, at an effort of 1.
const (
	// proofConflicts is for all tries at one function, and as many are for those at its callers.
	proofConflicts, searchConflicts = 5000, 4000
	// A question that must be answered gets neededConflicts, and one that only makes others easier spareConflicts.
	neededConflicts, spareConflicts = 3000, 300
	// Such questions are dropped after so many have cost something and come to nothing.
	mostWasted = 10
	// These count instructions and terms.
	proofWork, searchWork = 16_000, 60_000
)

// A comparison is one run of both sides.
type comparison struct {
	*terms
	plan
	code       *code
	object     *program.Object
	convention *isa.Convention
	edits      []mutation.Edit
	effort     int
	solver     *formula.Solver
	paths      *paths
	// scene is nil in a proof.
	scene *stage

	// stack is the stack pointer at the entry, and wide has the slots that hold a whole 64-bit register.
	stack          term.Term
	wide, computed ir.SlotSet
	steps, wasted  int
	// library is a truth value that stands for which run-time library it is, where that is left open.
	library term.Term

	proofState
}

// proofState is what only a proof keeps.
type proofState struct {
	// file is where the function that is compared was written.
	file     string
	memories memories
	touches  []touch
	// scalars are the private variables of the calls that are under way.
	scalars  []extent
	pointers map[term.Term]pointer
	origins  map[term.Term]origin
	// assumed holds in every run of the original that C defines.
	assumed term.Term
	// doubted has the questions that were asked only to simplify, and were not answered with yes.
	doubted map[[2]term.Term]bool
	// floatStatus has the slots of floating-point modes and flags, and usedStatus the like that code got or set.
	floatStatus, usedStatus ir.SlotSet
	// vague is why the comparison first lost sight of exact values, if it has.
	vague Reason
	// unbounded has the heads of the loops that unrolling did not get to the end of.
	unbounded                map[*vertex]bool
	couldInline, couldUnroll bool
}

func (p *Prover) newComparison(ctx context.Context, object *program.Object, edits []mutation.Edit, plan plan, budget int) *comparison {
	convention := object.Arch.Convention()
	terms := newTerms(convention.Word)
	c := &comparison{
		terms: terms, plan: plan, code: p.code, object: object, convention: convention, edits: edits, effort: p.options.Effort,
		solver: formula.New(ctx, terms.Graph, budget, p.options.CaDiCaL), paths: newPaths(terms),
	}
	c.proofState = proofState{
		memories: newMemories(), assumed: terms.True,
		pointers: map[term.Term]pointer{}, origins: map[term.Term]origin{}, doubted: map[[2]term.Term]bool{},
		unbounded: map[*vertex]bool{},
	}
	if c.computed = convention.Computed(); convention.Word == ir.I64 {
		c.wide = convention.Firsts(convention.General)
	}
	return c
}

// giveUp ends the comparison, from however deep within it.
func giveUp(reason Reason) { panic(reason) }

// attempt returns why run gave up, or "".
func (c *comparison) attempt(run func()) (reason Reason) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case Reason:
			reason = thrown
		default:
			panic(thrown)
		}
	}()
	run()
	return ""
}

func (c *comparison) work() int { return c.steps + c.Len() }

func (c *comparison) mostWork() int {
	if c.scene != nil {
		return searchWork * c.effort
	}
	return proofWork * c.effort
}

func (c *comparison) proveEquivalent(f *function) {
	declared, _ := f.Source()
	c.file = declared.File
	start := c.firstState(f)
	a := c.activate(place{f.Object, 0}, f.Entry(), nil)
	if a == nil || !a.reachesEditsOf(f, c.edits) {
		giveUp(Unsupported)
	}
	for _, index := range c.nonzero {
		start.path = c.paths.and(start.path, c.paths.when(c.register(start, c.convention.Arguments[index])))
	}
	if c.watcher != nil {
		c.watcher.enter(c, start)
	}
	mutant := start.clone()
	mutant.side = mutated
	if end := c.meet(c.run(a, pair{start, mutant}), Differs); end.present() {
		c.requireSlots(end, f.graph.LiveAtReturn().Union(f.graph.Untouched().Intersect(c.writtenByEdits())), Differs)
		c.requireSame(end, end[original].target, end[mutated].target, Differs)
		c.requireCells(end, 0, maxOffset, Differs)
		c.requireMemory(end, Differs)
		c.settle(end)
	}
	// Helpers were taken to run in the default mode, and their flags were left out.
	if c.floatStatus.Overlaps(c.usedStatus) {
		giveUp(Unsupported)
	}
}

// isOwn reports whether a definition is sure to be the same in every program that has the function. One in another
// file may be a test's stand-in, of which nothing follows for the product.
func (c *comparison) isOwn(file string, binding elf.SymBind) bool {
	isInHeader := binding == elf.STB_LOCAL && strings.HasPrefix(filepath.Ext(file), ".h")
	return file != "" && binding != elf.STB_WEAK && (file == c.file || isInHeader)
}

// writtenByEdits returns the registers that the mutant may write where the compiler did not expect it.
func (c *comparison) writtenByEdits() (slots ir.SlotSet) {
	var b ir.Builder
	for _, edit := range c.edits {
		for _, inst := range edit.Replacement {
			if inst.Flow.Calls() && !inst.Skipped {
				return ir.EverySlot
			}
			slots = slots.Union(isa.Meaning(edit.Object.Arch, &b, &inst, edit.Address).Effects().Writes)
		}
	}
	return slots
}

// firstState is any state in which a function may be called.
func (c *comparison) firstState(f *function) *state {
	s := &state{path: always, mode: f.Mode, memory: c.memories.blank(), dividedByZero: c.False}
	for slot := range c.registers(ir.EverySlot) {
		s.slots[slot] = c.anyValue(slot)
	}
	for name, slot := range c.convention.Anchors {
		if symbol, ok := f.Object.Symbol(name); ok {
			s.slots[slot] = c.address(symbol.Addr)
		}
	}
	c.stack = s.slots[c.convention.Stack]
	c.origins[c.stack] = fromFrame
	c.library = c.anyValue(ir.SlotN)
	c.describeArguments(s, f.signature)
	c.memories.firstUnknown = term.Term(c.Len())
	return s
}

func (c *comparison) anyValue(slot ir.Slot) term.Term {
	switch {
	case slot <= ir.SlotV:
		return c.Binary(ir.And, c.Unknown(ir.I32), c.True)
	case c.wide.Has(slot):
		return c.Unknown(ir.I64)
	}
	return c.Unknown(ir.I32)
}
