package arm32

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
)

// operandField finds the field that a name in an OPRD mutator means.
func operandField(name string) (arm.Field, bool) {
	if strings.EqualFold(name, "Op1") {
		return arm.FieldRn, true
	}
	field, ok := arm.ParseField(name)
	switch field {
	case arm.FieldAmount, arm.FieldLsb, arm.FieldWidth, arm.FieldLane, arm.FieldList:
		return field, ok
	}
	return field, ok && (field.IsReg() || field.IsVReg())
}

// changeOperand applies "Rm<->Rn", "Op2->0x1", "Rn->r3", "Offset->-8" and the like.
func (d *draft) changeOperand(s isa.Spelling) (isa.Outcome, error) {
	if s.Swap {
		return d.swapRegisters(s)
	}
	if field, ok := operandField(s.From); ok {
		return d.setField(field, s.To)
	}
	switch in := &d.inst; {
	case strings.HasPrefix(strings.ToLower(s.From), "rs"):
		return isa.Outcome{}, isa.Mismatch("has no register " + s.From)
	case hasOffset(in):
		return d.setOffset(s.To)
	case strings.EqualFold(s.From, "Offset"):
		return isa.Outcome{}, isa.Mismatch("has no offset")
	case in.Op == arm.VMOV && in.Operand == arm.OperandImm && in.Type.Kind() == arm.Float:
		return d.setFloat(s.To)
	}
	return d.setSecondOperand(s.To)
}

func hasOffset(in *arm.Inst) bool {
	return in.Op.Between(arm.LDR, arm.STRD) || in.Op == arm.VLDR || in.Op == arm.VSTR
}

func hasRegister(in *arm.Inst, field arm.Field) bool {
	value := in.Get(field)
	return field.IsReg() && arm.Reg(value) != arm.NoReg || field.IsVReg() && arm.VReg(value) != arm.NoVReg
}

func registerName(in *arm.Inst, field arm.Field) string {
	if field.IsVReg() {
		return arm.VReg(in.Get(field)).String()
	}
	return arm.Reg(in.Get(field)).String()
}

func (d *draft) swapRegisters(s isa.Spelling) (isa.Outcome, error) {
	in := &d.inst
	var fields [2]arm.Field
	for i, name := range [...]string{s.From, s.To} {
		field, ok := operandField(name)
		switch {
		case strings.EqualFold(name, "Op2"):
			field, ok = arm.FieldRm, true
		case field == arm.FieldRs && in.Rs == arm.NoReg && in.Rn != arm.NoReg: // the paper's "source"
			field = arm.FieldRn
		case field == arm.FieldRs && in.Rs == arm.NoReg:
			field = arm.FieldRm
		}
		if !ok || !hasRegister(in, field) {
			return isa.Outcome{}, isa.Mismatch("has no register " + name)
		}
		fields[i] = field
	}
	first, second := fields[0], fields[1]
	if first.IsReg() != second.IsReg() {
		return isa.Outcome{}, fmt.Errorf("%v and %v are registers of different kinds", first, second)
	}
	if first.String() > second.String() {
		first, second = second, first
	}
	sentence := fmt.Sprintf("%s and %s change places", registerName(in, first), registerName(in, second))
	if first == arm.FieldRm && second == arm.FieldRn || first == arm.FieldVm && second == arm.FieldVn {
		sentence = "the operands of " + operatorPhrase(operatorOf(in)) + " are swapped"
	}
	firstValue := in.Get(first)
	in.Set(first, in.Get(second))
	in.Set(second, firstValue)
	return told(first.String()+"<->"+second.String(), sentence), nil
}

var fieldPhrases = map[arm.Field]string{
	arm.FieldAmount: "the shift by", arm.FieldLsb: "the bit position", arm.FieldWidth: "the width in bits",
	arm.FieldLane: "the lane", arm.FieldList: "the register mask",
}

func (d *draft) setField(field arm.Field, text string) (isa.Outcome, error) {
	in := &d.inst
	if !field.IsReg() && !field.IsVReg() {
		size := 8
		if field == arm.FieldList {
			size = 16
		}
		value, err := isa.ParseNumber(text, size)
		sentence := fmt.Sprintf("%s %d behaves as %d", fieldPhrases[field], in.Get(field), value)
		if in.Set(field, value); field == arm.FieldAmount && value == 0 {
			in.Shift = arm.LSL
		}
		return told(fmt.Sprint(field, "->", value), sentence), err
	}
	if !hasRegister(in, field) {
		return isa.Outcome{}, isa.Mismatch("has no register " + field.String())
	}
	old := registerName(in, field)
	if r, ok := arm.ParseReg(text); ok && field.IsReg() {
		in.Set(field, uint64(r))
	} else if v, ok := parseVectorRegister(text); ok && field.IsVReg() {
		in.Set(field, uint64(v))
	} else {
		return isa.Outcome{}, fmt.Errorf("%v takes a register like %s, and %q is none", field, old, text)
	}
	name := registerName(in, field)
	return told(field.String()+"->"+name, name+" is used in place of "+old), nil
}

