package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/terminal"
)

// A cut list shows many places with a few survivors each: one new test often kills a whole line's.
const (
	mostSurvivors = 24
	mostPerSite   = 3
	mostCopies    = 4
)

// with selects a status. Against a baseline, a cut list has only what is new.
func (p *printer) with(status mutation.Status) func(*report.Mutant) bool {
	return func(m *report.Mutant) bool { return m.Status == status && (m.New || !p.onlyNew()) }
}

func (p *printer) onlyNew() bool { return p.report.Baseline != nil && !p.options.All }

func (p *printer) listHeading(title string, count int) {
	if p.onlyNew() {
		title += ", new since the baseline"
	}
	p.heading(fmt.Sprintf("%s (%s)", title, terminal.Number(count)))
}

func countIn(groups []report.Copies, wanted func(*report.Mutant) bool) (count int) {
	for _, copies := range groups {
		for _, mutant := range copies {
			if wanted(mutant) {
				count++
			}
		}
	}
	return count
}

func (p *printer) survivors() {
	wanted := p.with(mutation.Survived)
	sites := p.report.Sites(wanted)
	left, groups := 0, 0
	for _, site := range sites {
		left += countIn(site.Groups, wanted)
		groups += len(site.Groups)
	}
	if left == 0 {
		return
	}
	p.listHeading("Survivors", left)
	room := p.limit(groups, mostSurvivors)
	perSite := mostPerSite
	if room == groups {
		perSite = groups
	}
	for _, site := range sites {
		if room <= 0 {
			break
		}
		p.site(site.First)
		shown := p.limit(len(site.Groups), perSite)
		for _, copies := range site.Groups[:shown] {
			p.survivor(copies.First(wanted), copies)
		}
		if rest := countIn(site.Groups[shown:], wanted); rest > 0 {
			p.line("    %s", p.style.Faint("... and "+terminal.Number(rest)+" more here"))
		}
		room -= shown
		left -= countIn(site.Groups, wanted)
	}
	p.more("\n", left, "survivor")
}

func (p *printer) site(mutant *report.Mutant) {
	place := p.style.Accent(safe(p.report.Place(mutant, p.options.View)))
	if mutant.Source.Line > 0 {
		place += " in " + terminal.Shorten(safe(mutant.Holder()), longestSourceLine)
	}
	p.line("\n%s", place)
	if text := p.sourceLine(mutant.Source); text != "" {
		p.line("  %s %s", p.style.Faint("|"), text)
	}
}

func (p *printer) survivor(mutant *report.Mutant, copies report.Copies) {
	title := safe(mutant.Sentence)
	if mutant.Name != "" {
		title = safe(mutant.Name) + ": " + title
	}
	if mutant.New && !p.onlyNew() {
		title += " " + p.style.Bad("(new)")
	}
	p.line("    %s  %s", p.style.Bad(safe(mutant.ID)), title)
	indent := strings.Repeat(" ", len(mutant.ID)+6)
	if _, changed, ok := mutant.ChangedLine(p.lineOf); ok {
		p.line("%s%s %s", indent, p.style.Faint("+"), compact(changed))
	}
	for _, edit := range mutant.Changes() {
		p.line("%s%s  %s  %s", indent, safe(edit.BeforeText), p.style.Faint("->"), safe(edit.AfterText))
	}
	if len(mutant.Joined) > 1 {
		p.line("%s%s", indent, p.style.Faint("and likewise in "+terminal.Count(len(mutant.Joined)-1, "other place")))
	}
	advice := mutant.Advice()
	if mutant.Solution != nil {
		advice = ""
	}
	p.solution(indent, mutant)
	for _, remark := range []string{advice, mutant.Caveat()} {
		if remark != "" {
			p.line("%s%s", indent, p.style.Faint(safe(remark)))
		}
	}
	if tests := p.reachingTests(mutant); tests != "" {
		p.line("%s%s", indent, p.style.Faint("reached by "+tests))
	}
	shown := p.limit(len(copies), mostCopies)
	for _, other := range copies[:shown] {
		if other != mutant {
			p.line("%scopy %s at %s: %s", indent, safe(other.ID), name(p.report.Offset(other, other.Edits[0].Address)),
				p.coloured(other.Status, report.StatusText(other.Status)))
		}
	}
	if shown < len(copies) {
		p.line("%s%s", indent, p.style.Faint(fmt.Sprintf("... %d copies in all, of which %d survived",
			len(copies), countIn([]report.Copies{copies}, p.with(mutation.Survived)))))
	}
}

