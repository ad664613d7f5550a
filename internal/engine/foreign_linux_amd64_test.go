package engine

import (
	"path/filepath"
	"strings"
	"testing"

	"goldrun/internal/fixture/foreign"
)

// The tests of these packages ask for the jit engine by name, so they fail where it is not to be had.
var foreignTests = map[string][]string{
	".":      {"-seeds=200"},
	"jit":    {"-seeds=300"},
	"native": nil,
	"memory": nil,
}

func TestOnARM64(t *testing.T) {
	runForeignTests(t, foreign.ARM64)
	// Go fuses multiplications with additions there, and its NaNs differ.
	runForeignTest(t, foreign.ARM64, "softfloat")
}

func TestOnWindows(t *testing.T) {
	wine, err := foreign.StartWine()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = wine.Stop() }()
	runForeignTests(t, wine.Host)
}

func runForeignTests(t *testing.T, host foreign.Host) {
	for folder, args := range foreignTests {
		runForeignTest(t, host, folder, args...)
	}
}

func runForeignTest(t *testing.T, host foreign.Host, folder string, args ...string) {
	t.Run(folder, func(t *testing.T) {
		tests := filepath.Join(t.TempDir(), "tests.exe")
		if err := host.BuildTests(tests, "./internal/engine/"+folder); err != nil {
			t.Fatal(err)
		}
		output, err := host.Command(tests, append(args, "-test.v")...).CombinedOutput()
		if text := string(output); err != nil || !strings.Contains(text, "--- PASS") || strings.Contains(text, "--- SKIP") {
			t.Errorf("%v\n%s", err, text)
		}
	})
}
