package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// A compiler makes a switch of tests, trees and tables. This file follows the code for each label's value, and
// looks for a change after which just that value goes where those without a label do.

// A dispatcher is the code of one switch, from its first test on.
type dispatcher struct {
	*conditions
	statement *written.Statement
	start     int // a block
	subject   term.Term
	compiled  map[*test]*formula
	lost      int // the labels that seem to go to the default
}

// A route is where a value goes.
type route struct {
	tests []*test
	// table and index are set if it goes through one.
	table *program.Switch
	index int
	end   int // a block
}

func (g *generator) missingCases() {
	followed := map[*test]bool{}
	for _, t := range g.tests {
		s, isGuessed := g.switchOf(t)
		if s == nil || t.clause != nil || followed[t] || t.last().Role == program.RolePlain || s.Root == nil {
			continue
		}
		d := g.dispatcherOf(s, t)
		if d == nil || isGuessed && d.lost > 0 {
			continue
		}
		g.missingCasesOf(d)
		for other, formula := range d.compiled {
			followed[other] = followed[other] || formula != nil
		}
	}
}

// switchOf returns the one at a test's place. An optimiser may give a table the place of an earlier if that
// it has taken in, so for a table's guard that is otherwise the next.
func (f *conditions) switchOf(t *test) (s *written.Statement, isGuessed bool) {
	statements := f.statementsOf(t.comparer, t.last())
	if i := slices.IndexFunc(statements, isSwitch); i >= 0 {
		return statements[i], false
	}
	if statements == nil || !slices.ContainsFunc(f.Switches, func(table program.Switch) bool { return table.Guard == t.last().Addr }) {
		return nil, false
	}
	later := statements[0].Body.Statements[statements[0].Index:]
	if i := slices.IndexFunc(later, isSwitch); i >= 0 {
		return later[i], true
	}
	return nil, false
}

// dispatcherOf takes for the switch's value the part of the first test that is named so, or the innermost. A variable's
// place may be out of date, so it is the one with which fewest labels go to the default. It returns nil without any.
func (f *conditions) dispatcherOf(s *written.Statement, first *test) (best *dispatcher) {
	const unlabelled = 0x2b5d3a69
	prints := f.printsOf(s.Root, first.comparer)
	for _, part := range f.compiledTest(first, f.passes(first, f.variantOf(nil))).parts {
		isInnermost := f.Terms.Kind(part) != ir.Add
		if !isInnermost && !slices.Contains(prints, f.printOf(part)) {
			continue
		}
		d := &dispatcher{conditions: f, statement: s, start: first.last().Block, subject: part, compiled: map[*test]*formula{}}
		otherwise := d.follow(unlabelled, nil, nil).end
		for _, label := range d.labels() {
			d.lost += int(ir.Truth(d.follow(uint32(label.Root.Number), nil, nil).end == otherwise))
		}
		if best == nil || d.lost < best.lost {
			best = d
		}
		if isInnermost {
			break
		}
	}
	return best
}

// labels returns those whose values are known, unless they are too many to follow.
func (d *dispatcher) labels() []*written.Statement {
	const mostCases = 512
	labels := slices.DeleteFunc(d.statement.Cases(), func(label *written.Statement) bool { return label.Root == nil || !label.Root.IsKnown })
	if len(labels) > mostCases {
		return nil
	}
	return labels
}

func (g *generator) missingCasesOf(d *dispatcher) {
	labels := d.labels()
	var values []uint32
	for _, label := range labels {
		values = append(values, uint32(label.Root.Number))
	}
	for _, labelled := range values[:len(labels)] {
		values = appendNew(values, labelled+1, max(labelled, 1)-1)
	}
	routes := make([]route, len(values))
	for i, value := range values {
		routes[i] = d.follow(value, nil, nil)
	}
	for i, label := range labels {
		otherwise, isFound := d.defaultFor(routes[i], routes[len(labels):])
		if !isFound || routes[i].end == otherwise || routes[i].tests == nil || d.isForEarlierStatement(routes[i].end) {
			continue
		}
		if change, ok := label.WithoutCase(); ok {
			steps := d.diversion(values, routes, i, otherwise)
			g.switched[d.statement] = g.switched[d.statement] || steps != nil
			g.add(proposal{steps: steps, change: &change, entry: routes[i].tests[0].last().Addr})
		}
	}
}

// isForEarlierStatement reports whether a table leads to the code of an if that the optimiser has taken into it.
func (d *dispatcher) isForEarlierStatement(block int) bool {
	t := d.testOf[d.Blocks[block].Last()]
	isMerged := !slices.Contains(d.statementsOf(d.Blocks[d.start].Last()), d.statement)
	return isMerged && t != nil && slices.ContainsFunc(d.statementsOf(t.comparer), func(s *written.Statement) bool {
		return s.Body == d.statement.Body && s.Index < d.statement.Index
	})
}

