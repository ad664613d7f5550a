// Package ir is the small language that guest instructions are lifted to and that back ends run.
// It knows nothing of any guest's encodings.
//
// A Block is a list of operations with one entry and any number of exits. Invariants:
//   - A value is the index of the operation that made it. It is used only later, and not outside
//     the If that it was made in.
//   - A 32-bit value has its upper half clear. Truth values are 32-bit, 0 or 1.
//   - An address has the type of the guest's pointers. Only a 64-bit guest sets flags from 64-bit values.
//   - The code after each Begin can be run again from there until its last Load or Store is
//     done. That makes faults precise, and lets a back end hand any awkward access to the stepper.
//   - State is exact wherever a block can be left: at every Jump, JumpIndirect, Trap, Load and Store,
//     and at the start of the instruction after one that may jump, where a budget can run out.
//
// Verify checks what can be checked of this.
package ir

// Value is the result of the operation with that index.
type Value int32

// None is the absent argument.
const None Value = -1

// Type is the width of a value.
type Type uint8

// The types. Statements have type Void.
const (
	Void Type = iota
	I32
	I64
)

// Bits returns the width of the type.
func (t Type) Bits() uint64 { return 32 * uint64(t) }

// Slots returns the number of slots that a value of the type fills.
func (t Type) Slots() Slot { return Slot(t) }

// Bytes returns the size of the type.
func (t Type) Bytes() Address { return 4 * Address(t) }

// Whole returns the access to a value of the type.
func (t Type) Whole() Access { return Access(t.Bytes()) }

// Signed reads the low bits of a number as the type's two's complement.
func (t Type) Signed(x uint64) int64 { return signed(x, t.Bits()) }

// Wrap cuts a number to the width of the type.
func (t Type) Wrap(x uint64) uint64 {
	if t == I32 {
		return uint64(uint32(x))
	}
	return x
}

// Kind says what an operation does. In the comments a, b and c are its arguments.
type Kind uint8

// The operations.
const (
	Nop Kind = iota

	// Functions of their arguments alone; Eval defines them.
	Const      // Imm
	Add        // a + b
	Sub        // a - b
	Mul        // a * b, the low half
	MulHighU   // the high half of the 64-bit a * b, unsigned
	MulHighS   // the same, signed
	DivU       // a / b; 0 if b is 0
	DivS       // the same, signed; overflow wraps
	And        // a & b
	Or         // a | b
	Xor        // a ^ b
	Shl        // a << b; b is 32-bit, and taken modulo the width in every shift
	Shr        // a >> b, unsigned
	Sar        // a >> b, signed
	Ror        // a rotated right by b
	Clz        // leading zeros of a, as a 32-bit number
	ByteSwap   // a with its bytes reversed
	SignExtend // the low Imm bits (8, 16 or 32) of a, sign-extended to Type
	Convert    // a, zero-extended or cut to Type
	Compare    // whether Cond(Imm) holds for a - b
	Select     // b if the 32-bit a is not 0, else c

	Get // Slot(Imm)
	Set // Slot(Imm) = a

	// The first four write the flags in Flags(Imm). a and b have one type.
	FlagsAdd      // the flags of a + b
	FlagsSub      // the flags of a - b
	FlagsAddCarry // the flags of a + b + c, where c is a truth value
	FlagsResult   // N and Z of a
	SetFlag       // the one flag Flags(Imm) = the truth value a
	Condition     // whether Cond(Imm) holds; this also reads a single flag

	Load     // memory at a, as Access(Imm) says; the top byte of a 64-bit address is ignored
	Store    // memory at a = b, as Access(Imm) says
	Peek     // Load with no check and no effect; meaningful only where Readable holds
	Readable // whether a Load of Access(Imm) at a would read plain memory; may err towards no

	If    // unless the 32-bit a is not 0, go on after the matching EndIf, whose index is Imm
	EndIf //

	Call // Block.Helpers[Imm](a, b, c)

	Begin        // what follows belongs to Block.Points[Imm]
	Jump         // finish the instruction and go to Op.Target
	JumpIndirect // finish the instruction and go to address a; JumpHint(Imm)
	Trap         // leave with Block.Traps[Imm] and a, if given; the instruction is unfinished

	kinds
)

// IsPure reports whether Eval defines the operation.
func (k Kind) IsPure() bool { return Const <= k && k <= Select }

// IsExit reports whether the operation leaves the block.
func (k Kind) IsExit() bool { return k == Jump || k == JumpIndirect || k == Trap }

// WritesFlags reports whether the operation writes the flags in its Imm.
func (k Kind) WritesFlags() bool { return FlagsAdd <= k && k <= SetFlag }

// Op is one operation.
type Op struct {
	Kind Kind
	Type Type // of the result
	Args [3]Value
	Imm  uint64
}

// contextShift is where a Jump's Imm has the Context, above the Address.
const contextShift = 48

