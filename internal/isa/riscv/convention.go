package riscv

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

func slotsOf(regs ...Reg) (slots []ir.Slot) {
	for _, r := range regs {
		slots = append(slots, RegSlot(r))
	}
	return slots
}

func slotRange(first Reg, count ir.Slot) ir.SlotSet { return ir.SlotRange(RegSlot(first), count) }

// newConvention returns that of the "RISC-V ELF psABI": ilp32, ilp32f or ilp32e.
func newConvention(features Features, hardFloat bool) isa.Convention {
	general, arguments, alignment := ir.Slot(31), ir.Slot(8), ir.Address(16)
	if !features.Has(UpperRegisters) {
		general, arguments, alignment = 15, 6, 4
	}
	registers := &isa.Registers{
		Word:    ir.I32,
		General: slotRange(RA, general), Float: slotRange(F0, 32), Stack: RegSlot(SP), Link: RegSlot(RA),
		Hot:    slotsOf(A0+5, A0+4, A0, S0, SP, A0+3, A0+2, A0+1, S0+1, A0+6, A0+7, RA),
		Status: []isa.Register{{Name: "the floating-point status", Slot: SlotFloatStatus}, {Name: "frm", Slot: SlotFRM}},
	}
	registers.Debug = map[int]ir.Slot{}
	for r := RA; r < NoReg; r++ {
		named := isa.Register{Name: r.String(), Aliases: []string{r.numbered()}, Slot: RegSlot(r), Type: ir.I32}
		if r == S0 {
			named.Aliases = append(named.Aliases, "fp")
		}
		if registers.Computed().Has(named.Slot) {
			registers.Named, registers.Debug[int(r)] = append(registers.Named, named), named.Slot
		}
	}
	const s2 = 18
	saved := slotRange(SP, 3).Union(slotRange(S0, 2)).Union(slotRange(s2, 10))
	if hardFloat {
		saved = saved.Union(slotRange(F0+S0, 2)).Union(slotRange(F0+s2, 10))
	}
	return isa.Convention{
		Registers: registers, HardFloat: hardFloat, FloatType: ir.I32, FloatsSpill: true, StackAlignment: alignment,
		Records:   isa.Records{Largest: 8, LargestResult: 8, Floats: 2, Mixed: true},
		Arguments: slices.Collect(slotRange(A0, arguments).All()), Results: slotsOf(A0, A0+1),
		FloatArguments: slices.Collect(slotRange(FA0, 8).All()),

		Saved:  saved.Union(ir.EverySlot.Without(registers.Computed())),
		Hidden: slotRange(T0, 3), Frames: slotRange(S0, 1),

		Anchors:   map[string]ir.Slot{"__global_pointer$": RegSlot(GP)},
		Millicode: []string{"__riscv_save_", "__riscv_restore_"},
	}
}
