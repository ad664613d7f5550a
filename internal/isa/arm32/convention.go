package arm32

import (
	"fmt"
	"math"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

func slotsOf(regs ...arm.Reg) (slots []ir.Slot) {
	for _, r := range regs {
		slots = append(slots, lift.RegSlot(r))
	}
	return slots
}

var registers = func() *isa.Registers {
	r := &isa.Registers{
		Word:    ir.I32,
		General: ir.SlotRange(lift.SlotR0, ir.Slot(arm.PC)), Float: ir.SlotRange(lift.SlotS0, 64),
		Outcomes: ir.FlagSlots.Union(ir.SlotsOf(lift.SlotFPFlags)), FloatFlags: ir.SlotsOf(lift.SlotFPFlags),
		Stack: lift.RegSlot(arm.SP), Link: lift.RegSlot(arm.LR),
		Hot: slotsOf(3, 0, 2, 1, arm.SP, 7, 11, 4, 5, 6, arm.LR, 12), // R7 and R11 are the frame pointers at -O0
		Status: []isa.Register{
			{Name: "the flag Q", Slot: lift.SlotQ}, {Name: "the mask of GE", Slot: lift.SlotGE},
			{Name: "the FPSCR", Slot: lift.SlotFPSCR}, {Name: "the floating-point comparison", Slot: lift.SlotFPFlags},
		},
	}
	const debugS0, debugD0 = 64, 256
	r.Debug = map[int]ir.Slot{}
	for reg := range arm.PC {
		r.Debug[int(reg)] = lift.RegSlot(reg)
		numbered, listed := fmt.Sprint("r", int(reg)), reg.String() // objdump calls r10 to r12 sl, fp and ip
		if reg >= arm.SP {
			numbered, listed = listed, numbered
		}
		r.Named = append(r.Named, isa.Register{Name: numbered, Aliases: []string{listed}, Slot: lift.RegSlot(reg), Type: ir.I32})
	}
	for number := range ir.Slot(32) {
		r.Debug[debugS0+int(number)], r.Debug[debugD0+int(number)] = lift.SlotS0+number, lift.SlotS0+2*number
		r.Named = append(r.Named, isa.Register{Name: fmt.Sprint("s", number), Slot: lift.SlotS0 + number, Type: ir.I32})
	}
	for number := range ir.Slot(32) {
		r.Named = append(r.Named, isa.Register{Name: fmt.Sprint("d", number), Slot: lift.SlotS0 + 2*number, Type: ir.I64})
	}
	return r
}()

// newConvention returns the "Procedure Call Standard for the Arm Architecture".
func newConvention(hardFloat bool) isa.Convention {
	scratch := ir.SlotsOf(slotsOf(0, 1, 2, 3, 12, arm.LR)...).Union(registers.Outcomes).Union(ir.SlotsOf(lift.SlotGE))
	scratch = scratch.Union(registers.Float.Without(ir.SlotRange(lift.SlotS0+16, 16)))
	return isa.Convention{
		Registers: registers, HardFloat: hardFloat, FloatType: ir.I64, EvenPairs: true, StackAlignment: 8,
		Records:   isa.Records{Largest: math.MaxInt32, LargestResult: 4, Floats: 4},
		Arguments: slotsOf(0, 1, 2, 3), Results: slotsOf(0, 1), FloatArguments: slices.Collect(ir.SlotRange(lift.SlotS0, 16).All()),
		Saved:  ir.EverySlot.Without(scratch), // with the sticky flags and the modes, which any later code may read
		Hidden: ir.SlotsOf(lift.RegSlot(12)), Frames: ir.SlotsOf(slotsOf(7, 11)...),

		OwnResults: []string{"__aeabi_"},
	}
}
