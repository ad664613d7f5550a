package core

import (
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// Clock is the part of every core that keeps time.
type Clock struct {
	engine *engine.Engine
	status *Status
	timing machine.Timing
}

// NewClock returns that of a core whose state has the status.
func NewClock(e *engine.Engine, status *Status) Clock { return Clock{engine: e, status: status} }

func (c *Clock) Status() *Status         { return c.status }
func (c *Clock) Timing() *machine.Timing { return &c.timing }

// Now returns the cycles that have passed.
func (c *Clock) Now() uint64 { return c.timing.Spent(c.engine.Count()) + c.status.Slept }

// Skip lets cycles pass, unless the wait is Never.
func (c *Clock) Skip(wait uint64) bool {
	if wait != Never {
		c.status.Slept += wait
	}
	return wait != Never
}

// Give hands the guest a word of a timer.
func (c *Clock) Give(register ir.Address, value uint32) uint32 {
	const cyclesPerLook = 16 // on an instant CPU, so that polling a timer still comes to an end
	if c.status.ClockReads++; c.timing.Instant {
		c.status.Slept += cyclesPerLook
		c.engine.Yield() // a tick may have become due
	}
	source := machine.Source{Clock: register, Stack: ir.Address(c.engine.CPU.State[c.engine.CPU.Stack])}
	return uint32(c.timing.Give(source, uint64(value)))
}
