package lift

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

// Instruction emits the meaning of one instruction, its condition included. It reads only the
// operand fields, so an edited instruction needs no encoding. Control that reaches the end of the
// emitted code goes on to site.Next, which is the caller's to arrange.
func Instruction(b *ir.Builder, in *arm.Inst, site Site, model *Model) {
	l := lifter{Builder: b, in: in, site: site, model: model, newPC: ir.None}
	switch {
	case !in.Thumb && l.has(arm.MProfile):
		l.trap(TrapUndefined) // there is no ARM state to be in
	case in.Cond == arm.NV:
	case in.Cond == arm.AL:
		l.execute()
	case in.Op.IsDataProcessing() && !in.S && in.Rd < arm.PC && !model.Guarded:
		// Computing it either way is cheaper than a branch that the host may mispredict.
		result := l.dataProcessingResult()
		l.setReg(in.Rd, l.Select(l.passes(), result, l.reg(in.Rd)))
	default:
		l.If(l.passes(), l.execute)
	}
}

// lifter is one instruction being lifted.
type lifter struct {
	*ir.Builder
	in    *arm.Inst
	site  Site
	model *Model
	// newPC is where the instruction goes once all else is done, or None.
	newPC ir.Value
}

// passes evaluates the condition. ARM and the IR number their conditions alike.
func (l *lifter) passes() ir.Value { return l.Condition(ir.Cond(l.in.Cond)) }

func (l *lifter) execute() {
	switch op := l.in.Op; {
	case op == arm.Undefined:
		l.trap(TrapUndefined)
	case op.IsDataProcessing():
		l.dataProcessing()
	case op.Between(arm.MUL, arm.USADA8):
		productLifter{l}.multiply()
	case op.Between(arm.QADD, arm.USAT16):
		l.saturating()
	case op.Between(arm.SADD16, arm.UHSUB8):
		l.parallel()
	case op.Between(arm.SXTB, arm.UXTAB16):
		l.extend()
	case op.Between(arm.ADR, arm.UBFX):
		l.setReg(l.in.Rd, l.bitOperation())
	case op.Between(arm.B, arm.IT):
		l.branch()
	case op.Between(arm.LDR, arm.STM):
		l.transfer()
	case op.IsVector():
		vectorLifter{l}.vector()
	default:
		l.system()
	}
	if l.newPC != ir.None {
		hint := ir.HintNone
		if l.in.Flow() == arm.FlowReturn {
			hint = ir.HintReturn
		}
		l.JumpIndirect(l.newPC, hint)
	}
}

func (l *lifter) has(features arm.Features) bool { return l.model.Features.Has(features) }

func (l *lifter) trap(kind TrapKind) { l.Trap(&Trap{kind, *l.in, l.site}, ir.None) }

// pc returns what the PC reads as.
func (l *lifter) pc() uint32 { return l.in.PC(uint32(l.site.Address)) }

func (l *lifter) reg(r arm.Reg) ir.Value {
	if r == arm.PC {
		return l.Const(l.pc())
	}
	return l.Get(RegSlot(r))
}

// setReg writes a register. Where the manual makes a write to the PC UNPREDICTABLE, it is a branch.
func (l *lifter) setReg(r arm.Reg, value ir.Value) {
	switch {
	case r == arm.PC:
		l.branchWritePC(value)
	case r == arm.SP && l.has(arm.MProfile):
		l.Set(RegSlot(r), l.mask(value, ^uint32(3)))
	default:
		l.Set(RegSlot(r), value)
	}
}

// branchWritePC branches within the instruction set.
func (l *lifter) branchWritePC(address ir.Value) {
	if l.in.Thumb {
		l.newPC = l.Or(address, l.Const(1))
	} else {
		l.newPC = l.mask(address, ^uint32(3))
	}
}

// bxWritePC branches to the instruction set that the low bit chooses.
func (l *lifter) bxWritePC(address ir.Value) { l.newPC = address }

// setLoadedReg is setReg with the manual's LoadWritePC.
func (l *lifter) setLoadedReg(r arm.Reg, value ir.Value) {
	if r == arm.PC && l.has(arm.V5T) {
		l.bxWritePC(value)
	} else {
		l.setReg(r, value)
	}
}

// setALUReg is setReg with the manual's ALUWritePC.
func (l *lifter) setALUReg(r arm.Reg, value ir.Value) {
	if r == arm.PC && !l.in.Thumb && l.has(arm.V7) {
		l.bxWritePC(value)
	} else {
		l.setReg(r, value)
	}
}
