package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"goldrun/internal/mutation/runner"
	"goldrun/internal/terminal"
)

func newPatchCommand() *cobra.Command {
	var from, object, output string
	command := &cobra.Command{
		Use:   "patch ID --output FILE",
		Short: "Write a copy of the program with one mutant in it",
		Long: `Write a copy of the program or library with a mutant's bytes in it, to run under QEMU or on a board.
A mutant that adds an instruction, or has no encoding of the original's size, cannot be a patch.`,
		Example:           "  goldrun patch c5r122fkczv --output mutant.elf && qemu-arm mutant.elf",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeMutants,
		RunE: func(command *cobra.Command, args []string) error {
			if output == "" {
				return errors.New("name the file to write, with --output FILE")
			}
			past, err := runner.ReadPast(from, args[0])
			if err != nil {
				return err
			}
			if holders := past.Holders(); object == "" && len(holders) > 1 {
				fmt.Fprintln(command.ErrOrStderr(), terminal.Printable(fmt.Sprintf("This patches %s. The fault is also in %s; --object NAME patches one of those.",
					holders[0], strings.Join(holders[1:], ", "))))
			}
			return past.WritePatched(object, output)
		},
	}
	registerFrom(command, &from)
	command.Flags().StringVar(&object, "object", "", "patch the program or library `NAME`, where several have a copy of the fault")
	command.Flags().StringVarP(&output, "output", "o", "", "write the patched program to `FILE`, in the format that it has")
	return command
}
