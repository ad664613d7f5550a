package campaign

import (
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// A mutant that has taken another path is no longer at a checkpoint's instruction count, even when
// it is back in that checkpoint's state. So checkpoints are tied to anchors where they can be: "the
// 4,000th pass of this instruction". The best anchors are in the outer loops of the test itself.
const (
	noAnchor   = -1
	maxAnchors = 256
)

// tracker breaks a run at each pass of an anchor where the golden run took a checkpoint.
type tracker struct {
	line     *timeline
	state    ir.State
	hook     engine.Hook
	upcoming []int
}

func newTracker(m machine.Machine, line *timeline) *tracker {
	t := &tracker{line: line, state: m.Engine().CPU.State, upcoming: make([]int, len(line.anchors))}
	t.hook = engine.Hook{Order: machine.OrderCheckpoint, Incidental: true, BeforeInstruction: func(b *engine.Translation, in *engine.Instruction) {
		if anchor, ok := line.anchors[in.Address]; ok {
			left := emitAdd(b.Builder, slotCountdowns+ir.Slot(anchor), -1)
			b.If(b.Compare(ir.Equal, left, b.Const(0)), func() { b.Break(b.Const(uint32(anchor))) })
		}
	}}
	m.Engine().AddHook(&t.hook)
	for address := range line.anchors {
		m.Engine().Invalidate(address, 1)
	}
	return t
}

// startFrom follows a Restore.
func (t *tracker) startFrom(point *checkpoint) {
	for anchor := range t.upcoming {
		t.aim(anchor, point)
	}
}

func (t *tracker) aim(anchor int, from *checkpoint) {
	t.upcoming[anchor] = from.upcoming[anchor]
	left := &t.state[slotCountdowns+ir.Slot(anchor)]
	if *left = 0; t.upcoming[anchor] != 0 {
		*left = t.line.checkpoints[t.upcoming[anchor]].passes[anchor] - from.passes[anchor]
	}
}

// arrived returns the checkpoint that a stop is at, if it is the tracker's.
func (t *tracker) arrived(stop machine.Stop) (int, bool) {
	if !isOwn(stop, &t.hook) || t.upcoming[stop.Value] == 0 {
		return 0, false
	}
	k := t.upcoming[stop.Value]
	t.aim(int(stop.Value), t.line.checkpoints[k])
	return k, true
}
