package suite

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"goldrun/internal/mutation"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/source"
	"goldrun/internal/terminal"
)

// noteOmissions counts what the default set lacks.
func (s *Suite) noteOmissions(omissions []mutator.Omissions) {
	compiled, isRemoved := 0, map[source.Position]bool{}
	for _, omitted := range omissions {
		compiled += omitted.Compiled
		for _, line := range omitted.Removed {
			isRemoved[line] = true
		}
	}
	for _, omitted := range omissions {
		for _, line := range omitted.Present {
			delete(isRemoved, line)
		}
	}
	s.removed = nil
	for _, line := range slices.SortedFunc(maps.Keys(isRemoved), func(a, b source.Position) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) }) {
		s.removed = append(s.removed, mutation.Source(line))
	}
	if len(s.removed) > 0 {
		s.notes = append(s.notes, fmt.Sprintf("The optimiser has left no code of its own, and so no mutant, for %s: %s.",
			terminal.Count(len(s.removed), "line"), listLines(s.removed)))
	}
	if compiled > 0 {
		s.notes = append(s.notes, fmt.Sprintf("The default set leaves out %s of the compiled code that no edit to the source would make; --mutators compiled brings them back.",
			terminal.Count(compiled, "change")))
	}
}

func listLines(lines []mutation.Source) string {
	const most = 4
	var places []string
	for _, line := range lines[:min(len(lines), most)] {
		places = append(places, fmt.Sprint(path.Base(line.File), ":", line.Line))
	}
	if len(lines) > most {
		places = append(places, "and the others that report.html marks")
	}
	return strings.Join(places, ", ")
}
