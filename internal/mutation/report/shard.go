package report

import (
	"errors"
	"slices"
)

// KeepMutants narrows a report to the mutants at some indexes, for a shard. All else stays, so
// that the shards of a campaign have the same objects, functions and files in the same order.
func (r *Report) KeepMutants(wanted func(index int) bool) {
	kept := r.Mutants[:0]
	for i := range r.Mutants {
		if wanted(i) {
			kept = append(kept, r.Mutants[i])
		}
	}
	r.Mutants = kept
	r.Recount()
}

// Merger joins the reports of shards that were dealt a campaign's mutants in turn. Where shards ran
// in different folders, the paths are those of the first.
type Merger struct {
	whole *Report
	hands [][]Mutant
}

var errUnlikeShards = errors.New("the shards' reports are not parts of one campaign; run them with one build of goldrun")

// Add takes over the next shard's report.
func (m *Merger) Add(part *Report) error {
	if m.whole == nil {
		m.whole = part
	}
	whole := m.whole
	if len(part.Objects) != len(whole.Objects) || len(part.Files) != len(whole.Files) ||
		len(part.Functions) != len(whole.Functions) || len(part.Tests) != len(whole.Tests) || len(part.NamedTests) != len(whole.NamedTests) {
		return errUnlikeShards
	}
	objects, files, tests := renaming{}, renaming{}, renaming{}
	for i, object := range part.Objects {
		objects[object.Name] = whole.Objects[i].Name
	}
	for i, file := range part.Files {
		files[file.Path] = whole.Files[i].Path
	}
	for i, test := range part.Tests {
		tests[test.Name] = whole.Tests[i].Name
	}
	for i := range part.Mutants {
		mutant := &part.Mutants[i]
		files.apply(&mutant.Source.File)
		if mutant.Diff != nil {
			files.apply(&mutant.Diff.File)
		}
		tests.apply(&mutant.Test)
		objects.applyToEdits(mutant.Edits)
		for c := range mutant.Joined {
			joined := &mutant.Joined[c]
			files.apply(&joined.Source.File)
			objects.applyToEdits(joined.Edits)
			for l := range joined.AlsoIn {
				objects.apply(&joined.AlsoIn[l].Object)
			}
		}
	}
	m.hands = append(m.hands, part.Mutants)
	return nil
}

type renaming map[string]string

func (r renaming) apply(name *string) {
	if other, known := r[*name]; known {
		*name = other
	}
}

func (r renaming) applyToEdits(edits []Edit) {
	for i := range edits {
		r.apply(&edits[i].Object)
	}
}

// Report returns the whole campaign's, once every shard has been added.
func (m *Merger) Report() (*Report, error) {
	total := 0
	for _, hand := range m.hands {
		total += len(hand)
	}
	mutants := slices.Grow([]Mutant{}, total)
	for i := range total {
		hand, place := m.hands[i%len(m.hands)], i/len(m.hands)
		if place >= len(hand) {
			return nil, errUnlikeShards
		}
		mutants = append(mutants, hand[place])
	}
	m.whole.Mutants, m.hands = mutants, nil
	m.whole.Recount()
	return m.whole, nil
}
