package arm64

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// The CPU's slots. A 64-bit register has two, and a vector register four, the lowest word first.
const (
	// SlotX0 is the first of x0 to x30.
	SlotX0 = ir.FirstGuestSlot + ir.FirstGuestSlot%2
	SlotSP = SlotX0 + 2*31
	// SlotThread is TPIDR_EL0.
	SlotThread = SlotSP + 2
	// SlotExclusive is 0 while the monitor is closed, and otherwise the complement of its 64-bit address.
	SlotExclusive = SlotThread + 2
	// SlotFloatStatus is FPCR and FPSR together, whose bits do not overlap. It is a softfloat.Status.
	SlotFloatStatus = SlotExclusive + 2
	SlotV0          = ir.CPUSlots - 4*32
)

// The bits that the two floating-point registers keep. Exceptions cannot trap.
const (
	FPCRBits = 0x07c80000 // AHP, DN, FZ, RMode and FZ16
	FPSRBits = 0x0800009f // QC and the cumulative exceptions
)

// RegSlot returns the first slot of any general register but ZR.
func RegSlot(r Reg) ir.Slot { return SlotX0 + 2*ir.Slot(min(r, ZR)) }

// VRegSlot returns the first slot of a vector register. Numbers wrap round, as in a list.
func VRegSlot(r Reg) ir.Slot { return SlotV0 + 4*ir.Slot(r%32) }

// CPU is State, seen as an AArch64 CPU.
type CPU struct{ ir.State }

// Reg reads a general register.
func (c CPU) Reg(r Reg) uint64 {
	if r == ZR {
		return 0
	}
	return c.Get64(RegSlot(r))
}

// SetReg writes it.
func (c CPU) SetReg(r Reg, value uint64) {
	if r != ZR {
		c.Set64(RegSlot(r), value)
	}
}

// VReg reads a vector register, the lower half first.
func (c CPU) VReg(r Reg) [2]uint64 { return [2]uint64{c.Get64(VRegSlot(r)), c.Get64(VRegSlot(r) + 2)} }

// SetVReg writes it.
func (c CPU) SetVReg(r Reg, value [2]uint64) {
	c.Set64(VRegSlot(r), value[0])
	c.Set64(VRegSlot(r)+2, value[1])
}

// flagOrder has the flags as NZCV does, from bit 31 down.
var flagOrder = [...]ir.Flags{ir.FlagN, ir.FlagZ, ir.FlagC, ir.FlagV}

// NZCV returns the flags at their places in PSTATE.
func (c CPU) NZCV() (bits uint32) {
	for i, flag := range flagOrder {
		bits |= uint32(ir.Truth(c.Flags()&flag != 0)) << (31 - i)
	}
	return bits
}

// SetNZCV is the reverse of NZCV, and ignores other bits.
func (c CPU) SetNZCV(bits uint32) { c.SetFlags(ir.AllFlags, flagsOf(bits)) }

func flagsOf(nzcv uint32) (flags ir.Flags) {
	for i, flag := range flagOrder {
		flags |= flag * ir.Flags(nzcv>>(31-i)&1)
	}
	return flags
}

func (c CPU) FPCR() uint32        { return c.State[SlotFloatStatus] & FPCRBits }
func (c CPU) FPSR() uint32        { return c.State[SlotFloatStatus] & FPSRBits }
func (c CPU) SetFPCR(bits uint32) { c.State[SlotFloatStatus] = c.FPSR() | bits&FPCRBits }
func (c CPU) SetFPSR(bits uint32) { c.State[SlotFloatStatus] = c.FPCR() | bits&FPSRBits }

// ClearExclusive closes the monitor, as every exception does.
func (c CPU) ClearExclusive() { c.Set64(SlotExclusive, 0) }

// Trap is an instruction that the machine must deal with.
type Trap struct {
	Kind TrapKind
	Inst Inst // as translated, which may not be what memory holds
	Site isa.Site
}

// TrapKind says what a Trap needs.
type TrapKind uint8

// The kinds of trap.
const (
	// TrapSupervisorCall is svc.
	TrapSupervisorCall TrapKind = iota
	// TrapBreakpoint is brk.
	TrapBreakpoint
	// TrapUndefined is an instruction that the CPU rejects, or that needs privilege.
	TrapUndefined
	// TrapSVE is one of the Scalable Vector or Matrix Extension. The CPU rejects it too, and the user should hear why.
	TrapSVE
	// TrapUnimplemented is an instruction that the CPU has and goldrun lacks. It is never a kill.
	TrapUnimplemented
	// TrapMisaligned is an atomic, exclusive or ordered access that is not aligned. The trap's value is its address.
	TrapMisaligned
	// TrapCounter reads CNTVCT_EL0. The machine writes the time, at CounterFrequency, to the Destination.
	TrapCounter
)

// Where returns the instruction's place.
func (t *Trap) Where() isa.Site { return t.Site }

// Destination returns the register that a TrapCounter writes.
func (t *Trap) Destination() Reg { return t.Inst.Args[0].Reg }

// Touches returns the registers that the machine reads and writes to carry out the instruction.
func (t *Trap) Touches() (reads, writes ir.SlotSet) {
	if t.Kind == TrapCounter && t.Destination() != ZR {
		writes = ir.SlotRange(RegSlot(t.Destination()), 2)
	}
	return reads, writes
}

// isSVE reports whether bits lie in the parts of the encoding space that SVE and SME have.
func isSVE(raw uint32) bool {
	const sveMask, sve, smeMask, sme = 0x1e000000, 0x04000000, 0x9e000000, 0x80000000
	return raw&sveMask == sve || raw&smeMask == sme
}
