package amd64

import (
	"goldrun/internal/ir"
)

func (c *compiler) Compute(v ir.Value) {
	if c.InVectors(v) {
		c.bitwiseInLanes(v)
		return
	}
	op := &c.Ops[v]
	x, y := op.Args[0], op.Args[1]
	switch op.Kind {
	case ir.Add:
		c.add(v, op)
	case ir.Sub:
		c.binary(v, aluSub, x, y)
	case ir.And:
		c.and(v, x, y)
	case ir.Or:
		c.binary(v, aluOr, x, y)
	case ir.Xor:
		c.binary(v, aluXor, x, y)
	case ir.Mul:
		c.multiply(v, x, y)
	case ir.MulHighU:
		c.multiplyHigh(v, unaryMultiply, x, y)
	case ir.MulHighS:
		c.multiplyHigh(v, unaryMultiplySigned, x, y)
	case ir.DivU, ir.DivS:
		c.divide(v, x, y, op.Kind == ir.DivS)
	case ir.Shl:
		c.shiftValue(v, shiftLeft, x, y)
	case ir.Shr:
		c.shiftValue(v, shiftRight, x, y)
	case ir.Sar:
		c.shiftValue(v, shiftRightSigned, x, y)
	case ir.Ror:
		c.shiftValue(v, shiftRotateRight, x, y)
	case ir.Clz:
		c.leadingZeros(v, x)
	case ir.ByteSwap:
		r := c.copied(v, x)
		c.bytes(0x40|byte(op.Type-ir.I32)<<3|byte(r>>3), 0x0f, 0xc8|byte(r&7))
		c.Define(v, r)
	case ir.SignExtend:
		c.unary(v, signExtension(op.Imm/8, op.Type), x)
	case ir.Convert:
		c.unary(v, opLoad|c.sizeOf(v)&c.sizeOf(x), x)
	case ir.Compare, ir.Condition:
		c.truth(v, hostConditions[c.Evaluate(op)])
	case ir.Select:
		c.selectValue(v, op)
	case ir.Peek:
		c.peek(v, ir.Access(op.Imm), x)
	case ir.Readable:
		c.testReadable(ir.Access(op.Imm), c.InRegister(x))
		c.truth(v, ifBelow)
	}
}

func signExtension(bytes uint64, to ir.Type) opcode {
	switch size := sizeOfType(to); {
	case bytes == 1:
		return opSignExtend8 | size
	case bytes == 2:
		return opSignExtend16 | size
	case to == ir.I64:
		return opSignExtend32
	}
	return opLoad
}

// unary emits an instruction that reads x and writes its target.
func (c *compiler) unary(v ir.Value, code opcode, x ir.Value) {
	source := c.addressable(x)
	r := c.Target(v, x)
	c.op(code, r, source)
	c.Define(v, r)
}

// copied returns the target of v, holding x.
func (c *compiler) copied(v, x ir.Value) register {
	source := c.operand(x)
	r := c.Target(v, x)
	c.load(c.sizeOf(v), r, source)
	return r
}

// commute puts first the argument that is better overwritten.
func (c *compiler) commute(v, x, y ir.Value) (first, second ir.Value) {
	if c.IsConstant(x) || !c.IsConstant(y) && c.IsReusable(y, v) {
		return y, x
	}
	return x, y
}

func (c *compiler) binary(v ir.Value, operation register, x, y ir.Value) {
	if operation != aluSub {
		x, y = c.commute(v, x, y)
	}
	first, second := c.operand(x), c.operand(y)
	r, size := c.Target(v, x), c.sizeOf(v)
	second = c.outOfTheWay(size, second, r, first)
	c.load(size, r, first)
	c.alu(operation, size, direct(r), second)
	c.Define(v, r)
}

// outOfTheWay moves an operand to scratch if loading first into r would destroy it.
func (c *compiler) outOfTheWay(size opcode, second operand, r register, first operand) operand {
	if !second.is(r) || first.is(r) {
		return second
	}
	c.load(size, scratch, second)
	return direct(scratch)
}

func (c *compiler) add(v ir.Value, op *ir.Op) {
	var sum operand
	var reusable ir.Value
	if base, index, shift, ok := c.ScaledIndex(op); ok {
		sum, reusable = indexed(noRegister, c.InRegister(index), shift, 0), index
		if number, ok := c.asImmediate(base); ok {
			sum.number = number.number
		} else {
			sum.base = c.InRegister(base)
		}
	} else if c.AddsCarry(v) {
		c.addCarry(v, op.Args[0], op.Args[1])
		return
	} else {
		x, y := c.commute(v, op.Args[0], op.Args[1])
		if x == y {
			c.InRegister(x)
		}
		first, second := c.operand(x), c.operand(y)
		if first.kind != isRegister || second.kind == isMemory {
			c.binary(v, aluAdd, x, y)
			return
		}
		sum, reusable = at(first.base, second.number), x
		if second.kind == isRegister {
			sum.index = second.base
		}
	}
	r := c.Target(v, reusable)
	c.op(opLea|c.sizeOf(v), r, sum)
	c.Define(v, r)
}

func (c *compiler) addCarry(v, x, carry ir.Value) {
	holds := c.test(carry)
	c.Locked = 0
	r := c.copied(v, x)
	if holds == ifBelow {
		c.alu(aluAddCarry, 0, direct(r), immediate(0))
	} else {
		c.alu(aluSubBorrow, 0, direct(r), immediate(-1))
	}
	c.Define(v, r)
}

