package irtest

import (
	"math"

	"goldrun/internal/engine/simd"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
)

// This file emits the helpers that have shortcuts, as guests do.

var floatEdges = []float64{
	0, 0, 0, 1, 1, 0.5, 0.1, 3, 2.5, 0.5 - 0x1p-54, 0.5 - 0x1p-25, 1<<23 + 1, 1<<52 + 1, 1e10, 1e-20, 1e-30, 1e30, 1e-200, 1e200,
	1 << 31, 1<<31 - 0.5, 1 << 32, 1<<32 - 0.5, 1 << 63, 1<<63 - 1024, 1 << 64,
	0x1p-126, 0x1p-125, 0x1.ffffffp-127, 0x1p-1022, 0x1p-1021, 1 - 0x1p-24, 1 - 0x1p-53,
	math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64, math.MaxFloat32, math.MaxFloat64, math.Inf(1), math.NaN(),
}

// edgeLane returns an integer or a floating-point number that is likely to be a special case.
func (g *Generator) edgeLane(width int, float bool) uint64 {
	if !float {
		return pick(g, []uint64{0, 0, 1 << (width - 1), 1 << (width/2 - 1), uint64(width), -uint64(width), g.Uint64()}) + uint64(g.IntN(3)-1)
	}
	return simd.FloatBits(math.Copysign(pick(g, floatEdges), float64(g.IntN(3)-1)), width)
}

// lanes returns a value of a type that is made of edges, or any other.
func (g *Generator) lanes(t ir.Type, width int, float bool) ir.Value {
	if g.IntN(3) == 0 {
		return g.value(t)
	}
	var row uint64
	for at := 0; at < int(t.Bits()); at += width {
		row |= g.edgeLane(width, float) & (1<<width - 1) << at
	}
	return g.b.Number(t, row)
}

// floats emits a few operations of floating point or on vectors.
func (g *Generator) floats() {
	unit := simd.Unit{Builder: &g.b, Status: pick(g, Slots), Standard: g.IntN(4) == 0}
	if g.IntN(8) > 0 {
		flags := pick(g, []softfloat.Status{0, softfloat.Inexact, softfloat.Inexact, softfloat.Inexact | simd.Saturated})
		modes := pick(g, []softfloat.Status{0, 0, softfloat.FlushToZero})
		g.b.Set(unit.Status, g.b.Const(uint32(flags|modes)))
	}
	for range 1 + g.IntN(5) {
		emit := pick(g, []func(simd.Unit) ir.Value{g.scalarFloat, g.scalarFloat, g.floatLanes, g.integerLanes, g.integerLanes, g.permutation})
		if result := g.keep(emit(unit)); g.IntN(4) > 0 {
			g.b.Set(pick(g, Slots), result)
		}
	}
}

// between returns an operation from first to last.
func (g *Generator) between(first, last simd.Op) simd.Op {
	return first + simd.Op(g.IntN(int(last-first)+1))
}

func (g *Generator) floatOperation() simd.Operation {
	return simd.Operation{
		Op:    pick(g, []simd.Op{g.between(simd.Add, simd.LessOrEqual), g.between(simd.Div, simd.FusedReciprocalStep), g.between(simd.Round, simd.FromFixed)}),
		Width: pick(g, []int{32, 32, 64}), Float: true, Signed: g.IntN(2) == 0, Amount: pick(g, []int{0, 0, 0, 8}),
		Rounding: pick(g, []softfloat.Rounding{simd.Current, softfloat.Rounding(g.IntN(int(softfloat.ToOdd)))}),
	}
}

func (g *Generator) scalarFloat(unit simd.Unit) ir.Value {
	o := g.floatOperation()
	number := func() ir.Value { return g.lanes(ir.Type(o.Width/32), o.Width, o.Op != simd.FromFixed) }
	switch choice := g.IntN(8); {
	case choice == 0:
		return unit.Order(o.Width, number(), number(), o.Signed)
	case choice == 1:
		o.Op, o.Rounding, o.Amount = simd.Resize, simd.Current, 0
		return unit.ConvertTo(32+64-o.Width, o, number())
	case o.Op == simd.ToFixed || o.Op == simd.FromFixed:
		return unit.ConvertTo(32<<g.IntN(2), o, number())
	}
	return unit.Scalar(o, number(), number(), number())
}

// apply emits an operation on random vectors, whose lanes have a width, and returns a half of the result.
func (g *Generator) apply(unit simd.Unit, o simd.Operation, width int) ir.Value {
	vector := func() simd.Vector {
		return simd.Build(2, func(int) ir.Value { return g.lanes(ir.I64, width, o.Float && o.Op != simd.FromFixed) })
	}
	result := unit.Apply(o, vector(), vector(), vector())
	return result[g.IntN(result.Halves())]
}

func (g *Generator) floatLanes(unit simd.Unit) ir.Value {
	o := g.floatOperation()
	return g.apply(unit, o, o.Width)
}

func (g *Generator) integerLanes(unit simd.Unit) ir.Value {
	o := simd.Operation{Width: 8 << g.IntN(3), Signed: g.IntN(2) == 0}
	o.Amount = 1 + g.IntN(o.Width-1)
	switch g.IntN(8) {
	case 0:
		o.Shape, o.Op = simd.Long, pick(g, []simd.Op{simd.Add, simd.Mul, simd.MulSub, simd.DoubledMulAdd})
	case 1:
		o.Shape, o.Op = simd.Narrow+simd.Shape(g.IntN(3)), pick(g, []simd.Op{simd.Move, simd.RoundingShiftRight})
		return g.apply(unit, o, 2*o.Width)
	case 2:
		o.Op, o.Width, o.Signed = g.between(simd.DoubledHigh, simd.RoundedDoubledHigh), max(o.Width, 16), true
	case 3:
		o = pick(g, []simd.Operation{
			{Op: simd.Dot, Width: 32, Signed: o.Signed}, {Op: simd.CountOnes, Width: 8}, {Op: simd.PolynomialMul, Shape: simd.Long, Width: 64},
		})
	default:
		o.Width <<= g.IntN(2)
		o.Op = pick(g, []simd.Op{
			g.between(simd.Move, simd.InsertIfClear), g.between(simd.Add, simd.LessOrEqual), g.between(simd.Add, simd.LessOrEqual),
			g.between(simd.SaturatingAdd, simd.SaturatingSub), simd.ShiftLeft, simd.ShiftRight, simd.ShiftBy,
		})
	}
	return g.apply(unit, o, o.Width)
}

func (g *Generator) permutation(unit simd.Unit) ir.Value {
	values := []ir.Value{g.value(ir.I64), g.value(ir.I64), g.value(ir.I64)}
	switch width := 8 << g.IntN(3); g.IntN(4) {
	case 0:
		return unit.LookUp(values[g.IntN(3):], g.lanes(ir.I64, 8, false), pick(g, []ir.Value{ir.None, values[0]}))
	case 1:
		return unit.Cipher(simd.CipherStep(g.IntN(4)), simd.Vector(values))[g.IntN(2)]
	case 2:
		return unit.Permute(simd.Zip, g.IntN(2), width, simd.Short(values[0]), simd.Short(values[1]))[0]
	default:
		return unit.Gather(values, width, func(lane int) int { return g.IntN(3*64/width+min(lane, 1)) - min(lane, 1) })
	}
}
