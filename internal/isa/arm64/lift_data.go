package arm64

import (
	"hash/crc32"
	"strings"

	"goldrun/internal/ir"
)

// operation computes a value from one or two others.
type operation func(l *lifter, x, y ir.Value) ir.Value

var (
	sum        operation = (*lifter).Add
	difference operation = (*lifter).Sub
	both       operation = (*lifter).And
	either     operation = (*lifter).Or
	differing  operation = (*lifter).Xor
)

// inverting returns an operation that first inverts its second operand.
func inverting(plain operation) operation {
	return func(l *lifter, x, y ir.Value) ir.Value { return plain(l, x, l.Not(y)) }
}

func sumWithCarry(l *lifter, x, y ir.Value) ir.Value {
	return l.Add(l.Add(x, y), l.resize(l.TypeOf(x), l.Flag(ir.FlagC)))
}

// flagSetter writes the flags for an operation's operands and result.
type flagSetter func(l *lifter, x, y, result ir.Value)

func flagsOfSum(l *lifter, x, y, _ ir.Value)        { l.FlagsAdd(x, y) }
func flagsOfDifference(l *lifter, x, y, _ ir.Value) { l.FlagsSub(x, y) }
func flagsWithCarry(l *lifter, x, y, _ ir.Value)    { l.FlagsAddCarry(x, y, l.Flag(ir.FlagC)) }
func flagsWithBorrow(l *lifter, x, y, _ ir.Value)   { l.FlagsAddCarry(x, l.Not(y), l.Flag(ir.FlagC)) }

// flagsOfBits clears C and V. Adding 0 does that most quickly, but would look like a comparison to analysis.
func flagsOfBits(l *lifter, _, _, result ir.Value) {
	if l.running {
		l.FlagsAdd(result, l.like(result, 0))
		return
	}
	l.FlagsResult(result)
	l.SetFlag(ir.FlagC, l.Const(0))
	l.SetFlag(ir.FlagV, l.Const(0))
}

func dataMeanings() map[string]meaning {
	all := map[string]meaning{
		"add": twoOperands(sum, nil), "adds": twoOperands(sum, flagsOfSum), "cmn": comparison(nil, flagsOfSum),
		"sub": twoOperands(difference, nil), "subs": twoOperands(difference, flagsOfDifference), "cmp": comparison(nil, flagsOfDifference),
		"neg": fromZero(difference, nil), "negs": fromZero(difference, flagsOfDifference),
		"adc": twoOperands(sumWithCarry, nil), "adcs": twoOperands(sumWithCarry, flagsWithCarry),
		"sbc": twoOperands(inverting(sumWithCarry), nil), "sbcs": twoOperands(inverting(sumWithCarry), flagsWithBorrow),
		"ngc": fromZero(inverting(sumWithCarry), nil), "ngcs": fromZero(inverting(sumWithCarry), flagsWithBorrow),

		"and": twoOperands(both, nil), "ands": twoOperands(both, flagsOfBits), "tst": comparison(both, flagsOfBits),
		"bic": twoOperands(inverting(both), nil), "bics": twoOperands(inverting(both), flagsOfBits),
		"orr": twoOperands(either, nil), "orn": twoOperands(inverting(either), nil),
		"eor": twoOperands(differing, nil), "eon": twoOperands(inverting(differing), nil),

		"udiv": twoOperands((*lifter).DivU, nil), "sdiv": twoOperands((*lifter).DivS, nil),
		"umulh": twoOperands((*lifter).MulHighU, nil), "smulh": twoOperands((*lifter).MulHighS, nil),

		"mov": oneOperand(unchanged), "movz": oneOperand(unchanged), "mvn": oneOperand((*lifter).Not), "movn": oneOperand((*lifter).Not),
		"rev": oneOperand((*lifter).ByteSwap), "rev16": oneOperand(reversedHalves), "rev32": oneOperand(reversedWords),
		"rbit": oneOperand(reversedBits), "clz": oneOperand((*lifter).Clz), "cls": oneOperand(leadingSigns),

		"adr": (*lifter).computeAddress, "adrp": (*lifter).computeAddress, "movk": (*lifter).movePart, "extr": (*lifter).extractPair,
		"ubfx": fieldMove(false, false), "sbfx": fieldMove(true, false), "ubfiz": fieldMove(false, true), "sbfiz": fieldMove(true, true),
		"bfi": (*lifter).insertField, "bfxil": (*lifter).insertField, "bfc": (*lifter).insertField,

		"ccmp": conditionalComparison(ir.FlagsSub, flagsOfDifference), "ccmn": conditionalComparison(ir.FlagsAdd, flagsOfSum),
		"csel": selection(unchanged), "csinc": selection(incremented), "csinv": selection((*lifter).Not), "csneg": selection(negated),
		"cinc": changeIf(incremented), "cinv": changeIf((*lifter).Not), "cneg": changeIf(negated),
		"cdec": changeIf(decremented), "csdec": selection(decremented),
		"cset": truth(unchanged), "csetm": truth(negated),
	}
	for shift := LSL; shift <= ROR; shift++ {
		all[shift.String()] = func(l *lifter) { l.write(l.arg(0), l.shift(shift, l.source(1), l.operand(l.arg(2), ir.I32))) }
	}
	for _, extension := range []Shift{UXTB, UXTH, SXTB, SXTH, SXTW} {
		all[extension.String()] = func(l *lifter) { l.write(l.arg(0), l.shifted(l.read(l.arg(1)), &Operand{Shift: extension}, l.width())) }
	}
	for _, op := range strings.Fields("mul mneg madd msub smull smnegl smaddl smsubl umull umnegl umaddl umsubl") {
		all[op] = product(op[0] == 's', strings.Contains(op, "neg") || strings.Contains(op, "sub"))
	}
	for name, table := range map[string]*crc32.Table{"crc32": crc32.IEEETable, "crc32c": crc32.MakeTable(crc32.Castagnoli)} {
		for i, size := range "bhwx" {
			all[name+string(size)] = checksum(name+string(size), table, 1<<i)
		}
	}
	return all
}

