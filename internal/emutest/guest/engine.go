package guest

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"goldrun/internal/emutest"
	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// InstructionLimit is where a case counts as hung.
const InstructionLimit = 100_000

// Options choose a CPU model, and describe the engine as a target.
type Options struct {
	CPU     string // the architecture's default if empty
	Backend engine.Backend
	Version string
}

// Check refuses an unknown back end.
func (o Options) Check() error {
	if !slices.Contains([]engine.Backend{"", engine.JIT, engine.Interpreter}, o.Backend) {
		return fmt.Errorf("unknown engine %q; choose jit or interp", o.Backend)
	}
	return nil
}

// A Harness does for the engine what an architecture's harness in assembly does in the probe.
type Harness interface {
	Platform() emutest.Platform
	NewModel() isa.Model
	// CodePage returns the address of the page that holds a case's code.
	CodePage() uint32
	// Prologue returns what stands in front of a case's code, and where that starts.
	Prologue(c *emutest.Case) (address uint32, prologue []byte)
	// Filling returns the code page without a case. It is all illegal instructions.
	Filling() []byte
	LoadRegisters(cpu ir.State, from []byte)
	SaveRegisters(cpu ir.State, into []byte)
	// Ending tells what a trap or a misaligned access comes to. SIGILL within the filling is the normal end.
	Ending(exit engine.Exit) emutest.Result
}

// Engine is goldrun's engine as a target. It runs cases directly, with no probe in between.
type Engine struct {
	Harness
	Backend engine.Backend
	// Verify checks all IR before it runs.
	Verify bool
}

// Start returns a *Runner.
func (t *Engine) Start(context.Context) (emutest.Runner, error) {
	platform := t.Platform()
	r := &Runner{target: t, stateSize: platform.StateSize, filling: t.Filling(), screen: platform.NewScreen()}
	return r, r.reset()
}

// A Runner runs cases on an engine of its own.
type Runner struct {
	Engine    *engine.Engine
	target    *Engine
	stateSize int
	filling   []byte
	screen    func(*emutest.Case) error

	// base is the memory of the last case, without its spans.
	base           *memory.Snapshot
	start          uint32 // of the prologue
	prologue, code []byte
	seed           uint32
	lazy           bool // the lazy pages are there

	expected, found [emutest.PageSize]byte
}

func (r *Runner) reset() (err error) {
	r.Engine, err = engine.New(engine.Options{Model: r.target.NewModel(), Backend: r.target.Backend, Verify: r.target.Verify})
	if err != nil {
		return &emutest.SetupError{Target: "goldrun", Cause: err}
	}
	r.Engine.Memory.Map(ir.Address(r.target.CodePage()), emutest.PageSize, memory.Read|memory.Execute)
	r.code = nil
	r.reseed(0)
	return nil
}

func (r *Runner) Close() error { return r.Engine.Close() }

func (r *Runner) Run(ctx context.Context, cases []emutest.Case) ([]emutest.Result, error) {
	results, states := make([]emutest.Result, len(cases)), make([]byte, len(cases)*r.stateSize)
	for i := range cases {
		c := &cases[i]
		if len(c.State) != r.stateSize || r.screen(c) != nil {
			results[i].Outcome = emutest.Skipped
			continue
		}
		if cause := r.attempt(c, &results[i], states[i*r.stateSize:][:r.stateSize:r.stateSize]); cause != nil {
			results[i] = emutest.Result{Outcome: emutest.Crashed, Message: fmt.Sprint(cause)}
			if err := errors.Join(r.Close(), r.reset()); err != nil {
				return nil, err
			}
		}
	}
	return results, ctx.Err()
}

// attempt runs a case, and returns the engine's panic if it has one.
func (r *Runner) attempt(c *emutest.Case, result *emutest.Result, after []byte) (cause any) {
	defer func() { cause = recover() }()
	r.prepareMemory(c)
	*r.Engine.Registers() = engine.Registers{}
	r.target.LoadRegisters(r.Engine.CPU.State, c.State)
	exit := r.Engine.Run(r.Engine.Count() + InstructionLimit)
	if exit.Kind == engine.Faulted && !r.lazy && emutest.Writable(uint64(exit.Fault.Address)) && exit.Fault.Cause == memory.Unmapped {
		r.Engine.Memory.Restore(r.base)
		r.mapSeeded(emutest.LazyStart, emutest.LazyEnd-emutest.LazyStart, memory.Read|memory.Write)
		r.base, r.lazy = r.Engine.Memory.Snapshot(), true
		return r.attempt(c, result, after)
	}
	if *result = r.ending(exit); result.Outcome == emutest.Finished {
		copy(after, c.State)
		r.target.SaveRegisters(r.Engine.CPU.State, after)
		result.State, result.Writes = after, r.writes(c)
	}
	r.Engine.Memory.Restore(r.base)
	return nil
}

