package memory

import (
	"encoding/binary"
	"fmt"

	"goldrun/internal/ir"
)

// Fault is an access that the address space refuses.
type Fault struct {
	Address ir.Address // the first byte refused
	Access  Perm
	Cause   Cause
}

// Cause is why an access faults.
type Cause uint8

// The causes.
const (
	Unmapped Cause = iota
	Forbidden
	Misaligned
	Protected // by the Policy
)

// String completes a sentence whose subject is an instruction.
func (f *Fault) String() string {
	why := [...]string{Unmapped: "is not mapped", Forbidden: "does not permit that", Misaligned: "is misaligned", Protected: "is protected"}[f.Cause]
	return f.Deed() + ", which " + why
}

// Deed is String without the cause.
func (f *Fault) Deed() string {
	verb := map[Perm]string{Read: "reads", Write: "writes", Execute: "runs code at"}[f.Access]
	return fmt.Sprintf("%s %#x", verb, f.Address)
}

// Check returns the fault that the pages of the range would give, or nil. It ignores devices and the policy.
func (m *Memory) Check(address, size ir.Address, access Perm) *Fault {
	for page := range m.pagesOf(address, size) {
		attributes := m.attributes[page]
		if attributes&mapped == 0 {
			return &Fault{max(address, page<<PageBits), access, Unmapped}
		}
		if Perm(attributes)&access != access {
			return &Fault{max(address, page<<PageBits), access, Forbidden}
		}
	}
	if size > m.Space()-min(address, m.Space()) {
		return &Fault{max(address, m.Space()), access, Unmapped}
	}
	return nil
}

// Direct reports whether the window can be used for an access with no further ado.
// bit is DirectRead or DirectWrite.
func (m *Memory) Direct(address, size ir.Address, bit byte) bool {
	return m.isPlain(address, size, bit) && (m.strictest == nil || m.allowsDirectly(address, address+size-1, bit))
}

// isPlain is Direct but for the policy.
func (m *Memory) isPlain(address, size ir.Address, bit byte) bool {
	end := address + size - 1
	return end < m.Space() && end >= address && m.directWays(address>>PageBits)&m.directWays(end>>PageBits)&bit != 0
}

// PrepareWrite does the book-keeping for the first write to a page since a snapshot, and reports
// whether that made the access Direct.
func (m *Memory) PrepareWrite(address, size ir.Address) bool {
	if m.attributesAt(address)&(hasDevice|attribute(Write)) != attribute(Write) || m.Check(address, size, Write) != nil {
		return false
	}
	m.markWritten(address, size)
	return m.Direct(address, size, DirectWrite)
}

func (m *Memory) markWritten(address, size ir.Address) {
	for page := range m.pagesOf(address, size) {
		if m.attributes[page]&written == 0 {
			m.keepForMark(page)
			m.list(page)
			m.update(page, written|occupied, 0)
		}
	}
}

// Peek reads 1, 2, 4 or 8 bytes with no check and no effect. Unmapped pages hold zeros, and addresses
// beyond the space wrap.
func (m *Memory) Peek(address, size ir.Address) (value uint64) {
	address &= m.Space() - 1
	m.witness(address, size, Read)
	if m.attributes[address>>PageBits]&m.attributes[(address+size-1)>>PageBits]&mapped != 0 {
		return m.LoadDirect(address, size)
	}
	for i := range size {
		value |= uint64(m.contents((address + i) >> PageBits)[(address+i)%PageSize]) << (8 * i)
	}
	return value
}

