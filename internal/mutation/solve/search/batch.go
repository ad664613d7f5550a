package search

import (
	"iter"
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// The bounds of a script.
const (
	longestScript = 64
	dearestScript = 24 << 20
	// cheap is the cost up to which steps are simply run again.
	cheap = 60_000
	// fewCalls is the most that a step repeats a call without being a long run.
	fewCalls = 8
)

// checkpoint is the state after an entry's first steps, so that a long history is paid for once.
// The zero value is the start of main.
type checkpoint struct {
	steps int
	// mutant is nil unless a hunt has run those steps on it too.
	original, mutant *lab.State
	cost, longest    uint64
}

// checkpointsUpTo returns those that a script with the entry's first steps can share.
func (e *Entry) checkpointsUpTo(steps int) []checkpoint {
	count := len(e.checkpoints)
	for count > 0 && e.checkpoints[count-1].steps > steps {
		count--
	}
	return e.checkpoints[:count:count]
}

func (e *Entry) checkpointUpTo(steps int) (latest checkpoint) {
	if earlier := e.checkpointsUpTo(steps); len(earlier) > 0 {
		latest = earlier[len(earlier)-1]
	}
	return latest
}

// keep adds a checkpoint, or replaces the one at the same step. The entry must be the job's own.
func (e *Entry) keep(c checkpoint) {
	e.checkpoints = slices.Concat(e.checkpointsUpTo(c.steps-1), []checkpoint{c}, e.checkpoints[len(e.checkpointsUpTo(c.steps)):])
}

func (w *Worker) resumeOriginal(from checkpoint) {
	if from.original == nil {
		w.gauge.Reset(0)
	} else {
		w.gauge.Load(from.original)
	}
}

func (w *Worker) resumeMutant(from checkpoint) {
	switch {
	case from.mutant != nil:
		w.mutated.Load(from.mutant)
	case from.original != nil:
		w.mutated.Adopt(from.original)
	default:
		w.mutated.Reset(0)
	}
}

// batch is trials that share the start of a script, which runs only once.
type batch struct {
	*varier
	// rest is what is varied.
	rest script.Script
	// start is the state after the prefix, which was run from an earlier one.
	from, start checkpoint
	// checkpoints are those that a new entry gets.
	checkpoints []checkpoint
	// approaches are those of rest, and unbroken those of some more calls like its last.
	approaches, unbroken []lab.Approach
	// isUnrationed lets long runs have all the work.
	isUnrationed bool
	until        uint64
}

// newBatch runs an entry's first steps, and then the others to learn what they compare.
func (w *Worker) newBatch(c *Corpus, entry *Entry, cut int) *batch {
	const leastWork, leastPatience = 400_000, 50_000
	g, before := w.gauge, w.Work()
	b := &batch{varier: newVarier(w, c, entry.Script[:cut]), rest: entry.Script[cut:], from: entry.checkpointUpTo(cut)}
	w.setPatience(min(max(4*entry.Longest, leastPatience), lab.LongestCall))
	if w.resumeOriginal(b.from); !returns(g.Bench, b.prefix[b.from.steps:]) {
		return nil
	}
	b.start = checkpoint{steps: cut, cost: b.from.cost + w.Work() - before, longest: max(b.from.longest, g.Longest), original: g.Save()}
	b.checkpoints = entry.checkpointsUpTo(cut)
	if len(b.rest) == 0 && cut > 0 && entry.Script[cut-1].Set == nil {
		b.rest = entry.Script[cut-1:].CutAt(0, 0)
	}
	b.approaches, _ = g.Profile(func() {
		if !returns(g.Bench, b.rest) {
			b.rest = nil
		}
	})
	b.until = w.Work() + max(3*(w.Work()-before), leastWork)
	return b
}

// share keeps the start for the entry that the batch came from, and for those that come of it.
func (b *batch) share(entry *Entry) {
	if b.start.cost-b.from.cost > cheap {
		entry.keep(b.start)
		b.checkpoints = entry.checkpointsUpTo(b.start.steps)
	}
}

// trials yields the planned variants, and then random ones until the batch's work is done.
func (b *batch) trials(planned ...iter.Seq[script.Script]) iter.Seq[script.Script] {
	return func(yield func(script.Script) bool) {
		before := b.worker.Work()
		for _, plan := range planned {
			for steps := range plan {
				if b.worker.ownWork += 1000; !yield(steps) {
					return
				}
			}
		}
		for until := b.until + b.worker.Work() - before; b.worker.within(until) && yield(b.variant(b.rest)); {
		}
	}
}

// chooseCut mostly varies the last step that has an input. It adds steps instead if that one is dear, or if
// the state is what matters.
func (w *Worker) chooseCut(entry *Entry, favoursState bool) int {
	count := len(entry.Script)
	switch {
	case count == 0:
		return 0
	case count < longestScript && (w.oneIn(6) || (favoursState || entry.Script[count-1].Again > fewCalls) && !w.oneIn(3)):
		return count
	case w.oneIn(3):
		return w.random.IntN(count)
	case w.oneIn(4):
		return count - 1
	}
	return lastWithInput(entry.Script)
}

// lastWithInput passes over the steps that only hand on what earlier ones have made, unless all do.
func lastWithInput(s script.Script) int {
	for index, step := range slices.Backward(s) {
		if slices.ContainsFunc(step.Args, func(v script.Value) bool { return v.Ref == nil && (v.Object == nil || !isZero(v.Object.Data)) }) {
			return index
		}
	}
	return len(s) - 1
}

func isZero(data []byte) bool { return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 }) }

