package arm64

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"goldrun/internal/isa"
)

// editor changes instructions. Its patches use only what the original instruction needs.
type editor struct{}

// operatorOf returns the name by which a mutator knows an instruction's operation: without the s that sets
// flags, and the u of an unscaled offset.
func operatorOf(in *Inst) string {
	switch {
	case in.Vector:
		return in.Op
	case in.setsFlagsToo():
		return strings.TrimSuffix(in.Op, "s")
	}
	return scaledName.Replace(in.Mnemonic())
}

var (
	scaledName   = strings.NewReplacer("ldur", "ldr", "stur", "str")
	unscaledName = strings.NewReplacer("ldr", "ldur", "str", "stur")
)

// flaggedOps can set the flags beside their result, and then end in s.
var flaggedOps = strings.Fields("add sub adc sbc and bic neg ngc")

func (in *Inst) setsFlagsToo() bool {
	plain, sets := strings.CutSuffix(in.Op, "s")
	return sets && !in.Vector && slices.Contains(flaggedOps, plain)
}

func pairs(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		from, to, _ := strings.Cut(pair, ":")
		all[from] = to
	}
	return all
}

// slips gives for an operation the one that a programmer is most likely to write by mistake.
var slips = pairs(`add:sub sub:add neg:mov mvn:mov mul:add mneg:mul sdiv:mul udiv:mul madd:msub msub:madd adc:sbc sbc:adc
	smaddl:smsubl smsubl:smaddl umaddl:umsubl umsubl:umaddl smull:add umull:add
	and:orr orr:and eor:orr bic:and orn:orr eon:eor lsl:lsr lsr:lsl asr:lsl rev:mov rev16:mov rev32:mov cinc:cdec csinc:csdec

	fadd:fsub fsub:fadd fmul:fdiv fdiv:fmul fnmul:fmul fneg:fmov fabs:fmov fsqrt:fmov fabd:fsub
	fmadd:fmsub fmsub:fmadd fnmadd:fnmsub fnmsub:fmadd fmla:fmls fmls:fmla fmax:fmin fmin:fmax fmaxnm:fminnm fminnm:fmaxnm
	fcmgt:fcmge fcmge:fcmgt fcmlt:fcmle fcmle:fcmlt cmgt:cmge cmge:cmgt cmlt:cmle cmle:cmlt cmhi:cmhs cmhs:cmhi
	mla:mls mls:mla abs:mov bsl:bit bit:bif bif:bit smax:smin smin:smax umax:umin umin:umax
	smaxv:sminv sminv:smaxv umaxv:uminv uminv:umaxv smaxp:sminp sminp:smaxp umaxp:uminp uminp:umaxp
	sqadd:sqsub sqsub:sqadd uqadd:uqsub uqsub:uqadd shadd:shsub shsub:shadd uhadd:uhsub uhsub:uhadd
	saddl:ssubl ssubl:saddl uaddl:usubl usubl:uaddl saddw:ssubw ssubw:saddw uaddw:usubw usubw:uaddw
	smlal:smlsl smlsl:smlal umlal:umlsl umlsl:umlal sabd:sub uabd:sub sabdl:ssubl uabdl:usubl`)

// slipOf also serves the vector instructions that work on upper halves, and end in 2.
func slipOf(in *Inst) string {
	name, upper := strings.CutSuffix(operatorOf(in), "2")
	slip := slips[name]
	switch {
	case in.Op == "csinc" && in.Args[2].Reg == ZR: // it gives a constant
		return ""
	case slip == "" || name == "rev3":
		return slips[operatorOf(in)]
	case in.Vector && strings.HasSuffix(name, "mull"):
		slip = name[:1] + "addl"
	}
	if upper {
		return slip + "2"
	}
	return slip
}

func (editor) Form(described *isa.Inst) isa.Form {
	in := new(Operands(described))
	form := isa.Form{Mnemonic: in.Mnemonic(), Operator: operatorOf(in), Slip: slipOf(in), Cond: in.cond(), Constant: constantOf(in)}
	if in.Op == branchIf {
		form.Mnemonic = "b"
	}
	if in.selects() {
		form.Skip = "replace " + isa.Hex(uint32(noOperation))
	}
	return form
}

