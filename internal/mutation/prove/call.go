package prove

import (
	"maps"
	"regexp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation"
	"goldrun/internal/program"
)

// A call is made by one side or by both, at one instruction.
type call struct {
	role    program.Role
	states  pair
	targets [2]term.Term
}

// The limits of following calls in a proof.
const (
	deepestCall    = 4
	largestInlined = 600
)

// addCall joins the mutant's call to the original's if they may be the same.
func (c *comparison) addCall(calls []call, role program.Role, e exit) []call {
	if n := c.Node(e.to); n.Kind == ir.Select && c.scene != nil {
		yes, no := c.split(e.state, c.paths.when(n.Args[0]))
		for i, s := range []*state{yes, no} {
			if s != nil {
				calls = c.addCall(calls, role, exit{s, e.inst, n.Args[1+i]})
			}
		}
		return calls
	}
	index := slices.IndexFunc(calls, func(other call) bool {
		theirs := other.targets[1-e.side]
		mayBeSame := theirs == e.to || c.Kind(theirs) != ir.Const && c.Kind(e.to) != ir.Const
		return other.role == role && other.states[e.side] == nil && mayBeSame
	})
	if index < 0 {
		index, calls = len(calls), append(calls, call{role: role})
	}
	calls[index].states[e.side], calls[index].targets[e.side] = e.state, e.to
	return calls
}

func (k *call) target() term.Term {
	if k.states[original] != nil {
		return k.targets[original]
	}
	return k.targets[mutated]
}

func (c *comparison) call(a *activation, v *vertex, k *call) {
	var after pair
	if r, isRoutine := c.routineOf(a, v, k); isRoutine {
		after = c.callRoutine(r, k.states)
	} else if callee := c.calleeOf(a, v, k); callee != nil {
		after = c.inline(callee, k)
	} else if c.scene == nil {
		after = c.callUnseen(a, v, k)
	} else {
		c.blur(Call)
	}
	for s := range after.states() {
		switch k.role {
		case program.RoleSwitch:
			c.dispatch(a, v, s, s.target)
		case program.RoleCall:
			c.resume(a, v, s)
		default:
			c.leave(a, s)
		}
	}
}

func (c *comparison) resume(a *activation, v *vertex, s *state) {
	next := ir.At(v.address+ir.Address(v.in.Size), v.in.Mode.Entered())
	back, astray := c.split(s, c.paths.when(c.equals(s.target, uint64(next.Address))))
	c.abandon(astray, Unsupported)
	c.flow(a, v, back, next)
}

// routineOf knows a routine by any of its names, unless it is edited.
func (c *comparison) routineOf(a *activation, v *vertex, k *call) (routine, bool) {
	pointer, fixed := c.Constant(k.target())
	if !fixed || c.word != ir.I32 || v.function == nil {
		return routine{}, false
	}
	address := ir.Address(pointer)&^1 - a.bias
	names := []string{a.object.CalleeName(address)}
	if f := a.object.FunctionAt(address); f != nil && f.Start == address {
		if slices.ContainsFunc(c.edits, func(edit mutation.Edit) bool { return f.Contains(edit.Address) }) {
			return routine{}, false
		}
		names = append(names, f.Aliases...)
	}
	for _, name := range names {
		if r, known := routines()[name]; known {
			return r, true
		}
	}
	return routine{}, false
}

// calleeOf returns the code of a call that is to be followed, or nil.
func (c *comparison) calleeOf(a *activation, v *vertex, k *call) *activation {
	pointer, fixed := c.Constant(k.target())
	entry := ir.Location{Address: ir.Address(pointer)}
	switch {
	case !fixed:
		return nil
	case c.scene != nil:
		return c.calleeInScene(a, entry)
	}
	f := a.object.FunctionAt(entry.PC())
	if f == nil {
		return nil
	}
	if k.role == program.RoleSwitch || !a.object.FollowsConvention(entry.PC()) {
		callee := c.activate(a.place, entry, a)
		if callee == nil || a.depth > 2*deepestCall {
			giveUp(Unsupported)
		}
		return callee
	}
	for outer := a; outer != nil; outer = outer.outer {
		if outer.vertices[0].address == entry.PC() {
			return nil
		}
	}
	if a.depth >= deepestCall || v.in.Handler != 0 || v.in.NoReturn || !c.isWorthInlining(f) {
		return nil
	}
	if c.couldInline = true; !c.inlines {
		return nil
	}
	return c.activate(a.place, entry, a)
}

// isWorthInlining is false for a function whose accesses would all have to be met alike in any case.
func (c *comparison) isWorthInlining(f *program.Function) bool {
	if f.End-f.Start > 4*largestInlined || returnsTwice.MatchString(f.Symbol) {
		return false
	}
	_, hasSource := f.Source()
	return hasSource && !isLibrary(f.Symbol) || arithmeticRoutine.MatchString(f.Symbol)
}

