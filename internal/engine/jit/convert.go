package jit

import "goldrun/internal/ir"

// A 64-bit guest converts around nearly every 32-bit instruction, so most conversions must take no code.

// planWidening lets the operation just before a Convert compute in the Convert's destination.
func (p *planner) planWidening(convert ir.Value) {
	x := p.Ops[convert].Args[0]
	if kind := p.Ops[x].Kind; p.Ops[x].Type == p.Ops[convert].Type || kind == ir.Const || kind == ir.Get || kind == ir.Convert {
		return
	}
	for _, op := range p.Ops[x+1 : convert] {
		if op.Kind > ir.Const {
			return
		}
	}
	p.Nodes[x].widenedBy = convert
}

func (c *Compiler) convert(v ir.Value) {
	x := c.Ops[v].Args[0]
	switch from, to := c.Ops[x].Type, c.Ops[v].Type; {
	case c.InVectors(v) || from == to:
		c.host.Compute(v)
	case from < to:
		c.widen(v, x)
	default:
		if held := c.Nodes[x].Registers & c.Frame.pinned; held == 0 || !c.takeLowSeat(held.First(), v) {
			c.host.Compute(v)
		}
	}
}

func (c *Compiler) widen(v, x ir.Value) {
	held, own := c.Nodes[x].Registers, c.pinnedTarget(v)
	switch temporaries := held & c.Frame.Temporaries; {
	case c.Nodes[x].widenedBy == v && held.Has(own):
		c.Define(v, own)
	case own == NoRegister && temporaries != 0 && !c.Outlives(x, c.Now):
		c.Define(v, temporaries.First())
	default:
		c.host.Compute(v)
		if own != NoRegister && !c.IsConstant(x) {
			c.takeLowSeat(own, x)
		}
	}
}

// takeLowSeat notes that the low word of a pinned register is a value, unless another is needed there.
func (c *Compiler) takeLowSeat(r Register, v ir.Value) bool {
	if r == NoRegister || c.Ops[v].Type == c.Frame.Word || c.Outlives(c.Occupants[lowSeat(r)], c.Now) {
		return false
	}
	c.place(lowSeat(r), v)
	return true
}
