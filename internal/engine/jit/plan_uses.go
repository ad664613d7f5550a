package jit

import "goldrun/internal/ir"

// IsFusedTest reports whether an operation computes its test by itself.
func (p *planner) IsFusedTest(test, user ir.Value) bool {
	if p.Ops[test].Kind != ir.Condition {
		return p.Ops[test].Kind == ir.Compare
	}
	for _, op := range p.Ops[test+1 : user] {
		if op.Kind != ir.Nop && op.Kind != ir.Const && op.Kind != ir.Get {
			return false
		}
	}
	return true
}

// AddsCarry reports whether an Add's second argument can come straight from the host's carry flag.
func (p *planner) AddsCarry(add ir.Value) bool {
	carry := p.Ops[add].Args[1]
	return p.IsFusedTest(carry, add) && ir.Cond(p.Ops[carry].Imm).Reads() == ir.FlagC
}

// ScaledIndex finds the argument of an Add that is a small left shift with no other user.
func (p *planner) ScaledIndex(add *ir.Op) (base, index ir.Value, shift uint8, ok bool) {
	for i, arg := range add.Args[:2] {
		op := &p.Ops[arg]
		if op.Kind == ir.Shl && p.Nodes[arg].uses == 1 && p.Ops[op.Args[1]].Kind == ir.Const && p.Ops[op.Args[1]].Imm <= 3 {
			return add.Args[1-i], op.Args[0], uint8(p.Ops[op.Args[1]].Imm), true
		}
	}
	return ir.None, ir.None, 0, false
}

func (p *planner) use(user ir.Value, values ...ir.Value) {
	for _, v := range values {
		if v != ir.None {
			p.Nodes[v].LastUse = max(p.Nodes[v].LastUse, user)
		}
	}
}

// flagNeeds is who needs the flags that hold at some place in the block.
type flagNeeds struct {
	// stored is the flags that generated code reads from where the host keeps them, here or in another block.
	stored ir.Flags
	// lastExit is, for each flag, the last unlikely exit that sees it.
	lastExit [4]ir.Value
}

func (f *flagNeeds) unlikelyExit(v ir.Value) {
	for flag := range f.lastExit {
		f.lastExit[flag] = max(f.lastExit[flag], v)
	}
}

// sweepBackwards finds the last use of each value, and the flag operations that can be deferred.
func (p *planner) sweepBackwards() {
	var needs flagNeeds
	depth := 0
	// overwrittenBy has the next Set of each slot. It hides an earlier one if no exit comes between.
	var overwrittenBy [ir.CPUSlots]ir.Value
	nextExit := ir.Value(0)
	for v := ir.Value(len(p.Ops) - 1); v >= 0; v-- {
		op, n := &p.Ops[v], &p.Nodes[v]
		if n.Check != 0 || n.charge != 0 || op.Kind >= ir.If && op.Kind != ir.Begin {
			nextExit = v
		}
		switch op.Kind {
		case ir.Nop, ir.Const:
		case ir.Get:
			for slot := ir.Slot(op.Imm) + 1 - p.Frame.Word.Slots(); slot < min(ir.Slot(op.Imm)+op.Type.Slots(), ir.CPUSlots); slot++ {
				overwrittenBy[slot] = 0
			}
		case ir.Begin:
			if n.charge != 0 {
				needs.unlikelyExit(v)
			}
		case ir.Set:
			if slot := ir.Slot(op.Imm); slot < ir.CPUSlots && p.Ops[op.Args[0]].Type == p.Frame.Word {
				if later := overwrittenBy[slot]; later != 0 && later < nextExit {
					p.dropSet(v)
				}
				overwrittenBy[slot] = v
			}
			if n.movedTo == 0 && !n.isDead {
				p.use(v, op.Args[0])
			}
		case ir.FlagsAdd, ir.FlagsSub, ir.FlagsAddCarry, ir.FlagsResult, ir.SetFlag:
			p.planFlags(v, &needs, depth > 0)
		case ir.Load, ir.Store:
			p.use(v, n.Base, op.Args[1])
			if n.Check != 0 {
				needs.unlikelyExit(v)
			}
		case ir.If:
			depth--
			p.useTest(v, op.Args[0], &needs)
		case ir.EndIf:
			depth++
		case ir.Call:
			p.use(v, op.Args[:]...)
			if p.Block.Helpers[op.Imm].Effect == ir.OnAnything {
				needs.stored = ir.AllFlags
			}
		case ir.Jump, ir.JumpIndirect:
			p.use(v, op.Args[0])
			if depth > 0 && p.Block.Trace {
				needs.unlikelyExit(v)
			} else {
				needs.stored = ir.AllFlags
			}
		case ir.Trap:
			if p.use(v, op.Args[0]); depth > 0 {
				needs.unlikelyExit(v)
			} else {
				needs.stored = ir.AllFlags
			}
		default:
			if n.LastUse != 0 || n.Destination != 0 {
				p.useArguments(v, &needs)
			}
		}
	}
}

