package program

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// A chain is the blocks that evaluate one condition. It is entered at its first block only, and left
// for exactly two places, by tests.
type chain struct {
	*decisionFinder
	blocks  []int
	exits   []int // blocks, or what leaving stands for
	members []int // the blocks whose tests belong to this condition, and not to one nested in it
	nested  bool  // it computes a value for a larger condition
}

// leaving stands in place of a block for the destination of a conditional return or tail call.
const leaving = -1

// chainFrom grows a chain from a block for as long as the line table says that the condition goes on.
func (f *decisionFinder) chainFrom(head int) *chain {
	const longest = 256
	pass, fail := f.destinations(head)
	best := &chain{decisionFinder: f, blocks: []int{head}, exits: []int{fail, pass}, members: []int{head}}
	for grown := []int{head}; len(grown) < longest; {
		exits := f.exitsOf(grown)
		next := slices.IndexFunc(exits, func(block int) bool { return f.entersOnlyFrom(block, grown) && f.continuesCondition(grown, block) })
		if next < 0 {
			break
		}
		grown = append(slices.Clip(grown), exits[next])
		candidate := &chain{decisionFinder: f, blocks: grown, exits: f.exitsOf(grown)}
		switch {
		case !candidate.findMembers():
		case slices.Contains(candidate.members, head):
			best = candidate
		default:
			best.nested = true
		}
	}
	if construct := f.branches[head].condition; construct != nil && f.within[head] == construct {
		best.nested = true
	}
	for _, block := range best.members {
		f.branches[block].claimed = true
	}
	for _, block := range best.blocks {
		f.within[block] = f.branches[head].condition
	}
	return best
}

// destinations returns where control goes when the test that ends block passes, and when it fails.
func (f *decisionFinder) destinations(block int) (pass, fail int) {
	pass, fail = leaving, leaving
	for _, edge := range f.Blocks[block].Successors {
		switch edge.Kind {
		case EdgeJump:
			pass = f.pastSpringboard(edge.To, block)
		case EdgeNext:
			fail = f.pastSpringboard(edge.To, block)
		}
	}
	return pass, fail
}

// pastSpringboard looks through a lone jump that only extends the reach of the branch ending from.
// One with a position of its own, neither the branch's nor its destination's, is a statement such as break.
func (f *decisionFinder) pastSpringboard(block, from int) int {
	jump := f.Blocks[block].Last()
	if len(f.Blocks[block].Instructions) > 1 || jump.Role != RoleJump || jump.Conditional || len(f.Blocks[block].Successors) != 1 {
		return block
	}
	to := f.Blocks[block].Successors[0].To
	if own, known := f.object.Position(jump.Addr); known && own != f.object.LineAt(f.Blocks[from].Last().Addr) && own != f.object.LineAt(f.Blocks[to].Start) {
		return block
	}
	return to
}

func (f *decisionFinder) successorsOf(block int) []int {
	if f.branches[block] != nil {
		pass, fail := f.destinations(block)
		return []int{fail, pass}
	}
	var successors []int
	for _, edge := range f.Blocks[block].Successors {
		if edge.Kind != EdgeException {
			successors = append(successors, edge.To)
		}
	}
	return successors
}

// exitsOf lists the places to which blocks lead. A loop back to the first of them is one.
func (f *decisionFinder) exitsOf(blocks []int) []int {
	var exits []int
	for _, block := range blocks {
		for _, next := range f.successorsOf(block) {
			if !slices.Contains(blocks[1:], next) && !slices.Contains(exits, next) {
				exits = append(exits, next)
			}
		}
	}
	return exits
}

func (f *decisionFinder) entersOnlyFrom(block int, blocks []int) bool {
	if block == leaving || block == 0 || block == blocks[0] {
		return false
	}
	for _, from := range f.Blocks[block].Predecessors {
		before := f.Blocks[from].Predecessors
		springboard := len(before) == 1 && slices.Contains(blocks, before[0]) && f.pastSpringboard(from, before[0]) == block
		retriesCount := from == block && f.Instrumentation()[f.Blocks[block].Last().Addr]
		if !springboard && !retriesCount && !slices.Contains(blocks, from) {
			return false
		}
	}
	return true
}

