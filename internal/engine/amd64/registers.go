package amd64

import (
	"math/bits"

	"goldrun/internal/ir"
)

// Registers are handed out while code is emitted. A pinned register always holds its slot's
// current contents, and so may hold a value too; a value in a slot stays there until it is needed.
// Nothing in this file changes EFLAGS.

type registerSet uint32

func (s registerSet) first() register     { return register(bits.TrailingZeros32(uint32(s))) }
func (s registerSet) has(r register) bool { return s&(1<<r) != 0 }

func (s registerSet) all(yield func(register) bool) {
	for ; s != 0 && yield(s.first()); s &= s - 1 {
	}
}

// occupants is the value in each register, or None.
type occupants [registerCount]ir.Value

// homeChange lets the end of an If undo what its body learnt about homes.
type homeChange struct {
	value ir.Value
	old   ir.Slot
}

func (c *compiler) sizeOf(v ir.Value) opcode { return sizeOfType(c.ops[v].Type) }

func sizeOfType(t ir.Type) opcode {
	if t == ir.I64 {
		return wide
	}
	return 0
}

func (c *compiler) isConstant(v ir.Value) bool { return c.ops[v].Kind == ir.Const }

// outlives reports whether a value is needed after an operation.
func (c *compiler) outlives(v, operation ir.Value) bool {
	return v != ir.None && c.nodes[v].lastUse > operation
}

// bind notes that a register now holds a value, which may be None.
func (c *compiler) bind(r register, v ir.Value) {
	if old := c.occupants[r]; old != ir.None {
		c.nodes[old].registers &^= 1 << r
	}
	if c.occupants[r] = v; v != ir.None {
		c.nodes[v].registers |= 1 << r
	}
}

func (c *compiler) setHome(v ir.Value, home ir.Slot) {
	if c.depth > 0 {
		c.homeChanges = append(c.homeChanges, homeChange{v, c.nodes[v].home})
	}
	c.moveHome(v, home)
}

func (c *compiler) moveHome(v ir.Value, home ir.Slot) {
	if c.nodes[v].home = home; home != 0 && home < ir.CPUSlots {
		c.tenants[home], c.tenants[home+c.ops[v].Type.Slots()-1] = v, v
	}
}

// tenantOf returns the value, needed after an operation, whose home includes a slot; or None.
func (c *compiler) tenantOf(slot ir.Slot, operation ir.Value) ir.Value {
	if slot >= ir.CPUSlots {
		return ir.None
	}
	if v := c.tenants[slot]; c.outlives(v, operation) && slot-c.nodes[v].home < c.ops[v].Type.Slots() {
		return v
	}
	return ir.None
}

// spill gives a value a cell for its home, and copies it there.
func (c *compiler) spill(v ir.Value, from operand) {
	if from.kind == isMemory {
		c.load(c.sizeOf(v), scratch, from)
		from = direct(scratch)
	}
	c.store(c.sizeOf(v), cell(c.nextSpill), from)
	c.setHome(v, c.nextSpill)
	c.nextSpill += 2
}

// onlyIn reports whether a value would be lost with a register.
func (c *compiler) onlyIn(v ir.Value, r register) bool {
	return c.nodes[v].registers == 1<<r && c.nodes[v].home == 0 && !c.isConstant(v)
}

// isWanted reports whether a later load could be spared by keeping a value, which may be None.
func (c *compiler) isWanted(v ir.Value) bool { return v != ir.None && c.nodes[v].wantedUntil > c.now }

// free returns a register of a class that holds nothing that is needed, or noRegister.
func (c *compiler) free(class registerSet) register {
	found := noRegister
	for class &^= c.locked; class != 0; class &= class - 1 {
		if r := class.first(); !c.outlives(c.occupants[r], c.now-1) {
			if found = r; !c.isWanted(c.occupants[r]) {
				break
			}
		}
	}
	if found != noRegister {
		c.locked |= 1 << found
	}
	return found
}

// allocate returns a register of a class, for the rest of the current operation.
func (c *compiler) allocate(class registerSet) register {
	r := c.free(class)
	if r == noRegister {
		var best ir.Value
		for candidate := range (class &^ c.locked).all {
			v := c.occupants[candidate]
			merit := c.nodes[v].lastUse
			if !c.onlyIn(v, candidate) {
				merit += ir.Value(len(c.ops)) * ir.Value(bits.OnesCount32(uint32(c.nodes[v].registers)))
			}
			if merit >= best {
				r, best = candidate, merit
			}
		}
		if v := c.occupants[r]; c.onlyIn(v, r) {
			c.spill(v, direct(r))
		}
		c.locked |= 1 << r
	}
	c.bind(r, ir.None)
	return r
}

