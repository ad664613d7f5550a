package linux

import (
	"debug/elf"
	"fmt"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm64"
	"goldrun/internal/program"
)

var aarch64Guest = &guest{
	name: "AArch64", machine: elf.EM_AARCH64, callNames: aarch64CallNames,
	// All that the kernel places lies above 4 GiB, and nothing lies where such an address leads once it is cut to 32 bits.
	mapBase: 0x3_4000_0000, addressLimit: ir.I64.Space() - 16*pageSize,
	// Unwinders know a signal frame by these two: mov x8, #139 (rt_sigreturn), and svc 0.
	signalReturnCode: []uint32{0xd2801168, 0xd4000001},
	minSignalStack:   5120,
	threadPointer:    arm64.SlotThread, exclusiveClaim: arm64.SlotExclusive, callNumber: arm64.RegSlot(8),
	triples: []string{"aarch64-linux-gnu"}, compilerPrefix: "aarch64",
	loader: func(*program.Object) string { return "/lib/ld-linux-aarch64.so.1" },
}

type aarch64ABI struct {
	cpu  arm64.CPU
	user *userMemory
}

const aarch64CPU = "neoverse-n1"

func aarch64Architecture(name string) (architecture, error) {
	if name != "" && !strings.EqualFold(name, aarch64CPU) {
		return architecture{}, fmt.Errorf("--cpu %s: AArch64 programs run on one CPU, %s; leave the option out", name, aarch64CPU)
	}
	return architecture{aarch64Guest, arm64.NewModel(), func(state ir.State, user *userMemory) abi {
		return &aarch64ABI{arm64.CPU{State: state}, user}
	}}, nil
}

// aarch64Capabilities names the bits of AT_HWCAP from the lowest on, as /proc/cpuinfo does. A dash is one that the CPU lacks.
var aarch64Capabilities = strings.Fields("fp asimd - aes pmull sha1 sha2 crc32 atomics fphp asimdhp cpuid asimdrdm - - lrcpc dcpop - - - asimddp")

func (*aarch64ABI) capabilities() (bits uint32) {
	for bit, name := range aarch64Capabilities {
		if name != "-" {
			bits |= 1 << bit
		}
	}
	return bits
}

func (*aarch64ABI) platform() string    { return "aarch64" }
func (*aarch64ABI) machineName() string { return "aarch64" }

func (*aarch64ABI) cpuInfo() string {
	return "processor\t: 0\nBogoMIPS\t: 1000.00\nFeatures\t: " + strings.ReplaceAll(strings.Join(aarch64Capabilities, " "), " -", "") +
		"\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x4\nCPU part\t: 0xd0c\nCPU revision\t: 1\n\n"
}

func (*aarch64ABI) mapHelpers()                                           {}
func (*aarch64ABI) leaveTraces(*program.Object, ir.Address, []ir.Address) {}

func (abi *aarch64ABI) callNumber() uint32 { return uint32(abi.cpu.Reg(8)) }

func (abi *aarch64ABI) callsWrite(cause isa.Trap) bool {
	const write = 64
	return cause.(*arm64.Trap).Kind == arm64.TrapSupervisorCall && abi.callNumber() == write && abi.cpu.Get64(arm64.SlotExclusive) == 0
}

func (abi *aarch64ABI) trap(m *Machine, exit engine.Exit) {
	trap := exit.Trap.(*arm64.Trap)
	address := trap.Site.Address
	switch trap.Kind {
	case arm64.TrapSupervisorCall:
		abi.cpu.ClearExclusive()
		m.begin(trap, abi.callNumber())
	case arm64.TrapCounter:
		abi.cpu.SetReg(trap.Destination(), m.clock.read(clockMonotonic)/(second/arm64.CounterFrequency))
		m.engine.Finish(trap)
	case arm64.TrapMisaligned:
		m.delivery.fault(&memory.Fault{Address: ir.Address(exit.Value), Access: memory.Write, Cause: memory.Misaligned})
	case arm64.TrapBreakpoint:
		m.delivery.breakpoint(address)
	case arm64.TrapUnimplemented:
		m.ending.lacksInstruction(address, trap.Inst.Text(address))
	case arm64.TrapSVE:
		m.delivery.rejectInstruction(address, "one of SVE or SME, which goldrun's CPU does not have; build with -march=armv8.2-a, or add +nosve")
	default:
		m.delivery.rejectInstruction(address, describeRejected(uint32(m.engine.Memory.Peek(address, 4))))
	}
}

func describeRejected(word uint32) string {
	if in := arm64.Decode(word, arm64.AllFeatures); in.Row != nil && in.Row.Needs.Has(arm64.Later) {
		return fmt.Sprintf("`%s`, which is later than goldrun's ARMv8.2-A; build with -march=armv8.2-a", in.Mnemonic())
	}
	return fmt.Sprintf("%08x; if the program is built for a later CPU than ARMv8.2-A, build it with -march=armv8.2-a", word)
}
