package cli

import (
	"bytes"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// request is a command as it was typed, before any configuration file has had its say. Shards are asked the same.
type request struct {
	folder              string
	flags               settings
	operands, guestArgs []string
	// stdin is what has been read from the standard input.
	stdin bytes.Buffer
}

// settings are flags by name, each with its values as typed.
type settings map[string][]string

// settingsOf returns the flags that were given.
func settingsOf(flags *pflag.FlagSet) settings {
	typed := settings{}
	flags.Visit(func(flag *pflag.Flag) {
		typed[flag.Name] = []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			typed[flag.Name] = list.GetSlice()
		}
	})
	return typed
}

// noteRequest must come first in a command, so that shards can be asked the same.
func (f *longFlags) noteRequest(command *cobra.Command, args []string) (err error) {
	r := &f.request
	r.flags = settingsOf(command.Flags())
	operands, guestArgs := splitArgs(command, args)
	r.operands, r.guestArgs = slices.Clone(operands), guestArgs
	command.SetIn(io.TeeReader(command.InOrStdin(), &r.stdin))
	r.folder, err = os.Getwd()
	return err
}

// shardArguments returns the request's words, without those that each shard has for itself.
func (r *request) shardArguments() (words []string) {
	for _, name := range slices.Sorted(maps.Keys(r.flags)) {
		for _, value := range r.flags[name] {
			if name != "out" && !slices.Contains(longFlagNames, name) {
				words = append(words, "--"+name+"="+value)
			}
		}
	}
	if words = append(words, r.operands...); r.guestArgs != nil {
		words = append(append(words, "--"), r.guestArgs...)
	}
	return words
}
