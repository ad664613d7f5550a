package aarch64

import (
	"encoding/binary"
	"fmt"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/isa/arm64"
)

// The layout of a case's state. x0 to x30 and sp follow the PC. probe/src/aarch64.h repeats it.
const (
	offsetPC      = 0
	offsetFlags   = 264
	offsetFPCR    = 268
	offsetFPSR    = 272
	offsetThread  = 280
	offsetVectors = 288
	stateSize     = offsetVectors + 32*16
)

var le = binary.LittleEndian

// state is a Case.State or a Result.State.
type state []byte

func (s state) word(offset int) uint32             { return le.Uint32(s[offset:]) }
func (s state) setWord(offset int, value uint32)   { le.PutUint32(s[offset:], value) }
func (s state) double(offset int) uint64           { return le.Uint64(s[offset:]) }
func (s state) setDouble(offset int, value uint64) { le.PutUint64(s[offset:], value) }
func (s state) pc() uint64                         { return s.double(offsetPC) }

func offsetOf(r arm64.Reg) int       { return 8 + 8*int(min(r, arm64.ZR)) }
func offsetOfVector(r arm64.Reg) int { return offsetVectors + 16*int(r%32) }

func (s state) reg(r arm64.Reg) uint64 {
	if r == arm64.ZR {
		return 0
	}
	return s.double(offsetOf(r))
}

func (s state) setReg(r arm64.Reg, value uint64) {
	if r != arm64.ZR {
		s.setDouble(offsetOf(r), value)
	}
}

// displacement returns what an access adds to its base register beforehand.
func (s state) displacement(memory *arm64.Operand) uint64 {
	switch index := s.reg(memory.Index); {
	case memory.Addressing == arm64.PostIndex || memory.Addressing == arm64.PostRegister:
		return 0
	case memory.Addressing != arm64.Indexed:
		return uint64(memory.Imm)
	case memory.Shift == arm64.UXTW:
		return uint64(uint32(index)) << memory.Amount
	case memory.Shift == arm64.SXTW:
		return uint64(int32(index)) << memory.Amount
	default:
		return index << memory.Amount
	}
}

// tagShift is the place of the top byte of an address, which Linux has the CPU ignore.
const tagShift = 56

// accessed returns the address that an instruction accesses through a register, with any tag, and the size.
func (s state) accessed(in *arm64.Inst) (address uint64, size int) {
	memory := in.Find(arm64.Memory)
	if memory == nil {
		return 0, 0
	}
	return s.reg(memory.Reg) + s.displacement(memory), in.AccessSize()
}

var parts = func() (all guest.Parts) {
	for r := range arm64.ZR {
		all.Add(fmt.Sprint("x", r), offsetOf(r), 8, emutest.General, "registers")
	}
	all.Add("sp", offsetOf(arm64.SP), 8, emutest.General, "registers")
	all.Add("pc", offsetPC, 8, emutest.General, "next PC")
	all.Add("nzcv", offsetFlags, 4, emutest.Flags, "flags")
	all.Add("tpidr_el0", offsetThread, 8, emutest.General, "thread register")
	all.Add("fpcr", offsetFPCR, 4, emutest.FPU, "FPCR")
	all.Add("fpsr", offsetFPSR, 4, emutest.FPU, "FPSR")
	for r := range arm64.Reg(32) {
		all.Add(fmt.Sprintf("v%d.d[0]", r), offsetOfVector(r), 8, emutest.FPU, "vector registers")
		all.Add(fmt.Sprintf("v%d.d[1]", r), offsetOfVector(r)+8, 8, emutest.FPU, "vector registers")
	}
	return all
}()

// blank returns the state of a case that sets nothing.
func blank() state {
	s := make(state, stateSize)
	s.setDouble(offsetPC, start)
	s.setReg(arm64.SP, guest.MiddleOfData)
	return s
}

// Registers names the contents of a state.
func (*Arch) Registers(of []byte) []emutest.Field { return parts.Fields(of, blank()) }