// width returns the type that the instruction computes in: that of its first operand.
func (l *lifter) width() ir.Type { return typeOfSize(l.arg(0).Size) }

// source returns the value of an operand, in the instruction's width.
func (l *lifter) source(index int) ir.Value { return l.operand(l.arg(index), l.width()) }

// operand returns the value of an Immediate or a General, with its shift.
func (l *lifter) operand(o *Operand, t ir.Type) ir.Value {
	if o.Kind == Immediate {
		return l.constant(t, o.Value())
	}
	return l.shifted(l.reg(o.Reg, min(t, typeOfSize(o.Size))), o, t)
}

func (l *lifter) compute(result operation, flags flagSetter, x, y ir.Value) {
	value := result(l, x, y)
	if flags != nil {
		flags(l, x, y, value)
	}
	l.write(l.arg(0), value)
}

func twoOperands(result operation, flags flagSetter) meaning {
	return func(l *lifter) { l.compute(result, flags, l.source(1), l.source(2)) }
}

func fromZero(result operation, flags flagSetter) meaning {
	return func(l *lifter) { l.compute(result, flags, l.constant(l.width(), 0), l.source(1)) }
}

func comparison(result operation, flags flagSetter) meaning {
	return func(l *lifter) {
		x, y, value := l.source(0), l.source(1), ir.None
		if result != nil {
			value = result(l, x, y)
		}
		flags(l, x, y, value)
	}
}

// conditionalComparison runs more quickly by choosing its operands than its four flags, where some give the constant ones.
func conditionalComparison(kind ir.Kind, flags flagSetter) meaning {
	return func(l *lifter) {
		x, y := l.source(0), l.source(1)
		choose := func(passes, value ir.Value, otherwise uint64) ir.Value {
			return l.Select(passes, value, l.like(value, otherwise))
		}
		if first, second, exist := l.operandsForFlags(kind); exist {
			passes := l.holds(l.arg(3))
			flags(l, choose(passes, x, first), choose(passes, y, second), ir.None)
		} else if first, second, exist := l.operandsForFlags(ir.FlagsAdd); exist { // x - y is x + ~y + 1
			passes := l.holds(l.arg(3))
			l.FlagsAddCarry(choose(passes, x, first), choose(passes, l.Not(y), second), passes)
		} else {
			l.compareIf(func() { flags(l, x, y, ir.None) })
		}
	}
}

// operandsForFlags returns those for which an operation gives the third operand's flags. Analysis gets none.
func (l *lifter) operandsForFlags(kind ir.Kind) (first, second uint64, exist bool) {
	t, wanted := l.width(), flagsOf(uint32(l.arg(2).Imm)<<28)
	edges := [...]uint64{0, 1, t.Wrap(^uint64(0)), 1 << (t.Bits() - 1)}
	for _, first = range edges {
		for _, second = range edges {
			if l.running && ir.EvalFlags(kind, t, first, second, 0) == wanted {
				return first, second, true
			}
		}
	}
	return 0, 0, false
}

// change computes a value from one other.
type change func(l *lifter, x ir.Value) ir.Value

func unchanged(_ *lifter, x ir.Value) ir.Value   { return x }
func incremented(l *lifter, x ir.Value) ir.Value { return l.plus(x, 1) }
func decremented(l *lifter, x ir.Value) ir.Value { return l.Sub(x, l.like(x, 1)) }
func negated(l *lifter, x ir.Value) ir.Value     { return l.Sub(l.like(x, 0), x) }

func oneOperand(changed change) meaning {
	return func(l *lifter) { l.write(l.arg(0), changed(l, l.source(1))) }
}

func selection(otherwise change) meaning {
	return func(l *lifter) {
		l.write(l.arg(0), l.Select(l.holds(l.arg(3)), l.source(1), otherwise(l, l.source(2))))
	}
}

func changeIf(changed change) meaning {
	return func(l *lifter) {
		x := l.source(1)
		l.write(l.arg(0), l.Select(l.holds(l.arg(2)), changed(l, x), x))
	}
}

func truth(changed change) meaning {
	return func(l *lifter) { l.write(l.arg(0), changed(l, l.resize(l.width(), l.holds(l.arg(1))))) }
}

