package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"goldrun/internal/atomicfile"
	"goldrun/internal/emutest"
	"goldrun/internal/emutest/campaign"
	"goldrun/internal/emutest/pc"
	"goldrun/internal/emutest/runner"
	"goldrun/internal/terminal"
)

// defaultImageCases take a slow emulator about a minute.
const defaultImageCases = 50_000

func newEmuImageCommand() *cobra.Command {
	var (
		archName   string
		read       bool
		generation generationFlags
		reference  referenceFlags
	)
	comparison := comparisonFlags{jobs: 1}
	command := &cobra.Command{
		Use:   "image FILE",
		Short: "Write a bootable disk of cases for any PC emulator, and read its results",
		Long: `Write a bootable disk of cases for any PC emulator, and read its results.

Boot FILE as the first IDE disk, writable. It runs its cases, saves the results on itself and says
so on the screen. Then --read compares them with the CPU, with the exit status of 'emu test'.

If a command can start the emulator, 'emu test --system-command' does all this by itself, goes on
after a crash, and minimises and confirms its findings.`,
		Example: `  goldrun emu image probe.img --arch i386
  qemu-system-i386 -cpu max -nic none -drive format=raw,file=probe.img
  goldrun emu image probe.img --read`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if read {
				if slices.ContainsFunc([]string{"arch", "strategy", "bytes", "cases", "duration", "seed"}, command.Flags().Changed) {
					return errors.New("--read takes the architecture and the cases from the image; leave out the flags that choose them")
				}
				return readImage(command, args[0], &reference, &comparison)
			}
			options, err := generation.options(command.Flags(), campaign.Options{Progress: command.ErrOrStderr(), Cases: defaultImageCases})
			if err != nil {
				return err
			}
			if options.Arch, err = emuX86(archName); err != nil {
				return err
			}
			cpu, err := reference.Open(options.Arch)
			if err != nil {
				return emuExit(err)
			}
			var count int
			err = atomicfile.Write(args[0], func(w io.Writer) (err error) {
				count, err = campaign.WriteImage(command.Context(), options, cpu, w)
				return err
			})
			if err != nil {
				return emuExit(err)
			}
			name := terminal.Printable(args[0])
			fmt.Fprintf(command.OutOrStdout(), "Wrote %s to %s\nBoot it, and then: goldrun emu image %s --read\n", terminal.Count(count, "case"), name, name)
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&archName, "arch", "amd64", "the instruction set: `i386|amd64`")
	flags.BoolVar(&read, "read", false, "compare the results on a booted image with the CPU")
	generation.register(flags, terminal.Count(defaultImageCases, "case"))
	reference.register(flags)
	comparison.registerReporting(flags)
	return command
}

func readImage(command *cobra.Command, path string, reference *referenceFlags, comparison *comparisonFlags) error {
	batch, err := pc.ReadBatch(path)
	if err != nil {
		return err
	}
	spec, err := comparison.spec(command, nil)
	if err != nil {
		return err
	}
	arch, err := emuX86(batch.Arch)
	if err != nil {
		return err
	}
	spec.Arches, spec.Reference = []emutest.Arch{arch}, reference.Reference
	if batch.Status.State != pc.Starved {
		fmt.Fprintln(command.ErrOrStderr(), "The machine did not finish: the case that it was running counts as a crash, and the rest are left out.")
	}
	results, err := runner.ReadImage(command.Context(), spec, path, batch)
	if err != nil {
		return emuExit(err)
	}
	return conclude(command, spec, results)
}
