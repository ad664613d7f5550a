package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"goldrun/internal/hostpath"
	"goldrun/internal/mutation/runner"
	"goldrun/internal/mutation/spec"
	"goldrun/internal/option"
)

// campaignFlags make a campaign of the command line and the configuration file.
type campaignFlags struct {
	*spec.Campaign
	variants []string
	config   string
	long     longFlags
	// registered are the command's own options.
	registered option.List
}

func newCampaignFlags() *campaignFlags { return &campaignFlags{Campaign: spec.New()} }

func (f *campaignFlags) testOption() option.Option {
	return option.Option{Name: "test", Field: &f.variants, Usage: "run each program as one test with `ARGS`, such as '-v data.txt' or 'MODE=2 < input.txt' (repeatable)"}
}

// mutateOptions are those of `mutate`, and so the keys of a configuration file.
func (f *campaignFlags) mutateOptions() option.List {
	return slices.Concat(f.Options(), f.long.options(), option.List{f.testOption(), (*jobCount)(&f.Jobs).option("mutants")})
}

func (f *campaignFlags) register(command *cobra.Command, options option.List) {
	f.registered = options
	register(command.Flags(), options...)
	command.Flags().StringVar(&f.config, "config", "", "read options and tests from `FILE`, and work in its folder (default: "+defaultConfig+", if there is one)")
	completeGuest(command)
	completeWords(command, "kill-on", "auto", "output", "tests")
	completeWords(command, "mutators", "default", "all", "branch", "abi", "plugin", "OPTR", "COND", "FLAG", "OPRD", "DATA", "ADDW")
}

func processOf(command *cobra.Command) runner.Process {
	return runner.Process{Version: Version, Stdin: command.InOrStdin(), Results: command.OutOrStdout(), Notes: command.ErrOrStderr()}
}

// splitArgs parts "PROGRAM... -- ARGS". guestArgs is nil without the dashes.
func splitArgs(command *cobra.Command, args []string) (programs, guestArgs []string) {
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], append([]string{}, args[dash:]...)
	}
	return args, nil
}

// resolve completes the campaign, from the configuration file and the arguments.
func (f *campaignFlags) resolve(command *cobra.Command, args []string) error {
	programs, guestArgs := splitArgs(command, args)
	programs = hostpath.Expand(programs...)
	usual, err := f.loadConfig(command, programs)
	if err != nil {
		return err
	}
	chosen := assignPrograms(usual, programs, f.Shared)
	choosesMutants := slices.ContainsFunc([]string{"function", "source", "object", "exclude", "mutators", "call"}, command.Flags().Changed)
	f.Narrowed = choosesMutants || len(chosen) < len(usual)
	for _, test := range chosen {
		if test.Program == "" {
			return fmt.Errorf("name the program, or list it in %s; see '%s --help'", defaultConfig, command.CommandPath())
		}
		if guestArgs != nil {
			test.Args = guestArgs
		}
		if len(f.variants) == 0 {
			f.Tests = append(f.Tests, test)
		}
		for _, text := range f.variants {
			variant, err := test.With(text)
			if err != nil {
				return fmt.Errorf("--test %q: %w", text, err)
			}
			f.Tests = append(f.Tests, variant)
		}
	}
	slashPaths(f.Options())
	for i := range f.Tests {
		f.Tests[i].Program = filepath.ToSlash(f.Tests[i].Program)
		slashPaths(f.Tests[i].Options())
	}
	return nil
}

// loadConfig sets the options that the command line has not, and returns the file's tests.
func (f *campaignFlags) loadConfig(command *cobra.Command, programs []string) ([]spec.Test, error) {
	path := f.config
	if path == "" {
		if !hostpath.Exists(defaultConfig) {
			return []spec.Test{{Setup: f.Shared}}, nil
		}
		path = defaultConfig
	} else if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	paths := []*string{&path}
	for i := range programs {
		paths = append(paths, &programs[i])
	}
	if err := enterFolder(filepath.Dir(path), given(command, f.registered), paths...); err != nil {
		return nil, err
	}
	config, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(config.texts, func(name string, _ []string) bool { return command.Flags().Changed(name) })
	if err := f.registered.Set(config.texts); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	tests, err := config.testsWith(f.Shared)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tests, nil
}

// assignPrograms lets the command line's programs choose among the file's tests. A program that the
// file does not name gets the tests that name none.
func assignPrograms(tests []spec.Test, programs []string, shared spec.Setup) (chosen []spec.Test) {
	if len(programs) == 0 {
		return tests
	}
	for _, path := range programs {
		own := slices.DeleteFunc(slices.Clone(tests), func(test spec.Test) bool { return !hostpath.Same(test.Program, path) })
		if len(own) == 0 {
			own = slices.DeleteFunc(slices.Clone(tests), func(test spec.Test) bool { return test.Program != "" })
		}
		if len(own) == 0 {
			own = []spec.Test{{Setup: shared}}
		}
		for _, test := range own {
			test.Program = path
			chosen = append(chosen, test)
		}
	}
	return chosen
}
