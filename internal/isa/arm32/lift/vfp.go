package lift

import (
	"goldrun/internal/engine/simd"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

func (l vectorLifter) floatingPoint() {
	switch in := l.in; {
	case in.Op == arm.VCMP || in.Op == arm.VCMPE:
		l.compareFloats()
	case in.Op == arm.VCVTB || in.Op == arm.VCVTT:
		l.convertHalf()
	case in.Op == arm.VCVT || in.Op.Between(arm.VCVTR, arm.VCVTM):
		l.setVReg(in.Vd, l.convert())
	case in.Vn == arm.NoVReg:
		l.setVReg(in.Vd, l.unaryFloat())
	default:
		l.setVReg(in.Vd, l.binaryFloat())
	}
}

func (l vectorLifter) vfp() simd.Unit { return simd.Unit{Builder: l.Builder, Status: SlotFPSCR} }

func widthOf(v arm.VReg) int { return 8 * v.Bytes() }

// float emits an operation at the precision of Vd.
func (l vectorLifter) float(op simd.Op, d, n, m ir.Value) ir.Value {
	return l.vfp().Scalar(simd.Operation{Op: op, Width: widthOf(l.in.Vd), Rounding: roundingOf(l.in.Op)}, d, n, m)
}

// floatConst returns bits as a value of the width of Vd.
func (l vectorLifter) floatConst(bits uint64) ir.Value {
	if widthOf(l.in.Vd) == 64 {
		return l.Const64(bits)
	}
	return l.Const(uint32(bits))
}

func (l vectorLifter) negate(x ir.Value) ir.Value { return l.float(simd.Neg, ir.None, x, ir.None) }

// floatOps has what each instruction computes, once it has negated what it must.
var floatOps = map[arm.Op]simd.Op{
	arm.VMOV: simd.Move, arm.VABS: simd.Abs, arm.VNEG: simd.Neg, arm.VSQRT: simd.Sqrt,
	arm.VRINTA: simd.Round, arm.VRINTN: simd.Round, arm.VRINTP: simd.Round, arm.VRINTM: simd.Round,
	arm.VRINTR: simd.Round, arm.VRINTZ: simd.Round, arm.VRINTX: simd.RoundExact,
	arm.VADD: simd.Add, arm.VSUB: simd.Sub, arm.VMUL: simd.Mul, arm.VNMUL: simd.Mul, arm.VDIV: simd.Div,
	arm.VMAXNM: simd.MaxNumber, arm.VMINNM: simd.MinNumber,
	arm.VMLA: simd.MulAdd, arm.VNMLS: simd.MulAdd, arm.VMLS: simd.MulSub, arm.VNMLA: simd.MulSub,
	arm.VFMA: simd.FusedMulAdd, arm.VFNMS: simd.FusedMulAdd, arm.VFMS: simd.FusedMulSub, arm.VFNMA: simd.FusedMulSub,
}

func (l vectorLifter) unaryFloat() ir.Value {
	if l.in.Operand == arm.OperandImm {
		return l.floatConst(l.in.Imm64)
	}
	return l.float(floatOps[l.in.Op], ir.None, l.vreg(l.in.Vm), ir.None)
}

func (l vectorLifter) binaryFloat() ir.Value {
	in, op := l.in, floatOps[l.in.Op]
	d, n, m := ir.None, l.vreg(in.Vn), l.vreg(in.Vm)
	switch {
	case in.Op == arm.VSEL:
		return l.Select(l.Condition(ir.Cond(in.Select)), n, m)
	case in.Op == arm.VNMUL:
		return l.negate(l.float(op, d, n, m))
	case in.Op.Between(arm.VNMLA, arm.VFNMS):
		d = l.negate(l.vreg(in.Vd))
	case op.Accumulates():
		d = l.vreg(in.Vd)
	}
	return l.float(op, d, n, m)
}

func (l vectorLifter) compareFloats() {
	in := l.in
	second := l.floatConst(0)
	if in.Operand != arm.OperandImm {
		second = l.vreg(in.Vm)
	}
	l.Set(SlotFPFlags, l.vfp().Order(widthOf(in.Vd), l.vreg(in.Vd), second, in.Op == arm.VCMPE))
}

func roundingOf(op arm.Op) softfloat.Rounding {
	switch op {
	case arm.VCVTA, arm.VRINTA:
		return softfloat.ToNearestAway
	case arm.VCVTN, arm.VRINTN:
		return softfloat.ToNearestEven
	case arm.VCVTP, arm.VRINTP:
		return softfloat.TowardPositive
	case arm.VCVTM, arm.VRINTM:
		return softfloat.TowardNegative
	case arm.VCVT, arm.VRINTZ:
		return softfloat.TowardZero
	}
	return simd.Current
}

func (l vectorLifter) convert() ir.Value {
	in := l.in
	o := simd.Operation{Op: simd.Resize, Width: in.SrcType.Bits(), Amount: int(int32(in.Imm)), Rounding: simd.Current}
	switch {
	case in.Type.Kind() != arm.Float:
		o.Op, o.Signed, o.Rounding = simd.ToFixed, in.Type.Kind() == arm.Signed, roundingOf(in.Op)
	case in.SrcType.Kind() != arm.Float:
		o.Op, o.Signed = simd.FromFixed, in.SrcType.Kind() == arm.Signed
		if in.Operand == arm.OperandImm {
			o.Rounding = softfloat.ToNearestEven
		}
	}
	// A fixed-point number may lie in a D register, extended by its sign.
	source := l.vreg(in.Vm)
	if o.Width < 64 && widthOf(in.Vm) == 64 {
		source = l.lowWord(source)
	}
	result := l.vfp().ConvertTo(in.Type.Bits(), o, source)
	switch extends := in.Type.Bits() < 64 && widthOf(in.Vd) == 64; {
	case extends && o.Signed:
		return l.SignExtend(ir.I64, result, 32)
	case extends:
		return l.unsigned64(result)
	}
	return result
}

func (l vectorLifter) convertHalf() {
	in, lsb := l.in, 0
	if in.Op == arm.VCVTT {
		lsb = 16
	}
	resize := func(to, from int, x ir.Value) ir.Value {
		return l.vfp().ConvertTo(to, simd.Operation{Op: simd.Resize, Width: from, Rounding: simd.Current}, x)
	}
	if in.Type == arm.F16 {
		l.setVReg(in.Vd, l.insert(l.vreg(in.Vd), resize(16, widthOf(in.Vm), l.vreg(in.Vm)), lsb, 16))
		return
	}
	l.setVReg(in.Vd, resize(widthOf(in.Vd), 16, l.field(l.vreg(in.Vm), lsb, 16)))
}
