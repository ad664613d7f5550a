// Package core is the contract between a bare-metal machine and the privileged half of its CPU:
// whatever the engine leaves to a machine, from status registers to exceptions.
//
// Time is counted in cycles: one for each instruction, plus those skipped while the CPU rested.
package core

import (
	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
)

// CyclesPerSecond is the nominal speed of every CPU, for the clocks that count in seconds.
const CyclesPerSecond = 25_000_000

// Never is the wait of a core that has no timer due.
const Never = 1 << 62

// Core is one profile's system level. It acts on the engine that it was made for.
type Core interface {
	// Status returns the live status, always at the same address.
	Status() *Status
	// Timing returns that of the machine, always at the same address.
	Timing() *machine.Timing
	// Reset does what the reset line does. Memory and time go on.
	Reset()
	// Service does all that is due between two instructions: timers, exception return and entry,
	// waking. It returns how many cycles can pass before it is needed again. Calling it more often
	// changes nothing.
	Service() (wait uint64)
	// Request says whether an instruction that traps is meant for a debugger.
	Request(isa.Trap) Request
	// Trap carries out an instruction, or takes the exception that it causes.
	Trap(trap isa.Trap, value uint32)
	// Fault takes the exception for a refused access.
	Fault(*memory.Fault)
	// Break deals with a break, if it comes from a hook of the core's own.
	Break(engine.Exit) bool
	// Interrupt raises an external interrupt, and reports whether the CPU has that line.
	Interrupt(line int) bool

	// SkipToTick moves time on to the timer's next interrupt, if one is to come.
	SkipToTick() bool
	// TickHandler returns the timer's handler, if the timer may yet interrupt the code that runs now.
	TickHandler() (address ir.Address, ok bool)
	// Trouble names the fault, or the exception without a handler of its own, that the CPU is
	// handling. It is empty if all is well.
	Trouble() string
	// Threading says whether the running code is a thread of an operating system.
	Threading() Threading

	// Save returns the core's state, which never changes afterwards.
	Save() State
	Load(State)
	// Matches compares all but the Status's counters. Timers are compared by what they read now.
	Matches(State) bool
	// Repeats is Matches without time: timers' values do not count.
	Repeats(State) bool
}

// Request is what an instruction asks of a debugger.
type Request uint8

// The requests.
const (
	NoRequest Request = iota
	Semihosting
	Breakpoint
)

// Threading is as much as a core can tell of the running code.
type Threading uint8

// The answers. Where threads have no stack pointer of their own, the first is PerhapsThread until it is left for another.
const (
	NoThread Threading = iota
	PerhapsThread
	InThread
)

// State is what Save returns, for a core of the same kind.
type State any

// Status is what a machine needs to know of a core. It is part of the core's State.
type Status struct {
	Condition Condition
	// Incident is the latest fault that did not arise from handling another.
	Incident Incident
	// Slept is the number of cycles in which no instruction ran.
	Slept uint64
	Counters
}

// Counters never go down, and have no effect on the guest.
type Counters struct {
	ClockReads uint64 // see machine.Machine
	Exceptions uint64 // taken, of any kind
	Ticks      uint64 // those of the timer among them
	Faults     uint64
}

// Condition says whether a core can run instructions.
type Condition uint8

// The conditions. From Halted on, only a reset or a restore changes them.
const (
	Running Condition = iota
	// Asleep: it waits for an interrupt or an event.
	Asleep
	// Halted: the Incident has no handler, or the CPU has locked up.
	Halted
	// Resetting: the firmware has asked for a reset.
	Resetting
	// Lacking: the Incident is something that the CPU can do and goldrun cannot.
	Lacking
)

// Incident is a fault, as it is told to the user.
type Incident struct {
	// PC is the instruction at fault.
	PC ir.Address
	// Caller is the call that led there, for a fetch that was refused. It is 0 if that is not known.
	Caller ir.Address
	// What completes a sentence about that instruction. Empty, the Access does.
	What   string
	Access memory.Fault
	// Signal is the Linux signal that is nearest in meaning, or 0 if there was no incident.
	Signal int
}

// The signals that incidents have.
const (
	SignalIllegal    = 4
	SignalTrap       = 5
	SignalAbort      = 6
	SignalBus        = 7
	SignalArithmetic = 8
	SignalSegment    = 11
)

// AccessIncident describes a refused access.
func AccessIncident(pc ir.Address, fault *memory.Fault) Incident {
	incident := Incident{PC: pc, Access: *fault, Signal: SignalSegment}
	if fault.Cause == memory.Misaligned {
		incident.Signal = SignalBus
	}
	return incident
}

// What incidents say on every core.
const (
	IsUndefined  = "is an undefined instruction"
	IsBreakpoint = "is a breakpoint"
	LacksFPU     = "uses the floating-point unit, which is switched off"
)

// Lack stops the core at something that the CPU can do and goldrun cannot.
func (s *Status) Lack(pc ir.Address, what string) {
	s.Condition, s.Incident = Lacking, Incident{PC: pc, What: what, Signal: SignalIllegal}
}
