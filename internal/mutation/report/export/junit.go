package export

import (
	"bufio"
	"encoding/xml"
	"fmt"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/terminal"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuite struct {
	XMLName xml.Name `xml:"testsuite"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Line      int           `xml:"line,attr,omitempty"`
	Failure   *junitProblem `xml:"failure"`
	Error     *junitProblem `xml:"error"`
	Skipped   *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// junitResult is the element that says why a test has not passed, or "".
func junitResult(r *report.Report, mutant *report.Mutant) string {
	switch {
	case mutant.Status.Detected():
		return ""
	case !mutant.Undetected() || r.Baseline != nil && !mutant.New:
		return "skipped"
	case mutant.Status == mutation.Error:
		return "error"
	}
	return "failure"
}

func (c *junitCounts) add(result string) {
	c.Tests++
	switch result {
	case "failure":
		c.Failures++
	case "error":
		c.Errors++
	case "skipped":
		c.Skipped++
	}
}

// writeJUnit has a suite for each function and a test for each mutant, which passes if it is detected.
// Only one suite exists at a time.
func writeJUnit(w *bufio.Writer, r *report.Report, view report.View) error {
	var all junitCounts
	byFunction := make([][]*report.Mutant, len(r.Functions))
	for i := range r.Mutants {
		mutant := &r.Mutants[i]
		byFunction[mutant.FunctionIndex] = append(byFunction[mutant.FunctionIndex], mutant)
		all.add(junitResult(r, mutant))
	}
	fmt.Fprintf(w, `%s<testsuites name="goldrun" tests="%d" failures="%d" errors="%d" skipped="%d">`+"\n", xml.Header, all.Tests, all.Failures, all.Errors, all.Skipped)
	encoder := xml.NewEncoder(w)
	encoder.Indent(" ", " ")
	for _, mutants := range byFunction {
		var suite junitSuite
		for _, mutant := range mutants {
			test := junitTest(r, mutant, view)
			suite.Name, suite.Cases = test.ClassName, append(suite.Cases, test)
			suite.add(junitResult(r, mutant))
		}
		if suite.Tests == 0 {
			continue
		}
		if err := encoder.Encode(suite); err != nil {
			return err
		}
	}
	_, err := w.WriteString("\n</testsuites>\n")
	return err
}

func junitTest(r *report.Report, mutant *report.Mutant, view report.View) junitCase {
	safe := terminal.Printable
	test := junitCase{Name: safe(mutant.ID + " " + mutant.Sentence), ClassName: safe(mutant.Function)}
	if mutant.Source.Line > 0 {
		test.File, test.Line = safe(view.Path(mutant.Source.File)), mutant.Source.Line
	}
	switch result := junitResult(r, mutant); {
	case result == "":
	case !mutant.Undetected():
		test.Skipped = &junitProblem{Message: safe(mutant.Outcome())}
	case result == "skipped":
		test.Skipped = &junitProblem{Message: "in the baseline; " + safe(mutant.Outcome())}
	default:
		problem := &junitProblem{
			Message: safe(mutant.Outcome()), Type: string(mutant.Status),
			Text: safe(r.Place(mutant, view)+": "+describe(mutant)) + "\n" + safe(r.ReplayCommand(mutant, view)),
		}
		if result == "error" {
			test.Error = problem
		} else {
			test.Failure = problem
		}
	}
	return test
}
