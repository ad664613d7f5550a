package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"goldrun/internal/emutest/runner"
	"goldrun/internal/journal"
)

// emuEnding is the command that a merge repeats, to minimise and confirm what the shards found.
type emuEnding struct {
	Flags     settings `json:"flags"`
	Emulators []string `json:"emulators"`
}

// journal turns the flags of long runs into the journal of `emu test`.
func (f *emuTestFlags) journal(command *cobra.Command, finished []*journal.Contents) (*runner.Journal, error) {
	long := &f.long
	if err := long.check(); err != nil {
		return nil, err
	}
	repeated := settingsOf(f.set)
	for _, name := range append([]string{"out", "jobs"}, longFlagNames...) {
		delete(repeated, name)
	}
	spec := &runner.Journal{
		Header: journal.Header{Job: journal.Emu, Shard: long.shard, Facts: f.facts()},
		Resume: long.resume,
		Ending: emuEnding{repeated, long.request.operands},
	}
	switch {
	case long.cluster != "":
		spec.Shards = func(header journal.Header) ([]*journal.Contents, error) {
			return long.runOnCluster(command, f.comparison.out, header)
		}
	case finished != nil:
		spec.Shards = func(journal.Header) ([]*journal.Contents, error) { return finished, nil }
	}
	return spec, nil
}

// facts returns the flags that can change a result.
func (f *emuTestFlags) facts() journal.Facts {
	facts := journal.Facts{}
	facts.Add(journal.VersionFact, Version)
	for name, values := range settingsOf(f.set) {
		if flag := f.set.Lookup(name); flag.Annotations[transientFlag] == nil && !slices.Equal(values, []string{flag.DefValue}) {
			facts.Add("--"+name, values...)
		}
	}
	return facts
}

// mergeFindings ends the shards' own run, with their cases already done.
func mergeFindings(command *cobra.Command, shards []*journal.Contents) error {
	if err := refuseFlags(command, "emu test", "min-score", "waivers", "source-map"); err != nil {
		return err
	}
	var ending emuEnding
	if err := shards[0].Decode(shards[0].Ending, &ending); err != nil {
		return err
	}
	asked := settings{}
	maps.Copy(asked, ending.Flags)
	maps.Copy(asked, settingsOf(command.Flags()))
	var test emuTestFlags
	test.register(pflag.NewFlagSet("", pflag.ContinueOnError))
	for name, values := range asked {
		for _, value := range values {
			if err := test.set.Set(name, value); err != nil {
				return shards[0].Damaged(err)
			}
		}
	}
	test.long.request.operands = ending.Emulators
	return test.run(command, ending.Emulators, shards)
}
