package arm32

import (
	"fmt"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

func (m *Model) DebugView(state ir.State) isa.DebugView {
	const prefix = "org.gnu.gdb.arm."
	cpu, view := lift.CPU{State: state}, isa.DebugView{Architecture: "arm"}
	add := func(feature, name, kind string, get func() uint32, set func(uint32)) {
		view.Registers = append(view.Registers, isa.DebugRegister{
			Feature: prefix + feature, Name: name, Kind: kind, Size: 4,
			Get: func() uint64 { return uint64(get()) }, Set: func(value uint64) { set(uint32(value)) },
		})
	}
	// The engine keeps no mode or exception number, so the status register shows what user code can see.
	const userMode = 0x10
	core, status, thumbBit, fixed := "core", "cpsr", uint32(1<<5), uint32(userMode)
	if m.Features&arm.MProfile != 0 {
		core, status, thumbBit, fixed = "m-profile", "xpsr", 1<<24, 0
	}
	for number := range arm.SP {
		add(core, fmt.Sprintf("r%d", number), "uint32", func() uint32 { return cpu.Reg(number) }, func(value uint32) { cpu.SetReg(number, value) })
	}
	add(core, "sp", "data_ptr", func() uint32 { return cpu.Reg(arm.SP) }, func(value uint32) { cpu.SetReg(arm.SP, value) })
	add(core, "lr", "int", func() uint32 { return cpu.Reg(arm.LR) }, func(value uint32) { cpu.SetReg(arm.LR, value) })
	add(core, "pc", "code_ptr", func() uint32 { return uint32(cpu.PC()) }, func(value uint32) { cpu.SetLocation(lift.At(ir.Address(value&^1), cpu.Thumb(), cpu.IT())) })
	add(core, status, "int", func() uint32 {
		bits := fixed | cpu.APSR() | lift.ITBits(cpu.IT())
		if cpu.Thumb() {
			bits |= thumbBit
		}
		return bits
	}, func(bits uint32) {
		cpu.SetAPSR(bits)
		if bits&thumbBit != 0 {
			cpu.SetLocation(lift.At(cpu.PC(), true, lift.ITFromBits(bits)))
		} else {
			cpu.SetLocation(lift.At(cpu.PC(), false, 0))
		}
	})
	if m.Features&arm.VFPv2 == 0 {
		return view
	}
	doubles := 16
	if m.Features&arm.D32 != 0 {
		doubles = 32
	}
	for number := range doubles {
		slot := lift.SlotS0 + 2*ir.Slot(number)
		view.Registers = append(view.Registers, isa.DebugRegister{
			Feature: prefix + "vfp", Name: fmt.Sprintf("d%d", number), Kind: "ieee_double", Size: 8,
			Get: func() uint64 { return cpu.Get64(slot) }, Set: func(value uint64) { cpu.Set64(slot, value) },
		})
	}
	add("vfp", "fpscr", "int", cpu.FPSCR, func(bits uint32) { cpu.SetFPSCR(bits & lift.FPSCRMask(m.Features)) })
	return view
}
