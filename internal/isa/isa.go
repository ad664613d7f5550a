// Package isa is the contract between goldrun and an instruction set. Each guest is a folder below
// it, and package guests picks one for a file. Nothing above this contract names a guest.
//
// A guest says what its bits are (Decode), what they mean (Lift), how its compilers use the registers
// (Convention) and how an instruction can be changed (Editor). Everything else that goldrun knows of
// code is worked out from those, once for all guests.
package isa

import (
	"debug/elf"

	"goldrun/internal/ir"
)

// Arch is an instruction set, as one file uses it. It is safe for concurrent use.
type Arch interface {
	Decoder
	Layout
	Files
	// Lift emits an instruction's meaning for analysis: on a CPU that has every extension, and with any
	// condition as one If around all the rest. A jump through a pointer goes to it as it is. A Model
	// gives the meaning that runs.
	Lift(b *ir.Builder, in *Inst, site Site)
	Convention() *Convention
	Editor() Editor
}

// Decoder reads and prints the instructions of every extension.
type Decoder interface {
	// Decode reads the instruction at the start of code. If code is too short, it is Undefined and its
	// Size exceeds len(code).
	Decode(code []byte, mode ir.Mode) Inst
	// Text disassembles an instruction at an address, as objdump would. A target is in hexadecimal.
	Text(in *Inst, at ir.Address) string
	// Waits reports whether an instruction does no more than wait for an interrupt or an event, or signal one.
	Waits(in *Inst) bool
	// Listing is Text for an instruction that has no place, with a target as its distance: "b .+8".
	Listing(in *Inst) string
}

// Layout is what a guest's tool chains put between and around instructions. Code without symbols is
// told from data by it.
type Layout interface {
	// Alignment returns the number that an instruction's address is a multiple of.
	Alignment(mode ir.Mode) ir.Address
	// Filler returns the size of the padding that code starts with, or 0.
	Filler(code []byte, mode ir.Mode) int
	// Modes returns those that a function may be in, the one with the widest instructions first.
	Modes() []ir.Mode
	// Usual reports whether a compiler might write an instruction, at the start of a function or later.
	Usual(in *Inst, first bool) bool
	// TableHelper recognises the code of a routine that jumps by a table which follows its call.
	TableHelper(code []byte, mode ir.Mode) (Table, bool)
	// CallsAsJumps reports whether compilers use a call where a jump does not reach.
	CallsAsJumps(mode ir.Mode) bool
}

// Files is what a guest's files say, beyond what ELF does for all.
type Files interface {
	// Mapping reports whether a symbol such as "$t" marks the start of code, and in which mode.
	Mapping(symbol string) (mode ir.Mode, isCode bool)
	// Entry returns a pointer to where the CPU starts in an image that has no header.
	Entry(image []byte, at ir.Address) ir.Address
	// MayRunLinux is false if the file is for a CPU that cannot.
	MayRunLinux() bool
	// CountTraps counts what looks like a call to Linux in code, and like a semihosting call.
	CountTraps(code []byte) (linux, semihosting int)
}

// SectionData returns nil for a section that is missing or damaged.
func SectionData(section *elf.Section) []byte {
	if section == nil || section.Type == elf.SHT_NOBITS {
		return nil
	}
	data, _ := section.Data()
	return data
}

// Table describes the offsets that follow a call. The routine takes their index as its first argument.
type Table struct {
	// Size is that of an offset, and the table starts at a multiple of it.
	Size   ir.Address
	Signed bool
	// Shift scales an offset, which counts from the table's start.
	Shift uint8
}

// Model is one CPU, as an engine runs it. It is for one goroutine.
type Model interface {
	// Decode reads the instruction whose bytes start a little-endian word. It is Undefined if this CPU
	// rejects it, and nil if no instruction can start at that location. The result is good until the next call.
	Decode(word uint32, at ir.Location) *Inst
	// Lift emits what an instruction does, its condition included. Control that reaches the end of that
	// code goes on to site.Next, which is the caller's to arrange. The cause of each trap is a Trap.
	Lift(b *ir.Builder, in *Inst, site Site)
	// Adapt lets a model leave out what only rare states need. It reports whether code must be translated
	// again to run from this state, or to get past a trap, which may be nil.
	Adapt(state ir.State, trap Trap) bool
	// DebugView shows a state to a debugger.
	DebugView(state ir.State) DebugView
	// Arch returns the instruction set, with its registers and convention.
	Arch() Arch
}

// Site is where an instruction stands.
type Site struct {
	Address ir.Address
	// Next is what follows, and so where a call returns to.
	Next ir.Location
}

// Trap is an instruction that the machine must deal with. Each guest has a type of its own for it.
type Trap interface {
	ir.Toucher
	Where() Site
}

// Meaning returns the IR that an Arch gives an instruction, in a builder's storage.
func Meaning(arch Arch, b *ir.Builder, in *Inst, at ir.Address) *ir.Block {
	b.Reset(ir.Entry{})
	arch.Lift(b, in, Site{at, in.Next(at)})
	return &b.Block
}
