package arm32

import (
	"fmt"
	"slices"
	"sync"

	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
)

// Each operation is replaced by every other one in its family.
const families = `
	add sub rsb and orr eor bic; adc sbc rsc add sub; orn orr; cmp cmn; tst teq; mov mvn; lsl lsr asr ror
	mul add sub sdiv udiv; mla mls mul; umull smull; umlal smlal; qadd qsub; qdadd qdsub; ssat usat; ssat16 usat16
	smuad smusd; smlad smlsd; smlald smlsld; smmla smmls; sbfx ubfx; clz rbit mov; rev rev16 revsh mov
	sxtb uxtb sxth uxth mov; sxtab uxtab sxtah uxtah; sxtb16 uxtb16; sxtab16 uxtab16
	sadd16 ssub16 qadd16; qadd16 qsub16; shadd16 shsub16; uadd16 usub16 uqadd16; uqadd16 uqsub16; uhadd16 uhsub16
	sadd8 ssub8 qadd8; qadd8 qsub8; shadd8 shsub8; uadd8 usub8 uqadd8; uqadd8 uqsub8; uhadd8 uhsub8
	sasx ssax; qasx qsax; shasx shsax; uasx usax; uqasx uqsax; uhasx uhsax
	ldr ldrh ldrsh ldrb ldrsb; str strh strb
	vadd vsub vmul vdiv; vmul vnmul; vmla vmls vnmla vnmls; vfma vfms vfnma vfnms; vneg vabs vsqrt vmov; vmaxnm vminnm
	vcvt vcvtr; vcvta vcvtn vcvtp vcvtm; vrinta vrintn vrintp vrintm vrintz; vcvtb vcvtt
	vand vorr veor vbic vorn; vbsl vbit vbif; vmvn vmov; vmax vmin; vpmax vpmin; vqadd vqsub; vhadd vrhadd vhsub
	vabd vaba; vceq vcge vcgt vcle vclt; vacge vacgt; vshr vrshr vsra vrsra; vshl vrshl vqshl; vshrn vrshrn; vqshrn vqrshrn
	vaddl vsubl vmull vabdl; vaddw vsubw; vmlal vmlsl; vqdmlal vqdmlsl; vaddhn vsubhn; vqdmulh vqrdmulh; vpaddl vpadal
	vrev16 vrev32 vrev64; vzip vuzp vtrn; vqabs vqneg; vtbl vtbx`

// relatives maps an operation to those that replace it.
var relatives = sync.OnceValue(func() map[string][]string {
	related := isa.Relatives(families)
	// A copy is what others fall back to; it does not turn into them.
	related["mov"], related["vmov"] = []string{"mvn"}, []string{"vneg"}
	related["add"] = slices.DeleteFunc(related["add"], needsCarry)
	related["sub"] = slices.DeleteFunc(related["sub"], needsCarry)
	return related
})

func needsCarry(name string) bool { return name == "adc" || name == "sbc" || name == "rsc" }

func (editor) Mutators(original *isa.Inst) []string {
	in := Operands(original)
	return slices.Concat(allOperators(&in), allFlags(&in), allOperands(&in))
}

func allOperators(in *arm.Inst) (spellings []string) {
	names := []string{operatorOf(in)}
	if in.Op != arm.MOV && isShifted(in) && in.Op.IsDataProcessing() {
		names = append(names, in.Shift.String())
	}
	for _, name := range names {
		for _, other := range relatives()[name] {
			spellings = append(spellings, name+"->"+other)
		}
	}
	for _, t := range [...]arm.DataType{in.Type, in.SrcType} {
		if kind := t.Kind(); kind == arm.Signed || kind == arm.Unsigned {
			spellings = append(spellings, t.String()+"->"+(t-kind+(arm.Signed+arm.Unsigned-kind)).String())
		}
	}
	return spellings
}

func allFlags(in *arm.Inst) (spellings []string) {
	var names string
	switch op := in.Op; {
	case op.IsDataProcessing() || op == arm.MUL || op == arm.MLA:
		names = "S"
	case op.Between(arm.LDR, arm.STRD) && in.WriteBack:
		names = "WUP"
	case in.WriteBack && in.Rm == arm.NoReg:
		names = "W"
	case hasOffset(in):
		names = "U"
	case op.Between(arm.SMULxy, arm.SMLAWy):
		names = "NM"
	case op.Between(arm.SMUAD, arm.SMLSLD):
		names = "X"
	case op.Between(arm.SMMUL, arm.SMMLS):
		names = "R"
	}
	for _, name := range names {
		flag, _ := flagNamed(string(name))
		spellings = append(spellings, flag.toggle(in))
	}
	return spellings
}

func allOperands(in *arm.Inst) (spellings []string) {
	for _, pair := range [...][2]arm.Field{
		{arm.FieldRm, arm.FieldRn}, {arm.FieldRd, arm.FieldRm}, {arm.FieldRd, arm.FieldRn}, {arm.FieldRd, arm.FieldRdHi},
		{arm.FieldRm, arm.FieldRs}, {arm.FieldRt, arm.FieldRt2}, {arm.FieldVm, arm.FieldVn}, {arm.FieldVd, arm.FieldVm},
	} {
		if hasRegister(in, pair[0]) && hasRegister(in, pair[1]) {
			spellings = append(spellings, pair[0].String()+"<->"+pair[1].String())
		}
	}
	add := func(name string, values ...any) {
		for _, value := range values {
			spellings = append(spellings, fmt.Sprint(name, "->", value))
		}
	}
	switch constant := in.Operand == arm.OperandImm; {
	case hasOffset(in) && constant:
		add("Offset", in.Offset()+int32(in.AccessSize()), in.Offset()-int32(in.AccessSize()))
	case in.Op == arm.VMOV && constant && in.Type.Kind() == arm.Float:
		add("Op2", 2*floatOf(in), -floatOf(in))
	case constant && (in.Op.IsDataProcessing() || in.Op == arm.MOVT):
		add("Op2", in.Imm+1, in.Imm-1, 0)
	case constant && in.Vm != arm.NoVReg:
		add("Op2", in.Imm+1, in.Imm-1)
	case in.Op.IsDataProcessing():
		add("Op2", 0)
	case in.Op.Between(arm.BFC, arm.UBFX):
		add("Lsb", in.Lsb+1, in.Lsb-1)
	case in.Scalar:
		add("Lane", in.Lane^1)
	}
	if in.Width != 0 {
		add("Width", in.Width+1, in.Width-1)
	}
	if in.Amount != 0 && in.Shift != arm.RRX {
		add("Amount", in.Amount+1, in.Amount-1)
	}
	return spellings
}
