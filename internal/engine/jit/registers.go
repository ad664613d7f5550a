package jit

import (
	"math/bits"

	"goldrun/internal/ir"
)

// Registers are handed out while code is emitted. A pinned register always holds its slot's
// current contents, and so may hold a value too; a value in a slot stays there until it is needed.
// Nothing in this file changes the host's flags.

// Register is one of the host's, by a number that the host chooses.
type Register uint8

const (
	// NoRegister is in no RegisterSet.
	NoRegister   = Register(255)
	maxRegisters = 32
)

// RegisterSet has a bit for each register.
type RegisterSet uint32

// First returns the lowest register.
func (s RegisterSet) First() Register { return Register(bits.TrailingZeros32(uint32(s))) }

// Has reports whether a register is in the set.
func (s RegisterSet) Has(r Register) bool { return s&(1<<r) != 0 }

// All yields the registers, lowest first.
func (s RegisterSet) All(yield func(Register) bool) {
	for ; s != 0 && yield(s.First()); s &= s - 1 {
	}
}

// seat is a register or, from maxRegisters on, the low word of one that is pinned and has 64 bits.
// A 32-bit value sits there, so the upper half of its register need not be clear.
type seat uint8

func (s seat) register() Register { return Register(s % maxRegisters) }
func lowSeat(r Register) seat     { return seat(r) + maxRegisters }

// occupants is the value in each seat, or None.
type occupants [2 * maxRegisters]ir.Value

// homeChange lets the end of an If undo what its body learnt about homes.
type homeChange struct {
	value ir.Value
	old   ir.Slot
}

// IsConstant reports whether a value is a Const.
func (c *Compiler) IsConstant(v ir.Value) bool { return c.Ops[v].Kind == ir.Const }

// Outlives reports whether a value is needed after an operation.
func (c *Compiler) Outlives(v, operation ir.Value) bool {
	return v != ir.None && c.Nodes[v].LastUse > operation
}

// Bind notes that a register now holds a value, or with None that it holds nothing.
func (c *Compiler) Bind(r Register, v ir.Value) {
	switch {
	case v == ir.None:
		c.place(seat(r), v)
		c.place(lowSeat(r), v)
	case c.Frame.pinned.Has(r) && c.Ops[v].Type < c.Frame.Word:
		c.place(lowSeat(r), v)
	default:
		c.place(seat(r), v)
	}
}

func (c *Compiler) place(s seat, v ir.Value) {
	if old := c.Occupants[s]; old != ir.None {
		c.Nodes[old].Registers &^= 1 << s.register()
	}
	if c.Occupants[s] = v; v != ir.None {
		c.Nodes[v].Registers |= 1 << s.register()
	}
}

func (c *Compiler) setHome(v ir.Value, home ir.Slot) {
	if c.depth > 0 {
		c.homeChanges = append(c.homeChanges, homeChange{v, c.Nodes[v].Home})
	}
	c.moveHome(v, home)
}

func (c *Compiler) moveHome(v ir.Value, home ir.Slot) {
	if c.Nodes[v].Home = home; home != 0 && home < ir.CPUSlots {
		c.tenants[home], c.tenants[home+c.Ops[v].Type.Slots()-1] = v, v
	}
}

// tenantOf returns the value, needed after an operation, whose home includes a slot; or None.
func (c *Compiler) tenantOf(slot ir.Slot, operation ir.Value) ir.Value {
	if slot >= ir.CPUSlots {
		return ir.None
	}
	if v := c.tenants[slot]; c.Outlives(v, operation) && slot-c.Nodes[v].Home < c.Ops[v].Type.Slots() {
		return v
	}
	return ir.None
}

// spill gives a value a cell for its home, and copies it there.
func (c *Compiler) spill(v ir.Value, from Register) {
	c.host.StoreCell(c.Ops[v].Type, c.nextSpill, from)
	c.setHome(v, c.nextSpill)
	c.nextSpill += 2
}

// onlyIn reports whether a value would be lost with a register.
func (c *Compiler) onlyIn(v ir.Value, r Register) bool {
	return c.Nodes[v].Registers == 1<<r && c.Nodes[v].Home == 0 && !c.IsConstant(v)
}

