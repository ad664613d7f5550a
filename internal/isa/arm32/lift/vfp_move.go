package lift

import (
	"goldrun/internal/engine/simd"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

// Fields of the FPSCR that only this package cares for.
const (
	fpscrShortVectors = 0x00370000 // LEN and STRIDE
	fpscrWritable     = 0xf3c0009f // on every CPU
)

// vectorLifter lifts the instructions of VFP and NEON.
type vectorLifter struct{ *lifter }

func (l vectorLifter) vector() {
	in := l.in
	if in.Op == arm.VLLDM || in.Op == arm.VLSTM {
		l.privileged()
		return
	}
	if (in.Op == arm.VMRS || in.Op == arm.VMSR) && in.SysReg != arm.FPSCR {
		l.otherVFPRegister()
		return
	}
	if l.model.GateFPU {
		l.If(l.Get(SlotFPGate), func() { l.trap(TrapFPGate) })
	}
	switch in.Op {
	case arm.VLDR, arm.VSTR:
		address, _ := l.address()
		words := l.wordsAt(address)
		l.transferWhole(&words, 1)
	case arm.VLDM, arm.VSTM:
		l.transferVectorList()
	case arm.VMRS:
		l.readFPSCR()
	case arm.VMSR:
		l.writeFPSCR()
	case arm.VMOVToCore, arm.VMOVFromCore:
		if in.Rt2 != arm.NoReg && in.Vn.Bank() == arm.S0 && !l.listFits(in.Vn, 2) {
			return
		}
		if in.Op == arm.VMOVToCore {
			l.moveToCore()
		} else {
			l.moveFromCore()
		}
	default:
		if in.SIMD || in.Op >= arm.VAND {
			l.advancedSIMD()
		} else if l.model.RareModes && in.Op != arm.VCVT && in.Op <= arm.VFNMS {
			l.shortVector()
		} else {
			l.floatingPoint()
		}
	}
}

// vreg reads an S or D register.
func (l vectorLifter) vreg(v arm.VReg) ir.Value {
	if v.Bank() == arm.S0 {
		return l.Get(VRegSlot(v))
	}
	return l.Get64(VRegSlot(v))
}

func (l vectorLifter) setVReg(v arm.VReg, value ir.Value) { l.Set(VRegSlot(v), value) }

// listFits reports whether a list that ends count-1 registers after first stays within its bank.
// One that does not is UNPREDICTABLE, and is rejected.
func (l vectorLifter) listFits(first arm.VReg, count int) bool {
	registers := 32
	if first.Bank() == arm.D0 && !l.has(arm.D32) {
		registers = 16
	}
	if count == 0 || first.Num()+count > registers {
		l.trap(TrapUndefined)
		return false
	}
	return true
}

// transferWhole loads or stores consecutive registers from Vd on.
func (l vectorLifter) transferWhole(words *wordStream, count int) {
	in := l.in
	size := ir.Access(in.Vd.Bytes())
	for v := in.Vd; v < in.Vd+arm.VReg(count); v++ {
		if in.Op.IsLoad() {
			l.setVReg(v, l.loadNext(words, size))
		} else {
			l.storeNext(words, size, l.vreg(v))
		}
	}
}

func (l vectorLifter) transferVectorList() {
	in := l.in
	if !l.listFits(in.Vd, int(in.Count)) {
		return
	}
	base := l.reg(in.Rn)
	lowest, movement := l.listAddress(base, int(in.Imm))
	words := l.wordsAt(lowest)
	l.transferWhole(&words, int(in.Count))
	l.writeBack(l.plus(base, movement))
}

// otherVFPRegister is ahead of the gate, since FPEXC opens that. Only VFPv2 shows user mode its FPSID.
func (l vectorLifter) otherVFPRegister() {
	const fpsid, ofVFP9, ofVFP11 = 0, 0x41011090, 0x410120b5
	switch in := l.in; {
	case in.SysReg != fpsid || l.model.Privileged || l.has(arm.MProfile) || l.has(arm.VFPv3):
		l.privileged()
	case in.Op == arm.VMRS && l.has(arm.V6):
		l.setReg(in.Rt, l.Const(ofVFP11))
	case in.Op == arm.VMRS:
		l.setReg(in.Rt, l.Const(ofVFP9))
	}
}

var fpscrSlots = ir.SlotsOf(SlotFPSCR, SlotFPFlags)

var readFPSCR = &ir.Helper{Name: "read FPSCR", Result: ir.I32, Reads: fpscrSlots, Func: func(state ir.State, _, _, _ uint64) uint64 {
	return uint64(CPU{state}.FPSCR())
}}

var writeFPSCR = &ir.Helper{Name: "write FPSCR", Writes: fpscrSlots, Func: func(state ir.State, value, _, _ uint64) uint64 {
	CPU{state}.SetFPSCR(uint32(value))
	return 0
}}

func (l vectorLifter) readFPSCR() {
	if l.in.Rt != arm.PC {
		l.setReg(l.in.Rt, l.Call(readFPSCR))
		return
	}
	flags := l.Get(SlotFPFlags)
	for i, flag := range [...]ir.Flags{ir.FlagN, ir.FlagZ, ir.FlagC, ir.FlagV} {
		l.SetFlag(flag, l.field(flags, 8*i, 8))
	}
}

func (l vectorLifter) writeFPSCR() {
	value := l.mask(l.reg(l.in.Rt), FPSCRMask(l.model.Features))
	l.needRareModesIf(l.mask(value, fpscrShortVectors))
	l.Call(writeFPSCR, value)
}

// FPSCRMask returns the bits of the FPSCR that a CPU lets a program set.
func FPSCRMask(features arm.Features) uint32 {
	bits := uint32(fpscrWritable)
	if features.Has(arm.Classic) {
		bits |= fpscrShortVectors
	}
	if features.Has(arm.Half) {
		bits |= uint32(softfloat.AlternativeHalf)
	}
	if features.Has(arm.NEON) {
		bits |= uint32(simd.Saturated)
	}
	return bits
}

// laneOf locates a lane of 32 bits or fewer: its slot, and its lowest bit there.
func laneOf(v arm.VReg, lane, width int) (slot ir.Slot, lsb int) {
	return VRegSlot(v) + ir.Slot(lane*width/32), lane * width % 32
}

// coreLane is the part of Vn that is moved to or from Rt.
func (l vectorLifter) coreLane() (slot ir.Slot, lsb, width int) {
	width = 32
	if l.in.Scalar && l.in.Type != arm.NoType {
		width = l.in.Type.Bits()
	}
	slot, lsb = laneOf(l.in.Vn, int(l.in.Lane), width)
	return slot, lsb, width
}

func (l vectorLifter) moveToCore() {
	in := l.in
	slot, lsb, width := l.coreLane()
	if in.Rt2 == arm.NoReg {
		l.setReg(in.Rt, l.extendedField(l.Get(slot), lsb, width, in.Type.Kind() == arm.Signed))
		return
	}
	l.setReg(in.Rt, l.Get(slot))
	l.setReg(in.Rt2, l.Get(slot+1))
}

func (l vectorLifter) moveFromCore() {
	in := l.in
	slot, lsb, width := l.coreLane()
	l.setField(slot, l.reg(in.Rt), lsb, width)
	if in.Rt2 != arm.NoReg {
		l.Set(slot+1, l.reg(in.Rt2))
	}
}

func (l vectorLifter) setField(slot ir.Slot, value ir.Value, lsb, width int) {
	if width < 32 {
		value = l.insert(l.Get(slot), value, lsb, width)
	}
	l.Set(slot, value)
}
