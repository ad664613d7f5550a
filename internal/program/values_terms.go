package program

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
)

// This file says what values are, as terms over the state in which the function is entered.

// A view says whether a load from the frame is the value that was stored there.
type view uint8

const (
	inRegisters view = iota
	throughFrame
)

type loadKey struct {
	in   *Instruction
	peek term.Term
}

// Term returns what a value is, as far as the registers show. Each load gives a value of its own,
// unless it is of a literal.
func (v *Values) Term(value *Value) term.Term { return v.termOf(value, inRegisters) }

// At turns a term of an instruction's Meaning into one like Term's.
func (v *Values) At(in *Instruction, local term.Term) term.Term { return v.at(in, local, inRegisters) }

// PromotedAt is At with the frame's private cells taken for registers, so that a variable of unoptimised
// code is the value that it was given.
func (v *Values) PromotedAt(in *Instruction, local term.Term) term.Term {
	return v.at(in, local, throughFrame)
}

// Number returns the number that a value is, if it is one. The value may be nil.
func (v *Values) Number(value *Value) (uint64, bool) {
	if value == nil {
		return 0, false
	}
	return v.Terms.Constant(v.Term(value))
}

// Constant is Number for one of 32 bits, signed or not.
func (v *Values) Constant(value *Value) (uint32, bool) { return asWord(v.Number(value)) }

func asWord(number uint64, known bool) (uint32, bool) {
	return uint32(number), known && isa.FitsWord(number)
}

// ConstantIfPassing returns the number that an instruction computes when its condition passes. The
// instructions under the same condition that it builds on have passed too.
func (v *Values) ConstantIfPassing(in *Instruction) (uint32, bool) {
	meaning, known := v.Meaning(in), true
	if !in.Conditional || meaning.Result == 0 {
		return v.Constant(v.Result(in))
	}
	if len(meaning.Loads) > 0 {
		return asWord(v.Terms.Constant(v.At(in, meaning.Result)))
	}
	number, ok := v.Terms.Eval(meaning.Result, func(slot ir.Slot) uint32 {
		value := v.In(in, slot)
		operand, fixed := v.Constant(value)
		if from := value.From; !fixed && from != nil && from.Addr < in.Addr && v.Meaning(from).Guard == meaning.Guard {
			operand, fixed = v.ConstantIfPassing(from)
		}
		known = known && fixed
		return operand
	})
	return uint32(number), ok && known
}

// Register returns what a register, or one word of anything else, holds at the start of the function or of a Meaning.
func (g *Graph) Register(slot ir.Slot) term.Term {
	return g.Terms.InitialAs(g.Convention().TypeAt(slot), slot)
}

// FrameOffset returns how far a term is from the stack pointer on entry, if that is fixed.
func (v *Values) FrameOffset(t term.Term) (int32, bool) {
	rest, offset := v.Terms.Split(t)
	return int32(offset), rest == v.Register(v.Convention().Stack)
}

func (v *Values) termOf(value *Value, seen view) term.Term {
	if value.terms[seen] == 0 {
		if value.From != nil {
			value.terms[seen] = v.computed(value, seen)
		} else {
			value.terms[seen] = v.joined(value, func(source *Value) term.Term { return v.termOf(source, seen) })
		}
		if value.terms[seen] == 0 && seen == throughFrame {
			value.terms[seen] = v.Term(value)
		} else if value.terms[seen] == 0 {
			value.terms[seen] = v.Terms.Unknown(v.Convention().TypeAt(value.Slot))
		}
	}
	return value.terms[seen]
}

// computed returns 0 for what a call or a trap leaves.
func (v *Values) computed(value *Value, seen view) term.Term {
	in := value.From
	meaning := v.Meaning(in)
	if !meaning.Written.Has(value.Slot) || in.Role == RoleCall {
		return 0
	}
	result := v.at(in, meaning.Whole(value.Slot), seen)
	if in.Conditional {
		return v.Terms.Choose(v.at(in, meaning.Guard, seen), result, v.termOf(value.sources[0], seen))
	}
	return result
}

// joined returns the term that all ways into a block bring, or 0. The head of a loop has none.
func (v *Values) joined(value *Value, termOf func(*Value) term.Term) term.Term {
	if value.block == functionEntry {
		if address, anchored := v.Function.Object.anchor(value.Slot); anchored {
			return v.Terms.Const(v.Convention().Word, uint64(address))
		}
		return v.Register(value.Slot)
	}
	comesBack := func(from int) bool { return v.order[from] >= v.order[value.block] }
	if len(value.sources) == 0 || slices.ContainsFunc(v.Blocks[value.block].Predecessors, comesBack) {
		return 0
	}
	first := termOf(value.sources[0])
	if slices.ContainsFunc(value.sources, func(source *Value) bool { return termOf(source) != first }) {
		return 0
	}
	return first
}

// WordOf returns the part of a register's value that one of its slots has.
func (v *Values) WordOf(whole term.Term, slot ir.Slot) term.Term {
	if v.Convention().IsUpper(slot) {
		return v.Terms.High(whole)
	}
	return v.Terms.Low(whole)
}

func (v *Values) at(in *Instruction, local term.Term, seen view) term.Term {
	state := func(slot ir.Slot) term.Term { return v.WordOf(v.termOf(v.In(in, slot), seen), slot) }
	return v.Terms.Rewrite(local, state, func(peek, address term.Term) term.Term {
		if seen == throughFrame {
			if stored := v.promotedLoad(in, peek); stored != 0 {
				return stored
			}
		}
		return v.loaded(in, peek, address)
	})
}

func (v *Values) loaded(in *Instruction, peek, address term.Term) term.Term {
	load := v.Terms.Node(peek)
	if addr, fixed := v.Terms.Constant(address); fixed && v.LiteralAt(ir.Address(addr)) != nil {
		access := ir.Access(load.Imm)
		number, _ := v.Function.Object.Number(ir.Address(addr), int(access.Size()))
		return v.Terms.Const(load.Type, access.Extend(number))
	}
	key := loadKey{in, peek}
	if v.loads[key] == 0 {
		v.loads[key] = v.Terms.Unknown(load.Type)
	}
	return v.loads[key]
}

// anchor returns the address that a register holds throughout a program, if it is such a one.
func (o *Object) anchor(slot ir.Slot) (ir.Address, bool) {
	for name, anchored := range o.Arch.Convention().Anchors {
		if anchored == slot {
			symbol, ok := o.Symbol(name)
			return symbol.Addr, ok
		}
	}
	return 0, false
}
