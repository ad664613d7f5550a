package infection

import (
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// EmitJump has emit add code for the address that a branch is about to go to, which is 0 if it will not be taken.
// That code calls unknown if the address comes from a device. EmitJump adds nothing, and reports false, for an
// instruction that it cannot foresee.
func (e *Emitter) EmitJump(b *ir.Builder, in *engine.Instruction, emit func(target ir.Value), unknown func()) bool {
	e.reset()
	g, outcome, block := e.graph, term.NewOutcome(e.graph), e.lift(&in.Original, in)
	if !canApply(outcome, block) {
		return false
	}
	if outcome.Apply(block); outcome.Doubt == g.False {
		emit(g.Emit(b, outcome.Target))
		return true
	}
	b.If(g.Emit(b, g.Not(outcome.Doubt)), func() { emit(g.Emit(b, outcome.Target)) })
	// Generated code cannot peek at a page that is watched, as one with a switch's table may be.
	b.If(g.Emit(b, outcome.Doubt), func() {
		emit(g.EmitReading(b, outcome.Target, func(access ir.Access, address ir.Value) ir.Value {
			return b.Call(e.reader(access, unknown), address)
		}))
	})
	return true
}

func (e *Emitter) reader(access ir.Access, unknown func()) *ir.Helper {
	mem, result := e.Engine.Memory, access.ResultType()
	return &ir.Helper{Name: "read a jump's target", Result: result, Func: func(_ ir.State, address, _, _ uint64) uint64 {
		if mem.MayHaveDevice(ir.Address(address)) {
			unknown()
		}
		return result.Wrap(access.Extend(mem.Peek(ir.Address(address), access.Size())))
	}}
}