// defaultFor returns the block to which a route would go without its label: where most of the unlabelled go.
// An optimiser may send some of them further into the default's code, where it knows what that does with them.
func (d *dispatcher) defaultFor(own route, unlabelled []route) (otherwise int, isFound bool) {
	movesStack := func(in program.Instruction) bool { return in.Writes.Has(d.Convention().Stack) }
	if own.table != nil && d.At(own.table.Jump).Block != d.start && slices.ContainsFunc(d.Blocks[d.At(own.table.Jump).Block].Instructions, movesStack) {
		// The prologue comes after the guard, so only the table leads to a default that undoes it.
		unlabelled = slices.DeleteFunc(slices.Clone(unlabelled), func(r route) bool { return r.table != own.table })
	}
	counts := map[int]int{}
	for _, r := range unlabelled {
		if counts[r.end]++; counts[r.end] > counts[otherwise] {
			otherwise = r.end
		}
	}
	return otherwise, 2*counts[otherwise] > len(unlabelled)
}

// follow goes through the tests for a value. changed, if not nil, has the formula given.
func (d *dispatcher) follow(value uint32, changed *test, formula *formula) (r route) {
	const longest = 600
	r.end = d.start
	for range longest {
		block := &d.Blocks[r.end]
		last := block.Last()
		t := d.testOf[last]
		switch {
		case r.end != d.start && slices.ContainsFunc(block.Instructions, func(in program.Instruction) bool { return d.isCaseCode(&in) }):
			return r
		case t != nil && d.formulaFor(t) != nil:
			own := d.formulaFor(t)
			if t == changed {
				own = formula
			}
			r.tests = append(r.tests, t)
			if !own.holds([]term.Term{d.subject}, []uint32{value}, 0) {
				r.end = d.At(last.End()).Block
				continue
			}
		case last.Conditional, last.Role == program.RoleJump && len(block.Instructions) > 1:
			return r
		}
		switch last.Role {
		case program.RoleJump:
			r.end = d.At(last.To.PC()).Block
		case program.RoleSwitch:
			return d.throughTable(r, last, value)
		default:
			return r
		}
	}
	return r
}

// isCaseCode reports whether an instruction does more than choose a case.
func (d *dispatcher) isCaseCode(in *program.Instruction) bool {
	isOthers := slices.ContainsFunc(d.siteOf(in).statements, func(s *written.Statement) bool { return s.Role != source.Labels && s != d.statement })
	return in.Role != program.RoleSwitch && (in.Stored > 0 && !d.isPlumbing(in) || in.Calls() || isOthers && !d.optimised())
}

// formulaFor returns nil for a test that is not of the switch's value alone.
func (d *dispatcher) formulaFor(t *test) *formula {
	found, known := d.compiled[t]
	if !known {
		last := t.last()
		acts := func(in *program.Instruction) bool { return !d.startsConstant(in) }
		isLeft := (last.Role == program.RoleJump || last.Role == program.RoleSwitch) && d.At(last.End()) != nil && !slices.ContainsFunc(t.code[:len(t.code)-1], acts)
		own, _ := d.switchOf(t)
		isOurs := t.clause == nil && (own == nil || own == d.statement)
		if passes := d.passes(t, d.variantOf(nil)); isOurs && isLeft && d.dependsOnlyOnSubject(d.rebased(passes)) {
			found = d.formulaOf(d.rebased(passes))
		}
		d.compiled[t] = found
	}
	return found
}

// rebased makes a term that has the subject in place of each value with its print, as is another load of a variable.
func (d *dispatcher) rebased(t term.Term) term.Term {
	node := d.Terms.Node(t)
	if t == 0 || node.Kind == ir.Const || d.printOf(t) == d.printOf(d.subject) {
		return map[bool]term.Term{false: d.subject, true: t}[t == 0 || node.Kind == ir.Const]
	}
	if !node.Kind.IsPure() || len(d.partsOf(t, 24)) >= 24 {
		return t
	}
	return d.Terms.Make(node.Kind, node.Type, node.Imm, d.rebased(node.Args[0]), d.rebased(node.Args[1]), d.rebased(node.Args[2]))
}

func (d *dispatcher) dependsOnlyOnSubject(t term.Term) bool {
	if t == d.subject || t == 0 || d.Terms.Kind(t) == ir.Const {
		return true
	}
	args := d.argumentsOf(t)
	return args[0] != 0 && len(d.partsOf(t, 24)) < 24 && !slices.ContainsFunc(args[:], func(arg term.Term) bool { return !d.dependsOnlyOnSubject(arg) })
}

