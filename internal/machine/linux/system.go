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
	abi    *armABI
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
	return s.user.put(ir.Address(a[0]), data[:])
}

// sysinfo gives a fixed uptime: qsort asks it for the size of memory, and must not read the clock by that.
func (s *system) sysinfo(a arguments) result {
	const seconds, totalMemory, freeMemory, processes, memoryUnit = 0, 4, 5, 10, 13
	pages := uint32(min(s.meter.limits.Memory/pageSize, math.MaxInt32))
	words := [16]uint32{seconds: uptime / second, totalMemory: pages, freeMemory: pages, processes: uint32(len(s.tasks.processes)), memoryUnit: pageSize}
	return s.user.putWords(ir.Address(a[0]), words[:]...)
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
	case a[2] > 7:
		return einval
	case s.user.check(ir.Address(a[0]), size, memory.Write) != 0:
		return efault
	}
	return orValue(s.user.put(ir.Address(a[0]), s.random.fill(s.user.buffer[:size])), size)
}

const threadNameSize = 16

func threadName(name string) string { return name[:min(len(name), threadNameSize-1)] }

func (s *system) prctl(a arguments) result {
	const setDeathSignal, getDumpable, setDumpable, setName, getName, setTimerSlack, setNoNewPrivileges = 1, 3, 4, 15, 16, 29, 38
	var name [threadNameSize]byte
	switch a[0] {
	case setName:
		for i := range uint32(threadNameSize - 1) {
			if s.user.get(ir.Address(a[1]+i), name[i:i+1]) != 0 {
				return efault
			} else if name[i] == 0 {
				break
			}
		}
		s.tasks.thread.name = string(name[:bytes.IndexByte(name[:], 0)])
	case getName:
		copy(name[:], s.tasks.thread.name)
		return s.user.put(ir.Address(a[1]), name[:])
	case getDumpable:
		return 1
	case setDeathSignal, setDumpable, setTimerSlack, setNoNewPrivileges:
	default:
		return einval
	}
	return 0
}

func (s *system) getcpu(a arguments) result {
	return min(s.user.putOptional(ir.Address(a[0]), 0), s.user.putOptional(ir.Address(a[1]), 0))
}

func (s *system) getAffinity(a arguments) result {
	if a[1] == 0 || a[1]%4 != 0 {
		return einval
	}
	return orValue(s.user.putWords(ir.Address(a[2]), 1), 4)
}

func (s *system) getSchedParam(a arguments) result { return s.user.putWords(ir.Address(a[1]), 0) }

// The policies of the scheduler. The real-time ones need privileges.
const (
	policyFIFO       = 1
	policyRoundRobin = 2
	policyLast       = 6
)

func (s *system) setScheduler(a arguments) result {
	switch {
	case a[1] > policyLast || a[2] == 0:
		return einval
	case a[1] == policyFIFO || a[1] == policyRoundRobin:
		return eperm
	}
	return 0
}

func priorityBound(realTime result) handler {
	return func(a arguments) result {
		switch {
		case a[0] > policyLast:
			return einval
		case a[0] == policyFIFO || a[0] == policyRoundRobin:
			return realTime
		}
		return 0
	}
}

func (s *system) getresid(a arguments) result {
	return min(s.user.putWords(ir.Address(a[0]), guestUser), s.user.putWords(ir.Address(a[1]), guestUser), s.user.putWords(ir.Address(a[2]), guestUser))
}

// keepIDs accepts user and group ids that change nothing.
func keepIDs(ids []uint32) result {
	if slices.ContainsFunc(ids, func(id uint32) bool { return id != guestUser && id != math.MaxUint32 }) {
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
	if a[0] >= limitCount {
		return einval
	}
	limit := s.meter.limitOf(s.tasks.process, a[0])
	return s.user.putWords(ir.Address(a[1]), low(min(limit.soft, math.MaxUint32)), low(min(limit.hard, math.MaxUint32)))
}

func (s *system) setrlimit(a arguments) result {
	words, failed := s.user.getWords(ir.Address(a[1]), 2)
	if failed != 0 {
		return failed
	}
	widen := func(word uint32) uint64 {
		if word == math.MaxUint32 {
			return unlimited
		}
		return uint64(word)
	}
	return s.setLimit(s.tasks.process, a[0], resourceLimit{widen(words[0]), widen(words[1])})
}

func (s *system) prlimit(a arguments) result {
	p := s.tasks.processOrSelf(a[0])
	switch {
	case p == nil:
		return esrch
	case a[1] >= limitCount:
		return einval
	}
	old := s.meter.limitOf(p, a[1])
	if a[2] != 0 {
		words, failed := s.user.getWords(ir.Address(a[2]), 4)
		if failed == 0 {
			failed = s.setLimit(p, a[1], resourceLimit{join64(words[0], words[1]), join64(words[2], words[3])})
		}
		if failed != 0 {
			return failed
		}
	}
	return s.user.putOptional(ir.Address(a[3]), low(old.soft), high(old.soft), low(old.hard), high(old.hard))
}
