package report_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goldrun/internal/atomicfile"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/report/reporttest"
)

func encode(t *testing.T, r *report.Report) string {
	var text bytes.Buffer
	if err := r.Encode(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	r, view := reporttest.Sample(t)
	if err := atomicfile.Write(filepath.Join(view.Root, report.FileName), r.Encode); err != nil {
		t.Fatal(err)
	}
	read, err := report.Read(view.Root)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(r, read); diff != "" {
		t.Error(diff)
	}
}

func TestPromisedFields(t *testing.T) {
	r, _ := reporttest.Sample(t)
	var file struct {
		Format  int
		Summary map[string]float64
		Mutants []struct {
			ID, Function, Status, Reason string
			Source                       struct{ Line int }
			Edits                        []map[string]any
		}
	}
	if err := json.Unmarshal([]byte(encode(t, r)), &file); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]float64{
		"mutants": 10, "killed": 2, "timeout": 1, "survived": 3, "not_covered": 1, "equivalent": 1, "ignored": 1, "error": 1,
		"killed_by_crash": 1, "score": 37.5, "instruction_coverage": 75, "mutation_coverage": 87.5,
	} {
		if got, present := file.Summary[name]; got != want || !present {
			t.Errorf("summary.%s is %v, want %v", name, got, want)
		}
	}
	mutant := file.Mutants[1]
	if file.Format != 1 || mutant.Function != "clamp" || mutant.Status != "killed" || mutant.Reason != "output" || mutant.Source.Line != 3 {
		t.Errorf("got format %d and %+v", file.Format, mutant)
	}
	want := map[string]any{
		"class": "COND", "mutator": "lt->ge", "object": "tests", "address": "0x104", "file_offset": 260.0,
		"before": "01020304", "after": nil, "before_text": "blt 0x110", "after_text": "bge 0x110",
	}
	if diff := cmp.Diff(want, mutant.Edits[0]); diff != "" {
		t.Error(diff)
	}
}

func TestDamagedReportsAreRefused(t *testing.T) {
	r, _ := reporttest.Sample(t)
	good := encode(t, r)
	for _, test := range []struct{ text, want string }{
		{"", "ends too soon"},
		{good[:len(good)/2], "ends too soon"},
		{"<html>", "is damaged"},
		{`{"format": 1, "runs": []}`, `lacks "format" or "mutants"`},
		{`{"format": 2, "mutants": 7}`, "has format 2"},
		{strings.Replace(good, `"function_index":2`, `"function_index":3`, 1), "not listed"},
		{strings.Replace(good, `"file":1,`, `"file":9,`, 1), "not listed"},
		{strings.Replace(good, `{"test":1,"case":3}`, `{"test":2}`, 1), "not listed"},
		{strings.Replace(good, `"status":"timeout"`, `"status":"late"`, 1), `unknown status "late"`},
		{strings.Replace(good, `"0x104"`, `"here"`, 1), `"here" is not an address`},
	} {
		if _, err := report.Decode(strings.NewReader(test.text)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want an error with %q", err, test.want)
		}
	}
}

func TestCurves(t *testing.T) {
	r, _ := reporttest.Sample(t)
	at := func(cases int, instructions, reached, score float64) report.Point {
		return report.Point{Cases: cases, InstructionCoverage: instructions, MutationCoverage: reached, Score: score}
	}
	want := []report.Curve{
		{Test: "grid", Cases: 10, Points: []report.Point{at(1, 50, 50, 0), at(2, 50, 50, 12.5), at(6, 50, 50, 25), at(10, 50, 50, 25)}},
		{Test: reporttest.Awkward, Cases: 4, Points: []report.Point{at(1, 50, 50, 0), at(2, 50, 50, 12.5), at(3, 75, 87.5, 25), at(4, 75, 87.5, 25)}},
		{Cases: 14, Points: []report.Point{at(1, 50, 50, 0), at(2, 50, 50, 12.5), at(6, 50, 50, 25), at(13, 75, 87.5, 37.5), at(14, 75, 87.5, 37.5)}},
	}
	if diff := cmp.Diff(want, r.Curves); diff != "" {
		t.Error(diff)
	}
	killing := []report.KillingCase{{Test: "grid", Case: 2, Kills: 1}, {Test: "grid", Case: 6, Kills: 1}, {Test: reporttest.Awkward, Case: 3, Kills: 1}}
	if diff := cmp.Diff(killing, r.KillingCases); diff != "" {
		t.Error(diff)
	}
}

func TestFind(t *testing.T) {
	r, _ := reporttest.Sample(t)
	r.Mutants[4].Name, r.Mutants[5].ID = "a", "fedc00000000"
	for id, want := range map[string]int{reporttest.ID(3): 3, "a": 4, "FED": 5} {
		if got, err := r.Find(id); got != &r.Mutants[want] {
			t.Errorf("Find(%q) = %v, %v", id, got, err)
		}
	}
	for id, want := range map[string]string{"bcd": "any of 9 mutants", "": "no mutant", "77": "no mutant"} {
		if _, err := r.Find(id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Find(%q): %v", id, err)
		}
	}
}

