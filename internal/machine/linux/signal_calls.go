package linux

import "goldrun/internal/ir"

const setSize = 8

func (s signalSet) words() []uint32 { return quad(uint64(s)) }

func (sg *signals) sigaction(a arguments) result {
	signal := int32(a[0])
	if a[3] != setSize || signal < 1 || signal > maxSignal || a[1] != 0 && unblockable.has(signal) {
		return einval
	}
	old := sg.tasks.actionOf(signal)
	if a[1] != 0 {
		fields, failed := sg.user.getLongs(a[1], 3)
		mask, maskFailed := sg.user.getSet(a[1]+3*sg.user.long.Bytes(), setSize)
		if failed = min(failed, maskFailed); failed != 0 {
			return failed
		}
		sg.setAction(signal, action{handler: fields[0], flags: uint32(fields[1]), restorer: fields[2], mask: mask &^ unblockable})
		if sg.tasks.process.ignores(signal) {
			sg.discard(sg.tasks.process, only(signal))
		}
	}
	return sg.user.putOptional(a[2], append(sg.user.longs(old.handler, long(old.flags), old.restorer), old.mask.words()...)...)
}

func (sg *signals) setAction(signal int32, a action) {
	if a == (action{}) {
		sg.tasks.process.actions.Delete(signal)
	} else {
		sg.tasks.process.actions.Set(signal, a)
	}
}

func (sg *signals) sigprocmask(a arguments) result {
	old := sg.tasks.thread.blocked
	if a[3] != setSize {
		return einval
	}
	if a[1] != 0 {
		set, failed := sg.user.getSet(a[1], a[3])
		masks := [...]signalSet{old | set, old &^ set, set} // SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK
		switch {
		case failed != 0:
			return failed
		case a.int(0) >= uint32(len(masks)):
			return einval
		}
		sg.setMask(masks[a.int(0)])
	}
	return sg.user.putOptional(a[2], old.words()...)
}

func (sg *signals) sigpending(a arguments) result {
	if a[1] > setSize {
		return einval
	}
	pending := (sg.tasks.process.pending.set() | sg.tasks.thread.pending.set()) & sg.tasks.thread.blocked
	return sg.user.put(a[0], appendWords(nil, pending.words()...)[:a[1]])
}

// maskDuringCall sets the signal mask until the current call ends, or a handler that interrupts it returns.
func (sg *signals) maskDuringCall(address, size ir.Address) result {
	t := sg.tasks.thread
	if t.call.retried {
		return 0
	}
	set, failed := sg.user.getSet(address, size)
	if failed == 0 {
		t.savedMask, t.hasSavedMask = t.blocked, true
		sg.setMask(set)
	}
	return failed
}

func (sg *signals) sigsuspend(a arguments) result {
	if failed := sg.maskDuringCall(a[0], a[1]); failed != 0 {
		return failed
	}
	return sg.pause(a)
}

func (sg *signals) pause(arguments) result { return sg.tasks.wait(waitSignal, eintr) }

func (sg *signals) sigtimedwait(a arguments, format timeFormat) result {
	wanted, failed := sg.user.getSet(a[0], a[3])
	if failed == 0 {
		failed = sg.tasks.setDeadline(a[2], format, clockMonotonic, false)
	}
	switch found := (sg.tasks.process.pending.set() | sg.tasks.thread.pending.set()) & wanted &^ unblockable; {
	case failed != 0:
		return failed
	case found != 0:
		return orValue(sg.user.putOptional(a[1], sg.user.infoWords(sg.take(found.first()))...), found.first())
	case sg.tasks.timedOut():
		return eagain
	}
	return sg.tasks.wait(waitSignal, eintr)
}

// send posts a signal of which 0 only checks that the receiver exists.
func (sg *signals) send(p *process, t *thread, info signalInfo) result {
	switch {
	case info.signal < 0 || info.signal > maxSignal:
		return einval
	case p == nil:
		return esrch
	case info.signal == 0:
		return 0
	}
	return sg.post(p, t, info)
}

