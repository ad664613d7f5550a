package cli

import (
	"github.com/spf13/cobra"

	"goldrun/internal/journal"
	"goldrun/internal/mutation/runner"
)

func newMutateCommand() *cobra.Command {
	f := newCampaignFlags()
	command := &cobra.Command{
		Use:   "mutate [flags] PROGRAM... [-- ARGS]",
		Short: "Find the faults that a program's tests miss",
		Long: `Inject faults into ARM or RISC-V test programs, one at a time, and report those that the tests miss.

Each program runs once as it is: the golden run. Then each mutant runs until it gives
itself away. By default your own code is mutated, and not the libraries or the tests.

Exit codes: 0 finished; 1 below --min-score, or worse than --baseline; 2 bad usage or input;
3 no honest score, because the golden run fails or there is nothing to mutate.`,
		Example: `  goldrun mutate ./tests
  goldrun mutate --source 'src/*' --min-score 80 build/test_*.elf
  git diff main... | goldrun mutate --in-diff - --baseline main/report.json ./tests
  goldrun mutate --cluster slurm --shards 32 --resume ./tests
  goldrun mutate --object 'libz.so*' --test '< small.txt' --test '-9 < big.txt' ./roundtrip
  goldrun mutate --call 'u16 fuel_rate(u16,u16,u16,u16)' --delta 4096 ./controller`,
		RunE: f.mutate,
	}
	f.register(command, f.mutateOptions())
	completeWords(command, "cluster", "slurm")
	completeSolving(command)
	cobra.CheckErr(command.MarkFlagFilename("baseline", "json"))
	return command
}

func (f *campaignFlags) mutate(command *cobra.Command, args []string) error {
	if err := f.resolveLongRun(command, args); err != nil {
		return failEarly(err, f.Folder, journal.Mutate)
	}
	outcome, err := runner.Mutate(command.Context(), f.Campaign, processOf(command))
	if err == nil && f.Shard.IsPart() {
		printShardDone(command, f.Shard)
	}
	return campaignExit(outcome, err)
}

func (f *campaignFlags) resolveLongRun(command *cobra.Command, args []string) (err error) {
	if err := f.long.noteRequest(command, args); err != nil {
		return err
	}
	if err := f.resolve(command, args); err != nil {
		return err
	}
	if err := f.long.check(); err != nil {
		return err
	}
	f.Resume, f.Shard = f.long.resume, f.long.shard
	f.Cluster, err = f.long.onCluster(command)
	return err
}
