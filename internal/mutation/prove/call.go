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
	for s := range c.enter(a, v, k).states() {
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

// namesOf returns all those of a callee, unless it is edited or unknown.
func (c *comparison) namesOf(a *activation, k *call) []string {
	pointer, fixed := c.Constant(k.target())
	where := a.place
	if !fixed {
		return nil
	} else if c.scene != nil {
		object, address, found := c.scene.Locate(ir.Address(pointer))
		if where = (place{object, ir.Address(pointer) - address}); !found {
			return nil
		}
	}
	address := ir.Address(pointer)&^1 - where.bias
	names := []string{where.object.CalleeName(address)}
	if f := where.object.FunctionAt(address); f != nil && f.Start == address {
		if slices.ContainsFunc(c.edits, func(edit mutation.Edit) bool { return f.Contains(edit.Address) }) {
			return nil
		}
		names = append(names, f.Aliases...)
	}
	return names
}

// enter returns the states after a call.
func (c *comparison) enter(a *activation, v *vertex, k *call) pair {
	if c.watcher != nil {
		c.watcher.noteCall(c, k)
	}
	names := c.namesOf(a, k)
	for _, name := range names {
		if r, known := routines()[name]; known && c.word == ir.I32 {
			return c.callRoutine(r, k.states)
		}
		if run := library[name]; run != nil && c.scene != nil {
			return c.callLibrary(a, v, k.states, run)
		}
	}
	if callee := c.calleeOf(a, v, k); callee != nil {
		return c.inline(callee, k)
	}
	if c.scene != nil {
		c.blur(Call)
		return pair{}
	}
	idle := c.idleCalls(k, names)
	after := c.callUnseen(a, v, k, names)
	return pair{c.merge(idle[original], after[original]), c.merge(idle[mutated], after[mutated])}
}

// idleCalls takes out of a call the states in which the C standard has it do nothing, if only one side makes it then.
func (c *comparison) idleCalls(k *call, names []string) (idle pair) {
	paths := pathsOf(k.states)
	for _, name := range names {
		zero, known := map[string]int{"free": 0, "memcpy": 2, "memmove": 2, "memset": 2}[name]
		if !known || paths[original] == paths[mutated] {
			continue
		}
		for s := range k.states.states() {
			s.target = c.register(s, c.convention.Link)
			idle[s.side], k.states[s.side] = c.split(s, c.paths.when(c.equals(c.register(s, c.convention.Arguments[zero]), 0)))
		}
		break
	}
	return idle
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
	if k.role == program.RoleSwitch || !a.object.FollowsConvention(entry.PC()) || slices.Contains(c.followed, f) {
		callee := c.activate(a.place, entry, a)
		if callee == nil || a.depth > 2*deepestCall || v.in.Handler != 0 {
			giveUp(Unsupported)
		}
		return callee
	}
	if a.depth >= deepestCall || v.in.Handler != 0 || v.in.NoReturn || !c.mayInline(f) {
		return nil
	}
	// A call that one side alone makes may do nothing then, as many functions do for a null pointer.
	paths := pathsOf(k.states)
	if c.inlinesUneven && a.depth == 0 && !c.isImpossible(c.paths.xor(paths[original], paths[mutated]), c.True) {
		return c.activate(a.place, entry, a)
	}
	for outer := a; outer != nil; outer = outer.outer {
		if outer.vertices[0].address == entry.PC() {
			return nil
		}
	}
	if c.couldInline = true; !c.inlines {
		return nil
	}
	return c.activate(a.place, entry, a)
}

func (c *comparison) mayInline(f *program.Function) bool {
	if f.End-f.Start > 4*largestInlined || returnsTwice.MatchString(f.Symbol) {
		return false
	}
	declared, _ := f.Source()
	symbol, _ := f.Object.SymbolAt(f.Start)
	return c.isOwn(declared.File, symbol.Binding) || arithmeticRoutine.MatchString(f.Symbol)
}

var (
	returnsTwice      = regexp.MustCompile(`setjmp|vfork|getcontext|swapcontext`)
	arithmeticRoutine = regexp.MustCompile(`^(__aeabi_([cdfhilu][a-z0-9]*)|__[a-z]+[sdt][if][23]?|l{0,2}abs|fabsf?|fm(in|ax)f?)$`)
)

func (c *comparison) inline(callee *activation, k *call) pair {
	before := k.states.clone()
	after := c.run(callee, k.states)
	entry := callee.vertices[0]
	if k.role == program.RoleSwitch || !callee.object.FollowsConvention(entry.in.Addr) {
		return after
	}
	// The original keeps the convention, even where its saved registers were lost sight of. The mutant must show that it does.
	kept := c.convention.Saved.Intersect(c.convention.Computed())
	if isEdited := callee.isEdited(c.edits); isEdited && c.scene != nil {
		return after
	} else if isEdited {
		if after = c.meet(after, Call); after.present() {
			c.requireSlots(after, kept, Call)
			c.requireSame(after, after[original].target, after[mutated].target, Call)
		}
	}
	for s := range after.states() {
		for slot := range c.registers(kept) {
			s.slots[slot] = before[s.side].slots[slot]
		}
		s.target = c.register(before[s.side], c.convention.Link)
	}
	return after
}

// callUnseen demands that both sides make a call alike, and gives them the same unknown outcome.
func (c *comparison) callUnseen(a *activation, v *vertex, k *call, names []string) pair {
	p := c.meet(k.states, Call)
	if !p.present() {
		return p
	}
	if v.function == nil || !v.in.Calls() || slices.ContainsFunc(names, returnsTwice.MatchString) {
		giveUp(Unsupported)
	}
	c.requireSame(p, k.targets[original], k.targets[mutated], Call)
	contract := c.contractOf(a, v, k.targets[original], names)
	c.requireSlots(p, contract.reads.Union(c.alwaysRead()), Call)
	c.lend(p[original], contract.reads)
	if contract.usesStack {
		c.passStack(a, v, p, k.role == program.RoleTailCall)
	}
	if !contract.pure {
		c.requireMemory(p, Call)
		c.settle(p)
	}
	if !contract.pure && !contract.onlyReads {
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
		c.exposeAll()
	}
	end := top
	if isTail {
		end = maxOffset
	}
	c.requireCells(p, bottom, end, Call)
	for _, held := range p[original].cells {
		// A cell that the function reads is its own. The others the callee may overwrite.
		if held.offset < bottom || held.offset >= end || c.inScalar(held.extent) || !isTail && v.function.loadsFrame(held.offset-top, held.size) {
			continue
		}
		c.expose(held.value)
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
		if v.in.LiveOut.Has(slot) {
			c.expose(ours, theirs)
		}
	}
	c.describe(p[original].slots[c.convention.Results[0]], contract.result)
}
