package riscv

import (
	"fmt"
	"math"
	"math/bits"

	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
)

const (
	single  = softfloat.Single
	signBit = 1 << 31
	// manner is how RISC-V differs from ARM in what IEEE 754 leaves open.
	manner = softfloat.DefaultNaN | softfloat.TinyAfterRounding
)

var roundingModes = [...]softfloat.Rounding{
	softfloat.ToNearestEven, softfloat.TowardZero, softfloat.TowardNegative, softfloat.TowardPositive, softfloat.ToNearestAway,
}

func (l *lifter) gate() {
	if l.running {
		l.If(l.Get(SlotFPGate), func() { l.trap(TrapFPGate) })
	}
}

func (l *lifter) floatingPoint() {
	in := l.in
	if l.gate(); l.running && in.rounds() && in.Rounding == Dynamic {
		l.If(l.Compare(ir.AboveOrEqual, l.Get(SlotFRM), l.Const(uint32(len(roundingModes)))), func() { l.trap(TrapIllegal) })
	}
	l.setReg(in.Rd, l.floatResult(l.reg(in.Rs1)))
}

func (l *lifter) floatResult(x ir.Value) ir.Value {
	in := l.in
	sign, negate := l.Const(signBit), func(x ir.Value) ir.Value { return l.Xor(x, l.Const(signBit)) }
	switch op := in.Op; op {
	case FMVXW, FMVWX:
		return x
	case FSGNJS, FSGNJNS, FSGNJXS:
		if in.Rs1 == in.Rs2 {
			return [...]ir.Value{x, negate(x), l.And(x, l.Const(signBit-1))}[op-FSGNJS]
		}
		y := l.reg(in.Rs2)
		flips := [...]ir.Value{l.Xor(x, y), l.Not(l.Xor(x, y)), y}[op-FSGNJS]
		return l.Xor(x, l.And(flips, sign))
	case FSET:
		return l.compareFloats(x, l.reg(in.Rs2))
	case FCLASSS:
		return l.Call(classify, x)
	case FMADDS, FMSUBS, FNMSUBS, FNMADDS:
		addend := l.reg(in.Rs3)
		if op == FNMSUBS || op == FNMADDS {
			x = negate(x)
		}
		if op == FMSUBS || op == FNMADDS {
			addend = negate(addend)
		}
		return l.Call(floatHelpers[FMADDS][in.Rounding], x, l.reg(in.Rs2), addend)
	}
	if in.Rs2 == NoReg {
		return l.Call(floatHelpers[in.Op][in.Rounding], x)
	}
	return l.Call(floatHelpers[in.Op][in.Rounding], x, l.reg(in.Rs2))
}

// compareFloats takes the opposite of a condition to hold for NaNs.
func (l *lifter) compareFloats(x, y ir.Value) ir.Value {
	cond, helper, wanted := ir.Cond(l.in.Cond), compareSignaling, ir.FlagN
	holds := ir.NotEqual
	if cond == ir.NotEqual || cond == ir.GreaterOrEqual || cond == ir.Greater {
		cond, holds = cond.Not(), ir.Equal
	}
	switch cond {
	case ir.Equal:
		helper, wanted = compareQuiet, ir.FlagZ
	case ir.LessOrEqual:
		wanted |= ir.FlagZ
	}
	return l.Compare(holds, l.And(l.Call(helper, x, y), l.Const(uint32(wanted))), l.Const(0))
}

type floatFunc func(status *softfloat.Status, a, b, c uint64) uint64

// floatHelper runs an operation in a mode of its own, or in that of frm.
func floatHelper(name string, rounding uint8, run floatFunc) *ir.Helper {
	return &ir.Helper{
		Name: fmt.Sprint(name, " ", rounding), Result: ir.I32, Effect: ir.OnStatus, Status: SlotFloatStatus,
		Func: func(state ir.State, a, b, c uint64) uint64 {
			status := softfloat.Status(state[SlotFloatStatus]) | manner
			if rounding != Dynamic {
				status = status.WithRounding(roundingModes[rounding])
			}
			result := run(&status, a, b, c)
			state[SlotFloatStatus] |= uint32(status & softfloat.Exceptions)
			return ir.I32.Wrap(result)
		},
	}
}

