package linux

import (
	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
)

// futexes serves the futex call. Its queues are the threads' own records.
type futexes struct {
	user   *userMemory
	tasks  *tasks
	spaces *addressSpaces
}

// The operations of futex.
const (
	futexWait       = 0
	futexWake       = 1
	futexRequeue    = 3
	futexCmpRequeue = 4
	futexWakeOp     = 5
	futexLockPI     = 6
	futexUnlockPI   = 7
	futexTryLockPI  = 8
	futexWaitBitset = 9
	futexWakeBitset = 10
	futexLockPI2    = 13

	futexPrivate  = 128
	futexRealTime = 256

	anyWaiter = 0xffffffff
)

// futexKey names a word: by its address in a space, or by its offset in a shared file.
type futexKey struct {
	space  int32
	file   files.Node
	offset int64
}

func (f *futexes) keyOf(address ir.Address, private bool) futexKey {
	if r := f.spaces.regionAt(address); !private && r != nil && r.shared {
		return futexKey{file: r.file, offset: r.offset + int64(address-r.start)}
	}
	return futexKey{space: f.spaces.live.id, offset: int64(address)}
}

func (f *futexes) futex(a arguments, format timeFormat) result {
	address, operation, private := a[0], a.int(1)&^(futexPrivate|futexRealTime), a.int(1)&futexPrivate != 0
	key, bits := f.keyOf(address, private), uint32(anyWaiter)
	if operation == futexWaitBitset || operation == futexWakeBitset {
		bits = a.int(5)
	}
	if address%4 != 0 || bits == 0 {
		return einval
	}
	clock := uint32(clockMonotonic)
	if a.int(1)&futexRealTime != 0 || operation == futexLockPI {
		clock = clockRealTime
	}
	switch operation {
	case futexWait, futexWaitBitset, futexLockPI, futexLockPI2:
		if failed := f.tasks.setDeadline(a[3], format, clock, operation != futexWait); failed != 0 {
			return failed
		}
	}
	switch operation {
	case futexWait, futexWaitBitset:
		return f.await(address, a.int(2), key, bits)
	case futexWake, futexWakeBitset:
		return result(f.wake(key, max(int32(a[2]), 1), bits))
	case futexRequeue, futexCmpRequeue:
		return f.requeue(a, key, f.keyOf(a[4], private), operation == futexCmpRequeue)
	case futexWakeOp:
		return f.changeAndWake(a, key, f.keyOf(a[4], private))
	case futexLockPI, futexLockPI2, futexTryLockPI:
		return f.lock(address, key, operation != futexTryLockPI)
	case futexUnlockPI:
		return f.unlock(address, key)
	}
	return enosys
}

func (f *futexes) await(address ir.Address, expected uint32, key futexKey, bits uint32) result {
	c := &f.tasks.thread.call
	if c.woken {
		return 0
	}
	switch value, failed := f.user.getWord(address); {
	case failed != 0:
		return failed
	case value != expected:
		return eagain
	case f.tasks.timedOut():
		return etimedout
	case !c.retried:
		c.futex, c.progress = key, bits
	}
	if c.deadline != 0 {
		return f.tasks.wait(waitFutex, eintr)
	}
	return f.tasks.wait(waitFutex, interrupted)
}

// waitsOn reports whether a thread is queued on a futex, even if a signal or its deadline has roused it.
func (t *thread) waitsOn(key futexKey) bool { return t.call.futex == key && !t.call.woken }

// patientWakes is how often a thread is woken before it starts to run ahead of its waker. Mostly the waker goes on
// first, as on a second core. If it always did, it could take a lock back for ever.
const patientWakes = 8

// wake wakes those that have waited longest, which the order of the queue tells.
func (f *futexes) wake(key futexKey, most int32, bits uint32) (count int32) {
	var impatient *thread
	for _, t := range f.tasks.threads {
		if count < most && t.waitsOn(key) && t.call.progress&bits != 0 {
			t.call.woken, t.call.waits = true, notWaiting
			count++
			if t.futexWakes < patientWakes {
				t.futexWakes++
			} else if impatient == nil {
				impatient = t
			}
		}
	}
	if impatient != nil {
		f.tasks.giveWay()
		f.tasks.moveToFront(impatient)
	}
	return count
}

func (f *futexes) requeue(a arguments, from, to futexKey, compare bool) result {
	toWake, toMove := int32(a[2]), int32(a[3])
	switch value, failed := f.user.getWord(a[0]); {
	case toWake < 0 || toMove < 0 || a.int(4)%4 != 0:
		return einval
	case compare && failed != 0:
		return failed
	case compare && value != a.int(5):
		return eagain
	}
	count := f.wake(from, toWake, anyWaiter)
	for _, t := range f.tasks.threads {
		if toMove > 0 && t.waitsOn(from) {
			t.call.futex, toMove, count = to, toMove-1, count+1
		}
	}
	return result(count)
}

func (f *futexes) changeAndWake(a arguments, first, second futexKey) result {
	code := a.int(5)
	change, comparison, operand, bound := code>>28&7, code>>24&15, uint32(int32(code<<8)>>20), int32(code<<20)>>20
	if code>>31 != 0 {
		operand = 1 << (operand & 31)
	}
	word, failed := f.user.getWord(a[4])
	old := int32(word)
	changed := []uint32{operand, word + operand, word | operand, word &^ operand, word ^ operand}
	holds := []bool{old == bound, old != bound, old < bound, old >= bound, old <= bound, old > bound}
	switch {
	case a.int(4)%4 != 0:
		return einval
	case int(change) >= len(changed) || int(comparison) >= len(holds):
		return enosys
	case failed != 0 || f.user.putWords(a[4], changed[change]) != 0:
		return efault
	}
	count := f.wake(first, max(int32(a[2]), 1), anyWaiter)
	if holds[comparison] {
		count += f.wake(second, max(int32(a[3]), 1), anyWaiter)
	}
	return result(count)
}

// The word of a priority-inheriting futex. All threads have one priority, so it is a plain lock.
const (
	futexOwner      = 1<<30 - 1
	futexHasWaiters = 1 << 31
)

func (f *futexes) lock(address ir.Address, key futexKey, waits bool) result {
	t := f.tasks.thread
	word, failed := f.user.getWord(address)
	switch owner := int32(word & futexOwner); {
	case failed != 0:
		return failed
	case owner == 0:
		return f.user.putWords(address, word|uint32(t.id))
	case owner == t.id:
		return edeadlk
	case !waits:
		return eagain
	case f.tasks.threadByID(owner) == nil:
		return esrch
	case f.tasks.timedOut():
		return etimedout
	case f.user.putWords(address, word|futexHasWaiters) != 0:
		return efault
	}
	t.call.futex, t.call.progress, t.call.woken = key, anyWaiter, false
	return f.tasks.wait(waitFutex, startOver)
}

// unlock wakes every waiter: those that lose the race mark the word again.
func (f *futexes) unlock(address ir.Address, key futexKey) result {
	switch word, failed := f.user.getWord(address); {
	case failed != 0:
		return failed
	case int32(word&futexOwner) != f.tasks.thread.id:
		return eperm
	}
	f.wake(key, int32(len(f.tasks.threads)), anyWaiter)
	return f.user.putWords(address, 0)
}
