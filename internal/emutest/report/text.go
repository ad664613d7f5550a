package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/terminal"
)

// ClassName returns a class as Table II words it.
func ClassName(class emutest.Class) string {
	switch class {
	case emutest.Flags:
		return "CPU flags"
	case emutest.General:
		return "CPU general"
	case emutest.FPU:
		return "FPU"
	}
	return strings.ReplaceAll(string(class), "_", " ")
}

// Label names a side for people.
func (s Side) Label() string {
	if s.Version == "" && s.CPU != "" && !s.Emulated {
		return fmt.Sprintf("%s (%s)", s.Name, s.CPU)
	}
	return strings.TrimSpace(s.Name + " " + s.Version)
}

const virtualReference = "The reference is a virtual machine, so what its hypervisor can intercept counts as undefined."

// Summary prints a run: Table II, and at most limit findings of the given kinds that are not in
// the baseline. A limit of zero prints them all.
func Summary(w io.Writer, run *Run, kinds []emutest.Kind, limit int) {
	styles := terminal.NewStyles(w)
	fmt.Fprintf(w, "%s against %s, %s\n", styles.Bold(terminal.Printable(run.Emulator.Label())), terminal.Printable(run.Reference.Label()), run.Arch)
	fmt.Fprintf(w, "%s in %.1f s, %s compared, seed %d\n", terminal.Count(int(run.Cases), "case"), run.Seconds, terminal.Number(int(run.Compared)), run.Seed)
	if run.Reference.Emulated {
		fmt.Fprintln(w, styles.Warn("Two emulators were compared: a deviation can be the fault of either."))
	}
	if run.Reference.Virtual {
		fmt.Fprintln(w, styles.Faint(virtualReference))
	}
	if run.Interrupted {
		fmt.Fprintln(w, styles.Warn("Interrupted: these are the findings so far."))
	}
	if len(run.Findings) == 0 {
		fmt.Fprintf(w, "\n%s\n", run.noFindings(styles))
	} else {
		fmt.Fprintf(w, "\n%s\n", tableTwo(run))
	}
	for _, status := range []Status{Regressed, NewlySeen, ""} {
		printFindings(w, run, status, kinds, limit)
	}
	if run.Baseline != nil {
		run.Baseline.printFixed(w, kinds, limit)
	}
	if len(run.Findings) > 0 {
		fmt.Fprintln(w, styles.Bold(totals(run)))
	}
	if run.Baseline != nil {
		run.Baseline.printTotals(w, kinds)
	}
	if haste := run.haste(); haste != "" {
		fmt.Fprintln(w, styles.Warn(haste))
	}
}

// noFindings words a run without any, which is good news only if it ran something.
func (run *Run) noFindings(styles terminal.Styles) string {
	switch {
	case run.Compared > 0 && run.Rejected == run.Compared:
		return styles.Warn("Neither side executes the instruction: both reject it as invalid in every case.")
	case run.Compared > 0 && run.Rejected+run.Faulted == run.Compared:
		return styles.Warn("Neither side executes the instruction to its end: both raise the same fault in every case.")
	}
	return styles.Good("No findings.")
}

// printFindings lists those with one status, under its name. Without a baseline, findings have none.
func printFindings(w io.Writer, run *Run, status Status, kinds []emutest.Kind, limit int) {
	styles := terminal.NewStyles(w)
	listed := slices.DeleteFunc(slices.Clone(run.Findings), func(f Finding) bool { return f.Known || f.Status != status || !slices.Contains(kinds, f.Kind) })
	if words := status.Words(); len(listed) > 0 && words != "" {
		fmt.Fprintln(w, styles.Warn(strings.ToUpper(words[:1])+words[1:]))
	}
	printSome(w, listed, limit, func(f *Finding) {
		fmt.Fprintf(w, "%s  %-15s  %s\n", styles.Accent(f.ID), f.Class, terminal.Printable(f.Title))
		fmt.Fprintf(w, "%29s%s\n", "", styles.Faint(terminal.Printable(example(f))))
	})
}

