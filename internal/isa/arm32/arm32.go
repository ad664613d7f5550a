// Package arm32 is the guest for 32-bit ARM and Thumb code. It keeps the contract of package isa with
// the encoding table of package arm and the semantics of package lift.
//
// A location has the Thumb bit as the low bit of its address, and the IT state as its context.
package arm32

import (
	"encoding/binary"
	"sync/atomic"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

// Arch is ARM, for one file.
type Arch struct {
	Attributes Attributes
	editor     editor
	convention isa.Convention
}

// New returns the architecture of a file that was built for CPUs with some features.
func New(promised arm.Features, hardFloat bool) *Arch {
	return &Arch{editor: editor{promised}, convention: newConvention(hardFloat)}
}

func (a *Arch) Convention() *isa.Convention { return &a.convention }
func (a *Arch) Editor() isa.Editor          { return a.editor }

func (*Arch) Decode(code []byte, mode ir.Mode) isa.Inst {
	if len(code) >= 4 {
		return remembered(firstInstruction(binary.LittleEndian.Uint32(code), mode), mode).Inst
	}
	in := arm.Decode(code, isThumb(mode), arm.ITState(mode>>1), arm.AllFeatures)
	return describe(&in)
}

// firstInstruction returns the bits of the one that a word of memory starts with.
func firstInstruction(word uint32, mode ir.Mode) uint32 {
	if !isThumb(mode) {
		return word
	}
	return (word<<16 | word>>16) >> (32 - 8*arm.ThumbSize(uint16(word)))
}

// recent has what bits decode to with all features. Analysis and editors ask for one instruction many times.
var recent [1 << decodeCacheBits]atomic.Pointer[decoded]

func remembered(bits uint32, mode ir.Mode) *decoded {
	place := &recent[cacheIndex(bits, mode)]
	entry := place.Load()
	if entry == nil || entry.Bits != bits || entry.Mode != mode {
		entry = &decoded{operands: arm.DecodeWord(bits, isThumb(mode), arm.ITState(mode>>1), arm.AllFeatures)}
		entry.Inst = describe(&entry.operands)
		place.Store(entry)
	}
	return entry
}

func (*Arch) Text(in *isa.Inst, at ir.Address) string {
	operands := Operands(in)
	return operands.Text(uint32(at))
}

func (*Arch) Listing(in *isa.Inst) string { return Operands(in).String() }

func (*Arch) Waits(in *isa.Inst) bool {
	op := Operands(in).Op
	return op == arm.WFI || op == arm.WFE || op == arm.SEV
}

// analysed has no profile's restrictions. Without V7, `mov pc, r0` stays in its instruction set, as a switch does.
var analysed = lift.Model{Features: arm.AllFeatures &^ (arm.MProfile | arm.V7), Privileged: true, Guarded: true}

func (*Arch) Lift(b *ir.Builder, in *isa.Inst, site isa.Site) {
	operands := Operands(in)
	lift.Instruction(b, &operands, site, &analysed)
}

func isThumb(mode ir.Mode) bool { return mode&1 != 0 }

func modeOf(thumb bool, it arm.ITState) ir.Mode { return ir.Mode(ir.Truth(thumb)) | ir.Mode(it)<<1 }

// Operands returns an instruction as the encoding table has it.
func Operands(in *isa.Inst) arm.Inst {
	if edited, ok := in.Edited.(arm.Inst); ok {
		return edited
	}
	return remembered(in.Bits, in.Mode).operands
}

// Edited is the reverse of Operands, for an instruction that need have no encoding.
func Edited(in arm.Inst) isa.Inst {
	described := describe(&in)
	described.Edited = in
	return described
}

var flows = [...]isa.Flow{
	arm.FlowNext: isa.FlowNext, arm.FlowJump: isa.FlowJump, arm.FlowCall: isa.FlowCall, arm.FlowIndirectCall: isa.FlowIndirectCall,
	arm.FlowIndirectJump: isa.FlowIndirectJump, arm.FlowTable: isa.FlowIndirectJump, arm.FlowReturn: isa.FlowReturn,
	arm.FlowTrap: isa.FlowTrap, arm.FlowStop: isa.FlowStop,
}

func describe(in *arm.Inst) isa.Inst {
	described := isa.Inst{
		Bits: in.Raw, Size: in.Size, Mode: modeOf(in.Thumb, in.IT), NextMode: modeOf(in.Thumb, in.NextIT()),
		Validity: isa.Defined, Flow: flows[in.Flow()], Conditional: in.Conditional(), Skipped: in.Cond == arm.NV,
		Upper: in.Op == arm.MOVT, Reach: reachOf(in),
	}
	switch {
	case in.Op == arm.Undefined:
		described.Validity = isa.Undefined
	case in.Unpredictable:
		described.Validity = isa.Unpredictable
	}
	if in.Op == arm.IT {
		described.Governs = uint8(in.NextIT().Remaining())
	}
	return described
}

func reachOf(in *arm.Inst) isa.Reach {
	if target, thumb, ok := in.Target(0); ok {
		return isa.Reach{Kind: isa.ReachesTarget, FromWord: in.Op == arm.BLX, Mode: modeOf(thumb, 0), Offset: int32(target)}
	}
	if in.Op != arm.ADR && in.Rn != arm.PC && in.Rm != arm.PC && (!in.Op.IsStore() || in.Rt != arm.PC && !in.List.Has(arm.PC)) {
		return isa.Reach{}
	}
	if literal, size, ok := in.Literal(0); ok {
		return isa.Reach{Kind: isa.ReachesLiteral, FromWord: true, Size: uint8(size), Offset: int32(literal)}
	}
	if address, ok := in.Address(0); ok {
		return isa.Reach{Kind: isa.ReachesAddress, FromWord: true, Offset: int32(address)}
	}
	return isa.Reach{Kind: isa.ReadsPC}
}
