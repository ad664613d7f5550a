package engine

import (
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
	foreign.ARM64.Test(t, "./internal/engine/softfloat")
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
		host.Test(t, "./internal/engine/"+folder, args...)
	}
}
