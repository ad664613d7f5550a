package source

import (
	"slices"
	"strings"
)

// A Token is a word as the compiler gets it, once macros are expanded.
type Token struct {
	Text string
	// Site is where the line table places it: at itself, or at the name of the outermost macro. It has no file.
	Site Position
	// Guessed is set if it comes of a macro that may have another definition.
	Guessed bool

	// starts and ends have the written words whose expansion starts or ends with it.
	starts, ends *origin
	hidden       *nameList // the macros that it came of, which it cannot invoke again
	partner      int
}

type origin struct {
	frame *Frame
	index int
	next  *origin
}

type nameList struct {
	name string
	next *nameList
}

func (l *nameList) has(name string) bool { return l != nil && (l.name == name || l.next.has(name)) }

// A Frame is written text: a file, or the body of a macro in one of its uses.
type Frame struct {
	File  string
	Words Words
	// Macro is the name of the macro, or "".
	Macro string
	// Guessed is set if the compiler may have had another definition.
	Guessed bool
	depth   int
}

func (f *Frame) token(index int, site Position) Token {
	own := &origin{frame: f, index: index}
	return Token{Text: f.Words[index].Text, Site: site, starts: own, ends: own}
}

func (t Token) isName() bool { return Word{Text: t.Text}.IsName() }

// before returns a list that has the origins of both.
func (o *origin) before(rest *origin) *origin {
	if o == nil {
		return rest
	}
	return &origin{o.frame, o.index, o.next.before(rest)}
}

// standFor notes that tokens are all that is left of some written words.
func standFor(tokens []Token, starts, ends *origin) {
	if len(tokens) > 0 {
		first, last := &tokens[0], &tokens[len(tokens)-1]
		first.starts = starts.before(first.starts)
		last.ends = ends.before(last.ends)
	}
}

type macro struct {
	file       string
	body       Words
	parameters []string
	takesList  bool // it has brackets, with or without parameters
	variadic   bool
}

func (u *Unit) macroOf(d *directive) *macro {
	if known := u.macros[d]; known != nil {
		return known
	}
	words := d.words()
	m := &macro{file: d.file.Path, body: words[min(1, len(words)):]}
	if words.Is(1, "(") && words.Adjoins(1) {
		for _, word := range words[2:max(words[1].Partner, 2)] {
			if word.IsName() {
				m.parameters = append(m.parameters, word.Text)
			}
		}
		end := words[1].Partner
		m.takesList, m.variadic, m.body = true, words.Is(end-1, "."), words[end+1:]
		if m.variadic && words.Is(end-4, "(", ",") {
			m.parameters = append(m.parameters, "__VA_ARGS__")
		}
	}
	u.macros[d] = m
	return m
}

// An expander has a budget, since macros can double the text at each level.
type expander struct {
	*Unit
	file   *File
	budget int
}

// expand returns the tokens with their macros replaced, and their brackets paired.
func (u *Unit) expand(tokens []Token, file *File) []Token {
	const mostTokens = 1 << 17
	if !IsRust(file.Path) {
		tokens = (&expander{u, file, mostTokens}).all(tokens)
	}
	var open []int
	for i := range tokens {
		tokens[i].partner = i
		switch text := tokens[i].Text; {
		case text == "(" || text == "[" || text == "{":
			open = append(open, i)
		case (text == ")" || text == "]" || text == "}") && len(open) > 0:
			tokens[i].partner, open = open[len(open)-1], open[:len(open)-1]
			tokens[tokens[i].partner].partner = i
		}
	}
	return tokens
}

func (e *expander) all(tokens []Token) []Token {
	done := make([]Token, 0, len(tokens))
	ahead := slices.Clone(tokens) // the next is last, so that an expansion can be put back
	slices.Reverse(ahead)
	for len(ahead) > 0 {
		name := ahead[len(ahead)-1]
		ahead = ahead[:len(ahead)-1]
		var definition *directive
		var guessed bool
		if name.isName() && !name.hidden.has(name.Text) && e.budget > 0 {
			definition, guessed = e.lookUp(name.Text, e.file, name.Site.Line)
		}
		if definition == nil {
			done = append(done, name)
			continue
		}
		m, last := e.macroOf(definition), name
		var arguments [][]Token
		if m.takesList {
			var size int
			if arguments, size = m.argumentsIn(ahead); size == 0 {
				done = append(done, name)
				continue
			}
			last, ahead = ahead[len(ahead)-size], ahead[:len(ahead)-size]
		}
		body := e.substitute(m, name, arguments, guessed)
		standFor(body, name.starts, last.ends)
		slices.Reverse(body)
		ahead, e.budget = append(ahead, body...), e.budget-len(body)-1
	}
	return done
}

