package report

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"strings"

	"goldrun/internal/mutation"
)

// The scores from which a function is shown as good and as fair. They fail nothing.
const (
	GoodScore = 80
	FairScore = 60
)

// What every format says about code that was left out.
const (
	GuessNote  = "Without DWARF this is a guess from names; build with -g to make it certain."
	ChoiceNote = "Choose with --function, --source or --object, add with --include, and narrow with --exclude."
)

// Percent spells a metric. It rounds down, so that only a whole is 100.0%.
func Percent(value float64) string { return fmt.Sprintf("%.1f%%", math.Floor(value*10+1e-9)/10) }

// StatusText returns a status as a sentence would have it.
func StatusText(status mutation.Status) string {
	if status == mutation.Timeout {
		return "timed out"
	}
	return strings.ReplaceAll(string(status), "_", " ")
}

// Outcome says what became of a mutant and, if it is undetected, what would detect it.
func (m *Mutant) Outcome() string {
	if caveat := m.Caveat(); caveat != "" {
		return m.verdictText() + " (" + caveat + ")"
	}
	return m.verdictText()
}

// Caveat says which guesses the verdict may rest on.
func (m *Mutant) Caveat() string {
	const mostNamed = 3
	if len(m.Learnt) == 0 {
		return ""
	}
	names := strings.Join(m.Learnt[:min(len(m.Learnt), mostNamed)], ", ")
	if len(m.Learnt) > mostNamed {
		names += " and more"
	}
	return "its code reads a learnt value of " + names
}

func (m *Mutant) verdictText() string {
	switch m.Status {
	case mutation.Survived:
		return "survived" + afterColon(m.Advice())
	case mutation.NotCovered:
		return "not covered: no test reaches it"
	case mutation.Ignored:
		return "ignored" + afterColon(m.Waiver)
	case mutation.Equivalent, mutation.Error:
		return string(m.Status) + afterColon(m.Detail)
	}
	text := StatusText(m.Status)
	switch m.Reason {
	case mutation.ByOutput:
		text += " by its output"
	case mutation.ByExit:
		text += " by its exit status"
	case mutation.ByCrash:
		text += " by a crash"
	case mutation.ByTest:
		text += " by " + cmp.Or(m.FailedTest, "a failing test")
	}
	if m.Test != "" {
		text += " in " + m.Test
	}
	if m.Case > 0 {
		text += fmt.Sprintf(", case %d", m.Case)
	}
	return text + afterColon(m.Detail)
}

// Advice says what a survivor calls for, if the campaign could tell.
func (m *Mutant) Advice() string {
	switch m.Survival {
	case mutation.NeverInfected:
		return "changed nothing that a test could see, needs a new input"
	case mutation.Unnoticed:
		return "changed state unnoticed, needs a new assertion"
	}
	return ""
}

func afterColon(text string) string {
	if text == "" {
		return ""
	}
	return ": " + text
}

// Change returns "before -> after" for each of Changes.
func (m *Mutant) Change() string {
	var changes []string
	for _, edit := range m.Changes() {
		changes = append(changes, edit.BeforeText+" -> "+edit.AfterText)
	}
	return strings.Join(changes, " | ")
}

// Mutators returns "CLASS mutator" for each edit that is shown.
func (m *Mutant) Mutators() string {
	mutators := make([]string, len(m.Shown()))
	for i, edit := range m.Shown() {
		mutators[i] = string(edit.Class) + " " + edit.Mutator
	}
	return strings.Join(mutators, ", ")
}

// Offset returns an address of a mutant's function as "check_bounds+0x24".
func (r *Report) Offset(m *Mutant, address Address) string {
	function := &r.Functions[m.FunctionIndex]
	if address < function.Address {
		return address.String()
	}
	return function.Name + "+" + (address - function.Address).String()
}

// Place returns a mutant's file and line, or without them its function and offset.
func (r *Report) Place(m *Mutant, view View) string {
	if m.Source.Line <= 0 {
		return r.Offset(m, m.Edits[0].Address)
	}
	return fmt.Sprintf("%s:%d", view.Path(m.Source.File), m.Source.Line)
}

// Rule says how a test's runs were judged.
func (t *Test) Rule() string {
	switch {
	case t.KillOn != "tests":
		return "output and exit status"
	case t.Framework != "":
		return "the verdict of " + t.Framework
	}
	return "the tests' verdict"
}

// Rules says how the campaign's runs were judged, naming tests only where they differ.
func (r *Report) Rules() string {
	var rules []string
	tests := map[string][]string{}
	for i := range r.Tests {
		rule := r.Tests[i].Rule()
		if tests[rule] == nil {
			rules = append(rules, rule)
		}
		tests[rule] = append(tests[rule], r.Tests[i].Name)
	}
	if len(rules) == 1 {
		return rules[0]
	}
	for i, rule := range rules {
		which := strings.Join(tests[rule], ", ")
		if len(tests[rule]) > 3 {
			which = fmt.Sprintf("%d tests", len(tests[rule]))
		}
		rules[i] += " (" + which + ")"
	}
	return strings.Join(rules, " and by ")
}

// Holder names the function that the mutant is in, as its source and as its code have it.
func (m *Mutant) Holder() string {
	if m.Inlined == "" {
		return m.Function
	}
	return m.Inlined + ", inlined in " + m.Function
}

// Qualifiers returns, for each function, what tells it from others of its name: its place in the source,
// or else its object, or else its address. That is empty for a name that is used once.
func (r *Report) Qualifiers() []string {
	qualifiers, namesakes := make([]string, len(r.Functions)), map[string][]int{}
	for i := range r.Functions {
		namesakes[r.Functions[i].Name] = append(namesakes[r.Functions[i].Name], i)
	}
	for _, indexes := range namesakes {
		for _, qualify := range []func(*Function) string{
			func(*Function) string { return "" },
			func(f *Function) string { return fmt.Sprintf("%s:%d", path.Base(f.Source.File), f.Source.Line) },
			func(f *Function) string { return f.Object },
			func(f *Function) string { return fmt.Sprintf("%#x", uint32(f.Address)) },
		} {
			distinct := map[string]bool{}
			for _, i := range indexes {
				qualifiers[i] = qualify(&r.Functions[i])
				distinct[qualifiers[i]] = true
			}
			if len(distinct) == len(indexes) && !distinct[".:0"] {
				break
			}
		}
	}
	return qualifiers
}
