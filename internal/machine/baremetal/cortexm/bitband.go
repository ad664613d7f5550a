package cortexm

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// The first megabyte of RAM and of the peripherals each has an alias with a word for every bit.
const (
	ramBand       = 0x20000000
	aliasDistance = 0x02000000
	aliasSize     = 0x02000000
)

func attachBitBands(mem *memory.Memory) {
	for _, band := range []ir.Address{ramBand, peripheralSpace} {
		if _, isRAM := mem.PermAt(band + aliasDistance); !isRAM {
			mem.Attach(band+aliasDistance, aliasSize, bitBand{mem})
		}
	}
}

// bitBandTarget returns the word and the bit that an address stands for, on cores with bit-banding.
func bitBandTarget(alias ir.Address) (word, bit ir.Address, ok bool) {
	band, offset := alias&^(aliasSize-1)-aliasDistance, alias%aliasSize
	return band + offset/128*4, offset / 4 % 32, band == ramBand || band == peripheralSpace
}

type bitBand struct{ memory *memory.Memory }

func (b bitBand) Load(alias, _ ir.Address) (uint32, bool) {
	word, bit, _ := bitBandTarget(alias)
	value, fault := b.memory.BusLoad(word, 4)
	return uint32(value >> bit & 1), fault == nil
}

func (b bitBand) Store(alias, _ ir.Address, value uint32) bool {
	word, bit, _ := bitBandTarget(alias)
	old, fault := b.memory.BusLoad(word, 4)
	return fault == nil && b.memory.BusStore(word, 4, old&^(1<<bit)|uint64(value&1)<<bit) == nil
}
