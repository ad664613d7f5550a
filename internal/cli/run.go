package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"goldrun/internal/hostpath"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/mutation/evidence"
	"goldrun/internal/mutation/inject"
	"goldrun/internal/mutation/runner"
	"goldrun/internal/mutation/spec"
	"goldrun/internal/terminal"
)

type runFlags struct {
	asked      spec.Test
	mutant     mutantFlags
	gdbPort    string
	saveFiles  string
	saveDevice string
}

func newRunCommand() *cobra.Command {
	flags := runFlags{asked: spec.Test{Setup: spec.NewSetup()}}
	flags.asked.ExpectExit, flags.asked.Machine.MaxInstructions = "any", 0
	command := &cobra.Command{
		Use:   "run [--mutant ID] [flags] PROGRAM [-- ARGS]",
		Short: "Run a program once",
		Long: `Run a Linux program or a firmware image once, exactly as a campaign's golden run does.

The program reads your files but cannot change them: what it writes stays in memory.
Its output and exit status become goldrun's. A crash exits with 128 plus the signal,
and a failure of goldrun's own with 125.`,
		Example: `  goldrun run ./tests -- --gtest_filter='Parser.*'
  goldrun run --mutant c5r122fkczv
  goldrun run --mutant c5r122fkczv --gdb 1234 ./tests
  goldrun run --sysroot ~/rootfs --stdin input.txt ./filter
  goldrun run --uart 0x40004000 --mmio 0x40004004=0 firmware.elf`,
		RunE: flags.run,
	}
	register(command.Flags(), flags.asked.Guest.Options()...)
	completeGuest(command)
	flags.mutant.register(command)
	command.Flags().StringVar(&flags.gdbPort, "gdb", "", "wait for GDB on `PORT` of 127.0.0.1, and let it drive the run; 0 picks a port")
	command.Flags().StringVar(&flags.saveFiles, "save-files", "", "afterwards, copy the files that the program wrote into `DIR`")
	command.Flags().StringVar(&flags.saveDevice, "save-device", "", "firmware: afterwards, write what was learnt of the peripherals to `FILE`")
	return command
}

func (f *runFlags) run(command *cobra.Command, args []string) error {
	ctx, cancel := context.WithCancelCause(command.Context())
	defer cancel(nil)
	if len(args) > 0 {
		f.asked.Program = args[0]
		if matches := hostpath.Expand(args[0]); len(matches) == 1 {
			f.asked.Program = filepath.ToSlash(matches[0])
		}
	}
	slashPaths(f.asked.Options())
	if len(args) > 1 || command.ArgsLenAtDash() > 0 {
		f.asked.Args = args[1:]
	}
	output := newGuestOutput(command.OutOrStdout(), command.ErrOrStderr())
	streams := runner.Streams{Stdin: command.InOrStdin()}
	streams.LateStdin = sync.OnceValue(func() []byte {
		output.flush()
		return awaitInput(ctx, cancel, streams.Stdin)
	})
	running := false // finding the mutant may take a run of its own, whose trace is not wanted
	streams.Print = func(line string) {
		if running {
			output.flush()
			processOf(command).PrintScriptLine(line)
		}
	}
	test, mutant, err := f.prepare(command, streams)
	if err != nil {
		return err
	}
	running = true
	edits := mutant.Edits()
	guest, err := test.Boot()
	if err != nil {
		return err
	}
	defer guest.Close()
	if edits != nil {
		inject.New(guest).Inject(edits)
	}
	witness := test.Watch(guest)
	if test.Setup.PassPattern != "" || test.Setup.FailPattern != "" || test.Program.BareMetal || len(witness.Linked()) > 0 {
		output.witness = witness
	}

	stop, err := f.runOrDebug(ctx, command.ErrOrStderr(), guest, test, edits, output)
	if err == nil && f.saveFiles != "" {
		err = saveFiles(f.saveFiles, guest.WrittenFiles())
	}
	if err != nil {
		return err
	}
	running = false
	if mutant != nil && stop.Checked.HeapBlocks > 0 && stop.Status == 0 && !stop.EndedBadly() {
		err = checkForLeak(ctx, test, stop)
	}
	if err == nil {
		err = test.LeaveDevice(f.saveDevice, endingOf(test.Program.Name, guest, output.witness, stop))
	}
	if mutant == nil || f.gdbPort != "" {
		return err
	}
	return closeWithVerdict(ctx, command, test, mutant, err)
}

