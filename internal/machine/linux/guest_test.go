package linux

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"goldrun/internal/fixture"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
)

// The ways to build a test program.
const (
	armhfStatic  = "arm-linux-gnueabihf-gcc -O1 -w -static"
	armhfDynamic = "arm-linux-gnueabihf-gcc -O1 -w"
	armelStatic  = "arm-linux-gnueabi-gcc -O1 -w -static"
	armelDynamic = "arm-linux-gnueabi-gcc -O1 -w -no-pie"
	arm64Static  = "aarch64-linux-gnu-gcc -O1 -w -static"
	arm64Dynamic = "aarch64-linux-gnu-gcc -O1 -w"
)

const testInput = "some input\nin two lines\n"

func build(t testing.TB, name, compiler string) string {
	t.Helper()
	return fixture.Build(t, name, compiler, "internal/machine/linux/testdata/"+name+".c", "-lm")
}

func configure(t testing.TB, path string, args ...string) *machine.Config {
	t.Helper()
	host := files.NewHost()
	object, err := host.Object(path)
	if err != nil {
		t.Fatal(err)
	}
	return &machine.Config{Program: object, Host: host, Args: append([]string{path}, args...), Stdin: []byte(testInput), Limits: machine.DefaultLimits}
}

func start(t testing.TB, config *machine.Config) *Machine {
	t.Helper()
	m, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

// outcome is what can be seen of a run from outside. A signal is a negative status.
type outcome struct {
	Stdout, Stderr string
	Status         int
}

func run(t testing.TB, m *Machine) (outcome, machine.Stop) {
	t.Helper()
	var streams [3]bytes.Buffer
	m.SetSink(func(output machine.Output) bool {
		streams[output.Stream].Write(output.Data)
		return true
	})
	stop := m.Run(2e9)
	return outcome{streams[machine.Stdout].String(), streams[machine.Stderr].String(), int(stop.Status) - stop.Signal}, stop
}

// enterScratch moves to a new folder with a few files in it.
func enterScratch(t testing.TB) {
	t.Helper()
	fixture.Root()
	t.Chdir(t.TempDir())
	if err := errors.Join(
		os.WriteFile("old", []byte(strings.Repeat("a line from the host\n", 400)), 0o644),
		os.Mkdir("sub", 0o755), os.WriteFile(filepath.Join("sub", "x"), []byte("3 pears\n10 apples\n2 figs\n"), 0o644),
	); err != nil {
		t.Fatal(err)
	}
}

func runOnHost(t *testing.T, env []string, args ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = append([]string{}, env...), strings.NewReader(testInput), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	status := command.ProcessState.ExitCode()
	if wait := command.ProcessState.Sys().(syscall.WaitStatus); wait.Signaled() {
		status = -int(wait.Signal())
	}
	return outcome{stdout.String(), stderr.String(), status}
}

func runOnQEMU(t *testing.T, config *machine.Config) outcome {
	t.Helper()
	arch, err := architectureOf(config)
	if err != nil {
		t.Fatal(err)
	}
	qemu := []string{"qemu-arm", "-cpu", "cortex-a15"}
	if arch.guest == aarch64Guest {
		qemu = []string{"qemu-aarch64", "-cpu", aarch64CPU}
	}
	return runOnHost(t, config.Env, slices.Concat(qemu, []string{"-L", cmp.Or(config.Sysroot, arch.findLibraries(config))}, config.Args)...)
}

func differingLine(got, want string) string {
	gotLines, wantLines := strings.Split(got+"(end)", "\n"), strings.Split(want+"(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			return fmt.Sprintf("line %d, after\n%s\nis     %q\nand not %q", i+1, strings.Join(gotLines[max(0, i-3):i], "\n"), gotLines[i], wantLines[i])
		}
	}
	return "the same"
}

func compare(t *testing.T, got, want outcome, stop machine.Stop) {
	t.Helper()
	if got != want || stop.Kind != machine.Exited || want.Stdout == "" {
		t.Errorf("the run ends with %+v, and should have status %d\nstdout: %s\nstderr: %s",
			stop, want.Status, differingLine(got.Stdout, want.Stdout), differingLine(got.Stderr, want.Stderr))
	}
}