// throughTable takes for the index what the table's guard compares.
func (d *dispatcher) throughTable(r route, jump *program.Instruction, value uint32) route {
	i := slices.IndexFunc(d.Switches, func(s program.Switch) bool { return s.Jump == jump.Addr })
	if i < 0 || len(r.tests) == 0 || r.tests[len(r.tests)-1].last().Addr != d.Switches[i].Guard {
		return r
	}
	guard := d.Terms.Node(d.rebased(d.passes(r.tests[len(r.tests)-1], d.variantOf(nil))))
	compared := guard.Args[0]
	if d.Terms.Kind(compared) == ir.Const {
		compared = guard.Args[1]
	}
	index := uint32(d.formulaOf(compared).value([]term.Term{d.subject}, []uint32{value}, 0))
	if table := &d.Switches[i]; uint64(index) < uint64(len(table.Targets)) && d.At(table.Targets[index]) != nil {
		r.table, r.index, r.end = table, int(index), d.pastJumps(d.At(table.Targets[index]).Block)
	}
	return r
}

func (f *code) pastJumps(block int) int {
	for range 4 {
		if last := f.Blocks[block].Last(); len(f.Blocks[block].Instructions) == 1 && last.Role == program.RoleJump && !last.Conditional {
			block = f.At(last.To.PC()).Block
		}
	}
	return block
}

// diversion returns the steps that send one value to a block, and leave the others as they are, or nil.
func (d *dispatcher) diversion(values []uint32, routes []route, diverted, otherwise int) []edit.Step {
	own := routes[diverted]
	if own.table != nil {
		return d.otherEntry(own, routes, otherwise)
	}
	for _, t := range slices.Backward(own.tests[max(len(own.tests)-2, 0):]) {
		candidates := [][]edit.Step{d.steer(t, false), d.steer(t, true)}
		if compare, compares := d.comparisonAt(t.comparer); compares && compare.immediate && len(d.comparedFor[t.comparer]) == 1 {
			candidates = append(candidates, d.moveLimit(t.comparer, compare.limit-1), d.moveLimit(t.comparer, compare.limit+1))
		}
		for _, steps := range candidates {
			if steps != nil && d.divertsOnly(steps, t, values, routes, diverted, otherwise) {
				return steps
			}
		}
	}
	return nil
}

func (d *dispatcher) divertsOnly(steps []edit.Step, t *test, values []uint32, routes []route, diverted, otherwise int) bool {
	mutant, failure := d.Build(steps)
	if failure != nil {
		return false
	}
	changed := d.formulaOf(d.rebased(d.passes(t, d.variantOf(mutant.Edits))))
	for i, value := range values {
		wanted := routes[i].end
		if i == diverted {
			wanted = otherwise
		}
		if slices.Contains(routes[i].tests, t) && d.follow(value, t, changed).end != wanted {
			return false
		}
	}
	return true
}

// otherEntry changes a table of distances. One of addresses would give the mutant another id in every link, so
// there the case's own code jumps on, if no other value or code comes to it.
func (d *dispatcher) otherEntry(own route, routes []route, otherwise int) []edit.Step {
	table, to := own.table, d.Blocks[otherwise].Start
	size := int(table.Table.End-table.Table.Start) / len(table.Targets)
	at := table.Table.Start + ir.Address(own.index*size)
	if branch := d.At(at); branch != nil && branch.Role == program.RoleJump {
		return []edit.Step{edit.TargetStep(at, to)}
	}
	entry, _ := d.Object.Number(at, size)
	if d.function().Contains(at) && size < 4 { // of halfwords
		if wanted := int64(entry) + int64(to-table.Targets[own.index])/2; 0 <= wanted && wanted < 1<<(8*size-1) {
			return []edit.Step{edit.DataStep(at, size, uint64(wanted))}
		}
	}
	if d.function().Contains(at) && size == 4 && ir.Address(entry)&^1 != table.Targets[own.index] {
		return []edit.Step{edit.DataStep(at, size, entry+uint64(to-table.Targets[own.index]))}
	}
	first, sharers := d.At(table.Targets[own.index]), 0
	for _, r := range routes {
		sharers += int(ir.Truth(r.table == table && table.Targets[r.index] == first.Addr))
	}
	if sharers > 1 || len(d.Blocks[first.Block].Predecessors) > 1 || first.Governs > 0 {
		return nil
	}
	return d.choreSteps("replace", first, isa.Chore{Kind: isa.Jump, Value: uint32(to - first.Addr)})
}
