package infection

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// searchLimit is how many instructions one question may visit before all that is left counts as live.
const searchLimit = 400

// search asks which of some registers and flags the golden run can read before it writes them.
// Unlike the liveness that chooses mutants, it assumes no calling convention: it follows the code
// itself, along the edges that the golden run may have taken.
type search struct {
	emitter *Emitter
	edited  func(address ir.Address) bool
	visited map[visit]ir.SlotSet
	left    int
	live    ir.SlotSet
}

type visit struct {
	at    ir.Location
	calls *call
}

// call is a stack of return addresses.
type call struct {
	returnTo ir.Location
	outer    *call
}

// after follows every way out of an instruction.
func (s *search) after(in *isa.Inst, address ir.Address, wanted ir.SlotSet, calls *call) {
	next := in.Next(address)
	flow := in.Flow
	if flow == isa.FlowNext || in.Conditional {
		s.from(next, wanted, calls)
	}
	if flow.Calls() {
		calls = &call{next, calls}
	}
	if target, ok := in.Target(address); ok {
		s.from(target, wanted, calls)
		return
	}
	if flow == isa.FlowReturn && calls == nil { // a test that ignores a result could have looked at it
		convention := s.emitter.Engine.Model().Arch().Convention()
		result := convention.Whole(convention.Results[0]).Union(ir.SlotsOf(convention.FloatArguments[:min(len(convention.FloatArguments), 2)]...))
		s.live = s.live.Union(wanted.Intersect(result))
	}
	targets, known := s.emitter.Golden.Targets(address)
	switch {
	case flow == isa.FlowNext:
	case flow == isa.FlowReturn && calls != nil:
		s.from(calls.returnTo, wanted, calls.outer)
	case known:
		for _, target := range targets {
			s.from(ir.Location{Address: target}, wanted, calls)
		}
	default:
		s.live = s.live.Union(wanted)
	}
}

func (s *search) from(at ir.Location, wanted ir.SlotSet, calls *call) {
	address, key := at.PC(), visit{at, calls}
	if wanted = wanted.Without(s.live).Without(s.visited[key]); wanted.Empty() {
		return
	}
	s.visited[key] = s.visited[key].Union(wanted)
	in, fault := s.emitter.Engine.Fetch(at)
	// Beyond an edit the mutant may leave the golden run's paths, and read anything.
	if s.left--; s.left < 0 || fault != nil || s.edited(address) {
		s.live = s.live.Union(wanted)
		return
	}
	if !s.emitter.Golden.MayHaveRun(address) {
		return
	}
	effects := s.emitter.Engine.Effects(&in)
	s.live = s.live.Union(wanted.Intersect(effects.Reads))
	if !in.Conditional && !effects.Traps { // the machine may take an exception in its place
		wanted = wanted.Without(effects.Writes)
	}
	s.after(&in, address, wanted, calls)
}
