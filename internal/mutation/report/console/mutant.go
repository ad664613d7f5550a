package console

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/shell"
	"goldrun/internal/terminal"
)

// The lines of source and of disassembly around a mutant.
const (
	sourceContext      = 2
	instructionContext = 3
)

// Fact is a further line about a mutant, such as only a run can tell.
type Fact struct{ Label, Text string }

// Mutant prints all that the report knows of one mutant, and the facts.
func Mutant(w io.Writer, r *report.Report, mutant *report.Mutant, options Options, facts ...Fact) error {
	p := newPrinter(w, r, options)
	title := mutant.ID
	if mutant.Name != "" {
		title += " (" + mutant.Name + ")"
	}
	p.line("%s  %s\n", p.style.Bold(safe(title)), safe(mutant.Sentence))
	p.field("Verdict", p.coloured(mutant.Status, safe(mutant.Outcome())))
	p.field("Place", safe(r.Place(mutant, options.View)+" in "+mutant.Holder()+", "+mutant.Edits[0].Object))
	p.field("Mutator", safe(mutant.Mutators()))
	p.field("Reached by", p.reachedBy(mutant))
	p.testsField("In tests", mutant.ReachingTests, mostTests, mutant.MoreReachingTests)
	p.testsField("Killed by", mutant.KillingTests, len(mutant.KillingTests), 0)
	p.field("Solution", safe(mutant.Remedy(options.View)))
	for _, fact := range facts {
		p.field(fact.Label, safe(fact.Text))
	}
	p.copies(mutant)
	p.source(mutant.Source)
	if before, after, ok := mutant.ChangedLine(p.lineOf); ok {
		if mutant.Diff.File != "" {
			p.line("\n  In %s:", safe(options.Path(mutant.Diff.File)))
		}
		p.line("\n  - %5d  %s\n  + %5d  %s", mutant.Diff.Line, compact(before), mutant.Diff.Line, compact(after))
	}
	for _, edit := range mutant.Changes() {
		p.disassembly(&r.Functions[mutant.FunctionIndex], &edit)
	}
	p.newTest(mutant)
	p.line("")
	id := safe(shell.ForHost(report.ShellWord(mutant.ID) + options.From()))
	p.field("Replay", safe(r.ReplayCommand(mutant, options.View)))
	if mutant.Patchable() {
		p.field("Patch", "goldrun patch "+id+" --output mutant.elf")
	}
	if mutant.Undetected() {
		p.field("Waive", "goldrun waive "+id+shell.ForHost(" --reason 'WHY'"))
	}
	return p.flush(w)
}

func (p *printer) field(label, text string) {
	if text != "" {
		p.line("  %s  %s", p.style.Faint(fmt.Sprintf("%-10s", label)), text)
	}
}

func (p *printer) reachedBy(mutant *report.Mutant) string {
	var tests []string
	shown := p.limit(len(mutant.ReachedBy), mostOthers)
	for _, reach := range mutant.ReachedBy[:shown] {
		text := safe(p.report.Tests[reach.Test].Name)
		if reach.Case > 0 {
			text += fmt.Sprintf(" (from case %d)", reach.Case)
		}
		tests = append(tests, text)
	}
	if rest := len(mutant.ReachedBy) - shown; rest > 0 {
		tests = append(tests, "and "+terminal.Count(rest, "other"))
	}
	return strings.Join(tests, ", ")
}

func (p *printer) copies(mutant *report.Mutant) {
	for _, single := range mutant.Apart()[1:] {
		at := single.Edits[0]
		p.field("Also at", safe(fmt.Sprintf("%s, %s (%s): %s", p.report.Offset(single, at.Address), at.Object, single.ID, single.Change())))
	}
	for _, other := range p.report.CopiesOf(mutant) {
		if other != mutant {
			p.field("Copy", safe(other.ID+" at "+p.report.Offset(other, other.Edits[0].Address))+": "+
				p.coloured(other.Status, report.StatusText(other.Status)))
		}
	}
}

func (p *printer) source(at mutation.Source) {
	if p.lineOf(at) == "" {
		return
	}
	p.line("")
	for number := max(1, at.Line-sourceContext); number <= at.Line+sourceContext; number++ {
		text := safe(strings.ReplaceAll(p.lineOf(mutation.Source{File: at.File, Line: number}), "\t", "    "))
		text = terminal.Shorten(text, 2*longestSourceLine)
		if number == at.Line {
			p.line("  > %5d  %s", number, p.style.Bold(text))
		} else {
			p.line("    %s  %s", p.style.Faint(fmt.Sprintf("%5d", number)), text)
		}
	}
}

func (p *printer) disassembly(function *report.Function, edit *report.Edit) {
	row := func(mark string, address report.Address, bytes report.Bytes, text string) string {
		return fmt.Sprintf("  %s %v  %-8v  %s", mark, address, bytes, safe(text))
	}
	context := func(instructions []report.Instruction) {
		for _, instruction := range instructions {
			p.line("%s", row(" ", instruction.Address, instruction.Bytes, instruction.Text))
		}
	}
	code := function.Instructions
	index := slices.IndexFunc(code, func(in report.Instruction) bool { return in.Address == edit.Address })
	p.line("")
	if index >= 0 {
		context(code[max(0, index-instructionContext):index])
	}
	p.line("%s", p.style.Bad(row("-", edit.Address, edit.Before, edit.BeforeText)))
	p.line("%s", p.style.Good(row("+", edit.Address, edit.After, edit.AfterText)))
	if index >= 0 {
		context(code[index+1 : min(len(code), index+1+instructionContext)])
	}
}
