package campaign

import (
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// loopProver spares a mutant the rest of its budget by showing that it is back in an earlier state.
// When a run has gone long without passing a checkpoint, it takes a snapshot and watches for a
// while whether the same instruction comes round with everything the same.
type loopProver struct {
	machine machine.Machine
	hook    engine.Hook
	// deadline is the count at which to start or to stop watching.
	deadline uint64
	patience uint64

	snapshot    machine.Snapshot // nil unless watching
	referee     referee
	clockReads  uint64
	testCase    uint32
	falseAlarms int
}

const (
	minPatience    = 400_000
	maxFalseAlarms = 64
)

func newLoopProver(m machine.Machine) *loopProver {
	p := &loopProver{machine: m}
	p.hook = engine.Hook{Order: machine.OrderDebugger, Incidental: true, BeforeInstruction: p.compareRegisters}
	return p
}

// expectProgress starts the wait afresh. interval is the usual distance between checkpoints.
func (p *loopProver) expectProgress(interval uint64) {
	p.stop()
	p.patience = max(minPatience, 4*interval)
	p.deadline = p.machine.Engine().Count() + p.patience
}

func (p *loopProver) stop() {
	if p.snapshot != nil {
		p.machine.Engine().RemoveHook(&p.hook)
		p.snapshot = nil
	}
}

// proves looks at each stop of a run, and reports whether the run will never end.
func (p *loopProver) proves(stop machine.Stop, judge *referee) bool {
	e := p.machine.Engine()
	testCase := e.CPU.State[machine.SlotCase]
	switch {
	case isOwn(stop, &p.hook) && e.Count() != p.snapshot.Engine().Count:
		if *judge == p.referee && testCase == p.testCase && p.machine.ClockReads() == p.clockReads && p.machine.Matches(p.snapshot) {
			return true
		}
		if p.falseAlarms++; p.falseAlarms == maxFalseAlarms {
			p.deadline = e.Count()
		}
	case stop.Kind != machine.Limit || e.Count() < p.deadline:
	case p.snapshot == nil && e.Memory.ChangedBytes() <= affordableBytes(p.patience):
		p.snapshot, p.referee, p.clockReads, p.testCase = p.machine.Snapshot(), *judge, p.machine.ClockReads(), testCase
		p.falseAlarms, p.deadline = 0, e.Count()+p.patience/8
		e.AddHook(&p.hook)
		e.Invalidate(e.CPU.PC(), 1)
	default:
		p.stop()
		p.patience *= 4
		p.deadline = e.Count() + p.patience
	}
	return false
}

func (p *loopProver) compareRegisters(t *engine.Translation, in *engine.Instruction) {
	if then := ir.State(p.snapshot.Engine().Registers[:]); in.Address == then.Location().PC() {
		t.If(t.Registers().EmitSame(t.Builder, then), func() { t.Break(ir.None) })
	}
}
