package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"goldrun/internal/atomicfile"
	"goldrun/internal/emutest/arches"
	"goldrun/internal/emutest/campaign"
	"goldrun/internal/emutest/recording"
	"goldrun/internal/emutest/runner"
	"goldrun/internal/terminal"
)

// defaultRecordedCases reach nearly every instruction.
const defaultRecordedCases = 500_000

func newEmuRecordCommand() *cobra.Command {
	var archName string
	var model modelFlags
	var generation generationFlags
	var reference referenceFlags
	command := &cobra.Command{
		Use:   "record FILE",
		Short: "Save cases with the CPU's results, for replay on another machine",
		Long: `Save cases with the CPU's results, for replay on another machine.

The file holds whole cases, the CPU's features and its calibration. Cases whose result is not
deterministic are left out, and so are sequences, which only a live CPU can take apart.`,
		Example: `  goldrun emu record zen3.rec
  goldrun emu record zen3-i386.rec --arch i386 --cases 2000000`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			options, err := generation.options(command.Flags(), campaign.Options{Progress: command.ErrOrStderr(), Cases: defaultRecordedCases})
			if err != nil {
				return err
			}
			if err := model.check(archName); err != nil {
				return err
			}
			if options.Arch, err = emuArch(archName, model); err != nil {
				return err
			}
			cpu, err := reference.Open(options.Arch)
			if err != nil {
				return emuExit(err)
			}
			var count int64
			err = atomicfile.Write(args[0], func(w io.Writer) (err error) {
				count, err = campaign.Record(command.Context(), options, cpu, w)
				return err
			})
			if err != nil {
				return emuExit(err)
			}
			fmt.Fprintf(command.OutOrStdout(), "Recorded %s in %s\n", terminal.Count(int(count), "case"), terminal.Printable(args[0]))
			return command.Context().Err()
		},
	}
	command.Flags().StringVar(&archName, "arch", "amd64", "the instruction set: `"+arches.Names+"`")
	model.registerCPU(command.Flags())
	generation.register(command.Flags(), terminal.Count(defaultRecordedCases, "case"))
	reference.register(command.Flags())
	return command
}

func newEmuReplayCommand() *cobra.Command {
	var comparison comparisonFlags
	var model modelFlags
	command := &cobra.Command{
		Use:   "replay FILE EMULATOR...",
		Short: "Check emulators against a recording, without the CPU",
		Long: `Check emulators against a recording, without the CPU.

This is 'emu test' with the results of 'emu record' for a reference, so it works on a machine of
any architecture. Findings are confirmed and get reproducers, but are not minimised.`,
		Example: `  goldrun emu replay zen3.rec qemu-user
  goldrun emu replay zen3.rec --command box64 --baseline known.json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			recorded, err := recording.Open(args[0])
			if err != nil {
				return err
			}
			defer recorded.Close()
			spec, err := comparison.spec(command, args[1:])
			if err != nil {
				return err
			}
			model.cpu = recorded.Model
			if spec.Arches, err = emuArches([]string{recorded.Arch}, model); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			results, err := runner.Replay(command.Context(), spec, recorded)
			if err != nil {
				return emuExit(err)
			}
			return conclude(command, spec, results)
		},
	}
	comparison.register(command.Flags())
	model.registerEngine(command.Flags())
	return command
}
