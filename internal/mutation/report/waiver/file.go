package waiver

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/atomicfile"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/report"
	"goldrun/internal/program"
	"goldrun/internal/terminal"
	"goldrun/internal/textfile"
)

// DefaultFile is the waiver file that is used, if it exists, when none is named.
const DefaultFile = "goldrun.waivers"

// format is the version of the waiver file. A file that does not state one has this one.
const format = 1

// Entry is a line of a waiver file: a mutant's id, and then the reason.
type Entry struct {
	ID, Reason string
	Source     mutation.Source
	// Function is the mutant's, if the note above the line says so and the source still has it.
	Function string `json:",omitempty"`
	Note     Note   `json:",omitzero"`
}

// idPattern has none of the letters that ids lack, so that hardly a word matches it.
const idPattern = `[0-9a-hjkmnp-tv-xz]{11}`

var (
	formatLine = regexp.MustCompile(`(?i)^#\s*goldrun waivers, format (\d+)`)
	anyID      = regexp.MustCompile(`\b` + idPattern + `\b`)
	// Add writes this above a waiver.
	noteLine = regexp.MustCompile(`^["\s]*# (.+?):(\d+) in (.+?): (.*)`)
	pinWord  = regexp.MustCompile(`\[pin ([^\]\s]*)\]?[\s",;]*$`)
	// Spreadsheets quote cells and put all sorts between them.
	entryLine = regexp.MustCompile(`(?i)^["']?(` + idPattern + `)["']?(?:[\s\p{Zs},;:=|#]+(.*))?$`)
	// A title or the names of columns may come first. Unlike a mistyped id, a word has a vowel and no digit.
	titleLine = regexp.MustCompile(`^[^\s,;\d]*[aeiouyAEIOUY\x{80}-\x{10ffff}][^\s,;\d]*(?:[\s,;]|$)`)
)

// ReadFile reads a waiver file. Its errors are for the user.
func ReadFile(path string) ([]Entry, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parse(text, path)
}

func parse(text, path string) ([]Entry, error) {
	var entries []Entry
	lines, sources := strings.Split(text, "\n"), sourceCache{}
	for index, line := range lines {
		line = strings.Trim(line, " \t\r\u00a0\u200b\ufeff\x1a,;")
		if match := formatLine.FindStringSubmatch(line); match != nil && match[1] != strconv.Itoa(format) {
			return nil, fmt.Errorf("%s has format %s, and this goldrun reads format %d; use a newer goldrun", path, match[1], format)
		}
		match := entryLine.FindStringSubmatch(line)
		switch {
		case match != nil:
		case line == "", strings.HasPrefix(strings.TrimPrefix(line, `"`), "#"), strings.HasPrefix(line, "```"):
			continue
		case entries == nil && titleLine.MatchString(line) && !anyID.MatchString(line):
			continue
		default:
			return nil, fmt.Errorf("%s:%d: %q does not begin with a mutant's id; write the id and then the reason, or # before a comment",
				path, index+1, terminal.Shorten(line, 60))
		}
		entry := Entry{ID: strings.ToLower(match[1]), Reason: unquoted(match[2]), Source: mutation.Source{File: path, Line: index + 1}}
		if entry.Reason == "" {
			return nil, fmt.Errorf("%s:%d: the waiver of %s has no reason; after the id, say why no test can or need detect it",
				path, index+1, entry.ID)
		}
		if err := entry.readNote(lines[max(index-1, 0)], sources); err != nil {
			return nil, fmt.Errorf("%s:%d: cannot read the pin of the waiver of %s: %w; remove both lines and use 'goldrun waive' again", path, index, entry.ID, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// readNote takes what it can from the line above a waiver.
func (e *Entry) readNote(line string, sources sourceCache) error {
	if note := noteLine.FindStringSubmatch(line); note != nil {
		e.Note.File, e.Note.Sentence = note[1], note[4]
		if e.Note.Line, _ = strconv.Atoi(note[2]); sources.mentions(note[1], note[3]) {
			e.Function = note[3]
		}
	}
	if pin := pinWord.FindStringSubmatch(line); pin != nil {
		e.Note.Pin = pin[1]
		_, err := report.ParsePin(e.ID, e.Note.Pin)
		return err
	}
	return nil
}

// sourceCache holds the text of source files by path.
type sourceCache map[string]string

func (c sourceCache) mentions(path, function string) bool {
	if _, read := c[path]; !read {
		c[path] = report.ReadSource(path)
	}
	name, _, _ := strings.Cut(strings.Replace(program.WithoutCloneSuffix(function), "[", "<", 1), "<")
	name = name[strings.LastIndexByte(name, ':')+1:]
	return strings.Contains(c[path], name)
}

func unquoted(cell string) string {
	if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		inner := cell[1 : len(cell)-1]
		if !strings.Contains(strings.ReplaceAll(inner, `""`, ""), `"`) {
			cell = strings.ReplaceAll(inner, `""`, `"`)
		}
	}
	return strings.TrimSpace(cell)
}

// Add appends waivers to a file, making it if need be, and returns how many it did not have. A comment
// above each one tells a reviewer what the id stands for, and holds the mutant's pin. A waiver that the
// file has already gets such a comment too, and so does one without a pin if pinAll is set.
func Add(path string, r *report.Report, mutants []*report.Mutant, reason string, pinAll bool, view report.View) (added, pinned int, err error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = fmt.Sprintf("# goldrun waivers, format %d: a mutant's id, and then the reason.\n", format)
	} else if err != nil {
		return 0, 0, err
	}
	entries, err := parse(text, path)
	if err != nil {
		return 0, 0, err
	}
	f, lines := newFinder(r, entries), strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	noteOn := func(mutant *report.Mutant) string {
		about := fmt.Sprintf("%s in %s: %s", r.Place(mutant, view), mutant.Function, mutant.Sentence)
		return fmt.Sprintf("# %s [pin %s]", terminal.Printable(about), f.locator.PinOf(mutant))
	}
	present := map[*report.Mutant]bool{}
	for _, entry := range slices.Backward(entries) {
		mutant, at := f.find(entry), entry.Source.Line-1
		present[mutant] = true
		if mutant == nil || entry.Note.Pin != "" || !pinAll && !slices.Contains(mutants, mutant) {
			continue
		}
		if pinned++; entry.Note.File != "" {
			lines[at-1] = noteOn(mutant)
		} else {
			lines = slices.Insert(lines, at, noteOn(mutant))
		}
	}
	for _, mutant := range mutants {
		if !present[mutant] {
			lines = append(lines, "", noteOn(mutant), terminal.Printable(mutant.ID)+"  "+strings.Join(strings.Fields(reason), " "))
			present[mutant] = true
			added++
		}
	}
	if added+pinned == 0 {
		return 0, 0, nil
	}
	text = strings.Join(lines, "\n") + "\n"
	if _, err := parse(text, path); err != nil {
		return 0, 0, err
	}
	return added, pinned, atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