// continuesCondition reports whether block evaluates more of the condition that blocks began. The graph
// cannot tell "if (a && b)" from "if (a) if (b)": that takes the source file or, failing it, the lines.
func (f *decisionFinder) continuesCondition(blocks []int, block int) bool {
	head, next := f.branches[blocks[0]], f.branches[block]
	if head.position.Line == 0 || next != nil && next.claimed || f.inlinedCopy(blocks[0]) != f.inlinedCopy(block) {
		return false
	}
	if construct := head.condition; construct != nil {
		last := f.Blocks[block].Last()
		position, known := f.object.Position(last.Addr)
		_, startKnown := f.object.Position(f.Blocks[block].Start)
		switch {
		case construct.Kind == source.Other:
			return false
		case construct.Kind == source.Conditional:
			return next != nil && next.condition == construct
		case construct.Kind == source.Loop && next != nil && !startKnown && last.jumpsBack():
			return true // clang gives the last test of a do loop to its body
		}
		return !known || position.File == head.position.File && construct.Contains(position)
	}
	if next == nil || next.condition != nil || next.position.File != head.position.File {
		return false
	}
	// Each test of a chain is at an operator, which is on no later line than the operand before it.
	lastLine := head.position.Line
	for _, earlier := range blocks[1:] {
		for _, position := range f.positionsOf(earlier) {
			lastLine = max(lastLine, position.Line)
		}
	}
	positions := f.positionsOf(block)
	return len(positions) > 0 && positions[0].Line >= head.position.Line && (next.position.Line <= lastLine || f.returnsToStart(head, block))
}

// returnsToStart recognises a chain of clang's, which places the last test at the start of the condition.
func (f *decisionFinder) returnsToStart(head *test, block int) bool {
	for before := -1; block > before && f.branches[block] != nil; {
		if at := f.branches[block].position; at.Line == head.position.Line && at.Column < head.position.Column {
			return true
		}
		before = block
		_, block = f.destinations(block)
	}
	return false
}

// inlinedCopy returns the function, or the inlined copy of one, to which the end of block belongs.
func (f *decisionFinder) inlinedCopy(block int) *objfile.Subprogram {
	return f.object.InnermostAt(f.Blocks[block].Last().Addr)
}

func (f *decisionFinder) positionsOf(block int) []source.Position {
	if block == leaving {
		return nil
	}
	var positions []source.Position
	for i := range f.Blocks[block].Instructions {
		if position, ok := f.object.Position(f.Blocks[block].Instructions[i].Addr); ok {
			positions = append(positions, position)
		}
	}
	return positions
}

func (in *Instruction) jumpsBack() bool { return in.Role == RoleJump && in.To.PC() <= in.Addr }

// findMembers reports whether the blocks form a chain. Its members are the tests that lead straight to
// an exit or to another member.
func (c *chain) findMembers() bool {
	if len(c.exits) != 2 {
		return false
	}
	for _, block := range slices.Backward(c.blocks) {
		successors := c.successorsOf(block)
		exits := slices.ContainsFunc(successors, func(next int) bool { return slices.Contains(c.exits, next) })
		switch {
		case exits && (c.branches[block] == nil || successors[0] == successors[1]):
			return false
		case c.branches[block] == nil:
		case exits, slices.ContainsFunc(successors, func(next int) bool { return slices.Contains(c.members, next) }):
			c.members = append(c.members, block)
		}
	}
	slices.Reverse(c.members)
	return true
}

func (c *chain) decision() Decision {
	head := c.branches[c.blocks[0]]
	decision := Decision{Position: head.position, Entry: head.instructions[0].Addr}
	for _, block := range c.members {
		member := c.branches[block]
		for _, in := range member.instructions {
			decision.Tests = append(decision.Tests, in.Addr)
		}
		if member.condition == head.condition && member.position.File == head.position.File && source.Compare(member.position, decision.Position) < 0 {
			decision.Position = member.position
		}
	}
	slices.Sort(decision.Tests)
	decision.Kind = c.kind()
	onTrue, onFalse, evident := c.outcomes(decision)
	decision.Evident = evident
	if onTrue != leaving {
		decision.True = c.Blocks[onTrue].Start
	}
	if onFalse != leaving {
		decision.False = c.Blocks[onFalse].Start
	}
	decision.ForceTrue, decision.ForceFalse = c.force(onTrue, onFalse), c.force(onFalse, onTrue)
	return decision
}

func (c *chain) kind() source.Construct {
	head := c.branches[c.blocks[0]]
	if head.position.Line == 0 {
		return source.Other
	}
	text := c.object.sourceText(head.position.File)
	switch {
	case head.condition != nil && !c.nested:
		return head.condition.Kind
	case !c.nested && c.closesLoop(text == nil):
		return source.Loop
	case text == nil:
		return c.guessKind()
	case len(c.members) == 1 && text.HasConditionalOn(head.position.Line): // gcc may place its test at the call that takes its value
		return source.Conditional
	}
	return source.Other
}

// closesLoop reports whether the chain is at the bottom of a loop or, if that counts, at its top.
func (c *chain) closesLoop(orTop bool) bool {
	head := c.blocks[0]
	for _, block := range c.members {
		if pass, _ := c.destinations(block); pass != leaving && pass <= head && c.reaches(pass, head) {
			return true
		}
	}
	return orTop && slices.ContainsFunc(c.Blocks[head].Predecessors, func(from int) bool {
		return from > head && c.Blocks[from].Last().jumpsBack() && !c.Blocks[from].Last().Conditional && slices.Max(c.exits) > from
	})
}

