package linux

import (
	"math"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
)

// clock tells the time, to the kernel and to the guest.
type clock struct {
	skipped uint64 // nanoseconds in which no thread could run
	reads   uint64 // how often the time has mattered
	timing  machine.Timing
	engine  *engine.Engine
	cpu     isa.CPU
	user    *userMemory
}

// moment is a time in nanoseconds since the start of the run, plus one: the zero moment is none.
// Each instruction takes a nanosecond, and time in which no thread can run is skipped.
type moment uint64

const (
	second         = 1_000_000_000
	ticksPerSecond = 100

	// never is later than any run lasts: about 146 years.
	never moment = 1 << 62
	// uptime is what the monotonic clock reads at the start.
	uptime = 1000 * second
)

// The clocks.
const (
	clockRealTime       = 0
	clockMonotonic      = 1
	clockProcess        = 2
	clockThread         = 3
	clockRealTimeCoarse = 5
	clockRealTimeAlarm  = 8
	clockAtomic         = 11
)

func (t moment) orNever() moment {
	if t == 0 {
		return never
	}
	return t
}

func (t moment) shifted(by uint64) moment {
	if t == 0 || t == never {
		return t
	}
	return t + moment(by)
}

// plus keeps clear of never, so that no count can reach that.
func (t moment) plus(duration uint64) moment {
	if sum := t + moment(min(duration, uint64(never))); sum < never-never/16 {
		return sum
	}
	return never
}

// now is for deadlines, of which only the distance matters. What the guest sees comes from readClock.
func (c *clock) now() moment { return moment(c.timing.Spent(c.engine.Count()) + c.skipped + 1) }

func (c *clock) until(deadline moment) uint64 { return uint64(max(deadline, c.now()) - c.now()) }

// countsCPU reports whether a clock stands still while nothing runs. Negative ones are those of a task.
func countsCPU(clock uint32) bool {
	return clock == clockProcess || clock == clockThread || int32(clock) < 0
}

func validClock(clock uint32) bool { return int32(clock) <= clockAtomic && clock != clockAtomic-1 }

// interrupt notes that the passing of time has stopped the thread where it is.
func (c *clock) interrupt() {
	c.reads++
	c.timing.Interrupt(c.cpu.PC())
}

// give hands the guest a time.
func (c *clock) give(clock uint32, value uint64) uint64 {
	c.reads++
	return c.timing.Give(machine.Source{Clock: long(clock), Stack: c.cpu.StackPointer()}, value)
}

func (c *clock) read(clock uint32) uint64 { return c.give(clock, c.timeOn(clock)) }

// readTimeLeft is until for the guest's eyes.
func (c *clock) readTimeLeft(deadline moment) uint64 {
	const countdown = clockAtomic + 1 // no clock has this number
	if deadline == 0 {
		return 0
	}
	return c.give(countdown, c.until(deadline))
}

func (c *clock) timeOn(clock uint32) uint64 {
	switch elapsed := c.engine.Count() + c.skipped; {
	case countsCPU(clock):
		return c.engine.Count()
	case clock == clockRealTime, clock == clockRealTimeCoarse, clock == clockRealTimeAlarm, clock == clockAtomic:
		return files.Epoch*second + elapsed
	default:
		return uptime + elapsed
	}
}

// timeFormat is a way to store seconds and their fraction.
type timeFormat struct {
	words int    // in each of the two fields
	unit  uint64 // of the fraction, in nanoseconds
}

var timespec64 = timeFormat{2, 1}

func (u *userMemory) timespec() timeFormat { return timeFormat{int(u.long.Slots()), 1} }
func (u *userMemory) timeval() timeFormat  { return timeFormat{int(u.long.Slots()), 1000} }

func (f timeFormat) size() long { return long(8 * f.words) }

func (f timeFormat) encode(nanoseconds uint64) []uint32 {
	seconds, fraction := nanoseconds/second, nanoseconds%second/f.unit
	if f.words == 1 {
		return []uint32{low(seconds), low(fraction)}
	}
	return []uint32{low(seconds), high(seconds), low(fraction), 0}
}

// getTimeFields reads a time without checking it.
func (u *userMemory) getTimeFields(address ir.Address, f timeFormat) (seconds int64, fraction uint64, failed result) {
	words, failed := u.getWords(address, 2*f.words)
	if f.words == 1 {
		return int64(int32(words[0])), uint64(words[1]), failed
	}
	// Where a long is narrower, the fraction's upper half is padding. One that large is wrong in any unit.
	fraction = min(u.long.Wrap(join64(words[2], words[3])), math.MaxUint32)
	return int64(join64(words[0], words[1])), fraction, failed
}

// getTime reads a time in nanoseconds. One that is centuries away is cut short.
func (u *userMemory) getTime(address ir.Address, f timeFormat) (uint64, result) {
	seconds, fraction, failed := u.getTimeFields(address, f)
	if failed == 0 && (seconds < 0 || fraction*f.unit >= second) {
		failed = einval
	}
	return min(uint64(seconds), 2*uint64(never)/second)*second + fraction*f.unit, failed
}

// deadlineFor turns a duration, or a reading of a clock, into a moment.
func (c *clock) deadlineFor(time uint64, clock uint32, absolute bool) moment {
	if absolute {
		time -= min(time, c.read(clock))
	}
	return c.now().plus(time)
}

func (c *clock) gettime(a arguments, format timeFormat) result {
	if !validClock(a.int(0)) {
		return einval
	}
	return c.user.putWords(a[1], format.encode(c.read(a.int(0)))...)
}

func (c *clock) getres(a arguments, format timeFormat) result {
	if !validClock(a.int(0)) {
		return einval
	}
	return c.user.putOptional(a[1], format.encode(1)...)
}

func (c *clock) gettimeofday(a arguments) result {
	return min(c.user.putOptional(a[0], c.user.timeval().encode(c.read(clockRealTime))...), c.user.putOptional(a[1], 0, 0))
}

func (c *clock) times(a arguments) result {
	const tick = second / ticksPerSecond
	return orValue(c.user.putOptional(a[0], c.user.longs(long(c.read(clockProcess)/tick), 0, 0, 0)...), low(c.read(clockMonotonic)/tick))
}

func (c *clock) getrusage(a arguments) result {
	const children, self, thread = -1, 0, 1
	var used uint64
	switch int32(a[0]) {
	case self, thread:
		used = c.read(clockProcess)
	case children:
	default:
		return einval
	}
	return c.user.putWords(a[1], c.user.usage(used)...)
}
