package linux

import "slices"

// watches has what all epoll instances watch, and hears of each change to a file.
type watches struct {
	interests []interest
	meter     *meter
	tasks     *tasks
}

const (
	epollOneShot = 1 << 30
	epollEdge    = 1 << 31

	maxInterests = 4096 // in all processes
)

// interest is one file that an epoll instance watches.
type interest struct {
	instance, file int32 // open files
	descriptor     uint32
	events         uint32
	data           [2]uint32
	// quiet: it has been reported, once and for all or until the next edge.
	quiet bool
}

func (pl *poller) epollCreate(a arguments) result {
	if int32(a[0]) <= 0 {
		return einval
	}
	return pl.epollCreate1(arguments{})
}

func (pl *poller) epollCreate1(a arguments) result {
	if a.int(0)&^openCloseOnExec != 0 {
		return einval
	}
	return pl.descriptors.installAnywhere(openFile{kind: fileEpoll, flags: openReadWrite}, a.int(0) != 0)
}

func (pl *poller) epollControl(a arguments) result {
	const add, remove, modify = 1, 2, 3
	instance, instanceFailed := pl.descriptors.file(a.int(0))
	file, fileFailed := pl.descriptors.file(a.int(2))
	event, failed := make([]uint32, 4), result(0)
	if a.int(1) != remove {
		event, failed = pl.user.getWords(a[3], 4)
	}
	i := slices.IndexFunc(pl.watches.interests, func(in interest) bool {
		return in.instance == instance.id && in.file == file.id && in.descriptor == a.int(2)
	})
	switch {
	case failed != 0:
		return failed
	case instanceFailed != 0 || fileFailed != 0:
		return ebadf
	case pl.descriptors.seekable(file):
		return eperm
	case instance.kind != fileEpoll || file.id == instance.id || a.int(1) < add || a.int(1) > modify:
		return einval
	case file.kind == fileEpoll:
		return pl.ending.unsupported("%s nests epoll instances, which goldrun cannot do; leave out the test that needs it", pl.ending.describeCaller())
	case a.int(1) == add && i >= 0:
		return eexist
	case a.int(1) != add && i < 0:
		return enoent
	case a.int(1) == add && len(pl.watches.interests) >= maxInterests:
		return enospc
	}
	interests := slices.Clone(pl.watches.interests)
	if i >= 0 {
		interests = slices.Delete(interests, i, i+1)
	}
	if a.int(1) != remove {
		interests = append(interests, interest{instance: instance.id, file: file.id, descriptor: a.int(2), events: event[0], data: [2]uint32(event[2:])})
	}
	pl.watches.interests = interests
	pl.meter.spend(uint64(len(interests)) * itemEffort)
	pl.tasks.wake(waitFile)
	return 0
}

// fileChanged rouses those who wait for a file. Any change counts as an edge for all: epoll may
// report too much.
func (w *watches) fileChanged() {
	w.tasks.wake(waitFile)
	if len(w.interests) == 0 {
		return
	}
	w.meter.spend(uint64(len(w.interests)) * itemEffort)
	w.interests = slices.Clone(w.interests)
	for i := range w.interests {
		w.interests[i].quiet = w.interests[i].quiet && w.interests[i].events&epollOneShot != 0
	}
}

func (w *watches) forget(closed int32) {
	w.meter.spend(uint64(len(w.interests)) * itemEffort)
	w.interests = slices.DeleteFunc(slices.Clone(w.interests), func(in interest) bool { return in.instance == closed || in.file == closed })
}

// pendingEvents returns what an instance has to report for an interest.
func (pl *poller) pendingEvents(instance int32, in interest) uint32 {
	if pl.meter.spend(itemEffort); in.instance != instance || in.quiet {
		return 0
	}
	file, _ := pl.descriptors.open.Get(in.file)
	return pl.readiness(file) & (in.events | pollError | pollHangUp)
}

func (pl *poller) epollWait(a arguments) result {
	instance, failed := pl.descriptors.file(a.int(0))
	switch {
	case int32(a[2]) <= 0 || failed == 0 && instance.kind != fileEpoll:
		return einval
	case failed == 0 && a[4] != 0:
		failed = pl.signals.maskDuringCall(a[4], a[5])
	}
	if failed != 0 {
		return failed
	}
	pl.tasks.timeOutIn(a.int(3))
	var words []uint32
	var passed, reported []interest
	for _, in := range pl.watches.interests {
		if events := pl.pendingEvents(instance.id, in); events != 0 && len(reported) < int(a.int(2)) {
			in.quiet = in.events&(epollEdge|epollOneShot) != 0
			words, reported = append(words, events, 0, in.data[0], in.data[1]), append(reported, in)
		} else {
			passed = append(passed, in)
		}
	}
	if len(reported) == 0 && !pl.tasks.timedOut() {
		return pl.tasks.wait(waitFile, eintr)
	}
	pl.watches.interests = append(passed, reported...) // so that each gets its turn
	return orValue(pl.user.putWords(a[1], words...), len(reported))
}
