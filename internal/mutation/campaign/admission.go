package campaign

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/framework"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// testEnds is where a framework that holds back its output can be asked whether a test has failed. That decides
// verdicts, so it is the same with and without short cuts. No skip passes over a failure, as the result is read right there.
type testEnds map[*program.Object][]ir.Address

// findTestEnds returns nil if the golden run's framework has none.
func (g *Golden) findTestEnds() testEnds {
	ends := testEnds{}
	for _, object := range g.Objects() {
		if addresses := g.suite.TestEnds(object); addresses != nil {
			ends[object] = addresses
		}
	}
	if len(ends) == 0 || g.KillOn != KillOnTests {
		return nil
	}
	return ends
}

// watch makes a machine break at each.
func (ends testEnds) watch(m machine.Machine, golden *Golden) *entries {
	for object, addresses := range ends {
		for _, linked := range addresses {
			for _, address := range golden.addressesOf(Place{object, linked}) {
				m.Engine().Invalidate(address, 1)
			}
		}
	}
	return watchEntries(m, orderEntries-1, func(object *program.Object) []ir.Address { return ends[object] })
}

// attendTestEnd has the guest flush its output after a test that has failed. Once it is back, the referee has the
// name and the assertion, and the run is over.
func (r *run) attendTestEnd(stop machine.Stop) machine.Stop {
	e := r.machine.Engine()
	if r.beforeFlush == nil {
		if !framework.Admits(r.machine) {
			return stop
		}
		if flush := findFlush(r.machine.Mappings()); flush != 0 {
			r.beforeFlush = new(*e.Registers())
			callFlush(e.CPU, flush)
		}
		return stop
	}
	*e.Registers(), r.beforeFlush = *r.beforeFlush, nil
	if r.referee.heed(r.referee.suite.Confirm()); r.referee.verdict.Status != "" {
		return machine.Stop{Kind: machine.Interrupted}
	}
	return stop
}

// callFlush sends a CPU from the first instruction of a function to flush every stream, and then back there.
func callFlush(cpu isa.CPU, flush ir.Address) {
	cpu.SetRegister(cpu.Link, uint64(cpu.Location().Address))
	cpu.SetArgument(0, 0)
	cpu.Jump(flush)
}

// findFlush looks for a function that flushes every stream when it is given a null pointer.
func findFlush(mappings []machine.Mapping) ir.Address {
	for _, name := range []string{"fflush", "_IO_flush_all"} {
		for _, mapping := range mappings {
			if symbol, ok := mapping.Object.Symbol(name); ok && symbol.Kind == objfile.SymbolFunction {
				return symbol.Value() + mapping.Bias
			}
		}
	}
	return 0
}
