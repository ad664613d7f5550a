package solve

import (
	"slices"
	"strings"
	"testing"

	"goldrun/internal/mutation/report"
)

func TestAPanicLosesOnlyItsOwnMutant(t *testing.T) {
	var notes strings.Builder
	s := &solver{Work: Work{Jobs: 2, Journal: &Journal{}, Notes: &notes}, ctx: t.Context()}
	for _, id := range []string{"first", "second", "third"} {
		s.cases = append(s.cases, &solving{Mutant: &Mutant{Mutant: &report.Mutant{ID: id}}})
	}
	results, err := runStage(s, stage{count: len(s.cases), about: s.cases}, func(_, index int) (int, error) {
		return 6 / (index - 1), nil
	})
	if err != nil || !slices.Equal(results, []int{-6, 0, 6}) {
		t.Fatalf("the results are %v: %v", results, err)
	}
	if text := notes.String(); !strings.Contains(text, "second was given up") || !strings.Contains(text, "divide by zero") {
		t.Errorf("the notes are %q", text)
	}
	for i, c := range s.cases {
		if c.conclude(); (c.Solution.Cause == failed) != (i == 1) {
			t.Errorf("the cause of %s is %s", c.ID, c.Solution.Cause)
		}
	}
}
