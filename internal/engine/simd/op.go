package simd

// Op is what becomes of the lanes d, n and m. One with a single operand takes n.
type Op uint8

// The operations.
const (
	// Bitwise.
	Move Op = iota
	Not
	And
	AndNot // n &^ m
	Or
	OrNot
	Xor
	Select        // n where d is set, else m
	InsertIfSet   // n where m is set, else d
	InsertIfClear // n where m is clear, else d

	// Integers and floating point. A comparison gives all ones or all zeros.
	Add
	Sub
	Mul
	MulAdd // d + n * m, rounded twice
	MulSub
	AbsDiff
	Abs
	Neg
	Max
	Min
	Equal
	Greater
	GreaterOrEqual
	Less
	LessOrEqual
	ReciprocalEstimate
	RootEstimate // of the reciprocal square root

	// Floating point alone.
	Div
	Sqrt
	FusedMulAdd
	FusedMulSub
	MulExtended // zero times infinity is two
	MaxNumber   // a number wins over a quiet NaN
	MinNumber
	AbsGreater
	AbsGreaterOrEqual
	ReciprocalStep // 2 - n * m
	RootStep       // (3 - n * m) / 2
	FusedReciprocalStep
	FusedRootStep
	ReciprocalExponent
	Round      // to a whole number, by Rounding
	RoundExact // the same, and raises Inexact
	ToFixed    // by Rounding
	FromFixed
	Resize // to the next precision, with the shape Long, or Narrow and a Rounding

	// Integers alone.
	Test // whether n & m is not 0
	AbsDiffAdd
	AddPairs // d plus the sum of a pair
	HalvingAdd
	RoundingHalvingAdd
	HalvingSub
	AddHigh // the upper half of the sum, with the shape Narrow
	RoundingAddHigh
	SubHigh
	RoundingSubHigh
	SaturatingAdd
	SaturatingSub
	SaturatingAddMixed // d + n, where n is signed if d is not
	SaturatingAbs
	SaturatingNeg
	DoubledMul // 2 * n * m, saturating, with the shape Long
	DoubledMulAdd
	DoubledMulSub
	DoubledHigh // its upper half
	RoundedDoubledHigh
	RoundedDoubledHighAdd
	RoundedDoubledHighSub
	PolynomialMul
	Dot // d plus the products of its four bytes in n and m; Width is 32
	LeadingZeros
	LeadingSigns
	CountOnes   // of bytes
	ReverseBits // of bytes

	// Shifts of n by Amount.
	ShiftLeft
	ShiftLeftInsert
	SaturatingShiftLeft
	ShiftLeftToUnsigned
	ShiftRight
	ShiftRightAdd
	ShiftRightInsert
	RoundingShiftRight
	RoundingShiftRightAdd
	// Shifts of n to the left by the signed low byte of m.
	ShiftBy
	RoundingShiftBy
	SaturatingShiftBy
	SaturatingRoundingShiftBy
)

// Accumulates reports whether the operation reads d.
func (op Op) Accumulates() bool {
	switch op {
	case Select, InsertIfSet, InsertIfClear, MulAdd, MulSub, FusedMulAdd, FusedMulSub, AbsDiffAdd, AddPairs,
		SaturatingAddMixed, DoubledMulAdd, DoubledMulSub, RoundedDoubledHighAdd, RoundedDoubledHighSub, Dot,
		ShiftLeftInsert, ShiftRightAdd, ShiftRightInsert, RoundingShiftRightAdd:
		return true
	}
	return false
}

// TakesAmount reports whether the operation has an Amount, and so no m.
func (op Op) TakesAmount() bool {
	return ShiftLeft <= op && op < ShiftBy || op == ToFixed || op == FromFixed
}
