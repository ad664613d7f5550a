package irtest

import (
	"math"

	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
)

var floatEdges = []float64{
	0, 0, 0, 1, 1, 0.5, 0.1, 3, 1e10, 1e-20, 1e-30, 1e30, 1e-200, 1e200, 1 << 31, 1<<31 - 0.5, 1 << 32, 1<<32 - 0.5,
	0x1p-126, 0x1p-125, 0x1.ffffffp-127, 0x1p-1022, 0x1p-1021, 1 - 0x1p-24, 1 - 0x1p-53,
	math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64, math.MaxFloat32, math.MaxFloat64, math.Inf(1), math.NaN(),
}

func (g *Generator) floatValue(double bool) ir.Value {
	x := math.Copysign(pick(g, floatEdges), float64(g.IntN(3)-1))
	switch fresh := g.IntN(2) == 0; {
	case fresh && double:
		return g.b.Const64(math.Float64bits(x))
	case fresh:
		return g.b.Const(math.Float32bits(float32(x)))
	case double:
		return g.value(ir.I64)
	}
	return g.value(ir.I32)
}

// floats emits a few operations that have a FloatShortcut.
func (g *Generator) floats() {
	status := pick(g, Slots)
	if g.IntN(8) > 0 {
		g.b.Set(status, g.b.Const(uint32(softfloat.Inexact)))
	}
	for range 1 + g.IntN(5) {
		op, double := ir.FloatOp(g.IntN(int(ir.FloatToUnsigned)+1)), g.IntN(2) == 0
		var args []ir.Value
		switch op {
		case ir.FloatFromSigned, ir.FloatFromUnsigned:
			args = append(args, g.value(ir.I32))
		case ir.FloatMulAdd:
			args = append(args, g.floatValue(double))
			fallthrough
		case ir.FloatAdd, ir.FloatSub, ir.FloatMul, ir.FloatDiv, ir.FloatCompare:
			args = append(args, g.floatValue(double))
			fallthrough
		default:
			args = append(args, g.floatValue(double))
		}
		if result := g.keep(g.b.Call(floatHelper(op, double, status), args...)); g.IntN(2) == 0 {
			g.b.Set(g.slot(), result)
		}
	}
}

func floatHelper(op ir.FloatOp, double bool, slot ir.Slot) *ir.Helper {
	format, other, result := softfloat.Single, softfloat.Double, ir.I32
	if double {
		format, other = other, format
	}
	if double != (op == ir.FloatResize) && op != ir.FloatCompare && op < ir.FloatToSigned {
		result = ir.I64
	}
	integer := softfloat.Fixed{Bits: 32, Signed: op == ir.FloatFromSigned || op == ir.FloatToSigned}
	run := func(state ir.State, a, b, c uint64) uint64 {
		switch status := (*softfloat.Status)(&state[slot]); op {
		case ir.FloatAdd:
			return status.Add(format, a, b)
		case ir.FloatSub:
			return status.Sub(format, a, b)
		case ir.FloatMul:
			return status.Mul(format, a, b)
		case ir.FloatDiv:
			return status.Div(format, a, b)
		case ir.FloatSqrt:
			return status.Sqrt(format, a)
		case ir.FloatMulAdd:
			return status.MulAdd(format, a, b, c)
		case ir.FloatCompare:
			return uint64(flagsOfOrder(status.Compare(format, a, b, true)))
		case ir.FloatResize:
			return status.Convert(other, format, a)
		case ir.FloatFromSigned, ir.FloatFromUnsigned:
			return status.FromFixed(format, integer, a, status.Rounding())
		default:
			return ir.I32.Wrap(uint64(status.ToFixed(integer, format, a, softfloat.TowardZero)))
		}
	}
	const modes = softfloat.FlushToZero | softfloat.RoundingMode
	return &ir.Helper{
		Name: "float", Result: result, Effect: ir.OnStatus, Status: slot, Func: run,
		Float: &ir.FloatShortcut{Op: op, Double: double, Mask: uint32(modes | softfloat.Inexact), Want: uint32(softfloat.Inexact)},
	}
}

func flagsOfOrder(order softfloat.Order) ir.Flags {
	switch order {
	case softfloat.Less:
		return ir.FlagN
	case softfloat.Equal:
		return ir.FlagZ | ir.FlagC
	case softfloat.Greater:
		return ir.FlagC
	}
	return ir.FlagC | ir.FlagV
}
