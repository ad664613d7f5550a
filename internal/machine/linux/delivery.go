package linux

import (
	"fmt"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
)

// delivery acts on the current thread's signals: it runs a handler, or stops or ends the process.
type delivery struct {
	cpu       isa.CPU
	meter     *meter
	abi       abi
	clock     *clock
	tasks     *tasks
	spaces    *addressSpaces
	ending    *ending
	signals   *signals
	lifecycle *lifecycle
}

// takeDefaultActions deals with the signals that have no handler, and reports whether the thread can go on.
func (d *delivery) takeDefaultActions() bool {
	for set := d.tasks.deliverable() &^ d.tasks.dueSignals(); set != 0; set = d.tasks.deliverable() &^ d.tasks.dueSignals() {
		if set.has(sigkill) {
			set = only(sigkill)
		}
		switch info := d.signals.take(set.first()); {
		case d.tasks.process.ignores(info.signal):
		case stopSignals.has(info.signal):
			d.tasks.process.stopped = true
			d.signals.tellParent(d.tasks.process, stoppedBy(info.signal))
			return false
		default:
			d.die(info.signal, func() string {
				if info.code <= sentByUser && info.code != sentByTimer && int32(info.fields[0]) == d.tasks.process.id {
					return d.ending.describeCaller() + " raises a fatal signal"
				}
				return "a fatal signal arrives at " + d.ending.describeCaller()
			})
			return false
		}
	}
	return true
}

func (d *delivery) die(signal int32, cause func() string) {
	d.lifecycle.endProcess(killedBy(signal), func() machine.Stop {
		return machine.Stop{Kind: machine.Crashed, Signal: int(signal), Message: fmt.Sprintf("%s: %s", signalName(signal), cause())}
	})
}

// force raises a signal that the thread cannot get past: without a handler to run, it is fatal.
func (d *delivery) force(info signalInfo, cause func() string) {
	if d.tasks.actionOf(info.signal).handler <= ignoreHandler || d.tasks.thread.blocked.has(info.signal) || !d.pushFrame(info) {
		d.die(info.signal, cause)
	}
}

func (d *delivery) fault(fault *memory.Fault) {
	info := faultInfo(sigsegv, 1, fault.Address) // SEGV_MAPERR
	switch fault.Cause {
	case memory.Forbidden:
		info.code = 2 // SEGV_ACCERR
	case memory.Misaligned:
		info.signal = sigbus // with BUS_ADRALN
	}
	d.force(info, func() string {
		if fault.Access == memory.Execute {
			return fmt.Sprintf("the program %s; the last call was to return to %s", fault, d.ending.describe(ir.Location{Address: d.cpu.ReturnAddress()}.PC()))
		}
		message := fmt.Sprintf("%s %s", d.ending.describe(d.cpu.PC()), fault)
		if r := d.spaces.regionAt(fault.Address); r != nil && r.label == guardLabel {
			message += "; the stack has overflowed"
		}
		return message
	})
}

// enterHandler starts the handler of one due signal, and reports whether there was one.
func (d *delivery) enterHandler() bool {
	due := d.tasks.dueSignals()
	if due == 0 {
		return false
	}
	if info := d.signals.take(due.first()); !d.pushFrame(info) {
		d.force(faultInfo(sigsegv, sentByKernel, 0), func() string {
			return fmt.Sprintf("%s has no stack for the handler of %s", d.ending.describe(d.cpu.PC()), signalName(info.signal))
		})
	}
	return true
}

// signalContext is what a handler's frame keeps beside the registers.
type signalContext struct {
	mask     signalSet
	altStack []long // a stack_t
}

// pushFrame saves the current thread on its stack and enters a handler. It reports whether there was room.
func (d *delivery) pushFrame(info signalInfo) bool {
	t, a, sp := d.tasks.thread, d.tasks.actionOf(info.signal), d.cpu.StackPointer()
	d.clock.timing.Interrupt(d.cpu.PC())
	saved := signalContext{t.blocked, t.altStack.fields(sp)}
	if t.hasSavedMask {
		saved.mask = t.savedMask
	}
	if a.flags&actionOnStack != 0 && t.altStack.size != 0 && !t.altStack.holds(sp) {
		sp = t.altStack.base + t.altStack.size
	}
	d.meter.spend(16 * callEffort)
	if !d.abi.pushFrame(sp, d.spaces.live.signalReturn, a, info, saved) {
		return false
	}
	mask := t.blocked | a.mask
	if a.flags&actionNoDefer == 0 {
		mask |= only(info.signal)
	}
	d.signals.setMask(mask)
	t.savedMask, t.hasSavedMask = 0, false
	if t.altStack.disarms && (a.flags&actionInfo != 0 || d.cpu.Word == ir.I64) {
		t.altStack = altStack{} // a 32-bit frame without a siginfo_t would not bring it back
	}
	if a.flags&actionResetHand != 0 {
		a.handler = defaultHandler
		d.signals.setAction(info.signal, a)
	}
	return true
}

// sigreturn takes as its one argument how far above the stack pointer the context lies.
func (d *delivery) sigreturn(a arguments) result {
	saved, ok := d.abi.popFrame(a[0])
	if !ok {
		d.force(faultInfo(sigsegv, sentByKernel, 0), func() string {
			return d.ending.describe(d.cpu.PC()) + " returns from a signal handler whose frame is damaged"
		})
		return noResult
	}
	d.signals.setMask(saved.mask)
	if a[0] != 0 {
		d.signals.setAltStack(saved.altStack) // Linux too ignores a refusal
	}
	return noResult
}

func (d *delivery) breakpoint(address ir.Address) {
	d.force(faultInfo(sigtrap, 1, address), func() string { return d.ending.describe(address) + " is a breakpoint" })
}

func (d *delivery) rejectInstruction(address ir.Address, which string) {
	d.force(faultInfo(sigill, 1, address), func() string { // ILL_ILLOPC
		return fmt.Sprintf("%s has an instruction that the CPU rejects, %s", d.ending.describe(address), which)
	})
}
