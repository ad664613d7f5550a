package mutator

import (
	"slices"

	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
)

// Copies of one expression can come to different faults: a sum may have its operands in either order, and a constant
// may be folded into another. Each such mutant would change only some copies.

// unifyCopies gives all of them the fault that most have, where another edit of the instruction does that.
func (g *generator) unifyCopies() {
	groups, order := map[spot][]int{}, []spot{}
	for i := range g.found {
		found := &g.found[i]
		if found.set != Default || found.change == nil || !g.changesArithmetic(found) {
			continue
		}
		at := spotOf(found.change)
		if groups[at] == nil {
			order = append(order, at)
		}
		groups[at] = append(groups[at], i)
	}
	for _, at := range order {
		if group := groups[at]; len(group) > 1 {
			g.unify(group)
		}
	}
}

func (g *generator) changesArithmetic(found *finding) bool {
	e, edits := found.change.Expr, g.mutants[found.mutant].Edits
	isOperand := e.IsFixed && e.Outer != nil && e.Outer.Operator() != ""
	return len(edits) == 1 && !found.change.IsSettled && (edits[0].Class == isa.Operator && e.Operator() != "" || edits[0].Class == isa.Operand && isOperand)
}

func (g *generator) unify(group []int) {
	counts := map[string]int{}
	for _, i := range group {
		counts[g.found[i].change.Sentence]++
	}
	usual := g.found[slices.MaxFunc(group, func(a, b int) int {
		return counts[g.found[a].change.Sentence] - counts[g.found[b].change.Sentence]
	})].change
	for _, i := range group {
		found := g.found[i]
		isTwice := slices.ContainsFunc(group, func(other int) bool {
			return g.found[other].steps[0].Address == found.steps[0].Address && g.found[other].change.Sentence == usual.Sentence
		})
		if !isTwice {
			g.found[i].isSuperseded = g.addAs(usual, g.otherEdits(found.steps[0]))
		}
	}
}

// otherEdits returns the ways to make nearly the change of a step.
func (f *code) otherEdits(step edit.Step) (candidates [][]edit.Step) {
	in := f.At(step.Address)
	if constant := f.Form(in).Constant; constant.Role == isa.Addend {
		return [][]edit.Step{f.withConstant(in, constant.Value-1).steps, f.withConstant(in, constant.Value+1).steps}
	}
	for _, spelling := range []string{"Rm<->Rn", "Vm<->Vn", "Rs1<->Rs2"} {
		candidates = append(candidates, []edit.Step{step, {Address: in.Addr, Mutator: spelling}})
	}
	return candidates
}

// addAs adds the first of some mutants that is a fault.
func (g *generator) addAs(wanted *written.Change, candidates [][]edit.Step) bool {
	for _, steps := range candidates {
		mutant, failure := g.Build(steps)
		if failure != nil {
			continue
		}
		if change, ok := g.explain(&mutant); ok && change.Sentence == wanted.Sentence && change.Place == wanted.Place {
			g.add(proposal{steps: steps, change: &change})
			return true
		}
	}
	return false
}
