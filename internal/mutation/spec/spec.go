// Package spec is a mutation campaign as a value: its tests and their machines, the choice of mutants,
// the limits, the bar and the outputs. Package runner carries it out.
//
// Each field that users can set has one row in a list of options, with its name and its help.
// Every error means bad input, and is written for the user.
package spec

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"goldrun/internal/journal"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/report/waiver"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/option"
	"goldrun/internal/slurm"
)

// Campaign says all that a campaign is to do. Relative paths start from the current folder.
type Campaign struct {
	Tests []Test
	// Shared is what each test's Setup was copied from, and may have added to. The choice of mutants
	// has its plug-ins, debug files and sysroot.
	Shared Setup

	Scope         scope.Options
	Mutators      string
	SkippedMacros []string
	KeepMacros    bool
	// Table, if set, is the file whose mutants stand in for those of the mutators.
	Table string
	Diff  Diff
	// Narrowed says that the scope, the mutators or the tests are only some of the project's usual ones.
	Narrowed bool

	TimeoutFactor float64
	// Jobs is 0 for one on each core.
	Jobs    int
	NoPrune bool
	// AllKills has every test found that detects a mutant, and not only the first.
	AllKills bool

	// Solve has the undetected mutants settled before the report is published.
	Solve   bool
	Solving Solving

	Resume bool
	Shard  journal.Shard
	// Cluster, if set, has the mutants judged in place of this machine.
	Cluster *slurm.Shards

	Output
}

// Diff narrows a campaign to the lines that a change touches.
type Diff struct {
	Path       string
	AllowEmpty bool
}

// Output says where a report goes, and what it is held to.
type Output struct {
	Folder   string
	Waivers  []string
	MinScore option.Percentage
	Review
}

// Review sets a report beside the source and an earlier campaign.
type Review struct {
	SourceMaps []string
	Baseline   string
}

// New returns the defaults, with no test.
func New() *Campaign {
	return &Campaign{Shared: NewSetup(), Mutators: "default", TimeoutFactor: 10, Solving: NewSolving(), Output: Output{Folder: report.DefaultFolder}}
}

// Options names the fields. Those of the cluster and of Jobs are named by the command line, for both jobs.
func (c *Campaign) Options() option.List {
	return slices.Concat(c.ChoiceOptions(), option.List{
		{Name: "timeout-factor", Field: &c.TimeoutFactor, Usage: "a mutant times out after `F` times the golden run's instructions, and a million more"},
		{Name: "no-prune", Field: &c.NoPrune, Traits: option.Transient, Usage: "take no short cuts: slower, with the same verdicts"},
		{Name: "all-kills", Field: &c.AllKills, Usage: "find every test that kills each mutant, and show which tests detect nothing or are redundant"},
		{Name: "solve", Field: &c.Solve, Traits: option.Transient, Usage: "then write the tests that kill the survivors, or prove that none can, as 'goldrun solve' does"},
	}, c.Solving.Options(), c.Output.Options())
}

// ChoiceOptions names the fields that say what is mutated, and under which tests.
func (c *Campaign) ChoiceOptions() option.List {
	return append(c.Shared.Options(), option.List{
		{Name: "function", Field: &c.Scope.Functions, Usage: "mutate the functions that match `GLOB`, or an address range such as 0x10400-0x10800 (repeatable)"},
		{Name: "source", Field: &c.Scope.Sources, Traits: option.PathGlob, Usage: "mutate the code from source files or folders that match `GLOB` (repeatable)"},
		{Name: "object", Field: &c.Scope.Objects, Traits: option.PathGlob, Usage: "mutate the programs, libraries or archive members that match `GLOB` (repeatable)"},
		{Name: "include", Field: &c.Scope.Includes, Traits: option.PathGlob, Usage: "also mutate the kernel, SDK, package or other code that matches `GLOB`, as the summary names it (repeatable)"},
		{Name: "exclude", Field: &c.Scope.Excludes, Traits: option.PathGlob, Usage: "leave out the functions, sources or objects that match `GLOB` (repeatable)"},
		{Name: "mutators", Field: &c.Mutators, Usage: "the `SETS` of mutants: default, all, branch, abi, compiled, plugin, or the classes OPTR, COND, FLAG, OPRD, DATA and ADDW, joined by commas"},
		{Name: "skip-macro", Field: &c.SkippedMacros, Usage: "leave the macros that match `GLOB` out of the default set, as assertions and logs are (repeatable)"},
		{Name: "keep-macros", Field: &c.KeepMacros, Usage: "mutate assertion and logging macros too"},
		{Name: "table", Field: &c.Table, Traits: option.Path, Usage: "take the mutants from a mutation table in `FILE`, as 'goldrun mutants' prints it"},
		{Name: "in-diff", Field: &c.Diff.Path, Traits: option.Path | option.Transient, Usage: "mutate only the lines that the unified diff in `FILE` adds or changes; - is standard input"},
		{Name: "allow-empty", Field: &c.Diff.AllowEmpty, Traits: option.Transient, Usage: "with --in-diff, exit 0 with an empty result if no mutant is on those lines"},
	}...)
}

// Options names the fields.
func (o *Output) Options() option.List {
	return option.List{
		{Name: "out", Field: &o.Folder, Traits: option.Path | option.Transient, Usage: "write the reports into `DIR`"},
		{Name: "min-score", Field: &o.MinScore, Traits: option.Transient, Usage: "exit with 1 if the score is below `PERCENT`"},
		{Name: "waivers", Field: &o.Waivers, Traits: option.Path | option.Transient, Usage: "read waivers from `FILE` (repeatable; default " + waiver.DefaultFile + ", if it exists)"},
		{Name: "baseline", Field: &o.Baseline, Traits: option.Path | option.Transient, Usage: "exit 1 only for undetected mutants that this earlier `report.json` does not have"},
		o.SourceOption(),
	}
}

// SourceOption names SourceMaps.
func (r *Review) SourceOption() option.Option {
	return option.Option{Name: "source-map", Field: &r.SourceMaps, Traits: option.PathPair, Usage: "find source that was compiled in another folder, as `OLD=NEW` (repeatable)"}
}

// Check finds the numbers that are out of range.
func (c *Campaign) Check() error {
	if !(c.TimeoutFactor >= 1) || math.IsInf(c.TimeoutFactor, 0) {
		return fmt.Errorf("--timeout-factor %v is no budget for a run as long as the golden one, so mutants would time out for nothing; give a number from 1 up", c.TimeoutFactor)
	}
	return cmp.Or(c.Solving.Check(), c.Output.Check())
}

// Check finds the numbers that are out of range.
func (o *Output) Check() error {
	if !(o.MinScore >= 0 && o.MinScore <= 100) {
		return fmt.Errorf("--min-score %v is no percentage; give 0 to 100", o.MinScore)
	}
	return nil
}

// IsPartial reports whether the campaign has only some of the project's mutants.
func (c *Campaign) IsPartial() bool { return c.Narrowed || c.Table != "" || c.Diff.Path != "" }
