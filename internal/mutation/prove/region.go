package prove

import (
	"math"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/program"
)

// A region is the code that can run from an entry until it returns, without its callees.
type region struct {
	place
	vertices []*vertex // the entry is first
	at       map[ir.Address]*vertex
	// order has each instruction after all that lead to it, but for the edges back to the head of a loop.
	order []element
}

// A vertex is an instruction. Its address is in the address space.
type vertex struct {
	index      int
	address    ir.Address
	in         *program.Instruction
	function   *function // nil in a stub
	successors []*vertex
	// cases has where a switch may go, in the file.
	cases []ir.Address
}

// An element is an instruction, or a loop with that head.
type element struct {
	head  *vertex
	loops bool
	body  []element
}

type regionKey struct {
	place
	entry ir.Location
}

const mostVertices = 20_000

// editAt returns the edit of an instruction, or nil.
func editAt(edits []mutation.Edit, object *program.Object, address ir.Address) *mutation.Edit {
	for i := range edits {
		if edit := &edits[i]; edit.Address == address && edit.Class != isa.Data && edit.Object.Origin() == object.Origin() {
			return edit
		}
	}
	return nil
}

func (r *region) isEdited(edits []mutation.Edit) bool {
	return slices.ContainsFunc(edits, func(edit mutation.Edit) bool {
		return edit.Object.Origin() == r.object.Origin() && r.at[edit.Address+r.bias] != nil
	})
}

// reachesEditsOf is false if an edit in a function is in code that only some other way leads to.
func (r *region) reachesEditsOf(f *function, edits []mutation.Edit) bool {
	return !slices.ContainsFunc(edits, func(edit mutation.Edit) bool {
		isInside := edit.Class != isa.Data && edit.Object.Origin() == f.Object.Origin() && f.Contains(edit.Address)
		return isInside && r.at[edit.Address] == nil
	})
}

// region returns the code from an entry, with the edges of both sides, or nil if there is none.
func (c *code) region(where place, entry ir.Location, edits []mutation.Edit) *region {
	key := regionKey{where, entry}
	r, known := c.regions[key]
	if !known {
		r = c.explore(where, entry, nil)
		c.regions[key] = r
	}
	editsTable := func(v *vertex) bool { return v.isTableEdited(edits) }
	if r != nil && (r.isEdited(edits) || slices.ContainsFunc(r.vertices, editsTable)) {
		return c.explore(where, entry, edits)
	}
	return r
}

func (c *code) explore(where place, entry ir.Location, edits []mutation.Edit) *region {
	r := &region{place: where, at: map[ir.Address]*vertex{}}
	if c.vertexAt(r, ir.Location{Address: entry.Address - where.bias}) == nil {
		return nil
	}
	for i := 0; i < len(r.vertices); i++ {
		v := r.vertices[i]
		v.findCases(edits)
		for _, next := range v.ways(where.object, editAt(edits, where.object, v.in.Addr)) {
			if to := c.vertexAt(r, next); to != nil && !slices.Contains(v.successors, to) {
				v.successors = append(v.successors, to)
			}
		}
	}
	sorter := sorter{numbers: make([]int, len(r.vertices))}
	sorter.visit(r.vertices[0], &r.order)
	slices.Reverse(r.order)
	return r
}

// vertexAt takes a location in the file.
func (c *code) vertexAt(r *region, at ir.Location) *vertex {
	address := at.PC() + r.bias
	if r.at[address] != nil || len(r.vertices) == mostVertices || !r.object.IsCode(at.PC()) {
		return r.at[address]
	}
	v := &vertex{index: len(r.vertices), address: address}
	if f := r.object.FunctionAt(at.PC()); f != nil {
		v.function = c.function(f)
		v.in = v.function.graph.At(at.PC())
	} else {
		v.in = stubInstruction(r.object, at)
	}
	if v.in == nil {
		return nil
	}
	r.vertices, r.at[address] = append(r.vertices, v), v
	return v
}

