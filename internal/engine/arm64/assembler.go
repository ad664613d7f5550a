package arm64

import (
	"encoding/binary"
	"math/bits"

	"goldrun/internal/engine/jit"
	"goldrun/internal/ir"
)

// A register's low five bits are its number in an instruction. Package jit knows only registers below
// 32, so those from v24 are vector ones, and the general ones from x24 have 32 added.
// The vector ones from v0 have 64.
type register = jit.Register

const (
	v24  register = 24
	x24  register = 32 + 24
	zero register = 32 + 31 // as the base of an access or an addend to a number, it would be SP
	v0   register = 64
)

func isVector(r register) bool { return v24 <= r && r < 32 || r >= v0 }

// opcode is an instruction with zeros for its operands, in its 32-bit form.
type opcode uint32

const (
	wide      opcode = 1 << 31 // the 64-bit form of an integer instruction
	setsFlags opcode = 1 << 29 // of an addition or a subtraction
	subtracts opcode = 1 << 30 // likewise

	// These take three registers, the last of which may be shifted left.
	opAdd   opcode = 0x0b000000
	opSub          = opAdd | subtracts
	opAnd   opcode = 0x0a000000
	opOr    opcode = 0x2a000000
	opOrNot opcode = 0x2a200000
	opXor   opcode = 0x4a000000
	opTest  opcode = 0x6a000000

	opAddCarry             opcode = 0x1a000000
	opMultiply             opcode = 0x1b007c00
	opMultiplyHighSigned   opcode = 0x9b407c00
	opMultiplyHighUnsigned opcode = 0x9bc07c00
	opDivideUnsigned       opcode = 0x1ac00800
	opDivideSigned         opcode = 0x1ac00c00
	opShiftLeft            opcode = 0x1ac02000
	opShiftRight           opcode = 0x1ac02400
	opShiftRightSigned     opcode = 0x1ac02800
	opRotateRight          opcode = 0x1ac02c00
	opLeadingZeros         opcode = 0x5ac01000
	opReverse32            opcode = 0x5ac00800
	opReverse64            opcode = 0xdac00c00
	opSelect               opcode = 0x1a800000
	opSelectOrIncrement    opcode = 0x1a800400

	// These move a field of bits, and the last a field of two registers joined.
	opSignedField   opcode = 0x13000000
	opInsertField   opcode = 0x33000000
	opUnsignedField opcode = 0x53000000
	opExtract       opcode = 0x13800000

	opAddNumber     opcode = 0x11000000
	opLogicalNumber opcode = 0x12000000 // plus bits 29 and 30 of the form with a register
	opMoveInverted  opcode = 0x12800000
	opMoveZeroed    opcode = 0x52800000
	opMoveKeeping   opcode = 0x72800000

	opLoadPair       opcode = 0xa9400000
	opJump           opcode = 0x14000000
	opJumpIf         opcode = 0x54000000
	opJumpIfZero     opcode = 0xb4000000
	opJumpUnlessZero opcode = 0xb5000000
	opJumpToRegister opcode = 0xd61f0000
	opReturn         opcode = 0xd65f03c0
	opFromFlags      opcode = 0xd53b4200
	opToFlags        opcode = 0xd51b4200

	opToVector   opcode = 0x1e270000
	opFromVector opcode = 0x1e260000
	opCopyVector opcode = 0x1e604000
	double       opcode = 1 << 22 // of a floating-point instruction
)

func sizeOfType(t ir.Type) opcode {
	if t == ir.I64 {
		return wide
	}
	return 0
}

// assembler encodes A64 instructions.
type assembler struct{ *jit.Buffer }

func (a assembler) emit(code opcode) { a.Code = binary.LittleEndian.AppendUint32(a.Code, uint32(code)) }

// op emits an instruction with up to three registers, in their usual places. One that it lacks is 0.
func (a assembler) op(code opcode, target, first, second register) {
	a.emit(code | opcode(second&31)<<16 | opcode(first&31)<<5 | opcode(target&31))
}

