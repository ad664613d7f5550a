package export

import (
	"bufio"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/terminal"
)

// object is a JSON object whose fields are written in alphabetical order.
type object = map[string]any

type sarifRule struct {
	status                       mutation.Status
	id, name, level, title, help string
}

var sarifRules = []sarifRule{
	{mutation.Survived, "survived", "SurvivingMutant", "warning", "A fault here goes unnoticed by the tests",
		"Tests run this code, and still pass with the fault. Add an input or an assertion that tells the two apart, or waive it with 'goldrun waive'."},
	{mutation.NotCovered, "not-covered", "UncoveredMutant", "note", "No test reaches this code",
		"A fault here cannot be detected until a test runs the code."},
	{mutation.Error, "undecided", "UndecidedMutant", "note", "goldrun could not judge a fault here",
		"The mutant needs an instruction or a system call that goldrun lacks. It counts as undetected."},
}

// maxAlerts is how many results of a run GitHub keeps. It rejects a file with five times as many.
const maxAlerts = 5000

// alertsOf returns the undetected mutants that fit, and counts the rest. The most useful come first: those that
// are new, then by the order of the rules, and then those that force a decision or have a diff.
func alertsOf(r *report.Report) (alerts []*report.Mutant, leftOut int) {
	for i := range r.Mutants {
		if ruleOf(&r.Mutants[i]) >= 0 {
			alerts = append(alerts, &r.Mutants[i])
		}
	}
	if len(alerts) <= maxAlerts {
		return alerts, 0
	}
	unless := func(useful bool) int { return int(ir.Truth(!useful)) }
	rank := func(m *report.Mutant) [4]int {
		return [4]int{unless(m.New), ruleOf(m), unless(m.ForcesDecision()), unless(m.Diff != nil)}
	}
	slices.SortStableFunc(alerts, func(a, b *report.Mutant) int {
		first, second := rank(a), rank(b)
		return slices.Compare(first[:], second[:])
	})
	return alerts[:maxAlerts], len(alerts) - maxAlerts
}

func ruleOf(mutant *report.Mutant) int {
	return slices.IndexFunc(sarifRules, func(rule sarifRule) bool { return rule.status == mutant.Status })
}

func sarifCaveat(r *report.Report) string {
	if _, leftOut := alertsOf(r); leftOut > 0 {
		return fmt.Sprintf("the file has the %s most useful results, which is all that GitHub keeps, and leaves out %s more; %s has them all",
			terminal.Number(maxAlerts), terminal.Number(leftOut), report.PageName)
	}
	return ""
}

// writeSARIF follows SARIF 2.1.0, with one result for each undetected mutant.
func writeSARIF(w *bufio.Writer, r *report.Report, view report.View) error {
	rules := sarifRules
	descriptors := make([]object, len(rules))
	for i, rule := range rules {
		descriptors[i] = object{
			"id": rule.id, "name": rule.name, "defaultConfiguration": object{"level": rule.level},
			"shortDescription": object{"text": rule.title}, "fullDescription": object{"text": rule.help}, "help": object{"text": rule.help},
		}
	}
	results, lineOf := []object{}, r.LineFinder()
	alerts, leftOut := alertsOf(r)
	for _, mutant := range alerts {
		index := ruleOf(mutant)
		result := object{
			"ruleId": rules[index].id, "ruleIndex": index, "level": rules[index].level,
			"message": sarifMessage("Mutant " + mutant.ID + ": " + describe(mutant) + "; " + mutant.Outcome() + "."),
			// GitHub reads only the second, and by its own would take the mutants of one line for one alert.
			"partialFingerprints": object{"goldrunMutant/v1": mutant.ID, "primaryLocationLineHash": mutant.ID + ":1"},
			"locations": []object{{
				"physicalLocation": sarifLocation(r, mutant, lineOf(mutant.Source), view),
				"logicalLocations": []object{{"fullyQualifiedName": mutant.Function, "kind": "function"}},
			}},
		}
		if mutant.New {
			result["baselineState"] = "new"
		} else if r.Baseline != nil {
			result["baselineState"] = "unchanged"
		}
		results = append(results, result)
	}
	run := object{
		"tool":       object{"driver": object{"name": "goldrun", "version": r.Version, "rules": descriptors}},
		"columnKind": "utf16CodeUnits",
		"results":    results,
		"properties": object{"summary": r.Summary, "resultsLeftOut": leftOut},
	}
	if leftOut > 0 {
		notice := object{"level": "warning", "message": sarifMessage(sarifCaveat(r))}
		run["invocations"] = []object{{"executionSuccessful": true, "toolExecutionNotifications": []object{notice}}}
	}
	if view.Root != "" {
		run["originalUriBaseIds"] = object{"SRCROOT": object{"uri": strings.TrimSuffix(fileURI(filepath.ToSlash(view.Root)), "/") + "/"}}
	}
	return writeJSON(w, object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{run}})
}

// sarifMessage keeps text from being read as a placeholder, {0}, or as a link, [text](target).
func sarifMessage(text string) object {
	return object{"text": strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(text)}
}

func sarifLocation(r *report.Report, mutant *report.Mutant, line string, view report.View) object {
	edit := &mutant.Edits[0]
	if mutant.Source.Line <= 0 {
		binary := edit.Object
		if listed := r.Object(binary); listed != nil {
			binary = filepath.ToSlash(listed.Path)
		}
		return object{
			"artifactLocation": sarifArtifact(view.Path(binary)),
			"region":           object{"startLine": 1}, // GitHub needs one, even in a binary
			"address":          object{"absoluteAddress": uint32(edit.Address), "length": len(edit.Before)},
			"properties":       object{"fileOffset": edit.FileOffset},
		}
	}
	region := object{"startLine": mutant.Source.Line}
	if line != "" {
		region["startColumn"], region["endColumn"] = tokenSpan(line, mutant.Source.Column)
	}
	return object{"artifactLocation": sarifArtifact(view.Path(mutant.Source.File)), "region": region}
}

func sarifArtifact(name string) object {
	if hasDrive := len(name) > 2 && name[1:3] == ":/"; hasDrive || path.IsAbs(name) {
		return object{"uri": fileURI(name)}
	}
	return object{"uri": (&url.URL{Path: path.Clean(name)}).String(), "uriBaseId": "SRCROOT"}
}

func fileURI(absolute string) string {
	return (&url.URL{Scheme: "file", Path: path.Join("/", absolute)}).String()
}
