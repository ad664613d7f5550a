package riscv

import (
	"errors"
	"fmt"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

func noOperation(size uint8) *Inst {
	const short, long = 0x0001, 0x00000013
	if size == 2 {
		return new(Decode(short, AllFeatures))
	}
	return new(Decode(long, AllFeatures))
}

func (e editor) Realise(original, edited *isa.Inst, _ bool) (isa.Inst, []byte, error) {
	in := Operands(edited)
	if in.skipped() {
		return *edited, noOperation(original.Size).Bytes(), nil
	}
	if encoded, ok := Encode(in, original.Size, e.features); ok {
		return Edited(encoded), encoded.Bytes(), nil
	}
	if !isDefined(in) {
		return isa.Inst{}, nil, undefinedError{in}
	}
	in.Row = nil
	return Edited(in), nil, nil
}

type undefinedError struct{ inst Inst }

func (e undefinedError) Error() string {
	return fmt.Sprintf("it would give `%v`, which is no instruction", e.inst)
}

// isDefined reports whether the manual gives an instruction a meaning, leaving aside its condition, the range
// of its numbers, and that its constant may have to be in a register.
func isDefined(in Inst) bool {
	if in.Offset &= 0x7fe; in.tests() {
		in.Cond = isa.Cond(ir.Less)
	}
	if in.Immediate && (in.Op.Between(ADD, SET) || in.Op == BRANCH) {
		if in.Op.Between(SLL, BSET) && uint32(in.Imm) > 31 {
			return false
		}
		in.Immediate, in.Imm, in.Rs2 = false, 0, A0
	}
	_, ok := Encode(in, 4, AllFeatures)
	return ok
}

func (e editor) InPlace(original, added *isa.Inst) []byte {
	if encoded, ok := Encode(Operands(added), original.Size, e.features); ok {
		return encoded.Bytes()
	}
	return nil
}

func (editor) Word(bits uint32, _ ir.Mode) (isa.Inst, error) {
	in := Decode(bits, AllFeatures)
	if in.Op == Undefined || in.Raw != bits {
		return isa.Inst{}, errors.New("is no RV32 instruction")
	}
	return Edited(in), nil
}

func (e editor) Write(chore isa.Chore, _ ir.Mode) (words []uint32) {
	const origin = 1 << 24 // anywhere will do for a jump
	first, second := regOf(chore.First), regOf(chore.Second)
	size := map[ir.Access]string{ir.Byte1: "b", ir.Byte2: "h", ir.Byte4: "w"}[chore.Access]
	lines := map[isa.ChoreKind][]string{
		isa.Add:     {"addi %[1]v, %[1]v, %[5]d"},
		isa.Jump:    {"jal zero, %[6]d"},
		isa.Load:    {"l" + size + " %[1]v, %[5]d(%[2]v)"},
		isa.Store:   {"s" + size + " %[1]v, %[5]d(%[2]v)"},
		isa.Set:     {"lui %[1]v, %[3]d", "addi %[1]v, %[1]v, %[4]d"},
		isa.Double:  {"fadd.s %[1]v, %[1]v, %[1]v"},
		isa.Copy:    {"addi %[1]v, %[2]v, 0"},
		isa.Swap:    {"xor %[1]v, %[1]v, %[2]v", "xor %[2]v, %[2]v, %[1]v", "xor %[1]v, %[1]v, %[2]v"},
		isa.Return:  {"jalr zero, 0(%[1]v)"},
		isa.Negate:  {"fneg.s %[1]v, %[1]v"},
		isa.Reverse: {"rev8 %[1]v, %[1]v", "rori %[1]v, %[1]v, 16", "sext.h %[1]v, %[1]v"},
	}[chore.Kind]
	lower := int32(chore.Value<<20) >> 20
	upper := (chore.Value - uint32(lower)) >> 12
	if chore.Kind == isa.Set && upper == 0 {
		lines = []string{"li %[1]v, %[4]d"}
	}
	if chore.Kind == isa.Reverse {
		lines = lines[:map[ir.Access]int{ir.Byte4: 1, ir.Byte2: 2, ir.Byte2 | ir.Signed: 3}[chore.Access]]
	}
	for _, line := range lines {
		bits, err := e.Assemble(fmt.Sprintf(line, first, second, upper, lower, int32(chore.Value), origin+chore.Value), ir.At(origin, 0), nil)
		if err != nil {
			return nil
		}
		words = append(words, bits)
	}
	return words
}

func regOf(slot ir.Slot) Reg {
	if slot >= SlotF0 {
		return F0 + Reg(slot-SlotF0)
	}
	return Reg(max(slot, SlotX0) - SlotX0)
}
