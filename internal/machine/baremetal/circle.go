package baremetal

import (
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
)

const (
	// maxWalk is the longest path that is followed, in instructions.
	maxWalk = 256
	// calmTicks is enough for one of them to have been handled from start to end.
	calmTicks = 3
)

// calm is a moment since which there has been no output, and no event but ticks.
type calm struct{ events, ticks uint64 }

func (m *Machine) calmNow() calm {
	return calm{m.status.Exceptions - m.status.Ticks + m.interventions, m.status.Ticks}
}

// circlesForEver reports whether the CPU is in a loop without a decision, and so is any tick that
// can interrupt it. Such code does the same each time round, whatever its counters hold: if it has
// printed nothing so far, it never will.
func (m *Machine) circlesForEver() bool {
	now := m.calmNow()
	if now.events != m.calm.events {
		m.calm = now
		return false
	}
	if handler, ticking := m.core.TickHandler(); ticking {
		if now.ticks < m.calm.ticks+calmTicks || !m.walk(ir.Location{Address: handler}, false) {
			return false
		}
	}
	return m.walk(m.engine.CPU.Location(), true)
}

// walk follows code that takes no decision and uses only fixed addresses, until it has come round
// to its start twice, for a loop, or else has returned.
func (m *Machine) walk(start ir.Location, loop bool) bool {
	var returns []ir.Location
	var builder ir.Builder
	done := term.NewOutcome(term.NewGraph())
	var firstLap []term.Term
	at, laps := start, 0
	for range maxWalk {
		in, fault := m.engine.Fetch(at)
		// What traps may change which exceptions can be taken, unless it only waits.
		endsHandler := in.Flow == isa.FlowReturn && len(returns) == 0
		if fault != nil || in.Conditional || in.Governs > 0 || in.Validity != isa.Defined || m.usesSystem(&in) && !endsHandler {
			return false
		}
		done.Apply(isa.Meaning(m.object.Arch, &builder, &in, at.PC()))
		done.Jumped = done.False
		switch next := in.Next(at.PC()); {
		case in.Flow == isa.FlowNext:
			at = next
		case in.Flow == isa.FlowJump || in.Flow == isa.FlowCall:
			if in.Flow == isa.FlowCall {
				returns = append(returns, next)
			}
			at, _ = in.Target(at.PC())
		case in.Flow == isa.FlowReturn && len(returns) > 0:
			at, returns = returns[len(returns)-1], returns[:len(returns)-1]
		default:
			_, fixed := m.addressesIn(done)
			return in.Flow == isa.FlowReturn && !loop && fixed
		}
		if at != start {
			continue
		}
		addresses, fixed := m.addressesIn(done)
		if laps++; laps == 2 {
			return loop && len(returns) == 0 && fixed && slices.Equal(addresses, firstLap)
		}
		firstLap, done.Loads, done.Stores = addresses, nil, nil
	}
	return false
}

// usesSystem reports whether an instruction needs the core for more than to wait or to signal an event.
func (m *Machine) usesSystem(in *isa.Inst) bool {
	return m.engine.Effects(in).Traps && !m.object.Arch.Waits(in)
}

// addressesIn returns those that some code accesses, and whether none depends on what it has loaded, apart
// from literals.
func (m *Machine) addressesIn(done *term.Outcome) (addresses []term.Term, fixed bool) {
	varies := func(t term.Term) bool {
		load := done.Node(t)
		rest, address := done.Split(load.Args[0])
		isLiteral := rest == 0 && m.engine.Memory.Check(ir.Address(address), 1, memory.Write) != nil
		return load.Kind == ir.Peek && !isLiteral
	}
	for _, access := range slices.Concat(done.Loads, done.Stores) {
		if done.Contains(access.Address, varies) {
			return nil, false
		}
		addresses = append(addresses, access.Address)
	}
	return addresses, true
}
