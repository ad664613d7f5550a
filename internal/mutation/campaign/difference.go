package campaign

import (
	"encoding/binary"
	"math/bits"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// byteSet has a bit for each byte of a page.
type byteSet [memory.PageSize / 64]uint64

// difference is the bytes in which a mutant's memory is not the golden run's.
type difference struct{ pages []pageDifference }

type pageDifference struct {
	address ir.Address
	differs byteSet
	// data is the mutant's.
	data [memory.PageSize]byte
}

const mostCarriedPages = 16

func (d *difference) clear()        { d.pages = d.pages[:0] }
func (d *difference) isEmpty() bool { return len(d.pages) == 0 }

// take compares memory with a checkpoint's. It fails for many pages, and for any that hold more than plain data.
func (d *difference) take(mem *memory.Memory, line *timeline, k int) bool {
	golden := line.checkpoints[k].snapshot.Engine().Memory
	for address := range mem.Differences(golden) {
		isData := mem.Check(address, memory.PageSize, memory.Read|memory.Write) == nil && !line.golden.profile.mayHaveRunIn(address, memory.PageSize)
		if !isData || len(d.pages) == mostCarriedPages {
			return false
		}
		d.pages = append(d.pages, pageDifference{address: address})
		page, theirs := &d.pages[len(d.pages)-1], golden.Page(address)
		mem.Inspect(address, page.data[:])
		for offset := 0; offset < memory.PageSize; offset += 8 {
			for x := binary.LittleEndian.Uint64(page.data[offset:]) ^ binary.LittleEndian.Uint64(theirs[offset:]); x != 0; x &= x - 1 {
				at := offset + bits.TrailingZeros64(x)/8
				page.differs[at/64] |= 1 << (at % 64)
			}
		}
	}
	return !d.isEmpty()
}

// undo gives memory the golden run's bytes.
func (d *difference) undo(mem *memory.Memory, golden *memory.Snapshot) {
	for i := range d.pages {
		mem.Poke(d.pages[i].address, golden.Page(d.pages[i].address)[:])
	}
}

// apply gives memory the mutant's bytes.
func (d *difference) apply(mem *memory.Memory) {
	for i := range d.pages {
		page := &d.pages[i]
		for word, set := range page.differs {
			for set != 0 {
				first := bits.TrailingZeros64(set)
				count := bits.TrailingZeros64(^(set >> first))
				mem.Poke(page.address+ir.Address(64*word+first), page.data[64*word+first:][:count])
				set &^= (1<<count - 1) << first
			}
		}
	}
}

func (d *difference) isRead(used usage) bool {
	for i := range d.pages {
		if use := used[d.pages[i].address]; use != nil {
			for word, set := range d.pages[i].differs {
				if set&use.read[word] != 0 {
					return true
				}
			}
		}
	}
	return false
}

// overwrite forgets the bytes that an interval writes.
func (d *difference) overwrite(used usage) {
	for i := len(d.pages) - 1; i >= 0; i-- {
		page := &d.pages[i]
		if use := used[page.address]; use != nil {
			for word := range page.differs {
				page.differs[word] &^= use.written[word]
			}
		}
		if last := len(d.pages) - 1; page.differs == (byteSet{}) {
			*page, d.pages = d.pages[last], d.pages[:last]
		}
	}
}
