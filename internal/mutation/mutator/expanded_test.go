package mutator_test

import (
	"slices"
	"strings"
	"testing"
)

// expanded has what is one word in the source, and several instructions in the code.
const expanded = "internal/mutation/mutator/testdata/expanded.c"

var dividingBuilds = []string{thumbO0 + " -mcpu=cortex-a15 -marm", thumbO2 + " -mcpu=cortex-a15 -marm", gccA64 + "-O0", clangA64 + "-O2"}

func TestARemainderByAVariableHasOneMutantThatGivesTheQuotient(t *testing.T) {
	for _, build := range dividingBuilds {
		object := open(t, build, expanded)
		mutants := generate(t, object, "default", "next")
		if got := sentences(mutants); !slices.Equal(got, []string{"`head % size` behaves as `head / size`"}) {
			t.Fatalf("%s: %q", build, got)
		}
		if got := runPatched(t, object, mutants[0].Edits); !strings.HasPrefix(got, "4\n") {
			t.Errorf("%s: 23 / 5 is %q", build, got)
		}
	}
}

func TestAWordOfAWideNamedConstantIsNotTakenForItsValue(t *testing.T) {
	for _, build := range dividingBuilds {
		for _, m := range generate(t, open(t, build, expanded), "default", "unknown", "lowest") {
			if strings.Contains(m.Sentence, "LLONG_MIN") || m.Function == "unknown" && strings.Contains(m.Sentence, "constant") {
				t.Errorf("%s: %s", build, m.Sentence)
			}
		}
	}
}

func TestTheLibrarysAbsHasNoConditionOfTheUsers(t *testing.T) {
	for _, build := range dividingBuilds {
		if got := sentences(generate(t, open(t, build, expanded), "default", "size_of")); got != nil {
			t.Errorf("%s: %q", build, got)
		}
	}
}
