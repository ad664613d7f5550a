package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"goldrun/internal/atomicfile"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/runner"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/slurm"
	"goldrun/internal/terminal"
)

// Exit codes. Scripts rely on them.
const (
	exitBelowBar    = 1   // below --min-score, or new survivors or defects
	exitUsage       = 2   // bad usage or input; any error without a code of its own
	exitNoResult    = 3   // no honest score, or a target that cannot run the probe
	exitBug         = 70  // a bug in goldrun
	exitRunFailed   = 125 // `run` itself failed; other codes are the guest's
	exitInterrupted = 130
)

// exitError ends a command with a code. Without a cause, nothing is printed.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.code)
	}
	return e.cause.Error()
}

func (e *exitError) Unwrap() error { return e.cause }

// exitWith gives an error its exit code.
func exitWith(code int, cause error) error { return &exitError{code, cause} }

// campaignError gives the errors of a campaign their exit codes.
func campaignError(err error) error {
	var failure *campaign.GoldenFailure
	var bug *campaign.Bug
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, runner.ErrInterrupted), errors.Is(err, runner.ErrSolvingInterrupted):
		return exitWith(exitInterrupted, err)
	case errors.As(err, &bug):
		return exitWith(exitBug, err)
	case errors.As(err, &failure) && failure.Output != "":
		return exitWith(exitNoResult, fmt.Errorf("%w\nIts output ends:\n  %s", err, strings.ReplaceAll(failure.Output, "\n", "\n  ")))
	case failure != nil || errors.Is(err, scope.ErrNothingToMutate):
		return exitWith(exitNoResult, err)
	}
	return err
}

// campaignExit turns the end of a campaign into goldrun's own.
func campaignExit(outcome *runner.Outcome, err error) error {
	if err == nil && outcome.Shortfall != nil {
		return exitWith(exitBelowBar, outcome.Shortfall)
	}
	return campaignError(err)
}

// reportError prints a command's error and returns the exit code for it.
func reportError(command *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	code := exitUsage
	var exit *exitError
	var failedShard *slurm.Failure
	switch {
	case errors.As(err, &exit):
		if exit.cause == nil {
			return exit.code
		}
		code = exit.code
	case errors.As(err, &failedShard):
		code = exitNoResult
	case errors.Is(err, context.Canceled):
		code, err = exitInterrupted, errors.New("interrupted")
	case command.Name() == "run":
		code = exitRunFailed
	case command.Flags().Lookup("resume") != nil && atomicfile.IsOutOfRoom(err):
		err = fmt.Errorf("%w; make room, then go on with --resume", err)
	}
	fmt.Fprintf(command.ErrOrStderr(), "goldrun: %s\n", terminal.PrintableLines(err.Error()))
	return code
}
