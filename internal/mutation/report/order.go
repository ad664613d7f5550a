package report

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
)

// WeakestFirst returns the indexes of the functions with the most undetected mutants first. Of equals, the one
// with the lower score comes first; those with nothing to score come last.
func (r *Report) WeakestFirst() []int {
	order := make([]int, len(r.Functions))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(x, y int) int {
		a, b := &r.Functions[x].Summary, &r.Functions[y].Summary
		return cmp.Or(
			cmp.Compare(min(b.Scored(), 1), min(a.Scored(), 1)),
			cmp.Compare(b.Undetected(), a.Undetected()),
			cmp.Compare(a.Score, b.Score))
	})
	return order
}

// Copies are mutants that make the same change at the same source position, in code that may be
// repeated, but that were not joined for want of evidence. Each has its own verdict. A mutant without source is alone.
type Copies []*Mutant

// copyKey is equal for copies. Registers differ from copy to copy, so only the operation counts.
type copyKey struct {
	source             mutation.Source
	mutator, operation string
	class              isa.Class
	name               string
	edits              int
	// element tells apart those of a table, which share the position of its declaration.
	element string
	// diff tells apart the clauses of a condition, which gcc can give one position.
	diff mutation.Diff
}

func (e *Edit) operation() string {
	mnemonic, _, _ := strings.Cut(e.BeforeText, " ")
	return strings.TrimSuffix(strings.TrimSuffix(mnemonic, ".w"), ".n")
}

func (m *Mutant) copyKey() copyKey {
	edit := &m.Edits[0]
	key := copyKey{source: m.Source, mutator: edit.Mutator, operation: edit.operation(), class: edit.Class, name: m.Name, edits: len(m.Shown())}
	if m.Diff != nil {
		key.diff = *m.Diff
	}
	if edit.Class == isa.Data {
		key.element = m.Sentence
	}
	return key
}

// GroupCopies returns every mutant in its group. The groups are in the order of their first members.
func (r *Report) GroupCopies() []Copies { return r.groupsWith(func(*Mutant) bool { return true }) }

// CopiesOf returns the group of one mutant.
func (r *Report) CopiesOf(mutant *Mutant) Copies {
	return r.groupsWith(func(other *Mutant) bool { return other == mutant })[0]
}

// groupsWith returns the groups that have a wanted mutant. Keys are large, so their hashes stand for them.
func (r *Report) groupsWith(wanted func(*Mutant) bool) (groups []Copies) {
	const noGroupYet = -1
	seed, indexOf := maphash.MakeSeed(), map[uint64]int{}
	for i := range r.Mutants {
		if mutant := &r.Mutants[i]; mutant.Source.Line > 0 && wanted(mutant) {
			indexOf[maphash.Comparable(seed, mutant.copyKey())] = noGroupYet
		}
	}
	for i := range r.Mutants {
		mutant := &r.Mutants[i]
		if mutant.Source.Line <= 0 {
			if wanted(mutant) {
				groups = append(groups, Copies{mutant})
			}
			continue
		}
		hash := maphash.Comparable(seed, mutant.copyKey())
		if index, known := indexOf[hash]; index == noGroupYet {
			indexOf[hash], groups = len(groups), append(groups, Copies{mutant})
		} else if known {
			groups[index] = append(groups[index], mutant)
		}
	}
	return groups
}

// First returns the first copy that is wanted, or nil.
func (c Copies) First(wanted func(*Mutant) bool) *Mutant {
	if index := slices.IndexFunc(c, wanted); index >= 0 {
		return c[index]
	}
	return nil
}

// Site is a source line, or without source an instruction, and some of the mutants there.
type Site struct {
	// First is the mutant that stands for the site.
	First  *Mutant
	Groups []Copies
}

// Sites returns the places that have a wanted mutant: those of the weakest function first, and
// within a function from top to bottom.
func (r *Report) Sites(wanted func(*Mutant) bool) []Site {
	type siteKey struct {
		file    string
		line    int
		address Address
	}
	var sites []Site
	indexOf := map[siteKey]int{}
	for _, copies := range r.groupsWith(wanted) {
		first := copies.First(wanted)
		key := siteKey{file: first.Source.File, line: first.Source.Line}
		if key.line <= 0 {
			key = siteKey{file: first.Edits[0].Object, address: first.Edits[0].Address}
		}
		if _, known := indexOf[key]; !known {
			indexOf[key] = len(sites)
			sites = append(sites, Site{First: first})
		}
		site := &sites[indexOf[key]]
		site.Groups = append(site.Groups, copies)
	}
	for i := range sites {
		var decisions, others []Copies
		for _, copies := range sites[i].Groups {
			if copies[0].ForcesDecision() {
				decisions = append(decisions, copies)
			} else {
				others = append(others, copies)
			}
		}
		sites[i].Groups = append(decisions, others...)
	}
	rank := make([]int, len(r.Functions))
	for position, index := range r.WeakestFirst() {
		rank[index] = position
	}
	slices.SortStableFunc(sites, func(x, y Site) int {
		a, b := x.First, y.First
		return cmp.Or(
			cmp.Compare(rank[a.FunctionIndex], rank[b.FunctionIndex]),
			cmp.Compare(a.Source.File, b.Source.File), cmp.Compare(a.Source.Line, b.Source.Line),
			cmp.Compare(a.Edits[0].Address, b.Edits[0].Address))
	})
	return sites
}
