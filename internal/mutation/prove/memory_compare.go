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
	stores, bases := m.sinceParting(ours, theirs)
	if bases == nil {
		return m.differsAnywhere(ours, theirs)
	}
	differs := m.Differ(m.baseOf(ours, bases), m.baseOf(theirs, bases))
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

// baseOf returns the number of the base that a memory has been made from.
func (m *memoryComparison) baseOf(made *memory, bases map[*memory]term.Term) term.Term {
	switch {
	case bases[made] != 0:
	case made.test != 0:
		bases[made] = m.Choose(made.test, m.baseOf(made.before, bases), m.baseOf(made.other, bases))
	default:
		bases[made] = m.baseOf(made.before, bases)
	}
	return bases[made]
}

// sinceParting goes back to where two memories were one, or else to blank ones. It numbers those bases, and
// returns the places that have been written since. It returns nothing if there are many.
func (m *memoryComparison) sinceParting(a, b *memory) (stores []memoryRead, bases map[*memory]term.Term) {
	const mostPlaces = 32
	front := []*memory{a, b}
	for len(front) > 1 {
		latest := slices.MaxFunc(front, func(a, b *memory) int { return cmp.Compare(a.age, b.age) })
		if len(stores) > mostPlaces {
			return nil, nil
		} else if latest.before == nil {
			break
		}
		if store := (memoryRead{address: latest.address, size: latest.size}); latest.test == 0 && !slices.Contains(stores, store) {
			stores = append(stores, store)
		}
		front = slices.DeleteFunc(front, func(other *memory) bool { return other == latest })
		for _, earlier := range []*memory{latest.before, latest.other} {
			if earlier != nil && !slices.Contains(front, earlier) {
				front = append(front, earlier)
			}
		}
	}
	bases = map[*memory]term.Term{}
	for i, base := range front {
		bases[base] = m.Word(uint32(i))
	}
	return stores, bases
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
