package engine

import (
	"fmt"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/interp"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
	"goldrun/internal/engine/optimize"
	"goldrun/internal/isa"
)

// Options choose the CPU and how it is run.
type Options struct {
	Model   isa.Model
	Backend Backend
	// PassesOff switches optimisations off, to find out which one is at fault.
	PassesOff optimize.Passes
	// Verify checks each translation against the rules of the IR, and panics if it breaks one.
	// It is for the tests of whatever emits IR.
	Verify bool

	// Tests make traces early, and fill the code cache quickly.
	samplePeriod, cacheSize int
}

// Backend names a back end. The zero value is the fastest that the host has.
type Backend string

// The back ends, as --engine spells them.
const (
	JIT         Backend = "jit"
	Interpreter Backend = "interp"
)

// defaultSamplePeriod keeps the time spent on making traces to a fraction of the time that they run.
const defaultSamplePeriod = 1 << 19

func newBackend(options Options, arena *native.Arena, mem *memory.Memory) (backend.Backend, error) {
	kind := options.Backend
	switch kind {
	case Interpreter:
		return interp.New(arena.State, mem), nil
	case "", JIT:
	default:
		return nil, fmt.Errorf("unknown engine %q: use jit or interp", kind)
	}
	generated, err := newJIT(options, arena, mem)
	switch {
	case err == nil:
		return generated, nil
	case kind == JIT:
		return nil, fmt.Errorf("the jit engine cannot run here: %w; use --engine interp", err)
	}
	fallbackNotice.Do(func() { OnFallback(err) })
	return interp.New(arena.State, mem), nil
}
