package device

import (
	"fmt"

	"goldrun/internal/ir"
	"goldrun/internal/number"
	"goldrun/internal/program"
)

// resolve returns the address of a place in a program.
func resolve(object *program.Object, place number.Place) (address ir.Address, ok bool) {
	if place.Symbol == "" {
		return ir.Address(place.Offset), place.Offset != 0
	}
	symbol, ok := object.Symbol(place.Symbol)
	return symbol.Addr + ir.Address(place.Offset), ok
}

// placeOf names an address by its symbol where that leads back to it, so that a rebuild can keep it.
func placeOf(object *program.Object, address ir.Address) string {
	if symbol, ok := object.SymbolAt(address); ok {
		name := fmt.Sprintf("%s+%#x", symbol.Name, address-symbol.Addr)
		if place, err := number.ParsePlace(name); err == nil {
			if resolved, _ := resolve(object, place); resolved == address {
				return name
			}
		}
	}
	return fmt.Sprintf("%#x", address)
}
