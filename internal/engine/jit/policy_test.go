package jit_test

import (
	"slices"
	"testing"

	"goldrun/internal/engine/jit"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
	"goldrun/internal/ir/irtest"
)

// holedPolicy refuses a few short stretches of a rig's memory, or writing them.
func holedPolicy(g *irtest.Generator) *memory.Policy {
	const granule, holes = 32, 12
	var edges []ir.Address
	refused := map[ir.Address]memory.Perm{}
	for range holes {
		start := g.InData() &^ (granule - 1)
		edges, refused[start] = append(edges, start, start+granule), memory.Write|memory.Read*memory.Perm(g.IntN(2))
	}
	return memory.NewPolicy(edges, func(address ir.Address) memory.Perm { return (memory.Read | memory.Write) &^ refused[address] })
}

func TestRandomBlocksKeepToThePolicy(t *testing.T) {
	const address = 0x100
	reference := irtest.NewRig(t, ir.I32)
	rig, generated := newRig(t, ir.I32, jit.Config{HotSlots: []ir.Slot{4, 5, 6, 7}, Host: host(native.HostFeatures())})
	for seed := range *seeds {
		g := irtest.NewGenerator(ir.I32, seed, 0x200, 0x300)
		block, policy := g.Block(address), holedPolicy(g)
		reference.Memory.SetPolicy(policy)
		rig.Memory.SetPolicy(policy)
		if hasReadable(block) {
			continue // its answer depends on which pages are open
		}
		generated.Clear()
		generated.Add(block)
		for attempt := range uint64(4) {
			reset := func(rig *irtest.Rig) { irtest.NewGenerator(ir.I32, seed<<8|attempt).Randomize(address, rig) }
			reset(rig)
			for range 8 { // so that the block meets floors and limits that other accesses have left
				rig.Memory.Direct(g.InData(), 1, memory.DirectRead)
				rig.Memory.PrepareWrite(g.InData(), 1)
			}
			got := *generated.Run(0, block.Length)
			if got.Finished > 0 && rig.Arena.State.Location().Address == address {
				continue // it has jumped to itself
			}
			if problem := compareRun(reference, rig, reset, block, got, block.Length); problem != "" {
				t.Fatalf("seed %d: exit %+v: %s\n%v\n%s", seed, got, problem, block, listing(generated))
			}
		}
	}
}

func hasReadable(block *ir.Block) bool {
	return slices.ContainsFunc(block.Ops, func(op ir.Op) bool { return op.Kind == ir.Readable })
}
