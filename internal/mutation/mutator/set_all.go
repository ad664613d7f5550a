package mutator

import (
	"slices"

	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

// proposeAll tries every mutator on every instruction and literal.
func (g *generator) proposeAll() {
	for i := range g.Instructions {
		in := &g.Instructions[i]
		if in.Validity != isa.Defined {
			continue
		}
		g.allConditions(in)
		if in.Linked || !in.IsPlain() {
			continue // what these would do depends on the layout
		}
		for _, spelling := range g.worthTrying(g.Editor.Mutators(&in.Inst)) {
			g.add(one(in, spelling))
		}
	}
	for _, literal := range g.Literals {
		if !literal.Address && g.function().Contains(literal.Addr) {
			signBit := uint64(1) << (8*literal.Size - 1)
			for _, value := range [...]uint64{literal.Value + 1, literal.Value - 1, 0, literal.Value ^ signBit} {
				g.add(proposal{steps: []edit.Step{edit.DataStep(literal.Addr, literal.Size, value)}})
			}
		}
	}
}

// worthTrying drops the mutators of unwanted classes, unless operands are wanted: a change to one may restate any of them.
func (g *generator) worthTrying(spellings []string) []string {
	if g.wants(isa.Operand) {
		return spellings
	}
	return slices.DeleteFunc(spellings, func(text string) bool {
		spelling, _ := isa.ParseSpelling(text)
		return !g.wants(spelling.Class)
	})
}

func (g *generator) allConditions(in *program.Instruction) {
	current := g.Form(in).Cond
	choices := []isa.Cond{isa.Always, isa.Never}
	if g.At(in.End()) == nil {
		choices = choices[:1] // skipping it would run on into data
	}
	if current != isa.Always {
		choices = append(choices, current.Not())
		if other, ok := current.Boundary(g.IsFloating(g.comparer(in)) && (g.comparer(in) != in || g.Meaning(in).TestsItself())); ok {
			choices = append(choices, other)
		}
	}
	for _, choice := range choices {
		g.add(proposal{steps: []edit.Step{g.ConditionStep(in, choice)}})
	}
}
