package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/arches"
	"goldrun/internal/emutest/campaign"
	"goldrun/internal/emutest/choice"
	"goldrun/internal/emutest/report"
	"goldrun/internal/emutest/report/web"
	"goldrun/internal/emutest/runner"
	"goldrun/internal/emutest/target"
	"goldrun/internal/journal"
	"goldrun/internal/terminal"
)

// defaultEmuDuration leaves the rest of a minute for exploring and confirming.
const defaultEmuDuration = 30 * time.Second

// defaultTriageTime is several times what the slowest emulator that goldrun knows by name needs.
const defaultTriageTime = 5 * time.Minute

func newEmuTestCommand() *cobra.Command {
	var test emuTestFlags
	command := &cobra.Command{
		Use:   "test EMULATOR...",
		Short: "Find where emulators differ from the CPU",
		Long: `Find where emulators differ from the CPU.

Cases run on the CPU and in each emulator. Deviations are grouped by likely cause, minimised and
ranked, and each finding gets a program that proves it. Ctrl-C keeps what has been found.

The emulators of 'goldrun emu list' run confined: no privileges, no network, and nowhere to write
but a scratch folder. A --command is your own and is not confined; nor is a --system-command or
a --driver. Several emulators get their tables side by side.

Exit status: 0 for no defect beyond the baseline, 1 for regressions or new defects, 2 for bad usage
or input, 3 if the emulator or the reference cannot run the probe.`,
		Example: `  goldrun emu test qemu-user
  goldrun emu test qemu-user valgrind --arch i386,amd64 --duration 5m
  goldrun emu test bochs qemu-system v86 unicorn --arch i386
  goldrun emu test --system-command 'my-pc --hda {image}' --arch i386
  goldrun emu test qemu-user --bytes c4e278f3db
  goldrun emu test qemu-user --only 'sse*' --skip mxcsr
  goldrun emu test --command 'build/qemu-x86_64 -cpu max' --cases 2000000 --baseline known.json
  goldrun emu test goldrun --arch arm --cpu cortex-m4 --engine interp
  goldrun emu test goldrun --arch aarch64
  goldrun emu test goldrun --arch rv32 --cpu rv32imac
  goldrun emu test qemu-user --arch arm --reference-command 'ssh board'
  goldrun emu test --command 'ssh arm-box box64'`,
		ValidArgsFunction: completeTargets,
		RunE: func(command *cobra.Command, names []string) error {
			if err := test.long.noteRequest(command, names); err != nil {
				return err
			}
			return test.run(command, names, nil)
		},
	}
	test.register(command.Flags())
	completeWords(command, "cluster", "slurm")
	return command
}

// emuTestFlags are those of `emu test`, from its command line or from the journal of a shard.
type emuTestFlags struct {
	set        *pflag.FlagSet
	archNames  []string
	model      modelFlags
	generation generationFlags
	reference  referenceFlags
	comparison comparisonFlags
	long       longFlags
}

func (f *emuTestFlags) register(flags *pflag.FlagSet) {
	f.set = flags
	flags.StringSliceVar(&f.archNames, "arch", nil, "the instruction sets to test: `"+arches.Names+"`, or several with commas (default amd64, if the emulators run it)")
	f.model.registerCPU(flags)
	f.model.registerEngine(flags)
	f.generation.register(flags, defaultEmuDuration.String())
	f.reference.register(flags)
	f.comparison.register(flags)
	register(flags, f.long.options()...)
	annotate(flags, transientFlag, "out", "baseline", "fail-on", "jobs", "top", "triage-time")
}

// run tests the emulators. Finished shards, if there are any, stand in for running any case.
func (f *emuTestFlags) run(command *cobra.Command, names []string, finished []*journal.Contents) error {
	options, err := f.generation.options(f.set, campaign.Options{Duration: defaultEmuDuration, Progress: command.ErrOrStderr(), Jobs: f.comparison.jobs.orCores()})
	if err != nil {
		return err
	}
	if !f.set.Changed("arch") {
		f.archNames = []string{target.DefaultArch(names)}
	}
	if err := f.model.check(f.archNames...); err != nil {
		return err
	}
	spec, err := f.comparison.spec(command, names)
	if err != nil {
		return err
	}
	if spec.Arches, err = emuArches(f.archNames, f.model); err != nil {
		return err
	}
	if options.Plan.Code != nil && choice.New(spec.Arches[0], f.comparison.chosen.Patterns).LimitsCode() {
		return errors.New("--bytes gives the instruction already; with it, --only and --skip can name only fields")
	}
	options.TriageTime, options.Choice = f.comparison.triageTime, f.comparison.chosen.Patterns
	options.DefaultLimit = !f.set.Changed("cases") && !f.set.Changed("duration")
	spec.Campaign, spec.Reference = options, f.reference.Reference
	if spec.Journal, err = f.journal(command, finished); err != nil {
		return err
	}
	results, err := runner.Test(command.Context(), spec)
	if err != nil {
		return emuExit(err)
	}
	verdict := conclude(command, spec, results)
	switch interrupted := command.Context().Err() != nil; {
	case interrupted && spec.Journal.Shards == nil:
		fmt.Fprintln(command.ErrOrStderr(), "Go on from here with --resume.")
	case !interrupted && f.long.shard.IsPart():
		printShardDone(command, f.long.shard)
		return nil
	}
	return verdict
}

