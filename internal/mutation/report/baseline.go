package report

import "goldrun/internal/mutation"

// Compare marks the undetected mutants that an earlier report does not have as undetected, and sets
// Baseline. Each copy of an earlier mutant accounts for one at most. A mutant that solving has proved equivalent
// counts as undetected there, so only one of the two campaigns need have been solved.
func (r *Report) Compare(earlier *Report, path string) {
	now, then := NewLocator(r), NewLocator(earlier)
	present := map[uint16]bool{}
	for _, file := range r.Files {
		present[fileDigest(file.Path)] = true
	}
	known := map[*Mutant]bool{}
	for _, old := range then.Singles() {
		if old.Undetected() || old.Status == mutation.Ignored || old.ProvedFrom != "" {
			pin := then.PinOf(old)
			if !present[pin.File] { // it may have been renamed
				pin.File = 0
			}
			known[now.Find(pin)] = true
		}
	}

	r.Baseline = &Baseline{Path: path}
	for i := range r.Mutants {
		mutant := &r.Mutants[i]
		mutant.New = (mutant.Undetected() || mutant.ProvedFrom != "") && !known[mutant]
		if known[mutant] && mutant.Status.Detected() {
			r.Baseline.Fixed++
		}
	}
	r.RecountBaseline()
}

// RecountBaseline follows a change in which mutants are proved. A new one that is needs no test.
func (r *Report) RecountBaseline() {
	if r.Baseline == nil {
		return
	}
	r.Baseline.New, r.Baseline.Known = 0, 0
	for i := range r.Mutants {
		switch mutant := &r.Mutants[i]; {
		case mutant.New && mutant.Undetected():
			r.Baseline.New++
		case !mutant.New && (mutant.Undetected() || mutant.ProvedFrom != ""):
			r.Baseline.Known++
		}
	}
}
