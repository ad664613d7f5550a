package linux

import (
	"cmp"

	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
	"goldrun/internal/machine/immutable"
)

// descriptors has the open files, and gives processes numbers for them.
type descriptors struct {
	open    immutable.Map[int32, openFile]
	fs      *files.FS
	config  *machine.Config
	meter   *meter
	user    *userMemory
	tasks   *tasks
	watches *watches
	pipes   *pipes
	locks   *locks
}

// The flags of open.
const (
	openReadOnly    = 0
	openWriteOnly   = 1
	openReadWrite   = 2
	openAccess      = 3
	openCreate      = 0o100
	openExclusive   = 0o200
	openNoTerminal  = 0o400
	openTruncate    = 0o1000
	openAppend      = 0o2000
	openNonBlocking = 0o4000
	openDirectory   = 0o40000
	openNoFollow    = 0o100000
	openCloseOnExec = 0o2000000
	openPathOnly    = 0o10000000
	openTemporary   = 0o20000000
)

type fileKind uint8

const (
	fileRegular fileKind = iota
	fileDirectory
	filePath // opened only to be named
	fileInput
	fileOutput
	filePipe
	fileSocket
	fileEvent
	fileEpoll
	fileNull
	fileZero
	fileFull
	fileRandom
)

// openFile is what descriptors share. The kernel works on a copy, and saves it if it changes.
type openFile struct {
	id, references int32
	kind           fileKind
	flags          uint32
	offset         int64
	node           files.Node     // zero unless it was opened by a path
	listing        *[]files.Entry // of a directory, from its first read on
	stream         machine.Stream
	source, sink   int32 // the pipes that it reads and writes, or 0
	counter        uint64
	semaphore      bool
	isTerminal     bool // see Machine.AskForLines
	options        socketOptions
}

func (f *openFile) readable() bool {
	return f.kind != filePath && (f.flags&openAccess == openReadOnly || f.flags&openAccess == openReadWrite)
}

func (f *openFile) writable() bool {
	return f.kind != filePath && (f.flags&openAccess == openWriteOnly || f.flags&openAccess == openReadWrite)
}

type descriptor struct {
	file        int32
	closeOnExec bool
}

// file returns a copy of what a descriptor of the current process refers to.
func (ds *descriptors) file(number uint32) (openFile, result) {
	d, found := ds.tasks.process.descriptors.Get(int32(number))
	if !found {
		return openFile{}, ebadf
	}
	file, _ := ds.open.Get(d.file)
	return file, 0
}

func (ds *descriptors) save(file openFile) {
	ds.open.Set(file.id, file)
	ds.meter.spend(4 * callEffort)
}

// free returns the lowest free number from a minimum on.
func (ds *descriptors) free(minimum int32) (int32, result) {
	number := lowestFree(ds.tasks.process.descriptors, minimum)
	if ds.meter.spend(uint64(number-minimum) * itemEffort); !ds.meter.allows(openFileLimit, int(number) < ds.meter.limits.OpenFiles) || number >= ds.limit() {
		return 0, emfile
	}
	return number, 0
}

func (ds *descriptors) limit() int32 {
	return int32(ds.meter.limitOf(ds.tasks.process, limitOpenFiles).soft)
}

// install gives a new file a descriptor that is free. The file's node, if any, must be held for it.
func (ds *descriptors) install(number int32, file openFile, closeOnExec bool) {
	file.id, file.references = lowestFree(ds.open, 1), 1
	ds.meter.spend(uint64(file.id) * itemEffort)
	ds.save(file)
	ds.pipes.attach(file, 1)
	ds.tasks.process.descriptors.Set(number, descriptor{file.id, closeOnExec})
}

// installAnywhere is install with the lowest free descriptor, which it returns.
func (ds *descriptors) installAnywhere(file openFile, closeOnExec bool) result {
	number, failed := ds.free(0)
	if failed == 0 {
		ds.install(number, file, closeOnExec)
	} else if file.node != (files.Node{}) {
		ds.fs.Close(file.node)
	}
	return orValue(failed, number)
}

