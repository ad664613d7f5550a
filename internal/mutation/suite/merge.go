package suite

import (
	"crypto/sha256"
	"hash/maphash"
	"slices"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/report"
	"goldrun/internal/program"
)

// unit is the functions of one name in one object.
type unit struct {
	object *program.Object
	name   string
}

// fingerprints tell copies from namesakes. A function's comes from its code, and a variable's from its mutants.
type fingerprints struct {
	severalObjects bool
	ofFunctions    map[*program.Function]fingerprint
	ofVariables    map[unit]uint64
}

type fingerprint struct {
	code [sha256.Size]byte
	// variant tells apart functions with the same code that refer to different things.
	variant int
	data    uint64
}

func newFingerprints(mutants []mutation.Mutant, functions []function) *fingerprints {
	f := &fingerprints{ofFunctions: map[*program.Function]fingerprint{}, ofVariables: map[unit]uint64{}}
	seed := maphash.MakeSeed()
	for i := range mutants {
		m := &mutants[i]
		f.severalObjects = f.severalObjects || m.Edits[0].Object != mutants[0].Edits[0].Object
		if m.Edits[0].Class == isa.Data {
			f.ofVariables[unit{m.Edits[0].Object, m.Function}] += maphash.String(seed, m.ID+m.Source.File)
		}
	}
	variants := map[[sha256.Size]byte][][]program.Referent{}
	for i := range functions {
		function := &functions[i]
		function.load()
		known := variants[function.digest]
		variant := slices.IndexFunc(known, func(other []program.Referent) bool { return program.SameReferents(function.referents, other) })
		if variant < 0 {
			variant, variants[function.digest] = len(known), append(known, function.referents)
		}
		f.ofFunctions[function.Function] = fingerprint{code: function.digest, variant: variant}
	}
	return f
}

func (f *fingerprints) ofMutant(m *mutation.Mutant) fingerprint {
	if function := functionOf(&m.Edits[0]); function != nil {
		return f.ofFunctions[function]
	}
	return fingerprint{data: f.ofVariables[unit{m.Edits[0].Object, m.Function}]}
}

// merge makes one target of a mutant that several objects link, and one function of such a function.
// Then it joins the copies that differ in their code.
//
// Ids come from a function's name and instructions, so two different functions called setUp share
// the ids of the instructions that they have in common. Functions are therefore copies only if all
// their code is the same and refers to the same functions and variables. An id that is taken is made
// unique by its object's name.
func (s *Suite) merge(mutants []mutation.Mutant, functions []function) {
	fingerprints := newFingerprints(mutants, functions)
	type identity struct {
		id, name    string
		fingerprint fingerprint
	}
	s.Targets, s.copies = make([]campaign.Target, 0, len(mutants)), map[campaign.Place][]campaign.Place{}
	targets, taken := map[identity]int{}, make(map[string]bool, len(mutants))
	for i := range mutants {
		m := &mutants[i]
		key := identity{m.ID, m.Name, fingerprints.ofMutant(m)}
		if index, ok := targets[key]; ok && !holdsObject(s.Targets[index], m) {
			first := s.Targets[index][0]
			m.ID, s.Targets[index] = first.ID, append(s.Targets[index], m)
			for e := range min(len(first.Edits), len(m.Edits)) {
				s.noteCopy(campaign.PlaceOf(&first.Edits[e]), campaign.PlaceOf(&m.Edits[e]))
			}
			continue
		}
		for taken[m.ID] {
			m.ID = report.VersionID(m.ID, m.Edits[0].Object.Name, m.Name)
		}
		if taken[m.ID] = true; fingerprints.severalObjects {
			targets[key] = len(s.Targets)
		}
		s.Targets = append(s.Targets, campaign.Target{m})
	}

	s.mergeFunctions(functions, fingerprints)
	s.join()
	s.noteVersions()
}

func (s *Suite) mergeFunctions(functions []function, fingerprints *fingerprints) {
	s.functions = nil
	firsts := map[fingerprint]int{}
	for _, function := range functions {
		key := fingerprints.ofFunctions[function.Function]
		index, ok := firsts[key]
		if !ok || s.functions[index].Object == function.Object {
			function.complete()
			firsts[key], s.functions = len(s.functions), append(s.functions, function)
			continue
		}
		// Copies have the same instructions, but padding and the widths of branches may move them.
		first := s.functions[index]
		for i, address := range first.instructions {
			s.noteCopy(
				campaign.Place{Object: first.Object.Origin(), Address: address},
				campaign.Place{Object: function.Object.Origin(), Address: function.instructions[i]})
		}
	}
}

func holdsObject(target campaign.Target, m *mutation.Mutant) bool {
	for _, held := range target {
		if held.Edits[0].Object == m.Edits[0].Object {
			return true
		}
	}
	return false
}

func (s *Suite) noteCopy(first, other campaign.Place) {
	for _, known := range s.copies[first] {
		if known == other {
			return
		}
	}
	s.copies[first] = append(s.copies[first], other)
}
