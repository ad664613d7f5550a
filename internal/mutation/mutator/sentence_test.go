package mutator_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
)

const conditions = "internal/mutation/mutator/testdata/conditions.c"

var (
	definition     = regexp.MustCompile(`(?m)^int (\w+)\(int a, int b\).*$`)
	changeSentence = regexp.MustCompile("^`(.+ [<>]=? .+)` behaves as `(.+)`$")
	clauseSentence = regexp.MustCompile("^`(.+)` is left out of the condition$")
	forcedSentence = regexp.MustCompile("^the `if` condition is always (true|false)$")
	fixedSentence  = regexp.MustCompile("^`(.+)` is always (true|false)$")
	valueSentence  = regexp.MustCompile("^the (?:`\\?:` )?condition is always (true|false)$")
	valueCondition = regexp.MustCompile(`return (.*?)(?: \? .*)?; }$`)
	ifCondition    = regexp.MustCompile(`if \((.*?)\) ([a-z{])`)
)

// readings returns what a sentence may make of a line of source; nothing if it does not speak of the source.
func readings(m *mutation.Mutant, line string) (lines []string) {
	sentence := m.Sentence
	if m.Diff != nil && m.Diff.Line != m.Source.Line { // in a macro
		return nil
	}
	if m.Diff != nil && m.Decision != "loop" && (m.Decision != "" || m.Edits[0].Class == isa.Condition && !strings.HasSuffix(sentence, "left out")) {
		changed, _ := m.Diff.Apply(line)
		return []string{changed}
	}
	if parts := changeSentence.FindStringSubmatch(sentence); parts != nil {
		return []string{strings.Replace(line, parts[1], parts[2], 1)}
	}
	if parts := clauseSentence.FindStringSubmatch(sentence); parts != nil {
		return []string{strings.Replace(line, parts[1], "1", 1), strings.Replace(line, parts[1], "0", 1)}
	}
	truth := map[string]string{"true": "1", "false": "0"}
	if parts := fixedSentence.FindStringSubmatch(sentence); parts != nil {
		return []string{strings.Replace(line, parts[1], truth[parts[2]], 1)}
	}
	if parts := valueSentence.FindStringSubmatch(sentence); parts != nil && !strings.Contains(line, "if (") {
		at := valueCondition.FindStringSubmatchIndex(line)
		lines = []string{line[:at[2]] + truth[parts[1]] + line[at[3]:]}
		for _, comparison := range regexp.MustCompile(`\w+ (?:[<>]=?|==) [\w']+`).FindAllString(line, -1) {
			lines = append(lines, strings.Replace(line, comparison, truth[parts[1]], 1))
		}
	}
	if parts := forcedSentence.FindStringSubmatch(sentence); parts != nil {
		for _, at := range ifCondition.FindAllStringSubmatchIndex(line, -1) {
			lines = append(lines, line[:at[2]]+truth[parts[1]]+line[at[3]:])
		}
	}
	return lines
}

