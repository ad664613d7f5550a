package cli

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/runner"
	"goldrun/internal/mutation/solve/emit"
	"goldrun/internal/mutation/spec"
)

func newSolveCommand() *cobra.Command {
	request := runner.SolveRequest{Solving: spec.NewSolving()}
	command := &cobra.Command{
		Use:   "solve [flags] [ID...]",
		Short: "Write the tests that kill a campaign's survivors, or prove that none can",
		Long: `Settle the undetected mutants of a finished campaign, or those with the given ids.

Each gets a proof that it is equivalent, an assertion that an existing test lacks, a new test,
or the reason why none was found. The new tests go into tests/ in the campaign's folder, and
its reports are written again. The programs must be those of the campaign, built with -g.`,
		Example: `  goldrun solve
  goldrun solve --emit unity --from build/mutation
  goldrun solve --effort 10 c5r122fkczv`,
		ValidArgsFunction: completeMutants,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				request.IDs = args
			}
			return campaignError(solve(command, request))
		},
	}
	registerFrom(command, &request.Folder)
	register(command.Flags(), request.Options()...)
	(*jobCount)(&request.Jobs).register(command.Flags(), "searches")
	command.Flags().BoolVar(&request.Resume, "resume", false, "go on with a run that was interrupted; the campaign and the flags must be the same")
	completeSolving(command)
	return command
}

func completeSolving(command *cobra.Command) {
	var forms []string
	for _, form := range emit.Forms {
		forms = append(forms, form.Name)
	}
	completeWords(command, "emit", forms...)
	completeWords(command, "solver", "builtin", "cadical")
}

func solve(command *cobra.Command, request runner.SolveRequest) error {
	if err := request.Check(); err != nil {
		return err
	}
	past, err := runner.ReadCampaign(request.Folder)
	if err != nil {
		return err
	}
	if info, err := os.Stat(request.Folder); err == nil && !info.IsDir() {
		request.Folder = filepath.Dir(request.Folder)
	}
	request.View = report.ViewFromHere(request.Folder)
	if err := enterFolder(cmp.Or(past.Folder, "."), nil, &request.Folder); err != nil {
		return err
	}
	return past.Solve(command.Context(), request, processOf(command))
}
