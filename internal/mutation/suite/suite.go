// Package suite is a campaign from end to end: golden runs, the choice of code, its mutants, their
// verdicts and the report. Code that several programs link is one set of mutants.
package suite

import (
	"context"
	"errors"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/report"
	"goldrun/internal/program"
)

// Suite is tests, and what is to be mutated under them.
type Suite struct {
	Tests   []*campaign.Test
	Options campaign.Options

	// Goldens is set by Record, and the rest by Choose.
	Goldens []*campaign.Golden
	Targets []campaign.Target

	programs  []*program.Object
	functions []function
	// copies has, for a place in a function or an edit of the report, the same place in other objects.
	copies  map[campaign.Place][]campaign.Place
	leftOut []report.LeftOut
	notes   []string
	removed []mutation.Source
}

// Work returns what there is to run, for the caller to add to.
func (s *Suite) Work() campaign.Work {
	work := campaign.Work{Goldens: s.Goldens, Targets: s.Targets}
	for _, function := range s.functions {
		for _, address := range function.instructions {
			place := campaign.Place{Object: function.Object.Origin(), Address: address}
			work.Code = append(append(work.Code, place), s.copies[place]...)
		}
	}
	return work
}

// Run judges the work's mutants.
func (s *Suite) Run(ctx context.Context, work campaign.Work) ([]campaign.Result, error) {
	options := s.Options
	// Each test set's curve needs all of its kills, not only those that earlier sets left to it.
	options.EveryTest = slices.ContainsFunc(s.Goldens, func(g *campaign.Golden) bool { return g.Cases > 0 })
	return campaign.Run(ctx, work, options)
}

// Report puts the results together. input brings the version and the options.
func (s *Suite) Report(results []campaign.Result, input report.Input) (*report.Report, error) {
	if len(results) != len(s.Targets) {
		return nil, errors.New("suite: the results are not those of these mutants")
	}
	input.Objects, input.LeftOut, input.Notes, input.Removed = s.programs, s.leftOut, s.notes, s.removed
	for _, function := range s.functions {
		input.Functions = append(input.Functions, *function.code)
	}
	for _, golden := range s.Goldens {
		test := golden.Test
		input.Tests = append(input.Tests, report.Test{
			Name: test.Name, Program: test.Program.Path, Args: test.Args, KillOn: string(golden.KillOn),
			Framework: golden.Framework, Instructions: golden.Instructions, Cases: golden.Cases,
		})
	}
	input.Mutants = make([]*mutation.Mutant, len(s.Targets))
	for i, target := range s.Targets {
		input.Mutants[i] = target[0]
	}
	input.Verdict = func(mutant int) mutation.Verdict { return results[mutant].Verdict }
	input.Copies = func(mutant int) []*mutation.Mutant { return s.Targets[mutant] }
	input.Kills = func(mutant int) (kills []report.Kill) {
		for _, kill := range results[mutant].Kills {
			kills = append(kills, report.Kill(kill))
		}
		return kills
	}
	input.Reached = s.reached
	r, err := report.Build(input)
	if err == nil {
		s.nameTests(r, results)
	}
	return r, err
}

func (s *Suite) reached(test int, object *program.Object, address ir.Address) (firstCase int, reached bool) {
	place := campaign.Place{Object: object.Origin(), Address: address}
	firstCase, reached = s.Goldens[test].Reached(place)
	for _, other := range s.copies[place] {
		if otherCase, ok := s.Goldens[test].Reached(other); ok && (!reached || otherCase < firstCase) {
			firstCase, reached = otherCase, true
		}
	}
	return firstCase, reached
}
