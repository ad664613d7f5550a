package linux

import (
	"encoding/binary"
	"math"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
)

// transfers moves bytes between the guest's memory and open files.
type transfers struct {
	fs          *files.FS
	meter       *meter
	user        *userMemory
	random      *randomSource
	clock       *clock
	tasks       *tasks
	output      *output
	spaces      *addressSpaces
	signals     *signals
	watches     *watches
	pipes       *pipes
	descriptors *descriptors
}

// span is a buffer in the guest.
type span struct{ address, size ir.Address }

// transfer is a read or a write, with all its variations.
type transfer struct {
	descriptor uint32
	spans      []span
	offset     int64
	positioned bool // offset stands for the file's own
	noWait     bool
	noSignal   bool
	peek       bool
	waitAll    bool
}

func single(a arguments) transfer { return transfer{descriptor: a.int(0), spans: []span{{a[1], a[2]}}} }

func (t transfer) at(offset long) transfer {
	t.offset, t.positioned = int64(offset), true
	return t
}

// spansAfter leaves out the bytes that have been moved.
func (t transfer) spansAfter(moved uint32) []span {
	if moved == 0 {
		return t.spans
	}
	rest := make([]span, len(t.spans))
	for i, s := range t.spans {
		step := min(long(moved), s.size)
		rest[i], moved = span{s.address + step, s.size - step}, moved-uint32(step)
	}
	return rest
}

func (tr *transfers) read(a arguments) result   { return tr.readSpans(single(a)) }
func (tr *transfers) write(a arguments) result  { return tr.writeSpans(single(a)) }
func (tr *transfers) pread(a arguments) result  { return tr.readSpans(single(a).at(a[3])) }
func (tr *transfers) pwrite(a arguments) result { return tr.writeSpans(single(a).at(a[3])) }

func (tr *transfers) readv(a arguments) result  { return tr.vectored(a, transfer{}, tr.readSpans) }
func (tr *transfers) writev(a arguments) result { return tr.vectored(a, transfer{}, tr.writeSpans) }
func (tr *transfers) preadv(a arguments) result {
	return tr.vectored(a, transfer{}.at(a[3]), tr.readSpans)
}

func (tr *transfers) pwritev(a arguments) result {
	return tr.vectored(a, transfer{}.at(a[3]), tr.writeSpans)
}

func (tr *transfers) vectored(a arguments, t transfer, move func(transfer) result) result {
	const maxSpans = 1024
	if a[2] > maxSpans {
		return einval
	}
	fields, failed := tr.user.getLongs(a[1], 2*int(a[2]))
	if failed != 0 {
		return failed
	}
	for t.descriptor = a.int(0); len(fields) > 0; fields = fields[2:] {
		if tr.user.signed(fields[1]) < 0 {
			return einval
		}
		t.spans = append(t.spans, span{fields[0], fields[1]})
	}
	return move(t)
}

// begin checks a transfer, and returns its file, at the right offset, and its size.
func (tr *transfers) begin(t transfer, access memory.Perm) (file openFile, total uint32, failed result) {
	file, failed = tr.descriptors.file(t.descriptor)
	switch {
	case failed != 0, access == memory.Write && !file.readable(), access == memory.Read && !file.writable():
		return file, 0, ebadf
	case t.positioned && t.offset < 0:
		return file, 0, einval
	case t.positioned && !tr.descriptors.seekable(file):
		return file, 0, espipe
	case t.positioned:
		file.offset = t.offset
	}
	for _, s := range t.spans {
		if tr.user.check(s.address, s.size, access) != 0 {
			return file, 0, efault
		}
		if long(total)+s.size > math.MaxInt32 {
			return file, 0, einval
		}
		total += uint32(s.size)
	}
	if file.kind == fileRegular {
		tr.spaces.storeSharedOf(file.node)
	}
	return file, total, 0
}

func (tr *transfers) readSpans(t transfer) result {
	file, total, failed := tr.begin(t, memory.Write)
	if failed != 0 {
		return failed
	}
	before, done := file, result(0)
reading:
	for _, s := range t.spansAfter(tr.tasks.thread.call.progress) {
		for s.size > 0 {
			piece := tr.user.buffer[:min(s.size, transferSize)]
			count := tr.readFile(&file, piece, t.peek)
			if count < 0 {
				failed = count
				break reading
			}
			tr.user.put(s.address, piece[:count])
			if done += count; int(count) < len(piece) || t.peek {
				break reading
			}
			s = span{s.address + long(count), s.size - long(count)}
		}
	}
	if file != before && !t.positioned {
		tr.descriptors.save(file)
	}
	switch {
	case file.kind == fileSocket:
		return tr.goOnReceiving(file, t, total, uint32(done))
	case done > 0 || failed == 0:
		return done
	case failed == eagain:
		return tr.awaitFile(file, t, 0)
	}
	return failed
}

