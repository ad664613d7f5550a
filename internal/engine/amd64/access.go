package amd64

import (
	"math"

	"goldrun/internal/engine/jit"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// limitShift scales a page number to its entry in a table of limits.
const limitShift = 3

// guestAddress emits the check that an access needs, if any, and returns its place in the window.
func (c *compiler) guestAddress(op *ir.Op, n *jit.Node) operand {
	if n.Base == ir.None {
		if n.Check != 0 {
			c.checkConstant(&c.Checks[n.Check-1])
		}
		address := c.Ops[op.Args[0]].Imm
		if address <= math.MaxInt32 {
			return at(arenaBase, int32(address))
		}
		r := c.Allocate(c.Frame.Temporaries)
		c.loadNumber(r, address)
		return indexed(arenaBase, r, 0, 0)
	}
	base := c.InRegister(n.Base)
	if n.Check != 0 {
		c.checkRange(&c.Checks[n.Check-1], n.Base, base)
	}
	return indexed(arenaBase, base, 0, n.Offset)
}

func limitsFor(k *jit.Check) int32 {
	if k.Writes {
		return native.WriteLimitsOffset
	}
	return native.ReadLimitsOffset
}

func (c *compiler) checkConstant(k *jit.Check) {
	s := c.AccessExit(k, ir.None)
	// Only the low half of the limit is compared.
	if k.AlignedAt&int64(k.Alignment) != 0 || k.Low>>32 != k.High>>32 {
		s.Resume = c.jump(always, s.Stub)
		return
	}
	limit := limitsFor(k) + 8*int32(k.Low>>memory.PageBits)
	if c.HasFloors {
		c.alu(aluCompare, 0, at(arenaBase, limit+native.FloorsDistance), immediate(int32(k.Low)))
		c.jump(ifAbove, s.Stub)
	}
	c.alu(aluCompare, 0, at(arenaBase, limit), immediate(int32(max(k.High-4, k.Low>>32<<32))))
	s.Resume = c.jump(ifBelowOrEqual, s.Stub)
}

func (c *compiler) checkRange(k *jit.Check, baseValue ir.Value, base register) {
	low, high := int32(k.Low-k.Origin), int32(k.High-k.Origin)

	// last is compared with the limit. The page number of a 32-bit address is below a limit that is not 0.
	last, size := scratch, c.wordSize
	switch {
	case k.IsWithinPage() && !c.HasFloors && size != wide:
	case -jit.BaseReach <= high && high <= 4:
		last = base
	default:
		last = c.Allocate(c.Frame.Temporaries)
		c.Locked &^= 1 << last
		c.op(opLea|size, last, at(base, high-4))
	}
	s := c.AccessExit(k, baseValue)
	if k.Alignment != 0 {
		address := base
		if offset := int32(k.AlignedAt-k.Origin) & int32(k.Alignment); offset != 0 {
			address = scratch
			c.op(opLea, scratch, at(base, offset))
		}
		c.op(opUnary8, unaryTest, direct(address))
		c.bytes(k.Alignment)
		c.jump(ifNotEqual, s.Stub)
	}
	c.pageOf(base, low)
	c.alu(aluCompare, size, direct(last), indexed(arenaBase, scratch, limitShift, limitsFor(k)))
	s.Resume = c.jump(ifAboveOrEqual, s.Stub)
	if c.HasFloors {
		c.load(0, scratch, indexed(arenaBase, scratch, limitShift, limitsFor(k)+native.FloorsDistance))
		if low != 0 {
			c.op(opLea|wide, scratch, at(scratch, -low))
		}
		c.alu(aluCompare, wide, direct(base), direct(scratch))
		s.Resume = c.jump(ifLess, s.Stub)
	}
}

// pageOf puts a page number in scratch. One outside a 32-bit space finds a limit of 0, and one outside
// a 64-bit space finds some limit, which the address is above.
func (c *compiler) pageOf(base register, offset int32) {
	const pageMask, rorx = 1<<(ir.AddressBits-memory.PageBits) - 1, map0F3A | vexF2 | vexWide | 0xf0
	switch {
	case c.Frame.Word == ir.I64 && offset == 0 && c.features.BMI2:
		c.avx(rorx, scratch, noSource, base)
		c.bytes(memory.PageBits)
		c.alu(aluAnd, 0, direct(scratch), immediate(pageMask))
	case c.Frame.Word == ir.I64:
		c.op(opLea|wide, scratch, at(base, offset))
		c.shift(shiftRight, wide, scratch, memory.PageBits)
		c.alu(aluAnd, 0, direct(scratch), immediate(pageMask))
	case offset == 0:
		c.load(0, scratch, direct(base))
		c.shift(shiftRight, 0, scratch, memory.PageBits)
	default:
		c.op(opLea|wide, scratch, at(base, offset))
		c.shift(shiftRightSigned, wide, scratch, memory.PageBits)
	}
}

// peek reads at address 0 in place of one that is not readable, whose page may not be committed.
func (c *compiler) peek(v ir.Value, access ir.Access, address ir.Value) {
	base := c.InRegister(address)
	chosen := c.testReadable(access, base)
	c.loadNumber(chosen, 0)
	c.op(opMoveIf|opcode(ifBelow)|wide, chosen, direct(base))
	c.Locked = 1 << chosen
	c.readInto(v, access, indexed(arenaBase, chosen, 0, 0), address)
}

func (c *compiler) Load(op *ir.Op, n *jit.Node, needed bool) {
	source := c.guestAddress(op, n)
	if needed {
		c.readInto(c.Now, ir.Access(op.Imm), source, n.Base)
	}
}

func (c *compiler) readInto(v ir.Value, access ir.Access, source operand, reusable ir.Value) {
	size, n := access.Size(), &c.Nodes[v]
	if size >= 4 && n.IsFloat && c.Frame.Pinned[n.Destination] == noRegister {
		r := c.Allocate(vectors)
		c.load(c.sizeOf(v), r, source)
		c.Define(v, r)
		return
	}
	code := opLoad | c.sizeOf(v)
	switch {
	case size < 4 && access&ir.Signed != 0:
		code = signExtension(uint64(size), ir.I32)
	case size == 1:
		code = opZeroExtend8
	case size == 2:
		code = opZeroExtend16
	}
	r := c.Target(v, reusable)
	c.op(code, r, source)
	c.Define(v, r)
}

func (c *compiler) Store(op *ir.Op, n *jit.Node) {
	target, v := c.guestAddress(op, n), op.Args[1]
	switch ir.Access(op.Imm).Size() {
	case 1:
		c.store8(target, c.storable(v))
	case 2:
		c.store16(target, c.storable(v))
	default:
		c.store(c.sizeOf(v), target, c.storableWhole(v))
	}
}

// testReadable leaves EFLAGS at "below" for yes, and returns a register that it has used. It errs towards
// no for the first bytes of the address space, and for its last page.
func (c *compiler) testReadable(access ir.Access, base register) register {
	size := int32(access.Size())
	last := c.Allocate(c.Frame.Temporaries)
	word := c.wordSize
	c.op(opLea|word, last, at(base, size-4))
	if access&ir.Aligned != 0 {
		c.load(word, scratch, immediate(-1))
		c.op(opUnary8, unaryTest, direct(base))
		c.bytes(byte(min(size, 4) - 1))
		c.op(opMoveIf|opcode(ifNotEqual)|word, last, direct(scratch))
	}
	if c.HasFloors {
		c.pageOf(base, 0)
		c.alu(aluCompare, 0, direct(base), indexed(arenaBase, scratch, limitShift, native.ReadLimitsOffset+native.FloorsDistance))
		c.load(0, scratch, immediate(-1))
		c.op(opMoveIf|opcode(ifBelow), last, direct(scratch))
	}
	c.pageOf(base, 0)
	c.alu(aluCompare, word, direct(last), indexed(arenaBase, scratch, limitShift, native.ReadLimitsOffset))
	return last
}
