// Package campaign runs mutants against tests and gives each its verdict.
//
// For each test there is a golden run, which records output and where execution went. That pass or a
// second takes checkpoints, and notes which code runs between them. A mutant starts at the
// checkpoint before it can first matter, and stops at the first deviation that the test can see.
//
// The verdict is always that of running the mutant from the start, test by test in declared order.
// Short cuts and the number of workers change only the time.
package campaign

import (
	"context"
	"fmt"
	"math"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
	"goldrun/internal/program"
)

// Test is a program and one way to run it.
type Test struct {
	Name    string
	Program *program.Object
	Args    []string
	// Boot makes a machine at the start of the test. Every call must give the same.
	Boot func() (machine.Machine, error)
	// ExpectExit is the status that the golden run must end with; nil accepts any.
	ExpectExit *uint32
	// CaseMarker names the function whose every call begins a test case.
	CaseMarker string
	// Called holds the addresses of the functions that stand in for main, if any do.
	Called  []ir.Address
	Rules   Rules
	Secrets Secrets
	// Scripted means that plug-ins take part in the run. They may notice a change that the program
	// cannot, so a mutant is run wherever it is reached.
	Scripted bool
	// MaxInstructions bounds the golden run.
	MaxInstructions uint64
}

// Options shape a campaign.
type Options struct {
	// A mutant may take TimeoutFactor times the golden run's instructions, and a million more.
	TimeoutFactor float64
	Jobs          int
	// NoPrune runs every covered mutant from the start of each test to its end or first deviation.
	NoPrune bool
	// EveryTest goes on to later tests after one has detected a mutant, to compare test sets.
	EveryTest bool
	// AllKills does that too, and finds each of a program's own tests that detects it.
	AllKills bool
}

// Budget returns the instructions that a mutant may take under a golden run of the given length.
func (o *Options) Budget(golden uint64) uint64 {
	return uint64(min(o.TimeoutFactor*float64(golden), math.MaxInt64/2)) + 1_000_000
}

// Place is an instruction or datum in an object as the machine loads it: see program.Object.Origin.
type Place struct {
	Object  *program.Object
	Address ir.Address
}

// PlaceOf returns where an edit applies.
func PlaceOf(edit *mutation.Edit) Place { return Place{edit.Object.Origin(), edit.Address} }

// Target is one mutant: every copy of a fault, in whichever function and object.
type Target []*mutation.Mutant

// Edits returns those of every copy. Each takes effect only where its object is loaded.
func (t Target) Edits() (edits []mutation.Edit) {
	for _, mutant := range t {
		edits = append(edits, mutant.Edits...)
	}
	return edits
}

// Result is what became of a target.
type Result struct {
	mutation.Verdict
	// Kills lists the tests that detect it: the first, or with Options.EveryTest all.
	Kills []Kill `json:"kills,omitempty"`
	// Killers has, with Options.AllKills, the indexes of those that detect it among the named tests of all golden runs.
	Killers []int `json:"killers,omitempty"`
}

// Kill is a test, by index, and the case in which it detects a mutant.
type Kill struct {
	Test int `json:"test"`
	Case int `json:"case,omitempty"`
}

// Work is what Run is to do.
type Work struct {
	Goldens []*Golden
	// Code is the instructions whose coverage is wanted.
	Code    []Place
	Targets []Target
	// Skip, if set, tells the targets that need no verdict.
	Skip func(target int) bool
	// Done hears of each final result, from one goroutine at a time. An error ends the campaign.
	Done func(target int, result *Result) error
}

// Run judges every target, and fills in the coverage of each Golden.
func Run(ctx context.Context, work Work, options Options) ([]Result, error) {
	tally := newTally(work, options.EveryTest || options.AllKills)
	for index, golden := range work.Goldens {
		if err := runTest(ctx, index, golden, tally, options); err != nil {
			return nil, fmt.Errorf("%s: %w", golden.Test.Name, err)
		}
	}
	return tally.finish()
}

// batchSize bounds the tripwires and schedules that exist at once.
const batchSize = 1 << 14

func runTest(ctx context.Context, test int, golden *Golden, tally *tally, options Options) error {
	crew := newCrew(golden, options)
	defer crew.close()
	if err := crew.survey(ctx, tally.work); err != nil {
		return err
	}

	judge := crew.judge
	if options.AllKills {
		judge = crew.judgeByEachTest
	}
	var batch []*trial
	for target := range tally.work.Targets {
		if tally.open(target) {
			if t := crew.timeline.newTrial(target, tally.work.Targets[target]); t != nil {
				t.advised = tally.isAdvised(target)
				batch = append(batch, t)
			}
		}
		if len(batch) == batchSize || target == len(tally.work.Targets)-1 {
			err := judge(ctx, batch, func(t *trial) error { return tally.add(t.target, test, t.verdict, t.killers) })
			if err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return nil
}
