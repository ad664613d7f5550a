package prove

import (
	"encoding/binary"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
)

// In a search every byte has a fixed address. An access by a computed one is split into those that it may have.

const (
	// A computed load or store is followed to so many places of an object.
	mostLoaded, mostStored = 256, 64
	// margin is how far from a laid-out object an access counts as having left it.
	margin = 32
	// lowestPage ends the addresses that a null pointer leads to.
	lowestPage = 0x100
)

func (s *stage) number(address ir.Address, size int) (uint64, bool) {
	if address-heapStart < blockSpacing*ir.Address(len(s.blocks)) {
		return 0, true
	}
	var bytes [8]byte
	mapped := s.Read(address, bytes[:size])
	return binary.LittleEndian.Uint64(bytes[:]), mapped
}

// firstContent returns what memory holds at the entry.
func (c *comparison) firstContent(side side, at extent) term.Term {
	return c.compose(c.scene.first, at, func(gap extent) term.Term {
		address := ir.Address(gap.offset)
		value, _ := c.scene.number(address, gap.size)
		if object, inFile, found := c.scene.Locate(address); found {
			value = c.edited(side, place{object, address - inFile}, address, gap.size, value)
		}
		return c.Const(typeOfSize(gap.size), value)
	})
}

// admit reports whether an access may go to an address, and notes if the mutant faults there.
func (t *step) admit(s *state, address ir.Address, size int) bool {
	last := address + ir.Address(size) - 1
	if _, mapped := t.scene.number(address, size); !mapped {
		if s.side == mutated {
			t.scene.faulted = t.paths.or(t.scene.faulted, s.path)
		}
		return false
	}
	isInside := func(r objfile.Range) bool { return r.Contains(address) && r.Contains(last) }
	isNear := func(r objfile.Range) bool { return address+margin >= r.Start && address < r.End+margin }
	leaves := func(objects []objfile.Range) bool {
		return slices.ContainsFunc(objects, isNear) && !slices.ContainsFunc(objects, isInside)
	}
	strays := address < lowestPage || leaves(t.scene.Objects) || leaves(t.scene.blocks)
	return !strays || !t.vertex.isUsers() || t.part.inst.Reach.Kind == isa.ReachesLiteral
}

// eachPlace calls visit for the fixed addresses and the tables that an address may lead to, with the state on
// that path, and returns the merged states that are left.
func (t *step) eachPlace(s *state, address term.Term, size, most int, visit func(s *state, address term.Term, table object)) *state {
	rest, offset := t.Split(address)
	rest = t.paths.on(s.path, rest)
	if rest != 0 {
		address = t.plus(rest, int64(offset))
	}
	if at, fixed := t.Constant(address); fixed {
		if !t.admit(s, ir.Address(at), size) {
			return nil
		}
		visit(s, address, object{Range: objfile.Range{Start: ir.Address(at), End: ir.Address(at) + ir.Address(size)}, anchor: ir.Address(at)})
		return s
	}
	var done *state
	if n, span := t.Node(rest), t.span(address); n.Kind == ir.Select && span.most-span.least >= uint64(most) {
		yes, no := t.split(s, t.paths.when(n.Args[0]))
		for i, half := range []*state{yes, no} {
			if t.steps++; half != nil && t.work() < t.mostWork() {
				done = t.merge(done, t.eachPlace(half, t.plus(n.Args[1+i], int64(offset)), size, most, visit))
			}
		}
		return done
	}
	for _, table := range t.tablesFor(s, address, size, most) {
		var inside *state
		if inside, s = t.split(s, t.paths.when(t.isEntry(address, table, size))); inside != nil {
			visit(inside, address, table)
			done = t.merge(done, inside)
		}
	}
	t.abandon(s, Bounds)
	return done
}

