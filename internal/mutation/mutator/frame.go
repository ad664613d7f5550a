package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/program"
)

// This file finds the code that only keeps a function running: its frame, its addresses and its checks.

// plumbing knows that code in one function.
type plumbing struct {
	*code
	reachesFrame map[*program.Instruction]bool
	guards       map[*program.Instruction]bool // of switch tables, with their comparisons
	// upperWords has what only continues a 64-bit sum where there are no flags, and carries what starts one.
	upperWords, carries map[*program.Instruction]bool
	dispatch            map[ir.Address]bool
}

// isPlumbing reports whether an instruction only keeps the frame, spills, builds an address or checks
// a switch's range or the stack's guard, or carries a sum on.
func (f *plumbing) isPlumbing(in *program.Instruction) bool {
	buildsAddress := in.Linked && in.Role == program.RolePlain && !in.Accesses()
	if buildsAddress || in.Reach.Kind > isa.ReachesTarget || in.Role == program.RoleSwitch {
		return true
	}
	if f.reachesFrame == nil {
		f.findPlumbing()
	}
	checks := f.guards[in] || f.Meaning(in).Is(ir.Xor) && f.leadsToStackFailure(in)
	return checks || f.reachesFrame[in] || f.upperWords[in] || f.usesFrame(in)
}

// usesFrame reports whether an instruction works with the stack pointer, or with a frame pointer.
func (f *plumbing) usesFrame(in *program.Instruction) bool {
	convention, meaning, values := f.Convention(), f.Meaning(in), f.Values()
	if in.Writes.Has(convention.Stack) {
		return true
	}
	for slot := range in.Reads.All() {
		if f.isFramePointer(values.In(in, slot)) && (!in.Accesses() || meaning.Addresses(slot)) {
			return true
		}
	}
	return false
}

func (f *plumbing) isFramePointer(value *program.Value) bool {
	if value.Slot == f.Convention().Stack {
		return true
	}
	if !f.Convention().Frames.Has(value.Slot) || value.From == nil || value.From.Block != 0 {
		return false
	}
	_, inFrame := f.Values().FrameOffset(f.Values().Term(value))
	return inFrame
}

func (f *plumbing) findPlumbing() {
	f.reachesFrame, f.guards = map[*program.Instruction]bool{}, map[*program.Instruction]bool{}
	for _, table := range f.Switches {
		if guard := f.At(table.Guard); guard != nil {
			f.guards[guard], f.guards[f.comparer(guard)] = true, true
		}
	}
	f.findWideSums()
	// Where offsets are short, the address of a place in the frame takes several instructions.
	for i := range f.Instructions {
		if in := &f.Instructions[i]; in.Accesses() || f.onlyOffsets(in) {
			if makers, inFrame := f.fixedMakers(in, nil); inFrame {
				for _, maker := range makers {
					f.reachesFrame[maker] = true
				}
			}
		}
	}
}

func (f *plumbing) findWideSums() {
	values := f.Values()
	f.upperWords, f.carries = map[*program.Instruction]bool{}, map[*program.Instruction]bool{}
	for i := range f.Instructions {
		carry := &f.Instructions[i]
		low := values.CarriedFrom(carry)
		if low == nil {
			continue
		}
		// The upper words are summed just before the carry is, or else just after.
		user := values.UsersPastCopies(carry)[0]
		others := slices.Clone(f.users(user))
		for slot := range f.operands(user).All() {
			others = slices.Insert(others, 0, f.definition(user, slot))
		}
		if i := slices.IndexFunc(others, func(in *program.Instruction) bool { return in != nil && in != low && values.Sums(in) }); i >= 0 {
			f.upperWords[others[i]] = true
		}
		f.carries[low], f.upperWords[carry], f.upperWords[user] = true, true, true
	}
}

