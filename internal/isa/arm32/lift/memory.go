package lift

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

// Every function here writes the registers that its instruction reads only after the last access.

func (l *lifter) transfer() {
	in := l.in
	switch op := in.Op; {
	case in.Unprivileged && l.model.Privileged && l.has(arm.MProfile):
		address, _ := l.address()
		l.Trap(&Trap{TrapUnprivileged, *in, l.site}, address)
	case op == arm.LDM || op == arm.STM:
		l.transferMultiple()
	case op == arm.LDRD:
		l.loadDual()
	case op == arm.STRD:
		l.storeDual()
	case op.Between(arm.LDR, arm.LDRSH):
		l.loadSingle()
	case op.Between(arm.STR, arm.STRH):
		l.storeSingle()
	case op.Between(arm.LDA, arm.LDAH):
		l.setReg(in.Rt, l.Load(l.size()|ir.Aligned, l.reg(in.Rn)))
	case op.Between(arm.STL, arm.STLH):
		l.Store(l.size()|ir.Aligned, l.reg(in.Rn), l.reg(in.Rt))
	case op.Between(arm.LDREX, arm.LDAEXH):
		l.loadExclusive()
	case op.Between(arm.STREX, arm.STLEXH):
		l.storeExclusive()
	default:
		l.swap()
	}
}

func (l *lifter) size() ir.Access { return ir.Access(l.in.AccessSize()) }

// legacyAlignment reports whether the CPU drops the low bits of an address, as those before ARMv6 do.
func (l *lifter) legacyAlignment() bool { return !l.has(arm.V6) && !l.model.StrictAlignment }

func (l *lifter) strictAlignment() bool {
	return l.model.StrictAlignment || l.has(arm.MProfile) && !l.has(arm.V6T2)
}

// loadUnaligned is the manual's MemU. Before ARMv6, a word is rotated so that the addressed byte is lowest.
func (l *lifter) loadUnaligned(access ir.Access, address ir.Value) ir.Value {
	switch size := access.Size(); {
	case size == 1:
	case l.strictAlignment():
		access |= ir.Aligned
	case l.legacyAlignment() && size == 4:
		return l.Ror(l.Load(access, l.mask(address, ^uint32(3))), l.shiftLeft(address, 3))
	case l.legacyAlignment():
		address = l.mask(address, uint32(-size))
	}
	return l.Load(access, address)
}

func (l *lifter) storeUnaligned(access ir.Access, address, value ir.Value) {
	switch size := access.Size(); {
	case size == 1:
	case l.strictAlignment():
		access |= ir.Aligned
	case l.legacyAlignment():
		address = l.mask(address, uint32(-size))
	}
	l.Store(access, address, value)
}

// wordStream walks through consecutive words, as the manual's MemA does.
type wordStream struct {
	start  ir.Value
	offset int
	check  ir.Access // of the next access: one check of the alignment serves them all
}

func (l *lifter) wordsAt(address ir.Value) wordStream {
	if l.legacyAlignment() {
		return wordStream{start: l.mask(address, ^uint32(3))}
	}
	return wordStream{start: address, check: ir.Aligned}
}

func (l *lifter) advance(words *wordStream, size ir.Access) (ir.Access, ir.Value) {
	access, address := size|words.check, l.plus(words.start, words.offset)
	words.offset, words.check = words.offset+int(size), 0
	return access, address
}

func (l *lifter) loadNext(words *wordStream, size ir.Access) ir.Value {
	return l.Load(l.advance(words, size))
}

func (l *lifter) storeNext(words *wordStream, size ir.Access, value ir.Value) {
	access, address := l.advance(words, size)
	l.Store(access, address, value)
}

// demandAlignment faults unless the address is a multiple of alignment. The IR checks no more than
// words, so the fault comes from an access to the odd address in the same halfword.
func (l *lifter) demandAlignment(address ir.Value, alignment int) {
	if alignment <= 1 {
		return
	}
	l.If(l.mask(address, uint32(alignment-1)), func() {
		if odd := l.Or(address, l.Const(1)); l.in.Op.IsStore() {
			l.Store(ir.Byte2|ir.Aligned, odd, odd)
		} else {
			l.Load(ir.Byte2|ir.Aligned, odd)
		}
	})
}

// address returns the address of a single access, and what write-back would leave in the base.
func (l *lifter) address() (address, updated ir.Value) {
	in := l.in
	var base ir.Value
	if in.Rn == arm.PC {
		base = l.Const(l.pc() &^ 3)
	} else {
		base = l.reg(in.Rn)
	}
	switch {
	case in.Operand != arm.OperandReg:
		updated = l.plus(base, int(in.Offset()))
	case in.Add:
		updated = l.Add(base, l.operand())
	default:
		updated = l.Sub(base, l.operand())
	}
	if in.Index {
		return updated, updated
	}
	return base, updated
}

