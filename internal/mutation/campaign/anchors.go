package campaign

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// A mutant that has taken another path is no longer at a checkpoint's instruction count, even when
// it is back in that checkpoint's state. So checkpoints are tied to anchors where they can be: "the
// 4,000th pass of this instruction". The best anchors are in the outer loops of the test itself.
const (
	noAnchor   = -1
	maxAnchors = 64
	// minAnchoredRun is the length below which running a mutant to the end is as quick.
	minAnchoredRun = 500_000
)

// scouting counts the passes of every instruction that could be an anchor, and picks some.
type scouting struct {
	machine    machine.Machine
	hook       engine.Hook
	timer      engine.Hook // only names a break
	candidates []candidate
	byAddress  map[ir.Address]int
	chosen     []int      // candidates, by anchor
	passes     [][]uint32 // by checkpoint and candidate
}

type candidate struct {
	address ir.Address
	weight  uint32
	counter ir.Slot
}

func startScouting(m machine.Machine, golden *Golden, covered *coverage, slots *slotPool) *scouting {
	const maxCandidates = 4096
	s := &scouting{machine: m, byAddress: map[ir.Address]int{}}
	for _, run := range golden.profile.runs {
		weight := uint64(run.passes)
		if covered.wanted(run.place) {
			weight *= 16 // mutants change how often their own code runs
		}
		if golden.Instructions >= minAnchoredRun && run.passes >= 8 && uint64(run.passes) <= golden.Instructions/64 {
			s.candidates = append(s.candidates, candidate{address: run.start &^ 1, weight: uint32(min(weight, 1<<31))})
		}
	}
	slices.SortFunc(s.candidates, func(a, b candidate) int { return int(int64(a.address) - int64(b.address)) })
	// Neighbours that are passed equally often most likely run together, and counting one of them will do.
	s.candidates = slices.CompactFunc(s.candidates, func(a, b candidate) bool { return a.weight == b.weight && a.address>>10 == b.address>>10 })
	s.candidates = s.candidates[:min(len(s.candidates), maxCandidates)]
	for i := range s.candidates {
		s.candidates[i].counter, _ = slots.take()
		s.byAddress[s.candidates[i].address] = i
	}
	s.hook = engine.Hook{Order: machine.OrderCheckpoint, BeforeInstruction: s.count}
	m.Engine().AddHook(&s.hook)
	return s
}

func (s *scouting) count(t *engine.Translation, in *engine.Instruction) {
	if index, ok := s.byAddress[in.Address]; ok {
		emitAdd(t.Builder, s.candidates[index].counter, 1)
		t.If(t.Compare(ir.AboveOrEqual, t.Get(slotArmed), t.Const(s.candidates[index].weight)), func() {
			t.Break(t.Const(uint32(index)))
		})
	}
}

// runToCheckpoint runs to the due count, and then on to an anchor, growing less choosy as it goes.
func (s *scouting) runToCheckpoint(due, interval uint64, anchored bool) (machine.Stop, int) {
	e := s.machine.Engine()
	defer func() { e.CPU.State[slotArmed] = 0 }()
	stop := s.runTo(due)
	for armed := uint32(4 * maxCheckpoints); anchored && len(s.candidates) > 0 && isOwn(stop, &s.timer) && armed < 1<<28; armed *= 16 {
		e.CPU.State[slotArmed] = armed
		due += interval / 2
		for stop = s.runTo(due); isOwn(stop, &s.hook); stop = s.runTo(due) {
			if anchor := slices.Index(s.chosen, int(stop.Value)); anchor >= 0 {
				return stop, anchor
			}
			if len(s.chosen) < maxAnchors {
				s.chosen = append(s.chosen, int(stop.Value))
				return stop, len(s.chosen) - 1
			}
		}
	}
	return stop, noAnchor
}

// runTo stops near a count, unless something comes first.
func (s *scouting) runTo(count uint64) machine.Stop {
	e := s.machine.Engine()
	e.BreakNear(count, &s.timer)
	defer e.BreakNear(0, nil)
	return s.machine.Run(count + pollInterval)
}

// notePasses belongs with each checkpoint.
func (s *scouting) notePasses() {
	var passes []uint32
	if len(s.candidates) > 0 {
		passes = slices.Clone(s.machine.Engine().CPU.State[s.candidates[0].counter:][:len(s.candidates)])
	}
	s.passes = append(s.passes, passes)
}

func (s *scouting) finish(line *timeline) {
	s.machine.Engine().RemoveHook(&s.hook)
	upcoming := make([]int, len(s.chosen)) // checkpoint 0 is never upcoming, and so means none
	for k, point := range slices.Backward(line.checkpoints) {
		point.upcoming = slices.Clone(upcoming)
		for _, index := range s.chosen {
			point.passes = append(point.passes, s.passes[k][index])
		}
		if point.anchor != noAnchor {
			upcoming[point.anchor] = k
		}
	}
	for _, index := range s.chosen {
		line.anchors = append(line.anchors, s.candidates[index].address)
	}
}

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
		if anchor := slices.Index(line.anchors, in.Address); anchor >= 0 {
			left := emitAdd(b.Builder, slotCountdowns+ir.Slot(anchor), -1)
			b.If(b.Compare(ir.Equal, left, b.Const(0)), func() { b.Break(b.Const(uint32(anchor))) })
		}
	}}
	m.Engine().AddHook(&t.hook)
	for _, address := range line.anchors {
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