// argumentsIn reads a list from the end of ahead. Its size counts the brackets, and is 0 if there is none.
func (m *macro) argumentsIn(ahead []Token) (arguments [][]Token, size int) {
	depth := 0
	for i, token := range slices.Backward(ahead) {
		if token.Text == ")" {
			depth--
		}
		switch isLast := m.variadic && len(arguments) == len(m.parameters); {
		case depth <= 0 && token.Text != "(":
			if arguments == nil {
				return nil, 0
			}
			return arguments, len(ahead) - i
		case depth == 0, depth == 1 && token.Text == "," && !isLast:
			arguments = append(arguments, nil)
		default:
			arguments[len(arguments)-1] = append(arguments[len(arguments)-1], token)
		}
		if token.Text == "(" {
			depth++
		}
	}
	return nil, 0
}

func (e *expander) substitute(m *macro, name Token, arguments [][]Token, guessed bool) (body []Token) {
	frame := &Frame{File: m.file, Words: m.body, Macro: name.Text, Guessed: guessed || name.Guessed}
	for from := name.starts; from != nil; from = from.next {
		frame.depth = max(frame.depth, from.frame.depth+1)
	}
	hidden, pastes := &nameList{name.Text, name.hidden}, false
	for i := 0; i < len(m.body) && e.budget > len(body); i++ {
		own := frame.token(i, name.Site)
		own.Guessed, own.hidden = frame.Guessed, hidden
		piece := []Token{own}
		switch parameter := slices.Index(m.parameters, own.Text); {
		case own.Text == "##":
			pastes = len(body) > 0
			continue
		case own.Text == "#" && m.takesList:
			piece[0].Text, i = `""`, i+1
		case parameter >= len(arguments):
			piece = nil
		case parameter >= 0:
			if piece = slices.Clone(arguments[parameter]); !pastes && !m.body.Is(i+1, "##") {
				piece = e.all(piece)
			}
			for at := range piece {
				piece[at].Site = name.Site
			}
			standFor(piece, own.starts, own.ends)
		}
		if last := len(body) - 1; pastes && len(piece) > 0 && body[last].Text != "," {
			body[last].Text, body[last].ends, piece = body[last].Text+piece[0].Text, piece[0].ends, piece[1:]
		}
		body, pastes = append(body, piece...), false
	}
	return body
}

// A Span is some written words, from First to Last.
type Span struct {
	*Frame
	First, Last int
}

// Written returns the words that make just some tokens. Of a macro's body and its use, it prefers the use.
// If within is not nil, only words of that frame will do.
func (f *Function) Written(first, last int, within *Frame) (found Span, ok bool) {
	for start := f.Tokens[first].starts; start != nil; start = start.next {
		for end := f.Tokens[last].ends; end != nil; end = end.next {
			fits := start.frame == end.frame && start.index <= end.index && (within == nil || start.frame == within)
			if !fits || !start.frame.Words[start.index:end.index+1].isBalanced() {
				continue
			}
			span := Span{start.frame, start.index, end.index}
			if !ok || span.depth < found.depth || span.Frame == found.Frame && span.Last-span.First > found.Last-found.First {
				found, ok = span, true
			}
		}
	}
	return found, ok
}

// isBalanced is false for words that run from one argument of a macro into its next, or out of them.
func (t Words) isBalanced() bool {
	depth := 0
	for i := range t {
		if t.Is(i, "(") {
			depth++
		} else if t.Is(i, ")") {
			depth--
		}
		if depth < 0 && len(t) > 1 {
			return false
		}
	}
	return depth == 0 || len(t) == 1
}

// Text spells the words, with one blank wherever any parted them.
func (s Span) Text() string {
	var text strings.Builder
	for i := s.First; i <= s.Last; i++ {
		if i > s.First && !s.Words.Adjoins(i) {
			text.WriteByte(' ')
		}
		text.WriteString(s.Words[i].Text)
	}
	return text.String()
}

// Place returns where the words start.
func (s Span) Place() Position {
	return Position{s.File, s.Words[s.First].Line, s.Words[s.First].Column}
}

// Adjoins reports whether nothing parts a word from the one before it.
func (t Words) Adjoins(index int) bool {
	before, word := &t[index-1], &t[index]
	return before.Line == word.Line && before.Column+len(before.Text) == word.Column
}

// IsWithin reports whether the words are deeper in macros than a frame is.
func (s Span) IsWithin(frame *Frame) bool { return s.depth > frame.depth }
