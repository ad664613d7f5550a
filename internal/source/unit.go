package source

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync"
)

// A Unit is one compilation, as far as debug information tells of it. That has neither the command line
// nor the macros, so a Unit looks for them in the files, and says where it has had to guess.
type Unit struct {
	// Files are those that the compiler lists, the main one first.
	Files []string
	// Open returns nil for a file that cannot be read.
	Open func(path string) *File
	// HasCode reports whether the program has code from between two lines.
	HasCode func(path string, first, last int) bool
	// IsType reports whether a name is a type's.
	IsType func(name string) bool

	lock      sync.Mutex
	visible   []*File
	complete  bool
	candidate map[string][]*directive // by name, once visible is complete
	macros    map[*directive]*macro
	states    map[*branch]belief
	functions map[Position]*Function
}

// A belief is an answer that may rest on a guess: that the command line defined no macro.
type belief struct{ holds, guessed bool }

// Function parses the function whose name is at a position. It returns nil if there is none.
func (u *Unit) Function(declared Position) *Function {
	u.lock.Lock()
	defer u.lock.Unlock()
	if u.functions == nil {
		u.functions, u.macros, u.states = map[Position]*Function{}, map[*directive]*macro{}, map[*branch]belief{}
		u.candidate = map[string][]*directive{}
		u.findHeaders()
	}
	function, known := u.functions[declared]
	if file := u.Open(declared.File); !known && file != nil {
		function = parseFunction(file, u.expand(u.tokensOf(file, declared), file), u.IsType)
		u.functions[declared] = function
	}
	return function
}

// isToolchains reports whether a header came with the compiler. Its macros hold no fault of the user's.
func isToolchains(file string) bool {
	return slices.ContainsFunc([]string{"/gcc/", "/clang/", "/c++/", "/bits/", "/sys/_", "/machine/", "-eabi/", "-elf/", "/picolibc/", "/newlib/"}, func(part string) bool {
		return strings.Contains(file, part)
	}) || strings.HasPrefix(file, "/usr/") && (path.Base(path.Dir(file)) == "include" || strings.Contains(file, "-linux-"))
}

func (u *Unit) findHeaders() {
	files := slices.DeleteFunc(slices.Clone(u.Files), func(file string) bool { return !IsC(file) || isToolchains(file) })
	var folders []string
	for _, levels := range []string{".", "..", "../.."} {
		for _, file := range files {
			if folder := path.Join(path.Dir(file), levels); !slices.Contains(folders, folder) && !isToolchains(folder+"/x") {
				folders = append(folders, folder)
			}
		}
	}
	for _, file := range files {
		u.include(u.Open(file), folders)
	}
	u.complete = true
}

func (u *Unit) include(file *File, folders []string) {
	if file == nil || slices.Contains(u.visible, file) {
		return
	}
	u.visible = append(u.visible, file)
	for _, d := range file.includes {
		text, places := strings.TrimSpace(string(d.text)), folders
		isQuoted := strings.HasPrefix(text, `"`)
		name, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimLeft(text, `"<`), ">", `"`), `"`)
		if !isQuoted && isStandard(name) || !u.isActive(d.within).holds {
			continue
		}
		if isQuoted {
			places = append([]string{path.Dir(file.Path)}, folders...)
		}
		for _, folder := range places {
			if header := u.Open(path.Join(folder, name)); header != nil {
				u.include(header, folders)
				break
			}
		}
	}
}

func isStandard(header string) bool {
	return path.Ext(header) == "" || strings.HasPrefix(header, "std") ||
		slices.Contains(strings.Fields("assert.h ctype.h errno.h float.h inttypes.h limits.h math.h string.h time.h unistd.h"), header)
}

// isActive reports whether a branch was compiled. nil stands for the whole file.
func (u *Unit) isActive(b *branch) belief {
	if b == nil {
		return belief{holds: true}
	}
	state, known := u.states[b]
	if !known {
		u.states[b] = belief{guessed: true} // while its own condition is worked out
		state = u.decide(b)
		u.states[b] = state
	}
	return state
}

func (u *Unit) decide(b *branch) belief {
	hasCode := func(b *branch) bool { return u.HasCode(b.file.Path, b.line, b.lastLine) }
	if slices.ContainsFunc(*b.group, hasCode) {
		return belief{holds: hasCode(b)}
	}
	state := u.isActive(b.within)
	for _, member := range *b.group {
		if !state.holds {
			break
		}
		own := u.passes(member.directive)
		if own.holds != (member == b) {
			return belief{guessed: own.guessed}
		}
		if state.guessed = state.guessed || own.guessed; member == b {
			break
		}
	}
	return state
}

