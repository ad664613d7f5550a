package amd64

import (
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// site is a place where generated code can return to Go. Its code is just its number and a jump;
// what there is to do is in this record.
type site struct {
	kind          siteKind
	deferredCount uint8
	// refund is the instructions that were charged and have not been finished.
	refund        uint16
	firstDeferred int32
	// entry is where the guest goes on, unless an indirect jump decides.
	entry ir.Entry
	// value is the base of an access, the address of an indirect jump or the value of a trap.
	value reference
	// resume is the end of the jump to this site: where code goes on, or where a link is patched in.
	resume int32
	// index is that of a trap or a call; for a jump, the block that it is linked to, or 0; for a
	// budget, the number of the block's instructions before it.
	index int32

	// Of a jump: its code here, and its neighbours among the jumps that are linked to the same block.
	stub, previous, next int32

	// Of an access: the range, from the base; and an alignment, as in check, from the range's start.
	low                  int64
	size                 uint16
	alignment, alignedAt uint8
	reads, writes        bool

	inTrace bool // of a budget
}

type siteKind uint8

const (
	siteJump     siteKind = iota // that is not linked
	siteIndirect                 // that the jump table does not know
	siteBudget
	siteAccess
	siteCall
	siteTrap
)

// call is a helper and its operands.
type call struct {
	helper *ir.Helper
	args   [3]reference
	result ir.Slot // the cell of a register, or 0
}

// tables hold what Go needs to know about all the code in the cache.
type tables struct {
	sites    []site // from 1
	deferred []deferredFlags
	calls    []call
	traps    []any
}

func (t *tables) lastSite() *site { return &t.sites[len(t.sites)-1] }

// reference is where Go finds a value while generated code waits: words of the arena, or a number.
type reference struct {
	number uint32
	in     ir.Type // Void for a number
}

func (r reference) read(words ir.State) uint64 {
	switch r.in {
	case ir.I32:
		return uint64(words[r.number])
	case ir.I64:
		return words.Get64(ir.Slot(r.number))
	}
	return uint64(r.number)
}

// reference describes where a value is now. It emits code only for a large constant.
func (c *compiler) reference(v ir.Value) reference {
	if v == ir.None {
		return reference{}
	}
	op, n := &c.ops[v], &c.nodes[v]
	switch {
	case op.Kind == ir.Const && op.Imm>>32 == 0:
		return reference{number: uint32(op.Imm)}
	case n.registers != 0:
		return reference{uint32(c.frame.savedAt[n.registers.first()]), op.Type}
	case n.home == 0:
		c.spill(v, c.inScratch(v))
	}
	return reference{uint32(n.home), op.Type}
}

func (c *compiler) references(args [3]ir.Value) [3]reference {
	return [3]reference{c.reference(args[0]), c.reference(args[1]), c.reference(args[2])}
}

// restart begins the record of a site from which the current point runs again.
func (c *compiler) restart(kind siteKind) site {
	s := site{kind: kind, entry: c.point.Entry, refund: uint16(c.charged - c.point.Finished)}
	c.recordDeferredFlags(&s)
	return s
}

// exit adds a site, and returns its code.
func (c *compiler) exit(s site) int32 {
	s.stub = c.cold.here()
	c.cold.loadNumber(scratch, uint64(len(c.tables.sites)))
	c.cold.jump(always, c.frame.leave)
	c.tables.sites = append(c.tables.sites, s)
	return s.stub
}

func (c *compiler) jumpTo(when condition, target ir.Location) {
	stub := c.exit(site{kind: siteJump, entry: ir.Entry{Location: target}})
	c.tables.lastSite().resume = c.jump(when, stub)
}

// jumpIndex returns the entry of the jump table for a guest address.
func jumpIndex(address ir.Address) ir.Address { return address / 2 % native.JumpTableSize }

func (c *compiler) jumpIndirect(address ir.Value) {
	const entryShift = 3 // from twice the index to sixteen times
	r := c.inRegister(address)
	c.load(0, scratch, direct(r))
	c.alu(aluAnd, 0, direct(scratch), immediate(2*native.JumpTableSize-2))
	c.alu(aluCompare, c.frame.wordSize, direct(r), indexed(arenaBase, scratch, entryShift, native.JumpTableOffset))
	c.jump(ifNotEqual, c.exit(site{kind: siteIndirect, value: c.reference(address)}))
	c.op(opJumpIndirect, jumpNear, indexed(arenaBase, scratch, entryShift, native.JumpTableOffset+8))
}

func (c *compiler) trap(op *ir.Op) {
	s := c.restart(siteTrap)
	s.value, s.index = c.reference(op.Args[0]), int32(len(c.tables.traps))
	c.tables.traps = append(c.tables.traps, c.block.Traps[op.Imm])
	c.jump(always, c.exit(s))
}

func (c *compiler) callHelper(op *ir.Op) {
	helper := c.block.Helpers[op.Imm]
	c.vacateForHelper(helper, c.now)
	if helper.Float == nil || !c.floatShortcut(op, helper) {
		c.plainCall(op)
	}
	if r := c.frame.registerOf(helper.Status); helper.Effect == ir.OnStatus && r != noRegister {
		c.bind(r, ir.None)
	}
}

func (c *compiler) plainCall(op *ir.Op) {
	result := noRegister
	if op.Type != ir.Void {
		result = c.allocate(c.classOf(c.now))
	}
	stub := c.callExit(op, result)
	c.tables.lastSite().resume = c.jump(always, stub)
	c.flagWrites++
	if result != noRegister {
		c.define(c.now, result)
	}
}

// callExit makes the site that runs a helper, and has it leave its result in a register.
func (c *compiler) callExit(op *ir.Op, result register) (stub int32) {
	record := call{helper: c.block.Helpers[op.Imm], args: c.references(op.Args)}
	if result != noRegister {
		record.result = c.frame.savedAt[result]
	}
	c.tables.calls = append(c.tables.calls, record)
	return c.exit(site{kind: siteCall, index: int32(len(c.tables.calls) - 1)})
}
