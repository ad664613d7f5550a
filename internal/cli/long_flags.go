package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"goldrun/internal/journal"
	"goldrun/internal/option"
	"goldrun/internal/slurm"
)

// longFlags let either job be resumed, and spread over machines.
type longFlags struct {
	resume        bool
	shard         journal.Shard
	cluster       string
	shards        int
	sbatchOptions []string

	// noteRequest sets this.
	request request
}

var longFlagNames = []string{"resume", "shard", "cluster", "shards", "sbatch"}

func (f *longFlags) options() option.List {
	return option.List{
		{Name: "resume", Field: &f.resume, Traits: option.Transient, Usage: "go on with the run in --out, if there is one; nothing that shapes its results may have changed"},
		{Name: "shard", Field: &f.shard, Traits: option.Transient, Usage: "do only part `K/N` of the work, with K from 1, for 'goldrun merge' to join"},
		{Name: "cluster", Field: &f.cluster, Traits: option.Transient, Usage: "run the work as shards under a `SCHEDULER`, which must be slurm, and merge them"},
		{Name: "shards", Field: &f.shards, Traits: option.Transient, Usage: "with --cluster: split the work into `N` shards"},
		{Name: "sbatch", Field: &f.sbatchOptions, Traits: option.Transient, Usage: "with --cluster: pass an `OPTION` to sbatch, as in --sbatch=--cpus-per-task=8 (repeatable)"},
	}
}

func (f *longFlags) check() error {
	switch {
	case f.cluster == "" && (f.shards != 0 || len(f.sbatchOptions) > 0) && !f.shard.IsPart():
		return errors.New("--shards and --sbatch need --cluster slurm; to run one shard yourself, give --shard K/N")
	case f.cluster == "":
	case !strings.EqualFold(f.cluster, "slurm"):
		return fmt.Errorf("--cluster %q is unknown; use slurm, or run each --shard K/N under your own scheduler", f.cluster)
	case f.shard.IsPart():
		return errors.New("give --shard or --cluster, not both")
	case f.shards < 1 || f.shards > journal.MaxShards:
		return fmt.Errorf("--cluster needs --shards N, from 1 to %d", journal.MaxShards)
	}
	return nil
}

// onCluster returns the request as a job for Slurm, or nil without --cluster.
func (f *longFlags) onCluster(command *cobra.Command) (*slurm.Shards, error) {
	if f.cluster == "" {
		return nil, nil
	}
	self, err := os.Executable()
	return &slurm.Shards{
		Count: f.shards, Options: f.sbatchOptions, Resume: f.resume,
		Folder:    f.request.folder,
		Command:   append([]string{self}, strings.Fields(command.CommandPath())[1:]...),
		Arguments: f.request.shardArguments(),
		Stdin:     &f.request.stdin, Notes: command.ErrOrStderr(),
	}, err
}

// runOnCluster needs --cluster.
func (f *longFlags) runOnCluster(command *cobra.Command, out string, header journal.Header) ([]*journal.Contents, error) {
	shards, err := f.onCluster(command)
	if err != nil {
		return nil, err
	}
	return shards.Run(command.Context(), out, header)
}

// printShardDone says what is left to do.
func printShardDone(command *cobra.Command, shard journal.Shard) {
	fmt.Fprintf(command.OutOrStdout(), "This was shard %v. Join all the shards with: goldrun merge DIR... --out DIR\n", shard)
}