func TestRemap(t *testing.T) {
	rules := []report.PathRule{{Old: "/build", New: "/src"}, {Old: "C:/ci/fw", New: "/fw"}, {Old: ".", New: "/here"}}
	for file, want := range map[string]string{
		"/build/a/b.c": "/src/a/b.c", "/builder/b.c": "/builder/b.c", `C:\ci\fw\m.c`: "/fw/m.c", "./lib/x.c": "/here/lib/x.c", "": "",
	} {
		if got := report.Remap(file, rules); got != want {
			t.Errorf("Remap(%q) = %q, want %q", file, got, want)
		}
	}
}

func TestAShorterFileIsNotTheSource(t *testing.T) {
	r, view := reporttest.Sample(t)
	r.Files[0].Text = ""
	if err := os.WriteFile(filepath.Join(view.Root, "clamp.c"), []byte("int clamp;\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	if r.LoadSources(nil); r.Files[0].Text != "" {
		t.Errorf("the report has %q", r.Files[0].Text)
	}
}

func TestBaseline(t *testing.T) {
	for name, test := range map[string]struct {
		change func(r *report.Report)
		want   report.Baseline
		newID  string
	}{
		"the same":          {func(*report.Report) {}, report.Baseline{Known: 5}, ""},
		"a kill is lost":    {func(r *report.Report) { r.Mutants[1].Status = mutation.Survived }, report.Baseline{New: 1, Known: 5}, reporttest.ID(1)},
		"a survivor dies":   {func(r *report.Report) { r.Mutants[0].Status = mutation.Killed }, report.Baseline{Known: 4, Fixed: 1}, ""},
		"only an id change": {func(r *report.Report) { r.Mutants[0].ID = "0123456789ab" }, report.Baseline{Known: 5}, ""},
		"a statement changes": {func(r *report.Report) {
			r.Files[0].Text = strings.ReplaceAll(r.Files[0].Text, "limit + 1", "most + 1")
		}, report.Baseline{New: 1, Known: 4}, reporttest.ID(2)},
		"only its layout": {func(r *report.Report) {
			r.Files[0].Text = strings.ReplaceAll(r.Files[0].Text, "limit + 1;", "limit+1; // one more")
		}, report.Baseline{Known: 5}, ""},
		"no source and other code": {func(r *report.Report) {
			r.Functions[2].Instructions[0].Text = "sub r0, r0, r2"
		}, report.Baseline{New: 2, Known: 3}, reporttest.ID(6)},
		"new code takes an old id": {func(r *report.Report) {
			moved := r.Mutants[0]
			moved.ID, r.Mutants[0].Source.Line = "0123456789ab", 5
			r.Mutants = append(r.Mutants, moved)
		}, report.Baseline{New: 1, Known: 5}, reporttest.ID(0)},
	} {
		earlier, _ := reporttest.Sample(t)
		r, _ := reporttest.Sample(t)
		test.change(r)
		r.Compare(earlier, "")
		newID := ""
		if index := slices.IndexFunc(r.Mutants, func(m report.Mutant) bool { return m.New }); index >= 0 {
			newID = r.Mutants[index].ID
		}
		if *r.Baseline != test.want || newID != test.newID {
			t.Errorf("%s: got %+v and %q, want %+v and %q", name, *r.Baseline, newID, test.want, test.newID)
		}
	}
}

func TestOnlyAWholeIsAHundredPercent(t *testing.T) {
	if got := report.Percent(99.99) + report.Percent(100*29.0/100); got != "99.9%29.0%" {
		t.Error(got)
	}
}

func BenchmarkDecode(b *testing.B) {
	var text strings.Builder
	if err := reporttest.Large(50_000).Encode(&text); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := report.Decode(strings.NewReader(text.String())); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	r := reporttest.Large(50_000)
	for b.Loop() {
		if err := r.Encode(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAComplexMutantIsNoCopyOfItsFirstEdit(t *testing.T) {
	source, edit := mutation.Source{File: "a.c", Line: 9}, report.Edit{Class: isa.Condition, Mutator: "LE->AL", BeforeText: "movle r0, #0"}
	r := report.Report{Mutants: []report.Mutant{
		{Source: source, Edits: []report.Edit{edit}},
		{Source: source, Edits: []report.Edit{edit, edit}},
		{Source: source, Edits: []report.Edit{edit}},
	}}
	if groups := r.GroupCopies(); len(groups) != 2 || len(groups[0]) != 2 {
		t.Errorf("%d groups, the first of %d; want 2 and 2", len(groups), len(groups[0]))
	}
}

func TestMutantsWithDifferentDiffsAreNoCopies(t *testing.T) {
	source, edits := mutation.Source{File: "a.c", Line: 9}, []report.Edit{{Class: isa.Condition, Mutator: "LS->CC", BeforeText: "b.ls 0x10"}}
	r := report.Report{Mutants: []report.Mutant{
		{Source: source, Edits: edits, Diff: &mutation.Diff{Line: 9, Column: 16, Length: 3, Text: "'@'"}},
		{Source: source, Edits: edits, Diff: &mutation.Diff{Line: 9, Column: 42, Length: 3, Text: "96"}},
	}}
	if groups := r.GroupCopies(); len(groups) != 2 {
		t.Errorf("%d groups, want 2", len(groups))
	}
}
