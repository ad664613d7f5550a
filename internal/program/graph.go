package program

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
)

// A Graph is a function's control-flow graph. It holds only code that can be reached: from the entry,
// through switch tables and exception tables, or as the golden run showed. Data is never in it.
type Graph struct {
	Function     *Function
	Instructions []Instruction // by address
	Blocks       []Block       // by address, so the entry is first; none if the entry is no instruction
	Literals     []Literal     // by address
	Switches     []Switch      // by the address of their jump

	Meanings
	linker               *linker
	values               *Values
	instrumentation      map[ir.Address]bool
	instrumentationKnown bool
}

// An Instruction is a decoded instruction in its place.
type Instruction struct {
	isa.Inst
	*ir.Effects
	Addr  ir.Address
	index int32 // in Graph.Instructions
	Block int   // index in Graph.Blocks
	Role  Role
	// To is where it branches or calls to, if Direct: by its own bits, or with the instruction before it.
	To     ir.Location
	Direct bool

	// LiveIn and LiveOut are the registers and flags that may still be read before and after it, by this
	// function, its callees or its caller. What is not in them is certainly dead.
	LiveIn, LiveOut ir.SlotSet

	// Arguments is what the callee may read, for a call or tail call: the result of looking into it
	// where that is possible, else every argument register.
	Arguments ir.SlotSet
	NoReturn  bool       // a call that never comes back
	Handler   ir.Address // for a call, the landing pad that takes its C++ exceptions, or 0

	// Linked is set if the instruction's bits depend on the link: a call or jump out of the function,
	// or one that holds a part of an address. A load from a pool is not: see Literal.Address.
	Linked bool
}

// End returns the address after the instruction.
func (in *Instruction) End() ir.Address { return in.Addr + ir.Address(in.Size) }

// Location returns its place with the mode that it is decoded in.
func (in *Instruction) Location() ir.Location { return ir.At(in.Addr, in.Mode) }

// Calls reports whether it calls a function, or leaves for one.
func (in *Instruction) Calls() bool { return in.Role == RoleCall || in.Role == RoleTailCall }

// A Role says what an instruction does to control flow in its context, which Inst.Flow cannot know.
type Role uint8

// The roles. Each applies when the instruction's condition passes.
const (
	RolePlain    Role = iota // goes on to the next instruction
	RoleJump                 // jumps within the function; where jumps are short, a call may
	RoleCall                 // includes a jump after which the link register points
	RoleTailCall             // leaves for another function, directly or through a register
	RoleReturn               // includes a jump to an address just taken from the stack
	RoleSwitch               // jumps by a table; includes a call of a routine that does so
	RoleUnknown              // jumps to a computed address that could not be followed
	RoleStop                 // is undefined on purpose
)

// A Block is a run of instructions that is entered at the top and left at the bottom. Calls that
// return, and conditional instructions other than jumps, do not end one.
type Block struct {
	objfile.Range
	Instructions []Instruction // a part of Graph.Instructions
	Successors   []Edge        // within the function
	Predecessors []int
}

// Last returns the instruction that ends the block.
func (b *Block) Last() *Instruction { return &b.Instructions[len(b.Instructions)-1] }

// An Edge leads to the block with index To.
type Edge struct {
	To   int
	Kind EdgeKind
}

// EdgeKind says how control passes along an edge.
type EdgeKind uint8

// The kinds of edge.
const (
	EdgeNext      EdgeKind = iota // falls through
	EdgeJump                      // a jump, taken
	EdgeCase                      // through a switch table
	EdgeException                 // a call in the block throws
)

func (k EdgeKind) String() string { return [...]string{"next", "jump", "case", "exception"}[k] }

// A Literal is a constant that lies among the code.
type Literal struct {
	Addr    ir.Address
	Size    int          // 1, 2, 4 or 8
	Value   uint64       // as the file holds it
	Readers []ir.Address // the instructions that load it
	Address bool         // it holds an address, or an offset that the linker computed
}

// A Switch is a jump through a table.
type Switch struct {
	Jump    ir.Address    // the instruction with RoleSwitch
	Guard   ir.Address    // the conditional instruction that keeps the index inside the table, or 0
	Table   objfile.Range // data, or else a row of branches
	Targets []ir.Address  // by index
}

// At returns the instruction that starts at addr, or nil.
func (g *Graph) At(addr ir.Address) *Instruction {
	index := sort.Search(len(g.Instructions), func(i int) bool { return g.Instructions[i].Addr >= addr })
	if index == len(g.Instructions) || g.Instructions[index].Addr != addr {
		return nil
	}
	return &g.Instructions[index]
}

