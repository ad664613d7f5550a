// Package reporttest makes reports by hand, for the tests of whatever shows them.
package reporttest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
)

// Awkward is text that would be markup, a formula or a terminal command in some format.
const Awkward = `=1+1</script><img src=x onerror="window.broken=1">&amp;]]>|` + "`**[a](b){0}\\\",\x1b[2J\r\nend_of_record\u202e"

// Source is the text of the sample's clamp.c.
const Source = `int clamp(int x, int limit)
{
	if (x < limit) /* größer </script> */
		return x;
	return limit + 1;
}
`

// Sample returns a report with every status, two tests with cases, copies, a function without
// source, one whose file is missing, and Awkward wherever users' text can be. Its view's root has clamp.c.
func Sample(t testing.TB) (*report.Report, report.View) {
	root := t.TempDir()
	clamp, gone := filepath.ToSlash(filepath.Join(root, "clamp.c")), "/built/elsewhere/"+Awkward+".c"
	if err := os.WriteFile(clamp, []byte(Source), 0o666); err != nil {
		t.Fatal(err)
	}
	both, second := []report.Reach{{Test: 0, Case: 1}, {Test: 1, Case: 1}}, []report.Reach{{Test: 1, Case: 3}}
	r := &report.Report{
		Header: report.Header{
			Format: report.Format, Version: "1.2.3",
			Objects: []report.Object{{Name: "tests", Path: "build/tests", SHA256: strings.Repeat("ab", 32)}},
			Tests: []report.Test{
				{Name: "grid", Program: "build/tests", Args: []string{"a b"}, KillOn: "output", Instructions: 900, Cases: 10},
				{Name: Awkward, Program: "build/tests", KillOn: "tests", Framework: "Unity", Instructions: 50, Cases: 4},
			},
			LeftOut: []report.LeftOut{
				{What: "the C library", Functions: 812, Examples: []string{"puts", Awkward}, Guess: true, Remedy: "--function puts"},
				{What: "your code that the linker dropped", Functions: 1, Examples: []string{Awkward}, Files: []string{gone}, Dropped: true},
			},
		},
		Files: []report.File{{Path: clamp}, {Path: gone}},
		Functions: []report.Function{
			{
				Name: "clamp", Object: "tests", Address: 0x100, Source: mutation.Source{File: clamp, Line: 1},
				Instructions: []report.Instruction{
					{Address: 0x100, Text: "cmp r0, r1", Line: 3, ReachedBy: both},
					{Address: 0x104, Text: "blt 0x110", Line: 3, ReachedBy: both},
					{Address: 0x108, Text: "add r0, r1, #1", Line: 5},
					{Address: 0x10c, Text: "bx lr", Line: 5},
					{Address: 0x110, Text: "bx lr", Line: 4, ReachedBy: second},
				},
				Blocks: []report.Block{
					{Start: 0x100, End: 0x108, Successors: []report.Edge{{To: 0x108, Kind: report.EdgeNotTaken}, {To: 0x110, Kind: report.EdgeTaken}}},
					{Start: 0x108, End: 0x110}, {Start: 0x110, End: 0x114},
				},
			},
			{
				Name: Awkward, Object: "tests", Address: 0x200, Source: mutation.Source{File: gone, Line: 70},
				Instructions: []report.Instruction{
					{Address: 0x200, Text: "blt 0x200", Line: 3, ReachedBy: both},
					{Address: 0x204, Text: "b 0x300 <" + Awkward + ">", File: 1, Line: 71, ReachedBy: both},
				},
				Blocks: []report.Block{
					{Start: 0x200, End: 0x204, Successors: []report.Edge{{To: 0x200, Kind: report.EdgeTaken}, {To: 0x204, Kind: report.EdgeNotTaken}}},
					{Start: 0x204, End: 0x208},
				},
			},
			{
				Name: "fn_0x300", Object: "tests", Address: 0x300, Blocks: []report.Block{{Start: 0x300, End: 0x304}},
				Instructions: []report.Instruction{{Address: 0x300, Text: "sub r0, r0, r1", ReachedBy: second}},
			},
		},
	}
	add := func(function, instruction int, mutator, sentence string, verdict mutation.Verdict) {
		r.Mutants = append(r.Mutants, mutantAt(r, function, instruction, mutator, sentence, verdict))
	}
	add(0, 1, "lt->le", "`<` behaves as `<=`", mutation.Verdict{Status: mutation.Survived, Survival: mutation.NeverInfected})
	add(0, 1, "lt->ge", "`<` behaves as `>=`", mutation.Verdict{Status: mutation.Killed, Reason: mutation.ByOutput, Test: "grid", Case: 6})
	add(0, 2, "add->sub", "`+` behaves as `-`", mutation.Verdict{Status: mutation.NotCovered})
	add(0, 4, "al->nv", "it does not return", mutation.Verdict{Status: mutation.Killed, Reason: mutation.ByCrash, Test: Awkward, Case: 3, Detail: Awkward})
	add(1, 0, "lt->le", "`<` behaves as `<=`", mutation.Verdict{Status: mutation.Timeout, Test: "grid", Case: 2})
	add(1, 1, "al->nv", "the call of "+Awkward+" is skipped", mutation.Verdict{Status: mutation.Survived, Survival: mutation.Unnoticed})
	add(2, 0, "sub->add", "`-` behaves as `+`", mutation.Verdict{Status: mutation.Survived})
	add(2, 0, "sub->mul", "`-` behaves as `*`", mutation.Verdict{Status: mutation.Error, Detail: "goldrun lacks " + Awkward})
	add(2, 0, "sub->eor", "`-` behaves as `^`", mutation.Verdict{Status: mutation.Equivalent, Detail: "r1 is 0"})
	add(2, 0, "sub->orr", "`-` behaves as `|`", mutation.Verdict{Status: mutation.Ignored})
	r.Mutants[1].Kills = []report.Kill{{Test: 0, Case: 6}, {Test: 1, Case: 2}}
	r.Mutants[9].Waiver = Awkward
	r.LoadSources(nil)
	r.Recount()
	return r, report.View{Folder: "out dir", Root: root}
}

