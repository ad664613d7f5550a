package linux

import (
	"bytes"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
)

// mapper serves the calls that change the live address space.
type mapper struct {
	fs          *files.FS
	meter       *meter
	user        *userMemory
	spaces      *addressSpaces
	descriptors *descriptors
}

const (
	mapShared    = 1
	mapPrivate   = 2
	mapType      = 0xf
	mapFixed     = 0x10
	mapAnonymous = 0x20
	mapNoReplace = 0x100000

	protGrowsDown = 0x01000000
)

// permOf turns PROT bits into permissions. A page that can be written or run can be read.
func permOf(prot uint32) memory.Perm {
	perm := memory.Perm(prot) & (memory.Read | memory.Write | memory.Execute)
	if perm != 0 {
		perm |= memory.Read
	}
	return perm
}

func (m *mapper) brk(a arguments) result {
	s, wanted := m.spaces.live, a[0]
	if wanted < s.breakStart || wanted > m.spaces.guest.addressLimit {
		return result(s.breakEnd)
	}
	switch old, end := roundUp(s.breakEnd), roundUp(wanted); {
	case end < old:
		m.spaces.unmap(end, old)
	case end > old:
		r := region{start: old, end: end, perm: memory.Read | memory.Write}
		if len(m.spaces.overlapping(old, end)) > 0 || !m.spaces.fits(old, end, r) {
			return result(s.breakEnd)
		}
		m.spaces.place(r)
	}
	s.breakEnd = wanted
	return result(wanted)
}

func (m *mapper) mmap(a arguments) result {
	start, size, prot, flags := a[0], roundUp(a[1]), a.int(2), a.int(3)
	fixed := flags&(mapFixed|mapNoReplace) != 0
	switch kind := flags & mapType; {
	case a[1] == 0, kind < mapShared || kind > mapShared|mapPrivate, fixed && start%pageSize != 0, prot&^0xf != 0, a[5]%pageSize != 0, int64(a[5]) < 0:
		return einval
	case size == 0 || size > m.spaces.guest.addressLimit:
		return enomem
	}
	r := region{perm: permOf(prot), shared: flags&mapShared != 0}
	if flags&mapAnonymous == 0 {
		file, failed := m.descriptors.file(a.int(4))
		if failed == 0 && file.kind == fileInput && m.descriptors.seekable(file) { // it is not in the file system, so it needs a copy there
			file.kind, file.node = fileRegular, m.fs.OpenUnnamed(0o400)
			defer m.fs.Close(file.node)
			failed = failure(m.fs.WriteAt(file.node, m.descriptors.config.Input(), 0))
		}
		if failed == 0 {
			failed = m.backWithFile(&r, file, int64(a[5]))
		}
		if failed != 0 {
			return failed
		}
	}
	r.reserved = r.perm == 0 && !r.shared && r.file == (files.Node{})
	ok := true
	if !fixed {
		start, ok = m.spaces.findRoom(roundDown(start), size)
	}
	end, inSpace := m.spaces.pageRange(start, size)
	r.start, r.end = start, end
	switch {
	case !ok || !inSpace || !m.spaces.fits(start, end, r):
		return enomem
	case start < lowestAddress:
		return eperm
	case flags&mapNoReplace != 0 && len(m.spaces.overlapping(start, end)) > 0:
		return eexist
	}
	if r.shared && r.file == (files.Node{}) {
		r.file = m.fs.OpenUnnamed(0o600)
		defer m.fs.Close(r.file)
		if m.fs.Truncate(r.file, int64(size)) != 0 {
			return enomem
		}
	}
	m.spaces.place(r)
	return result(start)
}

func (m *mapper) backWithFile(r *region, file openFile, offset int64) result {
	switch {
	case !file.readable(), r.shared && r.perm&memory.Write != 0 && !file.writable():
		return eacces
	case file.kind == fileZero:
		return 0
	case file.kind != fileRegular || file.node.Generated() != "":
		return enodev
	}
	r.file, r.offset, r.readOnly = file.node, offset, r.shared && !file.writable()
	if !r.shared {
		r.object = m.fs.Object(file.node)
	}
	return 0
}

func (m *mapper) munmap(a arguments) result {
	end, ok := m.spaces.pageRange(a[0], a[1])
	switch {
	case !ok || a[0]%pageSize != 0 || a[1] == 0:
		return einval
	case !m.spaces.fits(a[0], end):
		return enomem
	}
	m.spaces.unmap(a[0], end)
	return 0
}

