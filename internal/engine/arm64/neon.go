package arm64

import "goldrun/internal/ir"

// The instructions of Advanced SIMD, on 64 bits of signed lanes of the narrowest width.
const (
	whole    opcode = 1 << 30 // on 128 bits
	unsigned opcode = 1 << 29

	vAnd          opcode = 0x0e201c00
	vOr           opcode = 0x0ea01c00
	vXor          opcode = 0x2e201c00
	vSelect       opcode = 0x2e601c00 // by the bits of the target
	vLookUp       opcode = 0x0e000000
	vJoin         opcode = 0x4ec03800 // the low halves of two registers
	vHighHalf     opcode = 0x5e180400
	vFoldWords    opcode = 0x6ea0a400 // the greater of each pair
	vAddWordPairs opcode = 0x4ea0bc00
	vLoadLiteral  opcode = 0x5c000000

	vAdd                opcode = 0x0e208400
	vSub                opcode = 0x2e208400
	vMultiply           opcode = 0x0e209c00
	vMultiplyLong       opcode = 0x0e20c000
	vAddPairsLong       opcode = 0x0e202800
	vMin                opcode = 0x0e206c00
	vMax                opcode = 0x0e206400
	vEqual              opcode = 0x2e208c00
	vIsZero             opcode = 0x0e209800
	vTest               opcode = 0x0e208c00
	vGreater            opcode = 0x0e203400
	vShiftBy            opcode = 0x0e204400
	vSaturatingAdd      opcode = 0x0e200c00
	vSaturatingSub      opcode = 0x0e202c00
	vDoubledHigh        opcode = 0x0e20b400
	vRoundedDoubledHigh opcode = 0x2e20b400
	vNarrow             opcode = 0x0e214800
	vNarrowToUnsigned   opcode = 0x2e212800

	// These have the width and an amount in one field.
	vShiftLeft  opcode = 0x0f005400
	vShiftRight opcode = 0x0f000400
	vWiden      opcode = 0x0f00a400

	vFloatEqual           opcode = 0x0e20e400
	vFloatIsZero          opcode = 0x0ea0d800
	vFloatAbsoluteGreater opcode = 0x2ea0ec00
	vFloatRoundSignaling  opcode = 0x2e219800
)

// laneOpcodes has the instruction that does the work of each operation.
var laneOpcodes = [...]opcode{
	ir.LaneAdd: vAdd, ir.LaneSub: vSub, ir.LaneMul: vMultiply, ir.LaneMin: vMin, ir.LaneMax: vMax,
	ir.LaneEqual: vEqual, ir.LaneGreater: vGreater, ir.LaneShiftBy: vShiftBy, ir.LaneMulLong: vMultiplyLong,
	ir.LaneSaturatingAdd: vSaturatingAdd, ir.LaneSaturatingSub: vSaturatingSub,
	ir.LaneDoubledHigh: vDoubledHigh, ir.LaneRoundedDoubledHigh: vRoundedDoubledHigh,

	ir.LaneCarrylessMul: 0x0ee0e000, ir.LaneSubstitute: 0x4e284800, ir.LaneSubstituteInverse: 0x4e285800,
	ir.LaneMixColumns: 0x4e286800, ir.LaneMixColumnsInverse: 0x4e287800,

	ir.LaneFloatAdd: 0x0e20d400, ir.LaneFloatSub: 0x0ea0d400, ir.LaneFloatMul: 0x2e20dc00, ir.LaneFloatDiv: 0x2e20fc00,
	ir.LaneFloatSqrt: 0x2ea1f800, ir.LaneFloatMulAdd: 0x0e20cc00, ir.LaneFloatMin: 0x0ea0f400, ir.LaneFloatMax: 0x0e20f400,
	ir.LaneFloatEqual: vFloatEqual, ir.LaneFloatGreater: 0x2ea0e400, ir.LaneFloatGreaterOrEqual: 0x2e20e400,
	ir.LaneFloatFromInteger: 0x0e21d800,
}

// byRounding has the instructions that round: lanes to whole numbers, lanes to integers, and a number to
// a signed integer of 64 bits.
var byRounding = [...]struct{ lanes, laneIntegers, integer opcode }{
	ir.TowardZero:     {0x0ea19800, 0x0ea1b800, 0x9e380000},
	ir.ToNearestEven:  {0x0e218800, 0x0e21a800, 0x9e200000},
	ir.TowardPositive: {0x0ea18800, 0x0ea1a800, 0x9e280000},
	ir.TowardNegative: {0x0e219800, 0x0e21b800, 0x9e300000},
	ir.ToNearestAway:  {0x2e218800, 0x0e21c800, 0x9e240000},
}
