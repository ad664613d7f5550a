// Package evidence decides whether a run has shown that it passed. A run passes because something says so,
// never because nothing went wrong: an exit status, a framework's verdict, a pattern, --stop-at, or a rest at
// the program's evident end after some output.
package evidence

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/framework"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// Witness follows one run.
type Witness struct {
	*framework.Watcher
	// Driven says that the run is not the program's own: goldrun calls its functions, or a plug-in looks on.
	Driven bool
	// ByOutput says that the user judges it by its output, whatever framework is linked.
	ByOutput bool

	machine   machine.Machine
	program   *program.Object
	concluder bool // the program is meant to call one of concluders
	shown     bool
	// line is the start of the last line, and complaint the first line that reports a failure.
	line, complaint string
	lineEnded       bool
	lastOutput      uint64
}

// concluders are functions without which a framework's exit status means nothing.
var concluders = []string{"UnityEnd", "_ZN7testing8UnitTest3RunEv", "_cmocka_run_group_tests"}

// After a verdict, firmware is taken to have finished once it has been silent for so many ticks at its evident
// end, or for so many instructions if it never rests.
const ticksAfterVerdict, instructionsAfterVerdict = 1 << 13, 1 << 30

// Watch starts to follow a machine that has not run yet.
func Watch(m machine.Machine, object *program.Object, patterns framework.Patterns) *Witness {
	w := &Witness{Watcher: framework.NewWatcher(object, patterns), machine: m, program: object}
	entries := map[ir.Address]bool{}
	for _, mapping := range m.Mappings() {
		for _, name := range concluders {
			if symbol, ok := object.Symbol(name); ok && mapping.Object.Origin() == object.Origin() {
				entries[symbol.Addr+mapping.Bias] = true
			}
		}
	}
	w.concluder = len(entries) > 0 || lacksUnitysSummary(object)
	if len(entries) > 0 {
		m.Engine().AddHook(&engine.Hook{Order: machine.OrderCoverage + 5, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
			if entries[in.Address] {
				t.Set(machine.SlotConcluded, t.Const(1))
			}
		}})
	}
	return w
}

// lacksUnitysSummary tells a program from which the linker has dropped UnityEnd from one that has it inlined.
func lacksUnitysSummary(object *program.Object) bool {
	_, begins := object.Symbol("UnityBegin")
	return begins && !slices.ContainsFunc(object.Segments, func(s objfile.Segment) bool { return bytes.Contains(object.SegmentData(s), []byte(" Failures ")) })
}

// Hear is a machine.Sink.
func (w *Witness) Hear(output machine.Output) bool {
	w.shown, w.lastOutput = true, w.machine.Engine().Count()
	goOn := w.Watcher.Hear(output)
	if w.program.BareMetal && output.Stream != machine.File {
		for piece := range bytes.Lines(output.Data) {
			w.hearPiece(piece)
		}
	}
	return goOn
}

var (
	// reportsFailure matches a failed test or assertion in the forms that hand-made harnesses give them.
	reportsFailure = regexp.MustCompile(`^\W*(FAIL(ED)?\b($|[^:=]|: *[^0 ])|(?i:assert(ion)? fail)|panicked at)|[^0] FAIL(ED)?\W*$|` + unityFailure +
		`|(?i:\bpass(ed|es)?\b.*(` + countedFailures + `)|(` + countedFailures + `).*\bpass(ed|es)?\b)`)
	// endsInFailure is for the last line alone, since earlier ones may log errors that a test has provoked.
	endsInFailure = regexp.MustCompile(`(^|[^0] |[^\w ])FAIL(ED)?\b($|[^:=]|: *[^0 ])|(?i:assert(ion)?\b.*\bfailed|` + countedFailures +
		`|(\.\.\.|:|\btests?) *fail(ed|ure)?\W*$|^\W*(error|fatal)\b\W*($|[a-z]))`)
	unityStyle = regexp.MustCompile(unityFailure)
)

const (
	unityFailure = `:\d+:\w+:FAIL\b`
	// countedFailures matches "2 tests failed" and "failures: 2", but not across "passed: 2 failed: 0".
	countedFailures = `\b[1-9]\d* (\w+ )?(failed|failures?|errors?)\b *($|[^:= 0-9])|\b(fail|failed|failures|errors) *[:=] *[1-9]`
)

