package arm64

import "goldrun/internal/ir"

// onRegisters has the instruction for each operation on two values.
var onRegisters = [...]opcode{
	ir.Add: opAdd, ir.Sub: opSub, ir.And: opAnd, ir.Or: opOr, ir.Xor: opXor,
	ir.Mul: opMultiply, ir.MulHighU: opMultiplyHighUnsigned, ir.MulHighS: opMultiplyHighSigned,
	ir.DivU: opDivideUnsigned, ir.DivS: opDivideSigned,
	ir.Shl: opShiftLeft, ir.Shr: opShiftRight, ir.Sar: opShiftRightSigned, ir.Ror: opRotateRight,
}

func (c *compiler) Compute(v ir.Value) {
	if c.InVectors(v) {
		c.bitwiseInLanes(v)
		return
	}
	op := &c.Ops[v]
	x := op.Args[0]
	switch op.Kind {
	case ir.Add:
		c.add(v, op)
	case ir.Clz:
		c.unary(v, x, func(r, x register) { c.op(opLeadingZeros|c.sizeOf(op.Args[0]), r, x, 0) })
	case ir.ByteSwap:
		c.unary(v, x, func(r, x register) { c.op([...]opcode{ir.I32: opReverse32, ir.I64: opReverse64}[op.Type], r, x, 0) })
	case ir.SignExtend:
		c.unary(v, x, func(r, x register) { c.field(opSignedField, op.Type, r, x, 0, op.Imm-1) })
	case ir.Convert:
		c.unary(v, x, func(r, x register) { c.copy(min(op.Type, c.Ops[op.Args[0]].Type), r, x) })
	case ir.Compare, ir.Condition:
		c.truth(v, c.Evaluate(op))
	case ir.Select:
		c.selectValue(v, op)
	case ir.Peek:
		c.peek(v, ir.Access(op.Imm), x)
	case ir.Readable:
		c.testReadable(ir.Access(op.Imm), c.InRegister(x))
		c.truth(v, ir.Below)
	default:
		c.binary(v, op)
	}
}

func (c *compiler) sizeOf(v ir.Value) opcode { return sizeOfType(c.Ops[v].Type) }
func (c *compiler) isZero(v ir.Value) bool   { return c.IsConstant(v) && c.Ops[v].Imm == 0 }

// source is InRegister for an operand that may be the zero register.
func (c *compiler) source(v ir.Value) register {
	if c.isZero(v) {
		return zero
	}
	return c.InRegister(v)
}

// signedConstant returns a value that is a constant of up to 24 bits and a sign.
func (c *compiler) signedConstant(v ir.Value) (number int64, ok bool) {
	number = c.Ops[v].Type.Signed(c.Ops[v].Imm)
	return number, c.IsConstant(v) && -1<<24 < number && number < 1<<24
}

// unary has emit compute v from x, in registers that may be the same.
func (c *compiler) unary(v, x ir.Value, emit func(target, x register)) {
	first := c.InRegister(x)
	r := c.Target(v, x)
	emit(r, first)
	c.Define(v, r)
}

func (c *compiler) twoRegisters(v ir.Value, code opcode, x, y ir.Value) {
	first, second := c.source(x), c.source(y)
	r := c.Target(v, x)
	c.op(code|c.sizeOf(v), r, first, second)
	c.Define(v, r)
}

func (c *compiler) binary(v ir.Value, op *ir.Op) {
	x, y, t := op.Args[0], op.Args[1], op.Type
	number := c.Ops[y].Imm
	addend, isAddend := c.signedConstant(y)
	switch kind := op.Kind; {
	case isAddend && kind == ir.Add:
		c.unary(v, x, func(r, x register) { c.addNumber(sizeOfType(t), r, x, addend) })
	case isAddend && kind == ir.Sub:
		c.unary(v, x, func(r, x register) { c.addNumber(sizeOfType(t), r, x, -addend) })
	case isAddend && kind == ir.Xor && addend == -1:
		c.unary(v, x, func(r, x register) { c.op(opOrNot|sizeOfType(t), r, zero, x) })
	case c.IsConstant(y) && ir.And <= kind && kind <= ir.Xor:
		c.unary(v, x, func(r, x register) { c.logicalNumber(onRegisters[kind], t, r, x, number) })
	case c.IsConstant(y) && ir.Shl <= kind && kind <= ir.Ror:
		c.unary(v, x, func(r, x register) { c.shift(kind, t, r, x, number%t.Bits()) })
	default:
		c.twoRegisters(v, onRegisters[kind], x, y)
	}
}

func (a assembler) shift(kind ir.Kind, t ir.Type, target, source register, count uint64) {
	switch size, top := sizeOfType(t), t.Bits()-1; kind {
	case ir.Shl:
		a.field(opUnsignedField, t, target, source, -count&top, top-count)
	case ir.Shr:
		a.field(opUnsignedField, t, target, source, count, top)
	case ir.Sar:
		a.field(opSignedField, t, target, source, count, top)
	default:
		a.op(opExtract|size|size>>9|shiftedBy(uint8(count)), target, source, source)
	}
}

func (c *compiler) add(v ir.Value, op *ir.Op) {
	if base, index, shift, ok := c.ScaledIndex(op); ok {
		c.twoRegisters(v, opAdd|shiftedBy(shift), base, index)
	} else if c.AddsCarry(v) {
		carries := c.Test(op.Args[1])
		c.Locked = 0
		c.twoRegisters(v, opSelectOrIncrement|when(carries.Not()), op.Args[0], op.Args[0])
	} else {
		c.binary(v, op)
	}
}

// truth makes a value of a test of the host's flags.
func (c *compiler) truth(v ir.Value, holds ir.Cond) {
	c.Locked = 0
	r := c.Target(v, ir.None)
	c.op(opSelectOrIncrement|when(holds.Not()), r, zero, zero)
	c.Define(v, r)
}

func (c *compiler) selectValue(v ir.Value, op *ir.Op) {
	holds := c.Test(op.Args[0])
	c.Locked = 0
	c.twoRegisters(v, opSelect|when(holds), op.Args[1], op.Args[2])
}
