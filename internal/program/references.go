package program

import (
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
)

// A Reference is an instruction that reads or writes a variable, or hands on its address.
type Reference struct {
	From     ir.Address
	Variable objfile.Symbol
	// AccessSize is the number of bytes that it loads or stores, or 0.
	AccessSize int
}

// References returns those to variables whose first value the file holds, in the order of the code.
// Where ways join it follows only one address, so it may miss some.
func (g *Graph) References() (found []Reference) {
	for _, use := range g.addressUses() {
		if use.use == UseComputed || use.use == useCopied || use.use == useCompared {
			continue
		}
		if variable, ok := g.Function.Object.VariableAt(use.address); ok {
			reference := Reference{From: use.from.Addr, Variable: variable}
			if use.use == UseAccess {
				reference.AccessSize = max(use.from.Loaded, use.from.Stored)
			}
			found = append(found, reference)
		}
	}
	return found
}

// Dispatch returns the instructions by which C++ arranges virtual calls: they compute or store the address
// of a virtual table, or compare with that of a function, to see whether its inlined copy may run.
func (g *Graph) Dispatch() map[ir.Address]bool {
	o, dispatch := g.Function.Object, map[ir.Address]bool{}
	tables := map[*Instruction]int{} // the words that each store has of them
	for _, use := range g.addressUses() {
		symbol, _ := o.SymbolAt(use.address &^ 1)
		switch inTable := strings.HasPrefix(symbol.Name, "_ZTV"); {
		case inTable && use.use == UseStored:
			tables[use.from]++
			dispatch[use.from.Addr] = int(o.PointerSize())*tables[use.from] == use.from.Stored
		case inTable && (use.use == UseComputed || use.use == useCopied),
			use.use == useCompared && symbol.Kind == objfile.SymbolFunction && symbol.Value() == use.address && strings.HasPrefix(symbol.Name, "_ZN"):
			dispatch[use.from.Addr] = true
		}
	}
	return dispatch
}

// counting returns the accesses to coverage counters, what works on the counts within their block, and the
// branch by which an atomic count tries again.
func (g *Graph) counting() map[ir.Address]bool {
	counting := map[ir.Address]bool{}
	for _, use := range g.addressUses() {
		if symbol, _ := g.Function.Object.SymbolAt(use.address); use.use == UseAccess && counter.MatchString(symbol.Name) {
			counting[use.from.Addr] = true
		}
	}
	for i := range g.Instructions {
		in := &g.Instructions[i]
		if (in.Role != RolePlain || in.Conditional) && !in.jumpsBack() {
			continue
		}
		for slot := range in.Reads.Intersect(g.Convention().Computed()).All() {
			if from := g.Values().In(in, slot).From; from != nil && from.Block == in.Block && counting[from.Addr] {
				counting[in.Addr] = true
			}
		}
	}
	return counting
}

// An addressUse is an instruction that does something with an address which it has from the linker.
type addressUse struct {
	from    *Instruction
	use     AddressUse
	address ir.Address
}

// linkedAddress is what a value has from the linker. Any index that was added to it is left out.
type linkedAddress struct {
	address ir.Address
	known   bool
}

// linker finds the linked addresses of a function's values.
type linker struct {
	*Values
	known map[*Value]linkedAddress
	uses  []addressUse
}

// addressUses lists them in the order of the code.
func (g *Graph) addressUses() []addressUse {
	if g.linker == nil && len(g.Blocks) > 0 {
		g.linker = &linker{Values: g.Values(), known: map[*Value]linkedAddress{}}
		for i := range g.Instructions {
			g.linker.noteUses(&g.Instructions[i])
		}
	}
	if g.linker == nil {
		return nil
	}
	return g.linker.uses
}