// printSome prints a paragraph of at most limit items, or of all for zero.
func printSome[T any](w io.Writer, items []T, limit int, printOne func(*T)) {
	for i := range items {
		if i == limit && limit > 0 {
			fmt.Fprintf(w, "... and %d more; --top 0 lists them all\n", len(items)-limit)
			break
		}
		printOne(&items[i])
	}
	if len(items) > 0 {
		fmt.Fprintln(w)
	}
}

func tableTwo(run *Run) string {
	rows := [][]string{{"", "defects: opcodes", "cases", "features: opcodes", "cases", "undefined: opcodes", "cases"}}
	cells := func(row TableRow) []string {
		return []string{terminal.Number(row.Opcodes), terminal.Number(int(row.Cases))}
	}
	for _, class := range emutest.Classes() {
		line := []string{ClassName(class)}
		for _, kind := range emutest.Kinds() {
			line = append(line, cells(run.Row(class, kind))...)
		}
		rows = append(rows, line)
	}
	total := []string{"total"}
	for _, kind := range emutest.Kinds() {
		total = append(total, cells(run.Total(kind))...)
	}
	return terminal.Table(append(rows, total), 1)
}

// Total sums up the table for one kind. An opcode that is in several classes counts once.
func (run *Run) Total(kind emutest.Kind) TableRow {
	total, opcodes := TableRow{Kind: kind}, map[Opcode]bool{}
	for _, class := range emutest.Classes() {
		total.Cases += run.Row(class, kind).Cases
	}
	for i := range run.Findings {
		for _, opcode := range run.Findings[i].Opcodes {
			if run.Findings[i].Kind == kind {
				opcodes[opcode] = true
			}
		}
	}
	total.Opcodes = len(opcodes)
	return total
}

// Row returns one entry of the run's table.
func (run *Run) Row(class emutest.Class, kind emutest.Kind) TableRow {
	for _, row := range run.Table {
		if row.Class == class && row.Kind == kind {
			return row
		}
	}
	return TableRow{Class: class, Kind: kind}
}

func totals(run *Run) string {
	counts, known := map[emutest.Kind]int{}, 0
	for _, f := range run.Findings {
		if counts[f.Kind]++; f.Known {
			known++
		}
	}
	text := fmt.Sprintf("%s, %s, %d in undefined behaviour", terminal.Count(counts[emutest.Defect], "defect"),
		terminal.Count(counts[emutest.Feature], "feature difference"), counts[emutest.Undefined])
	if known > 0 {
		text += fmt.Sprintf("; %d of them in the baseline", known)
	}
	return text + "."
}

// example sums a finding's case up in one line.
func example(f *Finding) string {
	text := fmt.Sprintf("%s: %s, not %s", f.Instruction, f.Emulated.Ending, f.Reference.Ending)
	if f.Reference.Ending == emutest.Signal(0).String() {
		text = fmt.Sprintf("%s: %s where the reference runs it", f.Instruction, f.Emulated.Ending)
	}
	for i, field := range f.Emulated.State {
		if len(f.Deviating) > 0 && field.Name == f.Deviating[0] && i < len(f.Reference.State) {
			got, want := shorten(field, f.Reference.State[i])
			text = fmt.Sprintf("%s: %s is %s, not %s", f.Instruction, field.Name, got, want)
		}
	}
	if len(f.Mnemonics) > 1 {
		text += fmt.Sprintf(" (%s)", terminal.Count(len(f.Mnemonics), "mnemonic"))
	}
	if f.Changed {
		text += " (it deviated before, in another way)"
	}
	if f.Unconfirmed {
		text += " (unconfirmed)"
	}
	return text
}

// shorten drops the zeros that carry nothing: a register's first, and memory's last.
func shorten(a, b emutest.Field) (string, string) {
	x, y := a.Value, b.Value
	for strings.HasPrefix(a.Name, "[") && len(x) > 2 && strings.HasSuffix(x, "00") && strings.HasSuffix(y, "00") {
		x, y = x[:len(x)-2], y[:len(y)-2]
	}
	for !strings.HasPrefix(a.Name, "[") && len(x) > 1 && strings.HasPrefix(x, "0") && strings.HasPrefix(y, "0") {
		x, y = x[1:], y[1:]
	}
	return x, y
}

