package suite

import (
	"cmp"
	"fmt"
	"slices"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/report"
	"goldrun/internal/terminal"
)

// nameTests tells a report which of the frameworks' tests reach each survivor, and which tests kill each mutant.
func (s *Suite) nameTests(r *report.Report, results []campaign.Result) {
	r.AllKills = s.Options.AllKills
	var firsts []int // of each golden run's named tests
	var lengths []uint64
	for test, golden := range s.Goldens {
		firsts = append(firsts, len(r.NamedTests))
		for _, named := range golden.NamedTests(r.AllKills) {
			r.NamedTests = append(r.NamedTests, report.NamedTest{Name: named.Name, Test: test, Elsewhere: r.AllKills && named.Instructions > 0})
			lengths = append(lengths, named.Instructions)
		}
	}
	if r.NamedTests == nil {
		return
	}
	testsAt := func(places []campaign.Place) (tests []int) {
		for test, golden := range s.Goldens {
			for _, index := range golden.TestsAt(places...) {
				tests = append(tests, firsts[test]+index)
			}
		}
		return tests
	}
	for i := range r.Mutants {
		mutant := &r.Mutants[i]
		if mutant.KillingTests = results[i].Killers; mutant.Status != mutation.Survived {
			continue
		}
		// The shortest test is the most likely to be about that code, and the easiest to extend.
		tests := testsAt(s.Targets[i].Places())
		slices.SortStableFunc(tests, func(a, b int) int { return cmp.Compare(lengths[a], lengths[b]) })
		kept := min(len(tests), report.MostReachingTests)
		mutant.ReachingTests, mutant.MoreReachingTests = slices.Clone(tests[:kept]), len(tests)-kept
	}
	if r.AllKills {
		for _, test := range testsAt(s.Work().Code) {
			r.NamedTests[test].Elsewhere = false
		}
		r.Notes = slices.Concat(r.Notes, s.notesOnWholePrograms())
		r.Recount()
	}
}

// notesOnWholePrograms says where --all-kills has had to take a program with several tests for one.
func (s *Suite) notesOnWholePrograms() (notes []string) {
	for _, golden := range s.Goldens {
		switch name := golden.Test.Name; {
		case golden.HasNamedTests():
		case golden.Cases > 0:
			notes = append(notes, fmt.Sprintf("%s counts as one test, since it has more than %s cases.", name, terminal.Number(campaign.MaxNamedTests)))
		case golden.Framework != "":
			notes = append(notes, fmt.Sprintf("%s counts as one test, since its own cannot be told apart. Keep its symbols, use the usual "+
				"or verbose output of %s with no buffer of your own, or give --case-marker.", name, golden.Framework))
		case len(s.Goldens) == 1:
			notes = append(notes, name+" counts as one test, since it has no framework. Mark its tests with --case-marker.")
		}
	}
	return notes
}
