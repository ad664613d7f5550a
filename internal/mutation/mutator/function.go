package mutator

import (
	"sort"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

// code is a function with the questions that the sets put to its value graph. Their answers are guesses
// from the code nearby: they can add or remove a mutant, and never change a verdict.
type code struct {
	*edit.Function
	decisions []program.Decision
	decided   bool
}

func (f *code) function() *program.Function { return f.Graph.Function }

func (f *code) optimised() bool { return f.function().Optimised() }

func (f *code) allDecisions() []program.Decision {
	if !f.decided {
		f.decisions, f.decided = f.Decisions(), true
	}
	return f.decisions
}

// around returns the instructions of in's block that come before it and after it.
func (f *code) around(in *program.Instruction) (before, after []program.Instruction) {
	block := f.Blocks[in.Block].Instructions
	i := indexOf(block, in)
	return block[:i], block[i+1:]
}

func indexOf(code []program.Instruction, in *program.Instruction) int {
	return sort.Search(len(code), func(i int) bool { return code[i].Addr >= in.Addr })
}

// destination returns the register that an instruction computes or loads.
func (f *code) destination(in *program.Instruction) ir.Slot { return f.Meaning(in).Destination }

// users returns the instructions that read an instruction's result.
func (f *code) users(in *program.Instruction) []*program.Instruction {
	return f.Values().Users(f.Values().Result(in))
}

// onlyUsedBy reports whether an instruction's result has users, and all pass a test.
func (f *code) onlyUsedBy(in *program.Instruction, test func(user *program.Instruction) bool) bool {
	users := f.users(in)
	for _, user := range users {
		if !test(user) {
			return false
		}
	}
	return len(users) > 0
}

// definition returns the instruction of its block that gave a slot the value that in sees, or nil.
func (f *code) definition(in *program.Instruction, slot ir.Slot) *program.Instruction {
	if value := f.Values().In(in, slot); value != nil && value.From != nil && value.From.Block == in.Block {
		return value.From
	}
	return nil
}

// operands returns the general registers that an instruction reads, by their first slots.
func (f *code) operands(in *program.Instruction) ir.SlotSet {
	return f.Convention().Firsts(in.Reads.Intersect(f.Convention().General))
}

// constantIn returns the number that a slot holds when in runs, unless that is from the linker.
func (f *code) constantIn(in *program.Instruction, slot ir.Slot) (uint32, bool) {
	value := f.Values().In(in, slot)
	if value == nil || value.From != nil && value.From.Linked {
		return 0, false
	}
	return f.Values().Constant(value)
}

// constantFrom returns the number that an instruction gives, unless that is from the linker.
func (f *code) constantFrom(in *program.Instruction) (uint32, bool) {
	if in.Linked || in.Role != program.RolePlain {
		return 0, false
	}
	return f.Values().Constant(f.Values().Result(in))
}

func (f *code) holdsZero(in *program.Instruction, slot ir.Slot) bool {
	number, known := f.constantIn(in, slot)
	return known && number == 0
}

// isCopy reports whether an instruction copies one general register to another.
func (f *code) isCopy(in *program.Instruction) bool {
	general := f.Convention().General
	source, copies := f.Meaning(in).Copies()
	return copies && general.Has(source) && general.Has(f.destination(in))
}

// isShift reports whether an instruction only shifts a register by a constant.
func (f *code) isShift(in *program.Instruction) bool {
	_, _, shifts := f.Meaning(in).Shift()
	return shifts && f.Form(in).Constant.Role == isa.Amount
}

// isSignShift reports whether a shift by an amount leaves only the sign of a number.
func (f *code) isSignShift(amount uint32) bool {
	return amount == 31 || uint64(amount) >= f.Convention().Word.Bits()-1
}

// startsConstant reports whether an instruction makes a number of nothing but its own bits.
func (f *code) startsConstant(in *program.Instruction) bool {
	role := f.Form(in).Constant.Role
	return (role == isa.Whole || role == isa.Part) && f.Meaning(in).Is(ir.Const)
}

// completes reports whether an instruction adds the missing part to the constant of an earlier one.
func (f *code) completes(in, first *program.Instruction) bool {
	if in.Addr <= first.Addr || f.Values().In(in, f.destination(first)).From != first {
		return false
	}
	return in.Upper || first.Upper && f.Form(in).Constant.Role == isa.Addend
}

// readBeforeWritten returns what code reads of the state before it, up to its first call and apart from pushes.
func (f *code) readBeforeWritten(code []program.Instruction) (used ir.SlotSet) {
	var written ir.SlotSet
	for i := range code {
		in := &code[i]
		if pushes := in.Stored > 0 && in.Writes.Has(f.Convention().Stack); !pushes {
			used = used.Union(in.Reads.Without(written))
		}
		if written = written.Union(in.Writes); in.Role == program.RoleCall {
			break
		}
	}
	return used
}