// fixedMakers adds to makers an instruction and those of its block that make its operands, or of an access
// its address, if they start from constants and the frame alone. It reports whether they use the frame.
func (f *plumbing) fixedMakers(in *program.Instruction, makers []*program.Instruction) (_ []*program.Instruction, inFrame bool) {
	const longest = 16
	makers = append(makers, in)
	for slot := range f.operands(in).All() {
		if in.Accesses() && !f.Meaning(in).Addresses(slot) {
			continue
		}
		if f.isFramePointer(f.Values().In(in, slot)) {
			inFrame = true
			continue
		}
		source := f.definition(in, slot)
		if source == nil || len(makers) > longest || !f.onlyOffsets(source) && source.Reach.Kind != isa.ReachesLiteral {
			return nil, false
		}
		var uses bool
		if makers, uses = f.fixedMakers(source, makers); makers == nil {
			return nil, false
		}
		inFrame = inFrame || uses
	}
	return makers, inFrame
}

// onlyOffsets reports whether an instruction always runs, and only copies, shifts, adds or subtracts.
func (f *code) onlyOffsets(in *program.Instruction) bool {
	meaning := f.Meaning(in)
	if in.Conditional || in.Role != program.RolePlain || in.Reach.Kind != isa.ReachesNothing || !f.Convention().General.Has(meaning.Destination) {
		return false
	}
	return f.madeOf(in, ir.Add, ir.Sub, ir.Shl) || f.isShift(in)
}

// madeOf reports whether an instruction's result has only general registers, constants and some kinds of operation.
func (f *code) madeOf(in *program.Instruction, kinds ...ir.Kind) bool {
	result := f.Meaning(in).Result
	return result != 0 && !f.Terms.Contains(result, func(part term.Term) bool {
		if slot, plain := f.Terms.SlotOf(part); plain {
			return !f.Convention().General.Has(slot)
		}
		if n := f.Terms.Node(part); f.Convention().Word == ir.I64 && (n.Kind == ir.Convert || n.Kind == ir.SignExtend && n.Imm == 32) {
			return false // as 32-bit code has no need to
		}
		return f.Terms.Kind(part) != ir.Const && !slices.Contains(kinds, f.Terms.Kind(part))
	})
}

// buildsConstant reports whether an instruction makes a constant of others in its block, as one must that
// does not fit an instruction.
func (f *plumbing) buildsConstant(in *program.Instruction) bool {
	if !f.onlyOffsets(in) {
		return false
	}
	makers, inFrame := f.fixedMakers(in, nil)
	return len(makers) > 1 && !inFrame
}

// adjustsFrame reports whether a constant is the size of a frame, or an offset in it.
func (f *plumbing) adjustsFrame(in *program.Instruction) bool {
	return slices.ContainsFunc(f.users(in), func(user *program.Instruction) bool { return user.Stored == 0 && f.isPlumbing(user) })
}

func (f *plumbing) dispatches(in *program.Instruction) bool {
	if f.dispatch == nil {
		f.dispatch = f.Dispatch()
	}
	return f.dispatch[in.Addr]
}

func (f *code) leadsToStackFailure(in *program.Instruction) bool {
	return slices.ContainsFunc(f.Blocks[in.Block].Successors, func(edge program.Edge) bool {
		return f.CalleeOf(&f.Blocks[edge.To].Instructions[0]) == "__stack_chk_fail"
	})
}

// cleanupBlocks marks the blocks that only run destructors while an exception passes.
func (f *code) cleanupBlocks() []bool {
	cleanup := slices.Repeat([]bool{true}, len(f.Blocks))
	var visit func(block int)
	visit = func(block int) {
		cleanup[block] = false
		for _, edge := range f.Blocks[block].Successors {
			if edge.Kind != program.EdgeException && cleanup[edge.To] {
				visit(edge.To)
			}
		}
	}
	for block := range f.Blocks { // the entry, and code that only a golden run has shown
		if block == 0 || len(f.Blocks[block].Predecessors) == 0 {
			visit(block)
		}
	}
	for i := range f.Instructions {
		if in := &f.Instructions[i]; cleanup[in.Block] && f.CalleeOf(in) == "__cxa_begin_catch" {
			visit(in.Block)
		}
	}
	return cleanup
}
