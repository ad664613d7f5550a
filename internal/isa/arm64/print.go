package arm64

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// Text disassembles the instruction at an address, as objdump would.
func (in *Inst) Text(at ir.Address) string {
	return in.format(func(o *Operand) string { return isa.Hex(uint64(o.reached(at))) })
}

// String is Text with a target as its distance: "b .+8".
func (in Inst) String() string { return in.format((*Operand).String) }

// Mnemonic returns the first word of Text.
func (in *Inst) Mnemonic() string {
	switch in.Op {
	case branchIf:
		return "b." + in.Args[0].String()
	case compareAndBranch:
		return "cb" + in.Args[0].String()
	}
	return in.Op
}

// branchIf is the Op of a conditional branch, whose first operand is written as a part of its mnemonic.
const branchIf = "b.cond"

func (in *Inst) format(target func(*Operand) string) string {
	operands := in.Operands()
	switch {
	case isSVE(in.Raw) && !in.Defined():
		return fmt.Sprintf("sve 0x%08x", in.Raw)
	case !in.Defined():
		return fmt.Sprintf("undefined 0x%08x", in.Raw)
	case in.Is(branchIf, compareAndBranch):
		operands = operands[1:]
	}
	var text strings.Builder
	text.WriteString(in.Mnemonic())
	separator := " "
	for i := range operands {
		text.WriteString(separator)
		if o := &operands[i]; o.Kind == Label || o.Kind == Page {
			text.WriteString(target(o))
		} else {
			text.WriteString(o.String())
		}
		separator = ", "
	}
	return text.String()
}

// reached returns the address of a Label or a Page.
func (o *Operand) reached(at ir.Address) ir.Address {
	if o.Kind == Page {
		at &^= 1<<pageBits - 1
	}
	return at + ir.Address(o.Imm)
}

func (o *Operand) String() string {
	switch o.Kind {
	case General:
		return generalName(o.Reg, o.Size) + o.shiftText()
	case Scalar:
		return o.sizeLetter() + strconv.Itoa(int(o.Reg))
	case Arranged:
		return o.vectorName(0)
	case Element:
		return fmt.Sprintf("%s[%d]", o.vectorName(0), o.Lane)
	case List:
		return o.listText()
	case ElementList:
		return fmt.Sprintf("%s[%d]", o.listText(), o.Lane)
	case Immediate:
		if o.Style&Decimal != 0 {
			return "#" + strconv.FormatInt(o.Imm, 10) + o.shiftText()
		}
		return "#" + isa.Hex(uint64(o.Imm)) + o.shiftText()
	case FloatImmediate:
		if o.Imm == 0 {
			return "#0.0"
		}
		return fmt.Sprintf("#%.18e", math.Float64frombits(uint64(o.Imm)))
	case Memory:
		return o.memoryText()
	case Label, Page:
		return fmt.Sprintf(".%+d", o.Imm)
	case Condition:
		return strings.ToLower(isa.Cond(o.Imm).String())
	case SystemRegister:
		return SysReg(o.Imm).String()
	case Word:
		return words[o.Imm]
	case Scalable:
		return fmt.Sprintf([...]string{"z%d.b", "{z%d.b}"}[o.Count], o.Reg)
	case Predicate:
		if o.Style&Zeroing != 0 {
			return fmt.Sprintf("p%d/z", o.Imm)
		}
		return fmt.Sprintf([...]string{"p%d", "p%d.b"}[o.Size], o.Imm)
	}
	return ""
}

func generalName(r Reg, size uint8) string {
	prefix := "x"
	if size == 4 {
		prefix = "w"
	}
	switch r {
	case ZR:
		return prefix + "zr"
	case SP:
		return strings.TrimPrefix(prefix, "x") + "sp"
	}
	return prefix + strconv.Itoa(int(r))
}

func (o *Operand) sizeLetter() string { return string(sizeLetters[bits.TrailingZeros8(o.Size)]) }

// vectorName returns that of a register in a list.
func (o *Operand) vectorName(index uint8) string {
	number := (uint8(o.Reg) + index) % 32
	if o.Lanes == 0 {
		return fmt.Sprintf("v%d.%s", number, o.sizeLetter())
	}
	return fmt.Sprintf("v%d.%d%s", number, o.Lanes, o.sizeLetter())
}

func (o *Operand) listText() string {
	if wraps := uint8(o.Reg)+o.Count > 32; o.Count > 2 && !wraps {
		return "{" + o.vectorName(0) + "-" + o.vectorName(o.Count-1) + "}"
	}
	names := make([]string, o.Count)
	for i := range o.Count {
		names[i] = o.vectorName(i)
	}
	return "{" + strings.Join(names, ", ") + "}"
}

func (o *Operand) shiftText() string {
	switch unshifted := o.Amount == 0 && o.Style&ZeroShown == 0; {
	case unshifted && o.Shift == LSL:
		return ""
	case unshifted && o.Shift.extends():
		return ", " + o.Shift.String()
	}
	return fmt.Sprintf(", %v #%d", o.Shift, o.Amount)
}

func (o *Operand) memoryText() string {
	base := generalName(o.Reg, 8)
	switch o.Addressing {
	case PreIndex:
		return fmt.Sprintf("[%s, #%d]!", base, o.Imm)
	case PostIndex:
		return fmt.Sprintf("[%s], #%d", base, o.Imm)
	case Indexed:
		return "[" + base + ", " + generalName(o.Index, o.Size) + o.shiftText() + "]"
	case PostRegister:
		return "[" + base + "], " + generalName(o.Index, 8)
	}
	if o.Imm == 0 {
		return "[" + base + "]"
	}
	if o.Style&InVectors != 0 {
		return fmt.Sprintf("[%s, #%d, mul vl]", base, o.Imm)
	}
	return fmt.Sprintf("[%s, #%d]", base, o.Imm)
}
