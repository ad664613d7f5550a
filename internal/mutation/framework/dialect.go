// Package framework reads the verdicts of test frameworks in a program's output.
//
// A Watcher hears the golden run, finds out which frameworks speak in it and whether they passed, and
// gives a Judge for the mutants' runs. Both go line by line, on each stream apart, and see neither
// colours nor carriage returns, so nothing depends on how the output was split.
//
// A framework's summary always has the last word. A line that says a test failed ends a run early only
// if the golden run shows that it can be trusted: the test exists, and printed no such line when it passed.
package framework

import (
	"html"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/objfile"
	"goldrun/internal/pattern"
	"goldrun/internal/program"
)

// meaning is what a line says. A rule's first group is the test's name, unless the meaning says otherwise.
// Where a rule has none, the line is about the test that is running, or that the last heading named.
type meaning uint8

const (
	nothing meaning = iota
	testStarts
	testEnds // well, or skipped
	testFails
	// testMayFail is a failure that the framework may yet excuse, or that is too like a log to end a run.
	testMayFail
	// testFailsUnlessTagged is testMayFail, and can be excused only by one of the dialect's tags.
	testFailsUnlessTagged
	// heading names a test without promising an end. The rest of the line is read too.
	heading
	// ruler stands above and below a heading that is a bare line.
	ruler
	// assertion: the group is where one has failed.
	assertion
	// suitePasses: a first group is the number of tests, and a second those of them that were skipped.
	suitePasses
	suiteFails
	// suiteWillFail is a failing summary that may come before the name of the test.
	suiteWillFail
	// culprit is such a name. Elsewhere the line means nothing.
	culprit
	// noTests says that nothing ran. Other programs say that too, so it counts only where the framework is linked.
	noTests
	// plan: the group is the number of results that make the suite whole, before or after them.
	plan
)

// rule recognises a line. Few patterns are tied to the line's start, since a test's own text may stand there.
type rule struct {
	meaning meaning
	key     string // is in every match, and is quicker to look for
	pattern *pattern.Pattern
}

func says(meaning meaning, key, expression string) rule {
	if !mayMeanSomething(key) {
		panic("framework: lines with the key " + key + " would be passed over")
	}
	return rule{meaning, key, pattern.AnyOf(expression)}
}

// dialect is how a framework shows itself, or a format of reports that several of them share.
type dialect struct {
	name string
	// symbols are defined only if it is linked in. One that ends in * is a part of a mangled name.
	symbols []string
	library string // the start of its shared library's name
	rules   []rule // the first that matches counts
	// tags allow a test to fail.
	tags []string
	// nests: its summary cannot come within a test, so one that does is that test's own text.
	nests bool
	// neverExits: the program runs on after the summary.
	neverExits bool
	// vague: its one summary could be any program's line, so it must be linked, and more of them are logs.
	vague bool
	// report: it counts only if no framework speaks in its usual way, and may then be written to a file.
	report bool
	xml    bool
	// plans: it has a plan in place of a summary.
	plans bool
}

// mayMeanSomething spares the rules the bare numbers that programs print in bulk.
func mayMeanSomething(line string) bool {
	for i := range len(line) {
		if c := line[i]; c >= 'A' || c == '#' || i > 0 && (c == '-' || c == '.') && line[i-1] == c {
			return true
		}
	}
	return false
}

// statement is what a dialect makes of a line.
type statement struct {
	meaning meaning
	subject string // a test or a place
	heading string
	// needsTag says that the failure stands unless its test has a tag.
	needsTag bool
	// count is a number of tests, or -1.
	count int
	line  string
}

func (d *dialect) read(line string) statement {
	said := statement{count: -1, line: line}
	if !mayMeanSomething(line) {
		return said
	}
	for _, r := range d.rules {
		if !strings.Contains(line, r.key) {
			continue
		}
		groups := r.pattern.Regexp().FindStringSubmatch(line)
		if groups == nil {
			continue
		}
		subject := strings.Join(groups[1:], "")
		if d.xml {
			subject = html.UnescapeString(subject)
		}
		switch r.meaning {
		case heading:
			said.heading = subject
			continue
		case suitePasses, plan:
			said.count = countOf(groups[1:])
		default:
			said.subject = subject
		}
		if said.meaning = r.meaning; r.meaning == testFailsUnlessTagged {
			said.meaning, said.needsTag = testMayFail, true
		}
		break
	}
	return said
}

func countOf(groups []string) int {
	groups = append(groups, "", "")
	count, err := strconv.Atoi(groups[0])
	if err != nil {
		return -1
	}
	skipped, _ := strconv.Atoi(groups[1])
	return max(count-skipped, 0)
}

// shared reports whether the dialect is a format that belongs to no one framework.
func (d *dialect) shared() bool { return d.symbols == nil }

func (d *dialect) linkedInto(object *program.Object) bool {
	if slices.ContainsFunc(object.Needed, func(name string) bool { return d.library != "" && strings.HasPrefix(name, d.library) }) {
		return true
	}
	return slices.ContainsFunc(d.symbols, func(name string) bool {
		part, open := strings.CutSuffix(name, "*")
		return slices.ContainsFunc(object.Symbols(), func(symbol objfile.Symbol) bool {
			return symbol.Name == name || open && strings.Contains(symbol.Name, part)
		})
	})
}
