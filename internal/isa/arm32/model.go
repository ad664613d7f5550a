package arm32

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

const decodeCacheBits = 11

// Model is an ARM CPU for an engine. After a change to it, the engine's translations must be dropped.
type Model struct {
	lift.Model
	arch *Arch
	// decoded remembers what bits decode to. Compiled code repeats itself, and mutants have the same
	// code translated again and again.
	decoded [1 << decodeCacheBits]decoded
}

type decoded struct {
	isa.Inst
	operands arm.Inst
}

// NewModel returns a model. Its Features never change.
func NewModel(model lift.Model) *Model { return &Model{Model: model, arch: New(model.Features, false)} }

func (m *Model) Arch() isa.Arch { return m.arch }

func (m *Model) Decode(word uint32, at ir.Location) *isa.Inst {
	mode := at.Mode()
	if isThumb(mode) {
		word = firstInstruction(word, mode)
	} else if mode = armMode; at.PC()%4 != 0 && !m.Features.Has(arm.MProfile) {
		return nil
	}
	return &m.lookUp(word, mode).Inst
}

func cacheIndex(bits uint32, mode ir.Mode) uint32 {
	const goldenRatio = 0x9e3779b1
	return (bits + uint32(mode>>1)) * goldenRatio >> (32 - decodeCacheBits)
}

func (m *Model) lookUp(bits uint32, mode ir.Mode) *decoded {
	entry := &m.decoded[cacheIndex(bits, mode)]
	if entry.Bits != bits || entry.Mode != mode || entry.Size == 0 {
		entry.operands = arm.DecodeWord(bits, isThumb(mode), arm.ITState(mode>>1), m.Features)
		entry.Inst = describe(&entry.operands)
	}
	return entry
}

// Operands is that of the package, for what this CPU makes of an instruction's bits.
func (m *Model) Operands(in *isa.Inst) arm.Inst {
	if edited, ok := in.Edited.(arm.Inst); ok {
		return edited
	}
	return m.lookUp(in.Bits, in.Mode).operands
}

func (m *Model) Lift(b *ir.Builder, in *isa.Inst, site isa.Site) {
	if in.Edited == nil {
		lift.Instruction(b, &m.lookUp(in.Bits, in.Mode).operands, site, &m.Model)
		return
	}
	edited := m.Operands(in)
	lift.Instruction(b, &edited, site, &m.Model)
}

func (m *Model) Adapt(state ir.State, trap isa.Trap) bool {
	rare := lift.CPU{State: state}.InRareMode()
	if trap != nil {
		rare = m.RareModes || trap.(*lift.Trap).Kind == lift.TrapRareMode
	}
	changed := rare != m.RareModes
	m.RareModes = rare
	return changed
}
