package cortexm

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/machine/baremetal/core"
)

// Chip is a core.Chip.
type Chip struct{ CPU arm.CPU }

func (chip Chip) NewModel() isa.Model {
	return arm32.NewModel(lift.Model{Features: chip.CPU.Features, Privileged: true, GateFPU: true})
}

func (Chip) SetsStack(in *isa.Inst) bool {
	const mainStack, processStack = 8, 9
	operands := arm32.Operands(in)
	return operands.Op == arm.MSR && (operands.SysReg == mainStack || operands.SysReg == processStack)
}

// Place follows the default memory map.
func (Chip) Place(address ir.Address) core.Place {
	const peripheralAlias, nearNull = peripheralSpace + aliasDistance, 0x10000
	place := core.Place{Memory: !neverExecutes(address), Private: address-privateBus < privateBusSize}
	place.Word, place.Bit, place.IsAlias = bitBandTarget(address)
	switch {
	case address < ramBand: // where the factory leaves its data
		place.Register = memory.Read
	case address >= peripheralSpace && address < 1<<32-nearNull:
		place.Register = readWrite
	}
	switch {
	case address < peripheralSpace:
	case address < peripheralAlias:
		place.Peripherals = peripheralAlias - address
	case address < externalRAM:
		place.Peripherals = externalRAM - address
	}
	return place
}
