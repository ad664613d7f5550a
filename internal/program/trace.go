package program

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
)

// A Trace is what a run showed of an object's code. Addresses are in any order, each with its mode.
type Trace struct {
	Executed []ir.Address // instructions that ran; the first of each block is enough
}

// WithTrace returns a copy of o whose functions and graphs take in a run's evidence. It matters for
// stripped code, and for jumps that disassembly cannot follow.
func (o *Object) WithTrace(trace Trace) *Object {
	executed := slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.trace.Executed, trace.Executed))))
	return o.derive(func(with *Object) { with.trace = Trace{executed} })
}

func (t Trace) executedIn(r objfile.Range) []ir.Address {
	first, _ := slices.BinarySearch(t.Executed, r.Start)
	end, _ := slices.BinarySearch(t.Executed, r.End)
	return t.Executed[first:max(first, end)]
}