// ID returns the id of the mutant at an index, in the reports of this package.
func ID(index int) string { return fmt.Sprintf("bcd%08d", index) }

func mutantAt(r *report.Report, owner, instruction int, mutator, sentence string, verdict mutation.Verdict) report.Mutant {
	function := &r.Functions[owner]
	in := &function.Instructions[instruction]
	from, to, _ := strings.Cut(mutator, "->")
	class := isa.Condition
	if len(from) > 2 {
		class = isa.Operator
	}
	mutant := report.Mutant{
		ID: ID(len(r.Mutants)), Function: function.Name, FunctionIndex: owner, Verdict: verdict, Sentence: sentence, ReachedBy: in.ReachedBy,
		Edits: []report.Edit{{
			Class: class, Mutator: mutator, Object: function.Object, Address: in.Address, FileOffset: ir.Address(in.Address),
			Before: report.Bytes{1, 2, 3, 4}, BeforeText: in.Text, AfterText: strings.Replace(in.Text, from, to, 1),
		}},
	}
	if in.Line > 0 {
		mutant.Source = mutation.Source{File: r.Files[in.File].Path, Line: in.Line, Column: 8}
	}
	return mutant
}

// Large returns a report with at least so many mutants. Its first function has a tenth of them, in
// a tangle of loops and branches.
func Large(mutants int) *report.Report {
	const perInstruction, perBlock = 5, 4
	random := rand.New(rand.NewPCG(1, 2))
	reached := []report.Reach{{}}
	r := &report.Report{Header: report.Header{
		Format: report.Format, Objects: []report.Object{{Name: "large"}}, Tests: []report.Test{{Name: "large", Program: "large"}},
	}}
	for blocks := mutants / 10 / perInstruction / perBlock; len(r.Mutants) < mutants; blocks = 12 {
		index := len(r.Functions)
		file := report.File{Path: fmt.Sprintf("/src/unit%d.c", index), Text: strings.Repeat("\tif (total < limit) total += step(table[i], 7);\n", blocks)}
		function := report.Function{Name: fmt.Sprint("function_", index), Object: "large", Address: report.Address(index << 20)}
		start := func(block int) report.Address {
			return function.Address + report.Address(4*perBlock*min(max(block, 0), blocks-1))
		}
		for block := range blocks {
			function.Blocks = append(function.Blocks, report.Block{Start: start(block), End: start(block) + 4*perBlock, Successors: []report.Edge{
				{To: start(block + 1), Kind: report.EdgeNotTaken}, {To: start(block + random.IntN(12) - 3), Kind: report.EdgeTaken},
			}})
			for i := range perBlock {
				function.Instructions = append(function.Instructions, report.Instruction{
					Address: start(block) + report.Address(4*i), Text: fmt.Sprintf("add r0, r1, #%d", random.IntN(999)), File: index, Line: block + 1, ReachedBy: reached,
				})
			}
		}
		r.Files, r.Functions = append(r.Files, file), append(r.Functions, function)
		for i := range len(function.Instructions) * perInstruction {
			verdict := mutation.Verdict{Status: mutation.Killed, Reason: mutation.ByOutput, Test: "large"}
			if random.IntN(5) == 0 {
				verdict = mutation.Verdict{Status: mutation.Survived}
			}
			r.Mutants = append(r.Mutants, mutantAt(r, index, i/perInstruction, fmt.Sprint("add->op", i), "`+` behaves as something else", verdict))
		}
	}
	r.Recount()
	return r
}
