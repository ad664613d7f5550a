package program

import "goldrun/internal/ir"

// calleeDepth is how many calls deep a graph looks into its callees.
const calleeDepth = 2

// A summary is what a call does to its caller.
type summary struct {
	returns bool
	reads   ir.SlotSet
	keeps   ir.SlotSet // what may have the same value afterwards
}

type summaryKey struct {
	target ir.Address
	depth  int
}

// standardCallee is all that a compiler may assume of a function that it cannot see.
func (o *Object) standardCallee() summary {
	convention := o.Arch.Convention()
	return summary{returns: true, reads: convention.Passed(), keeps: convention.Saved}
}

// callee summarises the function at target. The result depends on depth, and never on what was asked
// before, so that graphs are the same in any order.
func (o *Object) callee(target ir.Address, depth int) summary {
	key := summaryKey{target, depth}
	if known, ok := o.summaries.Load(key); ok {
		return known.(summary)
	}
	found := o.summarise(target, depth)
	o.summaries.Store(key, found)
	return found
}

func (o *Object) summarise(target ir.Address, depth int) summary {
	if name := o.importAt(target); name != "" {
		imported := o.standardCallee()
		imported.returns = !neverReturns(name)
		return imported
	}
	// gcc keeps values in scratch registers across calls to functions that it has seen leave them alone.
	convention := o.Arch.Convention()
	found := summary{returns: true, reads: convention.Passed(), keeps: convention.Saved.Union(convention.General).Union(convention.Float)}
	f := o.FunctionAt(target)
	if f == nil || f.Start != target {
		return found
	}
	found.returns = !neverReturns(f.Symbol)
	if depth == 0 {
		return found
	}
	g := f.graph(depth - 1)
	if len(g.Blocks) == 0 {
		return found
	}
	found.returns = found.returns && g.canLeave(depth-1)
	g.findLiveness(depth-1, ir.SlotSet{})
	found.reads = g.Instructions[0].LiveIn.Intersect(convention.Passed().Union(convention.Hidden))
	g.findLiveness(depth-1, ir.EverySlot)
	found.keeps = g.Instructions[0].LiveIn.Intersect(found.keeps).Union(convention.Saved)
	return found
}

func (g *Graph) canLeave(depth int) bool {
	for i := range g.Blocks {
		last := g.Blocks[i].Last()
		switch {
		case last.Role == RoleReturn, last.Role == RoleUnknown,
			last.Role == RoleTailCall && (!last.Direct || g.Function.Object.callee(last.To.PC(), depth).returns),
			last.continues() && g.At(last.End()) == nil,
			last.NoReturn && last.Role != RoleCall: // a trap, after which an operating system may resume the caller
			return true
		}
	}
	return false
}

// CalleeName returns the mangled name of the function that a call to target reaches, through the
// procedure linkage table if need be. It is empty if there is no name.
func (o *Object) CalleeName(target ir.Address) string {
	if name := o.importAt(target); name != "" {
		return name
	}
	if f := o.FunctionAt(target); f != nil && f.Start == target {
		return f.Symbol
	}
	return ""
}

// A Call is a direct call of another function, or a jump to one.
type Call struct{ From, Target ir.Address }

// Calls is much cheaper than Graph.
func (f *Function) Calls() []Call {
	var calls []Call
	for _, in := range f.walk(0).steps {
		if in.Direct && in.Linked {
			calls = append(calls, Call{in.Addr, in.To.PC()})
		}
	}
	return calls
}

// importAt returns the name that the stub at addr in the procedure linkage table jumps to.
func (o *Object) importAt(addr ir.Address) string {
	imports := o.Imports()
	if len(imports) == 0 {
		return ""
	}
	// A stub works out the address of a slot, and jumps through that.
	for _, mode := range o.Arch.Modes() {
		terms, target := o.straightTarget(ir.At(addr, mode), o.Arch.Convention().Hidden)
		if target == 0 || terms.Kind(target) != ir.Peek {
			continue
		}
		if slot, fixed := o.Fixed(terms, terms.Node(target).Args[0]); fixed {
			return imports[ir.Address(slot)]
		}
	}
	return ""
}