func (w *Witness) hearPiece(piece []byte) {
	const longest = 200
	if text := bytes.TrimRight(piece, "\r\n"); len(text) > 0 {
		if w.lineEnded {
			w.line, w.lineEnded = "", false
		}
		w.line += string(text[:min(len(text), longest-len(w.line))])
	}
	if !bytes.HasSuffix(piece, []byte("\n")) || w.lineEnded {
		return
	}
	w.lineEnded = true
	if w.complaint == "" && reportsFailure.MatchString(w.line) {
		w.complaint = w.line
	}
	if w.HasVerdict() {
		w.machine.SetPatience(ticksAfterVerdict, 0)
	}
}

// Outlasts reports whether firmware has gone on past its tests' verdict to no end that could be relied on.
// The verdict is then its end.
func (w *Witness) Outlasts(stop machine.Stop) bool {
	if !w.program.BareMetal || !w.HasVerdict() {
		return false
	}
	switch stop.Kind {
	case machine.Limit:
		return w.machine.Engine().Count()-w.lastOutput > instructionsAfterVerdict
	case machine.Deadlocked:
		return !insideTest.MatchString(stop.Trace)
	}
	return stop.Rest.Patience != 0 && !stop.EndedBadly()
}

// insideTest matches the functions by which frameworks call a test.
var insideTest = regexp.MustCompile(`\b(Unity(DefaultTestRun|TestRunner)|testing::Test::Run|Utest::run|cmocka_run_one\w*) `)

// Objection says why a run that no test has failed is still no pass, and how to settle that. It is empty if
// there is evidence. Call it after Conclude.
func (w *Witness) Objection(stop machine.Stop) string {
	count, counted := w.TestsRun()
	switch {
	case counted && count == 0:
		return "its suite ran no test; check the filter among its arguments, and that the tests are linked in"
	case stop.Kind == machine.Deadlocked && w.program.BareMetal && !w.Outlasts(stop):
		return Explain(stop)
	case w.HasVerdict():
		return ""
	case stop.Kind == machine.Exited:
		return w.objectionToExit(stop)
	case stop.Kind == machine.Idle:
		return w.objectionToRest(stop)
	}
	return ""
}

func (w *Witness) objectionToExit(stop machine.Stop) string {
	concluded := !w.concluder || w.machine.Engine().CPU.State[machine.SlotConcluded] != 0
	switch {
	case stop.Status != 0 || w.Driven:
	case unityStyle.MatchString(w.complaint):
		return fmt.Sprintf("it prints %q; if that is no failure, name a line that shows success with --pass-pattern", w.complaint)
	case !concluded && !stop.Asked && w.awaitsFramework():
		return fmt.Sprintf("it exits before %s has given its verdict; if this run is not meant to use that, say --kill-on output", w.frameworks())
	}
	return ""
}

func (w *Witness) objectionToRest(stop machine.Stop) string {
	const findOutput = "if it prints on a UART, name the data register with --uart"
	complaint := w.complaint
	if endsInFailure.MatchString(w.line) {
		complaint = cmp.Or(complaint, w.line)
	}
	switch {
	case complaint != "":
		return fmt.Sprintf("it prints %q, and %s; if that is no failure, name a line that shows success with --pass-pattern", complaint, stop.Message)
	case w.Driven:
	case w.awaitsFramework():
		return fmt.Sprintf("%s, and %s has not given its verdict; %s, or %s", stop.Message, w.frameworks(), findOutput, nameTheEnd(stop))
	case !w.shown:
		return fmt.Sprintf("%s, and has shown nothing; %s, or %s", stop.Message, findOutput, nameTheEnd(stop))
	}
	return ""
}

func (w *Witness) awaitsFramework() bool { return !w.ByOutput && len(w.Linked()) > 0 }

func (w *Witness) frameworks() string { return strings.Join(w.Linked(), " and ") }

// Explain tells of a run that ended badly: what happened, the way out if it merely rests, and where.
func Explain(stop machine.Stop) string {
	switch {
	case !stop.EndedBadly() || !stop.Rest.Reached:
	case stop.Kind == machine.Crashed:
		stop.Message += "; if the test is meant to end there, say so with --stop-at or --pass-pattern"
	case stop.Rest.Patience != 0 && stop.Rest.Name == "":
		stop.Message += "; if it is only slow, or has passed by then, name its end with --stop-at"
	default:
		stop.Message += "; " + nameTheEnd(stop) + " or --pass-pattern"
	}
	return strings.TrimSpace(stop.Message + "\n" + stop.Trace)
}

func nameTheEnd(stop machine.Stop) string {
	return strings.TrimSpace("if it has passed by then, say so with --stop-at " + stop.Rest.Name)
}
