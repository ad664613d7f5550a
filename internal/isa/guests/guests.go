// Package guests picks an instruction set. It is the one place above them that knows them all.
package guests

import (
	"debug/elf"

	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm64"
	"goldrun/internal/isa/riscv"
)

// What messages say of the guests.
const (
	Names     = "32-bit ARM, AArch64 and 32-bit RISC-V"
	Compilers = "arm-none-eabi-gcc, arm-linux-gnueabihf-gcc, aarch64-linux-gnu-gcc or riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32"
)

// Classes has the machines that there is a guest for, and the class of their files.
var Classes = map[elf.Machine]elf.Class{elf.EM_ARM: elf.ELFCLASS32, elf.EM_AARCH64: elf.ELFCLASS64, elf.EM_RISCV: elf.ELFCLASS32}

// ForFile returns the instruction set that a file and the flags in its header promise. An error
// completes a sentence about the file.
func ForFile(file *elf.File, flags uint32) (isa.Arch, error) {
	switch file.Machine {
	case elf.EM_RISCV:
		return riscv.ForFile(file, flags)
	case elf.EM_AARCH64:
		return arm64.NewArch(), nil
	}
	return arm32.ForFile(file, flags), nil
}

// ForCPU returns the instruction set of a model's name. The machine rejects a name that it has no model of.
func ForCPU(name string) isa.Arch {
	if features, err := riscv.ParseISA(name); err == nil {
		return riscv.NewArch(features, false)
	}
	return arm32.ForCPU(name)
}

// Triple returns the name of Debian's cross toolchain for a guest.
func Triple(arch isa.Arch, bareMetal bool) string {
	switch arch.(type) {
	case *riscv.Arch:
		return "riscv64-unknown-elf"
	case *arm64.Arch:
		return "aarch64-linux-gnu"
	}
	switch {
	case bareMetal:
		return "arm-none-eabi"
	case arch.Convention().HardFloat:
		return "arm-linux-gnueabihf"
	}
	return "arm-linux-gnueabi"
}
