package campaign

import (
	"bytes"
	"context"
	"fmt"

	"goldrun/internal/engine"
	"goldrun/internal/machine"
)

// Checkpoints are as many as pay for themselves, and as fit. The run's length need not be known.
const (
	// minInterval is for a short run. Taking a checkpoint costs as much as minLongInterval does.
	minInterval, minLongInterval = 20_000, 64_000
	// An interval is this share of all that came before it.
	intervalShare = 256
	// checkpointMemory is what they may hold while the run grows threefold.
	checkpointMemory = 32 << 20
	// spareMemory is what they may hold in all, beyond one copy of the guest's memory.
	spareMemory = 64 << 20
	// minAnchoredRun is the length below which running a mutant to the end is as quick.
	minAnchoredRun = 500_000
)

// intervalAt returns the intended length of the interval at a count. A run whose length is not yet known is long.
func (g *Golden) intervalAt(count uint64) uint64 {
	if g.Instructions != 0 && g.Instructions <= shortRun {
		return minInterval
	}
	return max(count/intervalShare, minLongInterval)
}

// surveyor makes a timeline of the run on a stand.
type surveyor struct {
	*stand
	line     *timeline
	scouting *scouting
	timer    engine.Hook // only names a break
	targets  int
	// due is the count of the next checkpoint, and kept the bytes that they hold.
	due, kept uint64
	// output is what came in each interval, since a referee cannot be made before the run has ended.
	output [][]machine.Output
	// heard counts the bytes of both streams.
	heard int
}

// survey runs the test once more, now that the mutants are known.
func survey(ctx context.Context, s *stand, golden *Golden, work Work) (*timeline, error) {
	judge := golden.newReferee()
	surveyor := startSurvey(s, golden, golden.buffers, work, judge.hear)
	e := s.machine.Engine()
	for stop := (machine.Stop{}); stop.Kind == machine.Limit && e.Count() <= golden.Instructions; {
		if stop = surveyor.run(e.Count() + pollInterval); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if e.Count() != golden.Instructions || judge.verdict.Status.Detected() {
		return nil, &Bug{Cause: fmt.Sprintf("the golden run took %d instructions, then %d", golden.Instructions, e.Count())}
	}
	return surveyor.finish()
}

// startSurvey needs of the Golden only what is loaded, until finish. buffers are those to trace output through.
func startSurvey(stand *stand, golden *Golden, buffers []buffer, work Work, sink machine.Sink) *surveyor {
	m, line := stand.machine, &timeline{golden: golden, callers: new(callers)}
	line.coverage, line.outputCases = startCoverage(m, golden, work), traceOutput(m, buffers)
	s := &surveyor{stand: stand, line: line, scouting: startScouting(stand.profiler, line.coverage), targets: len(work.Targets)}
	line.keepChronicle(m, &s.heard)
	m.SetSink(func(output machine.Output) bool {
		line.outputCases.note(output)
		s.log(output)
		return sink(output)
	})
	s.addCheckpoint(noAnchor)
	return s
}

// log joins the pieces of a stream, which a referee hears alike however they are cut.
func (s *surveyor) log(output machine.Output) {
	isStream := output.Stream != machine.File && output.File == ""
	if isStream {
		s.heard += len(output.Data)
	}
	pieces := &s.output[len(s.output)-1]
	if last := len(*pieces) - 1; isStream && last >= 0 && (*pieces)[last].Stream == output.Stream && (*pieces)[last].File == "" {
		(*pieces)[last].Data = append((*pieces)[last].Data, output.Data...)
		return
	}
	output.Data = bytes.Clone(output.Data)
	*pieces = append(*pieces, output)
}

// run is the machine's Run, with checkpoints on the way.
func (s *surveyor) run(limit uint64) machine.Stop {
	e := s.machine.Engine()
	defer e.BreakNear(0, nil)
	for {
		e.BreakNear(s.due, &s.timer)
		switch stop := s.machine.Run(limit); {
		case isOwn(stop, &s.scouting.hook):
			s.endInterval(s.scouting.armed())
		case isOwn(stop, &s.timer):
			s.attendTimer()
		default:
			return stop
		}
	}
}

// attendTimer takes the checkpoint that is due, unless it is too large or can wait for an anchor.
func (s *surveyor) attendTimer() {
	e := s.machine.Engine()
	length, changed := e.Count()-s.latest().count, e.Memory.ChangedBytes()
	// A mutant that is interrupted can rejoin only at the very count.
	anchored := s.line.chronicle.interrupted == 0 && (s.line.golden.Instructions == 0 || s.line.golden.Instructions >= minAnchoredRun)
	switch {
	case s.kept+changed > spareMemory+e.Memory.MappedBytes():
		s.scouting.disarm(false)
		s.due = e.Count() + max(length, minInterval)
	case anchored && s.scouting.armed() == noAnchor && s.scouting.arm(length):
		s.due += length
	default:
		s.endInterval(noAnchor)
	}
}

func (s *surveyor) latest() *checkpoint { return s.line.checkpoints[len(s.line.checkpoints)-1] }

func (s *surveyor) endInterval(anchor int) {
	s.line.coverage.endInterval(len(s.line.checkpoints) - 1)
	s.addCheckpoint(anchor)
}

func (s *surveyor) addCheckpoint(anchor int) {
	m, e, line := s.machine, s.machine.Engine(), s.line
	taken := &checkpoint{
		snapshot: m.Snapshot(), count: e.Count(), clockReads: m.ClockReads(), testCase: e.CPU.State[machine.SlotCase], anchor: anchor,
		readings: len(line.chronicle.readings), interruptions: len(line.chronicle.interruptions),
	}
	var size, length uint64
	if len(line.checkpoints) > 0 {
		size, length = uint64(taken.snapshot.Engine().Memory.NewBytes(s.latest().snapshot.Engine().Memory)), taken.count-s.latest().count
	}
	line.checkpoints, s.output = append(line.checkpoints, taken), append(s.output, nil)
	s.scouting.disarm(anchor != noAnchor)
	s.scouting.notePasses(length)
	// A checkpoint gets its share of the memory, and its pages take time to copy.
	share := float64(taken.count) * float64(size) / checkpointMemory
	s.due, s.kept = taken.count+max(line.golden.intervalAt(taken.count), uint64(share), size/2), s.kept+size
}

// finish takes the instrumentation out. The Golden must be complete by now.
func (s *surveyor) finish() (*timeline, error) {
	line, golden := s.line, s.line.golden
	line.coverage.endInterval(len(line.checkpoints) - 1)
	leaveTimeAlone(s.machine)
	line.outputCases.stop()
	s.scouting.finish(line)
	// Code that goes on counting is a little slower, but need not be translated again.
	s.profiler.stop(golden.Instructions*uint64(s.targets) < 1<<30 || golden.Instructions <= shortRun)
	s.machine.SetSink(nil)
	s.machine.SetPatience(s.patience, s.patience)

	judge := golden.newReferee()
	for k, point := range line.checkpoints {
		point.referee = *judge
		for _, output := range s.output[k] {
			judge.hear(output)
		}
		clockReads := golden.clockReads
		if k+1 < len(line.checkpoints) {
			clockReads = line.checkpoints[k+1].clockReads
		}
		if clockReads != point.clockReads {
			line.readsClock.add(k)
		}
	}
	if !judge.comparesOutput() {
		line.chronicle.forgetOutput()
	}
	line.uses, line.testEnds = newUses(line), golden.findTestEnds()
	return line, line.coverage.finish()
}
