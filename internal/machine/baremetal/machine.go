// Package baremetal runs firmware: one image on one CPU, in memory inferred from the image, with no
// model of any board. Output leaves by semihosting, the ITM or a register named as a UART.
//
// Firmware seldom exits, so the machine also decides when a run is over: see ends.go and rest.go.
// Those decisions follow from the guest's state and the instruction count alone.
package baremetal

import (
	"bytes"
	"errors"
	"fmt"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/machine/baremetal/memmap"
	"goldrun/internal/machine/baremetal/semihost"
	"goldrun/internal/program"
)

// Machine is a machine.Machine.
type Machine struct {
	state
	config *machine.Config
	object *program.Object
	chip   core.Chip
	layout *memmap.Map
	engine *engine.Engine
	core   core.Core
	status *core.Status
	host   *semihost.Host

	landmarks landmarks
	spinHook  engine.Hook
	lap       lapHook
	probeRTT  rttProbe
	unwinder  unwinder
	patience  struct{ atEnd, anywhere uint64 }
	laps      laps
	// told is as of the last exception that Timing has heard of.
	told core.Counters
	// encounters counts the breaks, the calls to the host, the input and the writes to peripherals.
	encounters uint64

	sink        machine.Sink
	interrupted bool // the sink has asked for a stop
	character   [1]byte
}

// state is the machine's own part of a snapshot. Whatever it points to never changes.
type state struct {
	end *machine.Stop
	progress
	rtt
	watchdog
}

// New returns a machine just out of reset. Every error means bad input, and is written for the user.
func New(config *machine.Config) (*Machine, error) {
	chip, err := chooseChip(config)
	if err != nil {
		return nil, err
	}
	e, err := engine.New(engine.Options{Backend: config.Backend, Model: chip.NewModel()})
	if err != nil {
		return nil, err
	}
	m := &Machine{config: config, object: config.Program, chip: chip, engine: e}
	m.unwinder = unwinder{m.object, e.Memory, map[*program.Function]*routine{}}
	if err := m.assemble(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return m, nil
}

func (m *Machine) assemble() (err error) {
	limits := m.config.Limits.OrDefault()
	if m.layout, err = memmap.Of(m.object, m.config.Images, m.chip); err != nil {
		return err
	}
	size := m.layout.Size()
	for _, region := range m.config.Regions {
		size += uint64(region.Size)
	}
	if size > limits.Memory {
		return fmt.Errorf("%s and the regions of --memory come to %d MiB, and the limit is %d MiB; raise --max-memory", m.object.Path, size>>20, limits.Memory>>20)
	}
	m.layout.Load(m.engine.Memory)
	m.addRegions()
	if entry := m.layout.Start.Entry &^ 1; m.engine.Memory.Check(entry, 2, memory.Execute) != nil {
		return fmt.Errorf("%s starts at %#x, where it has no code; link it with a vector table, or with ENTRY set to its start-up code", m.object.Path, entry)
	}

	if m.core, err = m.chip.NewCore(m.engine, m.config, m.layout.Start, func(text []byte) { m.emit(machine.Output{Data: text}) }); err != nil {
		return err
	}
	m.status = m.core.Status()
	m.addRegisters()
	m.host, err = semihost.New(semihost.World{Config: m.config, Memory: m.engine.Memory, Heap: m.layout.Heap, Clock: m.readClock, Emit: m.emit}, limits)
	if err != nil {
		return err
	}
	if err := m.findLandmarks(); err != nil {
		return err
	}
	m.watchForLoops()
	m.attachRTT()
	m.core.Reset()
	return nil
}

func (m *Machine) readClock() uint64 {
	m.status.ClockReads++
	return m.Timing().Give(machine.Source{Stack: m.engine.CPU.StackPointer()}, m.engine.Count()+m.status.Slept)
}

func (m *Machine) Timing() *machine.Timing { return m.core.Timing() }
func (m *Machine) SkipToTimer()            { m.core.SkipToTick() }

func (m *Machine) emit(output machine.Output) {
	m.noteOutput()
	m.consoleUsed = m.consoleUsed || output.Stream == machine.Stdout
	if m.sink != nil && !m.sink(output) {
		m.interrupted = true
		m.engine.Yield()
	}
}

// Interrupt raises an external interrupt, and reports whether the CPU has that line.
func (m *Machine) Interrupt(line int) bool { return m.core.Interrupt(line) }

func (m *Machine) Engine() *engine.Engine          { return m.engine }
func (m *Machine) SetSink(sink machine.Sink)       { m.sink = sink }
func (m *Machine) WrittenFiles() map[string][]byte { return m.host.WrittenFiles() }
func (m *Machine) ClockReads() uint64              { return m.status.ClockReads }
func (m *Machine) Mappings() []machine.Mapping     { return []machine.Mapping{{Object: m.object}} }
func (m *Machine) OnMappingsChange(func())         {}
func (m *Machine) Close() error                    { return m.engine.Close() }

// SetPatches changes the flash, and the copy in RAM of a variable that still has its first value.
func (m *Machine) SetPatches(patches []machine.Patch) {
	mem := m.engine.Memory
	for _, patch := range patches {
		if patch.Object != m.object {
			continue
		}
		source := m.layout.LoadAddress(patch.Address)
		first, current := make([]byte, len(patch.Data)), make([]byte, len(patch.Data))
		if mem.Inspect(source, first) == nil && mem.Inspect(patch.Address, current) == nil && bytes.Equal(first, current) {
			mem.Poke(patch.Address, patch.Data)
		}
		mem.Poke(source, patch.Data)
	}
}

type snapshot struct {
	state
	engine *engine.Snapshot
	core   core.State
	host   semihost.State
	// These are for Repeat.
	counters     core.Counters
	slept, moved uint64
}

func (s *snapshot) Engine() *engine.Snapshot { return s.engine }

func (m *Machine) Snapshot() machine.Snapshot {
	return &snapshot{m.state, m.engine.Snapshot(), m.core.Save(), m.host.Save(), m.status.Counters, m.status.Slept, m.host.Moved()}
}

func (m *Machine) Restore(saved machine.Snapshot) {
	s := saved.(*snapshot)
	m.state, m.interrupted = s.state, false
	m.engine.Restore(s.engine)
	m.core.Load(s.core)
	m.host.Load(&s.host)
	m.markReturn()
}

// Matches leaves out the watchdog, which decides only how soon an endless loop is noticed.
func (m *Machine) Matches(saved machine.Snapshot) bool {
	s := saved.(*snapshot)
	return m.progress == s.progress && m.matchesBesideCore(s) && m.core.Matches(s.core)
}

func (m *Machine) matchesBesideCore(s *snapshot) bool {
	return m.end == s.end && m.rtt == s.rtt && m.engine.Matches(s.engine) && m.host.Matches(&s.host)
}

// AskForLines implements machine.Machine. Firmware's C libraries write by lines or by characters anyway.
func (m *Machine) AskForLines() {}
