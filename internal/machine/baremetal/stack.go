package baremetal

import (
	"fmt"
	"path"
	"strings"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// position is as much of a thread's registers as it takes to find its callers.
type position struct{ pc, sp, lr ir.Address }

func (m *Machine) position() position {
	cpu := m.engine.CPU
	return position{cpu.PC(), cpu.StackPointer(), cpu.ReturnAddress()}
}

// An unwinder finds the functions that are under way, by the file and the stack.
type unwinder struct {
	object   *program.Object
	memory   *memory.Memory
	routines map[*program.Function]*routine
}

// routine is what has been worked out about a function. It follows from the file alone.
type routine struct {
	*program.Graph
	frames map[ir.Address]program.StackFrame
	loops  map[ir.Address]*program.Loop
}

// call is a function under way, and the instruction that it is at: in all but the innermost, a call.
type call struct {
	*routine
	at ir.Address
}

func (u *unwinder) routineAt(address ir.Address) *routine {
	function := u.object.FunctionAt(address)
	if function == nil {
		return nil
	}
	if u.routines[function] == nil {
		graph := function.Graph()
		u.routines[function] = &routine{graph, graph.StackFrames(), map[ir.Address]*program.Loop{}}
	}
	return u.routines[function]
}

// loop returns the loop that the function is in, or nil.
func (c call) loop() *program.Loop {
	if _, known := c.loops[c.at]; !known {
		c.loops[c.at] = nil
		if loop, found := c.LoopAt(c.at); found {
			c.loops[c.at] = &loop
		}
	}
	return c.loops[c.at]
}

// names returns the source functions at the instruction, the innermost inlined one first.
func (c call) names() (names []string) {
	frames := c.Function.Object.Frames(c.at)
	for _, frame := range frames[:max(len(frames)-1, 0)] {
		names = append(names, frame.Name)
	}
	return append(names, c.Function.SourceName())
}

// callsAt returns the functions under way, from the innermost out to main, to a thread's or a handler's
// first function, or to the last that can be told.
func (u *unwinder) callsAt(from position) (calls []call) {
	const deepest = 64
	current, sp := call{u.routineAt(from.pc), from.pc}, from.sp
	for current.routine != nil && len(calls) < deepest {
		calls = append(calls, current)
		frame, known := current.frames[current.at]
		if !known || current.Function.Name == "main" || frame.Link == 0 && len(calls) > 1 {
			break
		}
		sp += ir.Address(frame.Size)
		if frame.Link == 0 {
			current = u.callerOf(current, from.lr)
		} else {
			current, sp = u.savedCallerOf(current, frame, sp)
		}
	}
	return calls
}

// savedCallerOf returns the caller and its stack pointer. Where a frame's size is unknown, it looks further up.
func (u *unwinder) savedCallerOf(callee call, frame program.StackFrame, sp ir.Address) (call, ir.Address) {
	const word, furthest = 4, 1 << 14
	for end := sp + furthest; ; sp += word {
		caller := u.callerOf(callee, ir.Address(u.memory.Peek(sp-ir.Address(frame.Link), word)))
		if caller.routine != nil || frame.Exact || sp == end {
			return caller, sp
		}
	}
}

// callerOf returns the call that an address returns from, if that can have led to the callee.
func (u *unwinder) callerOf(callee call, link ir.Address) call {
	link &^= 1
	caller := u.routineAt(link - 1)
	if caller == nil {
		return call{}
	}
	for _, size := range [...]ir.Address{4, 2} {
		if in := caller.At(link - size); in != nil && in.End() == link && in.Role == program.RoleCall {
			if !in.Direct || u.leadsTo(in.To.PC(), callee) {
				return call{caller, in.Addr}
			}
		}
	}
	return call{}
}

// leadsTo reports whether an address starts the callee, or a function that may have left for it.
func (u *unwinder) leadsTo(target ir.Address, callee call) bool {
	first := u.routineAt(target)
	if first == nil || first == callee.routine {
		return true
	}
	for i := range first.Instructions {
		if role := first.Instructions[i].Role; role == program.RoleTailCall || role == program.RoleUnknown {
			return true
		}
	}
	return false
}

// trace is a machine.Stop's Trace.
func (u *unwinder) trace(from position) string {
	var lines []string
	for i, c := range u.callsAt(from) {
		if loop := c.loop(); i == 0 && loop != nil && loop.Head == c.at {
			c.at = loop.Shown
		}
		at, _ := u.object.Position(c.at)
		frames := u.object.Frames(c.at)
		names := c.names()
		for depth, name := range names {
			if isRejoined := depth > 0 && name == names[depth-1]; !isRejoined { // gcc splits a function, and inlines the part again
				lines = append(lines, name+" "+sourceOr(at, c.at))
			}
			if depth < len(frames) {
				at = frames[depth].CalledAt
			}
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "  in " + strings.Join(lines, "\n  called from ")
}

// describe returns an instruction as "uart_put (uart.c:31)", by the innermost inlined function.
func (c call) describe() string {
	at, _ := c.Function.Object.Position(c.at)
	return c.names()[0] + " " + sourceOr(at, c.at)
}

func sourceOr(at source.Position, address ir.Address) string {
	if at.Line == 0 {
		return fmt.Sprintf("(%#x)", address)
	}
	return fmt.Sprintf("(%s:%d)", path.Base(at.File), at.Line)
}
