// Package machine is the world around the CPU. This package is the contract; linux and baremetal
// keep it, and boot picks between them.
//
// Every machine is deterministic: what the guest sees depends only on the Config and on the host
// files that it reads, never on the host's clock or on where a run was paused, snapshotted or
// restored. Guest code never changes the host.
package machine

import (
	"debug/elf"
	"fmt"
	"time"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/program"
)

// Machine is one guest. It is for one goroutine at a time.
type Machine interface {
	// Engine returns the CPU and the live address space. It is the same for the machine's life, and
	// its Count covers all of the guest's threads and processes.
	Engine() *engine.Engine
	// Run goes on until the engine's Count reaches limit, or the guest stops. Work that finishes no
	// instruction (a storm of faults, a huge system call) must still end in bounded time.
	Run(limit uint64) Stop
	// SetSink says where output goes. Without a sink it is dropped. Snapshots do not hold it.
	SetSink(Sink)
	// AskForLines makes standard output look like a terminal to a C library, which then writes each line as it ends.
	// It must come before the first instruction.
	AskForLines()
	// WrittenFiles returns the contents of each file that the guest has made or changed and that
	// still exists, by the name that its Output has. The bytes must not be changed.
	WrittenFiles() map[string][]byte

	// Snapshot records everything. It is cheap, and can be taken whenever Run is not running.
	Snapshot() Snapshot
	// Restore takes a snapshot from any machine with the same Config.
	Restore(Snapshot)
	// Matches reports whether all state but the instruction count and ClockReads equals the
	// snapshot's. It may err towards no.
	Matches(Snapshot) bool
	// Repeat is for a machine that is back in the state of a snapshot, but for the time that has passed. It returns
	// how many more times, up to most, the same can happen before the machine might end the run, and counts those
	// against its own patience. The guest and the count stay as they are. It returns 0 for another state, and after
	// output or anything else that is metered. It may err towards that.
	Repeat(since Snapshot, most uint64) uint64
	// ClockReads counts the times that the instruction count has had an effect on the guest: a
	// clock or timer read, a timer started or fired, a thread pre-empted or made able to be.
	// A stretch of a run that leaves it unchanged would go the same way at any count.
	ClockReads() uint64
	// Timing returns the machine's own, always at the same address.
	Timing() *Timing
	// SkipToTimer lets time pass until the next timer or time slice is due, if one is to come.
	SkipToTimer()
	// Slept returns the time that has passed with no instruction run, apart from firmware's final rest.
	Slept() time.Duration
	// SetPatience says after how many silent ticks a rest that a tick might yet end is final: at the
	// firmware's evident end, and anywhere. At 0, as at first, that is as long as a user can be made to wait.
	// Snapshots do not hold it.
	SetPatience(atEnd, anywhere uint64)

	// Mappings returns the objects in the live address space.
	Mappings() []Mapping
	// OnMappingsChange registers the one function to call, before any further instruction, when an
	// object is loaded or the live address space becomes another. Restore does not call it.
	OnMappingsChange(func())
	// SetPatches changes objects' data where they are loaded: now in every address
	// space, and in later loads. The bytes become ordinary state, which Restore undoes.
	SetPatches([]Patch)

	Close() error
}

// Snapshot is a machine at one moment. It never changes, and goroutines can share it.
type Snapshot interface {
	Engine() *engine.Snapshot
}

// Mapping is an object in an address space. Machines with the same Config.Host share the Object.
type Mapping struct {
	Object *program.Object
	// Bias turns a link-time address into one in the address space.
	Bias ir.Address
}

// Locate returns the object that holds an address, and the link-time address there.
func Locate(mappings []Mapping, address ir.Address) (*program.Object, ir.Address, bool) {
	for _, mapping := range mappings {
		for _, segment := range mapping.Object.Segments {
			if segment.Type == elf.PT_LOAD && address-mapping.Bias-segment.Addr < segment.MemSize {
				return mapping.Object, address - mapping.Bias, true
			}
		}
	}
	return nil, 0, false
}

// Describe returns an address as "uart_put+0xc", or in hex where no symbol covers it.
func Describe(mappings []Mapping, address ir.Address) string {
	if object, linked, ok := Locate(mappings, address); ok {
		return object.Describe(linked)
	}
	return fmt.Sprintf("%#x", address)
}

// Patch is new bytes for a link-time address.
type Patch struct {
	Object  *program.Object
	Address ir.Address
	Data    []byte
}

// Sink takes output as it is produced. Returning false stops the run, with kind Interrupted, once
// the instruction that made the output is finished.
type Sink func(Output) bool

