package campaign

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/framework"
	"goldrun/internal/program"
)

// roster is a golden run cut into stages: the tests of its framework, or else its cases, and what lies between them.
type roster struct {
	// sign is the zero Sign for cases.
	sign   framework.Sign
	names  []string
	stages []stage

	// These are for a framework alone. runs are by address, and longestRun bounds a search among them.
	runs           map[*program.Object][]runRecord
	longestRun     ir.Address
	stageOfSegment []int
	lengths        []uint64 // by test
}

// stage is the part of a run between two marks.
type stage struct {
	// test is an index in names. A test that is repeated has several stages.
	test  int
	count uint64 // at its start
	until framework.Mark
}

const noTest = -1

type runRecord struct {
	start, size ir.Address
	segments    intervals
}

// rosterOfCases returns nil for a run without cases, or with too many.
func rosterOfCases(g *Golden) *roster {
	if g.Cases == 0 || g.Cases > MaxNamedTests {
		return nil
	}
	r := &roster{stages: []stage{{test: noTest}}}
	for i := range g.Cases {
		r.stages[i].until.Kind = framework.Starts
		r.names, r.stages = append(r.names, fmt.Sprint("case ", i+1)), append(r.stages, stage{test: i})
	}
	return r
}

func (r *roster) isOfFramework() bool { return r != nil && r.runs != nil }

func (r *roster) index(runs []straightRun, ranIn []intervals) {
	r.runs = map[*program.Object][]runRecord{}
	for i, segments := range ranIn {
		if run := &runs[i]; segments != nil {
			r.runs[run.place.Object] = append(r.runs[run.place.Object], runRecord{run.place.Address, run.size, segments})
			r.longestRun = max(r.longestRun, run.size)
		}
	}
	for _, records := range r.runs {
		slices.SortFunc(records, func(a, b runRecord) int { return cmp.Compare(a.start, b.start) })
	}
}

func (r *roster) finish(g *Golden) {
	for i, name := range r.names {
		r.names[i] = strings.ToValidUTF8(g.Test.Secrets.mask(name), "\ufffd")
	}
	r.lengths = make([]uint64, len(r.names))
	end := g.Instructions
	for _, s := range slices.Backward(r.stages) {
		if s.test != noTest {
			r.lengths[s.test] += end - s.count
		}
		end = s.count
	}
}

// stagesAt returns those that run any of some instructions.
func (r *roster) stagesAt(places ...Place) (stages intervals) {
	var segments intervals
	for _, place := range places {
		records := r.runs[place.Object]
		after, _ := slices.BinarySearchFunc(records, place.Address+1, func(run runRecord, at ir.Address) int { return cmp.Compare(run.start, at) })
		for i := after - 1; i >= 0 && place.Address-records[i].start < r.longestRun; i-- {
			if place.Address-records[i].start < records[i].size {
				segments.addAll(records[i].segments)
			}
		}
	}
	for k, ok := segments.from(0); ok; k, ok = segments.from(k + 1) {
		stages.add(r.stageOfSegment[k])
	}
	return stages
}

// testsOf returns the tests of some stages, in order.
func (r *roster) testsOf(stages intervals) (tests []int) {
	for k, ok := stages.from(0); ok; k, ok = stages.from(k + 1) {
		if test := r.stages[k].test; test != noTest {
			tests = append(tests, test)
		}
	}
	slices.Sort(tests)
	return slices.Compact(tests)
}

// blamed returns the stages of the tests that a failure in a stage would fail, if each ran alone. Between tests those
// are the group that is being set up or torn down, and before the first one all.
func (r *roster) blamed(k int) (stages intervals) {
	isTest := func(k int) bool { return k >= 0 && k < len(r.stages) && r.stages[k].test != noTest }
	isParted := func(k int) bool { return r.stages[k].until.Kind == framework.Parts }
	switch before, after := isTest(k-1), isTest(k+1); {
	case isTest(k):
		stages.add(k)
	case before && after:
		stages.add(k + 1)
	case after:
		for k++; k < len(r.stages) && !isParted(k); k++ {
			stages.add(k)
		}
	case before && isParted(k):
		for k--; k >= 0 && !isParted(k); k-- {
			stages.add(k)
		}
	case !slices.ContainsFunc(r.stages[:k], func(s stage) bool { return s.test != noTest }):
		for k := range r.stages {
			stages.add(k)
		}
	}
	return stages
}

// NamedTest is one of a framework's tests, a case, or a whole program in which neither can be told apart.
type NamedTest struct {
	Name string
	// Instructions is the length of a framework's test in the golden run, and otherwise 0.
	Instructions uint64
}

// NamedTests returns what the indexes of Result.Killers and TestsAt stand for. Unless all are wanted, it has only a framework's tests.
func (g *Golden) NamedTests(all bool) (tests []NamedTest) {
	switch {
	case !all && !g.roster.isOfFramework():
		return nil
	case g.roster == nil:
		return []NamedTest{{Name: g.Test.Name}}
	}
	for i, name := range g.roster.names {
		if tests = append(tests, NamedTest{Name: name}); g.roster.isOfFramework() {
			tests[i].Instructions = g.roster.lengths[i]
		}
	}
	return tests
}

// TestsAt returns the framework's tests that run any of some instructions.
func (g *Golden) TestsAt(places ...Place) []int {
	if !g.roster.isOfFramework() {
		return nil
	}
	return g.roster.testsOf(g.roster.stagesAt(places...))
}

// Places returns the instructions at which a target counts as reached. A constant among code goes by its function.
func (t Target) Places() (places []Place) {
	for _, mutant := range t {
		if mutant.Entry != 0 {
			places = append(places, entryOf(mutant))
		}
		for i := range mutant.Edits {
			edit := &mutant.Edits[i]
			if edit.Class != isa.Data {
				places = append(places, PlaceOf(edit))
			} else if f := edit.Object.FunctionAt(edit.Address); f != nil {
				places = append(places, Place{edit.Object.Origin(), f.Start})
			}
		}
	}
	return places
}

// HasNamedTests reports whether the run's tests or cases can be told apart.
func (g *Golden) HasNamedTests() bool { return g.roster != nil }
