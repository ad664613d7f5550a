package engine

import (
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

const counter = ir.CPUSlots

func increment(t *Translation, slot ir.Slot) { t.Set(slot, t.Add(t.Get(slot), t.Const(1))) }

func TestAReplacementComesAndGoes(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, countingLoop...)
		armCPU(e).SetReg(1, 10)
		start := e.Snapshot()
		for _, test := range []struct {
			replacement []uint32
			want        uint32
		}{{[]uint32{addR0Two}, 20}, {nil, 0}, {[]uint32{addR0Two, addR0One}, 30}} {
			hook := at(1, 0, replaceWith(test.replacement...))
			e.Restore(start)
			e.AddHook(hook)
			e.Invalidate(codeAddress, 4)
			mustRun(t, e, Trapped)
			expect(t, "r0", armCPU(e).Reg(0), test.want)
			expect(t, "count", e.Count(), 30)

			e.RemoveHook(hook)
			e.Restore(start)
			mustRun(t, e, Trapped)
			expect(t, "r0 without the hook", armCPU(e).Reg(0), 10)
		}
	})
}

func TestOnlyAffectedBlocksAreTranslatedAgain(t *testing.T) {
	e := newGuest(t, Interpreter, addR0One, branch(arm.AL, true, 2), supervisor, addR0One, returnByLR)
	seen := map[ir.Address]int{}
	e.AddHook(&Hook{Order: 1, BeforeInstruction: func(_ *Translation, in *Instruction) { seen[(in.Address-codeAddress)/4]++ }})
	start := e.Snapshot()
	mustRun(t, e, Trapped)
	e.Restore(start)
	e.Invalidate(codeAddress+4*2, 4)
	mustRun(t, e, Trapped)
	expect(t, "translations of the first instruction", seen[0], 1)
	expect(t, "translations of the invalidated one", seen[2], 2)
}

func TestEachPartRunsOnceAcrossBreaksAndSlowAccesses(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, addR0One, addR0One, supervisor)
		e.Memory.Attach(dataAddress, 4, &recorder{engine: e})
		breaker := at(2, 1, func(t *Translation, _ *Instruction) { t.Break(t.Const(42)) })
		e.AddHook(at(4, 1, replaceWith(addR2One, storeR2, supervisor, addR2One)))
		e.AddHook(at(3, 1, func(t *Translation, _ *Instruction) { increment(t, counter+1) }))
		e.AddHook(breaker)
		e.AddHook(at(1, 1, func(t *Translation, _ *Instruction) { increment(t, counter) }))

		expect(t, "exit", mustRun(t, e, Break), Exit{Kind: Break, Hook: breaker, Value: 42})
		expect(t, "counters at the break", [2]uint32(e.CPU.State[counter:]), [2]uint32{1, 0})
		atBreak := e.Snapshot()
		for round := range uint32(2) {
			e.Restore(atBreak)
			exit := mustRun(t, e, Trapped)
			expect(t, "count in the midst", e.Count(), 1)
			e.Finish(exit.Trap)
			mustRun(t, e, Trapped)
			expect(t, "count", e.Count(), 2)
			expect(t, "r2", armCPU(e).Reg(2), 2)
			expect(t, "counters", [2]uint32(e.CPU.State[counter:]), [2]uint32{1, 1 + round})
		}
	})
}

func TestAHookAddedAtALimitSeesTheNextInstruction(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		for limit := range uint64(4) {
			e := newGuest(t, kind, subsR1One, branch(arm.EQ, false, 3), addR0One, branch(arm.AL, false, -3))
			e.Run(100 + limit)
			e.AddHook(&Hook{Order: 1, BeforeInstruction: func(t *Translation, _ *Instruction) { increment(t, counter) }})
			e.InvalidateAll()
			e.Run(200 + limit)
			expect(t, "instructions seen", e.CPU.State[counter], 100)
		}
	})
}

func TestBlockEventsMarkBasicBlocks(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, countingLoop...)
		armCPU(e).SetReg(1, 10)
		e.AddHook(&Hook{
			Order:      1,
			BlockStart: func(t *Translation) { increment(t, counter+2*ir.Slot(t.Start.Address-codeAddress)/4) },
			BlockEnd:   func(t *Translation) { increment(t, counter+1) },
		})
		mustRun(t, e, Trapped)
		expect(t, "starts and ends", [7]uint32(e.CPU.State[counter:]), [7]uint32{0: 10, 1: 10, 6: 1})
	})
}

func TestABlockStartThatJumpsSuppressesTheBlock(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, addR0One, supervisor, addR0Two, supervisor)
		e.AddHook(&Hook{Order: 1, BlockStart: func(t *Translation) {
			if t.Start.Address == codeAddress {
				t.Jump(ir.Location{Address: codeAddress + 8})
			}
		}})
		mustRun(t, e, Trapped)
		expect(t, "r0", armCPU(e).Reg(0), 2)
	})
}

func TestAHookMayKeepThousandsOfValuesAlive(t *testing.T) {
	const count = 5000
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e := newGuest(t, kind, addR0One, supervisor)
		e.CPU.State[counter] = 3
		e.AddHook(at(1, 0, func(t *Translation, _ *Instruction) {
			var products []ir.Value
			for factor := range uint32(count) {
				products = append(products, t.Mul(t.Get(counter), t.Const(factor)))
			}
			for _, product := range products {
				t.If(t.And(product, t.Const(1)), func() { t.Set(counter+1, t.Add(t.Get(counter+1), product)) })
			}
		}))
		mustRun(t, e, Trapped)
		expect(t, "three times the sum of the odd numbers", e.CPU.State[counter+1], 3*count*count/4)
	})
}
