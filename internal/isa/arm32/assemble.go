package arm32

import (
	"regexp"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/number"
)

var token = regexp.MustCompile(`[\[\]{}!]|[^\s,\[\]{}!]+`)

// assembler reads one of the common integer instructions. After a mistake it reads zeros.
type assembler struct {
	arm.Inst
	tokens   []string
	failed   bool
	at       ir.Address
	function func(name string) (ir.Location, bool)
}

func (editor) Assemble(text string, at ir.Location, function func(name string) (ir.Location, bool)) (uint32, error) {
	a := &assembler{Inst: arm.New(arm.Undefined), tokens: token.FindAllString(text, -1), at: at.PC(), function: function}
	a.Thumb = isThumb(at.Mode())
	a.operands(a.mnemonic())
	if a.failed || len(a.tokens) > 0 {
		return 0, isa.ErrSyntax
	}
	encoded, ok := arm.Encode(a.Inst, 0, arm.AllFeatures)
	if !ok {
		return 0, isa.ErrNoEncoding
	}
	return encoded.Raw, nil
}

// aliases are the mnemonics that are another operation's.
var aliases = map[string]arm.Op{
	"lsl": arm.MOV, "lsr": arm.MOV, "asr": arm.MOV, "ror": arm.MOV, "movw": arm.MOV, "push": arm.STM, "pop": arm.LDM,
}

func lookupOp(name string) (arm.Op, bool) {
	for op := arm.AND; op < arm.VLDR; op++ {
		if strings.EqualFold(name, op.String()) {
			return op, true
		}
	}
	op, ok := aliases[name]
	return op, ok
}

// mnemonic sets the operation, S and the condition, and returns the name without those.
func (a *assembler) mnemonic() string {
	whole, _, _ := strings.Cut(strings.ToLower(a.next()), ".")
	type reading struct {
		name string
		cond arm.Cond
	}
	readings := []reading{{whole, arm.AL}}
	if cond, ok := arm.ParseCond(whole[max(len(whole)-2, 0):]); ok {
		readings = append(readings, reading{whole[:len(whole)-2], cond})
	}
	for _, setsFlags := range [...]bool{false, true} {
		for _, r := range readings {
			name, hasSuffix := r.name, true
			if setsFlags {
				name, hasSuffix = strings.CutSuffix(name, "s")
			}
			if op, ok := lookupOp(name); ok && hasSuffix {
				a.Op, a.Cond, a.S = op, r.cond, setsFlags || op.IsCompare()
				return name
			}
		}
	}
	a.failed = true
	return ""
}

func (a *assembler) operands(name string) {
	switch op := a.Op; {
	case name == "push" || name == "pop":
		a.registerList()
	case op == arm.MOV && a.shiftNamed(name):
		a.Rd, a.Rm = a.register(), a.register()
		a.shiftAmount()
	case op.IsDataProcessing():
		a.dataOperands()
	case op == arm.MOVT:
		a.Rd, a.Operand, a.Imm = a.register(), arm.OperandImm, a.constant()
	case op == arm.MUL || op == arm.SDIV || op == arm.UDIV:
		a.Rd, a.Rn, a.Rm = a.register(), a.register(), a.register()
	case op.Between(arm.CLZ, arm.REVSH):
		a.Rd, a.Rm = a.register(), a.register()
	case op.Between(arm.SXTB, arm.UXTB16):
		a.Rd, a.Operand, a.Rm = a.register(), arm.OperandReg, a.register()
	case op.Between(arm.LDR, arm.STRH) && op != arm.LDRD:
		a.Rt = a.register()
		a.address()
	case op == arm.B || op == arm.BL:
		a.Operand, a.Imm = arm.OperandImm, a.target()-a.PC(uint32(a.at))
	case op == arm.BX || op == arm.BLX:
		a.Operand, a.Rm = arm.OperandReg, a.register()
	case op.Between(arm.SVC, arm.UDF):
		a.Imm = a.constant()
	case !op.Between(arm.NOP, arm.SEV):
		a.failed = true
	}
}

