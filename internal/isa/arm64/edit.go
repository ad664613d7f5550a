package arm64

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/isa"
)

func (editor) Apply(original *isa.Inst, s isa.Spelling, subject string) (_ isa.Inst, outcome isa.Outcome, err error) {
	in := new(Operands(original))
	switch {
	case s.Class == isa.Flag:
		outcome, err = changeFlag(in, s)
	case s.Class == isa.Operator:
		outcome, err = changeOperator(in, s)
	case s.Swap:
		outcome, err = swapRegisters(in, s)
	default:
		outcome, err = setOperand(in, s, subject)
	}
	if err != nil {
		return isa.Inst{}, outcome, err
	}
	return changed(*in), outcome, nil
}

// changed describes an instruction that its bits no longer are. Realise has yet to say whether it has a meaning.
func changed(in Inst) isa.Inst {
	in.Row, in.Raw = nil, 0
	return Edited(in)
}

// changeOperator applies "sub->add". It also changes the shift or the extension of an operand: "lsl->lsr".
func changeOperator(in *Inst, s isa.Spelling) (isa.Outcome, error) {
	from, to, before := strings.ToLower(s.From), strings.ToLower(s.To), *in
	if s.Swap && (to == operatorOf(in) || to == in.Op) {
		from, to = to, from
	}
	switch o, shift := in.shiftedOperand(), slices.Index(shiftNames, to); {
	case from == operatorOf(in) || from == in.Op:
		if in.setsFlagsToo() && new(build(to)).setsFlagsToo() {
			to = strings.TrimSuffix(to, "s")
		}
		from, to = operatorOf(in), scaledName.Replace(to)
		if err := setOperation(in, to); err != nil {
			return isa.Outcome{}, err
		}
	case o == nil || from != o.Shift.String():
		return isa.Outcome{}, isa.Mismatch("has no " + from)
	case shift < 0 || Shift(shift).extends() != o.Shift.extends():
		return isa.Outcome{}, fmt.Errorf("%s cannot take the place of %s: a shift can only become another shift, and an extension another extension", to, from)
	default:
		o.Shift = Shift(shift)
	}
	return isa.Outcome{Spelling: from + "->" + to, Sentence: operatorSentence(&before, in, from, to)}, nil
}

// setOperation fits the operands to another operation.
func setOperation(in *Inst, op string) error {
	before := *in
	in.Op = op
	switch first := &in.Args[0]; {
	case rowsByOp()[op] == nil && decrements[op] == "":
		return fmt.Errorf("%q is no operation", op)
	case in.Flow() != before.Flow() || (in.transfer() == nil) != (before.transfer() == nil) || in.onlyCompares() != before.onlyCompares():
		return fmt.Errorf("%s cannot take the place of %s", op, operatorOf(&before))
	case before.setsFlagsToo() && slices.Contains(flaggedOps, op):
		in.Op += "s"
	case before.setsFlagsToo():
		in.DropsFlags = true
	case in.Vector:
		if copies := op == "mov" || op == "fmov"; copies && first.Kind == Arranged {
			whole := arranged(0, 1, first.Size*first.Lanes)
			in.Op, in.Args[0].Size, in.Args[0].Lanes, in.Args[1].Size, in.Args[1].Lanes = "mov", whole.Size, whole.Lanes, whole.Size, whole.Lanes
		}
	case in.transfer() != nil && first.Kind == General:
		first.Size = sizeForAccess(in.transfer(), &before)
	case op == "mul":
		in.Args[3] = Operand{}
	case before.Is("smull", "umull") && in.Is("add", "sub"):
		first.Size = 4
	case before.Is("sxtb", "sxth", "sxtw") && !strings.HasPrefix(op, "sxt"):
		first.Size = 4
	}
	return nil
}

