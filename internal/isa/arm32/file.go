package arm32

import (
	"debug/elf"
	"encoding/binary"
	"regexp"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32/arm"
)

// ForFile returns the architecture that an ELF file and the flags in its header promise.
func ForFile(file *elf.File, flags uint32) *Arch {
	attributes := readAttributes(file, flags)
	if match := armlinkCPU.FindSubmatch(isa.SectionData(file.Section(".comment"))); match != nil && !attributes.Present {
		attributes = attributesOfCPU(string(match[1]))
		attributes.HardFloat = attributes.FP != FPNone && match[2] != nil
	}
	return attributes.arch()
}

// armlinkCPU finds the CPU in the command line that Keil's linker records, in place of attributes.
var armlinkCPU = regexp.MustCompile(`(?i)--cpu=(Cortex-M\d+(?:\+|plus)?)(\.fp)?`)

// ForCPU returns the architecture of code for a model, of which nothing else is known.
func ForCPU(name string) *Arch { return attributesOfCPU(name).arch() }

func (a Attributes) arch() *Arch {
	arch := New(promisedFeatures(a), a.HardFloat)
	arch.Attributes = a
	return arch
}

// promisedFeatures returns what every CPU that runs a file must have. A patch uses no more, so that it
// runs on the user's board whatever model the campaign ran on.
func promisedFeatures(attributes Attributes) arm.Features {
	var features arm.Features
	switch arch := attributes.Arch; {
	case arch <= ArchV4T:
		features = arm.ARMv4T
	case arch == ArchV5T:
		features = arm.ARMv4T | arm.V5T
	case arch <= ArchV5TEJ:
		features = arm.ARMv5TE
	case arch <= ArchV6K:
		features = arm.ARMv6
	case arch == ArchV6M || arch == ArchV6SM || arch == ArchV8MBase:
		features = arm.ARMv6M
	case arch == ArchV7EM:
		features = arm.ARMv7EM
	case arch >= ArchV8MMain:
		features = arm.ARMv8M
	case attributes.Profile == ProfileM:
		features = arm.ARMv7M
	case attributes.Profile == ProfileR:
		features = arm.ARMv7R
	default:
		features = arm.ARMv7A
	}
	for feature, promised := range map[arm.Features]bool{
		arm.VFPv2:                       attributes.FP != FPNone,
		arm.Double:                      attributes.FP != FPNone && !attributes.SinglePrecision,
		arm.VFPv3:                       attributes.FP >= FPv3,
		arm.VFPv4 | arm.Half:            attributes.FP >= FPv4,
		arm.FPv5:                        attributes.FP >= FPv8,
		arm.NEON | arm.D32:              attributes.SIMD > 0,
		arm.DivideARM | arm.DivideThumb: attributes.Divide,
		arm.DSP:                         attributes.DSP,
	} {
		if promised {
			features |= feature
		}
	}
	return features
}

// attributesOfCPU returns what a compiler would record for a model, or nothing for an unknown one.
func attributesOfCPU(name string) Attributes {
	cpu, known := arm.LookupCPU(arm.PlainCPUName(name))
	if !known {
		return Attributes{}
	}
	has := cpu.Features.Has
	a := Attributes{Present: true, CPUName: cpu.Name, Arch: ArchV4T, SinglePrecision: has(arm.VFPv2) && !has(arm.Double)}
	for _, level := range []struct {
		arm.Features
		Version
	}{
		{arm.ARMv5TE, ArchV5TE}, {arm.ARMv6K, ArchV6K}, {arm.ARMv7A, ArchV7}, {arm.ARMv6M, ArchV6M}, {arm.ARMv8MBase, ArchV8MBase},
		{arm.ARMv7M, ArchV7}, {arm.ARMv7EM, ArchV7EM}, {arm.ARMv8M, ArchV8MMain},
	} {
		if has(level.Features) {
			a.Arch = level.Version
		}
	}
	switch {
	case has(arm.MProfile):
		a.Profile = ProfileM
	case strings.HasPrefix(cpu.Name, "cortex-r"):
		a.Profile = ProfileR
	case has(arm.V7):
		a.Profile = ProfileA
	}
	if has(arm.VFPv4) {
		a.FP = FPv4D16
	} else if has(arm.VFPv2) {
		a.FP = FPv2
	}
	return a
}

func (a *Arch) MayRunLinux() bool { return a.Attributes.Profile != ProfileM }

func (a *Arch) Entry(image []byte, at ir.Address) ir.Address {
	if a.Attributes.Profile != ProfileM || len(image) < 8 {
		return at
	}
	return ir.Address(binary.LittleEndian.Uint32(image[4:])) // the reset vector
}

func (*Arch) Mapping(symbol string) (mode ir.Mode, isCode bool) {
	return modeOf(symbol == "$t", 0), symbol == "$t" || symbol == "$a"
}

// CountTraps counts what looks like `svc 0` just after r7 was set, and like a semihosting call.
func (*Arch) CountTraps(code []byte) (linux, semihosting int) {
	const reach = 64 // bytes from the setting of r7 to the trap
	r7SetAt := -reach
	for at := 0; at+2 <= len(code); at += 2 {
		first := binary.LittleEndian.Uint16(code[at:])
		var second uint16
		if at+4 <= len(code) {
			second = binary.LittleEndian.Uint16(code[at+2:])
		}
		var word uint32
		if at%4 == 0 {
			word = uint32(second)<<16 | uint32(first)
		}
		switch {
		case word == 0xef123456, first == 0xdfab, first == 0xbeab:
			semihosting++
		case word == 0xef000000, first == 0xdf00:
			if at-r7SetAt < reach {
				linux++
			}
		case word&0xf000f000 == 0xe0007000, // ARM: anything into r7
			first&0xff00 == 0x2700, first&0xff00 == 0x4f00, first&0xff87 == 0x4607, // Thumb: movs, ldr, mov
			first&0xf800 == 0xf000 && second&0x8f00 == 0x0700: // Thumb-2: an immediate into r7
			r7SetAt = at
		}
	}
	return linux, semihosting
}
