package mutator

import (
	"math/rand/v2"

	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/objfile"
)

// PlainlyTooMany reports whether samples of the code show far more mutants than a campaign can have.
// To learn that by making them takes a minute and gigabytes.
func PlainlyTooMany(targets []scope.Target, sets Sets) bool {
	const withMargin = mutation.MaxMutants * 5 / 4
	size, leastCode := 0, 256<<10
	if sets&^Compiled < All { // these give under three mutants a byte
		leastCode = 2 << 20
	}
	for _, target := range targets {
		for _, part := range target.Parts {
			size += int(part.End - part.Start)
		}
	}
	// The first few samples spare all other campaigns the cost of the rest.
	return size >= leastCode && estimate(targets, sets, size, 16) > withMargin && estimate(targets, sets, size, 512) > withMargin
}

// estimate counts the mutants in short samples of the targets' size bytes.
func estimate(targets []scope.Target, sets Sets, size, samples int) int {
	const sampleSize = 32
	stride, shared := size/samples, edit.NewPool()
	gaps := rand.New(rand.NewPCG(0, 0)) // even ones could keep step with code that repeats
	next := stride / 2                  // how far into the coming part its first sample lies
	var mutants, bytes int
	for _, target := range targets {
		sampled := scope.Target{Function: target.Function}
		for _, part := range target.Parts {
			for ; next < int(part.End-part.Start); next += stride/2 + gaps.IntN(stride) {
				start := part.Start + ir.Address(next)
				end := start + min(sampleSize, part.End-start)
				sampled.Parts, bytes = append(sampled.Parts, objfile.Range{Start: start, End: end}), bytes+int(end-start)
			}
			next -= int(part.End - part.Start)
		}
		if len(sampled.Parts) > 0 {
			mutants += len(newGenerator(target.Function, shared).generate(sets, sampled.Includes))
		}
	}
	return mutants * size / bytes
}
