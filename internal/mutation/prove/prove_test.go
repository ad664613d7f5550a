package prove_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/prove"
	"goldrun/internal/program"
)

const cases, standIns = "internal/mutation/prove/testdata/cases.c", "internal/mutation/prove/testdata/stand_ins.c"

// provedIn returns the sentences of a function's proved mutants, by line.
func provedIn(t *testing.T, f *program.Function) map[int][]string {
	prover, proved := prove.New(prove.Options{}), map[int][]string{}
	for _, mutant := range mutantsOf(f, mutator.Default) {
		proof, err := prover.Prove(t.Context(), mutant.Edits)
		if err != nil || (proof.Text == "") == (proof.Reason.Sentence() == "") {
			t.Fatalf("%s: %+v: %v", mutant.Sentence, proof, err)
		}
		if proof.Text != "" {
			proved[mutant.Source.Line] = append(proved[mutant.Source.Line], mutant.Sentence)
		}
	}
	return proved
}

func TestWhatIsProvedAndWhatIsNot(t *testing.T) {
	text, err := os.ReadFile(fixture.Path(cases))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")
	for name, compiler := range compilers {
		t.Run(name, func(t *testing.T) {
			for _, f := range open(t, fixture.Build(t, "cases", compiler, "-g", cases, standIns)).Functions() {
				// An optimiser leaves some of these nothing to mutate.
				if strings.HasPrefix(f.Name, "same_") && !f.Optimised() && len(provedIn(t, f)) == 0 {
					t.Errorf("no mutant of %s is proved", f)
				}
				if !strings.HasPrefix(f.Name, "apart_") {
					continue
				}
				for line, sentences := range provedIn(t, f) {
					if line > 0 && strings.HasSuffix(lines[line-1], "// !") {
						t.Errorf("%s:%d: proved: %q", f, line, sentences)
					}
				}
			}
		})
	}
}

func TestWithoutDebugInformationAnyAccessMayBeVolatile(t *testing.T) {
	object := open(t, fixture.Build(t, "cases", compilers["thumb-O0"], cases, standIns))
	for name, want := range map[string]bool{"same_product": true, "same_global": false, "same_field": false} {
		if proved := provedIn(t, object.Function(name)); len(proved) > 0 != want {
			t.Errorf("of %s, it proves %v", name, proved)
		}
	}
}

func TestAnEndedContextIsNoAnswer(t *testing.T) {
	f := open(t, fixture.Build(t, "cases", compilers["thumb-O0"], "-g", cases, standIns)).Function("same_product")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	proof, err := prove.New(prove.Options{}).Prove(ctx, mutantsOf(f, mutator.Default)[0].Edits)
	if proof.Text != "" || !errors.Is(err, context.Canceled) {
		t.Errorf("%+v: %v", proof, err)
	}
}

// clang names such a file oddly, and without its source no access through a pointer is known to be plain.
func TestSourceOutsideTheFolderOfTheBuildIsFound(t *testing.T) {
	object := compile(t, compilers["clang-thumb-Os"], "void f(int *p, int most) { if (*p > most) *p = most; }\nint main(void) {}\n")
	if proved := provedIn(t, object.Function("f")); len(proved) == 0 {
		t.Error("nothing is proved")
	}
}