// isWanted reports whether a later load could be spared by keeping a value, which may be None.
func (c *Compiler) isWanted(v ir.Value) bool { return v != ir.None && c.Nodes[v].wantedUntil > c.Now }

// Free returns a register of a class that holds nothing that is needed, or NoRegister.
func (c *Compiler) Free(class RegisterSet) Register {
	found := NoRegister
	for class &^= c.Locked; class != 0; class &= class - 1 {
		if r := class.First(); !c.Outlives(c.Occupants[r], c.Now-1) {
			if found = r; !c.isWanted(c.Occupants[r]) {
				break
			}
		}
	}
	if found != NoRegister {
		c.Locked |= 1 << found
	}
	return found
}

// Allocate returns a register of a class, for the rest of the current operation.
func (c *Compiler) Allocate(class RegisterSet) Register {
	r := c.Free(class)
	if r == NoRegister {
		var best ir.Value
		for candidate := range (class &^ c.Locked).All {
			v := c.Occupants[candidate]
			merit := c.Nodes[v].LastUse
			if !c.onlyIn(v, candidate) {
				merit += ir.Value(len(c.Ops)) * ir.Value(bits.OnesCount32(uint32(c.Nodes[v].Registers)))
			}
			if merit >= best {
				r, best = candidate, merit
			}
		}
		if v := c.Occupants[r]; c.onlyIn(v, r) {
			c.spill(v, r)
		}
		c.Locked |= 1 << r
	}
	c.Bind(r, ir.None)
	return r
}

// Vacate gets a register ready to be overwritten, and saves what is needed after an operation.
func (c *Compiler) Vacate(r Register, operation ir.Value) {
	c.vacateSeat(seat(r), operation)
	c.vacateSeat(lowSeat(r), operation)
}

func (c *Compiler) vacateSeat(s seat, operation ir.Value) {
	r := s.register()
	c.Locked |= 1 << r
	if v := c.Occupants[s]; c.Outlives(v, operation) && c.onlyIn(v, r) {
		c.rescue(v, r)
	} else if c.isWanted(v) && c.Nodes[v].isWritten && c.Nodes[v].Registers == 1<<r && !c.IsConstant(v) {
		c.keep(v, r)
	}
	c.place(s, ir.None)
}

// keep copies a value that the guest has just stored, and will load again, to a register that is
// idle. That takes the round trip through memory out of the chain of dependencies.
func (c *Compiler) keep(v ir.Value, from Register) {
	if r := c.Free(c.Frame.Temporaries); r != NoRegister {
		if !c.isWanted(c.Occupants[r]) {
			c.host.Copy(c.Ops[v].Type, r, from)
			c.Bind(r, v)
		}
		c.Locked &^= 1 << r
	}
}

// rescue copies a value from a register to another, or else to a cell.
func (c *Compiler) rescue(v ir.Value, from Register) {
	r := c.Free(c.ClassOf(v))
	if r == NoRegister {
		c.spill(v, from)
		return
	}
	c.host.Copy(c.Ops[v].Type, r, from)
	c.Bind(r, v)
	c.Locked &^= 1 << r
}

// rescueFromSlot is rescue for a value that is only in a slot.
func (c *Compiler) rescueFromSlot(v ir.Value, slot ir.Slot) {
	r := c.Free(c.ClassOf(v))
	if r == NoRegister {
		c.host.LoadCell(c.Ops[v].Type, c.Frame.Scratch, slot)
		c.spill(v, c.Frame.Scratch)
		return
	}
	c.host.LoadCell(c.Ops[v].Type, r, slot)
	c.Bind(r, v)
	c.Locked &^= 1 << r
}

// ClassOf returns the registers that suit a value.
func (c *Compiler) ClassOf(v ir.Value) RegisterSet {
	if c.Nodes[v].IsFloat {
		return c.Frame.Vectors
	}
	return c.Frame.Temporaries
}

