// Package mutation holds the words that the parts of mutation testing share: mutant, edit, verdict.
// Its sub-packages choose functions (scope), make mutants (mutator, table), run them (campaign)
// and tell of the result (report).
package mutation

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/program"
)

// Mutant is one fault: an edit or, in a complex mutant, several at once.
type Mutant struct {
	// ID survives relinking, and is the same in every object that links the same code.
	ID string
	// Name is what a mutation table calls it, if it came from one.
	Name string
	// Function is the name of the function that it belongs to, demangled.
	Function string
	Source   Source
	// Sentence says in plain words what changes.
	Sentence string
	// Diff, if not nil, is the same fault as an edit to the source.
	Diff *Diff
	// Decision is set for a forced decision: "if", "loop", "conditional" (?:) or "other".
	Decision string
	// Entry, if not 0, is an instruction in the edits' object at which the mutant counts as reached, though
	// no edit is: "if (a && b)" is reached with a, and forcing it false changes only the test of b.
	Entry ir.Address
	// Equivalent, if set, is the proof that no test can tell it from the original.
	Equivalent string
	// Traits are digests of what it changes in the source. Mutants that share one are copies of one fault,
	// which inlining, unrolling or another build has made. They hold within one process.
	Traits []uint64
	// Edits are all in one object. The first is where the mutant is shown.
	Edits []Edit
}

// Source is a place in the source code. Unknown parts are zero.
type Source struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column,omitempty"`
}

// Diff puts a text in place of some bytes of one line.
type Diff struct {
	// File is set if the line is not in the mutant's own, but in a header that defines a macro.
	File   string `json:"file,omitempty"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Length int    `json:"length"`
	Text   string `json:"text"`
}

// Apply returns the line as the edit leaves it. It reports false for a line that is too short.
func (d *Diff) Apply(line string) (string, bool) {
	start := d.Column - 1
	if start < 0 || d.Length < 0 || d.Length > len(line)-start {
		return "", false
	}
	return line[:start] + d.Text + line[start+d.Length:], true
}

// Edit changes one instruction or one datum.
type Edit struct {
	Class isa.Class
	// Mutator is spelled as in a mutation table: "sub->add".
	Mutator string
	Object  *program.Object
	// Address is the link-time address.
	Address ir.Address
	// Before and After are bytes in file order. After is nil where no patch of equal size says the same.
	Before, After []byte
	// Replacement is translated in the instruction's place, unless the class is Data. Each of its
	// instructions has its own condition, and sees the PC as the original does.
	Replacement []isa.Inst
	// Mode is the state in which Before is decoded, unless the class is Data.
	Mode ir.Mode
	// Once, unless 0, makes the fault transient: Replacement stands for only that execution of the
	// instruction, counted from 1 at the start of the test.
	Once uint32
}

// Original decodes the instruction that the edit replaces.
func (e *Edit) Original() isa.Inst { return e.Object.Arch.Decode(e.Before, e.Mode) }

// MaxMutants is the most that a campaign can have.
const MaxMutants = 5_000_000
