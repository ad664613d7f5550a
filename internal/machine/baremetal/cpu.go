package baremetal

import (
	"fmt"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/riscv"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/classic"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/machine/baremetal/cortexm"
	"goldrun/internal/machine/baremetal/rv32"
)

// CPUs returns names for Config.CPU. Of RISC-V's, which are any string of extensions, it has the usual ones.
func CPUs() (names []string) {
	for _, cpu := range arm.CPUs() {
		names = append(names, cpu.Name)
	}
	return append(names, "rv32ec", "rv32imc", "rv32imac", "rv32imafc", "rv32imafc_zba_zbb_zbc_zbs")
}

func cpuNames() string { return strings.Join(CPUs(), ", ") }

// chooseChip is the one place that knows all the cores.
func chooseChip(config *machine.Config) (core.Chip, error) {
	object := config.Program
	if object.Arch.Convention().Word != ir.I32 {
		return nil, fmt.Errorf("%s is 64-bit firmware, and goldrun runs 64-bit programs only for Linux; link its tests with aarch64-linux-gnu-gcc", object.Path)
	}
	if config.CPU == "" && object.BytesOnly() {
		return nil, fmt.Errorf("%s does not say which CPU it is for; give the ELF file that it was made from with --debug-file, or name the CPU with --cpu (%s)",
			object.Path, cpuNames())
	}
	name, err := cpuName(config)
	if err != nil {
		return nil, err
	}
	cpu, isARM := arm.LookupCPU(arm.PlainCPUName(name))
	features, notRISCV := riscv.ParseISA(name)
	_, wantsARM := object.Arch.(*arm32.Arch)
	switch {
	case !isARM && notRISCV != nil:
		return nil, fmt.Errorf("--cpu %q is not a model that goldrun has; choose from %s", name, cpuNames())
	case isARM != wantsARM:
		return nil, fmt.Errorf("--cpu %q has another instruction set than %s is built for; leave the flag out", name, object.Path)
	case cpu.Features.Has(arm.MProfile):
		return cortexm.Chip{CPU: cpu}, nil
	case config.Core != (machine.CoreOptions{}):
		return nil, fmt.Errorf("--priority-bits and --mpu-regions are for a Cortex-M, and %s runs on %s; leave them out", object.Path, name)
	case isARM:
		return classic.Chip{CPU: cpu}, nil
	}
	return rv32.Chip{Features: features}, nil
}

func cpuName(config *machine.Config) (string, error) {
	object := config.Program
	if config.CPU != "" {
		return config.CPU, nil
	}
	if arch, ok := object.Arch.(*riscv.Arch); ok {
		return arch.Features().String(), nil
	}
	attributes := object.Arch.(*arm32.Arch).Attributes
	if name := cpuFor(attributes, object.Entry&1 != 0); name != "" {
		return name, nil
	}
	return "", fmt.Errorf("%s is built for %v, which goldrun has no model of; if it keeps to the instructions of an older CPU, name that with --cpu (%s)",
		object.Path, attributes.Arch, cpuNames())
}

// cpuFor returns the model that an image names or, failing that, the usual one for its architecture.
func cpuFor(attributes arm32.Attributes, thumbEntry bool) string {
	if cpu, ok := arm.LookupCPU(attributes.CPUName); ok {
		return cpu.Name
	}
	switch arch := attributes.Arch; {
	case !attributes.Present && thumbEntry:
		return "cortex-m7"
	case !attributes.Present:
		return "cortex-a15"
	case arch <= arm32.ArchV4T && attributes.FP == arm32.FPNone:
		return "arm7tdmi"
	case arch <= arm32.ArchV5TEJ:
		return "arm926"
	case arch == arm32.ArchV6 || arch == arm32.ArchV6K || arch == arm32.ArchV6KZ:
		return "arm1176"
	case arch == arm32.ArchV6M || arch == arm32.ArchV6SM:
		return "cortex-m0plus" // it has all that the M0 has
	case arch == arm32.ArchV7EM && attributes.FP >= arm32.FPv8:
		return "cortex-m7"
	case arch == arm32.ArchV7EM:
		return "cortex-m4"
	case arch == arm32.ArchV8MBase:
		return "cortex-m23"
	case arch == arm32.ArchV8MMain:
		return "cortex-m33"
	case arch > arm32.ArchV7:
		return ""
	case attributes.Profile == arm32.ProfileM:
		return "cortex-m3"
	case attributes.Profile == arm32.ProfileR:
		return "cortex-r5"
	}
	return "cortex-a15"
}
