package mutator

import (
	"fmt"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/program"
)

// A sequence is the instructions, up to a dozen, in which a compiler multiplies or divides by a constant.
// They are one operator in the source, and get one mutant. They are found by what they compute, so no
// compiler's choices need be known.
type sequence struct {
	steps  []*program.Instruction // the last gives the result
	mutant proposal
}

// wrongSequences makes the mutant of each sequence, and returns the instructions that these speak for.
func (g *generator) wrongSequences(cleanup []bool) map[*program.Instruction]bool {
	steps := map[*program.Instruction]bool{}
	for block := range g.Blocks {
		sequences := slices.Concat(g.sequencesIn(block), g.remaindersIn(block))
		for _, s := range sequences {
			for _, in := range s.steps {
				steps[in] = true
			}
			result := s.steps[len(s.steps)-1]
			isStep := slices.ContainsFunc(sequences, func(other sequence) bool { return g.onlyFeeds(result, other) })
			if !cleanup[block] && !isStep {
				g.addIfLive(s.mutant)
			}
		}
	}
	return steps
}

// sequencesIn returns a block's sequences, in the order of their results.
func (f *origins) sequencesIn(block int) (sequences []sequence) {
	divisions, wanted := divisionFinder{code: f.code}, false
	code := f.Blocks[block].Instructions
	for i := range code {
		divisions.mayRound = divisions.mayRound || f.usesSign(&code[i])
		wanted = wanted || divisions.mayRound || f.multipliesLong(&code[i]) || f.shiftsLeft(&code[i])
	}
	if !wanted {
		return nil
	}
	run, wideRun, wideDivisions := f.newSampler(block, ir.I32), f.newSampler(block, ir.I64), divisions
	divisions.typ, wideDivisions.typ = ir.I32, ir.I64
	for i := range code {
		if f.Convention().Word == ir.I64 && wideRun.result(&code[i]) != nil {
			if found, ok := wideDivisions.find(wideRun.result(&code[i])); ok {
				sequences = append(sequences, found)
				continue
			}
		}
		result := run.result(&code[i])
		if result == nil {
			continue
		}
		if found, ok := divisions.find(result); ok {
			sequences = append(sequences, found)
		} else if found, ok := f.findProduct(run, result); ok {
			sequences = append(sequences, found)
		}
	}
	return sequences
}

// onlyFeeds reports whether a result is no more than a step of another sequence.
func (f *code) onlyFeeds(result *program.Instruction, other sequence) bool {
	var staysWithin func(in *program.Instruction) bool
	staysWithin = func(in *program.Instruction) bool {
		within := f.onlyUsedBy(in, func(user *program.Instruction) bool {
			return slices.Contains(other.steps, user) || f.isCopy(user) && user.Addr > in.Addr && staysWithin(user)
		})
		if !within {
			return false
		}
		last, slot := slices.MaxFunc(f.users(in), byPlace), f.destination(in)
		return last.Writes.Has(slot) || !last.LiveOut.Has(slot) // nor does the caller get it
	}
	return slices.Contains(other.steps[:len(other.steps)-1], result) && staysWithin(result)
}

func (f *code) shiftsLeft(in *program.Instruction) bool {
	meaning := f.Meaning(in)
	return meaning.Has(meaning.Result, ir.Shl) && f.madeOf(in, ir.Add, ir.Sub, ir.Shl)
}

// findProduct returns the shifts and sums that make result a multiple of an earlier value.
func (f *origins) findProduct(run *sampler, result *sampled) (sequence, bool) {
	isForeign := func(in *program.Instruction) bool {
		role := f.Form(in).Constant.Role
		return in.Conditional || !f.madeOf(in, ir.Add, ir.Sub, ir.Shl) || role != isa.NoConstant && role != isa.Amount
	}
	for _, source := range slices.Backward(result.sources(nil)[1:]) {
		factor, isMultiple := source.factorTo(result.samples)
		if !isMultiple {
			continue
		}
		steps := result.stepsAfter(source)
		if len(steps) > 1 && !slices.ContainsFunc(steps, isForeign) && !f.isWrittenAsShifts(result.from) {
			return sequence{steps, f.wrongProduct(run, result, source, factor)}, true
		}
	}
	return sequence{}, false
}

func (f *origins) wrongProduct(run *sampler, result, source *sampled, factor int32) proposal {
	in := result.from
	if f.formsAddress(in) {
		return proposal{}
	}
	p := f.slipOf(in)
	if f.isShift(in) {
		p = f.withConstant(in, f.Form(in).Constant.Value+1)
	}
	if len(p.steps) == 0 {
		return p
	}
	if mutant, failure := f.Build(p.steps); failure == nil {
		mutated := run.evaluate(in, f.EditedMeaning(in, mutant.Edits[0].Replacement[0]).Result)
		if wrong, isMultiple := source.factorTo(mutated); isMultiple {
			p.sentence = fmt.Sprintf("the factor %d behaves as %d", factor, wrong)
		}
	}
	return p
}

func (f *origins) isWrittenAsShifts(in *program.Instruction) bool {
	return slices.ContainsFunc(f.exprsAt(in), func(e *written.Expr) bool { return e.Operator() == "<<" })
}