// BugReport returns Markdown for a bug tracker. It reads as plain text too.
func BugReport(run *Run, f *Finding) string {
	var text strings.Builder
	line := func(format string, values ...any) {
		fmt.Fprintln(&text, terminal.Printable(fmt.Sprintf(format, values...)))
	}
	// Whatever an emulator or a user has worded goes in an indented block, where it stays text.
	title, _, _ := strings.Cut(f.Title, ": ")
	line("# %s: %s", run.Arch, title)
	line("")
	line("    emulator:     %s", run.Emulator.Label())
	line("    reference:    %s", run.Reference.Label())
	if run.Reference.Virtual {
		line("                  in a virtual machine")
	}
	line("    instruction:  %s", f.Instruction)
	line("    bytes:        %s", f.Bytes)
	line("    finding:      %s, %s, %s, %s", f.ID, f.Kind, f.Class, terminal.Count(int(f.Cases), "case"))
	if f.Status == Regressed {
		line("    regression:   %s did better in the baseline", terminal.Count(int(f.RegressedCases), "case"))
	}
	if f.Emulated.Message != "" {
		line("    last words:   %s", f.Emulated.Message)
	}
	line("")
	line("%s", map[emutest.Kind]string{
		emutest.Defect:    "The emulator's result differs from the reference's in the rows marked `*`.",
		emutest.Feature:   "The two sides advertise different features, so the rows marked `*` may differ.",
		emutest.Undefined: "The manuals allow both results in the rows marked `*`.",
	}[f.Kind])
	line("Values are hexadecimal, and memory is in address order. Other registers start as in a new process.")
	line("")
	for row := range strings.Lines(stateTable(f)) {
		line("    %s", strings.TrimRight(row, " \n"))
	}
	line("")
	line("The attached program is static and needs no library. Its source says how to build it.")
	if f.Unconfirmed {
		line("Time ran out before goldrun had run it, so try it before you report this.")
	}
	if f.Executable != "" {
		line("The disk image boots a small kernel that runs it in ring 3, and prints its exit status.")
	}
	if emutest.IsRemote(run.Reference.Command) || emutest.IsRemote(run.Emulator.Command) {
		line("Copy it to the other machine first.")
	}
	line("")
	outcome := map[emutest.Class]string{emutest.Crash: "crashes", emutest.Hang: "hangs"}[f.Class]
	if outcome == "" {
		outcome = "exits 1"
	}
	line("    %s    # exits 0", run.Invocation(run.Reference, f))
	line("    %s    # %s", run.Invocation(run.Emulator, f), outcome)
	if len(f.Mnemonics) > 1 {
		line("")
		line("The same cause seems to affect %s.", list(f.Mnemonics, 60))
	}
	if len(f.Symptoms) > 0 {
		line("")
		line("It seems to explain these too:")
		line("")
	}
	for _, symptom := range f.Symptoms {
		line("    %s", symptom)
	}
	return text.String()
}

func stateTable(f *Finding) string {
	mark := func(deviates bool) string {
		if deviates {
			return "*"
		}
		return ""
	}
	value := func(state []emutest.Field, i int) string {
		if i < len(state) {
			return terminal.Printable(state[i].Value)
		}
		return ""
	}
	rows := [][]string{{"", "", "before", "reference", "emulator"},
		{mark(len(f.Deviating) == 0), "ending", "", f.Reference.Ending, f.Emulated.Ending}}
	for i, field := range f.Before {
		rows = append(rows, []string{mark(slices.Contains(f.Deviating, field.Name)), field.Name,
			field.Value, value(f.Reference.State, i), value(f.Emulated.State, i)})
	}
	return terminal.Table(rows, 2)
}

func list(names []string, limit int) string {
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}
