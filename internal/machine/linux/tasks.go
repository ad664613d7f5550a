package linux

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine/files"
	"goldrun/internal/machine/immutable"
)

// tasks has the threads and processes, their queue for the CPU, and what they wait for.
type tasks struct {
	taskState
	thread  *thread  // runs now
	process *process // is the thread's
	user    *userMemory
	clock   *clock
}

// taskState has records that name each other by id, so that a copy of them is whole.
type taskState struct {
	threads   []*thread // the queue for the CPU; the first is running
	processes []*process
	lastID    int32
	sliceEnd  moment // set while another thread waits for the CPU
}

// firstID is the id of the first process, whose end is the end of the run.
const firstID = 100

type thread struct {
	threadCore
	registers *engine.Registers // nil while it runs
	pending   signalQueue
}

type threadCore struct {
	id, process int32
	name        string
	call        call
	blocked     signalSet
	// savedMask is what blocked was before a call that sets a mask for its own duration.
	savedMask    signalSet
	hasSavedMask bool
	altStack     altStack
	clearID      ir.Address // zeroed and woken when the thread ends
	futexWakes   uint8      // counts up to patientWakes
}

type process struct {
	processCore
	descriptors immutable.Map[int32, descriptor]
	actions     immutable.Map[int32, action]
	limits      immutable.Map[uint32, resourceLimit]
	pending     signalQueue
	timers      []timer
}

type processCore struct {
	id, parent, group, session int32
	space                      int32
	workDir, executable        files.Node
	umask                      uint32
	commandLine, environment   string
	auxiliary                  string
	exitSignal                 int32
	vforkParent                int32 // the thread that waits for this process to exec or end
	stopped, ended             bool
	// news is a status that the parent has yet to wait for.
	news    waitStatus
	hasNews bool
}

func (ts *tasks) threadByID(id int32) *thread {
	return find(ts.threads, func(t *thread) bool { return t.id == id })
}

func (ts *tasks) processByID(id int32) *process {
	return find(ts.processes, func(p *process) bool { return p.id == id })
}

func (ts *tasks) threadsOf(p *process) (threads []*thread) {
	for _, t := range ts.threads {
		if t.process == p.id {
			threads = append(threads, t)
		}
	}
	return threads
}

// count counts threads, and the processes that have ended but not been waited for.
func (ts *tasks) count() int {
	count := len(ts.threads)
	for _, p := range ts.processes {
		if p.ended {
			count++
		}
	}
	return count
}

// processOrSelf finds a process by an id of which 0 means the caller.
func (ts *tasks) processOrSelf(id uint32) *process {
	if id == 0 {
		return ts.process
	}
	return ts.processByID(int32(id))
}

// selects reads an id as kill and wait do: a process, the caller's group, everyone, or a group.
func (ts *tasks) selects(selector int32, p *process) bool {
	switch {
	case selector > 0:
		return p.id == selector
	case selector == 0:
		return p.group == ts.process.group
	}
	return selector == -1 || p.group == -selector
}

func (ts *tasks) useSpace(s *space) bool {
	return slices.ContainsFunc(ts.processes, func(p *process) bool { return p.space == s.id && !p.ended })
}

func (ts *tasks) getpid(arguments) result  { return result(ts.process.id) }
func (ts *tasks) getppid(arguments) result { return result(ts.process.parent) }
func (ts *tasks) gettid(arguments) result  { return result(ts.thread.id) }

func (ts *tasks) setTidAddress(a arguments) result {
	ts.thread.clearID = a[0]
	return result(ts.thread.id)
}

func (ts *tasks) getpgid(a arguments) result {
	if p := ts.processOrSelf(a.int(0)); p != nil {
		return result(p.group)
	}
	return esrch
}

func (ts *tasks) getsid(a arguments) result {
	if p := ts.processOrSelf(a.int(0)); p != nil {
		return result(p.session)
	}
	return esrch
}

func (ts *tasks) setpgid(a arguments) result {
	p, group := ts.processOrSelf(a.int(0)), int32(a[1])
	switch {
	case group < 0:
		return einval
	case p == nil || p != ts.process && p.parent != ts.process.id:
		return esrch
	case group == 0:
		group = p.id
	}
	exists := slices.ContainsFunc(ts.processes, func(other *process) bool { return other.group == group && other.session == p.session })
	if p.session == p.id || p.session != ts.process.session || group != p.id && !exists {
		return eperm
	}
	p.group = group
	return 0
}

func (ts *tasks) setsid(arguments) result {
	p := ts.process
	if slices.ContainsFunc(ts.processes, func(other *process) bool { return other.group == p.id }) {
		return eperm
	}
	p.group, p.session = p.id, p.id
	return result(p.id)
}
