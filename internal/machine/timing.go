package machine

import "goldrun/internal/ir"

// Timing lets whoever drives a machine follow and steer the guest's time. Snapshots do not hold it.
// The zero Timing leaves time alone.
type Timing struct {
	// Read, if set, returns what the guest gets in place of a clock's reading.
	Read func(Reading) uint64
	// Interrupted, if set, hears that the code at an address has been broken into: by an exception or a
	// signal, which can see its registers, or by another thread.
	Interrupted func(address ir.Address)
	// Ticked, if set, hears where firmware was when a timer interrupted it. Unlike Interrupted, it lets a busy
	// wait be skipped that takes other exceptions.
	Ticked func(address ir.Address)
	// Instant means that, as far as timers and time slices go, instructions take no time. It is set
	// before the first one, or never.
	Instant bool
}

// Reading is one look at a clock.
type Reading struct {
	Source
	Value uint64
}

// Source tells apart the readings that have nothing to do with each other.
type Source struct {
	// Clock is a number of the machine's own. Stack is the stack pointer, which stands for the callers.
	Clock, Stack ir.Address
}

// Give returns what the guest is to read from a clock.
func (t *Timing) Give(source Source, value uint64) uint64 {
	if t.Read == nil {
		return value
	}
	return t.Read(Reading{source, value})
}

// Interrupt tells of an interruption.
func (t *Timing) Interrupt(address ir.Address) {
	if t.Interrupted != nil {
		t.Interrupted(address)
	}
}

// Spent returns how much time a number of instructions have taken, for timers.
func (t *Timing) Spent(instructions uint64) uint64 {
	if t.Instant {
		return 0
	}
	return instructions
}
