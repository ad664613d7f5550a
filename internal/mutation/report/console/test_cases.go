package console

import (
	"fmt"
	"slices"

	"goldrun/internal/mutation/report"
	"goldrun/internal/terminal"
)

// The lengths at which lists of tests are cut.
const (
	mostTests       = 12
	mostBesideFault = 3
)

// testCases says which tests matter, after --all-kills.
func (p *printer) testCases() {
	r := p.report
	if len(r.TestCases) == 0 {
		return
	}
	byRole, elsewhere := map[report.Role][]int{}, []int(nil)
	for i, test := range r.TestCases {
		if test.Elsewhere && test.Kills == 0 {
			elsewhere = append(elsewhere, i)
		} else {
			byRole[test.Role] = append(byRole[test.Role], i)
		}
	}
	p.neededTests(byRole[report.Needed])
	p.testList("Redundant tests, which detect only what that set does", byRole[report.Redundant], func(test *report.TestCase) string {
		kills := terminal.Count(test.Kills, "mutant")
		if test.CoveredBy == nil {
			return kills
		}
		return kills + ", all detected by " + safe(r.TestTitle(*test.CoveredBy))
	})
	p.testList("Tests that detect nothing", byRole[report.DetectsNothing], nil)
	p.testList("Tests that detect nothing, as they run none of the mutated code", elsewhere, nil)
	if len(byRole[report.Needed]) < len(r.TestCases) {
		p.line("\n%s", p.style.Faint(report.WorthCaveat))
	}
}

func (p *printer) neededTests(tests []int) {
	r := p.report
	p.heading(fmt.Sprintf("A small set that keeps the score: %s of %s", terminal.Number(len(tests)), terminal.Count(len(r.TestCases), "test")))
	slices.SortStableFunc(tests, func(a, b int) int { return r.TestCases[b].UniqueKills - r.TestCases[a].UniqueKills })
	rows, shown := [][]string{{"", p.style.Faint("Detects"), p.style.Faint("Alone")}}, p.limit(len(tests), mostTests)
	for _, i := range tests[:shown] {
		rows = append(rows, []string{"  " + p.testTitle(i), terminal.Number(r.TestCases[i].Kills), terminal.Number(r.TestCases[i].UniqueKills)})
	}
	if shown > 0 {
		p.text.WriteString(terminal.Table(rows, 1))
	}
	p.more("  ", len(tests)-shown, "test")
	if unnamed := r.UnnamedKills(); unnamed > 0 {
		p.line("  No one test accounts for %s, which the set may therefore miss.", terminal.Count(unnamed, "detected mutant"))
	}
}

func (p *printer) testTitle(index int) string {
	if p.options.All {
		return safe(p.report.TestTitle(index))
	}
	return terminal.Shorten(safe(p.report.TestTitle(index)), longestSourceLine)
}

func (p *printer) testList(title string, tests []int, remark func(*report.TestCase) string) {
	if len(tests) == 0 {
		return
	}
	p.heading(fmt.Sprintf("%s (%s)", title, terminal.Number(len(tests))))
	shown := p.limit(len(tests), mostTests)
	for _, i := range tests[:shown] {
		if remark == nil {
			p.line("  %s", p.testTitle(i))
		} else {
			p.line("  %s  %s", p.testTitle(i), p.style.Faint(remark(&p.report.TestCases[i])))
		}
	}
	p.more("  ", len(tests)-shown, "test")
}

// reachingTests names the shortest of the framework's tests that run a survivor.
func (p *printer) reachingTests(mutant *report.Mutant) string {
	return safe(p.report.ListTests(mutant.ReachingTests, mostBesideFault, mutant.MoreReachingTests))
}

// testsField has a line for each test up to the most, and counts the others and as many more.
func (p *printer) testsField(label string, tests []int, most, more int) {
	shown := p.limit(len(tests), most)
	for _, test := range tests[:shown] {
		p.field(label, safe(p.report.TestTitle(test)))
		label = ""
	}
	if more += len(tests) - shown; more > 0 {
		p.field(label, p.style.Faint("... and "+terminal.Count(more, "longer test")))
	}
}
