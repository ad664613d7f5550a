package report

import (
	"slices"

	"goldrun/internal/mutation"
)

// Copy is one of the places into which a compiler has put a mutant's fault.
type Copy struct {
	// ID finds the mutant too. The first copy's is the mutant's own.
	ID            string          `json:"id"`
	Function      string          `json:"function"`
	Inlined       string          `json:"inlined,omitempty"`
	FunctionIndex int             `json:"function_index"`
	Source        mutation.Source `json:"source"`
	Edits         []Edit          `json:"edits"`
	// AlsoIn has the other objects that link this very code.
	AlsoIn []Linked `json:"also_in,omitempty"`
}

// Linked is where a copy's edits lie in another object.
type Linked struct {
	Object    string    `json:"object"`
	Addresses []Address `json:"addresses"`
}

// addCopies completes a mutant whose target has further members. Those with one id are the same code.
func (b *builder) addCopies(mutant *Mutant, target []*mutation.Mutant) {
	if !slices.ContainsFunc(target, func(m *mutation.Mutant) bool { return m.ID != mutant.ID }) {
		return
	}
	var places []place
	mutant.Edits = nil
	for _, from := range target {
		part := b.fault(from)
		places = append(places, placesOf(from)...)
		if from.Edits[0].Object == target[0].Edits[0].Object {
			mutant.Edits = append(mutant.Edits, part.Edits...)
		}
		if last := len(mutant.Joined) - 1; last >= 0 && mutant.Joined[last].ID == from.ID {
			mutant.Joined[last].AlsoIn = append(mutant.Joined[last].AlsoIn, linkedAt(part.Edits))
			continue
		}
		mutant.Joined = append(mutant.Joined, Copy{
			ID: part.ID, Function: part.Function, Inlined: part.Inlined, FunctionIndex: part.FunctionIndex, Source: part.Source, Edits: part.Edits,
		})
	}
	mutant.ReachedBy = b.reachedBy(places...)
}

func linkedAt(edits []Edit) Linked {
	linked := Linked{Object: edits[0].Object}
	for _, edit := range edits {
		linked.Addresses = append(linked.Addresses, edit.Address)
	}
	return linked
}

// Links returns where the copy lies in each object, its own first.
func (c *Copy) Links() []Linked { return append([]Linked{linkedAt(c.Edits)}, c.AlsoIn...) }

func (c *Copy) isWhole(r *Report) bool {
	misfits := func(linked Linked) bool { return len(linked.Addresses) != len(c.Edits) }
	return len(c.Edits) > 0 && c.FunctionIndex >= 0 && c.FunctionIndex < len(r.Functions) && !slices.ContainsFunc(c.AlsoIn, misfits)
}

// AllCopies is Joined, or the only copy of a mutant that has none.
func (m *Mutant) AllCopies() []Copy {
	if len(m.Joined) > 0 {
		return m.Joined
	}
	return []Copy{{ID: m.ID, Function: m.Function, Inlined: m.Inlined, FunctionIndex: m.FunctionIndex, Source: m.Source, Edits: m.Edits}}
}

// Shown returns the edits of the first copy, which stand for the rest.
func (m *Mutant) Shown() []Edit {
	if len(m.Joined) > 0 {
		return m.Joined[0].Edits
	}
	return m.Edits
}

// Changes returns one of those for each place. Edits of one instruction all have the same text before and after.
func (m *Mutant) Changes() (changes []Edit) {
	for _, edit := range m.Shown() {
		if !slices.ContainsFunc(changes, func(other Edit) bool { return other.Address == edit.Address }) {
			changes = append(changes, edit)
		}
	}
	return changes
}

// HasID reports whether the id of the mutant, or of one of its copies, passes a test.
func (m *Mutant) HasID(test func(id string) bool) bool {
	return test(m.ID) || slices.ContainsFunc(m.Joined, func(c Copy) bool { return test(c.ID) })
}

// Apart returns each copy as a mutant of its own, with the verdict of the whole.
func (m *Mutant) Apart() []*Mutant {
	if len(m.Joined) == 0 {
		return []*Mutant{m}
	}
	singles := make([]*Mutant, len(m.Joined))
	for i, c := range m.Joined {
		single := *m
		single.ID, single.Function, single.Inlined, single.FunctionIndex = c.ID, c.Function, c.Inlined, c.FunctionIndex
		single.Source, single.Edits, single.Joined = c.Source, c.Edits, nil
		singles[i] = &single
	}
	return singles
}

// Patchable reports whether every edit has bytes that can take the original's place.
func (m *Mutant) Patchable() bool {
	return !slices.ContainsFunc(m.Edits, func(edit Edit) bool { return edit.After == nil })
}