func (r *Runner) mapSeeded(start, size uint32, perm memory.Perm) {
	contents := make([]byte, size)
	for offset := uint32(0); offset < size; offset += 4 {
		binary.LittleEndian.PutUint32(contents[offset:], emutest.SeededWord(r.seed, start+offset))
	}
	r.Engine.Memory.Map(ir.Address(start), ir.Address(size), perm)
	r.Engine.Memory.Poke(ir.Address(start), contents)
}

func (r *Runner) reseed(seed uint32) {
	r.seed, r.lazy = seed, false
	r.mapSeeded(emutest.DataStart, emutest.DataEnd-emutest.DataStart, memory.Read|memory.Write)
	r.mapSeeded(emutest.ReadOnlyPage, emutest.PageSize, memory.Read)
	r.Engine.Memory.Unmap(emutest.LazyStart, emutest.LazyEnd-emutest.LazyStart)
	r.base = r.Engine.Memory.Snapshot()
}

func (r *Runner) prepareMemory(c *emutest.Case) {
	mem := r.Engine.Memory
	if c.Seed != r.seed {
		r.reseed(c.Seed)
	}
	if start, prologue := r.target.Prologue(c); start != r.start || !bytes.Equal(c.Code, r.code) {
		r.start, r.prologue, r.code = start, prologue, c.Code
		mem.Poke(ir.Address(r.target.CodePage()), r.filling)
		mem.Poke(ir.Address(start), slices.Concat(prologue, c.Code))
		r.base = mem.Snapshot()
	}
	for _, span := range c.Memory {
		mem.Poke(ir.Address(span.Address), span.Data)
	}
}

// ending tells how the case ended in the probe's terms.
func (r *Runner) ending(exit engine.Exit) emutest.Result {
	switch {
	case exit.Kind == engine.Limit:
		return emutest.Result{Outcome: emutest.Hung}
	case exit.Kind == engine.Faulted && exit.Fault.Cause != memory.Misaligned:
		return emutest.Result{Signal: emutest.SIGSEGV, Address: uint64(exit.Fault.Address)}
	}
	result, pc := r.target.Ending(exit), r.Engine.CPU.PC()
	inFilling := pc-ir.Address(r.target.CodePage()) < emutest.PageSize && pc-ir.Address(r.start) >= ir.Address(uint32(len(r.prologue)+len(r.code)))
	if result.Signal == emutest.SIGILL && inFilling {
		result.Signal = 0
	}
	return result
}

// writes lists the blocks that the case has changed.
func (r *Runner) writes(c *emutest.Case) (spans []emutest.Span) {
	pages := slices.Collect(r.Engine.Memory.Differences(r.base))
	for _, span := range c.Memory { // a store may have put the seeded contents back
		pages = append(pages, ir.Address(span.Address&^(emutest.PageSize-1)), ir.Address((span.Address+uint32(len(span.Data))-1)&^(emutest.PageSize-1)))
	}
	slices.Sort(pages)
	for _, page := range slices.Compact(pages) {
		r.expected = *r.base.Page(page)
		emutest.Overlay(r.expected[:], uint64(page), c.Memory)
		r.Engine.Memory.Inspect(page, r.found[:])
		spans = appendChanges(spans, uint32(page), r.expected[:], r.found[:])
	}
	return spans
}

func appendChanges(spans []emutest.Span, address uint32, before, after []byte) []emutest.Span {
	switch last := len(spans) - 1; {
	case bytes.Equal(before, after):
	case len(before) > emutest.WriteBlock:
		half := len(before) / 2
		spans = appendChanges(spans, address, before[:half], after[:half])
		spans = appendChanges(spans, address+uint32(half), before[half:], after[half:])
	case last >= 0 && spans[last].Address+uint32(len(spans[last].Data)) == address:
		spans[last].Data = append(spans[last].Data, after...)
	default:
		spans = append(spans, emutest.Span{Address: address, Data: bytes.Clone(after)})
	}
	return spans
}
