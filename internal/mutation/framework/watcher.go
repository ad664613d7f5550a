package framework

import (
	"cmp"
	"slices"
	"strings"

	"goldrun/internal/machine"
	"goldrun/internal/program"
)

// Watcher hears a golden run.
type Watcher struct {
	patterns    Patterns
	bareMetal   bool
	lines       lines
	transcripts []*transcript // one for each dialect that the program may speak
	// hasFramework: one is linked, so a report in a file is its.
	hasFramework bool
	matched      bool
	failure      Failure // by the fail pattern
	ended        bool
}

// transcript is what one dialect made of the golden run.
type transcript struct {
	*dialect
	progress
	// title is the framework's name, which a shared format takes from the one that is linked.
	title  string
	linked bool
	// untagged: no test of the program is allowed to fail.
	untagged bool
	failure  Failure // by a summary
	// ran is the number of tests by the summaries, unless one of them is uncounted.
	ran                int
	uncounted, ranNone bool
	// tests holds those that started or ended. decoys holds those that were said to fail, and the lines
	// that said so: once the run has passed, these are known to be the tests' own text.
	tests, decoys, decoyLines map[string]bool
	// excused holds the tests that seemed to fail, and were allowed to.
	excused map[string]bool
	// claimed is the first failure that a line left no doubt about, but for being a test's own text.
	claimed Failure
	marks   follower
}

// NewWatcher returns a watcher for a run of a program.
func NewWatcher(object *program.Object, patterns Patterns) *Watcher {
	w := &Watcher{patterns: patterns, bareMetal: object.BareMetal}
	for _, d := range dialects {
		t := &transcript{
			dialect: d, title: d.name, linked: d.linkedInto(object),
			tests: map[string]bool{}, decoys: map[string]bool{}, decoyLines: map[string]bool{}, excused: map[string]bool{},
		}
		t.untagged = t.linked && d.hasNoTags(object)
		w.hasFramework = w.hasFramework || t.linked
		if d.shared() && w.hasFramework {
			t.title, t.linked = strings.Join(w.Linked(), " and "), true
		}
		// XML is data to many programs, so their symbols must not speak against it.
		if t.linked || !d.vague && (!d.xml || object.Stripped()) {
			w.transcripts = append(w.transcripts, t)
		}
	}
	return w
}

// Hear is a machine.Sink. It stops the run at a pattern, or at the summary of a framework that never exits.
func (w *Watcher) Hear(output machine.Output) bool {
	if !w.ended && (output.Stream != machine.File || w.hasFramework) {
		w.lines.feed(output, w.hearLine)
	}
	return !w.ended
}

func (w *Watcher) hearLine(line string, inFile bool) bool {
	for i := 0; i < len(w.transcripts) && mayMeanSomething(line); i++ {
		if t := w.transcripts[i]; !inFile || t.report && t.linked {
			t.hearLine(line)
			w.ended = w.ended || t.neverExits && t.gaveVerdict() && (t.linked || w.bareMetal) && w.patterns.pass == nil
		}
	}
	if !inFile {
		w.failure, w.matched = w.patterns.read(line)
	}
	w.ended = w.ended || w.matched || w.failure.Failed()
	return !w.ended
}

func (t *transcript) hearLine(line string) {
	said := t.read(line)
	t.marks.follow(t.dialect, said)
	switch said.meaning {
	case testStarts, testEnds:
		if said.subject != "" {
			t.tests[said.subject] = true
		}
	case suitePasses, plan:
		t.ran, t.uncounted = t.ran+max(said.count, 0), t.uncounted || said.count < 0
		t.claimed = Failure{}
	case noTests:
		t.ranNone = t.linked
	}
	switch failure, certain := t.hear(t.dialect, said); {
	case !failure.Failed():
	// GoogleTest's brief form has no failing summary, so a failed assertion must do.
	case certain, t.doom.Failed(), t.nests && len(t.tests) == 0 && t.place != "":
		t.failure = cmp.Or(t.failure, failure)
	case said.meaning == testMayFail:
		t.excused[failure.Test] = true
		t.suspect = cmp.Or(t.suspect, failure)
	default:
		t.decoys[failure.Test], t.decoyLines[line] = true, true
		t.suspect, t.claimed = cmp.Or(t.suspect, failure), cmp.Or(t.claimed, failure)
	}
}

