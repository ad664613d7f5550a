package program

import (
	"cmp"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/source"
)

// A Decision is one condition of the source: all of "a && (b || c)". Without DWARF it is one branch.
type Decision struct {
	Kind source.Construct
	// Position is the first that the line table gives its tests. For an if statement, gcc gives the
	// opening parenthesis and clang the start of the condition. It is zero without DWARF.
	Position source.Position
	// Entry is the test that comes first. The decision is reached when that is, even if forcing it
	// changes only later ones.
	Entry ir.Address
	// Tests are its conditional instructions, by address. The last of a chain settles it.
	Tests []ir.Address
	// True and False are where control goes on. One is 0 if it leaves the function at once, and both
	// are if the decision only turns instructions on and off.
	True, False ir.Address
	// ForceTrue and ForceFalse settle the decision as "if ((c), 1)" and "if ((c), 0)" would: the
	// condition is still evaluated, as far as it would have been. Where optimised code leaves no safe way
	// to stop early, the rest of it is evaluated too.
	ForceTrue, ForceFalse []Override
	// Evident is set if the line table or a loop shows which way is for true. Otherwise that is taken from the order
	// of the code, which an optimiser may have changed.
	Evident bool
}

// An Override changes one instruction: it gives it the condition Cond, which is Always or Never, or else, if
// Target is not 0, it makes a jump go there under its own condition.
type Override struct {
	Addr   ir.Address
	Cond   isa.Cond
	Target ir.Address
}

// A test is the instructions of one block that depend on one setting of the flags.
type test struct {
	*Graph
	instructions []*Instruction
	position     source.Position
	condition    *source.Condition // the construct of the source at position, if there is one
	claimed      bool
}

// last returns the instruction whose condition is "the test passes".
func (t *test) last() *Instruction { return t.instructions[len(t.instructions)-1] }

// agrees reports whether one of the instructions has the condition of the last, and not its opposite.
func (t *test) agrees(in *Instruction) bool {
	return t.Meaning(in).Test() == t.Meaning(t.last()).Test()
}

// covers reports whether an instruction tests the same flags, either way round.
func (t *test) covers(in *Instruction) bool {
	own, other := t.Meaning(t.last()), t.Meaning(in)
	return !own.TestsItself() && !other.TestsItself() && own.Tested()|1 == other.Tested()|1
}

// steer makes the test pass or fail.
func (t *test) steer(pass bool) []Override {
	var overrides []Override
	for _, in := range t.instructions {
		cond := isa.Never
		if t.agrees(in) == pass {
			cond = isa.Always
		}
		overrides = append(overrides, Override{Addr: in.Addr, Cond: cond})
	}
	return overrides
}

// A decisionFinder holds the tests of one graph.
type decisionFinder struct {
	*Graph
	object   *Object
	branches map[int]*test               // by the block that they end
	runs     []*test                     // those that end none
	within   map[int]*source.Condition   // for each block of a decision found so far, its construct
	testing  map[*source.Condition][]int // the blocks of branches, by construct
	cycles   []int                       // see numberCycles; made on first use
}

// Decisions returns the function's decisions, by the address of their first test. The range checks of
// switch tables, the checks of the stack protector and sanitizers, and the rounding of a division are not decisions.
func (g *Graph) Decisions() []Decision {
	f := &decisionFinder{
		Graph: g, object: g.Function.Object,
		branches: map[int]*test{}, within: map[int]*source.Condition{}, testing: map[*source.Condition][]int{},
	}
	for i := range g.Blocks {
		f.findTests(&g.Blocks[i])
		if branch := f.branches[i]; branch != nil {
			f.testing[branch.condition] = append(f.testing[branch.condition], i)
		}
	}
	var decisions []Decision
	for _, block := range g.forwardOrder() {
		if head := f.branches[block]; head != nil && !head.claimed {
			decisions = append(decisions, f.chainFrom(block).decision())
		}
	}
	for _, run := range f.runs {
		decisions = append(decisions, f.runDecision(run))
	}
	slices.SortFunc(decisions, func(a, b Decision) int { return cmp.Compare(a.Tests[0], b.Tests[0]) })
	return decisions
}

