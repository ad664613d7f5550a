package rv32

import "goldrun/internal/ir"

// The registers of the platform-level interrupt controller, for its first context: machine mode on hart 0.
const (
	plicBase, plicSize = 0x0c000000, 0x00400000

	plicPending   = plicBase + 0x1000
	plicEnable    = plicBase + 0x2000
	plicThreshold = plicBase + 0x200000
	plicClaim     = plicThreshold + 4

	plicSources     = 128 // of which 0 stands for none
	highestPriority = 7
)

type plic struct {
	inUse                     bool
	priority                  [plicSources]uint8
	threshold                 uint8
	pending, enabled, claimed sources
}

type sources [plicSources / 32]uint32

func (s *sources) has(source int) bool { return s[source/32]>>(source%32)&1 != 0 }

func (s *sources) set(source int, on bool) {
	s[source/32] = s[source/32]&^(1<<(source%32)) | bitIf(on, 1<<(source%32))
}

func (p *plic) asks() bool { return p.pending != sources{} && p.mostUrgent() != 0 }

func (p *plic) mostUrgent() (best int) {
	level := p.threshold
	for source, priority := range p.priority {
		if priority > level && p.pending.has(source) && p.enabled.has(source) && !p.claimed.has(source) {
			best, level = source, priority
		}
	}
	return best
}

func (p *plic) read(address ir.Address) uint32 {
	switch {
	case address-plicBase < 4*plicSources:
		return uint32(p.priority[(address-plicBase)/4])
	case address-plicPending < plicSources/8:
		return p.pending[(address-plicPending)/4]
	case address-plicEnable < plicSources/8:
		return p.enabled[(address-plicEnable)/4]
	case address == plicThreshold:
		return uint32(p.threshold)
	case address == plicClaim:
		source := p.mostUrgent()
		p.pending.set(source, false)
		p.claimed.set(source, source != 0)
		return uint32(source)
	}
	return 0
}

func (p *plic) write(address ir.Address, value uint32) {
	p.inUse = true
	switch {
	case address > plicBase && address-plicBase < 4*plicSources:
		p.priority[(address-plicBase)/4] = uint8(value & highestPriority)
	case address-plicEnable < plicSources/8:
		p.enabled[(address-plicEnable)/4] = value
	case address == plicThreshold:
		p.threshold = uint8(value & highestPriority)
	case address == plicClaim && value < plicSources:
		p.claimed.set(int(value), false)
	}
}
