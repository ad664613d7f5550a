package jit

import (
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// NewHost makes a Host for a Compiler. It calls Frame.Lay, emits the frame's routines to Hot, and may
// fill its own cells among the words.
type NewHost func(c *Compiler, words ir.State) Host

// Host is the part of a back end that knows one CPU's instructions. It emits to the Compiler's Hot,
// and gets its registers from the Compiler.
type Host interface {
	Mover
	Jumper

	// Compute compiles an operation that only makes a value, other than Get.
	Compute(v ir.Value)
	// Load compiles one and its check. If the value is not needed, it is only the check.
	Load(op *ir.Op, n *Node, needed bool)
	Store(op *ir.Op, n *Node)
	// Shortcut compiles a call as the host's own instructions, or else emits nothing and reports false.
	Shortcut(op *ir.Op, helper *ir.Helper) bool

	// StoreFlags compiles one of the five operations that write flags, to wherever the host keeps them.
	StoreFlags(op *ir.Op)
	// ImportFlags moves the flags from the State to that place, and ExportFlags moves them back.
	ImportFlags(words ir.State)
	ExportFlags(words ir.State)
}

// Mover copies values, and keeps the host's flags. A register may be a general or a vector one.
type Mover interface {
	Copy(t ir.Type, to, from Register)
	// LoadNumber takes only a general register.
	LoadNumber(to Register, number uint64)
	LoadCell(t ir.Type, to Register, cell ir.Slot)
	StoreCell(t ir.Type, cell ir.Slot, from Register)
	// StoreValue may use scratch, or a register that is free.
	StoreValue(cell ir.Slot, v ir.Value)
}

// Jumper tests and jumps. A condition is named for what it means after Compare.
type Jumper interface {
	// Compare sets the host's flags for x - y, or for x - 0 if y is None.
	Compare(x, y ir.Value)
	// ReadFlags sets the host's flags to the guest's.
	ReadFlags()
	// AddToBudget leaves the host's flags at Less if the budget has become negative.
	AddToBudget(instructions int32)
	// Jump returns its own end, by which it is known from then on.
	Jump(when ir.Cond, target int32) (end int32)
	// Land aims a jump in Hot at what comes next.
	Land(end int32)
	// JumpIndirect goes through the jump table, or else to IndirectExit.
	JumpIndirect(address ir.Value)
	// EmitStub emits to Cold the way to Go for the site with a number.
	EmitStub(number int32, linkable bool)
	// Link aims the jump of a linkable site, which is in the cache, at a block or back at its Stub.
	Link(code *native.Code, s *Site, target int32)
}

// Always is the condition of a jump that has none.
const Always = ir.LessOrEqual + 1

// Buffer is code that is being emitted. Positions are offsets in the code cache.
type Buffer struct {
	Code   []byte
	Origin int32
	// FlagWrites counts the instructions that may change the host's flags.
	FlagWrites int
}

// Here returns the position of the next instruction.
func (b *Buffer) Here() int32 { return b.Origin + int32(len(b.Code)) }

func (b *Buffer) reset(origin int32) { b.Code, b.Origin = b.Code[:0], origin }
