package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroups sorts flags by task, the most used first. A command lists those that it has.
var flagGroups = []struct{ title, names string }{
	{"What to mutate", "source function object exclude include in-diff allow-empty mutators table skip-macro keep-macros plugin debug-file source-map"},
	{"What to test", "arch only skip bytes cases duration seed strategy"},
	{"The emulator and its reference", "command driver system-command reference reference-command"},
	{"How the tests run", "mutant test stdin env file sysroot cpu stop-at case-marker save-files gdb"},
	{"What passes, and what kills a mutant", "expect-exit pass-pattern fail-pattern kill-on check timeout-factor"},
	{"Results", "out from format output solve emit effort solver all-kills min-score fail-on baseline waivers top triage-time"},
	{"Firmware", "device save-device svd image memory mmio uart observe priority-bits mpu-regions"},
	{"One function, without tests", "call vectors tolerance delta set set-up watch"},
	{"Long runs", "jobs resume shard cluster shards sbatch"},
	{"Limits", "max-instructions max-memory max-file-bytes max-open-files max-tasks"},
	{"General", "config engine no-prune help"},
}

const (
	// fewFlags need no groups.
	fewFlags   = 15
	otherFlags = "Other flags:"
)

func groupFlagsInHelp(root *cobra.Command) {
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "Flags:\n{{.LocalFlags.FlagUsages", "{{groupedFlags .LocalFlags", 1))
}

func groupedFlags(flags *pflag.FlagSet) string {
	// pflag would offer a value for each switch.
	usages := func(set *pflag.FlagSet) string {
		const value = "[=true|false]"
		return strings.ReplaceAll(set.FlagUsages(), value, strings.Repeat(" ", len(value)))
	}
	rest := map[string]*pflag.Flag{}
	if flags.VisitAll(func(flag *pflag.Flag) { rest[flag.Name] = flag }); len(rest) <= fewFlags {
		return "Flags:\n" + usages(flags)
	}
	var sections []string
	addSection := func(title string, names []string) {
		set := &pflag.FlagSet{}
		for _, name := range names {
			if flag := rest[name]; flag != nil {
				set.AddFlag(flag)
				delete(rest, name)
			}
		}
		if set.HasAvailableFlags() {
			sections = append(sections, title+"\n"+usages(set))
		}
	}
	for _, group := range flagGroups {
		addSection(group.title+":", strings.Fields(group.names))
	}
	addSection(otherFlags, slices.Sorted(maps.Keys(rest)))
	return strings.Join(sections, "\n")
}
