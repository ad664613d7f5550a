package campaign

import (
	"sync"

	"goldrun/internal/mutation"
)

// tally joins each target's verdicts under the tests, which come in declared order.
type tally struct {
	work      Work
	everyTest bool
	mutex     sync.Mutex
	// results is nil where no test has had its say. In a large campaign most are, and the guests need the room.
	results []*Result
	final   []bool
	// namedBefore counts, for each test, the named tests of those before it.
	namedBefore []int
}

func newTally(work Work, everyTest bool) *tally {
	t := &tally{work: work, everyTest: everyTest, results: make([]*Result, len(work.Targets)), final: make([]bool, len(work.Targets))}
	for i := range work.Targets {
		t.final[i] = work.Skip != nil && work.Skip(i)
	}
	named := 0
	for _, golden := range work.Goldens {
		t.namedBefore = append(t.namedBefore, named)
		named += len(golden.NamedTests(true))
	}
	return t
}

func (t *tally) untested(target int) Result {
	if proof := t.work.Targets[target][0].Equivalent; proof != "" {
		return Result{Verdict: mutation.Verdict{Status: mutation.Equivalent, Detail: proof}}
	}
	return Result{Verdict: mutation.Verdict{Status: mutation.NotCovered}}
}

// open reports whether a target is still to be run.
func (t *tally) open(target int) bool { return !t.final[target] }

// isAdvised reports whether a target's result outweighs any way to survive a further test.
func (t *tally) isAdvised(target int) bool {
	verdict := t.untested(target).Verdict
	if result := t.results[target]; result != nil {
		verdict = result.Verdict
	}
	return weight(verdict) >= weight(mutation.Verdict{Survival: mutation.Unnoticed})
}

func (t *tally) add(target, test int, verdict mutation.Verdict, killers []int) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.results[target] == nil {
		t.results[target] = new(t.untested(target))
	}
	result := t.results[target]
	verdict = t.work.Goldens[test].Test.Secrets.concealVerdict(verdict)
	if verdict.Status.Detected() {
		verdict.Test = t.work.Goldens[test].Test.Name
		result.Kills = append(result.Kills, Kill{test, verdict.Case})
	}
	for _, killer := range killers {
		result.Killers = append(result.Killers, t.namedBefore[test]+killer)
	}
	if weight(verdict) > weight(result.Verdict) {
		result.Verdict = verdict
	}
	if test == len(t.work.Goldens)-1 || verdict.Status.Detected() && !t.everyTest {
		return t.close(target, result)
	}
	return nil
}

// weight orders verdicts by which prevails. Of equals, the earlier test's stands.
func weight(verdict mutation.Verdict) int {
	switch {
	case verdict.Status.Detected():
		return 5
	case verdict.Status == mutation.Equivalent: // it runs all the same: the proof trusts the calling convention
		return 4
	case verdict.Status == mutation.Error:
		return 3
	case verdict.Survival == mutation.Unnoticed:
		return 2
	case verdict.Status == mutation.Survived:
		return 1
	}
	return 0
}

func (t *tally) close(target int, result *Result) error {
	t.final[target] = true
	if t.work.Done == nil {
		return nil
	}
	return t.work.Done(target, result)
}

// finish closes the targets that the last test did not reach, and returns all results.
func (t *tally) finish() ([]Result, error) {
	results := make([]Result, len(t.results))
	for target, result := range t.results {
		if results[target] = t.untested(target); result != nil {
			results[target] = *result
		}
		if t.open(target) {
			if err := t.close(target, &results[target]); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}
