package arm64

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/isa"
)

// swapOrder puts the two names of a swap in their standard order.
var swapOrder = strings.Fields("Rd Rs Rt Rt2 Rm Rn Ra Vd Vm Vn Va")

func swapRegisters(in *Inst, s isa.Spelling) (isa.Outcome, error) {
	var pair [2]register
	for i, job := range []string{s.From, s.To} {
		var found bool
		if pair[i], found = in.register(job); !found {
			return isa.Outcome{}, isa.Mismatch("has no register " + job)
		}
	}
	slices.SortFunc(pair[:], func(a, b register) int { return slices.Index(swapOrder, a.job) - slices.Index(swapOrder, b.job) })
	first, second := pair[0], pair[1]
	if (first.operand.Kind == General) != (second.operand.Kind == General) {
		return isa.Outcome{}, errors.New("a general register cannot change places with a vector register")
	}
	sentence := fmt.Sprintf("%v and %v change places", first, second)
	if first.job[1:] == "m" && second.job[1:] == "n" && in.AccessSize() == 0 && !in.selects() {
		sentence = "the operands of " + phrase(in, operatorOf(in)) + " are swapped"
	}
	*first.number, *second.number = *second.number, *first.number
	return isa.Outcome{Spelling: first.job + "<->" + second.job, Sentence: sentence}, nil
}

// setOperand applies "Rn->x3", "Op2->0x1", "Low->-1", "Offset->8", "Amount->3", "Lsb->4", "Width->7", "NZCV->4" and "Lane->1".
func setOperand(in *Inst, s isa.Spelling, subject string) (isa.Outcome, error) {
	name, missing := strings.ToLower(s.From), isa.Mismatch("has no "+s.From+" that can be "+s.To)
	if to, isRegister := parseRegister(strings.ToLower(s.To)); isRegister {
		return setRegister(in, name, to, missing)
	}
	if in.comparesWithZero() && (name == "op2" || name == "imm" || name == "low") {
		*in = in.asCompareAndBranch()
	}
	second, shifted, lane := in.second(), in.shiftedOperand(), in.lane()
	lsb, width := in.bitField()
	isSecond := second != nil && (name == "op2" || name == "imm")
	switch {
	case name == "offset" && in.offset() != nil:
		return setOffset(in.offset(), s.To, subject)
	case in.isShift() && (isSecond || name == "amount"):
		return setCount(second, "Amount", "the shift by", s.To)
	case name == "amount" && shifted != nil:
		amount := decimal(int64(shifted.Amount))
		outcome, err := setCount(&amount, "Amount", "the shift by", s.To)
		shifted.Amount = uint8(amount.Imm)
		return outcome, err
	case name == "lsb" && lsb != nil:
		return setCount(lsb, "Lsb", "the bit position", s.To)
	case name == "width" && width != nil:
		return setCount(width, "Width", "the width", s.To)
	case name == "nzcv" && in.selects() && in.onlyCompares():
		value, err := isa.ParseNumber(s.To, 8)
		in.Args[2] = hex(int64(value))
		return isa.Outcome{Spelling: fmt.Sprint("NZCV->", value), Sentence: fmt.Sprintf("the flags are %04b where the comparison is not made", value)}, err
	case name == "lane" && lane != nil:
		number := decimal(int64(lane.Lane))
		outcome, err := setCount(&number, "Lane", "the lane", s.To)
		lane.Lane = uint8(number.Imm)
		return outcome, err
	case isSecond && second.Kind == FloatImmediate:
		return setFloat(second, s.To)
	case isSecond && (in.Vector || in.Op == "movk"):
		return setPart(in, second, s.To)
	case isSecond, name == "low" && second != nil && second.Kind == Immediate && !in.Vector && in.Op != "movk" && !in.isShift():
		return setConstant(in, s.To, name == "low")
	}
	return isa.Outcome{}, missing
}

