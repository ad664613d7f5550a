package engine

import (
	"encoding/binary"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

var seeds = flag.Uint64("seeds", 1000, "the number of random programs")

// randomProgram draws instructions from the table, with short conditional branches among them.
func randomProgram(source *rand.Rand, thumb bool) (code []byte) {
	rows := arm.Rows()
	for len(code) < 200 {
		if source.IntN(8) == 0 {
			cond, distance := arm.Cond(source.IntN(15)), source.IntN(12)-4
			if thumb {
				code = binary.LittleEndian.AppendUint16(code, 0xd000|uint16(cond%14)<<8|uint16(uint8(distance)))
			} else {
				code = append(code, littleEndian(branch(cond, source.IntN(4) == 0, distance))...)
			}
			continue
		}
		if !thumb && source.IntN(30) == 0 {
			code = append(code, littleEndian(returnByLR)...)
		}
		row := rows[source.IntN(len(rows))]
		if row.Thumb != thumb || row.Op.IsVector() && source.IntN(4) > 0 {
			continue
		}
		in, ok := row.Random(source, 0, arm.CortexA15)
		switch {
		case !ok || in.Flow() != arm.FlowNext:
		case !thumb:
			code = append(code, littleEndian(in.Raw)...)
		case in.Size == 2:
			code = binary.LittleEndian.AppendUint16(code, uint16(in.Raw))
		default:
			code = append(code, littleEndian(in.Raw>>16|in.Raw<<16)...)
		}
	}
	return code
}

// runOver runs to a limit, and skips each instruction that traps or faults.
func runOver(e *Engine, limit uint64, run func(limit uint64) Exit) (skipped []uint64) {
	for e.Count() < limit {
		if exit := run(limit); exit.Kind != Limit {
			in, fault := e.Fetch(e.CPU.Location())
			if skipped = append(skipped, e.Count()); fault != nil {
				break
			}
			e.count++
			e.CPU.Jump(e.CPU.Location().Address + ir.Address(in.Size))
		}
	}
	return skipped
}

// The reference is the stepper alone: no blocks, no optimiser, and every access checked in full.
func TestRandomProgramsRunAsTheyStep(t *testing.T) {
	onEachBackend(t, func(t *testing.T, kind Backend) {
		e, reference := newGuest(t, kind), newGuest(t, Interpreter)
		reference.Model().(*arm32.Model).RareModes = true
		step := func(uint64) Exit {
			if reference.step().Finished == 0 {
				return Exit{Kind: Trapped}
			}
			return Exit{Kind: Limit}
		}
		// Some instructions are instrumented, and must be seen in the same order.
		checksum := &Hook{Order: 1, BeforeInstruction: func(t *Translation, in *Instruction) {
			if in.Address%28 == 0 {
				t.Set(counter, t.Add(t.Mul(t.Get(counter), t.Const(31)), t.Add(t.Flag(ir.FlagC), t.Get(lift.RegSlot(1)))))
			}
		}}
		e.AddHook(checksum)
		reference.AddHook(checksum)
		e.Memory.Map(0, memory.PageSize, memory.Read|memory.Write)
		empty := e.Snapshot()
		for seed := range *seeds {
			source := rand.New(rand.NewPCG(seed, 2))
			e.Restore(empty)
			thumb := seed%2 == 1
			e.Memory.Poke(codeAddress, randomProgram(source, thumb))
			e.CPU.SetLocation(lift.At(codeAddress, thumb, 0))
			e.CPU.SetFlags(ir.AllFlags, ir.Flags(source.Uint32()))
			armCPU(e).SetFPSCR(source.Uint32N(2) << 4)
			for r := range arm.PC {
				armCPU(e).SetReg(r, []uint32{dataAddress + source.Uint32N(dataSize)&^3, source.Uint32N(64), source.Uint32()}[source.IntN(5)%3])
			}
			armCPU(e).SetReg(arm.LR, uint32(e.CPU.Location().Address))
			for slot := lift.SlotS0; slot < ir.CPUSlots; slot++ {
				e.CPU.State[slot] = source.Uint32()
			}
			reference.Restore(e.Snapshot())
			for range 3 {
				limit := e.Count() + source.Uint64N(100)
				got, want := runOver(e, limit, e.Run), runOver(reference, limit, step)
				sameState := slices.Equal(e.CPU.State[:counter+1], reference.CPU.State[:counter+1])
				if !sameState || !slices.Equal(got, want) || e.Count() != reference.Count() || !e.Memory.Matches(reference.Memory.Snapshot()) {
					t.Fatalf("seed %d: by %d it skipped %v, want %v\n%x, want\n%x", seed, limit, got, want, *e.Registers(), *reference.Registers())
				}
			}
		}
	})
}
