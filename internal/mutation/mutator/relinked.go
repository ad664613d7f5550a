package mutator

import (
	"crypto/sha256"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// A suite links the same functions into many programs. Their faults are chosen once, and made again in each.

// namesakes groups the indexes of targets that may be one function in several objects.
func namesakes(targets []scope.Target) (groups [][]int) {
	byIdentity := map[string]int{}
	for i, target := range targets {
		group, known := byIdentity[target.Identity]
		if !known || targets[groups[group][0]].Object == target.Object {
			group, groups = len(groups), append(groups, nil)
			byIdentity[target.Identity] = group
		}
		groups[group] = append(groups[group], i)
	}
	return groups
}

// likeness is all that the choice of a function's faults rests on, apart from where it was linked.
type likeness struct {
	fingerprint [sha256.Size]byte
	referents   []program.Referent
	parts       []partLikeness
}

// partLikeness is that of an instruction or a literal.
type partLikeness struct {
	offset   ir.Address
	position source.Position
	isChosen bool
	role     program.Role
	liveOut  ir.SlotSet
}

func (f *code) likeness(target scope.Target) likeness {
	l := likeness{fingerprint: f.Fingerprint(), referents: f.Referents()}
	for i := range f.Instructions {
		in := &f.Instructions[i]
		position, _ := f.Object.Position(in.Addr)
		l.parts = append(l.parts, partLikeness{in.Addr - target.Start, position, target.Includes(in.Addr), in.Role, in.LiveOut})
	}
	for _, literal := range f.Literals {
		l.parts = append(l.parts, partLikeness{offset: literal.Addr - target.Start})
	}
	return l
}

func (l *likeness) equals(other *likeness) bool {
	return l.fingerprint == other.fingerprint && slices.Equal(l.parts, other.parts) && program.SameReferents(l.referents, other.referents)
}

// A model is a function whose faults have been chosen.
type model struct {
	likeness
	start   ir.Address
	mutants []mutation.Mutant
	gaps    gaps
}

// models has the versions of one function.
type models []model

// generate takes a target's faults from a model if one fits, and otherwise chooses them. isModel then keeps them for later targets.
func (known *models) generate(target scope.Target, sets Sets, shared *edit.Pool, isModel bool) (*generator, []mutation.Mutant) {
	if len(*known) > 0 {
		g := newGenerator(target.Function, shared)
		own := g.likeness(target)
		for _, earlier := range *known {
			if !earlier.equals(&own) {
				continue
			}
			if mutants, ok := g.remake(earlier.mutants, target.Start-earlier.start); ok {
				g.gaps = earlier.gaps
				return g, mutants
			}
		}
	}
	// A graph numbers its terms as they are asked for, so the choice needs one that has had no other questions.
	g := newGenerator(target.Function, shared)
	mutants := g.generate(sets, target.Includes)
	if isModel {
		*known = append(*known, model{g.likeness(target), target.Start, mutants, g.gaps})
	}
	return g, mutants
}

// remake makes another function's mutants in this one, which lies a distance further on.
func (f *code) remake(originals []mutation.Mutant, distance ir.Address) ([]mutation.Mutant, bool) {
	mutants := slices.Clone(originals)
	var steps []edit.Step
	for i := range mutants {
		m := &mutants[i]
		steps = steps[:0]
		for _, row := range m.Edits {
			steps = append(steps, edit.Step{Address: row.Address + distance, Mutator: row.Mutator})
		}
		made, failure := f.Build(steps)
		if failure != nil || made.ID != m.ID {
			return nil, false
		}
		if m.Edits = made.Edits; m.Entry != 0 {
			m.Entry += distance
		}
	}
	return mutants, true
}
