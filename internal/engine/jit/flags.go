package jit

import (
	"slices"

	"goldrun/internal/ir"
)

func flagAt(index int) ir.Flags { return ir.FlagN << (8 * index) }

// comparison says what the host's flags hold.
type comparison struct {
	x, y       ir.Value // None for the guest's flags
	flagWrites int      // Hot's count just after; the flags are stale once that moves on
}

// writeFlags compiles one of the five operations that write flags.
func (c *Compiler) writeFlags(op *ir.Op, n *Node) {
	source := ir.None
	if n.deferred {
		source = c.Now
	}
	for flag := range c.deferred {
		if ir.Flags(op.Imm)&flagAt(flag) != 0 {
			c.deferred[flag] = source
		}
	}
	if !n.deferred {
		c.storeFlags(op)
	}
}

var noneDeferred = [4]ir.Value{ir.None, ir.None, ir.None, ir.None}

// storeDeferredFlags catches up with the deferred operations, in their order.
func (c *Compiler) storeDeferredFlags() {
	sources := c.deferred
	slices.Sort(sources[:])
	for _, source := range slices.Compact(sources[:]) {
		if source != ir.None {
			c.storeFlags(&c.Ops[source])
			c.Locked = 0
		}
	}
}

func (c *Compiler) storeFlags(op *ir.Op) {
	if c.compared.x == ir.None {
		c.compared.flagWrites = -1
	}
	c.host.StoreFlags(op)
}

// Test sets the host's flags, and returns the condition under which a value is not 0.
func (c *Compiler) Test(v ir.Value) ir.Cond {
	if c.IsFusedTest(v, c.Now) {
		return c.Evaluate(&c.Ops[v])
	}
	c.host.Compare(v, ir.None)
	return ir.NotEqual
}

// Evaluate sets the host's flags for a Compare or a Condition, unless they are right already.
func (c *Compiler) Evaluate(op *ir.Op) ir.Cond {
	c.CompareOnce(op.Args[0], op.Args[1])
	return ir.Cond(op.Imm)
}

// CompareOnce is Evaluate by the arguments.
func (c *Compiler) CompareOnce(x, y ir.Value) {
	switch {
	case c.compared == comparison{x, y, c.Hot.FlagWrites}:
	case x == ir.None:
		c.host.ReadFlags()
	default:
		c.host.Compare(x, y)
	}
	c.compared = comparison{x, y, c.Hot.FlagWrites}
}

// deferredFlags is a flag operation that Go carries out if the block is left early.
type deferredFlags struct {
	kind  ir.Kind
	of    ir.Type
	flags uint8 // a bit for each that it still decides, N lowest
	bit   uint8 // of the argument of SetFlag
	args  [3]reference
}

func (d *deferredFlags) apply(words ir.State) {
	var mask ir.Flags
	for flag := range 4 {
		mask |= flagAt(flag) * ir.Flags(d.flags>>flag&1)
	}
	first := d.args[0].read(words)
	if d.kind == ir.SetFlag {
		first = first >> d.bit & 1
	}
	words.SetFlags(mask, ir.EvalFlags(d.kind, d.of, first, d.args[1].read(words), d.args[2].read(words)))
}

// recordDeferredFlags notes for a site how to make the flags exact.
func (c *Compiler) recordDeferredFlags(s *Site) {
	if c.deferred == noneDeferred {
		return
	}
	s.firstDeferred = int32(len(c.tables.deferred))
	sources := c.deferred
	for _, source := range c.deferred {
		record := deferredFlags{}
		for flag := range sources {
			if source != ir.None && sources[flag] == source {
				record.flags, sources[flag] = record.flags|1<<flag, ir.None
			}
		}
		if record.flags != 0 {
			args := c.Ops[source].Args
			if record.kind = c.Ops[source].Kind; record.kind == ir.SetFlag {
				args[0], record.bit = c.AsBit(args[0])
			}
			record.of, record.args = c.Ops[args[0]].Type, c.references(args)
			c.tables.deferred = append(c.tables.deferred, record)
			s.deferredCount++
		}
	}
}
