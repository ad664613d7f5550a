package lift

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

func (l *lifter) dataProcessing() {
	in := l.in
	if in.S && in.Rd == arm.PC {
		l.exceptionReturn()
		return
	}
	if result := l.dataProcessingResult(); !in.Op.IsCompare() {
		l.setALUReg(in.Rd, result)
	}
}

func (l *lifter) exceptionReturn() {
	if !l.model.Privileged || l.has(arm.MProfile) {
		l.trap(TrapUndefined)
		return
	}
	l.Trap(&Trap{TrapExceptionReturn, *l.in, l.site}, l.dataProcessingResult())
}

// setsFlags is S, but for an exception return, whose flags come from the SPSR.
func (l *lifter) setsFlags() bool { return l.in.S && l.in.Rd != arm.PC }

// dataProcessingResult computes the result and sets the flags. CMP and CMN have no result.
func (l *lifter) dataProcessingResult() ir.Value {
	in := l.in
	operand := l.operand()
	if in.Op.IsLogical() {
		result := l.logical(operand)
		if l.setsFlags() {
			l.setShifterCarry(operand)
			l.FlagsResult(result)
		}
		return result
	}
	first, second := l.reg(in.Rn), operand
	if in.Op == arm.RSB || in.Op == arm.RSC {
		first, second = second, first
	}
	switch in.Op {
	case arm.CMP:
		l.FlagsSub(first, second)
		return ir.None
	case arm.CMN:
		l.FlagsAdd(first, second)
		return ir.None
	case arm.ADD:
		if l.setsFlags() {
			l.FlagsAdd(first, second)
		}
		return l.Add(first, second)
	case arm.SUB, arm.RSB:
		if l.setsFlags() {
			l.FlagsSub(first, second)
		}
		return l.Sub(first, second)
	case arm.ADC:
		return l.addWithCarry(first, second)
	}
	return l.addWithCarry(first, l.Not(second))
}

func (l *lifter) addWithCarry(first, second ir.Value) ir.Value {
	carry := l.Flag(ir.FlagC)
	if l.setsFlags() {
		l.FlagsAddCarry(first, second, carry)
	}
	return l.Add(l.Add(first, second), carry)
}

func (l *lifter) logical(operand ir.Value) ir.Value {
	switch l.in.Op {
	case arm.MOV:
		return operand
	case arm.MVN:
		return l.Not(operand)
	case arm.AND, arm.TST:
		return l.And(l.reg(l.in.Rn), operand)
	case arm.EOR, arm.TEQ:
		return l.Xor(l.reg(l.in.Rn), operand)
	case arm.ORR:
		return l.Or(l.reg(l.in.Rn), operand)
	case arm.ORN:
		return l.Or(l.reg(l.in.Rn), l.Not(operand))
	}
	return l.And(l.reg(l.in.Rn), l.Not(operand))
}

// operand evaluates the flexible second operand, or the offset of an address.
func (l *lifter) operand() ir.Value {
	switch l.in.Operand {
	case arm.OperandReg:
		return l.shiftByConstant(l.reg(l.in.Rm))
	case arm.OperandRegShift:
		return l.shiftByRegister(l.reg(l.in.Rm))
	}
	return l.Const(l.in.Imm)
}

func (l *lifter) shiftByConstant(x ir.Value) ir.Value {
	amount := int(l.in.Amount)
	switch shift := l.in.Shift; {
	case shift == arm.RRX:
		return l.Or(l.shiftLeft(l.Flag(ir.FlagC), 31), l.shiftRight(x, 1))
	case amount == 0:
		return x
	case shift == arm.ROR:
		return l.Ror(x, l.Const(uint32(amount)))
	case shift == arm.ASR:
		return l.shiftRightSigned(x, min(amount, 31))
	case amount >= 32:
		return l.Const(0)
	case shift == arm.LSR:
		return l.shiftRight(x, amount)
	}
	return l.shiftLeft(x, amount)
}

func (l *lifter) shiftAmount() ir.Value { return l.mask(l.reg(l.in.Rs), 0xff) }

func (l *lifter) shiftByRegister(x ir.Value) ir.Value {
	amount := l.shiftAmount()
	var shifted ir.Value
	switch l.in.Shift {
	case arm.LSL:
		shifted = l.Shl(x, amount)
	case arm.LSR:
		shifted = l.Shr(x, amount)
	case arm.ASR:
		return l.Sar(x, l.atMost(amount, 31))
	default:
		return l.Ror(x, amount)
	}
	zero := l.Const(0)
	return l.Select(l.Compare(ir.Below, amount, l.Const(32)), shifted, zero)
}