// guessKind takes a choice between two values on the condition's own line for ?:.
func (c *chain) guessKind() source.Construct {
	line := c.branches[c.members[len(c.members)-1]].position.Line
	for _, exit := range c.exits {
		if exit == leaving || len(c.Blocks[exit].Successors) != 1 {
			return source.If
		}
		if joined := c.positionsOf(c.Blocks[exit].Successors[0].To); len(joined) == 0 || joined[0].Line != line {
			return source.If
		}
	}
	return source.Conditional
}

// reaches looks no further than the cycle of the block that is sought, so that many loops in a row stay cheap.
func (f *decisionFinder) reaches(from, to int) bool {
	if f.cycles == nil {
		f.cycles = f.numberCycles()
	}
	seen := map[int]bool{leaving: true}
	for ahead := []int{from}; len(ahead) > 0; {
		switch block := pop(&ahead); {
		case seen[block] || f.cycles[block] > f.cycles[to]:
		case f.cycles[block] == f.cycles[to]:
			return true
		default:
			seen[block] = true
			for _, edge := range f.Blocks[block].Successors {
				ahead = append(ahead, edge.To)
			}
		}
	}
	return false
}

// numberCycles gives one number to blocks that lead to each other, and a higher one to all else that they lead to.
// This is Kosaraju's method.
func (g *Graph) numberCycles() []int {
	numbers := make([]int, len(g.Blocks))
	for place, first := range g.forwardOrder() {
		for behind := []int{first}; len(behind) > 0; {
			if block := pop(&behind); numbers[block] == 0 {
				numbers[block], behind = place+1, append(behind, g.Blocks[block].Predecessors...)
			}
		}
	}
	return numbers
}

// outcomes says which exit is for true, and whether anything shows that. Failing evidence it is the one
// that the last test falls into, as compilers lay code out.
func (c *chain) outcomes(decision Decision) (onTrue, onFalse int, evident bool) {
	pass, fail := c.destinations(c.members[len(c.members)-1])
	head, isLoop := c.blocks[0], decision.Kind == source.Loop
	construct, sides := c.branches[head].condition, [2][]source.Position{c.positionsOf(fail), c.positionsOf(pass)}
	passLoops, failLoops := isLoop && c.reaches(pass, head), isLoop && c.reaches(fail, head)
	var passIsTrue bool
	switch {
	case passLoops || failLoops:
		// In an inner loop both ways lead back, and the body lies before what follows the loop.
		passIsTrue, evident = passLoops && (!failLoops || pass < fail), true
	case isLoop && construct != nil && c.leadsToTestOf(pass, construct) != c.leadsToTestOf(fail, construct):
		passIsTrue, evident = c.leadsToTestOf(pass, construct), true // a copy of the test, ahead of its loop
	default:
		side, ok := trueSide(decision.Position, construct, sides)
		passIsTrue, evident = ok && side == 1, tellsApart(construct, decision.Position.File, sides)
	}
	if passIsTrue {
		return pass, fail, evident
	}
	return fail, pass, evident
}

func (f *decisionFinder) leadsToTestOf(from int, construct *source.Condition) bool {
	return slices.ContainsFunc(f.testing[construct], func(block int) bool { return f.reaches(from, block) })
}

// force returns the overrides that send to wanted everything that would have gone to unwanted.
func (c *chain) force(wanted, unwanted int) []Override {
	var overrides []Override
	for _, block := range c.members {
		member := c.branches[block]
		pass, fail := c.destinations(block)
		if pass != unwanted && fail != unwanted {
			continue
		}
		jump := member.last()
		if pass != unwanted {
			jump = c.At(jump.End()) // can be redirected if it is a springboard
		}
		settles := pass == wanted || fail == wanted
		redirectable := jump != nil && jump.Role == RoleJump && (pass == unwanted || jump.Block != fail && len(c.Blocks[jump.Block].Predecessors) == 1)
		if !settles && redirectable && c.canSkipTo(wanted) {
			overrides = append(overrides, Override{Addr: jump.Addr, Cond: c.Meaning(jump).Tested(), Target: c.Blocks[wanted].Start})
		} else {
			overrides = append(overrides, member.steer(pass != unwanted)...)
		}
	}
	return overrides
}

// canSkipTo reports whether the code at exit can do without the later blocks of the chain.
func (c *chain) canSkipTo(exit int) bool {
	if exit == leaving {
		return false
	}
	if !c.Function.Optimised() {
		return true // no register carries a value from one statement to the next
	}
	var written ir.SlotSet
	for _, block := range c.blocks[1:] {
		for i := range c.Blocks[block].Instructions {
			written = written.Union(c.Changes(&c.Blocks[block].Instructions[i]))
		}
	}
	return !written.Intersect(c.Convention().Computed()).Overlaps(c.Blocks[exit].Instructions[0].LiveIn)
}
