package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/testscript"

	"goldrun/internal/fixture/foreign"
)

func TestTheBuildForARM64(t *testing.T) {
	runOnHost(t, foreign.ARM64, nil, "testdata/hosts/*.txtar")
}

func TestTheBuildForWindows(t *testing.T) {
	wine, err := foreign.StartWine()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = wine.Stop() })
	drive, err := os.MkdirTemp(wine.DriveC(), "work")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(drive) })
	wine.Test(t, "./internal/atomicfile", "-test.run=OpenElsewhere")
	places := []string{"ON_C=" + drive, `AS_C=C:\` + filepath.Base(drive)}
	runOnHost(t, wine.Host, places, "testdata/hosts/*.txtar", "testdata/hosts/windows/*.txtar", "testdata/firmware/guide.txtar")
}

// runOnHost runs scripts in which goldrun is another host's build, and $NATIVE is this host's.
// `launch` runs any program of that host, and $EXE is the build's file.
func runOnHost(t *testing.T, host foreign.Host, variables []string, globs ...string) {
	native, err := exec.LookPath("goldrun")
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	build := filepath.Join(t.TempDir(), "goldrun.exe")
	if err := host.Build(build, "./cmd/goldrun"); err != nil {
		t.Fatal(err)
	}
	launch := "#!/bin/sh\nexec " + shellquote.Join(host.Launcher...)
	for name, script := range map[string]string{"launch": launch, "goldrun": launch + " " + shellquote.Join(build)} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script+` "$@"`), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	params := scriptParams()
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Vars = append(env.Vars, variables...)
		env.Setenv("NATIVE", native)
		env.Setenv("EXE", build)
		env.Setenv("PATH", bin+":"+env.Getenv("PATH"))
		return setUp(env)
	}
	for _, glob := range globs {
		files, _ := filepath.Glob(glob)
		params.Files = append(params.Files, files...)
	}
	testscript.Run(t, params)
}
