package search

import (
	"cmp"
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// Trail is the most that any script has made of a mutant.
type Trail uint8

// The trails, the faintest first.
const (
	Unreached Trail = iota
	Reached
	// Diverted: it ran other instructions.
	Diverted
	// OutOfRange: it would differ for a number that an enum or a boolean may not be.
	OutOfRange
	// Leaked: it left another number of blocks on the heap.
	Leaked
	// Unreliable: it went outside an object, or differed only by what lay in memory.
	Unreliable
	// Infected: it left the user's private variables different.
	Infected
)

// Hunt is a job that looks for a script which kills the mutant in hand.
type Hunt struct {
	*Worker
	// Kill is that script, once there is one.
	Kill  script.Script
	Trail Trail

	corpus *Corpus
	// pack has the entries that reach the mutant, by how far they take it.
	pack [ranks][]*Entry
	top  int
	// leads have just come nearer to a goal beside the mutant.
	leads                        []*Entry
	isNear                       func(lab.Approach) bool
	trials, disappoints, counted int
	// leaks says that the last script did, and observers are the functions that might show the state which it left.
	leaks     bool
	observers []*script.Function
	digests   []uint64
}

// The ranks of an entry: it reaches the mutant, makes it take another path, or leaves other state.
const (
	reaches = iota
	diverts
	infects
	ranks
)

// newsIsWorth is how many trials a script earns that comes nearer to a goal.
const newsIsWorth = 25

// NewHunt takes a mutant.
func (w *Worker) NewHunt(c *Corpus, mutant int) *Hunt {
	w.Take(mutant)
	blocks := w.BlocksOf(mutant)
	return &Hunt{Worker: w, corpus: c, isNear: func(a lab.Approach) bool {
		block := w.Goals[a.Goal].Block
		return slices.ContainsFunc(blocks, func(own int) bool { return block == own || slices.Contains(w.Blocks[block].Successors, own) })
	}}
}

// Sift tries the corpus from an index on: first the entries that are nearest to the goals beside the mutant.
func (h *Hunt) Sift(from int, work uint64) {
	limit := h.Work() + work
	entries := h.corpus.Reaching(h.mutant, 0)
	isOld := map[*Entry]bool{}
	for _, entry := range h.corpus.entries[:from] {
		isOld[entry] = true
	}
	merits := map[*Entry]int{}
	for _, entry := range entries {
		if slices.ContainsFunc(entry.Approaches, func(a lab.Approach) bool { return h.isNear(a) && h.corpus.champions[a.Goal] == entry }) {
			merits[entry] = 2
		} else if !isOld[entry] {
			merits[entry] = 1
		}
	}
	slices.SortStableFunc(entries, func(a, b *Entry) int { return cmp.Or(merits[b]-merits[a], cmp.Compare(a.Cost, b.Cost)) })
	for _, entry := range entries {
		if h.Trail = max(h.Trail, Reached); h.Kill != nil || !h.within(limit) && len(h.pack[h.top]) > 0 {
			return
		}
		h.sift(entry)
	}
}

func (h *Hunt) sift(entry *Entry) {
	m := h.mutated
	h.setPatience(min(max(4*entry.Longest, 50_000), lab.LongestCall))
	m.Reset(0)
	for i, digest := range entry.digests {
		if outcome := m.Step(entry.Script[i]); outcome != lab.Returned || m.Digest(entry.Script[i]) != digest {
			h.Try(entry.Script[:i+1])
			h.pack[reaches] = append(h.pack[reaches], entry)
			return
		}
	}
	h.gauge.Reset(0)
	h.gauge.Run(entry.Script)
	rank := h.rank()
	h.pack[rank], h.top = append(h.pack[rank], entry), max(h.top, rank)
	h.countLeak(entry.Script)
}

// rank compares the two benches, which have run the same steps.
func (h *Hunt) rank() int {
	g, m := h.gauge.Bench, h.mutated
	differ, users := g.StaticsDiffer(m)
	switch h.leaks = g.LiveBlocks() != m.LiveBlocks(); {
	case h.leaks:
		h.Trail = max(h.Trail, Leaked)
		return infects
	case differ:
		h.Trail, h.observers = max(h.Trail, Infected), users
		return infects
	case g.Count() != m.Count():
		h.Trail = max(h.Trail, Diverted)
		return diverts
	}
	return reaches
}

// countLeak tries a script that has just leaked with the test's own allocator, which counts blocks.
func (h *Hunt) countLeak(s script.Script) {
	const most = 6
	if h.leaks && len(h.corpus.installers) > 0 && h.counted < most {
		h.counted++
		h.Try(slices.Concat(script.Script{pick(h.Worker, h.corpus.installers)}, s))
	}
}

// Try judges a script in full. The more often that has been in vain, the less often it is done.
func (h *Hunt) Try(s script.Script) {
	const patience = 8
	if h.disappoints > patience && !h.oneIn(h.disappoints/2) {
		return
	}
	before := h.gauge.Patience
	defer h.setPatience(before)
	defer h.gauge.Nearer()
	exposing, d := h.exposes(s)
	if exposing != nil {
		if _, ok := h.confirm(exposing, d, false); ok {
			h.Kill = exposing
			return
		}
		// The fault may lie in steps that have no part in it.
		if slice := exposing.Slice(len(exposing) - 1); len(slice) < len(exposing) {
			h.Kill = h.Proves(slice)
		}
	}
	if h.disappoints++; (exposing != nil || d.strays) && h.Trail < Unreliable && h.IsSound(s) {
		h.Trail = Unreliable
	}
}

// Follow adds a script that may reach the mutant, such as one that the solver has suggested.
func (h *Hunt) Follow(s script.Script) {
	before := h.gauge.Work
	h.setPatience(lab.LongestCall)
	h.gauge.Passed(h.mutant)
	if h.gauge.Reset(0); !returns(h.gauge.Bench, s) || !h.gauge.Passed(h.mutant) {
		return
	}
	entry := &Entry{Script: s, Cost: h.gauge.Work - before, Longest: h.gauge.Longest}
	h.Trail, h.disappoints = max(h.Trail, Reached), 0
	h.Measure(entry)
	h.sift(entry)
	h.leads = append(h.leads, entry)
}

// Chase varies the scripts that reach the mutant, until one kills it, or the work or the trials are done.
func (h *Hunt) Chase(work uint64, trials int) {
	for limit := h.Work() + work; h.Kill == nil && h.trials < trials && len(h.pack[h.top]) > 0 && h.within(limit); {
		var entry *Entry
		rank := h.top
		if other := h.random.IntN(ranks); h.oneIn(3) && len(h.pack[other]) > 0 {
			rank = other
		}
		if len(h.leads) > 0 && !h.oneIn(3) {
			entry, h.leads = h.leads[len(h.leads)-1], h.leads[:len(h.leads)-1]
		} else if entry = pick(h.Worker, h.pack[rank]); h.oneIn(2) {
			entry = slices.MinFunc([]*Entry{entry, pick(h.Worker, h.pack[rank])}, func(a, b *Entry) int { return cmp.Compare(a.Cost, b.Cost) })
		}
		if h.oneIn(10) { // what has been found so far may all go one way
			entry = h.freshStart(entry)
		}
		if h.Trail == Infected || h.isWorth(entry) {
			h.vary(entry, rank == infects, limit)
		}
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

func (h *Hunt) vary(entry *Entry, isInfected bool, limit uint64) {
	h.gauge.Passed(h.mutant)
	b := h.newBatch(h.corpus, entry, h.chooseCut(entry, isInfected), h.isNear)
	if b == nil {
		return
	}
	if h.mutated.Reset(0); !returns(h.mutated, b.prefix) {
		return
	}
	mutantStart := h.mutated.Save()
	h.gauge.Load(b.start)
	startDiffers := b.passed && h.rank() > reaches
	if isInfected {
		b.observers = h.observers
	}
	for b.until += b.cost; h.Kill == nil && h.within(min(b.until, limit)); {
		h.gauge.Passed(h.mutant)
		h.trials++
		next := b.attempt(b.variant(b.rest), func(i int, step *script.Step) { h.digests = append(h.digests[:i], h.gauge.Digest(step)) })
		if next == nil {
			continue
		}
		if next.Approaches = h.gauge.Nearer(); h.gauge.Passed(h.mutant) || startDiffers {
			h.mutated.Load(mutantStart)
			h.judge(b, next)
		}
	}
}

// judge runs on the mutant what the original has just run.
func (h *Hunt) judge(b *batch, entry *Entry) {
	for i, step := range entry.Script {
		outcome := h.mutated.Step(step)
		if outcome == lab.Strayed && h.Trail >= Unreliable {
			return
		}
		if outcome != lab.Returned || h.mutated.Digest(step) != h.digests[i] {
			h.Try(slices.Concat(b.prefix, entry.Script[:i+1]))
			return
		}
	}
	rank := h.rank()
	if h.leaks {
		h.countLeak(slices.Concat(b.prefix, entry.Script))
	}
	if rank > h.top { // what has been tried so far did not count
		h.top, h.leads = rank, nil
		h.gauge.SetBest(nil)
	} else if len(entry.Approaches) == 0 || rank < h.top && !slices.ContainsFunc(entry.Approaches, h.isNear) {
		return
	}
	h.gauge.Accept(entry.Approaches)
	h.trials -= min(h.trials, newsIsWorth)
	entry.Script = slices.Concat(b.prefix, entry.Script)
	if h.pack[rank] = append(h.pack[rank], entry); slices.ContainsFunc(entry.Approaches, h.isNear) {
		h.leads = append(h.leads, entry)
	}
}

// Leads returns the last scripts that took the mutant furthest, for a later hunt.
func (h *Hunt) Leads() (leads []script.Script) {
	const most = 4
	for _, entry := range h.pack[h.top][max(len(h.pack[h.top])-most, 0):] {
		if h.Kill == nil {
			leads = append(leads, entry.Script)
		}
	}
	return leads
}
