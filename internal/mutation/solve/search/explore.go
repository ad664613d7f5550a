package search

import (
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// The bounds of a script.
const (
	longestScript = 64
	dearestScript = 12 << 20
	// cheap is the cost up to which a new entry is trimmed.
	cheap = 60_000
)

// batch is trials that share the start of a script, which runs only once.
type batch struct {
	*varier
	// rest is what is varied.
	rest  script.Script
	start *lab.State
	// cost and longest are those of the start.
	cost, longest uint64
	// passed says that the start has reached the mutant in hand.
	passed bool
	until  uint64
}

// newBatch runs an entry's first steps, and then the others to learn what they compare.
func (w *Worker) newBatch(c *Corpus, entry *Entry, cut int, focus func(lab.Approach) bool) *batch {
	const leastWork, leastPatience = 400_000, 50_000
	g, before := w.gauge, w.Work()
	b := &batch{varier: newVarier(w, c, entry.Script[:cut]), rest: entry.Script[cut:]}
	w.setPatience(min(max(4*entry.Longest, leastPatience), lab.LongestCall))
	if g.Reset(0); !returns(g.Bench, b.prefix) {
		return nil
	}
	b.cost, b.longest, b.start = w.Work()-before, g.Longest, g.Save()
	if w.mutant >= 0 {
		b.passed = g.Passed(w.mutant)
	}
	if len(b.rest) == 0 && cut > 0 && entry.Script[cut-1].Set == nil {
		b.rest = entry.Script[cut-1:].CutAt(0, 0)
	}
	approaches, _ := g.Profile(func() {
		if !returns(g.Bench, b.rest) {
			b.rest = nil
		}
	})
	b.takeHints(approaches, focus)
	b.until = w.Work() + max(3*(w.Work()-before), leastWork)
	return b
}

// chooseCut mostly varies the last step. It adds steps instead if that one is dear, or if the state is what matters.
func (w *Worker) chooseCut(entry *Entry, favoursState bool) int {
	count := len(entry.Script)
	switch {
	case count == 0:
		return 0
	case count < longestScript && (w.oneIn(6) || (favoursState || entry.Script[count-1].Again > 8) && !w.oneIn(3)):
		return count
	case w.oneIn(3):
		return w.random.IntN(count)
	}
	return count - 1
}

// attempt runs steps after the batch's start, and returns them as an entry. An object that proves too short is
// made longer. after is told of each step that returns.
func (b *batch) attempt(steps script.Script, after func(index int, step *script.Step)) *Entry {
	const mostRepairs = 5
	w, g := b.worker, b.worker.gauge
	if len(steps) == 0 || len(b.prefix)+len(steps) > longestScript || b.Rows && !b.Admits(slices.Concat(b.prefix, steps)) {
		return nil
	}
	for range mostRepairs {
		before, outcome := g.Work, lab.Returned
		g.Load(b.start)
		for i := 0; i < len(steps) && outcome == lab.Returned; i++ {
			if outcome = g.Step(steps[i]); outcome == lab.Returned && after != nil {
				after(i, steps[i])
			}
		}
		if cost := b.cost + g.Work - before; outcome == lab.Returned && cost < dearestScript {
			return &Entry{Script: steps, Cost: cost, Longest: max(b.longest, g.Longest)}
		}
		g.Nearer()
		if steps = w.lengthened(steps, g.Overrun); steps == nil {
			break
		}
	}
	return nil
}

// lengthened returns nil unless one of the steps makes the object.
func (w *Worker) lengthened(steps script.Script, object *script.Object) script.Script {
	for i := 0; i < len(steps) && object != nil && !w.Rows; i++ {
		for index, slot := range w.Slots(steps[i]) {
			if size := 4 * len(object.Data); slot.Object == object && size <= lab.LargestObject && !(slot.Target.IsChar() && slot.Target.Const) {
				step := steps[i].Clone()
				w.Slots(step)[index].Object.Resize(size)
				return steps.With(i, step)
			}
		}
	}
	return nil
}

// explorer is a job that looks for scripts which come nearer to any goal.
type explorer struct {
	*Worker
	corpus    *Corpus
	distances []uint64
	found     []*Entry
	// leads are the entries that have just made headway, and so may make more.
	leads []lead
}

type lead struct {
	*Entry
	goal int
}

func (w *Worker) newExplorer(c *Corpus) *explorer {
	w.mutant = lab.Original
	w.gauge.SetBest(c.distances)
	return &explorer{Worker: w, corpus: c, distances: slices.Clone(c.distances)}
}

// Sow runs scripts. It returns those that are nearer to a goal, and then the others that return.
func (w *Worker) Sow(c *Corpus, seeds []script.Script) (nearer, others []*Entry) {
	x := w.newExplorer(c)
	for _, seed := range seeds {
		before := w.gauge.Work
		w.gauge.Reset(0)
		done, outcome := w.gauge.Run(seed)
		if outcome != lab.Returned && done > 0 {
			w.gauge.Nearer()
			seed, before = seed[:done], w.gauge.Work
			w.gauge.Reset(0)
			_, outcome = w.gauge.Run(seed)
		}
		entry := &Entry{Script: seed, Cost: w.gauge.Work - before, Longest: w.gauge.Longest}
		if entry.Approaches = w.gauge.Nearer(); outcome != lab.Returned || entry.Cost > dearestScript || w.ctx.Err() != nil {
			continue
		}
		if len(entry.Approaches) > 0 {
			x.admit(entry)
		} else if w.seemsSound(entry) {
			others = append(others, entry)
		}
	}
	return x.found, others
}

// Explore returns the scripts that so much work finds to be nearer to a goal.
func (w *Worker) Explore(c *Corpus, work uint64) []*Entry {
	x := w.newExplorer(c)
	for len(c.Public) > 0 && w.within(work) {
		next := lead{&Entry{}, -1}
		switch {
		case len(x.leads) > 0 && !w.oneIn(4):
			next, x.leads = x.leads[len(x.leads)-1], x.leads[:len(x.leads)-1]
		case len(c.goals.items) > 0 && !w.oneIn(8):
			next.goal = c.goals.draw(w)
			next.Entry = c.champions[next.goal]
		}
		if next.goal < 0 || x.isWorth(next.Entry) {
			x.vary(next)
		}
	}
	// Those that a later one has overtaken are of no more use.
	return slices.DeleteFunc(x.found, func(entry *Entry) bool {
		entry.Approaches = slices.DeleteFunc(entry.Approaches, func(a lab.Approach) bool { return a.Distance > x.distances[a.Goal] })
		return len(entry.Approaches) == 0
	})
}

// isWorth passes over a dear entry at times, so that a few cannot take all the work.
func (w *Worker) isWorth(entry *Entry) bool {
	const dear = 1 << 20
	w.ownWork += 1000
	return entry.Cost < dear || w.random.Uint64N(entry.Cost) < dear
}

func (x *explorer) vary(from lead) {
	b := x.newBatch(x.corpus, from.Entry, x.chooseCut(from.Entry, false), func(a lab.Approach) bool {
		return from.goal >= 0 && x.Goals[a.Goal].Block == x.Goals[from.goal].Block
	})
	for b != nil && x.within(b.until) {
		entry := b.attempt(b.variant(b.rest), nil)
		if entry == nil {
			continue
		}
		if entry.Approaches = x.gauge.Nearer(); len(entry.Approaches) == 0 {
			continue
		}
		rest := entry.Script
		if entry.Script = slices.Concat(b.prefix, rest); !x.admit(entry) {
			continue
		}
		isNearer := func(a lab.Approach) bool { return a.Goal == from.goal }
		if slices.ContainsFunc(entry.Approaches, isNearer) {
			b.rest = rest
		}
	}
}

func (x *explorer) admit(entry *Entry) bool {
	if entry.Cost < cheap {
		x.trim(entry)
	}
	if !x.seemsSound(entry) {
		return false
	}
	x.gauge.Accept(entry.Approaches)
	best, bestWeight := -1, 0
	for _, approach := range entry.Approaches {
		isFirst := x.distances[approach.Goal] == lab.Far
		isLeap := approach.Distance < x.distances[approach.Goal]/2
		x.distances[approach.Goal] = approach.Distance
		if x.corpus.weights != nil && (isFirst || isLeap) {
			if weight := x.corpus.weightOf(approach.Goal, x.distances); weight > bestWeight {
				best, bestWeight = approach.Goal, weight
			}
		}
	}
	if x.found = append(x.found, entry); best >= 0 {
		x.leads = append(x.leads, lead{entry, best})
	}
	return true
}

// seemsSound takes a dear entry on trust.
func (w *Worker) seemsSound(entry *Entry) bool {
	if entry.Cost > 8*cheap {
		return true
	}
	strict := w.strictly(lab.Original)
	strict.Reset(1)
	return returns(strict, entry.Script)
}

// trim drops the steps without which an entry comes as near to its goals.
func (x *explorer) trim(entry *Entry) {
	g := x.gauge
	for i := len(entry.Script) - 1; i >= 0 && len(entry.Script) > 1; i-- {
		shorter, before := entry.Script.Without(i, i+1), g.Work
		g.Reset(0)
		returned, cost := returns(g.Bench, shorter), g.Work-before
		approaches := g.Nearer()
		isLost := func(wanted lab.Approach) bool {
			return !slices.ContainsFunc(approaches, func(a lab.Approach) bool { return a.Goal == wanted.Goal && a.Distance <= wanted.Distance })
		}
		if returned && !slices.ContainsFunc(entry.Approaches, isLost) {
			entry.Script, entry.Cost, entry.Approaches = shorter, cost, approaches
		}
	}
}
