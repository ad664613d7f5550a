package arm64

import "fmt"

// SysReg is a system register: the fields op0, op1, CRn, CRm and op2 of mrs and msr, side by side.
type SysReg uint16

// The registers that a program can read and write, and the counter.
const (
	NZCV   SysReg = 0xda10
	FPCR   SysReg = 0xda20
	FPSR   SysReg = 0xda21
	TPIDR  SysReg = 0xde82
	CNTVCT SysReg = 0xdf02
)

// CounterFrequency is the number of times a second that CNTVCT_EL0 counts.
const CounterFrequency = 62_500_000

// zeroedBlock is the number of bytes that `dc zva` clears.
const zeroedBlock = 64

// systemRegisters has their names, and the values of those that never change. Linux lets a program read the
// ones that identify the CPU, and hides some of their fields.
var systemRegisters = map[SysReg]struct {
	name     string
	constant bool
	value    uint64
}{
	NZCV: {name: "nzcv"}, FPCR: {name: "fpcr"}, FPSR: {name: "fpsr"}, TPIDR: {name: "tpidr_el0"}, CNTVCT: {name: "cntvct_el0"},
	0xda11: {name: "daif"},
	0xdf01: {name: "cntpct_el0"},
	0xde83: {"tpidrro_el0", true, 0},
	0xdf00: {"cntfrq_el0", true, CounterFrequency},
	0xd801: {"ctr_el0", true, 0x8444c004},  // lines of 64 bytes
	0xd807: {"dczid_el0", true, 4},         // blocks of 16 words
	0xc000: {"midr_el1", true, 0x414fd0c1}, // a Neoverse N1
	0xc005: {"mpidr_el1", true, 0x80000000},
	0xc006: {"revidr_el1", true, 0},
	0xc020: {"id_aa64pfr0_el1", true, 0x110011}, // floating point and Advanced SIMD, with half precision
	0xc021: {"id_aa64pfr1_el1", true, 0},
	0xc024: {"id_aa64zfr0_el1", true, 0},
	0xc028: {"id_aa64dfr0_el1", true, 6},
	0xc029: {"id_aa64dfr1_el1", true, 0},
	0xc030: {"id_aa64isar0_el1", true, 0x0000100010211120}, // dot products, RDM, atomics, CRC, SHA-2, SHA-1, AES and pmull
	0xc031: {"id_aa64isar1_el1", true, 0x100001},           // ldapr and dc cvap
	0xc032: {"id_aa64isar2_el1", true, 0},
	0xc038: {"id_aa64mmfr0_el1", true, 0xff000000},
	0xc039: {"id_aa64mmfr1_el1", true, 0},
	0xc03a: {"id_aa64mmfr2_el1", true, 0},
}

// constant returns the value of a register that can only be read, and never changes.
func (r SysReg) constant() (value uint64, ok bool) {
	const firstIdentity, lastIdentity = 0xc020, 0xc03f // those among them that have no use yet read as 0
	known := systemRegisters[r]
	return known.value, known.constant || firstIdentity <= r && r <= lastIdentity
}

func (r SysReg) String() string {
	if name := systemRegisters[r].name; name != "" {
		return name
	}
	return fmt.Sprintf("s%d_%d_c%d_c%d_%d", uint(r>>14), uint(r>>11&7), uint(r>>7&15), uint(r>>3&15), uint(r&7))
}
