package suite

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goldrun/internal/engine"
	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/boot"
	"goldrun/internal/machine/files"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/scope"
)

type subject struct {
	recipe  fixture.Recipe
	args    []string
	marker  string
	objects []string
	backend engine.Backend
	// sample is the most mutants to run.
	sample int
}

func (s subject) declare(t *testing.T) *Suite {
	t.Helper()
	host, path := files.NewHost(), s.recipe.Build(t)
	object, err := host.Object(path)
	if err != nil {
		t.Fatal(err)
	}
	config := &machine.Config{
		Program: object, Host: host, Args: append([]string{s.recipe.Name}, s.args...), Sysroot: s.recipe.Sysroot,
		Limits: machine.DefaultLimits, Backend: s.backend,
	}
	return &Suite{Tests: []*campaign.Test{{
		Name: s.recipe.Name, Program: object, CaseMarker: s.marker, MaxInstructions: 1e9, ExpectExit: new(uint32),
		Boot: func() (machine.Machine, error) { return boot.New(config) },
	}}}
}

func (s subject) open(t *testing.T) *Suite {
	t.Helper()
	suite := s.declare(t)
	if err := suite.Record(t.Context()); err != nil {
		t.Fatal(err)
	}
	sets := mutator.Default | mutator.Branch | mutator.ABI | mutator.All
	if err := suite.Choose(Choice{Sets: sets, Scope: scope.Options{Objects: s.objects, Sysroot: s.recipe.Sysroot}}); err != nil {
		t.Fatal(err)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(suite.Targets), func(i, j int) { suite.Targets[i], suite.Targets[j] = suite.Targets[j], suite.Targets[i] })
	t.Logf("%d mutants, of which at most %d are run", len(suite.Targets), s.sample**thorough)
	suite.Targets = suite.Targets[:min(len(suite.Targets), s.sample**thorough)]
	return suite
}

var thorough = flag.Int("thorough", 1, "compare this many times as many mutants")

