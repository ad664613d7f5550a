package framework

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/machine"
)

func TestCatch2IsBelievedAtOnceUnlessATestMayFail(t *testing.T) {
	image, err := os.ReadFile(fixture.RingCatch2().Build(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		tag, filter string
		atOnce      bool
	}{
		{"[!mayfail]", "*", false},
		{"[!mayfail]", "~is*", false}, // the golden run gives no sign of it
		{"[whatever]", "~is*", true},
	} {
		path := filepath.Join(t.TempDir(), "tests")
		if err := os.WriteFile(path, bytes.ReplaceAll(image, []byte("[!mayfail]"), []byte(c.tag)), 0o755); err != nil {
			t.Fatal(err)
		}
		object := open(t, path)
		config := machine.Config{Program: object, Args: []string{"tests", c.filter}}
		judge, _ := watch(object, Patterns{}, record(t, config))
		config.Env = []string{"BREAK=fail"}
		failing := record(t, config)
		var text []byte
		for _, output := range failing {
			text = append(text, output.Data...)
		}
		before, _, found := bytes.Cut(text, []byte("test cases:"))
		if !found {
			t.Fatalf("with the tag %s, there is no summary in %q", c.tag, text)
		}
		if _, atOnce := judged(t, judge, said(string(before))); atOnce != c.atOnce {
			t.Errorf("with the tag %s, a failure is believed before the summary: %v", c.tag, atOnce)
		}
		if failure, _ := judged(t, judge, failing); failure.Test != "finds largest" {
			t.Errorf("with the tag %s, a failing run gives %+v", c.tag, failure)
		}
	}
}