// stubInstruction reads code that belongs to no function, such as the procedure linkage table. Its first jump ends it.
func stubInstruction(o *program.Object, at ir.Location) *program.Instruction {
	in := o.InstructionAt(at)
	if in.Validity != isa.Defined {
		return nil
	}
	if in.LiveIn, in.LiveOut = ir.EverySlot, ir.EverySlot; in.Flow != isa.FlowNext {
		in.Role, in.Arguments = program.RoleTailCall, ir.EverySlot
	}
	return &in
}

// ways returns the locations in the file that can come next.
func (v *vertex) ways(o *program.Object, edit *mutation.Edit) (ways []ir.Location) {
	in := v.in
	goesOn := (in.Role == program.RolePlain || in.Role == program.RoleCall) && !in.NoReturn
	if goesOn || in.Conditional || edit != nil {
		ways = append(ways, in.Next(in.Addr))
	}
	if in.Role == program.RoleJump || in.Role == program.RoleTailCall && in.Direct && o.ContinuesAt(in.To.PC()) {
		ways = append(ways, in.To)
	}
	if in.Handler != 0 {
		ways = append(ways, ir.At(in.Handler, in.Mode.Entered()))
	}
	for _, target := range v.cases {
		ways = append(ways, ir.At(target, in.Mode.Entered()))
	}
	for i := 0; edit != nil && i < len(edit.Replacement); i++ {
		inst := &edit.Replacement[i]
		if target, direct := inst.Target(in.Addr); direct && inst.Flow == isa.FlowJump && v.function != nil && v.function.Contains(target.PC()) {
			ways = append(ways, target)
		}
	}
	return ways
}

// table returns that of a switch, or nil.
func (v *vertex) table() *program.Switch {
	for i := 0; v.in.Role == program.RoleSwitch && i < len(v.function.graph.Switches); i++ {
		if table := &v.function.graph.Switches[i]; table.Jump == v.in.Addr {
			return table
		}
	}
	return nil
}

func (v *vertex) isTableEdited(edits []mutation.Edit) bool {
	table := v.table()
	return table != nil && slices.ContainsFunc(edits, func(edit mutation.Edit) bool { return table.Table.Contains(edit.Address) })
}

// findCases allows for an edited table to lead to the default too.
func (v *vertex) findCases(edits []mutation.Edit) {
	table := v.table()
	if table == nil {
		return
	}
	v.cases = slices.Clone(table.Targets)
	if guard := v.function.graph.At(table.Guard); guard != nil && v.isTableEdited(edits) {
		otherwise := guard.To.PC()
		if !guard.Direct || guard.Addr < otherwise && otherwise <= v.in.Addr {
			otherwise = guard.End()
		}
		v.cases = append(v.cases, otherwise)
	}
	slices.Sort(v.cases)
	v.cases = slices.Compact(v.cases)
}

// A sorter finds Bourdoncle's weak topological order, last element first.
type sorter struct {
	numbers []int // by vertex: 0 until it is visited, and sorted once it has its place
	count   int
	stack   []*vertex
}

const sorted = math.MaxInt

// visit returns the lowest number that can be reached from a vertex.
func (s *sorter) visit(v *vertex, order *[]element) int {
	s.count++
	s.stack, s.numbers[v.index] = append(s.stack, v), s.count
	lowest := sorted
	for _, next := range slices.Backward(v.successors) {
		reached := s.numbers[next.index]
		if reached == 0 {
			reached = s.visit(next, order)
		}
		lowest = min(lowest, reached)
	}
	if lowest < s.numbers[v.index] {
		return lowest
	}
	made := element{head: v, loops: lowest == s.numbers[v.index]}
	for s.stack[len(s.stack)-1] != v {
		s.numbers[s.stack[len(s.stack)-1].index], s.stack = 0, s.stack[:len(s.stack)-1]
	}
	s.numbers[v.index], s.stack = sorted, s.stack[:len(s.stack)-1]
	for _, next := range slices.Backward(v.successors) {
		if s.numbers[next.index] == 0 {
			s.visit(next, &made.body)
		}
	}
	slices.Reverse(made.body)
	*order = append(*order, made)
	return sorted
}
