package export

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"html"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"

	"goldrun/internal/fixture"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/report/reporttest"
	"goldrun/internal/terminal"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render(t *testing.T, name string, r *report.Report, view report.View) string {
	t.Helper()
	var text strings.Builder
	formats := Formats()
	check(t, formats[slices.IndexFunc(formats, func(f Format) bool { return f.Name == name })].Write(&text, r, view))
	return text.String()
}

func sample(t *testing.T, name string) string {
	r, view := reporttest.Sample(t)
	return render(t, name, r, view)
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from\n%s", part, text)
		}
	}
}

// validate checks a document against a schema in an npm package that `make tools` installs.
func validate(t *testing.T, schemaPath, document string) {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(fixture.Tools(), "npm/node_modules", schemaPath))
	check(t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	check(t, err)
	check(t, schema.Validate(value))
}

func TestStryker(t *testing.T) {
	text := sample(t, "stryker")
	validate(t, "mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json", text)
	var document struct {
		Files map[string]struct {
			Source  string
			Mutants []strykerMutant
		}
	}
	check(t, json.Unmarshal([]byte(text), &document))
	marked := map[string]string{}
	for _, file := range document.Files {
		for _, mutant := range file.Mutants {
			line := []rune(strings.Split(file.Source, "\n")[mutant.Location.Start.Line-1])
			marked[mutant.ID] = mutant.Status + " " + string(line[mutant.Location.Start.Column-1:mutant.Location.End.Column-1])
		}
	}
	if len(marked) != 10 || marked[reporttest.ID(0)] != "Survived <" || marked[reporttest.ID(8)] != "Ignored sub r0, r0, r1" {
		t.Errorf("got %q", marked)
	}
	if document.Files["clamp.c"].Source != reporttest.Source {
		t.Errorf("clamp.c is %q", document.Files["clamp.c"].Source)
	}
}

func TestSARIF(t *testing.T) {
	text := sample(t, "sarif")
	validate(t, "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json", text)
	if results := strings.Count(text, `"ruleId"`); results != 5 {
		t.Errorf("%d results, want one for each of the 5 undetected mutants", results)
	}
	wantAll(t, text, `{"uri":"clamp.c","uriBaseId":"SRCROOT"},"region":{"endColumn":9,"startColumn":8,"startLine":3}`,
		`"uri":"build/tests"`, `"fileOffset":768`, "[a] (b){{0}}")
}

type sarifLog struct {
	Runs []struct {
		Properties struct{ ResultsLeftOut int }
		Results    []struct {
			RuleID              string
			PartialFingerprints map[string]string
			Locations           []struct {
				PhysicalLocation struct{ Region struct{ StartLine int } }
			}
		}
	}
}

func TestSARIFKeepsToGitHubsRules(t *testing.T) {
	r, view := reporttest.Sample(t)
	unreached := r.Mutants[slices.IndexFunc(r.Mutants, func(m report.Mutant) bool { return m.Status == mutation.NotCovered })]
	for i := range 6 * maxAlerts {
		unreached.ID = fmt.Sprintf("%012x", i)
		r.Mutants = append(r.Mutants, unreached)
	}
	slices.Reverse(r.Mutants)
	var log sarifLog
	check(t, json.Unmarshal([]byte(render(t, "sarif", r, view)), &log))
	run, alerts := log.Runs[0], map[string]bool{}
	for _, result := range run.Results {
		alerts[result.PartialFingerprints["primaryLocationLineHash"]] = true
		if result.Locations[0].PhysicalLocation.Region.StartLine < 1 {
			t.Fatalf("%+v has no line", result)
		}
	}
	if len(alerts) != maxAlerts || run.Results[0].RuleID != "survived" || run.Properties.ResultsLeftOut != 5*maxAlerts+5 {
		t.Errorf("%d alerts, of which the first is %s, and %d left out", len(alerts), run.Results[0].RuleID, run.Properties.ResultsLeftOut)
	}
	wantAll(t, sarifCaveat(r), "leaves out 25,005 more")
}

// Debian's genhtml is older than these two checks.
func TestLCOVIsConsistent(t *testing.T) {
	reached := []report.Reach{{}}
	mutant := func(line int, function, inlined string, status mutation.Status) report.Mutant {
		m := report.Mutant{Function: function, Inlined: inlined, Source: mutation.Source{File: "a.c", Line: line}, ReachedBy: reached}
		m.Status = status
		return m
	}
	function := func(name string, line int, instructions ...report.Instruction) report.Function {
		return report.Function{Name: name, Source: mutation.Source{File: "a.c", Line: line}, Instructions: instructions}
	}
	r := &report.Report{
		Files: []report.File{{Path: "a.c", Text: "text"}},
		Functions: []report.Function{
			function("also_inlined", 1, report.Instruction{Line: 2}), function("unused", 5, report.Instruction{Line: 6}),
			function("caller", 20, report.Instruction{Line: 11, ReachedBy: reached}),
		},
		Mutants: []report.Mutant{mutant(2, "caller", "also_inlined", mutation.Survived), mutant(12, "caller", "only_inlined", mutation.Killed)},
	}
	wantAll(t, render(t, "lcov", r, report.View{}), "FNDA:1,also_inlined\n", "FNDA:0,unused\n", "FN:11,only_inlined\n", "FNDA:1,only_inlined\n",
		"BRDA:2,0,0,0\nBRDA:2,0,1,1\nBRDA:12,0,0,1\nBRF:3\n")
}

