package prove

import (
	"goldrun/internal/objfile/ctype"

	"slices"
	"strings"
	"sync"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// code keeps what is known of programs, whatever the mutant.
type code struct {
	functions map[*program.Function]*function
	regions   map[regionKey]*region
	sites     map[siteKey]*site
	passed    map[passing][mostWatched]passed
	uses      map[*program.Object]*uses
	types     map[*program.Object]*objfile.TypeReader
}

func newCode() *code {
	return &code{
		functions: map[*program.Function]*function{}, regions: map[regionKey]*region{}, sites: map[siteKey]*site{},
		types: map[*program.Object]*objfile.TypeReader{}, passed: map[passing][mostWatched]passed{},
		uses: map[*program.Object]*uses{},
	}
}

// trim keeps a large program's graphs from filling memory.
func (c *code) trim() {
	const mostFunctions = 500
	if len(c.functions) > mostFunctions {
		clear(c.functions)
		clear(c.regions)
		clear(c.sites)
	}
}

// A place is an object in an address space.
type place struct {
	object *program.Object
	bias   ir.Address
}

type function struct {
	*program.Function
	graph *program.Graph
	// signature is nil unless the code is sure to follow it.
	signature *ctype.Type

	volatility      func() volatility
	scalars         func() []extent
	frameLoads      func() []int64
	seemsOnlyCalled func() bool
}

func (c *code) function(f *program.Function) *function {
	if c.functions[f] == nil {
		made := &function{Function: f, graph: f.Graph(), signature: c.signatureOf(f), seemsOnlyCalled: sync.OnceValue(f.SeemsOnlyCalled)}
		made.volatility = sync.OnceValue(func() volatility { return c.volatilityOf(made) })
		made.scalars = sync.OnceValue(func() []extent { return c.scalarsOf(made) })
		made.frameLoads = sync.OnceValue(func() []int64 { return made.graph.Values().FrameLoads() })
		c.functions[f] = made
	}
	return c.functions[f]
}

func (c *code) typesOf(o *program.Object) *objfile.TypeReader {
	if c.types[o] == nil {
		c.types[o] = o.Types()
	}
	return c.types[o]
}

func (c *code) signatureOf(f *program.Function) *ctype.Type {
	if !f.KeepsSignature() {
		return nil
	}
	return c.typesOf(f.Object).Function(f.Symbol, f.Start)
}

// A site is the code that runs at one location, on one side.
type site struct {
	parts []part
	next  ir.Location
}

type part struct {
	inst  isa.Inst
	block ir.Block
	// barrier says that the instruction has an effect which the IR does not show.
	barrier bool
	// idle says that it has none, though a programmer may have written it to pass time.
	idle bool
}

type siteKey struct {
	place
	at ir.Location
}

func (c *code) site(where place, at ir.Location) *site {
	key := siteKey{where, at}
	if c.sites[key] == nil {
		bytes := where.object.Bytes(at.PC() - where.bias)
		inst := where.object.Arch.Decode(bytes, at.Mode())
		made := lift(where.object.Arch, at.PC(), &inst, []isa.Inst{inst})
		only := &made.parts[0]
		isEmpty := inst.Governs == 0 && doesNothing(&only.block)
		only.idle = where.object.Arch.Filler(bytes, at.Mode()) > 0 || isEmpty && isHint(where.object.Arch, &inst)
		only.barrier = isEmpty && !only.idle
		c.sites[key] = made
	}
	return c.sites[key]
}

func isHint(arch isa.Arch, inst *isa.Inst) bool {
	text := arch.Listing(inst)
	return slices.ContainsFunc([]string{"nop", "pld", "pli", "prf", "bti", "paci", "auti"}, func(name string) bool { return strings.HasPrefix(text, name) })
}

func doesNothing(block *ir.Block) bool {
	effects := block.Effects()
	return effects.Writes.Empty() && !effects.Accesses() && !effects.Traps && !effects.Jumps
}

// lift makes the site of code that runs in the place of an instruction.
func lift(arch isa.Arch, address ir.Address, replaced *isa.Inst, code []isa.Inst) *site {
	made := &site{next: replaced.NextAfter(address, code)}
	for _, inst := range code {
		var b ir.Builder
		arch.Lift(&b, &inst, isa.Site{Address: address, Next: made.next})
		made.parts = append(made.parts, part{inst: inst, block: b.Block})
	}
	return made
}
