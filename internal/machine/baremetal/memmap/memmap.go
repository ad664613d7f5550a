// Package memmap infers a chip's memory from an image that was linked for it.
//
// The evidence is the segments, the first stack pointer and the linker script's symbols. Where it
// runs out, the guess is generous: a fault that the chip would not have is a false kill.
package memmap

import (
	"bytes"
	"cmp"
	"debug/elf"
	"regexp"
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

const (
	// granule is what memory of unknown extent is rounded out to.
	granule = 1 << 20
	// bankReach is the farthest that two parts of one RAM are taken to lie apart.
	bankReach = 32 << 20
	// linkerGap is the most that a linker leaves between code and data in one memory.
	linkerGap = 128 << 10
	// The size of RAM is a multiple of sizeUnit. Start-up code may leave topReserve bytes above the stack.
	sizeUnit, topReserve = 1 << 10, 64
	// roomyHeap is given to an image that says nothing of where memory ends.
	roomyHeap = 32 << 20
	// settingsSize is more than any chip's option bytes.
	settingsSize = memory.PageSize
	// bootAliasSize is how much of the flash also shows at address 0.
	bootAliasSize = 64 << 10
)

// Map is the memory of a chip, and how it starts.
type Map struct {
	Start core.Start
	// Heap and the stack above it are what semihosting offers to the C library.
	Heap Span

	image []objfile.Segment
	loads []objfile.Load
	// flash is what the image fills; its surroundings can be read too.
	flash, ram []Span
	// cells are like flash, but nothing is known of their surroundings.
	cells []Span
	// spare is RAM that no chip is known to have, and so cannot hold code.
	spare  Span
	object *program.Object
}

// Span is the addresses from Start up to End, which may be 1<<32.
type Span struct{ Start, End uint64 }

func spanOf(address, size ir.Address) Span {
	return Span{uint64(address), uint64(address) + uint64(size)}
}

func (s Span) contains(address uint64) bool { return s.Start <= address && address < s.End }
func (s Span) overlaps(other Span) bool     { return s.Start < other.End && other.Start < s.End }

func (s Span) roundedOut(unit uint64) Span {
	return Span{s.Start / unit * unit, min((s.End+unit-1)/unit*unit, 1<<32)}
}

func anyOverlaps(spans []Span, other Span) bool { return slices.ContainsFunc(spans, other.overlaps) }

// infer works out the map of one image for a CPU.
func infer(object *program.Object, chip core.Chip) *Map {
	m := &Map{Start: chip.FindStart(object), object: object, image: core.Loaded(object), loads: object.Loads()}
	data, allInRAM := m.sortSegments()

	stacks := m.stacksSetByCode(chip)
	if m.Start.Stack != 0 {
		stacks = append(stacks, m.Start.Stack)
	}
	for _, top := range stacks {
		m.addStack(uint64(top))
	}
	if object.BytesOnly() {
		m.guessAroundBytes()
	}
	marks := m.addMarks()
	m.joinRAM()

	// RAM ends where a stack starts or a symbol says so, if that is a round address. Otherwise a heap
	// may go on for any length.
	ends := slices.Concat(stacks, marks)
	m.Heap = Span{data, data}
	for i := range m.ram {
		bank := &m.ram[i]
		holdsData := bank.Start <= data && data <= bank.End
		bounded := slices.Contains(ends, ir.Address(bank.End)) && -bank.End%sizeUnit <= topReserve
		switch {
		case holdsData && allInRAM && !m.Start.HasVectors:
			bank.Start = bank.roundedOut(granule).Start
			bank.End = Span{0, max(bank.End, data+granule)}.roundedOut(granule).End
			m.spare = Span{bank.End, min(bank.End+roomyHeap, 1<<32-granule)}
		case !bounded:
			bank.End = m.untilFlash(bank.End, Span{0, bank.End + linkerGap}.roundedOut(granule).End)
		}
		if holdsData {
			m.Heap = Span{(data + 7) &^ 7, max(bank.End, m.spare.End) &^ 7}
		}
	}
	if m.Start.Stack == 0 {
		m.Start.Stack = ir.Address(m.Heap.End % (1 << 32))
	}
	return m
}

// sortSegments tells flash from RAM. It returns where the program's variables end, and whether the
// image is loaded into one RAM as it stands.
func (m *Map) sortSegments() (dataEnd uint64, allInRAM bool) {
	var code []Span
	copied := false
	for _, segment := range m.image {
		span := spanOf(segment.Addr, segment.MemSize)
		switch {
		case segment.Addr != segment.PhysAddr:
			m.ram = append(m.ram, span)
			if segment.FileSize > 0 {
				m.flash, copied = append(m.flash, spanOf(segment.PhysAddr, segment.FileSize)), true
			}
		case m.holdsVariables(segment):
			m.ram = append(m.ram, span)
		default:
			code = append(code, span)
		}
	}
	if len(m.ram) > 0 {
		dataEnd = m.ram[len(m.ram)-1].End
	}
	for _, name := range []string{".data", ".bss"} {
		if section, ok := m.object.Section(name); ok {
			dataEnd = spanOf(section.Addr, section.Size).End
		}
	}
	for _, span := range m.ram {
		if span.contains(dataEnd) {
			dataEnd = span.End // a heap or a stack may be reserved in the same segment
		}
	}

	// A program without variables or a vector table is in RAM too, for all that it says.
	bare := len(m.ram) == 0 && !m.Start.HasVectors
	slices.SortFunc(code, func(a, b Span) int { return cmp.Compare(b.Start, a.Start) })
	for _, span := range code {
		if bare || !copied && anyOverlaps(m.ram, Span{span.Start, span.End + linkerGap}) {
			m.ram, dataEnd = append(m.ram, span), max(dataEnd, span.End)
		} else {
			m.flash = append(m.flash, span)
		}
	}
	return dataEnd, len(m.flash) == 0
}

// holdsVariables sees through flash that is marked writable for a table of constructors in it.
func (m *Map) holdsVariables(segment objfile.Segment) bool {
	if segment.Flags&elf.PF_W == 0 {
		return false
	}
	if segment.MemSize > segment.FileSize || len(m.object.Sections) == 0 && segment.Flags&elf.PF_X == 0 {
		return true
	}
	return slices.ContainsFunc(m.object.Sections, func(section objfile.Section) bool {
		variables := section.Name == ".data" || segment.Flags&elf.PF_X == 0 && section.Type == elf.SHT_PROGBITS
		return variables && section.Size > 0 && section.Addr-segment.Addr < segment.MemSize
	})
}

// addStack adds the RAM below a stack's top, unless it lies in or above RAM that is known.
func (m *Map) addStack(top uint64) {
	if anyOverlaps(m.flash, Span{top - 1, top}) {
		return
	}
	stack := Span{top - 1, top}
	if !anyOverlaps(m.ram, Span{stack.roundedOut(granule).Start, top}) {
		stack.Start = stack.roundedOut(granule).Start
		for _, flash := range m.flash {
			if flash.End <= top {
				stack.Start = max(stack.Start, min(flash.roundedOut(memory.PageSize).End, top-1))
			}
		}
	}
	m.ram = append(m.ram, stack)
}

var (
	marksRAM  = regexp.MustCompile(`(?i)stack|heap|(^|_|s|d|i|oc|ccm|tcm|dma|bkp)ram(\d|_|$|end|top|start|base)`)
	isNoPlace = regexp.MustCompile(`(?i)size|len|count|align|offset|mask|magic|canary|pattern|load|lma|^_si|^config_`)
)

// addMarks adds the RAM that linker symbols such as _estack and __HeapLimit point to, and returns them.
func (m *Map) addMarks() (marks []ir.Address) {
	const lowestSeparateRAM = 0x10000000 // below this, a lone number may as well be a size
	known := slices.Clone(m.ram)
	for _, symbol := range m.object.Symbols() {
		if symbol.Kind != objfile.SymbolLabel || !marksRAM.MatchString(symbol.Name) || isNoPlace.MatchString(symbol.Name) {
			continue
		}
		at := uint64(symbol.Addr)
		near := anyOverlaps(known, Span{at - min(at, bankReach), at + 1})
		inFlash := anyOverlaps(m.flash, Span{at - min(at, 1), at + 1}.roundedOut(memory.PageSize))
		if !inFlash && (near || at >= lowestSeparateRAM) && at < 0xe0000000 {
			m.ram, marks = append(m.ram, Span{at, at}), append(marks, symbol.Addr)
		}
	}
	return marks
}

// joinRAM fills the gaps within each bank: that is where heaps and stacks grow.
func (m *Map) joinRAM() {
	slices.SortFunc(m.ram, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var banks []Span
	for _, span := range m.ram {
		if last := len(banks) - 1; last >= 0 && span.Start <= banks[last].End+bankReach && m.untilFlash(banks[last].End, span.Start) == span.Start {
			banks[last].End = max(banks[last].End, span.End)
		} else {
			banks = append(banks, span)
		}
	}
	m.ram = slices.DeleteFunc(banks, func(bank Span) bool { return bank.Start == bank.End })
}

// untilFlash returns how far RAM can reach from one address towards another.
func (m *Map) untilFlash(from, to uint64) uint64 {
	for _, flash := range m.flash {
		if flash.Start >= from {
			to = min(to, flash.Start)
		}
	}
	return to
}

// Size returns about how many bytes Load maps.
func (m *Map) Size() (size uint64) {
	for _, span := range slices.Concat(m.flash, m.cells, m.ram, []Span{m.spare}) {
		size += span.End - span.Start
	}
	return size
}

// Load maps the memory and programs the image into it.
func (m *Map) Load(mem *memory.Memory) {
	mapSpan := func(span Span, perm memory.Perm) {
		if span.Start < span.End {
			mem.Map(ir.Address(span.Start), ir.Address(span.End-span.Start), perm)
		}
	}
	for _, span := range m.flash {
		mapSpan(span.roundedOut(granule), memory.Read)
	}
	mapSpan(m.spare, memory.Read|memory.Write)
	for _, span := range slices.Concat(m.flash, m.cells) {
		mapSpan(span, memory.Read|memory.Execute)
	}
	for _, span := range m.ram {
		mapSpan(span, memory.Read|memory.Write|memory.Execute)
	}
	m.eraseFlash(mem)
	// Bytes go to their load addresses. Copying them elsewhere is the start-up code's job.
	for _, load := range m.loads {
		mem.Poke(load.Addr, load.Data)
	}

	// Most chips boot from address 0, and show their flash there.
	if _, mapped := mem.PermAt(0); !mapped && !m.Start.NothingAtZero {
		for page := ir.Address(0); page < bootAliasSize; page += memory.PageSize {
			if _, taken := mem.PermAt(page); taken {
				break
			}
			var data [memory.PageSize]byte
			if m.Start.HasVectors {
				_ = mem.Inspect(m.Start.Vectors&^(granule-1)+page, data[:]) // unmapped, it shows as zeros
			}
			mem.Map(page, memory.PageSize, memory.Read)
			mem.Poke(page, data[:])
		}
	}
}

// eraseFlash sets every bit, which is how firmware knows that no settings have been stored yet.
func (m *Map) eraseFlash(mem *memory.Memory) {
	erased, done := bytes.Repeat([]byte{0xff}, memory.PageSize), map[uint64]bool{}
	for _, span := range m.flash {
		span = span.roundedOut(granule)
		for page := span.Start; page < span.End; page += memory.PageSize {
			if perm, _ := mem.PermAt(ir.Address(page)); perm&memory.Write == 0 && !done[page] {
				mem.Poke(ir.Address(page), erased)
				done[page] = true
			}
		}
	}
}

// LoadAddress returns where the byte that is linked for an address is programmed.
func (m *Map) LoadAddress(address ir.Address) ir.Address {
	for _, segment := range m.image {
		if offset := address - segment.Addr; offset < segment.FileSize {
			return segment.PhysAddr + offset
		}
	}
	return address
}