// floatHelpers has each operation's, by its rounding.
var floatHelpers = func() (helpers [FMAXS + 1][Dynamic + 1]*ir.Helper) {
	signed, unsigned := softfloat.Fixed{Bits: 32, Signed: true}, softfloat.Fixed{Bits: 32}
	for _, operation := range []struct {
		op   Op
		host ir.FloatOp
		run  floatFunc
	}{
		{FADDS, ir.FloatAdd, func(s *softfloat.Status, a, b, _ uint64) uint64 { return s.Add(single, a, b) }},
		{FSUBS, ir.FloatSub, func(s *softfloat.Status, a, b, _ uint64) uint64 { return s.Sub(single, a, b) }},
		{FMULS, ir.FloatMul, func(s *softfloat.Status, a, b, _ uint64) uint64 { return s.Mul(single, a, b) }},
		{FDIVS, ir.FloatDiv, func(s *softfloat.Status, a, b, _ uint64) uint64 { return s.Div(single, a, b) }},
		{FSQRTS, ir.FloatSqrt, func(s *softfloat.Status, a, _, _ uint64) uint64 { return s.Sqrt(single, a) }},
		{FMADDS, ir.FloatMulAdd, func(s *softfloat.Status, a, b, c uint64) uint64 { return s.MulAdd(single, a, b, c) }},
		{FCVTSW, ir.FloatFromSigned, fromInteger(signed)},
		{FCVTSWU, ir.FloatFromUnsigned, fromInteger(unsigned)},
		{FCVTWS, ir.FloatToSigned, toInteger(signed)},
		{FCVTWUS, ir.FloatToUnsigned, toInteger(unsigned)},
	} {
		for _, rounding := range []uint8{0, 1, 2, 3, 4, Dynamic} {
			helper := floatHelper(operation.op.String(), rounding, operation.run)
			helper.Float, helpers[operation.op][rounding] = shortcut(operation.host, rounding), helper
		}
	}
	helpers[FMINS][0] = floatHelper("fmin.s", Dynamic, extreme(softfloat.Less))
	helpers[FMAXS][0] = floatHelper("fmax.s", Dynamic, extreme(softfloat.Greater))
	return helpers
}()

// shortcut lets the host compute where it rounds as asked, and Inexact has nothing to add.
func shortcut(op ir.FloatOp, rounding uint8) *ir.FloatShortcut {
	host, mask := softfloat.ToNearestEven, softfloat.Inexact
	if op == ir.FloatToSigned || op == ir.FloatToUnsigned {
		host = softfloat.TowardZero
	}
	if rounding == Dynamic {
		mask |= softfloat.RoundingMode
	} else if roundingModes[rounding] != host {
		return nil
	}
	return &ir.FloatShortcut{
		Op: op, Mask: uint32(mask), Want: uint32(softfloat.Inexact.WithRounding(host) & mask),
		Tolerance: ir.Tolerance{IfExact: uint32(softfloat.Inexact)},
	}
}

func isNaN(x uint64) bool { return x&(signBit-1) > 0x7f800000 }

func fromInteger(from softfloat.Fixed) floatFunc {
	return func(s *softfloat.Status, a, _, _ uint64) uint64 { return s.FromFixed(single, from, a, s.Rounding()) }
}

func toInteger(to softfloat.Fixed) floatFunc {
	return func(s *softfloat.Status, a, _, _ uint64) uint64 {
		if isNaN(a) { // it saturates as positive infinity does
			a = uint64(math.Float32bits(float32(math.Inf(1))))
		}
		return uint64(s.ToFixed(to, single, a, s.Rounding()))
	}
}

