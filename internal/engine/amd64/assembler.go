package amd64

import (
	"encoding/binary"

	"goldrun/internal/engine/jit"
)

// register is a general register by its number, or from xmm0 on a vector register.
type (
	register    = jit.Register
	registerSet = jit.RegisterSet
)

const (
	rax register = iota
	rcx
	rdx
	rbx
	rsp
	rbp
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15
	xmm0

	registerCount = xmm0 + 13
	noRegister    = jit.NoRegister
)

// operand is a register, a place in memory or a number.
type operand struct {
	kind        operandKind
	base, index register
	shift       uint8 // of the index
	number      int32 // the displacement, or the immediate
}

type operandKind uint8

const (
	isRegister operandKind = iota
	isMemory
	isImmediate
)

func direct(r register) operand      { return operand{kind: isRegister, base: r} }
func immediate(number int32) operand { return operand{kind: isImmediate, number: number} }

func at(base register, displacement int32) operand {
	return indexed(base, noRegister, 0, displacement)
}

func indexed(base, index register, shift uint8, displacement int32) operand {
	return operand{isMemory, base, index, shift, displacement}
}

func (o operand) is(r register) bool { return o.kind == isRegister && o.base == r }

// opcode is an instruction's last opcode byte, its mandatory prefix, and the marks below.
type opcode uint32

const (
	escape0F    opcode = 1 << (8 + iota)
	wide               // 64-bit operands
	byteSized          // a register operand is its low byte
	keepsFlags         // EFLAGS stay as they are
	prefixShift        = 16

	prefix66 opcode = 0x66 << prefixShift
	prefixF2 opcode = 0xf2 << prefixShift
	prefixF3 opcode = 0xf3 << prefixShift
)

const (
	opStore8         = 0x88 | byteSized | keepsFlags
	opStore          = 0x89 | keepsFlags
	opLoad           = 0x8b | keepsFlags
	opStoreNumber8   = 0xc6 | keepsFlags
	opStoreNumber    = 0xc7 | keepsFlags
	opLea            = 0x8d | keepsFlags
	opZeroExtend8    = 0xb6 | escape0F | byteSized | keepsFlags
	opZeroExtend16   = 0xb7 | escape0F | keepsFlags
	opSignExtend8    = 0xbe | escape0F | byteSized | keepsFlags
	opSignExtend16   = 0xbf | escape0F | keepsFlags
	opSignExtend32   = 0x63 | wide | keepsFlags
	opMoveIf         = 0x40 | escape0F | keepsFlags // plus a condition
	opSetIf          = 0x90 | escape0F | byteSized | keepsFlags
	opTest           = opcode(0x85)
	opMultiply       = 0xaf | escape0F
	opMultiplyNumber = opcode(0x69)
	opBitScanReverse = 0xbd | escape0F
	opLeadingZeros   = opBitScanReverse | prefixF3
	opUnary8         = 0xf6 | byteSized // with one of the extensions below
	opUnary          = opcode(0xf7)
	opShiftByNumber  = opcode(0xc1)
	opShiftByCL      = opcode(0xd3)
	opJumpIndirect   = 0xff | keepsFlags

	opToVector     = 0x6e | prefix66 | escape0F | keepsFlags
	opFromVector   = 0x7e | prefix66 | escape0F | keepsFlags
	opCopyVector   = 0x28 | escape0F | keepsFlags
	opXorVector    = 0x57 | escape0F | keepsFlags
	opCompareFloat = 0x2e | escape0F // with prefix66 for doubles
	// These take prefixF3 for singles and prefixF2 for doubles.
	opFromInteger   = 0x2a | escape0F | keepsFlags
	opToInteger     = 0x2c | escape0F | keepsFlags
	opSquareRoot    = 0x51 | escape0F | keepsFlags
	opAddFloat      = 0x58 | escape0F | keepsFlags
	opMultiplyFloat = 0x59 | escape0F | keepsFlags
	opResizeFloat   = 0x5a | escape0F | keepsFlags
	opSubtractFloat = 0x5c | escape0F | keepsFlags
	opDivideFloat   = 0x5e | escape0F | keepsFlags
)

