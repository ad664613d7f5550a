package search

import (
	"iter"
	"math/bits"
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// newsIsWorth is how many trials a script earns that comes nearer to a goal.
const newsIsWorth = 25

// Chase varies the scripts that reach the mutant, until one kills it, or the work or the trials are done.
func (h *Hunt) Chase(work uint64, trials int) {
	for limit := h.Work() + work; h.Kill == nil && h.trials < trials && len(h.pack[h.top]) > 0 && h.within(limit); {
		if len(h.leads) > 0 && h.oneIn(2) {
			var lead *Entry
			lead, h.leads = h.leads[len(h.leads)-1], h.leads[:len(h.leads)-1]
			h.pursue(lead, limit)
			continue
		}
		rank := h.top
		if other := h.random.IntN(ranks); h.oneIn(2) && len(h.pack[other]) > 0 {
			rank = other
		}
		entry := pick(h.Worker, h.pack[rank])
		if h.oneIn(10) { // what has been found so far may all go one way
			entry = h.freshStart(entry)
		}
		if part, cut := h.choosePart(entry, entry.rank == infects); part != nil {
			h.vary(part, cut, h.oneIn(3), limit)
		}
	}
}

// pursue goes through the plans for an entry that has made headway.
func (h *Hunt) pursue(lead *Entry, limit uint64) {
	count := len(lead.Script)
	switch {
	case lead.rank == infects && count < longestScript, lead.Script[count-1].Again > 4*fewCalls:
		h.vary(lead, count, true, limit)
	case lead.Cost < cheap:
		h.vary(lead, lastWithInput(lead.Script), true, limit)
	default:
		h.vary(lead, count-1, true, limit)
	}
}

// freshStart returns an entry with only the last call of another, and what that needs, with new arguments.
func (h *Hunt) freshStart(entry *Entry) *Entry {
	f := h.Function(entry.Script[len(entry.Script)-1].Call)
	if f == nil || f.OfLibrary {
		return entry
	}
	return &Entry{Script: newVarier(h.Worker, h.corpus, nil).withCall(nil, f), Longest: entry.Longest}
}

// chase is a batch that runs on both sides.
type chase struct {
	*batch
	// isInfected says that their states differ at its start, and passes that its steps reach the mutant.
	isInfected, passes bool
}

func (h *Hunt) newChase(entry *Entry, cut int) *chase {
	b := h.newBatch(h.corpus, entry, cut)
	if b == nil {
		return nil
	}
	c := &chase{batch: b, passes: h.gauge.Passed(h.mutant)}
	if h.resumeMutant(b.from); !returns(h.mutated, b.prefix[b.from.steps:]) {
		return nil
	}
	b.start.mutant = h.mutated.Save()
	b.share(entry)
	h.gauge.Load(b.start.original)
	if c.isInfected = h.isInfected(); c.isInfected {
		b.observers = h.observers
		h.findSensitive(b)
	}
	b.takeHints(b.approaches, func(a lab.Approach) bool { return h.matters(a, c.isInfected) })
	return c
}

// findSensitive notes the comparisons that meet other numbers in the mutant's state. To make one of them go two
// ways is to carry the difference further.
func (h *Hunt) findSensitive(b *batch) {
	g := h.gauge
	g.Load(b.start.mutant)
	theirs, _ := g.Profile(func() { g.Run(b.rest) })
	for _, ours := range b.approaches {
		if other, found := approachTo(theirs, ours.Goal); found && other != ours && h.Goals[ours.Goal].Kind >= lab.Below {
			h.sensitive[ours.Goal] = true
		}
	}
}

func (h *Hunt) matters(a lab.Approach, isInfected bool) bool {
	return isInfected && h.sensitive[a.Goal] || h.isNear(a)
}

func (h *Hunt) vary(entry *Entry, cut int, isPlanned bool, limit uint64) {
	c := h.newChase(entry, cut)
	if c == nil || !c.isInfected && !c.passes && !h.oneIn(3) {
		return
	}
	var plans []iter.Seq[script.Script]
	var counts []int
	if isPlanned {
		if c.isInfected {
			plans = append(plans, c.carryOn())
		}
		// The more has been won, the more is worth trying around it.
		hints := c.hints
		if entry.rank == reaches && entry.Cost < cheap {
			hints = nil
		}
		plans = append(plans, c.boundaries(hints))
		if h.gauge.Load(c.start.original); repeats(c.rest) <= fewCalls && returns(h.gauge.Bench, c.rest) {
			counts = c.countdowns(func(a lab.Approach) bool { return h.matters(a, c.isInfected) })
			plans = append(plans, c.runs(counts))
		}
	}
	h.run(c, c.trials(plans...), limit)
	const longRun, mostBroken = 256, 2
	if len(counts) > 0 && counts[0] > longRun && h.top == reaches && h.broken < mostBroken && h.Kill == nil && h.within(limit) {
		h.broken, c.isUnrationed = h.broken+1, true
		h.run(c, c.interludes(counts[0]), limit)
	}
}

// run tries variants until one kills the mutant.
func (h *Hunt) run(c *chase, variants iter.Seq[script.Script], limit uint64) {
	for steps := range variants {
		if h.Kill != nil || !h.within(limit) {
			return
		}
		h.gauge.Passed(h.mutant)
		h.trials++
		next := c.attempt(steps, func(i int, step *script.Step) { h.digests = append(h.digests[:i], h.gauge.Digest(step)) })
		if next == nil {
			continue
		}
		if next.Approaches = h.gauge.Nearer(); h.gauge.Passed(h.mutant) || c.isInfected {
			h.judge(c, next)
		}
	}
}

// judge runs on the mutant what the original has just run.
func (h *Hunt) judge(c *chase, entry *Entry) {
	h.mutated.Load(c.start.mutant)
	for i, step := range entry.Script {
		outcome := h.mutated.Step(step)
		if outcome == lab.Strayed && h.Trail >= Unreliable {
			return
		}
		if outcome != lab.Returned || h.mutated.Digest(step) != h.digests[i] {
			h.Try(slices.Concat(c.prefix, entry.Script[:i+1]))
			return
		}
	}
	if entry.rank = h.rankSince(c.start); h.leaks {
		h.countLeak(slices.Concat(c.prefix, entry.Script))
	}
	isNews, isLead := h.takeNews(entry)
	if !isNews {
		return
	}
	h.trials -= min(h.trials, newsIsWorth)
	entry.Script = slices.Concat(c.prefix, entry.Script)
	h.admit(entry, isLead)
	if !c.isInfected && isLead {
		h.isolate(entry, c.start)
	}
}

// takeNews compares an entry with the others of its rank: what is old for a script that only reaches the mutant is
// new for one in which that makes a difference. The gauge has the distances of the top rank.
func (h *Hunt) takeNews(entry *Entry) (isNews, isLead bool) {
	if entry.rank > h.top {
		h.top, isNews, isLead = entry.rank, true, true
		h.gauge.SetBest(nil)
	}
	if entry.rank == h.top {
		h.gauge.Accept(entry.Approaches)
	}
	for _, a := range entry.Approaches {
		best, isKnown := h.distances[entry.rank][a.Goal]
		if isKnown && a.Distance >= best {
			continue
		}
		h.distances[entry.rank][a.Goal] = a.Distance
		switch {
		case h.matters(a, entry.rank == infects):
			isNews, isLead = true, true
		case !isKnown:
			isNews, isLead = true, isLead || entry.rank > reaches && h.Goals[a.Goal].Kind == lab.Entered
		case bits.Len64(a.Distance) < bits.Len64(best)/2:
			isNews = true
		}
	}
	return isNews, isLead
}

// isolate finds the one call of a long run at which the mutant departs, and adds the entry that ends with it.
// Its arguments can then be varied without losing the history.
func (h *Hunt) isolate(entry *Entry, from checkpoint) {
	s, g := entry.Script, h.gauge
	if entry.rank == reaches || repeats(s[from.steps:]) == 0 {
		return
	}
	defer g.Nearer()
	h.resumeOriginal(from)
	h.resumeMutant(from)
	before := from
	for i := from.steps; i < len(s); i++ {
		for done, stride := 0, 64; done <= s[i].Again; {
			before.original, before.mutant = g.Save(), h.mutated.Save()
			calls, work := min(stride, s[i].Again+1-done), g.Work
			part := s[i:].CutAt(0, calls-1)
			if !returns(g.Bench, part) || !returns(h.mutated, part) {
				return
			}
			switch rank := h.rankSince(before); {
			case rank == reaches:
				done, before.cost = done+calls, before.cost+g.Work-work
			case calls > 1:
				stride = max(calls/8, 1)
				h.resumeOriginal(before)
				h.resumeMutant(before)
			default:
				head := s[:i]
				if done > 0 {
					head = s.CutAt(i, done-1)
				}
				before.steps, before.longest = len(head), entry.Longest
				isolated := &Entry{Script: slices.Concat(head, part), Cost: before.cost + g.Work - work, Longest: entry.Longest, rank: rank}
				isolated.checkpoints = append(entry.checkpointsUpTo(min(i, len(head)-1)), before)
				if ledIn := withLeadIn(isolated, 3); ledIn != nil {
					h.admit(ledIn, true)
				}
				h.admit(isolated, true)
				return
			}
		}
	}
}

// Narrow cuts a script down to what it takes to come as far, and goes through the plans for that. In a small
// script every change is near the mutant.
func (h *Hunt) Narrow(work uint64) {
	const dearest = 8 * cheap
	limit, entry := h.Work()+work, h.nearest()
	if len(h.pack[h.top]) > 0 {
		entry = pick(h.Worker, h.pack[h.top])
	}
	if h.Kill != nil || entry == nil || entry.Cost > dearest {
		return
	}
	h.setPatience(min(max(4*entry.Longest, 50_000), lab.LongestCall))
	k := &shrinker{Worker: h.Worker, script: entry.Script.Renumbered(), limit: h.Work() + work/4, keeps: h.comesAsFarAs(entry)}
	for range 2 {
		k.dropSteps()
		k.eachStep(k.lessenCalls)
		k.eachStep(k.shortenObjects)
	}
	small := &Entry{Script: k.script, Cost: min(entry.Cost, cheap/2), Longest: entry.Longest, rank: entry.rank}
	c := h.newChase(small, 0)
	if c == nil || c.rest == nil {
		return
	}
	if c.passes {
		h.admit(small, false)
	}
	trials := h.trials
	h.run(c, c.trials(c.boundaries(c.hints), c.letters()), limit)
	h.trials = min(h.trials, trials)
}

// comesAsFarAs is for a shrinker. A script must reach the mutant with the entry's rank, or else the nearest block.
func (h *Hunt) comesAsFarAs(entry *Entry) func(script.Script) script.Script {
	g, goal := h.gauge, h.nearestGoal()
	return func(s script.Script) script.Script {
		var returned bool
		approaches, _ := g.Profile(func() {
			g.Reset(0)
			returned = returns(g.Bench, s)
		})
		_, isAsFar := approachTo(approaches, goal)
		if len(h.pack[h.top]) > 0 {
			isAsFar = g.Passed(h.mutant)
		}
		if returned && isAsFar && entry.rank > reaches {
			h.mutated.Reset(0)
			isAsFar = returns(h.mutated, s) && h.rankSince(checkpoint{}) >= entry.rank
		}
		if !returned || !isAsFar {
			return nil
		}
		return s
	}
}
