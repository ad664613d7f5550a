package arm64

import (
	"fmt"
	"sync"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// slotsOf returns the first slot of each of some general registers.
func slotsOf(regs ...Reg) (slots []ir.Slot) {
	for _, r := range regs {
		slots = append(slots, RegSlot(r))
	}
	return slots
}

// slotRange returns both slots of each general register from one to another.
func slotRange(first, last Reg) ir.SlotSet {
	return ir.SlotRange(RegSlot(first), RegSlot(last)+2-RegSlot(first))
}

func newRegisters() *isa.Registers {
	registers := &isa.Registers{
		Word: ir.I64, General: slotRange(0, SP), Float: ir.SlotRange(SlotV0, 4*32), Outcomes: ir.FlagSlots,
		Stack: SlotSP, Link: RegSlot(LR), Hot: slotsOf(0, 1, 2, SP, 3, 19, 4, 20, 5, 21, 6, FP),
		Status: []isa.Register{{Name: "the floating-point status", Slot: SlotFloatStatus}},
	}
	const debugSP, debugV0 = 31, 64
	registers.Debug = map[int]ir.Slot{}
	for r := range Reg(32) {
		registers.Debug[int(r)], registers.Debug[debugV0+int(r)] = RegSlot(r), VRegSlot(r)
	}
	registers.Debug[debugSP] = SlotSP
	name := func(name string, slot ir.Slot, t ir.Type, aliases ...string) {
		registers.Named = append(registers.Named, isa.Register{Name: name, Aliases: aliases, Slot: slot, Type: t})
	}
	for r := range FP {
		name(generalName(r, 8), RegSlot(r), ir.I64)
	}
	name("x29", RegSlot(FP), ir.I64, "fp")
	name("x30", RegSlot(LR), ir.I64, "lr")
	name("sp", SlotSP, ir.I64)
	for r := range ZR {
		name(generalName(r, 4), RegSlot(r), ir.I32)
	}
	for r := range Reg(32) {
		name(fmt.Sprint("s", r), VRegSlot(r), ir.I32)
	}
	for r := range Reg(32) {
		name(fmt.Sprint("d", r), VRegSlot(r), ir.I64)
	}
	return registers
}

// convention is the "Procedure Call Standard for the Arm 64-bit Architecture".
var convention = sync.OnceValue(func() *isa.Convention {
	registers := newRegisters()
	saved := slotRange(19, FP).Union(slotRange(SP, SP)).Union(ir.EverySlot.Without(registers.Computed()))
	var floats []ir.Slot
	for r := range Reg(8) {
		saved = saved.Union(ir.SlotRange(VRegSlot(8+r), 2)) // only the lower half
		floats = append(floats, VRegSlot(r), VRegSlot(r)+1, VRegSlot(r)+2, VRegSlot(r)+3)
	}
	return &isa.Convention{
		Registers: registers, HardFloat: true, FloatType: ir.I64, StackAlignment: 16,
		Records:   isa.Records{Largest: 16, LargestResult: 16, Floats: 4},
		Arguments: slotsOf(0, 1, 2, 3, 4, 5, 6, 7), Results: slotsOf(0, 1), FloatArguments: floats,
		Saved: saved, Frames: slotRange(FP, FP),
		Indirect: slotRange(8, 8),
		Hidden:   slotRange(16, 18), // the scratch of veneers, and a nested function's frame
	}
})
