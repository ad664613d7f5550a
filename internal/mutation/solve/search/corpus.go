package search

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// Entry is a script that came nearer to some goals than any before it.
type Entry struct {
	Script script.Script `json:"script"`
	// Cost is the work of one run, and Longest the instructions of its longest call.
	Cost       uint64         `json:"cost"`
	Longest    uint64         `json:"longest"`
	Approaches []lab.Approach `json:"approaches"`

	// These are set by Measure.
	reach       lab.Reach
	digests     []uint64
	checkpoints []checkpoint
	// rank is how far it takes the mutant of a hunt, which has its own copy.
	rank int
}

// Corpus is what the search has learnt of a subject. Jobs only read it.
type Corpus struct {
	*lab.Subject
	// Pokes lets scripts write to the fields of what the user's code has made.
	Pokes bool

	// champions has the nearest entry for each goal, and distances how near that came.
	champions []*Entry
	distances []uint64
	// entries have all been champions.
	entries []*Entry
	// Reached counts the goals with no distance left.
	Reached int

	// What the existing tests pass, and how values of each type can be had.
	arguments map[parameterOf][]script.Value
	texts     [][]byte
	sources   map[string][]script.Script
	seen      map[string]bool
	// makers and users are the functions that return a pointer to a type, and those that take one.
	makers, users map[string][]*script.Function
	// installers hand the user's code the test's own allocator.
	installers script.Script

	aim
}

type parameterOf struct {
	function string
	index    int
}

// NewCorpus returns an empty one.
func NewCorpus(subject *lab.Subject) *Corpus {
	c := &Corpus{
		Subject: subject, champions: make([]*Entry, len(subject.Goals)), distances: slices.Repeat([]uint64{lab.Far}, len(subject.Goals)),
		arguments: map[parameterOf][]script.Value{}, sources: map[string][]script.Script{}, seen: map[string]bool{},
		makers: map[string][]*script.Function{}, users: map[string][]*script.Function{},
	}
	for _, f := range subject.Public {
		if f.Result.IsPointer() && !f.Result.ByValue {
			c.makers[f.Result.Target.Key] = append(c.makers[f.Result.Target.Key], f)
		}
		for _, parameter := range f.Parameters {
			if parameter.IsPointer() && !parameter.Target.Const && !parameter.ByValue {
				c.users[parameter.Target.Key] = append(c.users[parameter.Target.Key], f)
			}
			if parameter.IsPointer() && parameter.Target.IsPointer() && !parameter.Target.Const {
				c.makers[parameter.Target.Target.Key] = append(c.makers[parameter.Target.Target.Key], f)
			}
		}
	}
	c.findInstallers()
	return c
}

// Add takes the entries that are nearer to a goal, or as near and cheaper. It returns them, for Measure.
func (c *Corpus) Add(found []*Entry) (taken []*Entry) {
	for _, entry := range found {
		for _, approach := range entry.Approaches {
			goal := approach.Goal
			if cmp.Or(cmp.Compare(approach.Distance, c.distances[goal]), cmp.Compare(entry.Cost, cmp.Or(c.champions[goal], entry).Cost)) >= 0 {
				continue
			}
			if approach.Distance == 0 && c.distances[goal] != 0 {
				c.Reached++
			}
			c.champions[goal], c.distances[goal] = entry, approach.Distance
		}
	}
	for _, entry := range found {
		if slices.ContainsFunc(entry.Approaches, func(a lab.Approach) bool { return c.champions[a.Goal] == entry }) {
			taken = append(taken, entry)
			c.noteSource(entry.Script)
		}
	}
	c.entries = append(c.entries, taken...)
	return taken
}

// Keep adds entries that a hunt may start from, though they are no champions.
func (c *Corpus) Keep(entries []*Entry) { c.entries = append(c.entries, entries...) }

// Scripts returns those of the champions, for another program that has the same code.
func (c *Corpus) Scripts() (scripts []script.Script) {
	seen := map[*Entry]bool{nil: true}
	for _, champion := range c.champions {
		if !seen[champion] {
			seen[champion], scripts = true, append(scripts, champion.Script)
		}
	}
	return scripts
}

// Heft returns the work in which a job can get somewhere: more for much code, and for dear scripts.
func (c *Corpus) Heft() uint64 {
	const workOfGoal, runs, least = 3000, 40, 1 << 20
	var total uint64
	for _, entry := range c.entries {
		total += entry.Cost
	}
	return max(workOfGoal*uint64(len(c.Goals)), runs*total/uint64(max(len(c.entries), 1)), least)
}

