package linux

import (
	"cmp"
	"math"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
)

// attributes serves the calls that read or change a file's mode, times and size.
type attributes struct {
	abi         abi
	fs          *files.FS
	meter       *meter
	user        *userMemory
	spaces      *addressSpaces
	descriptors *descriptors
	proc        *procFS
	paths       *paths
}

// The types in a file's mode.
const (
	modeType      = 0o170000
	modeFIFO      = 0o010000
	modeDevice    = 0o020000
	modeDirectory = 0o040000
	modeRegular   = 0o100000
	modeLink      = 0o120000
	modeSocket    = 0o140000
)

func modeOf(kind files.Kind) uint32 {
	return [...]uint32{
		files.Regular: modeRegular, files.Directory: modeDirectory, files.Link: modeLink, files.Device: modeDevice, files.FIFO: modeFIFO,
	}[kind]
}

// status is what the stat calls tell.
type status struct {
	files.Info
	mode, number uint32
	volume       uint32 // the minor number of the file system's device
	major, minor uint32 // of a device
}

func (s status) blocks() uint64 { return uint64(s.Size+pageSize-1) / pageSize * (pageSize / 512) }

func (at *attributes) nodeStatus(node files.Node) status {
	info, device := at.fs.Stat(node), devices[node.Generated()]
	return status{Info: info, mode: modeOf(info.Kind) | info.Perm, number: node.Number(), volume: 1, major: device.major, minor: device.minor}
}

func (at *attributes) fileStatus(file openFile) status {
	if file.node != (files.Node{}) {
		return at.nodeStatus(file.node)
	}
	start := files.Time{Seconds: files.Epoch}
	s := status{Info: files.Info{Links: 1, Modified: start, Accessed: start}, mode: modeFIFO | 0o600, number: uint32(file.id), volume: 2}
	switch {
	case file.kind == fileInput && at.descriptors.seekable(file):
		s.mode, s.Size = modeRegular|0o644, at.descriptors.sizeOf(file)
	case file.isTerminal: // glibc recognises one by its number
		const pseudoTerminals = 136
		s.mode, s.major = modeDevice|0o620, pseudoTerminals
	case file.kind == fileSocket:
		s.mode = modeSocket | 0o777
	case file.kind == filePipe:
		s.number, s.volume = uint32(cmp.Or(file.source, file.sink)), 3
	case file.kind == fileEvent || file.kind == fileEpoll:
		s.mode = 0o600
	}
	return s
}

func (at *attributes) statusAt(directory uint32, address ir.Address, flags, knownFlags uint32) (status, result) {
	if flags&^knownFlags != 0 {
		return status{}, einval
	}
	node, failed := at.paths.findAt(directory, address, flags)
	if failed != 0 {
		return status{}, failed
	}
	if node == (files.Node{}) {
		file, _ := at.descriptors.file(directory)
		return at.fileStatus(file), 0
	}
	if file, behind := at.proc.fileBehind(node); behind && flags&atNoFollow == 0 {
		return at.fileStatus(file), 0
	}
	return at.nodeStatus(node), 0
}

const statFlags = atNoFollow | atEmptyPath | 0x800 | 0x6000 // and the hints on mounting and syncing

func (at *attributes) statx(a arguments) result {
	const fields, blockSize, links, user, group, mode, number, size, blocks = 0, 1, 4, 5, 6, 7, 8, 10, 12
	const accessed, changed, modified, major, minor, volume, basicFields = 16, 24, 28, 32, 33, 35, 0x7ff
	s, failed := at.statusAt(a.int(0), a[1], a.int(2), statFlags)
	if failed != 0 {
		return failed
	}
	words := [64]uint32{
		fields: basicFields, blockSize: pageSize, links: s.Links, user: guestUser, group: guestUser, mode: s.mode, number: s.number,
		size: low(uint64(s.Size)), high(uint64(s.Size)), blocks: low(s.blocks()), high(s.blocks()), major: s.major, minor: s.minor, volume: s.volume,
		accessed: low(uint64(s.Accessed.Seconds)), high(uint64(s.Accessed.Seconds)), s.Accessed.Nanoseconds,
		modified: low(uint64(s.Modified.Seconds)), high(uint64(s.Modified.Seconds)), s.Modified.Nanoseconds,
	}
	copy(words[changed:modified], words[modified:])
	return at.user.putWords(a[4], words[:]...)
}

func (at *attributes) statAt(a arguments) result {
	s, failed := at.statusAt(a.int(0), a[1], a.int(3), statFlags)
	if failed != 0 {
		return failed
	}
	return at.user.putWords(a[2], at.abi.statusWords(s)...)
}

func (at *attributes) fstat(file openFile, a arguments) result {
	return at.user.putWords(a[1], at.abi.statusWords(at.fileStatus(file))...)
}