func run(t *testing.T, s *Suite, options campaign.Options) []campaign.Result {
	t.Helper()
	options.TimeoutFactor = 2
	s.Options = options
	results, err := s.Run(t.Context(), s.Work())
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func compare(t *testing.T, s *Suite, want, got []campaign.Result) {
	t.Helper()
	for i, target := range s.Targets {
		if diff := cmp.Diff(want[i], got[i]); diff != "" {
			edit := target[0].Edits[0]
			t.Errorf("%s %s at %s:\n%s", edit.Class, edit.Mutator, edit.Object.Describe(edit.Address), diff)
		}
	}
}

func traps() fixture.Recipe {
	const dir = "testdata/pruning/"
	return fixture.Recipe{Name: "traps", Command: []string{fixture.GCCHardFloat, "-g -O1 -static", dir + "subject.c", dir + "traps.S", dir + "test_subject.c"}}
}

// The plain way runs each mutant from the start, on one worker. It also holds the tripwires to their
// word: a mutant that they call never infected is run all the same.
func TestShortCutsAndWorkersChangeNoVerdict(t *testing.T) {
	subjects := map[string]subject{
		"traps":       {recipe: traps(), marker: "test_round", sample: 700},
		"traps-clock": {recipe: traps(), args: []string{"clock"}, sample: 300},
		"traps-fork":  {recipe: traps(), args: []string{"fork"}, sample: 300},
		"controller":  {recipe: fixture.Controller("delta"), args: []string{"13108"}, marker: "fuel_rate", sample: 600},
		"zlib":        {recipe: fixture.Zlib(), sample: 700},
		"libz.so":     {recipe: fixture.ZlibShared(), objects: []string{"libz.so*"}, sample: 300},
		"googletest":  {recipe: fixture.GoogleTestSamples(), sample: 300},
		"death-tests": {recipe: fixture.RingGoogleTest(), sample: 60},
		"cpputest":    {recipe: fixture.RingCppUTest(), sample: 150},
		"cmocka":      {recipe: fixture.RingCmocka(), sample: 150},
		"firmware":    {recipe: fixture.Firmware(), sample: 400},
	}
	for name, recipe := range fixture.Ledgers() {
		subjects[name] = subject{recipe: recipe, args: []string{"70"}, marker: "test_round", sample: 300}
	}
	for name, subject := range subjects {
		t.Run(name, func(t *testing.T) {
			s := subject.open(t)
			plain := run(t, s, campaign.Options{Jobs: 1, NoPrune: true})
			compare(t, s, plain, run(t, s, campaign.Options{Jobs: 3}))
			for _, status := range []mutation.Status{mutation.Killed, mutation.Survived} {
				if !slices.ContainsFunc(plain, func(r campaign.Result) bool { return r.Status == status }) {
					t.Errorf("no mutant is %s, so the comparison says little", status)
				}
			}
		})
	}
}

func TestBackEndsGiveTheSameVerdicts(t *testing.T) {
	ledger := subject{recipe: fixture.Ledgers()["gcc-O2-thumb"], sample: 400}
	s := ledger.open(t)
	ledger.backend = engine.Interpreter
	compare(t, s, run(t, s, campaign.Options{Jobs: 2}), run(t, ledger.open(t), campaign.Options{Jobs: 2}))
}

func TestMutantsThatBreakTheCallingConventionAreCaught(t *testing.T) {
	s := subject{recipe: traps(), sample: 1 << 20}.open(t)
	want := map[string]mutation.Status{
		"unconventional Op2->0x6":     mutation.Killed, // r3 is a result
		"unconventional+0x4 cmp->cmn": mutation.Killed, // and so are the flags
		"with_dead_flags+0x8 S->!S":   mutation.Killed, // the dead flags come alive
		"with_dead_flags AL->NV":      mutation.Equivalent,
		"with_dead_flags+0xc LT->CC":  mutation.Survived, // no input is negative
	}
	s.Targets = nil
	var names []string
	for name := range want {
		place, spelling, _ := strings.Cut(name, " ")
		symbolName, offsetText, _ := strings.Cut(place, "+")
		symbol, _ := s.programs[0].Symbol(symbolName)
		offset, _ := strconv.ParseUint(offsetText, 0, 32)
		mutant, failure := mutator.NewComposer(s.programs[0]).Compose([]edit.Step{{Address: symbol.Addr + ir.Address(offset), Mutator: spelling}})
		if failure != nil {
			t.Fatal(name, failure)
		}
		s.Targets, names = append(s.Targets, campaign.Target{&mutant}), append(names, name)
	}
	for i, result := range run(t, s, campaign.Options{Jobs: 1}) {
		if result.Status != want[names[i]] || result.Status == mutation.Survived && result.Survival != mutation.NeverInfected {
			t.Errorf("%s: %+v, want %s", names[i], result, want[names[i]])
		}
	}
}

func TestASoftFloatBoundaryThatIsNeverMetNeedsANewInput(t *testing.T) {
	recipe := fixture.Recipe{Name: "soft", Command: []string{fixture.GCCSoftFloat, "-g -O0 -static testdata/pruning/soft_float.c"}}
	s := subject{recipe: recipe, sample: 1 << 20}.open(t)
	s.Targets = slices.DeleteFunc(s.Targets, func(target campaign.Target) bool { return !strings.Contains(target[0].Edits[0].Mutator, "__aeabi_") })
	got := map[string]mutation.Survival{}
	for i, result := range run(t, s, campaign.Options{Jobs: 1}) {
		got[s.Targets[i][0].Function] = result.Survival
	}
	want := map[string]mutation.Survival{
		"single_apart": mutation.NeverInfected, "single_tied": mutation.Unnoticed,
		"double_apart": mutation.NeverInfected, "double_zeros": mutation.Unnoticed,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDataThatAreReadOftenAreStillMutatedToTheEnd(t *testing.T) {
	for flags, unread := range map[string]mutation.Status{"": mutation.NotCovered, "-DALL_READ": mutation.Survived} {
		recipe := fixture.Recipe{Name: "constants", Command: []string{fixture.GCCSoftFloat, "-g -O0 -static", flags, "testdata/pruning/constants.c"}}
		s := subject{recipe: recipe, sample: 1 << 20}.open(t)
		s.Targets = slices.DeleteFunc(s.Targets, func(target campaign.Target) bool { return target[0].Edits[0].Class != isa.Data })
		got := map[string][]mutation.Status{}
		for i, result := range run(t, s, campaign.Options{Jobs: 1}) {
			if name := s.Targets[i][0].Function; !slices.Contains(got[name], result.Status) {
				got[name] = append(got[name], result.Status)
			}
		}
		want := map[string][]mutation.Status{
			"hot": {mutation.Killed}, "weights": {mutation.Killed}, "late": {mutation.Killed}, "unread": {unread},
		}
		delete(got, "weighed")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("with %q:\n%s", flags, diff)
		}
	}
}
