package framework

import (
	"cmp"
	"strings"

	"goldrun/internal/machine"
)

// Failure is why a run's tests did not pass. The zero Failure is none. Its texts come from the guest.
type Failure struct {
	// Test is the first failing test, if its name is known.
	Test string
	// Detail says what was seen, as a clause: "GoogleTest reports that Ring.Wraps fails, at ring_test.cc:24".
	Detail string
}

// Failed reports whether there is a failure.
func (f Failure) Failed() bool { return f.Detail != "" }

// expectation is what the golden run has taught. It never changes.
type expectation struct {
	patterns Patterns
	speakers []*transcript
	// cutShort: the golden run was stopped after its last summary, so others can be too.
	cutShort bool
	// unseen: the speakers are linked and gave no verdict. They can only name the test behind an exit status.
	unseen bool
	// readsFiles: a speaker's report may be in a file.
	readsFiles bool
}

// Judge hears one mutant's run. It is a small value that can be copied and compared with ==: two that
// are equal give the same verdicts from there on. The zero Judge finds no fault with anything.
type Judge struct {
	expected *expectation
	lines    lines
	progress [len(dialects)]progress
	matched  bool // the pass pattern
	failure  Failure
}

// Active reports whether there is anything to judge by: a framework's verdict or a pattern.
func (j *Judge) Active() bool { return j.expected != nil && !j.expected.unseen }

// Unseen reports whether a framework is linked whose verdict cannot be seen, and no pattern stands in for it.
func (j *Judge) Unseen() bool { return j.expected != nil && j.expected.unseen }

// Framework names the framework that was recognised, or is "".
func (j *Judge) Framework() string {
	var names []string
	for i := 0; j.Active() && i < len(j.expected.speakers); i++ {
		names = append(names, j.expected.speakers[i].title)
	}
	return strings.Join(names, " and ")
}

// Hear takes the next output, and returns the first failure as soon as it is certain.
func (j *Judge) Hear(output machine.Output) Failure {
	if j.expected != nil && !j.Finished() && (output.Stream != machine.File || j.expected.readsFiles) {
		j.lines.feed(output, j.hearLine)
	}
	return j.failure
}

// Finished reports whether the verdict is in, so that the run need not go on.
func (j *Judge) Finished() bool {
	switch {
	case j.failure.Failed() || j.matched:
		return true
	case !j.Active() || !j.expected.cutShort || j.expected.patterns.pass != nil:
		return false
	}
	return j.unfinished() < 0
}

// Conclude returns the failure of a run that has ended. To have given no verdict is one.
func (j *Judge) Conclude() Failure {
	if j.Active() && !j.Finished() {
		j.lines.flush(j.hearLine)
	}
	if !j.Active() || j.failure.Failed() {
		return j.failure
	}
	for _, p := range j.progress {
		if p.doom.Failed() {
			return p.doom
		}
	}
	if i := j.unfinished(); i >= 0 {
		return cmp.Or(j.progress[i].suspect, j.expected.speakers[i].silence(j.progress[i].running))
	}
	if j.expected.patterns.pass != nil && !j.matched {
		return j.expected.patterns.missed()
	}
	return Failure{}
}

// Running names the test to blame for a crash or an exit status: the one that has started and not ended, or else
// one that seemed to fail.
func (j *Judge) Running() (test string) {
	for i := 0; j.expected != nil && i < len(j.expected.speakers); i++ {
		unfinished := j.expected.speakers[i].read(plain(j.lines[machine.Stdout]))
		if unfinished.meaning == testStarts {
			test = cmp.Or(test, unfinished.subject)
		}
		test = cmp.Or(test, j.progress[i].running, j.progress[i].suspect.Test, unfinished.heading)
	}
	return test
}

// unfinished returns the first framework that has given fewer summaries than in the golden run, or -1.
func (j *Judge) unfinished() int {
	for i, speaker := range j.expected.speakers {
		if j.progress[i].summaries < speaker.summaries {
			return i
		}
	}
	return -1
}

func (j *Judge) hearLine(line string, inFile bool) bool {
	for i, speaker := range j.expected.speakers {
		if inFile && !speaker.report {
			continue
		}
		p, said := &j.progress[i], speaker.read(line)
		failure, certain := p.hear(speaker.dialect, said)
		switch excused := said.meaning == testMayFail && speaker.excused[failure.Test]; {
		case !failure.Failed(), excused:
		case j.expected.unseen:
			p.suspect = cmp.Or(p.suspect, failure)
		case certain, p.doom.Failed(), speaker.isFinal(said) && speaker.trusts(failure.Test):
			j.failure = failure
			return false
		case !speaker.decoyLines[line] || speaker.nests:
			p.suspect = cmp.Or(p.suspect, failure)
		}
	}
	if !inFile {
		j.failure, j.matched = j.expected.patterns.read(line)
	}
	return !j.Finished()
}
