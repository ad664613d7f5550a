// Package export writes a report in the formats of other tools.
//
// Users' text stays text in each of them: it never becomes markup, a formula or another record.
// Writers are buffered and keep their first error, so single writes go unchecked.
package export

import (
	"bufio"
	"encoding/json"
	"io"
	"unicode/utf16"

	"goldrun/internal/mutation/report"
)

// Format is one way to write a report.
type Format struct {
	Name string
	// Use says in a few words what reads it.
	Use   string
	Write func(io.Writer, *report.Report, report.View) error
	// Caveat, if set, says what of a report the format cannot hold, or returns "".
	Caveat func(*report.Report) string
}

// Formats lists them all.
func Formats() []Format {
	return []Format{
		{"markdown", "a pull-request comment or a job summary", buffered(writeMarkdown), nil},
		{"sarif", "code scanning: undetected mutants as annotations", buffered(writeSARIF), sarifCaveat},
		{"junit", "a CI system's test tab: one test for each mutant", buffered(writeJUnit), nil},
		{"lcov", "genhtml and coverage services: lines, and mutants as branches", buffered(writeLCOV), lcovCaveat},
		{"stryker", "the Stryker dashboard and mutation-testing-elements", buffered(writeStryker), nil},
		{"csv", "spreadsheets: one row for each mutant", buffered(writeCSV), nil},
	}
}

func buffered(write func(*bufio.Writer, *report.Report, report.View) error) func(io.Writer, *report.Report, report.View) error {
	return func(to io.Writer, r *report.Report, view report.View) error {
		w := bufio.NewWriter(to)
		if err := write(w, r, view); err != nil {
			return err
		}
		return w.Flush()
	}
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// describe says what a mutant changes, in words and in instructions.
func describe(mutant *report.Mutant) string { return mutant.Sentence + " (" + mutant.Change() + ")" }

// tokenSpan returns the columns, from 1 and in UTF-16 units, of the token at a byte column of a line
// and of the first character after it. Without a usable column the span is the line's text.
func tokenSpan(line string, column int) (start, end int) {
	from, to := column-1, len(line)
	if from < 0 || from >= len(line) {
		for from = 0; from < len(line) && (line[from] == ' ' || line[from] == '\t'); {
			from++
		}
	} else {
		for to = from + 1; to < len(line) && kindOf(line[from]) != single && kindOf(line[to]) == kindOf(line[from]); {
			to++
		}
	}
	units := func(text string) int { return len(utf16.Encode([]rune(text))) }
	return units(line[:from]) + 1, units(line[:to]) + 1
}

type characterKind int

const (
	single characterKind = iota
	word
	operator
)

func kindOf(c byte) characterKind {
	switch c {
	case '<', '>', '=', '!', '&', '|', '+', '-', '*', '/', '%', '^':
		return operator
	}
	if c == '_' || c >= 0x80 || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' {
		return word
	}
	return single
}
