package infection

import (
	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// EmitAccesses has emit add code for each range of memory that an instruction is about to read, and then for each that
// it is about to write. That code runs only if the access will.
func (e *Emitter) EmitAccesses(b *ir.Builder, in *engine.Instruction, emit func(address ir.Value, size ir.Address, access memory.Perm)) {
	if !e.Engine.Effects(&in.Original).Accesses() {
		return
	}
	e.reset()
	outcome := term.NewOutcome(e.graph)
	outcome.Apply(e.lift(&in.Original, in))
	e.emitRanges(b, outcome.Loads, memory.Read, emit)
	e.emitRanges(b, outcome.Stores, memory.Write, emit)
}

func (e *Emitter) emitRanges(b *ir.Builder, accesses []term.Access, kind memory.Perm, emit func(ir.Value, ir.Address, memory.Perm)) {
	g := e.graph
	for len(accesses) > 0 {
		first, size := accesses[0], accesses[0].Size()
		base, offset := g.Split(first.Address)
		for accesses = accesses[1:]; len(accesses) > 0; accesses = accesses[1:] {
			nextBase, nextOffset := g.Split(accesses[0].Address)
			if accesses[0].When != first.When || nextBase != base || g.Node(first.Address).Type.Wrap(nextOffset-offset) != uint64(size) {
				break
			}
			size += accesses[0].Size()
		}
		body := func() { emit(g.Emit(b, first.Address), size, kind) }
		if first.When == g.True {
			body()
		} else {
			b.If(g.Emit(b, first.When), body)
		}
	}
}
