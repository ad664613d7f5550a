package jit

import (
	"cmp"

	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// The cache is a stack of blocks. A removed block gives its room back once all above it are
// removed too, which is the usual fate of the blocks of a mutant.

// room is where the next block's three parts can go.
type room struct{ hot, side, cold int32 }

// extent is how full the cache and each table are.
type extent struct {
	room
	sites, deferred, calls, traps int32
}

type block struct {
	entry    ir.Entry
	start    extent
	code     int32
	incoming int32 // the first site that is linked to it, or 0
	removed  bool
}

// blockAlignment keeps a short loop within one line of the host's instruction cache more often.
const blockAlignment = 16

// A block lies within one segment, so that its conditional jumps reach all its parts.
func (b *Backend) segmentSize() int32 {
	size := int32(b.code.Size())
	return min(size, cmp.Or(b.compiler.Frame.Reach, size))
}

// emptySegment returns where the three parts of the segment at a position start.
func (b *Backend) emptySegment(position int32) room {
	size := b.segmentSize()
	start := position / size * size
	return room{start, start + size/8*5, start + size/8*6}
}

// place compiles a block and writes it to the cache, if it fits in the segment.
func (b *Backend) place(source *ir.Block, at room) (code int32, fits bool) {
	c, parts := &b.compiler, b.emptySegment(at.hot)
	end := parts.hot + b.segmentSize()
	code = (at.hot + blockAlignment - 1) &^ (blockAlignment - 1)
	c.HasFloors = b.memory.HasFloors()
	fits = c.compile(source, code, at.side, at.cold) && int(end) <= b.code.Size()
	if !fits || c.Hot.Here() > parts.side || c.side.Here() > parts.cold || c.Cold.Here() > end {
		b.shrink(b.top)
		return 0, false
	}
	b.code.Write(code, c.Hot.Code)
	b.code.Write(at.side, c.side.Code)
	b.code.Write(at.cold, c.Cold.Code)
	b.top = extent{room{c.Hot.Here(), c.side.Here(), c.Cold.Here()}, int32(len(b.sites)), int32(len(b.deferred)), int32(len(b.calls)), int32(len(b.traps))}
	return code, true
}

func (b *Backend) Add(source *ir.Block) bool {
	start := b.top
	code, fits := b.place(source, start.room)
	if !fits {
		code, fits = b.place(source, b.emptySegment(start.hot+b.segmentSize()))
	}
	if !fits {
		return false
	}
	b.byEntry[source.Entry.Key()] = int32(len(b.blocks))
	b.blocks = append(b.blocks, block{entry: source.Entry, start: start, code: code})
	// Linking now spares the host a change to code that it has begun to run.
	for number := start.sites; number < b.top.sites; number++ {
		if b.sites[number].kind == siteJump {
			b.link(number)
		}
	}
	return true
}

func (b *Backend) shrink(to extent) {
	clear(b.calls[to.calls:])
	clear(b.traps[to.traps:])
	b.tables, b.top = tables{b.sites[:to.sites], b.deferred[:to.deferred], b.calls[:to.calls], b.traps[:to.traps]}, to
}

func (b *Backend) Remove(entry ir.Entry) {
	index := b.byEntry[entry.Key()]
	if index == 0 {
		return
	}
	delete(b.byEntry, entry.Key())
	b.forgetIndirect(entry.Address)
	gone, end := &b.blocks[index], b.top
	if int(index)+1 < len(b.blocks) {
		end = b.blocks[index+1].start
	}
	for number := gone.start.sites; number < end.sites; number++ {
		if s := &b.sites[number]; s.kind == siteJump && s.index != 0 {
			b.unlist(s)
		}
	}
	for number := gone.incoming; number != 0; number = b.sites[number].next {
		s := &b.sites[number]
		b.compiler.host.Link(b.code, s, s.Stub)
		s.index = 0
	}
	gone.removed = true
	for last := len(b.blocks) - 1; b.blocks[last].removed; last-- {
		b.shrink(b.blocks[last].start)
		b.blocks = b.blocks[:last]
	}
}

func (b *Backend) Clear() {
	for i := range b.blocks[1:] {
		b.forgetIndirect(b.blocks[1+i].entry.Address)
	}
	b.shrink(b.bottom)
	b.blocks = b.blocks[:1]
	clear(b.byEntry)
}

// link aims a jump at its target, if that exists, and returns its code.
func (b *Backend) link(number int32) (code int32, found bool) {
	s := &b.sites[number]
	if s.index = b.byEntry[s.entry.Key()]; s.index == 0 {
		return 0, false
	}
	target := &b.blocks[s.index]
	s.previous, s.next = 0, target.incoming
	b.sites[s.next].previous, target.incoming = number, number
	b.compiler.host.Link(b.code, s, target.code)
	return target.code, true
}

// unlist takes a jump off its target's list. Site 0 soaks up the writes at either end.
func (b *Backend) unlist(s *Site) {
	b.sites[s.next].previous, b.sites[s.previous].next = s.previous, s.next
	if s.previous == 0 {
		b.blocks[s.index].incoming = s.next
	}
	s.index = 0
}

// find returns the code of a block, and lets indirect jumps go straight to it from now on.
func (b *Backend) find(entry ir.Entry) (code int32, found bool) {
	known := &b.arena.JumpTable[jumpIndex(entry.Address)]
	plain := entry.Context == 0 && entry.Part == 0
	if plain && known.Address == uint64(entry.Address) {
		return int32(known.Code - uint64(b.code.Address)), true
	}
	index := b.byEntry[entry.Key()]
	if index == 0 {
		return 0, false
	}
	code = b.blocks[index].code
	if plain {
		*known = native.JumpEntry{Address: uint64(entry.Address), Code: uint64(b.code.Address) + uint64(code)}
	}
	return code, true
}

// forgetIndirect empties an address's entry in the jump table, by naming one that belongs elsewhere.
func (b *Backend) forgetIndirect(address ir.Address) {
	if known := &b.arena.JumpTable[jumpIndex(address)]; known.Address == uint64(address) {
		known.Address ^= 2
	}
}
