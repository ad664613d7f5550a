package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/report/export"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/program"
	"goldrun/internal/shell"
	"goldrun/internal/terminal"
)

type cfgFlags struct {
	from, format, output string
	functions            []string
}

func newCFGCommand() *cobra.Command {
	var flags cfgFlags
	command := &cobra.Command{
		Use:   "cfg [flags] [DIR | PROGRAM] [FUNCTION...]",
		Short: "Print control-flow graphs, as DOT or JSON",
		Long: `Print the control-flow graphs of a campaign (default ` + report.DefaultFolder + `), with their coverage and verdicts,
or those of a program, with no run. report.html draws the same graphs, and needs no Graphviz.`,
		Example: `  goldrun cfg --function check_bounds | dot -Tsvg > check_bounds.svg
  goldrun cfg build/goldrun.out 'fuel_*' --format json
  goldrun cfg firmware.elf uart_put`,
		RunE: flags.run,
	}
	registerFrom(command, &flags.from)
	command.Flags().StringArrayVar(&flags.functions, "function", nil, "print only the functions that match `GLOB` (repeatable)")
	command.Flags().StringVar(&flags.format, "format", "dot", "print `dot|json`")
	command.Flags().StringVarP(&flags.output, "output", "o", "", "write to `FILE`, not to standard output")
	completeWords(command, "format", "dot", "json")
	return command
}

func (f *cfgFlags) run(command *cobra.Command, args []string) error {
	write := map[string]func(io.Writer, []export.Graph) error{"dot": export.WriteGraphsDOT, "json": export.WriteGraphsJSON}[strings.ToLower(f.format)]
	if write == nil {
		return fmt.Errorf("--format %q is unknown; use dot or json", f.format)
	}
	campaign, binary := f.from, ""
	if len(args) > 0 {
		switch info, err := os.Stat(args[0]); {
		case err == nil && (info.IsDir() || filepath.Ext(args[0]) == ".json"):
			campaign, args = args[0], args[1:]
		case err == nil || filepath.Dir(args[0]) != ".":
			binary, args = args[0], args[1:]
		}
	}
	globs := slices.Concat(args, f.functions)
	var graphs []export.Graph
	var err error
	if binary != "" && !command.Flags().Changed("from") {
		graphs, err = graphsOfProgram(binary, globs)
	} else {
		graphs, err = graphsOfCampaign(campaign, globs)
	}
	if err != nil {
		return err
	}
	return writeResult(command, f.output, func(w io.Writer) error { return write(w, graphs) })
}

func graphsOfProgram(path string, globs []string) ([]export.Graph, error) {
	object, err := program.Open(path)
	if err != nil {
		return nil, err
	}
	selection, err := scope.Choose([]*program.Object{object}, nil, scope.Options{Functions: globs})
	if err != nil {
		return nil, err
	}
	var input report.Input
	for _, target := range selection.Targets {
		input.Functions = append(input.Functions, report.CodeOf(target.Graph()))
	}
	r, err := report.Build(input)
	if err != nil {
		return nil, err
	}
	return export.Graphs(r), nil
}

func graphsOfCampaign(path string, globs []string) ([]export.Graph, error) {
	r, err := report.Read(path)
	if err != nil {
		return nil, err
	}
	graphs := export.Graphs(r)
	wanted := map[string]bool{}
	for _, glob := range globs {
		matches, found := scope.NameMatcher(glob), false
		for _, graph := range graphs {
			if matches(graph.Name) {
				wanted[graph.Name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("%q is no file, and no function of the campaign in %s; 'goldrun report %s' lists them",
				glob, terminal.Printable(path), terminal.Printable(shell.ForHost(report.ShellWord(path))))
		}
	}
	return slices.DeleteFunc(graphs, func(graph export.Graph) bool { return len(globs) > 0 && !wanted[graph.Name] }), nil
}
