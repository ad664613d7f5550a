package web

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/mutation/report"
)

// data is what assets/data.js unpacks.
type data struct {
	report.Header
	Title     string   `json:"title"`
	From      string   `json:"from"`
	Commands  []string `json:"commands"`
	TestRules []string `json:"test_rules"`
	Rules     string   `json:"rules"`
	GuessNote string   `json:"guess_note"`
	Choice    string   `json:"choice_note"`
	Caveat    string   `json:"new_tests_caveat"`
	GoodScore int      `json:"good_score"`
	FairScore int      `json:"fair_score"`

	Files     []file     `json:"files"`
	Functions []function `json:"functions"`
	Weakest   []int      `json:"weakest"`
	Mutants   table      `json:"mutants"`
	Edits     table      `json:"edits"`

	Strings []string         `json:"strings"`
	Reaches [][]report.Reach `json:"reaches"`
	// TestLists has indexes in NamedTests.
	TestLists    [][]int `json:"test_lists"`
	WorthCaveat  string  `json:"worth_caveat"`
	UnnamedKills int     `json:"unnamed_kills"`
}

type file struct {
	Path     string `json:"path"`
	Language string `json:"language"`
	Text     string `json:"text"`
	Removed  []int  `json:"removed,omitempty"`
}

type function struct {
	Name    string          `json:"name"`
	Version string          `json:"version"` // the object, where only that tells it from a namesake
	Object  string          `json:"object"`
	Address ir.Address      `json:"address"`
	File    uint32          `json:"file"`
	Line    int             `json:"line"`
	Summary *report.Summary `json:"summary"`
	Code    table           `json:"code"`
	Blocks  []report.Block  `json:"blocks"`
}

// table is rows of numbers, one after another. In a column whose name begins with "$" a number is an
// index in data.Strings, with "@" one in data.Reaches, and with "#" one in data.TestLists.
type table struct {
	Columns string   `json:"columns"`
	Cells   []uint32 `json:"cells"`
}

func newTable(columns string, rows int) table {
	return table{columns, make([]uint32, 0, rows*len(strings.Fields(columns)))}
}

func (t *table) add(row ...uint32) { t.Cells = append(t.Cells, row...) }

type packer struct {
	data
	stringIndex, reachIndex, fileIndex, testListIndex map[string]uint32
}

func pack(r *report.Report, view report.View) *data {
	p := packer{
		data: data{
			Header: r.Header, Title: title(r), From: view.From(), Rules: r.Rules(), Weakest: r.WeakestFirst(),
			GuessNote: report.GuessNote, Choice: report.ChoiceNote, Caveat: report.NewTestsCaveat, GoodScore: report.GoodScore, FairScore: report.FairScore,
			Files: []file{}, Functions: []function{}, Strings: []string{""}, Reaches: [][]report.Reach{{}},
		},
		stringIndex: map[string]uint32{"": 0}, reachIndex: map[string]uint32{"": 0}, fileIndex: map[string]uint32{},
	}
	p.TestLists, p.testListIndex = [][]int{{}}, map[string]uint32{"": 0}
	p.WorthCaveat, p.UnnamedKills = report.WorthCaveat, r.UnnamedKills()
	p.Options, p.StaleWaivers = nil, slices.Clone(r.StaleWaivers)
	for i := range p.StaleWaivers {
		p.StaleWaivers[i].Source.File = view.Path(p.StaleWaivers[i].Source.File)
	}
	p.LeftOut = slices.Clone(r.LeftOut)
	for i, part := range r.LeftOut {
		p.LeftOut[i].Files = nil
		for _, name := range part.Files {
			p.LeftOut[i].Files = append(p.LeftOut[i].Files, view.Path(name))
		}
	}
	for i := range r.Tests {
		p.Commands, p.TestRules = append(p.Commands, r.Tests[i].Command()), append(p.TestRules, r.Tests[i].Rule())
	}
	for i, source := range r.Files {
		p.fileIndex[source.Path] = uint32(i)
		p.Files = append(p.Files, file{view.Path(source.Path), report.Language(source.Path), source.Text, source.Removed})
	}
	for i, qualifier := range r.Qualifiers() {
		if p.addFunction(&r.Functions[i]); qualifier == r.Functions[i].Object {
			p.Functions[i].Version = qualifier
		}
	}
	p.addMutants(r, view)
	return &p.data
}

