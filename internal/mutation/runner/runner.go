// Package runner takes a mutation campaign from its spec to its published report: it plans the tests,
// keeps the journal, resumes, runs or merges shards, and finds a report's mutant again.
//
// From the moment that a run begins, the last result in its folder is out of sight.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"goldrun/internal/journal"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/peripherals"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/spec"
	"goldrun/internal/mutation/suite"
	"goldrun/internal/terminal"
)

// Process is what a run has of the program around it.
type Process struct {
	// Version is goldrun's. Verdicts of two versions are never mixed.
	Version string
	Stdin   io.Reader
	// Results takes the summary, and Notes the progress and what plug-ins print.
	Results, Notes io.Writer
}

// PrintScriptLine passes on what a plug-in prints, which may quote the guest.
func (p Process) PrintScriptLine(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(p.Notes, terminal.Printable(line))
	}
}

// Outcome is a published report.
type Outcome struct {
	Report *report.Report
	// Shortfall says how the report misses its minimum score or its baseline. A shard has none.
	Shortfall error
}

// ErrInterrupted ends a campaign that was cancelled among its mutants.
var ErrInterrupted = errors.New("interrupted; the verdicts so far are kept, so go on with --resume")

// run is a campaign under way.
type run struct {
	*spec.Campaign
	Process
	review *Review
	change *change
	choice suite.Choice
	tests  []*Test
	suite  *suite.Suite
}

// begin reads and checks the inputs, as far as that needs no run.
func begin(ctx context.Context, c *spec.Campaign, review *Review, process Process) (r *run, err error) {
	r = &run{Campaign: c, Process: process, review: review}
	if r.change, err = readChange(c.Diff, process.Stdin); err != nil {
		return nil, err
	}
	if r.choice, err = choiceOf(c, review, process.PrintScriptLine); err != nil {
		return nil, err
	}
	if r.tests, err = planTests(ctx, c.Tests, process.Stdin); err != nil {
		return nil, err
	}
	r.suite = newSuite(r.tests...)
	return r, nil
}

// Mutants returns those that Mutate would run, with every copy of each.
func Mutants(ctx context.Context, c *spec.Campaign, process Process) ([]campaign.Target, error) {
	review, err := ReadReview(c.Review)
	if err != nil {
		return nil, err
	}
	r, err := begin(ctx, c, review, process)
	if err != nil {
		return nil, err
	}
	if err := r.suite.Explore(ctx); err != nil {
		return nil, err
	}
	if err := r.suite.Choose(r.choice); err != nil {
		return nil, err
	}
	if err := r.change.narrow(r.suite, review.source); err != nil {
		return nil, err
	}
	return r.suite.Targets, nil
}

// Mutate runs a campaign, or one shard of it, and publishes the report.
func Mutate(ctx context.Context, c *spec.Campaign, process Process) (*Outcome, error) {
	out, err := journal.Take(c.Folder, journal.Mutate)
	defer out.Release()
	if err := cmp.Or(err, c.Check()); err != nil {
		return nil, err
	}
	publisher, err := newPublisher(c.Output, process.Results)
	if err != nil {
		return nil, err
	}
	r, err := begin(ctx, c, publisher.review, process)
	if err != nil {
		return nil, err
	}
	r.suite.Options = campaign.Options{TimeoutFactor: c.TimeoutFactor, Jobs: cmp.Or(c.Jobs, runtime.GOMAXPROCS(0)), NoPrune: c.NoPrune, AllKills: c.AllKills}
	defer r.suite.Close()
	if err := r.suite.Prepare(ctx, r.choice); err != nil {
		return nil, explainPeripherals(err, r.tests, out)
	}
	if err := r.change.narrow(r.suite, r.review.source); err != nil {
		return nil, err
	}
	if err := out.Create(); err != nil {
		return nil, err
	}

	result, err := r.conduct(ctx)
	if err != nil {
		return nil, err
	}
	if !c.Solve {
		r.suite.Forget() // a large campaign's mutants take as much memory as its report
	}
	if c.Shard.IsPart() {
		return publisher.publishShard(result, c.Shard, c.IsPartial())
	}
	if c.Solve {
		request := SolveRequest{Solving: c.Solving, Folder: c.Folder, Jobs: c.Jobs, Resume: c.Resume}
		publisher.settle = func() error { return r.solve(ctx, result, request) }
	}
	outcome, err := publisher.publish(result, c.IsPartial())
	if err == nil && c.Cluster == nil {
		err = journal.End(c.Folder, journal.Mutate, struct{}{})
	}
	return outcome, err
}

// conduct has the mutants judged, here or on a cluster.
func (r *run) conduct(ctx context.Context) (*report.Report, error) {
	header := journal.Header{Job: journal.Mutate, Shard: r.Shard, Facts: r.facts()}
	if r.Cluster != nil {
		shards, err := r.Cluster.Run(ctx, r.Folder, header)
		if err != nil {
			return nil, err
		}
		return mergeReports(shards)
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	results, err := r.judge(ctx, header)
	if err != nil {
		return nil, err
	}
	result, err := r.suite.Report(results, report.Input{Version: r.Version, Options: r.Store(here)})
	if err != nil {
		return nil, &campaign.Bug{Cause: err}
	}
	peripherals.Annotate(result, modelsOf(r.tests), deviceFiles(r.tests, r.Folder))
	return result, nil
}
