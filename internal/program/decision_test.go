package program

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/source"
)

var kindsComment = regexp.MustCompile(`/\* ((?:if|loop|\?:|other)[ a-z?:]*) \*/`)

// annotatedKinds returns the decisions that the comments of decisions.c announce, as "line kind".
func annotatedKinds(t *testing.T) []string {
	text, err := os.ReadFile("testdata/decisions.c")
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for i, line := range strings.Split(string(text), "\n") {
		if comment := kindsComment.FindStringSubmatch(line); comment != nil {
			for _, kind := range strings.Fields(strings.ReplaceAll(comment[1], "?:", "conditional")) {
				want = append(want, fmt.Sprint(i+1, " ", kind))
			}
		}
	}
	return want
}

func foundKinds(o *Object, skipped ...string) []string {
	var got []string
	for _, f := range o.Functions() {
		for _, decision := range f.Graph().Decisions() {
			if strings.HasSuffix(decision.Position.File, "decisions.c") && !slices.Contains(skipped, f.Name) {
				got = append(got, fmt.Sprint(decision.Position.Line, " ", decision.Kind))
			}
		}
	}
	return got
}

// sameKinds compares all but "other", as compilers differ in how many tests a truth value takes.
func sameKinds(t *testing.T, label string, got, want []string) {
	t.Helper()
	tidy := func(kinds []string) []string {
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return strings.HasSuffix(kind, "other") })
		slices.Sort(kinds)
		return kinds
	}
	if got, want = tidy(got), tidy(want); !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", label, got, want)
	}
}

var unoptimised = []string{
	gccThumb2 + " -g", gccARM + " -gdwarf-4", gccM0 + " -g", gccThumb2 + " -g -x c++", clangThumb2 + " -g", clangARM + " -gdwarf-4",
}

func buildDecisions(t *testing.T, compiler string) *Object {
	return build(t, compiler, testdata+"decisions.c", "-Wl,--unresolved-symbols=ignore-all,-e,main")
}

func TestDecisionsAreThoseOfTheSource(t *testing.T) {
	for _, compiler := range unoptimised {
		sameKinds(t, compiler, foundKinds(buildDecisions(t, compiler)), annotatedKinds(t))
	}
}

func TestDecisionsWithoutTheSourceFile(t *testing.T) {
	// Lines alone cannot tell these from chains, or from nested statements.
	ambiguous := []string{"leading", "one_line", "choice", "values", "loops", "leaves", "divides"}
	for _, compiler := range []string{gccThumb2 + " -g", clangThumb2 + " -g"} {
		o := buildDecisions(t, compiler)
		without := o.WithSources(func(string) ([]byte, error) { return nil, fs.ErrNotExist })
		sameKinds(t, compiler, foundKinds(without, ambiguous...), foundKinds(o, ambiguous...))
	}
}

func TestRoundingIsNoDecision(t *testing.T) {
	for _, compiler := range []string{gccARM, gccThumb2, gccM0} {
		if decisions := function(t, buildDecisions(t, compiler+" -g"), "divides").Graph().Decisions(); len(decisions) != 1 {
			t.Errorf("%s: %+v", compiler, decisions)
		}
	}
}

func TestWithoutDWARFEachBranchIsADecision(t *testing.T) {
	decisions := function(t, buildDecisions(t, gccThumb2), "either").Graph().Decisions()
	if len(decisions) != 3 {
		t.Fatalf("%d decisions in a || b || c", len(decisions))
	}
	for _, d := range decisions {
		if d.Kind != source.Other || len(d.ForceTrue) != 1 || len(d.ForceFalse) != 1 || d.ForceTrue[0].Cond == d.ForceFalse[0].Cond {
			t.Errorf("%+v", d)
		}
	}
}

func TestEveryConditionalInstructionHasOneDecision(t *testing.T) {
	for _, f := range staticCxx(t).Functions() {
		g := f.Graph()
		count := map[ir.Address]int{}
		for _, decision := range g.Decisions() {
			for _, addr := range decision.Tests {
				count[addr]++
			}
			if len(decision.ForceTrue) == 0 || len(decision.ForceFalse) == 0 {
				t.Errorf("%s: %+v cannot be forced", f.Name, decision)
			}
		}
		exempt := len(g.Switches) > 0 || len(callsTo(f, "__stack_chk_fail")) > 0
		for _, in := range g.Instructions {
			if count[in.Addr] > 1 || count[in.Addr] == 0 && in.Conditional && in.Role == RoleJump && !exempt {
				t.Errorf("%s is in %d decisions", f.Object.Describe(in.Addr), count[in.Addr])
			}
		}
	}
}