// Size returns the number of entries so far.
func (c *Corpus) Size() int { return len(c.entries) }

func (c *Corpus) noteSource(s script.Script) {
	const longest = 8
	for last := len(s) - 1; last >= max(len(s)-2, 0); last-- {
		if f := c.Function(s[last].Call); f != nil && f.Result.IsPointer() && len(s) <= longest {
			c.sources[f.Result.Target.Key] = append(c.sources[f.Result.Target.Key], s.Slice(last))
		}
	}
}

// isNew reports whether a value has not been seen under a name.
func (c *Corpus) isNew(name string, value any) bool {
	text, _ := json.Marshal(value) // scripts are plain data
	key := name + string(text)
	known := c.seen[key]
	c.seen[key] = true
	return !known
}

// Learn takes the arguments of an existing test, and returns short scripts that do parts of what it does.
func (c *Corpus) Learn(recorded script.Script) (seeds []script.Script) {
	const mostSlices, longestSlice = 400, 32
	stride := len(recorded)/mostSlices + 1
	for i := 0; i < len(recorded); i += stride {
		c.learnArguments(recorded[i])
		if recorded[i].Set != nil {
			continue
		}
		// What went just before may have set up state that no argument shows.
		nearby := recorded[max(i-200, 0) : i+1]
		for _, s := range []script.Script{nearby.Slice(len(nearby) - 1), recorded[max(i-2, 0) : i+1], recorded[max(i-12, 0) : i+1]} {
			if s = s.Renumbered(); len(s) <= longestSlice && c.Admits(s) && c.isNew("seed", s) {
				seeds = append(seeds, s)
			}
		}
	}
	for length := len(recorded); length > 2*longestSlice; length = length * 2 / 3 {
		if s := condensed(recorded[:length]); c.Admits(s) {
			seeds = append(seeds, s)
		}
	}
	return seeds
}

// condensed stands for a long run of calls by a few of them, each made many times.
func condensed(recorded script.Script) (s script.Script) {
	const pieces, mostCalls = 16, 150
	stride := len(recorded) / pieces
	for i := 0; i < len(recorded); i++ {
		switch {
		case i < 3 && recorded[i].Call != recorded[i+1].Call: // set-up
			s = append(s, recorded[i])
		case i%stride == stride/2 && recorded[i].Set == nil:
			s = append(s, recorded[i:].CutAt(0, min(stride, mostCalls)-1)...)
		}
	}
	return s
}

func (c *Corpus) learnArguments(step *script.Step) {
	for i, arg := range step.Args {
		if key := (parameterOf{step.Call, i}); step.Set == nil && isSelfContained(arg) && c.isNew(step.Call+string(rune('a'+i)), withoutIDs(arg)) {
			c.arguments[key] = append(c.arguments[key], arg)
		}
	}
	var learnTexts func(script.Value)
	learnTexts = func(v script.Value) {
		if v.Object == nil {
			return
		}
		if data := v.Object.Data; len(data) > 1 && data[0] != 0 && len(v.Object.Pointers) == 0 && c.isNew("text", data) {
			c.texts = append(c.texts, data)
		}
		for _, pointer := range v.Object.Pointers {
			learnTexts(pointer.Value)
		}
	}
	for _, arg := range step.Args {
		learnTexts(arg)
	}
}

func withoutIDs(v script.Value) script.Script {
	return script.Script{{Args: []script.Value{v}}}.Renumbered()
}

func isSelfContained(v script.Value) bool {
	made, contained := map[script.ID]bool{}, true
	(&script.Step{Args: []script.Value{v}}).Touches(func(id script.ID, makes bool) {
		contained, made[id] = contained && (makes || made[id]), true
	})
	return contained
}

// Admits reports whether a new test could hold a script.
func (c *Corpus) Admits(s script.Script) bool { return admits(c.Subject, s) }

func admits(subject *lab.Subject, s script.Script) bool {
	if !subject.IsPublic(s) || len(s) == 0 {
		return false
	}
	return !subject.Rows || !slices.ContainsFunc(s, func(step *script.Step) bool {
		// Each row has its own buffers.
		isOwn := func(v script.Value) bool { return v.IsPlain() || v.Object != nil && step.Again == 0 }
		return step.Call != s[0].Call || slices.ContainsFunc(step.Args, func(v script.Value) bool { return !isOwn(v) })
	})
}

