package arm64

import (
	"cmp"
	"strings"
	"sync"

	"goldrun/internal/ir"
)

// transfer is what the mnemonic of a load or a store says.
type transfer struct {
	kind transferKind
	// size is the number of bytes for each register, or 0 for as many as that has.
	size   uint8
	signed bool
	// aligned says that the address must be a multiple of the whole size.
	aligned bool
	// combine gives what an atomic operation stores, from what it loaded and its operand.
	combine operation
}

type transferKind uint8

const (
	plainLoad transferKind = iota
	plainStore
	exclusiveLoad
	exclusiveStore
	compareAndSwap
	atomicUpdate
)

func keeping(cond ir.Cond) operation {
	return func(l *lifter, x, y ir.Value) ir.Value { return l.Select(l.Compare(cond, x, y), x, y) }
}

// transfers has every load and store of the base tables. One thread runs at a time, so orderings mean nothing.
var transfers = sync.OnceValue(func() map[string]*transfer {
	all := map[string]*transfer{"ldpsw": {size: 4, signed: true}}
	sized := func(ops string, t transfer) {
		for _, op := range strings.Fields(ops) {
			for suffix, size := range map[string]uint8{"": 0, "b": 1, "h": 2} {
				t.size = size
				all[op+suffix] = new(t)
			}
		}
	}
	sized("ldr ldur ldtr ldp ldnp", transfer{kind: plainLoad})
	sized("str stur sttr stp stnp", transfer{kind: plainStore})
	sized("ldar ldlar ldapr", transfer{kind: plainLoad, aligned: true})
	sized("stlr stllr", transfer{kind: plainStore, aligned: true})
	sized("ldxr ldaxr ldxp ldaxp", transfer{kind: exclusiveLoad, aligned: true})
	sized("stxr stlxr stxp stlxp", transfer{kind: exclusiveStore, aligned: true})
	for _, op := range []string{"ldrs", "ldurs", "ldtrs"} {
		for i, suffix := range "bhw" {
			all[op+string(suffix)] = &transfer{size: 1 << i, signed: true}
		}
	}
	for _, order := range []string{"", "a", "l", "al"} {
		sized("cas"+order+" casp"+order, transfer{kind: compareAndSwap, aligned: true})
		sized("swp"+order, transfer{kind: atomicUpdate, aligned: true, combine: func(_ *lifter, _, y ir.Value) ir.Value { return y }})
		for name, combine := range map[string]operation{
			"add": sum, "clr": inverting(both), "eor": differing, "set": either,
			"smax": keeping(ir.Greater), "smin": keeping(ir.Less), "umax": keeping(ir.Above), "umin": keeping(ir.Below),
		} {
			signed := strings.HasPrefix(name, "sm")
			sized("ld"+name+order+" st"+name+order, transfer{kind: atomicUpdate, aligned: true, signed: signed, combine: combine})
		}
	}
	return all
})

// parts returns the operands whose values an instruction moves or compares, and the one that has the address.
func (t *transfer) parts(in *Inst) (data []Operand, memory *Operand) {
	operands := in.Operands()
	data, memory = operands[:len(operands)-1], &operands[len(operands)-1]
	if t.kind == exclusiveStore {
		data = data[1:]
	}
	return data, memory
}

// sizes returns the number of bytes for each register, and for the whole access.
func (t *transfer) sizes(in *Inst) (each, total uint8) {
	data, _ := t.parts(in)
	each = cmp.Or(t.size, data[0].Size)
	switch t.kind {
	case compareAndSwap:
		return each, each * uint8(len(data)/2)
	case atomicUpdate:
		return each, each
	}
	return each, each * uint8(len(data))
}

// AccessSize returns the number of bytes that an instruction loads or stores, or 0.
func (in *Inst) AccessSize() int {
	if t := in.transfer(); t != nil {
		_, total := t.sizes(in)
		return int(total)
	}
	list := &in.Args[0]
	switch {
	case !in.Vector || in.Args[1].Kind != Memory:
		return 0
	case list.Kind == ElementList || strings.HasSuffix(in.Op, "r"): // one element for each register
		return int(list.Count * list.Size)
	}
	return int(list.Count * list.Size * list.Lanes)
}

// NeedsAlignment reports whether an access faults unless its address is a multiple of its size.
func (in *Inst) NeedsAlignment() bool { return in.transfer() != nil && in.transfer().aligned }

func (in *Inst) transfer() *transfer {
	if in.Vector {
		return nil
	}
	return transfers()[in.Op]
}

