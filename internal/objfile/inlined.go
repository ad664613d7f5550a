package objfile

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"goldrun/internal/ir"
)

// inlinedIndex finds, among thousands, the inlined copy that holds an address.
type inlinedIndex struct {
	parts []inlinedPart
	once  sync.Once
}

type inlinedPart struct {
	Range
	copy *Subprogram
	// order is its place in the DWARF. Where the optimiser has merged code, the first counts.
	order int
	// reach is the furthest end of this part and of all that start before it.
	reach ir.Address
}

func (c *inlinedIndex) fill(inlined []*Subprogram) {
	for _, inner := range inlined {
		for _, r := range inner.ranges {
			c.parts = append(c.parts, inlinedPart{Range: r, copy: inner, order: len(c.parts)})
		}
	}
	slices.SortFunc(c.parts, func(a, b inlinedPart) int { return cmp.Compare(a.Start, b.Start) })
	var reach ir.Address
	for i := range c.parts {
		reach = max(reach, c.parts[i].End)
		c.parts[i].reach = reach
	}
}

func (s *Subprogram) inlinedAt(addr ir.Address) (found *Subprogram) {
	s.index.once.Do(func() { s.index.fill(s.inlined) })
	parts := s.index.parts
	after, first := sort.Search(len(parts), func(i int) bool { return parts[i].Start > addr }), len(parts)
	for i := after - 1; i >= 0 && parts[i].reach > addr; i-- {
		if parts[i].Contains(addr) && parts[i].order < first {
			found, first = parts[i].copy, parts[i].order
		}
	}
	return found
}
