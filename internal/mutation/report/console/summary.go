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

// The lengths at which lists are cut.
const (
	mostFunctions = 20
	mostNames     = 50
	mostOthers    = 8
)

// Summary prints the metrics of each function, the undetected mutants, what was left out and the score.
func Summary(w io.Writer, r *report.Report, options Options) error {
	p := newPrinter(w, r, options)
	p.functions()
	p.curves()
	p.survivors()
	p.uncovered()
	p.undecided()
	p.proofs()
	p.unsettled()
	p.caughtByPlugins()
	p.testCases()
	p.staleWaivers()
	p.leftOut()
	p.conclusion()
	return p.flush(w)
}

func (p *printer) functions() {
	if len(p.report.Functions) == 0 {
		return
	}
	rows := [][]string{
		{"", "", "", "Not", "Instruction", "Mutation", ""},
		{"Function", "Mutants", "Survived", "covered", "coverage", "coverage", "Score"},
	}
	for _, row := range rows {
		for i := range row {
			row[i] = p.style.Bold(row[i])
		}
	}
	order := p.report.WeakestFirst()
	shown := p.limit(len(order), mostFunctions)
	qualifiers := p.report.Qualifiers()
	for _, index := range order[:shown] {
		function := &p.report.Functions[index]
		label := name(function.Name)
		if p.options.All {
			label = safe(function.Name)
		}
		if qualifiers[index] != "" {
			label += " (" + name(qualifiers[index]) + ")"
		}
		rows = append(rows, p.metrics(label, &function.Summary))
	}
	if shown < len(order) {
		rows = append(rows, []string{p.style.Faint("... and " + terminal.Number(len(order)-shown) + " more")})
	}
	if len(order) > 1 {
		rows = append(rows, p.metrics(p.style.Bold("Total"), &p.report.Summary))
	}
	p.text.WriteString(terminal.Table(rows, 1))
}

func (p *printer) metrics(label string, s *report.Summary) []string {
	instructions, reached, score := "-", "-", "-"
	if s.Instructions > 0 {
		instructions = report.Percent(s.InstructionCoverage)
	}
	if s.Scored() > 0 {
		reached, score = report.Percent(s.MutationCoverage), p.score(s.Score)
	}
	return []string{
		label, terminal.Number(s.Mutants), terminal.Number(s.Survived), terminal.Number(s.NotCovered),
		instructions, reached, score,
	}
}

func (p *printer) score(value float64) string {
	switch {
	case value >= report.GoodScore:
		return p.style.Good(report.Percent(value))
	case value >= report.FairScore:
		return p.style.Warn(report.Percent(value))
	}
	return p.style.Bad(report.Percent(value))
}

// curves compares the test sets, if there are cases.
func (p *printer) curves() {
	if len(p.report.KillingCases) == 0 {
		return
	}
	rows := [][]string{{"Test set", "Cases", "Instruction coverage", "Mutation coverage", "Score"}}
	for i, title := range rows[0] {
		rows[0][i] = p.style.Bold(title)
	}
	cases := 0
	for _, curve := range p.report.Curves {
		label := name(curve.Test)
		if curve.Test == "" {
			label = "Combined"
		}
		if cases = curve.Cases; len(curve.Points) > 0 {
			last := curve.Points[len(curve.Points)-1]
			rows = append(rows, []string{
				label, terminal.Number(curve.Cases),
				report.Percent(last.InstructionCoverage), report.Percent(last.MutationCoverage), p.score(last.Score),
			})
		}
	}
	p.text.WriteString("\n" + terminal.Table(rows, 1))
	p.line("Every first kill is in %s of %s; report.html lists them.",
		terminal.Count(len(p.report.KillingCases), "case"), terminal.Number(cases))
}

func (p *printer) staleWaivers() {
	stale := p.report.StaleWaivers
	if len(stale) == 0 {
		return
	}
	p.heading("Stale waivers, which can be removed")
	shown := p.limit(len(stale), mostOthers)
	for _, waiver := range stale[:shown] {
		p.line("  %s:%d  %s: %s", safe(p.options.Path(waiver.Source.File)), waiver.Source.Line, safe(waiver.Waiver), safe(waiver.Why))
	}
	p.more("  ", len(stale)-shown, "waiver")
}

func (p *printer) leftOut() {
	if len(p.report.LeftOut) == 0 {
		return
	}
	p.heading("Left out")
	var rows [][]string
	for _, part := range p.report.LeftOut {
		size, remedy := "all", ""
		if part.Functions > 0 {
			size = terminal.Count(part.Functions, "function")
		}
		if part.Remedy != "" {
			remedy = p.style.Faint("try ") + safe(shell.ForHost(part.Remedy))
		}
		rows = append(rows, []string{"  " + safe(part.What), size, remedy})
	}
	p.text.WriteString(terminal.Table(rows, len(rows[0])))
	for _, part := range p.report.LeftOut {
		most := p.limit(max(len(part.Files), len(part.Examples)), mostNames)
		if details := part.Details(p.options.View, most); details != "" {
			p.line("  %s", safe(details))
		}
	}
	if p.report.Guessed() {
		p.line("  %s", report.GuessNote)
	}
	p.line("  %s", report.ChoiceNote)
}

func (p *printer) conclusion() {
	r, s := p.report, &p.report.Summary
	p.line("")
	for _, note := range slices.Concat(r.Notes, r.Misfits(p.options.View)) {
		p.line("%s", safe(note))
	}
	if rules := r.Rules(); rules != "" {
		p.line("Mutants were judged by %s.", safe(rules))
	}
	if s.Scored() == 0 {
		p.line("%s: nothing is left to score.", p.style.Bold("No score"))
	} else {
		p.line("%s %s: %s of %s detected.", p.style.Bold("Score"), p.score(s.Score),
			terminal.Number(s.Detected()), terminal.Count(s.Scored(), "mutant"))
	}
	var counts []string
	for _, status := range report.Statuses() {
		if count := s.Of(status); count > 0 {
			text := terminal.Number(count) + " " + report.StatusText(status)
			if status == mutation.Killed && s.KilledByCrash > 0 {
				text += fmt.Sprintf(" (%s by a crash)", terminal.Number(s.KilledByCrash))
			}
			counts = append(counts, p.coloured(status, text))
		}
	}
	if len(counts) > 0 {
		p.line("%s.", strings.Join(counts, ", "))
	}
	p.solved()
	if b := r.Baseline; b != nil {
		p.line("Against %s: %s new, %s known, %s now detected.", safe(b.Path),
			terminal.Number(b.New), terminal.Number(b.Known), terminal.Number(b.Fixed))
	}
	if folder := p.options.Folder; folder != "" && !p.options.All {
		p.line("\n  %s  %s", p.style.Faint("Browse    "), safe(p.options.PagePath()))
		p.line("  %s  goldrun report %s", p.style.Faint("List all  "), safe(shell.ForHost(report.ShellWord(folder))))
		p.line("  %s  goldrun show ID%s", p.style.Faint("One mutant"), safe(shell.ForHost(p.options.From())))
		if r.Solved == nil && s.Undetected() > 0 {
			p.line("  %s  goldrun solve%s", p.style.Faint("New tests "), safe(shell.ForHost(p.options.From())))
		}
	}
}