func TestJUnit(t *testing.T) {
	r, view := reporttest.Sample(t)
	var all struct {
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	check(t, xml.Unmarshal([]byte(render(t, "junit", r, view)), &all))
	if want := (junitCounts{Tests: 10, Failures: 4, Errors: 1, Skipped: 2}); all.junitCounts != want || all.Suites[1].Name != terminal.Printable(reporttest.Awkward) {
		t.Errorf("got %+v and the suite %q", all.junitCounts, all.Suites[1].Name)
	}
	earlier, _ := reporttest.Sample(t)
	r.Compare(earlier, "old")
	wantAll(t, render(t, "junit", r, view), `tests="10" failures="0" errors="0" skipped="7"`)
}

func TestGenhtmlReadsLCOV(t *testing.T) {
	r, view := reporttest.Sample(t)
	r.Functions[0].Name = reporttest.Awkward
	genhtml := exec.Command("sh", "-c", "cat >trace.info && genhtml --branch-coverage -o site trace.info")
	genhtml.Dir, genhtml.Stdin = view.Root, strings.NewReader(render(t, "lcov", r, view))
	output, err := genhtml.CombinedOutput()
	if err != nil || bytes.Contains(output, []byte("WARNING")) {
		t.Fatalf("%v\n%s", err, output)
	}
	wantAll(t, string(output), "(3 of 4 lines)", "(1 of 1 function)", "(3 of 5 branches)")
	wantAll(t, lcovCaveat(r), "lacks 1 file")
}

func TestCSVHasNoFormula(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(sample(t, "csv"))).ReadAll()
	check(t, err)
	if len(rows) != 11 || rows[5][2] != "'"+terminal.Printable(reporttest.Awkward) {
		t.Errorf("got %q", rows)
	}
	wantAll(t, strings.Join(rows[1], ","), reporttest.ID(0)+",,clamp,clamp.c,3,8,survived,,never_infected,")
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	r, view := reporttest.Sample(t)
	r.Notes = []string{"# @someone see www.example.org, <b>now</b> ![x](y) `a``b` $1$"}
	var page bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	check(t, github.Convert([]byte(render(t, "markdown", r, view)), &page))
	allowed := strings.Fields("h2 h3 p table thead tbody tr th td code details summary")
	for _, tag := range regexp.MustCompile(`<(\w+)`).FindAllStringSubmatch(page.String(), -1) {
		if !slices.Contains(allowed, tag[1]) {
			t.Errorf("the text became <%s>:\n%s", tag[1], page.String())
		}
	}
	wantAll(t, html.UnescapeString(page.String()), "Mutation score: 37.5%", "<td><code>"+terminal.Printable(reporttest.Awkward)+"</code></td>",
		"<code><</code> behaves as <code><=</code>", "1 of 2 copies undetected", "<code>@someone</code>")
}

func TestMarkdownFitsInAComment(t *testing.T) {
	r := reporttest.Large(5000)
	for i := range r.Mutants {
		r.Mutants[i].Function, r.Mutants[i].Sentence = strings.Repeat("f", 999), strings.Repeat("<", 999)
	}
	if text := render(t, "markdown", r, report.View{}); len(text) > 65_536 || !strings.Contains(text, "more, in `report.html`") {
		t.Errorf("%d bytes:\n%.2000s", len(text), text)
	}
}

func TestGraphvizReadsDOT(t *testing.T) {
	r, _ := reporttest.Sample(t)
	var text bytes.Buffer
	check(t, WriteGraphsDOT(&text, Graphs(r)))
	dot := exec.Command("dot", "-Tsvg")
	dot.Stdin = &text
	picture, err := dot.Output()
	check(t, err)
	if nodes, edges := bytes.Count(picture, []byte(`class="node"`)), bytes.Count(picture, []byte(`class="edge"`)); nodes != 6 || edges != 4 {
		t.Errorf("%d nodes and %d edges, want 6 and 4", nodes, edges)
	}
	wantAll(t, html.UnescapeString(string(picture)), terminal.Printable(reporttest.Awkward), "1/2 detected", "not covered")
}