func (sg *signals) kill(a arguments) result {
	selector, info := int32(a[0]), sg.senderInfo(int32(a[1]), sentByUser)
	outcome := sg.send(nil, nil, info)
	for _, p := range sg.tasks.processes {
		if sg.tasks.selects(selector, p) && (selector != -1 || p != sg.tasks.process) {
			outcome = sg.send(p, nil, info)
		}
	}
	return outcome
}

func (sg *signals) tkill(a arguments) result {
	return sg.sendToThread(0, int32(a[0]), sg.senderInfo(int32(a[1]), sentToThread))
}

func (sg *signals) tgkill(a arguments) result {
	if int32(a[0]) <= 0 {
		return einval
	}
	return sg.sendToThread(int32(a[0]), int32(a[1]), sg.senderInfo(int32(a[2]), sentToThread))
}

func (sg *signals) sendToThread(processID, threadID int32, info signalInfo) result {
	switch t := sg.tasks.threadByID(threadID); {
	case threadID <= 0:
		return einval
	case t == nil || processID != 0 && t.process != processID:
		return esrch
	default:
		return sg.send(sg.tasks.processByID(t.process), t, info)
	}
}

// getInfo reads the details of a queued signal. Only a sender's own process takes forged ones.
func (sg *signals) getInfo(receiver, signal uint32, address ir.Address) (signalInfo, result) {
	words, failed := sg.user.getWords(address, infoSize/4)
	info := signalInfo{int32(signal), int32(words[infoCode]), [4]uint32(words[sg.user.infoFields():])}
	if failed == 0 && (info.code >= sentByUser || info.code == sentToThread) && int32(receiver) != sg.tasks.process.id {
		failed = eperm
	}
	return info, failed
}

func (sg *signals) sigqueue(a arguments) result {
	info, failed := sg.getInfo(a.int(0), a.int(1), a[2])
	if failed != 0 {
		return failed
	}
	return sg.send(sg.tasks.processByID(int32(a[0])), nil, info)
}

func (sg *signals) sigqueueThread(a arguments) result {
	info, failed := sg.getInfo(a.int(0), a.int(2), a[3])
	if failed != 0 {
		return failed
	}
	return sg.sendToThread(int32(a[0]), int32(a[1]), info)
}

// altStack is a stack for handlers. It is off while its size is 0.
type altStack struct {
	base, size ir.Address
	disarms    bool // while a handler runs
}

const (
	stackInUse      = 1
	stackDisabled   = 2
	stackAutoDisarm = 1 << 31
)

func (s altStack) holds(sp ir.Address) bool { return !s.disarms && sp > s.base && sp-s.base <= s.size }

// fields returns a stack_t, whose int is padded to a long.
func (s altStack) fields(sp ir.Address) []long {
	flags := long(0)
	switch {
	case s.size == 0:
		flags = stackDisabled
	case s.holds(sp):
		flags = stackInUse
	case s.disarms:
		flags = stackAutoDisarm
	}
	return []long{s.base, flags, s.size}
}

func (sg *signals) sigaltstack(a arguments) result {
	old := sg.tasks.thread.altStack.fields(sg.cpu.StackPointer())
	if a[0] != 0 {
		fields, failed := sg.user.getLongs(a[0], 3)
		if failed == 0 {
			failed = sg.setAltStack(fields)
		}
		if failed != 0 {
			return failed
		}
	}
	return sg.user.putOptional(a[1], sg.user.longs(old...)...)
}

func (sg *signals) setAltStack(fields []long) result {
	t, base, flags, size := sg.tasks.thread, fields[0], uint32(fields[1]), fields[2]
	switch mode := flags &^ stackAutoDisarm; {
	case t.altStack.holds(sg.cpu.StackPointer()):
		return eperm
	case mode > stackDisabled:
		return einval
	case mode == stackDisabled:
		t.altStack = altStack{}
	case size < sg.guest.minSignalStack:
		return enomem
	default:
		t.altStack = altStack{base, size, flags&stackAutoDisarm != 0}
	}
	return 0
}
