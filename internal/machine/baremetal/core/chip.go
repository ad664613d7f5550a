package core

import (
	"debug/elf"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// Chip is a model of CPU, and what the chips that are built around it have in common.
type Chip interface {
	// NewModel returns the half of the CPU that an engine runs.
	NewModel() isa.Model
	// NewCore returns the other half, for an engine whose memory is mapped. What it prints goes to console.
	NewCore(e *engine.Engine, config *machine.Config, start Start, console func([]byte)) (Core, error)
	// FindStart returns how an image begins.
	FindStart(*program.Object) Start
	// SetsStack reports whether an instruction copies a register to a stack pointer that the core keeps.
	SetsStack(*isa.Inst) bool
	// Place says what such chips have at an address.
	Place(address ir.Address) Place
}

// Start is where and how an image begins.
type Start struct {
	// Entry is a pointer to code, and Stack the first stack pointer.
	Entry, Stack ir.Address
	// Vectors is the address of a table that has those two, if HasVectors.
	Vectors    ir.Address
	HasVectors bool
	// NothingAtZero says that the chip shows no flash or ROM at address 0.
	NothingAtZero bool
}

// Place is what is usual at an address.
type Place struct {
	// Register has the accesses for which it may be taken for a register, if nothing else claims it.
	Register memory.Perm
	// Memory is set where chips have that rather than registers, and Private for the core's own registers.
	Memory, Private bool
	// Peripherals counts the bytes from here on that can be nothing else.
	Peripherals ir.Address
	// IsAlias says that the address stands for a bit of a word.
	IsAlias   bool
	Word, Bit ir.Address
}

// AnyLayout is part of a Chip whose architecture leaves the addresses to its makers.
type AnyLayout struct{}

func (AnyLayout) FindStart(object *program.Object) Start { return Start{Entry: object.Entry} }
func (AnyLayout) SetsStack(*isa.Inst) bool               { return false }
func (AnyLayout) Place(ir.Address) Place                 { return Place{Register: memory.Read | memory.Write} }

// Loaded returns the segments of an image that take up memory.
func Loaded(object *program.Object) []objfile.Segment {
	return slices.DeleteFunc(slices.Clone(object.Segments), func(s objfile.Segment) bool { return s.Type != elf.PT_LOAD || s.MemSize == 0 })
}
