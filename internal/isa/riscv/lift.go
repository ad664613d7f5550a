package riscv

import (
	"math/bits"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// The CPU's slots. x0 has one that nothing uses.
const (
	SlotX0 = ir.FirstGuestSlot
	// SlotReserved is 1 while a reservation is held, for the address in the next slot.
	SlotReserved        = SlotX0 + 32
	SlotReservedAddress = SlotReserved + 1
	// SlotFloatStatus has fflags and frm as a softfloat.Status, and SlotFRM has frm as it was written.
	SlotFloatStatus = SlotReservedAddress + 1
	SlotFRM         = SlotFloatStatus + 1
	// SlotFPGate is 0 while floating-point instructions may just run. The machine keeps it, by mstatus.FS.
	SlotFPGate = SlotFRM + 1
	SlotF0     = ir.CPUSlots - 32
)

// RegSlot returns the slot of a register.
func RegSlot(r Reg) ir.Slot {
	if r >= F0 {
		return SlotF0 + ir.Slot(r-F0)
	}
	return SlotX0 + ir.Slot(r)
}

// Trap is an instruction that the machine must deal with.
type Trap struct {
	Kind TrapKind
	Inst Inst // as translated, which may not be what memory holds
	Site isa.Site
}

// TrapKind says what a Trap needs.
type TrapKind uint8

// The kinds of trap.
const (
	// TrapIllegal is an instruction that the CPU rejects.
	TrapIllegal TrapKind = iota
	// TrapSystem is one that the machine carries out whole: ECALL, EBREAK, MRET, WFI, and an access to any
	// control and status register but those of the floating-point unit.
	TrapSystem
	// TrapFPGate is a floating-point instruction that has not run because SlotFPGate is set.
	TrapFPGate
	// TrapMisalignedJump is a jump that has not linked, on a CPU without C. The trap's value is its target.
	TrapMisalignedJump
)

// Where returns the instruction's place.
func (t *Trap) Where() isa.Site { return t.Site }

// Touches returns the registers that the machine reads and writes to carry out the instruction.
func (t *Trap) Touches() (reads, writes ir.SlotSet) {
	slots := func(r Reg) ir.SlotSet {
		if t.Kind != TrapSystem || r == Zero || r == NoReg {
			return ir.SlotSet{}
		}
		return ir.SlotsOf(RegSlot(r))
	}
	return slots(t.Inst.Rs1), slots(t.Inst.Rd)
}

// lifter is one instruction being lifted.
type lifter struct {
	*ir.Builder
	in   *Inst
	site isa.Site
	// running is false for analysis, which wants no checks that a working program passes.
	running bool
	// wordsOnly says that a jump to an odd halfword traps.
	wordsOnly bool
}

func (l *lifter) lift() {
	switch in, op := l.in, l.in.Op; {
	case in.skipped(), op == FENCE, op == FENCEI:
	case op == Undefined || op == UNIMP:
		l.trap(TrapIllegal)
	case op.Between(ADD, SET):
		l.setReg(in.Rd, l.binary(op, l.reg(in.Rs1), l.second()))
	case op.Between(CLZ, REV8):
		l.setReg(in.Rd, l.unary(l.reg(in.Rs1)))
	case op == LUI:
		l.setReg(in.Rd, l.Const(uint32(in.Imm)<<12))
	case op == AUIPC:
		l.setReg(in.Rd, l.Const(uint32(l.site.Address+ir.Address(in.Imm)<<12)))
	case op.Between(JAL, BRANCH):
		l.branch()
	case op.Between(LB, FSW):
		l.transfer()
	case op.Between(LRW, AMOMAXUW):
		l.atomic()
	case op.Between(FMADDS, FMVWX):
		l.floatingPoint()
	case op.Between(CSRRW, CSRRC) && CSR(in.Offset) >= FFlags && CSR(in.Offset) <= FCSR:
		l.floatControl()
	default:
		l.trap(TrapSystem)
	}
}

func (l *lifter) trap(kind TrapKind) { l.Trap(&Trap{kind, *l.in, l.site}, ir.None) }

func (l *lifter) reg(r Reg) ir.Value {
	if r == Zero {
		return l.Const(0)
	}
	return l.Get(RegSlot(r))
}

func (l *lifter) setReg(r Reg, value ir.Value) {
	if r != Zero {
		l.Set(RegSlot(r), value)
	}
}

func (l *lifter) second() ir.Value {
	if l.in.Immediate {
		return l.Const(uint32(l.in.Imm))
	}
	return l.reg(l.in.Rs2)
}

func (l *lifter) binary(op Op, x, y ir.Value) ir.Value {
	bit := func() ir.Value { return l.Shl(l.Const(1), y) }
	switch op {
	case ADD:
		return l.Add(x, y)
	case SUB:
		return l.Sub(x, y)
	case AND:
		return l.And(x, y)
	case OR:
		return l.Or(x, y)
	case XOR:
		return l.Xor(x, y)
	case ANDN:
		return l.And(x, l.Not(y))
	case ORN:
		return l.Or(x, l.Not(y))
	case XNOR:
		return l.Xor(x, l.Not(y))
	case SLL:
		return l.Shl(x, y)
	case SRL:
		return l.Shr(x, y)
	case SRA:
		return l.Sar(x, y)
	case ROL:
		return l.Ror(x, l.Sub(l.Const(0), y))
	case ROR:
		return l.Ror(x, y)
	case BCLR:
		return l.And(x, l.Not(bit()))
	case BEXT:
		return l.And(l.Shr(x, y), l.Const(1))
	case BINV:
		return l.Xor(x, bit())
	case BSET:
		return l.Or(x, bit())
	case SH1ADD, SH2ADD, SH3ADD:
		return l.Add(l.Shl(x, l.Const(uint32(op-SH1ADD)+1)), y)
	case MIN, MINU, MAX, MAXU:
		takesFirst := [...]ir.Cond{ir.Less, ir.Below, ir.Greater, ir.Above}[op-MIN]
		return l.Select(l.Compare(takesFirst, x, y), x, y)
	case SET:
		return l.Compare(ir.Cond(l.in.Cond), x, y)
	}
	return l.product(op, x, y)
}

func (l *lifter) product(op Op, x, y ir.Value) ir.Value {
	widen := func(x ir.Value, signed bool) ir.Value {
		if signed {
			return l.SignExtend(ir.I64, x, 32)
		}
		return l.Convert(ir.I64, x)
	}
	switch op {
	case MUL:
		return l.Mul(x, y)
	case MULH, MULHSU, MULHU:
		return l.Convert(ir.I32, l.Shr(l.Mul(widen(x, op != MULHU), widen(y, op == MULH)), l.Const(32)))
	case DIV:
		return l.Select(y, l.DivS(x, y), l.Const(^uint32(0)))
	case DIVU:
		return l.Select(y, l.DivU(x, y), l.Const(^uint32(0)))
	case REM:
		return l.Sub(x, l.Mul(l.DivS(x, y), y))
	case REMU:
		return l.Sub(x, l.Mul(l.DivU(x, y), y))
	}
	lowest := [...]uint32{0, 31, 32}[op-CLMUL]
	return l.Convert(ir.I32, l.Shr(l.Call(carrylessProduct, x, y), l.Const(lowest)))
}

var carrylessProduct = &ir.Helper{Name: "carry-less product", Result: ir.I64, Effect: ir.OnNothing, Func: func(_ ir.State, x, y, _ uint64) (product uint64) {
	for ; y != 0; y &= y - 1 {
		product ^= x << bits.TrailingZeros64(y)
	}
	return product
}}

var countOnes = &ir.Helper{Name: "count ones", Result: ir.I32, Effect: ir.OnNothing, Func: func(_ ir.State, x, _, _ uint64) uint64 {
	return uint64(bits.OnesCount64(x))
}}

func (l *lifter) unary(x ir.Value) ir.Value {
	switch l.in.Op {
	case CLZ:
		return l.Clz(x)
	case CTZ:
		trailing := l.And(l.Sub(x, l.Const(1)), l.Not(x))
		return l.Sub(l.Const(32), l.Clz(trailing))
	case CPOP:
		return l.Call(countOnes, x)
	case SEXTB:
		return l.SignExtend(ir.I32, x, 8)
	case SEXTH:
		return l.SignExtend(ir.I32, x, 16)
	case ZEXTH:
		return l.And(x, l.Const(0xffff))
	case ORCB: // a sum carries into the top bit of each byte that has any other bit set
		low := l.Const(0x7f7f7f7f)
		tops := l.And(l.Or(l.Add(l.And(x, low), low), x), l.Const(0x80808080))
		return l.Mul(l.Shr(tops, l.Const(7)), l.Const(0xff))
	}
	return l.ByteSwap(x)
}

func (l *lifter) branch() {
	in := l.in
	target := ir.Location{Address: ir.Address(uint32(l.site.Address) + uint32(in.Offset))}
	link := func() { l.setReg(in.Rd, l.Const(uint32(l.site.Next.Address))) }
	misaligned := func(target ir.Value) { l.Trap(&Trap{TrapMisalignedJump, *in, l.site}, target) }
	jump := func() {
		if l.wordsOnly && target.Address%4 != 0 {
			misaligned(l.Const(uint32(target.Address)))
			return
		}
		if in.Op == JAL {
			link()
		}
		l.Jump(target)
	}
	switch in.Op {
	case BRANCH:
		l.If(l.Compare(ir.Cond(in.Cond), l.reg(in.Rs1), l.second()), jump)
	case JAL:
		jump()
	default:
		pointer, hint := l.address(), ir.HintNone
		if l.running {
			pointer = l.And(pointer, l.Const(^uint32(1)))
		}
		if l.wordsOnly {
			l.If(l.And(pointer, l.Const(2)), func() { misaligned(pointer) })
		}
		if in.flow() == isa.FlowReturn {
			hint = ir.HintReturn
		}
		link()
		l.JumpIndirect(pointer, hint)
	}
}

func (l *lifter) address() ir.Value {
	if l.in.Offset == 0 {
		return l.reg(l.in.Rs1)
	}
	return l.Add(l.reg(l.in.Rs1), l.Const(uint32(l.in.Offset)))
}

func (l *lifter) transfer() {
	in, access := l.in, ir.Access(l.in.AccessSize())
	if in.Op == FLW || in.Op == FSW {
		l.gate()
	}
	switch in.Op {
	case SB, SH, SW, FSW:
		l.Store(access, l.address(), l.reg(in.Rs2))
	case LB, LH:
		l.setReg(in.Rd, l.Load(access|ir.Signed, l.address()))
	default:
		l.setReg(in.Rd, l.Load(access, l.address()))
	}
}

var atomicOperations = map[Op]Op{
	AMOADDW: ADD, AMOXORW: XOR, AMOANDW: AND, AMOORW: OR, AMOMINW: MIN, AMOMAXW: MAX, AMOMINUW: MINU, AMOMAXUW: MAXU,
}

func (l *lifter) atomic() {
	const word = ir.Byte4 | ir.Aligned
	in, address := l.in, l.reg(l.in.Rs1)
	switch in.Op {
	case LRW:
		l.setReg(in.Rd, l.Load(word, address))
		l.Set(SlotReserved, l.Const(1))
		l.Set(SlotReservedAddress, address)
	case SCW:
		passes := l.And(l.Get(SlotReserved), l.Compare(ir.Equal, address, l.Get(SlotReservedAddress)))
		l.If(passes, func() { l.Store(word, address, l.reg(in.Rs2)) })
		if l.running { // one that fails must still fault where a store would
			l.If(l.Xor(passes, l.Const(1)), func() { l.Store(word, address, l.Load(word, address)) })
		}
		l.Set(SlotReserved, l.Const(0))
		l.Set(SlotReservedAddress, l.Const(0)) // so that it cannot tell two equal states apart
		l.setReg(in.Rd, l.Xor(passes, l.Const(1)))
	default:
		old, value := l.Load(word, address), l.reg(in.Rs2)
		if in.Op != AMOSWAPW {
			value = l.binary(atomicOperations[in.Op], old, value)
		}
		l.Store(word, address, value)
		l.setReg(in.Rd, old)
	}
}
