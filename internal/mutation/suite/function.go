package suite

import (
	"crypto/sha256"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/report"
	"goldrun/internal/program"
)

// function is one that is mutated, with what the suite keeps of its graph.
type function struct {
	*program.Function
	isTaken      bool
	instructions []ir.Address
	// code is nil for one that may prove to be a copy, and so not to be reported.
	code *report.Code

	// These tell copies from namesakes, if there are several objects.
	hasRivals, mayBeCopy bool
	digest               [sha256.Size]byte
	referents            []program.Referent
}

func newFunctions(chosen []*program.Function) []function {
	functions := make([]function, len(chosen))
	hasRivals := slices.ContainsFunc(chosen, func(f *program.Function) bool { return f.Object != chosen[0].Object })
	seen := map[string]bool{}
	for i, f := range chosen {
		functions[i] = function{Function: f, hasRivals: hasRivals, mayBeCopy: seen[f.Identity]}
		seen[f.Identity] = true
	}
	return functions
}

func (f *function) take(graph *edit.Function) {
	f.isTaken, f.instructions = true, make([]ir.Address, len(graph.Instructions))
	for i := range graph.Instructions {
		f.instructions[i] = graph.Instructions[i].Addr
	}
	if f.hasRivals {
		f.digest, f.referents = graph.Fingerprint(), graph.Referents()
	}
	if !f.mayBeCopy {
		f.code = new(report.CodeOf(graph.Graph))
	}
}

// load is for a function whose graph the mutators have not made.
func (f *function) load() {
	if !f.isTaken {
		f.take(edit.NewFunction(f.Function, nil))
	}
}

// complete is for a function that will be reported.
func (f *function) complete() {
	if f.load(); f.code == nil {
		f.code = new(report.CodeOf(f.Graph()))
	}
	f.referents = nil
}
