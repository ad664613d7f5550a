package memory

import (
	"iter"
	"slices"

	"goldrun/internal/ir"
)

// A snapshot is a tree of pages in three levels. Snapshots share what they have in common, so
// taking, restoring and comparing them costs only as much as they differ.
const (
	leafBits   = 6
	branchBits = 7
)

type pageData [PageSize]byte

type leaf struct {
	data    [1 << leafBits]*pageData // nil is zeros
	mapping [1 << leafBits]uint8
}

type branch [1 << branchBits]*leaf

// Snapshot is an address space at one moment. It never changes, and can be restored into any
// Memory, from any goroutine.
type Snapshot struct {
	root []*branch // up to the last that was ever used
}

func (s *Snapshot) branchAt(inRoot pageNumber) *branch {
	if inRoot >= pageNumber(len(s.root)) {
		return &emptyBranch
	}
	return orEmpty(s.root[inRoot], &emptyBranch)
}

var (
	zeroPage    pageData
	emptyLeaf   leaf
	emptyBranch branch
)

func orEmpty[T any](node, empty *T) *T {
	if node == nil {
		return empty
	}
	return node
}

func (d *pageData) orZeros() *pageData { return orEmpty(d, &zeroPage) }

func splitPage(page pageNumber) (inRoot, inBranch, inLeaf pageNumber) {
	return page >> (branchBits + leafBits), page >> leafBits % (1 << branchBits), page % (1 << leafBits)
}

func (s *Snapshot) leafOf(page pageNumber) *leaf {
	inRoot, inBranch, _ := splitPage(page)
	return orEmpty(s.branchAt(inRoot)[inBranch], &emptyLeaf)
}

func (s *Snapshot) page(page pageNumber) (*pageData, attribute) {
	node, index := s.leafOf(page), page%(1<<leafBits)
	return node.data[index], attribute(node.mapping[index])
}

// Snapshot records the address space.
func (m *Memory) Snapshot() *Snapshot {
	m.witness(0, m.Space(), Read)
	if len(m.changed) == 0 {
		return m.base
	}
	next := Snapshot{slices.Clone(m.base.root)}
	for _, page := range m.changed {
		data, oldMapping := m.base.page(page)
		sameBytes := m.holds(page, data)
		if !sameBytes {
			data = nil
			if m.attributes[page]&occupied != 0 {
				data = new(*m.bytesOf(page))
			}
		}
		if newMapping := m.attributes[page] & mapping; !sameBytes || newMapping != oldMapping {
			next.set(m.base, page, data, newMapping)
		}
		m.update(page, 0, listed|written)
	}
	m.base, m.changed = &next, m.changed[:0]
	return m.base
}

// ChangedBytes returns the most that a Snapshot would have to copy.
func (m *Memory) ChangedBytes() (size uint64) {
	for _, page := range m.changed {
		if m.attributes[page]&occupied != 0 {
			size += PageSize
		}
	}
	return size
}

// set changes one page of a snapshot under construction, copying the nodes that parent still shares.
func (s *Snapshot) set(parent *Snapshot, page pageNumber, data *pageData, newMapping attribute) {
	inRoot, inBranch, inLeaf := splitPage(page)
	if shared := parent.branchAt(inRoot); s.branchAt(inRoot) == shared {
		s.root = append(s.root, make([]*branch, max(int(inRoot)+1-len(s.root), 0))...)
		s.root[inRoot] = new(*shared)
	}
	if shared := parent.leafOf(page); s.leafOf(page) == shared {
		s.root[inRoot][inBranch] = new(*shared)
	}
	node := s.root[inRoot][inBranch]
	node.data[inLeaf], node.mapping[inLeaf] = data, uint8(newMapping)
}

// holds reports whether a live page has the given contents.
func (m *Memory) holds(page pageNumber, data *pageData) bool {
	if data == nil && m.attributes[page]&occupied == 0 {
		return true
	}
	return *m.contents(page) == *data.orZeros()
}

