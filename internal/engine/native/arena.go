// Package native holds all of goldrun's unsafe code and assembly: the memory that generated code
// addresses, and the way into that code.
package native

import (
	"fmt"
	"unsafe"

	"goldrun/internal/ir"
)

// The arena's parts, as offsets from guest address 0, so that one host register reaches them all.
const (
	// The window is the guest's address space, and a page more for an access that starts at its end.
	pageSize = 4096

	// Words is the number of 32-bit words at StateOffset: the State, then the back end's own.
	Words       = 1 << 22
	StateOffset = -4 * Words

	// Each table of limits has zeros on both sides, for an address that an offset took out of range.
	limitsGuard = 4096
	mostPages   = 1 << ir.AddressBits / pageSize

	ReadLimitsOffset  = StateOffset - limitsGuard - 8*mostPages
	WriteLimitsOffset = ReadLimitsOffset - limitsGuard - 8*mostPages

	// FloorsDistance leads from a table of limits to its table of floors.
	FloorsDistance = 2 * (WriteLimitsOffset - ReadLimitsOffset)

	// JumpTableSize is the number of entries in the table of indirect jumps.
	JumpTableSize   = 1 << 17
	JumpTableOffset = WriteLimitsOffset + FloorsDistance - limitsGuard - 16*JumpTableSize

	pageAttributesOffset = JumpTableOffset - limitsGuard - 2*mostPages
	startOffset          = pageAttributesOffset
)

// JumpEntry is where an indirect jump to a guest address goes.
type JumpEntry struct {
	Address uint64
	Code    uint64
}

// Arena is the host memory of one guest. The host can read and write it, whatever the guest may do,
// and pays only for the pages that it touches. The Window and the floors must first be committed.
type Arena struct {
	// Word is the type of the guest's pointers.
	Word  ir.Type
	State ir.State
	// Words is State and, after it, room for a back end.
	Words     ir.State
	JumpTable []JumpEntry
	// ReadLimits and WriteLimits have an entry for each guest page; package memory defines it.
	ReadLimits, WriteLimits []ir.Address
	ReadFloors, WriteFloors []ir.Address // likewise
	PageAttributes          []uint16     // for package memory alone, with one more for all addresses beyond
	Window                  []byte
	whole                   []byte
	use                     func(offset, size int)
}

// NewArena reserves an arena, filled with zeros.
func NewArena(word ir.Type) (*Arena, error) {
	guestPages := int(word.Space() / pageSize)
	whole, use, err := reserve((guestPages+1)*pageSize - startOffset)
	if err != nil {
		return nil, fmt.Errorf("cannot reserve %d GiB of address space for the guest (is `ulimit -v` set?): %w", word.Space()>>30, err)
	}
	words := part[uint32](whole, StateOffset, Words)
	a := &Arena{
		Word:           word,
		State:          words[:ir.Slots:ir.Slots],
		Words:          words,
		JumpTable:      part[JumpEntry](whole, JumpTableOffset, JumpTableSize),
		ReadLimits:     part[ir.Address](whole, ReadLimitsOffset, guestPages),
		WriteLimits:    part[ir.Address](whole, WriteLimitsOffset, guestPages),
		ReadFloors:     part[ir.Address](whole, ReadLimitsOffset+FloorsDistance, guestPages),
		WriteFloors:    part[ir.Address](whole, WriteLimitsOffset+FloorsDistance, guestPages),
		PageAttributes: part[uint16](whole, pageAttributesOffset, guestPages+1),
		Window:         whole[-startOffset:],
		whole:          whole,
		use:            use,
	}
	use(StateOffset-startOffset, 4*Words)
	use(JumpTableOffset-startOffset, 16*JumpTableSize)
	use(pageAttributesOffset-startOffset, 2*len(a.PageAttributes))
	a.commitLimits(0)
	a.Commit(0, pageSize) // generated code reads here in place of what it may not
	return a, nil
}

// Commit makes a range of the Window usable, for good.
func (a *Arena) Commit(address, size ir.Address) { a.use(int(address)-startOffset, int(size)) }

// ExpectDense says that all of a range of the Window is likely to be used, so that huge pages would pay.
func (a *Arena) ExpectDense(address, size ir.Address) {
	rest := a.Window[address:]
	preferHugePages(rest[:min(int(size), len(rest))])
}

// CommitFloors makes the two tables of floors usable.
func (a *Arena) CommitFloors() { a.commitLimits(FloorsDistance) }

func (a *Arena) commitLimits(distance int) {
	for _, table := range []int{ReadLimitsOffset, WriteLimitsOffset} {
		a.use(table+distance-limitsGuard-startOffset, 8*len(a.ReadLimits)+2*limitsGuard)
	}
}

func part[T any](whole []byte, offset, length int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&whole[offset-startOffset])), length)
}

// Close gives the arena back. Nothing may use its slices afterwards.
func (a *Arena) Close() error {
	whole := a.whole
	*a = Arena{}
	if whole == nil {
		return nil
	}
	return release(whole)
}
