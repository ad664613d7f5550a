// Package scope chooses the code to mutate: by default the user's own, and not the libraries, kernel, start-up
// code, test framework or tests that are linked with it.
//
// The choice depends only on the objects and the options. It always says what it left out and why.
package scope

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/shell"
)

// Options are the flags that choose code. Code must match one glob of each kind that is given, or one
// of Includes, and none of Excludes.
type Options struct {
	Functions []string // names, mangled or not, or addresses: 0x10524, 0x10524-0x10600
	Sources   []string // files or folders
	Objects   []string // programs, shared libraries, static libraries or their members
	Includes  []string // any of the above, or the name of a library that is left out
	Excludes  []string // the same
	Sysroot   string   // where the system's libraries are
}

// A Selection is the code that was chosen.
type Selection struct {
	Targets []Target // by object, in the order given, then by address
	LeftOut []Group  // in a fixed order
	// Guessed is set if code without DWARF was taken for the user's by its name alone.
	Guessed bool
	// Notes are sentences for the summary, on choices that a user might not expect.
	Notes []string
}

// A Target is a function with the parts of it that were chosen. Code inlined from a library's header is
// cut out of the user's function, and the user's code inlined into a test is chosen without the test.
type Target struct {
	*program.Function
	Parts []objfile.Range // by address
}

// Includes reports whether the instruction at addr was chosen. A literal goes with its readers.
func (t Target) Includes(addr ir.Address) bool {
	next := sort.Search(len(t.Parts), func(i int) bool { return t.Parts[i].End > addr })
	return next < len(t.Parts) && t.Parts[next].Contains(addr)
}

// ErrNothingToMutate is wrapped by the error for valid input that leaves no code. Every other error of
// Choose means a bad flag.
var ErrNothingToMutate = errors.New("there is nothing to mutate")

// A piece is the unit of choice: a stretch of a function, with whose it is.
type piece struct {
	objfile.Stretch
	function *program.Function
	owner    owner
	library  *library // whose it is, if it is a kernel's, a vendor's or a package's
	// presumed is set for a test that only names and callers show to be one.
	presumed bool
	chosen   bool
	excluded bool
}

// A chooser holds one call of Choose.
type chooser struct {
	Options
	objects  []*program.Object
	programs []*program.Object
	pieces   map[*program.Object][]*piece // of the objects that have been looked into
	// subjects has a note for each library that counts as the user's.
	subjects []string
	Selection
}

// Choose selects code from the programs of a campaign and the shared libraries that they load. Give a
// stripped object after program.Object.WithTrace.
func Choose(programs, sharedLibraries []*program.Object, options Options) (*Selection, error) {
	c := &chooser{
		Options: options, programs: programs, objects: slices.Concat(programs, sharedLibraries),
		pieces: map[*program.Object][]*piece{},
	}
	choose := c.byDefault
	if len(c.Functions)+len(c.Sources)+len(c.Objects) > 0 {
		choose = c.byFlags
	}
	chosen, err := choose()
	if err != nil {
		return nil, err
	}
	for _, p := range chosen {
		p.chosen = true
	}
	included, err := c.include()
	if err != nil {
		return nil, err
	}
	chosen = append(chosen, included...)
	if err := c.exclude(); err != nil {
		return nil, err
	}
	if c.collect(); len(c.Targets) == 0 {
		return nil, c.nothingLeft(chosen)
	}
	return &c.Selection, nil
}

// piecesOf classifies objects on first use, so that the system's libraries cost nothing unless asked for.
func (c *chooser) piecesOf(objects []*program.Object) []*piece {
	var all []*piece
	for _, object := range objects {
		switch _, done := c.pieces[object]; {
		case done:
		case c.isSystemLibrary(object):
			c.pieces[object] = c.cutAtRanges(classify(object))
		default:
			c.classifyUserObjects()
		}
		all = append(all, c.pieces[object]...)
	}
	return all
}

