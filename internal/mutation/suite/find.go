package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/report"
	"goldrun/internal/program"
)

// ErrNoSuchMutant is wrapped by the errors of Find and Rebuild.
var ErrNoSuchMutant = errors.New("no such mutant")

// Find narrows the suite to the mutant with a name or an id, or an id that begins so. That of any copy will do.
func (s *Suite) Find(choice Choice, id string) (campaign.Target, error) {
	if err := s.Choose(choice); err != nil {
		return nil, err
	}
	matches := s.targetsWith(func(m *mutation.Mutant) bool { return m.Name == id || m.ID == id })
	if len(matches) == 0 && len(id) >= 4 {
		matches = s.targetsWith(func(m *mutation.Mutant) bool { return strings.HasPrefix(m.ID, strings.ToLower(id)) })
	}
	if len(matches) != 1 {
		where := s.programs[0].Name
		if choice.Table != "" {
			where = choice.Table
		}
		return nil, fmt.Errorf("%w: %d of those in %s are called %q; 'goldrun mutants' lists them", ErrNoSuchMutant, len(matches), where, id)
	}
	s.Targets = matches
	return matches[0], nil
}

func (s *Suite) targetsWith(wanted func(*mutation.Mutant) bool) []campaign.Target {
	return slices.DeleteFunc(slices.Clone(s.Targets), func(t campaign.Target) bool { return !slices.ContainsFunc(t, wanted) })
}

// Rebuild narrows the suite to a mutant of a report. If the programs have been built again since,
// it is looked for by the ids of its copies.
func (s *Suite) Rebuild(choice Choice, r *report.Report, wanted *report.Mutant) (campaign.Target, error) {
	libraries, err := s.gatherObjects(choice)
	if err != nil {
		return nil, err
	}
	if target := recompose(slices.Concat(s.programs, libraries), r, wanted); target != nil {
		s.Targets, s.functions = []campaign.Target{target}, nil
		if holder := functionOf(&target[0].Edits[0]); holder != nil {
			s.functions = newFunctions([]*program.Function{holder})
			s.functions[0].complete()
		}
		return target, nil
	}
	if err := s.Choose(choice); err != nil {
		return nil, err
	}
	target := slices.Concat(s.targetsWith(func(m *mutation.Mutant) bool {
		return wanted.HasID(func(id string) bool { return id == m.ID || id == m.Name })
	})...)
	if target == nil {
		return nil, fmt.Errorf("%w: %s does not hold the code of %s, or has changed there since the campaign; run 'goldrun mutate' again",
			ErrNoSuchMutant, s.programs[0].Name, wanted.ID)
	}
	s.Targets = []campaign.Target{target}
	return target, nil
}

// recompose makes the copies that a report lists in objects which have not changed since.
func recompose(objects []*program.Object, r *report.Report, wanted *report.Mutant) (target campaign.Target) {
	for _, object := range objects {
		composer, made := mutator.NewComposer(object), map[report.Address]bool{}
		for _, part := range wanted.AllCopies() {
			for _, link := range part.Links() {
				recorded := r.Object(link.Object)
				if recorded == nil || recorded.SHA256 != object.SHA256() || made[link.Addresses[0]] {
					continue
				}
				steps := make([]edit.Step, len(part.Edits))
				for i, row := range part.Edits {
					steps[i] = edit.Step{Address: ir.Address(link.Addresses[i]), Mutator: row.Mutator}
				}
				mutant, failure := composer.Compose(steps)
				if failure != nil {
					return nil
				}
				target, made[link.Addresses[0]] = append(target, &mutant), true
			}
		}
	}
	return target
}
