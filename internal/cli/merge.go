package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"goldrun/internal/hostpath"
	"goldrun/internal/journal"
	"goldrun/internal/mutation/runner"
	"goldrun/internal/mutation/spec"
)

func newMergeCommand() *cobra.Command {
	output := spec.New().Output
	command := &cobra.Command{
		Use:   "merge [flags] DIR...",
		Short: "Join the shards of a campaign",
		Long: `Join the output folders of 'mutate --shard K/N' or 'emu test --shard K/N' into the result of a
single run, with its exit code. A missing, repeated, unfinished or foreign shard is an error.

The bar and the waivers are those that the first shard was given, unless you give others here.

Shards of 'mutate' need nothing beside their folders. For 'emu test', the merge minimises and
confirms the findings. So it needs the same emulators and CPU model, and it runs the shards'
--command and --reference-command: merge only folders that you trust.`,
		Example: `  goldrun merge shard-1 shard-2 shard-3 --out goldrun.out
  goldrun merge shard-* --min-score 80
  goldrun merge shard-* --baseline known.json --fail-on defect,feature`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, folders []string) error {
			shards, err := journal.ReadShards(hostpath.Expand(folders...))
			if err != nil { // so it is not known whose result is due
				return failEarly(err, output.Folder, journal.Mutate, journal.Emu)
			}
			if shards[0].Job == journal.Emu {
				return mergeFindings(command, shards)
			}
			if err := refuseFlags(command, "mutate", "fail-on"); err != nil {
				return failEarly(err, output.Folder, journal.Mutate)
			}
			return campaignExit(runner.Merge(shards, output, command.Flags().Changed, command.OutOrStdout()))
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	flags := command.Flags()
	register(flags, output.Options()...)
	flags.StringSlice("fail-on", nil, "for emu test: the `KIND` of finding that fails the run (repeatable)")
	flags.Lookup("out").Usage = "write the result into `DIR`"
	flags.Lookup("min-score").Usage = "for mutate: exit with 1 if the score is below `PERCENT`"
	flags.Lookup("baseline").Usage = "exit 1 only for what this earlier report.json or findings.json `FILE` does not have"
	cobra.CheckErr(command.MarkFlagFilename("baseline", "json"))
	return command
}

func refuseFlags(command *cobra.Command, job string, names ...string) error {
	for _, name := range names {
		if command.Flags().Changed(name) {
			return fmt.Errorf("these are shards of '%s', which has no --%s", job, name)
		}
	}
	return nil
}
