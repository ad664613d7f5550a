package runner

import (
	"math"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/mutation/spec"
)

// A score says how good the tests are, so it must not depend on what they were compiled for.
func TestTheControllerScoresAlikeOnEveryGuest(t *testing.T) {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, compiler := range []string{fixture.GCCHardFloat + " -static", fixture.RV32("rv32imac"), fixture.GCCArm64 + " -static"} {
		program := fixture.ControllerBy(compiler, "delta").Build(t)
		c := spec.New()
		c.Folder, c.Tests = t.TempDir(), []spec.Test{{Program: program, Setup: c.Shared}}
		c.Tests[0].Args = []string{"16384"}
		outcome, _ := mutate(t, c)
		detected := 0
		for _, m := range outcome.Report.Mutants {
			if m.Status.Detected() {
				detected++
			}
		}
		score := 100 * float64(detected) / float64(len(outcome.Report.Mutants))
		t.Logf("%.20s: %.1f%% of %d", compiler, score, len(outcome.Report.Mutants))
		lowest, highest = min(lowest, score), max(highest, score)
	}
	if !(highest-lowest <= 3) {
		t.Errorf("the scores range from %.1f%% to %.1f%%", lowest, highest)
	}
}
