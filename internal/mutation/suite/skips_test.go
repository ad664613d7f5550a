package suite

import (
	"slices"
	"sync/atomic"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/mutator"
)

// metered counts the instructions that machines run.
type metered struct {
	machine.Machine
	total *atomic.Uint64
}

func (m metered) Run(limit uint64) machine.Stop {
	start := m.Engine().Count()
	defer func() { m.total.Add(m.Engine().Count() - start) }()
	return m.Machine.Run(limit)
}

func meter(s *Suite) *atomic.Uint64 {
	total, boot := new(atomic.Uint64), s.Tests[0].Boot
	s.Tests[0].Boot = func() (machine.Machine, error) {
		m, err := boot()
		return metered{m, total}, err
	}
	return total
}

func leftovers(compiler string) fixture.Recipe {
	return fixture.Recipe{Name: "leftovers", Command: []string{compiler, "-g -O0 testdata/pruning/leftovers.c testdata/pruning/test_leftovers.c"}}
}

func TestCarriedDifferencesAndLeadsChangeNoVerdict(t *testing.T) {
	linux := leftovers(fixture.GCCHardFloat + " -static")
	for name, subject := range map[string]subject{
		"linux": {recipe: linux}, "rv32": {recipe: leftovers(fixture.RV32("rv32imac"))}, "aarch64": {recipe: leftovers("aarch64-linux-gnu-gcc -static")},
		"clock": {recipe: linux, args: []string{"clock"}}, "timer": {recipe: linux, args: []string{"timer"}}, "fork": {recipe: linux, args: []string{"fork"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := subject.declare(t)
			s.Tests[0].ExpectExit = nil
			total := meter(s)
			defer s.Close()
			if err := s.Prepare(t.Context(), Choice{Sets: mutator.Default | mutator.Branch}); err != nil {
				t.Fatal(err)
			}
			pruned := run(t, s, campaign.Options{Jobs: 1})
			spent := total.Load()
			compare(t, s, run(t, s, campaign.Options{Jobs: 2, NoPrune: true}), pruned)
			if !slices.ContainsFunc(pruned, func(r campaign.Result) bool { return r.Status == mutation.Survived }) {
				t.Error("no mutant survives, so the comparison says little")
			}
			if plain := total.Load() - spent; name != "timer" && name != "fork" && 3*spent > 2*plain {
				t.Errorf("the short cuts leave %d of %d instructions", spent, plain)
			}
		})
	}
}

func TestALongGoldenRunIsMadeOnce(t *testing.T) {
	controller := subject{recipe: fixture.Controller("delta"), args: []string{"7282"}, marker: "fuel_rate"}
	once, twice := controller.declare(t), controller.declare(t)
	total, choice := meter(once), Choice{Sets: mutator.Default}
	defer once.Close()
	if err := once.Prepare(t.Context(), choice); err != nil {
		t.Fatal(err)
	}
	prepared, work := total.Load(), once.Work()
	work.Skip = func(int) bool { return true }
	if _, err := once.Run(t.Context(), work); err != nil || total.Load() != prepared {
		t.Errorf("%d instructions have run with no mutant to judge, and the error is %v", total.Load()-prepared, err)
	}

	if err := twice.Record(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := twice.Choose(choice); err != nil {
		t.Fatal(err)
	}
	if _, err := twice.Run(t.Context(), campaign.Work{Goldens: twice.Goldens, Code: twice.Work().Code, Targets: twice.Targets, Skip: work.Skip}); err != nil {
		t.Fatal(err)
	}
	others := twice.Work().Code
	for i, place := range work.Code {
		first, reached := once.Goldens[0].Reached(place)
		if wantFirst, wantReached := twice.Goldens[0].Reached(others[i]); first != wantFirst || reached != wantReached {
			t.Errorf("%s is reached (%v) in case %d, and in a second pass (%v) in %d", place.Object.Describe(place.Address), reached, first, wantReached, wantFirst)
		}
	}
}

// The constants of fee are mutated, so the page that also holds its table is watched. Only the table's targets read r1.
func TestARegisterIsLiveBehindASwitchOnAWatchedPage(t *testing.T) {
	s := subject{recipe: fixture.Ledger(fixture.GCCHardFloat, "-O1"), sample: 1 << 20}.open(t)
	s.Targets = slices.DeleteFunc(s.Targets, func(target campaign.Target) bool { return target[0].Function != "post" && target[0].Function != "fee" })
	compare(t, s, run(t, s, campaign.Options{Jobs: 1, NoPrune: true}), run(t, s, campaign.Options{Jobs: 1}))
}
