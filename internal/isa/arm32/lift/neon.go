package lift

import (
	"goldrun/internal/engine/simd"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

// This file lifts the Advanced SIMD instructions that work on registers. Package simd has what they compute.

// neon is the unit of Advanced SIMD, which has the manual's StandardFPSCRValue.
func (l vectorLifter) neon() simd.Unit {
	return simd.Unit{Builder: l.Builder, Status: SlotFPSCR, Standard: true}
}

func (l vectorLifter) advancedSIMD() {
	switch in, op := l.in, l.in.Op; {
	case op.Between(arm.VLD1, arm.VST4):
		l.transferStructures()
	case op == arm.VDUP:
		l.duplicate()
	case op == arm.VEXT:
		l.setVector(in.Vd, l.neon().Extract(int(in.Imm), l.vectorOf(in.Vn), l.vectorOf(in.Vm)))
	case op.Between(arm.VREV16, arm.VREV64):
		l.setVector(in.Vd, l.neon().Reverse(in.Type.Bits(), 16<<(op-arm.VREV16), l.vectorOf(in.Vm)))
	case op.Between(arm.VSWP, arm.VZIP):
		l.permute()
	case op == arm.VTBL || op == arm.VTBX:
		l.lookUp()
	default:
		l.computeLanes()
	}
}

func (l vectorLifter) vectorOf(v arm.VReg) simd.Vector {
	return simd.Build(v.Bytes()/8, func(half int) ir.Value { return l.Get64(VRegSlot(v) + ir.Slot(2*half)) })
}

func (l vectorLifter) setVector(v arm.VReg, x simd.Vector) {
	for half := range v.Bytes() / 8 {
		l.Set(VRegSlot(v)+ir.Slot(2*half), x[half])
	}
}

// filled returns a vector like Vd with the same in each half.
func (l vectorLifter) filled(x ir.Value) simd.Vector {
	return simd.Build(l.in.Vd.Bytes()/8, func(int) ir.Value { return x })
}

var laneOperations = func() map[arm.Op]simd.Operation {
	all := map[arm.Op]simd.Operation{}
	for shape, ops := range map[simd.Shape]map[arm.Op]simd.Op{
		simd.Same: {
			arm.VMOV: simd.Move, arm.VMVN: simd.Not, arm.VAND: simd.And, arm.VBIC: simd.AndNot, arm.VORR: simd.Or, arm.VORN: simd.OrNot,
			arm.VEOR: simd.Xor, arm.VBSL: simd.Select, arm.VBIT: simd.InsertIfSet, arm.VBIF: simd.InsertIfClear,
			arm.VADD: simd.Add, arm.VSUB: simd.Sub, arm.VABS: simd.Abs, arm.VNEG: simd.Neg, arm.VABD: simd.AbsDiff, arm.VABA: simd.AbsDiffAdd,
			arm.VMUL: simd.Mul, arm.VMLA: simd.MulAdd, arm.VMLS: simd.MulSub, arm.VFMA: simd.FusedMulAdd, arm.VFMS: simd.FusedMulSub,
			arm.VHADD: simd.HalvingAdd, arm.VRHADD: simd.RoundingHalvingAdd, arm.VHSUB: simd.HalvingSub, arm.VMAX: simd.Max, arm.VMIN: simd.Min,
			arm.VQADD: simd.SaturatingAdd, arm.VQSUB: simd.SaturatingSub, arm.VQABS: simd.SaturatingAbs, arm.VQNEG: simd.SaturatingNeg,
			arm.VQDMULH: simd.DoubledHigh, arm.VQRDMULH: simd.RoundedDoubledHigh,
			arm.VRECPE: simd.ReciprocalEstimate, arm.VRSQRTE: simd.RootEstimate, arm.VRECPS: simd.ReciprocalStep, arm.VRSQRTS: simd.RootStep,
			arm.VCEQ: simd.Equal, arm.VCGE: simd.GreaterOrEqual, arm.VCGT: simd.Greater, arm.VCLE: simd.LessOrEqual, arm.VCLT: simd.Less,
			arm.VTST: simd.Test, arm.VACGE: simd.AbsGreaterOrEqual, arm.VACGT: simd.AbsGreater,
			arm.VCLS: simd.LeadingSigns, arm.VCLZ: simd.LeadingZeros, arm.VCNT: simd.CountOnes,
			arm.VSHL: simd.ShiftBy, arm.VQSHL: simd.SaturatingShiftBy, arm.VRSHL: simd.RoundingShiftBy, arm.VQRSHL: simd.SaturatingRoundingShiftBy,
			arm.VQSHLU: simd.ShiftLeftToUnsigned, arm.VSLI: simd.ShiftLeftInsert, arm.VSRI: simd.ShiftRightInsert,
			arm.VSHR: simd.ShiftRight, arm.VRSHR: simd.RoundingShiftRight, arm.VSRA: simd.ShiftRightAdd, arm.VRSRA: simd.RoundingShiftRightAdd,
		},
		simd.Pairwise:     {arm.VPADD: simd.Add, arm.VPMAX: simd.Max, arm.VPMIN: simd.Min},
		simd.PairwiseLong: {arm.VPADDL: simd.Add, arm.VPADAL: simd.AddPairs},
		simd.Wide:         {arm.VADDW: simd.Add, arm.VSUBW: simd.Sub},
		simd.Long: {
			arm.VMOVL: simd.Move, arm.VSHLL: simd.ShiftLeft, arm.VADDL: simd.Add, arm.VSUBL: simd.Sub, arm.VABDL: simd.AbsDiff, arm.VABAL: simd.AbsDiffAdd,
			arm.VMULL: simd.Mul, arm.VMLAL: simd.MulAdd, arm.VMLSL: simd.MulSub,
			arm.VQDMULL: simd.DoubledMul, arm.VQDMLAL: simd.DoubledMulAdd, arm.VQDMLSL: simd.DoubledMulSub,
		},
		simd.Narrow: {
			arm.VMOVN: simd.Move, arm.VSHRN: simd.ShiftRight, arm.VRSHRN: simd.RoundingShiftRight,
			arm.VADDHN: simd.AddHigh, arm.VRADDHN: simd.RoundingAddHigh, arm.VSUBHN: simd.SubHigh, arm.VRSUBHN: simd.RoundingSubHigh,
		},
		simd.NarrowSaturating: {arm.VQMOVN: simd.Move, arm.VQSHRN: simd.ShiftRight, arm.VQRSHRN: simd.RoundingShiftRight},
		simd.NarrowToUnsigned: {arm.VQMOVUN: simd.Move, arm.VQSHRUN: simd.ShiftRight, arm.VQRSHRUN: simd.RoundingShiftRight},
	} {
		for op, computes := range ops {
			all[op] = simd.Operation{Op: computes, Shape: shape}
		}
	}
	return all
}()

func laneOperation(in *arm.Inst) (o simd.Operation, known bool) {
	if in.Op == arm.VCVT {
		return laneConversion(in), true
	}
	o, known = laneOperations[in.Op]
	o.Width, o.Amount = in.Type.Bits(), int(in.Imm)
	o.Signed, o.Float = in.Type.Kind() == arm.Signed, in.Type.Kind() == arm.Float
	switch byNumber := in.Operand == arm.OperandImm; {
	case simd.Narrow <= o.Shape && o.Shape <= simd.NarrowToUnsigned:
		o.Width /= 2
	case in.Type.Kind() == arm.Polynomial:
		o.Op = simd.PolynomialMul
	case byNumber && o.Op == simd.ShiftBy:
		o.Op = simd.ShiftLeft
	case byNumber && o.Op == simd.SaturatingShiftBy:
		o.Op = simd.SaturatingShiftLeft
	}
	return o, known
}

func laneConversion(in *arm.Inst) simd.Operation {
	o := simd.Operation{Op: simd.FromFixed, Float: true, Width: 32, Amount: int(in.Imm), Signed: in.Type == arm.S32 || in.SrcType == arm.S32}
	switch {
	case in.Type == arm.F16:
		o.Op, o.Shape, o.Width = simd.Resize, simd.Narrow, 16
	case in.SrcType == arm.F16:
		o.Op, o.Shape, o.Width = simd.Resize, simd.Long, 16
	case in.SrcType == arm.F32:
		o.Op, o.Rounding = simd.ToFixed, softfloat.TowardZero
	}
	return o
}

func (l vectorLifter) computeLanes() {
	o, known := laneOperation(l.in)
	if !known {
		l.trap(TrapUnimplemented)
		return
	}
	var d simd.Vector
	if o.Op.Accumulates() {
		d = l.vectorOf(l.in.Vd)
	}
	n, m := l.laneOperands(o.Op)
	l.setVector(l.in.Vd, l.neon().Apply(o, d, n, m))
}

// laneOperands returns the operands in the order of package simd.
func (l vectorLifter) laneOperands(op simd.Op) (n, m simd.Vector) {
	switch in := l.in; {
	case in.Vm == arm.NoVReg:
		if m = l.filled(l.Const64(in.Imm64)); op == simd.Move || op == simd.Not {
			return m, m
		}
		return l.vectorOf(in.Vd), m
	case in.Vn == arm.NoVReg: // a comparison is with zero
		return l.vectorOf(in.Vm), l.filled(l.Const64(0))
	case op >= simd.ShiftBy:
		return l.vectorOf(in.Vm), l.vectorOf(in.Vn)
	case in.Scalar:
		return l.vectorOf(in.Vn), l.filled(l.scalarOfVm())
	}
	return l.vectorOf(l.in.Vn), l.vectorOf(l.in.Vm)
}

// scalarOfVm fills a doubleword with one lane.
func (l vectorLifter) scalarOfVm() ir.Value {
	return l.neon().Broadcast(l.vreg(l.in.Vm), l.in.Type.Bits(), int(l.in.Lane))
}

// replicate fills a doubleword with the low bits of a word.
func (l vectorLifter) replicate(x ir.Value) ir.Value {
	return l.neon().Broadcast(l.unsigned64(x), l.in.Type.Bits(), 0)
}

func (l vectorLifter) duplicate() {
	if in := l.in; in.Rt != arm.NoReg {
		l.setVector(in.Vd, l.filled(l.replicate(l.reg(in.Rt))))
	} else {
		l.setVector(in.Vd, l.filled(l.scalarOfVm()))
	}
}

// permute rewrites both Vd and Vm.
func (l vectorLifter) permute() {
	in := l.in
	d, m := l.vectorOf(in.Vd), l.vectorOf(in.Vm)
	first, second := m, d
	if in.Op != arm.VSWP {
		p := [...]simd.Permutation{simd.Transpose, simd.Unzip, simd.Zip}[in.Op-arm.VTRN]
		first, second = l.neon().Permute(p, 0, in.Type.Bits(), d, m), l.neon().Permute(p, 1, in.Type.Bits(), d, m)
	}
	l.setVector(in.Vd, first)
	l.setVector(in.Vm, second)
}

func (l vectorLifter) lookUp() {
	in := l.in
	if !l.listFits(in.Vn, int(in.Count)) {
		return
	}
	table, fallback := make([]ir.Value, in.Count), ir.None
	for i := range table {
		table[i] = l.vreg(in.Vn + arm.VReg(i))
	}
	if in.Op == arm.VTBX {
		fallback = l.vreg(in.Vd)
	}
	l.setVReg(in.Vd, l.neon().LookUp(table, l.vreg(in.Vm), fallback))
}