// flagOp is op for an instruction that changes the flags.
func (a assembler) flagOp(code opcode, target, first, second register) {
	a.FlagWrites++
	a.op(code, target, first, second)
}

func shiftedBy(count uint8) opcode { return opcode(count) << 10 }

// The conditions have the numbers that the IR gives them.
func when(condition ir.Cond) opcode { return opcode(condition) << 12 }

// copy moves between registers of either kind.
func (a assembler) copy(t ir.Type, to, from register) {
	size := sizeOfType(t)
	both := size | size>>9 // wide and double
	switch {
	case isVector(to) && isVector(from):
		a.op(opCopyVector, to, from, 0)
	case isVector(to):
		a.op(opToVector|both, to, from, 0)
	case isVector(from):
		a.op(opFromVector|both, to, from, 0)
	default:
		a.op(opOr|size, to, zero, from)
	}
}

// field emits an instruction that rotates right by so many bits, and takes them up to the top one.
func (a assembler) field(code opcode, t ir.Type, target, source register, rotation, top uint64) {
	size := sizeOfType(t)
	a.op(code|size|size>>9|opcode(rotation)<<16|opcode(top)<<10, target, source, 0)
}

// asAddend encodes a number that one addition can take.
func asAddend(number uint64) (field opcode, ok bool) {
	const shifted = 1 << 22
	if number < 1<<12 {
		return opcode(number) << 10, true
	}
	return shifted | opcode(number>>12&0xfff)<<10, number&^0xfff000 == 0
}

// asSum returns the one instruction that adds a number, if there is one.
func asSum(number int64) (code opcode, ok bool) {
	if code = opAddNumber; number < 0 {
		code, number = code|subtracts, -number
	}
	field, ok := asAddend(uint64(number))
	return code | field, ok
}

// addNumber takes any number of up to 24 bits and a sign.
func (a assembler) addNumber(size opcode, target, source register, number int64) {
	code, fits := asSum(number)
	if !fits {
		a.addNumber(size, target, source, number-number%(1<<12))
		source = target
		code, _ = asSum(number % (1 << 12))
	}
	a.op(code|size, target, source, 0)
}

// asMask encodes a number that a logical instruction can take: a rotated run of ones, repeated.
func asMask(t ir.Type, number uint64) (field opcode, ok bool) {
	if t == ir.I32 {
		number |= number << 32
	}
	if number == 0 || number == ^uint64(0) {
		return 0, false
	}
	// Bring the start of a run to bit 0. The pattern's period is then the ones, and the zeros at the top.
	start := bits.TrailingZeros64(number & ^bits.RotateLeft64(number, 1))
	aligned := bits.RotateLeft64(number, -start)
	ones := bits.TrailingZeros64(^aligned)
	period := ones + bits.LeadingZeros64(aligned)
	if bits.RotateLeft64(number, period) != number {
		return 0, false
	}
	return opcode(period>>6<<22 | -start&(period-1)<<16 | (-2*period|(ones-1))&63<<10), true
}

// logicalNumber is op for opAnd, opOr, opXor or opTest with a number. That passes through helper if it must.
func (a assembler) logicalNumber(code opcode, t ir.Type, target, source register, number uint64) {
	if field, ok := asMask(t, number); ok {
		a.op(opLogicalNumber|code&(3<<29)|sizeOfType(t)|field, target, source, 0)
		return
	}
	a.loadNumber(helper, number)
	a.op(code|sizeOfType(t), target, source, helper)
}

func (a assembler) loadNumber(target register, number uint64) {
	t := ir.I64
	if number>>32 == 0 {
		t = ir.I32
	}
	parts := func(x uint64) (count int) {
		for ; x != 0; x >>= 16 {
			count += int(ir.Truth(uint16(x) != 0))
		}
		return count
	}
	// The first instruction fills the other parts with zeros, or with ones.
	code, filling := opMoveZeroed, uint64(0)
	if parts(t.Wrap(^number)) < parts(number) {
		code, filling = opMoveInverted, t.Wrap(^filling)
	}
	if field, isMask := asMask(t, number); isMask && parts(number^filling) > 1 {
		a.op(opLogicalNumber|opOr&(3<<29)|sizeOfType(t)|field, target, zero, 0)
		return
	}
	for left, inversion := number^filling, filling; code != opMoveKeeping || left != 0; code, inversion = opMoveKeeping, 0 {
		shift := bits.TrailingZeros64(left) & 48
		a.emit(code | sizeOfType(t) | opcode(shift/16)<<21 | opcode(uint16((number^inversion)>>shift))<<5 | opcode(target&31))
		left &^= 0xffff << shift
	}
}

