package aarch32

import (
	"slices"

	"goldrun/internal/emutest/guest/plant"
	"goldrun/internal/engine/simd"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

func plantedFaults() []fault {
	return slices.Concat(dataFaults(), multiplyFaults(), memoryFaults(), branchFaults(), floatFaults(), vectorFaults())
}

func dataFaults() []fault {
	return []fault{
		{"ADDS keeps V", op(arm.ADD), plant.WithoutBits(ir.FlagsAdd, ir.FlagV)},
		{"CMN keeps C", op(arm.CMN), plant.WithoutBits(ir.FlagsAdd, ir.FlagC)},
		{"RSBS keeps Z", op(arm.RSB), plant.WithoutBits(ir.FlagsSub, ir.FlagZ)},
		{"ADCS leaves the carry out of its flags", op(arm.ADC), plant.EachOp(ir.FlagsAddCarry, func(op *ir.Op) { op.Kind, op.Args[2] = ir.FlagsAdd, ir.None })},
		{"SBCS keeps V", op(arm.SBC), plant.WithoutBits(ir.FlagsAddCarry, ir.FlagV)},
		{"RSC ignores the borrow", op(arm.RSC), mistakenFor(arm.RSB)},
		{"TEQ keeps N", op(arm.TEQ), plant.WithoutBits(ir.FlagsResult, ir.FlagN)},
		{"a rotated constant of TST gives no carry", op(arm.TST), edit(func(in *arm.Inst) { in.Rotated = false })},
		{"a plain constant of ORNS clears the carry", op(arm.ORN), edit(func(in *arm.Inst) { in.Rotated = true })},
		{"RRX gives no carry", shifted(arm.OperandReg, arm.RRX), forgetsCarry()},
		{"LSL by a register of 32 shifts by 0", shifted(arm.OperandRegShift, arm.LSL), plant.SwapCompare(ir.Below, ir.BelowOrEqual)},
		{"LSR by a register above 32 carries bit 31", shifted(arm.OperandRegShift, arm.LSR), plant.SwapConst(63, 32)},
		{"ASR by a large register stops at 30", shifted(arm.OperandRegShift, arm.ASR), plant.SwapConst(31, 30)},
		{"ROR by a register of 32 keeps the carry", shifted(arm.OperandRegShift, arm.ROR), plant.SwapConst(0xff, 0x1f)},
		{"a shift count has nine bits", shifted(arm.OperandRegShift, arm.LSL), plant.SwapConst(0xff, 0x1ff)},
		{"a shift count has seven bits", shifted(arm.OperandRegShift, arm.LSR), plant.SwapConst(0xff, 0x7f)},
		{"LSR #32 shifts by 31", shifted(arm.OperandReg, arm.LSR), edit(func(in *arm.Inst) { in.Amount = min(in.Amount, 31) })},
		{"a short ADD sets flags inside IT", where(arm.ADD, func(in *arm.Inst) bool { return in.Size == 2 && in.IT.Active() }), edit(func(in *arm.Inst) { in.S = true })},
		{"MOVT loses bit 15", op(arm.MOVT), plant.SwapConst(0xffff, 0x7fff)},
		{"REVSH does not extend the sign", op(arm.REVSH), plant.SwapKind(ir.Sar, ir.Shr)},
		{"SBFX does not extend the sign", op(arm.SBFX), mistakenFor(arm.UBFX)},
		{"BFI inserts a bit too few", where(arm.BFI, func(in *arm.Inst) bool { return in.Width > 1 }), edit(func(in *arm.Inst) { in.Width-- })},
		{"PKHTB shifts zeros in", op(arm.PKHTB), plant.SwapKind(ir.Sar, ir.Shr)},
		{"UXTAB16 ignores its rotation", op(arm.UXTAB16), edit(func(in *arm.Inst) { in.Amount = 0 })},
		{"QADD does not set Q", op(arm.QADD), plant.Forgets(lift.SlotQ)},
		{"QDSUB clears Q", op(arm.QDSUB), plant.SwapKind(ir.Or, ir.Xor)},
		{"QSUB saturates one too high", op(arm.QSUB), plant.SwapConst(0xffffffff80000000, 0xffffffff80000001)},
		{"USAT16 does not set Q", op(arm.USAT16), plant.Forgets(lift.SlotQ)},
		{"SSAT shifts zeros in", op(arm.SSAT), plant.SwapKind(ir.Sar, ir.Shr)},
		{"SSUB8 clears GE for zero", op(arm.SSUB8), plant.SwapCompare(ir.GreaterOrEqual, ir.Greater)},
		{"UADD16 misses the carry of an exact 65536", op(arm.UADD16), plant.SwapCompare(ir.GreaterOrEqual, ir.Greater)},
		{"UASX does not set GE", op(arm.UASX), plant.Forgets(lift.SlotGE)},
		{"UQADD8 wraps", op(arm.UQADD8), plant.SwapCompare(ir.Greater, ir.Equal)},
		{"SHSUB16 is unsigned", op(arm.SHSUB16), mistakenFor(arm.UHSUB16)},
	}
}

func multiplyFaults() []fault {
	truncates := edit(func(in *arm.Inst) { in.Round = false })
	return []fault{
		{"MLAS keeps Z", op(arm.MLA), plant.WithoutBits(ir.FlagsResult, ir.FlagZ)},
		{"UMULLS takes Z from the high word", op(arm.UMULL), plant.SwapCompare(ir.NotEqual, ir.Below)},
		{"SMLALS keeps N", op(arm.SMLAL), plant.WithoutBits(ir.FlagsResult, ir.FlagN)},
		{"SDIV is unsigned", op(arm.SDIV), mistakenFor(arm.UDIV)},
		{"UMAAL adds a doubleword", op(arm.UMAAL), mistakenFor(arm.UMLAL)},
		{"SMLAxy does not set Q", op(arm.SMLAxy), plant.Forgets(lift.SlotQ)},
		{"SMLAWy does not set Q", op(arm.SMLAWy), plant.Forgets(lift.SlotQ)},
		{"SMUAD does not set Q", op(arm.SMUAD), plant.Forgets(lift.SlotQ)},
		{"SMLSD does not set Q", op(arm.SMLSD), plant.Forgets(lift.SlotQ)},
		{"SMLALDX does not exchange", op(arm.SMLALD), edit(func(in *arm.Inst) { in.Exchange = false })},
		{"SMMLSR truncates", op(arm.SMMLS), truncates},
		{"SMMULR rounds a tie down", op(arm.SMMUL), plant.SwapConst(0x80000000, 0x7fffffff)},
	}
}

func memoryFaults() []fault {
	noWriteBack := edit(func(in *arm.Inst) { in.WriteBack = false })
	return []fault{
		{"LDRSH misses its write-back", op(arm.LDRSH), noWriteBack},
		{"STRD misses its write-back", op(arm.STRD), noWriteBack},
		{"STMIB misses its write-back", where(arm.STM, func(in *arm.Inst) bool { return in.Add && in.Index }), noWriteBack},
		{"LDMDA starts a word too low", where(arm.LDM, func(in *arm.Inst) bool { return !in.Add }), edit(func(in *arm.Inst) { in.Index = true })},
		{"STRBT indexes first", where(arm.STRB, func(in *arm.Inst) bool { return in.Unprivileged }), edit(func(in *arm.Inst) { in.Index = true })},
		{"LDRSB does not extend the sign", op(arm.LDRSB), plant.WithoutBits(ir.Load, ir.Signed)},
		{"an index shifted by ASR is unsigned", op(arm.LDR), plant.SwapKind(ir.Sar, ir.Shr)},
		{"LDRD allows any alignment", op(arm.LDRD), plant.WithoutBits(ir.Load, ir.Aligned)},
		{"STM allows any alignment", op(arm.STM), plant.WithoutBits(ir.Store, ir.Aligned)},
		{"STRH demands alignment", op(arm.STRH), plant.EachOp(ir.Store, func(op *ir.Op) { op.Imm |= uint64(ir.Aligned) })},
		{"LDREXD is content with a word's alignment", op(arm.LDREXD), plant.SwapConst(7, 3)},
		{"LDREXH does not open the monitor", op(arm.LDREXH), plant.Forgets(lift.SlotExclusive)},
		{"STREXB leaves the monitor open", op(arm.STREXB), plant.Forgets(lift.SlotExclusive, lift.SlotExclusiveAddress)},
		{"CLREX does nothing", op(arm.CLREX), mistakenFor(arm.NOP)},
		{"SWPB swaps a word", op(arm.SWPB), mistakenFor(arm.SWP)},
		{"VLDR allows any alignment", op(arm.VLDR), plant.WithoutBits(ir.Load, ir.Aligned)},
		{"FLDMX forgets its extra word", op(arm.VLDM), edit(func(in *arm.Inst) { in.Imm = uint32(in.AccessSize()) })},
		{"VLD2 ignores its alignment", op(arm.VLD2), edit(func(in *arm.Inst) { in.Align = 1 })},
		{"VST3 ignores its stride", op(arm.VST3), edit(func(in *arm.Inst) { in.Stride = 1 })},
		{"VLD1 to all lanes fills one register", where(arm.VLD1, func(in *arm.Inst) bool { return in.AllLanes }), edit(func(in *arm.Inst) { in.Count = 1 })},
		{"VST4 ignores its index register", op(arm.VST4), edit(func(in *arm.Inst) { in.Rm = arm.NoReg })},
	}
}

func branchFaults() []fault {
	condition := func(from, to arm.Cond) (func(*arm.Inst) bool, mistake) {
		return where(arm.B, func(in *arm.Inst) bool { return in.Cond == from }), edit(func(in *arm.Inst) { in.Cond = to })
	}
	bhi, asBCS := condition(arm.HI, arm.CS)
	blt, asBMI := condition(arm.LT, arm.MI)
	return []fault{
		{"BHI ignores Z", bhi, asBCS},
		{"BLT ignores V", blt, asBMI},
		{"CBNZ tests for a positive number", op(arm.CBNZ), plant.SwapCompare(ir.NotEqual, ir.Greater)},
		{"TBB has signed entries", op(arm.TBB), plant.EachOp(ir.Load, func(op *ir.Op) { op.Imm |= uint64(ir.Signed) })},
		{"BLX of a register does not link", where(arm.BLX, func(in *arm.Inst) bool { return in.Operand == arm.OperandReg }), mistakenFor(arm.BX)},
		{"an IT block of four ends early", where(arm.IT, func(in *arm.Inst) bool { return in.Imm&1 != 0 }), edit(func(in *arm.Inst) { in.Imm = in.Imm&^1 | 2 })},
		{"MSR does not write GE", op(arm.MSR), edit(func(in *arm.Inst) { in.Mask &^= arm.MaskStatus })},
	}
}

func floatFaults() []fault {
	return []fault{
		{"VADD.F32 always rounds to nearest", scalar(arm.VADD, arm.F32), ignores(softfloat.RoundingMode)},
		{"VSUB.F64 does not flush", scalar(arm.VSUB, arm.F64), ignores(softfloat.FlushToZero)},
		{"VADD.F64 prefers the second NaN", scalar(arm.VADD, arm.F64), swapsOperands()},
		{"VADD.F32 misses Overflow", scalar(arm.VADD, arm.F32), ignores(softfloat.Overflow)},
		{"VSUB.F32 misses Input Denormal", scalar(arm.VSUB, arm.F32), ignores(softfloat.InputDenormal)},
		{"VMUL.F64 misses Underflow", scalar(arm.VMUL, arm.F64), ignores(softfloat.Underflow)},
		{"VMUL.F32 ignores default NaN", scalar(arm.VMUL, arm.F32), ignores(softfloat.DefaultNaN)},
		{"VDIV.F32 misses Division by Zero", scalar(arm.VDIV, arm.F32), ignores(softfloat.DivideByZero)},
		{"VDIV.F64 misses Inexact", scalar(arm.VDIV, arm.F64), ignores(softfloat.Inexact)},
		{"VSQRT.F64 always rounds to nearest", scalar(arm.VSQRT, arm.F64), ignores(softfloat.RoundingMode)},
		{"VSQRT.F32 misses Invalid", scalar(arm.VSQRT, arm.F32), ignores(softfloat.Invalid)},
		{"VMLA.F32 is fused", scalar(arm.VMLA, arm.F32), mistakenFor(arm.VFMA)},
		{"VFMS.F64 rounds twice", scalar(arm.VFMS, arm.F64), mistakenFor(arm.VMLS)},
		{"VNMLS.F64 is fused", scalar(arm.VNMLS, arm.F64), mistakenFor(arm.VFNMS)},
		{"VFNMA.F32 prefers the second NaN", scalar(arm.VFNMA, arm.F32), swapsOperands()},
		{"VCMPE is quiet", op(arm.VCMPE), mistakenFor(arm.VCMP)},
		{"VCMP signals", op(arm.VCMP), mistakenFor(arm.VCMPE)},
		{"VCMP does not flush", op(arm.VCMP), ignores(softfloat.FlushToZero)},
		{"VCVTR truncates", op(arm.VCVTR), mistakenFor(arm.VCVT)},
		{"VCVT to U32 misses Invalid", scalar(arm.VCVT, arm.U32), ignores(softfloat.Invalid)},
		{"VCVT to S16 saturates at 32 bits", scalar(arm.VCVT, arm.S16), retyped(arm.S32)},
		{"VCVT to F32 always rounds to nearest", scalar(arm.VCVT, arm.F32), ignores(softfloat.RoundingMode)},
		{"VCVT to F32 misses Underflow", scalar(arm.VCVT, arm.F32), ignores(softfloat.Underflow)},
		{"VCVTB knows one half precision", op(arm.VCVTB), ignores(softfloat.AlternativeHalf)},
		{"VCVTT misses Overflow", op(arm.VCVTT), ignores(softfloat.Overflow)},
		{"VMOV of a signed byte does not extend", where(arm.VMOVToCore, func(in *arm.Inst) bool { return in.Type == arm.S8 }), retyped(arm.U8)},
	}
}

func vectorFaults() []fault {
	keepsQC := ignores(uint32(simd.Saturated))
	return []fault{
		{"VQADD.U64 is signed", vector(arm.VQADD, arm.U64), retyped(arm.S64)},
		{"VQSUB.S16 does not set QC", vector(arm.VQSUB, arm.S16), keepsQC},
		{"VQDMULH does not set QC", op(arm.VQDMULH), keepsQC},
		{"VQDMULL does not set QC", op(arm.VQDMULL), keepsQC},
		{"VQABS.S32 wraps", vector(arm.VQABS, arm.S32), mistakenFor(arm.VABS)},
		{"VQRDMULH.S32 truncates", vector(arm.VQRDMULH, arm.S32), mistakenFor(arm.VQDMULH)},
		{"VQDMLSL does not set QC", op(arm.VQDMLSL), keepsQC},
		{"VRHADD.U8 truncates", vector(arm.VRHADD, arm.U8), mistakenFor(arm.VHADD)},
		{"VRSHL.S64 truncates", vector(arm.VRSHL, arm.S64), mistakenFor(arm.VSHL)},
		{"VQRSHL.U16 truncates", vector(arm.VQRSHL, arm.U16), mistakenFor(arm.VQSHL)},
		{"VQSHLU saturates as signed", op(arm.VQSHLU), mistakenFor(arm.VQSHL)},
		{"VRSRA.U32 truncates", vector(arm.VRSRA, arm.U32), mistakenFor(arm.VSRA)},
		{"VQRSHRUN truncates", op(arm.VQRSHRUN), mistakenFor(arm.VQSHRUN)},
		{"VRSUBHN truncates", op(arm.VRSUBHN), mistakenFor(arm.VSUBHN)},
		{"VQMOVN.U64 is signed", vector(arm.VQMOVN, arm.U64), retyped(arm.S64)},
		{"VCGE.S32 is strict", vector(arm.VCGE, arm.S32), mistakenFor(arm.VCGT)},
		{"VACGT is not strict", op(arm.VACGT), mistakenFor(arm.VACGE)},
		{"VCLE against zero is strict", op(arm.VCLE), mistakenFor(arm.VCLT)},
		{"VABD.U16 is signed", vector(arm.VABD, arm.U16), retyped(arm.S16)},
		{"VMULL.P8 carries", vector(arm.VMULL, arm.P8), retyped(arm.U8)},
		{"VPADAL.S8 is unsigned", vector(arm.VPADAL, arm.S8), retyped(arm.U8)},
		{"VADD.I16 carries into the next lane", vector(arm.VADD, arm.I16), retyped(arm.I32)},
		{"VTBX clears lanes out of range", op(arm.VTBX), mistakenFor(arm.VTBL)},
		{"VMLA by a scalar takes lane 0", where(arm.VMLA, func(in *arm.Inst) bool { return in.Scalar }), edit(func(in *arm.Inst) { in.Lane = 0 })},
		{"vector VFMA rounds twice", vector(arm.VFMA, arm.F32), mistakenFor(arm.VMLA)},
		{"VMAX.F32 misses Input Denormal", vector(arm.VMAX, arm.F32), ignores(softfloat.InputDenormal)},
		{"VRECPE.F32 misses Underflow", vector(arm.VRECPE, arm.F32), ignores(softfloat.Underflow)},
		{"VRSQRTE.F32 misses Division by Zero", vector(arm.VRSQRTE, arm.F32), ignores(softfloat.DivideByZero)},
		{"VRECPS misses Overflow", op(arm.VRECPS), ignores(softfloat.Overflow)},
		{"vector VCVT to F16 knows one half precision", vector(arm.VCVT, arm.F16), ignores(softfloat.AlternativeHalf)},
	}
}