func emuArches(names []string, model modelFlags) (all []emutest.Arch, err error) {
	if len(names) == 0 {
		return nil, errors.New("--arch is empty; choose " + arches.NamesInWords)
	}
	for _, name := range names {
		arch, err := emuArch(name, model)
		if err != nil {
			return nil, err
		}
		all = append(all, arch)
	}
	return all, nil
}

// emulatorFlags give emulators that goldrun does not know by name.
type emulatorFlags struct{ runner.Emulators }

func (f *emulatorFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.Commands, "command", nil, "test the emulator that runs a program when its path follows this `PREFIX`; it is not confined")
	flags.StringArrayVar(&f.Systems, "system-command", nil, "test the PC emulator that this `COMMAND` boots from the disk {image}; it is not confined")
	flags.StringArrayVar(&f.Drivers, "driver", nil, "test the emulator behind this `COMMAND`, which speaks the driver protocol; it is not confined")
}

// choiceFlags narrow a run to some instructions or fields.
type choiceFlags struct{ choice.Patterns }

func (f *choiceFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.Only, "only", nil, "take only the mnemonics, extensions or fields of the state that match this `GLOB` (repeatable)")
	flags.StringArrayVar(&f.Skip, "skip", nil, "leave out the mnemonics, extensions or fields of the state that match this `GLOB` (repeatable)")
}

// comparisonFlags are those that `emu test` and `emu replay` share.
type comparisonFlags struct {
	emulators     emulatorFlags
	chosen        choiceFlags
	failOn        []string
	triageTime    time.Duration
	out, baseline string
	jobs          jobCount
	top           int
}

func (f *comparisonFlags) register(flags *pflag.FlagSet) {
	f.emulators.register(flags)
	f.chosen.register(flags)
	f.registerReporting(flags)
	flags.DurationVar(&f.triageTime, "triage-time", defaultTriageTime, "stop minimising and confirming after `D`, for each emulator; 0 for no limit")
	f.jobs.register(flags, "copies of the emulator")
}

func (f *comparisonFlags) registerReporting(flags *pflag.FlagSet) {
	flags.StringVar(&f.out, "out", "goldrun.out", "write findings.json, findings.html and the reproducers to this `DIR`")
	flags.StringVar(&f.baseline, "baseline", "", "run the cases of this findings.json `FILE` again; fail only if one does worse, or on a new finding")
	flags.StringSliceVar(&f.failOn, "fail-on", []string{string(emutest.Defect)}, "the `KIND` of finding that fails the run: defect, undefined, feature or none (repeatable)")
	flags.IntVar(&f.top, "top", 20, "list the first `N` findings; 0 for all")
}

func parseKinds(flag string, names []string) (kinds []emutest.Kind, err error) {
	for _, name := range names {
		if kind := emutest.Kind(strings.ToLower(name)); slices.Contains(emutest.Kinds(), kind) {
			kinds = append(kinds, kind)
		} else if kind != "none" {
			return nil, fmt.Errorf("unknown kind %q in %s; choose defect, undefined, feature or none", name, flag)
		}
	}
	return kinds, nil
}

// spec checks the flags, and returns what they say of a run. From here on, the last result is not this run's.
func (f *comparisonFlags) spec(command *cobra.Command, names []string) (runner.Spec, error) {
	spec := runner.Spec{
		Emulators: f.emulators.Emulators,
		Campaign:  campaign.Options{Jobs: f.jobs.orCores(), TriageTime: f.triageTime, Choice: f.chosen.Patterns, Progress: command.ErrOrStderr()},
		Output:    runner.Output{Dir: f.out, Baseline: f.baseline, Top: f.top, Version: Version, Text: command.OutOrStdout()},
	}
	spec.Emulators.Names = names
	out, err := journal.Take(f.out, journal.Emu)
	out.Release() // the runner takes it again
	if err != nil {
		return spec, err
	}
	if f.top < 0 || f.triageTime < 0 {
		return spec, errors.New("--top and --triage-time must be at least 0")
	}
	spec.Output.FailOn, err = parseKinds("--fail-on", f.failOn)
	return spec, err
}

// conclude says where the results are, and returns the exit code that they call for.
func conclude(command *cobra.Command, spec runner.Spec, results *report.Report) error {
	out := spec.Output.Dir
	text := "Results: " + filepath.Join(out, report.FileName) + "\nBrowse:  " + filepath.Join(out, web.FileName)
	if slices.ContainsFunc(results.Runs, func(run report.Run) bool { return len(run.Findings) > 0 }) {
		text += "\nDetails: goldrun emu show ID"
		if command.Flags().Changed("out") {
			text += " --from " + out
		}
	}
	fmt.Fprintln(command.OutOrStdout(), terminal.PrintableLines(text))
	switch {
	case command.Context().Err() != nil:
		return exitWith(exitInterrupted, nil)
	case results.Fails(spec.Output.FailOn):
		return exitWith(exitBelowBar, nil)
	}
	return nil
}