// TestForcingAnIfEqualsChangingItsSource patches each if statement both ways, and compares all that the
// program then does, the evaluation of operands included, with `if ((c), 1)` and `if ((c), 0)`.
func TestForcingAnIfEqualsChangingItsSource(t *testing.T) {
	text, err := os.ReadFile("testdata/decisions.c")
	if err != nil {
		t.Fatal(err)
	}
	tokens := source.WordsOf(text)
	var statements []source.Extent
	var switchable bytes.Buffer
	lines := bytes.SplitAfter(text, []byte("\n"))
	offset := func(p source.Position) int { return len(bytes.Join(lines[:p.Line-1], nil)) + p.Column - 1 }
	copied := 0
	for i, tok := range tokens {
		if tok.Text == "if" {
			opening, closing := tokens[i+1].Place(), tokens[tokens[i+1].Partner].Place()
			fmt.Fprintf(&switchable, "%s(decide(%d, !!%s))", text[copied:offset(opening)], len(statements), text[offset(opening):offset(closing)+1])
			statements, copied = append(statements, source.Extent{First: tok.Place(), Last: closing}), offset(closing)+1
		}
	}
	changed := filepath.Join(t.TempDir(), "changed.c")
	if err := os.WriteFile(changed, slices.Concat([]byte("int decide(int, int);\n"), switchable.Bytes(), text[copied:]), 0o644); err != nil {
		t.Fatal(err)
	}
	reference := changed + ".out"
	run(t, "gcc", "-DDRIVEN", changed, "testdata/decisions_driver.c", "-o", reference)

	for _, compiler := range []string{"arm-linux-gnueabihf-gcc", "clang --target=arm-linux-gnueabihf"} {
		o := build(t, compiler, "-static -g -marm -DDRIVEN", testdata+"decisions.c", testdata+"decisions_driver.c")
		forced := 0
		for _, f := range o.Functions() {
			if !strings.HasSuffix(f.Unit(), "/decisions.c") {
				continue
			}
			g := f.Graph()
			for _, decision := range g.Decisions() {
				statement := slices.IndexFunc(statements, func(r source.Extent) bool { return r.Contains(decision.Position) })
				for value, overrides := range [][]Override{decision.ForceFalse, decision.ForceTrue} {
					if decision.Kind != source.If {
						break
					}
					got, want := run(t, "qemu-arm", patched(t, g, overrides)), run(t, reference, fmt.Sprint(statement), fmt.Sprint(value))
					if forced++; got != want {
						t.Errorf("%s: forcing %s to %d by %+v gives %q, and changing the source %q", compiler, decision.Position, value, overrides, got, want)
					}
				}
			}
		}
		if forced != 2*len(statements) {
			t.Errorf("%s: %d if statements gave %d mutants", compiler, len(statements), forced)
		}
	}
}

// patched writes a copy of an ARM-state program with the overrides applied.
func patched(t *testing.T, g *Graph, overrides []Override) string {
	data := slices.Clone(g.Function.Object.Data)
	for _, override := range overrides {
		in := arm32.Operands(&g.At(override.Addr).Inst)
		switch in.Cond = arm.Cond(override.Cond); {
		case override.Target != 0:
			in.Imm = uint32(override.Target - ir.Address(in.PC(uint32(override.Addr))))
		case override.Cond == isa.Never:
			in = arm.New(arm.NOP)
		}
		encoded, ok := arm.Encode(in, 4, arm.CortexA15)
		if !ok {
			t.Fatalf("%s has no encoding", in)
		}
		offset, _ := g.Function.Object.FileOffset(override.Addr)
		copy(data[offset:], encoded.Bytes())
	}
	path := filepath.Join(t.TempDir(), "patched")
	if err := os.WriteFile(path, data, 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}