// extreme prefers a number to any NaN, though a signalling one is invalid.
func extreme(wanted softfloat.Order) floatFunc {
	return func(s *softfloat.Status, a, b, _ uint64) uint64 {
		switch result := s.Extreme(single, a, b, wanted); {
		case isNaN(a) == isNaN(b):
			return result
		case isNaN(a):
			return b
		}
		return a
	}
}

var compareQuiet, compareSignaling = compareHelper(false), compareHelper(true)

func compareHelper(signaling bool) *ir.Helper {
	helper := floatHelper(fmt.Sprint("compare ", signaling), Dynamic, func(s *softfloat.Status, a, b, _ uint64) uint64 {
		return uint64(softfloat.FlagsOf(s.Compare(single, a, b, signaling)))
	})
	helper.Float = &ir.FloatShortcut{Op: ir.FloatCompare}
	return helper
}

var classify = &ir.Helper{Name: "fclass.s", Result: ir.I32, Effect: ir.OnNothing, Func: func(_ ir.State, x, _, _ uint64) uint64 {
	const smallestNormal, infinity, quietNaN = 0x00800000, 0x7f800000, 0x7fc00000
	magnitude, size := x&(signBit-1), 0 // zero, subnormal, normal or infinite
	for _, least := range [...]uint64{1, smallestNormal, infinity} {
		size += int(ir.Truth(magnitude >= least))
	}
	switch {
	case isNaN(x):
		return 1 << (8 + ir.Truth(magnitude >= quietNaN))
	case x&signBit != 0:
		return 1 << (3 - size)
	}
	return 1 << (4 + size)
}}

// ReadFCSR returns the floating-point control and status register.
func ReadFCSR(state ir.State) uint32 {
	return state[SlotFRM]<<5 | reversedFlags(state[SlotFloatStatus])
}

// WriteFCSR is the reverse of ReadFCSR, and ignores other bits.
func WriteFCSR(state ir.State, value uint32) {
	frm := value >> 5 & 7
	status := softfloat.Status(reversedFlags(value)).WithRounding(roundingModes[frm%uint32(len(roundingModes))])
	state[SlotFRM], state[SlotFloatStatus] = frm, uint32(status)
}

// reversedFlags turns the five exception flags round: fflags and a Status have them in opposite orders.
func reversedFlags(flags uint32) uint32 { return uint32(bits.Reverse8(uint8(flags))) >> 3 }

var fcsrSlots = ir.SlotsOf(SlotFloatStatus, SlotFRM)

var readFCSR = &ir.Helper{Name: "read fcsr", Result: ir.I32, Reads: fcsrSlots, Func: func(state ir.State, _, _, _ uint64) uint64 {
	return uint64(ReadFCSR(state))
}}

var writeFCSR = &ir.Helper{Name: "write fcsr", Writes: fcsrSlots, Func: func(state ir.State, value, _, _ uint64) uint64 {
	WriteFCSR(state, uint32(value))
	return 0
}}

// floatControl is an access to fflags, frm or fcsr.
func (l *lifter) floatControl() {
	in := l.in
	lsb, mask := l.Const(0), l.Const(0xff)
	switch CSR(in.Offset) {
	case FFlags:
		mask = l.Const(0x1f)
	case FRM:
		lsb, mask = l.Const(5), l.Const(0xe0)
	}
	l.gate()
	whole, operand := l.Call(readFCSR), l.Const(uint32(in.Imm))
	if !in.Immediate {
		operand = l.reg(in.Rs1)
	}
	given, kept := l.And(l.Shl(operand, lsb), mask), whole
	if in.Op == CSRRW {
		kept = l.And(whole, l.Not(mask))
	}
	if in.Op == CSRRC {
		l.Call(writeFCSR, l.And(kept, l.Not(given)))
	} else {
		l.Call(writeFCSR, l.Or(kept, given))
	}
	l.setReg(in.Rd, l.Shr(l.And(whole, mask), lsb))
}
