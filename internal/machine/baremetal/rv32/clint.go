package rv32

import (
	"goldrun/internal/ir"
	"goldrun/internal/machine/baremetal/core"
)

// The registers of the core-local interruptor.
const (
	clintBase, clintSize = 0x02000000, 0x10000

	regMSIP     = clintBase
	regMTimeCmp = clintBase + 0x4000
	regMTime    = clintBase + 0xbff8
)

// The paces of mtime, in half cycles for each count: 10 MHz, and the 32,768 Hz of a watch crystal.
const (
	fastPace = 2 * core.CyclesPerSecond / 10_000_000
	slowPace = 2 * core.CyclesPerSecond / 32_768
)

// timer is the CLINT's state. mtime follows from the time.
type timer struct {
	msip     bool
	mtimecmp uint64
	// mtime was base at the time since.
	base, since, pace uint64
	// due is mip.MTIP, as of the last syncTimer.
	due bool
	// served is mtimecmp at the timer's last interrupt.
	served    uint64
	knowsPace bool
}

func (c *Core) mtime() uint64 { return c.base + 2*(c.Now()-c.since)/c.pace }

func (c *Core) setTime(mtime uint64) { c.base, c.since = mtime, c.Now() }

func (c *Core) syncTimer() {
	if !c.due && c.mtime() >= c.mtimecmp {
		c.due = true
		c.status.ClockReads++
	}
}

// untilDue is for after syncTimer.
func (c *Core) untilDue() uint64 {
	const tooFar = 1 << 44 // counts: firmware stops the timer with a huge mtimecmp
	if c.due || c.mtimecmp-c.mtime() >= tooFar {
		return core.Never
	}
	return ((c.mtimecmp-c.base)*c.pace+1)/2 - (c.Now() - c.since)
}

// judgePace is for when the timer's handler returns. No file says how fast mtime counts, but firmware
// whose first period would leave it no time to run has a slow clock.
func (c *Core) judgePace() {
	const shortestPeriod = 500 // counts, which at the fast pace is 20,000 ticks a second
	if period := c.mtimecmp - c.served; !c.knowsPace && period > 0 && period < shortestPeriod {
		c.setTime(c.mtime())
		c.pace = slowPace
	}
	c.knowsPace, c.served = true, 0
}

func (c *Core) untilTick() uint64 {
	if c.syncTimer(); c.mie&(1<<timerInterrupt) == 0 {
		return core.Never
	}
	return c.untilDue()
}

func (c *Core) SkipToTick() bool { return c.Skip(c.untilTick()) }

func (c *Core) TickHandler() (ir.Address, bool) {
	handler, _ := c.handler(isInterrupt | timerInterrupt)
	return handler, c.untilTick() != core.Never
}

type clint struct{ *Core }

func (c clint) read(address ir.Address) uint32 {
	switch high := address&4 != 0; {
	case address == regMSIP:
		return bitIf(c.msip, 1)
	case address&^4 == regMTimeCmp:
		return half(c.mtimecmp, high)
	case address&^4 == regMTime:
		return c.Give(address, half(c.mtime(), high))
	}
	return 0
}

func (c clint) write(address ir.Address, value uint32) {
	switch high := address&4 != 0; {
	case address == regMSIP:
		c.msip = value&1 != 0
		return
	case address&^4 == regMTimeCmp:
		c.mtimecmp = withHalf(c.mtimecmp, high, value)
	case address&^4 == regMTime:
		c.setTime(withHalf(c.mtime(), high, value))
	}
	c.due = c.mtime() >= c.mtimecmp
	c.status.ClockReads++
}
