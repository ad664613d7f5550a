package engine

import (
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

// countingLoop adds r1 to r0, one by one, in 3 * r1 instructions.
var countingLoop = []uint32{addR0One, subsR1One, branch(arm.NE, false, -2), supervisor}

func TestRunStopsAtExactlyTheLimit(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, countingLoop...)
		start := e.Snapshot()
		for _, limit := range []uint64{0, 1, 2, 3, 4, 63, 64, 65, 1000, 1001, 100_001} {
			e.Restore(start)
			expect(t, "exit", e.Run(limit), Exit{Kind: Limit})
			expect(t, "count", e.Count(), limit)
			expect(t, "pc", e.CPU.PC(), codeAddress+4*ir.Address(limit%3))
			expect(t, "r0", armCPU(e).Reg(0), uint32(limit+2)/3)
		}
	})
}

func TestBreakNearComesOnceAndJustBeforeItsCount(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e, hook := newGuest(t, kind, countingLoop...), &Hook{}
		for _, count := range []uint64{0, 1000, 3_000_001} {
			e.BreakNear(count, hook)
			expect(t, "exit", e.Run(1<<30), Exit{Kind: Break, Hook: hook})
			expect(t, "near", e.Count() <= count && count < e.Count()+maxTraceLength, true)
			expect(t, "r0", armCPU(e).Reg(0), uint32(e.Count()+2)/3)
		}
		e.BreakNear(3_500_000, hook)
		expect(t, "a limit that comes first", e.Run(3_100_000), Exit{Kind: Limit})
		e.BreakNear(0, nil)
		expect(t, "a request taken back", e.Run(4_000_000), Exit{Kind: Limit})
	})
}

func TestATrapRunsAgainUntilItIsFinished(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, addR0One, supervisor, addR0Two, supervisor)
		mustRun(t, e, Trapped)
		exit := mustRun(t, e, Trapped)
		expect(t, "count", e.Count(), 1)
		expect(t, "pc", e.CPU.PC(), codeAddress+4)
		e.Finish(exit.Trap)
		mustRun(t, e, Trapped)
		expect(t, "count", e.Count(), 3)
		expect(t, "r0", armCPU(e).Reg(0), 3)
	})
}

func TestAFaultIsPreciseEvenInFlagsThatAreDead(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, subsR1One, loadR0, loadR2Next, compareR0R0, supervisor)
		armCPU(e).SetReg(3, dataAddress+dataSize-4)
		e.Memory.Store(dataAddress+dataSize-4, 4, 77)
		exit := mustRun(t, e, Faulted)
		expect(t, "fault", *exit.Fault, memory.Fault{Address: dataAddress + dataSize, Access: memory.Read, Cause: memory.Unmapped})
		expect(t, "count", e.Count(), 2)
		expect(t, "r0", armCPU(e).Reg(0), 77)
		expect(t, "flags", e.CPU.Flags(), ir.FlagN)
		expect(t, "data faults", e.DataFaults(), 1)

		e.CPU.Jump(dataAddress)
		expect(t, "access", mustRun(t, e, Faulted).Fault.Access, memory.Execute)
		expect(t, "data faults", e.DataFaults(), 1)
	})
}

type recorder struct {
	engine *Engine
	counts []uint64
}

func (r *recorder) Load(_, _ ir.Address) (uint32, bool) { return uint32(r.engine.Count()), true }

func (r *recorder) Store(_, _ ir.Address, _ uint32) bool {
	r.counts = append(r.counts, r.engine.Count())
	r.engine.Yield()
	return true
}

func TestDevicesSeeTheExactCountAndCanYield(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, addR2One, storeR2, loadR0, branch(arm.AL, false, -3))
		device := &recorder{engine: e}
		e.Memory.Attach(dataAddress, 4, device)
		for range 3 {
			mustRun(t, e, Yielded)
		}
		expect(t, "counts at the stores", [3]uint64(device.counts), [3]uint64{1, 5, 9})
		expect(t, "count", e.Count(), 10)
		expect(t, "the load, which no store may stand in for", armCPU(e).Reg(0), 6)
	})
}

