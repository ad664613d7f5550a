package machine

import (
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine/device"
	"goldrun/internal/machine/files"
	"goldrun/internal/program"
)

// Config is a program and one way to run it. Machines do not change it.
type Config struct {
	Program *program.Object
	// Host is the guest's read-only view of the host's files.
	Host *files.Host
	// Args starts with the program's own name.
	Args  []string
	Env   []string // NAME=VALUE; the host's environment is never passed on
	Stdin []byte
	// LateStdin, if set, stands for Stdin when that is costly to get. It returns the same each time.
	LateStdin func() []byte
	// Files makes host files appear under other names: guest path to host path.
	Files map[string]string
	// Sysroot is tried first for absolute paths. Empty, a cross toolchain's is found if one is needed.
	Sysroot string
	// CPU names the model. Empty, it follows from the program.
	CPU     string
	Backend engine.Backend
	Limits  Limits

	// UARTs are addresses of registers whose writes are output, on bare metal.
	UARTs []ir.Address
	// Stubs are registers that read as a value and ignore writes, on bare metal.
	Stubs []Stub
	// Regions are memory beyond what is inferred, on bare metal.
	Regions []Region
	// Images are in memory beside the program, on bare metal: a bootloader, or a ROM.
	Images []*program.Object
	// Core is how a Cortex-M was built into its chip.
	Core CoreOptions
	// CoreChooser, if set, makes the choices that Core leaves open.
	CoreChooser CoreChooser
	// Device describes the registers that none of those cover, on bare metal. Without it there are none.
	Device device.Connect
	// StopAt are symbols that end the run with status 0 when they are reached.
	StopAt []string
}

// Input returns the guest's standard input. Machines call it only once the guest reads.
func (c *Config) Input() []byte {
	if c.LateStdin != nil {
		return c.LateStdin()
	}
	return c.Stdin
}

// Stub is a register with a fixed value.
type Stub struct {
	Address ir.Address
	Value   uint32
}

// Region is a range of RAM.
type Region struct{ Address, Size ir.Address }
