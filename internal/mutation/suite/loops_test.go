package suite

import (
	"slices"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
)

func TestProofsOfEndlessLoopsChangeNoVerdict(t *testing.T) {
	const runaway = "testdata/pruning/runaway.c testdata/pruning/test_runaway.c"
	subjects := map[string]subject{
		"kernel": {recipe: fixture.Kernel(), sample: 100},
	}
	for name, compiler := range map[string]string{
		"thumb-O0": fixture.GCCHardFloat + " -static -O0", "arm-O1": fixture.GCCHardFloat + " -static -marm -O1", "rv32": fixture.RV32("rv32imafc") + " -O1",
	} {
		subjects[name] = subject{recipe: fixture.Recipe{Name: name, Command: []string{compiler, "-g", runaway}}, sample: 300}
	}
	for name, subject := range subjects {
		t.Run(name, func(t *testing.T) {
			s := subject.open(t)
			plain := run(t, s, campaign.Options{Jobs: 1, NoPrune: true})
			compare(t, s, plain, run(t, s, campaign.Options{Jobs: 2}))
			if !slices.ContainsFunc(plain, func(r campaign.Result) bool { return r.Status == mutation.Timeout }) {
				t.Error("no mutant times out, so the comparison says little")
			}
		})
	}
}
