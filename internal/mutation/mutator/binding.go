package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// A test is a clause if both are true for the same numbers. This file pairs what the clause looks at with
// parts of the test's term, and tries the numbers around every constant of either.

// A compiledTest is whether a test passes, with the parts of that which may be values of the source.
type compiledTest struct {
	*test
	*formula
	parts     []term.Term
	constants []uint32
}

func (f *conditions) compiledTest(t *test, passes term.Term) *compiledTest {
	const mostParts = 16
	c := &compiledTest{test: t, formula: f.formulaOf(passes)}
	parts := f.partsOf(passes, mostParts)
	if low := f.definition(t.comparer, ir.SlotC); low != nil && f.usesCarry(t.comparer) { // it compares two words
		parts = append(f.partsOf(f.Values().Term(f.Values().Out(low, ir.SlotC)), 6), parts...)
	}
	for _, part := range parts {
		if number, isConstant := f.Terms.Constant(part); isConstant {
			c.constants = appendNew(c.constants, uint32(number), written.FloatWord(number))
		} else if kind := f.Terms.Kind(part); kind != ir.Compare && kind != ir.Condition {
			c.parts = appendNew(c.parts, part)
		}
	}
	return c
}

// A pairing says that an expression is a term plus an offset. Without a term, it is that number.
type pairing struct {
	leaf    *written.Expr
	part    term.Term
	offset  uint32
	isNamed bool
}

// A binding has a pairing for each side of a clause.
type binding struct {
	sides []pairing
	// isLoose says that test and clause agree only for numbers of neither sign's extreme. A compiler may know that there are no others.
	isLoose, isWide bool
	// isShifted says that the test has the other strictness.
	isShifted bool
}

// The scores of a binding, to which its place adds.
const (
	scoreGuessed = 2
	scoreNamed   = 12
)

// bindings returns the ways in which a test is a clause. Unless mayGuess is set, the places of variables must show it.
func (f *conditions) bindings(clause *written.Clause, compiled *compiledTest, mayGuess bool) (found []candidate) {
	var sides [][]*written.Expr
	if clause.Parts == nil {
		sides = clause.Sides()
	} else {
		sides = [][]*written.Expr{{subjectOf(clause)}}
	}
	if len(sides) == 0 {
		return nil
	}
	options := make([][]pairing, len(sides))
	for i, side := range sides {
		if options[i] = f.namedPairings(side, compiled); options[i] == nil && !mayGuess && !side[0].IsFixed {
			return nil
		}
	}
	isWide := slices.ContainsFunc(sides, func(side []*written.Expr) bool { return f.isWide(side[0].Type) })
	for _, guesses := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}} {
		if found != nil || !mayGuess && guesses[0] || len(sides) == 1 && guesses[1] {
			break
		}
		chosen := slices.Clone(options)
		for i, side := range sides {
			if guesses[i] || side[0].IsFixed {
				chosen[i] = f.guessedPairings(side, compiled, len(sides) > 1)
			}
		}
		found = f.agreeing(clause, compiled, chosen, isWide)
	}
	return found
}

// isWide reports whether a type is an integer of two registers.
func (f *code) isWide(t *objfile.Type) bool {
	return t.Is(objfile.TypeSigned, objfile.TypeUnsigned) && t.Size > uint64(f.Object.PointerSize())
}

// namedPairings returns those that prints show, for the innermost expression of a side that has any.
func (f *conditions) namedPairings(side []*written.Expr, compiled *compiledTest) (found []pairing) {
	const farthest = 1 << 12
	var constants []pairing
	for _, leaf := range slices.Backward(side) {
		for _, own := range f.printsOf(leaf, compiled.comparer) {
			if own.isConstant() {
				constants = appendNew(constants, pairing{leaf, 0, own[0], true})
				continue
			}
			for _, part := range slices.Backward(compiled.parts) { // a change to the outer ones leaves the inner
				offset, isParallel := f.printOf(part).distanceTo(own)
				if converted(f.printOf(part), leaf.Type) == own {
					offset, isParallel = 0, true
				}
				if isParallel && max(offset, -offset) < farthest {
					found = appendNew(found, pairing{leaf, part, uint32(offset), true})
				}
			}
		}
		if found != nil && constants == nil {
			break
		}
	}
	return append(found, constants...)
}

