package spec

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/machine"
	"goldrun/internal/mutation/campaign"
	"goldrun/internal/option"
	"goldrun/internal/shell"
	"goldrun/internal/terminal"
)

// defaultGoldenInstructions is about ten seconds of a golden run that never ends.
const defaultGoldenInstructions = 20_000_000_000

// Test is a program and one way to run it.
type Test struct {
	// Name is what reports call the test, in place of its command line.
	Name    string
	Program string
	Args    []string
	Setup
}

// Title is what reports call the test.
func (t Test) Title() string {
	words := append([]string{filepath.Base(t.Program)}, t.Args...)
	return terminal.SpellBytes(cmp.Or(t.Name, strings.Join(words, " ")))
}

// Setup is all that shapes a test. Each test of a goldrun.toml may have its own.
type Setup struct {
	Guest
	// ExpectExit is a number, or for no expectation "any" or "".
	ExpectExit string
	KillOn     string
	CaseMarker string
}

// Guest is the part of a Setup that changes what the guest does, and so matters to a single run too.
type Guest struct {
	Machine                  Machine
	Call                     Call
	Checks                   Checks
	Device                   Device
	PassPattern, FailPattern string
	Plugins                  []string
}

// NewSetup returns the defaults.
func NewSetup() Setup {
	limits := machine.DefaultLimits
	setup := Setup{ExpectExit: "0", KillOn: string(campaign.KillOnAuto)}
	setup.Machine = Machine{
		MaxInstructions: defaultGoldenInstructions,
		MaxMemory:       option.Size(limits.Memory), MaxFileBytes: option.Size(limits.FileBytes),
		MaxOpenFiles: limits.OpenFiles, MaxTasks: limits.Tasks,
	}
	setup.Call.Tolerance = 1e-6
	return setup
}

// Options names the fields.
func (s *Setup) Options() option.List {
	return append(s.Guest.Options(), option.List{
		{Name: "expect-exit", Field: &s.ExpectExit, Usage: "the golden run must exit with `N|any`"},
		{Name: "kill-on", Field: &s.KillOn, Usage: "what kills a mutant, `auto|output|tests`: any change of output, or only a failing test; auto is tests under a known framework"},
		{Name: "case-marker", Field: &s.CaseMarker, Usage: "each call of `FUNCTION` begins a test case"},
	}...)
}

// Options names the fields.
func (g *Guest) Options() option.List {
	return slices.Concat(g.Machine.options(), g.Call.options(), g.Checks.options(), g.Device.options(), option.List{
		{Name: "pass-pattern", Field: &g.PassPattern, Usage: "end the run as passed when a line of output matches `REGEXP`"},
		{Name: "fail-pattern", Field: &g.FailPattern, Usage: "end the run as failed when a line of output matches `REGEXP`"},
		{Name: "plugin", Field: &g.Plugins, Traits: option.Path, Usage: "load the Starlark script in `FILE`: mutators, stubs, peripherals or tracers (repeatable)"},
	})
}

// With returns the test with more words: "NAME=VALUE... ARGS... < FILE", quoted as in a shell.
func (t Test) With(text string) (Test, error) {
	words, err := shell.Split(text)
	if err != nil {
		return t, err
	}
	t.Name = strings.TrimSpace(filepath.Base(t.Program) + " " + text)
	var env, args []string
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "<" && i+1 == len(words):
			return t, errors.New("no file follows the <")
		case word == "<":
			i++
			t.Machine.Stdin = words[i]
		case strings.HasPrefix(word, "<"):
			t.Machine.Stdin = word[1:]
		case args == nil && isAssignment(word):
			env = append(env, word)
		default:
			args = append(args, word)
		}
	}
	t.Machine.Env, t.Args = slices.Concat(t.Machine.Env, env), slices.Concat(t.Args, args)
	return t, nil
}

func isAssignment(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	return assigns && name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == ""
}
