package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestVerdictsAreThoseOfPatchAndRun(t *testing.T) {
	checkArch(t, "arm", "", 600, classes)
}

func TestVerdictsOfAArch64AreThoseOfPatchAndRun(t *testing.T) {
	checkArch(t, "aarch64", "gcc-O2|clang-O3", 800, []string{"OPTR", "COND", "FLAG", "OPRD"})
}

func checkArch(t *testing.T, arch, programs string, mutants int, classes []string) {
	result, err := check(arch, regexp.MustCompile(programs), 1, mutants)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	result.print(&text)
	t.Log(text.String())
	if err := result.acceptable(); err != nil {
		t.Error(err)
	}
	for _, class := range classes {
		if counts := result.byClass[class]; counts.patched+counts.assembled == 0 {
			t.Errorf("no %s mutant was compared", class)
		}
	}
}
