package linux

import (
	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
	"goldrun/internal/machine/immutable"
)

// pipes has the bytes in pipes, FIFOs and sockets.
type pipes struct {
	table   immutable.Map[int32, pipe]
	meter   *meter
	watches *watches
}

const (
	pipeCapacity = 64 << 10
	atomicWrite  = 4096 // PIPE_BUF
	maxPipes     = 4096 // in all processes, which bounds their memory
)

// pipe holds its bytes in two parts, so that a small write copies little.
type pipe struct {
	older, newer     string
	readers, writers int32
	capacity         int32
	// A reader waits in open for a FIFO's first writer, and the other way round.
	hadReader, hadWriter bool
	fifo                 files.Node
}

func (p pipe) length() int { return len(p.older) + len(p.newer) }
func (p pipe) room() int   { return max(int(p.capacity)-p.length(), 0) }

func (ps *pipes) create(kind fileKind, fifo files.Node) (int32, result) {
	id := lowestFree(ps.table, 1)
	if ps.meter.spend(uint64(id) * itemEffort); id > maxPipes {
		return 0, enfile
	}
	p := pipe{fifo: fifo, capacity: pipeCapacity}
	if kind == fileSocket {
		p.capacity = socketCapacity(id, socketBuffer)
	}
	ps.table.Set(id, p)
	return id, 0
}

// attach counts a file in or out as a user of its pipes. A pipe goes with its last user.
func (ps *pipes) attach(file openFile, change int32) {
	if p, found := ps.table.Get(file.source); found {
		p.readers, p.hadReader = p.readers+change, true
		ps.save(file.source, p)
	}
	if p, found := ps.table.Get(file.sink); found {
		p.writers, p.hadWriter = p.writers+change, true
		ps.save(file.sink, p)
	}
}

func (ps *pipes) save(id int32, p pipe) {
	if p.readers+p.writers == 0 {
		ps.table.Delete(id)
	} else {
		ps.table.Set(id, p)
	}
	ps.meter.spend(4 * callEffort)
	ps.watches.fileChanged()
}

func (ps *pipes) read(id int32, into []byte, peek bool) result {
	p, _ := ps.table.Get(id)
	if p.length() == 0 && p.writers > 0 {
		return eagain
	}
	fromOlder := copy(into, p.older)
	fromNewer := copy(into[fromOlder:], p.newer)
	if !peek && p.length() > 0 {
		p.older, p.newer = p.older[fromOlder:], p.newer[fromNewer:]
		ps.save(id, p)
	}
	return result(fromOlder + fromNewer)
}

func (ps *pipes) write(id int32, data []byte) result {
	const small = 1024
	p, _ := ps.table.Get(id)
	count := min(len(data), p.room())
	switch {
	case p.readers == 0:
		return epipe
	case count == 0:
		return eagain
	}
	if p.newer += string(data[:count]); len(p.newer) > small {
		p.older, p.newer = p.older+p.newer, ""
		ps.meter.spend(uint64(len(p.older)))
	}
	ps.save(id, p)
	return result(count)
}

// installPair opens two files on new pipes, the second of which is needed only by sockets.
func (ds *descriptors) installPair(kind fileKind, flags uint32, numbersAt ir.Address) result {
	first, failed := ds.free(0)
	second, secondFailed := ds.free(first + 1)
	switch {
	case flags&^(openNonBlocking|openCloseOnExec) != 0:
		return einval
	case failed != 0 || secondFailed != 0:
		return emfile
	case ds.user.putWords(numbersAt, uint32(first), uint32(second)) != 0:
		return efault
	}
	forward, failed := ds.pipes.create(kind, files.Node{})
	status := flags & openNonBlocking
	ends := [2]openFile{{kind: kind, flags: status | openReadOnly, source: forward}, {kind: kind, flags: status | openWriteOnly, sink: forward}}
	if kind == fileSocket && failed == 0 {
		ends[0].sink, failed = ds.pipes.create(kind, files.Node{})
		ends[1].source, ends[0].flags, ends[1].flags = ends[0].sink, status|openReadWrite, status|openReadWrite
		options := socketOptions{sendBuffer: socketBuffer, receiveBuffer: socketBuffer, lowWater: 1, creator: ds.tasks.process.id}
		ends[0].options, ends[1].options = options, options
	}
	if failed != 0 {
		ds.pipes.table.Delete(forward)
		return failed
	}
	ds.install(first, ends[0], flags&openCloseOnExec != 0)
	ds.install(second, ends[1], flags&openCloseOnExec != 0)
	return 0
}

func (ds *descriptors) pipe2(a arguments) result { return ds.installPair(filePipe, a.int(1), a[0]) }

// openFIFO opens a named pipe that is held already. The call's progress is its descriptor.
func (ds *descriptors) openFIFO(file openFile, closeOnExec bool) result {
	id, readers, failed := int32(0), int32(0), result(0)
	for candidate, p := range ds.pipes.table.All() {
		if ds.meter.spend(itemEffort); p.fifo == file.node {
			id, readers = candidate, p.readers
		}
	}
	switch {
	case !file.readable() && !file.writable():
		failed = einval
	case !file.readable() && file.flags&openNonBlocking != 0 && readers == 0:
		failed = enxio
	case id == 0:
		id, failed = ds.pipes.create(filePipe, file.node)
	}
	if failed != 0 {
		ds.fs.Close(file.node)
		return failed
	}
	if file.kind = filePipe; file.readable() {
		file.source = id
	}
	if file.writable() {
		file.sink = id
	}
	p, _ := ds.pipes.table.Get(id)
	p.hadReader, p.hadWriter = p.readers > 0, p.writers > 0
	ds.pipes.table.Set(id, p)
	ds.tasks.thread.call.progress = uint32(ds.installAnywhere(file, closeOnExec))
	return ds.awaitFIFO()
}

func (ds *descriptors) awaitFIFO() result {
	number := ds.tasks.thread.call.progress
	file, failed := ds.file(number)
	if p, _ := ds.pipes.table.Get(max(file.source, file.sink)); failed != 0 || p.hadReader && p.hadWriter || file.flags&openNonBlocking != 0 {
		return orValue(failed, number)
	}
	outcome := ds.tasks.wait(waitFile, interrupted)
	if outcome != blocked {
		ds.closeIn(ds.tasks.process, int32(number))
	}
	return outcome
}
