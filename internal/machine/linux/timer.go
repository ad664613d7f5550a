package linux

import (
	"math"
	"slices"

	"goldrun/internal/ir"
)

// timers acts on deadlines, and serves the calls that sleep or set a timer.
type timers struct {
	meter   *meter
	user    *userMemory
	clock   *clock
	tasks   *tasks
	signals *signals
}

const maxTimers = 64

// timer is a POSIX timer or, with a negative id, an interval timer.
type timer struct {
	id       int32
	clock    uint32
	deadline moment
	interval uint64
	signal   int32 // 0 for none
	thread   int32 // 0 for the whole process
	value    uint64
	// overruns counts the expiries since the pending signal's; reported is that of the last one taken.
	overruns, reported uint32
}

// nextAlarm returns the first deadline of a call or a timer. While all threads wait, it leaves out the
// timers that would wake none.
func (tm *timers) nextAlarm(idle bool) moment {
	next := never
	for _, t := range tm.tasks.threads {
		if t.call.waits != notWaiting {
			next = min(next, t.call.deadline.orNever())
		}
	}
	for _, p := range tm.tasks.processes {
		for _, t := range p.timers {
			if t.deadline != 0 && (!idle || !countsCPU(t.clock) && tm.wouldSignal(p, t)) {
				next = min(next, t.deadline)
			}
		}
	}
	return next
}

func (tm *timers) wouldSignal(p *process, t timer) bool {
	receiver, queue := tm.tasks.threadByID(t.thread), p.pending
	if receiver != nil {
		queue = receiver.pending
	}
	tm.meter.spend(uint64(len(queue)+len(tm.tasks.threads)) * itemEffort)
	return t.signal != 0 && (t.thread == 0 || receiver != nil) && !tm.signals.futile(p, receiver, t.signal) &&
		!slices.ContainsFunc(queue, func(info signalInfo) bool {
			return info.signal == t.signal && (t.signal < firstQueuedSignal || info.code == sentByTimer && int32(info.fields[0]) == t.id)
		}) && (t.signal < firstQueuedSignal || len(queue) < maxQueuedSignals)
}

// skip lets time pass in which nothing runs.
func (tm *timers) skip(duration uint64) {
	tm.clock.skipped += duration
	for _, p := range tm.tasks.processes {
		for _, t := range p.timers {
			if countsCPU(t.clock) && t.deadline != 0 {
				t.deadline = t.deadline.plus(duration)
				p.setTimer(t)
			}
		}
	}
}

// ringAlarms acts on the deadlines that have come. A thread that they wake runs at once.
func (tm *timers) ringAlarms() {
	now := tm.clock.now()
	if tm.nextAlarm(false) > now {
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(tm.tasks.threads), tm.tasks.runnable)
	if len(waiting) < len(tm.tasks.threads) {
		tm.clock.interrupt()
	}
	for _, t := range waiting {
		if t.call.deadline.orNever() <= now {
			t.call.waits = notWaiting
		}
	}
	for _, p := range tm.tasks.processes {
		for _, t := range p.timers {
			if t.deadline.orNever() <= now {
				tm.expire(p, t)
			}
		}
	}
	if woken := find(waiting, tm.tasks.runnable); woken != nil {
		tm.tasks.moveToFront(woken)
	}
}

func (tm *timers) expire(p *process, t timer) {
	tm.clock.reads++
	tm.meter.spend(16 * callEffort)
	expiries := uint64(1)
	if t.interval == 0 {
		t.deadline = 0
	} else {
		expiries += uint64(tm.clock.now()-t.deadline) / t.interval
		t.deadline = t.deadline.plus(expiries * t.interval)
	}
	if tm.wouldSignal(p, t) {
		info := signalInfo{t.signal, sentByTimer, [4]uint32{uint32(t.id), 0, low(t.value), high(t.value)}}
		if t.id < 0 {
			info = signalInfo{signal: t.signal, code: sentByKernel}
		}
		tm.signals.post(p, tm.tasks.threadByID(t.thread), info)
		t.overruns, expiries = 0, expiries-1
	}
	t.overruns = uint32(min(uint64(t.overruns)+expiries, math.MaxInt32))
	p.setTimer(t)
}

func (p *process) timer(id int32) (timer, bool) {
	if i := slices.IndexFunc(p.timers, func(t timer) bool { return t.id == id }); i >= 0 {
		return p.timers[i], true
	}
	return timer{}, false
}

func (p *process) setTimer(t timer) {
	p.timers = slices.Clone(p.timers)
	if i := slices.IndexFunc(p.timers, func(other timer) bool { return other.id == t.id }); i >= 0 {
		p.timers[i] = t
	} else {
		p.timers = append(p.timers, t)
	}
}

// setting returns a timer as a struct itimerspec or itimerval.
func (tm *timers) setting(t timer, format timeFormat) []uint32 {
	left := tm.clock.readTimeLeft(t.deadline)
	if t.deadline != 0 {
		left = max(left, format.unit)
	}
	return append(format.encode(t.interval), format.encode(left)...)
}

