package prove

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/prove/formula"
	"goldrun/internal/mutation/prove/sat"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// A Scene is a call that has been laid out in a machine, at the callee's first instruction. The callee is the
// edited function, or one that leads to it.
type Scene struct {
	State ir.State
	// Read gets the original's memory, and fails where there is none.
	Read func(address ir.Address, into []byte) bool
	// Locate returns the object at an address, and the address in its file.
	Locate func(address ir.Address) (*program.Object, ir.Address, bool)
	// Objects are the buffers and structures that were laid out. Neither side may stray from them.
	Objects []objfile.Range
	// Free is what may have other values.
	Free []Field
	// Result and Visible are the registers and the memory that a test can check afterwards.
	Result  []Field
	Visible []objfile.Range
}

// A Field is a number in a register or in memory.
type Field struct {
	// Slot is 0 for memory. A register holds a narrow number extended, and one of 8 bytes fills two slots.
	Slot    ir.Slot
	Address ir.Address
	Size    int
	Kind    Kind
	// Choices, unless it is empty, has all the values that it may take.
	Choices []uint64
	// Most, unless it is 0, is the highest value that it may take.
	Most uint64
}

// Kind says how a field's bits are read.
type Kind uint8

// The kinds.
const (
	Unsigned Kind = iota
	Signed
	Float
)

// searchedTurns are how often the searches follow a loop whose end depends on the input.
var searchedTurns = [...]int{3, 12}

// FindInput returns values for the free fields with which the original returns, while the mutant faults or gives
// something else that a test can check. They are extended with zeros, and are as small and round as it can make
// them. Paths that were not followed may matter too, so the caller must replay them.
func (p *Prover) FindInput(ctx context.Context, edits []mutation.Edit, scene *Scene) (values []uint64, reason Reason, err error) {
	p.code.trim()
	object, _, found := scene.Locate(scene.State.Location().PC())
	if !found || slices.ContainsFunc(edits, func(edit mutation.Edit) bool { return edit.Once != 0 }) {
		return nil, Unsupported, nil
	}
	budget := searchConflicts * p.options.Effort
	for _, turns := range searchedTurns {
		c := p.newComparison(ctx, object, edits, plan{inlines: true, turns: turns * p.options.Effort}, budget)
		reason = c.attempt(func() { values = c.findInput(scene) })
		if c.solver.Err != nil {
			return nil, Effort, c.solver.Err
		}
		hasRoom := c.work() < c.mostWork()/4
		if budget = c.solver.Budget; reason == "" || reason == Effort || !c.scene.cutLoop || !hasRoom {
			break
		}
	}
	return values, reason, nil
}

// A stage is a scene, as a search has it.
type stage struct {
	*Scene
	inputs []input
	// first has the free fields of memory.
	first cells
	// allowed says that all inputs are in range.
	allowed term.Term
	// faulted is where the mutant has faulted.
	faulted path
	cutLoop bool
	// blocks are what the call has allocated.
	blocks []objfile.Range
}

// An input is a free field. Its unknown is its value, or else the index of its choice.
type input struct {
	Field
	unknown, value term.Term
	seed           uint64
}

func (c *comparison) findInput(scene *Scene) []uint64 {
	start := c.setStage(scene)
	mutant := start.clone()
	mutant.side = mutated
	a := c.calleeInScene(nil, scene.State.Location())
	if a == nil {
		giveUp(Unsupported)
	}
	end := c.run(a, pair{start, mutant})
	if end[original] == nil {
		giveUp(cmp.Or(c.vague, Bounds))
	}
	returns, reason := c.Both(c.scene.allowed, c.paths.truth(end[original].path)), cmp.Or(c.vague, Alike)
	// A wrong result makes a better test than a crash.
	for _, shows := range []term.Term{c.outcomeDiffers(end), c.paths.truth(c.scene.faulted)} {
		goal := c.Both(returns, shows)
		switch answer, model := c.solver.Satisfy(goal, neededConflicts*c.effort); answer {
		case sat.Satisfiable:
			return c.simplest(goal, model)
		case sat.Undecided:
			reason = Effort
		}
	}
	giveUp(reason)
	return nil
}

func (c *comparison) setStage(scene *Scene) *state {
	c.scene = &stage{Scene: scene, allowed: c.True}
	s := &state{path: always, dividedByZero: c.False}
	for slot := range c.registers(ir.EverySlot) {
		switch {
		case slot <= ir.SlotV:
			s.slots[slot] = c.Word(uint32(scene.State.Flags()) >> (8 * slot) & 1)
		case c.wide.Has(slot):
			s.slots[slot] = c.Const(ir.I64, scene.State.Get64(slot))
		default:
			s.slots[slot] = c.Word(scene.State[slot])
		}
	}
	c.stack, c.library = s.slots[c.convention.Stack], c.True
	for _, field := range scene.Free {
		made := c.newInput(field)
		c.scene.inputs = append(c.scene.inputs, made)
		switch at := (extent{int64(field.Address), field.Size}); {
		case field.Slot == 0:
			c.scene.first = c.replaced(c.scene.first, at.offset, at.end(), cell{at, made.value})
		case field.Kind == Signed && field.Size < 4:
			c.setArgument(s, field.Slot, c.Make(ir.SignExtend, ir.I32, 8*uint64(field.Size), made.value))
		default:
			c.setArgument(s, field.Slot, made.value)
		}
	}
	return s
}

