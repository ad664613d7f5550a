package console

import (
	"path/filepath"
	"strings"

	"goldrun/internal/mutation/report"
	"goldrun/internal/terminal"
)

// solution gives a survivor's remedy, and the test itself if that is short.
func (p *printer) solution(indent string, mutant *report.Mutant) {
	const mostLines = 6
	remedy := mutant.Remedy(p.options.View)
	if remedy == "" {
		return
	}
	p.line("%s%s", indent, p.style.Faint(safe(remedy)))
	if code := mutant.Solution.Code; mutant.Solution.Kind == report.ByInput && (p.options.All || strings.Count(code, "\n") < mostLines) {
		p.code(indent+"  ", code)
	}
}

func (p *printer) code(indent, text string) {
	for line := range strings.Lines(text) {
		p.line("%s%s", indent, p.style.Good(safe(strings.TrimSuffix(line, "\n"))))
	}
}

// newTest is for one mutant.
func (p *printer) newTest(mutant *report.Mutant) {
	if s := mutant.Solution; s != nil && s.Code != "" && mutant.Undetected() {
		p.line("\n  %s in %s kills it. %s\n", safe(s.NewTest), safe(p.inFolder(s.File)), report.NewTestsCaveat)
		p.code("    ", s.Code)
	}
}

func (p *printer) inFolder(file string) string {
	return filepath.Join(p.options.Folder, filepath.FromSlash(file))
}

// proofs lists the mutants that solving has taken out of the score.
func (p *printer) proofs() {
	var proved []*report.Mutant
	for i := range p.report.Mutants {
		if mutant := &p.report.Mutants[i]; mutant.ProvedFrom != "" {
			proved = append(proved, mutant)
		}
	}
	if proved == nil {
		return
	}
	p.heading("Proved equivalent (" + terminal.Number(len(proved)) + ")")
	shown := p.limit(len(proved), mostOthers)
	for _, mutant := range proved[:shown] {
		p.line("  %s  %s: %s", safe(mutant.ID), safe(p.report.Place(mutant, p.options.View)), safe(mutant.Sentence))
		p.line("  %*s  %s", len(mutant.ID), "", p.style.Faint(safe(mutant.Detail)))
	}
	p.more("  ", len(proved)-shown, "mutant")
}

func (p *printer) unsettled() {
	reasons := p.report.Reasons()
	if reasons == nil || p.report.Solved == nil {
		return
	}
	p.heading("Not settled (" + terminal.Number(p.report.Solved.Unknown) + ")")
	shown := p.limit(len(reasons), mostOthers)
	for _, reason := range reasons[:shown] {
		p.line("  %5s  %s", terminal.Number(reason.Count), safe(reason.Reason))
	}
	p.more("  ", len(reasons)-shown, "reason")
}

// solved follows the score.
func (p *printer) solved() {
	s := p.report.Solved
	if s == nil {
		return
	}
	settled := s.Assertions + s.Inputs + s.Proofs
	p.line("%s %s of %s: %s by an assertion, %s by a new input, %s proved equivalent.", p.style.Bold("Settled"),
		terminal.Number(settled), terminal.Count(settled+s.Unknown, "undetected mutant"),
		terminal.Number(s.Assertions), terminal.Number(s.Inputs), terminal.Number(s.Proofs))
	if s.Assertions+s.Inputs == 0 {
		return
	}
	with := "the assertions"
	if s.Tests > 0 {
		with = terminal.Count(s.Tests, "new test") + " in " + safe(p.inFolder(s.Files[0]))
	}
	if len(s.Files) > 1 {
		with += " and " + terminal.Count(len(s.Files)-1, "more file")
	}
	if s.Tests > 0 && s.Assertions > 0 {
		with += ", and the assertions"
	}
	p.line("With %s, the score would be %s.", with, p.score(s.Score))
	p.line("%s", report.NewTestsCaveat)
}
