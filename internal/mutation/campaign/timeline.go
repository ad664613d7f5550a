package campaign

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// timeline is a golden run cut into intervals, with what is reached in each. Workers share it.
type timeline struct {
	golden      *Golden
	checkpoints []*checkpoint
	anchors     map[ir.Address]int // their numbers
	coverage    *coverage
	outputCases *outputCases
	chronicle   chronicle
	callers     *callers
	uses        *uses
	testEnds    testEnds
	// readsClock holds the intervals in which the count has an effect.
	readsClock intervals
}

// checkpoint is the golden run at the start of an interval.
type checkpoint struct {
	snapshot   machine.Snapshot
	referee    referee
	count      uint64
	clockReads uint64
	testCase   uint32
	// readings and interruptions count those of the chronicle that came before it.
	readings, interruptions int
	// anchor is the one whose pass it was taken at, or noAnchor if only its count tells where it is.
	anchor int
	// passes says how often each anchor has been passed, and upcoming at which checkpoint each is next.
	passes   []uint32
	upcoming []int
}

// trial is one target under one test.
type trial struct {
	target int
	edits  []mutation.Edit
	// schedule holds the intervals in which the mutant may act. Elsewhere it does as the golden run
	// does, if it starts from the same state.
	schedule intervals
	// reachedIn is the schedule before tripwires narrow it, and reached its size.
	reachedIn intervals
	reached   int
	// branches is the answer of onlyBranches, once it is known.
	branches *bool
	// advised means that an earlier test has settled what the mutant calls for, should it survive.
	advised bool
	// editsData means that the tripwires do not tell the whole story.
	editsData bool
	// transient means that it counts executions, and so can skip none.
	transient bool
	verdict   mutation.Verdict
	survival  mutation.Survival
	// doubtful means that the verdict rests on output that interruptions may have changed.
	doubtful bool
	// killers are the named tests that detect it.
	killers []int
}

// settled reports whether nothing more is to be learnt.
func (t *trial) settled() bool {
	return t.verdict.Status != "" && t.verdict.Status != mutation.Survived
}

// onlyBranches reports whether the edits change no more than where branches go. Their tripwires then read no memory,
// and overlook nothing.
func (t *trial) onlyBranches() bool {
	isMore := func(edit mutation.Edit) bool {
		if edit.Class == isa.Data || edit.Original().Flow != isa.FlowJump {
			return true
		}
		return slices.ContainsFunc(append([]isa.Inst{edit.Original()}, edit.Replacement...), func(in isa.Inst) bool {
			effects := isa.Meaning(edit.Object.Arch, &ir.Builder{}, &in, edit.Address).Effects()
			return !effects.Writes.Empty() || effects.Accesses() || effects.Traps
		})
	}
	if t.branches == nil {
		t.branches = new(!slices.ContainsFunc(t.edits, isMore))
	}
	return *t.branches
}

// newTrial returns nil if the golden run does not reach the target.
func (line *timeline) newTrial(index int, target Target) *trial {
	t := &trial{target: index}
	writable, entered := false, false
	for _, mutant := range target {
		if len(line.golden.addressesOf(PlaceOf(&mutant.Edits[0]))) == 0 {
			continue
		}
		t.edits = append(t.edits, mutant.Edits...)
		entered = entered || mutant.Entry != 0 && line.coverage.code[entryOf(mutant)].ran()
		for i := range mutant.Edits {
			edit := &mutant.Edits[i]
			t.schedule.addAll(line.coverage.intervalsOf(edit))
			if t.transient = t.transient || edit.Once != 0; edit.Class == isa.Data {
				t.editsData, writable = true, writable || line.coverage.reads.mayChange(edit)
			}
		}
	}
	if t.schedule == nil && !entered {
		return nil
	}
	if writable { // a variable's first value may have been copied, or replaced, by any checkpoint
		for k := range line.checkpoints {
			t.schedule.add(k)
		}
	}
	t.reachedIn, t.reached = t.schedule, t.schedule.count()
	return t
}

// endOf returns the count at which an interval ends.
func (line *timeline) endOf(k int) uint64 {
	if k+1 < len(line.checkpoints) {
		return line.checkpoints[k+1].count
	}
	return line.golden.Instructions
}

// MayHaveRun, Targets and HandlesFaults make a timeline an infection.Golden.
func (line *timeline) MayHaveRun(address ir.Address) bool {
	return line.golden.profile.mayHaveRun(address)
}
func (line *timeline) HandlesFaults() bool { return line.golden.handlesFaults }
func (line *timeline) Targets(address ir.Address) ([]ir.Address, bool) {
	return line.coverage.targetsOf(address)
}

// isOwn reports whether a stop is a break by the given hook.
func isOwn(stop machine.Stop, hook *engine.Hook) bool {
	return stop.Kind == machine.Break && stop.Hook == hook
}