// LiteralAt returns the literal that covers addr, or nil.
func (g *Graph) LiteralAt(addr ir.Address) *Literal {
	after := sort.Search(len(g.Literals), func(i int) bool { return g.Literals[i].Addr > addr })
	if after > 0 && addr-g.Literals[after-1].Addr < ir.Address(g.Literals[after-1].Size) {
		return &g.Literals[after-1]
	}
	return nil
}

// Convention returns how the function's guest uses its registers.
func (g *Graph) Convention() *isa.Convention { return g.Function.Object.Arch.Convention() }

// Text disassembles one of the function's instructions.
func (g *Graph) Text(in *Instruction) string { return g.Function.Object.Arch.Text(&in.Inst, in.Addr) }

// CalleeOf returns the mangled name of the function that a direct call reaches, or "".
func (g *Graph) CalleeOf(in *Instruction) string {
	if !in.Direct || !in.Calls() {
		return ""
	}
	return g.Function.Object.CalleeName(in.To.PC())
}

// Graph disassembles the function. The result is the caller's own and is not cached, as a large
// program's graphs do not all fit in memory.
func (f *Function) Graph() *Graph {
	g := f.Flow()
	g.findAddresses()
	return g
}

// Flow is a cheaper Graph, which does not know which of its constants are addresses.
func (f *Function) Flow() *Graph {
	g := f.graph(calleeDepth)
	g.findLiveness(calleeDepth, f.liveAtReturn().Union(g.untouched()))
	return g
}

// walk finds the instructions, in their order, looking depth calls deep to learn which calls return.
func (f *Function) walk(depth int) *walk {
	o := f.Object
	w := o.explore(f.Range, f.Mode, exploreOptions{
		returns:    func(target ir.Address) bool { return o.callee(target, depth).returns },
		executed:   o.trace.executedIn(f.Range),
		fillMapped: f.shared,
	})
	slices.SortFunc(w.steps, func(a, b *step) int { return cmp.Compare(a.Addr, b.Addr) })
	return w
}

// graph builds the blocks of such a walk.
func (f *Function) graph(depth int) *Graph {
	walk := f.walk(depth)
	g := &Graph{Function: f, Switches: walk.switches, Meanings: walk.Meanings}
	slices.SortFunc(g.Switches, func(a, b Switch) int { return cmp.Compare(a.Jump, b.Jump) })
	for _, addr := range slices.Sorted(maps.Keys(walk.literals)) {
		literal := *walk.literals[addr]
		slices.Sort(literal.Readers)
		g.Literals = append(g.Literals, literal)
	}
	g.Instructions = make([]Instruction, 0, len(walk.steps))
	for _, s := range walk.steps {
		g.Instructions = append(g.Instructions, s.Instruction)
	}
	g.cutBlocks(walk.leaders)
	g.linkBlocks()
	return g
}

// endsBlock reports whether control may go anywhere but to the next instruction.
func (in *Instruction) endsBlock() bool {
	return in.Role != RolePlain && in.Role != RoleCall || in.NoReturn
}

// continues reports whether control may go to the next instruction.
func (in *Instruction) continues() bool { return !in.endsBlock() || in.Conditional }

func (g *Graph) cutBlocks(leaders map[ir.Address]bool) {
	first := 0
	for i := range g.Instructions {
		in := &g.Instructions[i]
		in.index, in.Block = int32(i), len(g.Blocks)
		if i+1 == len(g.Instructions) || in.endsBlock() || leaders[in.End()] || g.Instructions[i+1].Addr != in.End() {
			run := g.Instructions[first : i+1 : i+1]
			g.Blocks = append(g.Blocks, Block{Range: objfile.Range{Start: run[0].Addr, End: in.End()}, Instructions: run})
			first = i + 1
		}
	}
}

func (g *Graph) linkBlocks() {
	link := func(from int, to ir.Address, kind EdgeKind) {
		target := g.At(to)
		if target == nil || slices.Contains(g.Blocks[from].Successors, Edge{target.Block, kind}) {
			return
		}
		left, entered := &g.Blocks[from], &g.Blocks[target.Block]
		if !slices.ContainsFunc(left.Successors, func(edge Edge) bool { return edge.To == target.Block }) {
			entered.Predecessors = append(entered.Predecessors, from)
		}
		left.Successors = append(left.Successors, Edge{target.Block, kind})
	}
	for index := range g.Blocks {
		block := &g.Blocks[index]
		last := block.Last()
		if last.continues() {
			link(index, block.End, EdgeNext)
		}
		if last.Role == RoleJump {
			link(index, last.To.PC(), EdgeJump)
		}
		for i := range block.Instructions {
			if handler := block.Instructions[i].Handler; handler != 0 {
				link(index, handler, EdgeException)
			}
		}
	}
	for _, table := range g.Switches {
		for _, target := range table.Targets {
			link(g.At(table.Jump).Block, target, EdgeCase)
		}
	}
}
