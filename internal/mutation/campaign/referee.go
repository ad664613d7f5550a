package campaign

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"goldrun/internal/machine"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/framework"
)

// transcript is the golden run's output.
type transcript struct {
	streams [2][]byte
	files   map[string][]byte
	// settled holds the files in which every write stayed as it was made. A mutant's write to one
	// can be judged at once. Other files are judged by what they hold at the end.
	settled map[string]bool
}

// isProfile tells the files in which a coverage or profiling build records its own paths. They would give
// away any mutant that takes another, though no test looks at them.
func isProfile(name string) bool {
	return strings.HasSuffix(name, ".gcda") || strings.HasSuffix(name, ".profraw") || path.Base(name) == "gmon.out"
}

// referee watches one run's output for the first thing that gives a mutant away.
// It is a plain value, so that checkpoints can copy and compare it.
type referee struct {
	golden *Golden
	// heard counts the bytes of each stream that have matched.
	heard   [2]int
	suite   framework.Judge
	verdict mutation.Verdict
	// deviated is the stream, plus one, whose next byte differed.
	deviated machine.Stream
	// lenient means that the output is known to differ by time alone.
	lenient bool
}

func (g *Golden) newReferee() *referee { return &referee{golden: g, suite: g.suite} }

func (r *referee) comparesOutput() bool { return r.golden.KillOn == KillOnOutput && !r.lenient }

func (r *referee) heardInAll() int { return r.heard[machine.Stdout] + r.heard[machine.Stderr] }

var streamNames = [2]string{"standard output", "standard error"}

// hear is a machine.Sink.
func (r *referee) hear(output machine.Output) bool {
	if r.verdict.Status != "" {
		return false
	}
	if output.File == machine.ObservedWrites {
		r.compareWrite(output)
		return r.verdict.Status == ""
	}
	if r.comparesOutput() {
		r.compare(output)
	}
	if r.verdict.Status == "" {
		r.heed(r.suite.Hear(output))
	}
	return r.verdict.Status == "" && !r.suite.Finished()
}

// expects is hear for text on standard output that is only compared, and is right. Otherwise it does nothing.
func (r *referee) expects(text []byte) bool {
	heard := &r.heard[machine.Stdout]
	if !r.comparesOutput() || !bytes.HasPrefix(r.golden.output.streams[machine.Stdout][*heard:], text) {
		return false
	}
	*heard += len(text)
	return true
}

