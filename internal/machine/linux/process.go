package linux

import (
	"fmt"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
)

// lifecycle starts, replaces, ends and reaps processes and threads.
type lifecycle struct {
	guest       *guest
	cpu         isa.CPU
	fs          *files.FS
	meter       *meter
	user        *userMemory
	tasks       *tasks
	spaces      *addressSpaces
	ending      *ending
	futexes     *futexes
	signals     *signals
	descriptors *descriptors
	paths       *paths
	loader      *loader
}

// The flags of clone.
const (
	cloneSignal       = 0xff
	cloneVM           = 0x100
	cloneFS           = 0x200
	cloneFiles        = 0x400
	cloneSighand      = 0x800
	cloneVfork        = 0x4000
	cloneThread       = 0x10000
	cloneSysVSem      = 0x40000
	cloneSetTLS       = 0x80000
	cloneParentSetID  = 0x100000
	cloneChildClearID = 0x200000
	cloneDetached     = 0x400000
	cloneUntraced     = 0x800000
	cloneChildSetID   = 0x1000000
	cloneIO           = 0x80000000

	cloneThreadFlags = cloneVM | cloneFS | cloneFiles | cloneSighand | cloneThread
	cloneOptions     = cloneSignal | cloneSysVSem | cloneSetTLS | cloneParentSetID | cloneChildClearID | cloneDetached |
		cloneUntraced | cloneChildSetID | cloneIO
)

// A fork takes few instructions and much time, so the limit on instructions would be hours away.
// An exec takes longer still, as the new program's code is translated afresh.
const forksPerTask, forksPerExec = 256, 16

// startsTooMany ends a run that has used up its forks.
func (lc *lifecycle) startsTooMany() bool {
	allowed := forksPerTask * uint64(lc.meter.limits.Tasks)
	if lc.meter.forks >= allowed {
		lc.ending.finish(machine.Stop{Kind: machine.Exhausted, Message: fmt.Sprintf(
			"%s starts processes or threads without end: a run may try %d times, which is %d times --max-tasks, and a new program counts as %d",
			lc.ending.describeCaller(), allowed, forksPerTask, forksPerExec)})
	}
	return lc.meter.forks >= allowed
}

// clone makes a thread, which shares everything, or a process, which shares memory at most.
func (lc *lifecycle) clone(a arguments) result {
	flags, stack, parentIDAt, tls, childIDAt := a.int(0), a[1], a[2], a[3], a[4]
	t := lc.tasks.thread
	if t.call.retried {
		return lc.awaitVforkChild()
	}
	sharing := flags &^ cloneOptions
	switch {
	case sharing != cloneThreadFlags && sharing&^(cloneVM|cloneVfork) != 0, flags&cloneSignal > maxSignal:
		return einval
	case lc.startsTooMany():
		return noResult
	case !lc.meter.allows(taskLimit, lc.tasks.count() < lc.meter.limits.Tasks):
		lc.meter.forks++
		return eagain
	case flags&cloneVM == 0 && !lc.spaces.hasMemory(lc.spaces.live.bytes):
		lc.meter.forks++
		return enomem
	}
	lc.tasks.lastID++
	child := &thread{
		threadCore: threadCore{id: lc.tasks.lastID, process: t.process, name: t.name, blocked: t.blocked},
		registers:  new(engine.Registers(lc.cpu.State[:])),
	}
	cpu := isa.CPU{State: child.registers[:], Convention: lc.cpu.Convention}
	cpu.SetResult(0)
	cpu.SetRegister(lc.guest.exclusiveClaim, 0)
	if stack != 0 {
		cpu.SetRegister(cpu.Stack, uint64(stack))
	}
	if flags&cloneSetTLS != 0 {
		cpu.SetRegister(lc.guest.threadPointer, uint64(tls))
	}
	if flags&cloneChildClearID != 0 {
		child.clearID = childIDAt
	}
	if flags&cloneChildSetID == 0 {
		childIDAt = 0
	}
	if flags&cloneVM != 0 {
		lc.user.putOptional(childIDAt, uint32(child.id))
	}
	if flags&cloneThread == 0 {
		child.process, child.altStack = child.id, t.altStack
		lc.forkProcess(child.id, flags, childIDAt)
	}
	if flags&cloneParentSetID != 0 {
		lc.user.putWords(parentIDAt, uint32(child.id))
	}
	lc.tasks.threads = append(lc.tasks.threads, child)
	if t.call.progress = uint32(child.id); flags&cloneVfork != 0 {
		return lc.awaitVforkChild()
	}
	return result(child.id)
}

