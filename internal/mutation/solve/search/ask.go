package search

import (
	"cmp"
	"slices"

	"goldrun/internal/mutation/prove"
	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// Ask has the solver choose the numbers of one call, in the script that has come nearest to the mutant.
func (h *Hunt) Ask() {
	const dearestCall = 4000
	entry := h.nearest()
	if h.Kill != nil || entry == nil || entry.Longest > dearestCall {
		return
	}
	last := h.lastToEnter(entry.Script)
	prefix := entry.Script[:last]
	if again := entry.Script[last].Again; again > 0 {
		prefix = entry.Script.CutAt(last, again-1)
	}
	h.gauge.Reset(0)
	h.gauge.Run(prefix)
	before, blocks := h.gauge.Save(), h.gauge.Allocations()
	if h.gauge.Step(entry.Script[last]); h.gauge.Allocations() > blocks { // the solver would have to follow malloc
		return
	}
	h.gauge.Load(before)
	staging := h.gauge.Stage(entry.Script[last])
	if staging == nil {
		return
	}
	values, reason, err := h.prover.FindInput(h.ctx, h.Mutants[h.mutant], staging.Scene)
	if h.Err = err; values == nil {
		if reason == prove.Alike && h.differsOutOfRange(*staging.Scene) {
			h.Trail = max(h.Trail, OutOfRange)
		}
		return
	}
	s := slices.Concat(prefix, staging.Steps(values))
	if conform(h.Function(s[len(s)-1].Call), s[len(s)-1]); h.corpus.Admits(s) {
		h.Follow(s)
	}
}

// differsOutOfRange asks again, and lets enums and booleans be any number. No test is made of the answer.
func (h *Hunt) differsOutOfRange(scene prove.Scene) bool {
	if !slices.ContainsFunc(scene.Free, func(field prove.Field) bool { return field.Choices != nil }) {
		return false
	}
	scene.Free = slices.Clone(scene.Free)
	for i := range scene.Free {
		scene.Free[i].Choices = nil
	}
	values, _, err := h.prover.FindInput(h.ctx, h.Mutants[h.mutant], &scene)
	h.Err = err
	return values != nil
}

// nearest returns a cheap entry that reaches the mutant, or else the one that enters the latest block ahead of it.
func (h *Hunt) nearest() *Entry {
	if reaching := slices.Concat(h.pack[reaches], h.pack[diverts], h.pack[infects]); len(reaching) > 0 {
		return slices.MinFunc(reaching, func(a, b *Entry) int { return cmp.Compare(a.Cost, b.Cost) })
	}
	if goal := h.nearestGoal(); goal >= 0 {
		own := *h.corpus.champions[goal]
		return &own
	}
	return nil
}

// nearestGoal returns that of the latest block up to the mutant's which a script has entered, or -1.
func (h *Hunt) nearestGoal() int {
	for _, own := range h.BlocksOf(h.mutant) {
		for block := own; block >= h.Blocks[own].Entry; block-- {
			if goal := h.Blocks[block].Goal; h.corpus.champions[goal] != nil {
				return goal
			}
		}
	}
	return -1
}

// lastToEnter returns the last step that comes into the mutant's function.
func (h *Hunt) lastToEnter(s script.Script) (last int) {
	blocks := h.BlocksOf(h.mutant)
	isEntry := func(a lab.Approach) bool {
		return slices.ContainsFunc(blocks, func(block int) bool { return h.Goals[a.Goal].Block == h.Blocks[block].Entry })
	}
	h.gauge.Reset(0)
	for i, step := range s {
		if approaches, _ := h.gauge.Profile(func() { h.gauge.Step(step) }); slices.ContainsFunc(approaches, isEntry) {
			last = i
		}
	}
	return last
}