func constantOf(in *Inst) isa.Constant {
	o := in.second()
	lsb, width := in.bitField()
	switch offset := in.offset(); {
	case in.comparesWithZero():
		return lowWordOf(in, isa.Limit, 0, false)
	case width != nil && width.Imm > 1 && !strings.HasSuffix(in.Op, "iz"):
		return isa.Constant{Role: isa.Width, Mutator: "Width->", Value: uint32(width.Imm)}
	case strings.HasSuffix(in.Op, "fiz"): // it scales an index
		return isa.Constant{Role: isa.Amount, Mutator: "Lsb->", Value: uint32(lsb.Imm)}
	case lsb != nil:
		return isa.Constant{Role: isa.Position, Mutator: "Lsb->", Value: uint32(lsb.Imm)}
	case offset != nil && offset.Addressing == Offset:
		return isa.Constant{Role: isa.Offset, Mutator: "Offset->", Value: uint32(offset.Imm)}
	case o == nil:
	case o.Kind == General && o.Amount != 0 && o.Shift != ROR:
		return isa.Constant{Role: isa.Amount, Mutator: "Amount->", Value: uint32(o.Amount)}
	case in.Vector:
		return vectorConstantOf(in, o)
	case o.Kind != Immediate || in.Op == "ror":
	case in.isShift():
		return isa.Constant{Role: isa.Amount, Mutator: "Amount->", Value: uint32(o.Imm)}
	case in.Op == "movk":
		return isa.Constant{Role: isa.Part, Mutator: "Op2->", Value: uint32(o.Imm), Lsb: o.Amount}
	default:
		negated := in.Is("sub", "subs", "cmn", "ccmn", "bic", "bics")
		return lowWordOf(in, roles[operatorOf(in)], o.Value(), negated)
	}
	return isa.Constant{}
}

var roles = map[string]isa.Role{
	"mov": isa.Whole, "add": isa.Addend, "sub": isa.Addend, "cmp": isa.Limit, "cmn": isa.Limit, "ccmp": isa.Limit, "ccmn": isa.Limit,
	"and": isa.Mask, "orr": isa.Mask, "eor": isa.Mask, "bic": isa.Mask, "tst": isa.Mask,
}

func lowWordOf(in *Inst, role isa.Role, value uint64, negated bool) isa.Constant {
	switch {
	case role == isa.NoConstant:
		return isa.Constant{}
	case in.size() == 8:
		return isa.Constant{Role: role, Mutator: "Low->", Value: uint32(value), Negated: negated, Wide: !isa.FitsWord(value)}
	}
	return isa.Constant{Role: role, Mutator: "Op2->", Value: uint32(value), Negated: negated}
}

func (o *Operand) float() float64 { return math.Float64frombits(uint64(o.Imm)) }

func vectorConstantOf(in *Inst, o *Operand) isa.Constant {
	const largest = 31 // that fmov holds
	switch {
	case in.Op == "fmov":
		return isa.Constant{Role: isa.Float, Mutator: "Op2->", Float: o.float(), Value: largest}
	case o.Kind == Immediate && o.Imm != 0 && (strings.Contains(in.Op, "sh") || strings.HasSuffix(in.Op, "sra")):
		return isa.Constant{Role: isa.Amount, Mutator: "Op2->", Value: uint32(o.Imm)}
	}
	return isa.Constant{}
}

// Each operation is replaced by every other one in its family, where its operands allow.
const families = `
	add sub and orr eor bic; adc sbc; orn orr; eon eor; cmp cmn; ccmp ccmn; mov mvn; neg mov; lsl lsr asr ror
	mul add sub sdiv udiv; madd msub mul; mneg mul; smull umull; smaddl smsubl umaddl; umaddl umsubl; smulh umulh mul
	sbfx ubfx; sbfiz ubfiz; clz cls rbit mov; rev rev16 rev32 mov; sxtb uxtb sxth uxth mov; sxtw mov; uxtw sxtw
	csel csinc csinv csneg; cset csetm; cinc cinv cneg; crc32b crc32cb; crc32h crc32ch; crc32w crc32cw; crc32x crc32cx
	ldr ldrh ldrsh ldrb ldrsb ldrsw; str strh strb
	fadd fsub fmul fdiv; fmul fnmul; fmadd fmsub fnmadd fnmsub; fmla fmls; fneg fabs fsqrt fmov; fmax fmin; fmaxnm fminnm; fabd fsub
	fcvtzs fcvtzu; fcvtzs fcvtas fcvtns fcvtms fcvtps; fcvtzu fcvtau fcvtnu fcvtmu fcvtpu; scvtf ucvtf
	frinta frintn frintp frintm frintz; fcmeq fcmge fcmgt fcmle fcmlt; facge facgt; cmeq cmge cmgt cmle cmlt cmhi cmhs
	mla mls mul; abs neg; bsl bit bif; smax smin umax umin; smaxv sminv umaxv uminv; smaxp sminp umaxp uminp
	sqadd sqsub uqadd uqsub; shadd srhadd shsub uhadd; uhadd urhadd uhsub; sabd uabd; saba uaba; sdot udot; smov umov
	sshr ushr srshr ssra shl; ushr urshr usra; sshl ushl; shrn rshrn; sxtl uxtl; sshll ushll; xtn sqxtn uqxtn; addhn subhn
	saddl ssubl uaddl smull; uaddl usubl umull; saddw ssubw uaddw usubw; smlal smlsl umlal umlsl; sqdmulh sqrdmulh
	saddlv uaddlv; saddlp uaddlp; rev16 rev32 rev64; zip1 zip2 uzp1 trn1; uzp1 uzp2; trn1 trn2; tbl tbx; movi mvni`

