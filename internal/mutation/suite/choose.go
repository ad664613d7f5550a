package suite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/plugin"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/mutation/table"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/terminal"
	"goldrun/internal/textfile"
)

// Choice says which mutants are wanted.
type Choice struct {
	Scope      scope.Options
	DebugFiles []string
	Sets       mutator.Sets
	// The default set leaves out assertions, logs and the macros that match SkippedMacros, unless KeepMacros is set.
	SkippedMacros []string
	KeepMacros    bool
	// Plugins add their mutants to those of the sets.
	Plugins *plugin.Set
	// Table, if set, is the file whose mutants stand in for the sets.
	Table string
	// ReadSource, if set, reads the source files that debug information names.
	ReadSource func(path string) ([]byte, error)
}

// narrows reports whether the user has said which code is wanted.
func (c *Choice) narrows() bool {
	return len(c.Scope.Functions)+len(c.Scope.Sources)+len(c.Scope.Objects) > 0
}

var errTooManyMutants = fmt.Errorf(
	"this code has more than the limit of %d mutants; split it with --function, --source or --object, or use fewer --mutators", mutation.MaxMutants)

// Choose makes the mutants. If there are none, the error wraps scope.ErrNothingToMutate.
func (s *Suite) Choose(choice Choice) error {
	libraries, err := s.gatherObjects(choice)
	if err != nil {
		return err
	}
	var mutants []mutation.Mutant
	var functions []function
	if choice.Table != "" {
		mutants, functions, err = s.fromTable(choice, libraries)
	} else {
		mutants, functions, err = s.generate(choice, libraries)
	}
	if len(mutants) > mutation.MaxMutants {
		return errTooManyMutants
	}
	if err == nil {
		s.merge(mutants, functions)
	}
	return err
}

// Keep narrows the chosen mutants to some of them, and the functions to theirs. The note tells the reader.
func (s *Suite) Keep(mutants []*mutation.Mutant, note string) {
	kept, units := map[*mutation.Mutant]bool{}, map[unit]bool{}
	for _, m := range mutants {
		kept[m] = true
	}
	s.Targets = slices.DeleteFunc(s.Targets, func(target campaign.Target) bool { return !kept[target[0]] })
	for _, m := range slices.Concat(s.Targets...) {
		units[unit{m.Edits[0].Object, m.Function}] = true
	}
	s.functions = slices.DeleteFunc(s.functions, func(f function) bool { return !units[unit{f.Object, f.Name}] })
	s.notes, s.removed = append(s.notes, note), nil
}

// gatherObjects finds the programs and the other objects that they load, with what is known of each.
func (s *Suite) gatherObjects(choice Choice) (libraries []*program.Object, err error) {
	var objects []*program.Object
	add := func(object *program.Object) {
		if !slices.Contains(objects, object) {
			objects = append(objects, object)
		}
	}
	for _, test := range s.Tests {
		add(test.Program)
	}
	programs := len(objects)
	for _, golden := range s.Goldens {
		for _, object := range golden.Objects() {
			add(object)
		}
	}

	for _, path := range choice.DebugFiles {
		if err := attachDebugFile(objects, path); err != nil {
			return nil, err
		}
	}
	for i, object := range objects {
		if choice.Scope.Sysroot != "" {
			object = object.WithSysroot(choice.Scope.Sysroot)
		}
		if choice.ReadSource != nil {
			object = object.WithSources(choice.ReadSource)
		}
		if object, err = s.withUnpacked(object); err != nil {
			return nil, err
		}
		if object.Stripped() {
			var trace program.Trace
			for _, golden := range s.Goldens {
				trace.Executed = append(trace.Executed, golden.Entered(object.Origin())...)
			}
			object = object.WithTrace(trace)
		}
		objects[i] = object
	}
	s.programs = objects[:programs]
	return objects[programs:], nil
}

func attachDebugFile(objects []*program.Object, path string) (first error) {
	for i, object := range objects {
		with, err := object.WithDebugFile(path)
		if err == nil {
			objects[i] = with
			return nil
		}
		if !errors.Is(err, objfile.ErrForeignDebugFile) {
			return err
		}
		if first == nil {
			first = err
		}
	}
	return first
}

