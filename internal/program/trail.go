package program

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
)

// A trail works out values while a function's graph is still being found, by looking back along the one
// way that led to an instruction. What holds on that way need not hold on others. So only addresses are
// constants, and what is computed from an index is an unknown of its own, unless it is scaled or added to
// an address. Its terms have 32 bits, which is enough for the addresses in a file.
type trail struct {
	*walk
	budget   int // as expressions can branch
	unknowns map[origin]term.Term
	numbers  map[term.Term]uint32 // the unknowns that are constants on this way
}

type origin struct {
	step *step
	slot ir.Slot
}

const lookBack = 4096 // instructions: a table's address may be loaded before a long loop

func (w *walk) newTrail() *trail {
	const budget = 400
	return &trail{w, budget, map[origin]term.Term{}, map[term.Term]uint32{}}
}

// lastWriteOf looks back from s, at most reach instructions, for the one that wrote a slot.
func (w *walk) lastWriteOf(s *step, slot ir.Slot, reach int) *step {
	for earlier := s.from; earlier != nil && reach > 0; earlier, reach = earlier.from, reach-1 {
		if w.writes(earlier, slot) {
			return earlier
		}
	}
	return nil
}

func (w *walk) writes(s *step, slot ir.Slot) bool {
	if s.Role == RoleCall && slot == w.convention.Results[0] {
		return true
	}
	return s.Writes.Has(slot) && (!s.Conditional || s.Role == RolePlain)
}

func (p *trail) inWords(local term.Term) term.Term {
	if p.convention.Word == ir.I32 {
		return local
	}
	return p.Terms.InWords(local)
}

// before returns what a slot holds just before s.
func (p *trail) before(s *step, slot ir.Slot) term.Term {
	setter := p.lastWriteOf(s, slot, lookBack)
	if p.budget--; setter == nil || setter.Role != RolePlain || p.budget <= 0 || setter.Traps {
		return p.unknown(setter, slot)
	}
	meaning := p.Meaning(&setter.Instruction)
	local := p.inWords(meaning.Whole(slot))
	if slot <= ir.SlotV {
		return p.at(setter, local)
	}
	if number, ok := p.Terms.Constant(local); ok && setter.Reach.Kind == isa.ReachesNothing && !setter.Upper {
		p.numbers[p.unknown(setter, slot)] = uint32(number)
		return p.unknown(setter, slot)
	}
	if setter.Upper {
		if whole, ok := p.completed(setter, local); ok {
			return p.Terms.Word(whole)
		}
	}
	n := p.Terms.Node(local)
	constant, hasConstant := p.Terms.Constant(n.Args[1])
	switch {
	case n.Kind == ir.And && (constant == 0xff || constant == 0xffff) && hasConstant, n.Kind == ir.Or && constant == 1 && hasConstant:
		return p.at(setter, n.Args[0]) // a cast of the index, or the mark of a mode
	case n.Kind == ir.Add && hasConstant && setter.Reach.Kind == isa.ReachesNothing:
		if sum := p.at(setter, local); p.Terms.Kind(sum) == ir.Const {
			return sum
		}
	case slices.Contains([]ir.Kind{ir.Const, ir.Get, ir.Add, ir.Peek}, n.Kind), n.Kind == ir.Shl && hasConstant:
		return p.at(setter, local)
	}
	return p.unknown(setter, slot)
}

func (p *trail) unknown(setter *step, slot ir.Slot) term.Term {
	key := origin{setter, slot}
	if p.unknowns[key] == 0 {
		p.unknowns[key] = p.Terms.Unknown(ir.I32)
	}
	return p.unknowns[key]
}

// number returns the constant that a term is on this way.
func (p *trail) number(t term.Term) (uint32, bool) {
	if constant, ok := p.Terms.Constant(t); ok {
		return uint32(constant), true
	}
	number, ok := p.numbers[t]
	return number, ok
}

// completed returns the constant that s makes of its upper part and of the lower one before it.
func (p *trail) completed(s *step, local term.Term) (uint32, bool) {
	known := true
	whole, ok := p.Terms.Eval(local, func(slot ir.Slot) uint32 {
		lower, isNumber := p.number(p.before(s, slot))
		known = known && isNumber
		return lower
	})
	return uint32(whole), ok && known
}

// at turns a term of the Meaning of s into one over the whole way.
func (p *trail) at(s *step, local term.Term) term.Term {
	state := func(slot ir.Slot) term.Term { return p.before(s, slot) }
	return p.Terms.Rewrite(p.inWords(local), state, func(peek, address term.Term) term.Term {
		load := p.Terms.Node(peek)
		if addr, size, isLiteral := s.Literal(s.Addr); isLiteral && size == 4 {
			word, _ := p.object.Word(addr)
			return p.Terms.Word(word)
		}
		if store := p.spill(s, load.Args[0]); store != nil {
			stored := p.Meaning(&store.Instruction).Stores[0].Value
			if p.Terms.Kind(stored) == ir.Const { // a zero register's, which is no address
				return p.unknown(store, ir.SlotAddress)
			}
			return p.at(store, stored)
		}
		return p.Terms.Make(ir.Peek, load.Type, load.Imm, address)
	})
}

// spill returns the store to the frame whose value s reads back from an address of its Meaning.
func (p *trail) spill(s *step, address term.Term) *step {
	rest, _ := p.Terms.Split(address)
	base, plain := p.Terms.SlotOf(rest)
	if !plain || base != p.convention.Stack && !p.convention.Frames.Has(base) {
		return nil
	}
	earlier := s.from
	for reach := lookBack; earlier != nil && reach > 0 && !p.writes(earlier, base); earlier, reach = earlier.from, reach-1 {
		storesOne := earlier.Stored > 0 && earlier.Stored <= int(p.convention.Word.Bytes())
		if storesOne && earlier.Reads.Has(base) && p.inWords(p.Meaning(&earlier.Instruction).Stores[0].Address) == address {
			return earlier
		}
	}
	return nil
}

// straightTarget runs the code at a location up to its first jump through a register or memory, and returns
// where that goes. The code may only compute, and only in the given registers.
func (o *Object) straightTarget(at ir.Location, scratch ir.SlotSet) (*term.Graph, term.Term) {
	const longest = 6
	var builder ir.Builder
	var outcome *term.Outcome
	for range longest {
		in := o.InstructionAt(at)
		if in.Validity != isa.Defined || in.Conditional || in.Stored > 0 || in.Traps || in.Direct || !in.Writes.Without(scratch).Empty() {
			break
		}
		if outcome == nil {
			outcome = term.NewOutcome(term.NewGraph())
		}
		outcome.Apply(isa.Meaning(o.Arch, &builder, &in.Inst, in.Addr))
		at = in.Next(in.Addr)
		if target, fixed := outcome.Constant(outcome.Target); !fixed {
			return outcome.Graph, outcome.Target
		} else if outcome.Jumped == outcome.True { // to the other instruction set
			at, outcome = ir.Location{Address: ir.Address(target)}, nil
		}
	}
	return nil, 0
}

// Fixed returns the word that a small term is, if it depends only on constants and on what the file holds.
func (o *Object) Fixed(terms *term.Graph, t term.Term) (uint32, bool) {
	word, fixed := terms.Constant(terms.Rewrite(t, terms.Initial, func(peek, address term.Term) term.Term {
		literal, fixed := terms.Constant(address)
		if word, held := o.Word(ir.Address(literal)); fixed && held && ir.Access(terms.Node(peek).Imm).Size() == 4 {
			return terms.Word(word)
		}
		return peek
	}))
	return uint32(word), fixed
}