// relatives maps an operation to those that replace it.
var relatives = sync.OnceValue(func() map[string][]string {
	related := isa.Relatives(families)
	for name, others := range related {
		if strings.HasSuffix(name, "l") || strings.HasSuffix(name, "w") || strings.HasSuffix(name, "n") {
			for _, other := range others {
				if rowsByOp()[name+"2"] != nil && rowsByOp()[other+"2"] != nil {
					related[name+"2"] = append(related[name+"2"], other+"2")
				}
			}
		}
	}
	// A copy is what others fall back to; it does not turn into them.
	related["mov"], related["fmov"] = []string{"mvn"}, []string{"fneg"}
	related["add"], related["sub"] = strings.Fields("sub and orr eor bic"), strings.Fields("add and orr eor bic")
	return related
})

func (editor) Mutators(described *isa.Inst) (spellings []string) {
	in := new(Operands(described))
	add := func(from string, values ...any) {
		for _, value := range values {
			spellings = append(spellings, fmt.Sprint(from, "->", value))
		}
	}
	names := []string{operatorOf(in)}
	if o := in.shiftedOperand(); o != nil {
		names = append(names, o.Shift.String())
	}
	for _, name := range names {
		for _, other := range relatives()[name] {
			add(name, other)
		}
	}
	for _, f := range flags {
		if isSet, has := f.get(in); has {
			spellings = append(spellings, f.toggle(isSet))
		}
	}
	for _, pair := range [...][2]string{{"Rm", "Rn"}, {"Rd", "Rm"}, {"Rd", "Rn"}, {"Rm", "Ra"}, {"Rt", "Rt2"}, {"Vm", "Vn"}, {"Vd", "Vn"}, {"Vm", "Va"}} {
		_, hasFirst := in.register(pair[0])
		if _, hasSecond := in.register(pair[1]); hasFirst && hasSecond {
			spellings = append(spellings, pair[0]+"<->"+pair[1])
		}
	}
	addOperands(in, add)
	return spellings
}

func addOperands(in *Inst, add func(from string, values ...any)) {
	switch o := in.second(); {
	case in.offset() != nil:
		add("Offset", in.offset().Imm+int64(in.AccessSize()), in.offset().Imm-int64(in.AccessSize()))
	case o == nil:
	case o.Kind == FloatImmediate:
		add("Op2", 2*o.float(), -o.float())
	case o.Kind == General:
		add("Op2", 0)
	case in.isShift():
		add("Amount", o.Imm+1, o.Imm-1)
	case in.Vector || in.Op == "movk":
		add("Op2", o.Imm+1, o.Imm-1, 0)
	default:
		add("Op2", in.wrap(o.Value()+1), in.wrap(o.Value()-1), 0)
	}
	if o := in.shiftedOperand(); o != nil && o.Amount != 0 {
		add("Amount", o.Amount+1, o.Amount-1)
	}
	if lsb, width := in.bitField(); width != nil {
		add("Lsb", lsb.Imm+1, lsb.Imm-1)
		add("Width", width.Imm+1, width.Imm-1)
	} else if lsb != nil {
		add("Lsb", lsb.Imm+1, lsb.Imm-1)
	}
	if o := in.lane(); o != nil {
		add("Lane", o.Lane^1)
	}
}

func (editor) Fields(described *isa.Inst) map[string]any {
	in := new(Operands(described))
	fields := map[string]any{"sets_flags": in.setsFlagsToo() || in.onlyCompares()}
	for _, name := range strings.Fields("rd rn rm ra rs rt rt2 vd vn vm va op2 offset") {
		fields[name] = nil
	}
	for _, r := range in.registers() {
		fields[strings.ToLower(r.job)] = r.String()
	}
	switch o := in.second(); {
	case in.offset() != nil:
		fields["offset"] = in.offset().Imm
	case o == nil || o.Kind == FloatImmediate:
	case o.Kind == General:
		fields["op2"] = fields["rm"]
	case in.Op == "movk":
		fields["op2"] = o.Imm
	default:
		fields["op2"] = int64(o.Value())
	}
	return fields
}

// Identity leaves out distances and the parts of addresses. The linker may write adr for adrp.
func (editor) Identity(described *isa.Inst, linked bool, literal string) string {
	if !linked && described.Reach.Kind == isa.ReachesNothing {
		return isa.Hex(described.Bits)
	}
	in := new(Operands(described))
	parts := []string{strings.Replace(operatorOf(in), "adrp", "adr", 1)}
	for _, r := range in.registers() {
		parts = append(parts, r.String())
	}
	if bit, _ := in.bitField(); bit != nil {
		parts = append(parts, bit.String())
	}
	return strings.Join(append(parts, literal), " ")
}