func (t *transcript) gaveVerdict() bool {
	return t.summaries > 0 || t.ranNone || t.failure.Failed() || t.doom.Failed()
}

// trusts reports whether a line which says that a test fails can be believed at once.
func (t *transcript) trusts(test string) bool {
	if len(t.tests) == 0 { // passing tests are not named
		return len(t.decoys) == 0
	}
	return t.tests[test] && !t.decoys[test]
}

// HasVerdict reports whether a framework has given a summary. Firmware that runs on for long after one
// has probably finished.
func (w *Watcher) HasVerdict() bool { return len(w.speakers()) > 0 }

// Linked names the frameworks that are part of the program, whether or not they have spoken.
func (w *Watcher) Linked() (names []string) {
	for _, t := range w.transcripts {
		if t.linked && !t.report {
			names = append(names, t.name)
		}
	}
	return names
}

// TestsRun returns how many tests ran, if the summaries tell. Call it after Conclude.
func (w *Watcher) TestsRun() (count int, known bool) {
	speakers := w.speakers()
	for _, t := range speakers {
		switch {
		case t.ranNone:
		case !t.uncounted:
			count += t.ran
		case len(t.tests) > 0:
			count += len(t.tests)
		default:
			return 0, false
		}
	}
	return count, len(speakers) > 0
}

// speakers returns the frameworks that gave a summary. If one of them is known to be linked in, the
// summaries of those that are not are taken for the tests' own text. So is a report beside a summary.
func (w *Watcher) speakers() []*transcript {
	speakers := slices.DeleteFunc(slices.Clone(w.transcripts), func(t *transcript) bool { return !t.gaveVerdict() })
	if slices.ContainsFunc(speakers, func(t *transcript) bool { return t.linked }) {
		speakers = slices.DeleteFunc(speakers, func(t *transcript) bool { return !t.linked && (!t.neverExits || !w.bareMetal) })
	}
	if len(speakers) > 0 && speakers[0].report {
		return speakers[:1]
	}
	return slices.DeleteFunc(speakers, func(t *transcript) bool { return t.report })
}

// Conclude returns the Judge for the start of every mutant's run, and the golden run's own failure.
// cutShort says that the run was stopped from outside while it was still going. Without a summary or a
// pattern the Judge is not Active.
func (w *Watcher) Conclude(cutShort bool) (Judge, Failure) {
	if !w.ended {
		w.lines.flush(w.hearLine)
	}
	speakers, failure := w.speakers(), Failure{}
	for _, t := range w.transcripts {
		if speaks := slices.Contains(speakers, t); speaks || t.linked && !t.report {
			failure = cmp.Or(failure, w.failureOf(t, speaks))
		}
	}
	if failure = cmp.Or(failure, w.failure); w.patterns.pass != nil && !w.matched {
		failure = cmp.Or(failure, w.patterns.missed())
	}
	expected := &expectation{patterns: w.patterns, speakers: speakers, cutShort: (cutShort || w.ended) && len(speakers) > 0}
	expected.readsFiles = len(speakers) > 0 && speakers[0].report && speakers[0].linked
	switch {
	case len(speakers) > 0 || w.patterns != Patterns{}:
	case w.hasFramework:
		expected.unseen = true
		expected.speakers = slices.DeleteFunc(slices.Clone(w.transcripts), func(t *transcript) bool { return !t.linked || t.report })
	default:
		return Judge{}, failure
	}
	return Judge{expected: expected}, failure
}

// failureOf returns what is wrong with a framework that gave a summary, or is linked.
func (w *Watcher) failureOf(t *transcript, speaks bool) Failure {
	switch {
	case speaks && (t.failure.Failed() || t.doom.Failed()):
		return cmp.Or(t.failure, t.doom)
	case t.nests && t.suspect.Failed():
		return t.suspect
	case !speaks && t.claimed.Failed():
		return t.claimed
	case !w.matched && (t.running != "" || t.planned > 0 || !speaks && len(t.tests) > 0):
		return t.silence(t.running)
	}
	return Failure{}
}
