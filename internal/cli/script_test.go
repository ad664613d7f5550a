package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"goldrun/internal/fixture"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"goldrun": func() { os.Exit(Main(os.Args[1:])) }})
}

// TestScripts runs testdata/AREA/*.txtar. Scripts see the checkout as $ROOT, Debian's armhf
// packages as $SYSROOT and the other test tools under $TOOLS. $RV32IMAC, $RV32IMAFC and $RV32E are compilers.
func TestScripts(t *testing.T) {
	areas, err := filepath.Glob("testdata/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		if filepath.Base(area) == "hosts" { // for the other hosts' builds
			continue
		}
		t.Run(filepath.Base(area), func(t *testing.T) {
			params := scriptParams()
			params.Dir = area
			testscript.Run(t, params)
		})
	}
}

func scriptParams() testscript.Params {
	return testscript.Params{
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", fixture.Root())
			env.Setenv("SYSROOT", fixture.Sysroot())
			env.Setenv("TOOLS", fixture.Tools())
			for _, set := range []string{"rv32imac", "rv32imafc", "rv32e"} {
				env.Setenv(strings.ToUpper(set), fixture.RV32(set))
			}
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"build": scriptBuild, "exits": scriptExits, "verdicts": scriptVerdicts},
	}
}

// scriptBuild is `build NAME COMPILER ARGS...`: a cached fixture, copied to NAME. Without a
// compiler, NAME is one of fixture.Recipes.
func scriptBuild(ts *testscript.TestScript, _ bool, args []string) {
	name, command := filepath.Base(args[0]), args[1:]
	for _, recipe := range fixture.Recipes() {
		if recipe.Name == name && len(command) == 0 {
			command = recipe.Command
		}
	}
	path, err := fixture.Compile(name, command...)
	ts.Check(err)
	data, err := os.ReadFile(path)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o755))
}

// scriptExits is `exits CODE COMMAND ARGS...`: exec, with an exact exit code.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}