func (l *linker) noteUses(in *Instruction) {
	note := func(use AddressUse, linked linkedAddress) {
		if linked.known {
			l.uses = append(l.uses, addressUse{in, use, linked.address})
		}
	}
	meaning, convention := l.Meaning(in), l.Convention()
	if in.Accesses() && in.Reach.Kind != isa.ReachesLiteral {
		note(UseAccess, l.ofSum(in, meaning.Access().Address))
	}
	for _, store := range meaning.Stores {
		if slot, plain := l.Terms.SlotOf(store.Value); plain && store.Size() == convention.Word.Bytes() && !in.Writes.Has(convention.Stack) {
			note(UseStored, l.of(l.In(in, slot)))
		}
	}
	_, copies := meaning.Copies()
	switch {
	case in.Calls():
		for i, slot := range convention.Arguments {
			if in.Arguments.Has(slot) {
				note(UseArgument+AddressUse(i), l.of(l.In(in, slot)))
			}
		}
	case in.Role == RoleReturn:
		note(useReturned, l.of(l.In(in, convention.Results[0])))
	case l.OnlyCompares(in) || meaning.TestsItself():
		for slot := range convention.Firsts(in.Reads.Intersect(convention.General)).All() {
			note(useCompared, l.of(l.In(in, slot)))
		}
	case copies || l.isPart(in):
		note(useCopied, l.of(l.Result(in)))
	case meaning.Result != 0:
		note(UseComputed, l.of(l.Result(in)))
	}
}

// isPart reports whether an instruction only starts an address, which the next one completes.
func (l *linker) isPart(in *Instruction) bool {
	return in.Linked && in.Reads.Without(ir.FlagSlots).Empty()
}

func (l *linker) of(value *Value) linkedAddress {
	linked, seen := l.known[value]
	if seen || !l.Convention().General.Has(value.Slot) {
		return linked
	}
	l.known[value] = linked // a loop adds nothing
	if value.From != nil && value.From.Role == RolePlain {
		linked = l.ofResult(value.From, value.Slot)
	} else if value.block == functionEntry && value.From == nil {
		linked.address, linked.known = l.Function.Object.anchor(value.Slot)
	}
	for _, source := range value.sources {
		if !linked.known {
			linked = l.of(source)
		}
	}
	l.known[value] = linked
	return linked
}

func (l *linker) ofResult(in *Instruction, slot ir.Slot) linkedAddress {
	o, meaning := l.Function.Object, l.Meaning(in)
	switch result := meaning.Value(slot); {
	case !meaning.Written.Has(slot):
	case in.Reach.Kind == isa.ReachesLiteral:
		addr, _, _ := in.Literal(in.Addr)
		literal := l.LiteralAt(addr)
		if literal != nil && literal.Address {
			return linkedAddress{ir.Address(literal.Value), true}
		}
	case l.Terms.Kind(result) == ir.Peek:
		got, _ := o.Section(".got")
		if entry := l.ofSum(in, l.Terms.Node(result).Args[0]); entry.known && got.Range().Contains(entry.address) {
			pointer := o.PointerAt(entry.address)
			return linkedAddress{pointer, pointer != 0}
		}
	case slot == meaning.Base: // it walks along the same variable
		return l.of(l.In(in, slot))
	case in.Linked || in.Reach.Kind == isa.ReachesAddress:
		whole, fixed := l.ConstantIfPassing(in)
		return linkedAddress{ir.Address(whole), fixed}
	default:
		return l.ofSum(in, result)
	}
	return linkedAddress{}
}

// ofSum adds up the constant and the linked addresses in a term of an instruction's Meaning.
func (l *linker) ofSum(in *Instruction, sum term.Term) linkedAddress {
	_, total := l.Terms.Split(sum)
	known := in.Reach.Kind == isa.ReadsPC
	for _, addend := range l.Terms.Addends(sum) {
		if slot, plain := l.Terms.SlotOf(addend); plain {
			linked := l.of(l.In(in, slot))
			total, known = total+uint64(linked.address), known || linked.known
		}
	}
	if !known {
		return linkedAddress{}
	}
	return linkedAddress{ir.Address(l.Function.Object.Arch.Convention().Word.Wrap(total)), true}
}
