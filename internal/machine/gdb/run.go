package gdb

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/terminal"
)

// GDB's own numbers for signals.
const (
	signalInterrupt = 2
	signalIllegal   = 4
	signalTrap      = 5
	signalCPULimit  = 24
)

// gdbSignal renumbers the fatal Linux signals that GDB knows by other numbers.
func gdbSignal(linux int) int {
	const bus, user1, user2, badCall = 7, 10, 12, 31
	if number, differs := map[int]int{bus: 10, user1: 30, user2: 31, badCall: 12}[linux]; differs {
		return number
	}
	return linux
}

func stopReply(signal int, reason string) string {
	return fmt.Sprintf("T%02x%sthread:1;", signal, reason)
}

func (s *session) emitBreakpoint(t *engine.Translation, instruction *engine.Instruction) {
	if s.breakpoints[instruction.Address] {
		t.Break(ir.None)
	}
}

// setStop adds or removes "TYPE,ADDRESS,SIZE": a breakpoint of either type, or a watchpoint.
func (s *session) setStop(request string, add bool) bool {
	kind, span, _ := strings.Cut(request, ",")
	address, size, ok := parseSpan(span)
	if ok && (kind == "0" || kind == "1") {
		s.breakpoints[address] = add
		s.engine.Invalidate(address, 1)
		return true
	}
	watched, known := map[string]struct {
		access memory.Perm
		reason string
	}{"2": {memory.Write, "watch"}, "3": {memory.Read, "rwatch"}, "4": {memory.Read | memory.Write, "awatch"}}[kind]
	if !ok || !known || size == 0 {
		return false
	}
	if old := s.watches[request]; old != nil {
		s.engine.Memory.RemoveWatch(old)
		delete(s.watches, request)
	}
	if add {
		s.watches[request] = &memory.Watch{Address: address, Size: size, Access: watched.access, Notify: func(ir.Address, ir.Address, memory.Perm) {
			s.watchHit = fmt.Sprintf("%s:%x;", watched.reason, address)
		}}
		s.engine.Memory.AddWatch(s.watches[request])
	}
	return true
}

func (s *session) removeStops() {
	s.engine.RemoveHook(&s.hook)
	for _, watch := range s.watches {
		s.engine.Memory.RemoveWatch(watch)
	}
}

// resume continues or steps, and returns the reply for the next stop. A signal to pass is dropped:
// the machine delivers the guest's signals by itself.
func (s *session) resume(ctx context.Context, action byte) string {
	step, owed := action == 's' || action == 'S', s.stepOwed
	s.stepOwed = false
	switch {
	case s.ended:
		s.over = true
		return fmt.Sprintf("X%02x", s.fatalSignal())
	case step && owed:
		s.lastStop = stopReply(signalTrap, "")
	default:
		s.lastStop = s.run(ctx, step)
		s.options.Flush()
	}
	return s.lastStop
}

func (s *session) run(ctx context.Context, step bool) string {
	const longStride = 5_000_000 // instructions between looks at the debugger
	stride := uint64(longStride)
	if step || len(s.watches) > 0 {
		stride = 1
	}
	for flushed := s.engine.Count(); ; {
		s.watchHit = ""
		stop := s.guest.Run(min(s.options.Limit, s.engine.Count()+stride))
		switch {
		case stop.Final() || stop.Kind == machine.Interrupted || s.engine.Count() >= s.options.Limit:
			return s.finish(stop)
		case stop.Kind == machine.Break && stop.Hook == &s.hook:
			return stopReply(signalTrap, "swbreak:;")
		case s.watchHit != "":
			// A real CPU stops ahead of a watched access, so GDB follows this with a step of its own.
			s.stepOwed = true
			return stopReply(signalTrap, s.watchHit)
		case step && stop.Kind == machine.Limit:
			return stopReply(signalTrap, "")
		case s.interrupted(ctx):
			return stopReply(signalInterrupt, "")
		case s.engine.Count()-flushed >= longStride:
			s.options.Flush()
			flushed = s.engine.Count()
		}
	}
}

func (s *session) interrupted(ctx context.Context) bool {
	select {
	case <-s.link.interrupts:
	case <-s.link.closed:
	case <-ctx.Done():
	default:
		return false
	}
	return true
}

// finish reports the guest's end. After anything but an exit it stays there to be looked at.
func (s *session) finish(stop machine.Stop) string {
	s.ended, s.end = true, stop
	if stop.Kind == machine.Exited || stop.Kind == machine.Idle || stop.Kind == machine.Interrupted {
		s.over = true
		return fmt.Sprintf("W%02x", byte(stop.Status))
	}
	message := stop.Message
	if !stop.Final() {
		message = fmt.Sprintf("still running after %d instructions", s.engine.Count())
	}
	s.link.send("O" + hex.EncodeToString([]byte("goldrun: "+terminal.Shorten(terminal.Printable(message), 1000)+"\n")))
	return stopReply(s.fatalSignal(), "")
}

func (s *session) fatalSignal() int {
	switch s.end.Kind {
	case machine.Crashed:
		return gdbSignal(s.end.Signal)
	case machine.Unsupported:
		return signalIllegal
	}
	return signalCPULimit
}