func (c *compiler) and(v, x, y ir.Value) {
	switch mask := c.Ops[y].Imm; {
	case c.IsConstant(y) && mask == 0xff:
		c.unary(v, opZeroExtend8, x)
	case c.IsConstant(y) && mask == 0xffff:
		c.unary(v, opZeroExtend16, x)
	default:
		c.binary(v, aluAnd, x, y)
	}
}

func (c *compiler) multiply(v, x, y ir.Value) {
	x, y = c.commute(v, x, y)
	size, second := c.sizeOf(v), c.operand(y)
	if second.kind == isImmediate {
		first := c.addressable(x)
		r := c.Target(v, x)
		c.op(opMultiplyNumber|size, r, first)
		c.word(second.number)
		c.Define(v, r)
		return
	}
	first := c.operand(x)
	r := c.Target(v, x)
	second = c.outOfTheWay(size, second, r, first)
	c.load(size, r, first)
	c.op(opMultiply|size, r, second)
	c.Define(v, r)
}

// takeRAXAndRDX is for the instructions that work on those two.
func (c *compiler) takeRAXAndRDX() {
	c.Locked |= 1<<rax | 1<<rdx
	c.Vacate(rdx, c.Now-1)
	c.Vacate(rax, c.Now-1)
}

func (c *compiler) multiplyHigh(v ir.Value, operation register, x, y ir.Value) {
	c.takeRAXAndRDX()
	factor := c.inScratch(y)
	c.CopyTo(rax, x)
	c.op(opUnary|wide, operation, factor)
	c.Define(v, rdx)
}

// divide guards the two cases in which the host would fault.
func (c *compiler) divide(v, x, y ir.Value, signed bool) {
	const spreadSign = 0x99
	size := c.sizeOf(v)
	c.takeRAXAndRDX()
	divisor := c.inScratch(y)
	c.loadNumber(rax, 0)
	c.compareWithZero(size, divisor)
	byZero := c.jump(ifEqual, 0)
	c.CopyTo(rax, x)
	if signed {
		c.alu(aluCompare, size, divisor, immediate(-1))
		ordinary := c.jump(ifNotEqual, 0)
		c.op(opUnary|size, unaryNegate, direct(rax))
		c.loadNumber(scratch, 1)
		c.land(ordinary)
		if size == wide {
			c.bytes(0x48)
		}
		c.bytes(spreadSign)
		c.op(opUnary|size, unaryDivideSigned, divisor)
	} else {
		c.loadNumber(rdx, 0)
		c.op(opUnary|size, unaryDivide, divisor)
	}
	c.land(byZero)
	c.Define(v, rax)
}

// flaglessShifts are SHLX, SHRX and SARX.
var flaglessShifts = [...]opcode{shiftLeft: 0xf7 | prefix66, shiftRight: 0xf7 | prefixF2, shiftRightSigned: 0xf7 | prefixF3}

func (c *compiler) shiftValue(v ir.Value, operation register, x, count ir.Value) {
	size := c.sizeOf(v)
	var r register
	switch {
	case c.IsConstant(count):
		r = c.copied(v, x)
		c.shift(operation, size, r, byte(c.Ops[count].Imm%c.Ops[v].Type.Bits()))
	case c.features.BMI2 && operation != shiftRotateRight:
		counter := c.InRegister(count)
		source := c.addressable(x)
		r = c.Target(v, x)
		c.vexOp(flaglessShifts[operation]|size, r, counter, source)
	default:
		c.inScratch(count)
		r = c.copied(v, x)
		c.op(opShiftByCL|size, operation, direct(r))
	}
	c.Define(v, r)
}

func (c *compiler) leadingZeros(v, x ir.Value) {
	size, top := c.sizeOf(x), c.Ops[x].Type.Bits()-1
	if c.features.LZCNT {
		c.unary(v, opLeadingZeros|size, x)
		return
	}
	source := c.addressable(x)
	r := c.Target(v, x)
	c.op(opBitScanReverse|size, r, source)
	c.loadNumber(scratch, (top+1)^top)
	c.op(opMoveIf|opcode(ifEqual), r, direct(scratch))
	c.alu(aluXor, 0, direct(r), immediate(int32(top)))
	c.Define(v, r)
}

// truth makes a value of a test of EFLAGS.
func (c *compiler) truth(v ir.Value, holds condition) {
	c.Locked = 0
	r := c.Target(v, ir.None)
	c.loadNumber(r, 0)
	c.op(opSetIf|opcode(holds), 0, direct(r))
	c.Define(v, r)
}

func (c *compiler) selectValue(v ir.Value, op *ir.Op) {
	replaces := c.test(op.Args[0])
	c.Locked = 0
	kept, other := op.Args[2], op.Args[1]
	if !c.IsReusable(kept, v) && (c.IsReusable(other, v) || c.IsConstant(other)) {
		kept, other, replaces = other, kept, replaces.not()
	}
	size, first, second := c.sizeOf(v), c.operand(kept), c.addressable(other)
	r := c.Target(v, kept)
	second = c.outOfTheWay(size, second, r, first)
	c.load(size, r, first)
	c.op(opMoveIf|opcode(replaces)|size, r, second)
	c.Define(v, r)
}
