package rv32

import (
	"math/bits"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine/baremetal/core"
)

const pmpEntries, pmpGranule = 16, 4

// The fields of an entry's configuration. Its permissions are a memory.Perm.
const (
	pmpPermissions = 7
	pmpMatching    = 3 << 3
	pmpLocked      = 1 << 7

	topOfRange = 1 << 3
	fourBytes  = 2 << 3
	powerOfTwo = 3 << 3
)

// pmp is the registers of physical memory protection.
type pmp struct {
	config  [pmpEntries]uint8
	address [pmpEntries]uint32
}

func (p *pmp) readConfig(register int) (value uint32) {
	for i, config := range p.config[4*register:][:4] {
		value |= uint32(config) << (8 * i)
	}
	return value
}

func (p *pmp) writeConfig(register int, value uint32) {
	for entry := 4 * register; entry < 4*register+4; entry, value = entry+1, value>>8 {
		if p.config[entry]&pmpLocked == 0 {
			p.config[entry] = uint8(value) & (pmpLocked | pmpMatching | pmpPermissions)
		}
	}
}

func (p *pmp) writeAddress(entry int, value uint32) {
	boundsLocked := entry+1 < pmpEntries && p.config[entry+1]&(pmpLocked|pmpMatching) == pmpLocked|topOfRange
	if p.config[entry]&pmpLocked == 0 && !boundsLocked {
		p.address[entry] = value
	}
}

// bounds returns what an entry matches, in an address space of 34 bits.
func (p *pmp) bounds(entry int) (start, end uint64) {
	address := uint64(p.address[entry]) * 4
	switch p.config[entry] & pmpMatching {
	case topOfRange:
		if entry > 0 {
			start = uint64(p.address[entry-1]) * 4
		}
		return start, address
	case fourBytes:
		return address, address + 4
	case powerOfTwo:
		size := uint64(8) << bits.TrailingZeros32(^p.address[entry])
		return address &^ (size - 1), address&^(size-1) + size
	}
	return 0, 0
}

const anything = memory.Read | memory.Write | memory.Execute

func (p *pmp) allows(address ir.Address, user bool) memory.Perm {
	for entry, config := range p.config {
		if start, end := p.bounds(entry); uint64(address) < start || uint64(address) >= end {
			continue
		}
		if !user && config&pmpLocked == 0 {
			return anything
		}
		return memory.Perm(config & pmpPermissions)
	}
	if user {
		return 0
	}
	return anything
}

// rights is what one setting allows: in machine mode, there with mstatus.MPRV, and in user mode.
type rights struct{ machine, asUser, user *memory.Policy }

// newRights allows everything while no entry is on, as firmware for a chip without PMP needs.
func newRights(p *pmp) rights {
	var edges []ir.Address
	for entry, config := range p.config {
		if start, end := p.bounds(entry); config&pmpMatching != 0 {
			edges = append(edges, ir.Address(min(start, 1<<32)), ir.Address(min(end, 1<<32)))
		}
	}
	policy := func(runsAsUser, accessesAsUser bool) *memory.Policy {
		limited := false
		made := memory.NewPolicy(edges, func(address ir.Address) memory.Perm {
			perm := p.allows(address, runsAsUser)&memory.Execute | p.allows(address, accessesAsUser)&^memory.Execute
			limited = limited || perm != anything
			return perm
		})
		if !limited || edges == nil {
			return nil
		}
		return made
	}
	return rights{policy(false, false), policy(false, true), policy(true, true)}
}

// protection is derived from the registers, and so is no part of a snapshot.
type protection struct {
	protector core.Protector
	rights    rights
	// knownRights spares the work when a thread's entries come back.
	knownRights map[pmp]rights
}

// followPMP is for after any change to the registers.
func (c *Core) followPMP() {
	const maxKnownRights = 1024
	known := false
	if c.rights, known = c.knownRights[c.pmp]; known {
		return
	}
	if c.knownRights == nil || len(c.knownRights) == maxKnownRights {
		c.knownRights = map[pmp]rights{}
	}
	c.rights = newRights(&c.pmp)
	c.knownRights[c.pmp] = c.rights
}

func (c *Core) policy() *memory.Policy {
	switch {
	case c.inUser:
		return c.rights.user
	case c.mstatus&(statusMPRV|statusMPP) == statusMPRV:
		return c.rights.asUser
	}
	return c.rights.machine
}