// dropSet leaves out a Set, unless a pinned register is as good a place as any for its value.
func (p *planner) dropSet(set ir.Value) {
	op, n := &p.Ops[set], &p.Nodes[set]
	source := &p.Nodes[op.Args[0]]
	isDestination := n.movedTo != 0 || source.movedTo == set
	if source.LastUse != 0 && p.Frame.Pinned[op.Imm] != NoRegister && isDestination {
		return
	}
	if n.isDead = true; isDestination {
		source.Destination, source.movedTo = 0, 0
	}
}

func (p *planner) useArguments(v ir.Value, needs *flagNeeds) {
	op, user := &p.Ops[v], max(v, p.Nodes[v].movedTo)
	switch op.Kind {
	case ir.Select:
		p.useTest(v, op.Args[0], needs)
		p.use(v, op.Args[1], op.Args[2])
		return
	case ir.Condition:
		needs.stored |= ir.Cond(op.Imm).Reads()
	case ir.Add:
		if base, index, _, ok := p.ScaledIndex(op); ok {
			p.use(user, base, index)
			return
		}
		if p.AddsCarry(v) {
			p.use(v, op.Args[0])
			p.useTest(v, op.Args[1], needs)
			return
		}
	}
	p.use(user, op.Args[:]...)
}

func (p *planner) useTest(user, test ir.Value, needs *flagNeeds) {
	switch op := &p.Ops[test]; {
	case !p.IsFusedTest(test, user):
		p.use(user, test)
	case op.Kind == ir.Condition:
		needs.stored |= ir.Cond(op.Imm).Reads()
	default:
		p.use(user, op.Args[0], op.Args[1])
	}
}

func (p *planner) planFlags(v ir.Value, needs *flagNeeds, conditional bool) {
	op := &p.Ops[v]
	written, user := ir.Flags(op.Imm), v
	if conditional {
		// Both paths must leave the flags in the same form.
		needs.stored = ir.AllFlags
		p.useForFlags(v, op)
		return
	}
	p.Nodes[v].deferred = needs.stored&written == 0
	for flag := range needs.lastExit {
		if written&flagAt(flag) != 0 {
			if p.Nodes[v].deferred {
				user = max(user, needs.lastExit[flag])
			}
			needs.lastExit[flag] = 0
		}
	}
	if !p.Nodes[v].deferred {
		needs.stored = ir.AllFlags // what is deferred must be newer than all that is stored
	}
	needs.stored &^= written
	if !p.Nodes[v].deferred || user != v {
		p.useForFlags(user, op)
	}
}

func (p *planner) useForFlags(user ir.Value, op *ir.Op) {
	if op.Kind == ir.SetFlag {
		word, _ := p.AsBit(op.Args[0])
		p.use(user, word)
	} else {
		p.use(user, op.Args[:]...)
	}
}

// AsBit finds the word that a truth value is one bit of, if only the truth value itself.
func (p *planner) AsBit(truth ir.Value) (word ir.Value, bit uint8) {
	withConstant := func(v ir.Value, kind ir.Kind) (ir.Value, uint64, bool) {
		if op := &p.Ops[v]; op.Kind == kind && p.Ops[op.Args[1]].Kind == ir.Const {
			return op.Args[0], p.Ops[op.Args[1]].Imm, true
		}
		return v, 0, false
	}
	word, mask, masked := withConstant(truth, ir.And)
	source, count, _ := withConstant(word, ir.Shr)
	if masked && mask == 1 || !masked && count == 31 {
		return source, uint8(count % 32)
	}
	return truth, 0
}
