package solve

import (
	"cmp"
	"slices"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/solve/emit"
	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/mutation/solve/search"
	"goldrun/internal/terminal"
)

// lacking is an assertion that an existing test could have, and the calls that lead to it.
type lacking struct {
	Solution *report.Solution `json:"solution"`
	Calls    script.Script    `json:"calls"`
}

// record takes down the calls of the existing tests, and looks for the assertions that they lack.
func (s *solver) record() error {
	progress := terminal.NewProgress(s.Notes, "assertions", len(s.hosts))
	defer progress.Done()
	for _, h := range s.hosts {
		var err error
		h.recordings, err = onWorkers(h, stage{count: len(h.tests)}, func(w *search.Worker, i int) (recording *lab.Recording) {
			recording, w.Err = w.Bench().Record(s.ctx, h.tests[i].Boot)
			return recording
		})
		if err != nil {
			return err
		}
		for i, recording := range h.recordings {
			h.recordings[i] = cmp.Or(recording, &lab.Recording{})
		}
		if err := h.findAssertions(); err != nil {
			return err
		}
		if progress.Add(1); len(s.hosts) > 1 {
			h.dismiss()
		}
	}
	return nil
}

func (h *host) findAssertions() error {
	cases := slices.DeleteFunc(slices.Clone(h.solver.cases), func(c *solving) bool {
		return !c.isOpen() || c.assertion != nil || c.Survival != mutation.Unnoticed || !h.Holds(c.index)
	})
	found, err := onWorkers(h, stage{name: "assertion", count: len(cases), about: cases}, func(w *search.Worker, i int) (found lacking) {
		for t, test := range h.tests {
			reaches := slices.ContainsFunc(cases[i].ReachedBy, func(reach report.Reach) bool { return reach.Test == test.Index })
			if !reaches || found.Solution != nil {
				continue
			}
			w.Take(cases[i].index)
			if assertion, ok := w.Asserts(h.recordings[t].Script, h.scaled(workOfAssertion)); ok {
				found = lacking{h.describe(test, h.recordings[t].Origins[assertion.Origin], assertion), assertion.Script}
			}
		}
		return found
	})
	for i, c := range cases {
		c.assertion, c.leads = found[i].Solution, append(c.leads, found[i].Calls)
	}
	return err
}

func (h *host) describe(test Test, origin lab.Origin, assertion search.Assertion) *report.Solution {
	claim := emit.Claim{Step: assertion.Step, Check: assertion.Check}
	call, what := emit.Difference(&emit.Test{Surface: h.Surface, Script: assertion.Script}, claim, assertion.Instead, true)
	solution := &report.Solution{Kind: report.ByAssertion, Test: cmp.Or(origin.Caller, test.Name), Text: "after " + call + ", " + what}
	if origin.At.Line > 0 {
		solution.At = &mutation.Source{File: report.Remap(origin.At.File, h.Rules), Line: origin.At.Line}
	}
	return solution
}
