// Package infection finds out, during a golden run, where a mutant would change live state.
//
// A tripwire is IR that runs just before the edited instruction and changes nothing. It works out both
// the original and the edited instruction, and the few that follow, and compares what the program
// can still see afterwards: stores, the next instruction, and the registers and flags that may be
// read. It errs only towards "infected". So wherever no tripwire of a mutant fires, the mutant does
// what the golden run does, in as many instructions, and need not be run.
package infection

import (
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
)

// lookAhead is how many instructions after the edited one may mask its effect.
const lookAhead = 6

// Golden is what is known of the whole golden run, by address in the address space.
type Golden interface {
	// MayHaveRun is false only for an instruction that never ran.
	MayHaveRun(address ir.Address) bool
	// Targets returns everywhere that an indirect jump went, if that was recorded.
	Targets(address ir.Address) (targets []ir.Address, known bool)
	// HandlesFaults reports whether the program went on after a fault, so that a handler could see
	// the state at any access.
	HandlesFaults() bool
}

// Emitter emits tripwires for one engine.
type Emitter struct {
	Engine *engine.Engine
	Golden Golden

	graph   *term.Graph
	scratch ir.Builder
}

// Emit adds a tripwire that makes the scratch slot hit non-zero when replacement would infect, and does
// little while it is so. edited tells the addresses of all the mutant's edits.
func (e *Emitter) Emit(b *ir.Builder, hit ir.Slot, in *engine.Instruction, replacement []isa.Inst, edited func(ir.Address) bool) {
	e.reset()
	switch infects := e.infects(in, replacement, edited); infects {
	case e.graph.False:
	case e.graph.True:
		b.Set(hit, b.Const(1))
	default:
		b.If(b.Compare(ir.Equal, b.Get(hit), b.Const(0)), func() { b.Set(hit, e.graph.Emit(b, infects)) })
	}
}

func (e *Emitter) reset() {
	if e.graph == nil {
		e.graph = term.NewGraph()
	}
	e.graph.Reset()
}

// canApply reports whether an instruction's IR can be added to an outcome without certain doubt.
func canApply(o *term.Outcome, block *ir.Block) bool {
	depth := 0
	for _, op := range block.Ops {
		switch {
		case op.Kind == ir.If:
			depth++
		case op.Kind == ir.EndIf:
			depth--
		case op.Kind == ir.Trap && depth == 0, op.Kind == ir.Load && len(o.Stores) > 0:
			return false
		}
	}
	return true
}

// silent says whether a store leaves memory as it is.
func (e *Emitter) silent(store term.Access) term.Term {
	g, access := e.graph, uint64(store.Access&^ir.Signed)
	old := g.Make(ir.Peek, g.Node(store.Value).Type, access, store.Address)
	same := g.Both(g.Make(ir.Readable, ir.I32, access, store.Address), g.Not(g.Differ(old, g.Stored(store))))
	return g.Either(g.Not(store.When), same)
}

func (e *Emitter) lift(inst *isa.Inst, at *engine.Instruction) *ir.Block {
	e.scratch.Reset(ir.Entry{})
	e.Engine.Model().Lift(&e.scratch, inst, isa.Site{Address: at.Address, Next: at.Next()})
	return &e.scratch.Block
}

func (e *Emitter) infects(in *engine.Instruction, replacement []isa.Inst, edited func(ir.Address) bool) term.Term {
	g := e.graph
	mutated := engine.Instruction{Address: in.Address, Original: in.Original, Replacement: replacement}
	if mutated.Next() != in.Next() {
		return g.True
	}
	golden, mutant := term.NewOutcome(g), term.NewOutcome(g)
	for i := range in.Replacement {
		golden.Apply(e.lift(&in.Replacement[i], in))
	}
	for i := range replacement {
		mutant.Apply(e.lift(&replacement[i], in))
	}
	last := e.extend(in, golden, mutant, edited)

	next := last.Next()
	if next.Context != 0 && golden.Jumped != mutant.Jumped {
		return g.True
	}
	goesTo := func(o *term.Outcome) term.Term { return g.Choose(o.Jumped, o.Target, g.Address(next.Address)) }
	infects := g.Either(g.Either(golden.Doubt, mutant.Doubt), g.Differ(goesTo(golden), goesTo(mutant)))
	infects = g.Either(infects, e.storesDiffer(golden, mutant))
	if infects == g.True {
		return infects
	}
	return g.Either(infects, e.registersDiffer(last, golden, mutant, edited))
}

// extend applies the instructions that follow to both outcomes, and returns the last.
func (e *Emitter) extend(in *engine.Instruction, golden, mutant *term.Outcome, edited func(ir.Address) bool) *engine.Instruction {
	for range lookAhead {
		next := in.Next()
		if golden.Jumped != golden.False || mutant.Jumped != mutant.False || edited(next.PC()) || e.Golden.HandlesFaults() {
			break
		}
		inst, fault := e.Engine.Fetch(next)
		if fault != nil || inst.Flow == isa.FlowTrap || inst.Flow == isa.FlowStop {
			break
		}
		following := &engine.Instruction{Address: next.PC(), Original: inst, Replacement: []isa.Inst{inst}}
		block := e.lift(&inst, following)
		if !canApply(golden, block) || !canApply(mutant, block) {
			break
		}
		golden.Apply(block)
		mutant.Apply(block)
		in = following
	}
	return in
}

func (e *Emitter) storesDiffer(golden, mutant *term.Outcome) term.Term {
	g := e.graph
	differ := g.False
	for i := range max(len(golden.Stores), len(mutant.Stores)) {
		if i >= len(golden.Stores) || i >= len(mutant.Stores) || golden.Stores[i].Access != mutant.Stores[i].Access {
			differ = g.True
			break
		}
		ours, theirs := golden.Stores[i], mutant.Stores[i]
		changed := g.Either(g.Differ(ours.Address, theirs.Address), g.Differ(golden.Stored(ours), mutant.Stored(theirs)))
		differ = g.Either(differ, g.Either(g.Differ(ours.When, theirs.When), g.Both(ours.When, changed)))
	}
	// Leaving out a store of what memory holds already changes nothing. Adding one could fault.
	if len(golden.Stores) == len(mutant.Stores)+1 && !e.Golden.HandlesFaults() {
		skipped, rest := golden.Stores[0], *golden
		rest.Stores = golden.Stores[1:]
		return g.Either(g.Not(e.silent(skipped)), e.storesDiffer(&rest, mutant))
	}
	return differ
}

func (e *Emitter) registersDiffer(last *engine.Instruction, golden, mutant *term.Outcome, edited func(ir.Address) bool) term.Term {
	g, registers := e.graph, e.Engine.CPU.Registers
	var differing ir.SlotSet
	for slot := range golden.Written.Union(mutant.Written).All() {
		if golden.Get(slot) != mutant.Get(slot) {
			differing = differing.Union(ir.SlotsOf(slot))
		}
	}
	mayBeDead := differing.Intersect(registers.Computed()).Without(registers.Whole(registers.Stack)) // interrupts push there
	if e.Golden.HandlesFaults() {
		mayBeDead = ir.SlotSet{}
	}
	liveness := search{emitter: e, edited: edited, visited: map[visit]ir.SlotSet{}, left: searchLimit}
	liveness.after(&last.Original, last.Address, mayBeDead, nil)
	infects := g.False
	for slot := range differing.Without(mayBeDead.Without(liveness.live)).All() {
		infects = g.Either(infects, g.Differ(golden.Get(slot), mutant.Get(slot)))
	}
	return infects
}