func (c *chooser) classifyUserObjects() {
	objects := c.userObjects()
	byObject := make([][]*piece, len(objects))
	for i, object := range objects {
		byObject[i] = classify(object)
	}
	all := slices.Concat(byObject...)
	isOwn := func(p *piece) bool { return p.owner == ownCode }
	survey := newSurvey(keep(all, func(p *piece) bool { return p.owner <= testFunction }))
	survey.noteUnity(keep(all, func(p *piece) bool { return p.owner == framework }))
	markVendored(keep(all, isOwn), survey)
	survey.markTests(keep(all, isOwn))
	if c.adoptSubjects(all, survey); len(c.subjects) > 0 { // the project is larger than it seemed, and may have a folder of tests
		survey.markTests(keep(all, func(p *piece) bool { return p.owner <= testFunction }))
	}
	for i, object := range objects {
		c.pieces[object] = c.cutAtRanges(byObject[i])
	}
}

func (c *chooser) userObjects() []*program.Object {
	return slices.DeleteFunc(slices.Clone(c.objects), c.isSystemLibrary)
}

func keep(pieces []*piece, wanted func(*piece) bool) []*piece {
	var kept []*piece
	for _, p := range pieces {
		if wanted(p) {
			kept = append(kept, p)
		}
	}
	return kept
}

// mostOwn keeps the pieces of the owner that comes first, up to last. So a single file that holds both
// code and tests gives its code, and a program that is all in main gives main.
func mostOwn(pieces []*piece, last owner) []*piece {
	for rank := ownCode; rank <= last; rank++ {
		if kept := keep(pieces, func(p *piece) bool { return p.owner == rank }); len(kept) > 0 {
			return kept
		}
	}
	return nil
}

func (c *chooser) byDefault() ([]*piece, error) {
	for _, object := range c.programs {
		if isStrippedStatic(object) {
			return nil, fmt.Errorf("%w: %s is stripped and static, so its own code cannot be told from its C library; "+
				"choose addresses with --function %s, or everything with --function %s, or give its symbols with --debug-file",
				ErrNothingToMutate, object.Path, exampleRange(object), shell.ForHost("'*'"))
		}
	}
	pieces := c.piecesOf(c.userObjects())
	last := testDriver
	if slices.ContainsFunc(pieces, func(p *piece) bool { return p.owner == testFunction || p.owner == framework }) {
		last = testFile // this main only runs the tests
	}
	chosen := mostOwn(pieces, last)
	if len(chosen) > 0 && chosen[0].owner == testDriver {
		c.Notes = append(c.Notes, "main was mutated, as the program has no other code of its own.")
	}
	c.Notes = append(c.Notes, c.subjects...)
	c.Guessed = slices.ContainsFunc(chosen, func(p *piece) bool { return p.File == "" })
	return chosen, nil
}

func isStrippedStatic(object *program.Object) bool {
	return object.Stripped() && object.Interpreter == "" && len(object.Needed) == 0 && object.SOName == ""
}

func exampleRange(object *program.Object) string {
	if entry := object.FunctionAt(object.Entry &^ 1); entry != nil {
		return entry.Range.String()
	}
	return "START-END"
}

// byFunction splits pieces into the runs that belong to one function.
func byFunction(pieces []*piece) [][]*piece {
	var runs [][]*piece
	for len(pieces) > 0 {
		end := 1
		for end < len(pieces) && pieces[end].function == pieces[0].function {
			end++
		}
		runs, pieces = append(runs, pieces[:end]), pieces[end:]
	}
	return runs
}

func (c *chooser) nothingLeft(beforeExcluding []*piece) error {
	cause := "no function looks like your own code"
	if len(beforeExcluding) > 0 {
		cause = "--exclude removes all that was chosen: " + listNames(functionNames(beforeExcluding))
	}
	var text strings.Builder
	for _, group := range c.LeftOut {
		if group.Flag != "" {
			fmt.Fprintf(&text, "\n  %s; choose with %s", group, shell.ForHost(group.Flag))
		}
	}
	if text.Len() > 0 {
		cause += ". These could be chosen:"
	}
	return fmt.Errorf("%w: %s%s", ErrNothingToMutate, cause, text.String())
}

func shellQuote(word string) string {
	if word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.:/") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
