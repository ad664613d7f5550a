package baremetal

import (
	"fmt"
	"regexp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
	"goldrun/internal/program"
)

// Firmware at rest has come to its end only if that is evident: each thread is in the endless loop that its
// source ends with, by way of calls that its callers end with, or else has nothing left to do.

// manner is how the CPU rests.
type manner uint8

const (
	looping  manner = iota
	lapped          // and a marker has seen the loop's accesses
	spinning        // on a branch to itself
	asleep
)

var (
	// endsThread and parksThread match the calls by which a thread ends itself, or sleeps until another wakes it.
	endsThread  = regexp.MustCompile(`^(vTaskDelete|osThread(Exit|Terminate)|\w*k_thread_abort|_txe?_thread_terminate|OSTaskDel|chThdExit\w*)$`)
	parksThread = regexp.MustCompile(`^(vTaskSuspend|osThreadSuspend|\w*k_thread_suspend|_txe?_thread_suspend|OSTaskSuspend)$`)
	// switchesThreads matches the handlers in which a system without an idle thread waits for work.
	switchesThreads = regexp.MustCompile(`(?i)pendsv|^_*tx_`)
	// startsScheduler names the calls that return only if the operating system cannot start.
	startsScheduler = []string{"vTaskStartScheduler", "_tx_initialize_kernel_enter", "OSStart", "osKernelStart"}
)

// standing is what a thread's rest means.
type standing struct {
	machine.Stop
	// loop names the endless loop of a thread that is Idle. It is 0 for one that has ended.
	loop ir.Address
	// round is set for a thread that is in some other loop within that one, which it may never leave.
	// It has the addresses that show, by running, that it does.
	round []ir.Address
}

func waitsForEver(who string) standing {
	return standing{Stop: machine.Stop{Kind: machine.Deadlocked, Message: who + " waits for ever, and has not come to its end", Rest: machine.Rest{Reached: true}}}
}

// judgeRest says what it means that the firmware will do nothing more.
func (m *Machine) judgeRest(how manner) standing {
	calls := m.unwinder.callsAt(m.position())
	found := m.judgeRunning(calls, how)
	inScheduler := m.threads.running != (position{}) && m.core.Threading() != core.InThread && switchesThreads.MatchString(m.here())
	if found.Kind == machine.Deadlocked && inScheduler && how != spinning {
		found = m.judgeParked(m.threads.running)
	}
	if found.Kind != machine.Idle {
		return found
	}
	if m.scheduling && m.threads.running == (position{}) && slices.ContainsFunc(calls, isMain) {
		return standing{Stop: schedulerFailure}
	}
	found.Rest = m.restIn(found.loop)
	for _, thread := range m.threads.parked {
		other := m.judgeParked(thread)
		if other.Kind != machine.Idle {
			return other
		}
	}
	return found
}

func (m *Machine) restIn(loop ir.Address) machine.Rest {
	if m.scheduling || len(m.threads.parked) > 0 {
		return machine.Rest{Reached: true}
	}
	return machine.Rest{Reached: true, Loop: loop, Name: m.unwinder.nameOfLoop(loop)}
}

var schedulerFailure = machine.Stop{Kind: machine.Crashed, Signal: core.SignalAbort,
	Message: "the call that starts the scheduler returns, so no thread has run; its heap may be too small"}

func (m *Machine) judgeRunning(calls []call, how manner) standing {
	idle := standing{Stop: machine.Stop{Kind: machine.Idle, Message: "the firmware rests in " + m.here()}, loop: m.engine.CPU.PC()}
	switch {
	case len(calls) == 0 && how >= spinning:
		return idle // in code that is no part of the file
	case how == spinning && !calls[0].spinsAsBuilt():
		return waitsForEver("the firmware")
	}
	if found, decided := m.judgeLoops(calls); decided {
		return found
	}
	if how == asleep && calls[0].loop() == nil && !calls[0].CallsFrom(calls[0].at) && !slices.ContainsFunc(calls[1:], hasMoreToDo) {
		return idle
	}
	return waitsForEver("the firmware")
}

