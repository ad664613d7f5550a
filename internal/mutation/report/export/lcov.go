package export

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"goldrun/internal/mutation/report"
	"goldrun/internal/terminal"
)

// lcovFile is the record of one source file. A count of hits is a number of tests.
type lcovFile struct {
	hits      map[int]int
	functions map[string]*lcovFunction
	mutants   []*report.Mutant
}

type lcovFunction struct {
	line, hits int
	// lastLine is that of its last mutant. inlined says that it has no code of its own.
	lastLine int
	inlined  bool
}

// inLCOV reports whether a file can be in an LCOV record. genhtml stops at one that it cannot read.
func inLCOV(file report.File) bool {
	return file.Text != "" && terminal.Printable(file.Path) == file.Path
}

func lcovCaveat(r *report.Report) string {
	if len(r.Files) == 0 {
		return "the tracefile is empty, as LCOV needs source lines; build the program with -g"
	}
	missing := slices.DeleteFunc(slices.Clone(r.Files), inLCOV)
	if len(missing) == 0 {
		return ""
	}
	return fmt.Sprintf("the tracefile lacks %s that could not be read, such as %s; say where the source is with --source-map OLD=NEW",
		terminal.Count(len(missing), "file"), missing[0].Path)
}

// writeLCOV writes a tracefile. Each scored mutant is a branch, which is taken if it was detected.
// genhtml wants a branch taken on each line that ran, so one whose mutants all survived gets one more.
func writeLCOV(w *bufio.Writer, r *report.Report, _ report.View) error {
	files := map[string]*lcovFile{}
	for _, file := range r.Files {
		if inLCOV(file) {
			files[file.Path] = &lcovFile{hits: map[int]int{}, functions: map[string]*lcovFunction{}}
		}
	}
	for i := range r.Functions {
		function := &r.Functions[i]
		for _, instruction := range function.Instructions {
			if instruction.Line == 0 {
				continue
			}
			if file := files[r.Files[instruction.File].Path]; file != nil {
				file.hit(instruction.Line, len(instruction.ReachedBy))
			}
		}
		if file := files[function.Source.File]; file != nil && function.Source.Line > 0 && len(function.Instructions) > 0 {
			file.addFunction(function)
		}
	}
	for i := range r.Mutants {
		mutant := &r.Mutants[i]
		if file := files[mutant.Source.File]; file != nil && mutant.Source.Line > 0 && (mutant.Undetected() || mutant.Status.Detected()) {
			file.addMutant(mutant)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if file := files[name]; len(file.hits) > 0 {
			fmt.Fprintf(w, "TN:\nSF:%s\n", name)
			file.reconcileFunctions()
			file.writeFunctions(w)
			file.writeMutants(w)
			file.writeLines(w)
			w.WriteString("end_of_record\n")
		}
	}
	return nil
}

func (f *lcovFile) hit(line, tests int) { f.hits[line] = max(f.hits[line], tests) }

// lcovName has no comma, which would end it.
func lcovName(function string) string {
	return strings.ReplaceAll(terminal.Printable(function), ",", ";")
}

func (f *lcovFile) addFunction(function *report.Function) {
	name := lcovName(function.Name)
	if f.functions[name] != nil { // overloads must not share one
		name += "@" + function.Address.String()
	}
	entry := &lcovFunction{line: function.Source.Line, hits: len(function.Instructions[0].ReachedBy)}
	f.functions[name] = entry
	f.hit(entry.line, entry.hits)
}

func (f *lcovFile) addMutant(mutant *report.Mutant) {
	line, tests := mutant.Source.Line, len(mutant.ReachedBy)
	if mutant.Status.Detected() {
		tests = max(tests, 1)
	}
	f.mutants = append(f.mutants, mutant)
	f.hit(line, tests)
	name := lcovName(cmp.Or(mutant.Inlined, mutant.Function))
	if f.functions[name] == nil && mutant.Inlined != "" {
		f.functions[name] = &lcovFunction{line: line, inlined: true}
	}
	if function := f.functions[name]; function != nil {
		if function.lastLine = max(function.lastLine, line); function.inlined {
			function.line = min(function.line, line)
		}
	}
}

// reconcileFunctions makes a function hit if one of its lines is, as they are in a copy that was inlined.
// genhtml insists on that, and takes a function to have all lines up to the next one's first.
func (f *lcovFile) reconcileFunctions() {
	functions := slices.SortedFunc(maps.Values(f.functions), func(a, b *lcovFunction) int { return cmp.Or(a.line-b.line, a.lastLine-b.lastLine) })
	for _, line := range slices.Sorted(maps.Keys(f.hits)) {
		after := sort.Search(len(functions), func(i int) bool { return functions[i].line > line })
		if after == 0 || f.hits[line] == 0 {
			continue
		}
		owner := functions[after-1]
		if isBeyond := owner.hits == 0 && line > owner.lastLine; isBeyond && after < len(functions) && functions[after].inlined {
			owner = functions[after]
			owner.line = line
		}
		if owner.hits == 0 {
			owner.hits = f.hits[line]
		}
	}
}

func (f *lcovFile) writeFunctions(w *bufio.Writer) {
	names, hit := slices.Sorted(maps.Keys(f.functions)), 0
	for _, name := range names {
		fmt.Fprintf(w, "FN:%d,%s\n", f.functions[name].line, name)
	}
	for _, name := range names {
		fmt.Fprintf(w, "FNDA:%d,%s\n", f.functions[name].hits, name)
		hit += min(f.functions[name].hits, 1)
	}
	fmt.Fprintf(w, "FNF:%d\nFNH:%d\n", len(names), hit)
}

func (f *lcovFile) writeMutants(w *bufio.Writer) {
	branches := map[int][]string{}
	for _, mutant := range f.mutants {
		line, taken := mutant.Source.Line, "0"
		if mutant.Status.Detected() {
			taken = "1"
		} else if f.hits[line] == 0 {
			taken = "-"
		}
		branches[line] = append(branches[line], taken)
	}
	found, hit := 0, 0
	for _, line := range slices.Sorted(maps.Keys(branches)) {
		onLine := branches[line]
		if f.hits[line] > 0 && !slices.Contains(onLine, "1") {
			onLine = append(onLine, "1")
		}
		for number, taken := range onLine {
			fmt.Fprintf(w, "BRDA:%d,0,%d,%s\n", line, number, taken)
			if found++; taken == "1" {
				hit++
			}
		}
	}
	fmt.Fprintf(w, "BRF:%d\nBRH:%d\n", found, hit)
}

func (f *lcovFile) writeLines(w *bufio.Writer) {
	hit := 0
	for _, line := range slices.Sorted(maps.Keys(f.hits)) {
		fmt.Fprintf(w, "DA:%d,%d\n", line, f.hits[line])
		hit += min(f.hits[line], 1)
	}
	fmt.Fprintf(w, "LF:%d\nLH:%d\n", len(f.hits), hit)
}
