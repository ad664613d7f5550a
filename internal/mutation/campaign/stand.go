package campaign

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// stand is a machine that makes a test's golden run under a profiler, perhaps more than once.
type stand struct {
	machine  machine.Machine
	profiler *profiler
	patience uint64

	start      machine.Snapshot
	startSlots ir.State
}

func (g *Golden) newStand() (*stand, error) {
	m, err := g.boot()
	if err != nil {
		return nil, err
	}
	return &stand{machine: m, profiler: startProfiler(m), patience: g.patience}, nil
}

// markStart must come before the first instruction.
func (s *stand) markStart() {
	s.start, s.startSlots = s.machine.Snapshot(), slices.Clone(s.machine.Engine().CPU.State[ir.CPUSlots:machine.FirstMutantSlot])
}

// rewind goes back to the start, and keeps the translated code.
func (s *stand) rewind() {
	copy(s.machine.Engine().CPU.State[ir.CPUSlots:], s.startSlots)
	s.machine.Restore(s.start)
	s.machine.SetPatience(s.patience, s.patience)
	s.profiler.reset()
}
