package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// wrongDecisions forces each decision of the code, and leaves out each part of one that has several. Where
// the source is at hand, most are mutants already.
func (g *generator) wrongDecisions(cleanup []bool) {
	for i := range g.allDecisions() {
		decision := &g.decisions[i]
		first := g.At(decision.Tests[0])
		if cleanup[first.Block] || len(decision.Tests) == 1 && g.dispatches(g.comparer(first)) {
			continue
		}
		if covers := g.coverageOf(decision); decision.Kind != source.Loop || covers != nil && covers.Outer != nil {
			g.addUnlessEndless(g.force(decision, true))
		}
		g.addUnlessEndless(g.force(decision, false))
		g.missingClauses(decision)
		for _, address := range decision.Tests {
			g.missingComparisons(g.At(address))
		}
	}
}

func (g *generator) addUnlessEndless(p proposal) {
	if p.change == nil || !p.change.IsEndless {
		g.add(p)
	}
}

func (g *generator) missingClauses(decision *program.Decision) {
	var jumps []*program.Instruction
	for _, address := range decision.Tests {
		if in := g.At(address); in != nil && in.Role == program.RoleJump {
			jumps = append(jumps, in)
		}
	}
	if len(jumps) < 2 {
		return
	}
	settles := func(address ir.Address) bool { return address == decision.True || address == decision.False }
	for i, jump := range jumps {
		ways := map[isa.Cond]ir.Address{isa.Always: jump.To.PC(), isa.Never: jump.End()}
		for _, forced := range [...]isa.Cond{isa.Always, isa.Never} {
			// Leaving out a clause means going on to the next or, from the last, the way that none before it goes.
			if to := ways[forced]; !settles(to) || settles(ways[forced.Not()]) && !leadsTo(jumps[max(i-1, 0)], to) {
				g.addUnlessEndless(g.withoutClause(jump, forced))
			}
		}
	}
}

func (f *conditions) withoutClause(jump *program.Instruction, forced isa.Cond) proposal {
	p := proposal{steps: []edit.Step{f.ConditionStep(jump, forced)}, sentence: "a part of the condition is left out"}
	if t := f.testOf[jump]; t != nil && t.covers != nil && t.feeds == nil && slices.Equal(t.code, []*program.Instruction{jump}) {
		p.change = settledChange(t.covers, t.agrees == (forced == isa.Always))
	}
	return p
}

func leadsTo(jump *program.Instruction, address ir.Address) bool {
	return jump.Direct && jump.To.PC() == address || jump.End() == address
}
