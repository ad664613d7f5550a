package optimize

import "goldrun/internal/ir"

// overwritten is the part of the State that is written again before anything can see it.
type overwritten struct {
	slots ir.SlotSet
	flags ir.Flags
}

// prune turns what is not needed into Nop.
func (o *Optimizer) prune() {
	o.used = resize(o.used, len(o.block.Ops))
	o.markPauses()
	o.pruneBefore(len(o.block.Ops), overwritten{})
}

// markPauses marks as used the Begin of each instruction that follows a jump.
func (o *Optimizer) markPauses() {
	finished, jumped := 0, false
	for index := range o.block.Ops {
		switch op := &o.block.Ops[index]; op.Kind {
		case ir.Jump, ir.JumpIndirect:
			jumped = true
		case ir.Begin:
			if next := o.block.Points[op.Imm].Finished; next > finished {
				o.used[index], finished, jumped = jumped, next, false
			}
		}
	}
}

// pruneBefore sweeps back to the start of the block, or to the If that it is inside of. It returns
// the index there.
func (o *Optimizer) pruneBefore(end int, dead overwritten) (int, overwritten) {
	ops := o.block.Ops
	for index := end - 1; index >= 0; index-- {
		op := &ops[index]
		needed := true
		switch op.Kind {
		case ir.If:
			o.used[op.Args[0]] = true
			return index, dead
		case ir.EndIf:
			var inside overwritten
			index, inside = o.pruneBefore(index, dead)
			dead = overwritten{dead.slots.Intersect(inside.slots), dead.flags & inside.flags}
		case ir.Set:
			slot, t := ir.Slot(op.Imm), ops[op.Args[0]].Type
			slots := ir.SlotRange(slot, t.Slots())
			needed = slot+t.Slots() > ir.CPUSlots || !slots.Without(dead.slots).Empty() || !o.on(DeadSets)
			dead.slots = dead.slots.Union(slots)
		case ir.FlagsAdd, ir.FlagsSub, ir.FlagsAddCarry, ir.FlagsResult, ir.SetFlag:
			needed = ir.Flags(op.Imm)&^dead.flags != 0 || !o.on(DeadFlags)
			dead.flags |= ir.Flags(op.Imm)
		case ir.Load, ir.Store, ir.Jump, ir.JumpIndirect, ir.Trap:
			dead = overwritten{}
		case ir.Call:
			if helper := o.block.Helpers[op.Imm]; helper.Effect == ir.OnAnything {
				dead = overwritten{}
			} else if helper.Effect == ir.OnStatus {
				dead.slots = dead.slots.Without(ir.SlotRange(helper.Status, 1))
			} else if helper.Lanes != nil {
				needed = o.used[index] || !o.on(DeadCode)
			}
		case ir.Begin:
			if o.used[index] {
				dead = overwritten{}
			}
		default:
			needed = o.used[index] || !o.on(DeadCode)
			if needed && op.Kind == ir.Get {
				dead.slots = dead.slots.Without(ir.SlotRange(ir.Slot(op.Imm), op.Type.Slots()))
			} else if needed && op.Kind == ir.Condition {
				dead.flags &^= ir.Cond(op.Imm).Reads()
			}
		}
		if !needed {
			*op = ir.Op{Args: noArgs}
		}
		for _, arg := range &op.Args {
			if arg != ir.None {
				o.used[arg] = true
			}
		}
	}
	return 0, dead
}
