package program

import (
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
)

var (
	// counter matches the variables in which gcc and clang count for coverage.
	counter = regexp.MustCompile(`^(__gcov\d+\.|__llvm_gcov_ctr|__profc_)`)
	// reporter matches what a sanitizer's check calls when it fails.
	reporter = regexp.MustCompile(`^__(ubsan_handle_|asan_report_)`)
	// tracer matches the other calls that compilers add on request.
	tracer = regexp.MustCompile(`^__(asan_|sanitizer_cov_|cyg_profile_func_|gnu_mcount_nc$|gcov_(\w+_profiler|indirect_call))`)
	// standIn matches what clang calls in place of the program's own memcpy and its kin.
	standIn = regexp.MustCompile(`^__asan_mem`)
)

// Instrumentation returns the instructions that only count for coverage, profile, or make a sanitizer's checks.
// It is nil for a function that has none. It is a guess, good for choosing mutants and never for a verdict.
func (g *Graph) Instrumentation() map[ir.Address]bool {
	if !g.instrumentationKnown {
		g.instrumentation, g.instrumentationKnown = g.findInstrumentation(), true
	}
	return g.instrumentation
}

func (o *Object) findCounters() bool {
	return slices.ContainsFunc(o.Symbols(), func(s objfile.Symbol) bool { return strings.HasPrefix(s.Name, "__") && counter.MatchString(s.Name) })
}

// A need finds what a function would still have to do without its instrumentation. It starts from nothing
// but effects, and adds the instructions and branches that they depend on.
type need struct {
	*Graph
	added    map[ir.Address]bool // plainly instrumentation
	reports  []bool              // by block: a failed check, which no passing test comes to
	needed   map[ir.Address]bool
	liveIn   []ir.SlotSet
	finished bool
}

func (g *Graph) findInstrumentation() map[ir.Address]bool {
	n := &need{Graph: g, added: map[ir.Address]bool{}, reports: make([]bool, len(g.Blocks))}
	if g.Function.Object.hasCounters() {
		n.added = g.counting()
	}
	guardsFrame := false
	for i := range g.Instructions {
		in := &g.Instructions[i]
		if name := g.CalleeOf(in); strings.HasPrefix(name, "__") && (reporter.MatchString(name) || tracer.MatchString(name) && !standIn.MatchString(name)) {
			n.added[in.Addr], guardsFrame = true, guardsFrame || strings.HasPrefix(name, "__asan_stack_malloc")
			n.reports[in.Block] = n.reports[in.Block] || reporter.MatchString(name) && !in.Conditional
		}
	}
	if len(n.added) == 0 {
		return nil
	}

	n.needed, n.liveIn = map[ir.Address]bool{}, make([]ir.SlotSet, len(g.Blocks))
	for !n.finished {
		n.finished = true
		for block := range slices.Backward(g.Blocks) {
			if !n.reports[block] {
				n.sweep(block)
			}
		}
	}
	return n.unneeded(guardsFrame)
}

func (n *need) unneeded(guardsFrame bool) map[ir.Address]bool {
	o, unneeded := n.Function.Object, map[ir.Address]bool{}
	opening := o.LineAt(n.Function.Start)
	// All of a function that a macro defines has that position.
	guardsFrame = guardsFrame && slices.ContainsFunc(n.Instructions, func(in Instruction) bool { return o.LineAt(in.Addr) != opening })
	for i := range n.Instructions {
		switch in := &n.Instructions[i]; {
		case guardsFrame && opening.Column != 0 && o.LineAt(in.Addr) == opening: // where AddressSanitizer puts that code
			unneeded[in.Addr] = true
		case in.Governs > 0:
			unneeded[in.Addr] = !n.needed[in.End()]
		case in.Role != RoleJump || in.Conditional || n.reports[in.Block]:
			unneeded[in.Addr] = !n.needed[in.Addr]
		}
	}
	return unneeded
}

// sweep goes backwards through a block, as for liveness, but only a needed instruction makes its operands live.
func (n *need) sweep(index int) {
	block := &n.Blocks[index]
	var live ir.SlotSet
	for _, edge := range block.Successors {
		live = live.Union(n.liveIn[edge.To])
	}
	if len(block.Successors) == 0 || block.Last().Role != RoleJump && block.Last().endsBlock() {
		live = live.Union(block.Last().LiveOut)
	}
	for i := len(block.Instructions) - 1; i >= 0; i-- {
		in := &block.Instructions[i]
		reads, writes := in.Reads, in.Writes
		if in.Calls() {
			reads = reads.Union(in.Arguments.Intersect(n.argumentsOf(block, i)))
			writes = writes.Union(n.Convention().Whole(n.Convention().Results[0]))
			if !n.Function.Optimised() { // an optimiser knows what a local callee leaves alone
				writes = writes.Union(n.Convention().Passed())
			}
		}
		if !n.needed[in.Addr] && !n.added[in.Addr] && (n.hasEffect(in) || writes.Intersect(n.Convention().Computed()).Overlaps(live)) {
			n.needed[in.Addr], n.finished = true, false
		}
		if !in.Conditional && (n.needed[in.Addr] || in.Role == RolePlain) {
			live = live.Without(writes)
		}
		if n.needed[in.Addr] {
			live = live.Union(reads)
		}
	}
	if live = live.Union(n.liveIn[index]); live != n.liveIn[index] {
		n.liveIn[index], n.finished = live, false
	}
}

// argumentsOf returns the registers that may be a call's arguments. An unknown callee seems to read all four,
// which would keep whatever a check happened to leave in them.
func (n *need) argumentsOf(block *Block, call int) ir.SlotSet {
	arguments := ir.SlotsOf(n.Convention().FloatArguments...).Union(n.Convention().Whole(n.Convention().Arguments[0]))
	if n.Function.Optimised() {
		return ir.EverySlot
	}
	for i := call - 1; i >= 0 && block.Instructions[i].Role != RoleCall; i-- {
		arguments = arguments.Union(block.Instructions[i].Writes)
	}
	return arguments
}

func (n *need) hasEffect(in *Instruction) bool {
	switch {
	case in.Role == RoleJump:
		return in.Conditional && !n.isCheck(in.Block)
	case in.Governs > 0:
		return false
	}
	return in.Role != RolePlain || in.Stored > 0 || !in.Writes.Overlaps(n.Convention().Computed()) || in.Flow != isa.FlowNext
}

// isCheck reports whether a block's branch can lead to a report, and otherwise to the same needed code either way.
func (n *need) isCheck(block int) bool {
	const longestCheck = 8
	var goal ir.Address
	reports, agrees := false, true
	var follow func(block, depth int)
	follow = func(block, depth int) {
		for _, edge := range n.Blocks[block].Successors {
			code := n.Blocks[edge.To].Instructions
			first := slices.IndexFunc(code, func(in Instruction) bool { return n.needed[in.Addr] })
			switch {
			case !agrees:
			case n.reports[edge.To]:
				reports = true
			case first >= 0 || depth == longestCheck:
				arrival := code[max(first, 0)].Addr
				agrees, goal = goal == 0 || goal == arrival, arrival
			default:
				follow(edge.To, depth+1)
			}
		}
	}
	successors := n.Blocks[block].Successors
	if slices.ContainsFunc(successors, func(edge Edge) bool { return n.reports[edge.To] }) {
		return true
	}
	follow(block, 0)
	return reports && agrees
}