func setRegister(in *Inst, job string, to Operand, missing error) (isa.Outcome, error) {
	if o := in.second(); job == "op2" && o != nil && o.Kind == Immediate && to.Kind == General && !in.Vector && in.Op != "movk" {
		old := in.readable(o.Value())
		*o = general(to.Reg, in.size())
		return isa.Outcome{Spelling: "Op2->" + o.String(), Sentence: isa.ConstantSentence(old, o)}, nil
	}
	r, found := in.register(job)
	if !found || (to.Kind == General) != (r.operand.Kind == General) {
		return isa.Outcome{}, missing
	}
	old := r.String()
	*r.number = to.Reg
	return isa.Outcome{Spelling: r.job + "->" + r.String(), Sentence: fmt.Sprint(r, " is used in place of ", old)}, nil
}

func setOffset(memory *Operand, text, subject string) (isa.Outcome, error) {
	value, err := isa.ParseNumber(text, 32)
	sentence := fmt.Sprintf("%s uses the offset %d in place of %d", subject, int32(value), memory.Imm)
	memory.Imm = int64(int32(value))
	return isa.Outcome{Spelling: fmt.Sprint("Offset->", memory.Imm), Sentence: sentence}, err
}

// setCount changes a small number that counts bits or lanes.
func setCount(o *Operand, name, phrase, text string) (isa.Outcome, error) {
	value, err := isa.ParseNumber(text, 8)
	sentence := fmt.Sprintf("%s %s behaves as %d", phrase, strings.TrimPrefix(o.String(), "#"), value)
	*o = decimal(int64(value))
	return isa.Outcome{Spelling: fmt.Sprint(name, "->", value), Sentence: sentence}, err
}

func setFloat(o *Operand, text string) (isa.Outcome, error) {
	value, err := strconv.ParseFloat(strings.TrimPrefix(text, "#"), 64)
	if err != nil {
		return isa.Outcome{}, fmt.Errorf("%q is no floating-point number", text)
	}
	sentence := isa.ConstantSentence(o.float(), value)
	o.Imm = int64(math.Float64bits(value))
	return isa.Outcome{Spelling: fmt.Sprint("Op2->", value), Sentence: sentence}, nil
}

// setPart changes a constant and keeps its shift.
func setPart(in *Inst, o *Operand, text string) (isa.Outcome, error) {
	value, err := isa.ParseNumber(text, 64)
	old := *o
	o.Imm = int64(value)
	sentence := isa.ConstantSentence(isa.Hex(old.Value()), isa.Hex(o.Value()))
	if constantOf(in).Role == isa.Amount {
		sentence = fmt.Sprintf("the shift by %d behaves as %d", old.Imm, o.Imm)
	}
	return isa.Outcome{Spelling: "Op2->" + isa.Hex(value), Sentence: sentence}, err
}

// setConstant gives the second operand a value, or with low the nearest value that has those low 32 bits.
func setConstant(in *Inst, text string, low bool) (isa.Outcome, error) {
	o, old := in.second(), constantOf(in)
	before := *o
	value, err := isa.ParseNumber(text, 8*int(in.size()))
	if low {
		value = in.wrap(before.Value() + uint64(int32(value-before.Value())))
	}
	*o = hex(int64(value))
	outcome := isa.Outcome{Spelling: "Op2->" + isa.Hex(value)}
	switch {
	case before.Kind == General:
		outcome.Sentence = fmt.Sprintf("the operand %v behaves as %s", generalName(before.Reg, before.Size), in.readable(value))
	case old.Role == isa.Mask:
		outcome.Sentence = isa.ConstantSentence(isa.Hex(before.Value()), isa.Hex(value))
	case old.Role == isa.Limit && old.Negated:
		outcome.Sentence = isa.ConstantSentence(in.readable(-before.Value()), in.readable(-value))
	default:
		outcome.Sentence = isa.ConstantSentence(in.readable(before.Value()), in.readable(value))
	}
	return outcome, err
}
