package arm64

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// Assemble reads whatever Text prints, with or without the # of a constant.
func (editor) Assemble(text string, at ir.Location, function func(name string) (ir.Location, bool)) (uint32, error) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return 0, isa.ErrSyntax
	}
	a := assembler{op: strings.ToLower(words[0]), at: at.PC(), function: function}
	if cond, isBranch := conditionOfBranch(a.op); isBranch {
		a.op, a.operands = branchIf, []Operand{condition(cond)}
	}
	if rowsByOp()[a.op] == nil {
		return 0, isa.ErrSyntax
	}
	for _, token := range operandToken.FindAllString(strings.Join(words[1:], " "), -1) {
		if !a.read(strings.TrimSpace(token)) || len(a.operands) > len(Inst{}.Args) {
			return 0, isa.ErrSyntax
		}
	}
	in := build(a.op, a.operands...)
	in.Vector = !slices.ContainsFunc(rowsByOp()[a.op], func(row *Row) bool { return !row.Vector }) ||
		in.transfer() == nil && slices.ContainsFunc(a.operands, func(o Operand) bool { return General < o.Kind && o.Kind < Immediate })
	if !a.fitsSomeRow() {
		return 0, isa.ErrSyntax
	}
	if o := in.second(); o != nil && o.Kind == Immediate && !in.Vector {
		o.Imm = int64(in.wrap(uint64(o.Imm)))
	}
	encoded, ok := Encode(in, CPUFeatures)
	if !ok {
		return 0, isa.ErrNoEncoding
	}
	return encoded.Raw, nil
}

var (
	operandToken = regexp.MustCompile(`(?:\[[^\]]*\]|\{[^}]*\}|[^,])+`)
	vectorName   = regexp.MustCompile(`^(\{?)v(\d+)\.(\w+)(.*?)\}?(?:\[(\d+)\])?$`)
	listedName   = regexp.MustCompile(`v(\d+)\.`)
)

// conditionOfBranch reads "b.eq" and "beq".
func conditionOfBranch(op string) (isa.Cond, bool) {
	name, isBranch := strings.CutPrefix(op, "b")
	cond, known := isa.ParseCond(strings.TrimPrefix(name, "."))
	return cond, isBranch && known
}

type assembler struct {
	op       string
	operands []Operand
	at       ir.Address
	function func(name string) (ir.Location, bool)
}

func (a *assembler) fitsSomeRow() bool {
	return slices.ContainsFunc(rowsByOp()[a.op], func(row *Row) bool { return len(row.operands) == len(a.operands) })
}

// expects reports whether the next operand is written as name in a row of the mnemonic.
func (a *assembler) expects(names ...string) bool {
	return slices.ContainsFunc(rowsByOp()[a.op], func(row *Row) bool {
		operands := strings.Split(strings.TrimPrefix(row.Name, row.Op+" "), ", ")
		return len(a.operands) < len(operands) && slices.Contains(names, operands[len(a.operands)])
	})
}

// read adds an operand, or completes the last one.
func (a *assembler) read(token string) bool {
	text := strings.ToLower(token)
	if last := len(a.operands) - 1; last >= 0 {
		if o := &a.operands[last]; o.Kind == Memory {
			return readPostIndex(o, text)
		} else if readShift(o, text) {
			return true
		}
	}
	o, ok := parseRegister(text)
	switch {
	case ok:
	case strings.HasPrefix(text, "["):
		o, ok = parseMemory(text)
	case a.expects("label", "byte", "page"):
		o, ok = a.parseTarget(token)
	case a.expects("cond", "!cond"):
		cond, known := isa.ParseCond(text)
		o, ok = condition(cond), known
	case a.expects("sysreg"):
		o, ok = parseSystemRegister(text)
	case word(text).Kind == Word:
		o, ok = word(text), true
	default:
		o, ok = a.parseConstant(text)
	}
	a.operands = append(a.operands, o)
	return ok
}

func (a *assembler) parseConstant(text string) (Operand, bool) {
	value, err := isa.ParseNumber(text, 64)
	if isFloat := a.op == "fmov" || strings.HasPrefix(a.op, "fcm"); !isFloat {
		return hex(int64(value)), err == nil
	}
	number, err := strconv.ParseFloat(strings.TrimPrefix(text, "#"), 64)
	return Operand{Kind: FloatImmediate, Imm: int64(math.Float64bits(number))}, err == nil
}

