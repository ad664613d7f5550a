package linux

import (
	"slices"

	"goldrun/internal/ir"
)

// poller serves poll, select and epoll.
type poller struct {
	meter       *meter
	user        *userMemory
	clock       *clock
	tasks       *tasks
	ending      *ending
	signals     *signals
	watches     *watches
	pipes       *pipes
	descriptors *descriptors
}

// The events of poll.
const (
	pollIn       = 0x1 | 0x40 // with POLLRDNORM
	pollPriority = 0x2
	pollOut      = 0x4 | 0x100 // with POLLWRNORM
	pollError    = 0x8
	pollHangUp   = 0x10
	pollInvalid  = 0x20
	pollPeerDone = 0x2000
)

// readiness returns the events that hold for a file.
func (pl *poller) readiness(file openFile) (events uint32) {
	pl.meter.spend(4 * itemEffort)
	when := func(condition bool, event uint32) {
		if condition {
			events |= event
		}
	}
	source, reads := pl.pipes.table.Get(file.source)
	sink, writes := pl.pipes.table.Get(file.sink)
	switch file.kind {
	case filePath:
		return pollInvalid
	case fileOutput:
		return pollOut
	case fileInput:
		return pollIn
	case fileEvent:
		when(file.counter > 0, pollIn)
		when(file.counter < maxEventCount, pollOut)
	case fileEpoll:
		when(slices.ContainsFunc(pl.watches.interests, func(in interest) bool { return pl.pendingEvents(file.id, in) != 0 }), pollIn)
	case filePipe:
		when(source.length() > 0, pollIn)
		when(reads && source.writers == 0 && source.hadWriter, pollHangUp)
		when(writes && sink.room() >= atomicWrite, pollOut)
		when(writes && sink.readers == 0, pollError)
	case fileSocket:
		when(source.length() > 0, pollIn)
		when(source.writers == 0, pollIn|pollPeerDone)
		when(sink.room() >= atomicWrite || sink.readers == 0, pollOut)
		when(source.writers == 0 && sink.readers == 0, pollHangUp)
	default:
		return pollIn | pollOut
	}
	return events
}

func (pl *poller) poll(a arguments) result {
	pl.tasks.timeOutIn(a.int(2))
	return pl.pollList(a[0], a.int(1))
}

func (pl *poller) ppoll(a arguments, format timeFormat) result {
	return pl.waitWith(a[2], format, a[3], a[4], func() result { return pl.pollList(a[0], a.int(1)) })
}

// waitWith runs a call under a time-out and a signal mask, both optional, and stores the time left.
func (pl *poller) waitWith(timeoutAt ir.Address, format timeFormat, maskAt, maskSize ir.Address, try func() result) result {
	failed := pl.tasks.setDeadline(timeoutAt, format, clockMonotonic, false)
	if failed == 0 && maskAt != 0 {
		failed = pl.signals.maskDuringCall(maskAt, maskSize)
	}
	if failed != 0 {
		return failed
	}
	outcome := try()
	if outcome != blocked {
		pl.user.putOptional(timeoutAt, format.encode(pl.clock.readTimeLeft(pl.tasks.thread.call.deadline))...)
	}
	return outcome
}

func (pl *poller) pollList(address ir.Address, count uint32) result {
	if count > uint32(pl.descriptors.limit()) {
		return einval
	}
	words, failed := pl.user.getWords(address, 2*int(count))
	if failed != 0 {
		return failed
	}
	ready := 0
	for entry := words; len(entry) > 0; entry = entry[2:] {
		wanted, events := entry[1]&0xffff, uint32(0)
		if file, failed := pl.descriptors.file(entry[0]); failed == 0 {
			events = pl.readiness(file) & (wanted | pollError | pollHangUp | pollInvalid)
		} else if int32(entry[0]) >= 0 {
			events = pollInvalid
		}
		if entry[1] = wanted | events<<16; events != 0 {
			ready++
		}
	}
	if pl.meter.spend(uint64(count) * itemEffort); ready == 0 && !pl.tasks.timedOut() {
		return pl.tasks.wait(waitFile, eintr)
	}
	return orValue(pl.user.putWords(address, words...), ready)
}

func (pl *poller) pselect(a arguments, format timeFormat) result {
	mask, failed := []long{0, 0}, result(0)
	if a[5] != 0 {
		mask, failed = pl.user.getLongs(a[5], 2)
	}
	switch {
	case int32(a[0]) < 0:
		return einval
	case failed != 0:
		return failed
	}
	count := min(int(a.int(0)), pl.meter.limits.OpenFiles)
	return pl.waitWith(a[4], format, mask[0], mask[1], func() result { return pl.selectSets(count, [3]ir.Address(a[1:])) })
}

func (pl *poller) selectSets(count int, addresses [3]ir.Address) result {
	wanted := [3]uint32{pollIn | pollHangUp | pollError, pollOut | pollError, pollPriority}
	bits := int(pl.user.long.Bits()) // a set is made of longs
	var sets [3][]uint32
	ready := 0
	for i, address := range addresses {
		if address == 0 {
			continue
		}
		asked, failed := pl.user.getWords(address, (count+bits-1)/bits*bits/32)
		if failed != 0 {
			return failed
		}
		sets[i] = make([]uint32, len(asked))
		pl.meter.spend(4 * uint64(count))
		for number := range uint32(count) {
			if asked[number/32]>>(number%32)&1 == 0 {
				continue
			}
			file, failed := pl.descriptors.file(number)
			if failed != 0 {
				return failed
			}
			if pl.readiness(file)&wanted[i] != 0 {
				sets[i][number/32] |= 1 << (number % 32)
				ready++
			}
		}
	}
	if ready == 0 && !pl.tasks.timedOut() {
		return pl.tasks.wait(waitFile, eintr)
	}
	for i, address := range addresses {
		if pl.user.putOptional(address, sets[i]...) != 0 {
			return efault
		}
	}
	return result(ready)
}
