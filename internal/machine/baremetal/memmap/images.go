package memmap

import (
	"bytes"
	"fmt"

	"goldrun/internal/ir"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// Of returns the map of a chip that holds a program and other images.
//
// The chip starts at the lowest vector table in the program's flash, which may be a bootloader's. An
// image elsewhere is a ROM that has done its booting, and is there to be called.
func Of(object *program.Object, others []*program.Object, chip core.Chip) (*Map, error) {
	m, placed := infer(object, chip), []*program.Object{object}
	if surplus := object.Surplus(); surplus != nil {
		m.add(surplus, chip)
	}
	for _, other := range others {
		for _, earlier := range placed {
			if address, clashes := firstClash(earlier, other); clashes {
				return nil, fmt.Errorf("%s and %s have different bytes for %#x; link them apart, or move a raw binary with FILE@ADDRESS", earlier.Path, other.Path, address)
			}
		}
		m.add(other, chip)
		placed = append(placed, other)
	}
	return m, nil
}

func (m *Map) add(other *program.Object, chip core.Chip) {
	theirs := infer(other, chip)
	runs := shareFlash(theirs.Start, m.Start)
	if runs && theirs.Start.Vectors < m.Start.Vectors {
		m.Start = theirs.Start
	}
	m.loads = append(m.loads, other.Loads()...)
	if runs || !other.BytesOnly() && len(theirs.flash) > 0 {
		m.flash, m.ram = append(m.flash, theirs.flash...), append(m.ram, theirs.ram...)
		m.cells = append(m.cells, theirs.cells...)
		return
	}
	// Nothing says that it needs RAM of its own.
	for _, load := range other.Loads() {
		m.cells = append(m.cells, spanOf(load.Addr, ir.Address(len(load.Data))))
	}
}

func shareFlash(a, b core.Start) bool {
	return a.HasVectors && b.HasVectors && max(a.Vectors, b.Vectors)-min(a.Vectors, b.Vectors) < bankReach
}

func firstClash(a, b *program.Object) (address ir.Address, found bool) {
	for _, ours := range a.Loads() {
		for _, theirs := range b.Loads() {
			start := max(ours.Addr, theirs.Addr)
			x, y := from(ours, start), from(theirs, start)
			size := min(len(x), len(y))
			if bytes.Equal(x[:size], y[:size]) {
				continue
			}
			for ; x[0] == y[0]; x, y = x[1:], y[1:] {
				start++
			}
			return start, true
		}
	}
	return 0, false
}

// from returns a load's bytes from an address that is not below it.
func from(load objfile.Load, address ir.Address) []byte {
	return load.Data[min(int(address-load.Addr), len(load.Data)):]
}

// guessAroundBytes stands in for the segments and symbols that a flash image lacks. Variables may lie
// on either side of the stack. A few bytes far from the rest are settings, such as option bytes,
// amid registers rather than flash.
func (m *Map) guessAroundBytes() {
	if top := uint64(m.Start.Stack); m.Start.HasVectors && top > 0 {
		m.ram = append(m.ram, Span{top - 1, top}.roundedOut(granule))
	}
	var flash []Span
	for _, span := range m.flash {
		if span.End-span.Start < settingsSize && !span.roundedOut(granule).contains(uint64(m.Start.Entry)) {
			m.cells = append(m.cells, span)
		} else {
			flash = append(flash, span)
		}
	}
	m.flash = flash
}
