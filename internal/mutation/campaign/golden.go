package campaign

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"goldrun/internal/machine"
	"goldrun/internal/mutation/evidence"
	"goldrun/internal/mutation/framework"
)

// MaxOutput bounds the standard output and error of a golden run. A mutant's is never kept.
const MaxOutput = 256 << 20

// Golden is a test's run on the program as it was built.
type Golden struct {
	Test         *Test
	Instructions uint64
	// Cases is the number of marked test cases.
	Cases int
	// KillOn is the rule in force, and Framework the test framework that was recognised, if any.
	KillOn    KillOn
	Framework string

	end           machine.Stop
	output        transcript
	observed      []byte // see machine.ObservedWrites
	slept         time.Duration
	patience      uint64 // see machine.Machine
	clockReads    uint64
	handlesFaults bool
	profile       *profile
	marker        *Place
	buffers       []buffer
	suite         framework.Judge
	firstCase     map[Place]int
	// roster is nil if no tests or cases can be told apart within the run.
	roster *roster
	// isBlurred says that the lines of several tests have come out of a buffer together, and byLines that the
	// machine has asked the guest to write each at once.
	isBlurred, byLines bool
	// stand and line are what RecordAhead has kept for Run.
	stand *stand
	line  *timeline
}

// GoldenFailure means that a test gives no baseline, and so no honest score.
type GoldenFailure struct {
	Test, Cause string
	// Output is the end of what it printed.
	Output string
}

func (f *GoldenFailure) Error() string {
	return fmt.Sprintf("%s: the golden run fails: %s", f.Test, f.Cause)
}

// Record makes the golden run of a test.
func Record(ctx context.Context, test *Test) (*Golden, error) { return recordTest(ctx, test, nil) }

func recordTest(ctx context.Context, test *Test, ahead *ahead) (*Golden, error) {
	marker, err := findMarker(test)
	if err != nil {
		return nil, err
	}
	g, cutShort, err := record(ctx, &Golden{Test: test, marker: marker}, nil, ahead)
	if err == nil && cutShort { // now that its last summary is known, the run can end there
		g, _, err = record(ctx, &Golden{Test: test, marker: marker}, &g.suite, nil)
	} else if err == nil && g.end.Rest.Patience != 0 {
		g = g.withLessPatience(ctx)
	} else if err == nil && g.isBlurred && g.roster == nil && g.KillOn == KillOnTests {
		g = g.lineByLine(ctx)
	}
	test.Secrets.concealFailure(err)
	if err == nil && marker != nil && g.Cases == 0 {
		g.Close()
		return nil, fmt.Errorf("%s never calls the case marker %s; if it was inlined, mark it noinline", test.Name, test.CaseMarker)
	}
	return g, err
}

// withLessPatience spares the mutants the long wait which has shown that a rest is final, if the run is the same without it.
func (g *Golden) withLessPatience(ctx context.Context) *Golden {
	brief, _, err := record(ctx, &Golden{Test: g.Test, marker: g.marker, patience: g.end.Rest.Patience}, nil, nil)
	if err != nil || brief.end.Kind != g.end.Kind || !reflect.DeepEqual(brief.output, g.output) {
		return g
	}
	return brief
}

// lineByLine returns a run whose output tells its tests apart, if the C library can be got to write each line at once.
func (g *Golden) lineByLine(ctx context.Context) *Golden {
	prompt, cutShort, err := record(ctx, &Golden{Test: g.Test, marker: g.marker, byLines: true}, nil, nil)
	if err != nil || cutShort || prompt.roster == nil || prompt.Framework != g.Framework {
		return g
	}
	g.Close()
	return prompt
}

func record(ctx context.Context, g *Golden, known *framework.Judge, ahead *ahead) (_ *Golden, cutShort bool, err error) {
	s, err := g.newStand()
	if err != nil {
		return nil, false, err
	}
	test, m, e := g.Test, s.machine, s.machine.Engine()
	defer func() {
		if g.stand == nil {
			m.Close()
		}
	}()
	r := newRecorder(g, m, test.Watch(m))
	r.rollCall = startRollCall(s.profiler, r.watcher.Watcher)
	if known != nil {
		r.known = *known
	}
	m.SetSink(r.hear)

	var surveyor *surveyor
	if ahead != nil {
		if s.markStart(); ahead.awaitWork != nil {
			surveyor = r.restartWithSurvey(ctx, s, ahead.awaitWork)
		}
	}
	run := m.Run
	if surveyor != nil {
		run = surveyor.run
	}
	if r.run(ctx, r.rollCall.attend(run), test.MaxInstructions); ctx.Err() != nil {
		return nil, false, ctx.Err()
	}
	cutShort, g.profile = r.cutShort, s.profiler.result()
	g.Instructions, g.Cases = e.Count(), int(e.CPU.State[machine.SlotCase])
	g.slept, g.clockReads, g.handlesFaults = m.Slept(), m.ClockReads(), e.DataFaults() > 0
	r.keepFiles(m.WrittenFiles())

	var failure framework.Failure
	g.suite, failure = r.watcher.Conclude(cutShort || known != nil)
	g.KillOn, g.Framework = test.settle(&g.suite), g.suite.Framework()
	if cause := r.failure(failure, cutShort); cause != "" {
		return nil, false, &GoldenFailure{test.Name, cause, g.lastLines()}
	}
	g.roster, g.isBlurred = r.rollCall.finish(g, r.watcher.Watcher), r.rollCall.isBlurred()
	if ahead != nil && !cutShort && g.end.Rest.Patience == 0 { // or else the run is made again
		g.keep(s, surveyor)
	}
	return g, cutShort, nil
}

