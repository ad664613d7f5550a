package linux

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// signals sends, masks and queues signals. To act on one is for delivery.
type signals struct {
	guest *guest
	cpu   isa.CPU
	meter *meter
	user  *userMemory
	tasks *tasks
}

// The signals that the kernel treats specially.
const (
	sigill    = 4
	sigtrap   = 5
	sigbus    = 7
	sigkill   = 9
	sigsegv   = 11
	sigpipe   = 13
	sigalrm   = 14
	sigchld   = 17
	sigcont   = 18
	sigstop   = 19
	sigtstp   = 20
	sigttin   = 21
	sigttou   = 22
	sigurg    = 23
	sigvtalrm = 26
	sigprof   = 27
	sigwinch  = 28

	firstQueuedSignal = 32
	maxSignal         = 64
	maxQueuedSignals  = 256
)

func signalName(signal int32) string {
	names := strings.Fields("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP " +
		"TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS")
	if int(signal) <= len(names) {
		return "SIG" + names[signal-1]
	}
	return fmt.Sprint("signal ", signal)
}

// signalSet has signal N at bit N-1.
type signalSet uint64

const (
	unblockable  signalSet = 1<<(sigkill-1) | 1<<(sigstop-1)
	stopSignals  signalSet = 1<<(sigstop-1) | 1<<(sigtstp-1) | 1<<(sigttin-1) | 1<<(sigttou-1)
	quietSignals signalSet = 1<<(sigchld-1) | 1<<(sigcont-1) | 1<<(sigurg-1) | 1<<(sigwinch-1)
)

func only(signal int32) signalSet         { return 1 << (signal - 1) }
func (s signalSet) has(signal int32) bool { return s&only(signal) != 0 }
func (s signalSet) first() int32          { return int32(bits.TrailingZeros64(uint64(s))) + 1 }

// signalInfo is the start of a siginfo_t.
type signalInfo struct {
	signal, code int32
	fields       [4]uint32
}

const (
	infoSize             = 128
	infoSignal, infoCode = 0, 2 // by word

	sentByUser   = 0
	sentByKernel = 0x80
	sentByTimer  = -2
	sentToThread = -6
)

func faultInfo(signal, code int32, address ir.Address) signalInfo {
	return signalInfo{signal, code, [4]uint32{low(uint64(address)), high(uint64(address))}}
}

func (sg *signals) senderInfo(signal, code int32) signalInfo {
	return signalInfo{signal, code, [4]uint32{uint32(sg.tasks.process.id), guestUser}}
}

// faultAddress is 0 unless the signal is for an access.
func (i signalInfo) faultAddress() ir.Address {
	if (i.signal == sigsegv || i.signal == sigbus) && i.code > sentByUser {
		return ir.Address(join64(i.fields[0], i.fields[1]))
	}
	return 0
}

// infoFields is the word of a siginfo_t at which its union starts.
func (u *userMemory) infoFields() int { return infoCode + int(u.long.Slots()) }

func (u *userMemory) infoWords(i signalInfo) []uint32 {
	words := make([]uint32, infoSize/4)
	words[infoSignal], words[infoCode] = uint32(i.signal), uint32(i.code)
	copy(words[u.infoFields():], i.fields[:])
	return words
}

// signalQueue is never changed in place.
type signalQueue []signalInfo

func (q signalQueue) set() (set signalSet) {
	for _, info := range q {
		set |= only(info.signal)
	}
	return set
}

func (q signalQueue) without(set signalSet) signalQueue {
	return slices.DeleteFunc(slices.Clone(q), func(info signalInfo) bool { return set.has(info.signal) })
}

// action is a struct sigaction.
type action struct {
	handler, restorer ir.Address
	flags             uint32
	mask              signalSet
}

const (
	defaultHandler = 0
	ignoreHandler  = 1

	actionNoChildStop = 1
	actionNoChildWait = 2
	actionInfo        = 4
	actionRestorer    = 0x04000000
	actionOnStack     = 0x08000000
	actionRestart     = 0x10000000
	actionNoDefer     = 0x40000000
	actionResetHand   = 0x80000000
)

