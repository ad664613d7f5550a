// Package memory is a guest's address space: pages, permissions, devices, watches, the
// policies of a protection unit, and snapshots.
//
// Guest bytes live at their own offset in one flat window. An access is direct if it can use the
// window with no further ado. Everything else (a fault, a device, a watch, the first write since a
// snapshot, a write to translated code) is on a page that is not direct.
//
// Generated code reads two tables with a limit for each page. An access of up to a page's length,
// that starts on the page and whose last four bytes start below the limit, is direct. So one
// comparison covers a crossing into the next page, and several neighbouring accesses at once.
// The write limits promise reading too. The last page has no limit, so that no range can wrap.
package memory

import (
	"slices"

	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// Pages are 4 KiB.
const (
	PageBits = 12
	PageSize = 1 << PageBits
)

// pageNumber is an address without its low PageBits.
type pageNumber = ir.Address

// The ways in which a page can be direct.
const (
	DirectRead  = 1
	DirectWrite = 2

	directShift = 14 // their place in an attribute
)

// Perm is a set of permissions, or one kind of access.
type Perm uint8

// The permissions. A page can be mapped with none.
const (
	Read Perm = 1 << iota
	Write
	Execute
)

// attribute is all that is known about a page. Its low bits are a Perm, and its top bits say
// in which ways it is direct.
type attribute = uint16

const (
	mapped       attribute = 8 << iota
	listed                 // in Memory.changed
	written                // listed and occupied, so further writes need no book-keeping
	occupied               // the window may hold something other than zeros
	translated             // blocks were made from it
	watchedRead            //
	watchedWrite           //
	hasDevice              //
	openToRead             // see protection
	openToWrite            //
	anticipated            // the host has been told that it and those after it will be used

	mapping = mapped | attribute(Read|Write|Execute) // what a snapshot keeps
)

// Memory is one live address space. Other address spaces are snapshots of it.
type Memory struct {
	arena                   *native.Arena
	window                  []byte
	readLimits, writeLimits []ir.Address
	attributes              []attribute
	base                    *Snapshot // the contents, but for the changed pages
	changed                 []pageNumber
	pages                   pageNumber // how many there can be
	mapped                  int
	clue                    ir.Address // where Matches last found a difference
	devices                 []deviceRange
	watches                 []*Watch
	deviceStore             uint64 // the latest value
	mark                    mark
	protection
	// Unclaimed, if set, answers where there is no other device and no memory that may be used at all.
	Unclaimed Device
	// Witness, if set, hears of every use of the contents but the CPU's direct accesses, before it happens.
	// A snapshot is a read of the whole space.
	Witness func(address, size ir.Address, access Perm)
	// OnCodeChange hears of changes to bytes that MarkTranslated may have covered.
	OnCodeChange func(address, size ir.Address)
}

// New returns an empty address space in a fresh arena.
func New(arena *native.Arena) *Memory {
	return &Memory{
		arena: arena, window: arena.Window, readLimits: arena.ReadLimits, writeLimits: arena.WriteLimits,
		attributes: arena.PageAttributes, base: &Snapshot{}, pages: arena.Word.Space() >> PageBits,
		protection: protection{readFloors: arena.ReadFloors, writeFloors: arena.WriteFloors},
	}
}

// Space returns the address above all that can be mapped.
func (m *Memory) Space() ir.Address { return m.pages << PageBits }

func (m *Memory) attributesAt(address ir.Address) attribute {
	return m.attributes[min(address>>PageBits, m.pages)]
}

// Map replaces every page that the range touches with a page of zeros.
func (m *Memory) Map(address, size ir.Address, perm Perm) {
	for page := range m.pagesOf(address, size) {
		m.list(page)
		m.replace(page, nil, mapped|attribute(perm))
	}
}

// Unmap removes every page that the range touches.
func (m *Memory) Unmap(address, size ir.Address) {
	for page := range m.pagesOf(address, size) {
		if m.attributes[page]&mapped != 0 {
			m.list(page)
			m.replace(page, nil, 0)
		}
	}
}

// Protect sets the permissions of the mapped pages that the range touches.
func (m *Memory) Protect(address, size ir.Address, perm Perm) {
	for page := range m.pagesOf(address, size) {
		if m.attributes[page]&mapped != 0 {
			m.witness(page<<PageBits, PageSize, Read) // as they may now be run, or read unheard
			m.list(page)
			m.setMapping(page, mapped|attribute(perm))
		}
	}
}

// PermAt returns the permissions at an address, and whether it is mapped.
func (m *Memory) PermAt(address ir.Address) (Perm, bool) {
	attributes := m.attributesAt(address)
	return Perm(attributes) & (Read | Write | Execute), attributes&mapped != 0
}

// MappedBytes returns the size of all mapped pages.
func (m *Memory) MappedBytes() uint64 { return uint64(m.mapped) * PageSize }

// MarkTranslated asks for OnCodeChange whenever the pages of the range change.
func (m *Memory) MarkTranslated(address, size ir.Address) {
	for page := range m.pagesOf(address, size) {
		m.update(page, translated, 0)
	}
}

// Constant reads 1, 2, 4 or 8 bytes that a translation may build in, as it does code: they are
// readable and executable, not writable, and no device, watch or policy covers them. MarkTranslated then
// has OnCodeChange report the end of any of that.
func (m *Memory) Constant(address, size ir.Address) (value uint64, ok bool) {
	if address%PageSize+size > PageSize {
		return 0, false
	}
	attributes := m.attributesAt(address)
	if attributes&(mapping|hasDevice) != mapped|attribute(Read|Execute) || !m.AlwaysAllowed(address, size, Read) {
		return 0, false
	}
	if attributes&watchedRead != 0 {
		for _, watch := range m.watches {
			if watch.hears(address, size, Read) && (watch.Spares == nil || !watch.Spares(address, size)) {
				return 0, false
			}
		}
	}
	return m.Peek(address, size), true
}

// UnmarkTranslated says that no block depends on the page at the address any more.
func (m *Memory) UnmarkTranslated(address ir.Address) { m.update(address>>PageBits, 0, translated) }

func (m *Memory) bytesOf(page pageNumber) *pageData {
	return (*pageData)(m.window[page<<PageBits:])
}

// contents is bytesOf for reading. It does not touch a page that may never have been committed.
func (m *Memory) contents(page pageNumber) *pageData {
	if m.attributes[page]&occupied == 0 {
		return &zeroPage
	}
	return m.bytesOf(page)
}

func (m *Memory) list(page pageNumber) {
	if m.attributes[page]&listed == 0 {
		m.attributes[page] |= listed
		m.changed = append(m.changed, page)
	}
}

// replace gives a page new contents, nil for zeros, and a new mapping.
func (m *Memory) replace(page pageNumber, data *pageData, newMapping attribute) {
	m.witness(page<<PageBits, PageSize, Write)
	m.mark.kept = false
	if newMapping&^m.attributes[page]&mapped != 0 {
		m.arena.Commit(page<<PageBits, PageSize)
	}
	if m.attributes[page]&translated != 0 {
		m.reportDifference(page, data.orZeros())
	}
	switch {
	case data != nil:
		*m.bytesOf(page) = *data
		m.attributes[page] |= occupied
	case m.attributes[page]&occupied != 0:
		clear(m.bytesOf(page)[:])
		m.attributes[page] &^= occupied
	}
	m.attributes[page] &^= written
	m.setMapping(page, newMapping)
}

// reportDifference spares the blocks of a page whose code stays as it is, as when a constant
// beside them is restored.
func (m *Memory) reportDifference(page pageNumber, data *pageData) {
	const chunk = 64
	current := m.contents(page)
	for offset := ir.Address(0); offset < PageSize; offset += chunk {
		if [chunk]byte(current[offset:]) != [chunk]byte(data[offset:]) {
			m.OnCodeChange(page<<PageBits+offset, chunk)
		}
	}
}

func (m *Memory) setMapping(page pageNumber, newMapping attribute) {
	old := m.attributes[page]
	if old&translated != 0 && old&mapping != newMapping {
		m.OnCodeChange(page<<PageBits, PageSize)
	}
	m.mapped += int(newMapping&mapped/mapped) - int(old&mapped/mapped)
	m.update(page, newMapping, mapping)
}

// update clears, then sets attributes, and derives the page's entries in the tables.
func (m *Memory) update(page pageNumber, set, unset attribute) {
	attributes := m.attributes[page]&^unset | set
	var direct byte
	if attributes&(attribute(Read)|watchedRead|hasDevice) == attribute(Read) {
		direct |= DirectRead
	}
	if attributes&(attribute(Write)|written|watchedWrite|hasDevice|translated) == attribute(Write)|written {
		direct |= DirectWrite
	}
	changed := m.directWays(page) ^ direct
	m.attributes[page] = attributes ^ attribute(changed)<<directShift
	if page%densePages == densePages-1 && attributes&occupied != 0 {
		m.anticipate(page + 1)
	}
	if changed&DirectRead != 0 {
		m.updateLimits(m.readLimits, page, DirectRead)
	}
	if changed != 0 {
		m.updateLimits(m.writeLimits, page, DirectRead|DirectWrite)
	}
}

// densePages is as many as a huge page of the host holds.
const densePages = 512

// anticipate takes a guest that has filled the pages just below one to be going on upwards.
func (m *Memory) anticipate(next pageNumber) {
	isEmpty := func(a attribute) bool { return a&occupied == 0 }
	if m.attributes[next]&anticipated == 0 && !slices.ContainsFunc(m.attributes[next-densePages:next], isEmpty) {
		m.attributes[next] |= anticipated
		m.arena.ExpectDense(next<<PageBits, 2*densePages*PageSize)
	}
}

func (m *Memory) directWays(page pageNumber) byte { return byte(m.attributes[page] >> directShift) }

// updateLimits derives the two limits that depend on a page. With floors, it only closes them.
func (m *Memory) updateLimits(limits []ir.Address, changed pageNumber, ways byte) {
	isDirect := func(page pageNumber) bool {
		return page < m.pages-1 && m.directWays(page)&ways == ways && !m.HasFloors()
	}
	for page := max(changed, 1) - 1; page <= changed; page++ {
		switch {
		case !isDirect(page):
			limits[page] = 0
		case isDirect(page + 1):
			limits[page] = (page+2)<<PageBits - 3
		default:
			limits[page] = (page+1)<<PageBits - 3
		}
	}
}

// pagesOf yields the numbers of the pages that a range touches, up to the end of the space.
func (m *Memory) pagesOf(address, size ir.Address) func(func(pageNumber) bool) {
	return func(yield func(pageNumber) bool) {
		if size == 0 || address >= m.Space() {
			return
		}
		last := (address + min(size, m.Space()-address) - 1) >> PageBits
		for page := address >> PageBits; page <= last && yield(page); page++ {
		}
	}
}
