package mutator

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

// wordConstant words the change of a constant that an instruction puts in a register. That may be only a part,
// from which the next instruction makes the whole.
func (f *plumbing) wordConstant(p proposal, in *program.Instruction) proposal {
	from, known := f.constantFrom(in)
	users := f.users(in)
	isPart := len(users) == 1 && users[0].Block == in.Block &&
		(f.completes(users[0], in) || f.buildsConstant(users[0]) && !f.isCopy(users[0]) && f.operands(users[0]).Len() == 1)
	if !known || !isPart && !f.buildsConstant(in) {
		return p
	}
	whole := func(part uint32) string {
		if isPart {
			value, _ := f.Terms.Eval(f.Meaning(users[0]).Result, func(ir.Slot) uint32 { return part })
			part = uint32(value)
		}
		return isa.Readable(part)
	}
	if to, changed := f.constantAfter(p, in); changed {
		p.sentence = isa.ConstantSentence(whole(from), whole(to))
	}
	return p
}

// constantAfter returns the number that an instruction gives once a proposal has changed it, or its literal.
func (f *code) constantAfter(p proposal, in *program.Instruction) (uint32, bool) {
	mutant, failure := f.Build(p.steps)
	if failure != nil {
		return 0, false
	}
	changed := &mutant.Edits[0]
	if changed.Class == isa.Data {
		return uint32(edit.LittleEndian(changed.After)), true
	}
	number, ok := f.Terms.Constant(f.Values().At(in, f.EditedMeaning(in, changed.Replacement[0]).Result))
	return uint32(number), ok
}
