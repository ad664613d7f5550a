package prove

import (
	"cmp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// memoryDiffers returns whether there is a byte in which the sides differ, other than in the unused stack.
func (c *comparison) memoryDiffers(p pair) term.Term {
	m := memoryComparison{comparison: c, bottom: c.register(p[original], c.convention.Stack), done: map[[2]*memory]term.Term{}}
	return m.differs(p[original].memory, p[mutated].memory)
}

type memoryComparison struct {
	*comparison
	// bottom is the stack pointer.
	bottom term.Term
	done   map[[2]*memory]term.Term
}

func (m *memoryComparison) differs(ours, theirs *memory) term.Term {
	key := [2]*memory{ours, theirs}
	switch {
	case ours == theirs:
		return m.False
	case m.done[key] != 0:
	case ours.test != 0 && ours.test == theirs.test:
		m.done[key] = m.Choose(ours.test, m.differs(ours.before, theirs.before), m.differs(ours.other, theirs.other))
	default:
		m.done[key] = m.differsWhereStored(ours, theirs)
	}
	return m.done[key]
}

// differsWhereStored reads at fixed distances from the stores where it can, so that no addresses need be solved for.
func (m *memoryComparison) differsWhereStored(ours, theirs *memory) term.Term {
	stores, parted := storesSinceParting(ours, theirs)
	if !parted {
		return m.differsAnywhere(ours, theirs)
	}
	differs := m.False
	bottom, hasBottom := m.offsetOf(m.bottom)
	for _, store := range stores {
		offset, inFrame := m.offsetOf(store.address)
		switch {
		case inFrame && hasBottom && offset+int64(store.size) <= bottom:
		case !inFrame && m.originOf(store.address)&fromFrame != 0:
			return m.differsAnywhere(ours, theirs)
		default:
			differs = m.Either(differs, m.Differ(m.read(ours, store.address, store.size), m.read(theirs, store.address, store.size)))
		}
	}
	return differs
}

// storesSinceParting returns the places that have been written since two memories were one. It fails if they
// never were, or if there are many.
func storesSinceParting(a, b *memory) (stores []memoryRead, parted bool) {
	const mostPlaces = 32
	for front := []*memory{a, b}; len(front) > 1; {
		latest := slices.MaxFunc(front, func(a, b *memory) int { return cmp.Compare(a.age, b.age) })
		if latest.before == nil || len(stores) > mostPlaces {
			return nil, false
		}
		if store := (memoryRead{address: latest.address, size: latest.size}); latest.test == 0 && !slices.Contains(stores, store) {
			stores = append(stores, store)
		}
		front = slices.DeleteFunc(front, func(m *memory) bool { return m == latest })
		for _, earlier := range []*memory{latest.before, latest.other} {
			if earlier != nil && !slices.Contains(front, earlier) {
				front = append(front, earlier)
			}
		}
	}
	return stores, true
}

func (m *memoryComparison) differsAnywhere(ours, theirs *memory) term.Term {
	const unusedStack = 1 << 20
	anywhere := m.Unknown(m.word)
	differs := m.Differ(m.read(ours, anywhere, 1), m.read(theirs, anywhere, 1))
	if !m.exposed {
		return differs
	}
	return m.Both(differs, m.Not(m.within(m.untagged(m.Binary(ir.Sub, m.bottom, anywhere)), 1, unusedStack)))
}
