// Package arches is the one place that picks an architecture of the emulator tester by its name.
package arches

import (
	"fmt"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/aarch32"
	"goldrun/internal/emutest/aarch64"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/emutest/rv32"
	"goldrun/internal/emutest/x86"
	"goldrun/internal/isa/arm32"
)

// Names are the architectures, for a flag's help and for a sentence.
const (
	Names        = "i386|amd64|arm|aarch64|rv32"
	NamesInWords = "i386, amd64, arm, aarch64 or rv32"
)

// CPUHelp describes Options.CPU.
const CPUHelp = "the CPU `MODEL`: for arm, such as cortex-m4 (default " + aarch32.DefaultCPU + "); for aarch64, neoverse-n1 or cortex-a76; for rv32, such as rv32imac (default: every extension)"

// Options are heeded by the architectures that goldrun's own engine runs.
type Options = guest.Options

// Open returns the architecture that --arch names.
func Open(name string, options Options) (emutest.Arch, error) {
	switch strings.ToLower(name) {
	case "i386", "x86", "ia32":
		return x86.Arch{}, nil
	case "amd64", "x86_64", "x86-64":
		return x86.Arch{Long: true}, nil
	case aarch32.Name, "armhf", "armel", "aarch32":
		return aarch32.New(aarch32.Options{CPU: options.CPU, Backend: options.Backend, Version: options.Version, Mutate: arm32.Variants})
	case aarch64.Name, "arm64":
		return aarch64.New(options)
	case rv32.Name, "riscv32", "riscv", "risc-v":
		return rv32.New(options)
	}
	return nil, fmt.Errorf("unknown architecture %q; choose %s", name, NamesInWords)
}

// HasModels reports whether a name is that of an architecture which heeds Options.
func HasModels(name string) bool {
	arch, err := Open(name, Options{})
	return err == nil && arch.Platform().CPU != ""
}
