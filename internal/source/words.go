package source

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// A Word is a token of C or C++ source.
type Word struct {
	Text         string
	Line, Column int
	// Partner is the index of the matching bracket, or else the word's own.
	Partner int
}

// Place returns where the word starts, without its file.
func (w Word) Place() Position { return Position{Line: w.Line, Column: w.Column} }

// IsName reports whether the word is an identifier or a keyword.
func (w Word) IsName() bool { return isWordByte(w.Text[0]) && w.Text[0] > '9' }

// IsSign reports whether the word is neither a name nor a number.
func (w Word) IsSign() bool { return !isWordByte(w.Text[0]) }

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// Words is a stretch of source.
type Words []Word

// Is reports whether there is a word at an index, and it is one of some.
func (t Words) Is(index int, words ...string) bool {
	return index >= 0 && index < len(t) && slices.Contains(words, t[index].Text)
}

// WordsOf returns a file's text without its comments and preprocessor lines.
func WordsOf(text []byte) Words { return scanWords(withoutMark(text), 1, 1, nextToken, false) }

func withoutMark(text []byte) []byte {
	return bytes.TrimPrefix(WithNewlines(text), []byte("\xef\xbb\xbf"))
}

// scanWords reads a text that starts at a line and a column. Unless keepsHashes is set, # starts a directive.
func scanWords(text []byte, line, column int, next func([]byte) (int, string), keepsHashes bool) Words {
	var tokens Words
	var open []int
	lineStart, inDirective := 1-column, false
	for at := 0; at < len(text); {
		size, word := next(text[at:])
		switch {
		case word == "#" && !keepsHashes:
			inDirective = true
		case text[at] == '\n':
			inDirective = false
		case word != "" && !inDirective:
			index := len(tokens)
			tokens = append(tokens, Word{word, line, at - lineStart + 1, index})
			if word == "(" || word == "[" || word == "{" {
				open = append(open, index)
			} else if (word == ")" || word == "]" || word == "}") && len(open) > 0 {
				tokens[index].Partner, open = open[len(open)-1], open[:len(open)-1]
				tokens[tokens[index].Partner].Partner = index
			}
		}
		if breaks := bytes.Count(text[at:at+size], []byte("\n")); breaks > 0 {
			line, lineStart = line+breaks, at+bytes.LastIndexByte(text[at:at+size], '\n')+1
		}
		at += size
	}
	return tokens
}

// nextToken returns the size of what text starts with, and its spelling unless it is blank or a comment.
func nextToken(text []byte) (size int, word string) {
	through := func(from int, end string) int {
		if index := bytes.Index(text[from:], []byte(end)); index >= 0 {
			return from + index + len(end)
		}
		return len(text)
	}
	switch first, pair := text[0], string(text[:min(2, len(text))]); {
	case first <= ' ':
		return 1, ""
	case first == '\\':
		return through(1, "\n"), ""
	case pair == "/*":
		return through(2, "*/"), ""
	case pair == "//":
		return max(through(2, "\n")-1, 2), ""
	case pair == `R"`:
		delimiter, _, _ := bytes.Cut(text[2:], []byte("("))
		return through(2, ")"+string(delimiter)+`"`), `""`
	case first == '"' || first == '\'':
		for size = 1; size < len(text) && text[size] != first && text[size] != '\n'; size++ {
			if text[size] == '\\' {
				size++
			}
		}
		if size < len(text) && text[size] == first {
			size++
		}
		size = min(size, len(text))
		return size, string(text[:size])
	case isWordByte(first):
		inNumber := func(c byte) bool {
			return c == '\'' || c == '.' || (c == '-' || c == '+') && text[size-1]|0x20 == 'e' && text[1]|0x20 != 'x'
		}
		for size < len(text) && (isWordByte(text[size]) || first <= '9' && inNumber(text[size])) {
			size++
		}
		return size, string(text[:size])
	}
	begins := func(operator string) bool {
		return len(text) >= len(operator) && string(text[:len(operator)]) == operator
	}
	if index := slices.IndexFunc(longOperators, begins); index >= 0 {
		return len(longOperators[index]), longOperators[index]
	}
	return 1, string(text[:1])
}

// longOperators have several characters. Each comes before those that it starts with.
var longOperators = strings.Fields("<<= >>= <=> :: == != <= >= && || << >> -> ++ -- += -= *= /= %= &= |= ^= ##")

// IsC reports whether a file's name is one that C and C++ source has.
func IsC(file string) bool {
	return slices.Contains(extensionsOfC, strings.ToLower(path.Ext(file)))
}

var extensionsOfC = strings.Fields(".c .h .cc .hh .cpp .hpp .cxx .hxx .c++ .h++ .inl .ipp .tcc .ino")

// WithNewlines mends a text whose lines end in a carriage return alone.
func WithNewlines(text []byte) []byte {
	if bytes.IndexByte(text, '\n') >= 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}