// Opcode extensions, which stand in the place of a register.
const (
	aluAdd, aluOr, aluAddCarry, aluSubBorrow, aluAnd, aluSub, aluXor, aluCompare register = 0, 1, 2, 3, 4, 5, 6, 7
	shiftRotateRight, shiftLeft, shiftRight, shiftRightSigned                    register = 1, 4, 5, 7
	unaryTest, unaryNegate, unaryDivide, unaryDivideSigned                       register = 0, 3, 6, 7
	unaryMultiply, unaryMultiplySigned                                           register = 4, 5
	jumpNear                                                                     register = 4
)

// condition is an x86 condition code. Its low bit negates it.
type condition uint8

const (
	ifOverflow condition = iota
	ifNoOverflow
	ifBelow
	ifAboveOrEqual
	ifEqual
	ifNotEqual
	ifBelowOrEqual
	ifAbove
	ifSign
	ifNoSign
	ifParity
	_
	ifLess
	ifGreaterOrEqual
	ifLessOrEqual
	ifGreater
	always
)

func (c condition) not() condition { return c ^ 1 }

// assembler encodes x86-64 instructions.
type assembler struct{ *jit.Buffer }

func (a *assembler) bytes(raw ...byte) { a.Code = append(a.Code, raw...) }
func (a *assembler) word(x int32)      { a.Code = binary.LittleEndian.AppendUint32(a.Code, uint32(x)) }

func fitsByte(x int32) bool { return x == int32(int8(x)) }

// extensionBits returns the R, X and B bits, as a REX prefix has them.
func extensionBits(r register, rm operand) (rex byte) {
	rex = byte(r & 8 >> 1)
	if rm.base != noRegister {
		rex |= byte(rm.base & 8 >> 3)
	}
	if rm.kind == isMemory && rm.index != noRegister {
		rex |= byte(rm.index & 8 >> 2)
	}
	return rex
}

// op emits an instruction with a ModRM byte. r is a register or an opcode extension.
func (a *assembler) op(code opcode, r register, rm operand) {
	if code&keepsFlags == 0 {
		a.FlagWrites++
	}
	if prefix := byte(code >> prefixShift); prefix != 0 {
		a.Code = append(a.Code, prefix)
	}
	rex := extensionBits(r, rm)
	if code&wide != 0 {
		rex |= 8
	}
	if rex != 0 || code&byteSized != 0 && (r >= rsp || rm.kind == isRegister && rm.base >= rsp) {
		a.Code = append(a.Code, 0x40|rex)
	}
	if code&escape0F != 0 {
		a.Code = append(a.Code, 0x0f)
	}
	a.Code = append(a.Code, byte(code))
	a.modRM(r, rm)
}

// vexOp emits an instruction of the 0F38 map with a VEX prefix and a third register.
func (a *assembler) vexOp(code opcode, r, third register, rm operand) {
	last := ^byte(third) & 15 << 3
	switch code >> prefixShift << prefixShift {
	case prefix66:
		last |= 1
	case prefixF3:
		last |= 2
	case prefixF2:
		last |= 3
	}
	if code&wide != 0 {
		last |= 0x80
	}
	a.bytes(0xc4, ^extensionBits(r, rm)<<5|2, last, byte(code))
	a.modRM(r, rm)
}

func (a *assembler) modRM(r register, rm operand) {
	const hasSIB, noIndex, noBase = 4, 4 << 3, 5
	field, base := byte(r&7<<3), byte(rm.base&7)
	if rm.kind == isRegister {
		a.Code = append(a.Code, 0xc0|field|base)
		return
	}
	var mode byte
	switch {
	case rm.base == noRegister:
		base = noBase
	case rm.number == 0 && base != noBase:
	case fitsByte(rm.number):
		mode = 0x40
	default:
		mode = 0x80
	}
	switch {
	case rm.index != noRegister:
		a.Code = append(a.Code, mode|field|hasSIB, rm.shift<<6|byte(rm.index&7<<3)|base)
	case base == hasSIB:
		a.Code = append(a.Code, mode|field|hasSIB, noIndex|base)
	default:
		a.Code = append(a.Code, mode|field|base)
	}
	if mode == 0x40 {
		a.Code = append(a.Code, byte(rm.number))
	} else if mode == 0x80 || rm.base == noRegister {
		a.word(rm.number)
	}
}

