package mutator_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"goldrun/internal/isa"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/program"
)

func TestAFunctionInSeveralProgramsHasInEachTheMutantsThatItHasAlone(t *testing.T) {
	const neighbour = "internal/mutation/mutator/testdata/neighbour.c"
	byValue := cmpopts.EquateComparable(isa.Inst{}, new(program.Object))
	for _, build := range []string{thumbO2, gccA64 + "-O3"} {
		first, relinked := targets(t, open(t, build, sample)), targets(t, open(t, build, neighbour, sample, "-Wl,-Ttext-segment=0x200000"))
		const sets = mutator.Default | mutator.Branch
		want := slices.Concat(mutator.Generate(relinked, sets), mutator.Generate(first, sets))
		got := mutator.Generate(slices.Concat(relinked, first), sets)
		if diff := cmp.Diff(want, got, byValue); diff != "" || len(got) == 0 {
			t.Errorf("%s: %s", build, diff)
		}
	}
}
