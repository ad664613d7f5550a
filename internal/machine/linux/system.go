package linux

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// system answers questions about the computer, the user and their limits.
type system struct {
	meter  *meter
	user   *userMemory
	abi    abi
	random *randomSource
	tasks  *tasks
}

const (
	// guestUser is the guest's user and group, which owns every file and has no privileges.
	guestUser = 1000

	hostName      = "goldrun"
	kernelRelease = "6.1.0"
)

func (s *system) uname(a arguments) result {
	const fieldSize = 65
	var data [6 * fieldSize]byte
	for i, field := range []string{"Linux", hostName, kernelRelease, "#1", s.abi.machineName(), "(none)"} {
		copy(data[i*fieldSize:], field)
	}
	return s.user.put(a[0], data[:])
}

// sysinfo gives a fixed uptime: qsort asks it for the size of memory, and must not read the clock by that.
func (s *system) sysinfo(a arguments) result {
	const seconds, totalMemory, freeMemory, processes, memoryUnit = 0, 4, 5, 10, 13
	u, pages := s.user, long(min(s.meter.limits.Memory/pageSize, math.MaxInt32))
	fields := []long{seconds: uptime / second, totalMemory: pages, freeMemory: pages, processes: long(len(s.tasks.processes)), memoryUnit: pageSize}
	words := u.longs(fields...)
	if u.long == ir.I32 {
		words = append(words, quad(0)...) // padding
	}
	return u.putWords(a[0], words...)
}

type randomSource struct {
	state uint64
	meter *meter
}

// fill fills a buffer from SplitMix64, the same way in every run.
func (r *randomSource) fill(into []byte) []byte {
	for piece := range slices.Chunk(into, 8) {
		r.state += 0x9e3779b97f4a7c15
		mixed := (r.state ^ r.state>>30) * 0xbf58476d1ce4e5b9
		mixed = (mixed ^ mixed>>27) * 0x94d049bb133111eb
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], mixed^mixed>>31)
		copy(piece, word[:])
	}
	r.meter.spend(4 * uint64(len(into)))
	return into
}

func (s *system) getrandom(a arguments) result {
	size := min(a[1], transferSize)
	switch {
	case a.int(2) > 7:
		return einval
	case s.user.check(a[0], size, memory.Write) != 0:
		return efault
	}
	return orValue(s.user.put(a[0], s.random.fill(s.user.buffer[:size])), size)
}

const threadNameSize = 16

func threadName(name string) string { return name[:min(len(name), threadNameSize-1)] }

func (s *system) prctl(a arguments) result {
	const setDeathSignal, getDumpable, setDumpable, setName, getName, setTimerSlack, setNoNewPrivileges = 1, 3, 4, 15, 16, 29, 38
	var name [threadNameSize]byte
	switch a.int(0) {
	case setName:
		for i := range long(threadNameSize - 1) {
			if s.user.get(a[1]+i, name[i:i+1]) != 0 {
				return efault
			} else if name[i] == 0 {
				break
			}
		}
		s.tasks.thread.name = string(name[:bytes.IndexByte(name[:], 0)])
	case getName:
		copy(name[:], s.tasks.thread.name)
		return s.user.put(a[1], name[:])
	case getDumpable:
		return 1
	case setDeathSignal, setDumpable, setTimerSlack, setNoNewPrivileges:
	default:
		return einval
	}
	return 0
}

func (s *system) getcpu(a arguments) result {
	return min(s.user.putOptional(a[0], 0), s.user.putOptional(a[1], 0))
}

func (s *system) getAffinity(a arguments) result {
	size := s.user.long.Bytes()
	if a.int(1) == 0 || a[1]%size != 0 {
		return einval
	}
	return orValue(s.user.putWords(a[2], s.user.longs(1)...), size)
}

func (s *system) getSchedParam(a arguments) result { return s.user.putWords(a[1], 0) }

// The policies of the scheduler. The real-time ones need privileges.
const (
	policyFIFO       = 1
	policyRoundRobin = 2
	policyLast       = 6
)

func (s *system) setScheduler(a arguments) result {
	switch {
	case a.int(1) > policyLast || a[2] == 0:
		return einval
	case a.int(1) == policyFIFO || a.int(1) == policyRoundRobin:
		return eperm
	}
	return 0
}

func priorityBound(realTime result) handler {
	return func(a arguments) result {
		switch {
		case a.int(0) > policyLast:
			return einval
		case a.int(0) == policyFIFO || a.int(0) == policyRoundRobin:
			return realTime
		}
		return 0
	}
}

func (s *system) getresid(a arguments) result {
	return min(s.user.putWords(a[0], guestUser), s.user.putWords(a[1], guestUser), s.user.putWords(a[2], guestUser))
}

// keepIDs accepts user and group ids that change nothing.
func keepIDs(ids []long) result {
	if slices.ContainsFunc(ids, func(id long) bool { return int32(id) != guestUser && int32(id) != -1 }) {
		return eperm
	}
	return 0
}

func setIDs(count int) handler {
	return func(a arguments) result { return keepIDs(a[:count]) }
}

func (s *system) setLimit(p *process, resource uint32, limit resourceLimit) result {
	switch {
	case resource >= limitCount || limit.soft > limit.hard:
		return einval
	case limit.hard > s.meter.limitOf(p, resource).hard:
		return eperm
	}
	p.limits.Set(resource, limit)
	return 0
}

func (s *system) getrlimit(a arguments) result {
	if a.int(0) >= limitCount {
		return einval
	}
	limit := s.meter.limitOf(s.tasks.process, a.int(0))
	most := s.user.long.Wrap(unlimited)
	return s.user.putWords(a[1], s.user.longs(long(min(limit.soft, most)), long(min(limit.hard, most)))...)
}

func (s *system) setrlimit(a arguments) result {
	fields, failed := s.user.getLongs(a[1], 2)
	if failed != 0 {
		return failed
	}
	widen := func(limit long) uint64 {
		if s.user.signed(limit) == -1 {
			return unlimited
		}
		return uint64(limit)
	}
	return s.setLimit(s.tasks.process, a.int(0), resourceLimit{widen(fields[0]), widen(fields[1])})
}

func (s *system) prlimit(a arguments) result {
	p := s.tasks.processOrSelf(a.int(0))
	switch {
	case p == nil:
		return esrch
	case a.int(1) >= limitCount:
		return einval
	}
	old := s.meter.limitOf(p, a.int(1))
	if a[2] != 0 {
		words, failed := s.user.getWords(a[2], 4)
		if failed == 0 {
			failed = s.setLimit(p, a.int(1), resourceLimit{join64(words[0], words[1]), join64(words[2], words[3])})
		}
		if failed != 0 {
			return failed
		}
	}
	return s.user.putOptional(a[3], low(old.soft), high(old.soft), low(old.hard), high(old.hard))
}