func (l *lifter) writeBack(updated ir.Value) {
	if l.in.WriteBack {
		l.setReg(l.in.Rn, updated)
	}
}

func (l *lifter) loadSingle() {
	access := l.size()
	if l.in.Op == arm.LDRSB || l.in.Op == arm.LDRSH {
		access |= ir.Signed
	}
	address, updated := l.address()
	value := l.loadUnaligned(access, address)
	l.writeBack(updated)
	l.setLoadedReg(l.in.Rt, value)
}

func (l *lifter) storeSingle() {
	address, updated := l.address()
	l.storeUnaligned(l.size(), address, l.reg(l.in.Rt))
	l.writeBack(updated)
}

func (l *lifter) loadDual() {
	address, updated := l.address()
	words := l.wordsAt(address)
	first := l.loadNext(&words, ir.Byte4)
	second := l.loadNext(&words, ir.Byte4)
	l.setReg(l.in.Rt, first)
	l.setReg(l.in.Rt2, second)
	l.writeBack(updated)
}

func (l *lifter) storeDual() {
	address, updated := l.address()
	words := l.wordsAt(address)
	l.storeNext(&words, ir.Byte4, l.reg(l.in.Rt))
	l.storeNext(&words, ir.Byte4, l.reg(l.in.Rt2))
	l.writeBack(updated)
}

// listAddress returns the lowest address of a list of the given size, and how far write-back moves.
func (l *lifter) listAddress(base ir.Value, size int) (lowest ir.Value, movement int) {
	switch in := l.in; {
	case in.Add && in.Index:
		return l.plus(base, 4), size
	case in.Add:
		return base, size
	case in.Index:
		return l.plus(base, -size), -size
	}
	return l.plus(base, 4-size), -size
}

func (l *lifter) transferMultiple() {
	in := l.in
	switch {
	case in.UserBank:
		l.privileged()
		return
	case in.List == 0:
		l.trap(TrapUndefined)
		return
	}
	base := l.reg(in.Rn)
	lowest, movement := l.listAddress(base, 4*in.List.Len())
	words, loadedBase := l.wordsAt(lowest), ir.None
	for r := range in.List.All() {
		switch {
		case in.Op == arm.STM:
			l.storeNext(&words, ir.Byte4, l.reg(r))
		case r == in.Rn:
			loadedBase = l.loadNext(&words, ir.Byte4)
		default:
			l.setLoadedReg(r, l.loadNext(&words, ir.Byte4))
		}
	}
	if loadedBase != ir.None {
		l.setLoadedReg(in.Rn, loadedBase)
	} else if in.WriteBack {
		l.setReg(in.Rn, l.plus(base, movement))
	}
}

func (l *lifter) loadExclusive() {
	in := l.in
	address, _ := l.address()
	if in.Op == arm.LDREXD {
		l.demandAlignment(address, 8)
		first, second := l.Load(ir.Byte4, address), l.Load(ir.Byte4, l.plus(address, 4))
		l.setReg(in.Rt, first)
		l.setReg(in.Rt2, second)
	} else {
		l.setReg(in.Rt, l.Load(l.size()|ir.Aligned, address))
	}
	l.Set(SlotExclusive, l.Const(1))
	l.Set(SlotExclusiveAddress, address)
}

func (l *lifter) storeExclusive() {
	in := l.in
	address, _ := l.address()
	l.demandAlignment(address, in.AccessSize())
	passes := l.And(l.Get(SlotExclusive), l.Compare(ir.Equal, address, l.Get(SlotExclusiveAddress)))
	l.If(passes, func() {
		l.Store(min(l.size(), ir.Byte4), address, l.reg(in.Rt))
		if in.Op == arm.STREXD {
			l.Store(ir.Byte4, l.plus(address, 4), l.reg(in.Rt2))
		}
	})
	l.clearExclusive()
	l.setReg(in.Rd, l.Xor(passes, l.Const(1)))
}

// clearExclusive forgets the address too, so that it cannot tell two equal states apart.
func (l *lifter) clearExclusive() {
	l.Set(SlotExclusive, l.Const(0))
	l.Set(SlotExclusiveAddress, l.Const(0))
}

func (l *lifter) swap() {
	access, address := l.size(), l.reg(l.in.Rn)
	if !l.legacyAlignment() {
		access |= ir.Aligned
	}
	old := l.loadUnaligned(access, address)
	l.storeUnaligned(access, address, l.reg(l.in.Rt2))
	l.setReg(l.in.Rt, old)
}