// set sets a timer from the structure at one address, and stores its old setting at another.
func (tm *timers) set(t timer, settingAt, oldAt ir.Address, format timeFormat, absolute bool) result {
	// As on a real CPU, a handler must be able to return before its timer fires again.
	const shortestInterval = 10_000
	interval, intervalFailed := tm.user.getTime(settingAt, format)
	first, failed := tm.user.getTime(settingAt+format.size(), format)
	if failed = min(failed, intervalFailed); failed != 0 {
		return failed
	}
	old := tm.setting(t, format)
	if t.deadline, t.interval, t.overruns = 0, 0, 0; first != 0 {
		t.deadline = tm.clock.deadlineFor(first, t.clock, absolute)
		if interval != 0 {
			t.interval = min(max(interval, shortestInterval), uint64(never))
		}
		tm.clock.reads++
	}
	tm.tasks.process.setTimer(t)
	return tm.user.putOptional(oldAt, old...)
}

func (tm *timers) intervalTimer(which uint32) (timer, bool) {
	kinds := [...]timer{
		{id: -1, clock: clockMonotonic, signal: sigalrm},
		{id: -2, clock: clockProcess, signal: sigvtalrm},
		{id: -3, clock: clockProcess, signal: sigprof},
	}
	if which >= uint32(len(kinds)) {
		return timer{}, false
	}
	if t, found := tm.tasks.process.timer(kinds[which].id); found {
		return t, true
	}
	return kinds[which], true
}

func (tm *timers) setitimer(a arguments) result {
	if t, ok := tm.intervalTimer(a.int(0)); ok {
		return tm.set(t, a[1], a[2], tm.user.timeval(), false)
	}
	return einval
}

func (tm *timers) getitimer(a arguments) result {
	if t, ok := tm.intervalTimer(a.int(0)); ok {
		return tm.user.putWords(a[1], tm.setting(t, tm.user.timeval())...)
	}
	return einval
}

func (tm *timers) create(a arguments) result {
	const bySignal, silently, byThreadSignal = 0, 1, 4
	p, t := tm.tasks.process, timer{clock: a.int(0), signal: sigalrm}
	for _, taken := p.timer(t.id); taken; _, taken = p.timer(t.id) {
		t.id++
	}
	if t.value = uint64(t.id); a[1] != 0 {
		const signal, manner, thread = 0, 1, 2 // in struct sigevent, after its value
		value, valueFailed := tm.user.getLongs(a[1], 1)
		event, failed := tm.user.getWords(a[1]+tm.user.long.Bytes(), thread+1)
		t.value, t.signal, failed = uint64(value[0]), int32(event[signal]), min(failed, valueFailed)
		switch notify, receiver := event[manner], tm.tasks.threadByID(int32(event[thread])); {
		case failed != 0:
			return failed
		case notify == silently:
			t.signal = 0
		case t.signal < 1 || t.signal > maxSignal:
			return einval
		case notify == byThreadSignal && receiver != nil && receiver.process == p.id:
			t.thread = receiver.id
		case notify != bySignal:
			return einval
		}
	}
	switch {
	case !validClock(t.clock):
		return einval
	case t.id >= maxTimers:
		return eagain
	case tm.user.putWords(a[2], uint32(t.id)) != 0:
		return efault
	}
	p.setTimer(t)
	return 0
}

func (tm *timers) posixTimer(id uint32) (timer, bool) {
	t, found := tm.tasks.process.timer(int32(id))
	return t, found && t.id >= 0
}

func (tm *timers) settime(a arguments, format timeFormat) result {
	if t, found := tm.posixTimer(a.int(0)); found && a[2] != 0 {
		return tm.set(t, a[2], a[3], format, a.int(1)&timeIsAbsolute != 0)
	}
	return einval
}

func (tm *timers) gettime(a arguments, format timeFormat) result {
	if t, found := tm.posixTimer(a.int(0)); found {
		return tm.user.putWords(a[1], tm.setting(t, format)...)
	}
	return einval
}

func (tm *timers) getoverrun(a arguments) result {
	if t, found := tm.posixTimer(a.int(0)); found {
		return result(t.reported)
	}
	return einval
}

func (tm *timers) delete(a arguments) result {
	t, found := tm.posixTimer(a.int(0))
	if !found {
		return einval
	}
	tm.tasks.process.timers = slices.DeleteFunc(slices.Clone(tm.tasks.process.timers), func(other timer) bool { return other.id == t.id })
	return 0
}

func (tm *timers) nanosleep(a arguments) result {
	return tm.clockNanosleep(arguments{clockMonotonic, 0, a[0], a[1]}, tm.user.timespec())
}

const timeIsAbsolute = 1

func (tm *timers) clockNanosleep(a arguments, format timeFormat) result {
	absolute := a.int(1)&timeIsAbsolute != 0
	switch {
	case !validClock(a.int(0)) || a.int(0) == clockThread:
		return einval
	case a[2] == 0:
		return efault
	}
	if failed := tm.tasks.setDeadline(a[2], format, a.int(0), absolute); failed != 0 || tm.tasks.timedOut() {
		return failed
	}
	outcome := tm.tasks.wait(waitSignal, eintr)
	if outcome == eintr && !absolute && tm.user.putOptional(a[3], format.encode(tm.clock.readTimeLeft(tm.tasks.thread.call.deadline))...) != 0 {
		return efault
	}
	return outcome
}
