package riscv

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

const decodeCacheBits = 11

// Model is an RV32 CPU for an engine. Without F, its machine keeps SlotFPGate set.
type Model struct {
	arch    *Arch
	decoded [1 << decodeCacheBits]decoded
}

type decoded struct {
	isa.Inst
	operands Inst
}

// NewModel returns a CPU with some extensions. It carries out misaligned loads and stores.
func NewModel(features Features) *Model { return &Model{arch: NewArch(features, false)} }

func (m *Model) Arch() isa.Arch                { return m.arch }
func (m *Model) Adapt(ir.State, isa.Trap) bool { return false }

func (m *Model) Decode(word uint32, at ir.Location) *isa.Inst {
	if at.Address%m.arch.Alignment(0) != 0 {
		return nil
	}
	return &m.lookUp(word).Inst
}

func (m *Model) lookUp(word uint32) *decoded {
	const goldenRatio = 0x9e3779b1
	if word&3 != 3 {
		word &= 0xffff
	}
	entry := &m.decoded[word*goldenRatio>>(32-decodeCacheBits)]
	if entry.Bits != word || entry.Size == 0 {
		entry.operands = Decode(word, m.arch.Features())
		entry.Inst = describe(&entry.operands)
	}
	return entry
}

func (m *Model) Lift(b *ir.Builder, in *isa.Inst, site isa.Site) {
	operands, edited := in.Edited.(Inst)
	if !edited {
		operands = m.lookUp(in.Bits).operands
	}
	(&lifter{Builder: b, in: &operands, site: site, running: true, wordsOnly: !m.arch.Features().Has(C)}).lift()
}

func (m *Model) DebugView(state ir.State) isa.DebugView {
	view := isa.DebugView{Architecture: "riscv:rv32"}
	add := func(feature, name, kind string, get func() uint32, set func(uint32)) {
		view.Registers = append(view.Registers, isa.DebugRegister{
			Feature: "org.gnu.gdb.riscv." + feature, Name: name, Kind: kind, Size: 4,
			Get: func() uint64 { return uint64(get()) }, Set: func(value uint64) { set(uint32(value)) },
		})
	}
	addSlots := func(feature, kind string, slots ir.SlotSet) {
		for slot := range slots.All() {
			add(feature, m.arch.convention.NameOf(slot, ir.I32), kind, func() uint32 { return state[slot] }, func(value uint32) { state[slot] = value })
		}
	}
	add("cpu", Zero.String(), "int", func() uint32 { return 0 }, func(uint32) {})
	addSlots("cpu", "int", m.arch.convention.General)
	add("cpu", "pc", "code_ptr", func() uint32 { return uint32(state.Location().PC()) }, func(value uint32) { state.SetLocation(ir.At(ir.Address(value), 0)) })
	if m.arch.Features().Has(F) {
		addSlots("fpu", "ieee_single", m.arch.convention.Float)
		add("fpu", "fcsr", "int", func() uint32 { return ReadFCSR(state) }, func(value uint32) { WriteFCSR(state, value) })
	}
	return view
}