// vacate gets a register ready to be overwritten, and saves what is needed after an operation.
func (c *compiler) vacate(r register, operation ir.Value) {
	c.locked |= 1 << r
	if v := c.occupants[r]; c.outlives(v, operation) && c.onlyIn(v, r) {
		c.rescue(v, direct(r))
	} else if c.isWanted(v) && c.nodes[v].isWritten && c.nodes[v].registers == 1<<r && !c.isConstant(v) {
		c.keep(v, r)
	}
	c.bind(r, ir.None)
}

// keep copies a value that the guest has just stored, and will load again, to a register that is
// idle. That takes the round trip through memory out of the chain of dependencies.
func (c *compiler) keep(v ir.Value, from register) {
	if r := c.free(c.frame.temporaries); r != noRegister {
		if !c.isWanted(c.occupants[r]) {
			c.load(c.sizeOf(v), r, direct(from))
			c.bind(r, v)
		}
		c.locked &^= 1 << r
	}
}

func (c *compiler) rescue(v ir.Value, from operand) {
	r := c.free(c.classOf(v))
	if r == noRegister {
		c.spill(v, from)
		return
	}
	c.load(c.sizeOf(v), r, from)
	c.bind(r, v)
	c.locked &^= 1 << r
}

func (c *compiler) classOf(v ir.Value) registerSet {
	if c.nodes[v].isFloat {
		return vectors
	}
	return c.frame.temporaries
}

// vacateSlot is vacate for a slot, pinned or not. It may use scratch.
func (c *compiler) vacateSlot(slot ir.Slot, operation ir.Value) {
	if r := c.frame.registerOf(slot); r != noRegister {
		c.vacate(r, operation)
	} else if v := c.tenantOf(slot, operation); v != ir.None {
		old := c.nodes[v].home
		if c.setHome(v, 0); c.nodes[v].registers == 0 {
			c.rescue(v, cell(old))
		}
	}
}

// asImmediate returns a constant that instructions of its size can take as it is.
func (c *compiler) asImmediate(v ir.Value) (operand, bool) {
	op := &c.ops[v]
	return immediate(int32(op.Imm)), op.Kind == ir.Const && (op.Type == ir.I32 || op.Imm == uint64(int32(op.Imm)))
}

// copyTo puts a value in a register, and notes nothing. A constant for a vector passes through scratch.
func (c *compiler) copyTo(r register, v ir.Value) {
	n := &c.nodes[v]
	sameClass := n.registers & generals
	if r >= xmm0 {
		sameClass = n.registers &^ generals
	}
	switch {
	case n.registers.has(r):
	case sameClass != 0:
		c.load(c.sizeOf(v), r, direct(sameClass.first()))
	case c.isConstant(v) && r >= xmm0:
		c.load(c.sizeOf(v), r, c.inScratch(v))
	case c.isConstant(v):
		c.loadNumber(r, c.ops[v].Imm)
	case n.registers != 0:
		c.load(c.sizeOf(v), r, direct(n.registers.first()))
	default:
		c.load(c.sizeOf(v), r, cell(n.home))
	}
}

func (c *compiler) inScratch(v ir.Value) operand {
	c.copyTo(scratch, v)
	return direct(scratch)
}

// inRegister returns a general register that holds a value for the rest of the current operation.
func (c *compiler) inRegister(v ir.Value) register {
	if held := c.nodes[v].registers & generals; held != 0 {
		if held&^c.frame.temporaries != 0 {
			held &^= c.frame.temporaries
		}
		c.locked |= 1 << held.first()
		return held.first()
	}
	return c.fetch(v, c.frame.temporaries)
}

// inVector is inRegister for a vector register.
func (c *compiler) inVector(v ir.Value) register {
	if held := c.nodes[v].registers & vectors; held != 0 {
		c.locked |= 1 << held.first()
		return held.first()
	}
	return c.fetch(v, vectors)
}

func (c *compiler) fetch(v ir.Value, class registerSet) register {
	r := c.allocate(class)
	c.copyTo(r, v)
	c.bind(r, v)
	return r
}

// operand returns a value as a number, a general register or memory, whichever needs no code.
func (c *compiler) operand(v ir.Value) operand {
	if number, ok := c.asImmediate(v); ok {
		return number
	}
	if n := &c.nodes[v]; n.registers == 0 && n.home != 0 {
		return cell(n.home)
	}
	return direct(c.inRegister(v))
}