// vacateSlot is Vacate for a slot, pinned or not. It may use scratch.
func (c *Compiler) vacateSlot(slot ir.Slot, operation ir.Value) {
	if r := c.Frame.registerOf(slot); r != NoRegister {
		c.Vacate(r, operation)
	} else if v := c.tenantOf(slot, operation); v != ir.None {
		old := c.Nodes[v].Home
		if c.setHome(v, 0); c.Nodes[v].Registers == 0 {
			c.rescueFromSlot(v, old)
		}
	}
}

// CopyTo puts a value in a register, and notes nothing. A constant for a vector passes through scratch.
func (c *Compiler) CopyTo(r Register, v ir.Value) {
	n, op, toVector := &c.Nodes[v], &c.Ops[v], r >= c.Frame.FirstVector
	sameClass := n.Registers & c.Frame.Generals
	if toVector {
		sameClass = n.Registers & c.Frame.Vectors
	}
	switch {
	case n.Registers.Has(r):
	case sameClass != 0:
		c.host.Copy(op.Type, r, sameClass.First())
	case c.IsConstant(v) && toVector:
		c.host.Copy(op.Type, r, c.InScratch(v))
	case c.IsConstant(v):
		c.host.LoadNumber(r, op.Imm)
	case n.Registers != 0:
		c.host.Copy(op.Type, r, n.Registers.First())
	default:
		c.host.LoadCell(op.Type, r, n.Home)
	}
}

// InScratch copies a value to the scratch register, and returns that.
func (c *Compiler) InScratch(v ir.Value) Register {
	c.CopyTo(c.Frame.Scratch, v)
	return c.Frame.Scratch
}

// InRegister returns a general register that holds a value for the rest of the current operation.
func (c *Compiler) InRegister(v ir.Value) Register {
	if held := c.Nodes[v].Registers & c.Frame.Generals; held != 0 {
		if held&^c.Frame.Temporaries != 0 {
			held &^= c.Frame.Temporaries
		}
		c.Locked |= 1 << held.First()
		return held.First()
	}
	return c.fetch(v, c.Frame.Temporaries)
}

// InVector is InRegister for a vector register.
func (c *Compiler) InVector(v ir.Value) Register {
	if held := c.Nodes[v].Registers & c.Frame.Vectors; held != 0 {
		c.Locked |= 1 << held.First()
		return held.First()
	}
	return c.fetch(v, c.Frame.Vectors)
}

func (c *Compiler) fetch(v ir.Value, class RegisterSet) Register {
	r := c.Allocate(class)
	c.CopyTo(r, v)
	c.Bind(r, v)
	return r
}

// pinnedTarget returns the register of the slot that a value goes to at once, or NoRegister.
func (c *Compiler) pinnedTarget(v ir.Value) Register {
	if wide := c.Nodes[v].widenedBy; wide != 0 {
		v = wide
	}
	return c.Frame.Pinned[c.Nodes[v].Destination]
}

// Target returns the register to compute a value in. Its operands must have been fetched, since it
// may be the one that holds reusable, which may be None.
func (c *Compiler) Target(v, reusable ir.Value) Register {
	if r := c.pinnedTarget(v); r != NoRegister {
		c.Vacate(r, c.Now)
		return r
	}
	if reusable != ir.None && !c.Outlives(reusable, c.Now) {
		if held := c.Nodes[reusable].Registers & c.Frame.Temporaries; held != 0 {
			c.Locked |= 1 << held.First()
			return held.First()
		}
	}
	return c.Allocate(c.Frame.Temporaries)
}

// Define notes that a value has been computed, and sets its destination.
func (c *Compiler) Define(v ir.Value, r Register) {
	c.Bind(r, v)
	if slot := c.Nodes[v].Destination; slot != 0 {
		c.Locked = 1 << r
		c.set(slot, v)
	}
}

// IsReusable reports whether computing v over x would save a copy.
func (c *Compiler) IsReusable(x, v ir.Value) bool {
	if r := c.pinnedTarget(v); r != NoRegister {
		return c.Nodes[x].Registers.Has(r)
	}
	return !c.Outlives(x, c.Now) && c.Nodes[x].Registers&c.Frame.Temporaries != 0
}
