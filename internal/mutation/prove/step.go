package prove

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/prove/formula"
)

// A step is one side's run of one instruction.
type step struct {
	*comparison
	where  place
	vertex *vertex
	site   *site
	part   *part
	values []term.Term // of the part's operations, after the absent one

	exits []exit
	// events are what the other side must do alike, and outcomes what both get from them.
	events   []event
	outcomes *outcomes
	// lowest is the lowest place in the frame that it has accessed.
	lowest int64
}

// An exit is a way out of an instruction.
type exit struct {
	*state
	// inst is the instruction that jumps, or nil if control just goes on.
	inst *isa.Inst
	to   term.Term
}

func (c *comparison) siteFor(where place, v *vertex, s *state) *site {
	plain := c.code.site(where, ir.At(v.address, s.mode))
	edit := editAt(c.edits, where.object, v.in.Addr)
	if s.side == original || edit == nil || edit.Mode.Entered() != s.mode.Entered() {
		return plain
	}
	return lift(where.object.Arch, v.address, &plain.parts[0].inst, edit.Replacement)
}

func (t *step) run(s *state) {
	t.site, t.lowest = t.siteFor(t.where, t.vertex, s), maxOffset
	before, wasFixed := t.offsetOf(t.register(s, t.convention.Stack))
	for i := 0; i < len(t.site.parts) && s != nil; i++ {
		t.part = &t.site.parts[i]
		t.values = make([]term.Term, len(t.part.block.Ops)+1)
		if t.scene == nil && (t.part.barrier || t.part.idle && t.vertex.function != nil && t.vertex.function.volatility().elsewhere) {
			t.meetOutside(s, t.part.inst)
		}
		s = t.operations(s, 0, len(t.part.block.Ops))
	}
	t.goOn(s)
	for _, exit := range t.exits {
		after, isFixed := t.offsetOf(t.register(exit.state, t.convention.Stack))
		if wasFixed && isFixed && t.lowest < min(before, after) {
			giveUp(Unsupported) // an interrupt may write there at any time
		}
		if wasFixed && isFixed && after > before {
			exit.cells = t.replaced(exit.cells, before, after)
		}
	}
}

func (t *step) goOn(s *state) {
	if s != nil {
		s.mode = t.site.next.Mode()
		t.exits = append(t.exits, exit{s, nil, t.address(t.site.next.Address)})
	}
}

// operations runs those from one index up to another, and returns the state that is left after them.
func (t *step) operations(s *state, first, end int) *state {
	for i := first; i < end && s != nil; i++ {
		op := &t.part.block.Ops[i]
		x, y, z := t.values[op.Args[0]+1], t.values[op.Args[1]+1], t.values[op.Args[2]+1]
		switch op.Kind {
		case ir.If:
			yes, no := t.split(s, t.paths.when(x))
			s, i = t.merge(t.operations(yes, i+1, int(op.Imm)), no), int(op.Imm)
		case ir.Jump:
			s.mode = op.Target().Mode()
			t.exits, s = append(t.exits, exit{s, &t.part.inst, t.address(op.Target().Address)}), nil
		case ir.JumpIndirect:
			t.exits, s = append(t.exits, exit{s, &t.part.inst, x}), nil
		case ir.Trap:
			t.trap(s, t.part.block.Traps[op.Imm], x)
			s = nil
		case ir.Get:
			t.values[i+1] = t.getSlot(s, op)
		case ir.Load:
			t.values[i+1], s = t.load(s, ir.Access(op.Imm), x)
		case ir.Store:
			s = t.store(s, ir.Access(op.Imm), x, y)
		case ir.Call:
			t.values[i+1], s = t.callHelper(s, t.part.block.Helpers[op.Imm], x, y, z)
		default:
			t.values[i+1] = t.compute(s, op, x, y, z)
		}
	}
	return s
}

// getSlot takes state other than registers and flags for a device's, since an interrupt can change it. An
// exclusive store may thus fail at any time.
func (t *step) getSlot(s *state, op *ir.Op) term.Term {
	slot := ir.Slot(op.Imm)
	value := t.get(s, slot, op.Type)
	if t.noteUse(slot); t.scene != nil || t.computed.Has(slot) {
		return value
	}
	return t.outcomes.value(t.meetOutside(s, slot, value), slot, func() term.Term { return t.Unknown(op.Type) })
}

// compute does an operation that involves no more than the CPU.
func (c *comparison) compute(s *state, op *ir.Op, x, y, z term.Term) term.Term {
	switch slot := ir.Slot(op.Imm); {
	case op.Kind == ir.Set:
		c.noteUse(slot)
		c.set(s, slot, x)
	case op.Kind.WritesFlags():
		flags := c.FlagsOf(op.Kind, x, y, z)
		for flag := range ir.Flags(op.Imm).Slots().All() {
			s.slots[flag] = flags[flag]
		}
	case op.Kind == ir.Condition:
		return c.Condition(ir.Cond(op.Imm), func(flag ir.Slot) term.Term { return c.get(s, flag, ir.I32) })
	case op.Kind == ir.DivU || op.Kind == ir.DivS: // which a CPU can be set to fault on
		s.dividedByZero = c.Either(s.dividedByZero, c.equals(y, 0))
		fallthrough
	case op.Kind.IsPure():
		return c.Make(op.Kind, op.Type, op.Imm, x, y, z)
	case op.Kind != ir.Nop && op.Kind != ir.Begin:
		giveUp(Unsupported)
	}
	return 0
}

