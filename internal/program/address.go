package program

import (
	"cmp"
	"debug/elf"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
)

// A linked file no longer says which constants were addresses. This file judges by value and by use.

// findAddresses sets Literal.Address, and Instruction.Linked for those that hold parts of an address.
func (g *Graph) findAddresses() {
	for i := range g.Literals {
		literal := &g.Literals[i]
		literal.Address = literal.Size == int(g.Convention().Word.Bytes()) && literal.Value>>32 == 0 && slices.ContainsFunc(literal.Readers, func(addr ir.Address) bool {
			reader := g.At(addr)
			if reader.Flow != isa.FlowNext {
				return true
			}
			return reader.Writes.Overlaps(g.Convention().General) && g.isAddress(uint32(literal.Value), g.Values().Result(reader))
		})
	}
	var anchors ir.SlotSet
	for _, slot := range g.Convention().Anchors {
		anchors = anchors.Union(ir.SlotsOf(slot))
	}
	for i := range g.Instructions {
		if in := &g.Instructions[i]; in.Upper {
			g.linkParts(in)
		} else if in.Reads.Overlaps(anchors) && (!in.Accesses() || anchors.Has(g.Meaning(in).Base)) {
			in.Linked = true
		}
	}
}

// linkParts looks at the instruction with the upper part of a constant, which may come before the
// lower part or after it.
func (g *Graph) linkParts(upper *Instruction) {
	v := g.Values()
	result := v.Result(upper)
	if result == nil {
		return
	}
	if upper.Reads.Has(result.Slot) {
		lower, fitsPointer := v.In(upper, result.Slot).From, g.Convention().Word == ir.I32 // 64-bit code has addresses from the PC
		if whole, ok := v.ConstantIfPassing(upper); ok && lower != nil && fitsPointer && g.isAddress(whole, result) {
			lower.Linked, upper.Linked = true, true
		}
		return
	}
	isRelative := upper.Reach.Kind == isa.ReachesAddress
	if whole, ok := v.Constant(result); isRelative || ok && g.isAddress(whole, result) {
		upper.Linked = true
	}
	for _, lower := range v.Users(result) {
		meaning := g.Meaning(lower)
		sum := cmp.Or(meaning.Access().Address, meaning.Result)
		rest, _ := g.Terms.Split(sum)
		whole, fixed := g.Terms.Constant(v.At(lower, sum))
		switch {
		case !fixed || rest != g.Register(result.Slot):
		case isRelative, lower.Accesses() && g.Function.Object.looksLikeAddress(uint32(whole), true), !lower.Accesses() && g.isAddress(uint32(whole), v.Result(lower)):
			lower.Linked, upper.Linked = true, true
		}
	}
}

func (g *Graph) isAddress(number uint32, value *Value) bool {
	o := g.Function.Object
	got, _ := o.Section(".got")
	dereferenced := false
	for _, user := range g.Values().Users(value) {
		meaning := g.Meaning(user)
		indexes := meaning.Base != value.Slot && slices.Contains(g.Terms.Addends(meaning.Access().Address), g.Register(value.Slot))
		switch {
		case !user.Reads.Has(value.Slot):
		case user.Reach.Kind == isa.ReadsPC:
			return true // position-independent code adds the PC
		case user.Loaded == 4 && indexes && ir.Address(number) < got.Size && number%4 == 0:
			return true // a slot of the global offset table
		case meaning.Base == value.Slot, user.Flow != isa.FlowNext && !user.Direct:
			dereferenced = true
		}
	}
	return o.Type == elf.ET_EXEC && o.looksLikeAddress(number, dereferenced)
}

// looksLikeAddress judges a constant in a program that is linked to fixed addresses.
func (o *Object) looksLikeAddress(value uint32, dereferenced bool) bool {
	// Below this, where Linux programs and much firmware lie, everyday numbers look like addresses too.
	const lowMemory = 1 << 24
	symbol, named := o.SymbolAt(ir.Address(value &^ 1))
	if odd, ok := o.SymbolAt(ir.Address(value)); ok && odd.Addr == ir.Address(value) {
		symbol, named = odd, true
	}
	if named && symbol.Value() == ir.Address(value) && value != 0 {
		return true
	}
	index := slices.IndexFunc(o.Segments, func(s objfile.Segment) bool {
		return s.Type == elf.PT_LOAD && (ir.Address(value-uint32(s.Addr)) <= s.MemSize || ir.Address(value-uint32(s.PhysAddr)) <= s.FileSize)
	})
	switch f := o.FunctionAt(ir.Address(value &^ 1)); {
	case index < 0:
		return false
	case value >= lowMemory || dereferenced:
		return true
	case f != nil:
		return f.Entry().Address == ir.Address(value)
	case o.Segments[index].Flags&elf.PF_W != 0:
		return true
	}
	// Constant data has no symbols for its strings and tables. Their starts are what code refers to.
	before, text := o.Bytes(ir.Address(value-1)), o.Text(ir.Address(value))
	startsText := len(before) > 0 && text != "" && (text[0] >= ' ' || text[0] == '\n' || text[0] == '\t') && text[0] <= '~'
	return len(before) > 0 && (value%4 == 0 && !named || startsText && (before[0] == 0 || !named))
}

// HoldsAddress judges whether the word of data around addr is a pointer, where no type tells.
func (o *Object) HoldsAddress(addr ir.Address) bool {
	start := addr &^ (o.PointerSize() - 1)
	word, _ := o.Number(start, int(o.PointerSize()))
	return o.IsRelocated(start) || o.Type == elf.ET_EXEC && word != 0 && word>>32 == 0 && o.looksLikeAddress(uint32(word), false)
}
