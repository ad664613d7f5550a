package isa

import "goldrun/internal/ir"

// Inst is an instruction of any guest: its bits, and what it takes to walk through code. It is a
// comparable value, and does not depend on an address.
type Inst struct {
	Bits uint32 // in the order that the guest's manual writes them
	Size uint8
	// Mode is the state that it was decoded in, and NextMode that of the instruction after it.
	Mode, NextMode ir.Mode

	Validity Validity
	Flow     Flow
	// Conditional says that it may do nothing, and Skipped that an edit has made it do nothing.
	Conditional, Skipped bool
	// Selects says that it always runs, and that a condition of the flags chooses its result.
	Selects bool
	// Governs counts the instructions after it that take their conditions from it.
	Governs uint8
	// Upper says that it holds the upper part of a constant which another instruction has the rest of.
	Upper bool
	Reach Reach

	// Edited is the guest's own comparable form of an instruction that an Editor made. It then counts,
	// and Bits does not: a mutant needs no encoding.
	Edited any
}

// Validity says whether the manual gives bits a meaning.
type Validity uint8

// The validities.
const (
	Undefined Validity = iota
	Unpredictable
	Defined
)

// Flow says where control goes when an instruction's condition passes.
type Flow uint8

// The kinds of flow.
const (
	FlowNext         Flow = iota // to the next instruction
	FlowJump                     // to Target
	FlowCall                     // to Target, and back
	FlowIndirectCall             // to an address in a register, and back
	FlowIndirectJump             // to any other computed address that does not look like a return
	FlowReturn                   // to the link register, to an address from the stack, or out of an exception
	FlowTrap                     // to a handler that usually comes back
	FlowStop                     // nowhere: undefined bits, and what is defined to be undefined
)

// Calls reports whether the flow is that of a call.
func (f Flow) Calls() bool { return f == FlowCall || f == FlowIndirectCall }

// Reach is what an instruction refers to by its distance.
type Reach struct {
	Kind ReachKind
	// FromWord says that Offset counts from the instruction's address rounded down to a multiple of 4.
	FromWord bool
	// InPages says that it counts pages of 4 KiB, from the instruction's own.
	InPages bool
	Size    uint8   // of a literal
	Mode    ir.Mode // of a target
	Offset  int32
}

// ReachKind says what an instruction does with its own address.
type ReachKind uint8

// The kinds of reach.
const (
	ReachesNothing ReachKind = iota
	ReachesTarget            // it branches or calls
	ReachesLiteral           // it loads a constant
	ReachesAddress           // it computes an address
	ReadsPC                  // in any other way
)

// IsPlain reports whether the instruction is defined, and does the same at any address.
func (in *Inst) IsPlain() bool {
	return in.Validity == Defined && in.Reach.Kind == ReachesNothing && (in.Flow == FlowNext || in.Flow >= FlowTrap)
}

func (in *Inst) reached(at ir.Address) ir.Address {
	if pageBits := 12; in.Reach.InPages {
		return (at>>pageBits + ir.Address(in.Reach.Offset)) << pageBits
	}
	if in.Reach.FromWord {
		at &^= 3
	}
	return at + ir.Address(in.Reach.Offset)
}

// Target returns the destination of a direct branch or call at an address.
func (in *Inst) Target(at ir.Address) (target ir.Location, ok bool) {
	return ir.At(in.reached(at), in.Reach.Mode), in.Reach.Kind == ReachesTarget
}

// Literal returns the constant that a load at an address reads from among the code.
func (in *Inst) Literal(at ir.Address) (literal ir.Address, size int, ok bool) {
	return in.reached(at), int(in.Reach.Size), in.Reach.Kind == ReachesLiteral
}

// Next returns what follows the instruction at an address.
func (in *Inst) Next(at ir.Address) ir.Location { return ir.At(at+ir.Address(in.Size), in.NextMode) }

// NextAfter is Next for when code runs in the instruction's place.
func (in *Inst) NextAfter(at ir.Address, code []Inst) ir.Location {
	mode := in.NextMode
	if in.Governs > 0 {
		mode = mode.Entered()
	}
	for i := range code {
		if code[i].Governs > 0 {
			mode = code[i].NextMode
		}
	}
	return ir.At(at+ir.Address(in.Size), mode)
}