func (a *assembler) next() string {
	if len(a.tokens) == 0 {
		a.failed = true
		return ""
	}
	first := a.tokens[0]
	a.tokens = a.tokens[1:]
	return first
}

func (a *assembler) accept(text string) bool {
	found := len(a.tokens) > 0 && a.tokens[0] == text
	if found {
		a.next()
	}
	return found
}

func (a *assembler) expect(text string) { a.failed = !a.accept(text) || a.failed }

func (a *assembler) isRegister(ahead int) bool {
	if ahead >= len(a.tokens) {
		return false
	}
	_, ok := arm.ParseReg(a.tokens[ahead])
	return ok
}

func (a *assembler) register() arm.Reg {
	r, ok := arm.ParseReg(a.next())
	a.failed = a.failed || !ok
	return r
}

func (a *assembler) constant() uint32 {
	value, err := number.Bits(strings.TrimPrefix(a.next(), "#"), 32)
	a.failed = a.failed || err != nil
	return uint32(value)
}

func (a *assembler) shiftNamed(name string) bool {
	for shift := range arm.RRX {
		if strings.EqualFold(name, shift.String()) {
			a.Shift = shift
			return true
		}
	}
	return false
}

func (a *assembler) shiftAmount() {
	if a.isRegister(0) {
		a.Operand, a.Rs = arm.OperandRegShift, a.register()
	} else {
		a.Operand, a.Amount = arm.OperandReg, uint8(min(a.constant(), 0xff))
	}
}

func (a *assembler) dataOperands() {
	switch first := a.register(); {
	case a.Op.IsCompare():
		a.Rn = first
	case a.Op == arm.MOV || a.Op == arm.MVN:
		a.Rd = first
	case a.isRegister(0) && (a.isRegister(1) || len(a.tokens) == 2):
		a.Rd, a.Rn = first, a.register()
	default:
		a.Rd, a.Rn = first, first
	}
	if a.isRegister(0) {
		a.shiftedRegister()
	} else {
		a.Operand, a.Imm = arm.OperandImm, a.constant()
	}
}

func (a *assembler) shiftedRegister() {
	a.Operand, a.Rm = arm.OperandReg, a.register()
	if len(a.tokens) > 0 && a.shiftNamed(a.tokens[0]) {
		a.next()
		a.shiftAmount()
	}
}

func (a *assembler) address() {
	offset := func() {
		if a.isRegister(0) {
			a.shiftedRegister()
		} else if a.Imm = a.constant(); int32(a.Imm) < 0 {
			a.Imm, a.Add = -a.Imm, false
		}
	}
	a.expect("[")
	a.Rn, a.Operand, a.Index, a.Add = a.register(), arm.OperandImm, true, true
	if !a.accept("]") {
		offset()
		a.expect("]")
		a.WriteBack = a.accept("!")
	} else if len(a.tokens) > 0 {
		offset()
		a.Index, a.WriteBack = false, true
	}
}

func (a *assembler) registerList() {
	a.Rn, a.WriteBack, a.Add, a.Index = arm.SP, true, a.Op == arm.LDM, a.Op == arm.STM
	for a.expect("{"); !a.failed && !a.accept("}"); {
		from, to, isRange := strings.Cut(a.next(), "-")
		if !isRange {
			to = from
		}
		first, firstKnown := arm.ParseReg(from)
		last, lastKnown := arm.ParseReg(to)
		a.failed = a.failed || !firstKnown || !lastKnown || last < first
		for r := first; r <= last; r++ {
			a.List |= arm.Regs(r)
		}
	}
}

// target reads an address, or the name of a function in the same instruction set.
func (a *assembler) target() uint32 {
	if len(a.tokens) > 0 {
		if entry, ok := a.function(a.tokens[0]); ok && isThumb(entry.Mode()) == a.Thumb {
			a.next()
			return uint32(entry.PC())
		}
	}
	return a.constant() &^ 1
}
