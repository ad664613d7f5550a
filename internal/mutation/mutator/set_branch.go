package mutator

import (
	"fmt"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

func (g *generator) proposeBranch() {
	for i := range g.allDecisions() {
		g.add(g.force(&g.decisions[i], true))
		g.add(g.force(&g.decisions[i], false))
	}
}

func (f *code) forcingSteps(decision *program.Decision, outcome bool) (steps []edit.Step) {
	for _, override := range overridesFor(decision, outcome) {
		if override.Target != 0 {
			steps = append(steps, edit.TargetStep(override.Addr, override.Target))
		} else {
			steps = append(steps, f.ConditionStep(f.At(override.Addr), override.Cond))
		}
	}
	return steps
}

func overridesFor(decision *program.Decision, outcome bool) []program.Override {
	if outcome {
		return decision.ForceTrue
	}
	return decision.ForceFalse
}

// force proposes the mutant in which a decision always comes out one way.
func (f *conditions) force(decision *program.Decision, outcome bool) proposal {
	p := proposal{decision: decision, steps: f.forcingSteps(decision, outcome), change: f.forcedChange(decision, outcome)}
	subject := map[source.Construct]string{source.If: "`if` ", source.Loop: "loop ", source.Conditional: "`?:` "}[decision.Kind]
	subject = "the " + subject + "condition"
	joined := 0
	for _, address := range decision.Tests {
		joined += len(f.conditionalComparisons(f.At(address)))
	}
	switch whole := f.conditionOf(decision); {
	case len(p.steps) == 0, decision.Position.Line == 0 && len(p.steps) == 1: // without the source, nothing says which way is "true"
	case !f.knowsTrueFromFalse(decision):
		p.sentence = subject + " is forced: " + f.forcedWay(decision, overridesFor(decision, outcome), outcome)
	case joined > 0 && (whole == nil || len(whole.Atoms()) < len(f.comparers(decision))+joined):
		p.sentence = fmt.Sprintf("%s, with any that the optimiser has joined to it, is always %t", subject, outcome)
	case f.optimised() && whole != nil && len(whole.Atoms()) > len(f.comparers(decision))+joined:
		p.sentence = fmt.Sprintf("%s, or a part of it, is always %t", subject, outcome)
	default:
		p.sentence = fmt.Sprintf("%s is always %t", subject, outcome)
	}
	return p
}

// borrowsPosition reports whether a comparison may lack a place in the line table, and so seem to have an earlier one's.
func (f *code) borrowsPosition(compare *program.Instruction) bool {
	for i := indexOf(f.Instructions, compare) - 1; i >= 0 && f.SourceOf(f.Instructions[i].Addr) == f.SourceOf(compare.Addr); i-- {
		if f.Instructions[i].Conditional {
			return true
		}
	}
	return false
}

// knowsTrueFromFalse reports whether a decision's two ways are surely not the other way round.
func (f *code) knowsTrueFromFalse(decision *program.Decision) bool {
	first := f.At(decision.Entry)
	switch {
	case f.optimised():
		return decision.Evident && (decision.Kind == source.Loop || !f.borrowsPosition(f.comparer(first)))
	case decision.Evident, f.Meaning(first).GivesTruth():
		return true
	case first.Role != program.RoleJump: // a truth value, made by conditional instructions
		return slices.ContainsFunc(decision.ForceTrue, func(o program.Override) bool { return o.Cond == isa.Always && f.sets(o.Addr, 1) })
	}
	// Even without optimising, gcc swaps the values of a ?: whose condition has an opposite.
	maySwap := decision.Kind == source.Conditional && !f.IsFloating(f.comparer(first))
	return decision.Kind != source.Other && !maySwap || f.givesTruthValue(decision)
}

// forcedWay says what the compiled code does, where that may be either of true and false.
func (f *code) forcedWay(decision *program.Decision, overrides []program.Override, outcome bool) string {
	last := overrides[len(overrides)-1]
	in, how := f.At(last.Addr), map[bool]string{true: "always", false: "never"}[last.Cond == isa.Always]
	destination := map[bool]ir.Address{true: decision.True, false: decision.False}[outcome]
	switch {
	case len(f.comparers(decision)) > 1 && destination != 0:
		return fmt.Sprintf("it always leads to offset %#x", destination-f.function().Start)
	case in.Role == program.RoleJump:
		return "the branch is " + how + " taken"
	}
	return f.Form(in).Cond.String() + " " + how + " holds"
}