func (p *process) ignores(signal int32) bool {
	a, _ := p.actions.Get(signal)
	return a.handler == ignoreHandler || a.handler == defaultHandler && quietSignals.has(signal)
}

// post sends a signal to a process, or to one of its threads. It gives EAGAIN if the queue is full.
func (sg *signals) post(p *process, t *thread, info signalInfo) result {
	signal := info.signal
	switch {
	case p.ended:
		return 0
	case signal == sigcont:
		if sg.discard(p, stopSignals); p.stopped {
			p.stopped = false
			sg.tellParent(p, continued)
		}
	case stopSignals.has(signal):
		sg.discard(p, only(sigcont))
	}
	queue := &p.pending
	if t != nil {
		queue = &t.pending
	}
	sg.meter.spend(uint64(len(*queue)+len(sg.tasks.threads)) * itemEffort)
	switch {
	case sg.futile(p, t, signal), signal < firstQueuedSignal && queue.set().has(signal):
		return 0
	case signal >= firstQueuedSignal && len(*queue) >= maxQueuedSignals:
		return eagain
	}
	*queue = append(slices.Clip(*queue), info)
	sg.wake(p)
	return 0
}

// futile reports whether a signal would be thrown away. A blocked one is kept: its action may yet change.
func (sg *signals) futile(p *process, t *thread, signal int32) bool {
	return p.ignores(signal) && !slices.ContainsFunc(sg.tasks.threads, func(other *thread) bool {
		return (other == t || t == nil && other.process == p.id) && other.blocked.has(signal)
	})
}

func (sg *signals) discard(p *process, set signalSet) {
	p.pending = p.pending.without(set)
	for _, t := range sg.tasks.threadsOf(p) {
		t.pending = t.pending.without(set)
	}
}

// wake rouses each waiting thread of a process that has a pending signal to look at.
func (sg *signals) wake(p *process) {
	shared := p.pending.set()
	for _, t := range sg.tasks.threads {
		if pending := shared | t.pending.set(); t.process == p.id && (pending&^t.blocked != 0 || pending != 0 && t.call.waits == waitSignal) {
			t.call.waits = notWaiting
		}
	}
}

// take removes the oldest pending instance of a signal.
func (sg *signals) take(signal int32) signalInfo {
	queue := &sg.tasks.thread.pending
	if !queue.set().has(signal) {
		queue = &sg.tasks.process.pending
	}
	i := slices.IndexFunc(*queue, func(info signalInfo) bool { return info.signal == signal })
	info := (*queue)[i]
	*queue = slices.Concat((*queue)[:i], (*queue)[i+1:])
	if info.code == sentByTimer {
		info.fields[1] = sg.collectOverruns(int32(info.fields[0]))
	}
	return info
}

func (sg *signals) setMask(mask signalSet) {
	sg.tasks.thread.blocked = mask &^ unblockable
	if len(sg.tasks.process.pending) > 0 {
		sg.wake(sg.tasks.process)
	}
}

// tellParent reports that a process has ended, stopped or gone on.
func (sg *signals) tellParent(p *process, status waitStatus) {
	p.news, p.hasNews = status, true
	parent, unwanted := sg.tasks.processByID(p.parent), true
	if parent != nil {
		onChild, _ := parent.actions.Get(sigchld)
		unwanted = onChild.handler == ignoreHandler || onChild.flags&actionNoChildWait != 0
		info := status.info(p.id)
		if p.ended {
			info.signal = p.exitSignal
		}
		if info.signal != 0 && (p.ended || onChild.flags&actionNoChildStop == 0) {
			sg.post(parent, nil, info)
		}
	}
	if p.ended && unwanted {
		sg.tasks.processes = without(sg.tasks.processes, p)
	}
	sg.tasks.wake(waitChild)
}

func (sg *signals) collectOverruns(id int32) uint32 {
	t, found := sg.tasks.process.timer(id)
	if found {
		t.reported, t.overruns = t.overruns, 0
		sg.tasks.process.setTimer(t)
	}
	return t.reported
}
