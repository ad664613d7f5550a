package prove

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/objfile"
)

// A search has its own versions of the C library's commonest functions. The real ones work a word at a time, or
// keep books, and so make far more terms than what they mean.

// A libraryCall is one side's call of such a function.
type libraryCall struct {
	step
	x, y, z  term.Term
	returned *state
	// block is the memory that both sides get if they allocate here.
	block *ir.Address
}

// mostBytes is how far a function follows strings and counts.
const mostBytes, mostUnknownBytes = 1024, 48

var library = map[string]func(k *libraryCall, s *state){
	"strlen":  func(k *libraryCall, s *state) { k.scan(s, 0) },
	"strchr":  func(k *libraryCall, s *state) { k.scan(s, k.y) },
	"strcmp":  func(k *libraryCall, s *state) { k.compare(s, 0, true) },
	"strncmp": func(k *libraryCall, s *state) { k.compare(s, k.z, true) },
	"memcmp":  func(k *libraryCall, s *state) { k.compare(s, k.z, false) },
	"strcpy":  func(k *libraryCall, s *state) { k.copy(s, 0) },
	"memcpy":  func(k *libraryCall, s *state) { k.copy(s, k.z) },
	"memset":  func(k *libraryCall, s *state) { k.fill(s, k.x, k.y, k.z) },
	"malloc":  func(k *libraryCall, s *state) { k.give(s, k.allocate(k.x)) },
	"calloc":  func(k *libraryCall, s *state) { k.give(s, k.allocate(k.Binary(ir.Mul, k.x, k.y))) },
	"free":    (*libraryCall).free,
	"tolower": func(k *libraryCall, s *state) { k.give(s, k.recased('A', 'a')) },
	"toupper": func(k *libraryCall, s *state) { k.give(s, k.recased('a', 'A')) },
}

func (c *comparison) callLibrary(a *activation, v *vertex, p pair, run func(*libraryCall, *state)) (after pair) {
	var block ir.Address
	for s := range p.states() {
		arguments := c.convention.Arguments
		k := libraryCall{
			step: step{comparison: c, where: a.place, vertex: v, part: &part{}}, block: &block,
			x: c.register(s, arguments[0]), y: c.register(s, arguments[1]), z: c.register(s, arguments[2]),
		}
		s.target = c.register(s, c.convention.Link)
		run(&k, s)
		after[s.side] = k.returned
	}
	return after
}

func (k *libraryCall) give(s *state, result term.Term) {
	if s != nil {
		k.set(s, k.convention.Results[0], k.convert(k.word, result))
		k.returned = k.merge(k.returned, s)
	}
}

// giveIf returns a result where a test holds, and leaves the state where it does not.
func (k *libraryCall) giveIf(s *state, test, result term.Term) *state {
	if s == nil {
		return nil
	}
	done, rest := k.split(s, k.paths.when(test))
	k.give(done, result)
	return rest
}

// eachByte goes on until no state is left. With a count, it returns a result once that is reached.
func (k *libraryCall) eachByte(s *state, count, result term.Term, visit func(s *state, i int64) *state) {
	for i, open := int64(0), 0; s != nil; i++ {
		if k.steps++; i == mostBytes || open == mostUnknownBytes || k.work() > k.mostWork() {
			k.abandon(s, Loop)
			return
		}
		before := s.path
		if count != 0 {
			s = k.giveIf(s, k.equals(count, uint64(i)), result)
		}
		if s != nil {
			s = visit(s, i)
		}
		open += int(ir.Truth(s != nil && s.path != before))
	}
}

// scan is strchr, or strlen if nothing is wanted.
func (k *libraryCall) scan(s *state, wanted term.Term) {
	k.eachByte(s, 0, 0, func(s *state, i int64) *state {
		content, s := k.loadInScene(s, k.plus(k.x, i), 1)
		switch {
		case s == nil:
			return nil
		case wanted == 0:
			return k.giveIf(s, k.equals(content, 0), k.Word(uint32(i)))
		}
		s = k.giveIf(s, k.Compare(ir.Equal, content, k.bytes(wanted, 0, 1)), k.plus(k.x, i))
		return k.giveIf(s, k.equals(content, 0), k.False)
	})
}

func (k *libraryCall) compare(s *state, count term.Term, isText bool) {
	k.eachByte(s, count, k.False, func(s *state, i int64) *state {
		var contents [2]term.Term
		for n, start := range []term.Term{k.x, k.y} {
			if contents[n], s = k.loadInScene(s, k.plus(start, i), 1); s == nil {
				return nil
			}
		}
		sign := k.Choose(k.Compare(ir.Below, contents[0], contents[1]), k.address(^ir.Address(0)), k.address(1))
		if s = k.giveIf(s, k.Differ(contents[0], contents[1]), sign); !isText {
			return s
		}
		return k.giveIf(s, k.equals(contents[1], 0), k.False)
	})
}

// copy is memcpy, or strcpy if there is no count.
func (k *libraryCall) copy(s *state, count term.Term) {
	k.eachByte(s, count, k.x, func(s *state, i int64) *state {
		content, s := k.loadInScene(s, k.plus(k.y, i), 1)
		if s == nil {
			return nil
		}
		if s = k.storeInScene(s, k.plus(k.x, i), 1, content); count != 0 {
			return s
		}
		return k.giveIf(s, k.equals(content, 0), k.x)
	})
}

func (k *libraryCall) fill(s *state, start, content, count term.Term) {
	k.eachByte(s, count, start, func(s *state, i int64) *state { return k.storeInScene(s, k.plus(start, i), 1, content) })
}

func (k *libraryCall) recased(from, to byte) term.Term {
	letter := k.Low(k.x)
	return k.Choose(k.within(letter, uint64(from), 26), k.plus(letter, int64(to)-int64(from)), letter)
}

// The heap of a search is zeros, at addresses that no machine uses for much.
const heapStart, blockSpacing, unknownSize = 0x6e00_0000, 1 << 12, 64

// allocate counts a new block as visible, since a test can usually reach it.
func (k *libraryCall) allocate(size term.Term) term.Term {
	if *k.block == 0 {
		*k.block = heapStart + blockSpacing*ir.Address(len(k.scene.blocks))
		k.scene.blocks = append(k.scene.blocks, objfile.Range{Start: *k.block, End: *k.block})
	}
	length, fixed := k.Constant(size)
	if !fixed {
		length = min(k.span(size).most, unknownSize)
	}
	block := &k.scene.blocks[len(k.scene.blocks)-1]
	block.End = max(block.End, block.Start+ir.Address(min(length, blockSpacing-2*margin)))
	return k.address(*k.block)
}

func (k *libraryCall) free(s *state) {
	address, _ := k.Constant(k.x)
	if i := slices.IndexFunc(k.scene.blocks, func(r objfile.Range) bool { return r.Start == ir.Address(address) }); i >= 0 {
		s.cells = k.replaced(s.cells, int64(address), int64(k.scene.blocks[i].End))
	}
	k.give(s, k.x)
}
