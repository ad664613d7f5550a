package linux

import (
	"bytes"
	"debug/elf"
	"slices"
	"sort"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
	"goldrun/internal/program"
)

const (
	lowestAddress = 0x1000
	maxRegions    = 8192

	guardLabel = "[guard]"
)

// region is a run of pages that are mapped alike.
type region struct {
	start, end ir.Address
	perm       memory.Perm
	label      string
	reserved   bool // it has never had a permission, so it holds nothing
	// A region has a file or is anonymous. Shared anonymous memory has a file without a name.
	file     files.Node
	offset   int64
	object   *program.Object // what the file holds, if that is known
	shared   bool
	readOnly bool // shared, and its file was not opened for writing
}

func (r region) size() ir.Address { return r.end - r.start }

// cut returns the part of a region that lies in a range, which may be empty.
func (r region) cut(start, end ir.Address) region {
	start = min(max(start, r.start), r.end)
	if r.file != (files.Node{}) {
		r.offset += int64(start - r.start)
	}
	r.start, r.end = start, max(start, min(end, r.end))
	return r
}

// continues reports whether r is more of the region before it.
func (r region) continues(before region) bool {
	longer := before
	longer.end = r.end
	return before.end == r.start && longer.cut(r.start, r.end) == r
}

// charge is what the region takes of Limits.Memory. Reserving addresses is free.
func (r region) charge() uint64 {
	if r.reserved {
		return 0
	}
	return uint64(r.size())
}

func roundUp(size ir.Address) ir.Address   { return (size + pageSize - 1) &^ (pageSize - 1) }
func roundDown(size ir.Address) ir.Address { return size &^ (pageSize - 1) }

// overlapping returns the live regions that touch a range.
func (as *addressSpaces) overlapping(start, end ir.Address) []region {
	regions := as.live.regions
	regions = regions[sort.Search(len(regions), func(i int) bool { return regions[i].end > start }):]
	return regions[:sort.Search(len(regions), func(i int) bool { return regions[i].start >= end })]
}

func (as *addressSpaces) regionAt(address ir.Address) *region {
	if found := as.overlapping(address, address+1); len(found) > 0 {
		return &found[0]
	}
	return nil
}

// pieces returns the mapped parts of a range, and whether they are all of it.
func (as *addressSpaces) pieces(start, end ir.Address) (pieces []region, whole bool) {
	missing := end - start
	for _, r := range as.overlapping(start, end) {
		pieces = append(pieces, r.cut(start, end))
		missing -= pieces[len(pieces)-1].size()
	}
	as.meter.spend(uint64(len(pieces)) * itemEffort)
	return pieces, missing == 0
}

// fits reports whether the limits allow a range to become the given regions.
func (as *addressSpaces) fits(start, end ir.Address, regions ...region) bool {
	var before, after uint64
	old, _ := as.pieces(start, end)
	for _, r := range old {
		before += r.charge()
	}
	for _, r := range regions {
		after += r.charge()
	}
	return len(as.live.regions)+len(regions)-len(old) < maxRegions && (after <= before || as.hasMemory(after-before))
}

// replace records that a range now holds the given regions. It leaves the pages alone.
func (as *addressSpaces) replace(start, end ir.Address, middle ...region) {
	regions := make([]region, 0, len(as.live.regions)+len(middle)+1)
	add := func(r region) {
		switch last := len(regions) - 1; {
		case r.size() == 0:
		case last >= 0 && r.continues(regions[last]):
			regions[last].end = r.end
		default:
			regions = append(regions, r)
		}
	}
	for _, r := range as.live.regions {
		add(r.cut(0, start))
	}
	for _, r := range middle {
		add(r)
	}
	for _, r := range as.live.regions {
		add(r.cut(end, as.guest.addressLimit))
	}
	as.setRegions(as.live, regions)
	as.findMappings()
	as.meter.spend(uint64(len(regions))*8*itemEffort + uint64(end-start)/pageSize*pageEffort)
}

// setRegions keeps what follows from a space's regions in step with them.
func (as *addressSpaces) setRegions(s *space, regions []region) {
	s.bytes, s.shares = 0, false
	for _, r := range regions {
		if s.bytes += r.charge(); r.shared {
			s.shares = true
			as.fs.Hold(r.file)
		}
	}
	for _, r := range s.regions {
		if r.shared {
			as.fs.Close(r.file)
		}
	}
	s.regions = regions
}

