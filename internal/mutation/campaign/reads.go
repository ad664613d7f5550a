package campaign

import (
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// reads records in which intervals the golden run reads each edited datum.
//
// A watched read is a hundred times slower than a plain one. So constants that no mutant edits go unwatched, and
// a datum that is read very often is taken to be read in every later interval, which changes no verdict.
type reads struct {
	machine machine.Machine
	data    map[datum]*datumReach
	pages   []*watchedPage
}

// leastPatience is the fewest reads of a page after which one of them counts as frequent.
const leastPatience = 1000

type datum struct {
	Place
	size int
}

// datumReach has the datum's bytes, wherever its object lay.
type datumReach struct {
	reach
	bytes []*watchedByte
}

type watchedByte struct {
	// mark holds 1 more than the case in which it was first read during this interval.
	mark                           uint32
	edited, seen, forever, written bool
}

func (b watchedByte) matters() bool { return b.edited && !b.forever }

type watchedPage struct {
	watch, writes memory.Watch
	bytes         [memory.PageSize]watchedByte
	count         uint64
	frequent      []frequentRead
	relieved      map[ir.Address]bool // by reader
}

type frequentRead struct{ reader, address, size ir.Address }

func watchReads(m machine.Machine, golden *Golden, data map[datum]*datumReach) *reads {
	r := &reads{machine: m, data: data}
	type key struct {
		mapping machine.Mapping
		address ir.Address
	}
	pages := map[key]*watchedPage{}
	for d, record := range data {
		for _, mapping := range golden.profile.mappings {
			for offset := 0; mapping.Object == d.Object && offset < d.size; offset++ {
				address := d.Address + mapping.Bias + ir.Address(offset)
				at := key{mapping, address &^ (memory.PageSize - 1)}
				if pages[at] == nil {
					pages[at] = r.watchPage(mapping, at.address)
				}
				watched := &pages[at].bytes[address%memory.PageSize]
				watched.edited, record.bytes = true, append(record.bytes, watched)
				if !d.Object.Writable(d.Address) && pages[at].writes.Notify == nil {
					r.watchWrites(pages[at])
				}
			}
		}
	}
	return r
}

func (r *reads) watchPage(mapping machine.Mapping, address ir.Address) *watchedPage {
	page, e := &watchedPage{relieved: map[ir.Address]bool{}}, r.machine.Engine()
	page.watch = memory.Watch{Address: address, Size: memory.PageSize, Access: memory.Read}
	page.watch.Spares = func(address, size ir.Address) bool {
		return !slices.ContainsFunc(page.within(address, size), watchedByte.matters)
	}
	page.watch.Notify = func(address, size ir.Address, _ memory.Perm) {
		if !slices.Contains(r.machine.Mappings(), mapping) {
			return
		}
		bytes := page.within(address, size)
		for i := range bytes {
			if bytes[i].mark == 0 {
				bytes[i].mark, bytes[i].seen = e.CPU.State[machine.SlotCase]+1, true
			}
		}
		if page.count++; page.count >= max(e.Count()/4096, leastPatience) {
			page.count = 0
			page.frequent = append(page.frequent, frequentRead{e.CPU.PC(), address, size})
		}
	}
	e.Memory.AddWatch(&page.watch)
	r.pages = append(r.pages, page)
	return page
}

// watchWrites is for a constant that changes after all: behind mprotect, or in flash that --memory has made RAM.
func (r *reads) watchWrites(page *watchedPage) {
	page.writes = memory.Watch{Address: page.watch.Address, Size: memory.PageSize, Access: memory.Write, Notify: func(address, size ir.Address, _ memory.Perm) {
		bytes := page.within(address, size)
		for i := range bytes {
			bytes[i].written = true
		}
	}}
	r.machine.Engine().Memory.AddWatch(&page.writes)
}

// mayChange reports whether an edited datum is a variable, or was treated as one.
func (r *reads) mayChange(edit *mutation.Edit) bool {
	return edit.Object.Writable(edit.Address) || slices.ContainsFunc(r.data[datumOf(edit)].bytes, func(b *watchedByte) bool { return b.written })
}

// within returns the page's part of a range that touches it.
func (p *watchedPage) within(address, size ir.Address) []watchedByte {
	start := int64(address) - int64(p.watch.Address)
	return p.bytes[max(start, 0):min(start+int64(size), memory.PageSize)]
}

func (r *reads) endInterval(interval int) {
	for _, record := range r.data {
		for _, b := range record.bytes {
			if b.mark != 0 {
				record.note(interval, b.mark)
			}
		}
	}
	for _, page := range r.pages {
		if page.frequent != nil {
			r.relieve(page)
		}
	}
	for _, record := range r.data { // apart, because data can overlap
		for _, b := range record.bytes {
			if !b.forever {
				b.mark = 0
			}
		}
	}
}

// relieve stops watching what a page's frequent reads are of, or the whole page if it has nothing left to tell.
func (r *reads) relieve(page *watchedPage) {
	e := r.machine.Engine()
	keepMarked := func(bytes []watchedByte) {
		for i := range bytes {
			bytes[i].mark, bytes[i].forever = 1, true // its first case is known by now
		}
	}
	if !slices.ContainsFunc(page.bytes[:], func(b watchedByte) bool { return b.edited && !b.seen }) {
		keepMarked(page.bytes[:])
		e.Memory.RemoveWatch(&page.watch)
	}
	for _, read := range page.frequent {
		keepMarked(page.within(read.address, read.size))
		if !page.relieved[read.reader] {
			page.relieved[read.reader] = true
			e.Invalidate(read.reader, 1) // a literal can now be built in
		}
	}
	page.frequent = nil
}

func (r *reads) stop() {
	for _, page := range r.pages {
		r.machine.Engine().Memory.RemoveWatch(&page.watch)
		if page.writes.Notify != nil {
			r.machine.Engine().Memory.RemoveWatch(&page.writes)
		}
	}
}
