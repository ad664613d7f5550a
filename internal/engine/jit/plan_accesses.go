package jit

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// Check is one test of the page limits, for all accesses near the one that it comes before.
type Check struct {
	root        ir.Value // what all their addresses are constants away from; None for 0
	Origin      int64    // the first access's base, from root
	Low, High   int64    // the bytes covered, from root
	Alignment   uint8    // a mask of bits that must be clear
	AlignedAt   int64    // in this address, from root
	reads       bool
	Writes      bool
	at, stretch ir.Value // its own operation, and the planner's stretch there
}

// IsWithinPage reports whether the range cannot cross into another page, if it is aligned.
func (c *Check) IsWithinPage() bool {
	return c.High-c.Low == 1 || c.High-c.Low == int64(c.Alignment)+1 && c.AlignedAt == c.Low
}

const (
	// maxOffset bounds a constant that goes into an address, and maxSpan what one check covers.
	maxOffset = memory.PageSize
	maxSpan   = memory.PageSize / 2
	// maxSearch bounds the search for a check that an access can share, and for what it will read.
	maxSearch = 16
)

// asSum takes apart a value plus a small constant.
func (p *planner) asSum(v ir.Value) (base ir.Value, offset int32, ok bool) {
	op := &p.Ops[v]
	if op.Kind != ir.Add || p.Ops[op.Args[1]].Kind != ir.Const {
		return v, 0, false
	}
	distance := op.Type.Signed(p.Ops[op.Args[1]].Imm)
	if distance < -maxOffset || distance > maxOffset {
		return v, 0, false
	}
	return op.Args[0], int32(distance), true
}

// rootOf returns the oldest value that v is known to be a constant away from.
func (p *planner) rootOf(v ir.Value) (root ir.Value, distance int64) {
	for {
		base, offset, isSum := p.asSum(v)
		switch same := p.Nodes[v].SameAs; {
		case isSum:
			v, distance = base, distance+int64(offset)
		case same != 0:
			v = same
		default:
			return v, distance
		}
	}
}

// content says that memory holds a value, since an access. Every access in a block is direct, so
// only the block's own stores can change that.
type content struct {
	root, value, since ir.Value
	low, high          int64 // equal once a store may have overwritten it
}

func (p *planner) followContents(v ir.Value, op *ir.Op, root ir.Value, low int64) {
	size := ir.Access(op.Imm).Size()
	own := content{root, v, v, low, low + int64(size)}
	recent := p.contents[max(0, len(p.contents)-maxSearch):]
	if op.Kind == ir.Store {
		own.value = op.Args[1]
		if len(recent) < len(p.contents) {
			p.contentsFloor = max(p.contentsFloor, recent[0].since)
		}
		for i := range recent {
			if old := &recent[i]; old.root != root || old.low < own.high && own.low < old.high {
				old.high = old.low
			}
		}
	} else {
		for i := len(recent) - 1; i >= 0; i-- {
			old := &recent[i]
			if old.root == root && old.low == own.low && old.high == own.high && old.since >= max(p.lastHelper, p.contentsFloor) {
				p.Nodes[v].SameAs, p.Nodes[old.value].wantedUntil = old.value, v
				break
			}
		}
	}
	if size >= 4 {
		p.contents = append(p.contents, own)
	}
}

func (p *planner) planAccess(v ir.Value, op *ir.Op) {
	n, address, access := &p.Nodes[v], op.Args[0], ir.Access(op.Imm)
	own := Check{root: ir.None, reads: op.Kind == ir.Load, Writes: op.Kind == ir.Store, at: v, stretch: p.stretch}
	if p.Ops[address].Kind == ir.Const && p.Ops[address].Imm>>ir.AddressBits == 0 {
		n.Base, own.Low = ir.None, int64(p.Ops[address].Imm)
	} else {
		n.Base = address
		if !p.Nodes[address].stored {
			n.Base, n.Offset, p.Nodes[address].addressed = p.asSum(address)
		}
		p.Nodes[n.Base].uses++
		own.root, own.Origin = p.rootOf(n.Base)
		own.Low = own.Origin + int64(n.Offset)
	}
	own.High = own.Low + int64(access.Size())
	if access&ir.Aligned != 0 {
		own.Alignment, own.AlignedAt = uint8(min(access.Size(), 4)-1), own.Low
	}

	p.followContents(v, op, own.root, own.Low)

	for i := len(p.open) - 1; i >= max(0, len(p.open)-maxSearch); i-- {
		if earlier := &p.Checks[p.open[i]]; earlier.at > p.lastHelper && earlier.absorb(&own) {
			return
		}
	}
	p.open, p.Checks = append(p.open, int32(len(p.Checks))), append(p.Checks, own)
	n.Check, p.lastExit = int32(len(p.Checks)), v
}

// absorb widens a check to cover a later one, unless that is likely to make it fail needlessly.
func (c *Check) absorb(later *Check) bool {
	if c.root != later.root {
		return false
	}
	low, high := min(c.Low, later.Low), max(c.High, later.High)
	if later.Origin != c.Origin {
		// With the other base inside the range, adding to it cannot wrap either.
		low, high = min(low, later.Origin), max(high, later.Origin)
	}
	certain := c.stretch == later.stretch
	switch {
	case high-low > maxSpan:
		return false
	case c.root == ir.None && low/memory.PageSize != (high-1)/memory.PageSize:
		return false
	case later.Writes && !c.Writes && !certain:
		return false
	case later.Alignment == 0:
	case c.Alignment == 0 && certain:
		c.Alignment, c.AlignedAt = later.Alignment, later.AlignedAt
	case later.Alignment > c.Alignment || (later.AlignedAt-c.AlignedAt)&int64(later.Alignment) != 0:
		return false
	}
	c.Low, c.High, c.reads, c.Writes = low, high, c.reads || later.reads, c.Writes || later.Writes
	return true
}