// Target returns where a Jump goes.
func (op *Op) Target() Location {
	return Location{Address(op.Imm % (1 << contextShift)), uint32(op.Imm >> contextShift)}
}

// Access describes a little-endian memory access: a size in bytes, with options added.
type Access uint8

// Sizes and options of an Access. Byte8 is 64-bit, the others 32-bit.
const (
	Byte1 Access = 1
	Byte2 Access = 2
	Byte4 Access = 4
	Byte8 Access = 8

	Signed  Access = 16 // sign-extend a load
	Aligned Access = 32 // fault unless the address is a multiple of the size, or of 4 for Byte8
)

// Size returns the number of bytes accessed.
func (a Access) Size() Address { return Address(a & 15) }

// Misaligned reports whether the access must fault at this address.
func (a Access) Misaligned(address Address) bool {
	return a&Aligned != 0 && address&(min(a.Size(), 4)-1) != 0
}

// JumpHint tells a back end what an indirect jump probably is. It never changes the meaning.
type JumpHint uint8

// The hints.
const (
	HintNone JumpHint = iota
	HintReturn
)

// Helper is an operation written in Go: the home of whatever is rare or intricate.
type Helper struct {
	// Name stands for the function: two helpers of one name compute the same.
	Name   string
	Result Type
	Effect Effect
	// Func gets 0 for absent arguments, and wraps its result to Result. It must not touch the Location.
	Func func(state State, a, b, c uint64) uint64
	// Status is the one slot that a helper with effect OnStatus reads and writes.
	Status Slot
	// Reads and Writes are the CPU's slots that one with effect OnAnything uses. It sets all of Writes.
	Reads, Writes SlotSet
	// Float, if set, lets a back end use the host's floating point where that is the same.
	Float *FloatShortcut
	// Lanes, if set, lets it use the host's vector unit.
	Lanes *LaneShortcut
}

// Touches returns the CPU's slots that the helper reads and writes.
func (h *Helper) Touches() (reads, writes SlotSet) {
	if h.Effect == OnStatus {
		return SlotsOf(h.Status), SlotsOf(h.Status)
	}
	return h.Reads, h.Writes
}

// Effect bounds what a helper does to State.
type Effect uint8

// The effects.
const (
	OnAnything Effect = iota // a back end must give it all of State, the flags too
	OnStatus
	OnNothing
)

// FloatShortcut promises that a helper is a plain IEEE 754 operation which leaves its Status alone
// whenever Status&Mask == Want and no exception but "inexact" can arise: no argument is a NaN or
// infinite, and the result is exact zero or a number above the smallest normal one, in range.
// It rounds to nearest even, but for conversions to integers, which follow Rounding.
type FloatShortcut struct {
	Op         FloatOp
	Double     bool // whether the floating-point arguments (or else the result) are 64-bit
	Long       bool // whether the integer of a conversion is
	Rounding   Rounding
	Mask, Want uint32
	Tolerance
}

// Tolerance has the bits of a shortcut's Mask that need not be as it wants. Either may be 0.
type Tolerance struct {
	IfExact  uint32 // when the result is exact
	IfNormal uint32 // when no argument is subnormal
}

// FloatOp is an IEEE 754 operation on bit patterns.
type FloatOp uint8

// The operations that a shortcut can name.
const (
	FloatAdd          FloatOp = iota // a + b
	FloatSub                         // a - b
	FloatMul                         // a * b
	FloatDiv                         // a / b
	FloatSqrt                        // of a
	FloatMulAdd                      // a * b + c, fused
	FloatCompare                     // a with b, as Flags: N if less, Z|C if equal, C if greater
	FloatResize                      // a to the other precision
	FloatFromSigned                  // the integer a
	FloatFromUnsigned                //
	FloatToSigned                    // a, to an integer
	FloatToUnsigned                  //
)

// Entry is a place where execution can start. One guest instruction may be translated as several
// parts (instrumentation, replacements); Part is 0 except when resuming in their midst.
type Entry struct {
	Location
	Part uint32 // below 1<<14
}

// Key packs the entry into a number, which is quicker to hash. Addresses where no code can be share keys.
func (e Entry) Key() uint64 {
	const contextAt = AddressBits + 1
	return uint64(min(e.Address, 1<<AddressBits)) | uint64(e.Context)<<contextAt | uint64(e.Part)<<(contextAt+15)
}

// Point is a restartable place in a block.
type Point struct {
	Entry
	// Finished counts the block's instructions before this one. A jump from here finishes one more.
	Finished int
}

// Block is the translation of a run of guest instructions, which a jump may leave early.
type Block struct {
	Entry Entry
	// Length is the number of guest instructions, and so the most that one pass can finish.
	Length int
	// Trace says that the block runs often, and mostly to its end. It never changes the meaning.
	Trace   bool
	Ops     []Op
	Points  []Point
	Helpers []*Helper
	Traps   []any
}