func (f *conditions) guessedPairings(side []*written.Expr, compiled *compiledTest, mayBeConstant bool) (found []pairing) {
	const mostParts = 5
	leaf := side[len(side)-1]
	if leaf.IsFixed {
		for _, number := range compiled.constants {
			for _, near := range []uint32{number, number + 1, number - 1, -number} {
				found = appendNew(found, pairing{leaf: leaf, offset: near})
			}
		}
		return found
	}
	if first, isKnown := firstValue(leaf); isKnown && mayBeConstant {
		found = append(found, pairing{leaf: leaf, offset: first})
	}
	// The code of an inlined function may test something else, and so may that for a truth value.
	isTelling := leaf.Outer != nil && leaf.Outer.Orders() && leaf.Outer.HasFixedLimit()
	isDerived := givenByCall(leaf) && !isTelling && !f.comparesResult(compiled) || leaf.Kind == source.Choice || leaf.Clause != nil && leaf.Clause.Parts != nil
	isMisnamed := !f.optimised() && f.printsOf(leaf, compiled.comparer) != nil && leaf.Kind != source.Step && !f.isWide(leaf.Type) && leaf.Operator() == ""
	if isDerived || isMisnamed || !isTelling && f.testsJoinedConstants(compiled.comparer) {
		return found
	}
	for _, leaf := range appendNew([]*written.Expr{leaf}, side[0]) {
		for _, part := range compiled.parts[:min(len(compiled.parts), mostParts)] {
			if numbers := f.printOf(part); slices.Max(numbers[:]) <= 1 && f.Terms.Kind(part) != ir.And {
				continue // a truth value
			}
			if found = append(found, pairing{leaf: leaf, part: part}); leaf.Kind == source.Step {
				found = append(found, pairing{leaf: leaf, part: part, offset: 1}, pairing{leaf: leaf, part: part, offset: ^uint32(0)})
			}
		}
	}
	return found
}

// comparesResult reports whether a test looks at what a call of its own statement has returned.
func (f *conditions) comparesResult(compiled *compiledTest) bool {
	window := f.windowOf(compiled.comparer)
	for _, in := range window[:min(len(window), 4)] {
		if in.Calls() && f.siteOf(in).body == f.siteOf(compiled.comparer).body {
			return true
		}
	}
	return false
}

// firstValue returns the constant that a loop's variable is given just before the loop. A compiler tests that ahead of it.
func firstValue(variable *written.Expr) (uint32, bool) {
	s := variable.Statement
	if s.Role != source.Repeats || s.Index == 0 {
		return 0, false
	}
	for _, e := range s.Body.Statements[s.Index-1].Exprs {
		if e.Assigns() && e.Operator() == "" && e.Parts[0].Shape == variable.Shape && e.Parts[1].IsKnown {
			return uint32(e.Parts[1].Number), true
		}
	}
	return 0, false
}

// agreeing tries every choice of a pairing for each side.
func (f *conditions) agreeing(clause *written.Clause, compiled *compiledTest, options [][]pairing, isWide bool) (found []candidate) {
	try := func(sides ...pairing) {
		if sides[0].part == sides[len(sides)-1].part && (len(sides) > 1 || sides[0].part == 0) {
			return
		}
		c := candidate{clause: clause, binding: &binding{sides: sides, isWide: isWide}, score: scoreNamed}
		var isSame bool
		if c.agrees, isSame = f.compareTruth(c.binding, clause, compiled, written.Fault{}); !isSame && clause.Parts == nil {
			c.binding.isLoose, c.score = true, c.score-1
			c.agrees, isSame = f.compareTruth(c.binding, clause, compiled, written.Fault{})
		}
		if !isSame && (len(sides) == 1 || sides[0].isNamed) && clause.Clamps() {
			// Where its sides are equal, either way does the same.
			c.agrees, isSame = f.compareTruth(c.binding, clause, compiled, clause.Tested.BoundaryFaults()[0])
			c.binding.isShifted = true
		}
		for _, side := range sides {
			if givenByCall(side.leaf) {
				c.score++
			}
			if !side.isNamed && !side.leaf.IsFixed {
				c.score -= (scoreNamed - scoreGuessed) / len(sides)
			}
		}
		if isSame {
			found = append(found, c)
		}
	}
	for _, first := range options[0] {
		if len(options) == 1 {
			try(first)
			continue
		}
		for _, second := range options[1] {
			try(first, second)
		}
	}
	return found
}

