package lab

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/program"
)

// survey is what the user's code refers to, by symbol.
type survey struct {
	callees, variables map[string]bool

	*Subject
	builder ir.Builder
	entries map[ir.Address]int // the first block of each function
	calls   map[int][]ir.Address
	users   map[span][]ir.Address
}

// surveyCode goes through the user's functions once. It places the probes, and finds their variables.
func (s *Subject) surveyCode() *survey {
	s.Probes = &Probes{sites: map[ir.Address]*site{}}
	v := &survey{
		Subject: s, callees: map[string]bool{}, variables: map[string]bool{},
		entries: map[ir.Address]int{}, calls: map[int][]ir.Address{}, users: map[span][]ir.Address{},
	}
	for _, f := range s.own {
		graph := f.Graph()
		v.addBlocks(graph, f.bias)
		v.addVariables(graph, f.bias)
	}
	for block, targets := range v.calls {
		for _, target := range targets {
			if entry, isOwn := v.entries[target]; isOwn {
				s.Blocks[block].Callees = append(s.Blocks[block].Callees, entry)
			}
		}
	}
	s.entries = v.entries
	for mutant := range s.Mutants {
		v.addMarks(mutant)
	}
	slices.SortFunc(s.statics, func(a, b span) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.size, b.size)) })
	s.statics = slices.Compact(s.statics)
	return v
}

func (v *survey) addBlocks(graph *program.Graph, bias ir.Address) {
	first := len(v.Blocks)
	if len(graph.Blocks) > 0 {
		v.entries[graph.Function.Start+bias] = first
	}
	for i := range graph.Blocks {
		from := &graph.Blocks[i]
		block := Block{span: span{from.Start + bias, from.End - from.Start}, Entry: first, Goal: len(v.Goals)}
		for _, edge := range from.Successors {
			block.Successors = append(block.Successors, first+edge.To)
		}
		v.Blocks = append(v.Blocks, block)
		v.siteAt(block.start).entered = v.addGoals(Entered)
		for j := range from.Instructions {
			v.addProbes(graph, &from.Instructions[j], bias)
		}
	}
}

// softComparison matches the run-time library's comparisons of floating-point numbers, with their precision.
var softComparison = regexp.MustCompile(`^__(?:aeabi_c?([fd])r?cmp(?:eq|lt|le|ge|gt)|(?:eq|ne|lt|le|ge|gt)([sd])f2)$`)

func (v *survey) addProbes(graph *program.Graph, in *program.Instruction, bias ir.Address) {
	callee, outcomes := graph.CalleeOf(in), graph.Convention().Outcomes
	if in.Calls() && in.Direct {
		v.callees[callee], v.calls[len(v.Blocks)-1] = true, append(v.calls[len(v.Blocks)-1], in.To.PC()+bias)
	}
	switch match := softComparison.FindStringSubmatch(callee); {
	case match != nil:
		at := v.siteAt(in.Addr + bias)
		if at.compares, at.softFloat = v.addGoals(Below, Above, Equal), 4; match[1]+match[2] == "d" {
			at.softFloat = 8
		}
		v.setPrecision(at.softFloat)
	case in.Calls():
		v.siteAt(in.Addr + bias).calls = v.addGoals(Called)
	case in.Accesses(), !in.Writes.Intersect(outcomes).Empty() && in.Writes.Intersect(outcomes).Intersect(in.LiveOut).Empty():
	default:
		if found, ok := findComparison(isa.Meaning(graph.Function.Object.Arch, &v.builder, &in.Inst, in.Addr)); ok {
			v.siteAt(in.Addr + bias).compares = v.addGoals(Below, Above, Equal)
			v.setPrecision(found.precision)
		}
	}
}

func (v *survey) setPrecision(size int) {
	for i := len(v.Goals) - 3; i < len(v.Goals); i++ {
		v.Goals[i].Precision = size
	}
}

// addGoals returns the index of the first.
func (v *survey) addGoals(kinds ...GoalKind) int {
	for _, kind := range kinds {
		v.Goals = append(v.Goals, Goal{Kind: kind, Block: len(v.Blocks) - 1})
	}
	return len(v.Goals) - len(kinds)
}

func (v *survey) addVariables(graph *program.Graph, bias ir.Address) {
	for _, use := range graph.VariableUses() {
		variable := span{use.Variable.Addr + bias, use.Variable.Size}
		v.variables[use.Variable.Name], v.users[variable] = true, append(v.users[variable], use.From+bias)
		if graph.Function.Object.Writable(use.Variable.Addr) {
			v.statics = append(v.statics, variable)
		}
		// Several registers may be moved to or from variables that lie side by side.
		in := graph.At(use.From)
		if moved := ir.Address(max(in.Loaded, in.Stored)); use.Accesses && moved <= 8 && moved < variable.size {
			v.bounds[use.From+bias] = variable
		}
	}
	for _, literal := range graph.Literals {
		at := span{literal.Addr + bias, ir.Address(literal.Size)}
		for _, reader := range literal.Readers {
			v.users[at] = append(v.users[at], reader+bias)
		}
	}
}

// addMarks notes the instructions at which a mutant is reached. For a datum, they are those that refer to it.
func (v *survey) addMarks(mutant int) {
	var marks []int
	for i := range v.Mutants[mutant] {
		edit := &v.Mutants[mutant][i]
		address, loaded := v.addressOf(edit)
		if !loaded {
			continue
		}
		addresses := []ir.Address{address}
		if edit.Class == isa.Data {
			addresses = v.usersOf(address)
		}
		for _, address := range addresses {
			if at := v.siteAt(address); at.mark == none {
				at.mark, v.markBlocks = len(v.markBlocks), append(v.markBlocks, v.blockAt(address))
			}
			marks = append(marks, v.sites[address].mark)
		}
	}
	v.marks = append(v.marks, marks)
}

// usersOf gives every function for a datum that only a pointer leads to.
func (v *survey) usersOf(datum ir.Address) (users []ir.Address) {
	for variable, addresses := range v.users {
		if variable.holds(datum, 1) {
			users = append(users, addresses...)
		}
	}
	if users == nil {
		users = slices.Collect(maps.Keys(v.entries))
	}
	slices.Sort(users)
	return users
}

func (v *survey) findPublicUsers() {
	v.publicUsers = map[span][]*script.Function{}
	public := map[int][]*script.Function{}
	for _, f := range v.Public {
		if entry, known := v.EntryOf(f); known {
			public[entry] = append(public[entry], f)
		}
	}
	for _, variable := range v.statics {
		for _, user := range v.users[variable] {
			v.publicUsers[variable] = append(v.publicUsers[variable], public[v.Blocks[v.blockAt(user)].Entry]...)
		}
		v.publicUsers[variable] = slices.Compact(v.publicUsers[variable])
	}
}
