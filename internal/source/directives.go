package source

import (
	"bytes"
	"sync"
)

// A File is a source file as the preprocessor sees it. It does not change once it is scanned.
type File struct {
	Path string
	size int
	// Words returns all that is outside directives, in every branch of an #if. It is empty if the file is not the one that was compiled.
	Words func() Words

	includes []*directive
	macros   map[string][]*directive // each name's #define and #undef, in order
	branches []*branch               // by their first lines
}

// A directive is a line that starts with #, and the lines that continue it.
type directive struct {
	file         *File
	kind         string
	text         []byte // what follows the kind
	line, column int    // of text
	within       *branch
}

// A branch is the lines from an #if, #elif or #else to the next of its group.
type branch struct {
	*directive
	lastLine int
	group    *[]*branch
}

// Scan finds a file's directives. words is called once, if the rest is wanted.
func Scan(path string, text []byte, words func() Words) *File {
	text = withoutMark(text)
	f := &File{Path: path, size: len(text), Words: sync.OnceValue(words), macros: map[string][]*directive{}}
	var open *branch
	for at, line := 0, 1; at < len(text) && !IsRust(path); {
		size := logicalLine(text[at:])
		if rest, isDirective := bytes.CutPrefix(bytes.TrimLeft(text[at:at+size], " \t"), []byte("#")); isDirective {
			kind, rest := cutName(rest)
			open = f.add(&directive{f, kind, rest, line, size - len(rest) + 1, open})
		}
		at, line = at+size, line+bytes.Count(text[at:at+size], []byte("\n"))
	}
	return f
}

// logicalLine returns the size of the first line with its end. Backslashes and comments continue it.
func logicalLine(text []byte) int {
	for at := 0; at < len(text); {
		switch text[at] {
		case '\n':
			return at + 1
		case '/', '\\', '"', '\'':
			size, _ := nextToken(text[at:])
			at += size
		default:
			at++
		}
	}
	return len(text)
}

func cutName(text []byte) (name string, rest []byte) {
	text = bytes.TrimLeft(text, " \t")
	size := 0
	for size < len(text) && isWordByte(text[size]) {
		size++
	}
	return string(text[:size]), text[size:]
}

// add returns the branch that is open after a directive.
func (f *File) add(d *directive) *branch {
	switch open := d.within; d.kind {
	case "define", "undef":
		name, _ := cutName(d.text)
		f.macros[name] = append(f.macros[name], d)
	case "include":
		f.includes = append(f.includes, d)
	case "if", "ifdef", "ifndef":
		return f.open(d, new([]*branch))
	case "elif", "else", "elifdef", "elifndef", "endif":
		if open == nil {
			return nil
		}
		open.lastLine, d.within = d.line, open.within
		if d.kind != "endif" {
			return f.open(d, open.group)
		}
	}
	return d.within
}

func (f *File) open(d *directive, group *[]*branch) *branch {
	opened := &branch{directive: d, lastLine: f.size, group: group}
	*group, f.branches = append(*group, opened), append(f.branches, opened)
	return opened
}

// words returns what follows a directive's kind, with its places in the file.
func (d *directive) words() Words { return scanWords(d.text, d.line, d.column, nextToken, true) }
