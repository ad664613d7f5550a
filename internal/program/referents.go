package program

import (
	"debug/elf"
	"regexp"
	"slices"
	"sort"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
)

// A Referent is a function or a variable that an instruction refers to. Unlike an address, it is the
// same in every link.
type Referent struct {
	Instruction int // an index in Graph.Instructions
	Use         AddressUse
	// Names has the best name first, and then its aliases.
	Names []string
}

// An AddressUse is what an instruction does with an address.
type AddressUse uint8

// The uses. The arguments of a call count on from UseArgument.
const (
	UseCall AddressUse = iota
	UseAccess
	UseComputed
	UseStored
	useCopied // or only begun
	useCompared
	useReturned
	UseArgument
)

// Referents returns what the function calls, reads, writes and points to, in the order of the code.
// It leaves out whatever might only happen to lie beside the variable that was meant.
func (g *Graph) Referents() []Referent {
	o := g.Function.Object
	uses := slices.DeleteFunc(slices.Clone(g.addressUses()), func(use addressUse) bool {
		if use.use != UseAccess {
			return useCopied <= use.use && use.use < UseArgument
		}
		_, offset := g.Terms.Split(g.Meaning(use.from).Access().Address)
		return int32(offset) < 0 && !use.from.Linked // table[i-1] would seem to be the variable before the table
	})
	for i := range g.Instructions {
		in := &g.Instructions[i]
		if in.Direct && in.Linked {
			uses = append(uses, addressUse{in, UseCall, in.To.PC()})
		}
	}
	sort.SliceStable(uses, func(i, j int) bool { return uses[i].from.Addr < uses[j].from.Addr })

	arrayEnds := map[ir.Address]bool{}
	for _, use := range uses {
		const largestScalar = 8
		if symbol, ok := o.symbolCovering(use.address); ok && symbol.Kind == objfile.SymbolData && symbol.Size > largestScalar {
			arrayEnds[symbol.Addr+symbol.Size] = true
		}
	}
	var referents []Referent
	for _, use := range uses {
		if use.use != UseAccess && arrayEnds[use.address] {
			continue
		}
		if names := g.Function.namesOf(use); names != nil {
			referents = append(referents, Referent{int(use.from.index), use.use, names})
		}
	}
	return referents
}

func (o *Object) symbolCovering(addr ir.Address) (objfile.Symbol, bool) {
	symbol, ok := o.SymbolAt(addr)
	return symbol, ok && addr-symbol.Addr < symbol.Size
}

func (f *Function) namesOf(use addressUse) []string {
	o := f.Object
	if use.use == UseCall {
		if name := o.importAt(use.address); name != "" {
			return []string{writtenName(name)}
		}
	}
	if function := o.FunctionAt(use.address &^ 1); function != nil {
		if function.Start != use.address&^1 || function.Symbol == "" || use.use == UseAccess {
			return nil
		}
		return o.namesAt(function.Start, function.Symbol)
	}
	symbol, ok := o.symbolCovering(use.address)
	ofAnotherFile := symbol.Binding == elf.STB_LOCAL && symbol.File != "" && f.Member != "" && !strings.HasSuffix(symbol.File, f.Member)
	if !ok || ofAnotherFile || use.use == UseComputed && symbol.Addr != use.address {
		return nil
	}
	return o.namesAt(symbol.Addr, symbol.Name)
}

func (o *Object) namesAt(addr ir.Address, best string) []string {
	names, all := []string{writtenName(best)}, o.Symbols()
	for i := sort.Search(len(all), func(i int) bool { return all[i].Addr >= addr }); i < len(all) && all[i].Addr == addr; i++ {
		if all[i].Name != best && all[i].Kind != objfile.SymbolLabel {
			names = append(names, writtenName(all[i].Name))
		}
	}
	return names
}

// linkerName matches what linkers make of a name: a veneer, a thunk, or the two sides of --wrap.
var linkerName = regexp.MustCompile(`^__(?:(.+)_(?:veneer|from_thumb|from_arm)|(?:ARM|Thumb)\w*?Thunk_(.+)|(?:wrap|real)_(.+))$`)

// writtenName returns a symbol's name without what the compiler and the linker added to it.
func writtenName(symbol string) string {
	for strings.HasPrefix(symbol, "__") && linkerName.MatchString(symbol) {
		symbol = linkerName.ReplaceAllString(symbol, "$1$2$3")
	}
	return WithoutCloneSuffix(symbol)
}

// SameReferents reports whether two functions with the same instructions refer to the same things,
// wherever both have a name for them.
func SameReferents(first, second []Referent) bool {
	type operand struct {
		instruction int
		use         AddressUse
	}
	names := make(map[operand][]string, len(first))
	for _, referent := range first {
		names[operand{referent.Instruction, referent.Use}] = referent.Names
	}
	return !slices.ContainsFunc(second, func(referent Referent) bool {
		others := names[operand{referent.Instruction, referent.Use}]
		return others != nil && !slices.ContainsFunc(referent.Names, func(name string) bool { return slices.Contains(others, name) })
	})
}
