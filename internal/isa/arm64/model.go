package arm64

import (
	"fmt"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

const decodeCacheBits = 10

// Model is an AArch64 CPU with CPUFeatures, for an engine.
type Model struct {
	decoded [1 << decodeCacheBits]decoded
}

type decoded struct {
	isa.Inst
	operands Inst
}

// NewModel returns a CPU.
func NewModel() *Model { return new(Model) }

func (*Model) Arch() isa.Arch                { return NewArch() }
func (*Model) Adapt(ir.State, isa.Trap) bool { return false }

func (m *Model) Decode(word uint32, at ir.Location) *isa.Inst {
	if at.Address%instSize != 0 {
		return nil
	}
	return &m.lookUp(word).Inst
}

func (m *Model) lookUp(word uint32) *decoded {
	const goldenRatio = 0x9e3779b1
	entry := &m.decoded[word*goldenRatio>>(32-decodeCacheBits)]
	if entry.Bits != word || entry.Size == 0 {
		entry.operands = Decode(word, CPUFeatures)
		if entry.Inst = describe(&entry.operands); !entry.operands.Defined() {
			entry.Validity, entry.Flow = isa.Undefined, isa.FlowStop
		}
	}
	return entry
}

func (m *Model) Lift(b *ir.Builder, in *isa.Inst, site isa.Site) {
	l := lifter{Builder: b, site: site, running: true}
	if in.Edited == nil {
		l.in = &m.lookUp(in.Bits).operands
	} else {
		l.in = new(Operands(in))
	}
	l.lift()
}

func (*Model) DebugView(state ir.State) isa.DebugView {
	view, cpu := isa.DebugView{Architecture: "aarch64"}, CPU{state}
	add := func(feature, name, kind string, size int, get func() uint64, set func(uint64)) *isa.DebugRegister {
		view.Registers = append(view.Registers, isa.DebugRegister{
			Feature: "org.gnu.gdb.aarch64." + feature, Name: name, Kind: kind, Size: size, Get: get, Set: set,
		})
		return &view.Registers[len(view.Registers)-1]
	}
	addSlots := func(feature, name, kind string, size int, slot ir.Slot) *isa.DebugRegister {
		return add(feature, name, kind, size, func() uint64 { return state.Get64(slot) }, func(value uint64) { state.Set64(slot, value) })
	}
	addWord := func(feature, name string, get func() uint32, set func(uint32)) {
		add(feature, name, "int", 4, func() uint64 { return uint64(get()) }, func(value uint64) { set(uint32(value)) })
	}
	for r := range ZR {
		addSlots("core", generalName(r, 8), "int", 8, RegSlot(r))
	}
	addSlots("core", "sp", "data_ptr", 8, SlotSP)
	add("core", "pc", "code_ptr", 8, func() uint64 { return uint64(state.Location().Address) },
		func(value uint64) { state.SetLocation(ir.Location{Address: ir.Address(value)}) })
	addWord("core", "cpsr", cpu.NZCV, cpu.SetNZCV)
	for r := range Reg(32) {
		upper := VRegSlot(r) + 2
		register := addSlots("fpu", fmt.Sprint("v", r), isa.DebugVector, 16, VRegSlot(r))
		register.GetUpper, register.SetUpper = func() uint64 { return state.Get64(upper) }, func(value uint64) { state.Set64(upper, value) }
	}
	addWord("fpu", "fpsr", cpu.FPSR, cpu.SetFPSR)
	addWord("fpu", "fpcr", cpu.FPCR, cpu.SetFPCR)
	addSlots("tls", "tpidr", "data_ptr", 8, SlotThread)
	return view
}