// writeDriver returns the path of a driver for some functions.
func writeDriver(t *testing.T, names []string) string {
	path := filepath.Join(t.TempDir(), "driver.c")
	text := fmt.Sprintf("#define FUNCTIONS(X) X(%s)\n#include %q\n",
		strings.Join(names, ") X("), fixture.Path("internal/mutation/mutator/testdata/conditions_driver.c"))
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func digestsIn(output string) map[string]string {
	digests := map[string]string{}
	for line := range strings.Lines(output) {
		name, digest, _ := strings.Cut(strings.TrimSpace(line), " ")
		digests[name] = digest
	}
	return digests
}

// digestsOnHost compiles changed lines for the host, and returns the digest of each.
func digestsOnHost(t *testing.T, source string, lines []string) map[string]string {
	var names []string
	for i, line := range lines {
		names = append(names, fmt.Sprint("changed", i))
		source += "int " + names[i] + line[strings.Index(line, "("):] + "\n"
	}
	compiler := exec.Command("gcc", "-funsigned-char", writeDriver(t, names), "-x", "c", "-", "-o", "changed")
	compiler.Dir, compiler.Stdin = t.TempDir(), strings.NewReader(source)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	output, err := exec.Command(filepath.Join(compiler.Dir, "changed")).Output()
	if err != nil {
		t.Fatal(err)
	}
	byName, byLine := digestsIn(string(output)), map[string]string{}
	for i, line := range lines {
		byLine[line] = byName[names[i]]
	}
	return byLine
}

// A mutant that is worded as a change to the source must do, under QEMU, what that change does on the host.
func TestSentencesAreTrueOfTheSource(t *testing.T) {
	source, err := os.ReadFile(fixture.Path(conditions))
	if err != nil {
		t.Fatal(err)
	}
	lineOf := map[string]string{}
	for _, parts := range definition.FindAllStringSubmatch(string(source), -1) {
		lineOf[parts[1]] = parts[0]
	}
	names := slices.Sorted(maps.Keys(lineOf))
	driver := writeDriver(t, names)

	type claim struct {
		what, digest string
		readings     []string
	}
	var claims []claim
	var changed []string
	const gcc, clang = "arm-linux-gnueabihf-gcc ", "clang --target=arm-linux-gnueabihf -fuse-ld=lld "
	for _, build := range []string{
		gcc + "-O0", gcc + "-O1 -marm", gcc + "-O2", gcc + "-Os", clang + "-O0", clang + "-O2 -mthumb",
		"arm-linux-gnueabi-gcc -O0 -mthumb", "arm-linux-gnueabi-gcc -O2 -mthumb", "arm-linux-gnueabi-gcc -O3",
		gccRV32 + "-march=rv32imac -mabi=ilp32 -O0", gccRV32 + "-march=rv32im -mabi=ilp32 -O2", gccRV32 + "-march=rv32e -mabi=ilp32e -Os",
		gccA64 + "-O0", gccA64 + "-O2", clangA64 + "-O0", clangA64 + "-O2",
	} {
		object := open(t, build, "-g -static -w -fno-inline", conditions, driver)
		// Functions are independent, so each run has a mutant in every one.
		var rounds [][]mutation.Mutant
		counts, comparisons := map[string]int{}, 0
		mutants := generate(t, object, "default", names...)
		for _, m := range mutants {
			isCopy := func(other mutation.Mutant) bool {
				return other.ID != m.ID && m.Diff != nil && other.Diff != nil && *other.Diff == *m.Diff
			}
			if m.Function == "stepped" && slices.ContainsFunc(mutants, isCopy) { // of an unrolled loop
				continue
			}
			unpatchable := slices.ContainsFunc(m.Edits, func(edit mutation.Edit) bool { return edit.After == nil })
			if unpatchable || readings(&m, lineOf[m.Function]) == nil {
				continue
			}
			if counts[m.Function] == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[counts[m.Function]] = append(rounds[counts[m.Function]], m)
			if counts[m.Function]++; changeSentence.MatchString(m.Sentence) {
				comparisons++
			}
		}
		if comparisons < len(names)/2 {
			t.Errorf("%s: only %d comparisons are worded as in the source", build, comparisons)
		}
		for _, round := range rounds {
			var edits []mutation.Edit
			for _, m := range round {
				edits = append(edits, m.Edits...)
			}
			digests := digestsIn(runPatched(t, object, edits))
			for _, m := range round {
				what := fmt.Sprintf("%s: %s at %s: %s", build, m.Edits[0].Mutator, object.Describe(m.Edits[0].Address), m.Sentence)
				claims = append(claims, claim{what, digests[m.Function], readings(&m, lineOf[m.Function])})
				changed = append(changed, claims[len(claims)-1].readings...)
			}
		}
	}
	expected := digestsOnHost(t, string(source), slices.Compact(slices.Sorted(slices.Values(changed))))
	for _, c := range claims {
		if !slices.ContainsFunc(c.readings, func(line string) bool { return expected[line] == c.digest }) {
			t.Errorf("%s, which is not so", c.what)
		}
	}
	t.Log(len(claims), "sentences")
}