func (ds *descriptors) retain(id int32) {
	file, _ := ds.open.Get(id)
	file.references++
	ds.save(file)
}

func (ds *descriptors) closeIn(p *process, number int32) result {
	d, found := p.descriptors.Get(number)
	if !found {
		return ebadf
	}
	p.descriptors.Delete(number)
	file, _ := ds.open.Get(d.file)
	file.references--
	ds.locks.drop(p, file)
	if file.references > 0 {
		ds.save(file)
		return 0
	}
	ds.open.Delete(file.id)
	ds.watches.forget(file.id)
	ds.pipes.attach(file, -1)
	if file.node != (files.Node{}) {
		ds.fs.Close(file.node)
	}
	return 0
}

func (ds *descriptors) close(a arguments) result { return ds.closeIn(ds.tasks.process, int32(a[0])) }

func (ds *descriptors) closeRange(a arguments) result {
	const unshare, onExec = 2, 4
	if a.int(0) > a.int(1) || a.int(2)&^(unshare|onExec) != 0 {
		return einval
	}
	for number, d := range ds.tasks.process.descriptors.All() {
		ds.meter.spend(4 * callEffort)
		switch {
		case uint32(number) < a.int(0) || uint32(number) > a.int(1):
		case a.int(2)&onExec != 0:
			ds.tasks.process.descriptors.Set(number, descriptor{d.file, true})
		default:
			ds.closeIn(ds.tasks.process, number)
		}
	}
	return 0
}

// duplicate makes the lowest free descriptor from a minimum on refer to an open file.
func (ds *descriptors) duplicate(id, minimum int32, closeOnExec bool) result {
	number, failed := ds.free(minimum)
	if failed == 0 {
		ds.retain(id)
		ds.tasks.process.descriptors.Set(number, descriptor{id, closeOnExec})
	}
	return orValue(failed, number)
}

func (ds *descriptors) dup(file openFile, a arguments) result {
	return ds.fcntl(file, arguments{a[0], controlDuplicate})
}

func (ds *descriptors) dup2(a arguments) result {
	if _, failed := ds.file(a.int(0)); a.int(0) == a.int(1) {
		return orValue(failed, a.int(1))
	}
	return ds.dup3(arguments{a[0], a[1]})
}

func (ds *descriptors) dup3(a arguments) result {
	file, failed := ds.file(a.int(0))
	switch {
	case a.int(0) == a.int(1) || a.int(2)&^openCloseOnExec != 0:
		return einval
	case failed != 0 || a.int(1) >= uint32(ds.limit()):
		return ebadf
	}
	ds.closeIn(ds.tasks.process, int32(a[1]))
	return ds.duplicate(file.id, int32(a[1]), a.int(2) != 0)
}

// The commands of fcntl.
const (
	controlDuplicate       = 0
	controlGetDescriptor   = 1
	controlSetDescriptor   = 2
	controlGetFlags        = 3
	controlSetFlags        = 4
	controlGetLock         = 5
	controlSetLock         = 6
	controlAwaitLock       = 7
	controlGetLock64       = 12
	controlSetLock64       = 13
	controlAwaitLock64     = 14
	controlGetFileLock     = 36
	controlSetFileLock     = 37
	controlAwaitFileLock   = 38
	controlDuplicateOnExec = 1030
	controlSetPipeSize     = 1031
	controlGetPipeSize     = 1032
)

