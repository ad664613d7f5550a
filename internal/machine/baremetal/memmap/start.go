package memmap

import (
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/machine/baremetal/core"
)

// stacksSetByCode returns the constants that the first instructions put in a stack pointer.
func (m *Map) stacksSetByCode(chip core.Chip) (tops []ir.Address) {
	const lookAhead = 64
	done, stack := term.NewOutcome(term.NewGraph()), m.object.Arch.Convention().Stack
	at := ir.Location{Address: m.Start.Entry}
	for range lookAhead {
		in := m.object.InstructionAt(at)
		if in.Flow.Calls() || in.Flow == isa.FlowTrap || in.Conditional && in.Flow != isa.FlowNext {
			at = in.Next(in.Addr)
			continue
		}
		done.Apply(isa.Meaning(m.object.Arch, &ir.Builder{}, &in.Inst, in.Addr))
		source, sets := stack, in.Writes.Has(stack) && !in.Accesses() || in.Loaded > 0 && in.Writes == ir.SlotsOf(stack) && !in.Reads.Has(stack)
		if chip.SetsStack(&in.Inst) {
			source, sets = in.Reads.First(), true
		}
		if top, ok := m.object.Fixed(done.Graph, done.Get(source)); sets && ok && top != 0 {
			tops = append(tops, ir.Address(top))
		}
		at = in.Next(in.Addr)
		if in.Flow != isa.FlowNext {
			target, ok := m.object.Fixed(done.Graph, done.Target)
			if !ok || in.Flow == isa.FlowStop {
				break
			}
			at, done.Jumped = ir.Location{Address: ir.Address(target)}, done.False
		}
	}
	return tops
}
