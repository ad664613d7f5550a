package linux

// waitStatus is a status as wait gives it.
type waitStatus uint32

const continued waitStatus = 0xffff

func exitedWith(code uint32) waitStatus { return waitStatus(code & 0xff << 8) }
func killedBy(signal int32) waitStatus  { return waitStatus(signal) }
func stoppedBy(signal int32) waitStatus { return waitStatus(signal<<8 | 0x7f) }

// The options of wait4 and waitid.
const (
	waitNoHang    = 1
	waitStopped   = 2
	waitExited    = 4
	waitContinued = 8
	waitNoReap    = 0x1000000
	waitAnyKind   = 0xe0000000 // __WNOTHREAD, __WALL and __WCLONE
)

// option returns the option that asks for this kind of status.
func (s waitStatus) option() uint32 {
	switch {
	case s == continued:
		return waitContinued
	case s&0x7f == 0x7f:
		return waitStopped
	}
	return waitExited
}

func (s waitStatus) info(child int32) signalInfo {
	code, value := int32(1), uint32(s>>8) // CLD_EXITED
	switch {
	case s == continued:
		code, value = 6, sigcont
	case s.option() == waitStopped:
		code = 5
	case s&0x7f != 0:
		code, value = 2, uint32(s) // CLD_KILLED
	}
	return signalInfo{sigchld, code, [4]uint32{uint32(child), guestUser, value}}
}

// reap finds news of a child that matches as in kill. It gives nil and 0 if there is none and no waiting.
func (lc *lifecycle) reap(selector int32, options uint32) (*process, result) {
	outcome := echild
	for _, child := range lc.tasks.processes {
		if child.parent != lc.tasks.process.id || !lc.tasks.selects(selector, child) || child.ended && options&waitExited == 0 {
			continue
		}
		if outcome = 0; !child.hasNews || child.news.option()&options == 0 {
			continue
		}
		if options&waitNoReap == 0 {
			if child.hasNews = false; child.ended {
				lc.tasks.processes = without(lc.tasks.processes, child)
			}
		}
		return child, 0
	}
	if outcome == 0 && options&waitNoHang == 0 {
		return nil, lc.tasks.wait(waitChild, interrupted)
	}
	return nil, outcome
}

// usage lays out a struct rusage, which is empty but for the time in user mode.
func (u *userMemory) usage(nanoseconds uint64) []uint32 {
	const otherFields = 16
	return append(u.timeval().encode(nanoseconds), u.longs(make([]long, otherFields)...)...)
}

func (lc *lifecycle) wait4(a arguments) result {
	if a.int(2)&^(waitNoHang|waitStopped|waitContinued|waitAnyKind) != 0 {
		return einval
	}
	child, outcome := lc.reap(int32(a[0]), a.int(2)|waitExited)
	if child == nil {
		return outcome
	}
	return orValue(min(lc.user.putOptional(a[1], uint32(child.news)), lc.user.putOptional(a[3], lc.user.usage(0)...)), child.id)
}

func (lc *lifecycle) waitid(a arguments) result {
	const all, oneProcess, oneGroup = 0, 1, 2
	const kinds = waitStopped | waitExited | waitContinued
	selector, options := int32(a[1]), a.int(3)
	switch {
	case options&^(waitNoHang|kinds|waitNoReap|waitAnyKind) != 0 || options&kinds == 0:
		return einval
	case a.int(0) == all:
		selector = -1
	case a.int(0) == oneGroup && selector >= 0:
		selector = -selector
	case a.int(0) != oneProcess || selector <= 0:
		return einval
	}
	child, outcome := lc.reap(selector, options)
	var info signalInfo
	if outcome != 0 {
		return outcome
	} else if child != nil {
		info = child.news.info(child.id)
	}
	return min(lc.user.putOptional(a[2], lc.user.infoWords(info)...), lc.user.putOptional(a[4], lc.user.usage(0)...))
}