// addSettingFlags adds a number to a register. The flags are also those of subtracting its negative,
// unless that is 0.
func (a assembler) addSettingFlags(size opcode, target, source register, number int64) {
	if code, ok := asSum(number); ok {
		a.flagOp(code|size|setsFlags, target, source, 0)
		return
	}
	a.loadNumber(helper, uint64(number))
	a.flagOp(opAdd|size|setsFlags, target, source, helper)
}

func (a assembler) compare(size opcode, x, y register) { a.flagOp(opSub|size|setsFlags, zero, x, y) }

// compareWithNumber takes one of 12 bits.
func (a assembler) compareWithNumber(size opcode, x register, number uint16) {
	a.flagOp(opAddNumber|subtracts|setsFlags|size|opcode(number)<<10, zero, x, 0)
}

// transfer is the size and the direction of a load or a store.
type transfer opcode

const (
	loads       transfer = 1 << 22
	loadsSigned transfer = 3 << 22 // to 32 bits
)

func transferOf(bytes ir.Address) transfer {
	return transfer(bits.TrailingZeros64(uint64(bytes))) << 30
}

func (t transfer) with(r register) opcode {
	const ofVector = 1 << 26
	if isVector(r) {
		return opcode(t) | ofVector
	}
	return opcode(t)
}

// access moves a register of either kind to or from base+offset. A long offset passes through helper.
func (a assembler) access(t transfer, r, base register, offset int64) {
	const scaled, unscaled = 0x39000000, 0x38000000
	switch size := int64(1) << (t >> 30); {
	case offset >= 0 && offset%size == 0 && offset/size < 1<<12:
		a.op(scaled|t.with(r)|opcode(offset/size)<<10, r, base, 0)
	case -256 <= offset && offset < 256:
		a.op(unscaled|t.with(r)|opcode(offset&0x1ff)<<12, r, base, 0)
	default:
		rest := offset & 0xfff
		if rest%size != 0 {
			rest = 0
		}
		a.addNumber(wide, helper, base, offset-rest)
		a.access(t, r, helper, rest)
	}
}

// accessIndexed is access at base+index, or if scaled at the index's element of an array.
func (a assembler) accessIndexed(t transfer, r, base, index register, scaled bool) {
	const indexed = 0x38206800
	a.op(indexed|t.with(r)|opcode(ir.Truth(scaled))<<12, r, base, index)
}

// aimed returns a jump of any kind, or the load of a literal, with another distance, and whether it reaches that far.
func aimed(jump opcode, distance int32) (opcode, bool) {
	const kind, long, short = 0xfc000000, 1<<26 - 1, 1<<19 - 1
	if jump&kind == opJump {
		return opJump | opcode(distance/4)&long, true
	}
	return jump&^(short<<5) | opcode(distance/4)&short<<5, -reach <= distance && distance < reach
}

// branch emits a jump of any kind to a target within its reach, and returns its end.
func (a assembler) branch(jump opcode, target int32) (end int32) {
	jump, _ = aimed(jump, target-a.Here())
	a.emit(jump)
	return a.Here()
}

func (a assembler) jump(condition ir.Cond, target int32) (end int32) {
	if condition == jit.Always {
		return a.branch(opJump, target)
	}
	return a.branch(opJumpIf|opcode(condition), target)
}

// land aims a jump at the next instruction.
func (a assembler) land(end int32) {
	word := a.Code[end-4-a.Origin:]
	jump, _ := aimed(opcode(binary.LittleEndian.Uint32(word)), a.Here()-(end-4))
	binary.LittleEndian.PutUint32(word, uint32(jump))
}
