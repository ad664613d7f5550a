package arm64

import (
	"goldrun/internal/engine/jit"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

const loadsEntry = 3<<30 | loads // of a table of limits or of floors

// check emits the test that an access needs, if any, and returns the register of its base, if any.
func (c *compiler) check(n *jit.Node) (base register) {
	if base = jit.NoRegister; n.Base != ir.None {
		base = c.InRegister(n.Base)
	}
	if n.Check == 0 {
		return base
	}
	k, limits := &c.Checks[n.Check-1], readLimits
	if k.Writes {
		limits = writeLimits
	}
	s := c.AccessExit(k, n.Base)
	if n.Base == ir.None {
		c.checkConstant(k, limits, s.Stub)
	} else {
		c.checkRange(k, limits, base, s.Stub)
	}
	s.Resume = c.Here()
	return base
}

func (c *compiler) checkConstant(k *jit.Check, limits register, stub int32) {
	if k.AlignedAt&int64(k.Alignment) != 0 {
		c.jump(jit.Always, stub)
		return
	}
	compareWithEntry := func(address, tableDistance int64) {
		c.loadNumber(helper, uint64(tableDistance+k.Low>>memory.PageBits*8))
		c.accessIndexed(loadsEntry, helper, limits, helper, false)
		c.loadNumber(scratch, uint64(address))
		c.compare(wide, scratch, helper)
	}
	if c.HasFloors {
		compareWithEntry(k.Low, native.FloorsDistance)
		c.jump(ir.Below, stub)
	}
	compareWithEntry(max(k.High-4, 0), 0)
	c.jump(ir.AboveOrEqual, stub)
}

func (c *compiler) checkRange(k *jit.Check, limits, base register, stub int32) {
	low, high := k.Low-k.Origin, k.High-k.Origin
	if k.Alignment != 0 {
		c.testAlignment(c.plus(wide, base, (k.AlignedAt-k.Origin)&int64(k.Alignment)), k.Alignment)
		c.jump(ir.NotEqual, stub)
	}
	if c.HasFloors {
		c.loadFloor(limits, base, low)
		c.compare(wide, c.plus(wide, base, low), helper)
		c.jump(ir.Less, stub)
	}
	c.loadLimit(limits, base, low)
	if k.IsWithinPage() && !c.HasFloors && c.Frame.Word == ir.I32 {
		c.branch(opJumpIfZero|opcode(helper), stub)
		return
	}
	last := base
	if high < -jit.BaseReach || high > 4 {
		last = c.plus(sizeOfType(c.Frame.Word), base, high-4)
	}
	c.compare(wide, last, helper)
	c.jump(ir.AboveOrEqual, stub)
}

func (c *compiler) testAlignment(address register, mask uint8) {
	c.FlagWrites++
	c.logicalNumber(opTest, ir.I32, zero, address, uint64(mask))
}

// plus returns a register that holds a sum: the base itself, or scratch.
func (c *compiler) plus(size opcode, base register, offset int64) register {
	if offset == 0 {
		return base
	}
	c.addNumber(size, scratch, base, offset)
	return scratch
}

// pageOf puts a page number in scratch. One outside a 32-bit space finds a limit of 0, and one outside
// a 64-bit space finds some limit, which the address is above.
func (c *compiler) pageOf(base register, offset int64) {
	if address := c.plus(wide, base, offset); c.Frame.Word == ir.I64 {
		c.field(opUnsignedField, ir.I64, scratch, address, memory.PageBits, ir.AddressBits-1)
	} else {
		c.shift(ir.Sar, ir.I64, scratch, address, memory.PageBits)
	}
}

// loadLimit puts in helper the limit for an address, and loadFloor its floor.
func (c *compiler) loadLimit(limits, base register, offset int64) {
	c.pageOf(base, offset)
	c.accessIndexed(loadsEntry, helper, limits, scratch, true)
}

func (c *compiler) loadFloor(limits, base register, offset int64) {
	c.loadNumber(helper, -native.FloorsDistance)
	c.op(opSub|wide, helper, limits, helper)
	c.loadLimit(helper, base, offset)
}

// inWindow emits an access that has been checked. Its registers must have been fetched.
func (c *compiler) inWindow(t transfer, r register, op *ir.Op, n *jit.Node, base register) {
	switch {
	case n.Base == ir.None:
		c.loadNumber(scratch, c.Ops[op.Args[0]].Imm)
		c.accessIndexed(t, r, arenaBase, scratch, false)
	case n.Offset == 0:
		c.accessIndexed(t, r, arenaBase, base, false)
	default:
		c.op(opAdd|wide, scratch, arenaBase, base)
		c.access(t, r, scratch, int64(n.Offset))
	}
}

func loading(access ir.Access) transfer {
	if access&ir.Signed != 0 && access.Size() < 4 {
		return transferOf(access.Size()) | loadsSigned
	}
	return transferOf(access.Size()) | loads
}

func (c *compiler) Load(op *ir.Op, n *jit.Node, needed bool) {
	base, access := c.check(n), ir.Access(op.Imm)
	if !needed {
		return
	}
	var r register
	if access.Size() >= 4 && n.IsFloat && c.Frame.Pinned[n.Destination] == jit.NoRegister {
		r = c.Allocate(vectors)
	} else {
		r = c.Target(c.Now, n.Base)
	}
	c.inWindow(loading(access), r, op, n, base)
	c.Define(c.Now, r)
}

func (c *compiler) Store(op *ir.Op, n *jit.Node) {
	base, size, v := c.check(n), ir.Access(op.Imm).Size(), op.Args[1]
	var r register
	if held := c.Nodes[v].Registers; held != 0 && size >= 4 {
		r = held.First()
	} else {
		r = c.source(v)
	}
	c.inWindow(transferOf(size), r, op, n, base)
}

// testReadable leaves the flags at Below for yes. It errs towards no for the first bytes of the address
// space, and for its last page.
func (c *compiler) testReadable(access ir.Access, base register) {
	var refusals []int32
	if access&ir.Aligned != 0 && access.Size() > 1 {
		c.logicalNumber(opAnd, ir.I32, scratch, base, uint64(min(access.Size(), 4)-1))
		c.compareWithNumber(0, scratch, 1)
		refusals = append(refusals, c.jump(ir.AboveOrEqual, c.Here()))
	}
	if c.HasFloors {
		c.loadFloor(readLimits, base, 0)
		c.compare(wide, helper, base)
		refusals = append(refusals, c.jump(ir.Above, c.Here()))
	}
	c.loadLimit(readLimits, base, 0)
	c.compare(wide, c.plus(sizeOfType(c.Frame.Word), base, int64(access.Size())-4), helper)
	for _, end := range refusals {
		c.Land(end)
	}
}

// peek reads at address 0 in place of one that is not readable, whose page may not be committed.
func (c *compiler) peek(v ir.Value, access ir.Access, address ir.Value) {
	c.unary(v, address, func(r, base register) {
		c.testReadable(access, base)
		c.op(opSelect|wide|when(ir.Below), scratch, base, zero)
		c.accessIndexed(loading(access), r, arenaBase, scratch, false)
	})
}