func TestCodeThatChangesItselfTakesEffectAtOnce(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, storeR2, addR0One, supervisor)
		e.Memory.Protect(codeAddress, 1, memory.Read|memory.Write|memory.Execute)
		armCPU(e).SetReg(2, addR0Two)
		start := e.Snapshot()
		for _, test := range []struct{ target, want ir.Address }{{dataAddress, 1}, {codeAddress + 4, 2}, {dataAddress, 1}} {
			e.Restore(start)
			armCPU(e).SetReg(3, uint32(test.target))
			mustRun(t, e, Trapped)
			expect(t, "r0", armCPU(e).Reg(0), uint32(test.want))
		}
	})
}

func TestNoJumpReachesADroppedBlock(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		// The callee is reached by a linked jump, and what follows the call by an indirect one.
		e := newGuest(t, kind, branch(arm.AL, true, 5), addR0One, subsR1One, branch(arm.NE, false, -3), supervisor, addR0One, returnByLR)
		armCPU(e).SetReg(1, 10)
		start := e.Snapshot()
		for _, test := range []struct{ changed, want uint32 }{{0x100, 20}, {5, 30}, {1, 30}, {0x100, 20}} {
			e.Restore(start)
			e.Memory.Poke(ir.Address(codeAddress+4*test.changed), littleEndian(addR0Two))
			mustRun(t, e, Trapped)
			expect(t, "r0", armCPU(e).Reg(0), test.want)
		}
	})
}

func TestABuiltInLiteralBehavesAsALoad(t *testing.T) {
	const literal = codeAddress + memory.PageSize
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind)
		e.Memory.Poke(literal-8, littleEndian(loadLiteral, supervisor, 7))
		run := func(want ExitKind) uint32 {
			t.Helper()
			e.CPU.Jump(literal - 8)
			mustRun(t, e, want)
			return armCPU(e).Reg(0)
		}
		start := e.Snapshot()
		expect(t, "the literal", run(Trapped), 7)
		e.Memory.Poke(literal, []byte{8})
		expect(t, "the changed literal", run(Trapped), 8)
		e.Restore(start)
		expect(t, "the restored literal", run(Trapped), 7)

		reads := 0
		watch := &memory.Watch{Address: literal + 3, Size: 1, Access: memory.Read, Notify: func(_, _ ir.Address, _ memory.Perm) { reads++ }}
		e.Memory.AddWatch(watch)
		run(Trapped)
		expect(t, "watched reads", reads, 1)
		e.Memory.RemoveWatch(watch)

		e.InvalidateAll()
		run(Trapped)
		e.Memory.Protect(literal, 1, memory.Execute)
		run(Faulted)
	})
}

func TestASnapshotFitsAnotherEngine(t *testing.T) {
	code := []uint32{addR2One, storeR2, branch(arm.AL, false, -2)}
	first, second := newGuest(t, JIT, code...), newGuest(t, Interpreter, countingLoop...)
	first.Run(100)
	second.Run(100)
	middle := first.Snapshot()
	first.Run(200)
	expect(t, "a match with an earlier moment", first.Matches(middle), false)
	second.Restore(middle)
	second.Run(200)
	expect(t, "a match", second.Matches(first.Snapshot()), true)
}

func TestTheCollectorRunsBesideAnEndlessLoop(t *testing.T) {
	e := newGuest(t, JIT, loadR0, compareR0R0, branch(arm.AL, false, -2))
	var collected atomic.Bool
	go func() {
		for range 3 {
			runtime.GC()
		}
		collected.Store(true)
	}()
	for !collected.Load() {
		e.Run(e.Count() + 1e8)
	}
}

func TestAnUnknownBackendIsNamed(t *testing.T) {
	if _, err := New(Options{Model: arm32.NewModel(lift.Model{}), Backend: "tcg"}); err == nil || !strings.Contains(err.Error(), `"tcg": use jit or interp`) {
		t.Errorf("error = %v", err)
	}
}