func (c *comparison) noteUse(slot ir.Slot) { c.usedStatus[slot/64] |= 1 << (slot % 64) }

func (t *step) callHelper(s *state, helper *ir.Helper, args ...term.Term) (term.Term, *state) {
	switch helper.Effect {
	case ir.OnAnything:
		t.abandon(s, Unsupported)
		return 0, nil
	case ir.OnStatus:
		t.floatStatus = t.floatStatus.Union(ir.SlotsOf(helper.Status))
	}
	if helper.Result == ir.Void {
		return 0, s
	}
	return t.applied(helper, args...), s
}

// applied returns what a helper gives for three arguments, which may be absent.
func (g *terms) applied(helper *ir.Helper, args ...term.Term) term.Term {
	if slices.ContainsFunc(args, func(arg term.Term) bool { return arg != 0 && g.Kind(arg) != ir.Const }) {
		return g.Result(helper, args[0], args[1], args[2])
	}
	return g.Const(helper.Result, formula.Compute(helper, g.Node(args[0]).Imm, g.Node(args[1]).Imm, g.Node(args[2]).Imm))
}

// trap leaves an instruction to the machine, which may do anything that it could do in a call.
func (t *step) trap(s *state, cause any, value term.Term) {
	inst, registers := &t.part.inst, t.convention.Registers
	toucher, declares := cause.(ir.Toucher)
	if t.scene != nil || !declares || inst.Validity != isa.Defined && inst.Flow != isa.FlowStop {
		t.abandon(s, Unsupported)
		return
	}
	reads, writes := toucher.Touches()
	lent := reads
	switch inst.Flow {
	case isa.FlowNext:
	case isa.FlowTrap:
		reads, writes = reads.Union(registers.General), writes.Union(registers.General.Without(t.convention.Saved))
		lent = registers.General.Without(t.convention.Frames).Without(ir.SlotsOf(registers.Stack))
	default: // a handler, or the code that was interrupted, sees everything
		reads = reads.Union(registers.Computed())
	}
	t.lend(s, lent)
	values := []term.Term{value}
	for slot := range t.registers(reads) {
		values = append(values, s.slots[slot])
	}
	number := t.meetOutside(s, *inst, values...)
	for slot := range t.registers(writes) {
		s.slots[slot] = t.outcomes.value(number, slot, func() term.Term { return t.anyValue(slot) })
	}
	if inst.Flow == isa.FlowNext || inst.Flow == isa.FlowTrap && !t.vertex.in.NoReturn {
		t.goOn(s)
	}
}

// An event is a meeting with the world outside the program: a device, a trap or a barrier.
type event struct {
	before *state
	// what is the instruction or the access. It is comparable.
	what   any
	values []term.Term
}

// outcomes gives both sides the same unknowns for the events of one instruction, by their number.
type outcomes struct {
	memories []*memory
	values   map[[2]int]term.Term
}

func (o *outcomes) value(event int, slot ir.Slot, create func() term.Term) term.Term {
	key := [2]int{event, int(slot)}
	if o.values == nil {
		o.values = map[[2]int]term.Term{}
	}
	if o.values[key] == 0 {
		o.values[key] = create()
	}
	return o.values[key]
}

// meetOutside records an event, and returns its number. The world may read and write all memory then, as DMA does.
func (t *step) meetOutside(s *state, what any, values ...term.Term) int {
	number := len(t.events)
	t.events = append(t.events, event{s.clone(), what, values})
	if number == len(t.outcomes.memories) {
		t.outcomes.memories = append(t.outcomes.memories, t.memories.blank())
	}
	s.memory, s.touched, s.dividedByZero = t.outcomes.memories[number], nil, t.False
	return number
}

// requireEvents demands that both sides' events of one instruction are the same.
func (c *comparison) requireEvents(ours, theirs []event) {
	for i := range max(len(ours), len(theirs)) {
		if i >= len(ours) || i >= len(theirs) || !ours[i].isLike(c, &theirs[i]) {
			for _, events := range [][]event{ours, theirs} {
				if i < len(events) {
					c.abandon(events[i].before, Volatile)
				}
			}
			continue
		}
		p := c.meet(pair{ours[i].before, theirs[i].before}, Volatile)
		for k, value := range ours[i].values {
			c.requireSame(p, value, theirs[i].values[k], Volatile)
		}
		c.requireMemory(p, Volatile)
		c.settle(p)
		c.blur(Volatile)
	}
}

func (e *event) isLike(c *comparison, other *event) bool {
	return e.what == other.what && slices.EqualFunc(e.values, other.values, func(a, b term.Term) bool { return c.Type(a) == c.Type(b) })
}
