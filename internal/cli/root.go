// Package cli is the command line: it turns flags and goldrun.toml into a spec for a runner, and the
// outcome into an exit code. Results go to standard output; progress and errors go to standard error.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"goldrun/internal/engine"
)

// Version is set by the linker in release builds.
var Version = "0.2.0"

// Main runs goldrun with the given arguments and returns its exit code.
func Main(args []string) (code int) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(os.Stderr, "goldrun: internal error, please report it: %v\n%s", cause, debug.Stack())
			code = exitBug
		}
	}()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first Ctrl-C winds down in order; the second one kills. timeout(1) sends each signal twice.
	const echoTime = 250 * time.Millisecond
	context.AfterFunc(ctx, func() { time.AfterFunc(echoTime, stop) })

	engine.OnFallback = func(reason error) {
		fmt.Fprintf(os.Stderr, "goldrun: using the interpreter, which is up to 100 times slower: %v; --engine interp hides this notice\n", reason)
	}
	root := NewRoot()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	return reportError(command, err)
}

// NewRoot returns the command with all its sub-commands.
func NewRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "goldrun",
		Short: "Mutation-test ARM and RISC-V binaries, and test emulators against the CPU",
		Example: `  goldrun demo
  goldrun mutate ./tests
  goldrun emu test qemu-user
  source <(goldrun completion bash)`,
		Version:       Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown") && strings.Contains(command.Use, "-- ARGS") {
			return fmt.Errorf("%w; see '%s --help', or put -- before the program's own arguments", err, command.CommandPath())
		}
		return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
	})
	root.AddCommand(newDemoCommand(), newMutateCommand(), newSolveCommand(), newMutantsCommand(), newRunCommand(), newShowCommand(), newPatchCommand())
	root.AddCommand(newReportCommand(), newCFGCommand(), newWaiveCommand(), newMergeCommand())
	root.AddCommand(newEmuCommand())
	groupFlagsInHelp(root)
	explainArguments(root)
	readWholeNumbers(root)
	return root
}

// explainArguments adds the usage to cobra's complaints about their number.
func explainArguments(command *cobra.Command) {
	if check := command.Args; check != nil {
		command.Args = func(command *cobra.Command, args []string) error {
			err := check(command, args)
			switch {
			case err == nil || command.HasSubCommands():
				return err
			case len(args) == 0:
				return fmt.Errorf("an argument is missing; the usage is '%s %s'", command.Parent().CommandPath(), command.Use)
			}
			return fmt.Errorf("%w; the usage is '%s %s'", err, command.Parent().CommandPath(), command.Use)
		}
	}
	for _, sub := range command.Commands() {
		explainArguments(sub)
	}
}
