package scope

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

type matcher func(*piece) bool

// byFlags applies --object, --source and --function, each among what the ones before it left.
func (c *chooser) byFlags() ([]*piece, error) {
	var within []*piece // nil: anywhere
	flags := []struct {
		globs    []string
		choose   func(text string, within []*piece) ([]*piece, error)
		isSource bool
	}{{c.Objects, c.chooseObject, false}, {c.Sources, c.chooseSource, true}, {c.Functions, c.chooseFunction, false}}
	for _, flag := range flags {
		if len(flag.globs) == 0 {
			continue
		}
		var chosen []*piece
		for _, text := range flag.globs {
			pieces, err := flag.choose(strings.TrimSpace(text), within)
			if err != nil {
				return nil, err
			}
			if len(c.Functions) == 0 && text != "*" {
				pieces = codeOf(pieces, flag.isSource)
			}
			chosen = append(chosen, pieces...)
		}
		within = chosen
	}
	return within, nil
}

// codeOf narrows a file, a folder or a whole program to its code, as it does not stand for its tests too.
// What --source names is taken at its word, unless it certainly is a test.
func codeOf(pieces []*piece, isSource bool) []*piece {
	if isSource {
		if named := keep(pieces, func(p *piece) bool { return p.owner == ownCode || p.owner == thirdParty || p.presumed }); len(named) > 0 {
			return named
		}
	}
	if own := mostOwn(pieces, testFunction); len(own) > 0 {
		return own
	}
	return pieces
}

// known returns the pieces of the objects that have been looked into.
func (c *chooser) known() []*piece {
	var pieces []*piece
	for _, object := range c.objects {
		pieces = append(pieces, c.pieces[object]...)
	}
	return pieces
}

// preferOwn narrows a glob that matches the user's code to that code: whoever asks for 'parse*' does not
// mean the C library's parse_expression.
func preferOwn(pieces []*piece) []*piece {
	for _, last := range []owner{testFunction, thirdParty} {
		if own := keep(pieces, func(p *piece) bool { return p.owner <= last }); len(own) > 0 {
			return own
		}
	}
	return pieces
}

// search matches within the given pieces, or else in the user's objects and then in the system's.
func (c *chooser) search(within []*piece, matches matcher) (found, searched []*piece) {
	if within != nil {
		return keep(within, matches), within
	}
	searched = c.piecesOf(c.userObjects())
	if found = keep(searched, matches); len(found) == 0 {
		found = keep(c.piecesOf(c.objects), matches)
	}
	return found, searched
}

func (c *chooser) chooseFunction(text string, within []*piece) ([]*piece, error) {
	addresses, isRange, err := parseRange(text)
	if err != nil {
		return nil, fmt.Errorf("--function %w", err)
	}
	if isRange {
		return c.chooseAddresses(text, addresses, within)
	}
	found, searched := c.search(within, functionMatcher(text))
	switch {
	case len(found) == 0:
		return nil, c.noSuchFunction("--function", text, searched)
	case text == "*":
		return found, nil
	}
	return preferOwn(found), nil
}

// functionMatcher matches a function by any of its names, and its inlined copies too.
func functionMatcher(text string) matcher {
	pattern := newGlob(text)
	known := map[string]bool{}
	// name is the symbol demangled, if that is at hand.
	matchesNamed := func(symbol, name string) bool {
		found, done := known[symbol]
		if !done {
			plain := program.WithoutCloneSuffix(symbol)
			if name == "" {
				name = objfile.Demangle(plain)
			}
			found = pattern.matches(symbol) || pattern.matches(plain) || matchesCxxName(pattern, plain, name)
			known[symbol] = found
		}
		return found
	}
	matchesSymbol := func(symbol string) bool { return matchesNamed(symbol, "") }
	return func(p *piece) bool {
		f := p.function
		return pattern.matches(f.Name) || f.Symbol != "" && matchesNamed(f.Symbol, f.SourceName()) || slices.ContainsFunc(f.Aliases, matchesSymbol) ||
			slices.ContainsFunc(p.Frames, func(frame objfile.Frame) bool { return matchesSymbol(frame.Symbol) })
	}
}