// addressable is operand, but for a number, which it puts in scratch.
func (c *compiler) addressable(v ir.Value) operand {
	if c.isConstant(v) {
		return c.inScratch(v)
	}
	return c.operand(v)
}

// storable is operand, but for memory, which it puts in a free register or else in scratch.
func (c *compiler) storable(v ir.Value) operand {
	source := c.operand(v)
	if source.kind != isMemory {
		return source
	}
	if c.outlives(v, c.now) {
		if r := c.free(c.frame.temporaries); r != noRegister {
			c.copyTo(r, v)
			c.bind(r, v)
			return direct(r)
		}
	}
	return c.inScratch(v)
}

// storableWhole is storable for 32 or 64 bits, which can come from a vector register too.
func (c *compiler) storableWhole(v ir.Value) operand {
	if held := c.nodes[v].registers; held != 0 && held&generals == 0 {
		return direct(c.inVector(v))
	}
	return c.storable(v)
}

// target returns the register to compute a value in. Its operands must have been fetched, since it
// may be the one that holds reusable, which may be None.
func (c *compiler) target(v, reusable ir.Value) register {
	if r := c.frame.pinned[c.nodes[v].destination]; r != noRegister {
		c.vacate(r, c.now)
		return r
	}
	if reusable != ir.None && !c.outlives(reusable, c.now) {
		if held := c.nodes[reusable].registers & c.frame.temporaries; held != 0 {
			c.locked |= 1 << held.first()
			return held.first()
		}
	}
	return c.allocate(c.frame.temporaries)
}

// define notes that a value has been computed, and sets its destination.
func (c *compiler) define(v ir.Value, r register) {
	c.bind(r, v)
	if slot := c.nodes[v].destination; slot != 0 {
		c.locked = 1 << r
		c.set(slot, v)
	}
}

func (c *compiler) get(v ir.Value, slot ir.Slot) {
	t := c.ops[v].Type
	last, own := slot+t.Slots()-1, c.frame.registerFor(slot, t)
	inMemory := c.frame.registerOf(slot) == noRegister && c.frame.registerOf(last) == noRegister
	switch {
	case own != noRegister && !c.outlives(c.occupants[own], c.now):
		c.bind(own, v)
	case inMemory && last < ir.CPUSlots && c.tenantOf(slot, c.now) == ir.None && c.tenantOf(last, c.now) == ir.None:
		c.setHome(v, slot)
	default:
		r := c.allocate(c.classOf(v))
		c.load(c.sizeOf(v), r, c.slotOperand(slot, t))
		c.bind(r, v)
	}
}

// slotOperand returns where slots can be read. Pinned ones that do not start a register pass through memory.
func (c *compiler) slotOperand(slot ir.Slot, t ir.Type) operand {
	if r := c.frame.registerFor(slot, max(t, c.frame.word)); r != noRegister {
		return direct(r)
	}
	for r := range c.frame.registersOf(slot, t).all {
		c.store(c.frame.wordSize, cell(c.frame.savedAt[r]), direct(r))
	}
	return cell(slot)
}

func (c *compiler) set(slot ir.Slot, v ir.Value) {
	n, t := &c.nodes[v], c.ops[v].Type
	c.locked |= n.registers
	if own := c.frame.registerFor(slot, t); own != noRegister {
		if !n.registers.has(own) {
			c.vacate(own, c.now)
			c.copyTo(own, v)
			c.bind(own, v)
		}
		return
	}
	if n.home == slot {
		return
	}
	last := slot + t.Slots() - 1
	if pinned := c.frame.registersOf(slot, t); pinned != 0 {
		c.setThroughMemory(slot, v, pinned)
		return
	}
	c.vacateSlot(slot, c.now)
	c.vacateSlot(last, c.now)
	c.store(c.sizeOf(v), cell(slot), c.storableWhole(v))
	if n.home == 0 && last < ir.CPUSlots && !c.isConstant(v) {
		c.setHome(v, slot)
	}
}

// setThroughMemory sets slots that overlap pinned registers, and are not just one of them.
func (c *compiler) setThroughMemory(slot ir.Slot, v ir.Value, pinned registerSet) {
	c.locked |= pinned
	c.vacateSlot(slot, c.now-1)
	c.vacateSlot(slot+c.ops[v].Type.Slots()-1, c.now-1)
	for r := range pinned.all {
		c.store(c.frame.wordSize, cell(c.frame.savedAt[r]), direct(r))
	}
	c.store(c.sizeOf(v), cell(slot), c.storableWhole(v))
	for r := range pinned.all {
		c.load(c.frame.wordSize, r, cell(c.frame.savedAt[r]))
	}
}