// awaitFile blocks a transfer that can go no further, if it may wait. A timeout of 0 is none.
func (tr *transfers) awaitFile(file openFile, t transfer, timeout uint64) result {
	c := &tr.tasks.thread.call
	switch {
	case t.noWait || file.flags&openNonBlocking != 0 || tr.tasks.timedOut():
		return eagain
	case timeout == 0:
		return tr.tasks.wait(waitFile, interrupted)
	case c.deadline == 0:
		c.deadline = tr.clock.now().plus(timeout)
	}
	return tr.tasks.wait(waitFile, eintr) // with a time-out, Linux never starts over
}

// readFile reads what can be had without waiting, or gives EAGAIN.
func (tr *transfers) readFile(file *openFile, into []byte, peek bool) result {
	count := len(into)
	switch file.kind {
	case fileRegular, fileDirectory:
		var errno files.Errno
		if count, errno = tr.fs.ReadAt(file.node, into, file.offset); errno != 0 {
			return failure(errno)
		}
		file.offset += int64(count)
	case fileInput:
		input := tr.descriptors.config.Input()
		count = copy(into, input[min(file.offset, int64(len(input))):])
		file.offset += int64(count)
	case filePipe, fileSocket:
		return tr.pipes.read(file.source, into, peek)
	case fileEvent:
		return tr.readEvent(file, into)
	case fileEpoll:
		return einval
	case fileZero, fileFull:
		clear(into)
	case fileRandom:
		tr.random.fill(into)
	default:
		count = 0
	}
	tr.meter.spend(uint64(count))
	return result(count)
}

// writeSpans writes everything, waiting as often as it must. The call's progress counts the bytes.
func (tr *transfers) writeSpans(t transfer) result {
	file, total, failed := tr.begin(t, memory.Read)
	if failed != 0 {
		return failed
	}
	before, c := file, &tr.tasks.thread.call
	if p, _ := tr.pipes.table.Get(file.sink); total <= atomicWrite && p.readers > 0 && p.room() < int(total) {
		failed = eagain
	}
	for _, s := range t.spansAfter(c.progress) {
		for s.size > 0 && failed == 0 {
			piece := tr.user.buffer[:min(s.size, transferSize)]
			tr.user.get(s.address, piece)
			if count := tr.writeFile(&file, piece, s.address); count < 0 {
				failed = count
			} else {
				c.progress += uint32(count)
				s = span{s.address + long(count), s.size - long(count)}
			}
		}
	}
	if file != before && !t.positioned {
		tr.descriptors.save(file)
	}
	if file.kind == fileRegular {
		tr.spaces.loadSharedOf(file.node)
	}
	if failed = tr.refusedWrite(file, t, failed); failed == blocked || c.progress == 0 {
		return failed
	}
	return result(c.progress)
}

// refusedWrite does what follows from a write's error: waiting for room, or SIGPIPE.
func (tr *transfers) refusedWrite(file openFile, t transfer, failed result) result {
	switch {
	case failed == eagain:
		return tr.awaitFile(file, t, file.options.sendTimeout)
	case failed == epipe && !t.noSignal:
		tr.signals.post(tr.tasks.process, tr.tasks.thread, tr.signals.senderInfo(sigpipe, sentByUser))
	}
	return failed
}

// writeFile writes at least one byte without waiting, or fails. address is where the guest has the data.
func (tr *transfers) writeFile(file *openFile, data []byte, address ir.Address) result {
	switch file.kind {
	case fileRegular:
		if file.flags&openAppend != 0 {
			file.offset = tr.descriptors.sizeOf(*file)
		}
		if failed := tr.output.writeNode(file.node, data, file.offset, address); failed != 0 {
			return failed
		}
		file.offset += int64(len(data))
	case fileOutput:
		tr.output.emit(machine.Output{Stream: file.stream, Data: data, Address: address})
	case filePipe, fileSocket:
		return tr.pipes.write(file.sink, data)
	case fileEvent:
		return tr.writeEvent(file, data)
	case fileEpoll:
		return einval
	case fileFull:
		return enospc
	}
	return result(len(data))
}

