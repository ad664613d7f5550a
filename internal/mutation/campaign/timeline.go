package campaign

import (
	"context"
	"fmt"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// Checkpoints are as many as pay for themselves, and as fit.
const (
	maxCheckpoints   = 1024
	minInterval      = 20_000
	checkpointMemory = 128 << 20
)

// timeline is a golden run cut into intervals, with what is reached in each. Workers share it.
type timeline struct {
	golden      *Golden
	interval    uint64 // the intended length of one
	checkpoints []*checkpoint
	anchors     []ir.Address
	coverage    *coverage
	outputCases *outputCases
	chronicle   chronicle
	callers     *callers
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

// survey runs the test a second time, now that the mutants are known.
func survey(ctx context.Context, m machine.Machine, golden *Golden, work Work) (*timeline, error) {
	line := &timeline{golden: golden, callers: new(callers), interval: max(golden.Instructions/maxCheckpoints, minInterval)}
	slots := newSlotPool(m)
	line.coverage = startCoverage(m, golden, work, slots)
	scouting := startScouting(m, golden, line.coverage, slots)
	line.outputCases = traceOutput(m, golden)
	judge := golden.newReferee()
	line.keepChronicle(m, judge)
	defer leaveTimeAlone(m)
	m.SetSink(func(output machine.Output) bool {
		line.outputCases.note(output)
		return judge.hear(output)
	})

	e := m.Engine()
	for stop, anchor := (machine.Stop{}), noAnchor; ; {
		due := e.Count() + line.addCheckpoint(m, judge, anchor)
		scouting.notePasses()
		stop, anchor = scouting.runToCheckpoint(due, line.interval, line.chronicle.interrupted == 0)
		line.coverage.endInterval(len(line.checkpoints) - 1)
		if stop.Final() || stop.Kind == machine.Interrupted {
			break
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if e.Count() > golden.Instructions {
			break
		}
	}
	if e.Count() != golden.Instructions || judge.verdict.Status.Detected() {
		return nil, &Bug{Cause: fmt.Sprintf("the golden run took %d instructions, then %d", golden.Instructions, e.Count())}
	}
	line.outputCases.stop()
	scouting.finish(line)
	return line, line.coverage.finish()
}

// addCheckpoint returns how many instructions should pass before the next.
func (line *timeline) addCheckpoint(m machine.Machine, judge *referee, anchor int) uint64 {
	e := m.Engine()
	taken := &checkpoint{
		snapshot: m.Snapshot(), referee: *judge, count: e.Count(), clockReads: m.ClockReads(),
		testCase: e.CPU.State[machine.SlotCase], anchor: anchor,
		readings: len(line.chronicle.readings), interruptions: len(line.chronicle.interruptions),
	}
	line.checkpoints = append(line.checkpoints, taken)
	if len(line.checkpoints) == 1 {
		return line.interval
	}
	size := taken.snapshot.Engine().Memory.NewBytes(line.checkpoints[len(line.checkpoints)-2].snapshot.Engine().Memory)
	// A checkpoint gets its share of the memory, and costs about an instruction a byte to take.
	share := float64(line.golden.Instructions) * float64(size) / checkpointMemory
	return max(line.interval, uint64(share), uint64(size))
}

// trial is one target under one test.
type trial struct {
	target int
	edits  []mutation.Edit
	// schedule holds the intervals in which the mutant may act. Elsewhere it does as the golden run
	// does, if it starts from the same state.
	schedule intervals
	// reached is the size of the schedule before tripwires narrow it.
	reached int
	// editsData means that the tripwires do not tell the whole story.
	editsData bool
	// transient means that it counts executions, and so can skip none.
	transient bool
	verdict   mutation.Verdict
	survival  mutation.Survival
	// doubtful means that the verdict rests on output that interruptions may have changed.
	doubtful bool
}

// settled reports whether nothing more is to be learnt.
func (t *trial) settled() bool {
	return t.verdict.Status != "" && t.verdict.Status != mutation.Survived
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
	t.reached = t.schedule.count()
	return t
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
