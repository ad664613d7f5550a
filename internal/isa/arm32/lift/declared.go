package lift

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

// This file declares the slots of traps, which the IR does not spell out.

// Where returns the instruction's place.
func (t *Trap) Where() Site { return t.Site }

// Touches returns what the machine reads and writes to carry out the instruction.
func (t *Trap) Touches() (reads, writes ir.SlotSet) {
	in := &t.Inst
	if t.Kind == TrapExceptionReturn {
		return reads, apsrSlots
	} else if t.Kind != TrapSystem {
		return reads, writes
	}
	reads, writes = regSlots(arm.Regs(in.Rn, in.Rm)), regSlots(arm.Regs(in.Rd))
	if in.WriteBack {
		writes = writes.Union(regSlots(arm.Regs(in.Rn)))
	}
	transferred := regSlots(arm.Regs(in.Rt, in.Rt2) | in.List)
	switch in.Op {
	case arm.MRC, arm.MRC2, arm.MRRC, arm.MRRC2, arm.VMRS, arm.LDM:
		writes = writes.Union(transferred)
	case arm.ERET, arm.SRS:
		reads = reads.Union(ir.SlotsOf(RegSlot(arm.LR)))
	case arm.VLLDM, arm.VLSTM:
		return reads.Union(ir.SlotRange(SlotS0, 32)), ir.SlotRange(SlotS0, 32)
	default:
		reads = reads.Union(transferred)
	}
	switch {
	case in.Op == arm.MRS && in.NamesAPSR():
		reads = reads.Union(apsrSlots)
	case in.Op == arm.MSR && in.NamesAPSR() && in.Mask&(arm.MaskFlags|arm.MaskStatus) != 0, in.Rt == arm.PC, in.Flow() == arm.FlowReturn:
		return reads.Union(apsrSlots), writes.Union(apsrSlots) // some of them
	}
	return reads, writes
}

func regSlots(regs arm.RegSet) (slots ir.SlotSet) {
	for r := range (regs &^ arm.Regs(arm.PC)).All() {
		slots = slots.Union(ir.SlotsOf(RegSlot(r)))
	}
	return slots
}