// forwardOrder lists the blocks so that each comes before its successors, except around loops.
func (g *Graph) forwardOrder() []int {
	var order []int
	seen := make([]bool, len(g.Blocks))
	var visit func(block int)
	visit = func(block int) {
		if !seen[block] {
			seen[block] = true
			for _, edge := range g.Blocks[block].Successors {
				visit(edge.To)
			}
			order = append(order, block)
		}
	}
	for block := range g.Blocks {
		visit(block)
	}
	slices.Reverse(order)
	return order
}

func (f *decisionFinder) findTests(block *Block) {
	var open []*test // tests of the flags as they are now
	var setter *Instruction
	for i := range block.Instructions {
		in := &block.Instructions[i]
		if f.isTest(in) {
			index := slices.IndexFunc(open, func(t *test) bool { return t.covers(in) })
			if index < 0 {
				index, open = len(open), append(open, &test{Graph: f.Graph})
			}
			open[index].instructions = append(open[index].instructions, in)
		}
		if in.Writes.Overlaps(ir.FlagSlots) || in.Role == RoleCall && !in.Conditional || in == block.Last() {
			for _, t := range open {
				f.addTest(t, setter)
			}
			open, setter = nil, in
		}
	}
}

// isTest reports whether an instruction has a condition, or turns a comparison into a truth value that is
// more than a step towards another test or a wide sum.
func (f *decisionFinder) isTest(in *Instruction) bool {
	if in.Selects {
		return !f.Meaning(in).GivesTruth() || !f.Values().onlyTested(in)
	}
	if in.Conditional || in.Flow != isa.FlowNext || in.Accesses() || in.Writes.Len() != 1 {
		return in.Conditional && in.Validity != isa.Undefined
	}
	return f.Meaning(in).TestsItself() && !f.Values().onlyTested(in) && f.Values().CarriedFrom(in) == nil
}

// OnlyCompares reports whether an instruction sets flags, and has no other result.
func (g *Graph) OnlyCompares(in *Instruction) bool {
	registers := g.Convention().Registers
	return in.Writes.Overlaps(registers.Outcomes) && !in.Writes.Overlaps(registers.General.Union(registers.Float)) && in.Flow == isa.FlowNext
}

// onlyTested reports whether all that read an instruction's result compare it.
func (v *Values) onlyTested(in *Instruction) bool {
	users := v.Users(v.Result(in))
	return len(users) > 0 && !slices.ContainsFunc(users, func(user *Instruction) bool { return !v.Meaning(user).TestsItself() })
}

// InvertsTruth reports whether an instruction gives the opposite of a comparison that has no opposite of its own.
func (v *Values) InvertsTruth(in *Instruction) bool {
	flip := v.Terms.Node(v.Meaning(in).Result)
	slot, plain := v.Terms.SlotOf(flip.Args[0])
	if flip.Kind != ir.Xor || flip.Args[1] != v.Terms.True || !plain {
		return false
	}
	from := v.In(in, slot).From
	return from != nil && !from.Conditional && v.Meaning(from).GivesTruth()
}

func (f *decisionFinder) addTest(t *test, setter *Instruction) {
	last := t.last()
	// A conditional comparison only feeds the next test, and forcing that forces both.
	onlyCompares := !slices.ContainsFunc(t.instructions, func(in *Instruction) bool { return !f.OnlyCompares(in) })
	if onlyCompares || f.Instrumentation()[last.Addr] || slices.ContainsFunc(f.Switches, func(s Switch) bool { return s.Guard == last.Addr }) {
		return
	}
	// A branch has the position of its condition; other instructions have that of the code they guard.
	places := []*Instruction{setter, t.instructions[0]}
	if last.Role == RoleJump || f.Meaning(last).TestsItself() {
		places = []*Instruction{last, setter}
	}
	for _, in := range places {
		if in == nil {
			continue
		}
		position, known := f.object.Position(in.Addr)
		if construct := f.object.conditionAt(position); known && (t.position.Line == 0 || t.condition == nil && construct != nil) {
			t.position, t.condition = position, construct
		}
	}
	switch {
	case f.roundsDivision(t, setter):
	case !last.endsBlock():
		f.runs = append(f.runs, t)
	case !f.guardsStack(last.Block):
		f.branches[last.Block] = t
	}
}