// compareTruth reports whether a test and a clause, with any fault, are one function that is no constant, or its
// opposite. agrees tells which. With a fault, that must make a difference too.
func (f *conditions) compareTruth(b *binding, clause *written.Clause, compiled *compiledTest, fault written.Fault) (agrees, isSame bool) {
	var leaves [2]*written.Expr
	var parts [2]term.Term
	var numbers, given [2]uint32
	for i, side := range b.sides {
		leaves[i], parts[i] = side.leaf, side.part
	}
	trial := written.Trial{Leaves: leaves[:len(b.sides)], Numbers: numbers[:], Fault: fault}
	var count, trues int
	differs := fault.Expr == nil
	constants := compiled.constants
	if fault.Kind == written.OtherNumber {
		constants = append(slices.Clip(constants), uint32(fault.Number))
	}
	for probe := range b.probes(clause, constants) {
		if !f.admits(b, probe) {
			continue
		}
		numbers, given = probe, probe
		for i, side := range b.sides {
			given[i] -= side.offset
		}
		lane := count%(lanes+2) - 2
		if b.isWide {
			lane = -1
		}
		holds := clause.Holds(&trial)
		same := holds == compiled.holds(parts[:], given[:], lane)
		if trial.Failed || count > 0 && same != agrees {
			return false, false
		}
		agrees, count, trues = same, count+1, trues+int(ir.Truth(holds))
		differs = differs || holds != clause.Holds(&written.Trial{Leaves: trial.Leaves, Numbers: trial.Numbers})
	}
	return agrees, differs && (fault.Kind == written.Settled || 0 < trues && trues < count || fault.Expr != nil && fault.Expr.Orders())
}

// admits reports whether the sides can have some numbers.
func (f *conditions) admits(b *binding, numbers [2]uint32) bool {
	for i, side := range b.sides {
		number, load := numbers[i], f.causes[side.part].access
		size := 8 * load.Size()
		switch {
		case side.part == 0:
		case uint32(written.Convert(int64(int32(number)), side.leaf.Type)) != number, side.leaf.Type.Is(objfile.TypeBool) && number > 1:
			return false
		case 0 < size && size < 32 && uint32(load.Extend(uint64(number-side.offset)&(1<<size-1))) != number-side.offset:
			return false
		case (b.isLoose || b.isWide) && int32(number) < 0:
			return false
		}
	}
	return true
}

// probes yields the numbers to try for the sides.
func (b *binding) probes(clause *written.Clause, constants []uint32) func(yield func([2]uint32) bool) {
	return func(yield func([2]uint32) bool) {
		var storage [24]uint32
		centres := append(storage[:0], 0)
		for _, atom := range clause.Atoms() {
			atom.Tested.Has(func(e *written.Expr) bool {
				if e.IsKnown && e.IsConstant() {
					centres = appendNew(centres, uint32(e.Number), uint32(e.Number&-e.Number), 1<<(e.Number&31))
				}
				return false
			})
		}
		first, last := b.sides[0], b.sides[len(b.sides)-1]
		for _, number := range constants {
			centres = appendNew(centres, number+first.offset, first.offset-number)
		}
		if first.part != 0 && last.part != 0 && len(b.sides) == 2 {
			yieldPairs(centres, yield)
			return
		}
		if first.part == 0 || last.part == 0 {
			centres = appendNew(centres, first.offset, last.offset, last.offset&-last.offset)
		}
		for _, centre := range append(centres, 0x2b5d3a69, 0x54a2c596, 0xc3c3c3c3, 0x7fffffff, 0x7b, 0xfe) {
			for _, step := range [...]uint32{0, 1, ^uint32(0), 2, ^uint32(1)} {
				numbers := [2]uint32{centre + step, centre + step}
				for i, side := range b.sides {
					if side.part == 0 {
						numbers[i] = side.offset
					}
				}
				if !yield(numbers) {
					return
				}
			}
		}
	}
}

func yieldPairs(distances []uint32, yield func([2]uint32) bool) {
	for _, second := range [...]uint32{53, ^uint32(70000)} {
		for _, distance := range append(distances, 40, ^uint32(39)) {
			for _, step := range [...]uint32{0, 1, ^uint32(0), 2, ^uint32(1)} {
				if !yield([2]uint32{second + distance + step, second}) || distance != 0 && !yield([2]uint32{second - distance + step, second}) {
					return
				}
			}
		}
	}
}

func givenByCall(e *written.Expr) bool {
	for e.Is(source.Assign, "=") || e.Kind == source.Cast {
		e = e.Parts[len(e.Parts)-1]
	}
	return e.Kind == source.Call
}
