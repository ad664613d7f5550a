package isa

import (
	"errors"
	"slices"
	"strings"

	"goldrun/internal/ir"
)

// Editor changes instructions. It knows nothing of the code around them, or of which changes are
// worth making.
type Editor interface {
	Speller
	Changer
	Encoder
}

// Speller says how the changes of an instruction are written in a mutation table.
type Speller interface {
	// Form returns the parts of an instruction that a programmer's faults are in.
	Form(in *Inst) Form
	// Mutators returns every change of the classes OPTR, FLAG and OPRD that is worth trying on an
	// instruction. Some will not apply.
	Mutators(in *Inst) []string
	// Fields returns the operands that plug-ins see and change, by their names in lower case: a register's
	// name, an int64, a bool, or nil for one that this instruction lacks.
	Fields(in *Inst) map[string]any
	// Identity describes an instruction for its mutants' ids, without what it has from the linker.
	// literal stands for what it loads, or is "". The text must never change.
	Identity(in *Inst, linked bool, literal string) string
}

// Changer makes one instruction of another. The result may have no encoding, or no meaning.
type Changer interface {
	// Apply carries out a mutator of the class OPTR, FLAG or OPRD, other than one of a target. subject
	// names the instruction in a sentence.
	Apply(in *Inst, s Spelling, subject string) (Inst, Outcome, error)
	// WithCondition makes an instruction test another condition. Never skips it.
	WithCondition(in *Inst, to Cond) (Inst, error)
	// WithTarget sends a direct branch or call at an address elsewhere.
	WithTarget(in *Inst, at ir.Address, to ir.Location) (Inst, error)
	// Normal maps instructions that do the same in every state to one value, as far as Mutators can
	// produce them, and all that do nothing to the zero Inst. With deadFlags, the flags do not count.
	Normal(in *Inst, deadFlags bool) Inst
}

// Encoder turns instructions into bits.
type Encoder interface {
	// Realise returns what is to run for an edited instruction, and its bytes if they can take the original's
	// place on the oldest CPU that the file was built for. With deadFlags it may set or keep the flags to
	// that end. It fails for an instruction that the manual does not define.
	Realise(original, edited *Inst, deadFlags bool) (Inst, []byte, error)
	// InPlace returns the bytes of an added instruction if it can take the original's place, or nil.
	InPlace(original, added *Inst) []byte
	// Word decodes an instruction that is to be added to code, from its Bits. An error completes a
	// sentence about those.
	Word(bits uint32, mode ir.Mode) (Inst, error)
	// Assemble returns the Bits of an instruction that is to be added at a location. function finds a name.
	Assemble(text string, at ir.Location, function func(name string) (ir.Location, bool)) (uint32, error)
	// Write returns the Bits of instructions that carry out a chore, and change nothing else, or nil.
	Write(chore Chore, mode ir.Mode) []uint32
}

// Form is an instruction as a programmer's operator, condition and constant.
type Form struct {
	// Mnemonic is the first word of its text, without a condition.
	Mnemonic string
	// Operator is its name on the left of an OPTR mutator, and Slip the operation that a programmer
	// is most likely to write in its place, or "".
	Operator, Slip string
	// Cond is what COND mutators know it by.
	Cond     Cond
	Constant Constant
	// Skip is the mutator that leaves it out, where the condition Never does not.
	Skip string
}

// Constant is the number in an instruction that a programmer would have chosen.
type Constant struct {
	Role Role
	// Mutator, followed by another Value, changes it.
	Mutator string
	Value   uint32
	// Wide says that Value is only the low word of a number that does not fit one.
	Wide bool
	// Lsb is where a Part goes.
	Lsb uint8
	// Negated says that the instruction subtracts it, inverts it or compares with its negative.
	Negated bool
	// Float is the value of a constant with the role of that name. Value is then the largest that fits.
	Float float64
}

// IsZero reports whether there is a constant, and it is an integer 0.
func (c Constant) IsZero() bool {
	return c.Role != NoConstant && c.Role != Float && c.Value == 0 && !c.Wide
}

// FitsWord reports whether a 64-bit number is a 32-bit one, signed or not.
func FitsWord(value uint64) bool {
	return value == uint64(uint32(value)) || value == uint64(int32(value))
}

// Relatives maps each operation to the others of its families, which semicolons or lines part.
func Relatives(families string) map[string][]string {
	related := map[string][]string{}
	for _, family := range strings.FieldsFunc(families, func(r rune) bool { return r == ';' || r == '\n' }) {
		members := strings.Fields(family)
		for _, member := range members {
			for _, other := range members {
				if other != member && !slices.Contains(related[member], other) {
					related[member] = append(related[member], other)
				}
			}
		}
	}
	return related
}

// Role says what an instruction does with its constant.
type Role uint8

// The roles.
const (
	NoConstant Role = iota
	Whole           // it is the result
	Part            // it is the upper part of the result, which starts at bit Lsb
	Float           // it is the result, in floating point
	Addend
	Limit // of a comparison
	Mask
	Amount // of a shift
	Width  // of a bit field, or of a saturation
	Position
	Offset // of an access, which does not move its pointer
)

// Outcome is what applying a mutator tells.
type Outcome struct {
	Spelling string // the standard one
	Sentence string
}

// Mismatch is the error for a mutator that was meant for another instruction. It completes the
// sentence "the instruction there ...".
type Mismatch string

func (m Mismatch) Error() string { return "the instruction " + string(m) }

// Chore is a small job for added instructions.
type Chore struct {
	Kind          ChoreKind
	First, Second ir.Slot
	// Access gives the size of the value, and for Reverse whether it is signed.
	Access ir.Access
	Value  uint32
}

// ChoreKind says what a chore does to its first register.
type ChoreKind uint8

// The kinds of chore.
const (
	Set     ChoreKind = iota // to Value
	Double                   // as a floating-point number
	One                      // makes it 1, likewise
	Copy                     // from the second
	Swap                     // with the second
	Negate                   // as a floating-point number
	Reverse                  // its bytes
	Return                   // to the address that it holds
	Add                      // Value, which is signed, and leave the flags alone
	Load                     // from the second plus Value, which is signed
	Store                    // likewise
	Jump                     // by Value, which is signed, from the instruction that it stands in for
)

// What an assembler says of text that it cannot use.
var (
	ErrSyntax     = errors.New("goldrun cannot assemble that; docs/plugins.md lists what it can, and anything else can be given by its encoding, as a number")
	ErrNoEncoding = errors.New("that has no encoding in this instruction set")
)
