package simd

import (
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
)

// What a shortcut asks of the status: the modes that matter are off, and Inexact has nothing to add.
const (
	whenExact      = softfloat.FlushToZero
	whenTruncating = whenExact | softfloat.Inexact
	whenRounding   = whenTruncating | softfloat.RoundingMode
)

var hostRoundings = [...]ir.Rounding{
	softfloat.ToNearestEven: ir.ToNearestEven, softfloat.TowardPositive: ir.TowardPositive, softfloat.TowardNegative: ir.TowardNegative,
	softfloat.TowardZero: ir.TowardZero, softfloat.ToNearestAway: ir.ToNearestAway, Current: ir.ToNearestEven,
}

// addShortcut tells back ends what a helper computes, if the IR has a name for that.
func addShortcut(helper *ir.Helper, p *primitive, given *parameters) {
	lanes := ir.LaneShortcut{Op: p.host, Width: uint8(given.width), Signed: given.signed, Amount: uint8(given.amount)}
	if p.float != nil {
		addFloatShortcut(helper, p, given, lanes)
		return
	}
	if p.saturates {
		lanes.Mask, lanes.Want = uint32(Saturated), uint32(Saturated)
	}
	if p.host != 0 {
		helper.Lanes = &lanes
	}
}

func addFloatShortcut(helper *ir.Helper, p *primitive, given *parameters, lanes ir.LaneShortcut) {
	hostLacksFormat := min(given.width, given.other) == 16 || given.amount != 0
	hostRoundsAlike := given.rounding == Current || given.rounding == softfloat.ToNearestEven
	if hostLacksFormat || (p == floatFromFixed || p == floatResize) && !hostRoundsAlike {
		return
	}
	mask := statusMask(p, given)
	if given.standard {
		mask &= softfloat.Inexact
	}
	want := uint32(mask & softfloat.Inexact)
	tolerance := ir.Tolerance{IfExact: want, IfNormal: uint32(mask & softfloat.FlushToZero)}
	if !given.scalar && p.host != 0 {
		lanes.Mask, lanes.Want, lanes.Tolerance = uint32(mask), want, tolerance
		lanes.Rounding, lanes.Flushes = hostRoundings[given.rounding], given.standard && p != floatFromFixed
		helper.Lanes = &lanes
	} else if float, named := scalarShortcut(p, given); named && !given.standard {
		float.Mask, float.Want, float.Tolerance = uint32(mask), want, tolerance
		helper.Float = &float
	}
}

func statusMask(p *primitive, given *parameters) softfloat.Status {
	var byMode softfloat.Status
	if given.rounding == Current {
		byMode = softfloat.RoundingMode
	}
	switch {
	case p == floatFromFixed && given.width < given.other:
		return 0
	case p == floatFromFixed:
		return softfloat.Inexact | byMode
	case p == floatToFixed || p == floatRoundExact:
		return whenTruncating | byMode
	case p == floatRound:
		return whenExact | byMode
	case p == floatResize && given.width < given.other, p == floatOrder, p == floatOrderSignaling, p.host >= ir.LaneFloatMin:
		return whenExact
	}
	return whenRounding
}

var scalarOps = map[*primitive]ir.FloatOp{
	floatAdd: ir.FloatAdd, floatSub: ir.FloatSub, floatMul: ir.FloatMul, floatDiv: ir.FloatDiv, floatSqrt: ir.FloatSqrt,
	floatMulAdd: ir.FloatMulAdd, floatOrder: ir.FloatCompare, floatOrderSignaling: ir.FloatCompare, floatResize: ir.FloatResize,
	floatScale: ir.FloatMul, floatStepProduct: ir.FloatMul, floatFusedReciprocalStep: ir.FloatMulAdd,
	floatFromFixed: ir.FloatFromUnsigned, floatToFixed: ir.FloatToUnsigned,
}

func scalarShortcut(p *primitive, given *parameters) (float ir.FloatShortcut, named bool) {
	float.Op, named = scalarOps[p]
	float.Double = given.width == 64
	switch p {
	case floatFromFixed:
		float.Double, float.Long = given.other == 64, given.width == 64
		if given.signed {
			float.Op = ir.FloatFromSigned
		}
	case floatToFixed:
		float.Long, float.Rounding = given.other == 64, hostRoundings[given.rounding]
		if given.signed {
			float.Op = ir.FloatToSigned
		}
	}
	return float, named
}
