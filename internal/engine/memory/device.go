package memory

import (
	"slices"

	"goldrun/internal/ir"
)

// Device answers the CPU's accesses of 1, 2 or 4 bytes to a range. It returns false to fault.
// Its state is its owner's to snapshot.
type Device interface {
	Load(address, size ir.Address) (uint32, bool)
	Store(address, size ir.Address, value uint32) bool
}

type byteRange struct{ address, size ir.Address }

func (r byteRange) overlaps(address, size ir.Address) bool {
	return address-r.address < r.size || r.address-address < size
}

type deviceRange struct {
	byteRange
	Device
}

// Attach lays a device over any range of bytes, mapped or not, for good. The last one attached wins.
func (m *Memory) Attach(address, size ir.Address, device Device) {
	m.devices = slices.Insert(m.devices, 0, deviceRange{byteRange{address, size}, device})
	for page := range m.pagesOf(address, size) {
		m.update(page, hasDevice, 0)
	}
	m.reportChange(address, size)
}

func (m *Memory) deviceAt(address ir.Address) Device {
	if m.attributesAt(address)&hasDevice != 0 {
		for _, candidate := range m.devices {
			if candidate.overlaps(address, 1) {
				return candidate.Device
			}
		}
	}
	if m.isVacant(address) {
		return m.Unclaimed
	}
	return nil
}

func (m *Memory) isVacant(address ir.Address) bool {
	return m.attributesAt(address)&attribute(Read|Write|Execute) == 0
}

// MayHaveDevice errs towards yes.
func (m *Memory) MayHaveDevice(address ir.Address) bool {
	return m.attributesAt(address)&hasDevice != 0 || m.Unclaimed != nil && m.isVacant(address)
}

// Watch hears of the guest's accesses to a range: of a read before it happens, of a write after.
// Watches are no part of a snapshot.
type Watch struct {
	Address, Size ir.Address
	Access        Perm // Read, Write or both
	Notify        func(address, size ir.Address, access Perm)
	// Spares, if set, tells the constants that a translation may build in, so that their reads go unheard.
	Spares func(address, size ir.Address) bool
}

func (w *Watch) hears(address, size ir.Address, access Perm) bool {
	return w.Access&access != 0 && size > 0 && byteRange{w.Address, w.Size}.overlaps(address, size)
}

// AddWatch starts a watch. It slows every access of that kind to the pages that it touches.
func (m *Memory) AddWatch(watch *Watch) {
	m.watches = append(m.watches, watch)
	m.markWatched(watch)
	if watch.Access&Read != 0 {
		m.reportChange(watch.Address, watch.Size)
	}
}

// RemoveWatch ends a watch. Notify may call it.
func (m *Memory) RemoveWatch(watch *Watch) {
	m.watches = slices.DeleteFunc(slices.Clone(m.watches), func(other *Watch) bool { return other == watch })
	for page := range m.pagesOf(watch.Address, watch.Size) {
		m.update(page, 0, watchedRead|watchedWrite)
	}
	for _, other := range m.watches {
		m.markWatched(other)
	}
}

func (m *Memory) markWatched(watch *Watch) {
	var marks attribute
	if watch.Access&Read != 0 {
		marks |= watchedRead
	}
	if watch.Access&Write != 0 {
		marks |= watchedWrite
	}
	for page := range m.pagesOf(watch.Address, watch.Size) {
		m.update(page, marks, 0)
	}
}

func (m *Memory) notify(address, size ir.Address, access Perm) {
	for _, watch := range m.watches {
		if watch.hears(address, size, access) {
			watch.Notify(address, size, access)
		}
	}
}
