package cli

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/arches"
	"goldrun/internal/emutest/campaign"
	"goldrun/internal/emutest/runner"
	"goldrun/internal/emutest/target"
	"goldrun/internal/engine"
)

func newEmuCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "emu",
		Short: "Test emulators against the physical CPU",
		Long: `Test emulators against the physical CPU.

goldrun runs the same instructions from the same state on both, and reports where they part.`,
		Example: `  goldrun emu list
  goldrun emu test qemu-user
  goldrun emu show 3f9a`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newEmuTestCommand(), newEmuRecheckCommand(), newEmuShowCommand(), newEmuListCommand(), newEmuDecodeCommand(),
		newEmuExploreCommand(), newEmuRecordCommand(), newEmuReplayCommand(), newEmuImageCommand())
	return command
}

// modelFlags say more about an architecture that goldrun's own engine runs.
type modelFlags struct{ cpu, engine string }

func (f *modelFlags) registerCPU(flags *pflag.FlagSet) {
	flags.StringVar(&f.cpu, "cpu", "", arches.CPUHelp)
}

func (f *modelFlags) registerEngine(flags *pflag.FlagSet) {
	flags.StringVar(&f.engine, "engine", "", "the back end of the emulator goldrun: `jit|interp` (default: jit where the host has it)")
}

// check refuses flags that none of the architectures would heed.
func (f *modelFlags) check(names ...string) error {
	if *f != (modelFlags{}) && !slices.ContainsFunc(names, arches.HasModels) {
		return errors.New("--cpu and --engine are for ARM and RISC-V; add --arch arm, --arch aarch64 or --arch rv32")
	}
	return nil
}

// emuArch returns the architecture that --arch names.
func emuArch(name string, model modelFlags) (emutest.Arch, error) {
	return arches.Open(name, arches.Options{CPU: model.cpu, Backend: engine.Backend(model.engine), Version: Version})
}

// emuX86 is emuArch for the commands that question an x86 decoder.
func emuX86(name string) (emutest.Questioner, error) {
	arch, err := emuArch(name, modelFlags{})
	if found, ok := arch.(emutest.Questioner); ok || err != nil {
		return found, err
	}
	return nil, fmt.Errorf("this command is for x86, not %s; choose --arch i386 or amd64", name)
}

// emuExit gives the failure of a target its exit code.
func emuExit(err error) error {
	if _, ok := errors.AsType[*emutest.SetupError](err); ok || errors.Is(err, runner.ErrNothingCompared) {
		return exitWith(exitNoResult, err)
	}
	return err
}

// parseCode reads bytes as people and tools write them: "0f0b", "0F 0B", "0x0f, 0x0b" or "\x0f\x0b".
func parseCode(text string) ([]byte, error) {
	words := strings.FieldsFunc(strings.ReplaceAll(strings.ToLower(text), `\x`, " "), func(char rune) bool {
		return unicode.IsSpace(char) || char == ',' || char == ':'
	})
	var code []byte
	for _, word := range words {
		data, err := hex.DecodeString(strings.TrimPrefix(word, "0x"))
		if errors.Is(err, hex.ErrLength) {
			return nil, fmt.Errorf("%q is not machine code: %q has an odd number of digits; write two for each byte, as in 0f0b", text, word)
		} else if err != nil {
			return nil, fmt.Errorf("%q is not machine code: %q is not hexadecimal; write two digits for each byte, as in 0f0b", text, word)
		}
		code = append(code, data...)
	}
	if len(code) == 0 {
		return nil, errors.New("no machine code was given; write two hexadecimal digits for each byte, as in 0f0b")
	}
	return code, nil
}

// referenceFlags choose the side that is taken to be right.
type referenceFlags struct{ runner.Reference }

func (f *referenceFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.Name, "reference", "", "the `TARGET` that is taken to be right (default native; QEMU for RISC-V, and for ARM on other hosts)")
	flags.StringVar(&f.Command, "reference-command", "", "reach the reference through this `PREFIX`, such as 'ssh board'; it is not confined")
}

// generationFlags say which cases to make, and how many.
type generationFlags struct {
	strategy, bytes string
	cases           int64
	duration        time.Duration
	seed            uint64
}

// casesForOneInstruction is the default for --cases with --bytes.
const casesForOneInstruction = 20_000

func (f *generationFlags) register(flags *pflag.FlagSet, defaultLimit string) {
	flags.StringVar(&f.strategy, "strategy", string(emutest.Both), "how to generate code: `assisted|random|both`")
	flags.StringVar(&f.bytes, "bytes", "", "test only the instruction with these `HEX` bytes")
	flags.Int64Var(&f.cases, "cases", 0, "stop after `N` cases")
	flags.DurationVar(&f.duration, "duration", 0, "stop generating cases after `D`, such as 5m (without either limit: "+defaultLimit+")")
	flags.Uint64Var(&f.seed, "seed", 1, "the same `N` gives the same cases")
}

// options checks the flags. The limits of fallback apply if the user has set none.
func (f *generationFlags) options(flags *pflag.FlagSet, fallback campaign.Options) (options campaign.Options, err error) {
	options = campaign.Options{Cases: f.cases, Duration: f.duration, Jobs: fallback.Jobs, Progress: fallback.Progress,
		Plan: emutest.Plan{Seed: f.seed, Strategy: emutest.Strategy(strings.ToLower(f.strategy)), CacheDir: emuCacheDir()}}
	switch {
	case !slices.Contains([]emutest.Strategy{emutest.Assisted, emutest.Random, emutest.Both}, options.Plan.Strategy):
		return options, fmt.Errorf("unknown strategy %q; choose assisted, random or both", f.strategy)
	case flags.Changed("cases") && f.cases < 1, flags.Changed("duration") && f.duration <= 0:
		return options, errors.New("--cases and --duration must be above zero")
	case f.cases != 0 || f.duration != 0:
	case flags.Changed("bytes"):
		options.Cases = casesForOneInstruction
	default:
		options.Cases, options.Duration = fallback.Cases, fallback.Duration
	}
	if flags.Changed("bytes") {
		options.Plan.Code, err = parseCode(f.bytes)
	}
	return options, err
}

func emuCacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "goldrun")
}

func completeTargets(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, entry := range target.Catalog() {
		names = append(names, cobra.CompletionWithDesc(entry.Name, entry.Summary))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
