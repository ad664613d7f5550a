package amd64

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// check is one test of the page limits, for all accesses near the one that it comes before.
type check struct {
	root        ir.Value // what all their addresses are constants away from; None for 0
	origin      int64    // the first access's base, from root
	low, high   int64    // the bytes covered, from root
	alignment   uint8    // a mask of bits that must be clear
	alignedAt   int64    // in this address, from root
	reads       bool
	writes      bool
	at, stretch ir.Value // its own operation, and the planner's stretch there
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
	op := &p.ops[v]
	if op.Kind != ir.Add || p.ops[op.Args[1]].Kind != ir.Const {
		return v, 0, false
	}
	distance := op.Type.Signed(p.ops[op.Args[1]].Imm)
	if distance < -maxOffset || distance > maxOffset {
		return v, 0, false
	}
	return op.Args[0], int32(distance), true
}

// rootOf returns the oldest value that v is known to be a constant away from.
func (p *planner) rootOf(v ir.Value) (root ir.Value, distance int64) {
	for {
		base, offset, isSum := p.asSum(v)
		switch same := p.nodes[v].sameAs; {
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
				p.nodes[v].sameAs, p.nodes[old.value].wantedUntil = old.value, v
				break
			}
		}
	}
	if size >= 4 {
		p.contents = append(p.contents, own)
	}
}

func (p *planner) planAccess(v ir.Value, op *ir.Op) {
	n, address, access := &p.nodes[v], op.Args[0], ir.Access(op.Imm)
	own := check{root: ir.None, reads: op.Kind == ir.Load, writes: op.Kind == ir.Store, at: v, stretch: p.stretch}
	if p.ops[address].Kind == ir.Const && p.ops[address].Imm>>ir.AddressBits == 0 {
		n.base, own.low = ir.None, int64(p.ops[address].Imm)
	} else {
		n.base = address
		if !p.nodes[address].stored {
			n.base, n.offset, p.nodes[address].addressed = p.asSum(address)
		}
		p.nodes[n.base].uses++
		own.root, own.origin = p.rootOf(n.base)
		own.low = own.origin + int64(n.offset)
	}
	own.high = own.low + int64(access.Size())
	if access&ir.Aligned != 0 {
		own.alignment, own.alignedAt = uint8(min(access.Size(), 4)-1), own.low
	}

	p.followContents(v, op, own.root, own.low)

	for i := len(p.open) - 1; i >= max(0, len(p.open)-maxSearch); i-- {
		if earlier := &p.checks[p.open[i]]; earlier.at > p.lastHelper && earlier.absorb(&own) {
			return
		}
	}
	p.open, p.checks = append(p.open, int32(len(p.checks))), append(p.checks, own)
	n.check, p.lastExit = int32(len(p.checks)), v
}

// absorb widens a check to cover a later one, unless that is likely to make it fail needlessly.
func (c *check) absorb(later *check) bool {
	if c.root != later.root {
		return false
	}
	low, high := min(c.low, later.low), max(c.high, later.high)
	if later.origin != c.origin {
		// With the other base inside the range, adding to it cannot wrap either.
		low, high = min(low, later.origin), max(high, later.origin)
	}
	certain := c.stretch == later.stretch
	switch {
	case high-low > maxSpan:
		return false
	case c.root == ir.None && low/memory.PageSize != (high-1)/memory.PageSize:
		return false
	case later.writes && !c.writes && !certain:
		return false
	case later.alignment == 0:
	case c.alignment == 0 && certain:
		c.alignment, c.alignedAt = later.alignment, later.alignedAt
	case later.alignment > c.alignment || (later.alignedAt-c.alignedAt)&int64(later.alignment) != 0:
		return false
	}
	c.low, c.high, c.reads, c.writes = low, high, c.reads || later.reads, c.writes || later.writes
	return true
}
