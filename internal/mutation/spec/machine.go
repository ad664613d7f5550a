package spec

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
	"goldrun/internal/number"
	"goldrun/internal/option"
	"goldrun/internal/program"
)

// maxStdin is the most standard input that a guest can be given.
const maxStdin = 1 << 30

// Machine shapes the machine. Addresses and the like are as they were typed, until Config reads them.
type Machine struct {
	Stdin, Sysroot, CPU, Engine string
	Env, Files, StopAt          []string
	UARTs, Stubs, Regions       []string
	Images, DebugFiles          []string
	PriorityBits, MPURegions    string
	// MaxInstructions is 0 for no limit.
	MaxInstructions         option.Count
	MaxMemory, MaxFileBytes option.Size
	MaxOpenFiles, MaxTasks  int
}

func (m *Machine) options() option.List {
	return option.List{
		{Name: "stdin", Field: &m.Stdin, Traits: option.Path, Usage: "give the program `FILE` as its standard input; - is goldrun's own"},
		{Name: "sysroot", Field: &m.Sysroot, Traits: option.Path, Usage: "look in `DIR` first for absolute paths, such as shared libraries (default: a cross toolchain's)"},
		{Name: "env", Field: &m.Env, Usage: "set `NAME=VALUE` in the program's otherwise empty environment; NAME alone copies yours (repeatable)"},
		{Name: "file", Field: &m.Files, Traits: option.PathPair, Usage: "make a file or folder appear under another name, as `GUEST=HOST` (repeatable)"},
		{Name: "cpu", Field: &m.CPU, Usage: "run on this `MODEL`, such as cortex-m4, arm926 or rv32imac (default: from the program)"},
		{Name: "uart", Field: &m.UARTs, Usage: "firmware: treat writes to `ADDRESS` as output (repeatable)"},
		{Name: "mmio", Field: &m.Stubs, Usage: "firmware: stub a register, as `ADDRESS=VALUE`; it reads as VALUE and ignores writes (repeatable)"},
		{Name: "memory", Field: &m.Regions, Usage: "firmware: add RAM, as `ADDRESS:SIZE`, such as 0x60000000:8M (repeatable)"},
		{Name: "image", Field: &m.Images, Traits: option.Path, Usage: "firmware: also load `FILE[@ADDRESS]`, such as a bootloader or a ROM; a raw binary needs the address (repeatable)"},
		{Name: "debug-file", Field: &m.DebugFiles, Traits: option.Path, Usage: "take symbols and source lines from a separate `FILE`, such as the ELF file of a flash image (repeatable)"},
		{Name: "priority-bits", Field: &m.PriorityBits, Usage: "firmware: the Cortex-M has `N` bits of interrupt priority (default: as the firmware asserts)"},
		{Name: "mpu-regions", Field: &m.MPURegions, Usage: "firmware: the Cortex-M's MPU has `N` regions; 0 is no MPU (default: as the firmware asserts)"},
		{Name: "stop-at", Field: &m.StopAt, Usage: "end the run with status 0 when it reaches `SYMBOL`, or in firmware a FILE:LINE or an address (repeatable)"},
		{Name: "engine", Field: &m.Engine, Traits: option.Transient, Usage: "run by `jit|interp` (default: jit where the host has it)"},
		{Name: "max-instructions", Field: &m.MaxInstructions, Usage: "give up after `N` instructions, such as 5e9; 0 is no limit"},
		{Name: "max-memory", Field: &m.MaxMemory, Usage: "let the program map at most `SIZE` of memory, over all its processes"},
		{Name: "max-file-bytes", Field: &m.MaxFileBytes, Usage: "let the program write at most `SIZE` to files"},
		{Name: "max-open-files", Field: &m.MaxOpenFiles, Usage: "let each process open at most `N` files"},
		{Name: "max-tasks", Field: &m.MaxTasks, Usage: "let the program have at most `N` threads and processes"},
	}
}

// InstructionLimit returns --max-instructions as a limit for Machine.Run.
func (m *Machine) InstructionLimit() uint64 {
	if m.MaxInstructions == 0 {
		return math.MaxUint64
	}
	return uint64(m.MaxInstructions)
}

// Config opens a program and says how to run it. stdin is read only for "--stdin -".
func (m *Machine) Config(host *files.Host, path string, args []string, stdin io.Reader) (*machine.Config, error) {
	object, err := host.Image(path, m.DebugFiles, m.CPU)
	if err != nil {
		return nil, err
	}
	config := &machine.Config{
		Program: object, Host: host, Args: append([]string{path}, args...),
		Sysroot: m.Sysroot, CPU: m.CPU, Backend: engine.Backend(m.Engine), StopAt: m.StopAt,
	}
	for _, step := range []func(*machine.Config) error{m.setLimits, m.setEnvironment, m.setFiles, m.setPeripherals, m.setImages, m.setCore} {
		if err := step(config); err != nil {
			return nil, err
		}
	}
	config.Stdin, err = ReadInput(m.Stdin, stdin)
	return config, err
}

