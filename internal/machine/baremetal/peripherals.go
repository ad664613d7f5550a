package baremetal

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

const registerSize = 4

// addRegions makes RAM of the user's regions, and keeps whatever the image has put there.
func (m *Machine) addRegions() {
	mem := m.engine.Memory
	for _, region := range m.config.Regions {
		end := uint64(region.Address) + uint64(region.Size)
		for page := uint64(region.Address) &^ (memory.PageSize - 1); page < min(end, 1<<32); page += memory.PageSize {
			if _, mapped := mem.PermAt(ir.Address(page)); !mapped {
				mem.Map(ir.Address(page), memory.PageSize, 0)
			}
		}
		mem.Protect(region.Address, region.Size, memory.Read|memory.Write|memory.Execute)
	}
}

func (m *Machine) isUsersRegion(address ir.Address) bool {
	return slices.ContainsFunc(m.config.Regions, func(r machine.Region) bool { return address-r.Address&^(memory.PageSize-1) < r.Size+memory.PageSize })
}

// addRegisters lays the user's registers over all else, the CPU's own included.
func (m *Machine) addRegisters() {
	m.addBoard()
	mem := m.engine.Memory
	for _, region := range m.config.Regions {
		if room := m.chip.Place(region.Address).Peripherals; room > 0 {
			m.Attach(region.Address, min(region.Size, room), registerFile{mem})
		}
	}
	registers := map[ir.Address]*register{}
	at := func(address ir.Address) *register {
		if registers[address] == nil {
			registers[address] = &register{machine: m, address: address}
		}
		return registers[address]
	}
	for _, stub := range m.config.Stubs {
		at(stub.Address).value, at(stub.Address).stubbed = stub.Value, true
	}
	for _, address := range m.config.UARTs {
		at(address).prints = true
	}
	// Where registers are narrower than a word, each hides the rest of the one below it.
	for _, address := range slices.Sorted(maps.Keys(registers)) {
		m.Attach(address, registerSize, registers[address])
	}
}

// register is a stub, a UART's data register or both.
type register struct {
	machine         *Machine
	address         ir.Address
	value           uint32
	stubbed, prints bool
}

func (r *register) Load(address, _ ir.Address) (uint32, bool) {
	if !r.stubbed {
		if character, ok := r.machine.readCharacter(); ok {
			return uint32(character), true
		}
	}
	return r.value >> (8 * (address - r.address)), true
}

func (r *register) Store(address, _ ir.Address, value uint32) bool {
	if r.prints && address == r.address {
		r.machine.emitCharacter(byte(value))
	}
	return true
}

func (m *Machine) readCharacter() (byte, bool) {
	character, ok := m.host.ReadCharacter()
	if ok {
		m.encounters++
	}
	return character, ok
}

func (m *Machine) emitCharacter(character byte) {
	m.character[0] = character
	m.emit(machine.Output{Data: m.character[:]})
}

// registerFile is a region among the peripherals. It is plain memory, but its polls are noticed.
type registerFile struct{ memory *memory.Memory }

func (f registerFile) Load(address, size ir.Address) (uint32, bool) {
	return uint32(f.memory.Peek(address, size)), true
}

func (f registerFile) Store(address, size ir.Address, value uint32) bool {
	return f.memory.Poke(address, binary.LittleEndian.AppendUint32(nil, value)[:size]) == nil
}

// Attach adds a peripheral. Firmware that polls it without end is told apart from idle firmware.
func (m *Machine) Attach(address, size ir.Address, device memory.Device) {
	m.engine.Memory.Attach(address, size, peripheral{m, device})
}

type peripheral struct {
	machine *Machine
	device  memory.Device
}

func (p peripheral) Load(address, size ir.Address) (uint32, bool) {
	m := p.machine
	value, ok := p.device.Load(address, size)
	if !ok {
		return 0, false
	}
	m.polls.lastRead = access{pc: m.engine.CPU.PC(), address: address, value: value}
	m.note(m.polls.lastRead)
	if m.polls.repeats == endlessPoll { // the loop counts its turns, so its state never repeats
		m.stopPolling(m.polls.latest)
	}
	return value, true
}

func (p peripheral) Store(address, size ir.Address, value uint32) bool {
	p.machine.encounters++
	p.machine.note(access{address: address, written: true})
	ok := p.device.Store(address, size, value)
	if p.machine.quietSince == p.machine.engine.Count() {
		p.machine.console = address
	}
	return ok
}

const (
	// endlessPoll is more reads than a time-out of 24 bits allows.
	endlessPoll = 1<<24 + 1<<20
	maxAccesses = 16
)

// polls is what the firmware has lately done to the user's registers.
type polls struct {
	accesses         []access // since the current marker, each once; snapshots share the array
	latest, lastRead access
	repeats          int // of the latest, with no other in between
	count            int // of all
}

// room returns how many times, up to most, the accesses since an earlier moment can come again short of an endless poll.
func (p *polls) room(earlier *polls, most uint64) uint64 {
	if repeats := p.repeatsSince(earlier); repeats > 0 {
		return min(most, uint64(max(endlessPoll-1-p.repeats, 0)/repeats))
	}
	return most
}

// repeat counts them as having done so.
func (p *polls) repeat(earlier *polls, times uint64) {
	p.repeats += int(times) * p.repeatsSince(earlier)
}

// repeatsSince is 0 unless all those accesses were the same.
func (p *polls) repeatsSince(earlier *polls) int {
	if count := p.count - earlier.count; p.repeats >= count-1 {
		return count
	}
	return 0
}

type access struct {
	pc, address ir.Address
	value       uint32
	written     bool
}

func (m *Machine) note(a access) {
	p := &m.polls
	if p.count++; a == p.latest {
		p.repeats++
	} else {
		p.latest, p.repeats = a, 0
	}
	if m.current != nil && len(p.accesses) < maxAccesses && !slices.Contains(p.accesses, a) {
		p.accesses = append(slices.Clip(p.accesses), a)
	}
}

// awaited returns a register that was read and never written, and so is waited for.
// Of several it is the first in the code, wherever the lap began.
func (p *polls) awaited() (poll access, found bool) {
	for _, read := range p.accesses {
		if !slices.Contains(p.accesses, access{address: read.address, written: true}) && (!found || read.pc < poll.pc) {
			poll, found = read, true
		}
	}
	return poll, found
}

func (m *Machine) stopPolling(poll access) {
	value := cmp.Or(m.awaitedValue(poll.pc, &poll.value), "VALUE")
	m.stop(machine.Stop{Kind: machine.Deadlocked, Message: fmt.Sprintf(
		"%s polls %#x for ever, and it stays %#x; give it the awaited value with --mmio %#x=%s or, if this is the end, name it with --stop-at",
		m.object.Describe(poll.pc), poll.address, poll.value, poll.address, value)})
}