func (ds *descriptors) fcntl(file openFile, a arguments) result {
	const changeable = openAppend | openNonBlocking
	switch a.int(1) {
	case controlDuplicate, controlDuplicateOnExec:
		if a.int(2) >= uint32(ds.limit()) {
			return einval
		}
		return ds.duplicate(file.id, int32(a[2]), a.int(1) == controlDuplicateOnExec)
	case controlGetDescriptor:
		if d, _ := ds.tasks.process.descriptors.Get(int32(a[0])); d.closeOnExec {
			return 1
		}
	case controlSetDescriptor:
		ds.tasks.process.descriptors.Set(int32(a[0]), descriptor{file.id, a.int(2)&1 != 0})
	case controlGetFlags:
		return result(file.flags)
	case controlSetFlags:
		file.flags = file.flags&^changeable | a.int(2)&changeable
		ds.save(file)
	case controlGetLock, controlSetLock, controlAwaitLock, controlGetLock64, controlSetLock64, controlAwaitLock64,
		controlGetFileLock, controlSetFileLock, controlAwaitFileLock:
		return ds.locks.control(file, a.int(1), a[2])
	case controlSetPipeSize, controlGetPipeSize:
		if file.kind != filePipe {
			return ebadf
		}
		return pipeCapacity
	default:
		return einval
	}
	return 0
}

// ioctl knows nothing of a terminal but its size, by which musl recognises one.
func (ds *descriptors) ioctl(file openFile, a arguments) result {
	const windowSize, bytesToRead, setNonBlocking, keepOnExec, closeOnExec = 0x5413, 0x541b, 0x5421, 0x5450, 0x5451
	switch {
	case a.int(1) == keepOnExec || a.int(1) == closeOnExec:
		return ds.fcntl(file, arguments{a[0], controlSetDescriptor, a[1] & 1})
	case a.int(1) == windowSize && file.isTerminal:
		return ds.user.putWords(a[2], 0, 0)
	case a.int(1) == setNonBlocking:
		on, failed := ds.user.getWord(a[2])
		if failed != 0 {
			return failed
		}
		return ds.fcntl(file, arguments{a[0], controlSetFlags, long(file.flags&^openNonBlocking | min(on, 1)*openNonBlocking)})
	case a.int(1) == bytesToRead && (file.kind == filePipe || file.kind == fileSocket):
		p, _ := ds.pipes.table.Get(cmp.Or(file.source, file.sink))
		return ds.user.putWords(a[2], uint32(p.length()))
	case a.int(1) == bytesToRead && (file.kind == fileRegular || file.kind == fileInput):
		return ds.user.putWords(a[2], uint32(max(0, ds.sizeOf(file)-file.offset)))
	}
	return enotty
}

type fileHandler func(openFile, arguments) result

// onFile makes a call whose first argument must be an open descriptor.
func (ds *descriptors) onFile(call fileHandler) handler {
	return func(a arguments) result {
		file, failed := ds.file(a.int(0))
		if failed != 0 {
			return failed
		}
		return call(file, a)
	}
}

func (ds *descriptors) seekable(file openFile) bool {
	switch file.kind {
	case fileOutput, filePipe, fileSocket, fileEvent, fileEpoll:
		return false
	case fileInput:
		return ds.config.LateStdin == nil
	}
	return true
}

func (ds *descriptors) sizeOf(file openFile) int64 {
	if file.kind == fileInput {
		return int64(len(ds.config.Input()))
	}
	return ds.fs.Stat(file.node).Size
}

func (ds *descriptors) flock(a arguments) result {
	const shared, exclusive, noWait, unlock = 1, 2, 4, 8
	kind, known := map[uint32]lockKind{shared: sharedLock, exclusive: exclusiveLock, unlock: noLock}[a.int(1)&^noWait]
	file, failed := ds.file(a.int(0))
	switch {
	case !known:
		return einval
	case failed != 0 || file.kind == filePath:
		return ebadf
	}
	return ds.locks.lockWhole(file, kind, a.int(1)&noWait == 0)
}

func (ds *descriptors) eventfd(a arguments) result {
	const semaphore = 1
	if a.int(1)&^(semaphore|openNonBlocking|openCloseOnExec) != 0 {
		return einval
	}
	file := openFile{kind: fileEvent, flags: openReadWrite | a.int(1)&openNonBlocking, counter: uint64(a.int(0)), semaphore: a.int(1)&semaphore != 0}
	return ds.installAnywhere(file, a.int(1)&openCloseOnExec != 0)
}
