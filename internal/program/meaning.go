package program

import (
	"slices"
	"sync"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
)

// NoSlot stands where an instruction has no such register.
const NoSlot = ir.CPUSlots

// A Meaning is what one instruction does when its condition passes, in terms of the state just before it.
type Meaning struct {
	*term.Outcome
	// Guard is that condition, or True.
	Guard term.Term
	// Choice is the condition that chooses its result, if it Selects.
	Choice term.Term
	// Destination is the register that it computes or loads, and Result is the Value of that.
	Destination ir.Slot
	Result      term.Term
	// Base is the register that its address starts from.
	Base ir.Slot

	registers *isa.Registers
}

// Meanings lifts instructions, each once. It is for one goroutine.
type Meanings struct {
	Terms *term.Graph

	arch    isa.Arch
	builder ir.Builder
	known   map[meaningKey]*Meaning
}

func newMeanings(arch isa.Arch) Meanings { return Meanings{Terms: term.NewGraph(), arch: arch} }

type meaningKey struct {
	bits  uint32
	mode  ir.Mode
	place ir.Address // if it matters
}

// Meaning returns that of an instruction which the file holds.
func (m *Meanings) Meaning(in *Instruction) *Meaning {
	key := meaningKey{bits: in.Bits, mode: in.Mode}
	if !in.IsPlain() {
		key.place = in.Addr
	}
	if m.known == nil {
		m.known = map[meaningKey]*Meaning{}
	}
	if m.known[key] == nil {
		m.known[key] = m.EditedMeaning(in, in.Inst)
	}
	return m.known[key]
}

// EditedMeaning returns that of another instruction in the place of one.
func (m *Meanings) EditedMeaning(in *Instruction, edited isa.Inst) *Meaning {
	block := isa.Meaning(m.arch, &m.builder, &edited, in.Addr)
	registers := m.arch.Convention().Registers
	meaning := &Meaning{Outcome: term.NewOutcome(m.Terms), Base: baseOf(block), registers: registers}
	meaning.Guard = meaning.ApplyPassing(block)
	if first := slices.IndexFunc(block.Ops, func(op ir.Op) bool { return op.Kind == ir.Condition }); edited.Selects && first >= 0 {
		meaning.Choice = m.Terms.Condition(ir.Cond(block.Ops[first].Imm), m.Terms.Initial)
	}

	results := registers.Firsts(meaning.Written.Intersect(registers.General.Union(registers.Float)))
	if meaning.Base != NoSlot && !meaning.loadsInto(meaning.Base) {
		results = results.Without(ir.SlotsOf(meaning.Base)) // the pointer only moves
	}
	if meaning.Destination = results.First(); meaning.Destination != NoSlot {
		meaning.Result = meaning.Value(meaning.Destination)
	}
	return meaning
}

// Whole returns all that a general register holds afterwards, or one word of anything else.
func (m *Meaning) Whole(slot ir.Slot) term.Term { return m.GetAs(m.registers.TypeAt(slot), slot) }

// Value is Whole as a programmer sees it: where a 64-bit register gets a 32-bit result, it is that.
func (m *Meaning) Value(slot ir.Slot) term.Term { return m.Narrowed(m.Whole(slot)) }

// Chosen returns what one of the instruction's terms is if its Choice holds.
func (m *Meaning) Chosen(t term.Term) term.Term {
	if n := m.Node(t); n.Kind == ir.Select && n.Args[0] == m.Choice {
		return n.Args[1]
	}
	return t
}

func (m *Meaning) loadsInto(slot ir.Slot) bool { return m.Has(m.Get(slot), ir.Peek) }

// baseOf follows the first operands of the first address. Terms cannot tell, as their sums have no order.
func baseOf(block *ir.Block) ir.Slot {
	for i := range block.Ops {
		if op := &block.Ops[i]; op.Kind == ir.Load || op.Kind == ir.Store {
			for op.Args[0] != ir.None {
				op = &block.Ops[op.Args[0]]
			}
			if op.Kind == ir.Get {
				return ir.Slot(op.Imm)
			}
			break
		}
	}
	return NoSlot
}

