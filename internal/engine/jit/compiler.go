package jit

import "goldrun/internal/ir"

// Compiler turns one block after another into code, with a Host to choose the instructions.
type Compiler struct {
	planner
	host Host
	// Hot is what normally runs. The unlikely ways out of a block are kept apart in side, and the ways
	// out to Go in Cold.
	Hot, side, Cold Buffer
	literals        []literal
	tables          *tables
	HasFloors       bool // see memory.HasFloors

	Now     ir.Value // the operation being compiled
	point   *ir.Point
	charged int  // instructions taken from the budget so far
	depth   int  // of Ifs
	aside   bool // Hot and side have changed places

	Occupants   occupants
	Locked      RegisterSet // in use by the current operation
	tenants     [ir.CPUSlots]ir.Value
	homeChanges []homeChange
	nextSpill   ir.Slot

	compared comparison
	deferred [4]ir.Value // for each flag, the deferred operation that decides it, or None
}

// compile emits a block at the given places, and reports whether the frame has room for it.
func (c *Compiler) compile(block *ir.Block, hot, side, cold int32) bool {
	c.Hot.reset(hot)
	c.side.reset(side)
	c.Cold.reset(cold)
	c.plan(block)
	for r := range c.Occupants {
		c.Occupants[r] = ir.None
	}
	for slot := range c.tenants {
		c.tenants[slot] = ir.None
	}
	c.charged, c.nextSpill, c.compared.flagWrites = 0, cellSpills, -1
	c.deferred, c.literals = noneDeferred, c.literals[:0]
	c.sequence(0, ir.Value(len(c.Ops)))
	return c.nextSpill <= cellRegisters
}

// sequence compiles a range of operations, and reports whether it ends in an exit.
func (c *Compiler) sequence(from, to ir.Value) (exits bool) {
	for v := from; v < to; v++ {
		op, n := &c.Ops[v], &c.Nodes[v]
		if op.Kind <= ir.Const {
			continue
		}
		c.Now, c.Locked = v, 0
		switch op.Kind {
		case ir.Begin:
			c.begin(op, n)
		case ir.Set:
			if source := op.Args[0]; c.Nodes[source].movedTo == v {
				c.compute(source)
			} else if n.movedTo == 0 && !n.isDead {
				c.set(ir.Slot(op.Imm), source)
			}
		case ir.FlagsAdd, ir.FlagsSub, ir.FlagsAddCarry, ir.FlagsResult, ir.SetFlag:
			c.writeFlags(op, n)
		case ir.Load:
			c.load(op, n)
		case ir.Store:
			c.host.Store(op, n)
		case ir.If:
			c.conditional(op)
			v = ir.Value(op.Imm)
		case ir.Call:
			c.callHelper(op)
		case ir.Jump:
			c.settleUp()
			c.jumpTo(Always, op.Target())
			return true
		case ir.JumpIndirect:
			c.settleUp()
			c.host.JumpIndirect(op.Args[0])
			return true
		case ir.Trap:
			c.trap(op)
			return true
		default:
			if n.movedTo == 0 && (n.LastUse != 0 || n.Destination != 0) {
				c.compute(v)
			}
		}
	}
	return false
}

func (c *Compiler) compute(v ir.Value) {
	switch op := &c.Ops[v]; op.Kind {
	case ir.Get:
		c.get(v, ir.Slot(op.Imm))
	case ir.Convert:
		c.convert(v)
	default:
		c.host.Compute(v)
	}
}

func (c *Compiler) begin(op *ir.Op, n *Node) {
	c.point = &c.Block.Points[op.Imm]
	if n.charge != 0 {
		c.charged += int(n.charge)
		c.host.AddToBudget(-n.charge)
		s := c.restart(siteBudget)
		// Parts before this one are empty now, but may not be for the next translation.
		if s.entry.Part = 0; c.point.Finished == 0 {
			s.entry = c.Block.Entry
		}
		s.index = int32(c.point.Finished)
		s.inTrace = c.Block.Trace
		c.leaveBy(c.exit(s), ir.Less)
	}
}

