// Package libraries knows the names that the usual C and C++ libraries and test frameworks define, so
// that their code can be told from the user's where there is no DWARF.
//
// The names are generated from Debian's builds. The file is gzipped text: a line "format 1", then for
// each library a line "library NAME" and lines "name KEY" and "member STEM", sorted.
package libraries

//go:generate go run ./generate names.txt.gz

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/binary"
	"io"
	"sort"
	"strings"
	"sync"

	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// The libraries that are listed.
const (
	Startup    = "start-up"
	GCC        = "libgcc"
	Glibc      = "glibc"
	Musl       = "musl"
	Newlib     = "newlib" // and picolibc, which descends from it
	StdCxx     = "libstdc++"
	CppUTest   = "CppUTest"
	GoogleTest = "GoogleTest"
	Cmocka     = "cmocka"
	Check      = "Check"
	CUnit      = "CUnit"
)

// A Library is a set of names.
type Library struct {
	lines string // sorted
}

// Defines reports whether the library has a function with that Key.
func (l *Library) Defines(key string) bool { return l.has("name " + key) }

// HasMember reports whether the library has a source or object file with the Stem of file.
func (l *Library) HasMember(file string) bool { return l.has("member " + Stem(file)) }

// has searches the text as it is, since to split it would take longer than all the questions.
func (l *Library) has(wanted string) bool {
	lineAround := func(at int) string {
		line, _, _ := strings.Cut(l.lines[strings.LastIndexByte(l.lines[:at], '\n')+1:], "\n")
		return line
	}
	_, found := sort.Find(len(l.lines), func(at int) int { return strings.Compare(wanted, lineAround(at)) })
	return found
}

// Get returns one of the libraries above.
func Get(name string) *Library { return load()[name] }

//go:embed names.txt.gz
var packed []byte

var load = sync.OnceValue(func() map[string]*Library {
	var text strings.Builder
	text.Grow(int(binary.LittleEndian.Uint32(packed[len(packed)-4:]))) // gzip ends with the size
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		_, err = io.Copy(&text, unpacked)
	}
	if err != nil {
		panic(err) // the file is part of the program
	}
	all := map[string]*Library{}
	for _, part := range strings.Split(text.String(), "\nlibrary ")[1:] {
		name, lines, _ := strings.Cut(part, "\n")
		all[name] = &Library{strings.TrimSuffix(lines, "\n")}
	}
	return all
})

// Key reduces a symbol to what says whose it is: a C name without the suffix of a copy, or the
// outermost namespace or class of a C++ one.
func Key(symbol string) string {
	return KeyOfName(objfile.Demangle(program.WithoutCloneSuffix(symbol)))
}

// KeyOfName is Key for a name that is demangled and has no suffix.
func KeyOfName(name string) string {
	name = strings.TrimPrefix(name, "(anonymous namespace)::")
	if end := strings.IndexAny(name, ":<(["); end > 0 && !strings.HasPrefix(name, "operator") {
		return name[:end]
	}
	return name
}

// Stem reduces "deflate.c", "deflate.o", "deflate.c.obj" and "lib_a-deflate.o" to "deflate".
func Stem(file string) string {
	file = file[strings.LastIndexByte(file, '/')+1:]
	stem, _, _ := strings.Cut(strings.TrimPrefix(file, "lib_a-"), ".")
	return stem
}
