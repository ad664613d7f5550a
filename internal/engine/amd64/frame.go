package amd64

import (
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// The register contract. Between blocks only the base, the budget and the pinned slots are alive.
const (
	// arenaBase points at guest address 0.
	arenaBase = rbx
	// budgetLeft is the instructions that may be finished before Go takes a look, less those charged
	// in advance. It is signed.
	budgetLeft = r15
	// scratch and vectorScratch are never alive from one IR operation to the next.
	scratch       = rcx
	vectorScratch = xmm0

	vectors  registerSet = 1<<registerCount - 2<<vectorScratch
	generals registerSet = 1<<xmm0 - 1
)

// pinnable are the registers that can hold a slot for as long as generated code runs. Those that
// do not are temporaries, as RAX, RDX and RSI always are.
var pinnable = [...]register{rdi, rbp, r8, r9, r10, r11, r12, r13, r14}

// The back end's own words follow the State, and are numbered as further slots. The last ones are
// next to the base, where addresses are short.
const (
	// cellSpills has two words for each value of the running block that ran out of registers.
	// Within a page it keeps clear of the CPU's slots, which the host would otherwise take it for.
	cellSpills = ir.Slots + 2*ir.CPUSlots
	// cellRegisters has two words for each register that is not pinned, while Go runs.
	cellRegisters = cellChoices - 2*ir.Slot(registerCount)
	// cellChoices has, for each flag, a byte for each mark: what the flag is under that mark.
	cellChoices = cellsOfWideFlags - 4
	// cellsOfWideFlags has the three numbers of a 64-bit guest's flags. Those of 32 bits are moved to the top.
	cellsOfWideFlags = cellMinuend - 6

	// The flags are kept as the means to compute them. A comparison takes two stores, because
	// writing cellMinuend as 64 bits clears cellMarks.
	cellMinuend    = ir.Slot(native.Words) - 4
	cellMarks      = cellMinuend + 1 // a mark for each flag, N lowest
	cellSubtrahend = cellMinuend + 2
	cellResult     = cellMinuend + 3
)

// Marks say where a flag comes from.
const (
	markDifference = iota // cellMinuend - cellSubtrahend
	markResult            // cellResult; for N and Z only
	markClear
	markSet

	eachFlag = uint32(ir.AllFlags) // times a mark
)

func cell(slot ir.Slot) operand { return cellByte(slot, 0) }

func cellByte(slot ir.Slot, offset int) operand {
	return at(arenaBase, int32(native.StateOffset+4*int(slot)+offset))
}

// frame is what all blocks share: where slots live, and the routines at the start of the cache.
type frame struct {
	features native.Features
	// word is the type of the guest's pointers and pinned registers, and wordSize its size for the host.
	word     ir.Type
	wordSize opcode
	flagCells
	// pinned has a register at the first of its slots, and covering at each; or else noRegister.
	pinned, covering [ir.CPUSlots]register
	temporaries      registerSet
	// savedAt is the slot or cell that holds each register while Go runs.
	savedAt [registerCount]ir.Slot

	// enter starts at a block, and resume in the midst of one.
	enter, resume int32
	// leave returns to Go, with the number of a site in scratch.
	leave int32
	// readFlags makes EFLAGS what a comparison with the guest's flags would leave. It uses scratch.
	readFlags int32
}

func newFrame(word ir.Type, hot []ir.Slot, features native.Features) *frame {
	f := &frame{features: features, word: word, wordSize: sizeOfType(word), flagCells: flagCellsFor(word), temporaries: generals &^ (1<<arenaBase | 1<<budgetLeft | 1<<scratch | 1<<rsp)}
	for slot := range f.pinned {
		f.pinned[slot], f.covering[slot] = noRegister, noRegister
	}
	for r := range registerCount {
		f.savedAt[r] = cellRegisters + 2*ir.Slot(r)
	}
	for i, slot := range hot[:min(len(hot), len(pinnable))] {
		f.pinned[slot], f.savedAt[pinnable[i]] = pinnable[i], slot
		f.covering[slot], f.covering[slot+word.Slots()-1] = pinnable[i], pinnable[i]
		f.temporaries &^= 1 << pinnable[i]
	}
	return f
}

func (f *frame) registerOf(slot ir.Slot) register {
	if slot >= ir.CPUSlots {
		return noRegister
	}
	return f.covering[slot]
}

// registersOf returns the registers that hold any of the slots of a value.
func (f *frame) registersOf(slot ir.Slot, t ir.Type) registerSet {
	return 1<<f.registerOf(slot) | 1<<f.registerOf(slot+t.Slots()-1)
}

// registerFor returns the register that is pinned to exactly the slots of a value, or noRegister.
func (f *frame) registerFor(slot ir.Slot, t ir.Type) register {
	if slot >= ir.CPUSlots || t != f.word {
		return noRegister
	}
	return f.pinned[slot]
}

func (f *frame) emitRoutines(a *assembler) {
	lasting := generals &^ (f.temporaries | 1<<arenaBase | 1<<scratch | 1<<rsp)

	f.resume = a.here()
	for r := range (f.temporaries | vectors).all {
		a.load(wide, r, cell(f.savedAt[r]))
	}
	f.enter = a.here()
	for r := range lasting.all {
		a.load(f.wordSize, r, cell(f.savedAt[r]))
	}
	a.op(opJumpIndirect, jumpNear, direct(scratch))

	f.leave = a.here()
	for r := range (f.temporaries | vectors).all {
		a.store(wide, cell(f.savedAt[r]), direct(r))
	}
	for r := range lasting.all {
		a.store(f.wordSize, cell(f.savedAt[r]), direct(r))
	}
	a.ret()

	f.readFlags = a.here()
	f.emitReadFlags(a)
}
