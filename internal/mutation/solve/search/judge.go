package search

import (
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// Kill is how a script tells the mutant in hand from the original.
type Kill struct {
	Step int
	// Check holds after that step on the original, and Instead on the mutant.
	Check, Instead script.Check
	// Ending, if set, is how the mutant crashes in that step. There is no check then.
	Ending string
}

// difference is the first step at which a test could tell.
type difference struct {
	step int
	// again, if not negative, says that it shows only if the step's call is made so many more times.
	again   int
	crashes bool
	checks  []script.Check
	// strays says that the mutant went wrong in a way that no test can rely on.
	strays bool
}

func (d *difference) shows() bool { return d.crashes || d.checks != nil }

const mostCandidates = 24

// compare runs a script both ways in step. It looks only at the checks that are wanted, if that is set.
func (w *Worker) compare(s script.Script, wanted func(*script.Check) bool) difference {
	original, mutant := w.gauge.Bench, w.mutated
	early, work := difference{again: -1}, w.Work()
	for i := w.resumeComparison(s); i < len(s); i++ {
		step := s[i]
		if early.again < 0 && wanted == nil && w.Work()-work > 4*cheap {
			w.compared.Script, work = s[:i], w.Work()
			w.compared.keep(checkpoint{steps: i, original: original.Save(), mutant: mutant.Save()})
		}
		if original.Step(step) != lab.Returned {
			break
		}
		mutant.Patience = min(max(8*original.Longest, lab.LongestCall/16), lab.LongestCall)
		if outcome := mutant.Step(step); outcome == lab.Crashed {
			return difference{step: i, again: -1, crashes: true}
		} else if outcome != lab.Returned {
			early.strays = true
			break
		}
		if original.Digest(step) == mutant.Digest(step) {
			continue
		}
		if checks := w.failing(step, i, wanted); checks != nil {
			return difference{step: i, again: -1, checks: checks}
		}
		for again := 0; again < step.Again && early.again < 0; again++ {
			if original.Results[again] != mutant.Results[again] {
				early.step, early.again = i, again
			}
		}
	}
	return early
}

// resumeComparison puts both benches after the steps that a script shares with the last one, and counts those.
func (w *Worker) resumeComparison(s script.Script) int {
	shared := 0
	for shared < min(len(s)-1, len(w.compared.Script)) && s[shared] == w.compared.Script[shared] {
		shared++
	}
	w.compared.checkpoints = w.compared.checkpointsUpTo(shared)
	from := w.compared.checkpointUpTo(shared)
	w.resumeOriginal(from)
	w.resumeMutant(from)
	return from.steps
}

// failing returns checks of the original that fail on the mutant: the first few, and some of the rest.
func (w *Worker) failing(step *script.Step, index int, wanted func(*script.Check) bool) (checks []script.Check) {
	for _, check := range w.gauge.Checks(step) {
		if finding, _ := w.mutated.Evaluate(&check); finding == lab.Fails && (wanted == nil || wanted(&check)) {
			check.Step = index
			checks = append(checks, check)
		}
	}
	if len(checks) > mostCandidates {
		return slices.Concat(checks[:mostCandidates/2], checks[len(checks)-mostCandidates/2:])
	}
	return checks
}

// exposes returns a start of the script that differs in its last step, or nil.
func (w *Worker) exposes(s script.Script) (script.Script, difference) {
	d := w.compare(s, nil)
	if !d.shows() && d.again >= 0 {
		s = s.CutAt(d.step, d.again)
		d = w.compare(s, nil)
	}
	if !d.shows() {
		return nil, d
	}
	return s[:d.step+1], d
}

// confirm keeps of a difference what shows in any weather, with no access outside an object.
// isSound says that the original is known to make none.
func (w *Worker) confirm(s script.Script, d difference, isSound bool) (kill Kill, ok bool) {
	s, kill.Step = s[:d.step+1], d.step
	w.gauge.Patience = lab.LongestCall
	for weather := lab.Weather(1); weather < lab.Weathers && (d.crashes || len(d.checks) > 0); weather++ {
		isLast := weather == lab.Weathers-1
		original, mutant := w.gauge.Bench, w.mutated
		if isLast && !isSound {
			original = w.strictly(lab.Original)
		}
		if original.Reset(weather); !returns(original, s) {
			return kill, false
		}
		d.checks = slices.DeleteFunc(d.checks, func(check script.Check) bool { return evaluate(original, &check) != lab.Holds })

		if isLast {
			mutant = w.strictly(w.mutant)
		}
		mutant.Reset(weather)
		done, outcome := mutant.Run(s)
		if d.crashes && (outcome != lab.Crashed || done != d.step) || !d.crashes && outcome != lab.Returned {
			return kill, false
		}
		d.checks = slices.DeleteFunc(d.checks, func(check script.Check) bool { return evaluate(mutant, &check) != lab.Fails })
	}
	switch {
	case d.crashes:
		kill.Ending = w.strict.Ending
	case len(d.checks) == 0:
		return kill, false
	default:
		kill.Check = d.checks[0]
		_, kill.Instead = w.strict.Evaluate(&kill.Check)
	}
	return kill, true
}

func returns(b *lab.Bench, s script.Script) bool {
	_, outcome := b.Run(s)
	return outcome == lab.Returned
}

func evaluate(b *lab.Bench, check *script.Check) lab.Finding {
	finding, _ := b.Evaluate(check)
	return finding
}

// IsSound reports whether the original returns from every step, in any weather and with no access outside an object.
func (w *Worker) IsSound(s script.Script) bool {
	w.gauge.Patience = lab.LongestCall
	for weather, bench := range []*lab.Bench{w.gauge.Bench, w.gauge.Bench, w.strictly(lab.Original)} {
		if bench.Reset(lab.Weather(weather)); !returns(bench, s) {
			return false
		}
	}
	return true
}

// Kills says how a script that IsSound kills the mutant in hand, as it is.
func (w *Worker) Kills(s script.Script) (Kill, bool) {
	w.gauge.Patience = lab.LongestCall
	if d := w.compare(s, nil); d.shows() {
		return w.confirm(s, d, true)
	}
	return Kill{}, false
}

// Proves returns the start of any script that kills the mutant in hand, or nil.
func (w *Worker) Proves(s script.Script) script.Script {
	w.gauge.Patience = lab.LongestCall
	if s, d := w.exposes(s); s != nil {
		if _, ok := w.confirm(s, d, false); ok {
			return s
		}
	}
	return nil
}

// Assertion is a check that an existing test could add, after a step of a script that does what that test does.
type Assertion struct {
	Kill
	Script script.Script
	// Origin is the index of that step in the recording.
	Origin int
}

// Asserts looks for a step of a recording after which the mutant in hand differs in something that the test has.
func (w *Worker) Asserts(recorded script.Script, work uint64) (Assertion, bool) {
	isTheTests := func(check *script.Check) bool {
		global := w.Global(check.Place.Global)
		return global == nil || !global.OfStub
	}
	w.gauge.Patience = lab.LongestCall
	w.gauge.Reset(0)
	for i, limit := 0, w.Work()+work; i < len(recorded); i++ {
		if w.gauge.Step(recorded[i]); !w.within(limit) {
			recorded = recorded[:i+1]
		}
	}
	whole := w.compare(recorded, isTheTests)
	if whole.checks == nil {
		return Assertion{}, false
	}
	for _, s := range []script.Script{recorded.Slice(whole.step), recorded[:whole.step+1]} {
		if d := w.compare(s, isTheTests); d.checks != nil && d.step == len(s)-1 {
			if kill, ok := w.confirm(s, d, false); ok {
				return Assertion{kill, s, whole.step}, true
			}
		}
	}
	return Assertion{}, false
}
