package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"goldrun/internal/hostpath"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/runner"
	"goldrun/internal/terminal"
)

// mutantFlags pick the mutant for `run`.
type mutantFlags struct {
	id, table, from string
}

func (f *mutantFlags) register(command *cobra.Command) {
	command.Flags().StringVar(&f.id, "mutant", "", "inject the mutant with this `ID` or name, and run as its campaign did")
	command.Flags().StringVar(&f.table, "table", "", "take --mutant from the mutation table in `FILE`, not from a campaign")
	registerFrom(command, &f.from)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("mutant", func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completeMutants(command, nil, typed)
	}))
}

// campaign returns nil if the mutant is to be found in a table, or among the program's own.
func (f *mutantFlags) campaign(command *cobra.Command, hasProgram bool) (*runner.Past, error) {
	isNamed := command.Flags().Changed("from") || !hasProgram
	isAtHand := isNamed || hostpath.Exists(filepath.Join(f.from, report.FileName))
	if f.id == "" || f.table != "" || !isAtHand {
		return nil, nil
	}
	past, err := runner.ReadPast(f.from, f.id)
	if !isNamed && errors.Is(err, report.ErrNoSuchMutant) {
		return nil, nil
	}
	return past, err
}

// prepare returns the test that `run` is to run, and the mutant to inject, if any.
func (f *runFlags) prepare(command *cobra.Command, streams runner.Streams) (*runner.Test, campaign.Target, error) {
	past, err := f.mutant.campaign(command, f.asked.Program != "")
	switch {
	case err != nil:
		return nil, nil, err
	case past == nil && f.asked.Program == "":
		return nil, nil, errors.New("name the program to run; only the mutant of a campaign needs none")
	case past == nil:
		return runner.PlanAlone(command.Context(), f.asked, f.mutant.id, f.mutant.table, streams)
	}
	paths := []*string{&f.saveFiles, &f.saveDevice}
	if hostpath.Exists(f.asked.Program) { // else it may be named as the campaign did, from its own folder
		paths = append(paths, &f.asked.Program)
	}
	if err := enterFolder(cmp.Or(past.Folder, "."), given(command, f.asked.Options()), paths...); err != nil {
		return nil, nil, err
	}
	return past.Replay(command.Context(), f.asked, command.Flags().Changed, streams)
}

// closeWithVerdict ends a mutant's run: it prints the run's own error, and then what became of the mutant.
func closeWithVerdict(ctx context.Context, command *cobra.Command, test *runner.Test, mutant campaign.Target, ending error) error {
	code := reportError(command, ending)
	sentence, err := test.Judge(ctx, mutant)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		sentence = "the mutant cannot be judged: " + err.Error()
	}
	fmt.Fprintf(command.ErrOrStderr(), "goldrun: %s\n", terminal.Printable(sentence))
	return exitWith(code, nil)
}
