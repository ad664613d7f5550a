package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/terminal"
)

// NamedTest is one of a framework's tests. With --all-kills it can also be a case, or a whole program in which
// neither can be told apart.
type NamedTest struct {
	Name string `json:"name"`
	// Test is an index in Header.Tests.
	Test int `json:"test"`
	// Elsewhere is set, with --all-kills, for a framework's test that runs none of the chosen code.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// TestCase is what a named test is worth.
type TestCase struct {
	NamedTest
	// Kills counts the mutants that it detects, and UniqueKills those that no other named test does.
	Kills       int  `json:"kills"`
	UniqueKills int  `json:"unique_kills"`
	Role        Role `json:"role"`
	// CoveredBy is, for a redundant test, a needed one that detects all that it does, if there is one.
	CoveredBy *int `json:"covered_by,omitempty"`
}

// Role says what would be lost with a test.
type Role string

// The roles.
const (
	// Needed tests are a small set that detects all that the named tests do.
	Needed Role = "needed"
	// Redundant tests detect only what the needed ones do, so all can go at once.
	Redundant      Role = "redundant"
	DetectsNothing Role = "detects_nothing"
)

// MostReachingTests bounds Mutant.ReachingTests.
const MostReachingTests = 100

// WorthCaveat belongs with any list of tests that could go.
const WorthCaveat = "This holds for these mutants only. A test may guard other code, or a fault that no mutant imitates."

// weighTests derives the test cases from the mutants' killing tests.
func (r *Report) weighTests() {
	if r.TestCases = nil; !r.AllKills {
		return
	}
	r.TestCases = make([]TestCase, len(r.NamedTests))
	for i, named := range r.NamedTests {
		r.TestCases[i] = TestCase{NamedTest: named, Role: DetectsNothing}
	}
	killsOf := make([][]int, len(r.NamedTests))
	for i := range r.Mutants {
		killers := r.Mutants[i].KillingTests
		for _, test := range killers {
			killsOf[test] = append(killsOf[test], i)
			r.TestCases[test].Kills++
			r.TestCases[test].Role = Redundant
		}
		if len(killers) == 1 {
			r.TestCases[killers[0]].UniqueKills++
		}
	}
	for _, test := range r.smallCover(killsOf) {
		r.TestCases[test].Role = Needed
	}
	for test, kills := range killsOf {
		if r.TestCases[test].Role == Redundant {
			r.TestCases[test].CoveredBy = r.neededTestThatKills(kills)
		}
	}
}

// smallCover takes the tests with a kill of their own, then time and again the one that adds most. Last it drops those
// that later choices have made needless. To find the very smallest set is NP-hard.
func (r *Report) smallCover(killsOf [][]int) (chosen []int) {
	adds, holders := make([]int, len(killsOf)), make([]int, len(r.Mutants))
	for test, kills := range killsOf {
		adds[test] = len(kills)
	}
	choose := func(test int) {
		chosen = append(chosen, test)
		for _, mutant := range killsOf[test] {
			if holders[mutant]++; holders[mutant] == 1 {
				for _, other := range r.Mutants[mutant].KillingTests {
					adds[other]--
				}
			}
		}
	}
	for test := range killsOf {
		if r.TestCases[test].UniqueKills > 0 {
			choose(test)
		}
	}
	for len(adds) > 0 && slices.Max(adds) > 0 {
		choose(slices.Index(adds, slices.Max(adds)))
	}
	return slices.DeleteFunc(chosen, func(test int) bool {
		if slices.ContainsFunc(killsOf[test], func(mutant int) bool { return holders[mutant] == 1 }) {
			return false
		}
		for _, mutant := range killsOf[test] {
			holders[mutant]--
		}
		return true
	})
}

// neededTestThatKills returns the one with the fewest kills, which is the most alike.
func (r *Report) neededTestThatKills(mutants []int) *int {
	candidates := slices.DeleteFunc(slices.Clone(r.Mutants[mutants[0]].KillingTests), func(test int) bool { return r.TestCases[test].Role != Needed })
	for _, mutant := range mutants {
		candidates = slices.DeleteFunc(candidates, func(test int) bool {
			_, kills := slices.BinarySearch(r.Mutants[mutant].KillingTests, test)
			return !kills
		})
	}
	if len(candidates) == 0 {
		return nil
	}
	return new(slices.MinFunc(candidates, func(a, b int) int { return cmp.Compare(r.TestCases[a].Kills, r.TestCases[b].Kills) }))
}

// UnnamedKills counts the mutants that a program detects, though none of its tests can be given the credit.
func (r *Report) UnnamedKills() (count int) {
	for i := range r.Mutants {
		if mutant := &r.Mutants[i]; r.AllKills && mutant.Status.Detected() && len(mutant.KillingTests) == 0 {
			count++
		}
	}
	return count
}

// TestTitle names a named test, with its program if there are several.
func (r *Report) TestTitle(index int) string {
	named := r.NamedTests[index]
	if program := r.Tests[named.Test].Name; len(r.Tests) > 1 && program != named.Name {
		return fmt.Sprintf("%s (%s)", named.Name, program)
	}
	return named.Name
}

// ListTests names some named tests, and counts those beyond the most to show, and as many more.
func (r *Report) ListTests(tests []int, most, more int) string {
	var titles []string
	for _, test := range tests[:min(len(tests), most)] {
		titles = append(titles, r.TestTitle(test))
	}
	list := strings.Join(titles, ", ")
	if more += len(tests) - len(titles); more > 0 {
		list += " and " + terminal.Number(more) + " more"
	}
	return list
}

// namesKnownTests reports whether a mutant's indexes are those of named tests.
func (r *Report) namesKnownTests(m *Mutant) bool {
	isUnknown := func(test int) bool { return test < 0 || test >= len(r.NamedTests) }
	return !slices.ContainsFunc(m.KillingTests, isUnknown) && !slices.ContainsFunc(m.ReachingTests, isUnknown)
}

// checkNamedTests makes sure of every index that has to do with them.
func (r *Report) checkNamedTests() error {
	for _, named := range r.NamedTests {
		if named.Test < 0 || named.Test >= len(r.Tests) {
			return fmt.Errorf("the test %q is of a program that is not listed", named.Name)
		}
	}
	for i := range r.Mutants {
		if !r.namesKnownTests(&r.Mutants[i]) {
			return fmt.Errorf("mutant %q names a test that is not listed", r.Mutants[i].ID)
		}
	}
	r.weighTests()
	return nil
}
