package arm32

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

// editor makes patches that use no more than its features.
type editor struct{ features arm.Features }

// draft is an instruction while a mutator works on it.
type draft struct {
	inst    arm.Inst
	subject string
}

func told(spelling, sentence string) isa.Outcome {
	return isa.Outcome{Spelling: spelling, Sentence: sentence}
}

func (editor) Apply(in *isa.Inst, s isa.Spelling, subject string) (isa.Inst, isa.Outcome, error) {
	d := draft{Operands(in), subject}
	outcome, err := d.apply(s)
	if err != nil {
		return isa.Inst{}, outcome, err
	}
	return Edited(d.inst), outcome, nil
}

func (d *draft) apply(s isa.Spelling) (isa.Outcome, error) {
	switch s.Class {
	case isa.Operator:
		return d.changeOperator(s)
	case isa.Flag:
		return d.changeFlag(s)
	}
	return d.changeOperand(s)
}

// Variants returns what the operator, flag and operand mutators make of an instruction by itself,
// so that the engine can be tested on it. Some have no encoding.
func Variants(in arm.Inst, features arm.Features) (variants []arm.Inst) {
	original := Edited(in)
	if !original.IsPlain() {
		return nil
	}
	for _, text := range (editor{}).Mutators(&original) {
		d := draft{inst: in}
		s, err := isa.ParseSpelling(text)
		if err == nil {
			_, err = d.apply(s)
		}
		if err == nil {
			d.inst, _, err = realise(&in, d.inst, features)
		}
		if err == nil {
			variants = append(variants, d.inst)
		}
	}
	return variants
}

func (editor) Write(chore isa.Chore, mode ir.Mode) (words []uint32) {
	for _, in := range choreCode(chore) {
		if in.Thumb = isThumb(mode); chore.Kind == isa.Jump {
			in.Imm -= in.PC(0)
		}
		encoded, ok := arm.Encode(in, 0, arm.AllFeatures)
		if !ok {
			return nil
		}
		words = append(words, encoded.Raw)
	}
	return words
}

func choreCode(chore isa.Chore) []arm.Inst {
	first, second := arm.Reg(chore.First-lift.SlotR0), arm.Reg(chore.Second-lift.SlotR0)
	in, offset := arm.New(arm.MOV), int32(chore.Value)
	size := uint32(max(offset, -offset))
	switch chore.Kind {
	case isa.Set:
		in.Rd, in.Operand, in.Imm = first, arm.OperandImm, chore.Value
		if top := in; chore.Value > 0xffff {
			in.Imm, top.Op, top.Imm = in.Imm&0xffff, arm.MOVT, in.Imm>>16
			return []arm.Inst{in, top}
		}
	case isa.Add:
		in.Op, in.Rd, in.Rn, in.Operand, in.Imm = arm.ADD, first, first, arm.OperandImm, size
		if offset < 0 {
			in.Op = arm.SUB
		}
	case isa.Jump:
		in.Op, in.Imm = arm.B, chore.Value
	case isa.Load, isa.Store:
		ops := map[ir.Access][2]arm.Op{ir.Byte1: {arm.LDRB, arm.STRB}, ir.Byte2: {arm.LDRH, arm.STRH}, ir.Byte4: {arm.LDR, arm.STR}}
		in.Op, in.Rt, in.Rn = ops[chore.Access][chore.Kind-isa.Load], first, second
		in.Operand, in.Imm, in.Add, in.Index = arm.OperandImm, size, offset >= 0, true
		if in.Op == arm.Undefined {
			return nil
		}
	case isa.Double: // compilers keep such constants in literals, which are changed instead
		return nil
	case isa.Copy:
		in.Op, in.Rd, in.Rm, in.Operand = arm.MOV, first, second, arm.OperandReg
	case isa.Swap: // with no third register
		in.Op, in.Rd, in.Rn, in.Rm, in.Operand = arm.EOR, first, first, second, arm.OperandReg
		back := in
		back.Rd, back.Rn, back.Rm = second, second, first
		return []arm.Inst{in, back, in}
	case isa.Negate:
		v := arm.S0 + arm.VReg(chore.First-lift.SlotS0)
		if chore.Access == ir.Byte8 {
			v = arm.D0 + arm.VReg(chore.First-lift.SlotS0)/2
		}
		in.Op, in.Vd, in.Vm, in.Type = arm.VNEG, v, v, arm.Float|arm.DataType(8*v.Bytes())
	case isa.Return:
		in = arm.New(arm.BX)
		in.Rm, in.Operand = first, arm.OperandReg
	case isa.Reverse:
		in.Op = map[ir.Access]arm.Op{ir.Byte4: arm.REV, ir.Byte2: arm.REV16, ir.Byte2 | ir.Signed: arm.REVSH}[chore.Access]
		in.Rd, in.Rm = first, first
	}
	return []arm.Inst{in}
}
