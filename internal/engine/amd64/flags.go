package amd64

import (
	"math/bits"

	"goldrun/internal/engine/jit"
	"goldrun/internal/ir"
)

// hostConditions maps each ir.Cond to the test of EFLAGS after a CMP.
var hostConditions = [...]condition{
	ir.Equal: ifEqual, ir.NotEqual: ifNotEqual, ir.AboveOrEqual: ifAboveOrEqual, ir.Below: ifBelow,
	ir.Negative: ifSign, ir.NotNegative: ifNoSign, ir.Overflow: ifOverflow, ir.NoOverflow: ifNoOverflow,
	ir.Above: ifAbove, ir.BelowOrEqual: ifBelowOrEqual, ir.GreaterOrEqual: ifGreaterOrEqual, ir.Less: ifLess,
	ir.Greater: ifGreater, ir.LessOrEqual: ifLessOrEqual, jit.Always: always,
}

// flagCells is where the numbers lie that the flags are computed from.
type flagCells struct{ minuend, subtrahend, result ir.Slot }

func flagCellsFor(word ir.Type) flagCells {
	if word == ir.I64 {
		return flagCells{cellsOfWideFlags, cellsOfWideFlags + 2, cellsOfWideFlags + 4}
	}
	return flagCells{cellMinuend, cellSubtrahend, cellResult}
}

func (c *compiler) ImportFlags(words ir.State) {
	words[cellMarks] = markClear*eachFlag | uint32(words.Flags())
}

func (c *compiler) ExportFlags(words ir.State) {
	marks := words[cellMarks]
	explicit, low := ir.Flags(marks>>1)&ir.AllFlags, ir.Flags(marks)&ir.AllFlags
	flags := explicit & low
	if ofDifference := ir.AllFlags &^ (explicit | low); ofDifference != 0 {
		flags |= ir.EvalFlags(ir.FlagsSub, c.Frame.Word, words.Get(c.minuend, c.Frame.Word), words.Get(c.subtrahend, c.Frame.Word), 0) & ofDifference
	}
	if ofResult := low &^ explicit; ofResult != 0 {
		flags |= ir.EvalFlags(ir.FlagsResult, c.Frame.Word, words.Get(c.result, c.Frame.Word), 0, 0) & ofResult
	}
	words.SetFlags(ir.AllFlags, flags)
}

// prepareChoices fills in the part of cellChoices that never changes.
func prepareChoices(words ir.State) {
	for flag := range ir.Slot(4) {
		words[cellChoices+flag] = 1 << (8 * markSet)
	}
}

func (c *compiler) emitReadFlags() {
	const pushRAX, popRAX, addToAL, storeAHInFlags = 0x50, 0x58, 0x04, 0x9e
	tests := [4]condition{ifSign, ifEqual, ifAboveOrEqual, ifOverflow}
	// SAHF takes sign, zero and borrow from these bits of AX; an addition to AL makes the overflow.
	places := [4]byte{15, 14, 8, 0}

	c.load(c.wordSize, scratch, cell(c.minuend))
	c.alu(aluCompare, 0, cell(cellMarks), immediate(0))
	mixed := c.jump(ifNotEqual, 0)
	c.alu(aluCompare, c.wordSize, direct(scratch), cell(c.subtrahend))
	c.ret()

	c.land(mixed)
	c.alu(aluCompare, c.wordSize, direct(scratch), cell(c.subtrahend))
	for flag, test := range tests {
		c.op(opSetIf|opcode(test), 0, cellByte(cellChoices, 4*flag+markDifference))
	}
	c.alu(aluCompare, c.wordSize, cell(c.result), immediate(0))
	for flag, test := range tests[:2] {
		c.op(opSetIf|opcode(test), 0, cellByte(cellChoices, 4*flag+markResult))
	}
	c.bytes(pushRAX)
	c.loadNumber(rax, 1<<places[2]) // a borrow is the opposite of a carry
	for flag, place := range places {
		c.op(opZeroExtend8, scratch, cellByte(cellMarks, flag))
		c.op(opZeroExtend8, scratch, indexed(arenaBase, scratch, 0, cellByte(cellChoices, 4*flag).number))
		c.shift(shiftLeft, 0, scratch, place)
		c.alu(aluXor, 0, direct(rax), direct(scratch))
	}
	c.bytes(addToAL, 0x7f, storeAHInFlags, popRAX)
	c.ret()
}

