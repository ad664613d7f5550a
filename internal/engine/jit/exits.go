package jit

import (
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// Site is a place where generated code can return to Go. Its code is just its number and a jump;
// what there is to do is in this record.
type Site struct {
	kind          siteKind
	deferredCount uint8
	// refund is the instructions that were charged and have not been finished.
	refund        uint16
	firstDeferred int32
	// entry is where the guest goes on, unless an indirect jump decides.
	entry ir.Entry
	// value is the base of an access, the address of an indirect jump or the value of a trap.
	value reference
	// Resume is the end of the jump to this site: where code goes on, or where a link is patched in.
	Resume int32
	// index is that of a trap or a call; for a jump, the block that it is linked to, or 0; for a
	// budget, the number of the block's instructions before it.
	index int32

	// Stub is its code.
	Stub int32

	// Of a jump: its neighbours among the jumps that are linked to the same block.
	previous, next int32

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
	sites    []Site // from 1
	deferred []deferredFlags
	calls    []call
	traps    []any
}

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
func (c *Compiler) reference(v ir.Value) reference {
	if v == ir.None {
		return reference{}
	}
	op, n := &c.Ops[v], &c.Nodes[v]
	switch {
	case op.Kind == ir.Const && op.Imm>>32 == 0:
		return reference{number: uint32(op.Imm)}
	case n.Registers != 0:
		return reference{uint32(c.Frame.SavedAt[n.Registers.First()]), op.Type}
	case n.Home == 0:
		c.spill(v, c.InScratch(v))
	}
	return reference{uint32(n.Home), op.Type}
}

func (c *Compiler) references(args [3]ir.Value) [3]reference {
	return [3]reference{c.reference(args[0]), c.reference(args[1]), c.reference(args[2])}
}

// restart begins the record of a site from which the current point runs again.
func (c *Compiler) restart(kind siteKind) Site {
	s := Site{kind: kind, entry: c.point.Entry, refund: uint16(c.charged - c.point.Finished)}
	c.recordDeferredFlags(&s)
	return s
}

// exit adds a site and its stub. The site is good until the next is made.
func (c *Compiler) exit(s Site) *Site {
	number := len(c.tables.sites)
	s.Stub = c.Cold.Here()
	c.host.EmitStub(int32(number), s.kind == siteJump)
	c.tables.sites = append(c.tables.sites, s)
	return &c.tables.sites[number]
}

// leaveBy jumps to a site, which goes on after that jump.
func (c *Compiler) leaveBy(s *Site, when ir.Cond) { s.Resume = c.host.Jump(when, s.Stub) }

func (c *Compiler) jumpTo(when ir.Cond, target ir.Location) {
	c.leaveBy(c.exit(Site{kind: siteJump, entry: ir.Entry{Location: target}}), when)
}

// IndirectExit makes the site for an address that the jump table does not know.
func (c *Compiler) IndirectExit(address ir.Value) (stub int32) {
	return c.exit(Site{kind: siteIndirect, value: c.reference(address)}).Stub
}

// jumpIndex returns the entry of the jump table for a guest address.
func jumpIndex(address ir.Address) ir.Address { return address / 2 % native.JumpTableSize }

func (c *Compiler) trap(op *ir.Op) {
	s := c.restart(siteTrap)
	s.value, s.index = c.reference(op.Args[0]), int32(len(c.tables.traps))
	c.tables.traps = append(c.tables.traps, c.Block.Traps[op.Imm])
	c.leaveBy(c.exit(s), Always)
}

func (c *Compiler) callHelper(op *ir.Op) {
	helper := c.Block.Helpers[op.Imm]
	c.vacateForHelper(helper, c.Now)
	if !c.host.Shortcut(op, helper) {
		c.plainCall(op)
	}
	if r := c.Frame.registerOf(helper.Status); helper.Effect == ir.OnStatus && r != NoRegister {
		c.Bind(r, ir.None)
	}
}

func (c *Compiler) plainCall(op *ir.Op) {
	result := NoRegister
	if op.Type != ir.Void {
		result = c.Allocate(c.ClassOf(c.Now))
	}
	c.leaveBy(c.CallExit(op, result), Always)
	if result != NoRegister {
		c.Define(c.Now, result)
	}
}

// CallExit makes the site that runs a helper, and has it leave its result in a register.
// The site is good until the next is made, and needs its Resume.
func (c *Compiler) CallExit(op *ir.Op, result Register) *Site {
	record := call{helper: c.Block.Helpers[op.Imm], args: c.references(op.Args)}
	if result != NoRegister {
		record.result = c.Frame.SavedAt[result]
	}
	c.Hot.FlagWrites++
	c.tables.calls = append(c.tables.calls, record)
	return c.exit(Site{kind: siteCall, index: int32(len(c.tables.calls) - 1)})
}

// FloatRegisters fetches the arguments of a call that has a shortcut, and allocates its result.
func (c *Compiler) FloatRegisters(op *ir.Op, float *ir.FloatShortcut) (args [3]Register, result Register) {
	fromInteger := !takesFloats(float.Op)
	for i, arg := range op.Args {
		if arg != ir.None && fromInteger {
			args[i] = c.InRegister(arg)
		} else if arg != ir.None {
			args[i] = c.InVector(arg)
		}
	}
	class := c.Frame.Vectors
	if !givesFloat(float.Op) {
		class = c.Frame.Temporaries
	}
	return args, c.Allocate(class)
}
