package program

import (
	"goldrun/internal/ir"
	"goldrun/internal/objfile"
)

// A VariableUse is an instruction that accesses a variable, at any index, or that has its address.
type VariableUse struct {
	From     ir.Address
	Variable objfile.Symbol
	Accesses bool
}

// VariableUses returns them in the order of the code. Unlike References, it knows variables that start as zeros.
func (g *Graph) VariableUses() (uses []VariableUse) {
	for _, use := range g.addressUses() {
		if symbol, ok := g.Function.Object.symbolCovering(use.address); ok && symbol.Kind == objfile.SymbolData {
			uses = append(uses, VariableUse{use.from.Addr, symbol, use.use == UseAccess})
		}
	}
	return uses
}
