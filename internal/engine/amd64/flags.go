package amd64

import (
	"math/bits"
	"slices"

	"goldrun/internal/ir"
)

// hostConditions maps each ir.Cond to the test of EFLAGS after a CMP.
var hostConditions = [...]condition{
	ir.Equal: ifEqual, ir.NotEqual: ifNotEqual, ir.AboveOrEqual: ifAboveOrEqual, ir.Below: ifBelow,
	ir.Negative: ifSign, ir.NotNegative: ifNoSign, ir.Overflow: ifOverflow, ir.NoOverflow: ifNoOverflow,
	ir.Above: ifAbove, ir.BelowOrEqual: ifBelowOrEqual, ir.GreaterOrEqual: ifGreaterOrEqual, ir.Less: ifLess,
	ir.Greater: ifGreater, ir.LessOrEqual: ifLessOrEqual,
}

func flagAt(index int) ir.Flags { return ir.FlagN << (8 * index) }

// flagCells is where the numbers lie that the flags are computed from.
type flagCells struct{ minuend, subtrahend, result ir.Slot }

func flagCellsFor(word ir.Type) flagCells {
	if word == ir.I64 {
		return flagCells{cellsOfWideFlags, cellsOfWideFlags + 2, cellsOfWideFlags + 4}
	}
	return flagCells{cellMinuend, cellSubtrahend, cellResult}
}

// importFlags moves the flags from the State to the back end's cells.
func importFlags(words ir.State) {
	words[cellMarks] = markClear*eachFlag | uint32(words.Flags())
}

// exportFlags is the reverse of importFlags.
func (f *frame) exportFlags(words ir.State) {
	marks := words[cellMarks]
	explicit, low := ir.Flags(marks>>1)&ir.AllFlags, ir.Flags(marks)&ir.AllFlags
	flags := explicit & low
	if ofDifference := ir.AllFlags &^ (explicit | low); ofDifference != 0 {
		flags |= ir.EvalFlags(ir.FlagsSub, f.word, words.Get(f.minuend, f.word), words.Get(f.subtrahend, f.word), 0) & ofDifference
	}
	if ofResult := low &^ explicit; ofResult != 0 {
		flags |= ir.EvalFlags(ir.FlagsResult, f.word, words.Get(f.result, f.word), 0, 0) & ofResult
	}
	words.SetFlags(ir.AllFlags, flags)
}

// prepareChoices fills in the part of cellChoices that never changes.
func prepareChoices(words ir.State) {
	for flag := range ir.Slot(4) {
		words[cellChoices+flag] = 1 << (8 * markSet)
	}
}

func (f *frame) emitReadFlags(a *assembler) {
	const pushRAX, popRAX, addToAL, storeAHInFlags = 0x50, 0x58, 0x04, 0x9e
	tests := [4]condition{ifSign, ifEqual, ifAboveOrEqual, ifOverflow}
	// SAHF takes sign, zero and borrow from these bits of AX; an addition to AL makes the overflow.
	places := [4]byte{15, 14, 8, 0}

	a.load(f.wordSize, scratch, cell(f.minuend))
	a.alu(aluCompare, 0, cell(cellMarks), immediate(0))
	mixed := a.jump(ifNotEqual, 0)
	a.alu(aluCompare, f.wordSize, direct(scratch), cell(f.subtrahend))
	a.ret()

	a.land(mixed)
	a.alu(aluCompare, f.wordSize, direct(scratch), cell(f.subtrahend))
	for flag, test := range tests {
		a.op(opSetIf|opcode(test), 0, cellByte(cellChoices, 4*flag+markDifference))
	}
	a.alu(aluCompare, f.wordSize, cell(f.result), immediate(0))
	for flag, test := range tests[:2] {
		a.op(opSetIf|opcode(test), 0, cellByte(cellChoices, 4*flag+markResult))
	}
	a.bytes(pushRAX)
	a.loadNumber(rax, 1<<places[2]) // a borrow is the opposite of a carry
	for flag, place := range places {
		a.op(opZeroExtend8, scratch, cellByte(cellMarks, flag))
		a.op(opZeroExtend8, scratch, indexed(arenaBase, scratch, 0, cellByte(cellChoices, 4*flag).number))
		a.shift(shiftLeft, 0, scratch, place)
		a.alu(aluXor, 0, direct(rax), direct(scratch))
	}
	a.bytes(addToAL, 0x7f, storeAHInFlags, popRAX)
	a.ret()
}