func (lc *lifecycle) forkProcess(id int32, flags uint32, childIDAt ir.Address) {
	lc.meter.forks++
	child := new(*lc.tasks.process)
	child.id, child.parent, child.exitSignal = id, lc.tasks.process.id, int32(flags&cloneSignal)
	child.pending, child.timers, child.vforkParent, child.hasNews = nil, nil, 0, false
	if flags&cloneVfork != 0 {
		child.vforkParent = lc.tasks.thread.id
	}
	if flags&cloneVM == 0 {
		child.space = lc.spaces.fork(childIDAt, uint32(id)).id
	}
	for _, d := range child.descriptors.All() {
		lc.descriptors.retain(d.file)
	}
	lc.fs.Hold(child.workDir)
	lc.tasks.processes = append(lc.tasks.processes, child)
}

func (lc *lifecycle) awaitVforkChild() result {
	c := &lc.tasks.thread.call
	if c.woken {
		return result(c.progress)
	}
	c.waits = waitVfork
	return blocked
}

func (lc *lifecycle) releaseVforkParent(p *process) {
	if parent := lc.tasks.threadByID(p.vforkParent); parent != nil && parent.call.active {
		parent.call.woken, parent.call.waits = true, notWaiting
	}
	p.vforkParent = 0
}

func (lc *lifecycle) exit(a arguments) result {
	if len(lc.tasks.threadsOf(lc.tasks.process)) == 1 {
		return lc.exitGroup(a)
	}
	lc.clearThreadID()
	lc.tasks.threads = without(lc.tasks.threads, lc.tasks.thread)
	lc.signals.wake(lc.tasks.process)
	return noResult
}

func (lc *lifecycle) clearThreadID() {
	if address := lc.tasks.thread.clearID; address != 0 && lc.user.putWords(address, 0) == 0 {
		lc.futexes.wake(lc.futexes.keyOf(address, false), 1, anyWaiter)
	}
}

func (lc *lifecycle) exitGroup(a arguments) result {
	lc.endProcess(exitedWith(a.int(0)), func() machine.Stop {
		return machine.Stop{Kind: machine.Exited, Status: a.int(0) & 0xff, Message: lc.ending.explainExit(a.int(0))}
	})
	return noResult
}

// endProcess ends the current process. If that is the first, the run ends as outcome says.
func (lc *lifecycle) endProcess(status waitStatus, outcome func() machine.Stop) {
	p := lc.tasks.process
	if p.id == firstID {
		lc.ending.finish(outcome())
		return
	}
	lc.clearThreadID()
	lc.tasks.threads = slices.DeleteFunc(lc.tasks.threads, func(t *thread) bool { return t.process == p.id })
	for number := range p.descriptors.All() {
		lc.descriptors.closeIn(p, number)
	}
	lc.fs.Close(p.workDir)
	lc.releaseVforkParent(p)
	p.ended, p.stopped, p.timers, p.pending = true, false, nil, nil
	for _, child := range lc.tasks.processes {
		if child.parent == p.id {
			if child.parent = 1; child.ended {
				lc.tasks.processes = without(lc.tasks.processes, child)
			}
		}
	}
	lc.signals.tellParent(p, status)
}