// hasMoreToDo reports whether a caller would do anything but rest, once its call had returned.
func hasMoreToDo(caller call) bool {
	loop := caller.loop()
	return loop != nil && !loop.Endless || caller.CallsFrom(caller.At(caller.at).End())
}

// spinsAsBuilt tells a branch to itself from one that a mutant has made.
func (c call) spinsAsBuilt() bool {
	in := c.At(c.at)
	if in == nil {
		return false
	}
	return in.Direct && in.To.PC() == c.at && !in.Conditional
}

func (m *Machine) judgeParked(thread position) standing {
	calls := m.unwinder.callsAt(thread)
	if hasEnded(calls) {
		return standing{Stop: machine.Stop{Kind: machine.Idle, Message: "every thread has ended"}}
	}
	found, decided := m.judgeLoops(calls)
	if !decided {
		found = waitsForEver("a thread")
	}
	if found.round = nil; found.Kind != machine.Idle {
		found.Trace = m.unwinder.trace(thread)
	}
	return found
}

// hasEnded reports whether a parked thread has nothing left to do.
func hasEnded(calls []call) bool {
	for i, c := range calls {
		name, callers := c.Function.SourceName(), calls[i+1:]
		switch {
		case endsThread.MatchString(name),
			parksThread.MatchString(name) && !slices.ContainsFunc(callers, hasMoreToDo),
			name == "_tx_thread_system_suspend" && isThreadXItself(callers):
			return true
		}
	}
	return false
}

// isThreadXItself reports whether the kernel has suspended a thread for lack of work: its timers' thread, or one
// whose function has returned to the shell. Both call the application only by a pointer, and the shell may leave no frame.
func isThreadXItself(callers []call) bool {
	if len(callers) == 0 {
		return true
	}
	caller := callers[0]
	name := caller.Function.SourceName()
	return (name == "_tx_thread_shell_entry" || name == "_tx_timer_thread_entry") && caller.At(caller.at).Direct
}

// judgeLoops decides for a thread that is in an error handler or an endless loop.
func (m *Machine) judgeLoops(calls []call) (found standing, decided bool) {
	for _, c := range slices.Backward(calls) {
		for _, name := range slices.Backward(c.names()) {
			if program.GivesUp(name) {
				return m.givingUp(name), true
			}
		}
	}
	depth := slices.IndexFunc(calls, func(c call) bool { return c.loop() != nil && c.loop().Endless })
	if depth < 0 {
		return standing{}, false
	}
	host, loop := calls[depth], calls[depth].loop()
	where := call{host.routine, loop.Shown}.describe()
	switch {
	case loop.Check:
		return m.givingUp(where + ", at a failed check"), true
	case !loop.Last || slices.ContainsFunc(calls[depth+1:], func(c call) bool { return !c.EndsWith(c.at) }):
		message := fmt.Sprintf("the firmware stops in an endless loop in %s, which is not evidently its end", where)
		return standing{Stop: machine.Stop{Kind: machine.Deadlocked, Message: message, Rest: m.restIn(loop.Head)}}, true
	}
	found = standing{Stop: machine.Stop{Kind: machine.Idle, Message: "the firmware rests in " + where}, loop: loop.Head, round: loop.Beyond}
	if found.round == nil && slices.ContainsFunc(calls[:depth], func(c call) bool { return c.loop() != nil }) {
		found.round = []ir.Address{host.At(host.at).End()}
	}
	return found, true
}

func (m *Machine) givingUp(where string) standing {
	message := "the firmware gives up in " + where + m.causeOfGivingUp(where)
	return standing{Stop: machine.Stop{Kind: machine.Crashed, Signal: core.SignalAbort, Message: message, Rest: machine.Rest{Reached: true}}}
}
