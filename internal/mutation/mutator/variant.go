package mutator

import (
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

// A variant gives the terms of a function as some edits leave them, a few instructions on.
type variant struct {
	*printer
	edits    []mutation.Edit
	known    map[*program.Value]term.Term
	meanings map[*program.Instruction]*program.Meaning
}

// variantReach is how many instructions back from a use an edit is looked for.
const variantReach = 6

func (f *printer) variantOf(edits []mutation.Edit) *variant {
	if edits == nil {
		return &variant{printer: f}
	}
	return &variant{f, edits, map[*program.Value]term.Term{}, map[*program.Instruction]*program.Meaning{}}
}

func (v *variant) editOf(address ir.Address) *mutation.Edit {
	for i := range v.edits {
		if v.edits[i].Address == address {
			return &v.edits[i]
		}
	}
	return nil
}

func (v *variant) meaning(in *program.Instruction) *program.Meaning {
	change := v.editOf(in.Addr)
	if change == nil || change.Replacement == nil {
		return v.Meaning(in)
	}
	if v.meanings[in] == nil {
		v.meanings[in] = v.EditedMeaning(in, change.Replacement[ir.Truth(strings.HasPrefix(change.Mutator, "insert"))])
	}
	return v.meanings[in]
}

// result returns what an instruction gives if its condition passes.
func (v *variant) result(in *program.Instruction, slot ir.Slot) term.Term {
	if in.Role == program.RoleCall {
		return v.called(in)
	}
	if meaning := v.meaning(in); slot <= ir.SlotV {
		return v.at(in, meaning.Chosen(meaning.Get(slot)), variantReach)
	}
	return v.at(in, v.meaning(in).Get(slot), variantReach)
}

func (v *variant) at(in *program.Instruction, local term.Term, reach int) term.Term {
	values := v.Values()
	if len(v.edits) == 0 {
		return values.At(in, local)
	}
	state := func(slot ir.Slot) term.Term {
		if change := v.editOf(in.Addr); change != nil && strings.HasPrefix(change.Mutator, "insert") {
			if inserted := v.EditedMeaning(in, change.Replacement[0]); inserted.Written.Has(slot) && slot > ir.SlotV {
				return values.At(in, inserted.Get(slot))
			}
		}
		return values.WordOf(v.value(values.In(in, slot), reach), slot)
	}
	return v.Terms.Rewrite(local, state, func(peek, address term.Term) term.Term {
		number, isFixed := v.Terms.Constant(address)
		for _, change := range v.edits {
			if skipped := ir.Address(number) - change.Address; isFixed && change.Class == isa.Data && skipped < ir.Address(len(change.After)) {
				return v.Terms.Const(v.Terms.Node(peek).Type, edit.LittleEndian(change.After[skipped:]))
			}
		}
		return values.At(in, peek)
	})
}

func (v *variant) value(value *program.Value, reach int) term.Term {
	in := value.From
	switch {
	case v.known[value] != 0:
	case in == nil || len(v.edits) == 0 || !v.reaches(value, reach):
		return v.Values().Term(value)
	case in.Role == program.RoleCall && value.Slot == v.Convention().Results[0]:
		v.known[value] = v.called(in)
	case in.Role == program.RoleCall || !v.Meaning(in).Written.Has(value.Slot):
		return v.Values().Term(value)
	default:
		meaning := v.meaning(in)
		result := v.at(in, meaning.Whole(value.Slot), reach-1)
		if in.Conditional {
			result = v.Terms.Choose(v.at(in, meaning.Guard, reach-1), result, v.value(value.Sources()[0], reach-1))
		}
		v.known[value] = result
	}
	return v.known[value]
}

// reaches reports whether an edit may change a value.
func (v *variant) reaches(value *program.Value, reach int) bool {
	in := value.From
	switch {
	case in == nil || reach == 0:
		return false
	case v.editOf(in.Addr) != nil, in.Loaded > 0 && v.edits[0].Class == isa.Data:
		return true
	case in.Accesses() || in.Role == program.RoleCall:
		return false
	}
	for slot := range in.Reads.All() {
		if v.reaches(v.Values().In(in, slot), reach-1) {
			return true
		}
	}
	return in.Conditional && v.reaches(value.Sources()[0], reach-1)
}

// called returns the result of a call, which an edit may have sent to another function of the floating-point library.
func (v *variant) called(call *program.Instruction) term.Term {
	if change := v.editOf(call.Addr); change != nil {
		if operation, isSoft := v.softCause(call, strings.TrimPrefix(change.Mutator, "Target->")); isSoft {
			result := v.Terms.Unknown(ir.I32)
			v.causes[result] = operation
			return result
		}
	}
	return v.Values().Term(v.Values().Out(call, v.Convention().Results[0]))
}
