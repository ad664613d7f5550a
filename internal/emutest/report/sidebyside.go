package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/terminal"
)

// SideBySide prints the paper's Tables II and I for each architecture that several emulators were
// tested for. Table I lists at most limit instructions, or all for zero.
func SideBySide(w io.Writer, runs []Run, limit int) {
	byArch := map[string][]*Run{}
	for i := range runs {
		byArch[runs[i].Arch] = append(byArch[runs[i].Arch], &runs[i])
	}
	styles := terminal.NewStyles(w)
	for _, arch := range slices.Sorted(maps.Keys(byArch)) {
		group := byArch[arch]
		if len(group) < 2 {
			continue
		}
		fmt.Fprintf(w, "%s\n%s\n", styles.Bold("Defects side by side, "+arch+": opcodes (cases)"), terminal.Table(classRows(group), 1))
		rows := instructionRows(group)
		if len(rows) == 0 {
			continue
		}
		shown := rows[:min(len(rows), cmp.Or(limit, len(rows)))]
		fmt.Fprintf(w, "%s\n%s", styles.Bold("Which instruction deviates where, "+arch),
			terminal.Table(slices.Concat([][]string{heading(group)}, shown), len(group)+1))
		if len(shown) < len(rows) {
			fmt.Fprintf(w, "... and %d more; --top 0 lists them all\n", len(rows)-len(shown))
		}
		fmt.Fprint(w, "Each cell is the gravest class of defect; ok is none, and - is not tested.\n\n")
	}
}

func heading(runs []*Run) []string {
	names := []string{""}
	for _, run := range runs {
		names = append(names, terminal.Printable(run.Emulator.Name))
	}
	return names
}

func classRows(runs []*Run) [][]string {
	rows := [][]string{heading(runs)}
	add := func(name string, cell func(*Run) string) {
		row := []string{name}
		for _, run := range runs {
			row = append(row, cell(run))
		}
		rows = append(rows, row)
	}
	counts := func(row TableRow) string {
		return fmt.Sprintf("%s (%s)", terminal.Number(row.Opcodes), terminal.Number(int(row.Cases)))
	}
	for _, class := range emutest.Classes() {
		add(ClassName(class), func(run *Run) string { return counts(run.Row(class, emutest.Defect)) })
	}
	add("total", func(run *Run) string { return counts(run.Total(emutest.Defect)) })
	add("cases compared", func(run *Run) string { return terminal.Number(int(run.Compared)) })
	return rows
}

// instructionRows has a row for each mnemonic with a defect. Defects of their own come before
// those that a whole family shares, which say little about any one instruction.
func instructionRows(runs []*Run) (rows [][]string) {
	type entry struct {
		cells  []string
		weight float64
	}
	entries := map[string]*entry{}
	for column, run := range runs {
		for _, f := range run.Findings { // the gravest first
			for _, mnemonic := range f.Mnemonics {
				if f.Kind != emutest.Defect {
					break
				}
				if entries[mnemonic] == nil {
					entries[mnemonic] = &entry{cells: make([]string, len(runs))}
				}
				if e := entries[mnemonic]; e.cells[column] == "" {
					e.cells[column], e.weight = string(f.Class), e.weight+1/float64(len(f.Mnemonics))
				}
			}
		}
	}
	for column, run := range runs {
		for _, tested := range run.Tested {
			if e := entries[tested.Mnemonic]; e != nil && e.cells[column] == "" {
				e.cells[column] = "ok"
			}
		}
	}
	for _, mnemonic := range slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		return cmp.Or(cmp.Compare(entries[b].weight, entries[a].weight), strings.Compare(a, b))
	}) {
		row := []string{terminal.Printable(mnemonic)}
		for _, cell := range entries[mnemonic].cells {
			row = append(row, cmp.Or(cell, "-"))
		}
		rows = append(rows, row)
	}
	return rows
}
