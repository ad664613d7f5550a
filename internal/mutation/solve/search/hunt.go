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
	// distances has the nearest that those of each rank have come to each goal.
	distances [ranks]map[int]uint64
	// sensitive has the comparisons that meet other numbers once the state is infected.
	sensitive map[int]bool
	// leads have just come nearer to a goal beside the mutant.
	leads                        []*Entry
	isNear                       func(lab.Approach) bool
	trials, disappoints, counted int
	// broken counts the long runs that have been tried with interludes.
	broken int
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

// NewHunt takes a mutant.
func (w *Worker) NewHunt(c *Corpus, mutant int) *Hunt {
	w.Take(mutant)
	blocks := w.BlocksOf(mutant)
	h := &Hunt{Worker: w, corpus: c, distances: [ranks]map[int]uint64{{}, {}, {}}, sensitive: map[int]bool{}}
	h.isNear = func(a lab.Approach) bool {
		block := w.Goals[a.Goal].Block
		return slices.ContainsFunc(blocks, func(own int) bool { return block == own || slices.Contains(w.Blocks[block].Successors, own) })
	}
	return h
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
	for _, shared := range entries {
		entry, isChampion := *shared, merits[shared] == 2
		switch h.Trail = max(h.Trail, Reached); {
		case h.Kill != nil:
			return
		case !h.within(limit):
			h.admit(&entry, false)
		case entry.Cost < work/16:
			h.sift(&entry, checkpoint{}, isChampion)
		default: // its earlier steps are mostly those of other entries too
			h.sift(&entry, entry.checkpointUpTo(len(entry.Script)-2), isChampion)
		}
	}
}

// sift runs an entry of the hunt's own on the mutant.
func (h *Hunt) sift(entry *Entry, from checkpoint, isLead bool) {
	m, count := h.mutated, len(entry.digests)
	h.setPatience(min(max(4*entry.Longest, 50_000), lab.LongestCall))
	h.resumeMutant(from)
	for i := from.steps; i < count; i++ {
		if outcome := m.Step(entry.Script[i]); outcome != lab.Returned || m.Digest(entry.Script[i]) != entry.digests[i] {
			h.Try(entry.Script[:i+1])
			h.admit(entry, false)
			return
		}
	}
	end := entry.checkpointUpTo(count)
	h.resumeOriginal(end)
	h.gauge.Run(entry.Script[end.steps:count])
	if entry.rank = h.rankSince(from); entry.rank == infects && entry.Cost > cheap {
		entry.keep(checkpoint{count, h.gauge.Save(), m.Save(), entry.Cost, entry.Longest})
	}
	h.countLeak(entry.Script)
	const mostLeads = 4
	isEarly := entry.rank > reaches && len(h.pack[entry.rank]) < mostLeads
	if h.admit(entry, isLead || isEarly); isLead || isEarly {
		h.isolate(entry, from)
	}
}

func (h *Hunt) admit(entry *Entry, isLead bool) {
	h.pack[entry.rank], h.top = append(h.pack[entry.rank], entry), max(h.top, entry.rank)
	if h.Trail = max(h.Trail, Reached); isLead {
		h.leads = append(h.leads, entry)
	}
}

// rankSince compares the two benches, which have run the same steps since a checkpoint.
func (h *Hunt) rankSince(from checkpoint) int {
	ours, theirs := h.gauge.Count(), h.mutated.Count()
	if from.mutant != nil {
		ours, theirs = ours-from.original.Count(), theirs-from.mutant.Count()
	}
	if h.isInfected() {
		return infects
	} else if ours != theirs {
		h.Trail = max(h.Trail, Diverted)
		return diverts
	}
	return reaches
}

// isInfected compares the states of the two benches, which have run the same steps.
func (h *Hunt) isInfected() bool {
	g, m := h.gauge.Bench, h.mutated
	differ, users := g.StaticsDiffer(m)
	switch h.leaks = g.LiveBlocks() != m.LiveBlocks(); {
	case h.leaks:
		h.Trail = max(h.Trail, Leaked)
	case differ:
		h.Trail, h.observers = max(h.Trail, Infected), users
	default:
		return g.HeapDiffers(m)
	}
	return true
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
	work := h.Work()
	exposing, d := h.exposes(s)
	if exposing != nil {
		// To check each access of a dear script takes long, and is done anyway once it has been shrunk.
		if _, ok := h.confirm(exposing, d, h.Work()-work > 32*cheap); ok {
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
	entry := &Entry{Script: s}
	h.setPatience(lab.LongestCall)
	if h.Measure(entry); len(entry.digests) == len(s) && h.Reaches(entry.reach, h.mutant) {
		h.disappoints = 0
		h.sift(entry, checkpoint{}, true)
	}
}

// Leads returns the last scripts that took the mutant furthest, for a later hunt.
func (h *Hunt) Leads() (leads []script.Script) {
	const most = 2
	for _, entry := range h.pack[h.top][max(len(h.pack[h.top])-most, 0):] {
		if h.Kill == nil {
			leads = append(leads, entry.Script)
		}
	}
	return leads
}
