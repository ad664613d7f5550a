// Package linux is a small deterministic kernel for ARM EABI and AArch64 programs.
//
// Invariants:
//   - One thread runs at a time, in the engine. Other threads are saved registers, and other address
//     spaces are memory snapshots.
//   - The kernel acts only at a trap, a fault or a count that its own state names, and has settled
//     before Run returns. So nothing depends on where a run is paused.
//   - Whatever can be large (files, descriptors, pipes, regions) is immutable and replaced when it
//     changes. A snapshot copies one small record for each thread, process and address space.
//   - Any argument gets an error or a result. The kernel's own work is metered, as it takes the guest
//     no time.
//
// parts.go lists the kernel's parts. System calls are written once, over what abi.go says of an architecture.
//
// The layout of memory, the hardware capabilities and the checks on buffers are those that programs
// meet under qemu-arm, as far as can be, so that broken programs break in the same way.
package linux

import (
	"errors"
	"fmt"
	"time"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// New loads a program. Every error means bad input, and is written for the user.
func New(config *machine.Config) (*Machine, error) {
	if len(config.UARTs)+len(config.Stubs)+len(config.Regions) > 0 {
		return nil, fmt.Errorf("%s is a Linux program, and --uart, --mmio and --memory are for firmware; leave them out", config.Program.Path)
	}
	if len(config.Images) > 0 || config.Core != (machine.CoreOptions{}) {
		return nil, fmt.Errorf("%s is a Linux program, and --image, --priority-bits and --mpu-regions are for firmware; leave them out", config.Program.Path)
	}
	arch, err := architectureOf(config)
	if err != nil {
		return nil, err
	}
	e, err := engine.New(engine.Options{Model: arch.model, Backend: config.Backend})
	if err != nil {
		return nil, err
	}
	m := &Machine{config: config, engine: e, cpu: e.CPU, guest: arch.guest}
	if err = m.assemble(arch); err == nil {
		err = m.start()
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

// start makes the first process.
func (m *Machine) start() error {
	m.tasks.lastID = firstID
	m.tasks.process = &process{processCore: processCore{
		id: firstID, parent: firstID - 1, group: firstID - 1, session: firstID - 1, umask: 0o022, workDir: m.fs.WorkDir(),
	}}
	m.tasks.thread = &thread{threadCore: threadCore{id: firstID, process: firstID}}
	m.tasks.processes, m.tasks.threads = []*process{m.tasks.process}, []*thread{m.tasks.thread}
	m.fs.Hold(m.tasks.process.workDir)
	m.descriptors.install(0, openFile{kind: fileInput, flags: openReadOnly}, false)
	m.descriptors.install(1, openFile{kind: fileOutput, flags: openWriteOnly, stream: machine.Stdout}, false)
	m.descriptors.install(2, openFile{kind: fileOutput, flags: openWriteOnly, stream: machine.Stderr}, false)

	object, args := m.config.Program, m.config.Args
	if len(args) == 0 {
		args = []string{object.Path}
	}
	if err := checkSanitizers(object, m.cpu.Word); err != nil {
		return err
	}
	launch := &launch{main: image{m.fs.Program(), object}, path: args[0], args: args, env: withoutLeakCheck(m.config.Env, object)}
	if refused := m.loader.prepare(launch); refused != nil {
		return fmt.Errorf("%s %s", object.Path, refused.why)
	}
	m.loader.load(launch)
	m.checkEffort()
	m.spaces.changed = false
	return m.hookStopSymbols()
}

// hookStopSymbols makes the engine break at each of Config.StopAt.
func (m *Machine) hookStopSymbols() error {
	object, addresses := m.config.Program, map[ir.Address]bool{}
	for _, name := range m.config.StopAt {
		symbols := object.SymbolsNamed(name)
		if len(symbols) == 0 {
			return fmt.Errorf("--stop-at %s: %s has no such symbol; `nm` lists those that it has", name, object.Path)
		}
		for _, symbol := range symbols {
			addresses[symbol.Addr+m.spaces.live.mappings[0].Bias] = true
		}
	}
	if len(addresses) > 0 {
		m.stopHook = &engine.Hook{Order: machine.OrderMachine, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
			if addresses[in.Address] {
				t.Break(ir.None)
			}
		}}
		m.engine.AddHook(m.stopHook)
	}
	return nil
}

// Engine implements machine.Machine.
func (m *Machine) Engine() *engine.Engine { return m.engine }

// SetSink implements machine.Machine.
func (m *Machine) SetSink(sink machine.Sink) { m.output.sink, m.express.accepts = sink, nil }

// WrittenFiles implements machine.Machine.
func (m *Machine) WrittenFiles() map[string][]byte { return m.fs.Written() }

// ClockReads implements machine.Machine.
func (m *Machine) ClockReads() uint64 { return m.clock.reads }

// Mappings implements machine.Machine. The process's program comes first.
func (m *Machine) Mappings() []machine.Mapping { return m.spaces.live.mappings }

// OnMappingsChange implements machine.Machine.
func (m *Machine) OnMappingsChange(notify func()) { m.onMappings = notify }

// Close implements machine.Machine.
func (m *Machine) Close() error { return m.engine.Close() }

// Slept implements machine.Machine.
func (m *Machine) Slept() time.Duration { return time.Duration(m.clock.skipped) }

// SetPatience implements machine.Machine. The kernel knows what each thread waits for, and needs none.
func (m *Machine) SetPatience(_, _ uint64) {}

// AskForLines implements machine.Machine.
func (m *Machine) AskForLines() {
	output, _ := m.descriptors.file(1)
	output.isTerminal = true
	m.descriptors.open.Set(output.id, output)
}

// Timing implements machine.Machine.
func (m *Machine) Timing() *machine.Timing { return &m.clock.timing }

// SkipToTimer implements machine.Machine.
func (m *Machine) SkipToTimer() {
	if next := min(m.timers.nextAlarm(false), m.tasks.sliceEnd.orNever()); next != never {
		m.clock.skipped += m.clock.until(next)
	}
}

// SetPatches implements machine.Machine.
func (m *Machine) SetPatches(patches []machine.Patch) { m.spaces.setPatches(patches) }
