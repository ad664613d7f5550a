package scope

import (
	"cmp"
	"debug/elf"
	"fmt"
	"path"
	"slices"
	"strings"

	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// A Group is the functions that were left out for one reason.
type Group struct {
	Reason    string   // "the C library"
	Functions int      // how many; 0 for a whole shared library
	Examples  []string // the first few names
	Flag      string   // a flag that chooses some of them, ready for a shell
	Files     []string // the project's own files that they are in
	Dropped   bool     // they are not in the program, and Examples has them all
}

// String returns "the C library (812 functions: abort, exit, puts, ...)".
func (g Group) String() string {
	names := strings.Join(g.Examples, ", ")
	if g.Functions <= len(g.Examples) {
		return fmt.Sprintf("%s (%s)", g.Reason, names)
	}
	return fmt.Sprintf("%s (%d functions: %s, ...)", g.Reason, g.Functions, names)
}

// Reasons that are no owner.
const (
	excluded  owner = -2
	notChosen owner = -1
)

type groupKey struct {
	reason  owner
	library *library
}

// tally gathers groups. A function that several programs link counts once.
type tally struct {
	groups  map[groupKey]*Group
	order   []groupKey
	counted map[string]bool
}

// collect turns the chosen pieces into targets, and the others into groups.
func (c *chooser) collect() {
	t := tally{groups: map[groupKey]*Group{}, counted: map[string]bool{}}
	var inlined []*piece
	for _, object := range c.objects {
		if c.isSystemLibrary(object) && !c.chosenFrom(object) {
			continue
		}
		for _, pieces := range byFunction(c.pieces[object]) {
			target := targetOf(pieces)
			if len(target.Parts) > 0 {
				c.Targets = append(c.Targets, target)
			} else {
				t.addFunction(pieces)
			}
			inlined = append(inlined, keep(pieces, func(p *piece) bool { return !p.chosen && len(p.Frames) > 1 })...)
		}
	}
	t.addInlined(inlined)
	slices.SortStableFunc(t.order, func(a, b groupKey) int { return cmp.Compare(a.reason, b.reason) })
	for _, key := range t.order {
		slices.Sort(t.groups[key].Files)
		c.LeftOut = append(c.LeftOut, *t.groups[key])
	}
	c.collectSharedLibraries()
	c.collectDropped()
}

func targetOf(pieces []*piece) Target {
	target := Target{Function: pieces[0].function}
	for _, p := range keep(pieces, func(p *piece) bool { return p.chosen }) {
		if last := len(target.Parts) - 1; last >= 0 && target.Parts[last].End == p.Start {
			target.Parts[last].End = p.End
		} else {
			target.Parts = append(target.Parts, p.Range)
		}
	}
	return target
}

func (p *piece) groupKey() groupKey {
	switch {
	case p.excluded:
		return groupKey{reason: excluded}
	case p.owner == ownCode:
		return groupKey{reason: notChosen}
	case p.owner == testFile, p.owner == testDriver:
		return groupKey{reason: testFunction}
	case p.owner == thirdParty:
		return groupKey{thirdParty, p.library}
	}
	return groupKey{reason: p.owner}
}

func (t *tally) addFunction(pieces []*piece) {
	f := pieces[0].function
	if t.counted[f.Identity] && f.Symbol != "main" {
		return
	}
	outer := pieces[max(slices.IndexFunc(pieces, func(p *piece) bool { return len(p.Frames) <= 1 }), 0)]
	key := outer.groupKey()
	if slices.ContainsFunc(pieces, func(p *piece) bool { return p.excluded }) {
		key = groupKey{reason: excluded}
	}
	if !t.counted[f.Identity] {
		t.count(key, f.Name)
	}
	t.counted[f.Identity] = true
	t.addFile(key, outer)
}

// addInlined names the libraries and the project's files that have no function of their own in the program.
func (t *tally) addInlined(pieces []*piece) {
	onlyInlined, counted := map[groupKey]bool{}, map[sourceFunction]bool{}
	for _, p := range pieces {
		key := p.groupKey()
		if key.reason != thirdParty && !p.isOfProject(key) {
			continue
		}
		if onlyInlined[key] = onlyInlined[key] || t.groups[key] == nil; onlyInlined[key] && !counted[p.source()] {
			counted[p.source()] = true
			t.count(key, p.name())
		}
		t.addFile(key, p)
	}
}

func (t *tally) count(key groupKey, name string) {
	const examples, handyLength = 3, 50
	group := t.groups[key]
	isByFunction := key.reason != excluded && key.reason != thirdParty
	if group == nil {
		group = &Group{}
		switch key.reason {
		case excluded:
			group.Reason = "code that --exclude names"
		case notChosen:
			group.Reason = "code that the flags do not choose"
		case thirdParty:
			group.Reason, group.Flag = key.library.what, "--include "+shellQuote(key.library.key)
		default:
			group.Reason = key.reason.String()
		}
		t.groups[key], t.order = group, append(t.order, key)
	}
	// A template's name can fill several lines, so a shorter one takes its place.
	if isByFunction && (group.Flag == "" || len(group.Flag) > handyLength) {
		flag := "--function " + shellQuote(program.WithoutCloneSuffix(name))
		if group.Flag == "" || len(flag) < len(group.Flag) {
			group.Flag = flag
		}
	}
	if group.Functions++; len(group.Examples) < examples && !slices.Contains(group.Examples, name) {
		group.Examples = append(group.Examples, name)
	}
}

func (t *tally) addFile(key groupKey, p *piece) {
	if group := t.groups[key]; group != nil && p.isOfProject(key) && !slices.Contains(group.Files, p.file()) {
		group.Files = append(group.Files, p.file())
	}
}

// isOfProject reports whether a piece is in a file that the user keeps, and not in a library's or the toolchain's.
func (p *piece) isOfProject(key groupKey) bool {
	switch key.reason {
	case excluded, notChosen, testFunction:
		return p.file() != "" && p.owner <= testFunction
	case startup, systemHeader:
		return p.File != "" && !toolchainStartup.MatchString(p.File) && (isStartupFile(p.File) || firstMatch(fileRules, p.File) == ownCode) &&
			!strings.Contains(p.File, "/boost/")
	}
	return false
}

func (c *chooser) collectSharedLibraries() {
	group := Group{Reason: "the system's shared libraries"}
	for _, object := range c.objects {
		if c.isSystemLibrary(object) && !c.chosenFrom(object) && !slices.Contains(group.Examples, object.Name) {
			if group.Examples = append(group.Examples, object.Name); group.Flag == "" || !runtimeLibrary.MatchString(object.Name) {
				group.Flag = "--object " + shellQuote(object.Name)
			}
		}
	}
	if group.Flag != "" {
		c.LeftOut = append(c.LeftOut, group)
	}
}

func (c *chooser) chosenFrom(object *program.Object) bool {
	return slices.ContainsFunc(c.pieces[object], func(p *piece) bool { return p.chosen })
}

// collectDropped names the functions of the chosen files that no program has, even inlined.
func (c *chooser) collectDropped() {
	if len(c.Functions) > 0 {
		return
	}
	type line struct {
		file   string
		number int
	}
	present, globals, chosen := map[line]bool{}, map[string]bool{}, map[string]bool{}
	for _, p := range c.known() {
		for _, frame := range p.Frames {
			present[line{frame.Declared.File, frame.Declared.Line}] = true
		}
		chosen[p.File] = chosen[p.File] || p.chosen
	}
	for _, object := range c.userObjects() {
		for _, symbol := range object.Symbols() { // another definition has replaced a weak one
			globals[symbol.Name] = globals[symbol.Name] || symbol.Binding != elf.STB_LOCAL
		}
	}
	group := Group{Reason: "your code that the linker dropped", Dropped: true}
	for _, object := range c.userObjects() {
		for _, f := range object.Dropped() {
			at := line{f.Declared.File, f.Declared.Line}
			if present[at] || globals[f.Symbol] || !c.wouldChoose(f, chosen) {
				continue
			}
			present[at], group.Functions, group.Examples = true, group.Functions+1, append(group.Examples, f.Name)
			group.Files = append(group.Files, at.file)
		}
	}
	if slices.Sort(group.Files); group.Functions > 0 {
		group.Files = slices.Compact(group.Files)
		c.LeftOut = append(c.LeftOut, group)
	}
}

// wouldChoose judges a dropped function by its file. A file with no code left goes by those in its folder.
func (c *chooser) wouldChoose(f objfile.Frame, chosen map[string]bool) bool {
	file := f.Declared.File
	isChosen, hasCode := chosen[file]
	if !hasCode && len(c.Sources)+len(c.Objects) == 0 && firstMatch(fileRules, file) == ownCode && !testFileName.MatchString(path.Base(file)) {
		for other, wanted := range chosen {
			isChosen = isChosen || wanted && path.Dir(other) == path.Dir(file)
		}
		isChosen = isChosen && !slices.ContainsFunc(knownLibraries, func(k *knownLibrary) bool { return k.paths.MatchString(file) || k.names.MatchString(f.Name) })
	}
	isExcluded := func(text string) bool { return newGlob(text).matches(f.Name) || newPathGlob(text, "").matches(file) }
	return isChosen && firstMatch(nameRules, f.Name) == ownCode && !hook.MatchString(f.Name) && !slices.ContainsFunc(c.Excludes, isExcluded)
}
