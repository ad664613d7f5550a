package mutator

import (
	"fmt"
	"slices"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// Omissions is what the default set does not have of one function.
type Omissions struct {
	// Compiled counts the mutants that are no fault of the source.
	Compiled int
	// Removed has the statements that have no code in it, and Present those that have.
	Removed, Present []source.Position
}

// findings is what is known of the mutants of one function as faults of its source.
type findings struct {
	hasSource bool
	// settled has the faults of conditions, and settledBy those by their steps.
	settled   []proposal
	settledBy map[string]*written.Change
	found     []finding
	omitted   Omissions
	gaps      gaps
	// keptIDs has those of the mutants that keepAssumptions has added to, by the ids that all their steps would give.
	keptIDs map[string]string
	// inSequence has the instructions of products and quotients by constants.
	inSequence map[*program.Instruction]bool

	// These say what has a sure mutant, by where it is written: expressions, clauses and boundaries.
	covered, isSettled, bounded map[source.Position]bool
	isChanged                   map[*written.Expr]bool
	strays                      map[*written.Statement]bool // see hasStrayTest
	switched                    map[*written.Statement]bool
	changedAt                   map[changedAt]bool
	movedIn                     map[movedIn]bool
	copies                      map[fault][]int // the mutants of each fault

	landmarks [][]landmark                // by block
	rewritten map[*written.Statement]bool // see isInRewrittenLoop
}

// A finding is the proposal that became a mutant.
type finding struct {
	proposal
	mutant          int
	set             Sets
	joins, isWanted bool
	// isSuperseded is set if another mutant of its instruction is the fault that other copies have.
	isSuperseded bool
}

// A fault is a change to one use of an expression, of which the code may have copies.
type fault struct {
	*written.Expr
	sentence         string
	isSettled, value bool
}

func faultOf(change *written.Change) fault {
	return fault{change.Expr, change.Sentence, change.IsSettled, change.Value}
}

// changedAt says that a constant has a mutant where an instruction uses it.
type changedAt struct {
	*written.Expr
	*program.Instruction
}

// movedIn says that a test has a mutant with a sentence.
type movedIn struct {
	*test
	sentence string
}

func (g *generator) readSource() {
	if g.hasSource = g.findSites(); !g.hasSource {
		return
	}
	g.covered, g.isSettled, g.bounded = map[source.Position]bool{}, map[source.Position]bool{}, map[source.Position]bool{}
	g.isChanged, g.switched = map[*written.Expr]bool{}, map[*written.Statement]bool{}
	g.changedAt, g.movedIn, g.settledBy = map[changedAt]bool{}, map[movedIn]bool{}, map[string]*written.Change{}
	g.gaps.spots, g.keptIDs = map[uint64]spot{}, map[string]string{}
	g.copies = map[fault][]int{}
	for i := range g.Instructions { // in their order, which may tell them apart
		if in := &g.Instructions[i]; in.Calls() {
			g.callOf(in)
		}
	}
	g.findTests()
	g.settled = g.settlements()
	for _, p := range slices.Backward(g.settled) {
		g.settledBy[fmt.Sprint(p.steps)] = p.change
	}
}

// changeOf gives a mutant the same fault whichever set has it, or nil.
func (g *generator) changeOf(m *mutation.Mutant, p *proposal) *written.Change {
	if !g.hasSource {
		return nil
	}
	if p.decision != nil && g.proposing == Branch {
		if change := g.settledBy[fmt.Sprint(p.steps)]; change != nil {
			return change
		}
	}
	if p.change != nil || p.decision != nil {
		return p.change
	}
	change, isSure := g.explain(m)
	if isSure {
		return &change
	}
	if change.Expr != nil {
		p.sentence = change.Sentence + sharesCode
	}
	return nil
}

// note records the proposal of the latest mutant.
func (g *generator) note(p proposal, isWanted bool) {
	index := len(g.mutants) - 1
	g.found = append(g.found, finding{p, index, g.proposing, g.joins, isWanted, false})
	if p.change == nil {
		return
	}
	m, e := &g.mutants[index], p.change.Expr
	in := g.At(g.Owner(m.Edits[0].Address))
	g.copies[faultOf(p.change)] = append(g.copies[faultOf(p.change)], index)
	switch {
	case p.change.IsSettled:
		for _, atom := range e.Clause.Atoms() {
			g.isSettled[atom.Tested.Place()] = true
		}
	case e.Orders():
		g.bounded[e.Place()] = true
	default:
		g.covered[e.Place()], g.isChanged[e] = true, true
	}
	if in == nil {
		return
	}
	for _, t := range append([]*test{g.testFor(in, m)}, g.comparedFor[in]...) {
		g.movedIn[movedIn{t, p.change.Sentence}] = true
	}
	if g.changedAt[changedAt{e, in}] = true; !e.IsFixed && !e.Orders() {
		return
	}
	if c, isConstant := g.constantMadeBy(in, g.variantOf(m.Edits)); isConstant {
		for _, value := range c.copies {
			g.changedAt[changedAt{e, value.From}] = true
		}
		for _, user := range c.users {
			if g.changedAt[changedAt{e, user}] = true; len(g.comparedFor[user]) > 0 {
				g.movedIn[movedIn{g.comparedFor[user][0], p.change.Sentence}] = true
			}
		}
	}
}

// conclude words the mutants that are sure, and takes from the default set those that stand for nothing in the source.
func (g *generator) conclude(sets Sets) {
	var described []description
	places := standIns{}
	isOmitted := make([]bool, len(g.mutants))
	for i := range g.found {
		found := &g.found[i]
		m := &g.mutants[found.mutant]
		if isOmitted[found.mutant] = !found.isWanted; isOmitted[found.mutant] {
			continue
		}
		isAskedFor := found.set != Default || !found.joins || sets&(All|Compiled) != 0 || len(m.Edits) == 1 && sets&setOfClass(m.Edits[0].Class) != 0
		if isOmitted[found.mutant] = found.isSuperseded && !isAskedFor; isOmitted[found.mutant] {
			g.omitted.Compiled++
			continue
		}
		if found.change != nil {
			g.word(m, found)
			continue
		}
		g.noteUnmatched(m)
		standsFor, isUnknown := g.standsFor(m)
		d, isDescribed := g.describe(found.mutant, &found.proposal, standsFor)
		standsIn := isUnknown || found.set == Default && found.joins && places.take(standsFor, m, d.text)
		if isOmitted[found.mutant] = !standsIn && !isAskedFor; isOmitted[found.mutant] {
			g.omitted.Compiled++
		} else if isDescribed && found.joins {
			described = append(described, d)
		}
	}
	g.giveTraits(described)
	if g.hasSource && sets&(Default|All) != 0 {
		g.findRemoved()
		if g.optimised() {
			g.findGaps()
		}
	}
	kept := g.mutants[:0]
	for i := range g.mutants {
		if !isOmitted[i] {
			kept = append(kept, g.mutants[i])
		}
	}
	g.mutants = kept
}

func (g *generator) word(m *mutation.Mutant, found *finding) {
	change := found.change
	m.Sentence, m.Diff = g.pool.Text(change.Sentence), change.Diff
	if m.Source = placeOf(change, m.Source); m.Decision != "" && change.IsSettled && change.Expr.Clause.Outer == nil {
		m.Decision = string(change.Expr.Clause.Kind)
	}
	if found.joins && m.Equivalent == "" {
		m.Traits = append(m.Traits, traitOf(change))
		g.gaps.spots[traitOf(change)] = spotOf(change)
	}
	if caveat := g.caveatOf(m, change); caveat != "" {
		m.Sentence, m.Diff = g.pool.Text(change.Sentence+caveat), nil
	}
}

// findRemoved notes which statements that do something have neither code nor a mutant.
func (g *generator) findRemoved() {
	present := map[*written.Statement]bool{}
	for _, site := range g.sites {
		for _, s := range site.statements {
			present[s] = true
		}
	}
	for _, found := range g.found {
		if found.change != nil {
			present[found.change.Expr.Statement] = true
		}
	}
	for _, inlined := range g.scope.Bodies[1:] {
		for _, body := range g.bodies {
			if body != nil && body.Covers(inlined.CalledAt()) {
				for _, s := range body.StatementsAt(inlined.CalledAt()) {
					present[s] = true
				}
			}
		}
	}
	for _, body := range g.bodies {
		if body == nil {
			continue
		}
		for _, s := range body.Statements {
			if line := (source.Position{File: body.File, Line: body.Site(s.First).Line}); present[s] {
				g.omitted.Present = append(g.omitted.Present, line)
			} else if g.optimised() && !s.MayHide && s.CouldBeWrong() {
				g.omitted.Removed = append(g.omitted.Removed, line)
			}
		}
	}
}
