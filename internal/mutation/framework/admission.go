package framework

import (
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// doctest prints a failed assertion whether or not its test may fail, and flushes nothing before its summary. But it
// hands each test's result to its reporter. A test has failed once that result says so, and the output agrees.

// doctestTestEnd ends the symbol of the console reporter's method that takes a CurrentTestCaseStats.
const doctestTestEnd = "ConsoleReporter13test_case_endERKNS_20CurrentTestCaseStatsE"

// The failure_flags of that structure, and those among them that excuse a test: should_fail, expected_failures and may_fail.
const (
	doctestFlagsOffset = 16
	doctestExcuses     = 64 | 256 | 512
)

// reticent returns the index of the speaker whose failures must be asked for, or -1.
func (j *Judge) reticent() int {
	for i := 0; j.Active() && i < len(j.expected.speakers); i++ {
		if speaker := j.expected.speakers[i]; speaker.name == "doctest" && !speaker.report {
			return i
		}
	}
	return -1
}

// TestEnds returns the link-time addresses of an object at which Admits can be asked.
func (j *Judge) TestEnds(object *program.Object) (addresses []ir.Address) {
	if j.reticent() < 0 {
		return nil
	}
	for _, symbol := range object.Symbols() {
		if symbol.Kind == objfile.SymbolFunction && strings.HasSuffix(symbol.Name, doctestTestEnd) {
			addresses = append(addresses, symbol.Addr)
		}
	}
	return addresses
}

// Admits reports whether a machine that stands at one of the TestEnds has just had a test fail that may not.
func Admits(m machine.Machine) bool {
	g := guest{m}
	flags := uint32(g.pointer(g.argument(1) + doctestFlagsOffset))
	return flags != 0 && flags&doctestExcuses == 0
}

// Confirm takes the failure that it has heard of for certain, if there is one. It is for after Admits, once all output is out.
func (j *Judge) Confirm() Failure {
	if !j.failure.Failed() {
		j.failure = j.progress[j.reticent()].suspect
	}
	return j.failure
}
