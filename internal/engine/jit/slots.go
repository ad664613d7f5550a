package jit

import "goldrun/internal/ir"

func (c *Compiler) get(v ir.Value, slot ir.Slot) {
	t := c.Ops[v].Type
	last, own := slot+t.Slots()-1, c.Frame.registerFor(slot, t)
	inMemory := c.Frame.registerOf(slot) == NoRegister && c.Frame.registerOf(last) == NoRegister
	switch {
	case own != NoRegister && !c.Outlives(c.Occupants[own], c.Now):
		c.Bind(own, v)
	case t < c.Frame.Word && c.takeLowSeat(c.Frame.registerFor(slot, c.Frame.Word), v):
	case inMemory && last < ir.CPUSlots && c.tenantOf(slot, c.Now) == ir.None && c.tenantOf(last, c.Now) == ir.None:
		c.setHome(v, slot)
	default:
		r := c.Allocate(c.ClassOf(v))
		c.ReadSlot(t, r, slot)
		c.Bind(r, v)
	}
}

func (c *Compiler) set(slot ir.Slot, v ir.Value) {
	n, t := &c.Nodes[v], c.Ops[v].Type
	c.Locked |= n.Registers
	if own := c.Frame.registerFor(slot, t); own != NoRegister {
		if !n.Registers.Has(own) {
			c.Vacate(own, c.Now)
			c.CopyTo(own, v)
			c.Bind(own, v)
		}
		return
	}
	if n.Home == slot {
		return
	}
	last := slot + t.Slots() - 1
	if pinned := c.Frame.registersOf(slot, t); pinned != 0 {
		c.setThroughMemory(slot, v, pinned)
		return
	}
	c.vacateSlot(slot, c.Now)
	c.vacateSlot(last, c.Now)
	c.host.StoreValue(slot, v)
	if n.Home == 0 && last < ir.CPUSlots && !c.IsConstant(v) {
		c.setHome(v, slot)
	}
}

// setThroughMemory sets slots that overlap pinned registers, and are not just one of them.
func (c *Compiler) setThroughMemory(slot ir.Slot, v ir.Value, pinned RegisterSet) {
	c.Locked |= pinned
	c.vacateSlot(slot, c.Now-1)
	c.vacateSlot(slot+c.Ops[v].Type.Slots()-1, c.Now-1)
	c.writeBack(pinned)
	c.host.StoreValue(slot, v)
	for r := range pinned.All {
		c.host.LoadCell(c.Frame.Word, r, c.Frame.SavedAt[r])
	}
}

// ReadSlot copies slots to a register. Pinned ones that do not start a register pass through memory.
func (c *Compiler) ReadSlot(t ir.Type, to Register, slot ir.Slot) {
	if r := c.Frame.registerFor(slot, max(t, c.Frame.Word)); r != NoRegister {
		c.host.Copy(t, to, r)
		return
	}
	c.writeBack(c.Frame.registersOf(slot, t))
	c.host.LoadCell(t, to, slot)
}

func (c *Compiler) writeBack(pinned RegisterSet) {
	for r := range pinned.All {
		c.host.StoreCell(c.Frame.Word, c.Frame.SavedAt[r], r)
	}
}
