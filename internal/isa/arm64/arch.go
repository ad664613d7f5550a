package arm64

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// Arch is AArch64. Files do not say which extensions they need, so it is the same for all.
type Arch struct{}

// NewArch returns the architecture.
func NewArch() *Arch { return &Arch{} }

func (*Arch) Convention() *isa.Convention { return convention() }
func (*Arch) Editor() isa.Editor          { return editor{} }

func (*Arch) Decode(code []byte, _ ir.Mode) isa.Inst {
	if len(code) < instSize {
		return isa.Inst{Size: instSize, Flow: isa.FlowStop}
	}
	return describe(new(Decode(binary.LittleEndian.Uint32(code), AllFeatures)))
}

func (*Arch) Text(in *isa.Inst, at ir.Address) string { return new(Operands(in)).Text(at) }
func (*Arch) Listing(in *isa.Inst) string             { return Operands(in).String() }
func (*Arch) Waits(in *isa.Inst) bool                 { return new(Operands(in)).Is("wfi", "wfe", "sev", "sevl") }

func (*Arch) Lift(b *ir.Builder, in *isa.Inst, site isa.Site) {
	(&lifter{Builder: b, in: new(Operands(in)), site: site}).lift()
}

func (*Arch) Alignment(ir.Mode) ir.Address                  { return instSize }
func (*Arch) Modes() []ir.Mode                              { return []ir.Mode{0} }
func (*Arch) CallsAsJumps(ir.Mode) bool                     { return false }
func (*Arch) TableHelper([]byte, ir.Mode) (isa.Table, bool) { return isa.Table{}, false }

const noOperation = 0xd503201f

func (*Arch) Filler(code []byte, _ ir.Mode) int {
	if len(code) >= instSize && slices.Contains([]uint32{0, noOperation}, binary.LittleEndian.Uint32(code)) {
		return instSize
	}
	return 0
}

func (*Arch) Usual(in *isa.Inst, _ bool) bool { return in.Bits != 0 && in.Validity == isa.Defined }

func (*Arch) MayRunLinux() bool                        { return true }
func (*Arch) Entry(_ []byte, at ir.Address) ir.Address { return at }

// Mapping knows "$x", which a dot and any text may follow.
func (*Arch) Mapping(symbol string) (ir.Mode, bool) {
	return 0, symbol == "$x" || strings.HasPrefix(symbol, "$x.")
}

func (*Arch) CountTraps(code []byte) (linux, semihosting int) {
	const supervisorCall, semihostingCall = "\x01\x00\x00\xd4", "\x00\x00\x5e\xd4" // svc #0 and hlt #0xf000
	return bytes.Count(code, []byte(supervisorCall)), bytes.Count(code, []byte(semihostingCall))
}

// Operands returns an instruction as the encoding table has it.
func Operands(in *isa.Inst) Inst {
	if edited, ok := in.Edited.(Inst); ok {
		return edited
	}
	return Decode(in.Bits, AllFeatures)
}

// Edited is the reverse of Operands, for an instruction that need have no encoding.
func Edited(in Inst) isa.Inst {
	described := describe(&in)
	described.Edited = in
	return described
}

func describe(in *Inst) isa.Inst {
	described := isa.Inst{
		Bits: in.Raw, Size: instSize, Validity: in.validity(), Flow: in.Flow(),
		Conditional: in.Skipped || in.branchesIf(), Skipped: in.Skipped, Selects: in.selects() && !in.Skipped,
		Upper: in.Op == "adrp" || in.Op == "movk",
	}
	if page := in.Find(Page); page != nil {
		described.Reach = isa.Reach{Kind: isa.ReachesAddress, InPages: true, Offset: int32(page.Imm >> pageBits)}
	} else if label := in.Find(Label); label != nil {
		described.Reach = isa.Reach{Kind: isa.ReachesAddress, Offset: int32(label.Imm), Size: uint8(in.AccessSize())}
		if described.Reach.Size > 0 {
			described.Reach.Kind = isa.ReachesLiteral
		} else if described.Flow != isa.FlowNext {
			described.Reach.Kind = isa.ReachesTarget
		}
	}
	return described
}

func (in *Inst) branchesIf() bool {
	return in.Op == branchIf && in.Args[0].Cond() != isa.Always || in.Is("cbz", "cbnz", "tbz", "tbnz", compareAndBranch)
}

func (in *Inst) validity() isa.Validity {
	switch {
	case !in.Defined() && !isSVE(in.Raw): // what surrounds an instruction of SVE is still code
		return isa.Undefined
	case in.Unpredictable():
		return isa.Unpredictable
	}
	return isa.Defined
}

// Unpredictable reports whether the manual lets CPUs differ on it, because it names one register for two jobs.
func (in *Inst) Unpredictable() bool {
	t := in.transfer()
	if t == nil {
		return false
	}
	data, memory := t.parts(in)
	moves := func(r Reg) bool {
		return slices.ContainsFunc(data, func(o Operand) bool { return o.Kind == General && o.Reg == r })
	}
	switch loadsPair := len(data) == 2 && (t.kind == plainLoad || t.kind == exclusiveLoad); {
	case t.kind == exclusiveStore:
		return moves(in.Args[0].Reg) || in.Args[0].Reg == memory.Reg
	case loadsPair && data[0].Reg == data[1].Reg:
		return true
	}
	return memory.Addressing.WritesBack() && moves(memory.Reg)
}

// Flow says where control goes after the instruction.
func (in *Inst) Flow() isa.Flow {
	switch in.Op {
	case "":
		if isSVE(in.Raw) {
			return isa.FlowTrap
		}
		return isa.FlowStop
	case "udf", "hlt", "brk": // compilers write brk for __builtin_trap, with nothing after it
		return isa.FlowStop
	case "svc":
		return isa.FlowTrap
	case "b", branchIf, compareAndBranch, "cbz", "cbnz", "tbz", "tbnz":
		return isa.FlowJump
	case "bl":
		return isa.FlowCall
	case "blr":
		return isa.FlowIndirectCall
	case "br":
		if in.Args[0].Reg == LR {
			return isa.FlowReturn
		}
		return isa.FlowIndirectJump
	case "ret", "retaa", "retab":
		return isa.FlowReturn
	}
	return isa.FlowNext
}