// findMappings lists the objects whose code is mapped, in the order in which they came.
func (as *addressSpaces) findMappings() {
	var present []machine.Mapping
	for i := range as.live.regions {
		if mapping, ok := as.live.regions[i].mapping(); ok && !slices.Contains(present, mapping) {
			present = append(present, mapping)
		}
	}
	old := as.live.mappings
	mappings := slices.DeleteFunc(slices.Clone(old), func(mapping machine.Mapping) bool { return !slices.Contains(present, mapping) })
	for _, mapping := range present {
		if !slices.Contains(old, mapping) {
			mappings = append(mappings, mapping)
		}
	}
	as.meter.spend(uint64(len(present)*len(present)) * itemEffort / 4)
	if !slices.Equal(old, mappings) {
		as.live.mappings, as.changed = mappings, true
	}
}

func (r *region) mapping() (machine.Mapping, bool) {
	if r.object == nil || r.perm&memory.Execute == 0 {
		return machine.Mapping{}, false
	}
	for _, s := range r.object.Segments {
		if s.Type == elf.PT_LOAD && s.Flags&elf.PF_X != 0 && r.offset == int64(roundDown(s.Offset)) {
			return machine.Mapping{Object: r.object, Bias: r.start - roundDown(s.Addr)}, true
		}
	}
	return machine.Mapping{}, false
}

// findRoom returns the highest free range that starts at or below a hint, or failing that anywhere.
func (as *addressSpaces) findRoom(hint, size ir.Address) (ir.Address, bool) {
	limit := as.guest.addressLimit
	if hint == 0 {
		hint = as.live.searchFrom
	}
	for _, end := range []ir.Address{min(min(hint, limit)+min(size, limit), limit), limit} {
		for _, r := range slices.Backward(as.overlapping(0, end)) {
			if r.end <= end && end-r.end >= size {
				break
			}
			end = r.start
		}
		if end >= lowestAddress && end-lowestAddress >= size {
			if hint == as.live.searchFrom {
				as.live.searchFrom = end - size
			}
			return end - size, true
		}
	}
	return 0, false
}

// place maps a region over whatever was there, and fills it from its file.
func (as *addressSpaces) place(r region) {
	as.storeShared()
	as.replace(r.start, r.end, r)
	as.fill(r)
}

func (as *addressSpaces) fill(r region) {
	as.mem.Map(r.start, r.size(), r.perm)
	for done := ir.Address(0); done < r.size() && r.file != (files.Node{}); {
		piece := as.user.buffer[:min(transferSize, r.size()-done)]
		count, errno := as.fs.ReadAt(r.file, piece, r.offset+int64(done))
		if count == 0 || errno != 0 {
			break
		}
		as.pokeUnlessZero(r.start+done, piece[:count])
		done += ir.Address(count)
	}
	as.patch(r)
}

// pokeUnlessZero fills fresh pages, and spares those that would stay empty.
func (as *addressSpaces) pokeUnlessZero(address ir.Address, data []byte) {
	var zeros [pageSize]byte
	as.meter.spend(2 * uint64(len(data)))
	for page := range slices.Chunk(data, pageSize) {
		if string(page) != string(zeros[:len(page)]) {
			as.mem.Poke(address, page)
		}
		address += pageSize
	}
}

func (as *addressSpaces) unmap(start, end ir.Address) {
	as.storeShared()
	for _, r := range as.overlapping(start, end) {
		r = r.cut(start, end)
		as.mem.Unmap(r.start, r.size())
	}
	as.replace(start, end)
}

func (as *addressSpaces) copyPages(to, from region, size ir.Address) {
	source, destination := as.pages[0][:], as.pages[1][:]
	for done := ir.Address(0); done < size; done += pageSize {
		as.mem.Inspect(from.start+done, source)
		if as.mem.Inspect(to.start+done, destination); !bytes.Equal(source, destination) {
			as.mem.Poke(to.start+done, source)
		}
	}
	as.meter.spend(2 * uint64(size))
}

// pageRange returns the end of the pages from an address on, if they lie in the address space.
func (as *addressSpaces) pageRange(start, size ir.Address) (end ir.Address, ok bool) {
	limit := as.guest.addressLimit
	return start + roundUp(size), start <= limit && size <= limit-start
}
