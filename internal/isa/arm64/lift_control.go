package arm64

import (
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// idleOps are the hints, barriers and cache maintenance. The engine notices writes to code by itself.
var idleOps = strings.Fields(`nop hint yield wfe wfi sev sevl esb psb tsb csdb clearbhb bti xpaclri
	pacia1716 pacib1716 autia1716 autib1716 paciaz paciasp pacibz pacibsp autiaz autiasp autibz autibsp
	dsb dmb isb ssbb pssbb ic prfm prfum`)

func controlMeanings() map[string]meaning {
	all := map[string]meaning{
		"b": (*lifter).jump, "bl": (*lifter).call, branchIf: (*lifter).jumpOnFlags, compareAndBranch: (*lifter).jumpOnComparison,
		"cbz": jumpOnRegister(ir.Equal), "cbnz": jumpOnRegister(ir.NotEqual), "tbz": jumpOnBit(ir.Equal), "tbnz": jumpOnBit(ir.NotEqual),
		"br": (*lifter).jumpToRegister, "blr": (*lifter).jumpToRegister, "ret": (*lifter).jumpToRegister,
		"svc": func(l *lifter) { l.trap(TrapSupervisorCall) }, "brk": func(l *lifter) { l.trap(TrapBreakpoint) },
		"clrex": (*lifter).clearExclusive, "dc": (*lifter).maintainData, "mrs": (*lifter).readSystem, "msr": (*lifter).writeSystem,
	}
	for _, op := range idleOps {
		all[op] = func(*lifter) {}
	}
	return all
}

func (l *lifter) jump() { l.Jump(ir.Location{Address: l.in.Find(Label).reached(l.site.Address)}) }

func (l *lifter) link() { l.setReg(LR, l.Const64(uint64(l.site.Next.Address))) }

func (l *lifter) call() {
	l.link()
	l.jump()
}

func (l *lifter) jumpOnFlags() {
	if l.arg(0).Cond() == isa.Always {
		l.jump()
	} else {
		l.If(l.holds(l.arg(0)), l.jump)
	}
}

func (l *lifter) jumpOnComparison() {
	t := typeOfSize(l.arg(1).Size)
	l.If(l.Compare(ir.Cond(l.arg(0).Cond()), l.operand(l.arg(1), t), l.operand(l.arg(2), t)), l.jump)
}

func jumpOnRegister(cond ir.Cond) meaning {
	return func(l *lifter) { l.If(l.Compare(cond, l.source(0), l.constant(l.width(), 0)), l.jump) }
}

// testsSign reports whether tbz or tbnz has the highest bit of its register, as compilers write x < 0.
func (in *Inst) testsSign() bool { return in.Args[1].Imm == int64(in.Args[0].bits())-1 }

func jumpOnBit(cond ir.Cond) meaning {
	ofSign := map[ir.Cond]ir.Cond{ir.Equal: ir.GreaterOrEqual, ir.NotEqual: ir.Less}[cond]
	return func(l *lifter) {
		x, zero := l.source(0), l.constant(l.width(), 0)
		if l.in.testsSign() {
			l.If(l.Compare(ofSign, x, zero), l.jump)
		} else {
			l.If(l.Compare(cond, l.And(x, l.like(x, 1<<l.arg(1).Imm)), zero), l.jump)
		}
	}
}

func (l *lifter) jumpToRegister() {
	through, hint := LR, ir.HintNone
	if l.arg(0).Kind == General {
		through = l.arg(0).Reg
	}
	pointer := l.reg(through, ir.I64)
	switch l.in.Flow() {
	case isa.FlowReturn:
		hint = ir.HintReturn
	case isa.FlowIndirectCall:
		l.link()
	}
	l.JumpIndirect(pointer, hint)
}

func (in *Inst) zeroesBlock() bool { return in.Op == "dc" && words[in.Args[0].Imm] == "zva" }

func (l *lifter) maintainData() {
	if !l.in.zeroesBlock() {
		return
	}
	block, zero := l.And(l.read(l.arg(1)), l.Const64(^uint64(zeroedBlock-1))), l.Const64(0)
	for offset := int64(0); offset < zeroedBlock; offset += 8 {
		l.Store(ir.Byte8, l.plus(block, offset), zero)
	}
}

var floatStatusBits = map[SysReg]uint32{FPCR: FPCRBits, FPSR: FPSRBits}

func (l *lifter) readSystem() {
	switch r, to := SysReg(l.arg(1).Imm), l.arg(0); r {
	case NZCV:
		bits := l.Const(0)
		for i, flag := range flagOrder {
			bits = l.Or(bits, l.Shl(l.Flag(flag), l.Const(uint32(31-i))))
		}
		l.write(to, bits)
	case FPCR, FPSR:
		l.write(to, l.And(l.Get(SlotFloatStatus), l.Const(floatStatusBits[r])))
	case TPIDR:
		l.write(to, l.Get64(SlotThread))
	case CNTVCT:
		l.trap(TrapCounter)
	default:
		if value, readable := r.constant(); readable {
			l.write(to, l.Const64(value))
		} else {
			l.trap(TrapUndefined)
		}
	}
}

func (l *lifter) writeSystem() {
	switch r, from := SysReg(l.arg(0).Imm), l.arg(1).Reg; r {
	case NZCV:
		bits := l.operand(l.arg(1), ir.I32)
		for i, flag := range flagOrder {
			l.SetFlag(flag, l.field(bits, uint8(31-i), 1, false))
		}
	case FPCR, FPSR:
		kept := l.And(l.Get(SlotFloatStatus), l.Const(^floatStatusBits[r]))
		l.Set(SlotFloatStatus, l.Or(kept, l.And(l.reg(from, ir.I32), l.Const(floatStatusBits[r]))))
	case TPIDR:
		l.Set(SlotThread, l.reg(from, ir.I64))
	default:
		l.trap(TrapUndefined)
	}
}
