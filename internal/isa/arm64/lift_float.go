package arm64

import (
	"math"

	"goldrun/internal/engine/simd"
	"goldrun/internal/ir"
)

// This file lifts scalar floating point.

// floatBits returns a FloatImmediate in the format of a width, which holds it exactly.
func floatBits(o *Operand, width int) uint64 {
	return simd.FloatBits(math.Float64frombits(uint64(o.Imm)), width)
}

// number reads a register or an element, extended with zeros, or a constant of a size.
func (l vectorLifter) number(o *Operand, size uint8) ir.Value {
	switch o.Kind {
	case Immediate:
		return l.constant(typeOfSize(size), o.Value())
	case FloatImmediate:
		return l.constant(typeOfSize(size), floatBits(o, 8*int(size)))
	case Element:
		return l.lane(o.Reg, o)
	}
	return l.read(o)
}

func (l vectorLifter) computeFloat(o simd.Operation, target, first, second *Operand) {
	d, n, m := ir.None, l.read(first), ir.None
	if o.Op == simd.ToFixed || o.Op == simd.FromFixed || o.Op == simd.Resize {
		o.Width = first.width()
		l.write(target, l.fitted(l.unit.ConvertTo(target.width(), o, n), target))
		return
	}
	if o.Op.Accumulates() {
		d = l.read(target)
	}
	if second != nil {
		m = l.number(second, first.Size)
	}
	l.write(target, l.unit.Scalar(o, d, n, m))
}

// fitted cuts a value to the size of a register or a lane.
func (l vectorLifter) fitted(x ir.Value, o *Operand) ir.Value {
	return l.extend(x, o.bits(), false, typeOfSize(o.Size))
}

// float emits an operation at the precision of the first operand.
func (l vectorLifter) float(op simd.Op, d, n, m ir.Value) ir.Value {
	return l.unit.Scalar(simd.Operation{Op: op, Width: l.arg(0).width()}, d, n, m)
}

// fused returns the meaning of a multiplication whose addend passes through an operation first.
func fused(op, onAddend simd.Op) func(vectorLifter) {
	return func(l vectorLifter) {
		addend := l.float(onAddend, ir.None, l.read(l.arg(3)), ir.None)
		l.write(l.arg(0), l.float(op, addend, l.read(l.arg(1)), l.read(l.arg(2))))
	}
}

func (l vectorLifter) negatedProduct() {
	product := l.float(simd.Mul, ir.None, l.read(l.arg(1)), l.read(l.arg(2)))
	l.write(l.arg(0), l.float(simd.Neg, ir.None, product, ir.None))
}

func (l vectorLifter) selectFloat() {
	n, m := l.read(l.arg(1)), l.read(l.arg(2))
	l.write(l.arg(0), l.Select(l.holds(l.arg(3)), n, m))
}

func (l vectorLifter) compareFloats() {
	l.setOrder(l.read(l.arg(0)), l.number(l.arg(1), l.arg(0).Size))
}

// compareFloatsIf compares zeros when the condition fails, which raises nothing.
func (l vectorLifter) compareFloatsIf() {
	n, m := l.read(l.arg(0)), l.read(l.arg(1))
	passes, zero := l.holds(l.arg(3)), l.like(n, 0)
	n, m = l.Select(passes, n, zero), l.Select(passes, m, zero)
	l.compareIf(func() { l.setOrder(n, m) })
}

func (l vectorLifter) setOrder(n, m ir.Value) {
	flags := l.unit.Order(l.arg(0).width(), n, m, l.in.Is("fcmpe", "fccmpe"))
	for i, flag := range flagOrder {
		l.SetFlag(flag, l.And(l.Shr(flags, l.Const(uint32(8*i))), l.Const(1)))
	}
}