func (c *comparison) setArgument(s *state, slot ir.Slot, value term.Term) {
	if c.wide.Has(slot) {
		value = c.convert(ir.I64, value)
	}
	c.set(s, slot, value)
}

func (c *comparison) newInput(field Field) input {
	made := input{Field: field, unknown: c.Unknown(typeOfSize(field.Size))}
	if field.Slot == 0 {
		made.seed, _ = c.scene.number(field.Address, field.Size)
	} else {
		made.seed = c.scene.State.Get(field.Slot, typeOfSize(field.Size)) & maskOf(field.Size)
	}
	switch made.value = c.bytes(made.unknown, 0, field.Size); {
	case len(field.Choices) > 0:
		entries := make([]term.Term, len(field.Choices))
		for i, choice := range field.Choices {
			entries[i] = c.like(made.unknown, choice&maskOf(field.Size))
		}
		made.value = c.lookUp(made.unknown, entries)
		made.seed = uint64(max(slices.Index(entries, c.like(made.unknown, made.seed)), 0))
	case field.Most > 0:
		made.value = c.Binary(ir.And, made.value, c.like(made.value, 1<<bits.Len64(field.Most)-1))
		c.scene.allowed = c.Both(c.scene.allowed, c.Compare(ir.BelowOrEqual, made.value, c.like(made.value, min(field.Most, maskOf(field.Size)))))
	}
	c.solver.Seed().Set(made.unknown, made.seed)
	return made
}

// outcomeDiffers returns whether the mutant returns, and with something else that a test can check.
func (c *comparison) outcomeDiffers(end pair) term.Term {
	ours, theirs := end[original], end[mutated]
	if theirs == nil {
		return c.False
	}
	differs := c.False
	for _, field := range c.scene.Result {
		valueOf := func(s *state) term.Term { return c.bytes(c.get(s, field.Slot, typeOfSize(field.Size)), 0, field.Size) }
		differs = c.Either(differs, c.visiblyDiffer(field, valueOf(ours), valueOf(theirs)))
	}
	visible := slices.Concat(c.scene.Visible, c.scene.blocks)
	for _, at := range differences(ours.cells, theirs.cells) {
		if slices.ContainsFunc(visible, func(r objfile.Range) bool { return r.Contains(ir.Address(at.offset)) }) {
			differs = c.Either(differs, c.Differ(c.readCells(ours, at), c.readCells(theirs, at)))
		}
	}
	return c.Both(c.paths.truth(theirs.path), differs)
}

// visiblyDiffer takes all NaNs for the same.
func (c *comparison) visiblyDiffer(field Field, x, y term.Term) term.Term {
	if field.Kind != Float {
		return c.Differ(x, y)
	}
	return c.Both(c.Differ(x, y), c.Either(c.Not(c.isNaN(x)), c.Not(c.isNaN(y))))
}

func (c *comparison) isNaN(x term.Term) term.Term {
	infinity, magnitude := uint64(0x7f800000), c.Binary(ir.And, x, c.like(x, 1<<(c.Type(x).Bits()-1)-1))
	if c.Type(x) == ir.I64 {
		infinity = 0x7ff << 52
	}
	return c.Compare(ir.Above, magnitude, c.like(x, infinity))
}

func (c *comparison) valuesOf(model *formula.Model) (values []uint64) {
	values = make([]uint64, len(c.scene.inputs))
	for i, input := range c.scene.inputs {
		values[i] = model.Value(input.value)
	}
	return values
}

// calleeInScene follows any call. One into a library gets only a part of the work that is left.
func (c *comparison) calleeInScene(outer *activation, entry ir.Location) *activation {
	const deepest, libraryShare = 12, 8
	object, address, found := c.scene.Locate(entry.PC())
	if !found || outer != nil && outer.depth == deepest {
		return nil
	}
	a := c.activate(place{object, entry.PC() - address}, entry, outer)
	if a != nil && outer != nil && !a.vertices[0].isUsers() {
		a.deadline = min(a.deadline, c.work()+c.mostWork()/libraryShare)
	}
	return a
}

// isUsers reports whether an instruction has source and is not the C library's, which reads past the ends of strings.
func (v *vertex) isUsers() bool {
	if v.function == nil {
		return false
	}
	_, hasSource := v.function.Source()
	return hasSource && !isLibrary(v.function.Symbol)
}