// withLeadIn returns an entry whose last step takes over some calls of a long run that ends in it or just before.
// A change of that step then has time to settle. It returns nil if there is no such run.
func withLeadIn(entry *Entry, calls int) *Entry {
	s, last := entry.Script, len(entry.Script)-1
	run := last
	if last > 0 && s[last].Again <= calls && s[last-1].Call == s[last].Call {
		run = last - 1
	}
	if last < 0 || s[run].Again <= calls {
		return nil
	}
	again := calls - 1
	if run < last {
		again += s[last].Again + 1
	}
	divided := *entry
	divided.Script = slices.Concat(s.CutAt(run, s[run].Again-calls), s[last:].CutAt(0, again))
	divided.checkpoints = entry.checkpointsUpTo(run)
	return &divided
}

// choosePart returns an entry or its like, and where to cut it. It passes over a dear part at times, so that a
// few cannot take all the work, and returns nil then.
func (w *Worker) choosePart(entry *Entry, favoursState bool) (*Entry, int) {
	const dear = 400_000
	cut := w.chooseCut(entry, favoursState)
	if w.ownWork += 1000; w.oneIn(6) {
		if divided := withLeadIn(entry, 1+w.random.IntN(1<<w.random.IntN(6))); divided != nil {
			entry, cut = divided, len(divided.Script)-1
		}
	}
	if cost := entry.Cost - min(entry.checkpointUpTo(cut).cost, entry.Cost); cost > dear && w.random.Uint64N(cost) > dear {
		return nil, 0
	}
	return entry, cut
}

// attempt runs steps after the batch's start, and returns them as an entry. An object that proves too short is
// made longer. after is told of each step that returns.
func (b *batch) attempt(steps script.Script, after func(index int, step *script.Step)) *Entry {
	const mostRepairs = 5
	w, g := b.worker, b.worker.gauge
	if len(steps) == 0 || len(b.prefix)+len(steps) > longestScript || b.Rows && !b.Admits(slices.Concat(b.prefix, steps)) {
		return nil
	}
	// One long run costs as much as a thousand other trials, so those get at most a part of the work.
	if repeats(steps) > repeats(b.rest)+4*fewCalls && !b.isUnrationed {
		if w.longRuns > w.Work()/4 {
			return nil
		}
		defer func(before uint64) { w.longRuns += g.Work - before }(g.Work)
	}
	for range mostRepairs {
		before, outcome := g.Work, lab.Returned
		g.Load(b.start.original)
		for i := 0; i < len(steps) && outcome == lab.Returned; i++ {
			if outcome = g.Step(steps[i]); outcome == lab.Returned && after != nil {
				after(i, steps[i])
			}
		}
		if cost := b.start.cost + g.Work - before; outcome == lab.Returned && cost < dearestScript {
			return &Entry{Script: steps, Cost: cost, Longest: max(b.start.longest, g.Longest), checkpoints: b.checkpoints}
		}
		g.Nearer()
		if steps = w.lengthened(steps, g.Overrun); steps == nil {
			break
		}
	}
	return nil
}

func repeats(s script.Script) (count int) {
	for _, step := range s {
		count += step.Again
	}
	return count
}

// lengthened returns nil unless one of the steps makes the object.
func (w *Worker) lengthened(steps script.Script, object *script.Object) script.Script {
	for i := 0; i < len(steps) && object != nil && !w.Rows; i++ {
		for index, slot := range w.Slots(steps[i]) {
			if size := 4 * len(object.Data); slot.Object == object && size <= lab.LargestObject && !slot.Target.IsConstChar() {
				step := steps[i].Clone()
				w.Slots(step)[index].Object.Resize(size)
				return steps.With(i, step)
			}
		}
	}
	return nil
}