// Has reports whether one of the instruction's terms has an operation of a kind in it.
func (m *Meaning) Has(t term.Term, kind ir.Kind) bool {
	return m.Contains(t, func(part term.Term) bool { return m.Kind(part) == kind })
}

// Uses reports whether one of the instruction's terms depends on a register.
func (m *Meaning) Uses(t term.Term, slot ir.Slot) bool {
	return m.Contains(t, func(part term.Term) bool {
		n := m.Node(part)
		return n.Kind == ir.Get && slot-ir.Slot(n.Imm) < n.Type.Slots()
	})
}

// Access returns the instruction's first load or store. Its Address is 0 if it has none.
func (m *Meaning) Access() term.Access {
	for _, accesses := range [...][]term.Access{m.Loads, m.Stores} {
		for _, access := range accesses {
			if access.When == m.True { // the others only check alignment
				return access
			}
		}
	}
	if len(m.Stores) > 0 {
		return m.Stores[len(m.Stores)-1]
	}
	return term.Access{}
}

// Addresses reports whether a register has a part in the address that the instruction accesses.
func (m *Meaning) Addresses(slot ir.Slot) bool { return m.Uses(m.Access().Address, slot) }

// Is reports whether the instruction's result is an operation of a kind, at the outermost.
func (m *Meaning) Is(kind ir.Kind) bool { return m.Result != 0 && m.Kind(m.Result) == kind }

// Copies returns the register that the instruction only copies.
func (m *Meaning) Copies() (ir.Slot, bool) { return m.SlotOf(m.Result) }

// Shift returns the operation and the amount, if the instruction only shifts a register by a constant.
func (m *Meaning) Shift() (kind ir.Kind, amount uint64, ok bool) {
	n := m.Node(m.Result)
	amount, fixed := m.Constant(n.Args[1])
	return n.Kind, amount, ir.Shl <= n.Kind && n.Kind <= ir.Sar && fixed && m.Kind(n.Args[0]) == ir.Get
}

// Test returns what decides the instruction's work: its guard, its Choice, or a comparison whose truth it gives.
// That is a Condition of the flags or a Compare of its own, or else 0.
func (m *Meaning) Test() term.Term {
	switch {
	case m.Kind(m.Guard) == ir.Condition || m.Kind(m.Guard) == ir.Compare:
		return m.Guard
	case m.Is(ir.Compare):
		return m.Result
	}
	return m.Choice
}

// Tested returns the condition of Test, or Always.
func (m *Meaning) Tested() isa.Cond {
	if test := m.Test(); test != 0 {
		return isa.Cond(m.Node(test).Imm)
	}
	return isa.Always
}

// GivesTruth reports whether the instruction's result is that of its Test.
func (m *Meaning) GivesTruth() bool { return m.Result != 0 && m.Result == m.Test() }

// TestsItself reports whether the instruction compares, and needs no flags for its Test.
func (m *Meaning) TestsItself() bool { return m.Kind(m.Test()) == ir.Compare }

// effectsCache has what instructions read and write, by their bits and mode. Equal ones share the result.
type effectsCache struct {
	lock    sync.RWMutex
	known   map[uint64]*ir.Effects
	builder ir.Builder
}

func (c *effectsCache) of(arch isa.Arch, in isa.Inst) *ir.Effects {
	key := uint64(in.Bits) | uint64(in.Mode)<<32
	c.lock.RLock()
	effects := c.known[key]
	c.lock.RUnlock()
	if effects == nil {
		c.lock.Lock()
		defer c.lock.Unlock()
		effects = new(isa.Meaning(arch, &c.builder, new(in), 0).Effects())
		c.known[key] = effects
	}
	return effects
}

// InstructionAt decodes what the file holds at a location, with no regard to the code around it.
func (o *Object) InstructionAt(at ir.Location) Instruction {
	return o.place(o.Arch.Decode(o.Bytes(at.PC()), at.Mode()), at.PC())
}

func (o *Object) place(decoded isa.Inst, addr ir.Address) Instruction {
	in := Instruction{Inst: decoded, Effects: o.effects.of(o.Arch, decoded), Addr: addr}
	in.To, in.Direct = decoded.Target(addr)
	return in
}