// suspects yields each page where the live memory may differ from the snapshot, once.
func (m *Memory) suspects(target *Snapshot) iter.Seq[ir.Address] {
	return func(yield func(ir.Address) bool) {
		for page := range m.base.unshared(target) {
			if m.attributes[page]&listed == 0 && !yield(page) {
				return
			}
		}
		for _, page := range m.changed {
			if !yield(page) {
				return
			}
		}
	}
}

// unshared yields the pages that two snapshots do not share.
func (s *Snapshot) unshared(other *Snapshot) iter.Seq[ir.Address] {
	return func(yield func(ir.Address) bool) {
		if s == other {
			return
		}
		for inRoot := range pageNumber(max(len(s.root), len(other.root))) {
			ours, theirs := s.branchAt(inRoot), other.branchAt(inRoot)
			if ours == theirs {
				continue
			}
			for inBranch := range ours {
				if ours[inBranch] == theirs[inBranch] {
					continue
				}
				first := (inRoot<<branchBits | pageNumber(inBranch)) << leafBits
				a, b := orEmpty(ours[inBranch], &emptyLeaf), orEmpty(theirs[inBranch], &emptyLeaf)
				for i := range a.data {
					if (a.data[i] != b.data[i] || a.mapping[i] != b.mapping[i]) && !yield(first+pageNumber(i)) {
						return
					}
				}
			}
		}
	}
}

// Restore makes the address space what the snapshot holds.
func (m *Memory) Restore(target *Snapshot) {
	m.mark.kept = false
	for page := range m.suspects(target) {
		data, newMapping := target.page(page)
		m.replace(page, data, newMapping)
		m.attributes[page] &^= listed
	}
	m.base, m.changed = target, m.changed[:0]
}

// Matches reports whether the address space equals the snapshot.
func (m *Memory) Matches(target *Snapshot) bool {
	// A run that differs from one snapshot mostly differs from the next in the same place.
	if m.differsAt(m.clue, target) {
		return false
	}
	for page := range m.Differences(target) {
		for m.clue = page; m.clue-page < PageSize-clueSize && !m.differsAt(m.clue, target); {
			m.clue += clueSize
		}
		return false
	}
	return true
}

const clueSize = 64

func (m *Memory) differsAt(address ir.Address, target *Snapshot) bool {
	return [clueSize]byte(m.contents(address >> PageBits)[address%PageSize:]) != [clueSize]byte(target.Page(address)[address%PageSize:])
}

// Differences yields the address of each page whose contents or mapping differ from the snapshot's.
func (m *Memory) Differences(target *Snapshot) iter.Seq[ir.Address] {
	return func(yield func(ir.Address) bool) {
		for page := range m.suspects(target) {
			data, theirMapping := target.page(page)
			if (m.attributes[page]&mapping != theirMapping || !m.holds(page, data)) && !yield(page<<PageBits) {
				return
			}
		}
	}
}

// Equal reports whether two snapshots hold the same address space.
func (s *Snapshot) Equal(other *Snapshot) bool {
	for page := range s.unshared(other) {
		ours, ourMapping := s.page(page)
		theirs, theirMapping := other.page(page)
		if ourMapping != theirMapping || *ours.orZeros() != *theirs.orZeros() {
			return false
		}
	}
	return true
}

// NewBytes returns how much memory the snapshot holds beyond what it shares with an earlier one.
func (s *Snapshot) NewBytes(earlier *Snapshot) (size int) {
	for page := range s.unshared(earlier) {
		if data, _ := s.page(page); data != nil {
			size += PageSize
		}
	}
	return size
}

// Page returns the bytes of the page that holds an address. They must not be changed.
func (s *Snapshot) Page(address ir.Address) *[PageSize]byte {
	data, _ := s.page(address >> PageBits)
	return (*[PageSize]byte)(data.orZeros())
}
