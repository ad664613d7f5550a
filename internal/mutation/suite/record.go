package suite

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/scope"
)

// Memory allows only the first tests to keep their machines for the mutants, and fewer their checkpoints.
const keptMachines, keptTimelines = 16, 2

// Record makes the golden runs. Of several that fail, it reports the first.
func (s *Suite) Record(ctx context.Context) (err error) {
	s.Goldens, err = s.record(func(_ int, test *campaign.Test) (*campaign.Golden, error) { return campaign.Record(ctx, test) })
	return err
}

func (s *Suite) record(one func(index int, test *campaign.Test) (*campaign.Golden, error)) ([]*campaign.Golden, error) {
	goldens, failures := make([]*campaign.Golden, len(s.Tests)), make([]error, len(s.Tests))
	var group errgroup.Group
	group.SetLimit(max(s.Options.Jobs, 1))
	for i, test := range s.Tests {
		group.Go(func() error {
			defer campaign.CatchBug(&failures[i])
			goldens[i], failures[i] = one(i, test)
			return nil
		})
	}
	_ = group.Wait()
	if err := cmp.Or(failures...); err != nil {
		closeAll(goldens)
		return nil, err
	}
	return goldens, nil
}

func (s *Suite) recordAhead(ctx context.Context, awaitWork func() *campaign.Work) ([]*campaign.Golden, error) {
	return s.record(func(index int, test *campaign.Test) (*campaign.Golden, error) {
		switch {
		case index < keptTimelines:
			return campaign.RecordAhead(ctx, test, awaitWork)
		case index < keptMachines:
			return campaign.RecordAhead(ctx, test, nil)
		}
		return campaign.Record(ctx, test)
	})
}

// Explore is Record where Choose would see less without it: for stripped or packed code, shared libraries
// and functions that are called directly.
func (s *Suite) Explore(ctx context.Context) error {
	if s.hasHiddenCode() {
		return s.Record(ctx)
	}
	return nil
}

func (s *Suite) hasHiddenCode() bool {
	return slices.ContainsFunc(s.Tests, func(test *campaign.Test) bool {
		return test.Program.Stripped() || test.Program.PackedCode() != nil || test.Program.Interpreter != "" || test.Called != nil
	})
}

// Prepare is Record and then Choose, or both at once where the choice owes nothing to the runs. The caller must call Close.
func (s *Suite) Prepare(ctx context.Context, choice Choice) (err error) {
	if s.hasHiddenCode() || len(choice.Scope.Objects) > 0 {
		if s.Goldens, err = s.recordAhead(ctx, nil); err != nil {
			return err
		}
		return s.Choose(choice)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chosen, recorded := make(chan bool, 1), make(chan error, 1)
	awaitWork := sync.OnceValue(func() *campaign.Work {
		if <-chosen {
			return new(s.Work())
		}
		return nil
	})
	var goldens []*campaign.Golden
	go func() {
		var err error
		goldens, err = s.recordAhead(ctx, awaitWork)
		recorded <- err
	}()
	err = s.Choose(choice)
	isBadChoice := err != nil && !errors.Is(err, scope.ErrNothingToMutate)
	if chosen <- err == nil; isBadChoice { // a bad flag need not wait for a long run
		cancel()
	}
	failure := <-recorded
	if s.Goldens = goldens; isBadChoice {
		return err
	}
	return cmp.Or(failure, err)
}

// Close frees the machines that Prepare has kept, and Run has not used.
func (s *Suite) Close() { closeAll(s.Goldens) }

// Forget is Close for a suite that has served, and also lets go of its mutants.
func (s *Suite) Forget() {
	s.Close()
	*s = Suite{}
}

func closeAll(goldens []*campaign.Golden) {
	for _, golden := range goldens {
		if golden != nil {
			golden.Close()
		}
	}
}
