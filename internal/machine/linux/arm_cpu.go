package linux

import (
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

var armGuest = &guest{
	name: "ARM", machine: elf.EM_ARM, callNames: armCallNames,
	mapBase: 0x40000000, addressLimit: helperPage,
	// This calls sigreturn, and from its third word on rt_sigreturn.
	signalReturnCode: []uint32{codeSetCall | 119, codeCall, codeSetCall | 173, codeCall},
	minSignalStack:   2048,
	threadPointer:    lift.SlotThreadReadOnly, exclusiveClaim: lift.SlotExclusive, callNumber: lift.RegSlot(7),
	triples: []string{"arm-linux-gnueabihf", "arm-linux-gnueabi"}, compilerPrefix: "arm",
	loader: func(object *program.Object) string {
		if object.Arch.Convention().HardFloat {
			return "/lib/ld-linux-armhf.so.3"
		}
		return "/lib/ld-linux.so.3"
	},
}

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

func armArchitecture(name string) (architecture, error) {
	name = cmp.Or(name, "cortex-a15")
	if cpu, found := arm.LookupCPU(name); found && cpu.Features.Has(arm.Classic) {
		return architecture{armGuest, arm32.NewModel(lift.Model{Features: cpu.Features}), func(state ir.State, user *userMemory) abi {
			return &armABI{lift.CPU{State: state}, cpu.Features, user}
		}}, nil
	}
	var names []string
	for _, cpu := range arm.CPUs() {
		if cpu.Features.Has(arm.Classic) {
			names = append(names, cpu.Name)
		}
	}
	return architecture{}, fmt.Errorf("--cpu %s does not run Linux programs; choose one of %s", name, strings.Join(names, ", "))
}

// leaveTraces sets the registers that qemu-arm does not clear for a new program. Only broken ones notice.
func (abi *armABI) leaveTraces(object *program.Object, bias ir.Address, args []ir.Address) {
	abi.cpu.SetReg(1, uint32(args[0]))
	abi.cpu.SetReg(2, uint32(args[1]))
	if i := slices.IndexFunc(object.Segments, func(s objfile.Segment) bool { return s.Type == elf.PT_LOAD && s.Flags&elf.PF_W != 0 }); i >= 0 {
		abi.cpu.SetReg(10, uint32(object.Segments[i].Addr+bias))
	}
}