// mappedRange returns the regions of a range that must be mapped throughout.
func (m *mapper) mappedRange(start, size ir.Address) (pieces []region, end ir.Address, failed result) {
	end, ok := m.spaces.pageRange(start, size)
	switch {
	case start%pageSize != 0:
		return nil, 0, einval
	case size == 0:
		return nil, start, 0
	case !ok:
		return nil, 0, enomem
	}
	pieces, whole := m.spaces.pieces(start, end)
	if !whole {
		return nil, 0, enomem
	}
	return pieces, end, 0
}

func (m *mapper) mprotect(a arguments) result {
	start, perm := a[0], permOf(a.int(2))
	if a.int(2)&^(0xf|protGrowsDown) != 0 {
		return einval
	}
	pieces, end, failed := m.mappedRange(start, a[1])
	if len(pieces) == 0 {
		return failed
	}
	if a.int(2)&protGrowsDown != 0 { // as the dynamic loader asks, to make all of the stack executable
		start = m.spaces.regionAt(start).start
		pieces, _ = m.spaces.pieces(start, end)
	}
	for i := range pieces {
		if pieces[i].readOnly && perm&memory.Write != 0 {
			return eacces
		}
		pieces[i].perm, pieces[i].reserved = perm, pieces[i].reserved && perm == 0
	}
	if !m.spaces.fits(start, end, pieces...) {
		return enomem
	}
	m.spaces.replace(start, end, pieces...)
	m.user.mem.Protect(start, end-start, perm)
	return 0
}

func (m *mapper) mremap(a arguments) result {
	const mayMove, toFixed = 1, 2
	start, oldSize, size, flags, target := a[0], roundUp(a[1]), roundUp(a[2]), a.int(3), a[4]
	if start%pageSize != 0 || size == 0 || oldSize == 0 || flags&^(mayMove|toFixed) != 0 || flags == toFixed {
		return einval
	}
	pieces, oldEnd, _ := m.mappedRange(start, oldSize)
	if len(pieces) != 1 {
		return efault
	}
	r := pieces[0]
	end, inSpace := m.spaces.pageRange(start, size)
	switch {
	case flags&toFixed != 0:
		if targetEnd, ok := m.spaces.pageRange(target, size); !ok || target%pageSize != 0 || target < lowestAddress || target < oldEnd && start < targetEnd {
			return einval
		}
	case size <= oldSize:
		if !m.spaces.fits(end, oldEnd) {
			return enomem
		}
		m.spaces.unmap(end, oldEnd)
		return result(start)
	case inSpace && len(m.spaces.overlapping(oldEnd, end)) == 0:
		if r.end = end; !m.spaces.fits(start, end, r) {
			return enomem
		}
		m.spaces.place(r.cut(oldEnd, end))
		return result(start)
	case flags&mayMove == 0:
		return enomem
	default:
		if target, inSpace = m.spaces.findRoom(0, size); !inSpace {
			return enomem
		}
	}
	moved := r
	if moved.start, moved.end = target, target+size; !m.spaces.fits(start, oldEnd, moved, region{}) {
		return enomem
	}
	m.spaces.place(moved)
	m.spaces.copyPages(moved, r, min(size, oldSize))
	m.spaces.unmap(start, oldEnd)
	return result(target)
}

func (m *mapper) madvise(a arguments) result {
	const dontNeed, lastAdvice = 4, 25
	if a.int(2) > lastAdvice {
		return einval
	}
	pieces, _, failed := m.mappedRange(a[0], a[1])
	for _, r := range pieces {
		if a.int(2) == dontNeed && !r.shared {
			m.meter.spend(uint64(r.size()) / pageSize * pageEffort)
			m.spaces.fill(r)
		}
	}
	return failed
}

func (m *mapper) msync(a arguments) result {
	const async, invalidate, sync = 1, 2, 4
	if a.int(2)&^(async|invalidate|sync) != 0 || a.int(2)&(async|sync) == async|sync {
		return einval
	}
	_, _, failed := m.mappedRange(a[0], a[1])
	m.spaces.storeShared()
	return failed
}

func (m *mapper) mincore(a arguments) result {
	_, end, failed := m.mappedRange(a[0], a[1])
	if failed != 0 {
		return failed
	}
	return m.user.put(a[2], bytes.Repeat([]byte{1}, int((end-a[0])/pageSize)))
}
