// Package solve settles the undetected mutants of a campaign. For each it finds a proof that no test can detect
// it, an assertion that an existing test lacks, or a new test; or it says why it could not.
//
// The work is a fixed order of stages, each a list of jobs. A job's result depends only on the stages before it,
// so the number of cores changes nothing, and a run is resumed by taking finished jobs from the journal.
package solve

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"goldrun/internal/machine"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/prove"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/solve/emit"
	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/mutation/solve/search"
)

// Work is what Run is to do.
type Work struct {
	Mutants  []Mutant
	Programs []Program
	Form     *emit.Form
	// Effort scales every limit.
	Effort int
	// CaDiCaL is the path of that solver, or "" for the built-in one.
	CaDiCaL string
	Jobs    int
	Journal *Journal
	// Rules say where the sources are now, and Notes takes the progress.
	Rules []report.PathRule
	Notes io.Writer
}

// Mutant is one of a report. Run sets its solution or its proof.
type Mutant struct {
	*report.Mutant
	// Changes are the edits of all its copies, in every object.
	Changes []mutation.Edit
	// Place is its file and line.
	Place string
	// IsKept says that it was solved before, and only its test is to be written again.
	IsKept bool
}

// Program is one of the campaign's, with its tests.
type Program struct {
	lab.Program
	Tests []Test
}

// Test is an existing one, whose calls may be recorded.
type Test struct {
	// Index is its place in the report.
	Index int
	Name  string
	Boot  func() (machine.Machine, error)
}

// File is new tests.
type File struct {
	// Name is relative to the campaign's folder.
	Name, Text string
	Tests      int
}

// solver is a run under way.
type solver struct {
	Work
	ctx   context.Context
	cases []*solving
	hosts []*host

	firstBug sync.Once
}

// solving is what is known of one mutant.
type solving struct {
	*Mutant
	index int
	// obstacle says why there is no proof.
	obstacle  prove.Reason
	proof     string
	assertion *report.Solution
	// cause is set where no search can be made, or where one has failed.
	cause string
	trail search.Trail
	// leads are scripts to start from, and kill is one that kills it on its host.
	leads    []script.Script
	kill     script.Script
	host     *host
	solution *report.Solution
}

func (c *solving) isOpen() bool { return c.proof == "" && c.kill == nil && !c.IsKept }

func (c *solving) awaitsProof() bool { return c.isOpen() && c.obstacle == "" && c.assertion == nil }

// Run returns the new tests.
func Run(ctx context.Context, work Work) ([]File, error) {
	s := &solver{Work: work, ctx: ctx}
	for i := range work.Mutants {
		s.cases = append(s.cases, &solving{Mutant: &work.Mutants[i], index: i})
	}
	defer func() {
		for _, h := range s.hosts {
			h.dismiss()
		}
	}()
	for _, stage := range []func() error{s.openHosts, s.record} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	var tests []*test
	var earlier []script.Script
	for _, h := range s.assignHosts() {
		if err := h.search(earlier); err != nil {
			return nil, err
		}
		written, err := h.assemble()
		if err != nil {
			return nil, err
		}
		tests, earlier = append(tests, written...), append(earlier, h.corpus.Scripts()...)
		h.dismiss()
	}
	if err := s.prove("last proofs", s.cases, false); err != nil {
		return nil, err
	}
	files, err := s.write(tests)
	if err != nil {
		return nil, err
	}
	for _, c := range s.cases {
		c.conclude()
	}
	return files, ctx.Err()
}

// openHosts starts each program. One that cannot be started for a script is no host.
func (s *solver) openHosts() error {
	var edits [][]mutation.Edit
	for _, c := range s.cases {
		if slices.ContainsFunc(c.Changes, func(edit mutation.Edit) bool { return edit.Once != 0 }) {
			c.cause = transient
		}
		if edits = append(edits, nil); c.cause == "" {
			edits[c.index] = c.Changes
		}
	}
	hosts := make([]*host, len(s.Programs))
	err := s.parallel(len(hosts), func(_, i int) error {
		program := s.Programs[i].Program
		program.Mutants, program.Rows = edits, s.Form == emit.Vectors
		subject, err := lab.NewSubject(s.ctx, program)
		if err == nil {
			hosts[i] = &host{solver: s, Subject: subject, number: i, tests: s.Programs[i].Tests, workers: make([]*search.Worker, s.Jobs)}
		} else if errors.Is(err, lab.ErrNoStart) {
			return nil
		}
		return err
	})
	s.hosts = slices.DeleteFunc(hosts, func(h *host) bool { return h == nil })
	return err
}

// assignHosts gives each mutant a program to be solved in. It takes first those that hold the most.
func (s *solver) assignHosts() (used []*host) {
	for {
		var best *host
		var most []*solving
		for _, h := range s.hosts {
			held := slices.DeleteFunc(slices.Clone(s.cases), func(c *solving) bool { return c.host != nil || !h.Holds(c.index) })
			if len(held) > len(most) {
				best, most = h, held
			}
		}
		if best == nil {
			return used
		}
		for _, c := range most {
			c.host = best
		}
		best.cases, used = most, append(used, best)
	}
}

// earlierCalls returns the script of a solution that is kept, or nil.
func (c *solving) earlierCalls() (calls script.Script) {
	if c.Solution == nil || json.Unmarshal(c.Solution.Calls, &calls) != nil || slices.Contains(calls, nil) {
		return nil
	}
	return calls
}
