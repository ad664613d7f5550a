package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The examples of a command call it, and use only flags that it has.
func TestEveryCommandHasExamples(t *testing.T) {
	flagPattern := regexp.MustCompile(` --([a-z][a-z-]*)`)
	quoted := regexp.MustCompile(`'[^']*'`)
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		calls := regexp.MustCompile(regexp.QuoteMeta(command.CommandPath())+`\b[^|&\n]*`).FindAllString(quoted.ReplaceAllString(command.Example, "X"), -1)
		if len(calls) == 0 {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for _, call := range calls {
			own, _, _ := strings.Cut(call, " -- ")
			called, _, _ := command.Root().Find(strings.Fields(own)[1:])
			for _, match := range flagPattern.FindAllStringSubmatch(own, -1) {
				if called.Flag(match[1]) == nil && match[1] != "help" {
					t.Errorf("%s: no flag --%s in %q", command.CommandPath(), match[1], call)
				}
			}
		}
		for _, child := range command.Commands() {
			if !child.Hidden {
				check(child)
			}
		}
	}
	check(NewRoot())
}

func TestLongListsOfFlagsAreGrouped(t *testing.T) {
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		usage := command.UsageString()
		if strings.Contains(usage, "[=true|false]") || strings.Contains(usage, otherFlags) {
			t.Errorf("%s has a switch with a value, or a flag in no group:\n%s", command.CommandPath(), usage)
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if count := len(regexp.MustCompile(`(?m)^ +(-., )?--`+flag.Name+` `).FindAllString(usage, -1)); count != 1 && !flag.Hidden {
				t.Errorf("%s lists --%s %d times", command.CommandPath(), flag.Name, count)
			}
		})
		for _, child := range command.Commands() {
			check(child)
		}
	}
	check(NewRoot())
}
