package linux

import (
	"math"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
)

// locks has the advisory locks on files.
type locks struct {
	held  []fileLock
	fs    *files.FS
	meter *meter
	user  *userMemory
	tasks *tasks
}

// fileLock is an advisory lock on the bytes from start up to end.
type fileLock struct {
	lockOwner
	start, end int64
	kind       lockKind
}

// lockOwner is who holds a lock on which file: a process, or else an open file.
type lockOwner struct {
	node          files.Node
	process, file int32
	byFlock       bool // such locks and those of fcntl do not see each other
}

type lockKind uint16

const (
	sharedLock lockKind = iota
	exclusiveLock
	noLock
)

const (
	maxLocks   = 1024
	endOfFiles = math.MaxInt64
)

func (l fileLock) blocks(wanted fileLock) bool {
	rivals := l.node == wanted.node && l.byFlock == wanted.byFlock && l.lockOwner != wanted.lockOwner
	overlap := l.start < wanted.end && wanted.start < l.end
	return rivals && overlap && wanted.kind != noLock && (l.kind == exclusiveLock || wanted.kind == exclusiveLock)
}

func (ls *locks) blocking(wanted fileLock) (fileLock, bool) {
	ls.meter.spend(uint64(len(ls.held)) * itemEffort)
	if i := slices.IndexFunc(ls.held, func(l fileLock) bool { return l.blocks(wanted) }); i >= 0 {
		return ls.held[i], true
	}
	return fileLock{}, false
}

// take puts a lock in the place of what its owner has on those bytes.
func (ls *locks) take(wanted fileLock, mayWait bool) result {
	switch _, taken := ls.blocking(wanted); {
	case wanted.node == files.Node{}: // a stream or a pipe without a name
		return 0
	case taken && mayWait:
		return ls.tasks.wait(waitFile, interrupted)
	case taken:
		return eagain
	}
	var locks []fileLock
	for _, l := range ls.held {
		switch apart := l.end < wanted.start || wanted.end < l.start; {
		case l.lockOwner != wanted.lockOwner || apart:
			locks = append(locks, l)
		case l.kind == wanted.kind:
			wanted.start, wanted.end = min(wanted.start, l.start), max(wanted.end, l.end)
		default:
			locks = l.appendPart(locks, l.start, wanted.start)
			locks = l.appendPart(locks, wanted.end, l.end)
		}
	}
	if locks = wanted.appendPart(locks, wanted.start, wanted.end); len(locks) > maxLocks {
		return enolck
	}
	ls.set(locks)
	return 0
}

func (l fileLock) appendPart(locks []fileLock, start, end int64) []fileLock {
	if l.start, l.end = start, end; start >= end || l.kind == noLock {
		return locks
	}
	return append(locks, l)
}

func (ls *locks) set(locks []fileLock) {
	if !slices.Equal(locks, ls.held) {
		ls.held = locks
		ls.tasks.wake(waitFile)
	}
}

// drop follows the closing of a descriptor. A process loses its locks with any one of a file's
// descriptors, and an open file with the last.
func (ls *locks) drop(p *process, file openFile) {
	ls.meter.spend(uint64(len(ls.held)) * itemEffort)
	ls.set(slices.DeleteFunc(slices.Clone(ls.held), func(l fileLock) bool {
		return l.node == file.node && l.process == p.id || l.file == file.id && file.references == 0
	}))
}

func (ls *locks) lockWhole(file openFile, kind lockKind, mayWait bool) result {
	owner := lockOwner{node: file.node, file: file.id, byFlock: true}
	// Linux gives up the old lock before it tries for one of the other kind.
	ls.set(slices.DeleteFunc(slices.Clone(ls.held), func(l fileLock) bool { return l.lockOwner == owner && l.kind != kind }))
	return ls.take(fileLock{owner, 0, endOfFiles, kind}, mayWait)
}

// control serves the commands of fcntl that take a struct flock.
func (ls *locks) control(file openFile, command uint32, address ir.Address) result {
	wide := command >= controlGetLock64 || ls.user.long == ir.I64
	wanted, failed := ls.getLock(file, address, wide)
	if failed != 0 {
		return failed
	}
	if wanted.node = file.node; command >= controlGetFileLock {
		wanted.file = file.id
	} else {
		wanted.process = ls.tasks.process.id
	}
	switch command {
	case controlGetLock, controlGetLock64, controlGetFileLock:
		return ls.putBlockingLock(wanted, address, wide)
	}
	if wanted.kind == sharedLock && !file.readable() || wanted.kind == exclusiveLock && !file.writable() {
		return ebadf
	}
	return ls.take(wanted, command == controlAwaitLock || command == controlAwaitLock64 || command == controlAwaitFileLock)
}

func (ls *locks) getLock(file openFile, address ir.Address, wide bool) (l fileLock, failed result) {
	const fromHere, fromEnd = 1, 2
	const kindAndWhence, start, size, wideStart, wideSize = 0, 1, 2, 2, 4 // in struct flock and flock64
	var words []uint32
	var length int64
	if wide {
		words, failed = ls.user.getWords(address, wideSize+2)
		l.start, length = int64(join64(words[wideStart], words[wideStart+1])), int64(join64(words[wideSize], words[wideSize+1]))
	} else {
		words, failed = ls.user.getWords(address, size+1)
		l.start, length = int64(int32(words[start])), int64(int32(words[size]))
	}
	l.kind = lockKind(words[kindAndWhence])
	switch whence := words[kindAndWhence] >> 16; {
	case failed != 0:
		return l, failed
	case whence > fromEnd || l.kind > noLock:
		return l, einval
	case whence == fromHere:
		l.start += file.offset
	case whence == fromEnd && file.kind == fileRegular:
		l.start += ls.fs.Stat(file.node).Size
	}
	switch l.end = l.start + min(length, endOfFiles-max(l.start, 0)); {
	case l.start < 0 || l.end < 0:
		return l, einval
	case length == 0:
		l.end = endOfFiles
	case length < 0:
		l.start, l.end = l.end, l.start
	}
	return l, 0
}

func (ls *locks) putBlockingLock(wanted fileLock, address ir.Address, wide bool) result {
	if wanted.kind == noLock {
		return einval
	}
	l, taken := ls.blocking(wanted)
	if !taken {
		return ls.user.put(address, []byte{byte(noLock), 0})
	}
	start, length, holder := uint64(l.start), uint64(l.end-l.start), uint32(l.process)
	if l.end == endOfFiles {
		length = 0
	}
	if l.file != 0 {
		holder = math.MaxUint32
	}
	if wide {
		return ls.user.putWords(address, uint32(l.kind), 0, low(start), high(start), low(length), high(length), holder)
	}
	return ls.user.putWords(address, uint32(l.kind), low(start), low(length), holder)
}
