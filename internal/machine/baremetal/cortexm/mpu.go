package cortexm

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

const (
	regMPUType    = 0xe000ed90
	regMPUControl = 0xe000ed94
	regMPUNumber  = 0xe000ed98
	regMPUBase    = 0xe000ed9c // then the attributes or the limit, and three aliases of the pair
	regMAIR0      = 0xe000edc0
	regMAIR1      = 0xe000edc4
	endOfMPU      = 0xe000edc8

	maxMPURegions = 16
	mpuGranule    = 32

	mpuEnable     = 1 << 0
	mpuInFaults   = 1 << 1 // HFNMIENA
	mpuBackground = 1 << 2 // PRIVDEFENA

	mpuBaseValid  = 1 << 4
	mpuBaseRegion = 0xf
	mpuAttributes = 0x173fff3f
)

// mpu holds the memory protection unit's registers.
type mpu struct {
	mpuSetting
	number     uint32
	attributes [2]uint32
}

// mpuSetting is the registers that decide what is allowed.
type mpuSetting struct {
	control uint32
	regions [maxMPURegions]regionRegisters
}

// regionRegisters is RBAR, and RASR or on ARMv8-M RLAR.
type regionRegisters [2]uint32

// regionRegister returns the word that an address among the region registers and their aliases stands for.
func (u *mpu) regionRegister(m *model, address ir.Address) (register *uint32, isBase bool) {
	alias, half, number := (address-regMPUBase)/8%4, (address-regMPUBase)/4%2, u.number
	if m.v8() && alias != 0 {
		number = number&^3 + uint32(alias)
	}
	return &u.regions[number][half], half == 0
}

// hasMPURegister leaves out the aliases where there are none.
func (m *model) hasMPURegister(address ir.Address) bool {
	const firstAlias, endOfAliases = regMPUBase + 8, regMPUBase + 32
	switch {
	case address >= regMAIR0:
		return m.v8()
	case address >= firstAlias:
		return m.mainline() && address < endOfAliases
	}
	return true
}

func (u *mpu) read(m *model, address ir.Address) uint32 {
	switch {
	case !m.hasMPURegister(address):
		return 0
	case address == regMPUType:
		return m.mpuRegions << 8
	case address == regMPUControl:
		return u.control
	case address == regMPUNumber:
		return u.number
	case address >= regMAIR0:
		return u.attributes[(address-regMAIR0)/4]
	}
	register, isBase := u.regionRegister(m, address)
	return *register | bitIf(isBase && !m.v8(), u.number)
}

func (u *mpu) write(m *model, address ir.Address, value, mask uint32) {
	switch {
	case m.mpuRegions == 0 || address == regMPUType || !m.hasMPURegister(address):
	case address == regMPUControl:
		merge(&u.control, value, mask&(mpuEnable|mpuInFaults|mpuBackground))
	case address == regMPUNumber:
		if mask&1 != 0 {
			u.number = value % m.mpuRegions
		}
	case address >= regMAIR0:
		merge(&u.attributes[(address-regMAIR0)/4], value, mask)
	default:
		switch _, isBase := u.regionRegister(m, address); {
		case m.v8():
		case isBase:
			if value&mpuBaseValid != 0 {
				u.number = value & mpuBaseRegion % m.mpuRegions
			}
			mask &= -m.smallestRegion()
		default:
			mask &= mpuAttributes
		}
		register, _ := u.regionRegister(m, address)
		merge(register, value, mask)
	}
}

// region is an enabled region, in the terms that all three architectures share.
type region struct {
	memory.Span
	number int
	// holes has a bit for each eighth of the span that the region leaves to others.
	holes                    uint8
	privileged, unprivileged memory.Perm
}

func (r *region) eighth() ir.Address { return (r.Last-r.First)/8 + 1 }

func (r *region) covers(address ir.Address) bool {
	return r.First <= address && address <= r.Last && r.holes>>((address-r.First)/r.eighth())&1 == 0
}

const readWrite = memory.Read | memory.Write

// The meanings of the AP field, for privileged and unprivileged code.
var (
	accessPermissionsV7 = [8][2]memory.Perm{
		1: {readWrite, 0}, 2: {readWrite, memory.Read}, 3: {readWrite, readWrite},
		5: {memory.Read, 0}, 6: {memory.Read, memory.Read}, 7: {memory.Read, memory.Read},
	}
	accessPermissionsV8 = [4][2]memory.Perm{{readWrite, 0}, {readWrite, readWrite}, {memory.Read, 0}, {memory.Read, memory.Read}}
)

func (m *model) smallestRegion() uint32 {
	if m.v6() {
		return 256
	}
	return mpuGranule
}

// decodeRegion takes what is UNPREDICTABLE mildly: a size that is too small is the smallest, the low
// bits of a misaligned base do not count, and nor do the subregions of a region too small for them.
func (m *model) decodeRegion(registers regionRegisters) (r region) {
	const smallestWithSubregions = 256
	var rights [2]memory.Perm
	var neverExecute bool
	if base, limit := registers[0], registers[1]; m.v8() {
		r.Span = memory.Span{First: ir.Address(base &^ (mpuGranule - 1)), Last: ir.Address(limit | (mpuGranule - 1))}
		rights, neverExecute = accessPermissionsV8[base>>1&3], base&1 != 0
	} else {
		attributes := registers[1]
		offsets := max(uint32(2)<<(attributes>>1&31)-1, m.smallestRegion()-1)
		r.Span = memory.Span{First: ir.Address(base &^ offsets), Last: ir.Address(base | offsets)}
		r.holes = uint8(bitIf(offsets >= smallestWithSubregions-1, attributes>>8))
		rights, neverExecute = accessPermissionsV7[attributes>>24&7], attributes>>28&1 != 0
	}
	for i := range rights {
		if rights[i] != 0 && !neverExecute {
			rights[i] |= memory.Execute
		}
	}
	r.privileged, r.unprivileged = rights[0], rights[1]
	return r
}
