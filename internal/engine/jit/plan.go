package jit

import (
	"goldrun/internal/ir"
)

// Node is what the compiler knows about an operation and its value.
type Node struct {
	// LastUse is the last operation that needs the value, or 0 if none does.
	LastUse ir.Value
	uses    int32
	// Destination is a slot that is set to the value as soon as that exists, or 0.
	Destination ir.Slot
	// movedTo is the operation that does this one's work: the source of a Set that has become a
	// Destination, or the Set at which a sum is computed. It is 0 for work done in place.
	movedTo ir.Value
	// widenedBy is a Convert of the value that follows at once and has had a Destination, or 0.
	widenedBy ir.Value

	// An access is at base+offset. base is None for a constant address.
	Base   ir.Value
	Offset int32
	// Check is the index of the check that comes before this access, counting from 1.
	Check int32
	// SameAs is an earlier value that a load is known to read, or 0. Such a value is worth keeping
	// in a register until wantedUntil, but not worth spilling.
	SameAs, wantedUntil ir.Value
	// charge is what a Begin takes from the budget.
	charge int32

	stored    bool // a slot is set to it
	addressed bool // it is a sum that an access has taken apart
	deferred  bool // it is a flag operation that only unlikely exits need
	isWritten bool // the guest stores it
	isDead    bool // it is a Set that nothing can see
	IsFloat   bool // an operation in the vector registers uses it
	bank      bank

	// Where the value is now: in any number of registers, and in at most one slot or cell.
	Registers RegisterSet
	Home      ir.Slot
}

// planner decides, before any code is emitted, what is fused, moved, shared or left out.
type planner struct {
	Frame  *Frame
	Block  *ir.Block
	Ops    []ir.Op
	Nodes  []Node
	Checks []Check

	// What holds on every path to the current operation: checks passed, and words of memory known.
	open     []int32
	contents []content
	scopes   []scope
	// lastHelper voids the entries from before it: a helper might do anything to memory.
	lastHelper ir.Value
	// contentsFloor voids the contents that were too far back for a store to look at.
	contentsFloor ir.Value
	// stretch names the operations that will most likely run if the first of them does.
	stretch ir.Value
	// lastExit is the latest operation that a Set cannot move above, and lastIf the latest If or EndIf.
	lastExit, lastIf ir.Value
	lastAccess       [ir.CPUSlots]ir.Value
	usesVectors      bool
}

// scope is the planner's lists as they were at an If.
type scope struct {
	open, contents int
	stretch        ir.Value
}

// traceCharge is the instructions that a trace pays for at once, at least. Near the end of a budget
// that many may have to be stepped through.
const traceCharge = 48

func (p *planner) plan(block *ir.Block) {
	p.Block, p.Ops = block, block.Ops
	if cap(p.Nodes) < len(p.Ops) {
		p.Nodes = make([]Node, 2*len(p.Ops))
	}
	p.Nodes = p.Nodes[:len(p.Ops)]
	clear(p.Nodes)
	clear(p.lastAccess[:])
	p.Checks, p.open, p.contents = p.Checks[:0], p.open[:0], p.contents[:0]
	p.lastExit, p.lastIf, p.lastHelper, p.contentsFloor, p.stretch = 0, 0, 0, 0, 0
	p.usesVectors = false
	p.sweepForwards()
	p.planBanks()
	p.sweepBackwards()
}

func (p *planner) sweepForwards() {
	// The budget is charged in advance for each run of instructions up to one that may jump.
	var payer *Node
	charged, jumped := 0, false
	for index := range p.Ops {
		v, op := ir.Value(index), &p.Ops[index]
		switch op.Kind {
		case ir.Nop, ir.Const:
			continue
		case ir.Begin:
			if finished := p.Block.Points[op.Imm].Finished; finished >= charged {
				if payer == nil || jumped && (!p.Block.Trace || payer.charge >= traceCharge) {
					payer, p.lastExit = &p.Nodes[v], v
				}
				jumped = false
				payer.charge += int32(finished + 1 - charged)
				charged = finished + 1
			}
		case ir.Get:
			p.noteAccess(ir.Slot(op.Imm), op.Type, v)
		case ir.Set:
			p.planSet(v, op)
		case ir.Load, ir.Store:
			p.planAccess(v, op)
			if op.Kind == ir.Store {
				p.Nodes[op.Args[1]].uses++
				p.Nodes[op.Args[1]].isWritten = true
			}
			continue
		case ir.If:
			p.scopes = append(p.scopes, scope{len(p.open), len(p.contents), p.stretch})
			p.lastExit, p.lastIf, p.stretch = v, v, v
		case ir.EndIf:
			outer := p.scopes[len(p.scopes)-1]
			p.open, p.contents, p.scopes = p.open[:outer.open], p.contents[:outer.contents], p.scopes[:len(p.scopes)-1]
			if p.lastExit, p.lastIf, p.stretch = v, v, outer.stretch; jumped && !p.Block.Trace {
				p.stretch = v
			}
		case ir.Call:
			p.planCall(v, op)
		case ir.Jump, ir.JumpIndirect:
			p.lastExit, jumped = v, true
		case ir.Trap:
			p.lastExit = v
		}
		for _, arg := range &op.Args {
			if arg != ir.None {
				p.Nodes[arg].uses++
			}
		}
	}
}

func (p *planner) planCall(v ir.Value, op *ir.Op) {
	helper := p.Block.Helpers[op.Imm]
	if helper.Lanes == nil || helper.Effect != ir.OnNothing {
		p.lastExit = v + 1
	}
	if helper.Lanes == nil && helper.Float == nil {
		p.lastHelper = v
		return
	}
	p.usesVectors = true
	if helper.Lanes != nil || takesFloats(helper.Float.Op) {
		p.wantInVectors(op)
	}
}

func (p *planner) noteAccess(first ir.Slot, t ir.Type, v ir.Value) {
	for slot := first; slot < min(first+t.Slots(), ir.CPUSlots); slot++ {
		p.lastAccess[slot] = v
	}
}

// planSet brings a Set and its source together where nothing can tell, so that the value can be
// computed in the slot's own register.
func (p *planner) planSet(set ir.Value, op *ir.Op) {
	slot, v := ir.Slot(op.Imm), op.Args[0]
	source, n := &p.Ops[v], &p.Nodes[v]
	switch {
	case n.stored || slot+source.Type.Slots() > ir.CPUSlots || source.Type != p.Frame.Word || source.Kind == ir.Const || source.Kind == ir.Get:
	case n.addressed && n.uses == 0 && v > p.lastIf:
		n.Destination, n.movedTo = slot, set
	case v >= p.lastExit && v > max(p.lastAccess[slot], p.lastAccess[slot+source.Type.Slots()-1]):
		n.Destination, p.Nodes[set].movedTo = slot, v
		if source.Kind == ir.Convert {
			p.planWidening(v)
		}
	}
	n.stored = true
	p.noteAccess(slot, source.Type, set)
}
