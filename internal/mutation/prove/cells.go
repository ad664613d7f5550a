package prove

import (
	"math"
	"slices"
	"sort"

	"goldrun/internal/ir/term"
)

// cells are what has been stored at fixed places, in order and without overlap. They never change once made.
// In a proof they are the private frame, by distance from the first stack pointer. In a search they are all
// memory, by address.
type cells []cell

type cell struct {
	extent
	value term.Term // extended with zeros
}

// An extent is up to 8 bytes.
type extent struct {
	offset int64
	size   int
}

const minOffset, maxOffset = math.MinInt64, math.MaxInt64

func (e extent) end() int64 { return e.offset + int64(e.size) }

// from returns the index of the first cell that ends after an offset.
func (f cells) from(offset int64) int {
	return sort.Search(len(f), func(i int) bool { return f[i].end() > offset })
}

// offsetOf returns the place of an address among the cells, if it has a fixed one.
func (c *comparison) offsetOf(address term.Term) (int64, bool) {
	rest, offset := c.Split(address)
	if c.scene != nil {
		return int64(offset), rest == 0
	}
	return c.word.Signed(offset), rest == c.stack
}

func (c *comparison) readCells(s *state, at extent) term.Term {
	return c.compose(s.cells, at, func(gap extent) term.Term {
		if c.scene != nil {
			return c.firstContent(s.side, gap)
		}
		return c.read(&memory{}, c.plus(c.stack, gap.offset), gap.size)
	})
}

// compose reads from cells, and from below where there are none. A gap has 1, 2, 4 or 8 bytes.
func (c *comparison) compose(f cells, at extent, below func(gap extent) term.Term) term.Term {
	first, next := at, f.from(at.offset)
	var value term.Term
	if next < len(f) && f[next].offset <= at.offset {
		first.size = int(min(f[next].end(), at.end()) - at.offset)
		value = c.bytes(f[next].value, int(at.offset-f[next].offset), first.size)
	} else {
		for first.size&(first.size-1) != 0 || next < len(f) && first.end() > f[next].offset {
			first.size--
		}
		value = below(first)
	}
	if first == at {
		return value
	}
	return c.joined(value, first.size, c.compose(f, extent{first.end(), at.size - first.size}, below), at.size)
}

// replaced returns cells with others in the place of all from one offset up to another.
func (c *comparison) replaced(f cells, start, end int64, with ...cell) cells {
	first, last := f.from(start), f.from(end)
	var before, after cells
	if first < len(f) && f[first].offset < start {
		size := int(start - f[first].offset)
		before = cells{{extent{f[first].offset, size}, c.bytes(f[first].value, 0, size)}}
	}
	if last < len(f) && f[last].offset < end {
		size := int(f[last].end() - end)
		after = cells{{extent{end, size}, c.bytes(f[last].value, f[last].size-size, size)}}
		last++
	}
	return slices.Concat(f[:first], before, with, after, f[last:])
}

func (c *comparison) writeCells(s *state, at extent, value term.Term) {
	s.cells = c.replaced(s.cells, at.offset, at.end(), cell{at, c.bytes(value, 0, at.size)})
}

// differences returns extents that hold all in which two states' cells may differ. None spans two cells.
func differences(a, b cells) (found []extent) {
	done := int64(minOffset)
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].offset < a[0].offset {
			a, b = b, a
		}
		switch {
		case len(b) > 0 && a[0] == b[0]:
			a, b = a[1:], b[1:]
			continue
		case a[0].end() <= done:
			a = a[1:]
			continue
		case len(b) > 0 && b[0].end() <= done:
			b = b[1:]
			continue
		}
		start, end := max(a[0].offset, done), a[0].end()
		if len(b) > 0 && b[0].offset > start {
			end = min(end, b[0].offset)
		} else if len(b) > 0 {
			end = min(end, b[0].end())
		}
		found, done = append(found, extent{start, int(end - start)}), end
	}
	return found
}

func (c *comparison) mergeCells(a, b *state, choose func(x, y term.Term) term.Term) cells {
	merged := a.cells
	for _, at := range differences(a.cells, b.cells) {
		merged = c.replaced(merged, at.offset, at.end(), cell{at, choose(c.readCells(a, at), c.readCells(b, at))})
	}
	return merged
}
