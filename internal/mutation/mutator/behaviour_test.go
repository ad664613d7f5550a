package mutator_test

import (
	"encoding/binary"
	"hash/fnv"
	"math/rand/v2"
	"testing"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/mutation"
)

const codeAddress = 0x10000

// bench runs single instructions.
type bench struct {
	*engine.Engine
	replacement []isa.Inst
}

func newBench(t *testing.T) *bench {
	e, err := engine.New(engine.Options{Model: arm32.NewModel(lift.Model{Features: arm.CortexA15 | arm.FPv5}), Backend: engine.Interpreter, Verify: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	b := &bench{Engine: e}
	e.Memory.Map(codeAddress, memory.PageSize, memory.Read|memory.Execute)
	e.AddHook(&engine.Hook{Order: 1, BeforeInstruction: func(_ *engine.Translation, in *engine.Instruction) {
		if in.Address == codeAddress {
			in.Replacement = b.replacement
		}
	}})
	return b
}

// behaviour hashes what replacement does in the place of an edit's instruction, in states that are
// rich in boundary values.
func (b *bench) behaviour(t *testing.T, edit *mutation.Edit, replacement ...isa.Inst) uint64 {
	b.replacement = replacement
	b.Memory.Poke(codeAddress, edit.Before)
	b.InvalidateAll()
	limit, source, hash := arm32.Operands(new(edit.Original())).Imm, rand.New(rand.NewPCG(1, 1)), fnv.New64()
	for range 150 {
		values := [...]uint32{
			source.Uint32(), source.Uint32(), source.Uint32(), limit, limit + 1, limit - 1, -limit,
			0, 1, ^uint32(0), 1 << 31, 1 << source.IntN(32), source.Uint32N(33),
		}
		registers := b.Registers()
		*registers = engine.Registers{}
		for r := range arm.PC {
			(lift.CPU{State: b.CPU.State}).SetReg(r, values[source.IntN(len(values))])
		}
		for slot := int(lift.SlotS0); slot < len(registers); slot++ {
			registers[slot] = values[source.IntN(len(values))]
		}
		(lift.CPU{State: b.CPU.State}).SetAPSR(source.Uint32())
		b.CPU.SetLocation(ir.At(codeAddress, edit.Mode))
		if exit := b.Run(b.Count() + 1); exit.Kind != engine.Limit {
			t.Fatalf("%v does not run: %+v", replacement, exit)
		}
		_ = binary.Write(hash, binary.LittleEndian, registers[:])
	}
	return hash.Sum64()
}

func TestNoMutantBehavesAsTheOriginalOrAsAnother(t *testing.T) {
	type shape struct {
		row           *arm.Row
		imm           uint32
		amount        uint8
		sharesD, sets bool
	}
	b, tried, checked := newBench(t), map[shape]bool{}, 0
	for _, build := range builds {
		var functions []string
		if build == armO2 {
			functions = []string{"__aeabi_*"}
		}
		var address ir.Address
		var known map[uint64]string
		for _, m := range generate(t, open(t, build, sample), "all", functions...) {
			edit := &m.Edits[0]
			if len(m.Edits) > 1 || len(edit.Replacement) != 1 || m.Equivalent != "" {
				continue
			}
			in := arm32.Operands(new(edit.Original()))
			if key := (shape{in.Row, in.Imm, in.Amount, in.Rd == in.Rn, in.S}); edit.Address != address {
				if address, known = edit.Address, nil; !tried[key] && in.AccessSize() == 0 && in.Flow() == arm.FlowNext {
					tried[key], known = true, map[uint64]string{b.behaviour(t, edit, edit.Original()): "the original"}
				}
			}
			if known == nil {
				continue
			}
			checked++
			behaviour := b.behaviour(t, edit, edit.Replacement...)
			if twin, ok := known[behaviour]; ok {
				t.Errorf("%s of `%v` behaves as %s", edit.Mutator, in, twin)
			}
			known[behaviour] = edit.Mutator
		}
	}
	if checked < 2000 {
		t.Errorf("only %d mutants were checked", checked)
	}
}
