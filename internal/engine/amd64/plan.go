package amd64

import (
	"goldrun/internal/ir"
)

// node is what the compiler knows about an operation and its value.
type node struct {
	// lastUse is the last operation that needs the value, or 0 if none does.
	lastUse ir.Value
	uses    int32
	// destination is a slot that is set to the value as soon as that exists, or 0.
	destination ir.Slot
	// movedTo is the operation that does this one's work: the source of a Set that has become a
	// destination, or the Set at which a sum is computed. It is 0 for work done in place.
	movedTo ir.Value

	// An access is at base+offset. base is None for a constant address.
	base   ir.Value
	offset int32
	// check is the index of the check that comes before this access, counting from 1.
	check int32
	// sameAs is an earlier value that a load is known to read, or 0. Such a value is worth keeping
	// in a register until wantedUntil, but not worth spilling.
	sameAs, wantedUntil ir.Value
	// charge is what a Begin takes from the budget.
	charge int32

	stored    bool // a slot is set to it
	addressed bool // it is a sum that an access has taken apart
	deferred  bool // it is a flag operation that only unlikely exits need
	isWritten bool // the guest stores it
	isDead    bool // it is a Set that nothing can see
	isFloat   bool // a floating-point operation uses it

	// Where the value is now: in any number of registers, and in at most one slot or cell.
	registers registerSet
	home      ir.Slot
}

// planner decides, before any code is emitted, what is fused, moved, shared or left out.
type planner struct {
	frame  *frame
	block  *ir.Block
	ops    []ir.Op
	nodes  []node
	checks []check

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
	p.block, p.ops = block, block.Ops
	if cap(p.nodes) < len(p.ops) {
		p.nodes = make([]node, 2*len(p.ops))
	}
	p.nodes = p.nodes[:len(p.ops)]
	clear(p.nodes)
	clear(p.lastAccess[:])
	p.checks, p.open, p.contents = p.checks[:0], p.open[:0], p.contents[:0]
	p.lastExit, p.lastIf, p.lastHelper, p.contentsFloor, p.stretch = 0, 0, 0, 0, 0
	p.sweepForwards()
	p.sweepBackwards()
}

func (p *planner) sweepForwards() {
	// The budget is charged in advance for each run of instructions up to one that may jump.
	var payer *node
	charged, jumped := 0, false
	for index := range p.ops {
		v, op := ir.Value(index), &p.ops[index]
		switch op.Kind {
		case ir.Nop, ir.Const:
			continue
		case ir.Begin:
			if finished := p.block.Points[op.Imm].Finished; finished >= charged {
				if payer == nil || jumped && (!p.block.Trace || payer.charge >= traceCharge) {
					payer, p.lastExit = &p.nodes[v], v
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
				p.nodes[op.Args[1]].uses++
				p.nodes[op.Args[1]].isWritten = true
			}
			continue
		case ir.If:
			p.scopes = append(p.scopes, scope{len(p.open), len(p.contents), p.stretch})
			p.lastExit, p.lastIf, p.stretch = v, v, v
		case ir.EndIf:
			outer := p.scopes[len(p.scopes)-1]
			p.open, p.contents, p.scopes = p.open[:outer.open], p.contents[:outer.contents], p.scopes[:len(p.scopes)-1]
			if p.lastExit, p.lastIf, p.stretch = v, v, outer.stretch; jumped && !p.block.Trace {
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
				p.nodes[arg].uses++
			}
		}
	}
}

func (p *planner) planCall(v ir.Value, op *ir.Op) {
	p.lastExit = v + 1
	helper := p.block.Helpers[op.Imm]
	if float := helper.Float; float == nil {
		p.lastHelper = v
	} else if float.Op != ir.FloatFromSigned && float.Op != ir.FloatFromUnsigned {
		for _, arg := range &op.Args {
			if arg != ir.None {
				p.nodes[arg].isFloat = true
			}
		}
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
	source, n := &p.ops[v], &p.nodes[v]
	switch {
	case n.stored || slot+source.Type.Slots() > ir.CPUSlots || source.Type != p.frame.word || source.Kind == ir.Const || source.Kind == ir.Get:
	case n.addressed && n.uses == 0 && v > p.lastIf:
		n.destination, n.movedTo = slot, set
	case v >= p.lastExit && v > max(p.lastAccess[slot], p.lastAccess[slot+source.Type.Slots()-1]):
		n.destination, p.nodes[set].movedTo = slot, v
	}
	n.stored = true
	p.noteAccess(slot, source.Type, set)
}
