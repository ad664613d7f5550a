package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"goldrun/internal/mutation"
)

// Solution is what 'goldrun solve' has found for a mutant that stays undetected.
type Solution struct {
	Kind SolutionKind `json:"kind"`
	// Text says, for an assertion or an input, after which call what differs.
	Text string `json:"text,omitempty"`
	// Test and At are the existing test that lacks the assertion, and its call.
	Test string           `json:"test,omitempty"`
	At   *mutation.Source `json:"at,omitempty"`

	// NewTest is the generated test that kills the mutant, in File, which is relative to the campaign's folder.
	NewTest string `json:"new_test,omitempty"`
	File    string `json:"file,omitempty"`
	// Code is as much of it as that takes, and Calls the same for a later run of solve.
	Code  string          `json:"code,omitempty"`
	Calls json.RawMessage `json:"calls,omitempty"`

	// Reason says why it is unknown. Cause is a word for how far the search came, and Obstacle for what kept a proof away.
	Reason   string `json:"reason,omitempty"`
	Cause    string `json:"cause,omitempty"`
	Obstacle string `json:"obstacle,omitempty"`
}

// SolutionKind says what would detect a mutant.
type SolutionKind string

// The kinds, as report.json spells them.
const (
	ByAssertion SolutionKind = "assertion"
	ByInput     SolutionKind = "input"
	Unsettled   SolutionKind = "unknown"
)

// Solved is set in a report that 'goldrun solve' has been through.
type Solved struct {
	// Files hold the new tests. They are relative to the campaign's folder.
	Files []string `json:"files"`
	Tests int      `json:"tests"`

	// Recount sets the rest. Score is what the new tests and assertions would make it.
	Assertions int     `json:"assertions"`
	Inputs     int     `json:"inputs"`
	Proofs     int     `json:"proofs"`
	Unknown    int     `json:"unknown"`
	Score      float64 `json:"score"`
}

// NewTestsCaveat is said once, wherever new tests are shown.
const NewTestsCaveat = "The new tests record what the code does, not what it should do: check each expected value before you keep it."

func (r *Report) recountSolved() {
	if r.Solved == nil {
		return
	}
	s := &Solved{Files: r.Solved.Files, Tests: r.Solved.Tests}
	for i := range r.Mutants {
		switch mutant := &r.Mutants[i]; {
		case mutant.ProvedFrom != "":
			s.Proofs++
		case mutant.Solution == nil || !mutant.Undetected():
		case mutant.Solution.Kind == ByAssertion:
			s.Assertions++
		case mutant.Solution.Kind == ByInput:
			s.Inputs++
		default:
			s.Unknown++
		}
	}
	s.Score, r.Solved = percent(r.Summary.Detected()+s.Assertions+s.Inputs, r.Summary.Scored()), s
}

// Unsolve takes a proof back, so that the mutant can be solved again.
func (m *Mutant) Unsolve() {
	if m.ProvedFrom != "" {
		m.Status, m.Detail, m.ProvedFrom = m.ProvedFrom, "", ""
	}
	m.Solution = nil
}

// Remedy says in a sentence what solving has found, or is "".
func (m *Mutant) Remedy(view View) string {
	switch s := m.Solution; {
	case s == nil || !m.Undetected():
		return ""
	case s.Kind == ByAssertion && s.At != nil:
		return fmt.Sprintf("needs an assertion in %s, at %s:%d: %s", s.Test, view.Path(s.At.File), s.At.Line, s.Text)
	case s.Kind == ByAssertion:
		return fmt.Sprintf("needs an assertion in %s: %s", s.Test, s.Text)
	case s.Kind == ByInput:
		return fmt.Sprintf("killed by the new %s: %s", s.NewTest, s.Text)
	default:
		return "not settled: " + s.Reason
	}
}

// ReasonCount is how many mutants stay unsettled for one reason.
type ReasonCount struct {
	Reason string
	Count  int
}

// Reasons returns those of the unsettled mutants, the most common first.
func (r *Report) Reasons() (reasons []ReasonCount) {
	counts := map[string]int{}
	for i := range r.Mutants {
		if s := r.Mutants[i].Solution; s != nil && s.Kind == Unsettled && r.Mutants[i].Undetected() {
			counts[s.Reason]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		reasons = append(reasons, ReasonCount{reason, counts[reason]})
	}
	slices.SortStableFunc(reasons, func(a, b ReasonCount) int { return cmp.Compare(b.Count, a.Count) })
	return reasons
}