func (r *referee) kill(reason mutation.Reason, format string, args ...any) {
	r.verdict = mutation.Verdict{Status: mutation.Killed, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

func (r *referee) heed(failure framework.Failure) {
	if failure.Failed() {
		r.kill(mutation.ByTest, "%s", failure.Detail)
		r.verdict.FailedTest = failure.Test
	}
}

func (r *referee) compare(output machine.Output) {
	expected := &r.golden.output
	if output.Stream == machine.File {
		if want := expected.files[output.File]; expected.settled[output.File] {
			r.compareBytes(output.File, want, int(min(output.Offset, int64(len(want)))), output.Data)
		}
		return
	}
	heard := &r.heard[output.Stream]
	if *heard += r.compareBytes(streamNames[output.Stream], expected.streams[output.Stream], *heard, output.Data); r.verdict.Status != "" {
		r.deviated = output.Stream + 1
	}
}

// compareBytes checks that want holds got at an offset, and returns how many bytes match.
func (r *referee) compareBytes(name string, want []byte, offset int, got []byte) int {
	if bytes.HasPrefix(want[offset:], got) {
		return len(got)
	}
	same := 0
	for offset+same < len(want) && want[offset+same] == got[same] {
		same++
	}
	lead := excerptLead(want[:offset+same])
	r.kill(mutation.ByOutput, "%s differs at byte %d: %s, not %s", name, offset+same, excerpt(lead, got[same:]), excerpt(lead, want[offset+same:]))
	return same
}

const excerptLength = 24

func excerptLead(before []byte) []byte {
	before = before[max(0, len(before)-excerptLength):]
	return before[bytes.LastIndexByte(before, '\n')+1:]
}

// excerpt quotes the line around a difference.
func excerpt(lead, rest []byte) string {
	if len(rest) == 0 && len(lead) == 0 {
		return "its end"
	}
	rest = rest[:min(len(rest), excerptLength)]
	if end := bytes.IndexByte(rest, '\n'); end >= 0 {
		rest = rest[:end+1]
	}
	return fmt.Sprintf("%q", slices.Concat(lead, rest))
}

// deviation returns the first byte of a stream that was wrong or missing.
func (r *referee) deviation() (stream machine.Stream, offset int, ok bool) {
	if r.deviated == 0 {
		return 0, 0, false
	}
	return r.deviated - 1, r.heard[r.deviated-1], true
}

// decide gives the verdict of a run that has stopped for good.
func (r *referee) decide(stop machine.Stop, m machine.Machine) mutation.Verdict {
	end := r.golden.end
	switch {
	case r.verdict.Status != "":
	case stop.Kind == machine.Unsupported:
		r.verdict = mutation.Verdict{Status: mutation.Error, Detail: stop.Message}
	case stop.Kind == machine.Failed:
		r.kill(mutation.ByTest, "%s", stop.Message)
		r.verdict.ByPlugin = true
	case stop.Kind == machine.Crashed, stop.Kind == machine.Exhausted:
		r.kill(mutation.ByCrash, "%s", stop.Message)
	case stop.Kind == machine.Deadlocked, stop.Kind == machine.Idle && end.Kind != machine.Idle:
		r.verdict = mutation.Verdict{Status: mutation.Timeout, Detail: stop.Message}
	case stop.Kind == machine.Exited && (end.Kind != machine.Exited || stop.Status != end.Status):
		r.kill(mutation.ByExit, "%s, where the golden run %s", describeEnd(stop), describeEnd(end))
	default:
		if r.heed(r.suite.Conclude()); r.verdict.Status == "" && r.comparesOutput() {
			r.compareRest(m.WrittenFiles())
		}
	}
	if r.verdict.Status == "" {
		r.verdict.Status = mutation.Survived
	} else if r.verdict.Status == mutation.Killed && stop.Signal != 0 && stop.Kind <= machine.Exited && !r.golden.handlesFaults {
		r.kill(mutation.ByCrash, "%s", stop.Message) // what gave it away was a fault handler's report
	}
	return r.blame(r.verdict)
}

// blame names the test under way in a detection that no framework has reported.
func (r *referee) blame(verdict mutation.Verdict) mutation.Verdict {
	if verdict.Status.Detected() && verdict.FailedTest == "" {
		verdict.FailedTest = r.suite.Running()
	}
	return verdict
}

func describeEnd(stop machine.Stop) string {
	switch stop.Kind {
	case machine.Exited:
		if stop.Message != "" {
			return fmt.Sprintf("exits with status %d (%s)", stop.Status, stop.Message)
		}
		return fmt.Sprintf("exits with status %d", stop.Status)
	case machine.Idle:
		return "comes to rest"
	}
	return "reports that its tests passed"
}

// compareRest looks for output that never came.
func (r *referee) compareRest(files map[string][]byte) {
	expected := &r.golden.output
	for stream, want := range expected.streams {
		if r.heard[stream] < len(want) {
			r.kill(mutation.ByOutput, "%s ends after %d of %d bytes", streamNames[stream], r.heard[stream], len(want))
			r.deviated = machine.Stream(stream) + 1
			return
		}
	}
	for _, name := range slices.Sorted(maps.Keys(expected.files)) {
		want := expected.files[name]
		if got, written := files[name]; !written {
			r.kill(mutation.ByOutput, "%s is not written", name)
		} else if r.compareBytes(name, want, 0, got) == len(got) && len(got) < len(want) {
			r.kill(mutation.ByOutput, "%s ends after %d of %d bytes", name, len(got), len(want))
		}
		if r.verdict.Status != "" {
			return
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, written := expected.files[name]; !written && !isProfile(name) {
			r.kill(mutation.ByOutput, "%s is written, which the golden run does not do", name)
			return
		}
	}
}
