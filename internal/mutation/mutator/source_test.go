package mutator_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
)

const objects = "internal/mutation/mutator/testdata/objects.cc"

func TestDefaultNeedsACounterpartInTheSource(t *testing.T) {
	source, err := os.ReadFile(fixture.Path(objects))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(source), "\n")
	for _, level := range []string{"-O0", "-O2 -static", "-O3 -mfpu=neon"} {
		mutants := generate(t, open(t, "arm-linux-gnueabihf-g++ -g", level, objects), "default")
		for _, m := range mutants {
			line := lines[m.Source.Line-1]
			isCheck := m.Decision != "" && (m.Function == "several" || m.Function == "only")
			countsTurns := strings.Contains(line, "for (") && strings.Contains(m.Sentence, "compiled") && !strings.HasSuffix(m.Sentence, " at 0")
			shiftsZeroCount := m.Function == "is_clear" && (strings.Contains(m.Sentence, "shift") || strings.Contains(m.Sentence, ">>"))
			if strings.HasSuffix(line, "// none") || isCheck || shiftsZeroCount || m.Function == "is_set" && m.Edits[0].Class == isa.Operator || countsTurns {
				t.Errorf("%s: %q has the mutant: %s", level, line, m.Sentence)
			}
		}
		forced := slices.DeleteFunc(slices.Clone(mutants), func(m mutation.Mutant) bool {
			return m.Function != "Entry::is_named" || m.Decision == "" && !strings.Contains(m.Sentence, "the constant")
		})
		if len(forced) != 2 {
			t.Errorf("%s: one condition is forced by %q", level, sentences(forced))
		}
		for _, want := range []string{"`shape.area() > 100` behaves as `shape.area() >= 100`", "`total += 3` behaves as `total -= 3`", "the loop condition is always false"} {
			if !slices.ContainsFunc(sentences(mutants), func(s string) bool { return strings.HasPrefix(s, want) }) {
				t.Errorf("%s lacks the mutant: %s", level, want)
			}
		}
	}
}

func TestSourceThatWasEditedSinceTheBuildIsNotBelieved(t *testing.T) {
	object := open(t, thumbO0, sample)
	read := func(prefix string) func(string) ([]byte, error) {
		return func(path string) ([]byte, error) {
			text, err := os.ReadFile(path)
			return append([]byte(prefix), text...), err
		}
	}
	fresh := generate(t, object.WithSources(read("")), "default", "withdraw")
	stale := generate(t, object.WithSources(read("\n\n")), "default", "withdraw")
	for _, m := range fresh {
		if m.Decision == "" && !strings.Contains(m.Sentence, "left out of") && !slices.Contains(ids(stale), m.ID) {
			t.Errorf("this mutant is lost: %s", m.Sentence)
		}
	}
	if want := "the compiled comparison goes the other way at 99"; !slices.Contains(sentences(stale), want) {
		t.Errorf("%q is not among\n%s", want, strings.Join(sentences(stale), "\n"))
	}
}

// An optimiser tests a loop's condition once more, ahead of the loop. If that is false, the loop is skipped.
func TestTheTestAheadOfALoopIsForcedTheRightWay(t *testing.T) {
	for _, build := range []string{"arm-linux-gnueabihf-gcc -g -O1 -static", thumbO2, armO2} {
		for _, m := range generate(t, open(t, build, "internal/mutation/mutator/testdata/guard.c"), "branch", "checksum") {
			if m.Decision != "loop" || m.Edits[0].Replacement[0].Skipped {
				continue
			}
			original := m.Edits[0].Original()
			target, _ := original.Target(m.Edits[0].Address)
			if want := fmt.Sprint("the loop condition is always ", target.PC() < m.Edits[0].Address); m.Sentence != want {
				t.Errorf("%s: %s of %v: %s", build, m.Edits[0].Mutator, original, m.Sentence)
			}
		}
	}
}

func TestAFaultInAMacroIsInItsDefinition(t *testing.T) {
	for _, build := range []string{thumbO0, thumbO2, "clang --target=arm-linux-gnueabihf -fuse-ld=lld -g -static", "arm-linux-gnueabihf-g++ -g -static"} {
		object := open(t, build, "internal/mutation/mutator/testdata/macros.c")
		for function, want := range map[string]string{
			"object_like": "in `IS_HOT`, `celsius > 45` behaves as `celsius > 46`", "function_like": "in `is_above`, `x > limit` behaves as `x > limit + 1`",
			"value": "in `TENTHS`, `celsius * 3 + 7` behaves as `celsius * 3 - 7`", "statement": "in `bump`, `x += 5` behaves as `x -= 5`",
		} {
			if got := sentences(generate(t, object, "default", function)); !slices.Contains(got, want) {
				t.Errorf("%s: %s lacks %q: %q", build, function, want, got)
			}
		}
	}
}

func TestATruthValueIsNoWideSubtraction(t *testing.T) {
	object := open(t, "arm-none-eabi-gcc -g -Os -mcpu=cortex-m0 --specs=rdimon.specs testdata/pruning/soft_float.c")
	want := []string{"`a < b` behaves as `a <= b`", "`a < b` is always true", "`a < b` is always false", "the assignment to `sink` is left out"}
	if got := sentences(generate(t, object, "default", "single_apart")); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyWhatIsAnEditOfTheSourceHasADiff(t *testing.T) {
	const folder = "internal/mutation/mutator/testdata/"
	const relied, copied = ", while later code still relies on what was written", ", though not in all the code that the optimiser has made of it"
	object := open(t, thumbO2, folder+"optimised.c", folder+"optimised_main.c")
	mutants := generate(t, object, "default", "is_full", "refill", "drain", "set_scale", "reset", "label", "kinds")
	find := func(function, sentence string) *mutation.Mutant {
		i := slices.IndexFunc(mutants, func(m mutation.Mutant) bool { return m.Function == function && m.Sentence == sentence })
		if i < 0 {
			t.Fatalf("%s lacks %q among\n%s", function, sentence, strings.Join(sentences(mutants), "\n"))
		}
		return &mutants[i]
	}
	for _, want := range []struct {
		function, sentence string
		hasDiff            bool
	}{
		{"refill", "the assignment to `tank->level` is left out" + relied, false},
		{"refill", "the assignment to `tank->limit` is left out", true},
		{"drain", "the loop condition is always false" + copied, false},
		{"drain", "the `if` condition is always false", true},
		{"set_scale", "the `if` condition is always true" + copied, false},
		{"set_scale", "the `if` condition is always false", true},
		{"label", "the assignment to `*end++` is left out", true},
		{"kinds", "the `switch` misses the case for `'l'`", true},
		{"kinds", "the `switch` misses the case for `'x'`", true},
	} {
		if m := find(want.function, want.sentence); (m.Diff != nil) != want.hasDiff {
			t.Errorf("%s: %s has the diff %v", want.function, m.Sentence, m.Diff)
		}
	}
	// The code returns the pointer for 0.
	forced := find("is_full", "the `if` condition is always true")
	if len(forced.Edits) != 2 || !strings.HasPrefix(forced.Edits[1].Mutator, "insert") {
		t.Errorf("the result is not set by %v", forced.Edits)
	}
	checkInvariants(t, object, []mutation.Mutant{*forced})
}
