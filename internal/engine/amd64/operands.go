package amd64

import "goldrun/internal/ir"

// Nothing in this file changes EFLAGS.

func (c *compiler) sizeOf(v ir.Value) opcode { return sizeOfType(c.Ops[v].Type) }

func sizeOfType(t ir.Type) opcode {
	if t == ir.I64 {
		return wide
	}
	return 0
}

// asImmediate returns a constant that instructions of its size can take as it is.
func (c *compiler) asImmediate(v ir.Value) (operand, bool) {
	op := &c.Ops[v]
	return immediate(int32(op.Imm)), op.Kind == ir.Const && (op.Type == ir.I32 || op.Imm == uint64(int32(op.Imm)))
}

func (c *compiler) inScratch(v ir.Value) operand { return direct(c.InScratch(v)) }

// operand returns a value as a number, a general register or memory, whichever needs no code.
func (c *compiler) operand(v ir.Value) operand {
	if number, ok := c.asImmediate(v); ok {
		return number
	}
	if n := &c.Nodes[v]; n.Registers == 0 && n.Home != 0 {
		return cell(n.Home)
	}
	return direct(c.InRegister(v))
}

// addressable is operand, but for a number, which it puts in scratch.
func (c *compiler) addressable(v ir.Value) operand {
	if c.IsConstant(v) {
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
	if c.Outlives(v, c.Now) {
		if r := c.Free(c.Frame.Temporaries); r != noRegister {
			c.CopyTo(r, v)
			c.Bind(r, v)
			return direct(r)
		}
	}
	return c.inScratch(v)
}

// storableWhole is storable for 32 or 64 bits, which can come from a vector register too.
func (c *compiler) storableWhole(v ir.Value) operand {
	if held := c.Nodes[v].Registers; held != 0 && held&generals == 0 {
		return direct(c.InVector(v))
	}
	return c.storable(v)
}

func (c *compiler) Copy(t ir.Type, to, from register)     { c.load(sizeOfType(t), to, direct(from)) }
func (c *compiler) LoadNumber(to register, number uint64) { c.loadNumber(to, number) }
func (c *compiler) LoadCell(t ir.Type, to register, slot ir.Slot) {
	c.load(sizeOfType(t), to, cell(slot))
}
func (c *compiler) StoreCell(t ir.Type, slot ir.Slot, from register) {
	c.store(sizeOfType(t), cell(slot), direct(from))
}
func (c *compiler) StoreValue(slot ir.Slot, v ir.Value) {
	c.store(c.sizeOf(v), cell(slot), c.storableWhole(v))
}
