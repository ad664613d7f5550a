package campaign

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// scouting picks anchors by the profiler's counters, as the run goes.
type scouting struct {
	profiler *profiler
	covered  *coverage
	// hook breaks at the anchor whose number, from 1, is in slotArmed.
	hook engine.Hook
	// chosen has the anchors, as the profiler's runs, and numbers their places in that, by address.
	chosen  []int
	numbers map[ir.Address]int
	// untried means that the last of them has yet to take a checkpoint.
	untried bool
	// counters are as of the last checkpoint, and history has those that changed before each.
	counters []uint32
	history  [][]counted
	// hot has the runs that were ever passed too often to be anchors.
	hot []bool
}

type counted struct{ run, passes uint32 }

const (
	// leastAnchorGap is the fewest instructions between two passes, on average.
	leastAnchorGap = 64
	// loyalty is how many times as often as a new one an anchor may be passed, and still be preferred.
	loyalty = 4
)

func startScouting(p *profiler, covered *coverage) *scouting {
	s := &scouting{profiler: p, covered: covered, numbers: map[ir.Address]int{}}
	s.hook = engine.Hook{Order: machine.OrderCheckpoint, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		if anchor, ok := s.numbers[in.Address]; ok {
			t.If(t.Compare(ir.Equal, t.Get(slotArmed), t.Const(uint32(anchor+1))), func() { t.Break(ir.None) })
		}
	}}
	p.machine.Engine().AddHook(&s.hook)
	return s
}

// armed returns the anchor that is awaited, or noAnchor.
func (s *scouting) armed() int { return int(s.profiler.machine.Engine().CPU.State[slotArmed]) - 1 }

func (s *scouting) setArmed(anchor int) {
	s.profiler.machine.Engine().CPU.State[slotArmed] = uint32(anchor + 1)
}

// grow makes room for the runs that are new, and returns the live counters.
func (s *scouting) grow() []uint32 {
	live := s.profiler.counters()
	s.counters = append(s.counters, make([]uint32, len(live)-len(s.counters))...)
	s.hot = append(s.hot, make([]bool, len(live)-len(s.hot))...)
	return live
}

// arm awaits the best anchor, if there is any: one that was passed more than once in the latest instructions,
// and seldom in all. That is most likely in a loop of the test under way.
func (s *scouting) arm(instructions uint64) bool {
	best, bestScore := -1, ^uint64(0)
	for run, passes := range s.grow() {
		recent := uint64(passes - s.counters[run])
		if recent < 2 || uint64(passes) >= bestScore || s.hot[run] || recent*leastAnchorGap > instructions {
			continue
		}
		if score, fit := s.score(run, uint64(passes)); fit && score < bestScore {
			best, bestScore = run, score
		}
	}
	if best < 0 {
		return false
	}
	address := s.addressOf(best)
	if _, known := s.numbers[address]; !known {
		s.numbers[address], s.chosen, s.untried = len(s.chosen), append(s.chosen, best), true
		s.profiler.machine.Engine().Invalidate(address, 1)
	}
	s.setArmed(s.numbers[address])
	return true
}

func (s *scouting) addressOf(run int) ir.Address { return s.profiler.runs[run].start &^ 1 }

func (s *scouting) isChosen(run int) bool {
	number, known := s.numbers[s.addressOf(run)]
	return known && s.chosen[number] == run
}

// score is never below the number of passes.
func (s *scouting) score(run int, passes uint64) (score uint64, fit bool) {
	if score = passes; s.covered.wanted(s.profiler.runs[run].place) {
		score <<= 16 // mutants change how often their own code runs
	}
	if number, known := s.numbers[s.addressOf(run)]; known {
		return score, s.chosen[number] == run
	}
	return score * loyalty, len(s.chosen) < maxAnchors && s.profiler.afterBranch[s.addressOf(run)]
}

// disarm ends the wait for an anchor. A new one that has not come is given up.
func (s *scouting) disarm(came bool) {
	if last := len(s.chosen) - 1; s.untried && !came {
		address := s.addressOf(s.chosen[last])
		delete(s.numbers, address)
		s.profiler.machine.Engine().Invalidate(address, 1)
		s.chosen = s.chosen[:last]
	}
	s.untried = false
	s.setArmed(noAnchor)
}

// notePasses belongs with each checkpoint, and takes the length of the interval before it.
func (s *scouting) notePasses(instructions uint64) {
	var changed []counted
	for run, passes := range s.grow() {
		recent := uint64(passes - s.counters[run])
		if recent == 0 {
			continue
		}
		s.hot[run] = s.hot[run] || recent*leastAnchorGap > 2*instructions && !s.isChosen(run)
		if s.counters[run] = passes; !s.hot[run] {
			changed = append(changed, counted{uint32(run), passes})
		}
	}
	s.history = append(s.history, changed)
}

func (s *scouting) finish(line *timeline) {
	s.disarm(false)
	s.profiler.machine.Engine().RemoveHook(&s.hook)
	line.anchors = s.numbers
	s.grow()
	clear(s.counters)
	for k, point := range line.checkpoints {
		for _, change := range s.history[k] {
			s.counters[change.run] = change.passes
		}
		for _, run := range s.chosen {
			point.passes = append(point.passes, s.counters[run])
		}
		if point.anchor != noAnchor { // the break comes ahead of the profiler's count
			point.passes[point.anchor]++
		}
	}
	upcoming := make([]int, len(s.chosen)) // checkpoint 0 is never upcoming, and so means none
	for k, point := range slices.Backward(line.checkpoints) {
		if point.upcoming = slices.Clone(upcoming); point.anchor != noAnchor {
			upcoming[point.anchor] = k
		}
	}
}
