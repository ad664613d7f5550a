package report

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheSmallSetKeepsEveryKillAndHasNoneToSpare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		r := &Report{Header: Header{AllKills: true, NamedTests: make([]NamedTest, 12)}, Mutants: make([]Mutant, 1+random.IntN(25))}
		for i := range r.Mutants {
			r.Mutants[i].KillingTests = slices.Sorted(slices.Values(random.Perm(12)[:random.IntN(6)]))
		}
		r.weighTests()
		indispensable := map[int]bool{}
		for _, mutant := range r.Mutants {
			needed := slices.DeleteFunc(slices.Clone(mutant.KillingTests), func(test int) bool { return r.TestCases[test].Role != Needed })
			if len(needed) == 0 && len(mutant.KillingTests) > 0 {
				t.Fatalf("the set has none of %v", mutant.KillingTests)
			} else if len(needed) == 1 {
				indispensable[needed[0]] = true
			}
			for _, test := range mutant.KillingTests {
				if other := r.TestCases[test].CoveredBy; other != nil && !slices.Contains(needed, *other) {
					t.Fatalf("test %d does not cover test %d", *other, test)
				}
			}
		}
		for i, test := range r.TestCases {
			if (test.Role == Needed) != indispensable[i] || (test.Role == DetectsNothing) != (test.Kills == 0) {
				t.Fatalf("test %d is %+v", i, test)
			}
		}
	}
}

func TestAnIndexThatNamesNoTestIsDamage(t *testing.T) {
	header := Header{AllKills: true, Tests: make([]Test, 1), NamedTests: make([]NamedTest, 1)}
	for _, r := range []Report{
		{Header: header, Mutants: []Mutant{{KillingTests: []int{1}}}},
		{Header: header, Mutants: []Mutant{{ReachingTests: []int{-1}}}},
		{Header: Header{NamedTests: header.NamedTests}},
	} {
		if r.checkNamedTests() == nil {
			t.Errorf("%+v passes", r)
		}
	}
}
