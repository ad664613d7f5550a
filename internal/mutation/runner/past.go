package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/report/console"
	"goldrun/internal/mutation/spec"
	"goldrun/internal/mutation/suite"
	"goldrun/internal/terminal"
)

// Past is a finished campaign, and one of its mutants.
type Past struct {
	Report *report.Report
	Mutant *report.Mutant
	// Folder is where the campaign ran, or "" if that is gone: it has then probably moved here, with the
	// report. It must be the current folder when a test runs again.
	Folder string
	asked  *spec.Campaign
}

// ReadPast finds a mutant, by its id or name, in the report of an output folder.
func ReadPast(from, id string) (*Past, error) {
	past, err := ReadCampaign(from)
	if err == nil {
		past.Mutant, err = past.Report.Find(id)
	}
	return past, err
}

// ReadCampaign is ReadPast with no mutant.
func ReadCampaign(from string) (*Past, error) {
	r, err := report.Read(from)
	if err != nil {
		return nil, err
	}
	past := &Past{Report: r}
	var stored spec.Stored
	if err := json.Unmarshal(r.Options, &stored); err != nil || len(stored.Tests) == 0 {
		return nil, fmt.Errorf("the report in %s does not say how its campaign was run; run 'goldrun mutate' again", from)
	}
	if past.asked, past.Folder, err = stored.Restore(); err != nil {
		return nil, fmt.Errorf("the report's options: %w", err)
	}
	if _, err := os.Stat(past.Folder); err != nil {
		past.Folder = ""
	}
	return past, nil
}

// telling returns the tests that reach the mutant, the one that detects it first.
func (p *Past) telling() (names []string) {
	if p.Mutant.Test != "" {
		names = append(names, p.Mutant.Test)
	}
	for _, reach := range p.Mutant.ReachedBy {
		if name := p.Report.Tests[reach.Test].Name; name != p.Mutant.Test {
			names = append(names, name)
		}
	}
	return names
}

// choice returns the campaign's own.
func (p *Past) choice(print func(line string)) (suite.Choice, error) {
	review, err := ReadReview(p.asked.Review)
	if err != nil {
		return suite.Choice{}, err
	}
	return choiceOf(p.asked, review, print)
}

// rebuild finds the mutant in what a test runs.
func (p *Past) rebuild(ctx context.Context, choice suite.Choice, test *Test) (*suite.Suite, campaign.Target, error) {
	s := newSuite(test)
	if err := s.Explore(ctx); err != nil {
		return nil, nil, err
	}
	target, err := s.Rebuild(choice, p.Report, p.Mutant)
	return s, target, err
}

// Investigate runs the mutant's tests again, until one shows a divergence.
func (p *Past) Investigate(ctx context.Context, process Process) ([]console.Fact, error) {
	switch {
	case p.Mutant.Survival == mutation.NeverInfected:
		return []console.Fact{{Label: "Diverges", Text: "never for good: with the inputs of these tests, its calls leave the same results and memory"}}, nil
	case len(p.telling()) == 0 || p.Mutant.Status == mutation.Equivalent:
		return nil, nil
	}
	if readsPipe(p.asked.Tests) {
		return nil, errors.New("the campaign read its input from a pipe; give --stdin a file")
	}
	choice, err := p.choice(process.PrintScriptLine)
	if err != nil {
		return nil, err
	}
	tests, err := planTests(ctx, p.asked.Tests, nil)
	if err != nil {
		return nil, err
	}
	p.freezeDevices(tests...)
	for _, name := range p.telling() {
		test := testNamed(tests, name)
		if test == nil {
			continue
		}
		s, _, err := p.rebuild(ctx, choice, test)
		if err == nil && s.Goldens == nil {
			err = s.Record(ctx)
		}
		if err != nil {
			return nil, err
		}
		if found, err := campaign.Diverge(ctx, s.Work(), 0); err != nil {
			return nil, err
		} else if found != nil {
			return describe(test, found), nil
		}
	}
	return nil, nil
}

func describe(test *Test, found *campaign.Divergence) []console.Fact {
	where := fmt.Sprintf("at %s, after %s of %s", found.Where, terminal.Count(int(found.Count), "instruction"), test.Name)
	if found.Case > 0 {
		where += fmt.Sprintf(", in case %d", found.Case)
	}
	facts := []console.Fact{{Label: "Diverges", Text: where}, {Label: "State", Text: found.What}}
	if test.calls != nil && found.Case > 0 {
		facts = append(facts, console.Fact{Label: "Input", Text: test.calls.Describe(found.Case)})
	}
	return facts
}