func (c *compiler) StoreFlags(op *ir.Op) {
	x, y := op.Args[0], op.Args[1]
	switch {
	case op.Kind == ir.FlagsSub && c.Frame.Word == ir.I64:
		c.storeForFlags(c.minuend, x)
		c.storeForFlags(c.subtrahend, y)
		c.store(0, cell(cellMarks), immediate(markDifference))
	case op.Kind == ir.FlagsSub:
		minuend := c.storable(x)
		if minuend.kind == isImmediate && minuend.number < 0 {
			minuend = c.inScratch(x)
		}
		c.store(wide, cell(cellMinuend), minuend)
		c.store(0, cell(cellSubtrahend), c.storable(y))
	case op.Kind == ir.FlagsResult:
		c.storeForFlags(c.result, x)
		c.store16(cell(cellMarks), immediate(markResult<<8|markResult))
	case op.Kind == ir.SetFlag:
		c.store8(cellByte(cellMarks, bits.TrailingZeros64(op.Imm)/8), c.markOf(x))
	default:
		c.writeFlagsOfSum(x, y, op.Args[2])
	}
}

func (c *compiler) storeForFlags(slot ir.Slot, v ir.Value) {
	if c.Ops[v].Type == c.Frame.Word {
		c.store(c.wordSize, cell(slot), c.storable(v))
		return
	}
	c.inScratch(v)
	c.shift(shiftLeft, wide, scratch, 32)
	c.store(wide, cell(slot), direct(scratch))
}

// markOf returns markSet or markClear for a truth value.
func (c *compiler) markOf(truth ir.Value) operand {
	if number, ok := c.asImmediate(truth); ok {
		return immediate(number.number + markClear)
	}
	word, bit := c.AsBit(truth)
	mark := c.inScratch(word)
	if bit != 0 {
		c.shift(shiftRight, 0, scratch, bit)
	}
	if word != truth && bit != 31 {
		c.alu(aluAnd, 0, mark, immediate(1))
	}
	c.op(opLea, scratch, at(scratch, markClear))
	return mark
}

func (c *compiler) writeFlagsOfSum(x, y, carry ir.Value) {
	const modRMOfCH = 0xc5
	addition := aluAdd
	if carry != ir.None {
		addition = aluAddCarry
		c.op(opUnary, unaryNegate, c.inScratch(carry)) // borrows unless it is 0
	}
	addend := c.operand(y)
	c.alu(addition, c.sizeOf(x), c.inScratch(x), addend)
	if c.Ops[x].Type != c.Frame.Word {
		c.op(opSignExtend32, scratch, direct(scratch)) // which gives the same N and Z
	}
	c.store(c.wordSize, cell(c.result), direct(scratch))
	c.op(opSetIf|opcode(ifBelow), 0, direct(scratch))
	c.bytes(0x0f, 0x90|byte(ifOverflow), modRMOfCH)
	c.shift(shiftLeft, 0, scratch, 16)
	c.alu(aluAdd, 0, direct(scratch), immediate(markClear<<24|markClear<<16|markResult<<8|markResult))
	c.store(0, cell(cellMarks), direct(scratch))
}

// test sets EFLAGS, and returns the condition under which a value is not 0.
func (c *compiler) test(v ir.Value) condition { return hostConditions[c.Test(v)] }

func (c *compiler) ReadFlags() { c.call(c.readFlags) }

func (c *compiler) Compare(x, y ir.Value) {
	second := immediate(0)
	if y != ir.None {
		second = c.operand(y)
	}
	first := c.addressable(x)
	if first.kind == isMemory && second.kind == isMemory {
		first = c.inScratch(x)
	}
	if second == immediate(0) {
		c.compareWithZero(c.sizeOf(x), first)
	} else {
		c.alu(aluCompare, c.sizeOf(x), first, second)
	}
}

func (c *compiler) compareWithZero(size opcode, x operand) {
	if x.kind == isRegister {
		c.op(opTest|size, x.base, x)
	} else {
		c.alu(aluCompare, size, x, immediate(0))
	}
}