var (
	returnsTwice      = regexp.MustCompile(`setjmp|vfork|getcontext|swapcontext`)
	arithmeticRoutine = regexp.MustCompile(`^(__aeabi_([cdfhilu][a-z0-9]*)|__[a-z]+[sdt][if][23]?|l{0,2}abs|fabsf?|fm(in|ax)f?)$`)
)

func (c *comparison) inline(callee *activation, k *call) pair {
	before := k.states.clone()
	after := c.run(callee, k.states)
	entry := callee.vertices[0]
	if k.role == program.RoleSwitch || callee.isEdited(c.edits) || !callee.object.FollowsConvention(entry.in.Addr) {
		return after
	}
	// Code that is not edited keeps the convention, even where its saved registers were lost sight of.
	kept := c.convention.Saved.Intersect(c.convention.Computed())
	for s := range after.states() {
		for slot := range c.registers(kept) {
			s.slots[slot] = before[s.side].slots[slot]
		}
		s.target = c.register(before[s.side], c.convention.Link)
	}
	return after
}

// callUnseen demands that both sides make a call alike, and gives them the same unknown outcome.
func (c *comparison) callUnseen(a *activation, v *vertex, k *call) pair {
	p := c.meet(k.states, Call)
	if !p.present() {
		return p
	}
	if v.function == nil || !v.in.Calls() || returnsTwice.MatchString(v.function.graph.CalleeOf(v.in)) {
		giveUp(Unsupported)
	}
	c.requireSame(p, k.targets[original], k.targets[mutated], Call)
	contract := c.contractOf(a, v, k.targets[original])
	c.requireSlots(p, contract.reads.Union(c.alwaysRead()), Call)
	c.lend(p[original], contract.reads)
	if contract.usesStack {
		c.passStack(a, v, p, k.role == program.RoleTailCall)
	}
	if !contract.pure {
		c.requireMemory(p, Call)
		c.settle(p)
		p[original].memory = c.memories.blank()
		p[mutated].memory = p[original].memory
	}
	c.blur(Call)
	for s := range p.states() {
		s.target = c.register(s, c.convention.Link)
	}
	c.clobber(v, p, contract)
	if v.in.Handler != 0 {
		throws := c.paths.when(c.Unknown(ir.I32))
		for s := range p.states() {
			var thrown *state
			thrown, p[s.side] = c.split(s, throws)
			c.flow(a, v, thrown, ir.At(v.in.Handler, v.in.Mode.Entered()))
		}
	}
	if v.in.NoReturn {
		return pair{}
	}
	return p
}

// alwaysRead returns what any callee may use, beside its arguments.
func (c *comparison) alwaysRead() ir.SlotSet {
	registers := slices.AppendSeq([]ir.Slot{c.convention.Stack, c.convention.Link}, maps.Values(c.convention.Anchors))
	return ir.EverySlot.Without(c.convention.Computed()).Union(c.convention.Whole(registers...))
}

// passStack lets a callee have any part of its caller's frame as arguments.
func (c *comparison) passStack(a *activation, v *vertex, p pair, isTail bool) {
	bottom, isFixed := c.offsetOf(c.register(p[original], c.convention.Stack))
	top, hasTop := c.offsetOf(a.top)
	if !isFixed || !hasTop {
		c.expose()
	}
	end := top
	if isTail {
		end = maxOffset
	}
	c.requireCells(p, bottom, end, Call)
	for _, held := range p[original].cells {
		// A cell that the function reads is its own. The others the callee may overwrite.
		if held.offset < bottom || held.offset >= end || !isTail && v.function.loadsFrame(held.offset-top, held.size) {
			continue
		}
		if c.originOf(held.value)&fromFrame != 0 && (!isTail || a.outer == nil) {
			c.expose()
		}
		if value := c.Unknown(typeOfSize(held.size)); !isTail {
			c.writeCells(p[original], held.extent, value)
			c.writeCells(p[mutated], held.extent, value)
		}
	}
}

func (f *function) loadsFrame(offset int64, size int) bool {
	return slices.ContainsFunc(f.frameLoads(), func(loaded int64) bool { return offset <= loaded && loaded < offset+int64(size) })
}

// clobber gives unknown values to the registers that a call need not keep.
func (c *comparison) clobber(v *vertex, p pair, contract contract) {
	kept := v.function.graph.MayKeep(v.in).Without(contract.results)
	for slot := range c.registers(c.convention.Clobbered()) {
		ours, theirs := p[original].slots[slot], p[mutated].slots[slot]
		value := c.anyValue(slot)
		p[original].slots[slot], p[mutated].slots[slot] = value, value
		if !kept.Has(slot) {
			continue
		}
		// gcc leaves values in scratch registers that it knows the callee not to touch.
		if ours != theirs {
			p[mutated].slots[slot] = c.anyValue(slot)
		}
		if v.in.LiveOut.Has(slot) && (c.originOf(ours)|c.originOf(theirs))&fromFrame != 0 {
			c.expose()
		}
	}
	c.describe(p[original].slots[c.convention.Results[0]], contract.result)
}