// Watch starts to gather the evidence of a run of the test.
func (t *Test) Watch(m machine.Machine) *evidence.Witness {
	witness := evidence.Watch(m, t.Program, t.Rules.Patterns)
	witness.Driven, witness.ByOutput = len(t.Called) > 0 || t.Scripted, t.Rules.KillOn == KillOnOutput
	return witness
}

// watchAgain returns a witness for another run on the same machine, from one that has heard nothing.
func (t *Test) watchAgain(unused evidence.Witness) *evidence.Witness {
	unused.Watcher = framework.NewWatcher(t.Program, t.Rules.Patterns)
	return &unused
}

// recorder takes down a golden run's output.
type recorder struct {
	golden  *Golden
	machine machine.Machine
	watcher *evidence.Witness
	// rollCall is nil in a rehearsal.
	rollCall *rollCall
	// known is the judge of an earlier run that was cut short.
	known    framework.Judge
	overflow bool
	// appended has what was written to each file, while that was only ever at its end.
	appended map[string][]byte
	lastCase [2]uint32
	// cutShort means that the run has outlasted its verdict.
	cutShort bool
}

func newRecorder(g *Golden, m machine.Machine, watcher *evidence.Witness) recorder {
	return recorder{golden: g, machine: m, watcher: watcher, appended: map[string][]byte{}}
}

func (r *recorder) goesOn() bool {
	return r.golden.end.Kind == machine.Limit && r.machine.Engine().Count() < r.golden.Test.MaxInstructions && !r.cutShort
}

// run goes on up to a count, by way of the machine's Run or of something that stands for it.
func (r *recorder) run(ctx context.Context, run func(limit uint64) machine.Stop, limit uint64) {
	for e, g := r.machine.Engine(), r.golden; r.goesOn() && e.Count() < limit && ctx.Err() == nil; {
		g.end = run(min(e.Count()+pollInterval, limit, g.Test.MaxInstructions))
		r.cutShort = r.watcher.Outlasts(g.end)
	}
}

func (r *recorder) hear(output machine.Output) bool {
	if output.File == machine.ObservedWrites {
		r.golden.observed = append(r.golden.observed, output.Data...)
		r.overflow = len(r.golden.observed) > MaxOutput
		return r.watcher.Hear(output) && !r.overflow
	}
	if output.Stream == machine.File {
		sofar, known := r.appended[output.File]
		if (sofar != nil || !known) && output.Offset == int64(len(sofar)) && len(sofar) < MaxOutput {
			r.appended[output.File] = append(sofar, output.Data...)
		} else {
			r.appended[output.File] = nil
		}
		return r.watcher.Hear(output)
	}
	streams := &r.golden.output.streams
	if r.overflow = len(streams[0])+len(streams[1])+len(output.Data) > MaxOutput; r.overflow {
		return false
	}
	streams[output.Stream] = append(streams[output.Stream], output.Data...)
	if testCase := r.machine.Engine().CPU.State[machine.SlotCase]; output.Address != 0 {
		if testCase > r.lastCase[output.Stream]+1 {
			r.golden.noteBuffer(output)
		}
		r.lastCase[output.Stream] = testCase
	}
	r.known.Hear(output)
	goesOn := r.watcher.Hear(output)
	if r.rollCall != nil {
		r.watcher.TakeMarks(r.rollCall.note)
	}
	return goesOn && !r.known.Finished()
}

func (r *recorder) keepFiles(files map[string][]byte) {
	output := &r.golden.output
	output.files, output.settled = maps.Clone(files), map[string]bool{}
	maps.DeleteFunc(output.files, func(name string, _ []byte) bool { return isProfile(name) })
	for name, contents := range output.files {
		output.settled[name] = len(contents) > 0 && bytes.Equal(contents, r.appended[name])
	}
}

// abortStatus is what C libraries without signals exit with in abort: 128 and the number of SIGABRT.
const abortStatus = 134

// failure says why the run is no baseline, or nothing.
func (r *recorder) failure(ofTests framework.Failure, cutShort bool) string {
	g := r.golden
	switch want := g.Test.ExpectExit; {
	case r.overflow:
		return fmt.Sprintf("it prints more than the limit of %d MiB", MaxOutput>>20)
	case g.end.Kind == machine.Limit && !cutShort:
		return fmt.Sprintf("it is still running after %d instructions, in %s; if it does end, raise --max-instructions",
			g.Instructions, machine.Describe(r.machine.Mappings(), r.machine.Engine().CPU.PC()))
	case g.end.Kind > machine.Idle && !cutShort:
		end := g.end
		if ofTests.Test != "" {
			end.Message += " (" + ofTests.Detail + ")"
		}
		return evidence.Explain(end)
	case ofTests.Failed() && ofTests.Test == "" && g.end.Kind == machine.Exited && g.end.Status == abortStatus:
		return fmt.Sprintf("it aborts with status %d, as after a failed assertion, and %s", abortStatus, ofTests.Detail)
	case ofTests.Failed():
		return ofTests.Detail
	case g.end.Kind == machine.Exited && want != nil && g.end.Status != *want:
		if g.end.Message != "" {
			return evidence.Explain(g.end)
		}
		return fmt.Sprintf("it exits with status %d, not %d; if that is right, say --expect-exit %[1]d", g.end.Status, *want)
	}
	return r.watcher.Objection(g.end)
}

func (g *Golden) lastLines() string {
	const most, mostBytes = 10, 2000
	var lines []string
	for _, stream := range g.output.streams {
		if text := strings.TrimRight(string(stream[max(0, len(stream)-mostBytes):]), "\r\n"); text != "" {
			all := strings.Split(text, "\n")
			lines = append(lines, all[max(0, len(all)-most):]...)
		}
	}
	return strings.Join(lines, "\n")
}