// alu emits one of the eight classic two-operand instructions. size is wide or 0.
func (a *assembler) alu(operation register, size opcode, target, source operand) {
	switch {
	case source.kind == isRegister:
		a.op(opcode(operation<<3|1)|size, source.base, target)
	case source.kind == isMemory:
		a.op(opcode(operation<<3|3)|size, target.base, source)
	case fitsByte(source.number):
		a.op(0x83|size, operation, target)
		a.bytes(byte(source.number))
	default:
		a.op(0x81|size, operation, target)
		a.word(source.number)
	}
}

func (a *assembler) shift(operation register, size opcode, target register, count byte) {
	a.op(opShiftByNumber|size, operation, direct(target))
	a.bytes(count)
}

// load copies to a register of either kind, and keeps the flags. A number goes to a general one.
func (a *assembler) load(size opcode, target register, source operand) {
	fromVector := source.kind == isRegister && source.base >= xmm0
	switch {
	case source.is(target):
	case target >= xmm0 && fromVector:
		a.op(opCopyVector, target, source)
	case target >= xmm0:
		a.op(opToVector|size, target, source)
	case fromVector:
		a.op(opFromVector|size, source.base, direct(target))
	case source.kind != isImmediate:
		a.op(opLoad|size, target, source)
	case size == wide:
		a.loadNumber(target, uint64(source.number))
	default:
		a.loadNumber(target, uint64(uint32(source.number)))
	}
}

func (a *assembler) loadNumber(target register, number uint64) {
	if number>>32 != 0 {
		a.bytes(0x48|byte(target>>3), 0xb8|byte(target&7))
		a.Code = binary.LittleEndian.AppendUint64(a.Code, number)
		return
	}
	if target >= r8 {
		a.bytes(0x41)
	}
	a.bytes(0xb8 | byte(target&7))
	a.word(int32(number))
}

// store copies a register of either kind, or a number, to memory.
func (a *assembler) store(size opcode, target, source operand) {
	switch {
	case source.kind == isImmediate:
		a.op(opStoreNumber|size, 0, target)
		a.word(source.number)
	case source.base >= xmm0:
		a.op(opFromVector|size, source.base, target)
	default:
		a.op(opStore|size, source.base, target)
	}
}

func (a *assembler) store8(target, source operand) {
	if source.kind == isImmediate {
		a.op(opStoreNumber8, 0, target)
		a.bytes(byte(source.number))
		return
	}
	a.op(opStore8, source.base, target)
}

func (a *assembler) store16(target, source operand) {
	if source.kind == isImmediate {
		a.op(opStoreNumber|prefix66, 0, target)
		a.bytes(byte(source.number), byte(source.number>>8))
		return
	}
	a.op(opStore|prefix66, source.base, target)
}

// jump emits a jump with a 32-bit distance, and returns its end, by which it can be aimed anew.
func (a *assembler) jump(when condition, target int32) (end int32) {
	if when == always {
		a.bytes(0xe9)
	} else {
		a.bytes(0x0f, 0x80|byte(when))
	}
	a.word(target - a.Here() - 4)
	return a.Here()
}

// land aims a jump at the next instruction.
func (a *assembler) land(jumpEnd int32) {
	binary.LittleEndian.PutUint32(a.Code[jumpEnd-a.Origin-4:], uint32(a.Here()-jumpEnd))
}

func (a *assembler) call(target int32) {
	a.FlagWrites++
	a.bytes(0xe8)
	a.word(target - a.Here() - 4)
}

func (a *assembler) ret() { a.bytes(0xc3) }
