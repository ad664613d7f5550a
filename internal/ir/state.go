package ir

// Slot names one 32-bit word of State. A 64-bit value fills two slots, low word first.
type Slot uint32

const (
	// The pair at SlotAddress and SlotContext hold the Location. They are current only outside
	// translated code: no block reads or writes them.
	SlotAddress Slot = iota
	_
	// SlotFlags holds one byte per flag, 0 or 1, N lowest. Blocks reach it by the flag operations.
	SlotFlags
	SlotContext
	// FirstGuestSlot is where the lifter's layout begins.
	FirstGuestSlot

	// CPUSlots is the size of the CPU, which snapshots hold. Later slots are scratch words for
	// instrumentation: counters and marks that outlive a restore.
	CPUSlots Slot = 256
	// Slots is the length of State.
	Slots Slot = 1 << 21
)

// State is the CPU's words, then the scratch words.
type State []uint32

// Address is a place in a guest's memory.
type Address uint64

// AddressBits bounds where a 64-bit guest can have memory. It may compute any address.
const AddressBits = 34

// Space returns the number of addresses at which a guest with pointers of this type can have memory.
func (t Type) Space() Address { return 1 << min(t.Bits(), AddressBits) }

// Location is a place in the guest's code, with everything that its translation depends on.
// Instructions start at even addresses. What the other bits mean is the guest's own business.
type Location struct {
	// Address is as a pointer to the code has it, and so as an indirect jump gives it.
	Address Address
	// Context is further decoder state, below 1<<15. It is 0 after an indirect jump.
	Context uint32
}

// Mode is what a Location holds beside the place: the pointer's low bit, and above it the Context.
type Mode uint16

// Entered returns the mode that a jump would arrive in.
func (m Mode) Entered() Mode { return m & 1 }

// At returns the location of an instruction.
func At(address Address, mode Mode) Location {
	return Location{address&^1 | Address(mode&1), uint32(mode >> 1)}
}

// PC returns where the instruction lies.
func (l Location) PC() Address { return l.Address &^ 1 }

// Mode returns the state in which it is decoded.
func (l Location) Mode() Mode { return Mode(l.Context<<1) | Mode(l.Address&1) }

// Location returns the instruction that runs next.
func (s State) Location() Location { return Location{Address(s.Get64(SlotAddress)), s[SlotContext]} }

// SetLocation chooses the instruction that runs next.
func (s State) SetLocation(l Location) {
	s.Set64(SlotAddress, uint64(l.Address))
	s[SlotContext] = l.Context
}

// Get64 reads a pair of slots.
func (s State) Get64(slot Slot) uint64 { return uint64(s[slot]) | uint64(s[slot+1])<<32 }

// Set64 writes a pair of slots.
func (s State) Set64(slot Slot, value uint64) { s[slot], s[slot+1] = uint32(value), uint32(value>>32) }

// Get reads a value of either type.
func (s State) Get(slot Slot, t Type) uint64 {
	if t == I64 {
		return s.Get64(slot)
	}
	return uint64(s[slot])
}

// Set writes a value of either type.
func (s State) Set(slot Slot, t Type, value uint64) {
	if s[slot] = uint32(value); t == I64 {
		s[slot+1] = uint32(value >> 32)
	}
}

// Flags is a set of condition flags, each at its place in SlotFlags.
type Flags uint32

// The flags: negative, zero, carry (after a subtraction: no borrow) and overflow.
const (
	FlagN Flags = 1 << (8 * iota)
	FlagZ
	FlagC
	FlagV

	AllFlags = FlagN | FlagZ | FlagC | FlagV
)

// Flags returns the flags that are set.
func (s State) Flags() Flags { return Flags(s[SlotFlags]) }

// SetFlags replaces the flags in mask.
func (s State) SetFlags(mask, values Flags) {
	s[SlotFlags] = uint32(s.Flags()&^mask | values&mask)
}

// Cond is a test of the flags, named for what it means after a subtraction.
type Cond uint8

// The conditions. Each is next to its opposite.
const (
	Equal Cond = iota
	NotEqual
	AboveOrEqual // unsigned; carry set
	Below
	Negative
	NotNegative
	Overflow
	NoOverflow
	Above
	BelowOrEqual
	GreaterOrEqual // signed
	Less
	Greater
	LessOrEqual
)

// Not returns the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }

// Reads returns the flags that the condition depends on.
func (c Cond) Reads() Flags {
	return [...]Flags{FlagZ, FlagC, FlagN, FlagV, FlagC | FlagZ, FlagN | FlagV, FlagN | FlagV | FlagZ}[c>>1]
}

// Holds evaluates the condition.
func (c Cond) Holds(flags Flags) bool {
	negative, zero, carry, overflow := flags&FlagN != 0, flags&FlagZ != 0, flags&FlagC != 0, flags&FlagV != 0
	var holds bool
	switch c &^ 1 {
	case Equal:
		holds = zero
	case AboveOrEqual:
		holds = carry
	case Negative:
		holds = negative
	case Overflow:
		holds = overflow
	case Above:
		holds = carry && !zero
	case GreaterOrEqual:
		holds = negative == overflow
	case Greater:
		holds = negative == overflow && !zero
	}
	return holds != (c&1 == 1)
}
