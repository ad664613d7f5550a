package suite

import (
	"cmp"
	"slices"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// join makes one target of those that are copies of one fault of the source: that share a trait, directly
// or through others, and that make no two different edits to the source. The copy that comes
// first in it gives it its id.
func (s *Suite) join() {
	groups := newPartition(len(s.Targets))
	holders := map[uint64]int{}
	worded := make([]*mutation.Mutant, len(s.Targets)) // for the first of a group, a member with a diff
	for i, target := range s.Targets {
		if target[0].Diff != nil {
			worded[i] = target[0]
		}
		for _, trait := range target[0].Traits {
			holder, known := holders[trait]
			if !known {
				holders[trait] = i
				continue
			}
			ours, theirs := worded[groups.first(i)], worded[groups.first(holder)]
			if ours == nil || theirs == nil || ours.Diff.Text == theirs.Diff.Text && ours.Diff.Line == theirs.Diff.Line {
				groups.unite(holder, i)
				worded[groups.first(i)] = cmp.Or(theirs, ours)
			}
		}
	}
	members := map[int][]int{}
	for i := range s.Targets {
		if first := groups.first(i); first != i {
			members[first] = append(members[first], i)
		}
	}
	for first, others := range members {
		s.joinGroup(append([]int{first}, others...))
	}
	s.Targets = slices.DeleteFunc(s.Targets, func(target campaign.Target) bool { return target == nil })
}

// joinGroup leaves apart a target that changes one place in another way than an earlier one does.
func (s *Suite) joinGroup(group []int) {
	changes := map[campaign.Place][]isa.Inst{}
	group = slices.DeleteFunc(group, func(index int) bool {
		edits := s.Targets[index].Edits()
		clashes := slices.ContainsFunc(edits, func(edit mutation.Edit) bool {
			earlier, isTaken := changes[campaign.PlaceOf(&edit)]
			return isTaken && (earlier == nil || !slices.Equal(earlier, edit.Replacement))
		})
		for i := 0; i < len(edits) && !clashes; i++ {
			changes[campaign.PlaceOf(&edits[i])] = edits[i].Replacement
		}
		return clashes
	})
	// The function's own code comes first, since its id outlasts changes to the callers.
	lead := group[max(slices.IndexFunc(group, func(index int) bool { return !isInlined(s.Targets[index]) }), 0)]
	// What is in doubt of one copy is in doubt of the fault.
	if doubtful := slices.IndexFunc(group, func(index int) bool { return s.Targets[index][0].Diff == nil }); doubtful >= 0 && s.Targets[lead][0].Diff != nil {
		s.Targets[lead][0].Sentence, s.Targets[lead][0].Diff = s.Targets[group[doubtful]][0].Sentence, nil
	}
	for _, index := range group {
		if index != lead {
			s.Targets[lead], s.Targets[index] = append(s.Targets[lead], s.Targets[index]...), nil
		}
	}
}

func isInlined(target campaign.Target) bool {
	edit := &target[0].Edits[0]
	return len(edit.Object.Frames(edit.Address)) > 1
}

// partition is disjoint sets of indexes. Each index leads to a lower one of its set, or to itself.
type partition []int

func newPartition(size int) partition {
	p := make(partition, size)
	for i := range p {
		p[i] = i
	}
	return p
}

func (p partition) first(index int) int {
	for p[index] != index {
		p[index] = p[p[index]]
		index = p[index]
	}
	return index
}

func (p partition) unite(a, b int) {
	a, b = p.first(a), p.first(b)
	p[max(a, b)] = min(a, b)
}

// noteVersions warns of source functions whose versions do not share all mutants, since that lowers the score.
func (s *Suite) noteVersions() {
	type definition struct {
		identity string
		position source.Position
	}
	definitions, versions := map[*program.Function]definition{}, map[definition]int{}
	for _, f := range s.functions {
		if position, known := f.Source(); known {
			definitions[f.Function] = definition{f.Identity, position}
			versions[definitions[f.Function]]++
		}
	}
	var split []*program.Function
	for _, target := range s.Targets {
		f := functionOf(&target[0].Edits[0])
		defined := definitions[f]
		if versions[defined] < 2 {
			continue
		}
		holders := map[*program.Function]bool{}
		for _, m := range target {
			if holder := functionOf(&m.Edits[0]); definitions[holder] == defined {
				holders[holder] = true
			}
		}
		if len(holders) < versions[defined] {
			split, versions[defined] = append(split, f), 0
		}
	}
	if split != nil {
		s.notes = append(s.notes, "Some programs have other machine code for "+listNames(split)+
			". A mutant with no sure match in the other versions can be detected only by its own programs' tests. "+
			"For one set, link the same object file into all, or build all with the same flags and macros.")
	}
}
