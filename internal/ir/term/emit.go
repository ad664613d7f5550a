package term

import (
	"slices"

	"goldrun/internal/ir"
)

// Emit appends IR that computes a term without unknowns, and leaves the state as it was.
func (g *Graph) Emit(b *ir.Builder, t Term) ir.Value {
	return g.EmitReading(b, t, b.Peek)
}

// EmitReading is Emit with another way to read memory.
func (g *Graph) EmitReading(b *ir.Builder, t Term, read func(access ir.Access, address ir.Value) ir.Value) ir.Value {
	return (&emitter{g, b, read, map[Term]ir.Value{}}).emit(t)
}

type emitter struct {
	*Graph
	builder *ir.Builder
	read    func(ir.Access, ir.Value) ir.Value
	values  map[Term]ir.Value
}

func (e *emitter) emit(t Term) ir.Value {
	if t == 0 {
		return ir.None
	}
	if value, done := e.values[t]; done {
		return value
	}
	n := e.nodes[t]
	if n.Kind == Left {
		e.emit(n.Args[0])
		return e.values[t]
	}
	args := [3]ir.Value{e.emit(n.Args[0]), e.emit(n.Args[1]), e.emit(n.Args[2])}
	switch n.Kind {
	case ir.Call:
		e.emitCall(t, args)
	case ir.Peek:
		e.values[t] = e.read(ir.Access(n.Imm), args[0])
	default:
		e.values[t] = e.builder.Emit(ir.Op{Kind: n.Kind, Type: n.Type, Imm: n.Imm, Args: args})
	}
	return e.values[t]
}

// emitCall lends the helper its slots, and takes them back afterwards.
func (e *emitter) emitCall(call Term, args [3]ir.Value) {
	helper := e.Helper(call)
	reads, writes := helper.Touches()
	var given, saved [ir.CPUSlots]ir.Value
	state := e.nodes[call].Args[3]
	for _, slot := range slices.Backward(slices.Collect(reads.All())) {
		given[slot], state = e.emit(e.nodes[state].Args[1]), e.nodes[state].Args[0]
	}
	for slot := range reads.Union(writes).All() {
		saved[slot] = e.get(slot)
	}
	for slot := range reads.All() {
		e.set(slot, given[slot])
	}
	e.values[call] = e.builder.Call(helper, args[:]...)
	for slot := range writes.All() {
		e.values[e.intern(Node{Kind: Left, Type: ir.I32, Imm: uint64(slot), Args: [4]Term{call}})] = e.get(slot)
	}
	for slot := range reads.Union(writes).All() {
		e.set(slot, saved[slot])
	}
}

func (e *emitter) get(slot ir.Slot) ir.Value {
	if slot <= ir.SlotV {
		return e.builder.Condition(flagConds[slot])
	}
	return e.builder.Get(slot)
}

func (e *emitter) set(slot ir.Slot, value ir.Value) {
	if slot <= ir.SlotV {
		e.builder.SetFlag(ir.FlagN<<(8*slot), value)
	} else {
		e.builder.Set(slot, value)
	}
}
