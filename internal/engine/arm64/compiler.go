// Package arm64 chooses arm64 instructions for package jit. docs/engine.md has the reasons.
package arm64

import (
	"encoding/binary"

	"goldrun/internal/engine/jit"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// The register contract. X18 is the platform's, X28 is Go's, and X29 and X30 lead back to Go.
const (
	// scratch is never alive from one IR operation to the next, and helper is the same for one call of
	// the assembler that may need it.
	scratch register = 16
	helper  register = 17
	// These vector registers are like scratch.
	scratch0, scratch1, scratch2 = v0, v0 + 1, v0 + 2

	jumpTable   register = 21
	writeLimits register = 22
	readLimits  register = 23
	// guestFlags has N, Z, C and V in the bits where the host has its own.
	guestFlags = x24
	// budgetLeft is jit.CellBudget.
	budgetLeft = x24 + 1
	stateBase  = x24 + 2
	// arenaBase points at guest address 0.
	arenaBase = x24 + 3

	generals jit.RegisterSet = 1<<scratch - 1 | 1<<19 | 1<<20
	vectors  jit.RegisterSet = 0xff << v24

	// reach is how far a conditional jump goes.
	reach = 1 << 20
	// cellFlags is guestFlags while Go runs.
	cellFlags = jit.FirstHostCell
)

// X0 to X5 are always temporaries.
var layout = jit.Layout{
	Generals: generals, Vectors: vectors, FirstVector: v24, Scratch: scratch, Reach: reach, HasBitwiseVectors: true,
	Pinnable: []register{20, 19, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6},
}

// compiler is a jit.Host.
type compiler struct {
	*jit.Compiler
	assembler
	cold     assembler
	features native.Features
}

// With returns the host that may use some extensions.
func With(features native.Features) jit.NewHost {
	return func(shared *jit.Compiler, _ ir.State) jit.Host {
		c := &compiler{shared, assembler{&shared.Hot}, assembler{&shared.Cold}, features}
		c.Frame.Lay(layout)
		c.emitRoutines()
		return c
	}
}

func (c *compiler) emitRoutines() {
	f := c.Frame
	f.Resume = c.Here()
	c.transferTemporaries(loads)
	f.Enter = c.Here()
	for _, base := range []struct {
		r      register
		offset int64
	}{{stateBase, native.StateOffset}, {readLimits, native.ReadLimitsOffset}, {writeLimits, native.WriteLimitsOffset}, {jumpTable, native.JumpTableOffset}} {
		c.loadNumber(base.r, uint64(-base.offset))
		c.op(opSub|wide, base.r, arenaBase, base.r)
	}
	c.transferLasting(loads)
	c.op(opJumpToRegister, 0, scratch, 0)

	f.Leave = c.Here()
	c.transferTemporaries(0)
	c.transferLasting(0)
	c.emit(opReturn)
}

func (c *compiler) transferTemporaries(direction transfer) {
	first := c.Frame.SavedAt[0]
	c.addNumber(wide, helper, arenaBase, native.StateOffset+4*int64(first))
	for r := range (c.Frame.Temporaries | vectors).All {
		c.access(transferOf(8)|direction, r, helper, 4*int64(c.Frame.SavedAt[r]-first))
	}
}

func (c *compiler) transferLasting(direction transfer) {
	for r := range (generals &^ c.Frame.Temporaries).All {
		c.transferCell(direction, c.Frame.Word, r, c.Frame.SavedAt[r])
	}
	c.transferCell(direction, ir.I32, budgetLeft, jit.CellBudget)
	c.transferCell(direction, ir.I32, guestFlags, cellFlags)
}

func (c *compiler) transferCell(direction transfer, t ir.Type, r register, cell ir.Slot) {
	base, offset := stateBase, 4*int64(cell)
	if cell >= jit.CellBudget {
		base, offset = arenaBase, native.StateOffset+offset
	}
	c.access(transferOf(t.Bytes())|direction, r, base, offset)
}

func (c *compiler) Copy(t ir.Type, to, from register)     { c.copy(t, to, from) }
func (c *compiler) LoadNumber(to register, number uint64) { c.loadNumber(to, number) }

func (c *compiler) LoadCell(t ir.Type, to register, cell ir.Slot) { c.transferCell(loads, t, to, cell) }
func (c *compiler) StoreCell(t ir.Type, cell ir.Slot, from register) {
	c.transferCell(0, t, from, cell)
}

func (c *compiler) StoreValue(cell ir.Slot, v ir.Value) {
	from := zero
	switch held := c.Nodes[v].Registers; {
	case held != 0:
		from = held.First()
	case !c.isZero(v):
		from = c.InScratch(v)
	}
	c.StoreCell(c.Ops[v].Type, cell, from)
}

func (c *compiler) AddToBudget(instructions int32) {
	c.addSettingFlags(0, budgetLeft, budgetLeft, int64(instructions))
}

func (c *compiler) Jump(condition ir.Cond, target int32) int32 { return c.jump(condition, target) }

func (c *compiler) Land(end int32) { c.land(end) }

func (c *compiler) JumpIndirect(address ir.Value) {
	const entryShift = 3 // from twice the index to sixteen times
	r := c.InRegister(address)
	unknown := c.IndirectExit(address)
	c.logicalNumber(opAnd, ir.I32, scratch, r, 2*native.JumpTableSize-2)
	c.op(opAdd|wide|shiftedBy(entryShift), scratch, jumpTable, scratch)
	c.op(opLoadPair|opcode(helper)<<10, scratch, scratch, 0)
	c.compare(wide, r, scratch)
	c.jump(ir.NotEqual, unknown)
	c.op(opJumpToRegister, 0, helper, 0)
}

// EmitStub starts a linkable one with a jump to its own next instruction. A link that is too long for
// the site's own jump goes by way of that.
func (c *compiler) EmitStub(number int32, linkable bool) {
	if linkable {
		c.cold.jump(jit.Always, c.cold.Here()+4)
	}
	c.cold.loadNumber(scratch, uint64(number))
	c.cold.jump(jit.Always, c.Frame.Leave)
}

func (c *compiler) Link(code *native.Code, s *jit.Site, target int32) {
	switch {
	case target == s.Stub:
		aim(code, s.Resume-4, s.Stub)
		aim(code, s.Stub, s.Stub+4)
	case !aim(code, s.Resume-4, target):
		aim(code, s.Stub, target)
	}
}

// aim changes a jump in the cache, and reports whether it reaches.
func aim(code *native.Code, at, target int32) bool {
	var word [4]byte
	code.Read(at, word[:])
	old := opcode(binary.LittleEndian.Uint32(word[:]))
	jump, reaches := aimed(old, target-at)
	if reaches && jump != old {
		binary.LittleEndian.PutUint32(word[:], uint32(jump))
		code.Write(at, word[:])
	}
	return reaches
}
