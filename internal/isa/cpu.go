package isa

import "goldrun/internal/ir"

// CPU is a State, as every guest's functions see it.
type CPU struct {
	ir.State
	*Convention
}

// PC returns the address of the next instruction to run.
func (c CPU) PC() ir.Address { return c.Location().PC() }

// Jump goes where a pointer to code leads.
func (c CPU) Jump(pointer ir.Address) { c.SetLocation(ir.Location{Address: pointer}) }

// Register reads a general register.
func (c CPU) Register(slot ir.Slot) uint64 { return c.Get(slot, c.Word) }

// SetRegister writes one.
func (c CPU) SetRegister(slot ir.Slot, value uint64) { c.Set(slot, c.Word, value) }

// StackPointer returns that register.
func (c CPU) StackPointer() ir.Address { return ir.Address(c.Register(c.Stack)) }

// ReturnAddress returns the link register: at a function's entry, a pointer to where it returns.
func (c CPU) ReturnAddress() ir.Address { return ir.Address(c.Register(c.Link)) }

// Argument returns the register of an integer argument, from 0.
func (c CPU) Argument(index int) uint64 { return c.Register(c.Arguments[index]) }

// SetArgument writes it.
func (c CPU) SetArgument(index int, value uint64) { c.SetRegister(c.Arguments[index], value) }

// Result returns the register of an integer result.
func (c CPU) Result() uint64 { return c.Register(c.Results[0]) }

// SetResult writes it.
func (c CPU) SetResult(value uint64) { c.SetRegister(c.Results[0], value) }

// EmitSame emits whether the general registers are as they were in a state.
func (r *Registers) EmitSame(b *ir.Builder, then ir.State) ir.Value {
	differences := b.Const(0)
	for slot := range r.General.All() {
		differences = b.Or(differences, b.Xor(b.Get(slot), b.Const(then[slot])))
	}
	return b.Compare(ir.Equal, differences, b.Const(0))
}

// DebugView is a CPU as GDB's target descriptions have it.
type DebugView struct {
	Architecture string
	// Registers is by GDB's register number.
	Registers []DebugRegister
}

// DebugVector is the Kind of a register of 16 bytes that can be shown as lanes of any size.
const DebugVector = "lanes"

// DebugRegister is a register that a debugger can read and write.
type DebugRegister struct {
	// Feature is the part of the target description that lists it, and Kind its type there.
	Feature, Name, Kind string
	Size                int
	Get                 func() uint64
	Set                 func(uint64)
	// GetUpper and SetUpper reach the second half of a register of 16 bytes.
	GetUpper func() uint64
	SetUpper func(uint64)
}
