package suite

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/report"
)

func findAllKills(t *testing.T, s *Suite) (*report.Report, []campaign.Result) {
	t.Helper()
	results := run(t, s, campaign.Options{Jobs: 2, AllKills: true})
	r, err := s.Report(results, report.Input{})
	if err != nil {
		t.Fatal(err)
	}
	return r, results
}

// passesAlone runs one test of a GoogleTest program under QEMU. Its limit is on CPU time, which a busy machine does not use up.
func passesAlone(ctx context.Context, path, test string) bool {
	return exec.CommandContext(ctx, "prlimit", "--cpu=2", "--core=0", "qemu-arm", path, "--gtest_filter="+test).Run() == nil
}

func TestKillersAreTheTestsThatFailAloneUnderQEMU(t *testing.T) {
	recipe := fixture.GoogleTestSamples()
	r, _ := findAllKills(t, subject{recipe: recipe, sample: 120}.open(t))
	original, err := os.ReadFile(recipe.Build(t))
	if err != nil {
		t.Fatal(err)
	}
	// The quick sample has only mutants with several killers, of which the first could hide the rest.
	wanted := map[mutation.Reason]int{mutation.ByTest: 2 * *thorough, mutation.ByCrash: 2 * *thorough}
	for _, mutant := range r.Mutants {
		if wanted[mutant.Reason] == 0 || !mutant.Patchable() || len(mutant.KillingTests) < 2 && *thorough == 1 {
			continue
		}
		wanted[mutant.Reason]--
		patched, path := slices.Clone(original), filepath.Join(t.TempDir(), "mutant")
		for _, edit := range mutant.Edits {
			copy(patched[edit.FileOffset:], edit.After)
		}
		if err := os.WriteFile(path, patched, 0o755); err != nil {
			t.Fatal(err)
		}
		for index, test := range r.NamedTests {
			if kills := slices.Contains(mutant.KillingTests, index); kills == passesAlone(t.Context(), path, test.Name) {
				t.Errorf("%s in %s: %s kills it: %v, and under QEMU: %v", mutant.Change(), mutant.Function, test.Name, kills, !kills)
			}
		}
	}
	if len(r.NamedTests) != 20 || *thorough == 1 && wanted[mutation.ByTest]+wanted[mutation.ByCrash] > 0 {
		t.Errorf("%d tests are named, and these mutants were not found: %v", len(r.NamedTests), wanted)
	}
}

// In every suite of the ring, only one test calls ring_largest.
func TestEachFrameworksTestsAreToldApart(t *testing.T) {
	for _, c := range []struct {
		recipe        fixture.Recipe
		args, largest string
	}{
		{fixture.RingGoogleTest(), "", "Ring.FindsLargest"},
		{fixture.RingGoogleTest(), "--gtest_brief=1 --gtest_repeat=2", "Ring.FindsLargest"},
		{fixture.RingCppUTest(), "", "TEST(Ring, FindsLargest)"},
		{fixture.RingCppUTest(), "-p -ojunit", "TEST(Ring, FindsLargest)"},
		{fixture.RingCmocka(), "", "finds_largest"},
		{fixture.RingDoctest(), "", "finds largest"},
		{fixture.RingCatch2(), "", "finds largest"},
		{fixture.RingCatch2(), "-r junit", "finds largest"},
		{fixture.RingCheck(), "", "finds_largest"},
		{fixture.RingCUnit(), "", "finds_largest"},
	} {
		t.Run(c.recipe.Name+" "+c.args, func(t *testing.T) {
			s := subject{recipe: c.recipe, args: strings.Fields(c.args), sample: 1 << 20}.open(t)
			s.Targets = slices.DeleteFunc(s.Targets, func(target campaign.Target) bool {
				return !slices.Contains([]string{"ring_push", "ring_largest"}, target[0].Function)
			})[:60]
			r, results := findAllKills(t, s)
			compare(t, s, run(t, s, campaign.Options{Jobs: 1, AllKills: true, NoPrune: true}), results)
			seen := map[string]bool{}
			for _, mutant := range r.Mutants {
				tests := slices.Concat(mutant.KillingTests, mutant.ReachingTests)
				names := r.ListTests(tests, len(tests), 0)
				switch {
				case mutant.Function == "ring_push":
					seen["two killers"] = seen["two killers"] || len(mutant.KillingTests) == 2
					if strings.Contains(names, c.largest) {
						t.Errorf("%s in ring_push has the tests %s", mutant.Change(), names)
					}
				case mutant.Status == mutation.Survived || mutant.Status.Detected():
					if seen[string(mutant.Status)] = true; names != c.largest {
						t.Errorf("%s in ring_largest, %s, has the tests %q", mutant.Change(), mutant.Status, names)
					}
				}
			}
			if !seen["two killers"] || !seen["killed"] || !seen["survived"] {
				t.Errorf("the mutants show only %v", seen)
			}
		})
	}
}

func TestTestsThatRunSideBySideAreNotToldApart(t *testing.T) {
	for args, want := range map[string]int{"-test.run=.": 0, "-test.run=Finds|Skipped": 2} {
		s := subject{recipe: fixture.RingGo(), args: []string{args}}.declare(t)
		if err := s.Record(t.Context()); err != nil {
			t.Fatal(err)
		}
		if named := s.Goldens[0].NamedTests(false); len(named) != want {
			t.Errorf("with %s the tests are %v", args, named)
		}
	}
}
