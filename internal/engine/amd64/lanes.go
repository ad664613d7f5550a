package amd64

import (
	"math/bits"

	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// A value is in the low half of a vector register. What the high half holds never counts.

// Three vector registers are never alive from one IR operation to the next.
const scratch0, scratch1, scratch2 = vectorScratch, registerCount, registerCount + 1

// laneCoder emits one operation. The result's register is none of the arguments'.
type laneCoder struct {
	*compiler
	ir.LaneShortcut
	a, b, c, result register
	// status is the helper's slot, and slow the code that calls it. Only a helper with a status has them.
	status ir.Slot
	slow   int32
}

// hasLanes reports whether there is code for an operation.
func hasLanes(features native.Features, l *ir.LaneShortcut) bool {
	if l == nil || !features.AVX2 {
		return false
	}
	switch l.Op {
	case ir.LaneMul:
		return l.Width < 64
	case ir.LaneShiftBy:
		return l.Width > 8
	case ir.LaneSaturatingAdd, ir.LaneSaturatingSub:
		return l.Width < 64 || l.Signed
	case ir.LaneCarrylessMul, ir.LaneSubstitute, ir.LaneSubstituteInverse, ir.LaneMixColumns, ir.LaneMixColumnsInverse:
		return features.AES
	case ir.LaneFloatMulAdd:
		return l.Width == 32 && features.FMA
	case ir.LaneFloatAdd, ir.LaneFloatSub, ir.LaneFloatMul, ir.LaneFloatDiv, ir.LaneFloatSqrt, ir.LaneFloatToInteger, ir.LaneFloatFromInteger:
		return l.Width == 32
	}
	return true
}

// laneShortcut computes a helper's result on the host, and calls it only where the two might differ.
func (c *compiler) laneShortcut(op *ir.Op, helper *ir.Helper) {
	l := laneCoder{compiler: c, LaneShortcut: *helper.Lanes, status: helper.Status}
	if l.Op == ir.LanePick {
		l.pick(op.Args[0], op.Args[1], op.Args[2])
		c.Define(c.Now, l.result)
		return
	}
	l.takeArguments(op, func(index int) register { return c.InVector(op.Args[index]) })
	l.result = c.Allocate(vectors)
	if helper.Effect == ir.OnNothing {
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

// takeArguments lets the first stand in for those that are absent.
func (l *laneCoder) takeArguments(op *ir.Op, holder func(index int) register) {
	for index, r := range [...]*register{&l.a, &l.b, &l.c} {
		if *r = l.a; op.Args[index] != ir.None {
			*r = holder(index)
		}
	}
}

// bitwiseInLanes computes an operation that the planner has put among the vector registers.
func (c *compiler) bitwiseInLanes(v ir.Value) {
	op := &c.Ops[v]
	x, y := op.Args[0], op.Args[1]
	first := c.InVector(x)
	code := [...]vexOpcode{ir.And: vpand, ir.Or: vpor, ir.Xor: vpxor, ir.Convert: vmovdqu}[op.Kind]
	var r register
	switch {
	case op.Kind == ir.Convert:
		if op.Type > c.Ops[x].Type {
			code = vpmovx[0][2]
		}
		r = c.Allocate(vectors)
		c.avx(code, r, noSource, first)
	case c.IsConstant(y):
		r = c.Allocate(vectors)
		c.avxAt(code, r, first, c.Literal(c.Ops[y].Imm, 0))
	default:
		second := c.InVector(y)
		r = c.Allocate(vectors)
		c.avx(code, r, first, second)
	}
	c.Define(v, r)
}

func (l laneCoder) size() int        { return bits.TrailingZeros8(l.Width / 8) }
func (l laneCoder) signBit() uint64  { return 1 << (l.Width - 1) }
func (l laneCoder) laneMask() uint64 { return 1<<l.Width - 1 }

func (l laneCoder) sized(codes *bySize) vexOpcode  { return codes[l.size()] }
func (l laneCoder) signed(codes *bySign) vexOpcode { return codes[ir.Truth(l.Signed)][l.size()] }

// wider returns the coder for lanes of twice the width.
func (l laneCoder) wider() laneCoder {
	l.Width *= 2
	return l
}

// withEach emits r = first op a constant that has a number in every lane.
func (l laneCoder) withEach(code vexOpcode, r, first register, lane uint64) {
	repeated := lane & l.laneMask() * (^uint64(0) / l.laneMask())
	l.avxAt(code, r, first, l.Literal(repeated, repeated))
}

func (l laneCoder) clear(r register) { l.avx(vpxor, r, r, r) }

// join puts the arguments a and b side by side.
func (l laneCoder) join(r register) { l.avx(vpunpck[3], r, l.a, l.b) }

func (l laneCoder) widen(r, source register) { l.avx(l.signed(&vpmovx), r, noSource, source) }

// truncate cuts 128 bits of lanes of twice the width to 64.
func (l laneCoder) truncate(r, source register) {
	lowBytes := [...]uint64{0x0e0c0a0806040200, 0x0d0c090805040100, 0x0b0a090803020100}[l.size()]
	l.avxAt(vpshufb, r, source, l.Literal(lowBytes, lowBytes))
}

func (l laneCoder) blend(r, ifClear, ifSet, signs register) {
	l.avx(l.sized(&vblendv), r, ifClear, ifSet)
	l.bytes(byte(signs) << 4)
}

func (l laneCoder) integers() {
	switch r := l.result; l.Op {
	case ir.LaneAdd:
		l.avx(l.sized(&vpadd), r, l.a, l.b)
	case ir.LaneSub:
		l.avx(l.sized(&vpsub), r, l.a, l.b)
	case ir.LaneMul:
		l.multiply()
	case ir.LaneMulLong:
		l.multiplyLong(r)
	case ir.LaneDot:
		l.Width = 8
		l.widen(r, l.a)
		l.widen(scratch0, l.b)
		l.avx(vpmaddwd, r, r, scratch0)
		l.avx(vphaddd, r, r, r)
	case ir.LaneMin:
		l.extreme(&vpmin, l.a, l.b)
	case ir.LaneMax:
		l.extreme(&vpmax, l.b, l.a)
	case ir.LaneEqual:
		l.avx(l.sized(&vpcmpeq), r, l.a, l.b)
	case ir.LaneGreater:
		l.greater(r)
	case ir.LaneShiftLeft:
		l.shiftLanes(vectorLeft, r, l.a, l.Amount)
	case ir.LaneShiftRight:
		l.shiftLanesRight()
	case ir.LaneShiftBy:
		l.shiftByLanes()
	case ir.LaneWiden:
		l.widen(r, l.a)
	default:
		l.cryptographic()
	}
}

func (l laneCoder) multiply() {
	if l.Width > 8 {
		l.avx(l.sized(&vpmull), l.result, l.a, l.b)
		return
	}
	l.multiplyLong(l.result)
	l.truncate(l.result, l.result)
}

// multiplyLong gives 128 bits of products.
func (l laneCoder) multiplyLong(r register) {
	code := l.signed(&vpmuld)
	if code == 0 {
		code = l.wider().sized(&vpmull)
	}
	l.widen(r, l.a)
	l.widen(scratch0, l.b)
	l.avx(code, r, r, scratch0)
}

func (l laneCoder) greater(r register) {
	a, b := l.a, l.b
	if !l.Signed {
		a, b = r, scratch0
		l.withEach(vpxor, a, l.a, l.signBit())
		l.withEach(vpxor, b, l.b, l.signBit())
	}
	l.avx(l.sized(&vpcmpgt), r, a, b)
}

func (l laneCoder) extreme(codes *bySign, unlessGreater, ifGreater register) {
	if code := l.signed(codes); code != 0 {
		l.avx(code, l.result, l.a, l.b)
		return
	}
	l.greater(scratch1)
	l.blend(l.result, unlessGreater, ifGreater, scratch1)
}

// shiftLanes moves bytes as halfwords, and then clears what has crossed over.
func (l laneCoder) shiftLanes(direction, r, source register, amount uint8) {
	l.avx(vpshift[max(l.size(), 1)], direction, r, source)
	l.bytes(amount)
	switch {
	case l.Width == 8 && direction == vectorLeft:
		l.withEach(vpand, r, r, 0xff<<amount)
	case l.Width == 8:
		l.withEach(vpand, r, r, 0xff>>amount)
	}
}

func (l laneCoder) shiftLanesRight() {
	r := l.result
	if l.Signed && (l.Width == 16 || l.Width == 32) {
		l.shiftLanes(vectorRightSigned, r, l.a, l.Amount)
		return
	}
	l.shiftLanes(vectorRight, r, l.a, l.Amount)
	if l.Signed {
		l.withEach(vpxor, r, r, l.signBit()>>l.Amount)
		l.withEach(l.sized(&vpsub), r, r, l.signBit()>>l.Amount)
	}
}

// shiftByLanes shifts both ways, as the wrong way gives 0. A negative lane is inverted while it moves right.
func (l laneCoder) shiftByLanes() {
	r, source, amounts, narrow := l.result, l.a, l.b, l
	if narrow.Width == 16 {
		source, amounts, l = r, scratch0, l.wider()
		narrow.widen(source, l.a)
		narrow.widen(amounts, l.b)
	}
	if l.Signed {
		l.shiftLanes(vectorLeft, scratch1, amounts, l.Width-8)
		l.avx(vpand, scratch1, scratch1, source)
		l.clear(scratch2)
		l.avx(l.sized(&vpcmpgt), scratch2, scratch2, scratch1)
		l.avx(vpxor, r, source, scratch2)
		source = r
	}
	l.clear(scratch1)
	l.avx(l.sized(&vpsub), scratch1, scratch1, amounts)
	l.withEach(vpand, scratch1, scratch1, 0xff)
	l.withEach(vpand, scratch0, amounts, 0xff)
	l.avx(l.sized(&vpsrlv), scratch1, source, scratch1)
	l.avx(l.sized(&vpsllv), r, source, scratch0)
	l.avx(vpor, r, r, scratch1)
	if l.Signed {
		l.avx(vpxor, r, r, scratch2)
	}
	if narrow.Width == 16 {
		narrow.truncate(r, r)
	}
}

func (l laneCoder) cryptographic() {
	r := l.result
	if l.Op == ir.LaneCarrylessMul {
		l.avx(vpclmulqdq, r, l.a, l.b)
		l.bytes(0)
	} else {
		l.join(r)
		l.clear(scratch0) // the round's key
	}
	switch l.Op {
	case ir.LaneSubstitute:
		l.avx(vaesenclast, r, r, scratch0)
	case ir.LaneSubstituteInverse:
		l.avx(vaesdeclast, r, r, scratch0)
	case ir.LaneMixColumns:
		l.avx(vaesdeclast, r, r, scratch0)
		l.avx(vaesenc, r, r, scratch0)
	case ir.LaneMixColumnsInverse:
		l.avx(vaesimc, r, noSource, r)
	}
	if l.Amount == 1 {
		l.avx(vpunpckhqdq, r, r, r)
	}
}

// interleavings are the indexes that vpunpck serves, by size.
var interleavings = [...]uint64{0x0b030a0209010800, 0x0b0a030209080100, 0x0b0a090803020100}

func (l *laneCoder) pick(low, high, indexes ir.Value) {
	// An index that is out of range gets its top bit set, which gives a zero.
	const toTopBit = 0x70
	if !l.IsConstant(indexes) {
		l.withEach(vpadds[0][0], scratch1, l.InVector(indexes), toTopBit)
		table := l.table(low, high)
		l.result = l.Allocate(vectors)
		l.avx(vpshufb, l.result, table, scratch1)
		return
	}
	var control uint64
	for at := 0; at < 64; at += 8 {
		control |= min(l.Ops[indexes].Imm>>at&0xff+toTopBit, 0xff) << at
	}
	for size, interleaving := range interleavings {
		if l.Ops[indexes].Imm == interleaving {
			a, b := l.InVector(low), l.InVector(high)
			l.result = l.Allocate(vectors)
			l.avx(vpunpck[size], l.result, a, b)
			return
		}
	}
	const fromHigh = 0x0808080808080808
	var table register
	if zeros := control & 0x8080808080808080 >> 4; control&fromHigh&^zeros == 0 {
		table = l.InVector(low)
	} else {
		table = l.table(low, high)
	}
	l.result = l.Allocate(vectors)
	l.avxAt(vpshufb, l.result, table, l.Literal(control, control))
}

// table returns a register with two values side by side.
func (l *laneCoder) table(low, high ir.Value) register {
	if l.IsConstant(low) && l.IsConstant(high) {
		l.avxAt(vmovdqu, scratch0, noSource, l.Literal(l.Ops[low].Imm, l.Ops[high].Imm))
	} else {
		l.a, l.b = l.InVector(low), l.InVector(high)
		l.join(scratch0)
	}
	return scratch0
}
