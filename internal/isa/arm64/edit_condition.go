package arm64

import (
	"errors"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// WithCondition makes a selection always take its first value for Always, and its second for Never. A conditional
// comparison then always compares, or always gives its constant flags.
func (editor) WithCondition(original *isa.Inst, to isa.Cond) (isa.Inst, error) {
	in := Operands(original)
	in.Skipped = false
	switch branches := in.branchesIf(); {
	case in.selects() && to >= isa.Always:
		in = settled(&in, to == isa.Always)
	case to == isa.Never:
		in.Skipped = true
	case to == isa.Always && branches:
		in = build("b", *in.Find(Label))
	case to == isa.Always || to == in.cond():
	case in.Find(Condition) != nil:
		*in.Find(Condition) = condition(to)
	case in.Op == "b":
		in = build(branchIf, condition(to), in.Args[0])
	case in.comparesWithZero():
		in = in.asCompareAndBranch()
		in.Args[0] = condition(to)
	case branches && to == in.cond().Not():
		in.Op = opposites[in.Op]
	case branches:
		return isa.Inst{}, errors.New("tbz and tbnz test one bit, not the flags, so they can only become EQ, NE, AL or NV")
	default:
		return isa.Inst{}, errors.New("on AArch64 only a branch, a selection or a conditional comparison has a condition; NV leaves any other instruction out")
	}
	return changed(in), nil
}

var opposites = pairs("tbz:tbnz tbnz:tbz add:sub sub:add adds:subs subs:adds cmp:cmn cmn:cmp ccmp:ccmn ccmn:ccmp")

// settled returns what a selection or a conditional comparison does if its condition holds, or fails.
func settled(in *Inst, holds bool) Inst {
	to, first, second := in.Args[0], in.Args[1], in.Args[2]
	applied := func(op string, x Operand) Inst {
		step, steps := map[string]int64{"add": 1, "sub": -1}[op]
		switch {
		case steps && x.Reg == ZR:
			return build("mov", to, hex(int64(in.wrap(uint64(step)))))
		case steps:
			return build(op, to, x, hex(1))
		}
		return build(op, to, x)
	}
	var result Inst
	switch change := selectedChanges[in.Op]; {
	case in.onlyCompares() && holds:
		result = build(comparisons[in.Op], to, first)
	case in.onlyCompares():
		const flagsShift = 28
		return build("msr", Operand{Kind: SystemRegister, Imm: int64(NZCV)}, hex(second.Imm<<flagsShift))
	case in.Op == "fcsel" && holds:
		result = build("fmov", to, first)
	case in.Op == "fcsel":
		result = build("fmov", to, second)
	case in.Is("cset", "csetm"):
		value := ir.Truth(holds)
		if in.Op == "csetm" {
			value = in.wrap(-value)
		}
		result = build("mov", to, hex(int64(value)))
	case second.Kind == Condition && holds: // an alias, whose condition says when to change its one operand
		result = applied(change, first)
	case second.Kind == Condition || holds:
		result = build("mov", to, first)
	default:
		result = applied(change, second)
	}
	result.Vector = in.Vector
	return result
}

var (
	selectedChanges = pairs("csel:mov csinc:add csinv:mvn csneg:neg cinc:add cinv:mvn cneg:neg cdec:sub csdec:sub")
	comparisons     = pairs("ccmp:cmp ccmn:cmn fccmp:fcmp fccmpe:fcmpe")
)

func (editor) WithTarget(original *isa.Inst, at ir.Address, to ir.Location) (isa.Inst, error) {
	in := Operands(original)
	label := in.Find(Label)
	if label == nil {
		return isa.Inst{}, isa.Mismatch("is no direct branch or call")
	}
	label.Imm = int64(to.PC() - at)
	return changed(in), nil
}
