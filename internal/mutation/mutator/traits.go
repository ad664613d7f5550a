package mutator

import (
	"fmt"
	"hash/maphash"
	"path"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file says what a fault is in the source, so that its copies can be found: see mutation.Mutant.Traits.
// Joining two faults is worse than leaving copies apart, so whatever is in doubt goes into the description.

// A description tells of a mutant that is no sure fault of the source, in words that no choice of registers or of layout alters.
type description struct {
	text string
	// isSole says that the source has room for only one such fault there. Then several in one copy of the
	// function come from unrolling or the like. Otherwise they may be different parts of a macro or a call.
	isSole bool
	mutant int
	// instance is the chain of inlined calls that led to the code.
	instance string
}

var traitSeed = maphash.MakeSeed()

// traitOf stands for a change to the words at one place.
func traitOf(change *written.Change) uint64 {
	if change.Diff == nil {
		return maphash.String(traitSeed, fmt.Sprintln(path.Clean(change.Place.File), change.Place.Line, change.Place.Column, change.Sentence))
	}
	diff := *change.Diff
	diff.File = path.Clean(change.Place.File)
	return maphash.Comparable(traitSeed, diff)
}

// describe returns the description of a mutant. standsFor has what in the source it may be a fault of.
func (g *generator) describe(index int, p *proposal, standsFor []*written.Expr) (description, bool) {
	m := &g.mutants[index]
	in := g.At(g.Owner(m.Edits[0].Address))
	if in == nil || m.Source.Line == 0 || m.Equivalent != "" {
		return description{}, false
	}
	frames := g.Object.Frames(in.Addr)
	if len(frames) == 0 {
		return description{}, false
	}
	d := description{mutant: index, isSole: len(standsFor) == 1, text: g.compiledChange(m, p, in)}
	for _, frame := range frames {
		d.instance += frame.CalledAt.String() + "\n"
	}
	at := source.Position(m.Source)
	if d.isSole {
		at = standsFor[0].Place()
	}
	// One macro can define several functions, which then differ only by name.
	name, _, _ := strings.Cut(objfile.ShortName(frames[0].Symbol), "<")
	d.text = fmt.Sprintln(path.Clean(at.File), at.Line, at.Column, name, d.text)
	return d, true
}

// giveTraits turns the changes into traits. Those that one copy of the source has several of, for no known
// reason, match only the same instructions in the same order.
func (g *generator) giveTraits(described []description) {
	type place struct{ instance, text string }
	counts, doubtful, ranks := map[place]int{}, map[place]bool{}, map[place]int{}
	for _, d := range described {
		at := place{d.instance, d.text}
		counts[at]++
		doubtful[at] = doubtful[at] || !d.isSole
	}
	for _, d := range described {
		m, at := &g.mutants[d.mutant], place{d.instance, d.text}
		if ranks[at]++; doubtful[at] && counts[at] > 1 {
			d.text += fmt.Sprintln(m.ID, ranks[at], counts[at])
		}
		m.Traits = append(m.Traits, maphash.String(traitSeed, d.text))
	}
}

func (f *code) compiledChange(m *mutation.Mutant, p *proposal, in *program.Instruction) string {
	switch constant := f.Form(in).Constant; {
	case in.Stored > 0 && p.decision == nil:
		return fmt.Sprintln(m.Sentence, in.Stored, constant.Value)
	case p.decision != nil || m.Edits[0].Class == isa.Condition && in.Role == program.RoleJump:
		if outcomes, ok := f.forcedOutcomes(p); ok {
			return outcomes
		}
	case m.Edits[0].Class == isa.Operator:
		return fmt.Sprintln(m.Sentence, constant.Role, constant.Value)
	}
	return m.Sentence
}

// forcedOutcomes describes steps that force tests. It fails if one does anything else.
func (f *code) forcedOutcomes(p *proposal) (text string, ok bool) {
	var outcomes []string
	for _, step := range p.steps {
		test := f.At(step.Address)
		from, to, _ := strings.Cut(step.Mutator, "->")
		forced, isCond := isa.ParseCond(to)
		var outcome string
		switch {
		case isCond && forced >= isa.Always:
			outcome = f.outcomeOf(test, forced == isa.Always)
		case from == "Target":
			distance, err := isa.ParseNumber(strings.TrimPrefix(to, "."), 32)
			if err != nil {
				return "", false
			}
			destination := f.SourceOf(test.Addr + ir.Address(distance))
			outcome = fmt.Sprintln(f.outcomeOf(test, true), destination.Line, destination.Column)
		default:
			return "", false
		}
		outcomes = append(outcomes, fmt.Sprintln(f.testedCall(test), outcome))
	}
	slices.Sort(outcomes)
	return strings.Join(slices.Compact(outcomes), ""), true
}

// testedCall names the function whose result a test looks at, if any. Where that is inlined, the test may be
// of another value with the opposite sense.
func (f *code) testedCall(test *program.Instruction) string {
	compare := f.comparer(test)
	for slot := range f.operands(compare).All() {
		if value := f.Values().In(compare, slot); value != nil && value.From != nil && value.From.Calls() {
			return f.PhraseOf(value.From)
		}
	}
	return ""
}

// outcomeOf says what a comparison has found if a test of it holds, or fails. A compiler may negate the test, swap
// its sides or move its constant by one, and this stays the same.
func (f *code) outcomeOf(test *program.Instruction, holds bool) string {
	tested := f.Form(test).Cond
	if !holds {
		tested = tested.Not()
	}
	limit, tested, isConstant := f.constantLimit(f.comparer(test), tested)
	switch _, ordered := tested.Boundary(false); {
	case !ordered:
		return fmt.Sprintln(tested, isConstant, limit)
	case !isConstant:
		return fmt.Sprintln("like equal sides:", tested.Is(ir.GreaterOrEqual, ir.LessOrEqual, ir.AboveOrEqual, ir.BelowOrEqual, ir.NotNegative))
	case !isAbove(tested):
		limit++
	}
	return fmt.Sprintln("from", limit, "on:", tested.Is(ir.Greater, ir.GreaterOrEqual, ir.Above, ir.AboveOrEqual, ir.NotNegative))
}

// constantLimit returns the constant that an instruction compares with, and a condition with that on the right.
func (f *code) constantLimit(in *program.Instruction, tested isa.Cond) (uint32, isa.Cond, bool) {
	compare, ok := f.comparisonAt(in)
	if !ok || compare.floating {
		return 0, tested, false
	}
	if compare.immediate {
		return compare.limit, tested, true
	}
	if limit, known := f.constantIn(in, compare.right); known {
		return limit, tested, true
	}
	if limit, known := f.constantIn(in, compare.left); known {
		return limit, tested.Swapped(), true
	}
	return 0, tested, false
}
