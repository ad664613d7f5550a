package ir

// LaneShortcut names what a helper computes on 64-bit values that are rows of lanes, lane 0 lowest.
// A back end may compute that on the host's vector unit, or call the helper like any other.
type LaneShortcut struct {
	Op     LaneOp
	Width  uint8 // of a lane in bits; of the narrower ones where there are two sizes
	Signed bool  // whether integer lanes are
	Amount uint8 // of a shift; or the half, 0 or 1, of a 128-bit result
	// Rounding is that of LaneFloatRound and LaneFloatToInteger.
	Rounding Rounding
	// Mask and Want test the helper's Status. If they hold, an operation that saturates leaves it alone
	// even when a lane saturates. For floating point they are as in a FloatShortcut.
	Mask, Want uint32
	Tolerance
	// Flushes says that a subnormal argument always needs the helper.
	Flushes bool
}

// LaneOp is an operation on each lane of a, b and c. A comparison gives all ones or all zeros.
type LaneOp uint8

// The operations that a shortcut can name.
const (
	// Functions of their arguments alone.
	LaneAdd          LaneOp = iota + 1
	LaneSub                 //
	LaneMul                 //
	LaneMulLong             // of the lanes in the low words of a and b, to twice the width
	LaneDot                 // for each word, the sum of the products of its four bytes in a and b
	LaneCarrylessMul        // a half of the polynomial product of two 64-bit lanes
	LaneMin                 //
	LaneMax                 //
	LaneEqual               //
	LaneGreater             //
	LaneShiftLeft           // by Amount, which is below Width
	LaneShiftRight          //
	LaneShiftBy             // left by the signed low byte of b's lane, or right if that is negative
	LaneWiden               // the lanes in the low word of a, to twice the width
	LanePick                // for each byte of c, that byte of b:a, or 0 from 16 on

	// Steps of AES on the block b:a.
	LaneSubstitute        // ShiftRows and SubBytes
	LaneSubstituteInverse //
	LaneMixColumns        //
	LaneMixColumnsInverse //

	// These saturate. They change their Status only if a lane does.
	LaneSaturatingAdd
	LaneSaturatingSub
	LaneNarrow             // the lanes of b:a, to half their width
	LaneNarrowToUnsigned   // the same, from signed to unsigned
	LaneDoubledHigh        // the upper half of 2 * a * b, signed
	LaneRoundedDoubledHigh //

	// Floating point. An infinite argument needs the helper only where it makes an infinite result or a NaN.
	LaneFloatAdd
	LaneFloatSub
	LaneFloatMul
	LaneFloatDiv
	LaneFloatSqrt
	LaneFloatMulAdd // a * b + c, fused
	// These need the helper only for a NaN, or for an integer that is out of range.
	LaneFloatMin // -0 is below +0
	LaneFloatMax
	LaneFloatEqual
	LaneFloatGreater
	LaneFloatGreaterOrEqual
	LaneFloatRound // to a whole number
	LaneFloatToInteger
	LaneFloatFromInteger
)

// Rounding says which whole number a fraction becomes.
type Rounding uint8

// The roundings.
const (
	TowardZero Rounding = iota
	ToNearestEven
	TowardPositive
	TowardNegative
	ToNearestAway
)
