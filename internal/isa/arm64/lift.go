package arm64

import (
	"cmp"
	"maps"
	"sync"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// lifter is one instruction being lifted.
type lifter struct {
	*ir.Builder
	in   *Inst
	site isa.Site
	// running is false for analysis, which wants no checks that a working program passes.
	running bool
}

// meaning emits what the instructions of a mnemonic do.
type meaning func(l *lifter)

// meanings has that of each mnemonic of the base tables.
var meanings = sync.OnceValue(func() map[string]meaning {
	all := dataMeanings()
	maps.Copy(all, controlMeanings())
	for op, t := range transfers() {
		all[op] = t.lift
	}
	return all
})

func (l *lifter) lift() {
	switch in := l.in; {
	case in.Skipped:
	case isSVE(in.Raw):
		l.trap(TrapSVE)
	case in.Row != nil && in.Row.Needs.Has(Later):
		l.trap(TrapUndefined)
	case in.Vector:
		l.vector()
	default:
		if emit := meanings()[in.Op]; emit != nil {
			emit(l)
		} else {
			l.trap(TrapUndefined)
		}
	}
}

func (l *lifter) trap(kind TrapKind) { l.Trap(&Trap{kind, *l.in, l.site}, ir.None) }

// arg returns an operand, from 0.
func (l *lifter) arg(index int) *Operand { return &l.in.Args[index] }

// typeOfSize returns the type that holds so many bytes.
func typeOfSize(size uint8) ir.Type {
	if size >= 8 {
		return ir.I64
	}
	return ir.I32
}

func (l *lifter) constant(t ir.Type, value uint64) ir.Value { return l.Number(t, value) }

// like returns a constant of the type of x.
func (l *lifter) like(x ir.Value, value uint64) ir.Value { return l.constant(l.TypeOf(x), value) }

// resize extends a value with zeros, or cuts it.
func (l *lifter) resize(to ir.Type, x ir.Value) ir.Value {
	if l.TypeOf(x) == to {
		return x
	}
	return l.Convert(to, x)
}

// reg reads a general register, or its lower half.
func (l *lifter) reg(r Reg, t ir.Type) ir.Value {
	if r == ZR {
		return l.constant(t, 0)
	}
	return l.GetAs(t, RegSlot(r))
}

// setReg writes a whole general register.
func (l *lifter) setReg(r Reg, x ir.Value) {
	if r != ZR {
		l.Set(RegSlot(r), l.resize(ir.I64, x))
	}
}

// read returns a General without its shift, or a Scalar of up to 8 bytes, extended with zeros.
func (l *lifter) read(o *Operand) ir.Value {
	switch {
	case o.Kind == General:
		return l.reg(o.Reg, typeOfSize(o.Size))
	case o.Size == 8:
		return l.Get64(VRegSlot(o.Reg))
	case o.Size == 4:
		return l.Get(VRegSlot(o.Reg))
	}
	return l.And(l.Get(VRegSlot(o.Reg)), l.Const(uint32(ones(o.bits()))))
}

// write sets a General, or a Scalar of up to 8 bytes, and clears the rest of its register. x must fit it.
func (l *lifter) write(o *Operand, x ir.Value) {
	if o.Kind == General {
		l.setReg(o.Reg, x)
		return
	}
	l.Set(VRegSlot(o.Reg), l.resize(ir.I64, x))
	l.Set(VRegSlot(o.Reg)+2, l.Const64(0))
}

// holds returns whether a Condition does.
func (l *lifter) holds(o *Operand) ir.Value {
	if o.Cond() == isa.Always {
		return l.Const(1)
	}
	return l.Condition(ir.Cond(o.Cond()))
}

// compareIf emits a conditional comparison: compare sets the flags if the fourth operand holds, and
// otherwise the third gives them.
func (l *lifter) compareIf(compare func()) {
	passes := l.holds(l.arg(3))
	compare()
	var compared [len(flagOrder)]ir.Value
	for i, flag := range flagOrder {
		compared[i] = l.Flag(flag)
	}
	for i, flag := range flagOrder {
		l.SetFlag(flag, l.Select(passes, compared[i], l.Const(uint32(l.arg(2).Imm>>(3-i)&1))))
	}
}

// plus adds a constant.
func (l *lifter) plus(x ir.Value, offset int64) ir.Value {
	if offset == 0 {
		return x
	}
	return l.Add(x, l.like(x, uint64(offset)))
}

// shifted applies an operand's shift or extension to the value of its register, and gives a type.
func (l *lifter) shifted(x ir.Value, o *Operand, t ir.Type) ir.Value {
	if o.Shift.extends() {
		x = l.extend(x, 8<<((o.Shift-UXTB)%4), o.Shift >= SXTB, t)
	}
	if x = l.resize(t, x); o.Amount == 0 {
		return x
	}
	return l.shift(o.Shift, x, l.Const(uint32(o.Amount)))
}

// shift takes an extension for a shift to the left.
func (l *lifter) shift(shift Shift, x, amount ir.Value) ir.Value {
	switch shift {
	case LSR:
		return l.Shr(x, amount)
	case ASR:
		return l.Sar(x, amount)
	case ROR:
		return l.Ror(x, amount)
	}
	return l.Shl(x, amount)
}

// extend widens the lowest 8, 16, 32 or 64 bits of a value to a type.
func (l *lifter) extend(x ir.Value, bits uint8, signed bool, t ir.Type) ir.Value {
	switch {
	case uint64(bits) >= t.Bits():
	case signed:
		return l.SignExtend(t, x, uint64(bits))
	case uint64(bits) < l.TypeOf(x).Bits():
		x = l.And(x, l.like(x, ones(bits)))
	}
	return l.resize(t, x)
}

// address returns where a Memory or a Label operand is, and a function that moves its base register if it
// asks for that. The caller runs that after its last access.
func (l *lifter) address(o *Operand) (address ir.Value, writeBack func()) {
	if o.Kind == Label {
		return l.Const64(uint64(o.reached(l.site.Address))), func() {}
	}
	base := l.reg(o.Reg, ir.I64)
	var moved ir.Value
	if o.Addressing == Indexed || o.Addressing == PostRegister {
		index := l.reg(o.Index, typeOfSize(cmp.Or(o.Size, 8)))
		moved = l.Add(base, l.shifted(index, o, ir.I64))
	} else {
		moved = l.plus(base, o.Imm)
	}
	if address = moved; o.Addressing == PostIndex || o.Addressing == PostRegister {
		address = base
	}
	return address, func() {
		if o.Addressing.WritesBack() {
			l.setReg(o.Reg, moved)
		}
	}
}
