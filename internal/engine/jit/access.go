package jit

import "goldrun/internal/ir"

// BaseReach is how far below its base a range may end and still be checked as if it included the
// word at the base. That saves an instruction on each push and in each frame.
const BaseReach = 256

// AccessExit makes the site where Go takes a closer look at a range that failed its check. The base is
// None for a constant address. The site is good until the next is made, and needs its Resume.
func (c *Compiler) AccessExit(k *Check, base ir.Value) *Site {
	value := c.reference(base)
	s := c.restart(siteAccess)
	s.value, s.low, s.size = value, k.Low-k.Origin, uint16(k.High-k.Low)
	s.reads, s.writes = k.reads, k.Writes
	s.alignment, s.alignedAt = k.Alignment, uint8(k.AlignedAt-k.Low)
	c.Hot.FlagWrites++
	return c.exit(s)
}

func (c *Compiler) load(op *ir.Op, n *Node) {
	needed := n.LastUse != 0 || n.Destination != 0
	isAtHand := n.SameAs != 0 && (c.Nodes[n.SameAs].Registers != 0 || c.IsConstant(n.SameAs))
	switch {
	case n.Check == 0 && !needed:
	case n.Check == 0 && isAtHand:
		c.forward(c.Now, n.SameAs)
	default:
		c.host.Load(op, n, needed)
	}
}

// forward gives a load the value that it would read, which is still at hand.
func (c *Compiler) forward(v, same ir.Value) {
	n, held := &c.Nodes[v], c.Nodes[same].Registers
	r := c.Frame.Pinned[n.Destination]
	c.Locked |= held
	switch {
	case r != NoRegister:
		c.Vacate(r, c.Now)
	case held&(c.Frame.Temporaries|c.Frame.Vectors) != 0 && !c.Outlives(same, c.Now):
		r = (held & (c.Frame.Temporaries | c.Frame.Vectors)).First()
	default:
		c.Locked &= held & -held
		r = c.Allocate(c.ClassOf(v))
	}
	if !held.Has(r) {
		c.CopyTo(r, same)
	}
	c.Define(v, r)
}
