package arm64

import (
	"math/bits"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

func (editor) Normal(described *isa.Inst, deadFlags bool) isa.Inst {
	in := Operands(described)
	if in.Skipped {
		return isa.Inst{}
	} else if !in.Defined() {
		return *described
	}
	in.Row, in.Raw, in.DropsFlags = nil, 0, false
	for i := range in.Args {
		in.Args[i].Style = 0
	}
	if deadFlags && in.setsFlagsToo() || strings.Contains(in.Op, "ur") && in.offset() != nil {
		in.Op = operatorOf(&in)
	}
	in = simplified(in)
	goesOn := in.Flow() == isa.FlowJump && in.Find(Label).Imm == instSize
	copiesItself := in.Op == "mov" && in.Args[0] == in.Args[1] && (in.Args[0] == general(in.Args[0].Reg, 8) || in.Args[0].Lanes == 16)
	if goesOn || copiesItself || in.Is(idleOps...) || deadFlags && in.onlyCompares() && !in.Vector {
		return isa.Inst{}
	}
	return isa.Inst{Edited: in}
}

var (
	commuting = strings.Fields("add adds and ands orr eor mul mneg madd msub smull umull smulh umulh cmn tst")
	inverted  = pairs("bic:and bics:ands orn:orr eon:eor mvn:mov")
)

// simplified gives one spelling to the integer instructions that do the same.
func simplified(in Inst) Inst {
	if in.comparesWithZero() {
		return in.asCompareAndBranch()
	}
	o := in.second()
	if o == nil || in.Vector || in.Op == "movk" {
		return in
	}
	if o.Kind == General && o.Amount == 0 && !o.Shift.extends() {
		o.Shift = LSL
	}
	if o.Kind == General && o.Reg == ZR {
		*o = hex(0)
	}
	if o.Kind == Immediate {
		return withPlainConstant(in)
	}
	first := &in.Args[1]
	if in.onlyCompares() {
		first = &in.Args[0]
	}
	isPlain := *o == general(o.Reg, first.Size)
	if isPlain && in.Is(commuting...) && first.Reg < ZR && first.Reg > o.Reg {
		first.Reg, o.Reg = o.Reg, first.Reg
	}
	switch twice := isPlain && o != first && o.Reg == first.Reg; {
	case twice && in.Is("and", "orr"):
		return build("mov", in.Args[0], *first)
	case twice && in.Is("sub", "eor", "bic"):
		return build("mov", in.Args[0], hex(0))
	}
	return in
}

// withPlainConstant turns an operation that has a neutral or a decisive constant into a copy or a constant.
func withPlainConstant(in Inst) Inst {
	value := in.wrap(in.second().Value())
	switch signed := in.signed(value); {
	case inverted[in.Op] != "":
		in.Op, value = inverted[in.Op], in.wrap(^value)
	case in.Op == "neg":
		in.Op, value = "mov", in.wrap(-value)
	case opposites[in.Op] != "" && signed < 0 && in.signed(-value) > 0:
		in.Op, value = opposites[in.Op], in.wrap(-value)
	}
	*in.second() = hex(int64(value))
	to, first, allOnes := in.Args[0], in.Args[1], value == in.wrap(^uint64(0))
	switch {
	case value == 0 && (in.Is("add", "sub", "orr", "eor") || in.isShift()), allOnes && in.Op == "and", value == 1 && in.Is("mul", "udiv", "sdiv"):
		return build("mov", to, first)
	case value == 0 && in.Is("and", "mul", "mneg", "udiv", "sdiv"), allOnes && in.Op == "orr":
		return build("mov", to, hex(int64(value)))
	case allOnes && in.Op == "eor":
		return build("mvn", to, first)
	case in.Op == compareAndBranch:
		return withLeastConstant(in)
	}
	return in
}

// withLeastConstant writes `x > -1` as `x >= 0`, an unsigned `x >= 1` as `x != 0`, and so on.
func withLeastConstant(in Inst) Inst {
	cond, limit := in.Args[0].Cond(), in.signed(in.Args[2].Value())
	switch {
	case limit == -1 && cond.Is(ir.Greater, ir.LessOrEqual), limit == 1 && cond.Is(ir.Less, ir.GreaterOrEqual, ir.Below, ir.AboveOrEqual):
		cond, _ = cond.Boundary(false)
	case limit != 0:
		return in
	}
	same := map[ir.Cond]ir.Cond{ir.Above: ir.NotEqual, ir.BelowOrEqual: ir.Equal, ir.Negative: ir.Less, ir.NotNegative: ir.GreaterOrEqual}
	if plain, isSame := same[ir.Cond(cond)]; isSame {
		cond = isa.Cond(plain)
	}
	in.Args[0], in.Args[2] = condition(cond), hex(0)
	return in
}

// Encode finds bits that do what an instruction does on a CPU, and returns what they decode to.
func Encode(in Inst, features Features) (Inst, bool) {
	if encoded, ok := encodeExactly(&in, features); ok {
		return encoded, true
	}
	for _, way := range spellings(in) {
		if encoded, ok := encodeExactly(&way, features); ok {
			return encoded, true
		}
	}
	return in, false
}

// spellings returns other ways to write an instruction that some row may have.
func spellings(in Inst) (ways []Inst) {
	if in.offset() != nil {
		scaled, unscaled := in, in
		scaled.Op = scaledName.Replace(in.Op)
		unscaled.Op = unscaledName.Replace(scaled.Op)
		return []Inst{scaled, unscaled}
	}
	for _, way := range slices.Compact([]Inst{in, simplified(in)}) {
		ways = append(ways, way)
		if other, ok := respelled(way); ok {
			ways = append(ways, other)
		}
	}
	return ways[1:]
}

// respelled returns what an assembler would write for an operand that no row takes as it is.
func respelled(in Inst) (Inst, bool) {
	const addendShift = 12
	switch o := in.second(); {
	case o == nil || in.Vector || in.Op == "movk":
	case in.Op == compareAndBranch:
		return asZeroTest(in)
	case o.Kind == General && in.Op == "mov":
		return build("orr", in.Args[0], general(ZR, in.size()), *o), true
	case o.Kind != Immediate || in.isShift():
	case o.Value() == 0:
		*o = general(ZR, in.size())
		return in, true
	case opposites[in.Op] != "" && bits.TrailingZeros64(o.Value()) >= addendShift:
		*o = Operand{Kind: Immediate, Imm: int64(o.Value() >> addendShift), Amount: addendShift}
		return in, true
	}
	return in, false
}

// asZeroTest is the reverse of asCompareAndBranch.
func asZeroTest(in Inst) (Inst, bool) {
	tested, sign, label := in.Args[1], decimal(int64(in.Args[1].bits()-1)), in.Args[3]
	test, exists := map[ir.Cond]Inst{
		ir.Equal: build("cbz", tested, label), ir.NotEqual: build("cbnz", tested, label),
		ir.GreaterOrEqual: build("tbz", tested, sign, label), ir.Less: build("tbnz", tested, sign, label),
	}[ir.Cond(in.Args[0].Cond())]
	return test, exists && in.Args[2] == hex(0)
}
