package campaign

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// crew is the workers of one test, each in a seat with a machine.
type crew struct {
	golden   *Golden
	timeline *timeline
	options  Options
	machines []machine.Machine
	workers  []*worker
	work     Work
	// instant runs the same test on an instant CPU, if that has been tried and passes.
	instant      *crew
	triedInstant bool
	// staging is made when the first mutant's killers are sought.
	staging *staging
}

func newCrew(golden *Golden, options Options) *crew {
	size := max(options.Jobs, 1)
	return &crew{golden: golden, options: options, machines: make([]machine.Machine, size), workers: make([]*worker, size)}
}

// survey makes the timeline on the first machine, unless the golden run has. Meanwhile the others run the test too, which
// costs no time and leaves them with its code translated.
func (c *crew) survey(ctx context.Context, work Work) error {
	const mutantsPerSeat = 16 // below that, a further machine costs more than it saves
	var surveyed atomic.Bool
	s, line, err := c.golden.takeStand(work)
	if err != nil {
		return err
	}
	if c.work, c.machines[0], c.timeline = work, s.machine, line; line != nil {
		return nil
	}
	return c.parallel(ctx, min(len(c.machines), 1+len(work.Targets)/mutantsPerSeat), func(ctx context.Context, seat int) error {
		m, err := c.machine(seat)
		if err == nil && seat == 0 {
			defer surveyed.Store(true)
			c.timeline, err = survey(ctx, s, c.golden, work)
			return err
		}
		for err == nil && !surveyed.Load() && m.Engine().Count() < c.golden.Instructions {
			if m.Run(min(warmUpStop(m.Engine().Count()), c.golden.Instructions)).Final() {
				break
			}
		}
		return err
	})
}

// warmUpStop returns the count at which to look again whether the survey is waiting. Early code is new, and so slow.
func warmUpStop(count uint64) uint64 { return count + min(max(count/32, 1<<12), 1<<20) }

// Bug is a panic in a worker, carried to where it can be reported.
type Bug struct {
	Cause any
	Stack []byte
}

func (b *Bug) Error() string {
	return fmt.Sprintf("internal error, please report it: %v\n%s", b.Cause, b.Stack)
}

// CatchBug, deferred, turns a goroutine's panic into a Bug.
func CatchBug(err *error) {
	if cause := recover(); cause != nil {
		*err = &Bug{cause, debug.Stack()}
	}
}

// judge gives each trial its verdict.
func (c *crew) judge(ctx context.Context, trials []*trial, done func(*trial) error) error {
	err := c.sift(ctx, trials, func(t *trial) error {
		if t.doubtful {
			return nil
		}
		return done(t)
	})
	if err != nil {
		return err
	}
	return c.reconsider(ctx, slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !t.doubtful }), done)
}

// sift runs each trial as far as it must. Tripwires find the stretches of the golden run in which one needs
// running at all.
func (c *crew) sift(ctx context.Context, trials []*trial, done func(*trial) error) error {
	if err := c.tryBriefly(ctx, trials, done); err != nil {
		return err
	}
	rest := slices.DeleteFunc(slices.Clone(trials), (*trial).settled)
	wired := slices.DeleteFunc(slices.Clone(rest), func(t *trial) bool { return t.advised && t.verdict.Status != "" })
	if err := c.narrow(ctx, wired); err != nil {
		return err
	}

	// The longest first, so that no worker is left with one at the end. Short ones stay in the order of the
	// code, where each finds the blocks around it as the last has left them.
	if c.golden.Instructions > shortRun {
		slices.SortStableFunc(rest, func(a, b *trial) int { return b.schedule.count() - a.schedule.count() })
	}
	return c.each(ctx, len(rest), func(w *worker, i int) error {
		t := rest[i]
		if t.verdict.Status == "" {
			if err := w.try(ctx, t, unlimited); err != nil {
				return err
			}
		}
		if t.verdict.Status == mutation.Survived && !t.advised {
			survival, err := w.survivalOf(ctx, t)
			if err != nil {
				return err
			}
			t.verdict.Survival = survival
		}
		return done(t)
	})
}

// tryBriefly may spare a few mutants the pass with the tripwires, as most die at once. Of many, some are sure to need it.
func (c *crew) tryBriefly(ctx context.Context, trials []*trial, done func(*trial) error) error {
	const few = 8
	allowance := max(c.golden.Instructions/uint64(8*len(trials)+1), 100_000)
	if c.options.NoPrune {
		allowance = unlimited
	} else if c.golden.Instructions <= shortRun || len(trials) > few {
		return nil
	}
	return c.each(ctx, len(trials), func(w *worker, i int) error {
		if err := w.try(ctx, trials[i], allowance); err != nil || !trials[i].settled() {
			return err
		}
		return done(trials[i])
	})
}

// each shares count jobs among the workers.
func (c *crew) each(ctx context.Context, count int, job func(w *worker, index int) error) error {
	var next atomic.Int64
	return c.parallel(ctx, min(len(c.workers), count), func(ctx context.Context, seat int) error {
		m, err := c.machine(seat)
		if err == nil && c.workers[seat] == nil {
			c.workers[seat] = newWorker(m, c.timeline, c.options)
		}
		for ; err == nil; err = cmp.Or(err, ctx.Err()) {
			index := int(next.Add(1)) - 1
			if index >= count {
				break
			}
			err = job(c.workers[seat], index)
		}
		return err
	})
}

func (c *crew) parallel(ctx context.Context, seats int, task func(ctx context.Context, seat int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for seat := range seats {
		group.Go(func() (err error) {
			defer CatchBug(&err)
			return task(ctx, seat)
		})
	}
	return group.Wait()
}

func (c *crew) machine(seat int) (m machine.Machine, err error) {
	if c.machines[seat] == nil {
		c.machines[seat], err = c.golden.boot()
	}
	return c.machines[seat], err
}

func (c *crew) close() {
	if c.instant != nil {
		c.instant.close()
	}
	if c.timeline != nil {
		c.timeline.uses.close()
	}
	for _, m := range c.machines {
		if m != nil {
			m.Close()
		}
	}
}
