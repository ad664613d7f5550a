package jit_test

import (
	"os"
	"strings"
	"testing"

	"goldrun/internal/engine/jit"
	"goldrun/internal/ir"
)

func TestNoMemoryIsBothWritableAndExecutable(t *testing.T) {
	newRig(t, ir.I32, jit.Config{})
	if maps, err := os.ReadFile("/proc/self/maps"); err != nil || strings.Contains(string(maps), " rwx") {
		t.Errorf("%v\n%s", err, maps)
	}
}
