// Package lift gives each ARM instruction its meaning, once for all its encodings, as IR.
//
// It covers what unprivileged code can do. Whatever needs the world around the CPU is a Trap,
// which the machine carries out.
package lift

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

// The ARM CPU's slots. The PC, the instruction set and the IT state are the Location.
const (
	// SlotR0 is the first of R0 to LR, as the current mode sees them.
	SlotR0 = ir.FirstGuestSlot
	// SlotQ is the saturation flag, 0 or 1.
	SlotQ = SlotR0 + 15
	// SlotGE has a byte for each GE flag, 0 or 0xff.
	SlotGE = SlotQ + 1
	// SlotFPSCR is the FPSCR but for its N, Z, C and V.
	SlotFPSCR = SlotGE + 1
	// SlotFPFlags is those four, laid out as ir.Flags.
	SlotFPFlags = SlotFPSCR + 1
	// SlotFPGate is 0 while floating-point instructions may just run; see Model.GateFPU.
	SlotFPGate = SlotFPFlags + 1
	// SlotExclusive is 1 while the monitor is open, for the address in the next slot.
	SlotExclusive        = SlotFPGate + 1
	SlotExclusiveAddress = SlotExclusive + 1
	// The thread registers TPIDRURO and TPIDRURW.
	SlotThreadReadOnly  = SlotExclusiveAddress + 1
	SlotThreadReadWrite = SlotThreadReadOnly + 1
	// SlotBigEndian is the CPSR's E bit, 0 or 1.
	SlotBigEndian = SlotThreadReadWrite + 1
	// SlotStackLimit is ARMv8-M's limit for the stack in use. The machine keeps and checks it.
	SlotStackLimit = SlotS0 - 1
	// SlotS0 is the first of the 64 words of the VFP register file.
	SlotS0 = ir.CPUSlots - 64
)

// RegSlot returns the slot of any core register but the PC.
func RegSlot(r arm.Reg) ir.Slot { return SlotR0 + ir.Slot(r) }

// VRegSlot returns the first slot of a VFP or Advanced SIMD register.
func VRegSlot(v arm.VReg) ir.Slot { return SlotS0 + ir.Slot(v.Offset()/4) }

// CPU is State, seen as an ARM CPU.
type CPU struct{ ir.State }

// Reg reads a core register. The PC reads as the address of the next instruction to run.
func (c CPU) Reg(r arm.Reg) uint32 {
	if r == arm.PC {
		return uint32(c.PC())
	}
	return c.State[RegSlot(r)]
}

// SetReg writes a core register. Writing the PC keeps the instruction set.
func (c CPU) SetReg(r arm.Reg, value uint32) {
	if r == arm.PC {
		c.State[ir.SlotAddress] = value&^1 | c.State[ir.SlotAddress]&1
		return
	}
	c.State[RegSlot(r)] = value
}

// PC returns the address of the next instruction to run.
func (c CPU) PC() ir.Address { return c.Location().PC() }

// Thumb reports whether the CPU is in Thumb state.
func (c CPU) Thumb() bool { return c.Location().Address&1 != 0 }

// IT returns the IT state.
func (c CPU) IT() arm.ITState { return arm.ITState(c.Location().Context) }

// Jump goes to an address whose low bit chooses Thumb, as BX does.
func (c CPU) Jump(address ir.Address) { c.SetLocation(ir.Location{Address: address}) }

// At returns the Location of an instruction.
func At(address ir.Address, thumb bool, it arm.ITState) ir.Location {
	return ir.Location{Address: address&^1 | ir.Address(ir.Truth(thumb)), Context: uint32(it)}
}

// packFlags turns flags into the top four bits of a status register.
func packFlags(flags ir.Flags) (bits uint32) {
	for i := range 4 {
		bits |= uint32(flags) >> (8 * i) & 1 << (31 - i)
	}
	return bits
}

func unpackFlags(bits uint32) (flags ir.Flags) {
	for i := range 4 {
		flags |= ir.Flags(bits >> (31 - i) & 1 << (8 * i))
	}
	return flags
}

// APSR returns N, Z, C, V, Q and GE at their places in the status register.
func (c CPU) APSR() uint32 {
	bits := packFlags(c.Flags()) | c.State[SlotQ]<<27
	for i := range 4 {
		bits |= c.State[SlotGE] >> (8 * i) & 1 << (16 + i)
	}
	return bits
}

// SetAPSR is the reverse of APSR, and ignores other bits.
func (c CPU) SetAPSR(bits uint32) {
	c.SetFlags(ir.AllFlags, unpackFlags(bits))
	c.State[SlotQ], c.State[SlotGE] = bits>>27&1, 0
	for i := range 4 {
		c.State[SlotGE] |= bits >> (16 + i) & 1 * 0xff << (8 * i)
	}
}

// ITBits returns the IT state at its places in the CPSR and the xPSR.
func ITBits(it arm.ITState) uint32 { return uint32(it)&3<<25 | uint32(it)>>2<<10 }

// ITFromBits is the reverse of ITBits.
func ITFromBits(psr uint32) arm.ITState { return arm.ITState(psr>>25&3 | psr>>10&0x3f<<2) }

// FPSCR returns the floating-point status register.
func (c CPU) FPSCR() uint32 { return c.State[SlotFPSCR] | packFlags(ir.Flags(c.State[SlotFPFlags])) }

// SetFPSCR writes the floating-point status register, reserved bits and all.
func (c CPU) SetFPSCR(bits uint32) {
	c.State[SlotFPSCR], c.State[SlotFPFlags] = bits&0x0fffffff, uint32(unpackFlags(bits))
}
