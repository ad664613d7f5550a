package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/program"
)

// remaindersIn finds each x % y that a CPU with only a division works out as x - x/y*y. Its mutant gives the quotient.
func (f *origins) remaindersIn(block int) (sequences []sequence) {
	code := f.Blocks[block].Instructions
	for i := range code {
		divide := &code[i]
		if meaning := f.Meaning(divide); divide.Accesses() || !meaning.Has(meaning.Result, ir.DivU) && !meaning.Has(meaning.Result, ir.DivS) {
			continue
		}
		for _, multiply := range f.users(divide) {
			if steps := f.stepsToRemainder(multiply); steps != nil {
				sequences = append(sequences, f.withQuotient(divide, steps))
			}
		}
	}
	return sequences
}

// stepsToRemainder returns a quotient's user and the subtraction of its product, which may be one instruction, or nil.
func (f *origins) stepsToRemainder(multiply *program.Instruction) []*program.Instruction {
	has := func(in *program.Instruction, kind ir.Kind) bool { return f.Meaning(in).Has(f.Meaning(in).Result, kind) }
	steps := []*program.Instruction{multiply}
	if users := f.users(multiply); !has(multiply, ir.Sub) && len(users) == 1 {
		steps = append(steps, users[0])
	}
	last := steps[len(steps)-1]
	isWritten := slices.ContainsFunc(f.exprsAt(steps...), func(e *written.Expr) bool { return e.Operator() == "%" })
	if !isWritten || !has(multiply, ir.Mul) || !has(last, ir.Sub) || last.Conditional {
		return nil
	}
	return steps
}

func (f *origins) withQuotient(divide *program.Instruction, steps []*program.Instruction) sequence {
	last, quotient := steps[len(steps)-1], f.destination(divide)
	p := proposal{sentence: "`%` behaves as `/`"}
	keep := f.ChoreStep("replace", last, isa.Chore{Kind: isa.Copy, First: f.destination(last), Second: quotient})
	switch f.Values().In(last, quotient).From {
	case divide:
		p.steps = []edit.Step{keep}
	case steps[0]: // the product has taken its register
		p.steps = []edit.Step{keep, f.ConditionStep(steps[0], isa.Never)}
	}
	return sequence{steps, p}
}
