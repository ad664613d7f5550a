package amd64

import (
	"goldrun/internal/engine/jit"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// The register contract. Between blocks only the base, the budget and the pinned slots are alive.
const (
	// arenaBase points at guest address 0.
	arenaBase = rbx
	// budgetLeft is jit.CellBudget.
	budgetLeft = r15
	// scratch and vectorScratch are never alive from one IR operation to the next.
	scratch       = rcx
	vectorScratch = xmm0

	vectors  registerSet = 1<<registerCount - 2<<vectorScratch
	generals registerSet = (1<<xmm0 - 1) &^ (1<<arenaBase | 1<<budgetLeft | 1<<scratch | 1<<rsp)
)

// RAX, RDX and RSI are always temporaries.
var layout = jit.Layout{
	Generals: generals, Vectors: vectors, FirstVector: xmm0, Scratch: scratch,
	Pinnable: []register{rdi, rbp, r8, r9, r10, r11, r12, r13, r14},
}

// The host's cells, of which the last have short addresses.
const (
	cellMXCSR = cellChoices - 1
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

func (c *compiler) emitRoutines() {
	f := c.Frame
	pinned := generals &^ f.Temporaries

	f.Resume = c.Here()
	for r := range (f.Temporaries | vectors).All {
		c.load(wide, r, cell(f.SavedAt[r]))
	}
	f.Enter = c.Here()
	for r := range pinned.All {
		c.load(c.wordSize, r, cell(f.SavedAt[r]))
	}
	c.load(0, budgetLeft, cell(jit.CellBudget))
	c.op(opJumpIndirect, jumpNear, direct(scratch))

	f.Leave = c.Here()
	for r := range (f.Temporaries | vectors).All {
		c.store(wide, cell(f.SavedAt[r]), direct(r))
	}
	for r := range pinned.All {
		c.store(c.wordSize, cell(f.SavedAt[r]), direct(r))
	}
	c.store(0, cell(jit.CellBudget), direct(budgetLeft))
	c.ret()

	c.readFlags = c.Here()
	c.emitReadFlags()

	c.testRounded = c.Here()
	c.emitTestRounded()
}