func title(r *report.Report) string {
	var names []string
	for _, object := range r.Objects {
		names = append(names, object.Name)
	}
	if len(names) > 3 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:2], ", "), len(names)-2)
	}
	return strings.Join(names, ", ")
}

func (p *packer) text(text string) uint32 {
	index, known := p.stringIndex[text]
	if !known {
		index = uint32(len(p.Strings))
		p.stringIndex[text], p.Strings = index, append(p.Strings, text)
	}
	return index
}

func (p *packer) reaches(list []report.Reach) uint32 {
	key := make([]byte, 0, 32)
	for _, reach := range list {
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(reach.Test)), uint64(reach.Case))
	}
	index, known := p.reachIndex[string(key)]
	if !known {
		index = uint32(len(p.Reaches))
		p.reachIndex[string(key)], p.Reaches = index, append(p.Reaches, list)
	}
	return index
}

func (p *packer) testList(tests []int) uint32 {
	key := make([]byte, 0, 32)
	for _, test := range tests {
		key = binary.AppendUvarint(key, uint64(test))
	}
	index, known := p.testListIndex[string(key)]
	if !known {
		index = uint32(len(p.TestLists))
		p.testListIndex[string(key)], p.TestLists = index, append(p.TestLists, tests)
	}
	return index
}

// place returns a file's index and a line, which is 0 if the report does not list the file.
func (p *packer) place(path string, line int) (uint32, int) {
	if index, listed := p.fileIndex[path]; listed {
		return index, max(line, 0)
	}
	return 0, 0
}

func (p *packer) addFunction(from *report.Function) {
	packed := function{
		Name: from.Name, Object: from.Object, Address: ir.Address(from.Address), Summary: &from.Summary, Blocks: from.Blocks,
		Code: newTable("address $text file line @reachedBy", len(from.Instructions)),
	}
	packed.File, packed.Line = p.place(from.Source.File, from.Source.Line)
	for _, in := range from.Instructions {
		packed.Code.add(uint32(in.Address), p.text(in.Text), uint32(in.File), uint32(in.Line), p.reaches(in.ReachedBy))
	}
	p.Functions = append(p.Functions, packed)
}

func (p *packer) addMutants(r *report.Report, view report.View) {
	p.Mutants = newTable("$id $name owner file line column $status $survival $outcome $sentence $original $changed isNew forced group @reachedBy @kills editCount $remedy $newTest $testFile #killingTests #reachingTests moreReachingTests", len(r.Mutants))
	p.Edits = newTable("$class $mutator address $before $after patchable $place", len(r.Mutants))
	killsOf, lineOf := r.KillFinder(), r.LineFinder()
	for group, copies := range r.GroupCopies() {
		for _, m := range copies {
			source, line := p.place(m.Source.File, m.Source.Line)
			original, changed, _ := m.ChangedLine(lineOf)
			editCount := p.addEdits(r, m)
			solution := cmp.Or(m.Solution, &report.Solution{})
			p.Strings = append(p.Strings, m.ID) // unique, so not worth an entry in the index
			p.Mutants.add(uint32(len(p.Strings)-1), p.text(m.Name), uint32(m.FunctionIndex), source, uint32(line), uint32(m.Source.Column),
				p.text(string(m.Status)), p.text(string(m.Survival)), p.text(m.Outcome()), p.text(m.Sentence),
				p.text(strings.TrimSpace(original)), p.text(strings.TrimSpace(changed)), flag(m.New), flag(m.ForcesDecision()),
				uint32(group), p.reaches(m.ReachedBy), p.reaches(killsOf(m)), uint32(editCount),
				p.text(m.Remedy(view)), p.text(solution.Code), p.text(solution.File),
				p.testList(m.KillingTests), p.testList(m.ReachingTests), uint32(m.MoreReachingTests))
		}
	}
}

// addEdits returns how many a mutant's copies have. Those of all but the first say where they are.
func (p *packer) addEdits(r *report.Report, m *report.Mutant) (count int) {
	for i, single := range m.Apart() {
		for _, edit := range single.Edits {
			var place string
			if i > 0 {
				place = fmt.Sprintf("%s, %s (%s)", r.Offset(single, edit.Address), edit.Object, single.ID)
			}
			p.Edits.add(p.text(string(edit.Class)), p.text(edit.Mutator), uint32(edit.Address),
				p.text(edit.BeforeText), p.text(edit.AfterText), flag(m.Patchable()), p.text(place))
		}
		count += len(single.Edits)
	}
	return count
}

func flag(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}