func (s *Suite) generate(choice Choice, libraries []*program.Object) ([]mutation.Mutant, []function, error) {
	selection, err := scope.Choose(s.programs, libraries, choice.Scope)
	if err != nil {
		return nil, nil, err
	}
	if mutator.PlainlyTooMany(selection.Targets, choice.Sets) {
		return nil, nil, errTooManyMutants
	}
	for _, group := range selection.LeftOut {
		s.leftOut = append(s.leftOut, report.LeftOut{
			What: group.Reason, Functions: group.Functions, Examples: group.Examples, Guess: selection.Guessed, Remedy: group.Flag,
			Files: group.Files, Dropped: group.Dropped,
		})
	}
	if !choice.narrows() {
		s.keepCalled(selection)
	}
	if len(selection.Targets) == 0 {
		return nil, nil, fmt.Errorf("%w: the called function reaches none of the code that is chosen by default; name its code with --function or --source",
			scope.ErrNothingToMutate)
	}
	s.notes = selection.Notes
	for _, object := range s.programs {
		if problem := object.DebugProblem(); problem != nil {
			s.notes = append(s.notes, problem.Error())
		}
	}

	var chosen []*program.Function
	for _, target := range selection.Targets {
		chosen = append(chosen, target.Function)
	}
	functions := newFunctions(chosen)
	omissions := make([]mutator.Omissions, len(chosen))
	mutants := mutator.GenerateAndShow(selection.Targets, choice.Sets, func(target int, graph *edit.Function, omitted mutator.Omissions) {
		functions[target].take(graph)
		omissions[target] = omitted
	})
	s.noteOmissions(omissions)
	if choice.Sets == mutator.Default && !choice.KeepMacros {
		var note string
		if mutants, note = choice.leaveOutMacros(mutants); note != "" {
			s.notes = append(s.notes, note)
		}
	}
	mutants, err = choice.Plugins.AddMutants(mutants, selection.Targets)
	if err != nil {
		return nil, nil, err
	}
	mutants = slices.DeleteFunc(mutants, editsPackedData)
	if len(mutants) == 0 {
		return nil, nil, fmt.Errorf("%w: these mutators find nothing in %s; try --mutators all, or choose other code with --function",
			scope.ErrNothingToMutate, listNames(chosen))
	}
	return mutants, functions, nil
}

// editsPackedData reports whether start-up code would overwrite one of a mutant's edits.
func editsPackedData(m mutation.Mutant) bool {
	return slices.ContainsFunc(m.Edits, func(edit mutation.Edit) bool {
		return edit.Class == isa.Data && edit.Object.IsUnpacked(edit.Address)
	})
}

func listNames(functions []*program.Function) string {
	const most = 8
	var names []string
	for _, function := range functions {
		names = append(names, function.Name)
	}
	return strings.Join(terminal.Abridge(names, most), ", ")
}

func (s *Suite) fromTable(choice Choice, libraries []*program.Object) ([]mutation.Mutant, []function, error) {
	text, err := textfile.Read(choice.Table)
	if err != nil {
		return nil, nil, err
	}
	mutants, err := table.Read(choice.Table, text, slices.Concat(s.programs, libraries))
	if err != nil {
		return nil, nil, err
	}
	if index := slices.IndexFunc(mutants, editsPackedData); index >= 0 {
		return nil, nil, fmt.Errorf("%s: %s changes data that the program has only in packed form; mutate the code that reads it", choice.Table, mutants[index].Name)
	}
	if choice.narrows() || len(choice.Scope.Excludes) > 0 {
		selection, err := scope.Choose(s.programs, libraries, choice.Scope)
		if err != nil {
			return nil, nil, err
		}
		chosen := map[*program.Function]bool{}
		for _, target := range selection.Targets {
			chosen[target.Function] = true
		}
		mutants = slices.DeleteFunc(mutants, func(m mutation.Mutant) bool {
			function := functionOf(&m.Edits[0])
			return function != nil && !chosen[function]
		})
	}
	if len(mutants) == 0 {
		return nil, nil, fmt.Errorf("%w: %s has no mutant in the chosen code", scope.ErrNothingToMutate, choice.Table)
	}

	var functions []*program.Function
	seen := map[*program.Function]bool{nil: true}
	for i := range mutants {
		if function := functionOf(&mutants[i].Edits[0]); !seen[function] {
			seen[function], functions = true, append(functions, function)
		}
	}
	return mutants, newFunctions(functions), nil
}

func functionOf(edit *mutation.Edit) *program.Function { return edit.Object.FunctionAt(edit.Address) }
