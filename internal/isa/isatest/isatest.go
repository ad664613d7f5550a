// Package isatest checks what analysis assumes of every guest.
package isatest

import (
	"math/rand/v2"
	"testing"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/interp"
	"goldrun/internal/ir"
	"goldrun/internal/ir/irtest"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
)

const address = 0x1000

// CheckMeanings runs short sequences of random instructions in the interpreter. Each must change only the
// slots that its Effects write, and depend only on those that they read. The terms of the sequence, turned
// back into IR, must give the same values.
func CheckMeanings(t *testing.T, arch isa.Arch, sequences int, draw func(*rand.Rand) isa.Inst) {
	c := checker{T: t, arch: arch, rig: irtest.NewRig(t, arch.Convention().Word), Generator: irtest.NewGenerator(arch.Convention().Word, 1)}
	compared := 0
	for range sequences {
		start := c.randomState()
		state, outcome := start, term.NewOutcome(term.NewGraph())
		var texts []string
		for range 1 + c.IntN(3) {
			in := draw(c.Rand)
			block := isa.Meaning(arch, &ir.Builder{}, &in, address)
			effects := block.Effects()
			if jumps := in.Flow != isa.FlowNext && in.Flow < isa.FlowTrap; jumps != effects.Jumps && !effects.Traps {
				t.Fatalf("`%s`: its flow and its meaning disagree", arch.Text(&in, address))
			}
			if in.Flow != isa.FlowNext || effects.Stored > 0 || effects.Traps {
				continue
			}
			if after, finished := c.checkEffects(&in, block, state); finished {
				state, texts = after, append(texts, arch.Text(&in, address))
				outcome.Apply(block)
			}
		}
		emit := func(b *ir.Builder) {
			for slot := range outcome.Written.All() {
				b.Set(ir.CPUSlots+slot, outcome.Emit(b, outcome.Get(slot)))
			}
		}
		if after, _ := c.run(emit, start); after != start {
			t.Fatalf("%q: working out its terms changes the state", texts)
		}
		for slot := range outcome.Written.All() {
			if got := c.rig.Arena.State[ir.CPUSlots+slot]; got != state[slot] {
				t.Fatalf("%q: the term of slot %d gives %#x, want %#x", texts, slot, got, state[slot])
			}
			compared++
		}
	}
	if compared < sequences {
		t.Errorf("only %d values were compared", compared)
	}
}

// cpu has the flags in the slots that analysis gives them.
type cpu [ir.CPUSlots]uint32

type checker struct {
	*testing.T
	*irtest.Generator
	arch isa.Arch
	rig  *irtest.Rig
}

func (c checker) randomState() (state cpu) {
	for slot := range c.arch.Convention().Computed().All() {
		switch state[slot] = uint32(c.Number()); {
		case slot <= ir.SlotV:
			state[slot] &= 1
		case c.arch.Convention().Outcomes.Has(slot):
			state[slot] &= uint32(ir.AllFlags)
		}
	}
	return state
}

func (c checker) checkEffects(in *isa.Inst, block *ir.Block, before cpu) (after cpu, finished bool) {
	lift := func(b *ir.Builder) { c.arch.Lift(b, in, isa.Site{Address: address}) }
	if after, finished = c.run(lift, before); !finished {
		return after, false
	}
	effects, other := block.Effects(), c.randomState()
	given := effects.Reads
	if block.Guard() != ir.None {
		given = given.Union(effects.Writes)
	}
	for slot := range given.All() {
		other[slot] = before[slot]
	}
	other, _ = c.run(lift, other)
	for slot := range ir.CPUSlots {
		if written := effects.Writes.Has(slot); written && other[slot] != after[slot] || !written && after[slot] != before[slot] {
			c.Fatalf("`%s`: slot %d is not as its effects say", c.arch.Text(in, address), slot)
		}
	}
	return after, true
}

func (c checker) run(emit func(*ir.Builder), state cpu) (_ cpu, finished bool) {
	var b ir.Builder
	b.Begin(ir.Point{})
	emit(&b)
	b.Jump(ir.Location{})
	live := c.rig.Arena.State
	copy(live, state[:])
	live[ir.SlotFlags] = state[ir.SlotN] | state[ir.SlotZ]<<8 | state[ir.SlotC]<<16 | state[ir.SlotV]<<24
	exit := interp.New(live, c.rig.Memory).Step(interp.Prepare(&b.Block))
	copy(state[:], live)
	for slot := range ir.FlagSlots.All() {
		state[slot] = uint32(live.Flags()) >> (8 * slot) & 1
	}
	return state, exit.Kind != backend.Faulted
}
