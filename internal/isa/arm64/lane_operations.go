package arm64

import (
	"strings"
	"sync"

	"goldrun/internal/engine/simd"
	"goldrun/internal/engine/softfloat"
)

// laneOperations returns what each mnemonic computes, but for the width and the amount.
var laneOperations = sync.OnceValue(func() map[string]simd.Operation {
	all := map[string]simd.Operation{}
	for _, family := range laneFamilies {
		for names, op := range family.ops {
			for name := range strings.FieldsSeq(names) {
				operation := family.Operation
				operation.Op = op
				defineLaneOperation(all, name, operation)
			}
		}
	}
	for letter, mode := range roundingLetters {
		all["frint"+letter] = simd.Operation{Op: simd.Round, Float: true, Rounding: mode}
		all["fcvt"+letter+"s"] = simd.Operation{Op: simd.ToFixed, Float: true, Rounding: mode, Signed: true}
		all["fcvt"+letter+"u"] = simd.Operation{Op: simd.ToFixed, Float: true, Rounding: mode}
	}
	return all
})

// defineLaneOperation takes a * in a name for both s and u. The form for upper halves means the same.
func defineLaneOperation(all map[string]simd.Operation, name string, operation simd.Operation) {
	if rest, eitherSign := strings.CutPrefix(name, "*"); eitherSign {
		defineLaneOperation(all, "u"+rest, operation)
		name, operation.Signed = "s"+rest, true
	}
	all[name], all[name+"2"] = operation, operation
}

var roundingLetters = map[string]softfloat.Rounding{
	"n": softfloat.ToNearestEven, "a": softfloat.ToNearestAway, "p": softfloat.TowardPositive, "m": softfloat.TowardNegative, "z": softfloat.TowardZero,
}

type mnemonics = map[string]simd.Op

