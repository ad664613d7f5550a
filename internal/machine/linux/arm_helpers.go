package linux

import (
	"encoding/binary"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

// The kernel's user helpers, which programs for ARMv5 call at fixed addresses.
const (
	helperPage       = 0xffff0000
	helperExchange64 = helperPage + 0xf60
	helperBarrier    = helperPage + 0xfa0
	helperExchange   = helperPage + 0xfc0
	helperGetTLS     = helperPage + 0xfe0
	helperVersion    = helperPage + 0xffc
)

// The ARM instructions that the kernel's own code is made of.
const (
	codeCall    = 0xef000000 // svc 0
	codeReturn  = 0xe12fff1e // bx lr
	codeGetTLS  = 0xee1d0f70 // mrc p15, 0, r0, c13, c0, 3
	codeSetCall = 0xe3a07000 // mov r7, #0
)

func (abi *armABI) mapHelpers() {
	getTLS := uint32(codeCall)
	if abi.features.Has(arm.V6K) {
		getTLS = codeGetTLS
	}
	abi.user.mem.Map(helperPage, pageSize, memory.Read|memory.Execute)
	abi.user.pokeWords(helperExchange64, codeCall, codeReturn)
	abi.user.pokeWords(helperBarrier, codeReturn)
	abi.user.pokeWords(helperExchange, codeCall, codeReturn)
	abi.user.pokeWords(helperGetTLS, getTLS, codeReturn)
	abi.user.pokeWords(helperVersion, 5)
}

// callHelper does the work of the helper at an address.
func (abi *armABI) callHelper(address ir.Address) *memory.Fault {
	if address != helperGetTLS {
		return abi.compareAndExchange(address == helperExchange64)
	}
	abi.cpu.SetReg(0, abi.cpu.State[lift.SlotThreadReadOnly])
	return nil
}

// compareAndExchange takes the old and new values in R0 and R1, or there if wide, and the place in R2.
func (abi *armABI) compareAndExchange(wide bool) *memory.Fault {
	cpu, mem := abi.cpu, abi.user.mem
	size, values := long(4), [2]uint64{uint64(cpu.Reg(0)), uint64(cpu.Reg(1))}
	for i := 0; wide && i < len(values); i++ {
		var data [8]byte
		if fault := mem.Read(ir.Address(values[i]), data[:]); fault != nil {
			return fault
		}
		size, values[i] = 8, binary.LittleEndian.Uint64(data[:])
	}
	address := ir.Address(cpu.Reg(2))
	if address%size != 0 {
		return &memory.Fault{Address: address, Access: memory.Write, Cause: memory.Misaligned}
	}
	current, fault := mem.Load(address, size)
	outcome, carry := ^uint32(0), ir.Flags(0)
	if fault == nil && current == values[0] {
		outcome, carry, fault = 0, ir.FlagC, mem.Store(address, size, values[1])
	}
	if fault == nil {
		cpu.SetReg(0, outcome)
		cpu.SetFlags(ir.FlagC, carry)
	}
	return fault
}
