package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"

	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/gdb"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/runner"
	"goldrun/internal/number"
	"goldrun/internal/shell"
	"goldrun/internal/terminal"
)

// runOrDebug is runToEnd, under a debugger if one is wanted and until it detaches.
func (f *runFlags) runOrDebug(ctx context.Context, stderr io.Writer, guest machine.Machine, test *runner.Test, edits []mutation.Edit, output *guestOutput) (machine.Stop, error) {
	if f.gdbPort == "" {
		return runToEnd(ctx, guest, test.MaxInstructions, output)
	}
	port, err := number.Unsigned(strings.TrimPrefix(f.gdbPort, ":"), 16)
	if err != nil {
		return machine.Stop{}, fmt.Errorf("--gdb %q is no port; give a number up to 65535, as the address is always 127.0.0.1", f.gdbPort)
	}
	listener, err := gdb.Listen(uint16(port))
	if err != nil {
		return machine.Stop{}, fmt.Errorf("--gdb: %w", err)
	}
	fmt.Fprintf(stderr, "goldrun: waiting for GDB on %s\n  %s\n", listener.Addr(), terminal.Printable(gdbCommand(listener.Addr(), guest, test, edits)))

	options := gdb.Options{Linux: !test.Program.BareMetal, Limit: test.MaxInstructions, Flush: output.flush}
	for _, edit := range edits {
		if edit.Class != isa.Data {
			options.Shown = append(options.Shown, machine.Patch{Object: edit.Object.Origin(), Address: edit.Address, Data: edit.After})
		}
	}
	guest.SetSink(output.take)
	stop, err := gdb.Serve(ctx, listener, guest, options)
	output.flush()
	switch {
	case errors.Is(err, gdb.ErrKilled):
		const bySIGKILL = 128 + 9
		return stop, exitWith(bySIGKILL, err)
	case err != nil || stop.Final() || stop.Kind == machine.Interrupted:
		return stop, err
	}
	return runToEnd(ctx, guest, test.MaxInstructions, output)
}

// gdbCommand returns the command that runs up to the mutant.
func gdbCommand(address net.Addr, guest machine.Machine, test *runner.Test, edits []mutation.Edit) string {
	var steps []string
	for _, mapping := range guest.Mappings() {
		if loader := mapping.Object; loader != test.Program.Origin() {
			steps = append(steps, "set sysroot "+cmp.Or(test.Setup.Machine.Sysroot, "/"), "set solib-search-path "+filepath.ToSlash(filepath.Dir(loader.Path)))
		}
	}
	steps = append(steps, "target remote "+address.String())
	if len(edits) > 0 && edits[0].Class != isa.Data {
		edit := &edits[0]
		place := fmt.Sprintf("%#x", edit.Address)
		if function := edit.Object.FunctionAt(edit.Address); function != nil && function.Symbol != "" && len(edit.Object.SymbolsNamed(function.Symbol)) == 1 {
			place = fmt.Sprintf("%s+%d", function.Symbol, edit.Address-function.Start)
			if strings.Contains(function.Symbol, ".") {
				place = fmt.Sprintf("'%s'+%d", function.Symbol, edit.Address-function.Start)
			}
		}
		if edit.Object.Origin() != test.Program.Origin() { // a library has no address until it is loaded
			steps = append(steps, "tbreak main", "continue")
		}
		steps = append(steps, "break *"+place, "continue")
	}
	command := "gdb-multiarch " + report.ShellWord(test.Program.Path)
	for _, step := range steps {
		command += " -ex " + report.ShellWord(step)
	}
	return shell.ForHost(command)
}