// sizeForAccess returns that of the general register which an access has in place of another.
func sizeForAccess(t *transfer, before *Inst) uint8 {
	switch size := before.Args[0].Size; {
	case t.size == 0 && before.transfer().size != 0:
		return 4
	case t.size == 4:
		return 8
	case t.size == 0 || t.signed:
		return size
	}
	return 4
}

// phrases say in a programmer's words what an operation is.
var phrases = map[string]string{
	"add": "`+`", "sub": "`-`", "mul": "`*`", "smull": "`*`", "umull": "`*`", "sdiv": "`/`", "udiv": "an unsigned `/`", "neg": "a negation",
	"and": "`&`", "orr": "`|`", "eor": "`^`", "bic": "`& ~`", "orn": "`| ~`", "eon": "`^ ~`", "mvn": "`~`", "mov": "a plain copy",
	"lsl": "`<<`", "lsr": "`>>`", "asr": "a signed `>>`", "ror": "a rotation", "adc": "`+` with carry", "sbc": "`-` with borrow",
	"madd": "`+` of a product", "smaddl": "`+` of a product", "umaddl": "`+` of a product", "mla": "`+` of a product",
	"msub": "`-` of a product", "smsubl": "`-` of a product", "umsubl": "`-` of a product", "mls": "`-` of a product",
	"cinc": "`+ 1`", "csinc": "`+ 1`", "cdec": "`- 1`", "csdec": "`- 1`",
	"rev": "a byte swap", "rev16": "a byte swap", "rev32": "a byte swap", "abs": "an absolute value",
	"fadd": "`+`", "fsub": "`-`", "fmul": "`*`", "fdiv": "`/`", "fneg": "a negation", "fabs": "an absolute value",
	"fsqrt": "a square root", "fmov": "a plain copy", "fnmsub": "`a * b - c`", "fnmadd": "`-(a * b) - c`",
	"fmadd": "`+` of a product", "fmsub": "`-` of a product", "fmla": "`+` of a product", "fmls": "`-` of a product",
	"fmax": "a maximum", "fmin": "a minimum", "fmaxnm": "a maximum", "fminnm": "a minimum",
	"smax": "a maximum", "smin": "a minimum", "umax": "an unsigned maximum", "umin": "an unsigned minimum",
	"cmgt": "`>`", "cmge": "`>=`", "cmlt": "`<`", "cmle": "`<=`", "cmeq": "`==`", "cmhi": "an unsigned `>`", "cmhs": "an unsigned `>=`",
	"fcmgt": "`>`", "fcmge": "`>=`", "fcmlt": "`<`", "fcmle": "`<=`", "fcmeq": "`==`",
	"uxtb": "a cast to uint8_t", "sxtb": "a cast to int8_t", "uxth": "a cast to uint16_t", "sxth": "a cast to int16_t",
	"uxtw": "a cast to uint32_t", "sxtw": "a cast to int32_t",
}

// phrase words an operation of an instruction.
func phrase(in *Inst, name string) string {
	t := in.transfer()
	if t == nil || t.kind > plainStore || name != operatorOf(in) {
		return cmp.Or(phrases[name], "`"+name+"`")
	}
	bits := fmt.Sprint(8*in.AccessSize(), "-bit")
	switch {
	case t.signed:
		return "a signed " + bits + " load"
	case t.kind == plainLoad && t.size != 0:
		return "an unsigned " + bits + " load"
	case t.kind == plainLoad:
		return "a " + bits + " load"
	case t.size == 1:
		return "an " + bits + " store"
	}
	return "a " + bits + " store"
}

func operatorSentence(before, after *Inst, from, to string) string {
	signs := map[string]string{"add": "+", "sub": "-"}
	switch o := before.second(); {
	case from == "neg" && to == "mov":
		return "the negation is left out"
	case from == "sxtw" && to == "mov":
		return phrases[from] + " behaves as " + phrases["uxtw"]
	case signs[from] != "" && signs[to] != "" && o != nil && o.Kind == Immediate:
		return fmt.Sprintf("`%s %s` behaves as `%s %[2]s`", signs[from], before.readable(o.Value()), signs[to])
	}
	return phrase(before, from) + " behaves as " + phrase(after, to)
}

