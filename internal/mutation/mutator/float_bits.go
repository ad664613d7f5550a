package mutator

import (
	"math"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// This file changes the floating-point constants that no instruction holds as such.

// wrongFilledFloat changes a floating-point constant that is made by filling a register with bits, as `movi` does.
// The instruction does not say whether those are a float, a double or no number at all, so the source must.
func (g *generator) wrongFilledFloat(in *program.Instruction) {
	slot := g.destination(in)
	low, isLowKnown := g.Terms.Constant(g.Meaning(in).Get(slot))
	high, isHighKnown := g.Terms.Constant(g.Meaning(in).Get(slot + 1))
	if !g.hasSource || !isLowKnown || !isHighKnown {
		return
	}
	for _, size := range []int{4, 8} {
		bits := low & math.MaxUint32
		if size == 8 {
			bits |= high << 32
		}
		constant := g.followConstant(madeConstant{first: in, last: in, old: bits, number: doubled(bits, size)})
		change, isWritten := g.faultOfFloat(constant)
		if !isWritten || change.Expr.TakenAs().Size != uint64(size) {
			continue
		}
		step := g.ChoreStep("append", in, isa.Chore{Kind: isa.Double, First: slot, Access: ir.Access(size)})
		if bits == 0 {
			step = g.ChoreStep("replace", in, isa.Chore{Kind: isa.One, First: slot, Access: ir.Access(size)})
		}
		g.add(proposal{steps: []edit.Step{step}, change: &change})
	}
}

// wrongStoredZero stores 1 in place of a floating-point 0 that comes from the register which is always 0.
func (g *generator) wrongStoredZero(in *program.Instruction) {
	for _, a := range g.assignmentsOf(in) {
		value := a.Parts[len(a.Parts)-1]
		isZero := value.IsKnown && value.IsConstant() && value.AsFloat() == 0
		isFloat := a.Type.Is(objfile.TypeFloat) && a.Type.Size == uint64(a.size)
		access, _ := g.storeOf(in, a)
		_, isFromNoRegister := g.Terms.Constant(access.Value)
		store, ok := g.fieldOf(in, a)
		if a.Operator() != "" || !isZero || !isFloat || !isFromNoRegister || !ok {
			continue
		}
		// The lower word of a double stays 0.
		size := int(a.size)
		store.Value, store.Access = store.Value+a.size-4, ir.Byte4
		one := isa.Chore{Kind: isa.Set, First: store.First, Value: uint32(doubled(0, size) >> (8*size - 32))}
		g.addChange(g.choreSteps("append", in, one, store), func() (written.Change, bool) { return value.OtherFloat(1, size) })
	}
}
