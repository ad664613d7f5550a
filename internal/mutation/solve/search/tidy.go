package search

import (
	"math"
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile/ctype"
)

// Tidy appends the steps that free what a script has made, and that put back the state which it has changed.
// It reports whether the user's variables are then as they were, so that no later test can tell that it ran.
func (w *Worker) Tidy(s script.Script) (tidied script.Script, isClean bool) {
	const mostSteps = 12
	g := w.gauge.Bench
	g.Patience = lab.LongestCall
	g.Reset(0)
	restorers := w.restorers(s)
	g.Run(s)
	mess := func() int { return 1000*g.LiveBlocks() + g.StaticsChanged() }
	tidied = s
	for left := mess(); left > 0 && len(tidied) < len(s)+mostSteps && !w.Rows; {
		var best *script.Step
		before := g.Save()
		for _, step := range slices.Concat(w.destructors(s), restorers) {
			if g.Load(before); g.Step(step) == lab.Returned && mess() < left {
				best, left = step, mess()
			}
		}
		if g.Load(before); best == nil {
			break
		}
		g.Step(best)
		tidied = append(slices.Clip(tidied), best)
	}
	if len(tidied) > len(s) && !w.IsSound(tidied) {
		tidied = s
	}
	g.Reset(0)
	g.Run(tidied)
	return tidied.Renumbered(), g.StaticsChanged() == 0
}

// destructors returns the calls that might free one of a script's variables, those made for its type first.
func (w *Worker) destructors(s script.Script) (steps []*script.Step) {
	functions := slices.Clone(w.Public)
	if free := w.Function("free"); free != nil {
		functions = append(functions, free)
	}
	for _, isExact := range []bool{true, false} {
		for _, variable := range w.Variables(s) {
			places, shapes := []script.Place{{Variable: variable.ID}}, []*script.Shape{variable.Shape}
			if variable.Object != nil && variable.Target.IsPointer() {
				places, shapes = append(places, places[0].Then(script.Hop{})), append(shapes, variable.Target)
			}
			for i, shape := range shapes {
				for _, f := range functions {
					takesIt := len(f.Parameters) == 1 && f.Parameters[0].IsPointer() && f.Parameters[0].Accepts(shape)
					if takesIt && !f.Result.IsPointer() && !f.Parameters[0].ByValue && isExact == (f.Parameters[0].Target.Key == shape.Target.Key) {
						steps = append(steps, &script.Step{Call: f.Name, Args: []script.Value{{Ref: &places[i]}}, Result: math.MaxUint32})
					}
				}
			}
		}
	}
	return steps
}

// restorers returns the steps that might undo a script's changes to the state. The gauge must be at the start.
func (w *Worker) restorers(s script.Script) (steps []*script.Step) {
	for _, f := range w.Public {
		isCalled := slices.ContainsFunc(s, func(step *script.Step) bool { return step.Call == f.Name })
		if f.Result.Kind == ctype.Void && (len(f.Parameters) == 0 || isCalled && len(f.Parameters) == 1 && f.Parameters[0].IsPointer()) {
			steps = append(steps, &script.Step{Call: f.Name, Args: make([]script.Value, len(f.Parameters)), Result: math.MaxUint32})
		}
	}
	const mostGlobals = 256
	for _, check := range w.gauge.ChecksOfGlobals() {
		isOfStub := w.Global(check.Place.Global) != nil && w.Global(check.Place.Global).OfStub
		if check.Relation == script.Equals && len(check.Place.Hops) == 1 && !isOfStub && len(steps) < mostGlobals {
			steps = append(steps, &script.Step{Set: &check.Place, Args: []script.Value{{Bits: check.Want}}})
		}
	}
	return steps
}

// Transcribe returns the result of every call of a script, and all that holds after each step.
func (w *Worker) Transcribe(s script.Script) (results [][]uint64, checks []script.Check) {
	w.gauge.Reset(0)
	for i, step := range s {
		w.gauge.Step(step)
		results = append(results, slices.Clone(w.gauge.Results))
		for _, check := range w.gauge.Checks(step) {
			check.Step = i
			checks = append(checks, check)
		}
	}
	return results, w.steady(s, checks)
}

// Reach returns what a script reaches, and the work of one run.
func (w *Worker) Reach(s script.Script) (lab.Reach, uint64) {
	entry, before := &Entry{Script: s}, w.Work()
	w.Measure(entry)
	return entry.reach, w.Work() - before
}

// steady returns those of some checks that hold after their steps in any weather.
func (w *Worker) steady(s script.Script, checks []script.Check) []script.Check {
	for weather := range lab.Weather(lab.Weathers) {
		w.gauge.Reset(weather)
		for i, step := range s {
			w.gauge.Step(step)
			checks = slices.DeleteFunc(checks, func(check script.Check) bool { return check.Step == i && evaluate(w.gauge.Bench, &check) != lab.Holds })
		}
	}
	return checks
}

// ResultCheck returns what a test would first say of a step's result, if there is anything.
func (w *Worker) ResultCheck(s script.Script, step int) []script.Check {
	w.gauge.Reset(0)
	w.gauge.Run(s[:step+1])
	checks := w.gauge.Checks(s[step])
	if len(checks) == 0 || checks[0].Place.Variable != s[step].Result || len(checks[0].Place.Hops) > 0 {
		return nil
	}
	checks[0].Step = step
	return w.steady(s[:step+1], checks[:1])
}
