package shell

import (
	"slices"
	"testing"

	"github.com/kballard/go-shellquote"
)

func TestCommandsForWindows(t *testing.T) {
	for posix, want := range map[string]string{
		`goldrun run --mutant c5r1 C:/fw/t.elf -- -v --level=2`: `goldrun run --mutant c5r1 C:/fw/t.elf -- -v --level=2`,
		` --from 'my results' --reason 'WHY'`:                   ` --from "my results" --reason "WHY"`,
		`--function 'operator<<' --reason 'it'\''s'`:            `--function "operator<<" --reason "it's"`,
		`--function Ring\<int\>::push`:                          `--function "Ring<int>::push"`,
		`a,b @list -o.txt 50% ''`:                               `"a,b" "@list" "-o.txt" "50%" ""`,
		`'data\in.txt' 'a dir\'`:                                `"data\in.txt" "a dir\\"`,
		`'$x' 'say "it'\''s"'`:                                  `'$x' 'say "it''s"'`,
	} {
		if got := forWindows(posix); got != want {
			t.Errorf("%s becomes %s, want %s", posix, got, want)
		}
	}
}

func TestBackslashesOfWindowsStay(t *testing.T) {
	got, err := shellquote.Split(keepBackslashes(`.\data\ "C:\my files\a.txt" '\\host\share' \"x\" < in\new.txt`))
	if want := []string{`.\data\`, `C:\my files\a.txt`, `\\host\share`, `"x"`, "<", `in\new.txt`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the words are %q (%v), want %q", got, err, want)
	}
}
