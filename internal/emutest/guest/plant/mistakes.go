package plant

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// A Mistake changes an instruction before it is lifted, or each operation that it is lifted to.
type Mistake struct {
	Edit    func(*isa.Inst) isa.Inst
	Rewrite func(*ir.Block, *ir.Op)
}

// Edit makes a Mistake in a guest's own form of an instruction, given the ways to that form and back.
func Edit[I any](operands func(*isa.Inst) I, edited func(I) isa.Inst, change func(*I)) Mistake {
	return Mistake{Edit: func(in *isa.Inst) isa.Inst {
		changed := operands(in)
		change(&changed)
		return edited(changed)
	}}
}

// Nop is an operation that does nothing.
var Nop = ir.Op{Args: [3]ir.Value{ir.None, ir.None, ir.None}}

// EachOp changes every operation of a kind.
func EachOp(kind ir.Kind, change func(*ir.Op)) Mistake {
	return Mistake{Rewrite: func(_ *ir.Block, op *ir.Op) {
		if op.Kind == kind {
			change(op)
		}
	}}
}

// SwapKind turns one kind of operation into another.
func SwapKind(from, to ir.Kind) Mistake { return EachOp(from, func(op *ir.Op) { op.Kind = to }) }

// SwapImm changes the immediate of a kind of operation.
func SwapImm(kind ir.Kind, from, to uint64) Mistake {
	return EachOp(kind, func(op *ir.Op) {
		if op.Imm == from {
			op.Imm = to
		}
	})
}

// SwapConst changes a constant.
func SwapConst(from, to uint64) Mistake { return SwapImm(ir.Const, from, to) }

// SwapCompare changes a comparison.
func SwapCompare(from, to ir.Cond) Mistake { return SwapImm(ir.Compare, uint64(from), uint64(to)) }

// WithoutBits takes flags, or a manner of access, from a kind of operation.
func WithoutBits[T ir.Flags | ir.Access](kind ir.Kind, bits T) Mistake {
	return EachOp(kind, func(op *ir.Op) { op.Imm &^= uint64(bits) })
}

// Forgets leaves slots unwritten.
func Forgets(slots ...ir.Slot) Mistake {
	return EachOp(ir.Set, func(op *ir.Op) {
		if slices.Contains(slots, ir.Slot(op.Imm)) {
			*op = Nop
		}
	})
}

// HelperFunc is the body of an ir.Helper.
type HelperFunc = func(state ir.State, a, b, c uint64) uint64

// AroundHelpers wraps every helper that is called.
func AroundHelpers(wrap func(HelperFunc) HelperFunc) Mistake {
	return Mistake{Rewrite: func(block *ir.Block, op *ir.Op) {
		if op.Kind == ir.Call {
			helper := *block.Helpers[op.Imm]
			helper.Func, helper.Float, helper.Lanes = wrap(helper.Func), nil, nil
			block.Helpers[op.Imm] = &helper
		}
	}}
}

// NeverSets keeps helpers from raising some sticky bits of a slot.
func NeverSets(slot ir.Slot, bits uint32) Mistake {
	return AroundHelpers(func(right HelperFunc) HelperFunc {
		return func(state ir.State, a, b, c uint64) uint64 {
			lacked := bits &^ state[slot]
			result := right(state, a, b, c)
			state[slot] &^= lacked
			return result
		}
	})
}