// endingOf asks the witness, if there is one, ahead of the exit status.
func endingOf(name string, guest machine.Machine, witness *evidence.Witness, stop machine.Stop) error {
	if witness != nil && stop.Status == 0 {
		if decided, err := judgeRun(name, witness, stop); decided {
			return err
		}
	}
	return exitAfter(name, guest, stop)
}

// checkForLeak fails a mutant's run if it leaves more of the heap allocated than the program as it was built.
func checkForLeak(ctx context.Context, test *runner.Test, stop machine.Stop) error {
	golden, err := campaign.Record(ctx, test.Test)
	if err != nil {
		return err
	}
	if leak := golden.Leak(stop); leak != "" {
		return exitWith(1, errors.New("the mutant "+leak))
	}
	return nil
}

// judgeRun decides for a run that has no exit status to go by, or has the status 0 without having passed.
func judgeRun(name string, witness *evidence.Witness, stop machine.Stop) (decided bool, err error) {
	endsAtVerdict := stop.Kind == machine.Interrupted || witness.Outlasts(stop)
	if !endsAtVerdict && stop.Kind != machine.Exited && stop.Kind != machine.Idle {
		return false, nil
	}
	_, failure := witness.Conclude(false)
	stoppedEarly := stop.Asked && failure.Test == "" && !witness.HasVerdict()
	if failure.Failed() && !stoppedEarly {
		return true, exitWith(1, errors.New(failure.Detail))
	}
	if objection := witness.Objection(stop); objection != "" {
		return true, fmt.Errorf("%s: %s", name, objection)
	}
	return endsAtVerdict, nil
}

// awaitInput reads all of goldrun's own standard input, unless Ctrl-C comes first.
func awaitInput(ctx context.Context, fail context.CancelCauseFunc, stdin io.Reader) []byte {
	read := make(chan []byte, 1)
	go func() {
		data, err := spec.ReadInput("-", stdin)
		if err != nil {
			fail(err)
			return
		}
		read <- data
	}()
	select {
	case data := <-read:
		return data
	case <-ctx.Done():
		return nil
	}
}

// runToEnd runs a guest until it is done or reaches the limit, and passes its output on meanwhile.
func runToEnd(ctx context.Context, guest machine.Machine, limit uint64, output *guestOutput) (machine.Stop, error) {
	const stride = 10_000_000 // instructions between looks at Ctrl-C
	guest.SetSink(output.take)
	for {
		stop := guest.Run(min(limit, guest.Engine().Count()+stride))
		output.flush()
		switch {
		case ctx.Err() != nil:
			return stop, context.Cause(ctx)
		case output.err != nil:
			return stop, fmt.Errorf("the program's output: %w", output.err)
		case stop.Final() || stop.Kind == machine.Interrupted || stop.Kind == machine.Limit && guest.Engine().Count() >= limit,
			output.witness != nil && output.witness.Outlasts(stop):
			return stop, nil
		}
	}
}

// exitAfter turns the end of a run into goldrun's own.
func exitAfter(name string, guest machine.Machine, stop machine.Stop) error {
	const signalled = 128
	switch stop.Kind {
	case machine.Exited, machine.Idle:
		var note error
		if stop.Message != "" { // firmware that rests or exits from a fault handler, or a dynamic loader that gives up
			note = fmt.Errorf("%s: %s", name, evidence.Explain(stop))
		}
		if stop.Status != 0 && stop.Status%256 == 0 {
			return exitWith(1, errors.Join(note, fmt.Errorf("%s exits with status %d", name, stop.Status)))
		}
		return exitWith(int(stop.Status%256), note)
	case machine.Failed:
		return exitWith(1, errors.New(stop.Message))
	case machine.Crashed:
		return exitWith(signalled+stop.Signal, fmt.Errorf("%s crashed: %s", name, evidence.Explain(stop)))
	case machine.Limit:
		where := machine.Describe(guest.Mappings(), guest.Engine().CPU.PC())
		return fmt.Errorf("%s is still running, at %s, after %d instructions; raise --max-instructions, or end the run with --stop-at SYMBOL",
			name, terminal.Printable(where), guest.Engine().Count())
	}
	return fmt.Errorf("%s: %s", name, evidence.Explain(stop))
}
