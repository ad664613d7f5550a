package search

import (
	"iter"
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// explorer is a job that looks for scripts which come nearer to any goal.
type explorer struct {
	*Worker
	corpus    *Corpus
	distances []uint64
	found     []*Entry
	// leads are the entries that have just made headway, and so may make more.
	leads []lead
	// limit is the work at which even a batch ends.
	limit uint64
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
	for x.limit = work + work/4; len(c.Public) > 0 && w.within(work); {
		next := lead{&Entry{}, -1}
		switch {
		case len(x.leads) > 0 && !w.oneIn(4):
			next, x.leads = x.leads[len(x.leads)-1], x.leads[:len(x.leads)-1]
		case len(c.goals.items) > 0 && !w.oneIn(8):
			next.goal = c.goals.draw(w)
			next.Entry = c.champions[next.goal]
		}
		x.vary(next)
	}
	for _, entry := range x.found {
		entry.checkpoints = nil
	}
	// Those that a later one has overtaken are of no more use.
	return slices.DeleteFunc(x.found, func(entry *Entry) bool {
		entry.Approaches = slices.DeleteFunc(entry.Approaches, func(a lab.Approach) bool { return a.Distance > x.distances[a.Goal] })
		return len(entry.Approaches) == 0
	})
}

func (x *explorer) vary(from lead) {
	own := *from.Entry
	part, cut := x.choosePart(&own, false)
	if part == nil {
		return
	}
	b := x.newBatch(x.corpus, part, cut)
	if b == nil {
		return
	}
	b.share(part)
	b.takeHints(b.approaches, func(a lab.Approach) bool { return from.goal >= 0 && x.Goals[a.Goal].Block == x.Goals[from.goal].Block })
	var plans []iter.Seq[script.Script]
	if x.oneIn(2) {
		plans = append(plans, b.runs(b.countdowns(func(a lab.Approach) bool { return x.distances[a.Goal] > 0 })))
	}
	if part.Cost > cheap || x.oneIn(4) {
		plans = append(plans, b.boundaries(slices.DeleteFunc(slices.Clone(b.hints), func(a lab.Approach) bool { return x.corpus.isSpent(a.Goal, x.distances) })))
	}
	for steps := range b.trials(plans...) {
		if !x.within(x.limit) {
			return
		}
		entry := b.attempt(steps, nil)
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
			entry.Script, entry.Cost, entry.Approaches, entry.checkpoints = shorter, cost, approaches, nil
		}
	}
}
