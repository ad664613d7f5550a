package program

import (
	"cmp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// Values is a function in static single assignment form: which value each instruction reads, and who
// reads each value. A call leaves unknown values in all that the convention lets it change.
type Values struct {
	*Graph
	registers *builder
	frame     *frame // made on first use
	loads     map[loadKey]term.Term
	order     []int // of each block, among Graph.forwardOrder
}

// A Value is what a register, a flag or a cell of the frame holds from one definition on.
type Value struct {
	// From is the instruction that made it. It is nil for a value on entry, or where ways join.
	From *Instruction
	Slot ir.Slot

	block   int      // where ways join
	sources []*Value // the values of those ways, or the one that a conditional instruction may leave
	sinks   []*Value // those that have it as a source
	same    *Value   // for a join that proved to have one source
	readers []*Instruction
	terms   [2]term.Term // by view
}

// Sources returns the values that may be this one: those that join in it, or the one that stays if its
// instruction's condition fails.
func (v *Value) Sources() []*Value { return v.sources }

// Readers returns the instructions that read the value itself.
func (v *Value) Readers() []*Instruction { return v.readers }

// IsJoined reports whether the value is one of several that a register may hold further on.
func (v *Value) IsJoined() bool { return len(v.sinks) > 0 }

func (v *Value) settled() *Value {
	for v.same != nil {
		v.same, v = cmp.Or(v.same.same, v.same), v.same
	}
	return v
}

// Values returns the function's value graph, which is built on first use.
func (g *Graph) Values() *Values {
	if g.values == nil {
		g.values = &Values{Graph: g, loads: map[loadKey]term.Term{}, order: make([]int, len(g.Blocks))}
		for place, block := range g.forwardOrder() {
			g.values.order[block] = place
		}
		g.values.buildRegisters()
	}
	return g.values
}

func (v *Values) buildRegisters() {
	convention := v.Convention()
	passed := convention.Whole(convention.Arguments...).Union(convention.Hidden).Union(convention.Indirect)
	if slices.ContainsFunc(v.Instructions, func(in Instruction) bool { return in.Writes.Overlaps(convention.Float) }) {
		passed = passed.Union(convention.Float)
	}
	v.registers = newBuilder(v.Graph, func(in *Instruction) (reads, writes ir.SlotSet) {
		return convention.Firsts(in.Reads.Union(in.Arguments.Intersect(passed))), convention.Firsts(v.Changes(in))
	})
}

// Changes returns what an instruction may write, or its callee.
func (g *Graph) Changes(in *Instruction) ir.SlotSet {
	if in.Role == RoleCall && (!in.Direct || !g.Function.Object.isMillicode(in.To.PC())) {
		return in.Writes.Union(g.Convention().Clobbered())
	}
	return in.Writes
}

// In returns the value that a slot holds before an instruction, or nil for NoSlot.
func (v *Values) In(in *Instruction, slot ir.Slot) *Value {
	if slot == NoSlot {
		return nil
	}
	return v.registers.in(in, v.firstOf(slot))
}

// firstOf returns the slot that stands for a register. A general one has one value, however many slots it fills.
func (v *Values) firstOf(slot ir.Slot) ir.Slot {
	if v.Convention().IsUpper(slot) {
		return slot - 1
	}
	return slot
}

// Out returns the value that an instruction leaves in a slot which it writes.
func (v *Values) Out(in *Instruction, slot ir.Slot) *Value {
	return v.registers.out(in, v.firstOf(slot))
}

// Result returns the value of an instruction's Destination, or nil.
func (v *Values) Result(in *Instruction) *Value {
	if slot := v.Meaning(in).Destination; slot != NoSlot {
		return v.Out(in, slot)
	}
	return nil
}

// Users returns the instructions that may read a value, those that come soonest after it first. It
// looks through a few joins only: further on, most ways that the graph has are never taken.
func (v *Values) Users(value *Value) (users []*Instruction) {
	const mostJoins = 6
	if value == nil {
		return nil
	}
	for carriers, i := []*Value{value}, 0; i < len(carriers); i++ {
		users = append(users, carriers[i].readers...)
		for _, sink := range carriers[i].sinks {
			if len(carriers) < mostJoins && !slices.Contains(carriers, sink) {
				carriers = append(carriers, sink)
			}
		}
	}
	var start ir.Address
	if value.From != nil {
		start = value.From.End()
	}
	slices.SortFunc(users, func(a, b *Instruction) int { return cmp.Compare(a.Addr-start, b.Addr-start) })
	return slices.Compact(users)
}
