package runner

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goldrun/internal/fixture"
	"goldrun/internal/mutation/spec"
)

var update = flag.Bool("update", false, "write testdata/verdicts.txt again")

// A score moves with any verdict, so no change to the engine, the machines or the pruning may move one unnoticed.
// Where a change is meant, compare the reports before and after it, and run this test with -update.
func TestVerdictsAreThosePinned(t *testing.T) {
	const path = "testdata/verdicts.txt"
	recipes := fixture.Ledgers()
	recipes["controller"], recipes["gtest"] = fixture.Controller("delta"), fixture.GoogleTestSamples()
	recipes["firmware"], recipes["firmware-rv32"] = fixture.Firmware(), fixture.FirmwareRV32("rv32imac", "-Os")
	lines := []string{"# program, detected and all mutants, and digests of their ids, verdicts and advice"}
	for _, name := range slices.Sorted(maps.Keys(recipes)) {
		c := spec.New()
		c.Folder, c.Tests = t.TempDir(), []spec.Test{{Program: recipes[name].Build(t), Setup: c.Shared}}
		if name == "controller" {
			c.Tests[0].Args = []string{"16384"}
		}
		outcome, _ := mutate(t, c)
		ids, verdicts, advice, detected := sha256.New(), sha256.New(), sha256.New(), 0
		for _, m := range outcome.Report.Mutants {
			fmt.Fprintln(ids, m.ID)
			fmt.Fprintln(verdicts, m.Status, m.Reason, m.FailedTest, m.Case)
			fmt.Fprintln(advice, m.Survival)
			if m.Status.Detected() {
				detected++
			}
		}
		lines = append(lines, fmt.Sprintf("%s %d %d %.6x %.6x %.6x", name, detected, len(outcome.Report.Mutants), ids.Sum(nil), verdicts.Sum(nil), advice.Sum(nil)))
	}
	got := strings.Join(lines, "\n") + "\n"
	if *update {
		noError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	if difference := cmp.Diff(string(want), got); err != nil || difference != "" {
		t.Error(err, difference)
	}
}