// tablesFor returns the parts of objects that a computed address may be in.
func (t *step) tablesFor(s *state, address term.Term, size, most int) (tables []object) {
	const mostTables = 3
	span := t.span(address)
	for _, anchor := range t.likelyPlaces(s, address) {
		isListed := slices.ContainsFunc(tables, func(table object) bool { return table.Contains(anchor) })
		whole, found := t.objectInScene(anchor)
		if !found || isListed || len(tables) == mostTables {
			continue
		}
		table := object{Range: whole, anchor: anchor}
		table.Start = max(table.Start, ir.Address(span.least), anchor-min(anchor, ir.Address(most*size/4)))
		table.End = min(table.End, table.Start+ir.Address(most*size))
		if ir.Address(span.most) < table.End {
			table.End = min(table.End, ir.Address(span.most)+ir.Address(size))
		}
		if table.entries(size) > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}

// likelyPlaces returns addresses in the objects that a computed address may be in. Its constant need not be, as in
// table[c - 'a'], so a value that it can have comes first if one is cheap to find.
func (t *step) likelyPlaces(s *state, address term.Term) []ir.Address {
	anchors, model := t.anchors(address), t.solver.Seed()
	if table := t.vertex.table(); table != nil {
		return []ir.Address{table.Table.Start + t.where.bias}
	}
	isInObject := func(anchor ir.Address) bool {
		whole, found := t.objectInScene(anchor)
		return found && whole.End-whole.Start > t.word.Bytes()
	}
	if here := t.paths.truth(s.path); model.Value(here) == 0 {
		if slices.ContainsFunc(anchors, isInObject) {
			return anchors
		}
		if _, model = t.solver.Glance(here, spareConflicts*t.effort); model == nil {
			return anchors
		}
	}
	return slices.Insert(anchors, 0, ir.Address(model.Value(address)))
}

func (t *step) objectInScene(address ir.Address) (objfile.Range, bool) {
	const frames = 1 << 16
	for _, r := range slices.Concat(t.scene.Objects, t.scene.blocks) {
		if r.Contains(address) {
			return r, true
		}
	}
	if o, inFile, found := t.scene.Locate(address); found {
		whole, found := t.objectIn(o, t.vertex.function, inFile)
		if bias := address - inFile; found || o.IsCode(inFile) {
			return objfile.Range{Start: whole.Start + bias, End: whole.End + bias}, found
		}
	}
	// Of a local array, or a block of the heap, only the start is known.
	top, _ := t.Constant(t.stack)
	_, mapped := t.scene.number(address, 1)
	whole := objfile.Range{Start: address, End: address + mostStored}
	if ir.Address(top)-address < frames {
		whole.End = min(whole.End, ir.Address(top))
	}
	return whole, mapped && address >= frames
}

func (t *step) loadInScene(s *state, address term.Term, size int) (term.Term, *state) {
	var value term.Term
	whole := s.path
	s = t.eachPlace(s, address, size, mostLoaded, func(s *state, address term.Term, table object) {
		entries := make([]term.Term, table.entries(size))
		for i := range entries {
			entries[i] = t.readCells(s, extent{int64(table.first(size)) + int64(i*size), size})
		}
		if entry := t.paths.on(s.path, t.lookUp(t.indexOf(address, table, size), entries)); value == 0 {
			value = entry
		} else {
			value = t.Choose(t.paths.truth(t.paths.given(s.path, whole)), entry, value)
		}
	})
	return value, s
}

func (t *step) storeInScene(s *state, address term.Term, size int, value term.Term) *state {
	return t.eachPlace(s, address, size, mostStored, func(s *state, address term.Term, table object) {
		for i := range table.entries(size) {
			at, stored := extent{int64(table.first(size)) + int64(i*size), size}, t.bytes(value, 0, size)
			if table.entries(size) > 1 {
				stored = t.Choose(t.equals(address, uint64(at.offset)), stored, t.readCells(s, at))
			}
			t.writeCells(s, at, stored)
		}
	})
}
