package plant

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Assemble builds a reproducer's source by the command in its first comment.
func Assemble(t *testing.T, source string) []byte {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "repro.S"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	words := strings.Fields(regexp.MustCompile(`\S+-gcc .* -o repro`).FindString(source))
	command := exec.Command(words[0], words[1:]...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	executable, err := os.ReadFile(filepath.Join(dir, "repro"))
	if err != nil {
		t.Fatal(err)
	}
	return executable
}