var laneFamilies = []struct {
	simd.Operation
	ops mnemonics
}{
	{simd.Operation{}, mnemonics{
		"mvn": simd.Not, "and": simd.And, "bic": simd.AndNot, "orr": simd.Or, "orn": simd.OrNot, "eor": simd.Xor,
		"bsl": simd.Select, "bit": simd.InsertIfSet, "bif": simd.InsertIfClear,
		"add addv": simd.Add, "sub": simd.Sub, "neg": simd.Neg, "abs": simd.Abs, "*abd": simd.AbsDiff, "*aba": simd.AbsDiffAdd,
		"mul": simd.Mul, "mla": simd.MulAdd, "mls": simd.MulSub, "pmul": simd.PolynomialMul, "*dot": simd.Dot,
		"*max *maxv": simd.Max, "*min *minv": simd.Min,
		"*hadd": simd.HalvingAdd, "*rhadd": simd.RoundingHalvingAdd, "*hsub": simd.HalvingSub,
		"*qadd": simd.SaturatingAdd, "*qsub": simd.SaturatingSub, "usqadd": simd.SaturatingAddMixed,
		"cmeq": simd.Equal, "cmtst": simd.Test, "cmhi": simd.Greater, "cmhs": simd.GreaterOrEqual,
		"clz": simd.LeadingZeros, "cls": simd.LeadingSigns, "cnt": simd.CountOnes, "rbit": simd.ReverseBits,
		"urecpe": simd.ReciprocalEstimate, "ursqrte": simd.RootEstimate,
		"shl": simd.ShiftLeft, "sli": simd.ShiftLeftInsert, "sri": simd.ShiftRightInsert,
		"*shr": simd.ShiftRight, "*sra": simd.ShiftRightAdd, "*rshr": simd.RoundingShiftRight, "*rsra": simd.RoundingShiftRightAdd,
		"*shl": simd.ShiftBy, "*rshl": simd.RoundingShiftBy, "*qshl": simd.SaturatingShiftBy, "*qrshl": simd.SaturatingRoundingShiftBy,
	}},
	{simd.Operation{Signed: true}, mnemonics{
		"cmgt": simd.Greater, "cmge": simd.GreaterOrEqual, "cmlt": simd.Less, "cmle": simd.LessOrEqual,
		"sqabs": simd.SaturatingAbs, "sqneg": simd.SaturatingNeg, "suqadd": simd.SaturatingAddMixed, "sqshlu": simd.ShiftLeftToUnsigned,
		"sqdmulh": simd.DoubledHigh, "sqrdmulh": simd.RoundedDoubledHigh,
		"sqrdmlah": simd.RoundedDoubledHighAdd, "sqrdmlsh": simd.RoundedDoubledHighSub,
	}},
	{simd.Operation{Shape: simd.Pairwise}, mnemonics{"addp": simd.Add, "*maxp": simd.Max, "*minp": simd.Min}},
	{simd.Operation{Shape: simd.PairwiseLong}, mnemonics{"*addlp *addlv": simd.Add, "*adalp": simd.AddPairs}},
	{simd.Operation{Shape: simd.Wide}, mnemonics{"*addw": simd.Add, "*subw": simd.Sub}},
	{simd.Operation{Shape: simd.Long}, mnemonics{
		"*xtl": simd.Move, "shll *shll": simd.ShiftLeft, "*addl": simd.Add, "*subl": simd.Sub, "*abdl": simd.AbsDiff, "*abal": simd.AbsDiffAdd,
		"*mull": simd.Mul, "*mlal": simd.MulAdd, "*mlsl": simd.MulSub, "pmull": simd.PolynomialMul,
	}},
	{simd.Operation{Shape: simd.Long, Signed: true}, mnemonics{
		"sqdmull": simd.DoubledMul, "sqdmlal": simd.DoubledMulAdd, "sqdmlsl": simd.DoubledMulSub,
	}},
	{simd.Operation{Shape: simd.Narrow}, mnemonics{
		"xtn": simd.Move, "shrn": simd.ShiftRight, "rshrn": simd.RoundingShiftRight,
		"addhn": simd.AddHigh, "raddhn": simd.RoundingAddHigh, "subhn": simd.SubHigh, "rsubhn": simd.RoundingSubHigh,
	}},
	{simd.Operation{Shape: simd.NarrowSaturating}, mnemonics{"*qxtn": simd.Move, "*qshrn": simd.ShiftRight, "*qrshrn": simd.RoundingShiftRight}},
	{simd.Operation{Shape: simd.NarrowToUnsigned, Signed: true}, mnemonics{
		"sqxtun": simd.Move, "sqshrun": simd.ShiftRight, "sqrshrun": simd.RoundingShiftRight,
	}},

	{simd.Operation{Float: true, Rounding: simd.Current}, mnemonics{
		"fadd": simd.Add, "fsub": simd.Sub, "fabd": simd.AbsDiff, "fabs": simd.Abs, "fneg": simd.Neg, "fsqrt": simd.Sqrt,
		"fmul": simd.Mul, "fmulx": simd.MulExtended, "fdiv": simd.Div, "fmla": simd.FusedMulAdd, "fmls": simd.FusedMulSub,
		"fmax fmaxv": simd.Max, "fmin fminv": simd.Min, "fmaxnm fmaxnmv": simd.MaxNumber, "fminnm fminnmv": simd.MinNumber,
		"fcmeq": simd.Equal, "fcmgt": simd.Greater, "fcmge": simd.GreaterOrEqual, "fcmlt": simd.Less, "fcmle": simd.LessOrEqual,
		"facgt": simd.AbsGreater, "facge": simd.AbsGreaterOrEqual,
		"frecpe": simd.ReciprocalEstimate, "frsqrte": simd.RootEstimate, "frecpx": simd.ReciprocalExponent,
		"frecps": simd.FusedReciprocalStep, "frsqrts": simd.FusedRootStep,
		"frinti": simd.Round, "frintx": simd.RoundExact, "*cvtf": simd.FromFixed, "fcvt": simd.Resize,
	}},
	{simd.Operation{Float: true, Shape: simd.Pairwise}, mnemonics{
		"faddp": simd.Add, "fmaxp": simd.Max, "fminp": simd.Min, "fmaxnmp": simd.MaxNumber, "fminnmp": simd.MinNumber,
	}},
	{simd.Operation{Float: true, Shape: simd.Long}, mnemonics{"fcvtl": simd.Resize}},
	{simd.Operation{Float: true, Shape: simd.Narrow, Rounding: simd.Current}, mnemonics{"fcvtn": simd.Resize}},
	{simd.Operation{Float: true, Shape: simd.Narrow, Rounding: softfloat.ToOdd}, mnemonics{"fcvtxn": simd.Resize}},
}