// parseTarget reads an address, a distance such as ".+8", or the name of a function.
func (a *assembler) parseTarget(text string) (Operand, bool) {
	o, from := Operand{Kind: Label}, a.at
	if a.op == "adrp" {
		o.Kind, from = Page, from&^(1<<pageBits-1)
	}
	distance, isRelative := strings.CutPrefix(text, ".")
	target, err := isa.ParseNumber(distance, 64)
	if isRelative && err == nil {
		target += uint64(from)
	} else if err != nil {
		entry, found := a.function(text)
		if target = uint64(entry.PC()); !found {
			return o, false
		}
	}
	if o.Imm = int64(target - uint64(from)); o.Kind == Page {
		o.Imm &^= 1<<pageBits - 1
	}
	return o, true
}

func parseSystemRegister(text string) (Operand, bool) {
	for r, known := range systemRegisters {
		if known.name == text {
			return Operand{Kind: SystemRegister, Imm: int64(r)}, true
		}
	}
	return Operand{}, false
}

// parseRegister reads the name of any register, or a list of them, in lower case.
func parseRegister(text string) (Operand, bool) {
	special := map[string]Operand{
		"sp": general(SP, 8), "wsp": general(SP, 4), "xzr": general(ZR, 8), "wzr": general(ZR, 4), "fp": general(FP, 8), "lr": general(LR, 8),
	}
	if o, isSpecial := special[text]; isSpecial || text == "" {
		return o, isSpecial
	}
	number, err := strconv.ParseUint(text[1:], 10, 5)
	switch size := strings.IndexByte(sizeLetters, text[0]); {
	case err != nil:
		return parseVector(text)
	case text[0] == 'w':
		return general(Reg(number), 4), number < 31
	case text[0] == 'x':
		return general(Reg(number), 8), number < 31
	case text[0] == 'v':
		return arranged(Reg(number), 1, 16), true
	default:
		return scalar(Reg(number), 1<<max(size, 0)), size >= 0
	}
}

func parseVector(text string) (o Operand, ok bool) {
	parts := vectorName.FindStringSubmatch(strings.ReplaceAll(text, " ", ""))
	if parts == nil {
		return o, false
	}
	isList, hasLane := parts[1] != "", parts[5] != ""
	number, err := strconv.ParseUint(parts[2], 10, 5)
	lane, _ := strconv.ParseUint(parts[5], 10, 8)
	o.Reg, o.Lane = Reg(number), uint8(lane)
	o.Size, o.Lanes, ok = parseArrangement(parts[3])
	switch {
	case isList && hasLane:
		o.Kind = ElementList
	case isList:
		o.Kind = List
	case hasLane:
		o.Kind = Element
	default:
		o.Kind = Arranged
	}
	if isList {
		o.Count = 1
	}
	for _, next := range listedName.FindAllStringSubmatch(parts[4], -1) {
		last, _ := strconv.Atoi(next[1])
		count := uint8(last-int(o.Reg))%32 + 1
		ok = ok && (count == o.Count+1 || parts[4][0] == '-')
		o.Count = count
	}
	return o, ok && err == nil && (isList || parts[4] == "")
}

// readShift reads "lsl #3" or "sxtw" into an operand.
func readShift(o *Operand, text string) bool {
	name, amount, hasAmount := strings.Cut(strings.ReplaceAll(text, "#", " "), " ")
	shift := slices.Index(shiftNames, name)
	value, err := isa.ParseNumber(strings.TrimSpace(amount), 8)
	if shift < 0 || hasAmount && err != nil {
		return false
	}
	o.Shift, o.Amount = Shift(shift), uint8(value)
	return true
}

func parseMemory(text string) (o Operand, ok bool) {
	text, writesBack := strings.CutSuffix(text, "!")
	parts := strings.Split(strings.Trim(text, "[ ]"), ",")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	base, ok := parseRegister(parts[0])
	o, ok = Operand{Kind: Memory, Reg: base.Reg}, ok && base == general(base.Reg, 8)
	if writesBack {
		o.Addressing = PreIndex
	}
	if len(parts) == 1 {
		return o, ok
	}
	if index, isRegister := parseRegister(parts[1]); isRegister {
		o.Addressing, o.Index, o.Size = Indexed, index.Reg, index.Size
		return o, ok && !writesBack && index.Kind == General && (len(parts) == 2 || len(parts) == 3 && readShift(&o, parts[2]))
	}
	offset, err := isa.ParseNumber(parts[1], 64)
	o.Imm = int64(offset)
	return o, ok && err == nil && len(parts) == 2
}

func readPostIndex(o *Operand, text string) bool {
	if o.Addressing != Offset || o.Imm != 0 {
		return false
	}
	if index, isRegister := parseRegister(text); isRegister {
		o.Addressing, o.Index = PostRegister, index.Reg
		return index == general(index.Reg, 8)
	}
	offset, err := isa.ParseNumber(text, 64)
	o.Addressing, o.Imm = PostIndex, int64(offset)
	return err == nil
}
