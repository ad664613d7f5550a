package linux

import (
	"fmt"
	"slices"
)

func (lc *lifecycle) execveAt(a arguments) result {
	file, failed := lc.paths.findAt(a.int(0), a[1], a.int(4))
	if failed != 0 {
		return failed
	}
	l := &launch{}
	if l.path, _ = lc.user.getPath(a[1]); l.path == "" {
		l.path = fmt.Sprint("/dev/fd/", a.int(0))
	}
	room := maxArguments
	if l.args, failed = lc.user.getStrings(a[2], &room); failed != 0 {
		return failed
	}
	if l.env, failed = lc.user.getStrings(a[3], &room); failed != 0 {
		return failed
	}
	if len(l.args) == 0 {
		l.args = []string{""}
	}
	if failed = lc.loader.chooseProgram(l, file); failed != 0 {
		return failed
	}
	if refused := lc.loader.prepare(l); refused != nil {
		return refused.errno
	}
	if lc.startsTooMany() {
		return noResult
	}
	lc.meter.forks += forksPerExec
	lc.leaveOldProgram()
	lc.loader.load(l)
	return noResult
}

// leaveOldProgram drops all that a process does not keep across exec.
func (lc *lifecycle) leaveOldProgram() {
	t, p := lc.tasks.thread, lc.tasks.process
	lc.tasks.threads = slices.DeleteFunc(lc.tasks.threads, func(other *thread) bool { return other.process == p.id && other != t })
	t.id, t.clearID, t.altStack = p.id, 0, altStack{}
	for number, d := range p.descriptors.All() {
		if d.closeOnExec {
			lc.descriptors.closeIn(p, number)
		}
	}
	for signal, a := range p.actions.All() {
		if a.handler != ignoreHandler {
			p.actions.Delete(signal)
		}
	}
	p.timers = slices.DeleteFunc(slices.Clone(p.timers), func(t timer) bool { return t.id >= 0 })
	lc.releaseVforkParent(p)
}
