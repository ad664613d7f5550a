package amd64

import (
	"math"

	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// baseReach is how far below its base a range may end and still be checked as if it included the
// word at the base. That saves an instruction on each push and in each frame.
const baseReach = 256

// limitShift scales a page number to its entry in a table of limits.
const limitShift = 3

// guestAddress emits the check that an access needs, if any, and returns its place in the window.
func (c *compiler) guestAddress(op *ir.Op, n *node) operand {
	if n.base == ir.None {
		if n.check != 0 {
			c.checkConstant(&c.checks[n.check-1])
		}
		address := c.ops[op.Args[0]].Imm
		if address <= math.MaxInt32 {
			return at(arenaBase, int32(address))
		}
		r := c.allocate(c.frame.temporaries)
		c.loadNumber(r, address)
		return indexed(arenaBase, r, 0, 0)
	}
	base := c.inRegister(n.base)
	if n.check != 0 {
		c.checkRange(&c.checks[n.check-1], n.base, base)
	}
	return indexed(arenaBase, base, 0, n.offset)
}

func (k *check) limits() int32 {
	if k.writes {
		return native.WriteLimitsOffset
	}
	return native.ReadLimitsOffset
}

// accessExit makes the site where Go takes a closer look at a range that failed its check.
func (c *compiler) accessExit(k *check, base reference, low int64) (stub int32, s *site) {
	record := c.restart(siteAccess)
	record.value, record.low, record.size = base, low, uint16(k.high-k.low)
	record.reads, record.writes = k.reads, k.writes
	record.alignment, record.alignedAt = k.alignment, uint8(k.alignedAt-k.low)
	return c.exit(record), c.tables.lastSite()
}

func (c *compiler) checkConstant(k *check) {
	stub, s := c.accessExit(k, reference{}, k.low)
	// Only the low half of the limit is compared.
	if k.alignedAt&int64(k.alignment) != 0 || k.low>>32 != k.high>>32 {
		s.resume = c.jump(always, stub)
		return
	}
	limit := k.limits() + 8*int32(k.low>>memory.PageBits)
	if c.hasFloors {
		c.alu(aluCompare, 0, at(arenaBase, limit+native.FloorsDistance), immediate(int32(k.low)))
		c.jump(ifAbove, stub)
	}
	c.alu(aluCompare, 0, at(arenaBase, limit), immediate(int32(max(k.high-4, k.low>>32<<32))))
	s.resume = c.jump(ifBelowOrEqual, stub)
}

func (c *compiler) checkRange(k *check, baseValue ir.Value, base register) {
	low, high := int32(k.low-k.origin), int32(k.high-k.origin)
	withinPage := high-low == 1 || high-low == int32(k.alignment)+1 && k.alignedAt == k.low

	// last is compared with the limit. The page number of a 32-bit address is below a limit that is not 0.
	last, size := scratch, c.frame.wordSize
	switch {
	case withinPage && !c.hasFloors && size != wide:
	case -baseReach <= high && high <= 4:
		last = base
	default:
		last = c.allocate(c.frame.temporaries)
		c.locked &^= 1 << last
		c.op(opLea|size, last, at(base, high-4))
	}
	stub, s := c.accessExit(k, c.reference(baseValue), int64(low))
	if k.alignment != 0 {
		address := base
		if offset := int32(k.alignedAt-k.origin) & int32(k.alignment); offset != 0 {
			address = scratch
			c.op(opLea, scratch, at(base, offset))
		}
		c.op(opUnary8, unaryTest, direct(address))
		c.bytes(k.alignment)
		c.jump(ifNotEqual, stub)
	}
	c.pageOf(base, low)
	c.alu(aluCompare, size, direct(last), indexed(arenaBase, scratch, limitShift, k.limits()))
	s.resume = c.jump(ifAboveOrEqual, stub)
	if c.hasFloors {
		c.load(0, scratch, indexed(arenaBase, scratch, limitShift, k.limits()+native.FloorsDistance))
		if low != 0 {
			c.op(opLea|wide, scratch, at(scratch, -low))
		}
		c.alu(aluCompare, wide, direct(base), direct(scratch))
		s.resume = c.jump(ifLess, stub)
	}
}

// pageOf puts a page number in scratch. One outside a 32-bit space finds a limit of 0, and one outside
// a 64-bit space finds some limit, which the address is above.
func (c *compiler) pageOf(base register, offset int32) {
	switch {
	case c.frame.word == ir.I64:
		c.op(opLea|wide, scratch, at(base, offset))
		c.shift(shiftRight, wide, scratch, memory.PageBits)
		c.alu(aluAnd, 0, direct(scratch), immediate(1<<(ir.AddressBits-memory.PageBits)-1))
	case offset == 0:
		c.load(0, scratch, direct(base))
		c.shift(shiftRight, 0, scratch, memory.PageBits)
	default:
		c.op(opLea|wide, scratch, at(base, offset))
		c.shift(shiftRightSigned, wide, scratch, memory.PageBits)
	}
}

// peek reads from the window, whatever the address.
func (c *compiler) peek(v ir.Value, access ir.Access, address ir.Value) {
	base := c.inRegister(address)
	if c.frame.word == ir.I64 {
		inside := c.allocate(c.frame.temporaries)
		c.loadNumber(inside, 1<<ir.AddressBits-1)
		c.alu(aluAnd, wide, direct(inside), direct(base))
		c.locked, base = 1<<inside, inside
	}
	c.readInto(v, access, indexed(arenaBase, base, 0, 0), address)
}

func (c *compiler) guestLoad(op *ir.Op, n *node) {
	unused := n.lastUse == 0 && n.destination == 0
	if same := n.sameAs; n.check == 0 && !unused && same != 0 && (c.nodes[same].registers != 0 || c.isConstant(same)) {
		c.forward(c.now, same)
	} else if !unused {
		c.readInto(c.now, ir.Access(op.Imm), c.guestAddress(op, n), n.base)
	} else if n.check != 0 {
		c.guestAddress(op, n)
	}
}

// forward gives a load the value that it would read, which is still at hand.
func (c *compiler) forward(v, same ir.Value) {
	n, held := &c.nodes[v], c.nodes[same].registers
	r := c.frame.pinned[n.destination]
	c.locked |= held
	switch {
	case r != noRegister:
		c.vacate(r, c.now)
	case held&(c.frame.temporaries|vectors) != 0 && !c.outlives(same, c.now):
		r = (held & (c.frame.temporaries | vectors)).first()
	default:
		c.locked &= held & -held
		r = c.allocate(c.classOf(v))
	}
	if !held.has(r) {
		c.copyTo(r, same)
	}
	c.define(v, r)
}

func (c *compiler) readInto(v ir.Value, access ir.Access, source operand, reusable ir.Value) {
	size, n := access.Size(), &c.nodes[v]
	if size >= 4 && n.isFloat && c.frame.pinned[n.destination] == noRegister {
		r := c.allocate(vectors)
		c.load(c.sizeOf(v), r, source)
		c.define(v, r)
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
	r := c.target(v, reusable)
	c.op(code, r, source)
	c.define(v, r)
}

func (c *compiler) guestStore(op *ir.Op, n *node) {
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

// readable errs towards no for the first bytes of the address space, and for its last page.
func (c *compiler) readable(v ir.Value, access ir.Access, address ir.Value) {
	base, size := c.inRegister(address), int32(access.Size())
	last := c.allocate(c.frame.temporaries)
	word := c.frame.wordSize
	c.op(opLea|word, last, at(base, size-4))
	if access&ir.Aligned != 0 {
		c.load(word, scratch, immediate(-1))
		c.op(opUnary8, unaryTest, direct(base))
		c.bytes(byte(min(size, 4) - 1))
		c.op(opMoveIf|opcode(ifNotEqual)|word, last, direct(scratch))
	}
	if c.hasFloors {
		c.pageOf(base, 0)
		c.alu(aluCompare, 0, direct(base), indexed(arenaBase, scratch, limitShift, native.ReadLimitsOffset+native.FloorsDistance))
		c.load(0, scratch, immediate(-1))
		c.op(opMoveIf|opcode(ifBelow), last, direct(scratch))
	}
	c.pageOf(base, 0)
	c.alu(aluCompare, word, direct(last), indexed(arenaBase, scratch, limitShift, native.ReadLimitsOffset))
	c.truth(v, ifBelow)
}