// matchesCxxName accepts a name with or without its parameters, template arguments and namespaces.
func matchesCxxName(pattern glob, symbol, name string) bool {
	if name == symbol {
		return false
	}
	if strings.Contains(pattern.text, "(") && pattern.matches(objfile.Signature(symbol)) {
		return true
	}
	for _, spelling := range []string{name, withoutTemplateArguments(name)} {
		for more := true; more; _, spelling, more = strings.Cut(spelling, "::") {
			if pattern.matches(spelling) {
				return true
			}
		}
	}
	return false
}

func withoutTemplateArguments(name string) string {
	name, operator, isOperator := strings.Cut(strings.ReplaceAll(name, "[abi:cxx11]", ""), "::operator")
	var plain strings.Builder
	depth := 0
	for _, c := range name {
		switch {
		case c == '<':
			depth++
		case c == '>':
			depth--
		case depth == 0:
			plain.WriteRune(c)
		}
	}
	if isOperator {
		plain.WriteString("::operator" + operator)
	}
	return plain.String()
}

func (c *chooser) chooseAddresses(text string, addresses objfile.Range, within []*piece) ([]*piece, error) {
	objects := c.programs
	if within != nil {
		objects = slices.DeleteFunc(slices.Clone(c.objects), func(object *program.Object) bool {
			return !slices.ContainsFunc(within, func(p *piece) bool { return p.function.Object == object })
		})
	}
	found := keep(c.piecesOf(objects), inRange(addresses))
	if len(found) == 0 {
		return nil, fmt.Errorf("--function %s holds no code: %s", text, describeCode(objects))
	}
	return found, nil
}

// inRange matches pieces that were cut at the range's ends. An empty range stands for the function
// around it.
func inRange(addresses objfile.Range) matcher {
	return func(p *piece) bool {
		return addresses.Contains(p.Start) || addresses.Start == addresses.End && p.function.Contains(addresses.Start)
	}
}

// cutAtRanges splits pieces at the ends of every range of addresses that the flags name.
func (c *chooser) cutAtRanges(pieces []*piece) []*piece {
	for _, text := range slices.Concat(c.Functions, c.Excludes) {
		addresses, _, _ := parseRange(strings.TrimSpace(text))
		for _, cut := range []ir.Address{addresses.Start, addresses.End} {
			if i := slices.IndexFunc(pieces, func(p *piece) bool { return p.Start < cut && cut < p.End }); i >= 0 {
				tail := *pieces[i]
				pieces[i].End, tail.Start = cut, cut
				pieces = slices.Insert(pieces, i+1, &tail)
			}
		}
	}
	return pieces
}

func describeCode(objects []*program.Object) string {
	var places []string
	for _, object := range objects {
		if functions := object.Functions(); len(functions) > 0 {
			code := objfile.Range{Start: functions[0].Start, End: functions[len(functions)-1].End}
			places = append(places, fmt.Sprintf("that of %s is at %s", object.Name, code))
		}
	}
	return listNames(places)
}

// homes returns the ways to read a path, in turn: within the project, then anywhere. So "main" or "src" does
// not mean all of the code just because the project is kept in a folder of that name.
func (c *chooser) homes() []string {
	own := keep(c.piecesOf(c.userObjects()), func(p *piece) bool { return p.owner <= testFunction })
	return []string{commonFolder(own), ""}
}

