package spec

import (
	"fmt"
	"os/exec"
	"strings"

	"goldrun/internal/mutation/solve/emit"
	"goldrun/internal/option"
)

// Solving says how undetected mutants are settled. None of it changes a verdict of the campaign.
type Solving struct {
	// Emit is "" for the campaign's own form.
	Emit   string
	Effort int
	Solver string
}

const mostEffort = 1000

// NewSolving returns the defaults.
func NewSolving() Solving { return Solving{Effort: 1, Solver: "builtin"} }

// Options names the fields.
func (s *Solving) Options() option.List {
	return option.List{
		{Name: "emit", Field: &s.Emit, Traits: option.Transient, Usage: "write the new tests in this `FORM`: c, unity, gtest, cpputest, cmocka or vectors (default: the campaign's own, or else c)"},
		{Name: "effort", Field: &s.Effort, Traits: option.Transient, Usage: "search and prove `N` times as hard"},
		{Name: "solver", Field: &s.Solver, Traits: option.Transient, Usage: "prove with this `SOLVER`: builtin, or cadical if that is installed"},
	}
}

// Check finds what is unknown or out of range.
func (s *Solving) Check() error {
	if s.Effort < 1 || s.Effort > mostEffort {
		return fmt.Errorf("--effort %d is out of range; give 1 to %d", s.Effort, mostEffort)
	}
	if _, err := s.CaDiCaL(); err != nil || s.Emit == "" {
		return err
	}
	_, err := emit.FindForm(s.Emit)
	return err
}

// CaDiCaL returns the path of that solver, or "" if it is not asked for.
func (s *Solving) CaDiCaL() (string, error) {
	switch strings.ToLower(s.Solver) {
	case "builtin":
		return "", nil
	case "cadical":
		path, err := exec.LookPath("cadical")
		if err != nil {
			return "", fmt.Errorf("--solver cadical: %w; install it, or use --solver builtin", err)
		}
		return path, nil
	}
	return "", fmt.Errorf("--solver %q is unknown; use builtin or cadical", s.Solver)
}
