package framework

import (
	"slices"
	"strings"

	"goldrun/internal/machine"
)

// Mark is a point at which a run passes from one test to what follows it. The zero Mark is none.
type Mark struct {
	Kind MarkKind
	// Test comes from the guest.
	Test string
}

// MarkKind says what happens at a mark.
type MarkKind uint8

// The kinds. A sign that has no ends lets each test last until the next starts, and the other way round.
const (
	Starts MarkKind = iota + 1
	Ends
	// Parts stands between groups of tests, and so between one's tear-down and the next one's set-up.
	Parts
	// Blurs is output that holds the marks of several moments. It has waited in a buffer, and tells of none.
	Blurs
)

// Sign is one way to tell a framework's tests apart while they run: its lines, or calls of a function.
type Sign struct {
	lines *dialect
	door  *door
}

// ByCall reports whether the sign is calls.
func (s Sign) ByCall() bool { return s.door != nil }

// Roll finds the marks in a run's output. It is a plain value, which can be copied.
type Roll struct {
	dialect *dialect
	lines   lines
	follower
}

// Roll returns one for the start of a run. If the sign is calls, it finds nothing.
func (s Sign) Roll() Roll { return Roll{dialect: s.lines} }

// Hear returns the mark that a piece of output makes.
func (r *Roll) Hear(output machine.Output) Mark {
	if r.dialect != nil && output.Stream != machine.File {
		r.lines.feed(output, func(line string, _ bool) bool {
			r.follow(r.dialect, r.dialect.read(line))
			return true
		})
	}
	return r.take()
}

// follower turns a dialect's statements into marks.
type follower struct {
	// open is the test that has started and not ended. Other names are its own text.
	open    string
	pending Mark
}

func (f *follower) follow(d *dialect, said statement) {
	isResult := said.meaning == testEnds || said.meaning == testFails
	switch {
	case f.open != "":
		if isResult && (said.subject == f.open || said.subject == "") {
			f.note(Mark{Ends, f.open})
			f.open = ""
		}
	case said.meaning == testStarts:
		f.open = said.subject
		f.note(Mark{Starts, f.open})
	case d.nests && (strings.HasPrefix(said.line, "[----------] ") || strings.HasPrefix(said.line, "[==========] ")):
		f.note(Mark{Kind: Parts})
	case d.name == "Rust's test harness" && said.heading != "":
		f.note(Mark{Ends, said.heading})
	case isResult && said.subject != "" && !d.announces():
		f.note(Mark{Ends, said.subject})
	}
}

func (f *follower) note(mark Mark) {
	switch {
	case f.pending.Kind == 0 || f.pending.Kind == Parts:
		f.pending = mark
	case mark.Kind != Parts:
		f.pending = Mark{Kind: Blurs}
	}
}

func (f *follower) take() (mark Mark) {
	mark, f.pending = f.pending, Mark{}
	return mark
}

// announces reports whether the dialect names a test before it runs.
func (d *dialect) announces() bool {
	return slices.ContainsFunc(d.rules, func(r rule) bool { return r.meaning == testStarts })
}

// TakeMarks yields the marks that the output has made since the last call.
func (w *Watcher) TakeMarks(yield func(Sign, Mark) bool) {
	for _, t := range w.transcripts {
		if t.marks.pending.Kind != 0 && !yield(Sign{lines: t.dialect}, t.marks.take()) {
			return
		}
	}
}

// Signs returns those that may hold for the run, the best first. Call it after Conclude.
func (w *Watcher) Signs() []Sign {
	var announced, concluded []Sign
	for _, t := range w.speakers() {
		if t.announces() {
			announced = append(announced, Sign{lines: t.dialect})
		} else {
			concluded = append(concluded, Sign{lines: t.dialect})
		}
	}
	return slices.Concat(announced, w.CallSigns(), concluded)
}

// Tells reports whether a test's failure is in the output by the time of the next mark. buffered says
// that the C library may yet hold it back.
func (j *Judge) Tells(sign Sign) (inTime, buffered bool) {
	if sign.door == nil {
		return true, false
	}
	speaksUp := func(t *transcript) bool { return t.name == sign.door.framework && !t.report }
	return j.Active() && !sign.door.late && slices.ContainsFunc(j.expected.speakers, speaksUp), !sign.door.unbuffered
}

// Suspects reports whether the judge has heard of a failure that only a summary would confirm, beyond what
// another has heard in a run that passed.
func (j *Judge) Suspects(passing *Judge) bool {
	for i := range j.progress {
		ours, theirs := &j.progress[i], &passing.progress[i]
		if ours.suspect.Failed() && ours.suspect != theirs.suspect || ours.place != "" && ours.place != theirs.place {
			return true
		}
	}
	return false
}
