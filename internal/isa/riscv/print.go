package riscv

import (
	"fmt"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

var condSuffixes = map[ir.Cond]string{
	ir.Equal: "eq", ir.NotEqual: "ne", ir.Less: "lt", ir.GreaterOrEqual: "ge", ir.Greater: "gt", ir.LessOrEqual: "le",
	ir.Below: "ltu", ir.AboveOrEqual: "geu", ir.Above: "gtu", ir.BelowOrEqual: "leu",
}

var (
	roundingNames = []string{"rne", "rtz", "rdn", "rup", "rmm"}
	signAliases   = map[Op]string{FSGNJS: "fmv.s", FSGNJNS: "fneg.s", FSGNJXS: "fabs.s"}
)

// Text disassembles the instruction at an address, with the assembler's usual short forms.
func (in *Inst) Text(address ir.Address) string {
	return in.format(isa.Hex(uint32(address) + uint32(in.Offset)))
}

// String is Text with a target as its distance: "j .+8".
func (in Inst) String() string { return in.format(fmt.Sprintf(".%+d", in.Offset)) }

func (in *Inst) format(target string) string {
	name, operands := in.spell(target)
	texts := make([]string, 0, len(operands))
	for _, operand := range operands {
		if operand != NoReg {
			texts = append(texts, fmt.Sprint(operand))
		}
	}
	if in.rounds() && in.Rounding != Dynamic {
		texts = append(texts, roundingNames[in.Rounding])
	}
	return strings.TrimSpace(name + " " + strings.Join(texts, ", "))
}

// Mnemonic returns the first word of Text.
func (in *Inst) Mnemonic() string {
	name, _ := in.spell("")
	return name
}

func (in *Inst) spell(target string) (name string, operands []any) {
	if alias, operands := in.alias(target); alias != "" {
		return alias, operands
	}
	name, suffix := in.Op.String(), condSuffixes[ir.Cond(in.Cond)]
	second, memory := any(in.Rs2), fmt.Sprintf("%d(%v)", in.Offset, in.Rs1)
	if in.Immediate {
		name, second = name+"i", in.Imm
	}
	switch op := in.Op; {
	case op == Undefined:
		return fmt.Sprintf("undefined 0x%0*x", 2*int(in.Size), in.Raw), nil
	case op == BRANCH:
		return "b" + suffix, []any{in.Rs1, second, target}
	case op == SET && in.Immediate:
		return "s" + suffix[:2] + "i" + suffix[2:], []any{in.Rd, in.Rs1, second}
	case op == SET:
		name = "s" + suffix
	case op == FSET:
		name = "f" + suffix + ".s"
	case op == LUI || op == AUIPC:
		return op.String(), []any{in.Rd, isa.Hex(uint32(in.Imm))}
	case op == JAL:
		return name, []any{in.Rd, target}
	case op == JALR || op.Between(LB, FSW):
		return name, []any{in.Rd, in.Rs2, memory}
	case op.Between(LRW, AMOMAXUW):
		return name + [...]string{"", ".rl", ".aq", ".aqrl"}[in.Order], []any{in.Rd, in.Rs2, memory[1:]}
	case op.Between(CSRRW, CSRRC):
		return name, []any{in.Rd, CSR(in.Offset), in.Rs1, second}
	case op == FENCE:
		return op.String(), nil
	}
	return name, []any{in.Rd, in.Rs1, second, in.Rs3}
}

func (in *Inst) alias(target string) (name string, operands []any) {
	withZero, unary := in.Immediate && in.Imm == 0, []any{in.Rd, in.Rs1}
	switch op := in.Op; {
	case op == ADD && withZero && in.Rd == Zero && in.Rs1 == Zero:
		return "nop", nil
	case op == ADD && in.Immediate && in.Rs1 == Zero:
		return "li", []any{in.Rd, in.Imm}
	case op == ADD && withZero:
		return "mv", unary
	case op == XOR && in.Immediate && in.Imm == -1:
		return "not", unary
	case op == SUB && in.Rs1 == Zero && !in.Immediate:
		return "neg", []any{in.Rd, in.Rs2}
	case op == SET && withZero:
		return "s" + condSuffixes[ir.Cond(in.Cond)] + "z", unary
	case op == BRANCH && withZero:
		return "b" + condSuffixes[ir.Cond(in.Cond)] + "z", []any{in.Rs1, target}
	case op == JAL && in.Rd <= RA:
		return [...]string{"j", "jal"}[in.Rd], []any{target}
	case op == JALR && in.Rd == Zero && in.Rs1 == RA && in.Offset == 0:
		return "ret", nil
	case op == JALR && in.Rd <= RA && in.Offset == 0:
		return [...]string{"jr", "jalr"}[in.Rd], []any{in.Rs1}
	case signAliases[op] != "" && in.Rs1 == in.Rs2:
		return signAliases[op], unary
	}
	return "", nil
}

// CSR is the number of a control and status register.
type CSR uint16

// The registers that have names.
const (
	FFlags        CSR = 0x001
	FRM           CSR = 0x002
	FCSR          CSR = 0x003
	MStatus       CSR = 0x300
	MISA          CSR = 0x301
	MIE           CSR = 0x304
	MTVec         CSR = 0x305
	MCounterEn    CSR = 0x306
	MCountInhibit CSR = 0x320
	MScratch      CSR = 0x340
	MEPC          CSR = 0x341
	MCause        CSR = 0x342
	MTVal         CSR = 0x343
	MIP           CSR = 0x344
	MCycle        CSR = 0xb00
	MInstRet      CSR = 0xb02
	Cycle         CSR = 0xc00
	Time          CSR = 0xc01
	InstRet       CSR = 0xc02
	MHartID       CSR = 0xf14
)

var csrNames = map[CSR]string{
	FFlags: "fflags", FRM: "frm", FCSR: "fcsr", MStatus: "mstatus", MISA: "misa", MIE: "mie", MTVec: "mtvec", MCounterEn: "mcounteren",
	MCountInhibit: "mcountinhibit", MScratch: "mscratch", MEPC: "mepc", MCause: "mcause", MTVal: "mtval", MIP: "mip",
	MCycle: "mcycle", MInstRet: "minstret", Cycle: "cycle", Time: "time", InstRet: "instret", MHartID: "mhartid",
}

func (c CSR) String() string {
	if name := csrNames[c]; name != "" {
		return name
	}
	return isa.Hex(uint32(c))
}