// conditional compiles an If and its body. After it, values are where they were before the body.
func (c *Compiler) conditional(op *ir.Op) {
	from, to := c.Now+1, ir.Value(op.Imm)
	passes := c.Test(op.Args[0])
	if jump := c.loneJump(from, to); jump != nil && c.isSettled() {
		c.jumpTo(passes, jump.Target())
		return
	}
	last := c.Ops[to-1].Kind
	if !last.IsExit() {
		c.Locked = 0
		c.vacateWrittenSlots(from, to)
	}
	occupants, changes, deferred := c.Occupants, len(c.homeChanges), c.deferred
	compared, comparedIsFresh := c.compared, c.compared.flagWrites == c.Hot.FlagWrites

	c.depth++
	exits := true
	if !c.aside && (last == ir.Trap || last.IsExit() && c.Block.Trace) {
		c.host.Jump(passes, c.side.Here())
		c.swapWithSide()
		c.sequence(from, to)
		c.swapWithSide()
	} else {
		skip := c.host.Jump(passes.Not(), c.Hot.Here())
		if exits = c.sequence(from, to); !exits {
			c.refill(&occupants, to)
			comparedIsFresh = comparedIsFresh && c.compared == compared && compared.flagWrites == c.Hot.FlagWrites
		}
		c.host.Land(skip)
	}
	c.depth--

	for ; len(c.homeChanges) > changes; c.homeChanges = c.homeChanges[:len(c.homeChanges)-1] {
		change := c.homeChanges[len(c.homeChanges)-1]
		c.moveHome(change.value, change.old)
	}
	for s, v := range &occupants {
		if !exits && !c.Outlives(v, to) {
			v = ir.None
		}
		if c.Occupants[s] != v {
			c.place(seat(s), v)
		}
	}
	if c.deferred, c.compared.flagWrites = deferred, -1; comparedIsFresh {
		c.compared = comparison{compared.x, compared.y, c.Hot.FlagWrites}
	}
}

func (c *Compiler) swapWithSide() {
	c.side.FlagWrites = c.Hot.FlagWrites
	c.Hot, c.side, c.aside = c.side, c.Hot, !c.aside
}

// unspent returns the instructions that have been charged and that a jump from here skips.
func (c *Compiler) unspent() int32 { return int32(c.charged - c.point.Finished - 1) }

func (c *Compiler) isSettled() bool { return c.unspent() == 0 && c.deferred == noneDeferred }

// settleUp leaves the budget and the flags as the next block expects them.
func (c *Compiler) settleUp() {
	if refund := c.unspent(); refund != 0 {
		c.host.AddToBudget(refund)
	}
	c.storeDeferredFlags()
}

// loneJump returns the Jump that is all that a range does, or nil.
func (c *Compiler) loneJump(from, to ir.Value) *ir.Op {
	for c.Ops[from].Kind <= ir.Const {
		from++
	}
	if from < to && c.Ops[from].Kind == ir.Jump {
		return &c.Ops[from]
	}
	return nil
}

// vacateWrittenSlots moves out of harm's way the values that outlive a range.
func (c *Compiler) vacateWrittenSlots(from, to ir.Value) {
	for index := from; index < to; index++ {
		switch op := &c.Ops[index]; op.Kind {
		case ir.Set:
			for slot := range c.Ops[op.Args[0]].Type.Slots() {
				c.vacateIfOutlived(ir.Slot(op.Imm)+slot, to)
			}
		case ir.Call:
			c.vacateForHelper(c.Block.Helpers[op.Imm], to)
		}
	}
}

// vacateIfOutlived is vacateSlot, but leaves alone a value that is not needed after the operation.
func (c *Compiler) vacateIfOutlived(slot ir.Slot, operation ir.Value) {
	r := c.Frame.registerOf(slot)
	if r == NoRegister {
		c.vacateSlot(slot, operation)
		return
	}
	for _, s := range [...]seat{seat(r), lowSeat(r)} {
		if c.Outlives(c.Occupants[s], operation) {
			c.vacateSeat(s, operation)
		}
	}
}

func (c *Compiler) vacateForHelper(helper *ir.Helper, operation ir.Value) {
	switch helper.Effect {
	case ir.OnStatus:
		c.vacateIfOutlived(helper.Status, operation)
	case ir.OnAnything:
		for slot := ir.FirstGuestSlot; slot < ir.CPUSlots; slot++ {
			c.vacateIfOutlived(slot, operation)
		}
	}
}

// refill puts values back in the registers that they had.
func (c *Compiler) refill(wanted *occupants, end ir.Value) {
	var lost RegisterSet
	for r, v := range wanted[:maxRegisters] {
		if c.Occupants[r] != v && c.Outlives(v, end) {
			lost |= 1 << r
			if n := &c.Nodes[v]; n.Home == 0 && !c.IsConstant(v) {
				c.spill(v, n.Registers.First())
			}
		}
	}
	for r := range lost.All {
		c.Bind(r, ir.None)
	}
	for r := range lost.All {
		c.CopyTo(r, wanted[r])
	}
}
