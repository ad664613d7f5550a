package arm64

import (
	"math/bits"

	"goldrun/internal/ir"
)

// A value is in the low half of a vector register, and one of 32 bits has zeros above it there. What the
// high half holds never counts.

// laneCoder emits one operation. The result's register is none of the arguments'.
type laneCoder struct {
	*compiler
	ir.LaneShortcut
	// The first argument stands in for those that are absent.
	a, b, c, result register
	// status is the helper's slot, and slow the code that calls it. Only a helper with a status has them.
	status ir.Slot
	slow   int32
}

func isCryptographic(op ir.LaneOp) bool {
	return op == ir.LaneCarrylessMul || ir.LaneSubstitute <= op && op <= ir.LaneMixColumnsInverse
}

// hasLanes reports whether there is code for an operation.
func (c *compiler) hasLanes(l *ir.LaneShortcut) bool {
	return l != nil && (l.Op != ir.LaneMul || l.Width < 64) && (c.features.AES || !isCryptographic(l.Op))
}

// laneShortcut computes a helper's result on the host, and calls it only where the two might differ.
func (c *compiler) laneShortcut(op *ir.Op, callee *ir.Helper) {
	l := laneCoder{compiler: c, LaneShortcut: *callee.Lanes, status: callee.Status}
	var args [3]register
	for i, arg := range op.Args {
		if arg != ir.None {
			args[i] = c.inVector(arg)
		}
	}
	l.take(op, args, c.Allocate(vectors))
	if callee.Effect == ir.OnNothing {
		l.integers()
	} else {
		s := c.CallExit(op, l.result)
		l.slow = s.Stub
		if l.Op < ir.LaneFloatAdd {
			l.saturating()
		} else {
			l.floats()
		}
		s.Resume = c.Here()
	}
	c.Define(c.Now, l.result)
}

func (l *laneCoder) take(op *ir.Op, args [3]register, result register) {
	for i, arg := range op.Args {
		if arg == ir.None {
			args[i] = args[0]
		}
	}
	l.a, l.b, l.c, l.result = args[0], args[1], args[2], result
}

// inVector is InVector, with one load for a constant in place of up to five instructions.
func (c *compiler) inVector(v ir.Value) register {
	if c.IsConstant(v) && c.Nodes[v].Registers&vectors == 0 {
		r := c.Allocate(vectors)
		c.loadLiteral(r, c.Ops[v].Imm)
		c.Bind(r, v)
	}
	return c.InVector(v)
}

func (c *compiler) loadLiteral(r register, number uint64) {
	c.branch(vLoadLiteral|opcode(r&31), c.Literal(number, 0))
}

// bitwiseInLanes computes an operation that the planner has put among the vector registers.
func (c *compiler) bitwiseInLanes(v ir.Value) {
	op := &c.Ops[v]
	first, second := c.inVector(op.Args[0]), register(0)
	code := [...]opcode{ir.And: vAnd, ir.Or: vOr, ir.Xor: vXor, ir.Convert: opCopyVector}[op.Kind]
	if op.Kind != ir.Convert {
		second = c.inVector(op.Args[1])
	} else if op.Type == ir.I32 {
		code &^= double
	}
	r := c.Allocate(vectors)
	c.op(code, r, first, second)
	c.Define(v, r)
}

// shape has the bits that choose 64 bits of lanes. A lone lane comes only as half of a pair.
func (l laneCoder) shape() opcode {
	if l.Width == 64 {
		return whole | 3<<22
	}
	return opcode(bits.TrailingZeros8(l.Width/8)) << 22
}

func (l laneCoder) sign() opcode {
	if l.Signed {
		return 0
	}
	return unsigned
}

// each returns a scratch register with a number in every lane.
func (l laneCoder) each(lane uint64) register {
	l.loadLiteral(scratch1, lane*(^uint64(0)/(1<<l.Width-1)))
	return scratch1
}

func (l laneCoder) shiftRight(a assembler, form opcode, r, source register, amount uint8) {
	if amount == 0 {
		a.copy(ir.I64, r, source)
		return
	}
	a.op(vShiftRight|form|l.shape()&whole|opcode(2*l.Width-amount)<<16, r, source, 0)
}

func (l laneCoder) widen(r, source register) { l.op(vWiden|l.sign()|opcode(l.Width)<<16, r, source, 0) }

func (l laneCoder) integers() {
	switch r := l.result; l.Op {
	case ir.LaneAdd, ir.LaneSub, ir.LaneMul, ir.LaneEqual:
		l.op(laneOpcodes[l.Op]|l.shape(), r, l.a, l.b)
	case ir.LaneGreater, ir.LaneShiftBy, ir.LaneMulLong:
		l.op(laneOpcodes[l.Op]|l.shape()|l.sign(), r, l.a, l.b)
	case ir.LaneMin:
		l.extreme(l.b, l.a)
	case ir.LaneMax:
		l.extreme(l.a, l.b)
	case ir.LaneDot:
		const ofHalfwords = whole | 1<<22
		l.op(vMultiplyLong|l.sign(), r, l.a, l.b)
		l.op(vAddPairsLong|l.sign()|ofHalfwords, r, r, 0)
		l.op(vAddWordPairs, r, r, r)
	case ir.LaneShiftLeft:
		l.op(vShiftLeft|l.shape()&whole|opcode(l.Width+l.Amount)<<16, r, l.a, 0)
	case ir.LaneShiftRight:
		l.shiftRight(l.assembler, l.sign(), r, l.a, l.Amount)
	case ir.LaneWiden:
		l.widen(r, l.a)
	case ir.LanePick:
		l.op(vJoin, r, l.a, l.b)
		l.op(vLookUp, r, r, l.c)
	default:
		l.cryptographic()
	}
}

func (l laneCoder) extreme(ifGreater, otherwise register) {
	if l.Width < 64 {
		l.op(laneOpcodes[l.Op]|l.shape()|l.sign(), l.result, l.a, l.b)
		return
	}
	l.op(vGreater|l.shape()|l.sign(), l.result, l.a, l.b)
	l.op(vSelect, l.result, ifGreater, otherwise)
}

func (l laneCoder) cryptographic() {
	switch r := l.result; l.Op {
	case ir.LaneCarrylessMul:
		l.op(laneOpcodes[l.Op], r, l.a, l.b)
	case ir.LaneSubstitute, ir.LaneSubstituteInverse:
		l.op(vJoin, scratch0, l.a, l.b)
		l.op(vXor, r, r, r) // the round's key
		l.op(laneOpcodes[l.Op], r, scratch0, 0)
	default:
		l.op(vJoin, r, l.a, l.b)
		l.op(laneOpcodes[l.Op], r, r, 0)
	}
	if l.Amount == 1 {
		l.op(vHighHalf, l.result, l.result, 0)
	}
}