// Expecter is a Machine with a short way for standard output that holds no surprise.
type Expecter interface {
	// Expect holds until the next SetSink. The machine may then offer text to accepts, which must not look at the
	// machine. What that accepts does not reach the sink.
	Expect(accepts func(text []byte) bool)
}

// Output is bytes that leave the guest.
type Output struct {
	Stream Stream
	// File and Offset say where in which file, for that stream alone.
	File   string
	Offset int64
	// Data is good only during the call.
	Data []byte
	// Address is where Data lies in guest memory, or 0. It lets buffered output be traced to the
	// test case that made it.
	Address ir.Address
}

// Stream is where output goes.
type Stream uint8

// The streams. A semihosting console, a UART and ITM all write to Stdout.
const (
	Stdout Stream = iota
	Stderr
	File
)

// Stop is why Run returned.
type Stop struct {
	Kind StopKind
	// Status is the exit status: 8 bits on Linux, 32 on bare metal.
	Status uint32
	// Asked is set for an exit that is only the reaching of Config.StopAt.
	Asked bool
	// Signal is the Linux signal of a crash, or on bare metal the one that is nearest in meaning.
	// With a Message, it is also set when firmware exits or is Interrupted in a fault handler.
	Signal int
	// Message says what happened, where, and the way out, for every kind from Idle on and for some exits:
	// "uart_put+0xc reads 0x4000c018, which is not mapped; stub it with --mmio 0x4000c018=0x90".
	Message string
	// Trace says where firmware that ended badly was: a line for each function, inlined or not, from the
	// innermost to its last caller. In a loop it is one sample, so it is no part of a verdict.
	Trace   string
	Rest    Rest
	Checked Checked
	// Hook and Value are those of a Break.
	Hook  *engine.Hook
	Value uint64
}

// StopKind says why Run returned.
type StopKind uint8

// After the first three kinds the run can go on. The others are final, until a Restore.
const (
	// Limit: the instruction count has reached the limit.
	Limit StopKind = iota
	// Interrupted: the sink asked for it.
	Interrupted
	// Break: a hook that is not the machine's own asked for it.
	Break
	// Exited: by exit, by main returning or at the stop symbol.
	Exited
	// Idle: firmware rests at its evident end: the endless loop that its source ends with, and likewise
	// in each of its threads. Whether it has shown anything by then is for the caller to judge.
	Idle
	// Crashed: a fatal signal, a fault that nothing handles, or a rest in an error handler, a failed
	// assertion or a panic.
	Crashed
	// Deadlocked: every thread waits for ever, or firmware rests anywhere but at its evident end.
	Deadlocked
	// Exhausted: the guest went past one of the Limits that it cannot be told of by an error.
	Exhausted
	// Unsupported: goldrun lacks an instruction or a system call, or a plug-in has an error. This is never a kill.
	Unsupported
	// Failed: a plug-in has judged the run a failure.
	Failed
)

// Final reports whether the guest is done.
func (s Stop) Final() bool { return s.Kind >= Exited }

// EndedBadly reports whether the guest crashed, gave up, waits for ever or exited from a fault handler, rather
// than reaching an end of its own. A mere exit status other than 0 is an end of its own.
func (s Stop) EndedBadly() bool { return s.Kind > Idle || s.Kind == Exited && s.Signal != 0 }

// Orders of the hooks that share an engine.
const (
	OrderCheckpoint = 10 + 10*iota
	OrderDebugger
	OrderCoverage
	OrderCaseMarker
	OrderHarness
	OrderMachine // the machine's own, up to OrderMachine+9
	OrderTripwire
	OrderMutant
)

// Scratch slots of those who share an engine.
const (
	// SlotCase is the number of the test case under way, from 1. Whoever marks cases counts it up.
	SlotCase ir.Slot = ir.CPUSlots + iota
	// SlotSpanStart and SlotSpanSize hold the span of code that a protection unit lets run.
	SlotSpanStart
	SlotSpanSize
	// SlotConcluded is set once a test framework has come to its summary.
	SlotConcluded
	// SlotInMain is set once start-up code is done.
	SlotInMain
	// FirstMutantSlot starts those in which a mutant keeps count.
	FirstMutantSlot
	// FirstMarkerSlot starts a copy of the CPU's, for a machine that waits for them to come round.
	FirstMarkerSlot = FirstMutantSlot + 1<<11
	// FirstCampaignSlot starts those of whoever drives the machine.
	FirstCampaignSlot = FirstMarkerSlot + ir.CPUSlots
)