// readable spells one of the instruction's constants as its programmer probably did.
func (in *Inst) readable(value uint64) string {
	if signed := in.signed(value); signed == int64(int32(signed)) && (signed >= -100_000 || in.size() == 4) {
		return isa.Readable(uint32(value))
	}
	return isa.Hex(in.wrap(value))
}

// A flag switches a part of an instruction's work on or off.
type flag struct {
	name    string
	on, off string // what setting it does, and clearing it
	get     func(in *Inst) (isSet, has bool)
	flip    func(in *Inst)
}

var flags = [...]flag{
	{"S", "it sets the condition flags too", "the condition flags keep their old values", getS, flipS},
	{"W", "", "the pointer does not move", func(in *Inst) (bool, bool) { return true, in.movesPointer() }, func(in *Inst) {
		memory := in.Find(Memory)
		if memory.Addressing != PreIndex {
			*memory = Operand{Kind: Memory, Reg: memory.Reg}
		}
		memory.Addressing = Offset
	}},
	{"U", "the offset is added, not subtracted", "the offset is subtracted, not added", func(in *Inst) (bool, bool) {
		return in.offset() != nil && in.offset().Imm > 0, in.offset() != nil && in.offset().Imm != 0
	}, func(in *Inst) { in.offset().Imm = -in.offset().Imm }},
	{"P", "the pointer moves before the access, not after", "the pointer moves after the access, not before", func(in *Inst) (bool, bool) {
		return in.offset() != nil && in.offset().Addressing == PreIndex, in.offset() != nil && in.movesPointer()
	}, func(in *Inst) { in.offset().Addressing = PreIndex + PostIndex - in.offset().Addressing }},
}

func (in *Inst) movesPointer() bool {
	return in.Find(Memory) != nil && in.Find(Memory).Addressing.WritesBack()
}

func getS(in *Inst) (isSet, has bool) {
	isSet = in.setsFlagsToo() || in.onlyCompares()
	return isSet, isSet || !in.Vector && in.Is(flaggedOps...)
}

func flipS(in *Inst) {
	switch {
	case in.onlyCompares(): // it has nothing else to do
		in.Skipped = true
	case in.setsFlagsToo():
		in.Op = operatorOf(in)
	default:
		in.Op += "s"
	}
}

// toggle returns the spelling that gives the flag its other value.
func (f *flag) toggle(isSet bool) string {
	if isSet {
		return f.name + "->!" + f.name
	}
	return "!" + f.name + "->" + f.name
}

// changeFlag applies "S->!S", "!S->S" and "S<->!S".
func changeFlag(in *Inst, s isa.Spelling) (isa.Outcome, error) {
	nameOf := func(text string) string { return strings.ToUpper(strings.TrimLeft(text, "! ")) }
	name := nameOf(s.From)
	if name != nameOf(s.To) || (s.From[0] == '!') == (s.To[0] == '!') {
		return isa.Outcome{}, fmt.Errorf("a flag can only be switched: %[1]s->!%[1]s or !%[1]s->%[1]s", name)
	}
	for _, f := range flags {
		isSet, has := f.get(in)
		switch {
		case f.name != name || !has:
		case !s.Swap && isSet == (s.From[0] == '!'):
			return isa.Outcome{}, isa.Mismatch("needs " + f.toggle(isSet))
		case isSet:
			f.flip(in)
			return isa.Outcome{Spelling: f.toggle(isSet), Sentence: f.off}, nil
		default:
			f.flip(in)
			return isa.Outcome{Spelling: f.toggle(isSet), Sentence: f.on}, nil
		}
	}
	return isa.Outcome{}, isa.Mismatch("has no flag " + name)
}
