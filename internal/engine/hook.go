package engine

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// An instruction is translated in parts: the start of the block, each hook's code by its order,
// then the instructions that stand for it, numbered so that the last is lastPart.
const (
	// MaxOrder is the highest Hook.Order.
	MaxOrder = 127
	// MaxReplacement is the most instructions that can stand for one.
	MaxReplacement = 128

	lastPart = MaxOrder + MaxReplacement
)

// Hook takes part in translation, through three events. Each handler may be nil.
//
// An instruction can be translated many times and into several blocks, so handlers must be
// functions of the code alone. Translation is no proof that an instruction will run.
//
// To a hook, a block is a straight run that ends at the first branch, or sooner. BlockStart comes
// first, then the instructions in order. One translation may hold several such blocks, in the
// order in which they would run, and an instruction more than once.
type Hook struct {
	// Order places the hook among the others, from 1 to MaxOrder. Two that emit code must differ.
	Order uint32
	// Incidental says that its code and its breaks only look on, or stop a run that would end anyway.
	Incidental bool
	// BlockStart may emit code ahead of a block. If that code jumps, the block is suppressed.
	BlockStart func(*Translation)
	// BeforeInstruction may emit code ahead of an instruction, and change what stands for it.
	BeforeInstruction func(*Translation, *Instruction)
	// BlockEnd may emit code ahead of each jump out of a block. That code must not load, store or break.
	// With such a handler every translation is a single block, which is slow.
	BlockEnd func(*Translation)
}

// Translation is a block in the making.
type Translation struct {
	*ir.Builder
	// Start is where the block begins.
	Start ir.Location
	hook  *Hook
	model isa.Model
}

// Registers describes the CPU that the code is for.
func (t *Translation) Registers() *isa.Registers { return t.Convention().Registers }

// Convention says how functions use them.
func (t *Translation) Convention() *isa.Convention { return t.model.Arch().Convention() }

// Break emits an exit from Run, of kind Break, with a value or ir.None. Only BeforeInstruction may
// call it. It ends the hook's code for this pass.
func (t *Translation) Break(value ir.Value) { t.Trap(t.hook, value) }

// Instruction is the instruction about to be translated.
type Instruction struct {
	Address ir.Address
	// Original is what memory holds.
	Original isa.Inst
	// Replacement is what will be translated, at first just Original. Empty, it skips the instruction.
	// Each sees the PC as Original does, and a call among them returns to what follows Original.
	Replacement []isa.Inst
	// Alternative runs in Replacement's place whenever the scratch slot When is not 0. The slot must
	// keep its value until the instruction is finished. When is 0 if there is no alternative.
	Alternative []isa.Inst
	When        ir.Slot
}

// Next returns the location that follows the instruction.
func (in *Instruction) Next() ir.Location { return in.Original.NextAfter(in.Address, in.Replacement) }

// Location returns where the instruction stands.
func (in *Instruction) Location() ir.Location { return ir.At(in.Address, in.Original.Mode) }

func (in *Instruction) replaced() bool {
	return in.When != 0 || len(in.Replacement) != 1 || in.Replacement[0] != in.Original
}
