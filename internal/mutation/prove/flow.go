package prove

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/program"
)

// An activation is one call of a region, by both sides.
type activation struct {
	*region
	outer *activation
	depth int
	// pending has, by vertex, the states that have got there. Those are not changed until they are taken.
	pending  []pair
	returned pair
	// top is the stack pointer at its entry.
	top term.Term
	// deadline is the work after which a search drops what is left of it.
	deadline int
}

func (c *comparison) activate(where place, entry ir.Location, outer *activation) *activation {
	r := c.code.region(where, entry, c.edits)
	if r == nil || r.vertices[0].in.Mode != entry.Mode() {
		return nil
	}
	a := &activation{region: r, outer: outer, pending: make([]pair, len(r.vertices)), deadline: c.mostWork()}
	if outer != nil {
		a.depth, a.deadline = outer.depth+1, outer.deadline
	}
	return a
}

// run returns the states in which the sides return.
func (c *comparison) run(a *activation, p pair) pair {
	for s := range p.states() {
		s.mode, s.target, a.top = a.vertices[0].in.Mode, 0, c.register(s, c.convention.Stack)
	}
	a.pending[0] = p
	outer := len(c.scalars)
	c.enterFrame(a)
	c.runElements(a, a.order)
	c.scalars = c.scalars[:outer]
	return a.returned
}

func (a *activation) take(v *vertex) pair {
	p := a.pending[v.index]
	a.pending[v.index] = pair{}
	return p
}

func (c *comparison) runElements(a *activation, elements []element) {
	for i := range elements {
		if e := &elements[i]; e.loops {
			c.runLoop(a, e)
		} else {
			c.runVertex(a, e.head)
		}
	}
}

func (c *comparison) runVertex(a *activation, v *vertex) {
	p := a.take(v)
	if !p.present() {
		return
	}
	if c.steps++; c.work() > a.deadline {
		if c.scene == nil {
			giveUp(Effort)
		}
		c.blur(Effort)
		return
	}
	if c.scene == nil {
		p = c.rejoin(v, p)
	}
	var steps [2]step
	var shared outcomes
	for s := range p.states() {
		steps[s.side] = step{comparison: c, where: a.place, vertex: v, outcomes: &shared}
		steps[s.side].run(s)
	}
	c.requireEvents(steps[original].events, steps[mutated].events)
	var calls []call
	for _, exit := range slices.Concat(steps[original].exits, steps[mutated].exits) {
		calls = c.follow(a, v, exit, calls)
	}
	for i := range calls {
		c.call(a, v, &calls[i])
	}
}

// roleOf returns what a jump does: what the graph says, unless an edit has made it another kind of jump.
func roleOf(v *vertex, inst *isa.Inst) program.Role {
	switch {
	case inst == nil:
		return program.RoleJump
	case inst.Flow == v.in.Flow:
		return v.in.Role
	case inst.Flow == isa.FlowJump:
		return program.RoleJump
	case inst.Flow.Calls():
		return program.RoleCall
	case inst.Flow == isa.FlowReturn:
		return program.RoleReturn
	}
	return program.RoleUnknown
}

// follow takes a state where it goes, or adds it to the calls that the instruction makes.
func (c *comparison) follow(a *activation, v *vertex, e exit, calls []call) []call {
	role := roleOf(v, e.inst)
	pointer, fixed := c.Constant(e.to)
	at := ir.Location{Address: ir.Address(pointer)}
	switch {
	case fixed && e.inst == nil:
		c.flow(a, v, e.state, ir.At(at.PC(), e.mode))
	case fixed && (role == program.RoleJump || role == program.RoleTailCall && slices.Contains(v.successors, a.at[at.PC()])):
		c.flow(a, v, e.state, at)
	case role == program.RoleSwitch && !e.inst.Flow.Calls():
		c.dispatch(a, v, e.state, e.to)
	case role == program.RoleReturn, a.outer != nil && isMillicodeReturn(v, role):
		e.target = e.to
		c.leave(a, e.state)
	case role == program.RoleCall, role == program.RoleTailCall, role == program.RoleSwitch, role == program.RoleUnknown && c.scene != nil:
		return c.addCall(calls, role, e)
	default:
		c.abandon(e.state, Unsupported)
	}
	return calls
}

// isMillicodeReturn reports whether a routine that is a part of its caller goes back through another register than the link.
func isMillicodeReturn(v *vertex, role program.Role) bool {
	isComputed := !v.in.Direct && (role == program.RoleTailCall || role == program.RoleUnknown)
	return isComputed && v.function != nil && v.function.IsMillicode()
}

func (c *comparison) leave(a *activation, s *state) {
	s.mode = 0
	a.returned[s.side] = c.merge(a.returned[s.side], s)
}

// flow takes a state along an edge. The order of the region holds only for its own edges.
func (c *comparison) flow(a *activation, from *vertex, s *state, to ir.Location) {
	if s == nil {
		return
	}
	next := a.at[to.PC()]
	if next == nil || !slices.Contains(from.successors, next) || next.in.Mode.Entered() != to.Mode().Entered() {
		c.abandon(s, Unsupported)
		return
	}
	s.mode, s.target = to.Mode(), 0
	waiting := &a.pending[next.index][s.side]
	*waiting = c.merge(*waiting, s)
}

// dispatch takes a state to each case of a switch that it may go to.
func (c *comparison) dispatch(a *activation, v *vertex, s *state, target term.Term) {
	cases := v.cases
	locationOf := func(address ir.Address) ir.Location { return ir.At(address+a.bias, v.in.Mode.Entered()) }
	isNone := c.True
	for _, address := range cases {
		isNone = c.Both(isNone, c.Not(c.equals(target, uint64(locationOf(address).Address))))
	}
	if c.scene == nil {
		c.forbid(s.path, isNone, Unsupported)
	}
	for i, address := range cases {
		taken := s
		if i < len(cases)-1 || c.scene != nil {
			taken, s = c.split(s, c.paths.when(c.equals(target, uint64(locationOf(address).Address))))
		}
		c.flow(a, v, taken, locationOf(address))
	}
}