// setShifterCarry sets C to the last bit that was shifted out in making the operand, if any was.
func (l *lifter) setShifterCarry(operand ir.Value) {
	in := l.in
	switch {
	case in.Operand == arm.OperandImm && in.Rotated:
		l.SetFlag(ir.FlagC, l.Const(in.Imm>>31))
	case in.Operand == arm.OperandRegShift:
		amount := l.shiftAmount()
		carry := l.registerShiftCarry(operand, amount)
		l.SetFlag(ir.FlagC, l.Select(amount, carry, l.Flag(ir.FlagC)))
	case in.Operand == arm.OperandReg && in.Amount != 0:
		last := int(in.Amount) - 1
		if in.Shift == arm.LSL {
			last = 32 - int(in.Amount)
		}
		l.SetFlag(ir.FlagC, l.field(l.reg(in.Rm), last&31, 1))
	}
}

// registerShiftCarry is the carry for an amount other than 0. A 64-bit shift keeps the bit that falls out.
func (l *lifter) registerShiftCarry(operand, amount ir.Value) ir.Value {
	if l.in.Shift >= arm.ROR {
		return l.shiftRight(operand, 31)
	}
	x, amount := l.reg(l.in.Rm), l.atMost(amount, 63)
	switch l.in.Shift {
	case arm.LSL:
		return l.mask(l.highWord(l.Shl(l.unsigned64(x), amount)), 1)
	case arm.LSR:
		return l.mask(l.lowWord(l.Shr(l.shiftLeft(l.unsigned64(x), 1), amount)), 1)
	}
	return l.mask(l.lowWord(l.Sar(l.shiftLeft(l.signed64(x), 1), amount)), 1)
}

// extend is SXTB to UXTAB16: plain and adding forms, each signed and unsigned, each in three shapes.
func (l *lifter) extend() {
	const byteShape, halfShape, shapes = 0, 1, 3
	in := l.in
	index := in.Op - arm.SXTB
	shape, signed, adds := index%shapes, index/shapes%2 == 0, in.Op >= arm.SXTAB
	rotated := l.operand()
	part := func(lsb, width int) ir.Value {
		extended := l.extendedField(rotated, lsb, width, signed)
		if adds {
			return l.Add(l.shiftRight(l.reg(in.Rn), lsb), extended)
		}
		return extended
	}
	switch shape {
	case byteShape:
		l.setReg(in.Rd, part(0, 8))
	case halfShape:
		l.setReg(in.Rd, part(0, 16))
	default:
		l.setReg(in.Rd, l.packHalves(part(16, 8), part(0, 8)))
	}
}

// bitOperation computes Rd for the instructions that only move bits about.
func (l *lifter) bitOperation() ir.Value {
	in := l.in
	lsb, width := int(in.Lsb), int(in.Width)
	switch in.Op {
	case arm.ADR:
		address, _ := in.Address(uint32(l.site.Address))
		return l.Const(address)
	case arm.MOVT:
		return l.Or(l.mask(l.reg(in.Rd), 0xffff), l.Const(in.Imm<<16))
	case arm.PKHBT:
		return l.Or(l.mask(l.reg(in.Rn), 0xffff), l.mask(l.operand(), 0xffff0000))
	case arm.PKHTB:
		return l.Or(l.mask(l.reg(in.Rn), 0xffff0000), l.mask(l.operand(), 0xffff))
	case arm.SEL:
		return l.blend(l.Get(SlotGE), l.reg(in.Rn), l.reg(in.Rm))
	case arm.CLZ:
		return l.Clz(l.reg(in.Rm))
	case arm.RBIT:
		return l.reverseBits(l.reg(in.Rm))
	case arm.REV:
		return l.ByteSwap(l.reg(in.Rm))
	case arm.REV16:
		return l.Ror(l.ByteSwap(l.reg(in.Rm)), l.Const(16))
	case arm.REVSH:
		return l.shiftRightSigned(l.ByteSwap(l.reg(in.Rm)), 16)
	case arm.BFC:
		return l.mask(l.reg(in.Rd), ^uint32(ones(width)<<lsb))
	case arm.BFI:
		return l.insert(l.reg(in.Rd), l.reg(in.Rn), lsb, width)
	}
	return l.extendedField(l.reg(in.Rn), lsb, width, in.Op == arm.SBFX)
}

func (l *lifter) reverseBits(x ir.Value) ir.Value {
	swap := func(x ir.Value, lower uint32, distance int) ir.Value {
		return l.Or(l.shiftLeft(l.mask(x, lower), distance), l.mask(l.shiftRight(x, distance), lower))
	}
	return swap(swap(swap(l.ByteSwap(x), 0x0f0f0f0f, 4), 0x33333333, 2), 0x55555555, 1)
}
