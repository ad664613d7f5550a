package engine

import (
	"math/rand/v2"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

// callingLoop calls a function, which takes a branch on every fourth call, for as long as r1 says.
var callingLoop = []uint32{
	branch(arm.AL, true, 4), subsR1One, branch(arm.NE, false, -2), supervisor,
	0xe3110003, // tst r1, #3
	branch(arm.NE, false, 2), addR2One, addR0One, returnByLR,
}

func TestATraceGoesWithAnyInstructionThatItHolds(t *testing.T) {
	e := newGuest(t, JIT, callingLoop...)
	armCPU(e).SetReg(1, 1000)
	start := e.Snapshot()
	for _, test := range []struct{ changed, want uint32 }{{0x100, 1000}, {7, 2000}, {6, 1500}, {0x100, 1000}} {
		e.Restore(start)
		e.Memory.Poke(ir.Address(codeAddress+4*test.changed), littleEndian(addR0Two))
		mustRun(t, e, Trapped)
		expect(t, "r0", armCPU(e).Reg(0), test.want)
		expect(t, "count", e.Count(), 7250)

		longest := 0
		for _, d := range e.cache.byPage[codeAddress>>12].dependencies {
			longest = max(longest, len(d.path))
		}
		if longest < 4 {
			t.Errorf("no trace runs through a call, a return and the loop's branch: the longest has %d steps", longest)
		}
	}
}

func TestMutantsComeAndGoInASmallCodeCache(t *testing.T) {
	e, err := New(Options{Model: arm32.NewModel(lift.Model{Features: arm.CortexA15}), Backend: JIT, samplePeriod: 16, cacheSize: 4096})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	reference := newGuest(t, Interpreter, callingLoop...)
	armCPU(reference).SetReg(1, 200)
	start, source := reference.Snapshot(), rand.New(rand.NewPCG(1, 4))
	replacements := []uint32{addR0Two, subsR1One, storeR2, loadR0, compareR0R0, returnByLR, branch(arm.EQ, false, -1)}
	for round := range 500 {
		index, limit := source.Uint32N(uint32(len(callingLoop))), source.Uint64N(2000)
		hook := at(1, index, replaceWith(replacements[source.IntN(len(replacements))]))
		for _, engine := range []*Engine{e, reference} {
			engine.Restore(start)
			engine.AddHook(hook)
			engine.Invalidate(ir.Address(codeAddress+4*index), 4)
			engine.Run(limit)
			engine.RemoveHook(hook)
		}
		if e.Count() != reference.Count() || *e.Registers() != *reference.Registers() || !e.Memory.Matches(reference.Memory.Snapshot()) {
			t.Fatalf("round %d: the back ends disagree", round)
		}
	}
}
