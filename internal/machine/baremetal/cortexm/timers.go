package cortexm

import (
	"goldrun/internal/ir"
	"goldrun/internal/machine/baremetal/core"
)

// timers are SysTick and the DWT's cycle counter. They are brought up to date only when needed.
type timers struct {
	synced                             uint64 // the time at which the values below held
	tickControl, tickReload, tickValue uint32
	dwtControl, cycleCount             uint32
}

const (
	regSysTickControl     = 0xe000e010
	regSysTickReload      = 0xe000e014
	regSysTickValue       = 0xe000e018
	regSysTickCalibration = 0xe000e01c
	regDWTControl         = 0xe0001000
	regCycleCount         = 0xe0001004

	tickEnable    = 1 << 0
	tickInterrupt = 1 << 1
	tickSource    = 1 << 2 // both sources run at the CPU's speed
	tickWrapped   = 1 << 16
	tickRange     = 0xffffff

	dwtCountCycles = 1 << 0
	dwtWritable    = 0x007f1fff
)

func (c *Core) syncTimers() {
	elapsed := c.Now() - c.synced
	if elapsed == 0 {
		return
	}
	c.synced += elapsed
	if c.dwtControl&dwtCountCycles != 0 {
		c.cycleCount += uint32(elapsed)
	}
	if c.tickControl&tickEnable == 0 {
		return
	}
	if elapsed >= c.untilWrap() {
		if c.tickArmed() {
			c.setPending(sysTick)
			c.status.ClockReads++
		}
		c.tickControl |= tickWrapped
	}
	if value := uint64(c.tickValue); elapsed <= value {
		c.tickValue -= uint32(elapsed)
	} else {
		c.tickValue = c.tickReload - uint32((elapsed-value-1)%(uint64(c.tickReload)+1))
	}
}

// untilWrap returns when the running counter next goes from 1 to 0. From 0 it first reloads.
func (c *Core) untilWrap() uint64 {
	switch {
	case c.tickValue != 0:
		return uint64(c.tickValue)
	case c.tickReload != 0:
		return uint64(c.tickReload) + 1
	}
	return core.Never
}

// tickArmed reports whether the next wrap, if any, makes SysTick pending.
func (c *Core) tickArmed() bool {
	return c.tickControl&(tickEnable|tickInterrupt) == tickEnable|tickInterrupt && !c.pending.has(sysTick)
}

func (c *Core) untilTick() uint64 {
	if !c.tickArmed() {
		return core.Never
	}
	return c.untilWrap()
}

func (c *Core) SkipToTick() bool {
	c.syncTimers()
	return c.Skip(c.untilTick())
}

func (c *Core) TickHandler() (ir.Address, bool) {
	c.syncTimers()
	return c.vector(sysTick), c.untilTick() != core.Never && c.group(c.priority(sysTick)) < c.activePriority()
}

func (c *Core) readTimer(address ir.Address) uint32 {
	switch address {
	case regSysTickControl:
		wrapped := c.tickControl & tickWrapped
		c.tickControl &^= tickWrapped
		return c.tickControl | c.Give(address, wrapped)
	case regSysTickReload:
		return c.tickReload
	case regSysTickValue:
		return c.Give(address, c.tickValue)
	case regSysTickCalibration:
		return core.CyclesPerSecond/100 - 1
	case regDWTControl:
		return c.dwtControl
	case regCycleCount:
		return c.Give(address, c.cycleCount)
	}
	return 0
}

func (c *Core) writeTimer(address ir.Address, value, mask uint32) {
	switch address {
	case regSysTickControl:
		merge(&c.tickControl, value, mask&(tickEnable|tickInterrupt|tickSource))
	case regSysTickReload:
		merge(&c.tickReload, value, mask&tickRange)
	case regSysTickValue:
		c.tickValue = 0
		c.tickControl &^= tickWrapped
	case regDWTControl:
		merge(&c.dwtControl, value, bitIf(c.model.mainline(), mask&dwtWritable))
	case regCycleCount:
		merge(&c.cycleCount, value, bitIf(c.model.mainline(), mask))
	}
	c.status.ClockReads++
}
