package runner

import (
	"errors"
	"fmt"
	"io"
	"path"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/changed"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/plugin"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/mutation/spec"
	"goldrun/internal/mutation/suite"
	"goldrun/internal/terminal"
	"goldrun/internal/textfile"
)

// choiceOf reads which mutants a campaign wants. print takes what its plug-ins print.
func choiceOf(c *spec.Campaign, review *Review, print func(line string)) (choice suite.Choice, err error) {
	choice = suite.Choice{Scope: c.Scope, DebugFiles: c.Shared.Machine.DebugFiles, Table: c.Table}
	if len(review.rules) > 0 { // otherwise the choice shares what it finds out of the programs with the runs
		choice.ReadSource = review.readSource
	}
	choice.SkippedMacros, choice.KeepMacros = c.SkippedMacros, c.KeepMacros
	for _, glob := range c.SkippedMacros {
		if _, err := path.Match(glob, ""); err != nil {
			return choice, fmt.Errorf("--skip-macro %q is no glob: a [ lacks its ], or a \\ ends it; write a name such as 'CHECK_*'", glob)
		}
	}
	choice.Scope.Sysroot = c.Shared.Machine.Sysroot
	if choice.Sets, err = mutator.ParseSets(c.Mutators); err != nil {
		return choice, err
	}
	choice.Plugins, err = plugin.Load(c.Shared.Plugins, print)
	if err == nil && choice.Sets&mutator.Plugin != 0 && !choice.Plugins.HasMutators() {
		err = errors.New("--mutators plugin needs a --plugin FILE that calls mutator()")
	}
	return choice, err
}

// change is a diff that has been read. A nil one keeps all mutants.
type change struct {
	name       string
	lines      *changed.Lines
	allowEmpty bool
}

func readChange(diff spec.Diff, stdin io.Reader) (c *change, err error) {
	c = &change{name: diff.Path, allowEmpty: diff.AllowEmpty}
	var text string
	switch diff.Path {
	case "":
		return nil, nil
	case "-":
		c.name = "standard input"
		text, err = textfile.ReadFrom(stdin, c.name)
	default:
		text, err = textfile.Read(diff.Path)
	}
	if err == nil {
		c.lines, err = changed.Parse(text, c.name)
	}
	if err != nil {
		return nil, fmt.Errorf("--in-diff: %w", err)
	}
	return c, nil
}

// narrow drops the suite's other mutants. source gives the text of a file that was compiled.
func (c *change) narrow(s *suite.Suite, source func(string) string) error {
	if c == nil {
		return nil
	}
	all := make([]*mutation.Mutant, len(s.Targets))
	for i, target := range s.Targets {
		all[i] = target[0]
	}
	kept, err := c.lines.Select(all, source)
	if err != nil {
		return errors.New("--in-diff: " + terminal.Printable(err.Error()))
	}
	if len(kept) == 0 && !c.allowEmpty {
		return fmt.Errorf("%w: none of %s is on a line that %s changes; give --allow-empty to let such a change pass",
			scope.ErrNothingToMutate, terminal.Count(len(all), "mutant"), c.name)
	}
	s.Keep(kept, fmt.Sprintf("Only changed lines were mutated: %s of %s.", terminal.Number(len(kept)), terminal.Count(len(all), "mutant")))
	return nil
}