// accessor is the access of one instruction being lifted.
type accessor struct {
	*lifter
	*transfer
	data []Operand
	at   ir.Value
	each uint8
}

func (t *transfer) lift(l *lifter) {
	data, memory := t.parts(l.in)
	each, total := t.sizes(l.in)
	address, writeBack := l.address(memory)
	if t.aligned && l.running && total > 1 {
		misaligned := l.And(l.Convert(ir.I32, address), l.Const(uint32(total-1)))
		l.If(misaligned, func() { l.Trap(&Trap{TrapMisaligned, *l.in, l.site}, address) })
	}
	switch a := (accessor{l, t, data, address, each}); t.kind {
	case plainLoad:
		a.loadAll()
	case plainStore:
		a.storeAll()
	case exclusiveLoad:
		a.loadAll()
		l.Set(SlotExclusive, l.Not(address))
	case exclusiveStore:
		a.storeExclusive()
	case compareAndSwap:
		a.compareAndSwap()
	case atomicUpdate:
		a.update()
	}
	writeBack()
}

// place returns the address of the bytes for a register, and some way into them.
func (a accessor) place(index int, offset int64) ir.Value {
	return a.plus(a.at, int64(index)*int64(a.each)+offset)
}

func (a accessor) access() ir.Access { return ir.Access(min(a.each, 8)) }

func (a accessor) loadAll() {
	var low, high [2]ir.Value
	for i := range a.data {
		low[i] = a.loadOne(i)
		if a.each == 16 {
			high[i] = a.Load(ir.Byte8, a.place(i, 8))
		}
	}
	for i := range a.data {
		if o := &a.data[i]; a.each == 16 {
			a.Set(VRegSlot(o.Reg), low[i])
			a.Set(VRegSlot(o.Reg)+2, high[i])
		} else {
			a.write(o, low[i])
		}
	}
}

func (a accessor) loadOne(index int) ir.Value {
	if !a.signed {
		return a.Load(a.access(), a.place(index, 0))
	}
	access := a.access()
	if a.each < 4 {
		access |= ir.Signed
	}
	return a.extend(a.Load(access, a.place(index, 0)), 32, true, typeOfSize(a.data[index].Size))
}

// stored returns the bits of a register that are to be stored, and maybe more above them.
func (a accessor) stored(o *Operand) ir.Value {
	switch {
	case o.Kind == General:
		return a.reg(o.Reg, typeOfSize(a.each))
	case a.each >= 8:
		return a.Get64(VRegSlot(o.Reg))
	}
	return a.Get(VRegSlot(o.Reg))
}

func (a accessor) storeAll() {
	for i := range a.data {
		a.Store(a.access(), a.place(i, 0), a.stored(&a.data[i]))
		if a.each == 16 {
			a.Store(ir.Byte8, a.place(i, 8), a.Get64(VRegSlot(a.data[i].Reg)+2))
		}
	}
}

func (a accessor) storeExclusive() {
	passes := a.Compare(ir.Equal, a.Get64(SlotExclusive), a.Not(a.at))
	a.If(passes, a.storeAll)
	a.clearExclusive()
	a.write(a.arg(0), a.Xor(passes, a.Const(1)))
}

func (l *lifter) clearExclusive() { l.Set(SlotExclusive, l.Const64(0)) }

// narrowed extends the bits of a value that the access has.
func (a accessor) narrowed(x ir.Value) ir.Value { return a.extend(x, 8*a.each, a.signed, a.TypeOf(x)) }

// compareAndSwap stores even when the comparison fails, since it then still needs the right to.
func (a accessor) compareAndSwap() {
	count := len(a.data) / 2
	expected, replacements := a.data[:count], a.data[count:]
	var old [2]ir.Value
	same := a.Const(1)
	for i := range count {
		old[i] = a.Load(a.access(), a.place(i, 0))
		same = a.And(same, a.Compare(ir.Equal, old[i], a.narrowed(a.read(&expected[i]))))
	}
	for i := range count {
		a.Store(a.access(), a.place(i, 0), a.Select(same, a.read(&replacements[i]), old[i]))
	}
	for i := range count {
		a.write(&expected[i], old[i])
	}
}

func (a accessor) update() {
	old := a.Load(a.access(), a.at)
	a.Store(a.access(), a.at, a.combine(a.lifter, a.narrowed(old), a.narrowed(a.read(&a.data[0]))))
	if len(a.data) > 1 {
		a.write(&a.data[1], old)
	}
}
