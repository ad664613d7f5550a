package linux

import (
	"debug/elf"
	"fmt"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm64"
	"goldrun/internal/machine"
	"goldrun/internal/program"
)

// guest is the facts in which Linux differs from one architecture to the next.
type guest struct {
	name    string // as a message gives it
	machine elf.Machine
	// callNames lists the system calls by number. A dash is a number without a call.
	callNames []string
	// mapBase is where the search for room starts, and addressLimit where a program's addresses end.
	mapBase, addressLimit ir.Address
	// signalReturnCode is what handlers return to if the program supplies nothing.
	signalReturnCode []uint32
	minSignalStack   long
	// threadPointer holds a thread's own pointer, and exclusiveClaim its claim on memory, which a switch of threads ends.
	threadPointer, exclusiveClaim ir.Slot
	// callNumber holds the number of a system call.
	callNumber ir.Slot
	// triples name the cross toolchains, whose compilers' names all start with compilerPrefix.
	triples        []string
	compilerPrefix string
	// loader returns the dynamic loader that goes with a static program.
	loader func(*program.Object) string
}

func (g *guest) callName(number uint32) string {
	if number < uint32(len(g.callNames)) {
		return g.callNames[number]
	}
	return fmt.Sprintf("system call %#x", number)
}

// abi is what the kernel does in another way for each architecture. Each has files that start with its name.
type abi interface {
	// adaptCalls changes the calls that all architectures have into this one's own.
	adaptCalls(m *Machine, byName map[string]handler)
	callBeyondTable(m *Machine, number uint32, args arguments) result
	// callsWrite reports whether a trap is the system call write.
	callsWrite(isa.Trap) bool
	trap(m *Machine, exit engine.Exit)

	// mapHelpers maps what every address space has, and leaveTraces sets a new program's other registers.
	mapHelpers()
	leaveTraces(object *program.Object, bias ir.Address, args []ir.Address)
	capabilities() uint32
	platform() string
	machineName() string
	cpuInfo() string
	// statusWords lays out a struct stat.
	statusWords(status) []uint32

	// pushFrame saves the CPU below sp and enters a handler, which returns to the kernel's code at
	// returnTo unless it has its own. It reports whether there was room.
	pushFrame(sp, returnTo ir.Address, a action, info signalInfo, saved signalContext) bool
	// popFrame loads the CPU from the context that lies some bytes above SP, unless that is damaged.
	popFrame(above long) (saved signalContext, ok bool)
}

// architecture is a guest with one of its CPUs. newABI ties it to a machine.
type architecture struct {
	*guest
	model  isa.Model
	newABI func(ir.State, *userMemory) abi
}

// architectureOf is the one place that picks a guest.
func architectureOf(config *machine.Config) (architecture, error) {
	switch config.Program.Arch.(type) {
	case *arm32.Arch:
		return armArchitecture(config.CPU)
	case *arm64.Arch:
		return aarch64Architecture(config.CPU)
	}
	return architecture{}, fmt.Errorf("%s is a Linux program, which goldrun runs only for ARM and AArch64; link its tests as firmware, as with --specs=picolibc.specs",
		config.Program.Path)
}
