package program

import (
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// liveAtReturn is what the function's caller may read.
func (f *Function) liveAtReturn() ir.SlotSet {
	convention := f.Object.Arch.Convention()
	results, floats := convention.Results, convention.FloatArguments
	if !convention.HardFloat {
		floats = nil
	}
	size, known := f.ResultSize()
	switch {
	case startsWithAny(f.Symbol, convention.OwnResults), f.Object.isMillicode(f.Start):
		return ir.EverySlot
	case !known, strings.HasPrefix(f.Symbol, "_Z") && size == 0: // constructors return this
	case size == 0:
		results, floats = nil, nil
	case size <= int(convention.Word.Bytes()):
		results, floats = results[:1], floats[:min(len(floats), (size+3)/4)]
	}
	return convention.Saved.Union(convention.Whole(results...)).Union(ir.SlotsOf(floats...))
}

func startsWithAny(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// untouched returns the scratch registers that the function leaves alone. gcc notices that too, and lets
// its callers keep values in them.
func (g *Graph) untouched() ir.SlotSet {
	convention := g.Convention()
	left := convention.General.Union(convention.Float).Without(convention.Saved).Without(convention.Whole(convention.Link))
	for i := range g.Instructions {
		left = left.Without(g.transferOf(&g.Instructions[i], calleeDepth, ir.SlotSet{}).kills)
	}
	return left
}

// A transfer gives what is live before an instruction from what is live after it.
type transfer struct {
	reads, kills ir.SlotSet
	leaving      ir.SlotSet // live on a way out of the function
}

// findLiveness solves the usual backward equations, with atReturn live in the caller.
func (g *Graph) findLiveness(depth int, atReturn ir.SlotSet) {
	transfers := make([]transfer, len(g.Instructions))
	for i := range g.Instructions {
		in := &g.Instructions[i]
		in.LiveIn, transfers[i] = ir.SlotSet{}, g.transferOf(in, depth, atReturn)
	}
	waiting, isWaiting := make([]int, len(g.Blocks)), make([]bool, len(g.Blocks))
	for b := range g.Blocks {
		waiting[b], isWaiting[b] = b, true
	}
	for len(waiting) > 0 {
		b := pop(&waiting)
		block := &g.Blocks[b]
		before := block.Instructions[0].LiveIn
		g.propagate(block, transfers[block.Instructions[0].index:])
		isWaiting[b] = false
		for _, earlier := range block.Predecessors {
			if block.Instructions[0].LiveIn != before && !isWaiting[earlier] {
				waiting, isWaiting[earlier] = append(waiting, earlier), true
			}
		}
	}
}

func (g *Graph) propagate(block *Block, transfers []transfer) {
	var live ir.SlotSet
	for _, edge := range block.Successors {
		if edge.Kind != EdgeException {
			live = live.Union(g.Blocks[edge.To].Instructions[0].LiveIn)
		}
	}
	if block.Last().continues() && g.At(block.End) == nil { // runs on into the next function
		live = ir.EverySlot
	}
	for i := len(block.Instructions) - 1; i >= 0; i-- {
		in, effect := &block.Instructions[i], &transfers[i]
		if in.Handler != 0 && g.At(in.Handler) != nil {
			live = live.Union(g.At(in.Handler).LiveIn.Intersect(g.Convention().Saved))
		}
		in.LiveOut = live.Union(effect.leaving)
		if in.Conditional {
			live = live.Union(effect.leaving.Without(effect.kills))
		} else {
			live = in.LiveOut.Without(effect.kills)
		}
		live = live.Union(effect.reads)
		in.LiveIn = live
	}
}

func (g *Graph) transferOf(in *Instruction, depth int, atReturn ir.SlotSet) transfer {
	t := transfer{reads: in.Reads, kills: in.Writes}
	if in.Role == RolePlain && in.Flow != isa.FlowTrap && in.Validity != isa.Undefined {
		return t
	}
	o, convention, target := g.Function.Object, g.Convention(), in.To.PC()
	var callee summary
	if in.Calls() {
		if callee = o.standardCallee(); in.Direct {
			callee = o.callee(target, depth)
		}
		in.Arguments = callee.reads
	}
	stack, link := convention.Whole(convention.Stack), convention.Whole(convention.Link)
	switch in.Role {
	case RoleCall:
		t.reads = t.reads.Union(callee.reads).Union(stack)
		t.kills = t.kills.Union(ir.EverySlot.Without(callee.keeps))
		if in.Direct && (g.Function.Contains(target) && target != g.Function.Start || o.followsNoConvention(target)) {
			t.reads = ir.EverySlot
		} else if !in.Flow.Calls() {
			t.reads = t.reads.Union(link)
		}
		if in.NoReturn { // an exception or longjmp takes these to a caller
			t.leaving = convention.Saved
		}
	case RoleTailCall:
		t.leaving = callee.reads.Union(link).Union(convention.Saved).Union(atReturn.Intersect(callee.keeps))
		if !in.Direct || o.followsNoConvention(target) {
			t.leaving = ir.EverySlot
		}
	case RoleReturn:
		t.leaving = atReturn
	case RoleSwitch:
		if in.Direct { // a helper, which takes the index as its argument
			t.reads = t.reads.Union(stack).Union(convention.Whole(convention.Arguments[0]))
		}
	case RoleUnknown, RoleStop:
		t.leaving = ir.EverySlot
	}
	if in.Flow == isa.FlowTrap {
		t.reads = t.reads.Union(convention.General)
	}
	if in.Validity == isa.Undefined {
		t.reads = ir.EverySlot
	}
	return t
}

// followsNoConvention reports whether target is the continuation of a function rather than a new one.
func (o *Object) followsNoConvention(target ir.Address) bool {
	f := o.FunctionAt(target)
	return f != nil && (f.Start != target || strings.Contains(f.Symbol, ".cold") || o.isMillicode(target))
}

// isMillicode reports whether target is a routine that works on its caller's registers as they are.
func (o *Object) isMillicode(target ir.Address) bool {
	f := o.FunctionAt(target)
	return f != nil && (strings.HasPrefix(f.Symbol, "OUTLINED_FUNCTION") || startsWithAny(f.Symbol, o.Arch.Convention().Millicode))
}
