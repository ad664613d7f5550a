package arm64

import (
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// This file names the parts of an instruction that edits change.

// compareAndBranch is the Op of a branch that compares a register with a constant in any way: a condition, the
// register, the constant and a label. Edits of cbz and tbz make it. Only a few have an encoding on this CPU.
const compareAndBranch = "cb.cond"

// decrements are the Ops that take away the 1 which cinc and csinc add. Edits make them, and they have no encoding.
var decrements = pairs("cdec:cinc csdec:csinc")

// onlyCompares reports whether the flags are all of an instruction's result.
func (in *Inst) onlyCompares() bool {
	return in.Is("cmp", "cmn", "tst", "ccmp", "ccmn", "fcmp", "fcmpe", "fccmp", "fccmpe")
}

// selects reports whether a condition chooses an instruction's result.
func (in *Inst) selects() bool { return in.Flow() == isa.FlowNext && in.Find(Condition) != nil }

// binaryOps take a register and a second operand, which an edit may make any constant.
var binaryOps = strings.Fields("add adds sub subs adc adcs sbc sbcs and ands bic bics orr orn eor eon mul mneg madd msub udiv sdiv")

// second returns the operand that mutators call Op2, or nil.
func (in *Inst) second() *Operand {
	switch {
	case in.Vector:
		if constant := in.Find(FloatImmediate); constant != nil || in.onlyCompares() {
			return constant
		}
		return in.Find(Immediate)
	case in.onlyCompares(), in.Is("mov", "mvn", "neg", "negs", "movk"):
		return &in.Args[1]
	case in.Is(binaryOps...), in.isShift(), in.Op == compareAndBranch:
		return &in.Args[2]
	}
	return nil
}

func (in *Inst) isShift() bool { return !in.Vector && in.Is("lsl", "lsr", "asr", "ror") }

// shiftedOperand returns the register that is shifted or extended on its way in, or nil.
func (in *Inst) shiftedOperand() *Operand {
	if o := in.second(); o != nil && o.Kind == General && (o.Amount != 0 || o.Shift.extends()) {
		return o
	}
	return nil
}

// bitField returns the operands that place a field, or nil. A test of one bit has no width.
func (in *Inst) bitField() (lsb, width *Operand) {
	switch {
	case in.Is("tbz", "tbnz"):
		return &in.Args[1], nil
	case in.Op == "extr":
		return &in.Args[3], nil
	case in.Op == "bfc":
		return &in.Args[1], &in.Args[2]
	case in.Is("ubfx", "sbfx", "ubfiz", "sbfiz", "bfi", "bfxil"):
		return &in.Args[2], &in.Args[3]
	}
	return nil, nil
}

// offset returns the Memory operand of a plain access that has a constant in its address, or nil.
func (in *Inst) offset() *Operand {
	if memory := in.Find(Memory); memory != nil && memory.Addressing <= PostIndex && in.transfer() != nil && !in.NeedsAlignment() {
		return memory
	}
	return nil
}

// lane returns the operand that chooses one, or nil.
func (in *Inst) lane() *Operand {
	for i, o := range slices.Backward(in.Operands()) {
		if o.Kind == Element || o.Kind == ElementList {
			return &in.Args[i]
		}
	}
	return nil
}

// A register is one that an instruction names, with the name that the manual gives its job.
type register struct {
	job    string
	number *Reg
	// operand shows its kind and size.
	operand Operand
}

func (r register) String() string {
	shown := r.operand
	switch shown.Reg = *r.number; shown.Kind {
	case General:
		return generalName(shown.Reg, shown.Size)
	case Scalar:
		return shown.String()
	}
	name, _, _ := strings.Cut(shown.vectorName(0), ".")
	return name
}

// jobs returns the letters for an instruction's registers, in order, but for those of an address.
func (in *Inst) jobs() []string {
	switch t := in.transfer(); {
	case t != nil && t.kind >= exclusiveStore:
		if strings.HasPrefix(in.Op, "casp") {
			return nil
		}
		return []string{"s", "t", "t2"}
	case in.AccessSize() > 0, in.Is("mrs", "msr", "dc", "ic", "cbz", "cbnz", "tbz", "tbnz", compareAndBranch):
		return []string{"t", "t2"}
	case in.onlyCompares(), in.Flow() != isa.FlowNext:
		return []string{"n", "m"}
	case !in.Vector && in.Is("mov", "mvn", "neg", "negs", "ngc", "ngcs"):
		return []string{"d", "m"}
	}
	return []string{"d", "n", "m", "a"}
}

func (in *Inst) registers() (all []register) {
	jobs := in.jobs()
	for i, o := range in.Operands() {
		switch {
		case o.Kind == Memory:
			all = append(all, register{"Rn", &in.Args[i].Reg, general(0, 8)})
			if o.Addressing >= Indexed {
				all = append(all, register{"Rm", &in.Args[i].Index, general(0, max(o.Size, 4))})
			}
		case o.Kind >= Immediate || len(jobs) == 0:
		case o.Kind == General || jobs[0][0] == 't':
			all, jobs = append(all, register{"R" + jobs[0], &in.Args[i].Reg, o}), jobs[1:]
		default:
			all, jobs = append(all, register{"V" + jobs[0], &in.Args[i].Reg, o}), jobs[1:]
		}
	}
	return all
}

// register finds one by its job, in any letter case. Op1 and Op2 stand for Rn and Rm.
func (in *Inst) register(job string) (register, bool) {
	if plain := map[string]string{"op1": "Rn", "op2": "Rm"}[strings.ToLower(job)]; plain != "" {
		job = plain
	}
	for _, r := range in.registers() {
		if strings.EqualFold(r.job, job) {
			return r, true
		}
	}
	return register{}, false
}

// cond returns the condition that COND mutators know an instruction by.
func (in *Inst) cond() isa.Cond {
	switch onSign := in.Is("tbz", "tbnz") && in.testsSign(); {
	case in.Skipped:
		return isa.Never
	case in.Find(Condition) != nil:
		return in.Find(Condition).Cond()
	case onSign && in.Op == "tbz":
		return isa.Cond(ir.GreaterOrEqual)
	case onSign:
		return isa.Cond(ir.Less)
	case in.Is("cbz", "tbz"):
		return isa.Cond(ir.Equal)
	case in.Is("cbnz", "tbnz"):
		return isa.Cond(ir.NotEqual)
	}
	return isa.Always
}

// comparesWithZero reports whether a branch tests a whole register, or its sign.
func (in *Inst) comparesWithZero() bool {
	return in.Is("cbz", "cbnz") || in.Is("tbz", "tbnz") && in.testsSign()
}

func condition(cond isa.Cond) Operand { return Operand{Kind: Condition, Imm: int64(cond)} }

// build returns an instruction of the base tables that has no encoding yet.
func build(op string, operands ...Operand) Inst {
	in := Inst{Op: op}
	copy(in.Args[:], operands)
	return in
}

// asCompareAndBranch rewrites a branch that comparesWithZero.
func (in *Inst) asCompareAndBranch() Inst {
	return build(compareAndBranch, condition(in.cond()), in.Args[0], hex(0), *in.Find(Label))
}

// size returns the number of bytes that a data-processing instruction computes in.
func (in *Inst) size() uint8 {
	if in.Op == compareAndBranch {
		return in.Args[1].Size
	}
	return in.Args[0].Size
}

// wrap cuts a number to the instruction's width, and signed extends its sign from there.
func (in *Inst) wrap(value uint64) uint64  { return typeOfSize(in.size()).Wrap(value) }
func (in *Inst) signed(value uint64) int64 { return typeOfSize(in.size()).Signed(value) }
