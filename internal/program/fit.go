package program

import (
	"bytes"
	"crypto/md5" //nolint:gosec // DWARF 5 prescribes it
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// Misfit says how a text differs from the source file that was compiled, or returns "" if nothing shows
// that it does. The compiler's checksum decides if there is one. Otherwise the text must have code
// where the line table has it, and the names that the debug information and the instructions have there.
// Dates do not count, since a fresh checkout changes them all.
func (o *Object) Misfit(file string, text []byte) string {
	key := fitKey{file, string(text)}
	misfit, known := o.fits.Load(key)
	if !known {
		misfit = o.findMisfit(file, text)
		o.fits.Store(key, misfit)
	}
	return misfit.(string)
}

type fitKey struct{ file, text string }

func (o *Object) findMisfit(file string, text []byte) string {
	var check *fitCheck
	for _, u := range o.UnitsOf(file) {
		if sum, known := u.Checksums()[file]; known {
			if !hasChecksum(text, sum) {
				return "its checksum is not the one that the compiler recorded"
			}
			continue
		}
		if check == nil {
			check = newFitCheck(o, file, text)
		}
		if misfit := check.against(u); misfit != "" {
			return misfit
		}
	}
	return ""
}

// hasChecksum allows for a checkout that changes the ends of lines.
func hasChecksum(text []byte, sum [md5.Size]byte) bool {
	unix := bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	spellings := [][]byte{text, unix, bytes.ReplaceAll(unix, []byte("\n"), []byte("\r\n"))}
	return slices.ContainsFunc(spellings, func(spelling []byte) bool { return md5.Sum(spelling) == sum }) //nolint:gosec // as above
}

// A fitCheck compares a text with what units record of it. A name that the program does not know may
// be a macro, which can stand for anything, so a line that has one is held to less.
type fitCheck struct {
	object *Object
	file   string
	lines  []string
	// tokens is empty unless the language is C or C++, and byLine has the part of it for each line.
	tokens source.Words
	byLine map[int]source.Words
	macros map[string]bool
	// hasAlternatives is set if the text has an #else, so that a function may be written twice.
	hasAlternatives bool
	unit            *objfile.Unit
}

var (
	macroDefinition = regexp.MustCompile(`^\s*#\s*define\s+(\w+)`)
	elseDirective   = regexp.MustCompile(`^\s*#\s*el(se|if)`)
)

func newFitCheck(o *Object, file string, text []byte) *fitCheck {
	text = source.WithNewlines(text)
	c := &fitCheck{object: o, file: file, byLine: map[int]source.Words{}, macros: map[string]bool{}}
	c.lines = strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	if !source.IsC(file) {
		return c
	}
	c.tokens = source.WordsOf(text)
	first := 0
	for i, tok := range c.tokens {
		if tok.Line != c.tokens[first].Line {
			first = i
		}
		if i+1 == len(c.tokens) || c.tokens[i+1].Line != tok.Line {
			c.byLine[tok.Line] = c.tokens[first : i+1]
		}
	}
	for _, line := range c.lines {
		if !strings.Contains(line, "#") {
			continue
		}
		if match := macroDefinition.FindStringSubmatch(line); match != nil {
			c.macros[match[1]] = true
		}
		c.hasAlternatives = c.hasAlternatives || elseDirective.MatchString(line)
	}
	return c
}

func (c *fitCheck) against(u *objfile.Unit) string {
	c.unit = u
	for _, declared := range u.Declarations().ByFile[c.file] {
		if !c.declares(declared) {
			return fmt.Sprintf("the program has %s on line %d, and the file does not", declared.Name, declared.At.Line)
		}
	}
	hasByteColumns := strings.HasPrefix(u.Producer(), "GNU C") || strings.Contains(u.Producer(), "clang")
	var functions []*Function // with a line that could have changed places
	for _, row := range u.Rows() {
		at := row.Value
		if at.File != c.file || at.Line <= 0 {
			continue
		}
		if !c.hasCode(at.Line) {
			return fmt.Sprintf("the program has code on line %d, and the file has none", at.Line)
		}
		if hasByteColumns && !c.hasTokenAt(at) {
			return fmt.Sprintf("line %d has changed", at.Line)
		}
		f := c.object.FunctionAt(row.Start)
		if f != nil && (functions == nil || f != functions[len(functions)-1]) && c.namedInstead(at.Line, nil, f) != "" {
			functions = append(functions, f)
		}
	}
	for _, f := range functions {
		if misfit := c.checkReferents(f); misfit != "" {
			return misfit
		}
	}
	return ""
}

func (c *fitCheck) hasCode(line int) bool {
	if line > len(c.lines) {
		return false
	}
	text := strings.TrimSpace(c.lines[line-1])
	if !source.IsC(c.file) {
		return text != "" && !strings.HasPrefix(text, "//") || !hasExactLines(c.file)
	}
	inDirective := strings.HasPrefix(text, "#") || line > 1 && strings.HasSuffix(strings.TrimSpace(c.lines[line-2]), `\`)
	return len(c.byLine[line]) > 0 || inDirective
}

// hasExactLines is false for the input of a generator, such as a grammar, whose #line directives are approximate.
func hasExactLines(file string) bool {
	return slices.Contains([]string{".rs", ".go", ".s", ".S"}, path.Ext(file))
}

func (c *fitCheck) declares(declared objfile.DeclaredName) bool {
	line := declared.At.Line
	switch {
	case !c.hasCode(line):
		return false
	case strings.Contains(c.lines[line-1], declared.Name), c.goesOnTo(line, declared.Name):
		return true
	case source.IsC(c.file):
		return !c.isPlain(c.byLine[line]) && (!declared.IsFunction || !c.definesElsewhere(declared))
	case !declared.IsFunction || strings.ContainsAny(c.lines[line-1], "#$!"): // Rust's macros
		return true
	}
	heading := regexp.MustCompile(`\b(fn|func) (\(.*\) )?` + declared.Name + `\b`)
	return !slices.ContainsFunc(c.lines, heading.MatchString)
}

// goesOnTo reports whether a qualified name that starts on a line ends on a later one.
func (c *fitCheck) goesOnTo(line int, name string) bool {
	words := c.byLine[line]
	for line++; line <= len(c.lines); line++ {
		next := c.byLine[line]
		if len(next) == 0 { // a directive or a comment
			continue
		}
		if !words.Is(len(words)-1, "::", ",", "<", ">", "*", "&") && !next.Is(0, "::") {
			return false
		}
		if slices.ContainsFunc(next, func(tok source.Word) bool { return tok.Text == name }) {
			return slices.ContainsFunc(slices.Concat(words, next), func(tok source.Word) bool { return tok.Text == "::" })
		}
		words = next
	}
	return false
}

// definesElsewhere reports whether the text has a function's body, on a line where the program has no such function.
// Then no macro on the declared line can have made it.
func (c *fitCheck) definesElsewhere(declared objfile.DeclaredName) bool {
	if c.hasAlternatives || path.Ext(c.file) != ".c" { // C++ has overloads and templates that were never compiled
		return false
	}
	for i, tok := range c.tokens {
		if tok.Text != declared.Name || !c.tokens.Is(i+1, "(") || !c.tokens.Is(c.tokens[i+1].Partner+1, "{") {
			continue
		}
		isThere := func(other objfile.DeclaredName) bool { return other.Name == declared.Name && other.At.Line == tok.Line }
		return !slices.ContainsFunc(c.unit.Declarations().ByFile[c.file], isThere)
	}
	return false
}

// hasTokenAt passes a line that a separate preprocessor, as distcc runs one, would have changed.
func (c *fitCheck) hasTokenAt(at source.Position) bool {
	tokens := c.byLine[at.Line]
	for i, tok := range tokens {
		// clang gives the end of "= default" to the body that it writes.
		inOperator := (tok.IsSign() || tok.Text == "default") && tok.Column < at.Column && at.Column < tok.Column+len(tok.Text)
		afterWideGap := i > 0 && tok.Column > tokens[i-1].Column+len(tokens[i-1].Text)+1
		if tok.Column == at.Column || inOperator || afterWideGap {
			return true
		}
	}
	return at.Column <= 1 || !c.isPlain(tokens)
}

// isPlain reports whether some tokens are certainly free of macros.
func (c *fitCheck) isPlain(tokens source.Words) bool {
	return len(tokens) > 0 && !slices.ContainsFunc(tokens, func(tok source.Word) bool {
		return tok.IsName() && !c.knows(tok.Text)
	})
}

var keywords = strings.Fields(`auto break case char class const continue default delete do double else enum extern float for goto if
	inline int long namespace new nullptr register return short signed sizeof static struct switch this typedef union unsigned void volatile while`)

func (c *fitCheck) knows(word string) bool {
	return !c.macros[word] && (c.unit.Declarations().Known[word] || slices.Contains(keywords, word) || c.object.SymbolsSpelled(word) != nil)
}

// checkReferents finds statements of one shape that have changed places: the code of a line uses one
// variable or function, and its text names another, which the code there does not use.
func (c *fitCheck) checkReferents(f *Function) string {
	g := f.graph(0)
	g.findLiveness(0, ir.EverySlot)
	g.findAddresses()
	used := map[int][]string{}
	var lines []int
	for _, referent := range g.Referents() {
		at, _ := c.object.Position(g.Instructions[referent.Instruction].Addr)
		if at.File == c.file && referent.Use <= UseAccess {
			lines, used[at.Line] = append(lines, at.Line), append(used[at.Line], referent.Names...)
		}
	}
	for _, line := range slices.Compact(lines) {
		other := c.namedInstead(line, used[line], f)
		// The optimiser merges stores to neighbours into one, so there only an exchange is evidence.
		isExchanged := func(second int) bool {
			return slices.Contains(used[second], other) && slices.Contains(used[line], c.namedInstead(second, used[second], f))
		}
		if other != "" && (!f.Optimised() || slices.ContainsFunc(lines, isExchanged)) {
			return fmt.Sprintf("the program has %s on line %d, where the file has %s", used[line][0], line, other)
		}
	}
	return ""
}

// namedInstead returns the variable or function that a line names in place of those that its code uses.
func (c *fitCheck) namedInstead(line int, used []string, f *Function) (other string) {
	tokens, declared := c.byLine[line], c.unit.Declarations()
	isWhole := tokens.Is(len(tokens)-1, ";") && !tokens.Is(0, "return")
	if !isWhole || !declared.Global[tokens[0].Text] || !c.isPlain(tokens) || slices.ContainsFunc(used, func(name string) bool { return !declared.Known[name] }) {
		return ""
	}
	for i, tok := range tokens {
		switch {
		case slices.Contains(used, tok.Text):
			return ""
		case f.Optimised() && tok.IsName() && i > 0:
			return "" // the optimiser sees through pointers, and moves loads between lines
		case i == 0 && tokens.Is(1, "=", "(", "++", "--", "+=", "-=", "|=", "&=") && !declared.Local[tok.Text]:
			other = tok.Text
		}
	}
	symbols := c.object.SymbolsSpelled(other)
	if len(symbols) == 0 {
		return ""
	}
	if tokens.Is(1, "(") && (f.Optimised() || symbols[0].Kind != objfile.SymbolFunction) {
		return "" // the callee may have been inlined, folded into another or read from a constant pointer
	}
	return other
}
