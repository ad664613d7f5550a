package program

import "goldrun/internal/ir"

// A StackFrame is what a function has put on the stack by the time that it reaches some instruction.
type StackFrame struct {
	// Size is how far the stack pointer lies below the caller's.
	Size int
	// Link is how far below the caller's stack pointer the return address lies, or 0 while it is in its register.
	Link int
	// Exact is false once the function has moved the stack pointer by an amount that the code does not
	// show, as alloca does. Size is then the least that it can be.
	Exact bool
}

// StackFrames returns the frame ahead of each instruction, by address. It reads the code, since firmware
// seldom has unwinding tables.
func (g *Graph) StackFrames() map[ir.Address]StackFrame {
	frames := map[ir.Address]StackFrame{}
	var visit func(block int, frame StackFrame)
	visit = func(block int, frame StackFrame) {
		instructions := g.Blocks[block].Instructions
		if _, seen := frames[instructions[0].Addr]; seen {
			return
		}
		for i := range instructions {
			frame = g.Values().frameAt(&instructions[i], frame)
			frames[instructions[i].Addr] = frame
			frame = g.Values().withLink(&instructions[i], frame)
		}
		for _, edge := range g.Blocks[block].Successors {
			visit(edge.To, frame)
		}
	}
	if len(g.Blocks) > 0 {
		visit(0, StackFrame{Exact: true})
	}
	return frames
}

// frameAt returns the frame ahead of an instruction, given the one before.
func (v *Values) frameAt(in *Instruction, frame StackFrame) StackFrame {
	pointer := v.In(in, v.Convention().Stack)
	for pointer.From != nil && pointer.From.Role == RoleReturn { // it has not been taken, or a call before it has thrown
		pointer = v.In(pointer.From, pointer.Slot)
	}
	offset, exact := v.FrameOffset(v.Term(pointer))
	if frame.Exact = exact; exact {
		frame.Size = -int(offset)
	}
	if frame.Link > frame.Size {
		frame.Link = 0
	}
	return frame
}

// withLink notes where an instruction saves the return address, if it does.
func (v *Values) withLink(in *Instruction, frame StackFrame) StackFrame {
	link := v.Convention().Link
	if frame.Link != 0 || in.Stored == 0 || !in.Reads.Has(link) {
		return frame
	}
	for _, access := range v.frameAccesses(in) {
		if access.Value == v.Register(link) {
			frame.Link = -int(access.offset)
		}
	}
	return frame
}
