package campaign

import (
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// The scratch slots that a campaign's instrumentation uses.
const (
	// slotArmed is the number, from 1, of the anchor that is to take the checkpoint that is due.
	slotArmed = machine.FirstCampaignSlot
	// slotAwaited has the low word of the address at which a call is to return, or 0.
	slotAwaited = slotArmed + 1
	// slotCountdowns has, for each anchor, the passes left until its next checkpoint.
	slotCountdowns = slotAwaited + 1
	// firstFreeSlot starts the counters and marks of whichever pass is running.
	firstFreeSlot = slotCountdowns + maxAnchors
	// firstProfileSlot starts the counters of the profiler, which may outlive it.
	firstProfileSlot = ir.Slots - profileSlots
	profileSlots     = 1 << 18
)

// slotPool hands out scratch slots, each holding zero.
type slotPool struct {
	state ir.State
	next  ir.Slot
}

func newSlotPool(m machine.Machine) *slotPool { return &slotPool{m.Engine().CPU.State, firstFreeSlot} }

func (p *slotPool) take() (ir.Slot, bool) {
	if p.next == firstProfileSlot {
		return 0, false
	}
	p.state[p.next] = 0
	p.next++
	return p.next - 1, true
}

func (p *slotPool) taken() ir.State { return p.state[firstFreeSlot:p.next] }

func emitAdd(b *ir.Builder, slot ir.Slot, amount int32) ir.Value {
	sum := b.Add(b.Get(slot), b.Const(uint32(amount)))
	b.Set(slot, sum)
	return sum
}
