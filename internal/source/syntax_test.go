package source_test

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"goldrun/internal/source"
)

// parse reads the function that starts on a line of the first of some files, given as names and texts.
func parse(line int, files ...string) *source.Function {
	scanned := map[string]*source.File{}
	for i := 0; i < len(files); i += 2 {
		name, text := path.Join("/src", files[i]), []byte(files[i+1])
		scanned[name] = source.Scan(name, text, func() source.Words {
			if source.IsRust(name) {
				return source.RustWordsOf(text)
			}
			return source.WordsOf(text)
		})
	}
	main := path.Join("/src", files[0])
	unit := &source.Unit{
		Files: []string{main}, Open: func(name string) *source.File { return scanned[name] },
		HasCode: func(string, int, int) bool { return false }, IsType: func(name string) bool { return name == "word" },
	}
	return unit.Function(source.Position{File: main, Line: line})
}

func spell(n *source.Node) string {
	if n == nil {
		return "none"
	}
	if n = n.Bare(); n.Args == nil {
		return n.Op
	}
	parts := []string{n.Op}
	if n.Kind == source.Cast {
		parts[0] = "cast"
	}
	for _, part := range n.Args {
		parts = append(parts, spell(part))
	}
	return "[" + strings.Join(parts, " ") + "]"
}

func spellAll(f *source.Function) string {
	var all []string
	for _, s := range f.Statements {
		all = append(all, spell(s.Root)+map[bool]string{true: "?"}[s.Obscure])
	}
	return strings.Join(all, "; ")
}

func TestStatementsAreReadAsACompilerWould(t *testing.T) {
	for _, c := range [][3]string{
		{"a.c", "a = b + c * d << 1 & e;", "[= a [& [<< [+ b [* c d]] 1] e]]"},
		{"a.c", "x = (word) - y; x = (z) - y; x = (char *)&y;", "[= x [cast [- y]]]; [= x [- z y]]; [= x [cast [& y]]]"},
		{"a.c", "struct s *p = q, r, t = 1; static int n = 2;", "[struct [= p q] [= t 1]]; none"},
		{"a.c", "for (i = 0; i < n; i++) if (p->a[i]) break; else *s++ = c ? 1 : 2;", "[= i 0]; [< i n]; [++ i]; [[ [a p] i]; [= [* [++ s]] [? c 1 2]]"},
		{"a.c", "do x--; while (x); switch (y) { case 'a': default: return va_arg(v, char *); }", "[-- x]; x; y; 'a'; [( va_arg v *]"},
		{"a.c", "EACH(p, list) { n += .5; }", "[( EACH p list]?; [+= n 0.5]"},
		{"a.cc", "std::vector<int> v = make<int>(a < b); n = static_cast<int>(x) > ns::k;", "[= v [( make [< a b]]]; [= n [> [cast x] k]]"},
		{"a.rs", "let mut n: u8 = a & 1 == 0; if n as u32 > b[0] { s.c += 1 } else { return 2 }", "[= n [== [& a 1] 0]]; [> [cast n] [[ b 0]]; [+= [c s] 1]; return; 2"},
		{"a.rs", "'outer: for i in 0..n { match c { b'a' if i > 1 => f(&mut x), _ => {} } }", "[.. 0 n]; c; b'a'?; [> i 1]; [( f [& x]]; _?"},
	} {
		if got := spellAll(parse(1, c[0], "f() { "+c[1]+" }")); got != c[2] {
			t.Errorf("%s\nis %s\nnot %s", c[1], got, c[2])
		}
	}
}

func TestMacrosAreExpandedAndTheirWordsFoundAgain(t *testing.T) {
	f := parse(7, "a.c", `#include "lib/a.h"
#define LIMIT (BASE + 1)
#define KEEP SAME
#if BASE > 9
#undef LIMIT
#endif
f() {
	KEEP(x = TWICE(y + 2) < LIMIT;)
#ifdef _MSC_VER
	gone();
#endif
	PICK(n, 1, 2);
}`, "lib/a.h", `#define BASE 7 /* a comment
of two lines */
#define SAME(x) x
#define TWICE(x) ((x) * \
	2)
#ifdef FAST
#define PICK(name, ...) fast(__VA_ARGS__)
#else
#define PICK(name, ...) name##_slow(__VA_ARGS__)
#endif`)
	if got, want := spellAll(f), "[= x [< [* [+ y 2] 2] [+ 7 1]]]; [( n_slow 1 2]"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	var got []string
	f.Statements[0].Root.Args[1].Walk(func(n *source.Node) bool {
		if span, ok := f.Written(n.First, n.Last, nil); ok && n.Args != nil {
			got = append(got, fmt.Sprint(span.Text(), " at ", span.Place()))
		}
		return true
	})
	want := "TWICE(y + 2) < LIMIT at /src/a.c:8:11; TWICE(y + 2) at /src/a.c:8:11; (x) * 2 at /src/lib/a.h:4:19; (x) at /src/lib/a.h:4:19; " +
		"y + 2 at /src/a.c:8:17; LIMIT at /src/a.c:8:26; BASE + 1 at /src/a.c:2:16"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
	if call := f.Statements[1].Root; !f.Tokens[call.At].Guessed || f.Tokens[f.Statements[0].Root.At].Guessed {
		t.Error("only the macro that the command line may choose is a guess")
	}
}

func FuzzAnyTextIsReadWithoutAPanic(f *testing.F) {
	for _, seed := range []string{
		"f() { if (", "f() { a ? ; case ; for (;) do }", "#define A(x) A(x x) #x ##\n#if\n#elif defined(\nf() { A(A(1, ) }", "f() : a(1), { x = [ (] ); }",
		"#define B B B\n#include\n#define C(\nf() { B; C(; sizeof; new; '; }", "f() { let; match x { => } |a r#\" }", "f() {" + strings.Repeat("(", 2000) + "}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		for line := 1; line <= min(strings.Count(text, "\n")+1, 5); line++ {
			parse(line, "a.c", text)
			parse(line, "a.rs", text)
		}
	})
}
