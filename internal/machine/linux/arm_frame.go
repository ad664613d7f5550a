package linux

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

// The words of a signal frame, which is a ucontext_t and room for return code.
const (
	frameStack        = 2
	frameOldMask      = 7
	frameRegisters    = 8
	frameStatus       = 24
	frameFaultAddress = 25
	frameMask         = 26
	frameVFP          = 58 // a magic number and a size, then the registers
	frameVFPRegisters = frameVFP + 2
	frameFPSCR        = frameVFPRegisters + 64
	frameFPEXC        = frameFPSCR + 2
	frameWords        = 190

	vfpMagic = 0x56465001
	vfpSize  = 288

	statusUserMode  = 0x10
	statusThumb     = 0x20
	statusEndianBit = 9
)

func (abi *armABI) pushFrame(sp, returnTo ir.Address, a action, info signalInfo, saved signalContext) bool {
	cpu, frame := abi.cpu, abi.saveContext(info, saved)
	if a.flags&actionInfo != 0 {
		frame, returnTo = append(abi.user.infoWords(info), frame...), returnTo+8
	}
	if a.flags&actionRestorer != 0 {
		returnTo = a.restorer
	}
	sp = (sp - 4*long(len(frame))) &^ 7
	if abi.user.putWords(sp, frame...) != 0 {
		return false
	}
	cpu.SetReg(0, uint32(info.signal))
	if a.flags&actionInfo != 0 {
		cpu.SetReg(1, uint32(sp))
		cpu.SetReg(2, uint32(sp+infoSize))
	}
	cpu.SetReg(arm.SP, uint32(sp))
	cpu.SetReg(arm.LR, uint32(returnTo))
	cpu.Jump(a.handler)
	cpu.State[lift.SlotExclusive], cpu.State[lift.SlotBigEndian] = 0, 0
	return true
}

func (abi *armABI) saveContext(info signalInfo, saved signalContext) []uint32 {
	cpu, frame := abi.cpu, make([]uint32, frameWords)
	copy(frame[frameStack:], abi.user.longs(saved.altStack...))
	copy(frame[frameMask:], saved.mask.words())
	frame[frameOldMask] = frame[frameMask]
	for r := range arm.PC + 1 {
		frame[frameRegisters+int(r)] = cpu.Reg(r)
	}
	if frame[frameStatus] = statusUserMode | cpu.APSR() | lift.ITBits(cpu.IT()) | cpu.State[lift.SlotBigEndian]<<statusEndianBit; cpu.Thumb() {
		frame[frameStatus] |= statusThumb
	}
	frame[frameFaultAddress] = uint32(info.faultAddress())
	if abi.features.Has(arm.VFPv2) {
		frame[frameVFP], frame[frameVFP+1], frame[frameFPSCR], frame[frameFPEXC] = vfpMagic, vfpSize, cpu.FPSCR(), 1<<30
		copy(frame[frameVFPRegisters:frameFPSCR], cpu.State[lift.SlotS0:])
	}
	return frame
}

func (abi *armABI) popFrame(above long) (saved signalContext, ok bool) {
	cpu, hasVFP := abi.cpu, abi.features.Has(arm.VFPv2)
	sp := ir.Address(cpu.Reg(arm.SP))
	frame, failed := abi.user.getWords(sp+above, frameWords)
	status, lacksVFP := frame[frameStatus], frame[frameVFP] != vfpMagic || frame[frameVFP+1] != vfpSize
	if failed != 0 || sp%8 != 0 || status&0x1f != statusUserMode || hasVFP && lacksVFP {
		return saved, false
	}
	for r := range arm.PC {
		cpu.SetReg(r, frame[frameRegisters+int(r)])
	}
	if pc := ir.Address(frame[frameRegisters+int(arm.PC)]); status&statusThumb != 0 {
		cpu.SetLocation(lift.At(pc, true, lift.ITFromBits(status)))
	} else {
		cpu.Jump(pc &^ 3)
	}
	cpu.SetAPSR(status)
	cpu.State[lift.SlotExclusive], cpu.State[lift.SlotBigEndian] = 0, status>>statusEndianBit&1
	if hasVFP {
		copy(cpu.State[lift.SlotS0:], frame[frameVFPRegisters:frameFPSCR])
		cpu.SetFPSCR(frame[frameFPSCR] & lift.FPSCRMask(abi.features))
	}
	stack, _ := abi.user.getLongs(sp+above+4*frameStack, 3)
	return signalContext{signalSet(join64(frame[frameMask], frame[frameMask+1])), stack}, true
}
