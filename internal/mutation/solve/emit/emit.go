// Package emit writes scripts as tests that a person can read: C, a framework's C or C++, or a file of vectors.
//
// A file declares all that it uses from debug information, so it needs none of the user's headers.
package emit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/terminal"
)

// Test is a script with no id used twice, and the faults that it catches.
type Test struct {
	*script.Surface
	Script script.Script
	Claims []Claim
	// Subject is the function that it is about.
	Subject *script.Function
	// Dirty says that it leaves the user's variables changed.
	Dirty bool
	// Results and Outputs, for vectors, are those of each step's calls and what each step leaves.
	Results [][]uint64
	Outputs []script.Check

	// Name is set by Write: that of the test function which holds it.
	Name string
}

// Claim is that a check fails on a mutant, or that the mutant crashes in a step.
type Claim struct {
	// Fault names the mutant. It is empty for a check that only shows what the call is for.
	Fault  string
	Step   int
	Check  script.Check
	Ending string
}

// File is tests that run as one program.
type File struct {
	*Form
	// Tests that are dirty come last. If there are several, each runs in a process of its own.
	Tests []*Test
	// Prints says that it may use printf.
	Prints bool
}

// group is one test function.
type group struct {
	name  string
	tests []*Test
	alone bool
}

// Write returns the file's text, and names its tests.
func (f *File) Write() string {
	if f.Form == Vectors {
		return sealed(f.writeVectors())
	}
	return sealed(f.writeCode())
}

func (f *File) writeCode() string {
	d := newDeclarations()
	stubs, groups := f.writeStubs(d), f.groups()
	var functions, entries []string
	for _, g := range groups {
		functions = append(functions, f.writeGroup(d, g, stubs != nil))
		entries = append(entries, strings.ReplaceAll(f.entry, "NAME", g.name))
	}
	helpers := []string{f.prologue}
	if f.Form == Plain {
		helpers[0] = map[bool]string{true: printingCheck, false: silentCheck}[f.Prints]
		d.headers["stdio.h"] = f.Prints
	}
	standard := f.standard
	if slices.ContainsFunc(groups, func(g group) bool { return g.alone }) {
		helpers, standard = append(helpers, isolation), slices.Concat(standard, []string{"stdio.h", "sys/types.h", "sys/wait.h", "unistd.h"})
	}
	main := slices.DeleteFunc(slices.Concat([]string{f.mainStart}, entries, []string{f.mainEnd}), func(line string) bool { return line == "" })
	sections := slices.Concat(
		[]string{heading, includes(d, standard), f.includes},
		f.withLinkage(slices.Concat([]string{spaced(d.types), strings.Join(d.externals, "\n")}, stubs)),
		helpers, functions, []string{strings.Join(main, "\n")})
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n\n") + "\n"
}

const heading = "/* " + unsealed + "\n   " + report.NewTestsCaveat + `
   Build this file with the flags of your tests, and link it with the code under test alone. */`

func includes(d *declarations, more []string) string {
	for _, header := range more {
		d.headers[header] = true
	}
	var lines []string
	for _, header := range slices.Sorted(maps.Keys(d.headers)) {
		if d.headers[header] {
			lines = append(lines, "#include <"+header+">")
		}
	}
	return strings.Join(lines, "\n")
}

// spaced puts blank lines around the declarations that have several.
func spaced(declarations []string) string {
	var text strings.Builder
	for i, declaration := range declarations {
		if i > 0 && strings.Contains(declarations[i-1]+declaration, "\n") {
			text.WriteByte('\n')
		}
		text.WriteString(declaration + "\n")
	}
	return strings.TrimSpace(text.String())
}

func (f *File) withLinkage(sections []string) []string {
	if f.isCxx() {
		return slices.Concat([]string{`extern "C" {`}, sections, []string{"}"})
	}
	return sections
}

