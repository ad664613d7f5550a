package scope

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/hostpath"
	"goldrun/internal/ir"
	"goldrun/internal/number"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// A glob has *, ? and [...], as in a shell, except that * matches a slash too. It also matches its own
// text, so that "operator[]" needs no escapes.
type glob struct {
	text    string
	pattern *regexp.Regexp
}

func newGlob(text string) glob {
	if !strings.ContainsAny(text, "*?[") {
		return glob{text: text}
	}
	var pattern strings.Builder
	for rest := text; rest != ""; {
		size := 1
		class := strings.IndexByte(rest, ']')
		switch {
		case strings.HasPrefix(rest, "**/"):
			size = 3
			pattern.WriteString("(.*/)?")
		case rest[0] == '*':
			pattern.WriteString(".*")
		case rest[0] == '?':
			pattern.WriteString(".")
		case rest[0] == '[' && class > 1:
			size = class + 1
			pattern.WriteString(strings.Replace(rest[:size], "[!", "[^", 1))
		default:
			pattern.WriteString(regexp.QuoteMeta(rest[:1]))
		}
		rest = rest[size:]
	}
	compiled, _ := regexp.Compile("^(?s:" + pattern.String() + ")$") // a bad class can still match as text
	return glob{text, compiled}
}

func (g glob) matches(name string) bool {
	return name != "" && (name == g.text || g.pattern != nil && g.pattern.MatchString(name))
}

// A pathGlob matches a file by any run of whole elements: "ring.c", "src/*.c" and "src" all match
// /project/src/ring.c.
type pathGlob struct {
	globs []glob
	// home, if set, is a folder whose own path is not searched: a match must end below it.
	home  string
	known map[string]bool
	// folded is the same in lower case, for a file that was compiled on Windows.
	folded *pathGlob
}

func newPathGlob(text, home string) *pathGlob {
	text = hostpath.Slashed(text)
	absolute, _ := filepath.Abs(text)
	text, absolute = path.Clean(text), path.Clean(filepath.ToSlash(absolute))
	spelled := func(spell func(string) string) *pathGlob {
		return &pathGlob{globs: []glob{newGlob(spell(text)), newGlob(spell(absolute))}, home: spell(home), known: map[string]bool{}}
	}
	g := spelled(strings.Clone)
	g.folded = spelled(strings.ToLower)
	return g
}

func (g *pathGlob) matches(file string) bool {
	if g.folded != nil && hostpath.HasDrive(file) {
		return g.folded.matches(strings.ToLower(file))
	}
	found, done := g.known[file]
	if done {
		return found
	}
	elements, above := strings.Split(file, "/"), 0
	if strings.HasPrefix(file, g.home+"/") {
		above = strings.Count(g.home, "/") + 1
	}
	for first := range elements {
		for end := max(first, above) + 1; end <= len(elements) && !found; end++ {
			part := strings.Join(elements[first:end], "/")
			// With a wildcard, "test*" would otherwise match any folder that the project happens to be in.
			wholeFolder := end < len(elements)
			found = slices.ContainsFunc(g.globs, func(g glob) bool {
				if wholeFolder || !strings.Contains(g.text, "/") && first < len(elements)-1 {
					return part == g.text
				}
				return g.matches(part)
			})
		}
	}
	g.known[file] = found
	return found
}

// matchesFromTop is matches for a glob that starts in the home or the working folder.
func (g *pathGlob) matchesFromTop(file string) bool {
	if g.folded != nil && hostpath.HasDrive(file) {
		return g.folded.matchesFromTop(strings.ToLower(file))
	}
	for name := file; name != path.Dir(name); name = path.Dir(name) {
		below, isAtHome := strings.CutPrefix(name, g.home+"/")
		if isAtHome && g.globs[0].matches(below) || g.globs[1].matches(name) {
			return true
		}
	}
	return false
}

var addressRange = regexp.MustCompile(`(?i)^(0x\w+)(?:\s*(-|\.\.|:|\+)\s*(\d\w*))?$`)

// parseRange reads "0x100-0x180", "0x100+0x80" or "0x100". The range of the last form is empty.
func parseRange(text string) (r objfile.Range, isRange bool, err error) {
	parts := addressRange.FindStringSubmatch(text)
	if parts == nil {
		return r, false, nil
	}
	start, startErr := number.Unsigned(parts[1], 32)
	end, endErr := number.Unsigned(cmp.Or(parts[3], parts[1]), 32)
	if parts[2] == "+" {
		end = min(end+start, 1<<32-1)
	}
	if startErr != nil || endErr != nil || parts[2] != "" && end <= start {
		return r, true, fmt.Errorf("%s is not a range of 32-bit addresses; write START-END, with END the first address after it", text)
	}
	if parts[2] == "" {
		end &^= 1
	}
	return objfile.Range{Start: ir.Address(start) &^ 1, End: ir.Address(end)}, true, nil
}

// nearest returns the few names that are most like a glob, or none if none is much like it.
func nearest(text string, names []string) []string {
	const most = 3
	wanted := strings.ToLower(strings.Trim(text, "*?"))
	distances := map[string]int{}
	for _, name := range names {
		lower := strings.ToLower(name)
		unqualified := lower[strings.LastIndexAny(lower, ":/")+1:]
		distance := min(editDistance(wanted, lower), editDistance(wanted, unqualified))
		if strings.HasSuffix(text, "*") {
			distance = min(distance, editDistance(wanted, lower[:min(len(lower), len(wanted))]))
		}
		if len(wanted) > 2 && strings.Contains(lower, wanted) {
			distance = min(distance, 1)
		}
		if distance <= max(len(wanted)/3, 1) {
			distances[name] = distance
		}
	}
	near := slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, ok := distances[name]; return !ok })
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return near[:min(len(near), most)]
}

// editDistance counts insertions, deletions and changes. For names of very different lengths it is a
// lower bound.
func editDistance(from, to string) int {
	if difference := max(len(from)-len(to), len(to)-len(from)); difference > len(from) {
		return difference
	}
	row := make([]int, len(to)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(from) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(to) {
			changed := diagonal
			if from[i] != to[j] {
				changed++
			}
			diagonal, row[j+1] = row[j+1], min(changed, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(to)]
}

func listNames(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// NameMatcher returns a test of whether a function's name matches a glob of --function.
func NameMatcher(text string) func(name string) bool {
	pattern := newGlob(text)
	return func(name string) bool {
		return pattern.matches(name) || pattern.matches(program.WithoutCloneSuffix(name))
	}
}