// LoadDirect reads 1, 2, 4 or 8 bytes where Direct allows it.
func (m *Memory) LoadDirect(address, size ir.Address) uint64 {
	// Reading more than was just written would stall the host.
	switch at := m.window[address:]; size {
	case 1:
		return uint64(at[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(at))
	case 4:
		return uint64(binary.LittleEndian.Uint32(at))
	default:
		return binary.LittleEndian.Uint64(at)
	}
}

// ViewDirect returns up to a page of live bytes where Direct allows a read. They must not be changed.
func (m *Memory) ViewDirect(address, size ir.Address) []byte { return m.window[address:][:size] }

// StoreDirect writes 1, 2, 4 or 8 bytes where Direct allows it.
func (m *Memory) StoreDirect(address, size ir.Address, value uint64) {
	switch at := m.window[address:]; size {
	case 1:
		at[0] = byte(value)
	case 2:
		binary.LittleEndian.PutUint16(at, uint16(value))
	case 4:
		binary.LittleEndian.PutUint32(at, uint32(value))
	default:
		binary.LittleEndian.PutUint64(at, value)
	}
}

// Load reads 1, 2, 4 or 8 bytes as the CPU does, from memory or a device.
func (m *Memory) Load(address, size ir.Address) (uint64, *Fault) {
	if fault := m.policy.Check(address, size, Read); fault != nil {
		return 0, fault
	}
	return m.BusLoad(address, size)
}

// BusLoad is Load from beyond the protection unit.
func (m *Memory) BusLoad(address, size ir.Address) (uint64, *Fault) {
	if m.isPlain(address, size, DirectRead) {
		m.witness(address, size, Read)
		return m.LoadDirect(address, size), nil
	}
	if size == 8 && m.MayHaveDevice(address) {
		low, fault := m.BusLoad(address, 4)
		if fault != nil {
			return 0, fault
		}
		high, fault := m.BusLoad(address+4, 4)
		return high<<32 | low, fault
	}
	if device := m.deviceAt(address); device != nil {
		m.notify(address, size, Read)
		value, ok := device.Load(address, size)
		if !ok {
			return 0, &Fault{address, Read, Unmapped}
		}
		return uint64(value) & (1<<(8*size) - 1), nil
	}
	var data [8]byte
	fault := m.Read(address, data[:size])
	return binary.LittleEndian.Uint64(data[:]), fault
}

// Store writes 1, 2, 4 or 8 bytes as the CPU does, to memory or a device.
func (m *Memory) Store(address, size ir.Address, value uint64) *Fault {
	if fault := m.policy.Check(address, size, Write); fault != nil {
		return fault
	}
	return m.BusStore(address, size, value)
}

// BusStore is Store from beyond the protection unit.
func (m *Memory) BusStore(address, size ir.Address, value uint64) *Fault {
	if m.isPlain(address, size, DirectWrite) {
		m.witness(address, size, Write)
		m.StoreDirect(address, size, value)
		return nil
	}
	if size == 8 && m.MayHaveDevice(address) {
		if fault := m.BusStore(address, 4, value); fault != nil {
			return fault
		}
		return m.BusStore(address+4, 4, value>>32)
	}
	if device := m.deviceAt(address); device != nil {
		if !device.Store(address, size, uint32(value&(1<<(8*size)-1))) {
			return &Fault{address, Write, Unmapped}
		}
		m.deviceStore = value
		m.notify(address, size, Write)
		return nil
	}
	var data [8]byte
	binary.LittleEndian.PutUint64(data[:], value)
	return m.Write(address, data[:size])
}

// Stored returns the value of the write of 1, 2, 4 or 8 bytes that a watch is being told of. A device need not keep it.
func (m *Memory) Stored(address, size ir.Address) uint64 {
	if m.deviceAt(address) != nil {
		return m.deviceStore & (1<<(8*size) - 1)
	}
	return m.Peek(address, size)
}

// Read copies guest memory on the guest's behalf, as a system call does: all of it or nothing.
func (m *Memory) Read(address ir.Address, into []byte) *Fault {
	size := ir.Address(len(into))
	if fault := m.Check(address, size, Read); fault != nil {
		return fault
	}
	m.notify(address, size, Read)
	m.witness(address, ir.Address(len(into)), Read)
	copy(into, m.window[min(address, m.Space()):])
	return nil
}

// Write changes guest memory on the guest's behalf, as a system call does: all of it or nothing.
func (m *Memory) Write(address ir.Address, data []byte) *Fault {
	size := ir.Address(len(data))
	if fault := m.Check(address, size, Write); fault != nil {
		return fault
	}
	m.overwrite(address, data)
	m.notify(address, size, Write)
	return nil
}

// Inspect is Read for loaders and debuggers: it heeds no permission and wakes no watch.
func (m *Memory) Inspect(address ir.Address, into []byte) *Fault {
	if fault := m.Check(address, ir.Address(len(into)), 0); fault != nil {
		fault.Access = Read
		return fault
	}
	m.witness(address, ir.Address(len(into)), Read)
	copy(into, m.window[min(address, m.Space()):])
	return nil
}

// Poke is Write for loaders and debuggers: it heeds no permission and wakes no watch.
func (m *Memory) Poke(address ir.Address, data []byte) *Fault {
	if fault := m.Check(address, ir.Address(len(data)), 0); fault != nil {
		fault.Access = Write
		return fault
	}
	m.overwrite(address, data)
	return nil
}

func (m *Memory) overwrite(address ir.Address, data []byte) {
	size := ir.Address(len(data))
	m.witness(address, size, Write)
	m.markWritten(address, size)
	copy(m.window[min(address, m.Space()):], data)
	m.reportChange(address, size)
}

func (m *Memory) reportChange(address, size ir.Address) {
	for page := range m.pagesOf(address, size) {
		if m.attributes[page]&translated != 0 {
			m.OnCodeChange(address, size)
			break
		}
	}
}

func (m *Memory) witness(address, size ir.Address, access Perm) {
	if m.Witness != nil {
		m.Witness(address, size, access)
	}
}