// groups has one for the clean tests of each function, and then one for each dirty test.
func (f *File) groups() (groups []group) {
	dirty, names := 0, map[string]bool{}
	for _, test := range f.Tests {
		if test.Dirty {
			dirty++
		}
	}
	for _, test := range f.Tests {
		index := slices.IndexFunc(groups, func(g group) bool { return g.tests[0].Subject.Spelling == test.Subject.Spelling })
		if index < 0 || test.Dirty {
			index = len(groups)
			groups = append(groups, group{name: unique(names, script.Identifier(test.Subject.Spelling)), alone: test.Dirty && dirty > 1})
		}
		groups[index].tests = append(groups[index].tests, test)
		if test.Name = "test_" + groups[index].name; f.isCxx() {
			test.Name = "Solved." + groups[index].name
		}
	}
	if f.runsBackwards {
		slices.Reverse(groups)
	}
	return groups
}

func (f *File) writeGroup(d *declarations, g group, hasStubs bool) string {
	checker := &f.checker
	if g.alone {
		checker = checkerAlone
	}
	var blocks []string
	for _, test := range g.tests {
		write := func(indent string) (string, bool) {
			b := newBody(d, test, checker, f.isCxx(), indent)
			if hasStubs && test.usesStubs() {
				b.line("clear_stubs();")
			}
			return strings.Join(b.write(), "\n"), b.declares
		}
		block, declares := write("    ")
		if declares && len(g.tests) > 1 {
			block, _ = write("        ")
			block = "    {\n" + block + "\n    }"
		}
		blocks = append(blocks, block)
	}
	opening, body := strings.ReplaceAll(f.opening, "NAME", g.name), "\n{\n"+strings.Join(blocks, "\n\n")+"\n}"
	if !g.alone {
		return opening + body
	}
	check := strings.Replace(f.holds, "CONDITION", "passes_alone(run_"+g.name+")", 1)
	return fmt.Sprintf("static void run_%s(void)%s\n\n%s { %s; }", g.name, body, opening, check)
}

// Snippet returns the statements of a test up to one claim's check.
func (f *Form) Snippet(test *Test, claim Claim) string {
	checker := &f.checker
	if f == Vectors {
		checker = &Plain.checker
	}
	claim.Fault = ""
	alone := &Test{Surface: test.Surface, Script: test.Script[:claim.Step+1], Claims: []Claim{claim}}
	return strings.Join(newBody(newDeclarations(), alone, checker, f.isCxx(), "").write(), "\n")
}

// Difference words a claim: the call, and what it gives with and without the mutant. instead holds on the mutant.
// With ofExisting, things have the names that the function gives them.
func Difference(test *Test, claim Claim, instead script.Check, ofExisting bool) (call, what string) {
	const longest = 80
	alone := &Test{Surface: test.Surface, Script: test.Script[:claim.Step+1], Claims: []Claim{claim, {Step: claim.Step, Check: instead}}}
	if claim.Ending != "" {
		alone.Claims = nil
	}
	b := newBody(newDeclarations(), alone, &Plain.checker, false, "")
	b.write()
	step := alone.Script[claim.Step]
	if ofExisting {
		b.nameAsParameters(step, claim.Step)
	}
	short := func(text string) string { return terminal.Shorten(strings.ReplaceAll(text, "\"\n    \"", ""), longest) }
	f := b.Function(step.Call)
	var args []string
	for i, parameter := range f.Parameters {
		args = append(args, short(b.argument(step.Args[i], parameter.Shape, claim.Step, false)))
	}
	if call = f.Spelling + "(" + strings.Join(args, ", ") + ")"; claim.Ending != "" {
		return call, "the mutant " + claim.Ending
	}
	if result := script.Find(b.variables, step.Result, claim.Step); result >= 0 {
		b.names[result] = "result"
	}
	got, want, _ := b.sides(&claim.Check)
	_, other, _ := b.sides(&instead)
	if got == "result" {
		got = "the result"
	}
	if other == "not NULL" && claim.Check.Relation == script.PointsAt {
		other = "another pointer"
	}
	return call, fmt.Sprintf("%s is %s, and with the mutant %s", got, short(want), short(other))
}

func (b *body) nameAsParameters(step *script.Step, index int) {
	for i, arg := range step.Args {
		if arg.Ref != nil && arg.Ref.Global == "" && len(arg.Ref.Hops) == 0 && arg.Bits == 0 {
			b.names[script.Find(b.variables, arg.Ref.Variable, index)] = b.Function(step.Call).ParameterName(i)
		}
	}
}