func parseVectorRegister(text string) (arm.VReg, bool) {
	for _, bank := range [...]arm.VReg{arm.S0, arm.D0, arm.Q0} {
		for v := bank; v.Num() < 32 && v.Offset() < 256; v++ {
			if strings.EqualFold(text, v.String()) {
				return v, true
			}
		}
	}
	return arm.NoVReg, false
}

func setConstant(in *arm.Inst, value uint32) {
	in.Operand, in.Imm = arm.OperandImm, value
	in.Rm, in.Rs, in.Shift, in.Amount = arm.NoReg, arm.NoReg, arm.LSL, 0
}

func (d *draft) setSecondOperand(text string) (isa.Outcome, error) {
	in := &d.inst
	if !in.Op.IsDataProcessing() && in.Op != arm.MOVT && (!in.Op.IsVector() || in.Operand != arm.OperandImm || in.Vm == arm.NoVReg) {
		return isa.Outcome{}, isa.Mismatch("has no flexible second operand")
	}
	old := "the operand " + in.Rm.String()
	shown := func(value uint32) string {
		if in.Op == arm.MVN || in.Op == arm.BIC {
			value = ^value
		}
		if in.Op.IsLogical() && in.Op != arm.MOV && in.Op != arm.MVN {
			return isa.Hex(value) // a mask
		}
		return isa.Readable(value)
	}
	if in.Operand == arm.OperandImm {
		old = "the constant " + shown(in.Imm)
	}
	if r, ok := arm.ParseReg(text); ok && in.Op.IsDataProcessing() {
		setConstant(in, 0)
		in.Operand, in.Rm, in.Rotated = arm.OperandReg, r, false
		return told("Op2->"+r.String(), old+" behaves as "+r.String()), nil
	}
	value, err := isa.ParseNumber(text, 32)
	setConstant(in, uint32(value))
	return told("Op2->"+isa.Hex(value), old+" behaves as "+shown(uint32(value))), err
}

// floatOf returns the constant of a floating-point VMOV.
func floatOf(in *arm.Inst) float64 {
	if in.Type == arm.F64 {
		return math.Float64frombits(in.Imm64)
	}
	return float64(math.Float32frombits(uint32(in.Imm64)))
}

func (d *draft) setFloat(text string) (isa.Outcome, error) {
	in := &d.inst
	value, err := strconv.ParseFloat(strings.TrimPrefix(text, "#"), 64)
	if err != nil {
		return isa.Outcome{}, fmt.Errorf("%q is not a number such as 1.5", text)
	}
	sentence := isa.ConstantSentence(floatOf(in), value)
	if in.Imm64 = uint64(math.Float32bits(float32(value))); in.Type == arm.F64 {
		in.Imm64 = math.Float64bits(value)
	} else if in.SIMD {
		in.Imm64 = arm.Replicate(in.Imm64, 32)
	}
	return told(fmt.Sprint("Op2->", value), sentence), nil
}

func (d *draft) setOffset(text string) (isa.Outcome, error) {
	in := &d.inst
	value, err := isa.ParseNumber(text, 32)
	offset := int32(value)
	sentence := fmt.Sprintf("%s uses the offset %d", d.subject, offset)
	if in.Operand == arm.OperandImm {
		sentence += fmt.Sprint(" in place of ", in.Offset())
	}
	setConstant(in, uint32(max(offset, -offset)))
	in.Add = offset >= 0
	return told(fmt.Sprint("Offset->", offset), sentence), err
}

func (editor) WithTarget(original *isa.Inst, at ir.Address, to ir.Location) (isa.Inst, error) {
	in := Operands(original)
	target, thumb, pc := to.PC(), isThumb(to.Mode()), in.PC(uint32(at))
	switch {
	case in.Flow() == arm.FlowCall && thumb == in.Thumb:
		in.Op, in.Imm = arm.BL, uint32(target-ir.Address(pc))
	case in.Flow() == arm.FlowCall:
		in.Op, in.Imm = arm.BLX, uint32(target-ir.Address(pc&^3))
	case thumb != in.Thumb:
		return isa.Inst{}, errors.New("the target is in the other instruction set, which this branch cannot enter")
	default:
		in.Imm = uint32(target - ir.Address(pc))
	}
	return Edited(in), nil
}