// exchanged swaps each group of so many bits with its neighbour. lower has the bits of every other group.
func (l *lifter) exchanged(x ir.Value, bits uint32, lower uint64) ir.Value {
	mask, distance := l.like(x, lower), l.Const(bits)
	return l.Or(l.And(l.Shr(x, distance), mask), l.Shl(l.And(x, mask), distance))
}

func reversedHalves(l *lifter, x ir.Value) ir.Value { return l.exchanged(x, 8, 0x00ff00ff00ff00ff) }
func reversedWords(l *lifter, x ir.Value) ir.Value  { return l.Ror(l.ByteSwap(x), l.Const(32)) }

func reversedBits(l *lifter, x ir.Value) ir.Value {
	x = l.exchanged(l.ByteSwap(x), 4, 0x0f0f0f0f0f0f0f0f)
	return l.exchanged(l.exchanged(x, 2, 0x3333333333333333), 1, 0x5555555555555555)
}

func leadingSigns(l *lifter, x ir.Value) ir.Value {
	return l.Clz(l.Or(l.Xor(x, l.Shl(x, l.Const(1))), l.like(x, 1)))
}

func (l *lifter) computeAddress() {
	l.write(l.arg(0), l.Const64(uint64(l.arg(1).reached(l.site.Address))))
}

func (l *lifter) movePart() {
	kept := l.And(l.source(0), l.constant(l.width(), ^(uint64(0xffff)<<l.arg(1).Amount)))
	l.write(l.arg(0), l.Or(kept, l.source(1)))
}

func (l *lifter) extractPair() {
	value, lsb := l.source(2), uint32(l.arg(3).Imm)
	if lsb != 0 {
		value = l.Or(l.Shr(value, l.Const(lsb)), l.Shl(l.source(1), l.Const(uint32(l.arg(0).bits())-lsb)))
	}
	l.write(l.arg(0), value)
}

// shiftBy leaves out a shift by 0.
func (l *lifter) shiftBy(shift Shift, x ir.Value, amount uint8) ir.Value {
	return l.shifted(x, &Operand{Shift: shift, Amount: amount}, l.TypeOf(x))
}

// field returns some bits of a value, moved to the bottom and extended.
func (l *lifter) field(x ir.Value, lsb, width uint8, signed bool) ir.Value {
	t := l.TypeOf(x)
	switch above := uint8(t.Bits()) - lsb - width; {
	case !signed:
		return l.And(l.shiftBy(LSR, x, lsb), l.like(x, ones(width)))
	case lsb == 0 && (width == 8 || width == 16 || width == 32):
		return l.extend(x, width, true, t)
	default:
		return l.shiftBy(ASR, l.shiftBy(LSL, x, above), above+lsb)
	}
}

// fieldMove takes a field to the bottom, or places the bottom bits at one.
func fieldMove(signed, places bool) meaning {
	return func(l *lifter) {
		lsb, width := uint8(l.arg(2).Imm), uint8(l.arg(3).Imm)
		if places {
			l.write(l.arg(0), l.shiftBy(LSL, l.field(l.source(1), 0, width, signed), lsb))
		} else {
			l.write(l.arg(0), l.field(l.source(1), lsb, width, signed))
		}
	}
}

func (l *lifter) insertField() {
	operands := l.in.Operands()
	from, to, width := uint8(0), uint8(operands[len(operands)-2].Imm), uint8(operands[len(operands)-1].Imm)
	if l.in.Op == "bfxil" {
		from, to = to, from
	}
	value := l.And(l.source(0), l.constant(l.width(), ^(ones(width)<<to)))
	if l.in.Op != "bfc" {
		value = l.Or(value, l.shiftBy(LSL, l.field(l.source(1), from, width, false), to))
	}
	l.write(l.arg(0), value)
}

// product multiplies, and adds to or subtracts from any fourth operand. Narrow factors are extended.
func product(signed, subtracts bool) meaning {
	return func(l *lifter) {
		factor := func(o *Operand) ir.Value {
			return l.extend(l.operand(o, typeOfSize(o.Size)), o.bits(), signed, l.width())
		}
		second := *l.arg(2)
		if second.Kind == Immediate { // by an edit
			second.Size = l.arg(1).Size
		}
		value := l.Mul(factor(l.arg(1)), factor(&second))
		switch accumulates := l.arg(3).Kind != Absent; {
		case accumulates && subtracts:
			value = l.Sub(l.source(3), value)
		case accumulates:
			value = l.Add(l.source(3), value)
		case subtracts:
			value = negated(l, value)
		}
		l.write(l.arg(0), value)
	}
}

func checksum(name string, table *crc32.Table, size int) meaning {
	helper := &ir.Helper{Name: name, Result: ir.I32, Effect: ir.OnNothing, Func: func(_ ir.State, crc, data, _ uint64) uint64 {
		for range size {
			crc, data = uint64(table[byte(crc^data)])^crc>>8, data>>8
		}
		return crc
	}}
	return func(l *lifter) { l.write(l.arg(0), l.Call(helper, l.read(l.arg(1)), l.read(l.arg(2)))) }
}