// compilersMacros says which of the names that code commonly asks for are defined, whatever the command line.
var compilersMacros = map[string]bool{"__GNUC__": true, "__STDC__": true, "_MSC_VER": false, "_WIN32": false, "_WIN64": false, "__APPLE__": false}

// passes works out the condition of a directive.
func (u *Unit) passes(d *directive) (state belief) {
	isDefined := func(name string) bool {
		found, guessed := u.lookUp(name, d.file, d.line)
		defined, fixed := compilersMacros[name]
		state.guessed = state.guessed || guessed || found == nil && !fixed
		return found != nil || defined
	}
	switch name, _ := cutName(d.text); strings.TrimPrefix(d.kind, "el") {
	case "se":
		return belief{holds: true}
	case "ifdef", "ifndef":
		holds := isDefined(name) == strings.HasSuffix(d.kind, "ifdef")
		return belief{holds, state.guessed}
	}
	words, tokens := d.words(), []Token(nil)
	frame := &Frame{File: d.file.Path, Words: words}
	for i := 0; i < len(words); i++ {
		token := frame.token(i, words[i].Place())
		if token.Text == "defined" && i+1 < len(words) {
			i = words[i+1].Partner
			name := words[i].Text
			if name == ")" {
				name = words[i-1].Text
			}
			token.Text = map[bool]string{false: "0", true: "1"}[isDefined(name)]
		}
		tokens = append(tokens, token)
	}
	function := &Function{Tokens: u.expand(tokens, d.file)}
	value, _ := Evaluate(newParser(function, nil).expression(), func(*Node) (int64, bool) {
		state.guessed = true
		return 0, true
	})
	isGuess := func(t Token) bool { return t.Guessed }
	return belief{value != 0, state.guessed || slices.ContainsFunc(function.Tokens, isGuess)}
}

// lookUp returns the definition of a name at a line, or nil. It is guessed if another may be the right one.
func (u *Unit) lookUp(name string, from *File, line int) (found *directive, guessed bool) {
	others, known := u.candidate[name]
	if !known {
		for _, file := range u.visible {
			others = append(others, file.macros[name]...)
		}
		if u.complete {
			u.candidate[name] = others
		}
	}
	if len(others)+len(from.macros[name]) == 0 {
		return nil, false
	}
	elsewhere := slices.DeleteFunc(slices.Clone(others), func(d *directive) bool { return d.file == from })
	earlier := slices.DeleteFunc(slices.Clone(from.macros[name]), func(d *directive) bool { return d.line >= line })
	for _, d := range slices.Backward(append(elsewhere, earlier...)) {
		switch state := u.isActive(d.within); {
		case !state.holds:
			guessed = guessed || state.guessed && d.kind == "define" && len(d.words()) > 1
		case found != nil:
			return found, guessed || d.kind == "define" && d.file != found.file && !bytes.Equal(d.text, found.text)
		case d.kind == "undef":
			return nil, guessed
		default:
			found = d
		}
	}
	return found, guessed
}

// tokensOf returns the compiled words from a function's name to the end of its body.
func (u *Unit) tokensOf(file *File, declared Position) (tokens []Token) {
	words := file.Words()
	frame := &Frame{File: file.Path, Words: words}
	first, _ := slices.BinarySearchFunc(words, declared, func(w Word, at Position) int { return Compare(w.Place(), at) })
	ahead, open := file.branches, (*branch)(nil)
	depth := 0
	for i := first; i < len(words); i++ {
		for ; len(ahead) > 0 && ahead[0].line < words[i].Line; ahead = ahead[1:] {
			open = ahead[0]
		}
		for open != nil && open.lastLine < words[i].Line {
			open = open.within
		}
		if open != nil && open.line > declared.Line && !u.isActive(open).holds {
			continue
		}
		tokens = append(tokens, frame.token(i, words[i].Place()))
		switch words[i].Text {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		// A constructor's initialisers may have braces too.
		if depth <= 0 && (words.Is(i, "}") && !words.Is(i+1, ",", "{") || words.Is(i, ";") && (i == 0 || words.Is(i-1, ")"))) {
			break
		}
	}
	return tokens
}