func (c *chooser) chooseSource(text string, within []*piece) ([]*piece, error) {
	var found, searched []*piece
	for _, home := range c.homes() {
		pattern := newPathGlob(text, home)
		matches, looked := c.search(within, func(p *piece) bool { return pattern.matches(p.file()) })
		if found, searched = preferOwn(matches), looked; len(found) > 0 && found[0].owner <= testFunction {
			// "src" takes in the project's src/vendor, and not the src of a kernel that is kept elsewhere.
			found = keep(matches, func(p *piece) bool {
				return p.owner <= testFunction || p.owner == thirdParty && pattern.matchesFromTop(p.File)
			})
			break
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	files := distinct(preferOwn(searched), func(p *piece) string { return p.file() })
	if !slices.ContainsFunc(preferOwn(searched), func(p *piece) bool { return p.File != "" }) {
		return nil, fmt.Errorf("--source %s matches no file, as the code has no debug information; build it with -g, or choose with --function%s",
			shellQuote(text), suggestion(path.Base(text), files, ""))
	}
	return nil, fmt.Errorf("--source %s matches no file that has code%s", shellQuote(text), suggestion(path.Base(text), files, "the files are"))
}

func (c *chooser) noSuchFunction(flag, text string, searched []*piece) error {
	hint := suggestion(text, functionNames(preferOwn(searched)), "")
	if hint == "" {
		hint = suggestion(text, functionNames(searched), "")
	}
	if hint == "" {
		hint = suggestion(text, functionNames(preferOwn(searched)), "there are")
	}
	if stripped := slices.IndexFunc(searched, func(p *piece) bool { return p.function.Object.Stripped() }); stripped >= 0 {
		object := searched[stripped].function.Object
		hint += fmt.Sprintf("\n%s is stripped: choose addresses, as in --function %s, or give its symbols with --debug-file",
			object.Name, searched[stripped].function.Range)
	}
	return fmt.Errorf("%s %s matches no function%s", flag, shellQuote(text), hint)
}

// suggestion offers the names that are near text or else, after the words otherwise, the first few.
func suggestion(text string, names []string, otherwise string) string {
	if near := nearest(text, names); len(near) > 0 {
		return "; did you mean " + strings.Join(near, " or ") + "?"
	}
	if otherwise == "" || len(names) == 0 {
		return ""
	}
	return "; " + otherwise + " " + listNames(names)
}

func functionNames(pieces []*piece) []string { return distinct(pieces, (*piece).name) }

func distinct(pieces []*piece, name func(*piece) string) []string {
	var names []string
	seen := map[string]bool{"": true}
	for _, p := range pieces {
		if next := name(p); !seen[next] {
			names, seen[next] = append(names, next), true
		}
	}
	return names
}

// include applies --include.
func (c *chooser) include() (included []*piece, err error) {
	for _, text := range c.Includes {
		found, err := c.matching("--include", text)
		if err != nil {
			return nil, err
		}
		for _, p := range preferOwn(found) {
			p.chosen, included = true, append(included, p)
		}
	}
	return included, nil
}

// exclude applies --exclude.
func (c *chooser) exclude() error {
	for _, text := range c.Excludes {
		found, err := c.matching("--exclude", text)
		if err != nil {
			return err
		}
		for _, p := range found {
			p.chosen, p.excluded = false, p.excluded || p.chosen
		}
	}
	return nil
}

// matching returns the pieces that a glob of any kind matches.
func (c *chooser) matching(flag, text string) ([]*piece, error) {
	text = strings.TrimSpace(text)
	addresses, isRange, err := parseRange(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", flag, err)
	}
	isNamed := func(o *program.Object) bool { return isLibrary(text, o) }
	if flag == "--include" {
		c.piecesOf(slices.DeleteFunc(slices.Clone(c.objects), func(o *program.Object) bool { return !isNamed(o) }))
	}
	var found []*piece
	if isRange {
		found = keep(c.known(), inRange(addresses))
	} else {
		found = c.named(text)
	}
	if ofLibrary := keep(c.known(), func(p *piece) bool { return p.library != nil && strings.EqualFold(p.library.key, text) }); flag == "--exclude" {
		found = append(found, ofLibrary...)
	} else if len(ofLibrary) > 0 {
		found = ofLibrary
	}
	// A glob that names what was left out anyway is no mistake, so one list can serve many programs.
	if len(found) == 0 && !slices.ContainsFunc(c.objects, isNamed) {
		own := preferOwn(c.known())
		keys := distinct(keep(c.known(), func(p *piece) bool { return p.library != nil }), func(p *piece) string { return p.library.key })
		names := slices.Concat(keys, functionNames(own), distinct(own, (*piece).file))
		return nil, fmt.Errorf("%s %s matches no function, file or library%s", flag, shellQuote(text), suggestion(text, names, ""))
	}
	return found, nil
}

func (c *chooser) named(text string) (found []*piece) {
	function, member := functionMatcher(text), c.memberMatcher(text)
	for _, home := range c.homes() {
		files := newPathGlob(text, home)
		found = keep(c.known(), func(p *piece) bool {
			// A test that is excluded does not take with it the user's code that was inlined there.
			return function(p.innermost()) || files.matches(p.file()) || member(p) || isLibrary(text, p.function.Object)
		})
		if len(found) > 0 {
			break
		}
	}
	return found
}

// innermost returns the piece as if its own source function were the only one there.
func (p *piece) innermost() *piece {
	if len(p.Frames) <= 1 {
		return p
	}
	return &piece{Stretch: objfile.Stretch{Frames: p.Frames[:1]}, function: &program.Function{}}
}
