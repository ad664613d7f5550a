package native

import (
	"errors"
	"sync"

	"golang.org/x/sys/cpu"
)

func enter(routine, target, base uintptr) uint32
func cpuid(leaf uint32) (ecx uint32)

// The leaf of CPUID that package cpu leaves out, and two bits of its ECX.
const (
	extendedLeaf = 0x80000001
	hasSAHF      = 1 << 0
	hasLZCNT     = 1 << 5
)

// A hypervisor traps CPUID, so it is asked once.
var extendedFeatures = sync.OnceValue(func() uint32 { return cpuid(extendedLeaf) })

// HostFeatures returns what this CPU has.
func HostFeatures() Features {
	return Features{
		LZCNT: extendedFeatures()&hasLZCNT != 0, BMI2: cpu.X86.HasBMI2, FMA: cpu.X86.HasFMA,
		AVX2: cpu.X86.HasAVX2, AES: cpu.X86.HasAES && cpu.X86.HasPCLMULQDQ,
	}
}

func checkCPU() error {
	if extendedFeatures()&hasSAHF == 0 {
		return errors.New("this CPU lacks the SAHF instruction")
	}
	return nil
}

// returning is a routine that only returns a value: mov ecx, value; ret.
func returning(value byte) []byte { return []byte{0xb9, value, 0, 0, 0, 0xc3} }

// The CPU sees a write to code by itself, after the jump that enters it.
var flushByInstructions func(address uintptr, size int)