// sendfile moves one buffer's worth; callers must be ready for that.
func (tr *transfers) sendfile(a arguments) result {
	out, outFailed := tr.descriptors.file(a.int(0))
	in, inFailed := tr.descriptors.file(a.int(1))
	offsetAt := a[2]
	switch {
	case outFailed != 0 || inFailed != 0 || !out.writable() || !in.readable():
		return ebadf
	case in.kind != fileRegular || out.flags&openAppend != 0 || out.kind == fileEvent || in.id == out.id || tr.spaces.live.shares:
		return einval
	case offsetAt != 0:
		words, failed := tr.user.getWords(offsetAt, 2)
		if in.offset = int64(join64(words[0], words[1])); failed != 0 {
			return failed
		}
	}
	start := in.offset
	count := tr.readFile(&in, tr.user.buffer[:min(a[3], transferSize)], false)
	if count <= 0 {
		return count
	}
	if count = tr.writeFile(&out, tr.user.buffer[:count], 0); count < 0 {
		return tr.refusedWrite(out, transfer{}, count)
	}
	tr.descriptors.save(out)
	if in.offset = start + int64(count); offsetAt == 0 {
		tr.descriptors.save(in)
	}
	return orValue(tr.user.putOptional(offsetAt, quad(uint64(in.offset))...), int64(count))
}

func (tr *transfers) seek(number uint32, offset int64, whence uint32) result {
	const fromStart, fromHere, fromEnd, toData, toHole = 0, 1, 2, 3, 4
	file, failed := tr.descriptors.file(number)
	switch {
	case failed != 0 || file.kind == filePath:
		return ebadf
	case whence > toHole:
		return einval
	case !tr.descriptors.seekable(file):
		return espipe
	case file.kind >= fileNull:
		return 0
	}
	switch size := tr.descriptors.sizeOf(file); {
	case whence == fromStart:
	case whence == fromHere:
		offset += file.offset
	case whence == fromEnd:
		offset += size
	case offset < 0 || offset >= size:
		return enxio
	case whence != toData:
		offset = size
	}
	if offset < 0 {
		return einval
	}
	if file.offset = offset; offset == 0 {
		file.listing = nil
	}
	tr.descriptors.save(file)
	return result(offset)
}

func (tr *transfers) lseek(a arguments) result { return tr.seek(a.int(0), int64(a[1]), a.int(2)) }

// goOnReceiving ends a read of a socket that has just got count bytes, or waits for the least that it
// wants. The call's progress counts the bytes.
func (tr *transfers) goOnReceiving(file openFile, t transfer, total, count uint32) result {
	c := &tr.tasks.thread.call
	received, least := c.progress+count, min(total, file.options.lowWater)
	if t.waitAll {
		least = total
	}
	if p, _ := tr.pipes.table.Get(file.source); received >= least || p.writers == 0 || t.peek && received > 0 {
		return result(received)
	}
	c.progress = received
	outcome := tr.awaitFile(file, t, file.options.receiveTimeout)
	if outcome == blocked || received == 0 {
		return outcome
	}
	return result(received)
}

const maxEventCount = math.MaxUint64 - 1

func (tr *transfers) readEvent(file *openFile, into []byte) result {
	taken := file.counter
	switch {
	case len(into) < 8:
		return einval
	case taken == 0:
		return eagain
	case file.semaphore:
		taken = 1
	}
	file.counter -= taken
	binary.LittleEndian.PutUint64(into, taken)
	tr.watches.fileChanged()
	return 8
}

func (tr *transfers) writeEvent(file *openFile, data []byte) result {
	if len(data) < 8 || binary.LittleEndian.Uint64(data) > maxEventCount {
		return einval
	}
	added := binary.LittleEndian.Uint64(data)
	if added > maxEventCount-file.counter {
		return eagain
	}
	file.counter += added
	tr.watches.fileChanged()
	return 8
}

// output hands the sink what the guest writes.
type output struct {
	sink        machine.Sink
	interrupted bool // the sink wants Run to return
	fs          *files.FS
}

func (o *output) emit(output machine.Output) {
	if o.sink != nil && len(output.Data) > 0 && !o.sink(output) {
		o.interrupted = true
	}
}

func (o *output) writeNode(node files.Node, data []byte, offset int64, address ir.Address) result {
	if errno := o.fs.WriteAt(node, data, offset); errno != 0 {
		return failure(errno)
	}
	if name, named := o.fs.OutputName(node); named {
		o.emit(machine.Output{Stream: machine.File, File: name, Offset: offset, Data: data, Address: address})
	}
	return 0
}
