package linux

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// armABI is what the kernel knows of ARM, beyond isa.CPU. It is spread over the files named arm_*.
type armABI struct {
	cpu      lift.CPU
	features arm.Features
	user     *userMemory
}

// capability is a bit of AT_HWCAP, by its name in /proc/cpuinfo.
type capability struct {
	name         string
	bit          uint
	needs, lacks arm.Features
}

var capabilities = []capability{
	{name: "swp", bit: 0},
	{name: "half", bit: 1},
	{name: "thumb", bit: 2},
	{name: "fastmult", bit: 4},
	{name: "vfp", bit: 6, needs: arm.VFPv2},
	{name: "edsp", bit: 7, needs: arm.V5TE},
	{name: "thumbee", bit: 11, needs: arm.V7 | arm.Security},
	{name: "neon", bit: 12, needs: arm.NEON},
	{name: "vfpv3", bit: 13, needs: arm.VFPv3},
	{name: "vfpv3d16", bit: 14, needs: arm.VFPv3, lacks: arm.D32},
	{name: "tls", bit: 15, needs: arm.V6K},
	{name: "vfpv4", bit: 16, needs: arm.VFPv4},
	{name: "idiva", bit: 17, needs: arm.DivideARM},
	{name: "idivt", bit: 18, needs: arm.DivideThumb},
	{name: "vfpd32", bit: 19, needs: arm.D32},
	{name: "lpae", bit: 20, needs: arm.Virtualization},
}

func (abi *armABI) capabilities() (bits uint32) {
	for _, c := range capabilities {
		if abi.features.Has(c.needs) && abi.features&c.lacks == 0 {
			bits |= 1 << c.bit
		}
	}
	return bits
}

func (abi *armABI) platform() string {
	switch {
	case abi.features.Has(arm.V7):
		return "v7l"
	case abi.features.Has(arm.V6):
		return "v6l"
	case abi.features.Has(arm.V5T):
		return "v5l"
	}
	return "v4l"
}

func (abi *armABI) machineName() string { return "arm" + abi.platform() }

func (abi *armABI) cpuInfo() string {
	var names []string
	for _, c := range capabilities {
		if abi.capabilities()>>c.bit&1 != 0 {
			names = append(names, c.name)
		}
	}
	platform := abi.platform()
	return "processor\t: 0\nmodel name\t: ARM" + platform[:2] + " Processor (" + platform + ")\nBogoMIPS\t: 1000.00\nFeatures\t: " +
		strings.Join(names, " ") + "\nCPU implementer\t: 0x41\nCPU architecture: " + platform[1:2] + "\n\n"
}

// newEngine makes an engine with the CPU that is to run a program.
func newEngine(config *machine.Config) (*engine.Engine, *armABI, error) {
	if _, isARM := config.Program.Arch.(*arm32.Arch); !isARM {
		return nil, nil, fmt.Errorf("%s is a Linux program, which goldrun runs only for ARM; link its tests as firmware, as with --specs=picolibc.specs", config.Program.Path)
	}
	name := cmp.Or(config.CPU, "cortex-a15")
	if cpu, found := arm.LookupCPU(name); found && cpu.Features.Has(arm.Classic) {
		e, err := engine.New(engine.Options{Model: arm32.NewModel(lift.Model{Features: cpu.Features}), Backend: config.Backend})
		if err != nil {
			return nil, nil, err
		}
		return e, &armABI{cpu: lift.CPU{State: e.CPU.State}, features: cpu.Features}, nil
	}
	var names []string
	for _, cpu := range arm.CPUs() {
		if cpu.Features.Has(arm.Classic) {
			names = append(names, cpu.Name)
		}
	}
	return nil, nil, fmt.Errorf("--cpu %s does not run Linux programs; choose one of %s", name, strings.Join(names, ", "))
}

// leaveTraces sets the registers that qemu-arm does not clear for a new program. Only broken ones notice.
func (abi *armABI) leaveTraces(object *program.Object, bias ir.Address, args []uint32) {
	abi.cpu.SetReg(1, uint32(args[0]))
	abi.cpu.SetReg(2, uint32(args[1]))
	if i := slices.IndexFunc(object.Segments, func(s objfile.Segment) bool { return s.Type == elf.PT_LOAD && s.Flags&elf.PF_W != 0 }); i >= 0 {
		abi.cpu.SetReg(10, uint32(object.Segments[i].Addr+bias))
	}
}

// The slots that hold a thread's own pointer, and its claim on memory, which a switch of threads ends.
const threadPointer, exclusiveClaim = lift.SlotThreadReadOnly, lift.SlotExclusive

const elfMachine = elf.EM_ARM
