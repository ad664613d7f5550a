package lift

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

func (l *lifter) branch() {
	in := l.in
	switch in.Op {
	case arm.B:
		l.jumpToTarget()
	case arm.BL, arm.BLX:
		l.call()
	case arm.BX, arm.BXJ:
		l.bxWritePC(l.reg(in.Rm))
	case arm.BXNS, arm.BLXNS:
		l.privileged()
	case arm.CBZ:
		l.If(l.Compare(ir.Equal, l.reg(in.Rn), l.Const(0)), l.jumpToTarget)
	case arm.CBNZ:
		l.If(l.Compare(ir.NotEqual, l.reg(in.Rn), l.Const(0)), l.jumpToTarget)
	case arm.TBB:
		l.tableBranch(ir.Byte1, l.reg(in.Rm))
	case arm.TBH:
		l.tableBranch(ir.Byte2, l.shiftLeft(l.reg(in.Rm), 1))
	case arm.IT: // its whole effect is in site.Next
	}
}

func (l *lifter) jumpToTarget() {
	target, thumb, _ := l.in.Target(uint32(l.site.Address))
	l.Jump(At(ir.Address(target), thumb, 0))
}

func (l *lifter) call() {
	if l.in.Op == arm.BLX && l.in.Operand != arm.OperandImm {
		l.bxWritePC(l.reg(l.in.Rm))
		l.setReg(arm.LR, l.Const(uint32(l.site.Next.Address)))
		return
	}
	l.setReg(arm.LR, l.Const(uint32(l.site.Next.Address)))
	l.jumpToTarget()
}

func (l *lifter) tableBranch(size ir.Access, offset ir.Value) {
	halfwords := l.loadUnaligned(size, l.Add(l.reg(l.in.Rn), offset))
	l.bxWritePC(l.Add(l.shiftLeft(halfwords, 1), l.Const(l.pc()|1)))
}
