// Package arm64 is the guest for AArch64: what an unprivileged program can do on an ARMv8.2-A core such as the
// Neoverse N1. One table drives decoding, printing, encoding, assembling and random instances.
//
// An Inst is an instruction as objdump shows it: aliases such as cmp, mov and cset are rows of the table, and
// have meanings of their own. A meaning reads only Op and Args, so an edited instruction needs no encoding.
// A location has no mode.
package arm64

import (
	"encoding/binary"
	"slices"
	"strings"

	"goldrun/internal/isa"
)

// instSize is the number of bytes in every instruction.
const instSize = 4

// Inst is one decoded instruction. It is a plain comparable value.
type Inst struct {
	Row *Row // the encoding; nil if it is undefined or has none
	Raw uint32

	// Op is the mnemonic, or "" for bits that the CPU rejects.
	Op string
	// Vector says that it is of floating point or Advanced SIMD, whose mnemonics repeat those for integers.
	Vector bool
	// Skipped says that an edit has left it out.
	Skipped bool
	// DropsFlags says that an edit has given it an operation which cannot set the flags, as it did.
	DropsFlags bool
	Args       [5]Operand
}

// Defined reports whether the CPU knows the instruction.
func (in *Inst) Defined() bool { return in.Op != "" }

// Is reports whether the mnemonic is one of some.
func (in *Inst) Is(ops ...string) bool { return slices.Contains(ops, in.Op) }

// Operands returns those of Args that it has.
func (in *Inst) Operands() []Operand {
	count := 0
	for count < len(in.Args) && in.Args[count].Kind != Absent {
		count++
	}
	return in.Args[:count]
}

// Find returns the first operand of a kind, or nil.
func (in *Inst) Find(kind Kind) *Operand {
	for i := range in.Args {
		if in.Args[i].Kind == kind {
			return &in.Args[i]
		}
	}
	return nil
}

// Bytes returns Raw in file order.
func (in *Inst) Bytes() []byte { return binary.LittleEndian.AppendUint32(nil, in.Raw) }

// Operand is what stands between two commas, with any shift that follows it.
type Operand struct {
	Kind Kind
	Reg  Reg
	// Size is the number of bytes in a register, or in each of its lanes. For Memory it is that of the Index.
	Size uint8
	// Lanes is their number, Lane the one that is chosen, and Count the number of registers in a list.
	Lanes, Lane, Count uint8

	Addressing Addressing
	Index      Reg

	// Shift and Amount apply to a General, an Immediate or an Index.
	Shift  Shift
	Amount uint8

	// Style changes only how it is printed.
	Style Style
	Imm   int64
}

// Kind says what an operand is, and so which of its fields count.
type Kind uint8

// The kinds of operand.
const (
	Absent         Kind = iota
	General             // w1, x1, sp or xzr: Reg and Size
	Scalar              // b1, h1, s1, d1 or q1: Reg and Size
	Arranged            // v1.4s: Reg, Size and Lanes
	Element             // v1.s[2]: Reg, Size and Lane. With Lanes it is a group: v1.4b[2]
	List                // {v1.4s, v2.4s}: Reg, Count, Size and Lanes
	ElementList         // {v1.s, v2.s}[2]: Reg, Count, Size and Lane
	Immediate           // #0x10: Imm
	FloatImmediate      // #1.5: Imm has the bits of a float64
	Memory              // [x1, #8]: Reg, Addressing, and Imm or Index
	Label               // Imm from the instruction
	Page                // Imm from the start of the instruction's page
	Condition           // Imm is an isa.Cond
	SystemRegister      // Imm is a SysReg
	Word                // a name such as ish or zva: Imm is its place in words
	Scalable            // z1.b, or with Count {z1.b}: Reg
	Predicate           // p1, or with Size p1.b: Imm
)

// Style is how an operand is printed.
type Style uint8

// The styles. An Immediate is otherwise in hexadecimal.
const (
	Decimal   Style = 1 << iota
	ZeroShown       // an Amount of 0 is written out
	Zeroing         // p1/z
	InVectors       // [x1, #2, mul vl]
)

// Addressing says how a Memory operand gives its address.
type Addressing uint8

// The ways to address.
const (
	Offset       Addressing = iota // [x1, #8]
	PreIndex                       // [x1, #8]!
	PostIndex                      // [x1], #8
	Indexed                        // [x1, w2, sxtw #3]
	PostRegister                   // [x1], x2
)

// WritesBack reports whether an access moves its base register.
func (a Addressing) WritesBack() bool { return a != Offset && a != Indexed }

// Reg is the number of a register.
type Reg uint8

// The general registers that have a part to play. An encoding has 31 for both of the last two.
const (
	FP Reg = 29
	LR Reg = 30
	ZR Reg = 31
	SP Reg = 32
)

// Shift is a shift, or an extension with a shift to the left.
type Shift uint8

// The shifts and extensions, each group in the order of its encodings.
const (
	LSL Shift = iota
	LSR
	ASR
	ROR
	UXTB
	UXTH
	UXTW
	UXTX
	SXTB
	SXTH
	SXTW
	SXTX
	MSL // shifts ones in
)

var shiftNames = strings.Fields("lsl lsr asr ror uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx msl")

func (s Shift) String() string { return shiftNames[s] }

func (s Shift) extends() bool { return UXTB <= s && s <= SXTX }

// Value returns an Immediate with its shift applied.
func (o *Operand) Value() uint64 {
	if o.Shift == MSL {
		return ^(^uint64(o.Imm) << o.Amount)
	}
	return uint64(o.Imm) << o.Amount
}

// Cond returns what a Condition tests. The condition that is written nv holds always, as al does.
func (o *Operand) Cond() isa.Cond { return min(isa.Cond(o.Imm), isa.Always) }

func (o *Operand) bits() uint8 { return 8 * o.Size }

func general(r Reg, size uint8) Operand { return Operand{Kind: General, Reg: r, Size: size} }
func scalar(r Reg, size uint8) Operand  { return Operand{Kind: Scalar, Reg: r, Size: size} }
func hex(value int64) Operand           { return Operand{Kind: Immediate, Imm: value} }
func decimal(value int64) Operand       { return Operand{Kind: Immediate, Imm: value, Style: Decimal} }

func arranged(r Reg, size, lanes uint8) Operand {
	return Operand{Kind: Arranged, Reg: r, Size: size, Lanes: lanes}
}

// Features is a set of extensions.
type Features uint32

// The extensions. A row names them in any letter case.
const (
	Base Features = 1 << iota // with floating point and Advanced SIMD
	CRC
	LSE  // the atomics
	LOR  // limited ordering regions
	RCpc // ldapr
	RDM  // rounding doubling multiplications
	FP16
	DotProd
	AES // with pmull of 64 bits
	SHA1
	SHA2
	// Later stands for every extension that the CPU lacks. Their rows serve to print what libraries hold for other CPUs.
	Later

	// CPUFeatures are those of the CPU that goldrun is.
	CPUFeatures = Later - 1
	AllFeatures = CPUFeatures | Later
)

var featureNames = strings.Fields("base crc lse lor rcpc rdm fp16 dotprod aes sha1 sha2 later")

// Has reports whether f includes all of wanted.
func (f Features) Has(wanted Features) bool { return f&wanted == wanted }

func (f Features) String() string {
	var names []string
	for i, name := range featureNames {
		if f.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}