func (m *Machine) setLimits(config *machine.Config) error {
	const mostOpenFiles, mostTasks = 1 << 16, 1 << 12
	switch {
	case m.MaxOpenFiles < 4 || m.MaxOpenFiles > mostOpenFiles:
		return fmt.Errorf("--max-open-files %d is out of range; give 4 to %d", m.MaxOpenFiles, mostOpenFiles)
	case m.MaxTasks < 1 || m.MaxTasks > mostTasks:
		return fmt.Errorf("--max-tasks %d is out of range; give 1 to %d", m.MaxTasks, mostTasks)
	}
	config.Limits = machine.Limits{Memory: uint64(m.MaxMemory), FileBytes: uint64(m.MaxFileBytes), OpenFiles: m.MaxOpenFiles, Tasks: m.MaxTasks}
	return nil
}

func (m *Machine) setEnvironment(config *machine.Config) error {
	places := map[string]int{}
	for _, setting := range m.Env {
		name, value, given := strings.Cut(setting, "=")
		if !given {
			value, given = os.LookupEnv(name)
		}
		if name == "" || !given {
			return fmt.Errorf("--env %q has no value, here or in your environment; write NAME=VALUE", setting)
		}
		if place, repeated := places[name]; repeated {
			config.Env[place] = name + "=" + value
		} else {
			places[name], config.Env = len(config.Env), append(config.Env, name+"="+value)
		}
	}
	return nil
}

// Secrets returns the values that --env copies from the host.
func (m *Machine) Secrets() (values []string) {
	for _, setting := range m.Env {
		if !strings.Contains(setting, "=") && os.Getenv(setting) != "" {
			values = append(values, os.Getenv(setting))
		}
	}
	return values
}

func (m *Machine) setFiles(config *machine.Config) error {
	for _, pair := range m.Files {
		guest, host, _ := strings.Cut(pair, "=")
		if guest == "" || host == "" {
			return fmt.Errorf("--file %q needs two paths; write GUEST=HOST, such as /etc/app.conf=test.conf", pair)
		}
		if config.Files == nil {
			config.Files = map[string]string{}
		}
		config.Files[guest] = host
	}
	return nil
}

func (m *Machine) setPeripherals(config *machine.Config) error {
	for _, text := range m.UARTs {
		address, err := number.Address(text)
		if err != nil {
			return fmt.Errorf("--uart %q is not an address; write it like 0x40004000", text)
		}
		config.UARTs = append(config.UARTs, ir.Address(address))
	}
	for _, text := range m.Stubs {
		left, right, _ := strings.Cut(text, "=")
		address, addressErr := number.Address(left)
		value, valueErr := number.Word(right)
		if addressErr != nil || valueErr != nil {
			return fmt.Errorf("--mmio %q is not ADDRESS=VALUE with two 32-bit numbers; write it like 0x4000c018=0x90", text)
		}
		config.Stubs = append(config.Stubs, machine.Stub{Address: ir.Address(address), Value: value})
	}
	for _, text := range m.Regions {
		region, ok := parseRegion(text)
		if !ok {
			return fmt.Errorf("--memory %q is not ADDRESS:SIZE within 4 GiB; write it like 0x60000000:8M", text)
		}
		config.Regions = append(config.Regions, region)
	}
	return nil
}

func (m *Machine) setImages(config *machine.Config) error {
	for _, name := range m.Images {
		image, err := program.OpenImage(name, nil, config.Program.Arch)
		if err != nil {
			return fmt.Errorf("--image: %w", err)
		}
		if !image.BareMetal {
			return fmt.Errorf("--image: %s is a Linux program; give firmware", name)
		}
		config.Images = append(config.Images, image)
	}
	return nil
}

func (m *Machine) setCore(config *machine.Config) error {
	if m.PriorityBits != "" {
		bits, err := number.Word(m.PriorityBits)
		if err != nil || bits < 2 || bits > 8 {
			return fmt.Errorf("--priority-bits %q is not from 2 to 8; give the chip's __NVIC_PRIO_BITS", m.PriorityBits)
		}
		config.Core.PriorityBits = int(bits)
	}
	if m.MPURegions != "" {
		regions, err := number.Word(m.MPURegions)
		if err != nil || regions > 16 || regions%4 != 0 {
			return fmt.Errorf("--mpu-regions %q is not a number that a Cortex-M can have; give 0, 4, 8, 12 or 16", m.MPURegions)
		}
		config.Core.MPURegions = cmp.Or(int(regions), machine.NoMPU)
	}
	return nil
}

// parseRegion reads ADDRESS:SIZE.
func parseRegion(text string) (machine.Region, bool) {
	left, right, _ := strings.Cut(strings.NewReplacer("=", ":", "+", ":", ",", ":").Replace(text), ":")
	address, addressErr := number.Address(left)
	size, sizeErr := number.Size(right)
	fits := size > 0 && size <= math.MaxUint32 && uint64(address)+size <= 1<<32
	return machine.Region{Address: ir.Address(address), Size: ir.Address(size)}, addressErr == nil && sizeErr == nil && fits
}

var errLongStdin = fmt.Errorf("the standard input has more than the limit of %d GiB; let the program open the file itself", maxStdin>>30)

// ReadInput reads the file of --stdin.
func ReadInput(path string, stdin io.Reader) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("--stdin: %w", err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > maxStdin {
			return nil, errLongStdin
		}
		stdin = file
	}
	data, err := io.ReadAll(io.LimitReader(stdin, maxStdin+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("--stdin: %w", err)
	case len(data) > maxStdin:
		return nil, errLongStdin
	}
	return data, nil
}
