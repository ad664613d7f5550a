package jit_test

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"

	"goldrun/internal/engine/amd64"
	"goldrun/internal/engine/arm64"
	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/jit"
	"goldrun/internal/engine/native"
	"goldrun/internal/engine/optimize"
	"goldrun/internal/ir"
	"goldrun/internal/ir/irtest"
)

var seeds = flag.Uint64("seeds", 2500, "the number of random programs for each configuration")

func newRig(t testing.TB, word ir.Type, config jit.Config) (*irtest.Rig, *jit.Backend) {
	if config.Host == nil {
		config.Host = host(native.Features{})
	}
	rig := irtest.NewRig(t, word)
	generated, err := jit.New(rig.Arena, rig.Memory, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { generated.Close() })
	rig.Backend = generated
	return rig, generated
}

func host(features native.Features) jit.NewHost {
	if runtime.GOARCH == "arm64" {
		return arm64.With(features)
	}
	return amd64.With(features)
}

// listing disassembles the latest block.
func listing(b *jit.Backend) string {
	var text strings.Builder
	for at, code := b.Latest(); len(code) > 0; {
		size, words := 4, ""
		if runtime.GOARCH == "arm64" {
			inst, _ := arm64asm.Decode(code)
			words = arm64asm.GNUSyntax(inst)
		} else {
			inst, _ := x86asm.Decode(code, 64)
			size, words = max(inst.Len, 1), x86asm.IntelSyntax(inst, uint64(at), nil)
		}
		fmt.Fprintf(&text, "%5x %s\n", at, words)
		at, code = at+int32(size), code[size:]
	}
	return text.String()
}

// cutAt returns a block that traps where the given one reaches an operation.
func cutAt(block *ir.Block, index int) *ir.Block {
	cut := *block
	cut.Ops, cut.Traps = slices.Clone(block.Ops), append(slices.Clip(block.Traps), "cut")
	cut.Ops[index] = ir.Op{Kind: ir.Trap, Args: [3]ir.Value{ir.None, ir.None, ir.None}, Imm: uint64(len(block.Traps))}
	return &cut
}

// earlyStops lists the variants of a block that stop where a back end may have, with this exit.
// It may hand over any access, and run out of budget at any instruction.
func earlyStops(block *ir.Block, exit backend.Exit) (variants []*ir.Block) {
	var point ir.Point
	for index, op := range block.Ops {
		if op.Kind == ir.Begin {
			point = block.Points[op.Imm]
		}
		switch {
		case point.Finished != exit.Finished:
		case exit.Kind == backend.OverBudget:
			cut := cutAt(block, index)
			cut.Ops = slices.Insert(cut.Ops[:index+1], index, op)
			return []*ir.Block{cut}
		case point.Part == exit.Part && (op.Kind == ir.Load || op.Kind == ir.Store):
			variants = append(variants, cutAt(block, index))
		}
	}
	return variants
}

func TestRandomBlocksMatchTheInterpreter(t *testing.T) {
	const address = 0x100
	for name, host := range map[string]struct {
		word ir.Type
		jit.Config
	}{
		"all pinned, all features":          {ir.I32, jit.Config{HotSlots: []ir.Slot{4, 5, 6, 7, 9, 10, 12, 15, ir.CPUSlots - 1}, Host: host(native.HostFeatures())}},
		"few pinned, no features":           {ir.I32, jit.Config{HotSlots: []ir.Slot{5, 8}}},
		"64 bits, all pinned, all features": {ir.I64, jit.Config{HotSlots: []ir.Slot{4, 6, 8, 10, 14, 20, 22, 24, ir.CPUSlots - 2}, Host: host(native.HostFeatures())}},
		"64 bits, few pinned, no features":  {ir.I64, jit.Config{HotSlots: []ir.Slot{6, 12}}},
	} {
		t.Run(name, func(t *testing.T) {
			word, config := host.word, host.Config
			reference := irtest.NewRig(t, word)
			rig, generated := newRig(t, word, config)
			optimizer := optimize.Optimizer{Constant: rig.Memory.Constant}
			complete, runs := 0, 0
			for seed := range *seeds {
				g := irtest.NewGenerator(word, seed, 0x200, 0x300)
				block := g.Block(address)
				if seed%3 > 0 {
					optimizer.Off = optimize.Passes(seed%3-1) * optimize.Passes(g.Uint32())
					optimizer.Run(block)
				}
				generated.Clear()
				generated.Add(block)
				for attempt := range uint64(4) {
					budget := block.Length - g.IntN(block.Length)*int(attempt/3)
					reset := func(rig *irtest.Rig) { irtest.NewGenerator(word, seed<<8|attempt).Randomize(address, rig) }
					reset(rig)
					got := *generated.Run(0, budget)
					if got.Kind == backend.Missing || got.Kind == backend.Trapped {
						complete++
					} else if got.Kind == backend.OverBudget && rig.Arena.State.Location().Address == address && got.Finished > 0 {
						continue // it has jumped to itself
					}
					runs++
					if problem := compareRun(reference, rig, reset, block, got, budget); problem != "" {
						t.Fatalf("seed %d, budget %d: exit %+v: %s\n%v\n%s", seed, budget, got, problem, block, listing(generated))
					}
				}
			}
			if complete < runs/2 {
				t.Errorf("only %d of %d runs reached an exit of their block", complete, runs)
			}
		})
	}
}

func compareRun(reference, rig *irtest.Rig, reset func(*irtest.Rig), block *ir.Block, got backend.Exit, budget int) (problem string) {
	variants := []*ir.Block{block}
	if got.Finished > budget || got.Kind == backend.OverBudget && budget >= block.Length {
		return "the budget is not kept"
	}
	if got.Kind == backend.Indirect || got.Kind == backend.OverBudget {
		variants = earlyStops(block, got)
		got.Kind, got.Trap = backend.Trapped, "cut"
	}
	problem = "there is no such place to stop"
	for _, variant := range variants {
		reset(reference)
		reference.Backend.Add(variant)
		want := *reference.Backend.Run(0, block.Length)
		if problem = rig.Difference(reference); got != want {
			problem = fmt.Sprintf("want %+v", want)
		}
		if problem == "" {
			break
		}
	}
	return problem
}