// roundsDivision recognises the test of the sign by which a compiler divides by a power of two.
func (f *decisionFinder) roundsDivision(t *test, setter *Instruction) bool {
	meaning := f.Meaning(t.last())
	if meaning.TestsItself() {
		setter = t.last()
	}
	if t.position.Line == 0 || setter == nil || !meaning.Tested().TestsSign() || !f.object.Arch.Editor().Form(&setter.Inst).Constant.IsZero() {
		return false
	}
	text := f.object.sourceText(t.position.File)
	if text == nil {
		return false
	}
	// gcc places it at the operator, or at the assignment that takes the result.
	columns := text.DivisionsOn(t.position.Line)
	return slices.Contains(columns, t.position.Column) || len(columns) > 0 && t.condition == nil && !text.HasConditionalOn(t.position.Line)
}

func (f *decisionFinder) guardsStack(block int) bool {
	return slices.ContainsFunc(f.Blocks[block].Successors, func(edge Edge) bool {
		next := &f.Blocks[edge.To]
		return len(next.Instructions) == 1 && f.CalleeOf(next.Last()) == "__stack_chk_fail"
	})
}

func (f *decisionFinder) runDecision(run *test) Decision {
	decision := Decision{Kind: source.Other, Position: run.position, Entry: run.instructions[0].Addr}
	var sides [2][]source.Position // of the instructions that run if the test fails, and if it passes
	for _, in := range run.instructions {
		decision.Tests = append(decision.Tests, in.Addr)
		if position, ok := f.object.Position(in.Addr); ok && run.agrees(in) {
			sides[1] = append(sides[1], position)
		} else if ok {
			sides[0] = append(sides[0], position)
		}
	}
	// Inside a condition that a branch settles, it computes no more than a part.
	if run.condition != nil && f.within[run.last().Block] != run.condition {
		decision.Kind = run.condition.Kind
	}
	users := f.Values().UsersPastCopies(run.last())
	inverted := len(users) == 1 && f.Values().InvertsTruth(users[0])
	passIsTrue := run.agrees(run.instructions[0]) != inverted
	if side, ok := trueSide(run.position, run.condition, sides); ok {
		passIsTrue = side == 1
	}
	decision.Evident = tellsApart(run.condition, run.position.File, sides)
	decision.ForceTrue, decision.ForceFalse = run.steer(passIsTrue), run.steer(!passIsTrue)
	return decision
}

// trueSide says which of two sides, given by their positions, runs when the condition at at holds.
// The code for true comes first in the source, but a bare jump leaves none, and an optimiser may
// share it with another statement: then what comes first is the code for false.
func trueSide(at source.Position, construct *source.Condition, sides [2][]source.Position) (side int, ok bool) {
	if construct != nil && construct.Then != (source.Extent{}) {
		inThen := func(p source.Position) bool { return p.File == at.File && construct.Then.Contains(p) }
		first, second := slices.ContainsFunc(sides[0], inThen), slices.ContainsFunc(sides[1], inThen)
		switch {
		case first && !second:
			return 0, true
		case second && !first:
			return 1, true
		case !first:
			end := construct.Then.Last
			side, ok = nextSide(source.Position{File: at.File, Line: end.Line, Column: end.Column}, sides)
			return 1 - side, ok
		}
	}
	return nextSide(at, sides)
}

// tellsApart reports whether just one of two sides has code from the construct's part for true.
func tellsApart(c *source.Condition, file string, sides [2][]source.Position) bool {
	inThen := func(p source.Position) bool {
		return c != nil && p.File == file && c.Then.Contains(p) && (p.Column != 0 || p.Line != c.Last.Line)
	}
	return slices.ContainsFunc(sides[0], inThen) != slices.ContainsFunc(sides[1], inThen)
}

// nextSide returns the side that starts sooner after at.
func nextSide(at source.Position, sides [2][]source.Position) (side int, ok bool) {
	follows := func(side []source.Position) bool {
		return len(side) > 0 && side[0].File == at.File && source.Compare(side[0], at) > 0
	}
	switch first, second := follows(sides[0]), follows(sides[1]); {
	case first && second:
		order := source.Compare(sides[0][0], sides[1][0])
		return max(order, 0), order != 0
	case second:
		return 1, true
	default:
		return 0, first
	}
}