// Measure notes what an entry reaches and leaves, and keeps a few of the states of a dear one.
func (w *Worker) Measure(entry *Entry) {
	g, count := w.gauge, len(entry.Script)
	var at, kept checkpoint
	entry.digests, entry.checkpoints = nil, nil
	_, entry.reach = g.Profile(func() {
		g.Reset(0)
		for _, step := range entry.Script {
			before := g.Work
			if g.Step(step) != lab.Returned {
				break
			}
			at.steps, at.cost, at.longest = at.steps+1, at.cost+g.Work-before, g.Longest
			entry.digests = append(entry.digests, g.Digest(step))
			isNearEnd := at.steps >= count-2
			if gain := at.cost - kept.cost; gain > cheap && (isNearEnd || gain > entry.Cost/4) {
				kept = at
				kept.original = g.Save()
				entry.checkpoints = append(entry.checkpoints, kept)
			}
		}
	})
	if entry.Cost == 0 {
		entry.Cost, entry.Longest = at.cost, at.longest
	}
}

// Reaching returns the entries from an index on that reach a mutant.
func (c *Corpus) Reaching(mutant, from int) []*Entry {
	return slices.DeleteFunc(slices.Clone(c.entries[from:]), func(entry *Entry) bool { return !c.Reaches(entry.reach, mutant) })
}

// aim says where effort should go.
type aim struct {
	goals     lottery[int]
	functions lottery[*script.Function]
	// weights has that of each block's goals.
	weights []int
}

// Aim turns the search towards some mutants: above all to the branches that keep it from those not yet reached.
func (c *Corpus) Aim(wanted []int) {
	const frontier, near = 24, 4
	entered := func(block int) bool { return c.distances[c.Blocks[block].Goal] == 0 }
	holds, leads := map[int]bool{}, make([]bool, len(c.Blocks))
	for _, mutant := range wanted {
		for _, block := range c.BlocksOf(mutant) {
			holds[c.Blocks[block].Entry], leads[block] = true, leads[block] || !entered(block)
		}
	}
	calls := maps.Clone(holds)
	isNewWay := func(block int) bool { return leads[block] }
	for changed := true; changed; {
		changed = false
		for index, block := range slices.Backward(c.Blocks) {
			if !leads[index] && !entered(index) && (slices.ContainsFunc(block.Successors, isNewWay) || slices.ContainsFunc(block.Callees, isNewWay)) {
				leads[index], changed = true, true
			}
			if !calls[block.Entry] && slices.ContainsFunc(block.Callees, func(entry int) bool { return calls[entry] }) {
				calls[block.Entry], changed = true, true
			}
		}
	}

	c.aim = aim{weights: make([]int, len(c.Blocks))}
	for index, block := range c.Blocks {
		switch {
		case slices.ContainsFunc(block.Successors, isNewWay):
			c.weights[index] = frontier
		case holds[block.Entry]:
			c.weights[index] = near
		case calls[block.Entry]:
			c.weights[index] = 1
		}
	}
	for goal, champion := range c.champions {
		if champion != nil {
			c.goals.add(goal, c.weightOf(goal, c.distances))
		}
	}
	for _, f := range c.Public {
		weight := 1
		if entry, known := c.EntryOf(f); known && leads[entry] {
			weight = frontier
		} else if known && calls[entry] {
			weight = near
		}
		c.functions.add(f, weight)
	}
}

// isSpent reports whether a comparison has had all its outcomes.
func (c *Corpus) isSpent(goal int, distances []uint64) bool {
	first := goal - int(c.Goals[goal].Kind-lab.Below)
	return slices.Max(distances[first:first+3]) == 0
}

// weightOf favours a comparison that has an outcome still to come.
func (c *Corpus) weightOf(goal int, distances []uint64) int {
	kind, weight := c.Goals[goal].Kind, 1+c.weights[c.Goals[goal].Block]
	if kind < lab.Below {
		return weight
	}
	first := goal - int(kind-lab.Below)
	switch outcomes := distances[first : first+3]; {
	case slices.Contains(outcomes, lab.Far):
		return 6 * weight
	case !c.isSpent(goal, distances):
		return 2 * weight
	}
	return (weight + 1) / 2
}

// lottery draws items by weight.
type lottery[T any] struct {
	items  []T
	totals []int
}

func (l *lottery[T]) add(item T, weight int) {
	if len(l.totals) > 0 {
		weight += l.totals[len(l.totals)-1]
	}
	l.items, l.totals = append(l.items, item), append(l.totals, weight)
}

func (l *lottery[T]) draw(w *Worker) T {
	index, _ := slices.BinarySearch(l.totals, 1+w.random.IntN(l.totals[len(l.totals)-1]))
	return l.items[index]
}