// comparison says what EFLAGS hold.
type comparison struct {
	x, y       ir.Value // None for the guest's flags
	flagWrites int      // the assembler's count just after; EFLAGS are stale once that moves on
}

// writeFlags compiles one of the five operations that write flags.
func (c *compiler) writeFlags(op *ir.Op, n *node) {
	source := ir.None
	if n.deferred {
		source = c.now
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
func (c *compiler) storeDeferredFlags() {
	sources := c.deferred
	slices.Sort(sources[:])
	for _, source := range slices.Compact(sources[:]) {
		if source != ir.None {
			c.storeFlags(&c.ops[source])
			c.locked = 0
		}
	}
}

func (c *compiler) storeFlags(op *ir.Op) {
	if c.compared.x == ir.None {
		c.compared.flagWrites = -1
	}
	x, y := op.Args[0], op.Args[1]
	switch {
	case op.Kind == ir.FlagsSub && c.frame.word == ir.I64:
		c.storeForFlags(c.frame.minuend, x)
		c.storeForFlags(c.frame.subtrahend, y)
		c.store(0, cell(cellMarks), immediate(markDifference))
	case op.Kind == ir.FlagsSub:
		minuend := c.storable(x)
		if minuend.kind == isImmediate && minuend.number < 0 {
			minuend = c.inScratch(x)
		}
		c.store(wide, cell(cellMinuend), minuend)
		c.store(0, cell(cellSubtrahend), c.storable(y))
	case op.Kind == ir.FlagsResult:
		c.storeForFlags(c.frame.result, x)
		c.store16(cell(cellMarks), immediate(markResult<<8|markResult))
	case op.Kind == ir.SetFlag:
		c.store8(cellByte(cellMarks, bits.TrailingZeros64(op.Imm)/8), c.markOf(x))
	default:
		c.writeFlagsOfSum(x, y, op.Args[2])
	}
}

func (c *compiler) storeForFlags(slot ir.Slot, v ir.Value) {
	if c.ops[v].Type == c.frame.word {
		c.store(c.frame.wordSize, cell(slot), c.storable(v))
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
	word, bit := c.asBit(truth)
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
	if c.ops[x].Type != c.frame.word {
		c.op(opSignExtend32, scratch, direct(scratch)) // which gives the same N and Z
	}
	c.store(c.frame.wordSize, cell(c.frame.result), direct(scratch))
	c.op(opSetIf|opcode(ifBelow), 0, direct(scratch))
	c.bytes(0x0f, 0x90|byte(ifOverflow), modRMOfCH)
	c.shift(shiftLeft, 0, scratch, 16)
	c.alu(aluAdd, 0, direct(scratch), immediate(markClear<<24|markClear<<16|markResult<<8|markResult))
	c.store(0, cell(cellMarks), direct(scratch))
}

// test sets EFLAGS, and returns the condition under which a value is not 0.
func (c *compiler) test(v ir.Value) condition {
	if c.isFusedTest(v, c.now) {
		return c.evaluate(&c.ops[v])
	}
	c.compareWithZero(c.sizeOf(v), c.addressable(v))
	return ifNotEqual
}

// evaluate sets EFLAGS for a Compare or a Condition, unless they are right already.
func (c *compiler) evaluate(op *ir.Op) condition {
	x, y := op.Args[0], op.Args[1]
	switch {
	case c.compared == comparison{x, y, c.flagWrites}:
	case op.Kind == ir.Condition:
		c.call(c.frame.readFlags)
	default:
		second := c.operand(y)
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
	c.compared = comparison{x, y, c.flagWrites}
	return hostConditions[op.Imm]
}

func (c *compiler) compareWithZero(size opcode, x operand) {
	if x.kind == isRegister {
		c.op(opTest|size, x.base, x)
	} else {
		c.alu(aluCompare, size, x, immediate(0))
	}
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
func (c *compiler) recordDeferredFlags(s *site) {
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
			args := c.ops[source].Args
			if record.kind = c.ops[source].Kind; record.kind == ir.SetFlag {
				args[0], record.bit = c.asBit(args[0])
			}
			record.of, record.args = c.ops[args[0]].Type, c.references(args)
			c.tables.deferred = append(c.tables.deferred, record)
			s.deferredCount++
		}
	}
}