// uncovered has a line for each function: a test that reaches the code comes before any detail.
func (p *printer) uncovered() {
	wanted := p.with(mutation.NotCovered)
	byFunction, total := map[int][]*report.Mutant{}, 0
	for i := range p.report.Mutants {
		if mutant := &p.report.Mutants[i]; wanted(mutant) {
			byFunction[mutant.FunctionIndex] = append(byFunction[mutant.FunctionIndex], mutant)
			total++
		}
	}
	if total == 0 {
		return
	}
	p.listHeading("Not reached by any test", total)
	room := p.limit(len(byFunction), mostOthers)
	rest := len(byFunction) - room
	for _, index := range p.report.WeakestFirst() {
		if mutants := byFunction[index]; len(mutants) > 0 && room > 0 {
			p.line("  %s: %s at %s", name(p.report.Functions[index].Name), terminal.Count(len(mutants), "mutant"), p.places(mutants))
			room--
		}
	}
	p.more("  ", rest, "function")
}

// places lists the mutants' lines as "fuel.c:12, 13, 40", or else their span of addresses.
func (p *printer) places(mutants []*report.Mutant) string {
	var places []string
	seen, file := map[mutation.Source]bool{}, ""
	for _, mutant := range slices.SortedStableFunc(slices.Values(mutants), func(a, b *report.Mutant) int {
		return cmp.Or(cmp.Compare(a.Source.File, b.Source.File), cmp.Compare(a.Source.Line, b.Source.Line))
	}) {
		line := mutation.Source{File: mutant.Source.File, Line: mutant.Source.Line}
		switch {
		case line.Line <= 0 || seen[line]:
		case line.File == file:
			places = append(places, fmt.Sprint(line.Line))
		default:
			places, file = append(places, safe(p.report.Place(mutant, p.options.View))), line.File
		}
		seen[line] = true
	}
	if len(places) == 0 {
		first, last := mutants[0].Edits[0].Address, mutants[len(mutants)-1].Edits[0].Address
		if first == last {
			return first.String()
		}
		return first.String() + " to " + last.String()
	}
	if shown := p.limit(len(places), mostOthers); shown < len(places) {
		places = append(places[:shown], "...")
	}
	return strings.Join(places, ", ")
}

func (p *printer) undecided() {
	var mutants []*report.Mutant
	for i := range p.report.Mutants {
		if mutant := &p.report.Mutants[i]; mutant.Status == mutation.Error {
			mutants = append(mutants, mutant)
		}
	}
	if len(mutants) == 0 {
		return
	}
	p.heading(fmt.Sprintf("Undecided, and counted as undetected (%s)", terminal.Number(len(mutants))))
	shown := p.limit(len(mutants), mostOthers)
	for _, mutant := range mutants[:shown] {
		p.line("  %s  %s: %s", safe(mutant.ID), safe(p.report.Place(mutant, p.options.View)), safe(mutant.Detail))
	}
	p.more("  ", len(mutants)-shown, "mutant")
}

// caughtByPlugins lists the kills that a script looks for, as a search for fault attacks does.
func (p *printer) caughtByPlugins() {
	const mostCaught = 20
	var mutants []*report.Mutant
	for i := range p.report.Mutants {
		if mutant := &p.report.Mutants[i]; mutant.ByPlugin {
			mutants = append(mutants, mutant)
		}
	}
	if len(mutants) == 0 {
		return
	}
	p.heading(fmt.Sprintf("Failed by a plug-in (%s)", terminal.Number(len(mutants))))
	shown := p.limit(len(mutants), mostCaught)
	for _, mutant := range mutants[:shown] {
		p.line("  %s  %s: %s", safe(mutant.ID), safe(p.report.Place(mutant, p.options.View)), safe(mutant.Sentence))
		p.line("  %*s  %s", len(mutant.ID), "", p.style.Faint(safe(mutant.Detail)))
	}
	p.more("  ", len(mutants)-shown, "mutant")
}