// putVolume stores a struct statfs, whose counts are longs or else 64-bit. All files are on one empty tmpfs.
func (at *attributes) putVolume(failed result, address ir.Address, wide bool) result {
	const tmpfs, counts, nameLength, flagsAreValid = 0x01021994, 5, 255, 0x20
	if failed != 0 {
		return failed
	}
	pages := min(at.meter.limits.FileBytes/pageSize, math.MaxInt32)
	count := at.user.longs(long(pages))
	if wide {
		count = quad(pages)
	}
	id, rest := quad(0), at.user.longs(nameLength, pageSize, flagsAreValid, 0, 0, 0, 0)
	return at.user.putWords(address, slices.Concat(at.user.longs(tmpfs, pageSize), slices.Repeat(count, counts), id, rest)...)
}

func (at *attributes) exists(address ir.Address) result {
	_, failed := at.paths.findAt(atWorkDir, address, 0)
	return failed
}

func (at *attributes) statfs(a arguments) result                { return at.putVolume(at.exists(a[0]), a[1], false) }
func (at *attributes) statfs64(a arguments) result              { return at.putVolume(at.exists(a[0]), a[2], true) }
func (at *attributes) fstatfs(_ openFile, a arguments) result   { return at.putVolume(0, a[1], false) }
func (at *attributes) fstatfs64(_ openFile, a arguments) result { return at.putVolume(0, a[2], true) }

func (at *attributes) accessAt(a arguments) result {
	const asEffectiveUser = 0x200
	if a.int(2) > 7 {
		return einval
	}
	s, failed := at.statusAt(a.int(0), a[1], a.int(3), asEffectiveUser|atNoFollow|atEmptyPath)
	if failed == 0 && s.mode>>6&a.int(2) != a.int(2) {
		return eacces
	}
	return failed
}

// change applies an operation to a node. A descriptor without one, such as a pipe's, accepts anything.
func change(node files.Node, failed result, operation func(files.Node) files.Errno) result {
	if failed != 0 || node == (files.Node{}) {
		return failed
	}
	return failure(operation(node))
}

func (at *attributes) chmodAt(a arguments) result {
	node, failed := at.paths.findAt(a.int(0), a[1], 0)
	return change(node, failed, func(node files.Node) files.Errno { return at.fs.SetPerm(node, a.int(2)) })
}

func (at *attributes) fchmod(file openFile, a arguments) result {
	return change(file.node, 0, func(node files.Node) files.Errno { return at.fs.SetPerm(node, a.int(1)) })
}

func (at *attributes) chownAt(a arguments) result {
	_, failed := at.paths.findAt(a.int(0), a[1], a.int(4))
	return cmp.Or(failed, keepIDs(a[2:4]))
}

func (at *attributes) fchown(_ openFile, a arguments) result { return keepIDs(a[1:3]) }

func (at *attributes) utimensAt(a arguments, format timeFormat) result {
	const toNow, unchanged = 1<<30 - 1, 1<<30 - 2
	file, failed := at.descriptors.file(a.int(0))
	node := file.node
	if a[1] != 0 {
		node, failed = at.paths.findAt(a.int(0), a[1], a.int(3))
	}
	info := at.fs.Stat(node)
	times := [2]files.Time{info.Accessed, info.Modified}
	for i := 0; i < len(times) && failed == 0; i++ {
		seconds, fraction := int64(0), uint64(toNow)
		if a[2] != 0 {
			seconds, fraction, failed = at.user.getTimeFields(a[2]+long(i)*format.size(), format)
		}
		switch {
		case fraction == toNow:
			times[i] = files.Time{Seconds: files.Epoch}
		case fraction*format.unit < second:
			times[i] = files.Time{Seconds: seconds, Nanoseconds: uint32(fraction * format.unit)}
		case fraction != unchanged:
			failed = einval
		}
	}
	return change(node, failed, func(node files.Node) files.Errno { return at.fs.SetTimes(node, times[0], times[1]) })
}

func (at *attributes) truncate(a arguments) result {
	node, failed := at.paths.findAt(atWorkDir, a[0], 0)
	switch {
	case failed != 0:
		return failed
	case at.fs.Stat(node).Perm&files.MayWrite == 0:
		return eacces
	}
	return at.resize(node, int64(a[1]))
}

func (at *attributes) ftruncate(file openFile, a arguments) result {
	if file.kind != fileRegular || !file.writable() {
		return einval
	}
	return at.resize(file.node, int64(a[1]))
}

func (at *attributes) fallocate(file openFile, a arguments) result {
	switch offset, size := int64(a[2]), int64(a[3]); {
	case !file.writable():
		return ebadf
	case offset < 0 || size <= 0 || offset+size < 0:
		return einval
	case a.int(1) != 0:
		return eopnotsupp
	case file.kind != fileRegular:
		return enodev
	default:
		return at.resize(file.node, max(offset+size, at.descriptors.sizeOf(file)))
	}
}

func (at *attributes) resize(node files.Node, size int64) result {
	at.spaces.storeSharedOf(node)
	errno := at.fs.Truncate(node, size)
	at.spaces.loadSharedOf(node)
	return failure(errno)
}
