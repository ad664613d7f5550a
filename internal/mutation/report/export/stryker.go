package export

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/terminal"
)

type strykerFile struct {
	language, source string
	mutants          []*report.Mutant
	listing          *listing // nil for source
}

type strykerMutant struct {
	ID           string          `json:"id"`
	MutatorName  string          `json:"mutatorName"`
	Description  string          `json:"description"`
	Replacement  string          `json:"replacement,omitempty"`
	Location     strykerLocation `json:"location"`
	Status       string          `json:"status"`
	StatusReason string          `json:"statusReason"`
	CoveredBy    []string        `json:"coveredBy,omitempty"`
	KilledBy     []string        `json:"killedBy,omitempty"`
}

type strykerLocation struct {
	Start strykerPosition `json:"start"`
	End   strykerPosition `json:"end"`
}

type strykerPosition struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func strykerSpan(line, start, end int) strykerLocation {
	return strykerLocation{strykerPosition{line, start}, strykerPosition{line, end}}
}

func strykerStatus(status mutation.Status) string {
	switch status {
	case mutation.Killed:
		return "Killed"
	case mutation.Timeout:
		return "Timeout"
	case mutation.Survived:
		return "Survived"
	case mutation.NotCovered:
		return "NoCoverage"
	case mutation.Error:
		return "RuntimeError"
	}
	return "Ignored"
}

// writeStryker follows version 2 of mutation-testing-report-schema. Only one mutant's entry exists at a time.
func writeStryker(w *bufio.Writer, r *report.Report, view report.View) error {
	files, lineOf, killsOf := strykerFiles(r, view), r.LineFinder(), r.KillFinder()
	encoder := jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true))
	var failure error
	write := func(items ...any) {
		for _, item := range items {
			if token, isToken := item.(jsontext.Token); isToken {
				failure = cmp.Or(failure, encoder.WriteToken(token))
			} else {
				failure = cmp.Or(failure, json.MarshalEncode(encoder, item, json.Deterministic(true)))
			}
		}
	}
	write(jsontext.BeginObject, "schemaVersion", "2", "thresholds", map[string]int{"high": report.GoodScore, "low": report.FairScore},
		"framework", map[string]string{"name": "goldrun", "version": r.Version}, "testFiles", strykerTests(r), "files", jsontext.BeginObject)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		write(name, jsontext.BeginObject, "language", file.language, "mutants", jsontext.BeginArray)
		for _, mutant := range file.mutants {
			entry := strykerMutant{
				ID: mutant.ID, MutatorName: mutant.Mutators(), Description: describe(mutant),
				Status: strykerStatus(mutant.Status), StatusReason: mutant.Outcome(),
				CoveredBy: testIDs(mutant.ReachedBy), KilledBy: testIDs(killsOf(mutant)),
			}
			if file.listing == nil {
				start, end := tokenSpan(lineOf(mutant.Source), mutant.Source.Column)
				entry.Location = strykerSpan(mutant.Source.Line, start, end)
			} else {
				entry.Location, entry.Replacement = file.listing.locate(&mutant.Edits[0]), mutant.Edits[0].AfterText
			}
			write(entry)
		}
		if file.listing != nil {
			file.source = file.listing.text.String()
		}
		write(jsontext.EndArray, "source", file.source, jsontext.EndObject)
	}
	write(jsontext.EndObject, jsontext.EndObject)
	return failure
}

// strykerFiles sorts the mutants into files. The schema needs a text for every mutant, so a function without
// source gets its disassembly as a file.
func strykerFiles(r *report.Report, view report.View) map[string]*strykerFile {
	files, texts, listed := map[string]*strykerFile{}, map[string]string{}, map[int]*strykerFile{}
	for _, file := range r.Files {
		texts[file.Path] = file.Text
	}
	for i := range r.Mutants {
		mutant := &r.Mutants[i]
		var file *strykerFile
		if source := mutant.Source; source.Line > 0 && texts[source.File] != "" {
			name := view.Path(source.File)
			if files[name] == nil {
				files[name] = &strykerFile{language: report.Language(name), source: texts[source.File]}
			}
			file = files[name]
		} else if file = listed[mutant.FunctionIndex]; file == nil {
			file = addListing(&r.Functions[mutant.FunctionIndex], files)
			listed[mutant.FunctionIndex] = file
		}
		file.mutants = append(file.mutants, mutant)
	}
	return files
}

func testIDs(reaches []report.Reach) (ids []string) {
	for _, reach := range reaches {
		ids = append(ids, strconv.Itoa(reach.Test))
	}
	return ids
}

func strykerTests(r *report.Report) map[string]map[string][]map[string]string {
	byProgram := map[string]map[string][]map[string]string{}
	for i, test := range r.Tests {
		tests := append(byProgram[test.Program]["tests"], map[string]string{"id": strconv.Itoa(i), "name": test.Name})
		byProgram[test.Program] = map[string][]map[string]string{"tests": tests}
	}
	return byProgram
}

// listing is a function's disassembly, as the text of a file.
type listing struct {
	text  strings.Builder
	spans map[report.Address]strykerLocation
	lines int
}

func addListing(function *report.Function, files map[string]*strykerFile) *strykerFile {
	code := &listing{spans: map[report.Address]strykerLocation{}}
	name := path.Base(function.Object) + "/" + strings.ReplaceAll(function.Name, "/", "_")
	if files[name+".s"] != nil {
		name += "@" + function.Address.String()
	}
	for files[name+".s"] != nil {
		name += "'"
	}
	files[name+".s"] = &strykerFile{language: "armasm", listing: code}
	for _, instruction := range function.Instructions {
		code.add(instruction.Address, instruction.Text)
	}
	return files[name+".s"]
}

func (l *listing) add(address report.Address, text string) {
	line := fmt.Sprintf("%v:  %s", address, terminal.Printable(text))
	l.text.WriteString(line + "\n")
	l.lines++
	_, end := tokenSpan(line, 0)
	l.spans[address] = strykerSpan(l.lines, len(address.String()+":  ")+1, end)
}

// locate gives a datum a line of its own, after the code.
func (l *listing) locate(edit *report.Edit) strykerLocation {
	if _, listed := l.spans[edit.Address]; !listed {
		l.add(edit.Address, edit.BeforeText)
	}
	return l.spans[edit.Address]
}
