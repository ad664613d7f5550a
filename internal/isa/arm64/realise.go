package arm64

import (
	"errors"
	"fmt"
	"math"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// featuresOf returns what every CPU that runs an instruction has.
func featuresOf(original *isa.Inst) Features {
	if row := Decode(original.Bits, CPUFeatures).Row; row != nil {
		return Base | row.Needs
	}
	return Base
}

func (editor) Realise(original, edited *isa.Inst, deadFlags bool) (isa.Inst, []byte, error) {
	in := Operands(edited)
	switch {
	case in.Skipped:
		return *edited, new(Inst{Raw: noOperation}).Bytes(), nil
	case in.Row != nil: // as it was
		return *edited, in.Bytes(), nil
	case in.DropsFlags && !deadFlags:
		return isa.Inst{}, nil, undefinedError{in}
	}
	if encoded, ok := Encode(in, featuresOf(original)); ok && !encoded.Unpredictable() {
		return Edited(encoded), encoded.Bytes(), nil
	}
	if encoded, ok := Encode(withAnyConstant(in), CPUFeatures); !ok || encoded.Unpredictable() {
		return isa.Inst{}, nil, undefinedError{in}
	}
	return *edited, nil, nil
}

type undefinedError struct{ inst Inst }

func (e undefinedError) Error() string {
	if e.inst.DropsFlags {
		return fmt.Sprintf("it would give `%v`, which cannot set the flags that the original does", e.inst)
	}
	return fmt.Sprintf("it would give `%v`, which is no instruction", e.inst)
}

// withAnyConstant returns an instruction that has an encoding if the manual gives this one a meaning, leaving
// aside the range of its numbers, and that its constant may have to be in a register.
func withAnyConstant(in Inst) Inst {
	if label := in.Find(Label); label != nil {
		label.Imm = 0
	}
	switch o := in.second(); {
	case in.Op == compareAndBranch:
		return build("cbz", in.Args[1], in.Args[3])
	case decrements[in.Op] != "":
		in.Op = decrements[in.Op]
	case in.Op == "msr":
		in.Args[1] = general(ZR, 8)
	case in.offset() != nil:
		in.offset().Imm = 0
	case o != nil && o.Kind == Immediate && !in.Vector && !in.isShift() && in.Op != "movk":
		*o = general(0, in.size())
	}
	return in
}

func (editor) InPlace(original, added *isa.Inst) []byte {
	if in := Decode(added.Bits, featuresOf(original)); in.Defined() {
		return in.Bytes()
	}
	return nil
}

func (editor) Word(bits uint32, _ ir.Mode) (isa.Inst, error) {
	switch in := Decode(bits, CPUFeatures); {
	case !in.Defined():
		return isa.Inst{}, errors.New("is no instruction of ARMv8.2-A")
	case in.Unpredictable():
		return isa.Inst{}, fmt.Errorf("is `%v`, which CPUs carry out in different ways", in)
	default:
		return Edited(in), nil
	}
}

func (editor) Write(chore isa.Chore, _ ir.Mode) (words []uint32) {
	for _, in := range choreCode(chore) {
		encoded, ok := Encode(in, Base)
		if !ok {
			return nil
		}
		words = append(words, encoded.Raw)
	}
	return words
}

// registerAt returns the register of a slot. A general one is whole.
func registerAt(slot ir.Slot, size uint8) Operand {
	switch {
	case slot >= SlotV0:
		return scalar(Reg((slot-SlotV0)/4), size)
	case slot == SlotSP:
		return general(SP, 8)
	}
	return general(Reg((max(slot, SlotX0)-SlotX0)/2), 8)
}

func choreCode(chore isa.Chore) []Inst {
	size := max(uint8(chore.Access.Size()), 4)
	first, second := registerAt(chore.First, size), registerAt(chore.Second, size)
	narrow := general(first.Reg, size)
	switch chore.Kind {
	case isa.Set:
		return constantCode(first, uint64(chore.Value))
	case isa.Add:
		if chore.Access == 0 {
			narrow = first
		}
		return []Inst{build("add", narrow, narrow, hex(int64(int32(chore.Value))))}
	case isa.Load, isa.Store:
		if first.Kind == General {
			first = narrow
		}
		op := map[isa.ChoreKind]string{isa.Load: "ldr", isa.Store: "str"}[chore.Kind]
		op += map[ir.Access]string{ir.Byte1: "b", ir.Byte2: "h", ir.Byte1 | ir.Signed: "sb", ir.Byte2 | ir.Signed: "sh"}[chore.Access]
		return []Inst{build(op, first, Operand{Kind: Memory, Reg: second.Reg, Imm: int64(int32(chore.Value))})}
	case isa.Double:
		return []Inst{build("fadd", first, first, first)}
	case isa.One:
		return []Inst{build("fmov", first, Operand{Kind: FloatImmediate, Imm: int64(math.Float64bits(1))})}
	case isa.Copy:
		return []Inst{build("mov", first, second)}
	case isa.Swap: // with no third register
		return []Inst{build("eor", first, first, second), build("eor", second, second, first), build("eor", first, first, second)}
	case isa.Negate:
		return []Inst{build("fneg", first, first)}
	case isa.Jump:
		return []Inst{build("b", Operand{Kind: Label, Imm: int64(int32(chore.Value))})}
	case isa.Return:
		return []Inst{build("ret", first)}
	case isa.Reverse:
		if chore.Access.Size() >= 4 {
			return []Inst{build("rev", narrow, narrow)}
		}
		code := []Inst{build("rev16", narrow, narrow)}
		if chore.Access&ir.Signed != 0 {
			code = append(code, build("sxth", narrow, narrow))
		}
		return code
	}
	return nil
}

// constantCode returns instructions that put any number in a general register.
func constantCode(to Operand, value uint64) []Inst {
	if _, fits := Encode(build("mov", to, hex(int64(value))), Base); fits {
		return []Inst{build("mov", to, hex(int64(value)))}
	}
	code := []Inst{build("mov", to, hex(int64(value&0xffff)))}
	for amount := uint8(16); amount < 64; amount += 16 {
		if part := int64(value >> amount & 0xffff); part != 0 {
			code = append(code, build("movk", to, Operand{Kind: Immediate, Imm: part, Amount: amount}))
		}
	}
	return code
}
