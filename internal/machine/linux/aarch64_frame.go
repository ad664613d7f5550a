package linux

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm64"
)

// The longs of a ucontext_t. In a signal frame it lies between a siginfo_t and a frame record.
const (
	contextStack        = 2
	contextMask         = 5
	contextFaultAddress = 22
	contextRegisters    = 23 // x0 to x30
	contextSP           = 54
	contextPC           = 55
	contextStatus       = 56
	contextFloat        = 58 // a magic number and a size, then FPSR and FPCR, then the registers
	contextFloatStatus  = contextFloat + 1
	contextVectors      = contextFloat + 2
	contextUsed         = contextVectors + 2*32 + 1 // with the record that ends the list
	contextLongs        = contextFloat + 4096/8

	floatHeader = 528<<32 | 0x46508001
)

func (abi *aarch64ABI) pushFrame(sp, returnTo ir.Address, a action, info signalInfo, saved signalContext) bool {
	cpu, user := abi.cpu, abi.user
	record := (sp - 16) &^ 15
	context := record - 8*contextLongs
	sp = context - infoSize
	failed := min(
		user.putWords(sp, user.infoWords(info)...),
		user.putWords(context, user.longs(abi.saveContext(info, saved)...)...),
		user.putWords(record, user.longs(long(cpu.Reg(arm64.FP)), long(cpu.Reg(arm64.LR)))...))
	if failed != 0 {
		return false
	}
	if a.flags&actionRestorer != 0 {
		returnTo = a.restorer
	}
	cpu.SetReg(0, uint64(info.signal))
	if a.flags&actionInfo != 0 {
		cpu.SetReg(1, uint64(sp))
		cpu.SetReg(2, uint64(context))
	}
	cpu.SetReg(arm64.SP, uint64(sp))
	cpu.SetReg(arm64.FP, uint64(record))
	cpu.SetReg(arm64.LR, uint64(returnTo))
	cpu.SetLocation(ir.Location{Address: a.handler})
	cpu.ClearExclusive()
	return true
}

func (abi *aarch64ABI) saveContext(info signalInfo, saved signalContext) []long {
	cpu, context := abi.cpu, make([]long, contextUsed)
	copy(context[contextStack:], saved.altStack)
	context[contextMask], context[contextFaultAddress] = long(saved.mask), info.faultAddress()
	for r := range arm64.LR + 1 {
		context[contextRegisters+int(r)] = long(cpu.Reg(r))
	}
	context[contextSP], context[contextPC], context[contextStatus] = long(cpu.Reg(arm64.SP)), cpu.Location().Address, long(cpu.NZCV())
	context[contextFloat], context[contextFloatStatus] = floatHeader, long(join64(cpu.FPSR(), cpu.FPCR()))
	for r := range arm64.Reg(32) {
		vector := cpu.VReg(r)
		context[contextVectors+2*int(r)], context[contextVectors+2*int(r)+1] = long(vector[0]), long(vector[1])
	}
	return context
}

func (abi *aarch64ABI) popFrame(above long) (saved signalContext, ok bool) {
	const modeBits = 0x1f // which are clear in user mode
	cpu, sp := abi.cpu, ir.Address(abi.cpu.Reg(arm64.SP))
	context, failed := abi.user.getLongs(sp+above, contextUsed)
	if failed != 0 || sp%16 != 0 || context[contextStatus]&modeBits != 0 || context[contextFloat] != floatHeader {
		return saved, false
	}
	for r := range arm64.LR + 1 {
		cpu.SetReg(r, uint64(context[contextRegisters+int(r)]))
	}
	cpu.SetReg(arm64.SP, uint64(context[contextSP]))
	cpu.SetLocation(ir.Location{Address: context[contextPC]})
	cpu.SetNZCV(uint32(context[contextStatus]))
	cpu.SetFPSR(low(uint64(context[contextFloatStatus])))
	cpu.SetFPCR(high(uint64(context[contextFloatStatus])))
	for r := range arm64.Reg(32) {
		cpu.SetVReg(r, [2]uint64{uint64(context[contextVectors+2*int(r)]), uint64(context[contextVectors+2*int(r)+1])})
	}
	return signalContext{signalSet(context[contextMask]), context[contextStack:]}, true
}
